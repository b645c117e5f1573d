"""What released versions stored loads completely and keeps its marks. See `tests/stored/`."""

import json
import tarfile

import pytest
from stored.write_archive import BOXES, CAPSTONE, PRIVATE, read_gradebook
from support.classroom import (
    export_column,
    invoke_class_command,
    parse_grading_counts,
    read_feedback_page,
    run_grade_command,
)
from support.course import ROOT, needs_sandbox

from augcourse import extras
from augcourse.classroom.record_schema import load_record
from augcourse.grading.local_check import check_paths
from augcourse.notebooks.workspace import copy_lessons

LESSON_COUNTS = {1: 4, 2: 17}
# By student, the exported total for lesson 6. Blank where some of it is not graded.
BOXES_TOTALS = {"blank": "0", "right": "18.5", "unreadable": "", "wrong": "12.5"}


@pytest.fixture(params=LESSON_COUNTS, ids="format_{}".format)
def stored_format(request):
    return request.param


@pytest.fixture
def archive_root(stored_format, tmp_path):
    with tarfile.open(ROOT / f"tests/stored/format_{stored_format}.tar.xz") as archive:
        archive.extractall(tmp_path)
    return tmp_path


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths if "__pycache__" not in path.parts}


def read_verdicts(directory):
    return {
        path.relative_to(directory): {
            name: (entry.status, entry.mistake)
            for name, entry in load_record(path).exercises.items()
        }
        for path in directory.glob("autograded/*/*/*.augcourse.json")
    }


def test_class_exports_and_reports_its_marks_without_regrading(archive_root):
    directory = archive_root / "class"
    assert export_column(directory, BOXES) == BOXES_TOTALS
    invoke_class_command(directory, "report")
    assert "height used in place of the width" in (directory / "report.html").read_text("utf-8")
    assert read_gradebook(directory) == json.loads((archive_root / "gradebook.json").read_bytes())


@needs_sandbox
@pytest.mark.parametrize(
    "options", [[], pytest.param(["--afresh"], marks=pytest.mark.slow)], ids=str
)
def test_regrading_keeps_marks_comments_and_submissions(archive_root, stored_format, options):
    directory = archive_root / "class"
    verdicts, submitted = read_verdicts(directory), read_files(directory / "submitted")
    assert parse_grading_counts(run_grade_command(directory, *options)) == (4, 0)
    assert read_gradebook(directory) == json.loads((archive_root / "gradebook.json").read_bytes())
    assert read_verdicts(directory) == verdicts
    assert read_files(directory / "submitted") == submitted
    assert "Half right: W − 1 − x" in read_feedback_page(directory, "wrong")
    assert export_column(directory, BOXES) == BOXES_TOTALS
    if stored_format >= 2:
        assert export_column(directory, CAPSTONE)["right"] == "22"
        totals = export_column(directory, PRIVATE)
        assert (totals["right"], totals["wrong"]) == ("1", "0.25")


@pytest.mark.parametrize("stored_format", [2])
def test_private_lesson_can_be_added_again_and_keeps_its_marks(archive_root):
    directory = archive_root / "class"
    assert PRIVATE in invoke_class_command(directory, "add", PRIVATE)
    assert read_gradebook(directory) == json.loads((archive_root / "gradebook.json").read_bytes())
    (result,) = check_paths([archive_root / "learner" / PRIVATE])
    assert list(result.verdicts) == ["threshold"] and result.passed


@pytest.mark.slow
def test_answered_notebooks_pass_and_are_not_modified(archive_root, stored_format):
    before = read_files(archive_root / "learner")
    copy_lessons(archive_root / "learner")
    directories = sorted({path.parent for path in before} - {archive_root / "learner"})
    assert len(directories) == LESSON_COUNTS[stored_format]
    checkable = [
        path
        for path in directories
        if not extras.describe_missing_extra(extras.EXTRA_BY_LESSON.get(path.name))
    ]
    results = {
        result.lesson: result.problem or result.unfinished for result in check_paths(checkable)
    }
    assert results == {path.name: [] for path in checkable}
    assert before.items() <= read_files(archive_root / "learner").items()
