"""A learner's own copy of the lessons."""

from pathlib import Path

from augcourse.course import INSTALLED_COURSE, get_notebook_path
from augcourse.files import write_bytes_atomic


def copy_lessons(directory: Path) -> tuple[list[Path], list[Path]]:
    """Copy the blank notebooks that a directory lacks. Nothing is overwritten.

    Args:
        directory: The destination, which is created if necessary.

    Returns:
        The paths of the notebooks that were copied, and of those that already existed.
    """
    copied, existing = [], []
    for name in INSTALLED_COURSE.list_notebooks():
        target = directory / get_notebook_path(name)
        if target.exists(follow_symlinks=False):
            existing.append(target)
            continue
        # A partly written file would be taken for the learner's work, and never replaced.
        write_bytes_atomic(target, INSTALLED_COURSE.get_blank_path(name).read_bytes())
        copied.append(target)
    return copied, existing
