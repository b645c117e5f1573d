"""Saving a worker's result, in an order that is safe to interrupt."""

import json
import logging
from dataclasses import replace

from augcourse.classroom.marks import Marks
from augcourse.classroom.record import Record
from augcourse.classroom.resubmission import find_superseded_marks
from augcourse.classroom.store import Store
from augcourse.classroom.summary import (
    SubmissionOutcome,
    describe_changes,
    explain_not_graded,
    explain_resubmission,
)
from augcourse.classroom.timestamps import InvalidTimestampError
from augcourse.classroom.worker import GradedSubmission, GradingJob
from augcourse.errors import CourseError
from augcourse.files import write_bytes_atomic

logger = logging.getLogger(__name__)


def save_result(
    store: Store, job: GradingJob, graded: GradedSubmission | None
) -> SubmissionOutcome:
    """Save a job's result, and update the late penalty and the feedback page.

    The record is written first without its `checks_hash` and last with it. So a submission whose
    save is interrupted is regraded by the next run, and keeps its earlier passes.

    Args:
        store: The class, whose lock the caller must hold.
        job: A job from `store`.
        graded: The worker's result, or None to keep the stored one.

    Returns:
        What the summary needs to know about the submission.

    Raises:
        CourseError: If `graded` is None and the stored result can no longer be loaded.
    """
    lesson, student, previous = job.lesson, job.student, job.previous_record
    book, problems = store.get_assignment_gradebook(lesson), []
    try:
        submitted_at = store.read_timestamp(lesson, student)
    except InvalidTimestampError as error:
        submitted_at = None
        problems.append(f"lateness is unknown, because in timestamp.txt, {error}")
    previous_marks, is_resubmission, history = None, False, previous
    if graded:
        previous_marks = book.reload_marks(student)
        if (
            previous
            and previous_marks
            and previous.submission_hash != graded.record.submission_hash
        ):
            is_resubmission = True
            history = _retire_submission(store, job, previous, previous_marks, graded)
        if history:
            graded.record.superseded_marks = history.superseded_marks
            graded.record.earlier_total = history.earlier_total
        store.write_record(lesson, student, replace(graded.record, checks_hash=""))
        notebook_path = store.get_file_path("autograded", student, lesson)
        write_bytes_atomic(notebook_path, json.dumps(graded.notebook, indent=1).encode())
        book.write_auto_scores(student, graded.record, submitted_at)
    book.update_lateness(student, submitted_at)
    if not (
        store.refresh_feedback(lesson, student, graded)
        and (record := store.read_record(lesson, student))
    ):
        raise CourseError(
            f"The result of {student}/{lesson} was removed meanwhile. Run this again."
        )

    marks, changes = book.marks_by_student[student], ""
    logger.info("Saved %s/%s: %g out of %g", student, lesson, marks.total, marks.max_score)
    problems += explain_not_graded(record, marks)
    if previous and is_resubmission:
        superseded = record.superseded_marks[len(previous.superseded_marks) :]
        problems += explain_resubmission(record.earlier_total, superseded, marks)
    elif previous_marks:
        changes = describe_changes(previous_marks, marks)
    return SubmissionOutcome(
        lesson,
        student,
        marks,
        bool(graded),
        record.repairs,
        record.preserved_passes,
        changes,
        problems,
    )


def _retire_submission(
    store: Store, job: GradingJob, record: Record, marks: Marks, graded: GradedSubmission
) -> Record:
    """Record the replaced submission's total and superseded entries, and only then clear those."""
    superseded = find_superseded_marks(marks, store.read_result(job.lesson, job.student), graded)
    record = replace(
        record,
        # If the save stops here and the student restores these files, they are graded again.
        checks_hash="",
        page_hash="",
        superseded_marks=[*record.superseded_marks, *superseded],
        earlier_total=max(marks.total, record.earlier_total or 0),
    )
    store.write_record(job.lesson, job.student, record)
    if superseded:
        book = store.get_assignment_gradebook(job.lesson)
        book.clear_manual_entries(job.student, {mark.name for mark in superseded})
    return record
