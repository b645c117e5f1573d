"""Exercises whose answer is a dict of settings, judged by training models with them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from augcourse.checking.exercise import Exercise, is_blank_value
from augcourse.checking.verdict import Fault, Status, Verdict
from augcourse.execution import wording
from augcourse.execution.plain import Plain, get_marker
from augcourse.execution.runner import Call, Outcome


@dataclass(frozen=True, kw_only=True)
class Trained(Exercise):
    """An exercise that accepts any dict of settings that satisfies `verify`.

    Attributes:
        verify: Validates the settings, trains, and raises a `Fault` if the result is inadequate.
            No timeout applies, so its work must be bounded for any settings. It does not get the
            seed: an answer near the threshold would pass under one seed and fail under another.
    """

    verify: Callable[[Mapping[str, Plain]], None]

    def judge(self, calls: Sequence[Call], outcomes: Sequence[Outcome]) -> Verdict:
        """Passes the recorded dict to `verify`, with its keys converted to strings."""
        value = outcomes[0].values[0]
        if is_blank_value(value):
            text = "Replace `...` with your dict, run that cell, then this one."
            return Verdict(Status.BLANK, next_step=text)
        if (pairs := get_marker(value, "items")) is None:
            headline = f"The answer should be a dict, but yours is {wording.describe_value(value)}."
            return self.report_fault(Fault(headline, mistake="not_a_dict"))
        try:
            self.verify({k if isinstance(k, str) else wording.written(k): v for k, v in pairs})
        except Fault as fault:
            return self.report_fault(fault)
        return Verdict(Status.PASSED)
