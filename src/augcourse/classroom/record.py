"""The grading details that nbgrader's gradebook cannot hold. `record_schema` stores them."""

from dataclasses import dataclass, field

from augcourse.checking.verdict import MissedQuestion, Status
from augcourse.classroom.marks import Mark

# The version of the stored JSON. Increase it whenever `record_schema.SCHEMA` changes.
FORMAT = 3
NOT_GRADED = "not graded"


@dataclass
class ExerciseEntry:
    """The result of one checked exercise.

    Attributes:
        status: The value of a `Status`, or `NOT_GRADED`.
        mistake: The name of the recognised mistake, if any.
        message: The verdict's text, or the cause if the exercise was not graded.
        partial_credit: The fraction of the marks earned without passing.
        missed_questions: For a quiz, the questions that earned nothing.
    """

    status: str
    mistake: str | None = None
    message: str = ""
    partial_credit: float = 0
    missed_questions: list[MissedQuestion] = field(default_factory=list)

    @property
    def credit(self) -> float:
        """The fraction of the marks earned."""
        return 1 if self.status == Status.PASSED else self.partial_credit


@dataclass(frozen=True)
class SupersededMark:
    """What the instructor entered for an answer that the student has since changed.

    Attributes:
        name: The exercise's or written answer's name.
        manual_score: The manual score, if any.
        extra_credit: The extra credit, if any.
        comment: The comment, or "".
    """

    name: str
    manual_score: float | None
    extra_credit: float | None
    comment: str


@dataclass
class Record:
    """The result of grading one submission.

    Attributes:
        submission_hash: The hash of the submitted files.
        checks_hash: The hash of everything else that the marks depend on, or "" to force a regrade.
        problem: Why nothing could be graded, or None.
        repairs: A description of each repair made to the notebook.
        exercises: The result of each checked exercise, by name.
        written_attempts: By name of written answer, False if it is known to be blank.
        page_hash: The hash of the marks, comments and receipt files behind the feedback page, or ""
            until the page is written.
        preserved_passes: The exercises whose credit only earlier checks gave.
        private_checks_hash: The hash of a private lesson's checks module. "" for an installed
            lesson, and in formats 1 and 2.
        superseded_marks: The manual entries that resubmissions removed, oldest first.
        earlier_total: The highest total of the submissions that this one replaced, if any.
    """

    submission_hash: str
    checks_hash: str
    problem: str | None = None
    repairs: list[str] = field(default_factory=list)
    exercises: dict[str, ExerciseEntry] = field(default_factory=dict)
    written_attempts: dict[str, bool] = field(default_factory=dict)
    page_hash: str = ""
    preserved_passes: list[str] = field(default_factory=list)
    private_checks_hash: str = ""
    superseded_marks: list[SupersededMark] = field(default_factory=list)
    earlier_total: float | None = None

    def compute_score(self, mark: Mark) -> float | None:
        """Return the automatic score that this record gives to `mark`, or None if it gives none."""
        if not mark.automatic:
            return 0 if self.is_written_answer_blank(mark.name) else None
        entry = self.exercises.get(mark.name)
        if entry is None or entry.status == NOT_GRADED:
            return None
        return mark.max_score if entry.credit == 1 else round(mark.max_score * entry.credit, 2)

    def predates_checks(self, private_checks_hash: str) -> bool:
        """Return whether the instructor has replaced the checks that gave this record."""
        return bool(private_checks_hash) and self.private_checks_hash not in (
            "",
            private_checks_hash,
        )

    def is_written_answer_blank(self, name: str) -> bool:
        """Return whether the written answer `name` was found and is unedited."""
        return self.written_attempts.get(name) is False
