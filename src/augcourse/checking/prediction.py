"""Exercises whose answer is a number or a short sequence of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from augcourse.checking.diagnosis import match_mistake_by_value
from augcourse.checking.exercise import Exercise, is_blank_value
from augcourse.checking.returns import array, number
from augcourse.checking.verdict import Fault, Status, Verdict
from augcourse.execution import wording
from augcourse.execution.plain import are_close
from augcourse.execution.runner import Call, Outcome


@dataclass(frozen=True, kw_only=True)
class Prediction(Exercise):
    """An exercise whose answer must equal `right[0]`.

    A failing verdict never shows the expected value, since that would solve the exercise.

    Attributes:
        tolerance: The maximum absolute difference per element.
    """

    tolerance: float = 1e-6

    def judge(self, calls: Sequence[Call], outcomes: Sequence[Outcome]) -> Verdict:
        """Compares the recorded value with `right[0]`, and then with the mistakes' examples."""
        value, expected = outcomes[0].values[0], np.asarray(self.right[0])
        if is_blank_value(value):
            text = "Replace `...` with your answer, run that cell, then this one."
            return Verdict(Status.BLANK, next_step=text)
        part = array("answer", "number", lists=True) if expected.ndim else number("answer")
        # A single box may be written as [[...]] or as [...].
        if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
            value = value[0]
        try:
            actual = part.read(value).squeeze()
            part.require_shape(actual, expected.shape)
        except Fault as fault:
            return self.report_fault(fault)
        if are_close(actual, expected, self.tolerance):
            return Verdict(Status.PASSED)
        mistake = match_mistake_by_value(self.mistakes, actual, self.tolerance)
        headline = f"The answer is not {wording.written(value)}."
        return Verdict(Status.WRONG, [headline, *self.format_advice(mistake)], mistake)
