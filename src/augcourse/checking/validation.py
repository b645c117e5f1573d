"""Validates that outcomes from an untrusted process are ones that `run_answer` could produce."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from augcourse.execution import plain
from augcourse.execution.errors import is_error_record
from augcourse.execution.output import MAX_WARNINGS
from augcourse.execution.runner import MAX_RESULT_BYTES, STOPPING_ERRORS, Call, Outcome
from augcourse.execution.serialization import ProtocolError

MAX_FIELD_LENGTH = 1_000


def validate_outcomes(message: Any, calls: Sequence[Call]) -> list[Outcome]:
    """Unpacks and validates the outcomes in a decoded message.

    Args:
        message: Untrusted data, which should be a list of results of `Outcome.pack`.
        calls: The calls that the other process was asked to run.

    Returns:
        The outcomes.

    Raises:
        ProtocolError: `message` has the wrong structure, exceeds a size limit, or has the wrong
            number of outcomes for `calls`.
    """
    try:
        outcomes = [_unpack_outcome(**fields) for fields in message]
        if _has_valid_count(outcomes, calls):
            return outcomes
    except (TypeError, AttributeError, IndexError) as error:
        raise ProtocolError from error
    raise ProtocolError


def _unpack_outcome(order: list[int], **fields: Any) -> Outcome:
    outcome = Outcome(**fields)
    if not _is_valid_outcome(outcome):
        raise ProtocolError
    outcome.values = [outcome.values[index] for index in order]
    return outcome


def _has_valid_count(outcomes: list[Outcome], calls: Sequence[Call]) -> bool:
    last = outcomes[-1]
    if len(outcomes) == len(last.values) == 1 and not last.error:
        value = last.values[0]
        if not calls or (isinstance(value, dict) and value.keys() & {"blank", "uncallable"}):
            return True
    if last.error and last.error["type"] in STOPPING_ERRORS:
        return len(outcomes) <= len(calls)
    return len(outcomes) == len(calls)


def _is_valid_outcome(outcome: Outcome) -> bool:
    texts: list[object] = [outcome.printed, *outcome.changed, *outcome.warnings]
    return (
        all(type(field) is list for field in (outcome.values, outcome.changed, outcome.warnings))
        and (outcome.error is None or is_error_record(outcome.error))
        and len(outcome.warnings) <= MAX_WARNINGS
        and all(type(text) is str and len(text) <= MAX_FIELD_LENGTH for text in texts)
        and all(map(_is_plain, outcome.values))
        # Extra references to one array cost the sender nothing, so the total size is limited here.
        and plain.count_array_bytes(outcome.values) <= MAX_RESULT_BYTES
    )


def _is_plain(value: Any, depth: int = 0) -> bool:
    """Whether `value` is plain data within the limits on size and nesting depth."""
    match value:
        case np.ndarray():
            return value.ndim > 0 and max(value.size, *value.shape) <= plain.MAX_ARRAY_SIZE
        case list():
            return (
                depth <= plain.MAX_DEPTH
                and len(value) <= plain.MAX_ITEMS
                and all(_is_plain(item, depth + 1) for item in value)
            )
        case dict() if len(value) != 1:
            return False
        case {"blank": True}:
            return True
        case {"unreadable": str() as inner} | {"key": np.ndarray() as inner}:
            return _is_plain(inner)
        case {"uncallable": inner}:
            return depth == 0 and _is_plain(inner, 1)
        case {"items": list(pairs)} if all(type(pair) is list and len(pair) == 2 for pair in pairs):
            return _is_plain(pairs, depth)
        case str():
            return len(value) <= MAX_FIELD_LENGTH
        case int():
            return abs(value) < 2**64
    return value is None or isinstance(value, float)
