"""Text formatting for messages."""

import textwrap
from collections.abc import Sequence

LINE_WIDTH = 88
# The (label, value) rows of a two-column table.
Rows = Sequence[tuple[str, str]]


def format_table(headline: str, rows: Rows) -> str:
    """Return `headline`, wrapped, above `rows` with their values aligned.

    Args:
        headline: A sentence.
        rows: (label, value) pairs. A value may have several lines.
    """
    label_width = max((len(label) for label, _ in rows), default=0) + 2
    lines = [wrap_text(headline)]
    for label, value in rows:
        first, *rest = (line for line in value.splitlines() if line) if value else [""]
        lines += [f"  {label:{label_width}}{first}", *(f"  {'':{label_width}}{x}" for x in rest)]
    return "\n".join(lines)


def wrap_text(text: str) -> str:
    """Return `text` wrapped at `LINE_WIDTH` characters, with no word split."""
    return textwrap.fill(text, LINE_WIDTH, break_long_words=False, break_on_hyphens=False)


def pluralize(count: int, noun: str) -> str:
    """Return `count` followed by the regular `noun`, as in "1 file" or "2,000 files"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def replace_surrogates(text: str) -> str:
    """Return `text` with "?" for each lone surrogate, which JSON allows and UTF-8 does not."""
    return text.encode(errors="replace").decode()
