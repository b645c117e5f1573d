"""The acceptance interval of the count test."""

import pytest
from scipy import stats

from augcourse.checking.distributions import FALSE_POSITIVE_RATE, compute_acceptance_interval


@pytest.mark.parametrize("trials", [20, 60, 600, 4000])
@pytest.mark.parametrize("probability", [0.05, 0.25, 0.5, 0.9])
def test_acceptance_interval_bounds_false_positive_rate(trials, probability):
    low, high = compute_acceptance_interval(trials, probability)
    binomial = stats.binom(trials, probability)
    assert binomial.cdf(low - 1) + binomial.sf(high) < FALSE_POSITIVE_RATE
