"""Deciding which of an instructor's manual entries a new submission supersedes."""

import ast

from augcourse.classroom.feedback import extract_answer
from augcourse.classroom.marks import Mark, Marks
from augcourse.classroom.record import SupersededMark
from augcourse.classroom.worker import GradedSubmission


def find_superseded_marks(
    marks: Marks, previous: GradedSubmission | None, current: GradedSubmission
) -> list[SupersededMark]:
    """List the manual scores, extra credit and comments whose answer or verdict has changed.

    Args:
        marks: The marks of the earlier submission.
        previous: Its result, or None if its graded notebook is lost. Every answer then differs.
        current: The result of the new submission.

    Returns:
        One item for each such answer.
    """
    comments = dict(marks.comments)
    return [
        SupersededMark(mark.name, mark.manual_score, mark.extra_credit, comments.get(mark.name, ""))
        for mark in marks.marks
        if mark.manual_score is not None or mark.extra_credit or mark.name in comments
        # A submission that could not be read has placeholders for answers.
        if not previous
        or current.record.problem
        or _identify_answer(previous, mark) != _identify_answer(current, mark)
    ]


def _identify_answer(graded: GradedSubmission, mark: Mark) -> tuple[object, ...]:
    """The verdict is included because an answer can change through a function that it calls."""
    entry = graded.record.exercises.get(mark.name)
    source = extract_answer(graded.notebook, mark.name)["answer"]
    text = _normalize_code(source) if mark.automatic else source.split()
    return text, entry and (entry.status, entry.mistake)


def _normalize_code(source: str) -> str:
    """Discard comments and layout."""
    try:
        return ast.dump(ast.parse(source))
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return source
