"""`augcourse build`: write each source's solved and blank notebooks, without overwriting edits."""

import logging
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from augcourse.authoring.release import clear_solutions
from augcourse.authoring.source import parse_lesson_source
from augcourse.checking.registry import load_exercises
from augcourse.course import Course
from augcourse.errors import CourseError
from augcourse.notebooks.io import METADATA_KEY, hash_sources, is_unedited, read_notebook

logger = logging.getLogger(__name__)


def find_course(start: Path) -> Course:
    """Find the nearest directory that has `autograde_tests/` and lesson sources.

    Args:
        start: The directory to search first, before its parents.

    Returns:
        The course rooted there.

    Raises:
        CourseError: If there is no such directory.
    """
    for directory in (start, *start.parents):
        if (directory / "autograde_tests").is_dir() and Course(directory).list_notebooks():
            return Course(directory)
    raise CourseError(
        f"No lesson sources in {start} or its parents. Run this in a checkout, beside solutions/."
    )


def render_notebooks(course: Course, lesson: str) -> tuple[NotebookNode, NotebookNode]:
    """Generate a lesson's notebooks in memory.

    Args:
        course: The course that holds the source.
        lesson: The lesson's name, such as "06_boxes".

    Returns:
        The solved notebook and the blank one. Both record the lesson's name and a hash of the blank
        one's cells in their metadata.

    Raises:
        CourseError: If the source is invalid.
    """
    solved = parse_lesson_source(course, lesson)
    blank = clear_solutions(solved)
    metadata = {"lesson": lesson, "blank": hash_sources(blank)}
    solved.metadata[METADATA_KEY] = blank.metadata[METADATA_KEY] = metadata
    return solved, blank


def find_stale_notebooks(course: Course) -> dict[Path, str]:
    """Find the generated notebooks that are missing or differ from their sources.

    Args:
        course: The course to examine.

    Returns:
        The expected text of each stale notebook, by path.

    Raises:
        CourseError: If a source is invalid, or two lessons share an exercise name.
    """
    _validate_unique_names(course)
    stale = {}
    for lesson in course.list_notebooks():
        paths = course.get_solved_path(lesson), course.get_blank_path(lesson)
        for path, notebook in zip(paths, render_notebooks(course, lesson), strict=True):
            nbformat.validate(notebook)
            expected = nbformat.writes(notebook) + "\n"
            if not path.exists() or path.read_bytes() != expected.encode():
                stale[path] = expected
    return stale


def build_notebooks(course: Course) -> list[Path]:
    """Regenerate the stale notebooks.

    Args:
        course: The course to build.

    Returns:
        The paths written.

    Raises:
        CourseError: If `find_stale_notebooks` raises, or a stale blank notebook was edited or is
            unreadable. Nothing is written then.
    """
    stale = find_stale_notebooks(course)
    blank_paths = map(course.get_blank_path, course.list_notebooks())
    if edited := [path for path in blank_paths if path in stale and _is_edited(path)]:
        raise CourseError(
            "Nothing was built, because these notebooks were edited and would be overwritten:\n"
            + "".join(f"  {path.relative_to(course.root)}\n" for path in edited)
            + "Move them elsewhere to keep the work, or delete them, then build again."
        )
    for path, text in stale.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    return list(stale)


def _is_edited(path: Path) -> bool:
    try:
        return path.exists() and not is_unedited(read_notebook(path))
    except CourseError:
        logger.debug("Cannot read %s, so it counts as edited", path, exc_info=True)
        return True


def _validate_unique_names(course: Course) -> None:
    lesson_by_exercise: dict[str, str] = {}
    for lesson in course.list_notebooks():
        for name in load_exercises(lesson, course):
            if (other := lesson_by_exercise.setdefault(name, lesson)) != lesson:
                raise CourseError(f"Both {other} and {lesson} have an exercise {name!r}.")
