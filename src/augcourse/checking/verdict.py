"""The results of judging: a `Fault` for one defect, and a `Verdict` for a whole answer."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum

from augcourse.show.panels import Panel
from augcourse.text import Rows, wrap_text

# The `mistake` of a verdict on an answer that was still returning results at the total timeout.
TOO_SLOW = "too_slow"


class Status(StrEnum):
    """The category of a verdict. Its value follows the exercise's name in a message."""

    PASSED = "passed"
    BLANK = "not attempted"
    RAISED = "your code raised an error"
    STOPPED = "your code did not finish"
    WRONG = "not yet"


class FaultKind(StrEnum):
    """The category of a fault. Compare with `==`, because checks modules may pass plain strings."""

    VALUES = "values"
    SHAPE = "shape"
    DTYPE = "dtype"
    TYPE = "type"
    NOT_FINITE = "nan"
    CHANGED_ARGUMENT = "changed"
    ERROR = "error"


@dataclass(eq=False)
class Fault(Exception):
    """One defect in a result, raised by the code that examines the result.

    Attributes:
        headline: A sentence that states the defect.
        rows: Evidence to print under it, as (label, text) pairs.
        mistake: The name of the cause, if the symptom alone identifies it.
        kind: A `FaultKind`, or a checks module's own string. Faults of different kinds do not
            count as the same behaviour in `diagnosis`.
        part: The name of the returned value whose type, dtype or values are wrong, if any.
    """

    headline: str
    rows: Rows = ()
    _: KW_ONLY
    mistake: str | None = None
    kind: str = FaultKind.VALUES
    part: str | None = None

    def __str__(self) -> str:
        return self.headline


@dataclass(frozen=True)
class MissedQuestion:
    """A quiz question that was not answered correctly.

    Attributes:
        number: The question's number, counting from "1".
        choice: The letter chosen, or "" if the answer was blank or not one of the choices.
        explanation: Why it earned nothing.
        section: The heading of the section that teaches it, or "".
    """

    number: str
    choice: str
    explanation: str
    section: str = ""


@dataclass(frozen=True)
class Verdict:
    """The result of checking one answer.

    Attributes:
        status: Whether the answer passed, and if not, how it failed.
        paragraphs: The explanation. It covers all that `panels` show, for terminals and screen
            readers.
        mistake: The name of the matched mistake, or None.
        panels: Images of the input and results, if they can be drawn.
        next_step: What to do in the open notebook. Feedback pages omit it.
        partial_credit: The fraction of the marks that an answer earns without passing.
        missed_questions: For a quiz, the questions that earned nothing.
    """

    status: Status
    paragraphs: Sequence[str] = ()
    mistake: str | None = None
    panels: Sequence[Panel] = ()
    _: KW_ONLY
    next_step: str = ""
    partial_credit: float = 0
    missed_questions: Sequence[MissedQuestion] = ()

    @property
    def passed(self) -> bool:
        """Whether `status` is `PASSED`."""
        return self.status is Status.PASSED

    @property
    def notebook_paragraphs(self) -> list[str]:
        """`paragraphs`, and then `next_step` if there is one."""
        return (
            [*self.paragraphs, wrap_text(self.next_step)] if self.next_step else [*self.paragraphs]
        )
