"""Validation of a survey policy, which is a dict from operation names to strengths."""

import difflib
import reprlib
from collections.abc import Callable, Mapping
from numbers import Real

# Each operation's (minimum, maximum) strength. The minimum turns it off.
OPERATIONS = {
    "flip": (0, 1),
    "vflip": (0, 1),
    "rotate": (0, 180),
    "zoom": (1, 10),
    "shift": (0, 1),
    "brightness": (0, 1),
    "contrast": (0, 1),
    "saturation": (0, 1),
    "tint": (0, 1),
    "erase": (0, 1),
}


class BadPolicy(ValueError):
    """A survey policy is invalid.

    Args:
        problem: The kind of error.
        message: The explanation for the learner.

    Attributes:
        problem: "not_a_dict", "unknown_operation", "not_a_number" or "out_of_range". The capstone's
            check reports it as the mistake's name.
    """

    def __init__(self, problem: str, message: str) -> None:
        super().__init__(message)
        self.problem = problem


def complete(policy: object, to_text: Callable[[object], str] = reprlib.repr) -> dict[str, float]:
    """Validate a policy, and fill in the operations that it omits as turned off.

    "flip", "vflip", "rotate", "zoom", "shift", "brightness", "contrast" and "saturation" have the
    units and ranges that they have in `augcourse.pipeline.Policy`. "tint", from 0 to 1, multiplies
    each channel by its own factor, sampled uniformly from `1 - tint` to `1 + tint`. "erase" is the
    probability of setting a square of 6 by 6 pixels to mid-grey.

    Args:
        policy: A mapping from names in `OPERATIONS` to numbers, such as `{"flip": 0.5}`.
        to_text: Formats an invalid value for the error message.

    Returns:
        A strength for every operation, in the order of `OPERATIONS`.

    Raises:
        BadPolicy: If `policy` is not a mapping, names an unknown operation, or has a strength that
            is not a number within the operation's range.
    """
    if not isinstance(policy, Mapping):
        message = f"A policy must be a dict of operations and strengths, got {to_text(policy)}."
        raise BadPolicy("not_a_dict", message)
    strengths = {name: float(low) for name, (low, _) in OPERATIONS.items()}
    for name, strength in policy.items():
        if name not in OPERATIONS:
            matches = difflib.get_close_matches(str(name).lower(), OPERATIONS, n=1)
            advice = f"Did you mean {matches[0]!r}? " if matches else ""
            message = (
                f"There is no operation called {reprlib.repr(name)}. {advice}"
                f"The operations are {', '.join(OPERATIONS)}."
            )
            raise BadPolicy("unknown_operation", message)
        low, high = OPERATIONS[name]
        message = f"{name!r} must be one number from {low} to {high}, got {to_text(strength)}."
        if isinstance(strength, bool) or not isinstance(strength, Real):
            raise BadPolicy("not_a_number", message)
        if not low <= strength <= high:  # type: ignore[operator]
            raise BadPolicy("out_of_range", message)
        strengths[name] = float(strength)
    return strengths
