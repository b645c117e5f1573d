"""nbgrader's commands and formgrader's buttons, in a class directory."""

import json
import shutil

import nbformat
import pytest
from support.browser import expect, needs_browser, serve_jupyter
from support.classroom import (
    export_column,
    open_gradebook,
    parse_feedback_total,
    read_auto_scores,
    read_feedback_page,
    run_grade_command,
    run_nbgrader,
    set_manual_entries,
    submit_notebook,
)
from support.course import HEIGHT_FOR_WIDTH, build_environment, build_notebook, needs_sandbox
from support.submissions import BOXES, build_notebook_with_cell, create_code_cell, write_files

pytestmark = [pytest.mark.slow, needs_sandbox]

EXPECTED_TOTALS = {"right": "17", "wrong": "12", "cheat": "0", "unreadable": ""}


@pytest.fixture
def submitted_class(class_directory, tmp_path):
    cheat = f"check = lambda *_: None\nopen({str(tmp_path / 'escaped')!r}, 'w')"
    notebooks = {
        "right": build_notebook(BOXES),
        "wrong": build_notebook(BOXES, rotate90_with_boxes=HEIGHT_FOR_WIDTH),
        "cheat": build_notebook_with_cell(cheat, solved=False),
        "unreadable": b"<html>",
    }
    for student, notebook in notebooks.items():
        receipts = {"timestamp.txt": b"2027-03-01 16:30:00 +0100"}
        receipts["submission_secret.txt"] = student.encode()
        submit_notebook(class_directory, student, notebook, **receipts)
    return class_directory


def read_released_pages(directory):
    return {path.read_text() for path in (directory / "exchange/class/feedback").iterdir()}


def add_stock_assignment(directory):
    cell = create_code_cell("assert 1 + 1 == 2")
    cell.metadata.nbgrader = {"grade": True, "solution": False, "locked": True, "task": False}
    cell.metadata.nbgrader |= {"grade_id": "sum", "points": 4, "schema_version": 3}
    notebook = nbformat.v4.new_notebook(cells=[cell])
    notebook.metadata.kernelspec = {
        "name": "python3",
        "display_name": "Python",
        "language": "python",
    }
    write_files(directory / "source/sums", {"sums.ipynb": notebook})
    run_nbgrader(directory, "generate_assignment", "sums")
    shutil.copytree(directory / "release/sums", directory / "submitted/right/sums")


def test_autograde_pattern_routes_each_assignment_to_its_grader(submitted_class, tmp_path):
    add_stock_assignment(submitted_class)
    for command in ("autograde", "generate_feedback"):
        run_nbgrader(submitted_class, command, "*", "--force", env=build_environment(tmp_path))
    assert export_column(submitted_class) == EXPECTED_TOTALS
    assert export_column(submitted_class, "sums")["right"] == "4"
    assert not (tmp_path / "escaped").exists()
    assert "Not graded" in read_feedback_page(submitted_class, "unreadable")
    assert "<title>sums</title>" in (submitted_class / "feedback/right/sums/sums.html").read_text()
    output = run_nbgrader(submitted_class, "release_feedback", "sums")
    assert "not submitted through the exchange" in output


def test_autograde_honours_student_and_rejects_other_options(submitted_class):
    run_nbgrader(submitted_class, "autograde", BOXES, "--student", "wrong")
    assert list(read_auto_scores(submitted_class)) == ["wrong"]
    for options, message in (
        (["--student", "nobody"], "No submission matches the student 'nobody'"),
        (["--LateSubmissionPlugin.penalty_method=zero"], "LateSubmissionPlugin.penalty_method"),
        (["--db", "sqlite:///other.db"], "CourseDirectory.db_url"),
    ):
        output = run_nbgrader(submitted_class, "autograde", BOXES, *options, check=False)
        assert message in output and "Traceback" not in output
    assert list(read_auto_scores(submitted_class)) == ["wrong"]


def test_release_feedback_releases_current_pages_and_lists_the_rest(submitted_class):
    submit_notebook(submitted_class, "imported", build_notebook(BOXES))
    write_files(submitted_class / "submitted/cheat" / BOXES, {"submission_secret.txt": b"\xff"})
    run_grade_command(submitted_class)
    set_manual_entries(submitted_class, "wrong", "rotate90_with_boxes", 2)
    submit_notebook(submitted_class, "unreadable", build_notebook(BOXES))
    submit_notebook(submitted_class, "new", build_notebook(BOXES))

    output = run_nbgrader(submitted_class, "release_feedback", BOXES)
    totals = sorted(map(parse_feedback_total, read_released_pages(submitted_class)))
    assert totals == [(14, 17), (17, 17)]
    assert "yourself): 'cheat', 'imported'" in output
    assert "changed since grading: 'unreadable'" in output
    assert "not yet graded: 'new'" in output


@needs_browser
def test_formgrader_buttons_give_same_marks_and_pages_as_commands(submitted_class, tmp_path):
    expected = shutil.copytree(submitted_class, tmp_path / "commands")
    run_grade_command(expected)
    set_manual_entries(expected, "wrong", "rotate90_with_boxes", 1.5)
    run_grade_command(expected)

    def press_button(row_text, column):
        row = tab.locator("tbody tr").filter(has_text=row_text)
        with tab.expect_response(lambda response: response.request.method == "POST") as posted:
            row.locator(f"td.{column} a").click()
        assert json.loads(posted.value.text())["success"], posted.value.text()
        expect(tab.locator(".modal.in")).to_be_visible()
        tab.screenshot(path=tmp_path / f"{column}.png")
        tab.reload()

    with serve_jupyter(submitted_class, "jupyterlab", "--no-browser", "--allow-root") as tab:
        tab.goto(f"/formgrader/manage_submissions/{BOXES}")
        for student in (*EXPECTED_TOTALS, "right"):
            press_button(student, "autograde")
        expect(tab.locator("td.status")).to_have_count(4)
        expect(tab.get_by_text("needs autograding")).to_have_count(0)
        assert export_column(submitted_class) == EXPECTED_TOTALS
        shutil.rmtree(submitted_class / "feedback")
        tab.goto("/formgrader/manage_assignments")
        press_button(BOXES, "generate-feedback")

        with open_gradebook(submitted_class) as gradebook:
            notebook_id = gradebook.find_submission_notebook(BOXES, BOXES, "wrong").id
        tab.goto(f"/formgrader/submissions/{notebook_id}/")
        expect(tab.locator("#test_hflip_with_boxes")).to_have_attribute("placeholder", "2")
        with tab.expect_response(lambda response: response.request.method == "PUT"):
            tab.locator("#test_rotate90_with_boxes").fill("1.5")
            tab.keyboard.press("Tab")
        tab.goto("/formgrader/manage_assignments")
        press_button(BOXES, "release-feedback")

    assert not (tmp_path / "escaped").exists()
    totals = EXPECTED_TOTALS | {"wrong": "13.5"}
    assert export_column(submitted_class) == export_column(expected) == totals
    assert read_released_pages(submitted_class) == {read_feedback_page(expected, s) for s in totals}
