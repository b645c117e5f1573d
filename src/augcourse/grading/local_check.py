"""`augcourse check`: a learner's own notebooks, run as the class grader runs them."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from nbformat import NotebookNode

from augcourse import extras
from augcourse.checking.assessment import get_seed
from augcourse.checking.bundle import load_bundled_courses
from augcourse.checking.registry import load_exercises, map_lessons_to_courses
from augcourse.checking.verdict import Status, Verdict
from augcourse.course import WELCOME, Course
from augcourse.errors import CourseError
from augcourse.grading.executor import execute_notebook
from augcourse.grading.identification import find_notebooks, identify_lesson
from augcourse.grading.session import Judge, start_local_session
from augcourse.limits import CELL_TIMEOUT_SECONDS
from augcourse.notebooks.io import is_unedited, read_notebook
from augcourse.notebooks.repair import repair_notebook

logger = logging.getLogger(__name__)


@dataclass
class NotebookCheck:
    """The result of checking one notebook.

    Attributes:
        path: The notebook.
        lesson: The lesson that it is, if that is known.
        verdicts: By exercise, in the lesson's order.
        notes: Descriptions of the cells that failed and the exercises that could not be checked.
        problem: Why the notebook could not be checked at all, or None.
    """

    path: Path
    lesson: str | None = None
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problem: str | None = None

    @property
    def unfinished(self) -> list[str]:
        """The exercises that did not pass."""
        return [name for name, verdict in self.verdicts.items() if not verdict.passed]

    @property
    def passed(self) -> bool:
        """Whether it was checked, and every exercise passed."""
        return not (self.problem or self.unfinished)


def check_paths(
    paths: Sequence[Path], timeout_seconds: float = CELL_TIMEOUT_SECONDS
) -> Iterator[NotebookCheck]:
    """Run and judge saved notebooks, without modifying them.

    Args:
        paths: Notebooks, or directories. In a directory, notebooks that are not lessons are skipped.
        timeout_seconds: The limit for one cell or one check.

    Yields:
        Each notebook's result, as soon as it is ready.
    """
    for path in paths:
        for file in find_notebooks(path) if path.is_dir() else [path]:
            result = NotebookCheck(file)
            try:
                notebook = read_notebook(file)
                lessons = map_lessons_to_courses(*load_bundled_courses(file.parent))
                result.lesson = lesson = identify_lesson(notebook, file.name, lessons)
                if lesson == WELCOME or (lesson is None and path.is_dir()):
                    continue
                if lesson is None:
                    raise CourseError("it is not one of the course's lessons")
                _check_notebook(notebook, lesson, lessons[lesson], timeout_seconds, result)
            except CourseError as error:
                logger.debug("%s was not checked", file, exc_info=True)
                result.problem = str(error)
            yield result


def _check_notebook(
    notebook: NotebookNode,
    lesson: str,
    course: Course,
    timeout_seconds: float,
    result: NotebookCheck,
) -> None:
    if advice := extras.describe_missing_extra(extras.EXTRA_BY_LESSON.get(lesson)):
        raise CourseError(advice)
    exercises = load_exercises(lesson, course)
    result.verdicts = dict.fromkeys(exercises, Verdict(Status.BLANK))
    if is_unedited(notebook):
        return
    cells = repair_notebook(notebook, read_notebook(course.get_blank_path(lesson))).cells
    start_session = partial(start_local_session, result.path.parent, Judge(exercises, get_seed()))
    executed = execute_notebook(cells, exercises, start_session, timeout_seconds)
    result.verdicts |= {n: v for n, v in executed.verdicts.items() if n not in executed.unjudged}
    result.notes = [f"{n} could not be checked: {cause}" for n, cause in executed.unjudged.items()]
    for index, error in executed.cell_errors.items():
        lines = cells[index].source.strip().splitlines()
        first_line = next((line for line in lines if not line.startswith("%%")), lines[0])
        result.notes.append(f"the cell starting `{first_line[:50]}` {error.splitlines()[0][:200]}")
