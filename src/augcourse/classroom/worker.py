"""Grading one submission directory. Nothing is written here: `saving.save_result` saves the result."""

import logging
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from nbformat import NotebookNode

from augcourse.classroom.graded_notebook import Json, build_graded_notebook
from augcourse.classroom.record import NOT_GRADED, ExerciseEntry, Record
from augcourse.classroom.regrading import preserve_previous_verdicts
from augcourse.course import INSTALLED_COURSE, Course
from augcourse.errors import CourseError
from augcourse.execution.errors import format_exception
from augcourse.grading.executor import ExecutionResults
from augcourse.grading.grader import GradingSettings, LessonGrader, hash_checks
from augcourse.grading.submission import (
    SubmissionFiles,
    hash_files,
    read_submission,
    select_notebook,
)
from augcourse.notebooks.io import read_notebook
from augcourse.notebooks.repair import Cell, get_role
from augcourse.sandbox.errors import SandboxError
from augcourse.text import replace_surrogates

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class GradingJob:
    """One submission to grade.

    Attributes:
        lesson: The lesson's name.
        student: The student's id.
        submission_directory: The submitted files.
        released_path: The blank notebook that the student received.
        course: The course that provides the lesson's checks and solution.
        previous_record: The stored record, if there is one.
        is_saved: Whether the graded notebook is intact and the gradebook agrees with the record.
        private_checks_hash: The hash of the checks module if the lesson is private, or "".
        afresh: Whether to grade without regard to earlier results.
    """

    lesson: str
    student: str
    submission_directory: Path
    released_path: Path
    course: Course = INSTALLED_COURSE
    previous_record: Record | None = None
    is_saved: bool = False
    private_checks_hash: str = ""
    afresh: bool = False


@dataclass(frozen=True)
class GradedSubmission:
    """The result of a `GradingJob`.

    Attributes:
        record: The verdicts, repairs and hashes.
        notebook: The notebook for `autograded/`.
    """

    record: Record
    notebook: Json


# A job, and what `GradingWorker.grade` returned for it.
JobResult = tuple[GradingJob, GradedSubmission | None]


class GradingWorker:
    """Grades submissions sequentially, and reuses one lesson's sandbox between them."""

    def __init__(self, settings: GradingSettings) -> None:
        self._settings = settings
        self._grader: LessonGrader | None = None

    def get_grader(self, lesson: str, course: Course = INSTALLED_COURSE) -> LessonGrader:
        """Return the grader for `lesson` of `course`, replacing any other lesson's.

        Raises:
            SandboxError: If the sandbox cannot start, or the lesson's solution fails in it.
        """
        if not self._grader or self._grader.lesson != lesson:
            self.close()
            logger.info("Starting the sandbox for %s", lesson)
            self._grader = LessonGrader(lesson, course, self._settings)
        return self._grader

    def close(self) -> None:
        """Stop the sandbox, if one is running."""
        if self._grader:
            self._grader.close()
            self._grader = None

    def grade(self, job: GradingJob) -> GradedSubmission | None:
        """Grade a submission. One that cannot be graded gets a record with a `problem`.

        Args:
            job: The submission.

        Returns:
            The result, or None if the saved result stands: it is up to date, or regrading the same
            files failed.

        Raises:
            CourseError: If the sandbox or the released notebook is unusable.
        """
        label = f"{job.student}/{job.lesson}"
        files = read_submission(job.submission_directory)
        record = _create_record(job, files, self._settings)
        if _matches_saved_record(job, record):
            logger.info("%s is unchanged", label)
            return None
        previous = job.previous_record
        if job.afresh or (previous and previous.submission_hash != record.submission_hash):
            previous = None
        checks_replaced = bool(previous and previous.predates_checks(job.private_checks_hash))
        grader = self.get_grader(job.lesson, job.course)
        released = _read_released(job.released_path)
        try:
            name, repaired = select_notebook(files, job.lesson, job.course, released)
            logger.info("Executing %s/%s, with repairs %s", label, name, repaired.repairs)
            code = "\n".join(cell.source for cell in repaired.cells if cell.kind == "code")
            results = grader.grade_notebook(repaired.cells, files.get_side_files(name, code))
            preserved = (
                preserve_previous_verdicts(results, previous, checks_replaced) if previous else []
            )
            record = replace(record, repairs=repaired.repairs, preserved_passes=preserved)
            return _build_graded(repaired.cells, results, record)
        except SandboxError:
            raise
        except Exception as error:
            logger.debug("%s could not be graded", label, exc_info=True)
            record.problem = str(error)
            if not isinstance(error, CourseError):
                cause = replace_surrogates(format_exception(error))
                record.problem, record.checks_hash = f"augcourse itself failed on it ({cause})", ""
        # The same files were graded before, so the fault is not the student's, and the marks stand.
        if previous and job.is_saved and not (previous.problem or checks_replaced):
            return None
        return _build_not_graded(released, record)


def is_up_to_date(job: GradingJob, settings: GradingSettings) -> bool:
    """Return whether the saved result of `job` is for the current files, checks and `settings`."""
    files = read_submission(job.submission_directory)
    return _matches_saved_record(job, _create_record(job, files, settings))


def _create_record(job: GradingJob, files: SubmissionFiles, settings: GradingSettings) -> Record:
    checks_path = job.course.get_checks_path(job.lesson)
    digest = hash_checks(checks_path, job.released_path, settings.seed, settings.timeout_seconds)
    return Record(hash_files(files), digest.hex(), private_checks_hash=job.private_checks_hash)


def _matches_saved_record(job: GradingJob, record: Record) -> bool:
    saved = None if job.afresh else job.previous_record
    hashes = (record.submission_hash, record.checks_hash)
    return bool(saved and job.is_saved and (saved.submission_hash, saved.checks_hash) == hashes)


@cache
def _read_released(path: Path) -> NotebookNode:
    try:
        return read_notebook(path)
    except CourseError as error:
        raise CourseError(f"{path}: {error}. `nbgrader generate_assignment` creates it.") from error


def _build_graded(cells: list[Cell], results: ExecutionResults, record: Record) -> GradedSubmission:
    entries = {
        name: ExerciseEntry(
            str(v.status),
            v.mistake,
            replace_surrogates("\n\n".join(v.paragraphs)),
            v.partial_credit,
            list(v.missed_questions),
        )
        for name, v in results.verdicts.items()
    }
    for name, cause in results.unjudged.items():
        entries[name] = ExerciseEntry(NOT_GRADED, message=cause)
    record = replace(
        record,
        exercises=entries,
        # A written answer whose cell was not found may be anywhere in the notebook.
        written_attempts={c.name: c.edited or not c.number for c in cells if c.role == "written"},
        checks_hash="" if results.retry_next_run else record.checks_hash,
    )
    return GradedSubmission(record, build_graded_notebook(cells, results, record))


def _build_not_graded(released: NotebookNode, record: Record) -> GradedSubmission:
    """Include the lesson's graded cells, so that the instructor can still enter manual scores."""
    cells = [
        Cell(cell.cell_type, cell.source if role == "check" else "# Not graded", role, cell)
        for cell in released.cells
        if (role := get_role(cell)) in ("answer", "check", "written")
    ]
    entry = ExerciseEntry(NOT_GRADED, message=record.problem or "")
    record = replace(record, exercises={cell.name: entry for cell in cells if cell.role == "check"})
    return GradedSubmission(record, build_graded_notebook(cells, ExecutionResults(), record))
