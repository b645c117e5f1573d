"""Late penalties, under nbgrader's settings and extensions."""

from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from support.classroom import (
    open_gradebook,
    parse_feedback_total,
    read_feedback_page,
    run_grade_command,
    submit_notebook,
)
from support.course import build_notebook, needs_sandbox
from support.submissions import BOXES

from augcourse.classroom.late_penalty import compute_late_penalty


@pytest.mark.parametrize(
    ("seconds_late", "plugin_penalty", "expected"),
    [(0, 5, 0), (60, None, 0), (60, 5, 5), (60, -1, 0), (60, 20, 17)],
)
def test_compute_late_penalty_is_clipped_to_score(seconds_late, plugin_penalty, expected):
    plugin = SimpleNamespace(late_submission_penalty=lambda *args: plugin_penalty)
    assert compute_late_penalty(plugin, "s1", 17, seconds_late) == expected


@pytest.mark.slow
@needs_sandbox
def test_grade_applies_configured_penalty_until_extension(class_directory):
    with (class_directory / "nbgrader_config.py").open("a") as config:
        config.write("c.LateSubmissionPlugin.penalty_method = 'zero'\n")
    with open_gradebook(class_directory) as gradebook:
        gradebook.find_assignment(BOXES).duedate = datetime(2030, 1, 1, 12)
    timestamps = {
        "early": b"2030-01-01 11:30:00 UTC",
        "late": b"2030-01-01 13:00 UTC",
        "invalid": b"soon",
    }
    for student, timestamp in timestamps.items():
        files = {"timestamp.txt": timestamp}
        submit_notebook(class_directory, student, build_notebook(BOXES), **files)
    output = run_grade_command(class_directory)
    assert "invalid: lateness is unknown, because in timestamp.txt, 'soon' is not a date" in output
    assert "1 submission lost marks for being late" in output
    assert parse_feedback_total(read_feedback_page(class_directory, "early")) == (17, 17)
    page = read_feedback_page(class_directory, "late")
    assert "0 / 17</strong>, after a late penalty of 17" in page
    with open_gradebook(class_directory) as gradebook:
        penalties = {
            notebook.student.id: notebook.late_submission_penalty
            for notebook in gradebook.notebook_submissions(BOXES, BOXES)
        }
        assert penalties == {"early": None, "late": 17, "invalid": None}
        gradebook.find_submission(BOXES, "late").extension = timedelta(hours=2)
    run_grade_command(class_directory)
    assert parse_feedback_total(read_feedback_page(class_directory, "late")) == (17, 17)
