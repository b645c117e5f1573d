"""A mark that leaves the class is current, or is withheld with the reason."""

import json
import tarfile
from datetime import datetime

import nbformat
import pytest
from stored.write_archive import PRIVATE
from support.classroom import (
    append_config,
    export_column,
    grade_in_process,
    invoke_class_command,
    open_gradebook,
    parse_feedback_total,
    read_feedback_page,
    run_class_command,
    run_grade_command,
    submit_notebook,
)
from support.course import (
    ROOT,
    build_notebook,
    needs_sandbox,
    replace_in_file,
    write_example_lesson,
)
from support.submissions import BOXES, write_files

from augcourse.classroom.staleness import BlankReason
from augcourse.course import Course

pytestmark = needs_sandbox

POSTERS = "17_posters"
QUIZ_SOURCE = """
# %% tags=["answer"]
poster_quiz = ...
### BEGIN SOLUTION
poster_quiz = "ab"
### END SOLUTION

# %% tags=["check"]
check("poster_quiz", poster_quiz)
"""
QUIZ_CHECKS = """
from augcourse.checking.kit import Question, quiz
EXERCISES += [quiz("poster_quiz", Question("a", b="No."), Question("b", a="No."), hints=["Look."])]
"""


def test_due_date_change_updates_export_and_report(class_directory, worker):
    append_config(class_directory, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    timestamps = {"offset": b"2027-03-01 16:30:00 +0100", "unknown": b"2027-03-01 07:30:00 XST"}
    for student, text in timestamps.items():
        submit_notebook(class_directory, student, build_notebook(BOXES), **{"timestamp.txt": text})
    grade_in_process(class_directory, worker)
    assert export_column(class_directory) == {"offset": "17", "unknown": "17"}

    for due, total in (("2027-03-01 16:00 +0100", 0), ("2027-03-01 17:00 +0100", 17)):
        invoke_class_command(class_directory, "due", 6, due)
        assert export_column(class_directory) == {"offset": str(total), "unknown": ""}
        assert parse_feedback_total(read_feedback_page(class_directory, "offset")) == (total, 17)

    # As formgrader changes it.
    with open_gradebook(class_directory) as gradebook:
        gradebook.find_assignment(BOXES).duedate = datetime(2027, 2, 1)
    assert export_column(class_directory)["offset"] == "0"
    invoke_class_command(class_directory, "report")
    report = (class_directory / "report.html").read_text()
    assert "with a penalty of 17" in report and BlankReason.UNKNOWN_LATENESS in report


def test_export_blanks_marks_that_another_grader_wrote(class_directory, worker):
    for student in ("overwritten", "unrecorded"):
        submit_notebook(class_directory, student, build_notebook(BOXES, solved=False))
    grade_in_process(class_directory, worker)
    with open_gradebook(class_directory) as gradebook:
        gradebook.find_grade("test_to_edges", BOXES, BOXES, "overwritten").auto_score = 1
    (class_directory / "autograded/unrecorded" / BOXES / f"{BOXES}.augcourse.json").unlink()
    output = invoke_class_command(class_directory, "export", "marks.csv")
    assert f"2 {BlankReason.UNRECORDED}: overwritten, unrecorded" in output
    assert "overwritten: to_edges from 1 to 0" in grade_in_process(class_directory, worker)
    assert export_column(class_directory) == {"overwritten": "0", "unrecorded": "0"}


@pytest.mark.slow
def test_corrected_quiz_key_replaces_marks_and_lists_changes(class_directory):
    course = write_example_lesson(class_directory / "private")
    source_path, checks_path = course.get_source_path(POSTERS), course.get_checks_path(POSTERS)
    for path, text in ((source_path, QUIZ_SOURCE), (checks_path, QUIZ_CHECKS)):
        path.write_text(path.read_text() + text)
    run_class_command(class_directory, "add", POSTERS)

    def submit_quiz(student, letters):
        notebook = nbformat.read(class_directory / "release" / POSTERS / f"{POSTERS}.ipynb", 4)
        next(
            c for c in notebook.cells if c.id == "poster_quiz"
        ).source = f"poster_quiz = {letters!r}"
        write_files(class_directory / "submitted" / student / POSTERS, {"n.ipynb": notebook})

    submit_quiz("old-key", "ab")
    submit_quiz("new-key", "aa")
    run_grade_command(class_directory)
    assert export_column(class_directory, POSTERS) == {"old-key": "2", "new-key": "1"}

    replace_in_file(source_path, '"ab"', '"aa"')
    replace_in_file(checks_path, 'Question("b", a=', 'Question("a", b=')
    run_class_command(class_directory, "add", POSTERS)
    output = invoke_class_command(class_directory, "export", "marks.csv")
    assert f"2 {BlankReason.CHECKS_CHANGED}" in output
    invoke_class_command(class_directory, "report")
    assert (
        BlankReason.CHECKS_CHANGED.partition("'")[0]
        in (class_directory / "report.html").read_text()
    )

    submit_quiz("later", "ab")
    output = run_grade_command(class_directory)
    assert "new-key: poster_quiz from 1 to 2" in output
    assert "old-key: poster_quiz from 2 to 1" in output
    assert export_column(class_directory, POSTERS) == {"old-key": "1", "later": "1", "new-key": "2"}


@pytest.mark.slow
def test_changed_checks_make_format_2_marks_stale(tmp_path):
    with tarfile.open(ROOT / "tests/stored/format_2.tar.xz") as archive:
        archive.extractall(tmp_path)
    directory = tmp_path / "class"
    assert export_column(directory, PRIVATE)["right"] == "1"
    path = Course(directory / "private").get_checks_path(PRIVATE)
    path.write_text(path.read_text() + "# Corrected.\n")
    run_class_command(directory, "add", PRIVATE)
    assert export_column(directory, PRIVATE)["right"] == ""
    run_grade_command(directory, PRIVATE)
    assert export_column(directory, PRIVATE)["right"] == "1"
    record_path = directory / "autograded/right" / PRIVATE / f"{PRIVATE}.augcourse.json"
    assert not json.loads(record_path.read_bytes())["kept"]
