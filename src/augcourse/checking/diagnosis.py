"""Matches a wrong answer to a known mistake, by its behaviour, error, value or random draws.

Where the symptom alone identifies the cause, as with a modified argument, no matching is needed:
the code that detects it sets `Fault.mistake`.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from augcourse.arrays import Array
from augcourse.checking.distributions import DECODING_TOLERANCE, Draws, Samples
from augcourse.checking.mistakes import GENERIC_MISTAKES, Mistake
from augcourse.checking.verdict import Fault
from augcourse.execution.plain import are_close
from augcourse.execution.runner import Call, Outcome, run_answer

# The fraction of the calls that an example fails on which the answer must fail in the same way.
# It is below 1 to allow for a second, smaller bug in the answer.
MIN_FAILURE_AGREEMENT = 0.75
# The fraction of all calls on which the two must agree. It stops an answer that always raises
# from matching an example that seldom does.
MIN_OVERALL_AGREEMENT = 0.5

# The fault of each failing call, by call index.
Faults = dict[int, Fault]


def match_mistake_by_behaviour(
    mistakes: Sequence[Mistake],
    calls: Sequence[Call],
    outcomes: Sequence[Outcome],
    faults: Faults,
    find_faults: Callable[[Sequence[Outcome]], Faults],
) -> tuple[str | None, list[int]]:
    """Runs each mistake's examples, and finds the one that behaves most like the answer.

    Args:
        mistakes: The candidates. Those with a `raises` pattern are skipped.
        calls: The calls that the answer was run on. Examples run on them in NumPy mode.
        outcomes: The answer's outcome for each call.
        faults: The answer's faults.
        find_faults: Returns the faults in an example's outcomes for `calls`.

    Returns:
        The mistake's name and the indices of the failing calls that it explains. The name is None
        if nothing matches, or if faults that name their own cause are stronger evidence; the
        indices are then those of such faults, if there are any.
    """
    numpy_calls = [replace(call, mode="numpy") for call in calls]
    best_agreement, best_name, best_indices = 0.0, None, []
    for mistake in mistakes:
        for example in () if mistake.raises else mistake.examples:
            example_outcomes = run_answer(example, numpy_calls)
            example_faults = find_faults(example_outcomes)
            agrees = [
                _is_same_behaviour(outcomes[i], faults.get(i), outcome, example_faults.get(i))
                for i, outcome in enumerate(example_outcomes)
            ]
            indices = [index for index in example_faults if agrees[index]]
            agreement = sum(agrees) / len(agrees)
            if (
                len(indices) >= max(1, MIN_FAILURE_AGREEMENT * len(example_faults))
                and agreement >= MIN_OVERALL_AGREEMENT
                and agreement > best_agreement
            ):
                best_agreement, best_name, best_indices = agreement, mistake.name, indices
    # A fault that names its own cause is stronger evidence than a partial match.
    diagnosed = [index for index, fault in faults.items() if fault.mistake]
    if diagnosed and (best_agreement < 1 or len(diagnosed) == len(faults)):
        return None, diagnosed
    return best_name, best_indices


def match_mistake_by_error(mistakes: Sequence[Mistake], summary: str, line: str) -> str | None:
    """Finds the first mistake whose `raises` pattern matches an exception.

    Args:
        mistakes: The exercise's own mistakes, which are tried before `GENERIC_MISTAKES`.
        summary: The exception, as "ErrorType: message".
        line: The learner's source line that raised it, or "".

    Returns:
        The mistake's name, or None.
    """
    with_line = " ".join(f"{summary} @ {line}".split())
    matches = [m.name for m in mistakes if m.raises and re.search(m.raises, with_line)]
    matches += [m.name for m in GENERIC_MISTAKES if m.raises and re.search(m.raises, summary)]
    return next(iter(matches), None)


def match_mistake_by_value(
    mistakes: Sequence[Mistake], actual: Array, tolerance: float
) -> str | None:
    """Finds the first mistake that has an example equal to a predicted value.

    Args:
        mistakes: The candidates, whose examples are numbers or sequences of numbers.
        actual: The learner's value.
        tolerance: The maximum absolute difference per element.

    Returns:
        The mistake's name, or None.
    """
    matches = (m.name for m in mistakes for x in m.examples if are_close(actual, x, tolerance))
    return next(matches, None)


def match_mistake_by_samples(draws: Draws, samples: Samples) -> Fault | None:
    """Finds a draw that should vary but is constant across repeats or across a batch.

    Such a draw fails many count tests, and explains them better than the first of them does.

    Args:
        draws: The expected distribution of each draw.
        samples: The values of each draw, with shape (repeats, images per call).

    Returns:
        A fault whose mistake is `same_every_call` or `one_draw_per_batch`, or None.
    """
    for name, values in samples.items():
        repeats, batch_size = values.shape
        if any(probability == 1 for _, _, probability in draws[name].bands(name, values)):
            continue
        if np.ptp(values, axis=0).max() < DECODING_TOLERANCE:
            return Fault(
                f"The {name} came out the same in every one of {repeats:,} calls.",
                mistake="same_every_call",
            )
        if batch_size > 1 and np.ptp(values, axis=1).max() < DECODING_TOLERANCE:
            return Fault(
                f"In each of {repeats:,} calls, the {name} was the same for all {batch_size} images.",
                mistake="one_draw_per_batch",
            )
    return None


def _is_same_behaviour(
    outcome: Outcome, fault: Fault | None, other: Outcome, other_fault: Fault | None
) -> bool:
    """Whether both pass, both raise the same exception type, or both have the same wrong result."""
    if fault is None or other_fault is None:
        return fault is other_fault
    if outcome.error and other.error:
        return outcome.error["type"] == other.error["type"]
    return fault.kind == other_fault.kind and are_close(outcome.values, other.values)
