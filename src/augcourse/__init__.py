"""A course on image data augmentation. In a notebook: `from augcourse import check, hint`."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from augcourse.auditing.auditor import audit
    from augcourse.checking.interactive import CheckFailed, check, hint

__all__ = ["CheckFailed", "audit", "check", "hint", "progress"]


def __getattr__(name: str) -> Any:
    # Imported on first use: the command line starts sooner, and the sandbox has no `checking`.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "auditing.auditor" if name == "audit" else "checking.interactive"
    return getattr(importlib.import_module(f"{__name__}.{module}"), name)


def progress(folder: str | Path = ".") -> None:
    """Check the saved lessons, and show how many exercises of each pass.

    Args:
        folder: The directory to search for lesson notebooks, at any depth.
    """
    # Imported here because running notebooks needs libraries that a lesson does not.
    from augcourse.grading.progress import show_progress

    show_progress(Path(folder))
