"""Capturing what a learner's code prints, and its warnings."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field

MAX_PRINTED_CHARACTERS = 1_000
MAX_WARNINGS = 5
MAX_WARNING_LENGTH = 300


@dataclass
class CapturedOutput:
    """The output of a block of code.

    Attributes:
        printed: The start of stdout and stderr, interleaved. It is set when the block ends.
        warnings: The first distinct warnings, each as "Category: message".
    """

    printed: str = ""
    warnings: list[str] = field(default_factory=list)


class _TruncatingStream(io.StringIO):
    encoding = "utf-8"

    def write(self, text: str) -> int:
        super().write(text[: max(0, MAX_PRINTED_CHARACTERS - self.tell())])
        return len(text)


@contextmanager
def capture_output() -> Iterator[CapturedOutput]:
    """Keep prints and warnings away from stderr, which nbgrader scores as a failure.

    Yields:
        The object that receives them.
    """
    output, stream = CapturedOutput(), _TruncatingStream()

    def record_warning(message: object, category: type, *_: object, **__: object) -> None:
        text = f"{category.__name__}: {message}"[:MAX_WARNING_LENGTH]
        if text not in output.warnings and len(output.warnings) < MAX_WARNINGS:
            output.warnings.append(text)

    with warnings.catch_warnings(), redirect_stdout(stream), redirect_stderr(stream):
        warnings.simplefilter("default")
        warnings.showwarning = record_warning
        yield output
    output.printed = "" if stream.closed else stream.getvalue()
