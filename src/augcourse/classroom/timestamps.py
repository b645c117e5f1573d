"""Parsing submission timestamps. nbgrader's parser misreads offsets, zone names and "PM"."""

import re
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from dateutil import parser, tz
from traitlets.config import Config

from augcourse.errors import CourseError
from augcourse.grading.submission import TIMESTAMP_FILE, read_receipts

TIMESTAMP_FORMAT = "%Y-%m-%d %H:%M:%S.%f UTC"
# POSIX and everyday usage give "UTC+1" opposite signs.
_NAMED_OFFSET = re.compile(r":\d\d.*[A-Z]{3}\s*[+-]\d")
_YEAR_FIRST = re.compile(r"\d{4}")


class InvalidTimestampError(CourseError):
    """A timestamp does not identify exactly one instant."""

    def __init__(self, text: str, reason: str) -> None:
        super().__init__(f"{text[:60]!r} {reason}")


def read_timestamp(submission_directory: Path, config: Config) -> datetime | None:
    """Apply `parse_timestamp` to a submission's `timestamp.txt`. Return None if it has none."""
    if (content := read_receipts(submission_directory).get(TIMESTAMP_FILE)) is None:
        return None
    return parse_timestamp(content.decode("utf-8-sig", "replace"), config)


def parse_timestamp(text: str, config: Config) -> datetime:
    """Parse a date and time in any unambiguous spelling.

    A zone's abbreviation, such as PST, must be that of the exchange or of this machine, since
    abbreviations are not unique. With no zone, those two must give the same instant.

    Args:
        text: The timestamp.
        config: nbgrader's configuration, for `Exchange.timezone`.

    Returns:
        A naive UTC datetime, as nbgrader stores it.

    Raises:
        InvalidTimestampError: If `text` is not a date and time, or has several readings.
    """
    text, zone_name = text.strip(), None

    def resolve_zone(name: str | None, offset: int | None) -> int | None:
        nonlocal zone_name
        zone_name = name
        return offset

    try:
        # The two differ if a field is missing, or if the day and month can be swapped.
        parsed, alternative = (
            parser.parse(text, default=default, dayfirst=swap, yearfirst=swap, tzinfos=resolve_zone)
            for default, swap in (
                (datetime(2000, 1, 1, 0), False),
                (datetime(2004, 3, 3, 1), not _YEAR_FIRST.match(text)),
            )
        )
        zones: list[tzinfo] = [
            tz.gettz(config.Exchange.get("timezone", "UTC")) or UTC,
            tz.tzlocal(),
        ]
        local_times = [parsed.replace(tzinfo=z, fold=fold) for z in zones for fold in (0, 1)]
        readings = {
            time.astimezone(UTC).replace(tzinfo=None)
            for time in ([parsed] if parsed.tzinfo else local_times)
            if parsed.tzinfo or zone_name in (None, time.tzname())
        }
    except (ValueError, OverflowError) as error:
        raise InvalidTimestampError(text, "is not a date and time") from error
    if parsed != alternative:
        raise InvalidTimestampError(text, "is incomplete, or its day and month are ambiguous")
    if len(readings) != 1 or _NAMED_OFFSET.search(text):
        raise InvalidTimestampError(text, "has no unambiguous time zone, such as +0100 or UTC")
    return readings.pop()
