"""Recording what JAX compiles in one shell, so that the grader can offer it to later ones."""

import os
import sys
from pathlib import Path

import numpy as np

# In the shell's working directory, which is discarded with it.
_DIRECTORY = Path(".jax-cache")


def start_recording() -> None:
    """Have JAX write every program that it compiles. Call this before its first compilation."""
    settings = {
        "jax_compilation_cache_dir": str(_DIRECTORY.resolve()),
        "jax_persistent_cache_min_compile_time_secs": 0,
    }
    # JAX reads the environment only when it is imported.
    os.environ.update({name.upper(): str(value) for name, value in settings.items()})
    if jax := sys.modules.get("jax"):
        for name, value in settings.items():
            jax.config.update(name, value)


def read_recording() -> list[list[object]]:
    """Return the [file name, `uint8` content] of each program compiled since `start_recording`."""
    return [[path.name, np.fromfile(path, np.uint8)] for path in _DIRECTORY.glob("*")]
