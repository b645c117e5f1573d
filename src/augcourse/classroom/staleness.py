"""Whether a submission's marks are current. The export, the report and released feedback ask this."""

from enum import StrEnum

from augcourse.classroom.late_penalty import can_penalize
from augcourse.classroom.marks import Marks
from augcourse.classroom.store import Store
from augcourse.classroom.timestamps import InvalidTimestampError
from augcourse.grading.submission import hash_files, read_submission


class BlankReason(StrEnum):
    """Why a student has no final total. Each value is a phrase for a summary."""

    NOT_SUBMITTED = "not submitted"
    PENDING = "submitted but not yet graded"
    STALE = "changed since grading"
    CHECKS_CHANGED = "graded before the lesson's checks were changed"
    UNRECORDED = "with marks that augcourse has no record of"
    UNKNOWN_LATENESS = "with an unreadable timestamp.txt"
    NOT_GRADED = "not graded, wholly or partly"
    NEEDS_MANUAL_GRADE = "with a written answer to mark"


def find_stale_reason(store: Store, assignment: str, student: str) -> BlankReason | None:
    """Find why the gradebook's marks for a submission must not be shown or sent anywhere.

    An upgrade of augcourse leaves marks current, because it cannot lower them.

    Args:
        store: The class.
        assignment: The name of any assignment, whether or not augcourse grades it.
        student: The id of a student who is in `submitted/` or has marks.

    Returns:
        The reason, or None if the marks are current or their submission is no longer there to grade.
    """
    book = store.get_assignment_gradebook(assignment)
    directory = store.get_directory("submitted", student, assignment)
    if not (marks := book.marks_by_student.get(student)):
        return BlankReason.PENDING
    if assignment not in store.courses:
        return (
            BlankReason.STALE if _has_stale_stock_marks(store, assignment, student, marks) else None
        )
    if not directory.exists():
        return None
    if not (record := store.read_record(assignment, student)):
        return BlankReason.UNRECORDED
    # A record has no page hash until all its marks are in the gradebook.
    if not record.page_hash or record.submission_hash != hash_files(read_submission(directory)):
        return BlankReason.STALE
    if not book.matches_record(student, record):
        return BlankReason.UNRECORDED
    if record.predates_checks(store.hash_private_checks(assignment)):
        return BlankReason.CHECKS_CHANGED
    try:
        timestamp = store.read_timestamp(assignment, student)
    except InvalidTimestampError:
        matters = book.due_date and can_penalize(store.late_policy)
        return BlankReason.UNKNOWN_LATENESS if matters else None
    return None if timestamp in (None, marks.submitted_at) else BlankReason.STALE


def _has_stale_stock_marks(store: Store, assignment: str, student: str, marks: Marks) -> bool:
    """Apply nbgrader's own tests of a graded submission, and compare the stored late penalty."""
    penalty_added = marks.penalty and not marks.stored_penalty
    if penalty_added or (marks.stored_penalty and marks.submitted_at and not marks.seconds_late):
        return True
    if not (directory := store.get_directory("submitted", student, assignment)).exists():
        return False
    try:
        timestamp = store.directory.get_existing_timestamp(directory)
    except AttributeError, ValueError, OverflowError:
        # The first is what nbgrader 0.9.6 raises for an invalid timestamp.
        timestamp = None
    is_graded = store.get_directory("autograded", student, assignment).exists()
    return not is_graded or timestamp not in (None, marks.submitted_at)
