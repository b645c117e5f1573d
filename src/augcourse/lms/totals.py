"""Computing each student's total for an assignment, or the reason that it is not final."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from nbgrader.api import Assignment

from augcourse.classroom.marks import Marks
from augcourse.classroom.staleness import BlankReason, find_stale_reason
from augcourse.classroom.store import Store
from augcourse.lms.students import abbreviate_list
from augcourse.text import pluralize

_REGRADE_ADVICE = " Grade, and export again."
ADVICE_BY_REASON = {
    BlankReason.NOT_SUBMITTED: "",
    BlankReason.PENDING: _REGRADE_ADVICE,
    BlankReason.STALE: _REGRADE_ADVICE,
    BlankReason.CHECKS_CHANGED: _REGRADE_ADVICE,
    BlankReason.UNRECORDED: _REGRADE_ADVICE,
    BlankReason.UNKNOWN_LATENESS: " `augcourse class grade` says what is wrong with it.",
    BlankReason.NOT_GRADED: " `augcourse class grade` says why.",
    BlankReason.NEEDS_MANUAL_GRADE: " Mark them in formgrader.",
}


@dataclass(frozen=True)
class AssignmentTotals:
    """One column of an export. Students who have not submitted are in neither mapping.

    Attributes:
        name: The assignment's name.
        max_score: Its full marks.
        final_marks: The marks that are final, by student id.
        blank_reasons: Why each other submission's are not, by student id.
    """

    name: str
    max_score: float
    final_marks: dict[str, Marks]
    blank_reasons: dict[str, BlankReason]

    def format_summary(self, student_ids: Sequence[str]) -> Iterator[str]:
        """Yield lines that count the marks of `student_ids`, and list the blanks by reason."""
        blank_ids = sorted(set(student_ids) - self.final_marks.keys())
        mark_count = pluralize(len(student_ids) - len(blank_ids), "mark")
        yield f"{self.name}: {mark_count}, {len(blank_ids):,} blank."
        for reason, advice in ADVICE_BY_REASON.items():
            if ids := [
                id_
                for id_ in blank_ids
                if self.blank_reasons.get(id_, BlankReason.NOT_SUBMITTED) is reason
            ]:
                yield f"  {len(ids):,} {reason}: {abbreviate_list(ids)}.{advice}"
        final_marks = sorted(self.final_marks.items())
        if ids := [id_ for id_, marks in final_marks if any(m.needs_review for m in marks.marks)]:
            yield f"  Counted, with a manual mark from before the last grading: {abbreviate_list(ids)}."


def compute_totals(store: Store, assignment: Assignment) -> AssignmentTotals:
    """Separates an assignment's final marks from those that must be exported as blanks.

    Args:
        store: The class.
        assignment: Any assignment in its gradebook, whether or not augcourse grades it.

    Returns:
        The totals, which include manual marks, extra credit and late penalties.
    """
    name = assignment.name
    totals = AssignmentTotals(name, assignment.max_score, {}, {})
    marks_by_student = store.get_assignment_gradebook(name).marks_by_student
    for student_id in sorted({*store.list_submitters(name), *marks_by_student}):
        if reason := find_stale_reason(store, name, student_id):
            totals.blank_reasons[student_id] = reason
        elif (marks := marks_by_student[student_id]).not_graded or not marks.marks:
            totals.blank_reasons[student_id] = BlankReason.NOT_GRADED
        elif marks.needs_manual_score:
            totals.blank_reasons[student_id] = BlankReason.NEEDS_MANUAL_GRADE
        else:
            # nbgrader computes the penalties of the assignments that it grades, one per notebook.
            penalty = marks.penalty if name in store.courses else marks.stored_penalty
            totals.final_marks[student_id] = replace(marks, penalty=penalty)
    return totals
