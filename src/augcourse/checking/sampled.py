"""Exercises with a random result, judged by the distribution of their draws."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np

from augcourse.arrays import Array
from augcourse.checking.diagnosis import match_mistake_by_samples
from augcourse.checking.distributions import Draws, Event, Samples, compute_acceptance_interval
from augcourse.checking.exercise import FunctionExercise
from augcourse.checking.illustration import ACTUAL_TITLE, build_panels
from augcourse.checking.verdict import Fault, Status, Verdict
from augcourse.execution.plain import are_close
from augcourse.execution.runner import Call, Outcome
from augcourse.text import pluralize

# Enough that two independent sequences of Bernoulli draws are practically never equal.
REPLAY_REPEATS = 40
MAX_ILLUSTRATED_REPEATS = 3

# For each repeat, one array per part.
Results = Sequence[Sequence[Array]]


@dataclass(frozen=True, kw_only=True)
class Sampled(FunctionExercise):
    """An exercise whose random draws must be seeded, independent and correctly distributed.

    Symptoms have fixed names, which `mistakes` can give advice for: `ignores_seed`,
    `same_every_call`, `one_draw_per_batch`, `wrong_rate`, `wrong_range`, `uneven`, `linked_draws`.

    Attributes:
        draws: Takes a call and returns the expected distribution of each named draw.
        decode: Called as `decode(call, *result)`. Recovers the draws from one result, so that no
            order of draws is assumed. Returns a value (for a batch, one per image) under each name
            in `draws(call)`, or raises a `Fault` if no draw could give that result.
        counts: Takes a call and its results and yields more events to count, such as ones over
            pixels.
    """

    draws: Callable[[Call], Draws]
    decode: Callable[..., Mapping[str, Any]]
    counts: Callable[[Call, Results], Iterable[Event]] | None = None

    def build_calls(self, seed: str) -> list[Call]:
        """Returns the cases and then a replay of the first, to test that the seed fixes the result."""
        calls = super().build_calls(seed)
        return [*calls, replace(calls[0], repeats=REPLAY_REPEATS)]

    def examine(self, calls: Sequence[Call], outcomes: Sequence[Outcome]) -> Verdict:
        """Decodes every result, and then tests the replay and each call's event counts."""
        results, samples = [], []
        for call, outcome in zip(calls, outcomes, strict=True):
            shown, decoded = {}, {}
            try:
                results.append(self.read(call, outcome))
                # A Bernoulli draw has two results however many repeats there are. Decode each once.
                for key, result in {id(result): result for result in results[-1]}.items():
                    shown = {ACTUAL_TITLE: result}
                    decoded[key] = self.decode(call, *result)
            except Fault as fault:
                return self.failure(call, outcome, fault, build_panels(call, self.returns, shown))
            samples.append(self.stack_samples(call, [decoded[id(r)] for r in results[-1]]))

        faults = list(map(self.find_count_fault, calls[:-1], results, samples))
        if not are_close(outcomes[0].values[:REPLAY_REPEATS], outcomes[-1].values):
            headline = "Started twice from the same seed, your function gave different results."
            faults[0] = Fault(headline, mistake="ignores_seed")
        for call, outcome, repeats, defect in zip(calls, outcomes, results, faults, strict=False):
            if defect:
                shown = {f"call {n}": r for n, r in enumerate(repeats[:MAX_ILLUSTRATED_REPEATS], 1)}
                return self.failure(call, outcome, defect, build_panels(call, self.returns, shown))
        return Verdict(Status.PASSED)

    def stack_samples(self, call: Call, decoded: Sequence[Mapping[str, Any]]) -> Samples:
        """Collects the decoded values of each draw into one array.

        Args:
            call: The call that was run.
            decoded: The result of `decode` for each of its repeats.

        Returns:
            For each name in `draws(call)`, a float array of shape (repeats, images per call).
        """
        return {
            name: np.array([values[name] for values in decoded], float).reshape(call.repeats, -1)
            for name in self.draws(call)
        }

    def events(self, call: Call, results: Results, samples: Samples) -> Iterator[Event]:
        """Generates the events to count for one call.

        Args:
            call: The call that was run.
            results: The result of `read`.
            samples: The result of `stack_samples`.

        Yields:
            Events that test each draw's distribution, then their independence, then `counts`.
        """
        draws = self.draws(call)
        for name, distribution in draws.items():
            yield from distribution.events(name, samples[name])
        yield from _generate_independence_events(draws, samples)
        if self.counts:
            yield from self.counts(call, results)

    def find_count_fault(self, call: Call, results: Results, samples: Samples) -> Fault | None:
        """Tests the count of each event against its acceptance interval.

        Args:
            call: The call that was run.
            results: The result of `read`.
            samples: The result of `stack_samples`.

        Returns:
            None if every count is accepted. Otherwise the fault of a constant draw, if there is
            one, or else that of the first rejected count.
        """
        for event in self.events(call, results, samples):
            if fault := _check_event_count(event):
                return match_mistake_by_samples(self.draws(call), samples) or fault
        return None


def _check_event_count(event: Event) -> Fault | None:
    trials, count = event.happened.size, int(event.happened.sum())
    low, high = compute_acceptance_interval(trials, event.probability)
    if low <= count <= high:
        return None
    expected = f"about {_format_percent(event.probability)} ({low:,} to {high:,} times is accepted)"
    actual = f"{_format_percent(count / trials)} ({pluralize(count, 'time')})"
    rows = [("expected", expected if high else "never"), ("yours", actual)]
    headline = f"In {trials:,} tries, the check counted how often {event.description}."
    return Fault(headline, rows, mistake=event.mistake)


def _format_percent(fraction: float) -> str:
    return f"{fraction:.1%}" if 0 < min(fraction, 1 - fraction) < 0.1 else f"{fraction:.0%}"


def _generate_independence_events(draws: Draws, samples: Samples) -> Iterator[Event]:
    """Pairs consecutive repeats, the images of a batch, and different draws."""
    halves = {name: draws[name].mask_upper_half(values) for name, values in samples.items()}
    # No two trials of one event use the same draw, so its trials are independent.
    for name, (is_upper, p) in halves.items():
        subject = f"the {name} of one call and of the next"
        yield _create_agreement_event(subject, is_upper[:-1:2], is_upper[1::2], p, p)
        for i, j in combinations(range(is_upper.shape[1]), 2):
            subject = f"the {name} of image {i} and of image {j}"
            yield _create_agreement_event(subject, is_upper[:, i], is_upper[:, j], p, p)
    for (name, (mask, p)), (other_name, (other_mask, q)) in combinations(halves.items(), 2):
        yield _create_agreement_event(f"the {name} and the {other_name}", mask, other_mask, p, q)
    # Two draws whose halves are independent can still be dependent at a finer resolution.
    bins_by_draw = [list(draws[name].bands(name, samples[name])) for name in samples]
    for bins, other_bins in combinations(bins_by_draw, 2):
        for (text, mask, p), (other_text, other_mask, q) in product(bins, other_bins):
            yield Event(f"{text} and {other_text}", mask & other_mask, p * q, "linked_draws")


def _create_agreement_event(subject: str, first: Array, second: Array, p: float, q: float) -> Event:
    """The event that two independent masks, true with probabilities `p` and `q`, are equal."""
    description = f"{subject} went the same way (both high or both low; both yes or both no)"
    return Event(description, first == second, p * q + (1 - p) * (1 - q), "linked_draws")
