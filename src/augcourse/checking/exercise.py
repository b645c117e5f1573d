"""The base classes of all exercises, and of exercises whose answer is a function."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from textwrap import indent
from typing import Any

import numpy as np

from augcourse.arrays import Array
from augcourse.checking.diagnosis import match_mistake_by_error
from augcourse.checking.mistakes import GENERIC_MISTAKES, Mistake
from augcourse.checking.returns import Part, read_parts
from augcourse.checking.verdict import TOO_SLOW, Fault, FaultKind, Status, Verdict
from augcourse.execution import wording
from augcourse.execution.errors import ErrorRecord, format_error
from augcourse.execution.plain import Plain, get_marker
from augcourse.execution.runner import STOPPING_ERRORS, Call, Outcome
from augcourse.execution.timeouts import CallTimeoutError, Timeout, TotalTimeoutError
from augcourse.limits import ANSWER_TIMEOUT_SECONDS, JAX_ANSWER_TIMEOUT_SECONDS
from augcourse.show.panels import Panel
from augcourse.text import format_table, wrap_text

MAX_PRINTED_LINES = 12


@dataclass(frozen=True, kw_only=True)
class Exercise(ABC):
    """The specification of one exercise.

    Attributes:
        name: The name that the learner's answer defines, unique in the course.
        hints: Hints, from weakest to strongest.
        right: Correct answers, written differently from the lesson's solution.
        mistakes: Known wrong answers.
        points: The marks for a pass.
        needs: The names of earlier exercises whose answers this one calls.
        seconds: The CPU time limit for one call of the answer, or None for the defaults.
    """

    name: str
    hints: Sequence[str]
    right: Sequence[Any]
    mistakes: Sequence[Mistake]
    points: int = 1
    needs: Sequence[str] = ()
    seconds: float | None = None

    @property
    def timeout(self) -> Timeout:
        """The CPU time limits for one call of the answer, without and with JAX imported."""
        return Timeout(
            self.seconds or ANSWER_TIMEOUT_SECONDS, self.seconds or JAX_ANSWER_TIMEOUT_SECONDS
        )

    def build_calls(self, seed: str) -> list[Call]:
        """Generates the calls to run an answer on.

        Args:
            seed: Determines the random values in the arguments.

        Returns:
            The calls, or an empty list if the answer is a value and not a function.
        """
        return []

    @abstractmethod
    def judge(self, calls: Sequence[Call], outcomes: Sequence[Outcome]) -> Verdict:
        """Judges an answer from its recorded outcomes.

        Args:
            calls: The result of `build_calls`.
            outcomes: The result of `run_answer` on `calls`.

        Returns:
            The verdict, which takes no account of `needs` or of warnings.
        """

    def format_advice(self, mistake: str | None) -> list[str]:
        """Looks up the advice for a mistake, in `mistakes` and then in `GENERIC_MISTAKES`.

        Args:
            mistake: The mistake's name, or None.

        Returns:
            One wrapped paragraph, or an empty list if no mistake has that name.
        """
        by_name = {known.name: known.advice for known in (*GENERIC_MISTAKES, *self.mistakes)}
        return [wrap_text(by_name[mistake])] if mistake in by_name else []

    def report_fault(self, fault: Fault) -> Verdict:
        """Builds the verdict for a fault that does not belong to a single call.

        Args:
            fault: The defect.

        Returns:
            A `WRONG` verdict with the fault's evidence and the advice for its mistake.
        """
        paragraphs = [format_table(fault.headline, fault.rows), *self.format_advice(fault.mistake)]
        return Verdict(Status.WRONG, paragraphs, fault.mistake)


@dataclass(frozen=True, kw_only=True)
class FunctionExercise(Exercise):
    """An exercise whose answer is a function or a class.

    Attributes:
        cases: Generates the calls: the same edge cases for every seed, with different values.
        returns: One `Part` for each value that the answer returns.
    """

    cases: Callable[[np.random.Generator], Iterable[Call]]
    returns: Sequence[Part]

    def build_calls(self, seed: str) -> list[Call]:
        """Runs `cases` with a generator derived from `seed` and `name`."""
        # Hashed with the name, so that the inputs shown in feedback do not reveal the seed.
        digest = hashlib.sha256(f"{seed}/{self.name}".encode()).digest()
        return list(self.cases(np.random.default_rng(list(digest))))

    def judge(self, calls: Sequence[Call], outcomes: Sequence[Outcome]) -> Verdict:
        """Reports a blank, uncallable or stopped answer, and passes any other to `examine`."""
        value = next(iter(outcomes[0].values), None)
        if get_marker(value, "blank") or all(map(_is_blank_outcome, outcomes)):
            return self._report_blank(calls)
        if isinstance(value, dict) and "uncallable" in value:
            description = wording.describe_value(value["uncallable"])
            text = f"`{self.name}` should be a function, but the check got {description}."
            next_step = (
                f'Pass the function\'s name with no brackets after it: check("{self.name}", '
                f"{self.name}). If you did, the name has since been given to something else: run "
                "your answer again."
            )
            return Verdict(Status.WRONG, [wrap_text(text)], next_step=next_step)
        if (error := outcomes[-1].error) and error["type"] in STOPPING_ERRORS:
            return _report_stopped(calls[len(outcomes) - 1], error)
        return self.examine(calls, outcomes)

    @abstractmethod
    def examine(self, calls: Sequence[Call], outcomes: Sequence[Outcome]) -> Verdict:
        """Judges a function that was attempted and was run on every call.

        Args:
            calls: The result of `build_calls`.
            outcomes: One outcome for each call.

        Returns:
            The verdict.
        """

    def target(self, calls: Sequence[Call]) -> Sequence[Panel]:
        """Builds the picture shown for a blank answer.

        Args:
            calls: The result of `build_calls`.

        Returns:
            Panels of the correct result for `calls[0]`. Empty unless that result is unique.
        """
        return ()

    def read(self, call: Call, outcome: Outcome) -> list[list[Array]]:
        """Converts an outcome's values to arrays.

        Args:
            call: The call that was run.
            outcome: Its outcome.

        Returns:
            For each repeat, one array per part. Repeats that share a value share one list.

        Raises:
            Fault: The answer raised an exception, modified an argument, returned too much data,
                or returned a value that does not conform to `returns`.
        """
        if outcome.error:
            raise self._convert_error(call, outcome.error)
        if outcome.changed:
            name = outcome.changed[0]
            raise Fault(
                f"Your function changed its argument `{name}`. The caller still needs the "
                f"original, so build a new one or start from `{name}.copy()`. `new = {name}` is not "
                "a copy, and nor is a slice of an array; `+=` and `*=` write into what they are given.",
                mistake="changed_argument",
                kind=FaultKind.CHANGED_ARGUMENT,
            )
        if len(outcome.values) != call.repeats:
            raise Fault("The result is far larger than it should be.", kind=FaultKind.TYPE)
        # Repeats with equal results share one value, so each is converted only once.
        distinct = {id(value): value for value in outcome.values}
        results = {key: read_parts(self.returns, value) for key, value in distinct.items()}
        return [results[id(value)] for value in outcome.values]

    def failure(
        self, call: Call, outcome: Outcome, fault: Fault, panels: Sequence[Panel] = ()
    ) -> Verdict:
        """Builds the verdict for a fault in one call.

        Args:
            call: The failing call, whose arguments are listed.
            outcome: Its outcome, whose printed output is quoted.
            fault: The defect.
            panels: The picture to attach.

        Returns:
            A `RAISED` verdict if `fault.kind` is `ERROR`, otherwise a `WRONG` one.
        """
        rows = [*wording.format_arguments(call), *fault.rows]
        paragraphs = [format_table(fault.headline, rows), *self.format_advice(fault.mistake)]
        if outcome.printed.strip():
            printed = "\n".join(outcome.printed.splitlines()[:MAX_PRINTED_LINES])
            paragraphs.append(f"On this input, your code printed:\n{indent(printed, '  ')}")
        status = Status.RAISED if fault.kind == FaultKind.ERROR else Status.WRONG
        return Verdict(status, paragraphs, fault.mistake, panels)

    def _convert_error(self, call: Call, error: ErrorRecord) -> Fault:
        summary = format_error(error)
        mistake = match_mistake_by_error(self.mistakes, summary, error["line"])
        if _is_placeholder_error(error):
            summary += ". A `raise NotImplementedError` line is still there; remove it."
        elif error["type"] == "TypeError" and not error["function"] and "argument" in summary:
            names = list(call.args)
            groups = [names[: call.builds], names[call.builds :]] if call.builds else [names]
            signature = "".join(f"({', '.join(group)})" for group in groups)
            summary += f". The check calls {self.name}{signature}."
        return Fault(
            summary, wording.format_error_location(error), mistake=mistake, kind=FaultKind.ERROR
        )

    def _report_blank(self, calls: Sequence[Call]) -> Verdict:
        text = (
            "Replace `raise NotImplementedError()` with your code, run that cell, "
            "then run this one again."
        )
        paragraphs = []
        if panels := self.target(calls):
            headline = "The picture shows what a right answer makes of this input."
            paragraphs.append(format_table(headline, wording.format_arguments(calls[0])))
        return Verdict(Status.BLANK, paragraphs, panels=panels, next_step=text)


def is_blank_value(value: Plain) -> bool:
    """Returns whether `value` is None or the marker for `...`, which both mean not attempted."""
    return value is None or bool(get_marker(value, "blank"))


def _is_placeholder_error(error: ErrorRecord) -> bool:
    """Libraries raise `NotImplementedError` too, but with a message and not on the learner's line."""
    from_learner = not error["message"] or "NotImplementedError" in error["line"]
    return error["type"] == "NotImplementedError" and from_learner


def _is_blank_outcome(outcome: Outcome) -> bool:
    if outcome.error:
        return _is_placeholder_error(outcome.error)
    return all(get_marker(value, "blank") for value in outcome.values)


def _report_stopped(call: Call, error: ErrorRecord) -> Verdict:
    duration = error["message"]
    if error["type"] == TotalTimeoutError.__name__:
        return Verdict(Status.STOPPED, [f"Its calls took over {duration} in all."], TOO_SLOW)
    cause = (
        f"stopped after {duration}" if error["type"] == CallTimeoutError.__name__ else "interrupted"
    )
    headline = f"It was {cause}. Look for a loop that never ends."
    rows = [*wording.format_arguments(call), *wording.format_error_location(error)]
    return Verdict(Status.STOPPED, [format_table(headline, rows)])
