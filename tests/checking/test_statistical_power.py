"""Each `Sampled` exercise has enough repeats to detect the usual faults in its draws.

The tests perturb the solution's samples in one way, and expect a count test to reject them.
"""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from support.course import EXERCISES, get_solution

from augcourse.checking.distributions import (
    MAX_TESTS_PER_CHECK,
    Choice,
    Coin,
    Integers,
    Normal,
    Uniform,
)
from augcourse.checking.sampled import Sampled
from augcourse.execution.runner import run_answer

SAMPLED = {exercise.name: exercise for _, exercise in EXERCISES if isinstance(exercise, Sampled)}
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("name", SAMPLED)]


@cache
def sample_solution(name):
    """Returns (call, results, samples) for each call but the replay."""
    exercise = SAMPLED[name]
    calls = exercise.build_calls("tests")[:-1]
    runs = []
    for call, outcome in zip(calls, run_answer(get_solution(name), calls), strict=True):
        results = exercise.read(call, outcome)
        decoded = [exercise.decode(call, *result) for result in results]
        runs.append((call, results, exercise.stack_samples(call, decoded)))
    return runs


def is_detected(name, perturb, *draws):
    exercise = SAMPLED[name]
    for call, results, samples in sample_solution(name):
        if set(draws) <= samples.keys():
            perturbed = perturb(*((exercise.draws(call)[draw], samples[draw]) for draw in draws))
            perturbed_samples = samples | dict(zip(draws, perturbed, strict=True))
            if exercise.find_count_fault(call, results, perturbed_samples):
                return True
    return False


def bias_draw(draw):
    """Lowers a rate by 0.1, narrows a continuous distribution, or removes the largest value."""
    (distribution, values), rng = draw, np.random.default_rng(0)
    match distribution:
        case Coin(probability):
            return [values * (rng.random(values.shape) * probability >= 0.1)]
        case Uniform(low, _):
            return [low + 0.9 * (values - low)]
        case Normal(mean, _):
            return [mean + 0.7 * (values - mean)]
        case Integers() | Choice():
            below_max = values[values < values.max()]
            resampled = rng.choice(below_max, values.shape) if below_max.size else values
            return [np.where(values < values.max(), values, resampled)]


def correlate_draws(*draws):
    """Keeps each marginal distribution, but gives the draws the same rank order."""
    order = np.random.default_rng(0).permutation(draws[0][1].size)
    return [np.sort(values, axis=None)[order].reshape(values.shape) for _, values in draws]


def test_biased_draw_is_detected(name):
    draws = {draw for _, _, samples in sample_solution(name) for draw in samples}
    assert [draw for draw in draws if not is_detected(name, bias_draw, draw)] == []


def test_correlated_draws_are_detected(name):
    varying = [
        [draw for draw in samples if np.ptp(samples[draw])]
        for _, _, samples in sample_solution(name)
    ]
    pairs = {pair for draws in varying for pair in combinations(draws, 2)}
    assert [pair for pair in pairs if not is_detected(name, correlate_draws, *pair)] == []


def test_event_count_is_below_limit(name):
    event_count = sum(len(list(SAMPLED[name].events(*run))) for run in sample_solution(name))
    assert 0 < event_count < MAX_TESTS_PER_CHECK
