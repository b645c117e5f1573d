"""Finding and locking the class directory. This module must not import nbgrader."""

import fcntl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

from traitlets.config import Config

from augcourse.course import INSTALLED_COURSE, Course
from augcourse.errors import CourseError

# Private lessons as the instructor edits them, and as `class add` last copied them. Grading reads
# only the snapshots. Both directories have the layout of a checkout.
DRAFTS_DIRECTORY = "private"
SNAPSHOTS_DIRECTORY = ".augcourse-lessons"
# Sources and imported submissions that newer ones have replaced.
REPLACED_DIRECTORY = "replaced"


def find_class_directory() -> Path:
    """Return the working directory, which must be a class directory.

    Raises:
        CourseError: If it has no `nbgrader_config.py`.
    """
    directory = Path.cwd()
    if not (directory / "nbgrader_config.py").is_file():
        raise CourseError("This is not a class directory. `augcourse class init DIR` creates one.")
    return directory


def get_configured_directory(config: Config) -> Path | None:
    """Return the class directory that `configure` recorded in `config`, or None if it did not run."""
    return config.Augcourse.get("class_directory")


def select_students(students: Iterable[str], pattern: str) -> list[str]:
    """Return the sorted `students` that equal `pattern` or match it as a glob, as in nbgrader."""
    return sorted(id_ for id_ in students if id_ == pattern or fnmatchcase(id_, pattern))


def find_class_lessons(directory: Path, include_drafts: bool = False) -> dict[str, Course]:
    """Find the installed and private lessons available to a class.

    Args:
        directory: The class directory.
        include_drafts: Whether to include drafts, which then take precedence over their snapshots.

    Returns:
        The course that provides each lesson, by lesson name, in teaching order.
    """
    courses = [INSTALLED_COURSE, Course(directory / SNAPSHOTS_DIRECTORY)]
    if include_drafts:
        courses.append(Course(directory / DRAFTS_DIRECTORY))
    lessons = {name: course for course in courses for name in course.list_lessons()}
    return dict(sorted(lessons.items()))


@contextmanager
def lock_class_directory(directory: Path, read_only: bool = False) -> Iterator[None]:
    """Lock a class. The kernel releases the lock when the process exits, even if it is killed.

    Args:
        directory: The class directory.
        read_only: Whether to take a shared lock, which needs no write access.

    Raises:
        CourseError: If another process holds a conflicting lock.
    """
    path = directory / ".augcourse-lock"
    if read_only and not path.exists():
        yield
        return
    with path.open("r" if read_only else "w") as file:
        try:
            fcntl.lockf(file, (fcntl.LOCK_SH if read_only else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError) as error:
            raise CourseError(
                "This class is already being graded or changed by another command."
            ) from error
        yield
