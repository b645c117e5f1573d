"""Cells that test whether a library runs in the sandbox."""

import sys
from importlib.util import find_spec

# Statements that start a library's native code, which importing it does not.
_FIRST_USE = {
    "jax": "jax.jit(lambda a: a @ a + 1)(numpy.eye(8)).block_until_ready()",
    "scipy": "import scipy.linalg, scipy.ndimage; scipy.linalg.inv(numpy.eye(8))",
    "PIL": "import PIL.Image; PIL.Image.new('RGB', (8, 8)).rotate(30)",
    "sklearn": "import sklearn.cluster; sklearn.cluster.KMeans(2).fit(numpy.eye(8))",
    "cv2": "cv2.resize(numpy.eye(8), (4, 4))",
    "torch": "torch.eye(8) @ torch.eye(8)",
}


def build_self_test(package: str) -> str | None:
    """Return a cell that fails only if `package` cannot run, or None if it is no installed library."""
    if package in (*sys.stdlib_module_names, "__main__"):
        return None
    spec = find_spec(package)
    installed = spec and spec.has_location
    return f"import numpy, {package}\n{_FIRST_USE.get(package, '')}" if installed else None
