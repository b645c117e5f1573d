"""Plain data: numeric NumPy arrays and JSON values. Only this passes from an answer to its judge.

A dict in plain data is always a marker, so no result of an answer can be mistaken for one.
"""

import sys
from collections.abc import Hashable
from typing import Any

import numpy as np

Plain = Any

BLANK = {"blank": True}

# Far above any right answer; they keep an oversized result from stalling the judge.
MAX_ARRAY_SIZE = 1_000_000
MAX_ITEMS = 1_000
MAX_TEXT_LENGTH = 200
MAX_DEPTH = 4
_NUMPY_TYPES = (np.ndarray, np.generic)


def to_plain(value: object, depth: int = 0) -> Plain:
    """Convert any object to plain data.

    Args:
        value: What an answer returned.
        depth: How many containers enclose it.

    Returns:
        A copy in which tuples are lists, JAX arrays are NumPy arrays and a dict is
        `{"items": pairs}`. Anything unsupported or too large is `{"unreadable": description}`.
    """
    if isinstance(value, _NUMPY_TYPES) and value.dtype.kind in "biuf":
        if value.size > MAX_ARRAY_SIZE:
            return {"unreadable": f"an array of {value.size:,} values"}
        # Extended precision has no JSON or portable form.
        copy = np.array(value, dtype=float if value.dtype.itemsize > 8 else None)
        return copy if copy.ndim else copy.item()
    if value is None or isinstance(value, bool | float):
        return value
    if isinstance(value, int):
        return int(value) if abs(value) < 2**63 else {"unreadable": "an enormous integer"}
    if isinstance(value, str):
        return str(value[:MAX_TEXT_LENGTH])
    if value is Ellipsis:
        return BLANK
    if isinstance(value, list | tuple | dict):
        if depth >= MAX_DEPTH or len(value) > MAX_ITEMS:
            return {"unreadable": f"a very large {type(value).__name__}"}
        if isinstance(value, dict):
            return {"items": [to_plain(item, depth + 1) for item in value.items()]}
        return [to_plain(item, depth + 1) for item in value]
    if isinstance(value, np.ndarray):
        return {"unreadable": f"an array of dtype {value.dtype}"}
    jax = sys.modules.get("jax")
    if jax and isinstance(value, jax.Array):
        if jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key):
            return {"key": np.array(jax.random.key_data(value))}
        return to_plain(np.asarray(value), depth)
    return {"unreadable": f"an object of type {type(value).__name__}"}


def make_hashable(value: Plain) -> Hashable:
    """Return a key that is equal for two plain values only if they are identical."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, list):
        return tuple(map(make_hashable, value))
    if isinstance(value, dict):
        return dict, *value, *map(make_hashable, value.values())
    return type(value).__name__, value


def count_array_bytes(value: Plain) -> int:
    """Return the total size of the arrays in `value`."""
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, list | dict):
        return sum(map(count_array_bytes, value.values() if isinstance(value, dict) else value))
    return 0


def get_marker(value: Plain, name: str) -> Plain:
    """Return the content of `value` if it is a marker called `name`, and otherwise None."""
    return value.get(name) if isinstance(value, dict) else None


def are_close(first: Plain, second: Plain, tolerance: float = 1e-4) -> bool:
    """Compare two plain values.

    Args:
        first: A plain value.
        second: Another.
        tolerance: The maximum absolute difference between numbers. Nested values use the default.

    Returns:
        Whether they have the same structure and, within the tolerance, the same numbers.
    """
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(are_close(first[k], second[k]) for k in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(are_close, first, second))
    try:
        a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    except (TypeError, ValueError):
        return isinstance(first, str) and isinstance(second, str) and first == second
    return a.shape == b.shape and np.allclose(a, b, rtol=0, atol=tolerance, equal_nan=True)
