"""Exercises that have one correct result for each input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from augcourse.arrays import Array
from augcourse.checking.common import close
from augcourse.checking.diagnosis import Faults, match_mistake_by_behaviour
from augcourse.checking.exercise import FunctionExercise
from augcourse.checking.illustration import ACTUAL_TITLE, EXPECTED_TITLE, build_panels
from augcourse.checking.verdict import Fault, FaultKind, Status, Verdict
from augcourse.execution.runner import Call, Outcome, run_answer
from augcourse.show.panels import Panel


@dataclass(frozen=True, kw_only=True)
class Exact(FunctionExercise):
    """An exercise whose results must equal those of the oracle, `right[0]`.

    Oracles and the examples of mistakes run on NumPy arrays, whatever the mode of the calls, so
    they should not need JAX.

    Attributes:
        other_oracles: Oracles for the other results that the contract allows. A call passes if
            its result equals that of any oracle.
    """

    other_oracles: Sequence[Callable[..., Any]] = ()

    def examine(self, calls: Sequence[Call], outcomes: Sequence[Outcome]) -> Verdict:
        """Compares each result with the oracles', and reports the smallest failing call."""
        expected = [self._run_oracle(self.right[0], call) for call in calls]
        faults = self._find_faults(calls, expected, outcomes, explain=True)
        for oracle in self.other_oracles:
            alternative = [self._run_oracle(oracle, call) for call in calls]
            for index in range(len(calls)) - self._find_faults(calls, alternative, outcomes).keys():
                expected[index] = alternative[index]
                faults.pop(index, None)
        if not faults:
            return Verdict(Status.PASSED)

        mistake, indices = match_mistake_by_behaviour(
            self.mistakes, calls, outcomes, faults, partial(self._find_faults, calls, expected)
        )
        index = min(indices or faults, key=lambda i: _rank_failure(calls[i], outcomes[i]))
        call, outcome, fault = calls[index], outcomes[index], faults[index]
        fault.mistake = mistake or fault.mistake
        results = {EXPECTED_TITLE: expected[index]}
        if fault.kind in (FaultKind.VALUES, FaultKind.SHAPE):
            results[ACTUAL_TITLE] = self.read(call, outcome)[0]
        return self.failure(call, outcome, fault, build_panels(call, self.returns, results))

    def target(self, calls: Sequence[Call]) -> Sequence[Panel]:
        """Returns panels of the first call's input and the oracle's result."""
        expected = self._run_oracle(self.right[0], calls[0])
        return build_panels(calls[0], self.returns, {EXPECTED_TITLE: expected})

    def _run_oracle(self, oracle: Callable[..., Any], call: Call) -> list[Array]:
        (outcome,) = run_answer(oracle, [replace(call, mode="numpy")])
        try:
            return self.read(call, outcome)[0]
        except Fault as fault:
            raise RuntimeError(f"An oracle of `{self.name}` failed: {fault}") from fault

    def _find_faults(
        self,
        calls: Sequence[Call],
        expected: list[list[Array]],
        outcomes: Sequence[Outcome],
        explain: bool = False,
    ) -> Faults:
        faults = {}
        for index, (call, outcome) in enumerate(zip(calls, outcomes, strict=True)):
            try:
                actual = self.read(call, outcome)[0]
                for i, part in enumerate(self.returns):
                    part.require_equal(actual[i], expected[index][i], explain)
            except Fault as fault:
                faults[index] = fault
        return faults


@dataclass(frozen=True, kw_only=True)
class Steady(Exact):
    """An `Exact` exercise in which every repeat of a call must give the same result.

    Attributes:
        unsteady: The name of the mistake to report if two repeats differ.
    """

    unsteady: str

    def examine(self, calls: Sequence[Call], outcomes: Sequence[Outcome]) -> Verdict:
        """Compares the repeats of each call with each other, and then with the oracle."""
        for call, outcome in zip(calls, outcomes, strict=True):
            try:
                first, *later = self.read(call, outcome)
            except Fault:
                # `Exact.examine` finds the same fault, and diagnoses it.
                continue
            if not all(all(map(close, result, first)) for result in later):
                headline = "Called again on the same image, your function gave a different result."
                return self.failure(call, outcome, Fault(headline, mistake=self.unsteady))
        return super().examine(calls, outcomes)


def _rank_failure(call: Call, outcome: Outcome) -> tuple[bool, bool, int]:
    """Sort key, smallest input first. Exceptions and empty arrays show less, so they go last."""
    sizes = [value.size for value in call.args.values() if isinstance(value, np.ndarray)]
    return bool(outcome.error), 0 in sizes, sum(sizes)
