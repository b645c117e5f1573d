"""Selecting the notebook to grade among a submission's files."""

import os

import nbformat
import pytest
from support.course import LESSONS, build_notebook, needs_sandbox
from support.submissions import (
    BOXES,
    BOXES_FILE,
    RIGHT_EDGES,
    WRONG_EDGES,
    build_notebook_with_cell,
    create_code_cell,
    create_zip,
    get_failures,
    grade_submission,
    serialize_notebook,
    write_files,
)

from augcourse import limits
from augcourse.checking.registry import load_exercises
from augcourse.grading.submission import hash_files, read_submission

pytestmark = [pytest.mark.slow, needs_sandbox]

SOLVED, BLANK = (
    serialize_notebook(build_notebook(BOXES)),
    serialize_notebook(build_notebook(BOXES, solved=False)),
)
OTHER = serialize_notebook(build_notebook(BOXES, to_edges=WRONG_EDGES))


@pytest.mark.parametrize(
    "files",
    [
        {BOXES_FILE: b"\xef\xbb\xbf" + SOLVED},
        {BOXES_FILE: SOLVED.decode().encode("utf-16")},
        {BOXES_FILE: BLANK, "06_boxes (1).ipynb": SOLVED},
        {BOXES_FILE: SOLVED, "Copy of 06_boxes.ipynb": SOLVED},
        {BOXES_FILE: SOLVED[:900], "06_boxes-Copy1.ipynb": SOLVED},
        {BOXES_FILE: SOLVED, "Untitled.ipynb": nbformat.v4.new_notebook(), "06_boxes.html": b"<p>"},
        {BOXES_FILE: SOLVED, ".ipynb_checkpoints/06_boxes-checkpoint.ipynb": OTHER},
        {"HOMEWORK.IPYNB": SOLVED, "01.ipynb": build_notebook(LESSONS[0])},
        {"06_boxes.ipynb.txt": SOLVED},
        {BOXES_FILE: BLANK, "mine.json": SOLVED},
        {BOXES_FILE: SOLVED, "twin.ipynb": build_notebook_with_cell("# done")},
        {
            BOXES_FILE: SOLVED,
            "rough.ipynb": {"cells": [create_code_cell("for to_edges in []: pass")]},
        },
        {BOXES_FILE: {"cells": [*build_notebook(LESSONS[0]).cells, *build_notebook(BOXES).cells]}},
        {f"a/b/{BOXES_FILE}": SOLVED, f"__MACOSX/a/._{BOXES_FILE}": b"\0"},
        {
            "work.zip": create_zip(
                {f"..\\x\\{BOXES_FILE}": SOLVED, f"__MACOSX/._{BOXES_FILE}": b"\0"}
            ),
            BOXES_FILE: BLANK,
        },
    ],
    ids=lambda files: "+".join(files),
)
def test_select_notebook_finds_answered_file(worker, files):
    graded = grade_submission(worker, files)
    assert not get_failures(graded)
    assert graded.record.repairs or BOXES_FILE in files


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({BOXES_FILE: b"<!DOCTYPE html>"}, "a web page"),
        ({BOXES_FILE: b"%PDF-1.7\xff"}, "a PDF"),
        ({BOXES_FILE: SOLVED[:5000]}, "cut short"),
        ({BOXES_FILE: b""}, "it is empty"),
        ({BOXES_FILE: b"[" * 100_000}, "damaged"),
        ({BOXES_FILE: nbformat.v4.new_notebook()}, "none of the lesson's answers"),
        ({BOXES_FILE: build_notebook(LESSONS[0])}, f"it is the lesson {LESSONS[0]}"),
        ({BOXES_FILE: BLANK, "06_boxes (1).ipynb": SOLVED[:5000]}, "cut short"),
        ({BOXES_FILE: BLANK, "06_boxes.pdf": b"%PDF"}, "an export"),
        ({BOXES_FILE: BLANK, "work.py": RIGHT_EDGES.encode()}, "an export"),
        ({BOXES_FILE: BLANK, "my homework.html": b"<html>"}, "an export"),
        ({BOXES_FILE: SOLVED, "06_boxes (1).ipynb": OTHER}, "hold different work"),
        ({"work.zip": create_zip({BOXES_FILE: SOLVED})[:300]}, "damaged or encrypted zip"),
        ({"work.zip": create_zip({BOXES_FILE: b" " * (10**8 + 1)})}, "over 100 MB"),
        ({BOXES_FILE: build_notebook_with_cell("#" * limits.MAX_SOURCE_CHARACTERS)}, "characters"),
        ({BOXES_FILE: BLANK, ".ipynb_checkpoints/06_boxes-checkpoint.ipynb": SOLVED}, "checkpoint"),
        (
            {"work.zip": create_zip({"again.zip": create_zip({BOXES_FILE: SOLVED})})},
            "a zip inside a zip",
        ),
        ({"photo.png": b""}, "no notebook, only photo.png"),
        ({}, "the directory is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_ungradable_submission_is_not_zero(worker, files, cause):
    graded = grade_submission(worker, files)
    assert cause in graded.record.problem
    assert get_failures(graded) == dict.fromkeys(load_exercises(BOXES), "not graded")


def test_oversized_notebook_is_not_read(worker, tmp_path):
    with (tmp_path / BOXES_FILE).open("wb") as file:
        file.truncate(10**11)
    assert "over 100 MB" in grade_submission(worker, tmp_path).record.problem


@pytest.mark.parametrize("make", [lambda path, target: path.symlink_to(target), None])
def test_link_or_pipe_is_not_opened(worker, tmp_path, make):
    classmate = write_files(tmp_path / "classmate", {BOXES_FILE: SOLVED}) / BOXES_FILE
    (tmp_path / "own").mkdir()
    path = tmp_path / "own" / BOXES_FILE
    make(path, classmate) if make else os.mkfifo(path)
    assert "not an ordinary file" in grade_submission(worker, path.parent).record.problem


def test_hash_files_is_stable_for_unreadable_files(tmp_path):
    """Stored records hold this hash. The expected value is the one that 0.3.0 computes."""
    write_files(tmp_path, {"a.zip": b"PK", "b.zip": create_zip({"x/c.zip": b"", "x/d.py": b"1"})})
    (tmp_path / "link").symlink_to("a.zip")
    expected = "ee47d1ffb23e4ac5cc65e347e5d8f0d492c819bdea87563ec43ba71bcf57b541"
    assert hash_files(read_submission(tmp_path)) == expected
