"""A cache of each lesson's outputs, keyed by the code, data and packages that they depend on."""

import hashlib
import json
import logging
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

import nbformat
import platformdirs
from nbformat import NotebookNode

from augcourse.course import PACKAGE_DIRECTORY, Course
from augcourse.files import write_bytes_atomic
from augcourse.notebooks.repair import get_role
from augcourse.site import execution

logger = logging.getLogger(__name__)

# Subpackages that no demonstration uses.
UNUSED = {"_course", "authoring", "classroom", "cli", "grading", "lms", "report", "sandbox", "site"}


def get_directory() -> Path:
    """Return the cache directory of the current user. It may not exist yet."""
    return platformdirs.user_cache_path("augcourse") / "site"


def compute_key(course: Course, lesson: str, cells: list[NotebookNode]) -> str:
    """Hash the code, data and installed packages that a lesson's outputs depend on.

    Args:
        course: The course that holds the data and the checks module.
        lesson: The lesson's name.
        cells: The code cells to execute.

    Returns:
        A SHA-256 hex digest. Editing the lesson's prose does not change it.
    """
    paths = sorted(PACKAGE_DIRECTORY.rglob("*.py"))
    modules = [path for path in paths if path.relative_to(PACKAGE_DIRECTORY).parts[0] not in UNUSED]
    data = sorted(path for path in course.root.glob("data/*/*") if path.suffix != ".pyc")
    digest = hashlib.sha256()
    for path in (*modules, *data, course.get_checks_path(lesson), Path(execution.__file__)):
        digest.update(path.name.encode() + path.read_bytes())
    code = [(get_role(cell), cell.source) for cell in cells]
    digest.update(json.dumps([code, _list_versions()]).encode())
    return digest.hexdigest()


@cache
def _list_versions() -> list[str]:
    return [sys.version, *sorted({f"{dist.name} {dist.version}" for dist in distributions()})]


def get_outputs(
    course: Course, lesson: str, cells: list[NotebookNode], report: Callable[[str], None]
) -> list[execution.Outputs]:
    """Read a lesson's cache entry, or execute its cells and replace the entry atomically.

    Args:
        course: The course that holds the data and the checks module.
        lesson: The lesson's name.
        cells: The code cells to execute if the entry is missing, corrupt or has another key.
        report: Called with a message that says whether the cells are executed.

    Returns:
        Each cell's outputs.

    Raises:
        CourseError: If a cell raises or the kernel dies.
    """
    path, key = get_directory() / f"{lesson}.json", compute_key(course, lesson, cells)
    try:
        outputs = nbformat.from_dict(json.loads(path.read_bytes())[key])
    except FileNotFoundError, ValueError, KeyError:
        logger.debug("Cache miss for %s", lesson, exc_info=True)
    else:
        report(f"{lesson}: unchanged since its last run")
        return outputs
    report(f"{lesson}: running")
    outputs = execution.execute_cells(lesson, cells)
    write_bytes_atomic(path, json.dumps({key: outputs}).encode())
    return outputs
