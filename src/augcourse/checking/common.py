"""Mistakes that checks modules share, and an array comparison for their decoders."""

from collections.abc import Callable
from typing import Any

import numpy as np

from augcourse.arrays import Array
from augcourse.checking.mistakes import Mistake


def close(first: Array, second: Array, tolerance: float = 1e-5) -> bool:
    """Compares two arrays without broadcasting.

    Args:
        first: An array of a boolean, integer or floating dtype.
        second: Another such array.
        tolerance: The exclusive upper bound on the absolute difference per element.

    Returns:
        Whether the shapes are equal and every difference is below `tolerance`.
    """
    if first.shape != second.shape:
        return False
    return bool(np.all(np.abs(np.subtract(first, second, dtype=float)) < tolerance))


def _unpack_two_axes(image: Array, *_: object) -> Array:
    _height, _width = image.shape
    return image


def _unpack_three_axes(image: Array, *_: object) -> Array:
    _height, _width, _channels = image.shape
    return image


# For functions whose first argument is a greyscale or colour image.
FIXED_AXES = Mistake(
    "fixed_number_of_axes",
    "A grey image has two axes and a colour image has three, and this line suits only one kind. "
    "`height, width = image.shape[:2]` works for both, and so does an index that stops after the "
    "columns, such as `image[rows, columns]`.",
    _unpack_two_axes,
    _unpack_three_axes,
    lambda image, *_: image[:, :, :],
    raises=r"values to unpack \(expected [23].*@(.*\.shape)?$|2-dimensional, but 3 were indexed",
)


def fixed_axes(example: Callable[..., Any]) -> Mistake:
    """Builds `FIXED_AXES` for an exercise that fails its default examples for another reason.

    Args:
        example: An answer to that exercise which assumes a fixed number of axes.

    Returns:
        The mistake `fixed_number_of_axes`, with `example` as its only example.
    """
    return Mistake(FIXED_AXES.name, FIXED_AXES.advice, example, raises=FIXED_AXES.raises)


def ignores_rng(*examples: Callable[..., Any]) -> Mistake:
    """Builds the mistake of sampling from a source other than the `rng` argument.

    Args:
        *examples: Answers that make the mistake.

    Returns:
        The mistake `ignores_seed`, which is a symptom that `Sampled` reports.
    """
    return Mistake(
        "ignores_seed",
        "The randomness is coming from somewhere other than the argument you were given: "
        "`np.random`, the `random` module, or a generator made elsewhere. Draw only from the "
        "argument, so that a seed can replay an experiment.",
        *examples,
    )


def fixed_key(*examples: Callable[..., Any]) -> Mistake:
    """Builds the mistake of a JAX draw that does not depend on the `key` argument.

    Args:
        *examples: Answers that make the mistake.

    Returns:
        The mistake `same_every_call`, which is a symptom that `Sampled` reports.
    """
    return Mistake(
        "same_every_call",
        "That draw does not depend on the `key` argument. Look for a key made inside the function, "
        "a key from elsewhere in the notebook, or NumPy's randomness, which `jit` runs only once. "
        "In training, every step would repeat the same augmentation.",
        *examples,
    )
