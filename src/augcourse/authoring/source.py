"""Parsing a lesson source, and converting its cell tags to nbgrader's metadata."""

import hashlib
import re
from collections import Counter
from typing import Any

import jupytext
import nbformat
from nbformat import NotebookNode

from augcourse.checking.registry import load_exercises
from augcourse.course import WELCOME, Course
from augcourse.errors import CourseError
from augcourse.notebooks.io import DEMO_TAG, KERNELSPEC

CODE_TAGS = ("setup", "answer", "check")
CHECK_CALL_PATTERN = re.compile(r'check\("(\w+)", \1\)')


def parse_lesson_source(course: Course, lesson: str) -> NotebookNode:
    """Convert a lesson's Jupytext source to nbgrader's source notebook, deterministically.

    Args:
        course: The course that holds the source and its checks module.
        lesson: The lesson's name, such as "06_boxes".

    Returns:
        The solved notebook, without outputs.

    Raises:
        CourseError: If a cell has an invalid tag or content, or the check cells do not match the
            exercises of the checks module.
    """
    path = course.get_source_path(lesson)
    cells = jupytext.read(path, fmt="py:percent").cells
    # The welcome page's warm-up exercise is already solved, and is not graded.
    exercises = {} if lesson == WELCOME else load_exercises(lesson, course)
    try:
        _annotate_cells(cells, {name: exercise.points for name, exercise in exercises.items()})
    except ValueError as error:
        raise CourseError(f"{path}: {error}") from error
    return create_notebook(cells)


def create_notebook(cells: list[NotebookNode]) -> NotebookNode:
    """Return a notebook of `cells`, with the metadata of the course's Python kernel."""
    metadata = {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}}
    return nbformat.v4.new_notebook(cells=cells, metadata=metadata)


def _annotate_cells(cells: list[NotebookNode], points: dict[str, int]) -> None:
    """Replace each cell's id and metadata in place. Raises `ValueError` for an invalid source."""
    tags = [_get_tag(cell) for cell in cells]
    checked = []
    counts: Counter[str] = Counter()
    for index, (cell, tag) in enumerate(zip(cells, tags, strict=True)):
        options, cell.metadata = cell.metadata, NotebookNode()
        if tag == "answer":
            if tags[index + 1 : index + 2] != ["check"]:
                raise ValueError(f"a check cell must follow this answer:\n{cell.source}")
            for delimiter in ("### BEGIN SOLUTION", "### END SOLUTION"):
                if delimiter not in cell.source:
                    raise ValueError(f"this answer has no {delimiter!r} line:\n{cell.source}")
            _set_grading(cell, _parse_exercise_name(cells[index + 1]), solution=True)
        elif tag == "check":
            checked.append(name := _parse_exercise_name(cell))
            if tags[index - 1] != "answer":
                raise ValueError(f"an answer cell must come just before {cell.source}")
            _set_grading(cell, f"test_{name}", grade=True, locked=True, points=points.get(name))
        elif tag == "written":
            if not {"name", "points"} <= options.keys():
                raise ValueError('a written answer needs name="..." and points=N')
            _set_grading(cell, options.name, grade=True, solution=True, points=options.points)
        elif tag == "setup":
            counts[tag] += 1
            _set_grading(cell, f"setup_{counts[tag]}", locked=True)
        else:
            # Derived from the content, so that editing one cell does not change the others' ids.
            digest = hashlib.sha256(cell.source.encode()).hexdigest()[:8]
            counts[digest] += 1
            cell.id = f"{digest}-{counts[digest]}"
            if cell.cell_type == "code":
                cell.metadata["tags"] = [DEMO_TAG]
    if checked != list(points):
        raise ValueError(f"it checks {checked}, but its checks module lists {list(points)}")


def _get_tag(cell: NotebookNode) -> str | None:
    tags = cell.metadata.get("tags", [])
    allowed = CODE_TAGS if cell.cell_type == "code" else ("written",)
    if len(tags) > 1 or (tags and tags[0] not in allowed):
        raise ValueError(f"a {cell.cell_type} cell takes one of the tags {allowed}, got {tags}")
    return tags[0] if tags else None


def _parse_exercise_name(cell: NotebookNode) -> str:
    if not (match := CHECK_CALL_PATTERN.fullmatch(cell.source)):
        raise ValueError(f'a check cell must hold only check("name", name), got:\n{cell.source}')
    return match[1]


def _set_grading(cell: NotebookNode, grade_id: str, **fields: Any) -> None:
    defaults = {"grade": False, "locked": False, "solution": False, "task": False}
    cell.id = grade_id
    cell.metadata["nbgrader"] = {"grade_id": grade_id, "schema_version": 3, **defaults, **fields}
