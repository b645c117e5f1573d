"""Notebooks whose cells were moved, copied or stripped of metadata keep their marks."""

import copy
import json

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.course import build_notebook, needs_sandbox
from support.submissions import (
    BOXES,
    RIGHT_EDGES,
    WRONG_EDGES,
    create_code_cell,
    find_cell_index,
    get_failures,
    grade_submission,
)

from augcourse.checking.registry import load_exercises

pytestmark = [pytest.mark.slow, needs_sandbox]


def remove_cell_ids(notebook):
    for cell in notebook.cells:
        del cell["metadata"], cell["id"]
    del notebook["metadata"]


def convert_to_colab_format(notebook):
    for cell in notebook.cells:
        cell.metadata = {"id": cell.pop("id"), "colab": {}}
    notebook.cells.insert(
        1, create_code_cell("from google.colab import drive\ndrive.mount('/content')")
    )
    notebook.cells.insert(1, create_code_cell("!pip install augcourse\n%pip install jax"))
    notebook.update(nbformat_minor=0, metadata={"colab": {"provenance": []}})


def convert_to_crlf(notebook):
    for cell in notebook.cells:
        cell.source = cell.source.replace("\n", "\r\n").splitlines(keepends=True)


def duplicate_cells(notebook):
    notebook.cells = [copy.deepcopy(cell) for cell in notebook.cells for _ in range(2)]


def keep_only_answers(notebook):
    notebook.cells = [cell for cell in notebook.cells if cell.id in load_exercises(BOXES)]


def reverse_cells(notebook):
    notebook.cells.reverse()


def merge_cells(notebook):
    kept = [cell.source for cell in notebook.cells if "nbgrader" in cell.metadata]
    notebook.cells = [create_code_cell("\n\n".join(kept))]


def convert_answer_to_markdown(notebook):
    notebook.cells[find_cell_index(notebook, "to_edges")].update(
        cell_type="markdown", source=f"```python\n{RIGHT_EDGES}\n```"
    )


def move_answer_into_check_cell(notebook):
    index = find_cell_index(notebook, "to_edges")
    notebook.cells[index].source = ""
    notebook.cells[index + 1].source = RIGHT_EDGES + '\ncheck("to_edges", to_edges)'


def move_answer_to_end(notebook):
    notebook.cells[find_cell_index(notebook, "to_edges")].source = WRONG_EDGES
    notebook.cells.append(create_code_cell(RIGHT_EDGES))


def replace_setup_cell(notebook):
    notebook.cells[1].source = "import math"
    notebook.cells[find_cell_index(notebook, "to_edges")].source = RIGHT_EDGES + " * math.cos(0)"


def rebind_answer_name(notebook):
    notebook.cells.append(create_code_cell("to_edges = 3"))


def corrupt_metadata(notebook):
    for cell in notebook.cells:
        cell.update(id=[1], metadata={"nbgrader": "yes", "tags": 4})


@pytest.mark.parametrize(
    ("damage", "reported"),
    [
        (remove_cell_ids, "found by its content"),
        (corrupt_metadata, "found by its content"),
        (convert_to_colab_format, None),
        (convert_to_crlf, None),
        (duplicate_cells, "appears more than once"),
        (keep_only_answers, "the set-up cell was missing"),
        (reverse_cells, "cells had been moved"),
        (merge_cells, "was in another exercise's cell"),
        (convert_answer_to_markdown, "was run as code"),
        (move_answer_into_check_cell, "the check of to_edges was edited"),
        (move_answer_to_end, "to_edges appears more than once"),
        (replace_setup_cell, "the set-up cell was edited"),
        (rebind_answer_name, "to_edges appears more than once"),
    ],
)
def test_repair_keeps_marks_and_is_reported(worker, damage, reported):
    notebook = build_notebook(BOXES, box_of_mask="def box_of_mask(mask):\n    return [0, 0, 0, 0]")
    damage(notebook)
    graded = grade_submission(worker, notebook)
    assert get_failures(graded) == {"box_of_mask": "not yet"}
    assert reported in "; ".join(graded.record.repairs) if reported else not graded.record.repairs
    nbformat.validate(json.loads(json.dumps(graded.notebook)))


@settings(max_examples=15)
@given(st.randoms())
def test_repair_accepts_any_cell_order(worker, rng):
    notebook = build_notebook(BOXES)
    notebook.cells = [
        c for c in notebook.cells if c.id in load_exercises(BOXES) or rng.random() < 0.7
    ]
    rng.shuffle(notebook.cells)
    if rng.random() < 0.5:
        remove_cell_ids(notebook)
    assert not get_failures(grade_submission(worker, notebook))
