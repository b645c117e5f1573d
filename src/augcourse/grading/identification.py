"""Finding a learner's notebooks, and identifying the lesson that each one is."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from nbformat import NotebookNode

from augcourse.checking.registry import load_exercises
from augcourse.course import Course
from augcourse.notebooks.io import get_course_metadata

_DEFINED_OR_CHECKED = re.compile(r"""^(?:def +|class +|check\( *["']|(?=\w+ *=))(\w+)""", re.M)


def find_notebooks(directory: Path) -> Iterator[Path]:
    """Yield the notebooks under `directory`, except in hidden directories and virtual environments."""
    for path in sorted(directory.iterdir()):
        if path.name.startswith("."):
            continue
        if path.suffix.lower() == ".ipynb":
            yield path
        elif path.is_dir(follow_symlinks=False) and not (path / "pyvenv.cfg").exists():
            yield from find_notebooks(path)


def identify_lesson(
    notebook: NotebookNode, file_name: str, lessons: Mapping[str, Course]
) -> str | None:
    """Find the lesson that a notebook covers best.

    Args:
        notebook: The notebook. Its metadata breaks a tie.
        file_name: Its name, which breaks any remaining tie.
        lessons: The candidates, with the course of each.

    Returns:
        The lesson's name, or None if there is no evidence for any.
    """
    declared = get_course_metadata(notebook, "lesson")
    evidence = {
        lesson: (coverage, lesson == declared, lesson in file_name.lower())
        for lesson, coverage in compute_lesson_coverage(notebook, lessons).items()
    }
    best = max(evidence, key=evidence.__getitem__)
    return best if any(evidence[best]) else None


def compute_lesson_coverage(
    notebook: NotebookNode, lessons: Mapping[str, Course]
) -> dict[str, float]:
    """Return, for each lesson, the fraction of its exercises that `notebook` defines or checks."""
    found = {name for cell in notebook.cells for name in _DEFINED_OR_CHECKED.findall(cell.source)}
    names = {lesson: load_exercises(lesson, course).keys() for lesson, course in lessons.items()}
    return {lesson: len(found & known) / (len(known) or 1) for lesson, known in names.items()}
