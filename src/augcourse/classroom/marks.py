"""A submission's marks, as plain values. This module must not import nbgrader."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Mark:
    """The mark for one exercise or written answer.

    Attributes:
        name: The exercise's or written answer's name.
        score: The manual score, or else the automatic one, plus extra credit. None if it has neither.
        max_score: The maximum score.
        automatic: Whether a check grades it.
        manual_score: The score that the instructor entered, if any.
        auto_score: The score that grading gave, if any.
        extra_credit: The extra credit that the instructor entered, if any.
        needs_review: Whether the manual score predates the last grading.
    """

    name: str
    score: float | None
    max_score: float
    automatic: bool
    manual_score: float | None = None
    auto_score: float | None = None
    extra_credit: float | None = None
    needs_review: bool = False


@dataclass(frozen=True)
class Marks:
    """The marks of one submission.

    Attributes:
        marks: One mark for each exercise and written answer, sorted by name.
        penalty: The points to deduct, under the current due date, extension and late policy.
        comments: The instructor's comments, as (answer's name, text) pairs sorted by name.
        submitted_at: The naive UTC time of submission, if the gradebook has one.
        seconds_late: How long that is after the due date and any extension, or 0.
        stored_penalty: The penalty that the gradebook holds, which may be out of date.
    """

    marks: tuple[Mark, ...]
    penalty: float
    comments: tuple[tuple[str, str], ...] = ()
    submitted_at: datetime | None = None
    seconds_late: float = 0
    stored_penalty: float = 0

    @property
    def raw_total(self) -> float:
        """The sum of the scores. A missing score counts as 0."""
        return round(sum(mark.score or 0 for mark in self.marks), 4)

    @property
    def total(self) -> float:
        """`raw_total` minus the penalty, at least 0."""
        return max(0, round(self.raw_total - self.penalty, 4))

    @property
    def max_score(self) -> float:
        """The sum of the maximum scores."""
        return sum(mark.max_score for mark in self.marks)

    @property
    def not_graded(self) -> list[str]:
        """The names of the checked exercises that have no score."""
        return [mark.name for mark in self.marks if mark.automatic and mark.score is None]

    @property
    def needs_manual_score(self) -> list[str]:
        """The names of the written answers that have no score."""
        return [mark.name for mark in self.marks if not mark.automatic and mark.score is None]
