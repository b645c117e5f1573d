"""Parsing `timestamp.txt`."""

import time
from datetime import datetime

import pytest
from traitlets.config import Config

from augcourse.classroom.timestamps import InvalidTimestampError, parse_timestamp, read_timestamp

EXPECTED = datetime(2027, 3, 1, 18, 30)


@pytest.fixture(autouse=True)
def set_machine_zone():
    with pytest.MonkeyPatch.context() as patch:

        def set_zone(name):
            patch.setenv("TZ", name)
            time.tzset()

        set_zone("UTC")
        yield set_zone
    time.tzset()


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-01 18:30:00.000000 UTC",
        "2027-03-01 19:30:00 +0100",
        "2027-03-01 13:30 -05:00",
        "2027-03-02T00:00+05:30",
        "2027-03-01T18:30:00Z",
        "2027-03-01 6:30 PM",
        "2027-03-01 7:30 PM +0100",
        "2027/03/01 18:30",
        "1 March 2027 18:30 GMT",
        "Mon, 01 Mar 2027 19:30:00 +0100",
        "Mon Mar  1 18:30:00 UTC 2027",
    ],
)
def test_parse_timestamp_reads_unambiguous_spelling(text):
    assert parse_timestamp(text, Config()) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        *("", "soon", "9" * 30, "2027-03-01", "18:30", "March 1 18:30 UTC", "2027-02-30 18:30"),
        *("03/01/2027 18:30 UTC", "1.3.2027 18:30", "27-03-01 18:30", "0001-01-01 00:00 +0100"),
        *("2027-03-01 10:30 PST", "2027-03-01 19:30 UTC+1", "2027-03-01 19:30 GMT +0100"),
        "2027-03-01 19:30 +9900",
    ],
)
def test_parse_timestamp_rejects_ambiguous_or_invalid_text(text):
    with pytest.raises(InvalidTimestampError):
        parse_timestamp(text, Config())


def test_parse_timestamp_resolves_abbreviation_of_exchange_or_machine(set_machine_zone):
    config = Config({"Exchange": {"timezone": "America/Los_Angeles"}})
    assert parse_timestamp("2027-03-01 10:30:00 PST", config) == EXPECTED
    # This hour occurs twice.
    assert parse_timestamp("2027-11-07 01:30 PDT", config) == datetime(2027, 11, 7, 8, 30)
    assert parse_timestamp("2027-11-07 01:30 PST", config) == datetime(2027, 11, 7, 9, 30)
    set_machine_zone("CET-1")
    assert parse_timestamp("2027-03-01 19:30 CET", Config()) == EXPECTED
    with pytest.raises(InvalidTimestampError, match="no unambiguous time zone"):
        parse_timestamp("2027-03-01 19:30", Config())


def test_read_timestamp_ignores_byte_order_mark_and_line_ending(tmp_path):
    assert read_timestamp(tmp_path, Config()) is None
    (tmp_path / "timestamp.txt").write_text("2027-03-01 18:30 UTC\r\n", "utf-8-sig")
    assert read_timestamp(tmp_path, Config()) == EXPECTED
