"""Arithmetic that is bit-identical on every machine.

Training amplifies the smallest difference. Addition, multiplication, division and square roots are
rounded identically everywhere, but a long sum depends on its order, and sines and powers depend on
the maths library. `Generator` may also change its streams between NumPy versions, so the survey
samples from `RandomState`, whose streams are frozen.
"""

import numpy as np

from augcourse.arrays import Array

QUANTISATION_SCALE = 2.0**16


def quantise(values: Array) -> Array:
    """Round to the nearest multiple of `1 / QUANTISATION_SCALE`.

    In float64, sums of products of such values are exact while they stay below 2 ** 21, so a matrix
    product of quantised arrays does not depend on the order of summation.

    Args:
        values: A float64 array of any shape.

    Returns:
        A float64 array of the same shape.
    """
    return np.rint(values * QUANTISATION_SCALE) / QUANTISATION_SCALE


def sample_signed(rng: np.random.RandomState, *shape: int) -> Array:
    """Sample uniformly from -1 to 1.

    Args:
        rng: The source of randomness.
        *shape: The result's dimensions.

    Returns:
        A float64 array of that shape.
    """
    return 2 * rng.random_sample(shape) - 1
