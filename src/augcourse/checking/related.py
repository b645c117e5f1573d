"""Exercises that specify a relation between the results of several calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from augcourse.arrays import Array
from augcourse.checking.exercise import FunctionExercise
from augcourse.checking.verdict import Fault, Status, Verdict
from augcourse.execution.runner import Call, Outcome


@dataclass(frozen=True, kw_only=True)
class Related(FunctionExercise):
    """An exercise that accepts any results that satisfy `verify`.

    Attributes:
        verify: Takes the calls and each call's first result, as one array per part. Raises a
            `Fault` if the relation does not hold.
    """

    verify: Callable[[Sequence[Call], Sequence[Sequence[Array]]], None]

    def examine(self, calls: Sequence[Call], outcomes: Sequence[Outcome]) -> Verdict:
        """Reads every result, and then passes them all to `verify`."""
        results = []
        for call, outcome in zip(calls, outcomes, strict=True):
            try:
                results.append(self.read(call, outcome)[0])
            except Fault as fault:
                return self.failure(call, outcome, fault)
        try:
            self.verify(calls, results)
        except Fault as fault:
            return self.report_fault(fault)
        return Verdict(Status.PASSED)
