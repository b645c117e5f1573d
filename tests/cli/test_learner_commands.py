"""`augcourse start`, `augcourse check` and `progress`."""

import pytest
from click.testing import CliRunner
from support.classroom import parse_check_counts
from support.course import HEIGHT_FOR_WIDTH, LESSONS, build_notebook, save_notebook
from support.submissions import BOXES, create_code_cell

from augcourse import extras, limits, progress
from augcourse.cli import main
from augcourse.course import INSTALLED_COURSE, get_notebook_path


@pytest.fixture(autouse=True)
def change_to_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke_command(*args):
    return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


def test_start_copies_missing_lessons_without_overwriting(tmp_path):
    assert invoke_command("start", "--copy-only").exit_code == 0
    copies = {name: tmp_path / "my-lessons" / get_notebook_path(name) for name in LESSONS}
    copies[BOXES].write_text("my work")
    copies[LESSONS[0]].unlink()
    assert "copied 1 notebook," in invoke_command("start", "--copy-only").output
    assert copies[BOXES].read_text() == "my work"
    assert (
        copies[LESSONS[0]].read_bytes() == INSTALLED_COURSE.get_blank_path(LESSONS[0]).read_bytes()
    )


def test_start_reports_os_error_without_traceback(tmp_path):
    (tmp_path / "file").touch()
    result = invoke_command("start", "file/lessons", "--copy-only")
    assert result.exit_code == 1
    assert "Not a directory" in result.output


def test_check_names_first_exercise_of_blank_lessons():
    invoke_command("start", "--copy-only")
    result = invoke_command("check")
    assert result.exit_code == 1
    missing_extras = [
        extra for extra in extras.EXTRA_BY_LESSON.values() if extras.describe_missing_extra(extra)
    ]
    assert result.output.count("] 0 of ") == len(LESSONS) - len(missing_extras)
    assert result.output.count("not checked") == len(missing_extras)
    assert "Next: to_float" in result.output


def test_check_fails_without_lessons():
    result = invoke_command("check")
    assert result.exit_code == 1
    assert "There are no lessons" in result.output
    assert "cannot be read" in invoke_command("check", "missing.ipynb").output


@pytest.mark.parametrize(
    "content", [b"", b"<html>", b"%PDF-1.4\xff\xfe", b"[]", b'{"nbformat": 4, "cells": [3]}']
)
def test_check_reports_malformed_notebook_and_continues(tmp_path, content):
    (tmp_path / "00_broken.ipynb").write_bytes(content)
    save_notebook(build_notebook(BOXES, solved=False), tmp_path / "06_boxes.ipynb")
    result = invoke_command("check")
    assert result.exit_code == 1
    assert "00_broken.ipynb: it is " in result.output
    assert parse_check_counts(result.output) == [(0, 10)]


def test_check_rejects_oversized_notebook(tmp_path):
    with (tmp_path / "06_boxes.ipynb").open("wb") as file:
        file.truncate(limits.MAX_NOTEBOOK_MEGABYTES * 10**6 + 1)
    assert "it is over 100 MB" in invoke_command("check").output


@pytest.mark.slow
@pytest.mark.parametrize("lesson", LESSONS)
def test_check_passes_solved_lesson_without_modifying_it(tmp_path, lesson):
    path = save_notebook(build_notebook(lesson), tmp_path / "anything.ipynb")
    before = path.read_bytes()
    result = invoke_command("check", path)
    assert result.exit_code == 0, result.output
    assert path.read_bytes() == before


@pytest.mark.slow
def test_check_names_mistake_and_next_exercise(tmp_path):
    save_notebook(
        build_notebook(BOXES, rotate90_with_boxes=HEIGHT_FOR_WIDTH), tmp_path / "06_boxes.ipynb"
    )
    result = invoke_command("check")
    assert result.exit_code == 1
    assert parse_check_counts(result.output) == [(8, 10)]
    assert "rotate90_with_boxes: not yet (height for width)" in result.output
    assert "Next: rotate90_with_boxes" in result.output


@pytest.mark.slow
def test_check_continues_after_timeouts_crashes_and_syntax_errors(tmp_path):
    notebook = build_notebook(
        BOXES,
        box_of_mask="def box_of_mask(mask):\n    while True: pass",
        mask_of_box="def mask_of_box(*args):\n    import os; os._exit(1)",
        hflip_with_edges="def hflip_with_edges(image boxes): pass",
    )
    notebook.cells[3:3] = [
        create_code_cell("while True: pass"),
        create_code_cell("exit()"),
        create_code_cell("input()"),
    ]
    save_notebook(notebook, tmp_path / "06_boxes.ipynb")
    output = invoke_command("check", "--timeout", 3).output
    assert parse_check_counts(output) == [(7, 10)]
    assert "box_of_mask: your code did not finish" in output
    assert "mask_of_box: your code did not finish" in output
    assert "`while True: pass` did not finish in 3 seconds" in output
    assert "raised SyntaxError" in output


@pytest.mark.slow
def test_check_allows_magics_helpers_and_demonstration_variables(tmp_path):
    notebook = build_notebook(
        BOXES, to_edges="def to_edges(boxes):\n    return boxes + helper() + tiny[0, 0]"
    )
    notebook.cells.insert(
        2, create_code_cell("%time x = 1\ndef helper(): return np.array([0., 0, 1, 1])")
    )
    save_notebook(notebook, tmp_path / "06_boxes.ipynb")
    assert invoke_command("check").exit_code == 0


@pytest.mark.slow
def test_progress_lists_each_lesson(tmp_path, capsys):
    invoke_command("start", ".", "--copy-only")
    save_notebook(build_notebook(BOXES), tmp_path / get_notebook_path(BOXES))
    progress()
    output = capsys.readouterr().out
    assert "Lesson 6: Boxes that follow their pixels: 10 of 10 passed. Finished" in output
    assert "0 of 9 passed. to_float" in output
