"""Submissions of lesson 6, and grading them without a class directory."""

import io
import json
import tempfile
import zipfile
from pathlib import Path

import nbformat

from augcourse.classroom.worker import GradingJob
from augcourse.course import INSTALLED_COURSE
from support.course import build_notebook

BOXES = "06_boxes"
BOXES_FILE = "06_boxes.ipynb"
RIGHT_EDGES = "def to_edges(boxes):\n    return boxes + np.array([0.0, 0, 1, 1])"
WRONG_EDGES = "def to_edges(boxes):\n    return boxes + 1.0"


def create_code_cell(source):
    return nbformat.v4.new_code_cell(source)


def find_cell_index(notebook, name):
    return [cell.get("id") for cell in notebook.cells].index(name)


def build_notebook_with_cell(source, solved=True, **answers):
    """A notebook with a cell of the student's own just after the set-up."""
    notebook = build_notebook(BOXES, solved, **answers)
    notebook.cells.insert(2, create_code_cell(source))
    return notebook


def serialize_notebook(notebook):
    return notebook if isinstance(notebook, bytes) else json.dumps(notebook).encode()


def write_files(directory, files):
    for name, notebook in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(serialize_notebook(notebook))
    return directory


def grade_submission(worker, files, lesson=BOXES):
    """`files` is a notebook, a dict of them by name, or a directory."""
    if isinstance(files, Path):
        return worker.grade(
            GradingJob(lesson, "student", files, INSTALLED_COURSE.get_blank_path(lesson))
        )
    with tempfile.TemporaryDirectory() as directory:
        named = {f"{lesson}.ipynb": files} if "cells" in files else files
        return grade_submission(worker, write_files(Path(directory), named), lesson)


def get_failures(graded):
    """The status of each exercise that did not pass."""
    entries = graded.record.exercises
    assert entries
    return {name: entry.status for name, entry in entries.items() if entry.status != "passed"}


def create_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, notebook in files.items():
            archive.writestr(name, serialize_notebook(notebook))
    return buffer.getvalue()
