"""Produces the verdict on an answer, or on the recorded outcomes of running one."""

import os
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from augcourse.checking.exercise import Exercise
from augcourse.checking.registry import find_exercise
from augcourse.checking.verdict import Status, Verdict
from augcourse.execution.runner import Call, Outcome, run_answer
from augcourse.text import wrap_text

SEED_VARIABLE = "AUGCOURSE_SEED"

# New in each kernel, so that outputs cannot be memorised, but constant while a learner debugs.
_PROCESS_SEED = secrets.token_hex(16)


def get_seed() -> str:
    """Returns the seed for a learner's checks: `$AUGCOURSE_SEED`, or this process's random seed."""
    return os.environ.get(SEED_VARIABLE) or _PROCESS_SEED


def assess_answer(
    exercise: Exercise, answer: Any, namespace: Mapping[str, Any], seed: str | None = None
) -> Verdict:
    """Runs an answer in this process and judges it.

    Args:
        exercise: The specification to check against.
        answer: The learner's function, class or value.
        namespace: The learner's globals, in which the answers in `exercise.needs` are looked up.
        seed: The seed of the inputs. Defaults to `get_seed()`.

    Returns:
        The verdict.
    """
    seed = seed or get_seed()
    calls = exercise.build_calls(seed)

    def is_failing(name: str) -> bool:
        return (
            name in namespace
            and not assess_answer(find_exercise(name), namespace[name], {}, seed).passed
        )

    return judge_outcomes(exercise, calls, run_answer(answer, calls, exercise.timeout), is_failing)


def judge_outcomes(
    exercise: Exercise,
    calls: Sequence[Call],
    outcomes: Sequence[Outcome],
    is_failing: Callable[[str], bool],
) -> Verdict:
    """Judges recorded outcomes, and adds notes on a failing dependency and on warnings.

    Args:
        exercise: The specification to check against.
        calls: The result of `exercise.build_calls`.
        outcomes: The result of `run_answer` on `calls`.
        is_failing: Takes a name in `exercise.needs` and returns whether that exercise fails.

    Returns:
        The verdict. An answer that calls a failing dependency which is blank is `WRONG`, not
        `BLANK`.
    """
    verdict = exercise.judge(calls, outcomes)

    # A blank answer raises in its own body; one that calls a blank dependency raises in that.
    raised_in_dependency = (error := outcomes[0].error) and error["function"] in exercise.needs
    is_wrong = verdict.status in (Status.WRONG, Status.RAISED) or (
        verdict.status is Status.BLANK and raised_in_dependency
    )
    if is_wrong and (name := next(filter(is_failing, exercise.needs), None)):
        text = f"This exercise builds on `{name}`, which does not pass. Fix `{name}` first."
        if verdict.status is Status.BLANK:
            verdict = Verdict(Status.WRONG)
        verdict = replace(verdict, paragraphs=[wrap_text(text), *verdict.paragraphs])

    warnings = dict.fromkeys(warning for outcome in outcomes for warning in outcome.warnings)
    notes = [wrap_text(f"Your code gave a warning. {warning}") for warning in warnings]
    return replace(verdict, paragraphs=[*verdict.paragraphs, *notes])


def create_undefined_verdict(name: str) -> Verdict:
    """Returns the `BLANK` verdict for a notebook that does not define the answer `name`."""
    return Verdict(Status.BLANK, [f"`{name}` is not defined."])
