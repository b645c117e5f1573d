"""The stored form of a record: `<lesson>.augcourse.json`, beside each graded notebook."""

import json
import re
import reprlib
from annotationlib import type_repr
from pathlib import Path
from typing import Any, get_args, get_origin

from augcourse.checking.verdict import MissedQuestion, Status
from augcourse.classroom.record import FORMAT, NOT_GRADED, ExerciseEntry, Record, SupersededMark
from augcourse.errors import CourseError
from augcourse.files import write_bytes_atomic

# For each class, {JSON key: (attribute, type or tuple of allowed values)}, in the order written.
# The file's first key is "format". Every key is required, once `_migrate` has added any that are newer.
# The keys are a stored format and must not change; the attributes may.
SCHEMA: dict[type, dict[str, tuple[str, Any]]] = {
    Record: {
        "submission": ("submission_hash", str),
        "checks": ("checks_hash", str),
        "problem": ("problem", str | None),
        "repairs": ("repairs", list[str]),
        "exercises": ("exercises", dict[str, ExerciseEntry]),
        "written": ("written_attempts", dict[str, bool]),
        "page": ("page_hash", str),
        "kept": ("preserved_passes", list[str]),
        "private_checks": ("private_checks_hash", str),
        "superseded": ("superseded_marks", list[SupersededMark]),
        "earlier_total": ("earlier_total", int | float | None),
    },
    ExerciseEntry: {
        "status": ("status", (*map(str, Status), NOT_GRADED)),
        "mistake": ("mistake", str | None),
        "message": ("message", str),
        "partial_credit": ("partial_credit", int | float),
        "missed": ("missed_questions", list[MissedQuestion]),
    },
    MissedQuestion: {
        "number": ("number", str),
        "choice": ("choice", str),
        "explanation": ("explanation", str),
        "section": ("section", str),
    },
    SupersededMark: {
        "name": ("name", str),
        "score": ("manual_score", int | float | None),
        "extra_credit": ("extra_credit", int | float | None),
        "comment": ("comment", str),
    },
}
# Formats 1 and 2 hold a quiz's wrong choices only as paragraphs of its message.
_WRONG_CHOICE = re.compile(r"^Question (\d+), not \((\w)\)\.\s(.+?)(?=\n\n|\Z)", re.M | re.S)


class MalformedRecordError(CourseError):
    """A record file is not JSON, or does not match `SCHEMA`.

    Attributes:
        path: The file.
        key: The dotted path of the invalid key, such as "exercises.to_edges.status", or "" if the
            file is not a JSON object.
    """

    def __init__(self, path: Path, key: str, reason: str) -> None:
        super().__init__(f"{path} is malformed: {f'`{key}`' if key else 'it'} {reason}")
        self.path, self.key = path, key


def write_record(path: Path, record: Record) -> None:
    """Write `record` to `path` atomically, in the current format."""
    text = json.dumps({"format": FORMAT, **_encode(record)}, indent=1, default=_encode)
    write_bytes_atomic(path, f"{text}\n".encode())


def load_record(path: Path) -> Record | None:
    """Read and validate a record of any format up to `FORMAT`. Unknown keys are ignored.

    Args:
        path: The record file.

    Returns:
        The record, or None if the file does not exist.

    Raises:
        MalformedRecordError: If the file is not JSON, or a key is missing or has an invalid value.
        CourseError: If the format is newer than `FORMAT`.
    """
    try:
        stored = _decode(json.loads(path.read_bytes()), dict, path, "")
    except FileNotFoundError:
        return None
    except (ValueError, RecursionError) as error:
        raise MalformedRecordError(path, "", f"is not valid JSON ({error})") from error
    version = stored.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise CourseError(f"{path} was written by a newer augcourse. Upgrade to grade here.")
    _migrate(stored, _decode(version, tuple(range(1, FORMAT + 1)), path, "format"), path)
    return _decode(stored, Record, path, "")


def _migrate(stored: dict[str, Any], version: int, path: Path) -> None:
    """Add the keys of later formats to `stored`. Its marks stay as they are."""
    if version < 2:
        stored.setdefault("kept", [])
    if version < 3:
        stored |= {"private_checks": "", "superseded": [], "earlier_total": None}
        for name, entry in _decode(stored.get("exercises"), dict, path, "exercises").items():
            message = _decode(entry, dict, path, f"exercises.{name}").get("message")
            entry["partial_credit"], entry["missed"] = (
                0,
                [
                    {
                        "number": number,
                        "choice": choice,
                        "explanation": " ".join(text.split()),
                        "section": "",
                    }
                    for number, choice, text in _WRONG_CHOICE.findall(str(message))
                ],
            )


def _encode(value: object) -> dict[str, Any]:
    return {key: getattr(value, attribute) for key, (attribute, _) in SCHEMA[type(value)].items()}


def _decode(value: Any, expected: Any, path: Path, key: str) -> Any:
    """Validate the JSON `value` at `key` against a type from `SCHEMA`, and convert it."""
    prefix = key and f"{key}."
    if expected in SCHEMA:
        attributes = {}
        for name, (attribute, item_type) in SCHEMA[expected].items():
            if name not in _decode(value, dict, path, key):
                raise MalformedRecordError(path, prefix + name, "is missing")
            attributes[attribute] = _decode(value[name], item_type, path, prefix + name)
        return expected(**attributes)
    if (container := get_origin(expected)) in (list, dict):
        _decode(value, container, path, key)
        items = {
            name: _decode(item, get_args(expected)[-1], path, f"{prefix}{name}")
            for name, item in (value.items() if container is dict else enumerate(value))
        }
        return items if container is dict else list(items.values())
    is_enumeration = isinstance(expected, tuple)
    if value in expected if is_enumeration else isinstance(value, expected):
        return value
    constraint = f"be one of {expected}" if is_enumeration else f"have type {type_repr(expected)}"
    raise MalformedRecordError(path, key, f"must {constraint}, got {reprlib.repr(value)}")
