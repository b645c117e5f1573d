"""Builders of calls and random arguments that checks modules share."""

from typing import Any

import numpy as np

from augcourse.arrays import Array
from augcourse.execution.runner import RNG, Call

# Greyscale and colour; wide, tall and square; a single row and a single column. A width of 3
# exposes answers that confuse the width with the channel axis.
SHAPES = ((3, 4), (5, 3), (4, 4), (4, 6, 3), (7, 4, 3), (5, 5, 3), (1, 14), (13, 1), (5, 3, 3))


def call(**args: Any) -> Call:
    """Returns a single NumPy-mode call that passes `args` positionally, in the order given."""
    return Call(args)


def seed(rng: np.random.Generator) -> int:
    """Returns a value for `Call.seed`, sampled from `rng` in [0, 2**31)."""
    return int(rng.integers(2**31))


def repeated(rng: np.random.Generator, repeats: int, builds: int = 0, **args: Any) -> Call:
    """Builds a repeated call whose last argument is a NumPy generator named `rng`.

    Args:
        rng: The source of the call's seed.
        repeats: The number of times to call the answer.
        builds: For an answer that returns a function, the number of arguments that it takes itself.
        **args: The arguments before the generator, in order.

    Returns:
        The call.
    """
    return Call({**args, "rng": RNG}, repeats=repeats, seed=seed(rng), builds=builds)


def shift(dx: float, dy: float) -> Array:
    """Returns the (3, 3) float matrix that translates the column (x, y, 1) by (`dx`, `dy`)."""
    return np.array([[1, 0, dx], [0, 1, dy], [0, 0, 1]], float)


def image(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Samples a float image with no zeros.

    Args:
        rng: The source of randomness.
        shape: The image's shape.

    Returns:
        A float64 array in [0.05, 1). If it has at most 90 elements, they are distinct and have two
        decimal places, so that they are readable in a message.
    """
    if np.prod(shape) <= 90:
        return rng.choice(np.arange(10, 100), shape, replace=False) / 100
    return rng.uniform(0.05, 1, shape)


def uint8_image(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Samples a uint8 image that spans the whole range.

    Args:
        rng: The source of randomness.
        shape: The image's shape, with at least two elements.

    Returns:
        A uint8 array that contains 0 and 255 once each.
    """
    pixels = rng.integers(1, 255, shape, dtype=np.uint8)
    pixels.flat[rng.choice(pixels.size, 2, replace=False)] = 0, 255
    return pixels
