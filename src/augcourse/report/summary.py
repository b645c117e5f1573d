"""Collecting the report's data for one lesson. Nothing here writes to the class."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from augcourse.checking.registry import load_exercises
from augcourse.classroom.staleness import BlankReason, find_stale_reason
from augcourse.classroom.store import Store
from augcourse.classroom.summary import explain_not_graded, explain_resubmission
from augcourse.classroom.timestamps import InvalidTimestampError
from augcourse.notebooks.outline import read_outline
from augcourse.report import stats
from augcourse.text import pluralize

# Pairs of a student id and a note about that student's submission.
type StudentNotes = list[tuple[str, str]]


@dataclass(frozen=True)
class LessonSummary:
    """Everything that the report shows for one lesson.

    Attributes:
        name: The lesson's name.
        title: Its title.
        due_date: Its due date as a naive UTC datetime, if it has one.
        is_past_due: Whether that date has passed.
        submitted_count: The number of submissions, graded or not.
        exercises: The statistics of its exercises, in lesson order.
        recurring_mistakes: The mistakes that were made in several exercises.
        distribution: The totals, or None if no submission is fully graded.
        missing_ids: The students who have not submitted.
        pending_ids: The students whose submission has no marks yet.
        stale: Why each submission's marks are out of date. Those marks are not counted.
        late: How late each late submission is, and its penalty.
        needs_manual_grade: The written answers that each student has awaiting a mark.
        needs_attention: Why a submission is not fully graded or has unknown lateness, and what
            resubmitting cost or removed.
    """

    name: str
    title: str
    due_date: datetime | None
    is_past_due: bool
    submitted_count: int
    exercises: list[stats.ExerciseStats]
    recurring_mistakes: list[stats.RecurringMistake]
    distribution: stats.Distribution | None
    missing_ids: list[str]
    pending_ids: list[str]
    stale: StudentNotes
    late: StudentNotes
    needs_manual_grade: StudentNotes
    needs_attention: StudentNotes


def summarize_lesson(
    store: Store, name: str, student_ids: Sequence[str], now: datetime
) -> LessonSummary | None:
    """Summarises one lesson's submissions and marks.

    Args:
        store: The class.
        name: The lesson's name.
        student_ids: The students in the class, in the order in which to list them.
        now: The current time, as a naive UTC datetime.

    Returns:
        The summary, or None if the lesson has no submissions and is not past due.
    """
    book = store.get_assignment_gradebook(name)
    due_date, marks_by_student = book.due_date, book.marks_by_student
    is_past_due = due_date is not None and due_date < now
    submitted_ids = {*store.list_submitters(name), *(marks_by_student.keys() & set(student_ids))}
    if not (submitted_ids or is_past_due):
        return None

    reasons = {id_: find_stale_reason(store, name, id_) for id_ in sorted(submitted_ids)}
    submissions = [
        stats.Submission(id_, marks_by_student[id_], store.read_record(name, id_))
        for id_, reason in reasons.items()
        if not reason
    ]
    pending_ids = [id_ for id_, reason in reasons.items() if reason is BlankReason.PENDING]
    outline = read_outline(store.get_file_path("release", ".", name))
    definitions = load_exercises(name, store.courses[name]) if submissions else {}
    uncounted = len(submitted_ids) - len(submissions)
    exercises = stats.compute_exercise_stats(submissions, uncounted, definitions, outline)

    def collect_notes(describe: Callable[[stats.Submission], str]) -> StudentNotes:
        return [(s.student_id, note) for s in submissions if (note := describe(s))]

    return LessonSummary(
        name=name,
        title=outline.title,
        due_date=due_date,
        is_past_due=is_past_due,
        submitted_count=len(submitted_ids),
        exercises=exercises,
        recurring_mistakes=stats.find_recurring_mistakes(exercises, submissions),
        distribution=stats.compute_distribution(submissions),
        missing_ids=[student_id for student_id in student_ids if student_id not in submitted_ids],
        pending_ids=pending_ids,
        stale=[(id_, r) for id_, r in reasons.items() if r and r is not BlankReason.PENDING],
        late=collect_notes(_describe_lateness),
        needs_manual_grade=collect_notes(lambda s: ", ".join(s.marks.needs_manual_score)),
        needs_attention=collect_notes(lambda s: "; ".join(_list_problems(store, name, s))),
    )


def _describe_lateness(submission: stats.Submission) -> str:
    """Returns the empty string if the submission is not late."""
    delay, penalty = timedelta(seconds=submission.marks.seconds_late), submission.marks.penalty
    units = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}
    durations = (pluralize(delay // unit, noun) for noun, unit in units.items() if delay >= unit)
    suffix = f", with a penalty of {penalty:g}" if penalty else ""
    return f"{next(durations, 'under a minute')} late{suffix}" if delay else ""


def _list_problems(store: Store, lesson: str, submission: stats.Submission) -> Iterator[str]:
    record, marks = submission.record, submission.marks
    if record:
        yield from explain_not_graded(record, marks)
        yield from explain_resubmission(record.earlier_total, record.superseded_marks, marks)
    elif marks.not_graded:
        yield f"not graded: {', '.join(marks.not_graded)}"
    if store.get_assignment_gradebook(lesson).due_date:
        try:
            if not (store.read_timestamp(lesson, submission.student_id) or marks.submitted_at):
                yield "it has no submission timestamp, so lateness is unknown"
        except InvalidTimestampError as error:
            yield f"lateness is unknown, because in timestamp.txt, {error}"
