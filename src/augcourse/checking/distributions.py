"""The distributions that a random draw is tested against, and the statistical test for them.

Every test counts an event of known probability. The Chernoff bound gives an interval that a correct
answer's count leaves with probability below `FALSE_POSITIVE_RATE`. A check runs fewer than
`MAX_TESTS_PER_CHECK` tests, so it fails a correct answer less than once in a million runs.

Every distribution has three methods. `name` is the draw's name, for descriptions, and `values` is
a sample of any shape:

- `events(name, values)` yields the `Event`s that test the sample, in the order to test them.
- `mask_upper_half(values)` returns a boolean mask of the values in roughly the upper half of the
  support, and the probability of that half. The tests of independence compare these masks.
- `bands(name, values)` yields a few `Bin`s that partition the support, for joint counts of
  two draws.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import inf, log
from statistics import NormalDist

import numpy as np

from augcourse.arrays import Array

FALSE_POSITIVE_RATE = 1e-10
MAX_TESTS_PER_CHECK = 5_000
# The maximum difference between a value decoded from float32 pixels and the value that was drawn.
DECODING_TOLERANCE = 2e-3
MAX_INTEGER_BINS = 6

# A description, a boolean mask of the values that are in the bin, and the bin's probability.
Bin = tuple[str, Array, float]


@dataclass(frozen=True)
class Event:
    """A condition whose frequency over independent trials is tested.

    Attributes:
        description: The condition, as a clause that follows "the check counted how often".
        happened: A boolean array of any shape, with one element per trial.
        probability: The probability of the condition in one trial of a correct answer.
        mistake: The name of the mistake to report if the count is rejected.
    """

    description: str
    happened: Array
    probability: float
    mistake: str


@cache
def compute_acceptance_interval(trials: int, probability: float) -> tuple[int, int]:
    """Computes the counts of an event that the test accepts.

    Args:
        trials: The number of independent trials.
        probability: The event's probability in one trial, from 0 to 1.

    Returns:
        The minimum and maximum accepted counts, both inclusive.
    """
    if not 1e-12 < probability < 1 - 1e-12:
        return round(probability) * trials, round(probability) * trials

    def is_accepted(count: int) -> bool:
        terms = (count, probability), (trials - count, 1 - probability)
        return sum(n * log(n / (trials * p)) for n, p in terms if n) < log(2 / FALSE_POSITIVE_RATE)

    counts, mean = range(trials + 1), round(trials * probability)
    low = bisect_left(counts, True, hi=mean, key=is_accepted)
    return low, bisect_left(counts, True, lo=mean, key=lambda n: not is_accepted(n)) - 1


@dataclass(frozen=True)
class Coin:
    """The Bernoulli distribution.

    Attributes:
        probability: The probability of the value 1, or True.
    """

    probability: float = 0.5

    def events(self, name: str, values: Array) -> Iterator[Event]:
        """Yields one event, which tests the rate."""
        yield Event(f"the {name} happened", values == 1, self.probability, "wrong_rate")

    def mask_upper_half(self, values: Array) -> tuple[Array, float]:
        """Returns the mask of values equal to 1, and its probability."""
        return values == 1, self.probability

    def bands(self, name: str, values: Array) -> Iterator[Bin]:
        """Yields a bin for 1 and a bin for any other value."""
        yield f"the {name} happened", values == 1, self.probability
        yield f"the {name} did not happen", values != 1, 1 - self.probability


@dataclass(frozen=True)
class Integers:
    """The discrete uniform distribution.

    Attributes:
        low: The minimum value, inclusive.
        high: The maximum value, inclusive.
    """

    low: int
    high: int

    def events(self, name: str, values: Array) -> Iterator[Event]:
        """Yields an event for values out of range, and one for each integer in it."""
        support = range(self.low, self.high + 1)
        outside = (values < self.low) | (values > self.high)
        yield Event(f"the {name} was outside {self.low} to {self.high}", outside, 0, "wrong_range")
        # Values that were never sampled go first, because they are the clearest evidence.
        for value in sorted(support, key=lambda value: value in values):
            mistake = "uneven" if value in values else "wrong_range"
            yield Event(f"the {name} was {value}", values == value, 1 / len(support), mistake)

    def mask_upper_half(self, values: Array) -> tuple[Array, float]:
        """Returns the mask of values above the midpoint, and its probability."""
        middle = (self.low + self.high) // 2
        return values > middle, (self.high - middle) / (self.high - self.low + 1)

    def bands(self, name: str, values: Array) -> Iterator[Bin]:
        """Yields at most `MAX_INTEGER_BINS` bins of consecutive integers."""
        support = np.arange(self.low, self.high + 1)
        for group in np.array_split(support, min(len(support), MAX_INTEGER_BINS)):
            label = f"{group[0]} to {group[-1]}" if len(group) > 1 else group[0]
            inside = (group[0] <= values) & (values <= group[-1])
            yield f"the {name} was {label}", inside, len(group) / len(support)


@dataclass(frozen=True)
class Uniform:
    """The continuous uniform distribution.

    Attributes:
        low: The lower bound.
        high: The upper bound.
    """

    low: float
    high: float

    def events(self, name: str, values: Array) -> Iterator[Event]:
        """Yields an event for values out of range, and events for its tails and central intervals."""
        span, atol = self.high - self.low, DECODING_TOLERANCE
        outside = (values < self.low - atol) | (values > self.high + atol)
        observed = f"(yours ran from {values.min():.2f} to {values.max():.2f})"
        description = f"the {name} was outside {self.low} to {self.high} {observed}"
        yield Event(description, outside, 0, "wrong_range")
        quantiles = (0, 0.05), (0.95, 1), (0, 0.25), (0.75, 1), (0, 0.5), (0.3, 0.7), (0.45, 0.55)
        for start, end in quantiles:
            low, high = self.low + start * span, self.low + end * span
            inside = (values >= low - atol * (start == 0)) & (values <= high + atol * (end == 1))
            mistake = "wrong_range" if (start == 0 or end == 1) and not inside.any() else "uneven"
            yield Event(
                f"the {name} was between {low:.3g} and {high:.3g}", inside, end - start, mistake
            )

    def mask_upper_half(self, values: Array) -> tuple[Array, float]:
        """Returns the mask of values above the midpoint, and its probability."""
        return values > (self.low + self.high) / 2, 0.5

    def bands(self, name: str, values: Array) -> Iterator[Bin]:
        """Yields four bins of equal width."""
        for low, high in pairwise(np.linspace(self.low, self.high, 5)):
            inside = (low <= values) & (values < high)
            yield f"the {name} was between {low:.3g} and {high:.3g}", inside, 0.25


@dataclass(frozen=True)
class Normal:
    """The normal distribution.

    Attributes:
        mean: The mean.
        deviation: The standard deviation.
    """

    mean: float
    deviation: float

    def events(self, name: str, values: Array) -> Iterator[Event]:
        """Yields events for central intervals and tails."""
        for start, end in ((-1, 1), (0, inf), (2, inf), (-inf, -2), (-0.5, 0.5), (-3, 3)):
            yield Event(*self._create_bin(name, values, start, end), "uneven")

    def mask_upper_half(self, values: Array) -> tuple[Array, float]:
        """Returns the mask of values above `mean`, and its probability."""
        return values > self.mean, 0.5

    def bands(self, name: str, values: Array) -> Iterator[Bin]:
        """Yields four bins of roughly equal probability."""
        for start, end in pairwise((-inf, -0.7, 0, 0.7, inf)):
            yield self._create_bin(name, values, start, end)

    def _create_bin(self, name: str, values: Array, start: float, end: float) -> Bin:
        """`start` and `end` are z-scores."""
        low, high = (self.mean + z_score * self.deviation for z_score in (start, end))
        span = f"between {low:.3g} and {high:.3g}"
        span = f"below {high:.3g}" if start == -inf else f"above {low:.3g}" if end == inf else span
        probability = NormalDist().cdf(end) - NormalDist().cdf(start)
        return f"the {name} was {span}", (low < values) & (values <= high), probability


@dataclass(frozen=True)
class Choice:
    """The categorical distribution. A sampled value is an index into `outcomes`.

    Attributes:
        outcomes: The probability of each category, by its description.
    """

    outcomes: Mapping[str, float]

    def events(self, name: str, values: Array) -> Iterator[Event]:
        """Yields an event for each category, starting with those that were never sampled."""
        for text, mask, p in sorted(self.bands(name, values), key=lambda b: b[1].any()):
            yield Event(text, mask, p, "uneven" if mask.any() and p else "wrong_range")

    def mask_upper_half(self, values: Array) -> tuple[Array, float]:
        """Returns the mask of values in the later half of `outcomes`, and its probability."""
        middle = len(self.outcomes) // 2
        return values >= middle, sum(list(self.outcomes.values())[middle:])

    def bands(self, name: str, values: Array) -> Iterator[Bin]:
        """Yields a bin for each category."""
        for index, (outcome, probability) in enumerate(self.outcomes.items()):
            yield f"the {name} was {outcome}", values == index, probability


Distribution = Coin | Integers | Uniform | Normal | Choice
Draws = Mapping[str, Distribution]
# For each named draw, its values with shape (repeats, images per call).
Samples = Mapping[str, Array]
