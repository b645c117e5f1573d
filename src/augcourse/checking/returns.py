"""Specifies the values that an answer returns, and converts and compares them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from augcourse.arrays import Array
from augcourse.checking.verdict import Fault, FaultKind
from augcourse.execution import wording
from augcourse.execution.plain import Plain, get_marker, to_plain
from augcourse.text import pluralize

Dtype = Literal["float", "float32", "integer", "uint8", "bool", "number"]
Role = Literal["image", "images", "boxes", "edges", "classes", "points", "array", "number", "key"]

# NumPy's dtype kinds for each family of dtypes. Any other `Dtype` must match by name.
_DTYPE_KINDS = {"float": "f", "integer": "iu", "number": "iuf"}
_DTYPE_NOUNS = {"float": "floats", "integer": "integers", "number": "numbers", "bool": "booleans"}
_BOX_COLUMNS = {"boxes": ("x_min", "y_min", "x_max", "y_max"), "edges": ("x0", "y0", "x1", "y1")}


@dataclass(frozen=True)
class Part:
    """The specification of one returned value.

    Attributes:
        name: The noun that messages use for it.
        role: What it represents, which determines how it is read, described and drawn.
        dtype: The required dtype, or one of the families "float", "integer" and "number".
        tolerance: The maximum absolute difference per element from the expected value.
        lists: Whether a flat list or tuple of numbers is accepted in place of an array.
    """

    name: str
    role: Role
    dtype: Dtype
    tolerance: float = 1e-5
    lists: bool = False

    def read(self, value: Plain) -> Array:
        """Converts a returned value to an array.

        Args:
            value: The value, as plain data.

        Returns:
            The array: 0-dimensional for the role "number", and the key's data for "key".

        Raises:
            Fault: `value` has the wrong type or dtype, or contains NaN or infinity.
        """
        actual = self._convert_to_array(value)
        kinds = _DTYPE_KINDS.get(self.dtype)
        is_valid_dtype = actual.dtype.kind in kinds if kinds else actual.dtype == self.dtype
        # An empty array has no elements of the wrong dtype.
        if actual.size and not is_valid_dtype:
            expected = _DTYPE_NOUNS.get(self.dtype, f"dtype {self.dtype}")
            raise Fault(
                f"The {self.name} should hold {expected}, but yours has dtype {actual.dtype}.",
                kind=FaultKind.DTYPE,
                part=self.name,
            )
        if actual.dtype.kind == "f" and not np.isfinite(actual).all():
            raise Fault(
                f"There is NaN or infinity in the {self.name}. Usual causes are a division by zero, "
                "an overflow, a mean of nothing, or an array that was never filled in.",
                [("yours", wording.written(value))],
                kind=FaultKind.NOT_FINITE,
            )
        return actual

    def require_shape(self, actual: Array, shape: tuple[int, ...]) -> None:
        """Checks an array's shape.

        Args:
            actual: The learner's array.
            shape: The expected shape.

        Raises:
            Fault: The shapes differ.
        """
        if actual.shape != shape:
            rows = [("expected", f"shape {shape}"), ("yours", f"shape {actual.shape}")]
            raise Fault(f"The shape of the {self.name} is not right.", rows, kind=FaultKind.SHAPE)

    def require_equal(self, actual: Array, expected: Array, explain: bool = True) -> None:
        """Checks an array's shape and values, without broadcasting.

        Args:
            actual: The learner's array.
            expected: The correct array.
            explain: Whether a fault in the values gets a headline and rows. Formatting arrays
                takes longer than comparing them.

        Raises:
            Fault: The shapes differ, or an element differs by more than `tolerance`.
        """
        self.require_shape(actual, expected.shape)
        differs = np.abs(actual.astype(float) - expected) > self.tolerance
        if not differs.any():
            return
        if not explain:
            raise Fault("")
        rows = []
        if actual.size <= wording.MAX_PRINTED_VALUES:
            rows = [("expected", _format_array(expected)), ("yours", _format_array(actual))]
        if actual.ndim:
            rows.append(("difference", self._describe_difference(actual, expected, differs)))
        if self.role in _BOX_COLUMNS:
            raise Fault("A box does not cover its object exactly.", rows, part=self.name)
        raise Fault(f"The {self.name} did not come out as expected.", rows, part=self.name)

    def _convert_to_array(self, value: Plain) -> Array:
        advice = ""
        if self.role == "key":
            expected, key_data = "one JAX key", get_marker(value, "key")
            if key_data is not None and key_data.ndim == 1:
                return key_data
        elif self.role == "number":
            expected = "a single number"
            if isinstance(value, int | float):
                return np.array(value)
        elif isinstance(value, np.ndarray):
            return value
        else:
            expected = "a list or array of numbers" if self.lists else "an array"
            if isinstance(value, list) and self.lists:
                non_numbers = [item for item in value if not isinstance(item, int | float)]
                if not non_numbers:
                    return np.array(value)
                advice = f" One of them is {wording.describe_value(non_numbers[0])}."
            elif isinstance(value, list):
                advice = " `np.array(...)` makes one."
        raise Fault(
            f"The {self.name} should be {expected}, but yours is "
            f"{wording.describe_value(value)}.{advice}",
            kind=FaultKind.TYPE,
            part=self.name,
        )

    def _describe_difference(self, actual: Array, expected: Array, differs: Array) -> str:
        index = tuple(np.argwhere(differs)[0].tolist())
        location = f"at {list(index)}"
        if self.role in _BOX_COLUMNS:
            location = _BOX_COLUMNS[self.role][index[-1]]
            location += f" of box {index[0]}" if actual.size > 4 else ""
        return (
            f"{differs.sum()} of {pluralize(actual.size, 'value')}; the first, {location}, "
            f"should be {_format_array(expected[index])} and is {_format_array(actual[index])}"
        )


def read_parts(parts: Sequence[Part], value: Plain) -> list[Array]:
    """Converts the whole return value of an answer to arrays.

    Args:
        parts: The specification of each returned value.
        value: The return value, as plain data.

    Returns:
        One array per part.

    Raises:
        Fault: `value` is None or has the wrong number of items, or a part rejects its item.
    """
    if value is None:
        headline = "Your function returned None. Does every path through it end in `return`?"
        raise Fault(headline, mistake="no_return", kind=FaultKind.TYPE)
    if len(parts) == 1:
        return [parts[0].read(value)]
    # One array unpacks like a tuple, if all the parts have the same role and dtype.
    if isinstance(value, np.ndarray) and len({(part.role, part.dtype) for part in parts}) == 1:
        value = [to_plain(item) for item in value] if len(value) == len(parts) else value
    if not isinstance(value, list) or len(value) != len(parts):
        names = ", ".join(part.name for part in parts)
        raise Fault(
            f"Return {len(parts)} things, ({names}). Yours gave {wording.describe_value(value)}.",
            kind=FaultKind.TYPE,
        )
    try:
        return _read_items(parts, value)
    except Fault as fault:
        raise _find_arrangement_fault(parts, value) or fault from None


def _read_items(parts: Sequence[Part], items: list[Plain]) -> list[Array]:
    return [part.read(item) for part, item in zip(parts, items, strict=True)]


def _find_arrangement_fault(parts: Sequence[Part], value: list[Plain]) -> Fault | None:
    """Detects valid items that are in reverse order or nested in the first item."""
    names = ", ".join(part.name for part in parts)
    nested_headline = (
        f"The first item returned is itself a whole ({names}). Python reads "
        "`return a if test else b, c` as `return (a if test else b), c`, so add brackets."
    )
    for items, mistake, headline in (
        (value[::-1], "wrong_order", f"The results are in the wrong order. Return ({names})."),
        (value[0], "missing_brackets", nested_headline),
    ):
        if isinstance(items, list) and len(items) == len(parts):
            with suppress(Fault):
                _read_items(parts, items)
                return Fault(headline, mistake=mistake, kind=FaultKind.TYPE)
    return None


def _format_array(values: Array) -> str:
    return wording.written(values if values.ndim else values.item())


def image(dtype: Dtype = "float", name: str = "image", tolerance: float = 1e-5) -> Part:
    """Specifies an image of shape (H, W) or (H, W, C).

    Args:
        dtype: The required dtype or family of dtypes.
        name: The noun that messages use for the value.
        tolerance: The maximum absolute difference per element.

    Returns:
        A part with the role "image".
    """
    return Part(name, "image", dtype, tolerance)


def images(dtype: Dtype = "float") -> Part:
    """Specifies a batch of images, of shape (N, H, W) or (N, H, W, C).

    Args:
        dtype: The required dtype or family of dtypes.

    Returns:
        A part with the role "images".
    """
    return Part("images", "images", dtype)


def boxes() -> Part:
    """Specifies integer boxes of shape (N, 4), in inclusive pixel indices."""
    return Part("boxes", "boxes", "integer")


def edges(tolerance: float = 1e-5) -> Part:
    """Specifies float boxes of shape (N, 4), as (x0, y0, x1, y1) in edge coordinates.

    Args:
        tolerance: The maximum absolute difference per element.

    Returns:
        A part with the role "edges".
    """
    return Part("boxes", "edges", "float", tolerance)


def classes() -> Part:
    """Specifies an integer mask of shape (H, W), with a class index per pixel."""
    return Part("mask", "classes", "integer")


def points(tolerance: float = 1e-3) -> Part:
    """Specifies float keypoints of shape (K, 2), as (x, y) in edge coordinates.

    Args:
        tolerance: The maximum absolute difference per element.

    Returns:
        A part with the role "points".
    """
    return Part("points", "points", "float", tolerance)


def array(name: str, dtype: Dtype, *, lists: bool = False, tolerance: float = 1e-5) -> Part:
    """Specifies an array of any shape, which is not drawn.

    Args:
        name: The noun that messages use for the value.
        dtype: The required dtype or family of dtypes.
        lists: Whether a flat list or tuple of numbers is also accepted.
        tolerance: The maximum absolute difference per element.

    Returns:
        A part with the role "array".
    """
    return Part(name, "array", dtype, tolerance, lists)


def number(name: str, tolerance: float = 1e-5) -> Part:
    """Specifies one integer or float.

    Args:
        name: The noun that messages use for the value.
        tolerance: The maximum absolute difference per element.

    Returns:
        A part with the role "number".
    """
    return Part(name, "number", "number", tolerance)


def key() -> Part:
    """Specifies one typed JAX key, which is compared exactly."""
    return Part("result", "key", "integer", tolerance=0)
