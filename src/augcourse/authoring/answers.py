"""Loading a notebook's answers as Python objects, for tests and benchmarks of the checks."""

from pathlib import Path
from typing import Any

from augcourse.notebooks.io import read_notebook
from augcourse.notebooks.repair import get_role


def load_answers(path: Path) -> dict[str, Any]:
    """Execute a notebook's setup and answer cells in this process, without a sandbox.

    Args:
        path: A trusted notebook, solved or blank.

    Returns:
        The global namespace after the last of those cells.

    Raises:
        CourseError: If the file is not a readable notebook.
    """
    namespace: dict[str, Any] = {"__name__": "__main__"}
    for cell in read_notebook(path).cells:
        if get_role(cell) in ("setup", "answer"):
            exec(compile(cell.source, f"<{cell.id}>", "exec"), namespace)
    return namespace
