"""`check` and `hint`."""

import sys
import traceback
import warnings

import numpy as np
import pytest
from support.course import HEIGHT_FOR_WIDTH

from augcourse import CheckFailed, check, hint
from augcourse.checking import interactive
from augcourse.errors import CourseError


def test_check_failure_has_mistake_and_no_internal_frames():
    namespace = {"np": np}
    exec(HEIGHT_FOR_WIDTH, namespace)
    with pytest.raises(AssertionError) as exc_info:
        check("rotate90_with_boxes", namespace["rotate90_with_boxes"])
    assert exc_info.value.mistake == "height_for_width"
    assert [frame.filename for frame in traceback.extract_tb(exc_info.tb)] == [__file__]
    for fragment in ("rotate90_with_boxes: not yet", "expected", "yours", "difference", "hint("):
        assert fragment in str(exc_info.value)


def test_check_failure_has_no_mistake_if_unmatched():
    with pytest.raises(CheckFailed) as exc_info:
        check("to_float", lambda image: image / 77)
    assert exc_info.value.mistake is None


def test_check_reports_warning_once_and_captures_stderr(capfd):
    def answer(image):
        warnings.warn("example warning", stacklevel=1)
        print("debug output", file=sys.stderr)
        return image / 255

    check("to_float", answer)
    out, err = capfd.readouterr()
    assert "to_float: passed" in out
    assert out.count("UserWarning: example warning") == 1
    assert err == ""


def test_check_explains_invalid_exercise_name():
    with pytest.raises(CheckFailed, match="Did you mean 'to_float'"):
        check("to_flaot", None)
    with pytest.raises(CheckFailed, match="name comes first"):
        check(len, "to_float")


def test_hint_count_increases_until_exhausted(capsys):
    interactive._hint_counts.clear()
    hint_counts = []
    for _ in range(4):
        hint("rotate90_with_boxes")
        hint_counts.append(capsys.readouterr().out.count("Hint "))
    assert hint_counts == [1, 2, 3, 3]


def test_check_raises_course_error_for_corrupt_bundle(tmp_path, monkeypatch):
    (tmp_path / "50_posters.checks").write_bytes(b"not a zip")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CourseError, match=r"50_posters\.checks is corrupt"):
        check("to_float", None)


def test_check_ignores_macos_metadata_file_of_bundle(tmp_path, monkeypatch):
    (tmp_path / "._50_posters.checks").write_bytes(b"not a zip")
    monkeypatch.chdir(tmp_path)
    assert check("to_float", lambda image: image / 255) is None
