"""Running cells and answers in a shell process, and judging its replies in this one."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from augcourse.checking.assessment import create_undefined_verdict, judge_outcomes
from augcourse.checking.exercise import Exercise
from augcourse.checking.validation import MAX_FIELD_LENGTH, validate_outcomes
from augcourse.checking.verdict import Status, Verdict
from augcourse.execution.errors import ErrorRecord, is_error_record, record_error
from augcourse.execution.serialization import ProtocolError, decode_message
from augcourse.execution.timeouts import Timeout
from augcourse.grading.plan import Step
from augcourse.limits import CELL_TIMEOUT_SECONDS, MAX_REPORTED_FAILURES
from augcourse.sandbox.client import SandboxClient
from augcourse.sandbox.connection import ShellConnection
from augcourse.sandbox.errors import SessionTerminatedError
from augcourse.sandbox.local import start_local_shell

MAX_CACHED_VERDICTS = 200

# A top-level statement's source, or "" for a cell that did not parse, and the error that it raised.
Failure = tuple[str, ErrorRecord]


@dataclass(frozen=True)
class CellResult:
    """The result of running one cell.

    Attributes:
        timed_out: Whether it had to be interrupted.
        printed: The start of its output.
        failures: Its statements that raised, in order.
        checked: The exercises that it passed to `check`.
        truncated: Whether an error left some of its statements unexecuted.
    """

    timed_out: bool
    printed: str
    failures: Sequence[Failure]
    checked: Set[str]
    truncated: bool


@dataclass(frozen=True)
class AnswerResult:
    """The result of judging one answer.

    Attributes:
        verdict: The verdict.
        errors: If it failed by raising, the errors. If it is undefined, a `NameError`.
    """

    verdict: Verdict
    errors: Sequence[ErrorRecord] = ()


class Judge:
    """Judges replies for one lesson. Most of a class sends the same bytes, so it caches results.

    Args:
        exercises: The lesson's exercises, by name.
        seed: The seed of their inputs.

    Attributes:
        calls: The inputs of each exercise.
    """

    def __init__(self, exercises: Mapping[str, Exercise], seed: str) -> None:
        self.exercises = exercises
        self.calls = {name: exercise.build_calls(seed) for name, exercise in exercises.items()}
        self._cache: OrderedDict[object, AnswerResult] = OrderedDict()

    def judge_reply(self, name: str, reply: bytes, failing: Set[str]) -> AnswerResult:
        """Judge what a shell sent back for an exercise's calls.

        Args:
            name: The exercise.
            reply: The untrusted message.
            failing: The exercises that have failed so far, on which this one may depend.

        Returns:
            The verdict, with the answer's errors.

        Raises:
            ProtocolError: `reply` is not a possible result of the calls.
        """
        failed_needs = frozenset(self.exercises[name].needs) & failing
        key = name, failed_needs, hashlib.sha256(reply).digest()
        if key not in self._cache:
            self._cache[key] = self._compute_result(name, reply, failed_needs)
            if len(self._cache) > MAX_CACHED_VERDICTS:
                self._cache.popitem(last=False)
        self._cache.move_to_end(key)
        return self._cache[key]

    def _compute_result(self, name: str, reply: bytes, failed_needs: Set[str]) -> AnswerResult:
        if (packed := decode_message(reply)) is None:
            return AnswerResult(
                create_undefined_verdict(name), [record_error(NameError(name=name))]
            )
        exercise, calls = self.exercises[name], self.calls[name]
        outcomes = validate_outcomes(packed, calls)
        verdict = judge_outcomes(exercise, calls, outcomes, failed_needs.__contains__)
        # A panel's image is a view, which would keep the whole reply in memory.
        panels = [replace(panel, image=panel.image.copy()) for panel in verdict.panels]
        errors = [o.error for o in outcomes if o.error and verdict.status is Status.RAISED]
        return AnswerResult(replace(verdict, panels=panels), errors)


@dataclass(frozen=True)
class ShellSession:
    """One shell process. Its methods raise `SessionTerminatedError` if it ends or misbehaves.

    Attributes:
        connection: The connection to the shell.
        judge: The judge of its replies.
    """

    connection: ShellConnection
    judge: Judge

    def run_cell(
        self,
        source: str,
        timeout_seconds: float,
        continue_on_error: bool = False,
        execution_count: int = 0,
    ) -> CellResult:
        """Run one cell.

        Args:
            source: Its code, which may have magics.
            timeout_seconds: When to interrupt it.
            continue_on_error: Run the statements after one that raises.
            execution_count: The `n` under which to keep its value in `Out[n]`.

        Returns:
            What it printed and raised.
        """
        with _terminate_on_protocol_error():
            request = ["cell", source, continue_on_error, execution_count]
            reply, timed_out = self.connection.request_with_timeout(request, timeout_seconds)
            match decode_message(reply):
                case [str(printed), list(failures), list(checked), bool(truncated)]:
                    return CellResult(
                        timed_out,
                        printed[:MAX_FIELD_LENGTH],
                        [_validate_failure(item) for item in failures[:MAX_REPORTED_FAILURES]],
                        self.judge.exercises.keys() & {n for n in checked if isinstance(n, str)},
                        truncated,
                    )
            raise ProtocolError

    def judge_answer(self, step: Step, timeout_seconds: float, failing: Set[str]) -> AnswerResult:
        """Call an answer in the shell, and judge its results.

        Args:
            step: Which answer.
            timeout_seconds: The limit for all its calls, and an upper bound on that for each.
            failing: The exercises that have failed so far.

        Returns:
            The verdict, with the answer's errors.
        """
        name = step.exercise
        timeout = Timeout(*(min(timeout_seconds, t) for t in self.judge.exercises[name].timeout))
        request = [
            "answer",
            name,
            step.from_check_call,
            [*map(vars, self.judge.calls[name])],
            timeout,
        ]
        with _terminate_on_protocol_error():
            # The shell's own timeouts come first, because it can say which line it stopped on.
            outer_seconds = timeout.total_seconds + timeout.jax_seconds + 1
            reply, _ = self.connection.request_with_timeout(request, outer_seconds)
            return self.judge.judge_reply(name, reply, failing)


@contextmanager
def start_sandbox_session(
    client: SandboxClient,
    judge: Judge,
    files: Mapping[str, bytes],
    preload_matplotlib: bool = False,
) -> Iterator[ShellSession]:
    """Start a session for class grading.

    Args:
        client: The fork server's client.
        judge: The lesson's judge.
        files: The content of the shell's working directory, by relative path.
        preload_matplotlib: As for `SandboxClient.fork_shell`.

    Yields:
        The session, which ends with the block.
    """
    with client.fork_shell(preload_matplotlib) as connection:
        for name, content in files.items():
            request = ["file", name, np.frombuffer(content, np.uint8)]
            connection.request_with_timeout(request, CELL_TIMEOUT_SECONDS)
        yield ShellSession(connection, judge)


@contextmanager
def start_local_session(directory: Path, judge: Judge) -> Iterator[ShellSession]:
    """Yield a session for `augcourse check`, which works in `directory` without isolation."""
    with start_local_shell(directory) as connection:
        yield ShellSession(connection, judge)


def _validate_failure(failure: object) -> Failure:
    match failure:
        case [str(statement), error] if is_error_record(error):
            return statement[:MAX_FIELD_LENGTH], error
    raise ProtocolError


@contextmanager
def _terminate_on_protocol_error() -> Iterator[None]:
    try:
        yield
    except ProtocolError as error:
        raise SessionTerminatedError("sent something that could not be read as a result") from error
