"""`augcourse class grade`: a backend's workers grade, and only this process writes the results."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from augcourse import extras
from augcourse.classroom.directory import (
    find_class_directory,
    find_class_lessons,
    lock_class_directory,
    select_students,
)
from augcourse.classroom.lazy_store import open_store_lazily
from augcourse.classroom.local_backend import LocalBackend
from augcourse.classroom.options import GradingOptions
from augcourse.classroom.seed import load_or_create_seed
from augcourse.classroom.slurm_backend import SlurmBackend
from augcourse.classroom.summary import format_summary
from augcourse.course import resolve_lesson_name
from augcourse.errors import CourseError
from augcourse.grading.grader import GradingSettings
from augcourse.sandbox.client import Isolation

logger = logging.getLogger(__name__)


def grade_class(
    lesson: str | None,
    options: GradingOptions,
    show_progress: Callable[[Iterable[Any], int, str], AbstractContextManager[Iterable[Any]]],
    notify: Callable[[str], None],
) -> Iterator[str]:
    """Grade the new and changed submissions of the class in the working directory.

    Args:
        lesson: A lesson's name or number, or None for every lesson.
        options: How to grade.
        show_progress: Called with an iterable, its length and a label, as `click.progressbar` is.
        notify: Called with each status message about Slurm jobs.

    Yields:
        The lines of the summary. A lesson's follow as soon as its results are saved.

    Raises:
        CourseError: If the lesson is unknown, the class is locked, or the backend cannot grade.
            Results saved before the error are kept.
    """
    directory = find_class_directory()
    courses = find_class_lessons(directory)
    candidates = [resolve_lesson_name(courses, lesson)] if lesson else courses
    isolation = Isolation(options.sandboxed, [directory])
    settings = GradingSettings(load_or_create_seed(directory), options.timeout_seconds, isolation)
    # A guess, so that the sandboxes can warm up during the seconds that nbgrader takes to import.
    first_lesson = next(
        ((name, courses[name]) for name in candidates if _has_ungraded(directory, name)), None
    )
    # The order matters: the local backend must fork its workers before nbgrader is imported.
    with (
        lock_class_directory(directory),
        closing(
            SlurmBackend(options.worker_count, settings, options.slurm, directory, notify)
            if options.slurm
            else LocalBackend(options.worker_count, settings, first_lesson)
        ) as backend,
        open_store_lazily() as store,
    ):
        from augcourse.classroom.saving import save_result

        lessons = [store.resolve_lesson(lesson)] if lesson else store.list_lessons()
        submitters = {
            name: ids
            for name in lessons
            if (ids := select_students(store.list_submitters(name), options.student_pattern))
        }
        if not submitters and options.student_pattern != "*":
            raise CourseError(f"No submission matches the student {options.student_pattern!r}.")
        gradable = []
        for name in submitters:
            if advice := extras.describe_missing_extra(extras.EXTRA_BY_LESSON.get(name)):
                yield f"{name} was not graded, and no mark was changed: {advice}."
            else:
                gradable.append(name)
        # On Slurm all lessons form one batch, so that they wait in the queue only once.
        for batch in [gradable] if options.slurm and gradable else [[name] for name in gradable]:
            submissions = [(name, student) for name in batch for student in submitters[name]]
            logger.info("Grading %s: %d submissions, %s", batch, len(submissions), options)
            jobs = (
                replace(store.create_job(*s), afresh=options.ignore_records) for s in submissions
            )
            with show_progress(backend.run_jobs(jobs), len(submissions), ", ".join(batch)) as bar:
                outcomes = [save_result(store, job, graded) for job, graded in bar]
            for name in batch:
                yield from format_summary(name, [o for o in outcomes if o.lesson == name])
        for path in store.find_misplaced_paths():
            yield f"Not graded: {path} is in no lesson's directory."
        if not submitters:
            yield "Nothing is in submitted/. `nbgrader collect LESSON` collects submissions."


def _has_ungraded(directory: Path, lesson: str) -> bool:
    """Guess without nbgrader, by assuming its default directory layout."""
    return not all(
        (directory / "autograded" / path.parent.name / lesson).exists()
        for path in directory.glob(f"submitted/*/{lesson}")
    )
