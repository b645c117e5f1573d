"""Small transforms that a check passes to an answer that takes functions.

Each is `transform(image, rng)`. The first three do not commute, so a result reveals their order.
"""

from collections.abc import Callable
from typing import Any

from numpy.random import Generator

from augcourse.arrays import Array

PROBES: dict[str, Callable[[Array, Generator], Array]] = {
    "negative": lambda image, rng: 1 - image,
    "halve": lambda image, rng: image / 2,
    "square": lambda image, rng: image**2,
    "random_gain": lambda image, rng: image * rng.uniform(0.5, 1),
}


def probe(name: str) -> dict[str, str]:
    """Return a call argument that stands for the transform `PROBES[name]`."""
    return {"probe": name}


def policy(**settings: float) -> dict[str, Any]:
    """Return a call argument that stands for `augcourse.pipeline.Policy(**settings)`."""
    return {"policy": settings}
