"""Exceptions as plain data."""

import sysconfig
import traceback
from pathlib import Path
from typing import TypedDict, TypeGuard

MAX_MESSAGE_LENGTH = 400
MAX_LINE_LENGTH = 200

_LIBRARY_PREFIXES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    str(Path(__file__).parents[1]),
    "<frozen",
)


class ErrorRecord(TypedDict):
    """An exception that a learner's code raised.

    Attributes:
        type: The name of the exception's class.
        message: The first paragraph of its message.
        function: The innermost function of the learner's own code, or "" if none was reached.
        line_number: The line in that function's cell, or 0.
        line: The source of that line, or "".
        undefined_name: The global name that a `NameError` is about, or "".
        missing_module: The module that a `ModuleNotFoundError` is about, or "".
    """

    type: str
    message: str
    function: str
    line_number: int
    line: str
    undefined_name: str
    missing_module: str


def record_error(error: BaseException) -> ErrorRecord:
    """Return the record of `error`, located at the learner's innermost frame in its traceback."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(_LIBRARY_PREFIXES)
        and "site-packages" not in frame.filename
        # Compiled extensions report their sources as relative .pyx paths.
        and not frame.filename.endswith((".pyx", ".pxi"))
    ]
    frame = frames[-1] if frames else traceback.FrameSummary("", 0, "", line="")
    subject = str(getattr(error, "name", None) or "")[:MAX_LINE_LENGTH]
    # JAX follows its first paragraph with pages of advice.
    message = str(error).strip().split("\n\n")[0].split("\nThe error occurred")[0]
    return ErrorRecord(
        type=type(error).__name__[:MAX_LINE_LENGTH],
        message=message[:MAX_MESSAGE_LENGTH],
        function=frame.name[:MAX_LINE_LENGTH],
        line_number=frame.lineno or 0,
        line=(frame.line or "")[:MAX_LINE_LENGTH],
        undefined_name=subject if type(error) is NameError else "",
        missing_module=subject if isinstance(error, ModuleNotFoundError) else "",
    )


def is_error_record(value: object) -> TypeGuard[ErrorRecord]:
    """Return whether an untrusted `value` has exactly the fields of a record, of bounded length."""
    return (
        isinstance(value, dict)
        and {name: type(field) for name, field in value.items()} == ErrorRecord.__annotations__
        and all(len(str(field)) <= MAX_MESSAGE_LENGTH for field in value.values())
    )


def format_error(error: ErrorRecord) -> str:
    """Return "Type: message", or the type alone if `error` has no message."""
    return f"{error['type']}: {error['message']}".rstrip(": ")


def format_exception(error: BaseException) -> str:
    """Apply `format_error` to a live exception."""
    return format_error(record_error(error))
