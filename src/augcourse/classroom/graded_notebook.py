"""The notebook in `autograded/`, which formgrader displays.

Formgrader renders any HTML in a notebook, scripts included. So this notebook is built from scratch:
the student's code and Markdown are included as text, and their outputs, attachments and metadata
are dropped.
"""

import html
from collections.abc import Sequence
from typing import Any

from augcourse.checking.verdict import Status
from augcourse.classroom.record import NOT_GRADED, Record
from augcourse.grading.executor import ExecutionResults
from augcourse.notebooks.io import KERNELSPEC
from augcourse.notebooks.repair import Cell
from augcourse.show.panels import Panel, build_display_data
from augcourse.text import replace_surrogates

Json = dict[str, Any]
# Colab stores a pasted image as megabytes of text.
MAX_MARKDOWN_CHARACTERS = 20_000
MAX_CACHED_PICTURES = 200
_PRE_START, _PRE_END = '<pre style="white-space: pre-wrap">', "</pre>"

# Most of a class fails in the same few ways. The key is `id(panels)`, and the value holds a
# reference to the panels so that the id cannot be reused.
_picture_cache: dict[int, tuple[Sequence[Panel], Json]] = {}


def build_graded_notebook(cells: Sequence[Cell], results: ExecutionResults, record: Record) -> Json:
    """Build the notebook that formgrader displays for a submission.

    Args:
        cells: The submission's repaired cells.
        results: What executing `cells` printed, and the verdicts.
        record: The submission's record, with an entry for every check cell.

    Returns:
        An nbformat 4.5 notebook. If anything was repaired or not graded, its first cell says so.
    """
    notes = [f"Not graded: {record.problem}."] if record.problem else []
    notes += [f"Repaired: {repair}." for repair in record.repairs]
    notes += [f"Not graded, {name}: {cause}." for name, cause in results.unjudged.items()]
    note_cell = {"cell_type": "markdown", "source": _escape_markdown("\n".join(notes))}
    new_cells: list[Json] = [note_cell] if notes else []
    for index, cell in enumerate(cells):
        if cell.kind == "code":
            new_cell: Json = {"cell_type": "code", "source": cell.source, "execution_count": None}
            new_cell["outputs"] = _build_outputs(index, cell, results, record)
        else:
            source = _escape_markdown(cell.source) if cell.edited else cell.source
            new_cell = {"cell_type": "markdown", "source": source}
        if cell.lesson_cell and "nbgrader" in (metadata := cell.lesson_cell.metadata):
            new_cell |= {"metadata": metadata, "id": metadata.nbgrader.grade_id}
        new_cells.append(new_cell)
    return {
        "cells": [{"id": f"cell-{i}", "metadata": {}} | cell for i, cell in enumerate(new_cells)],
        "metadata": {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }


def get_original_source(cell: Json) -> str:
    """Return what the student typed into a cell of a graded notebook, with the escaping undone."""
    source = "".join(cell["source"])
    if cell["cell_type"] == "code" or not source.startswith(_PRE_START):
        return source
    return html.unescape(source.removeprefix(_PRE_START).removesuffix(_PRE_END))


def _escape_markdown(text: str) -> str:
    """Wrap `text` in a one-line HTML block, so that no part of it is parsed as Markdown."""
    if len(text) > MAX_MARKDOWN_CHARACTERS:
        text = text[:MAX_MARKDOWN_CHARACTERS]
        text += "\n(Cut short. The rest is in the submitted notebook.)"
    return _PRE_START + "&#10;".join(html.escape(text).splitlines()) + _PRE_END


def _build_outputs(index: int, cell: Cell, results: ExecutionResults, record: Record) -> list[Json]:
    if cell.role != "check":
        printed, error = results.printed.get(index), results.cell_errors.get(index)
        outputs = [_build_stream_output(printed)] if printed else []
        return outputs + ([_build_error_output(f"This cell {error}")] if error else [])
    entry = record.exercises[cell.name]
    text = f"{cell.name}: {entry.status}\n\n{entry.message}".strip()
    if entry.status in (Status.PASSED, NOT_GRADED):
        return [_build_stream_output(text)]
    panels = results.verdicts[cell.name].panels
    return ([_build_picture_output(panels)] if panels else []) + [_build_error_output(text)]


def _build_stream_output(text: str) -> Json:
    return {"output_type": "stream", "name": "stdout", "text": replace_surrogates(text)}


def _build_error_output(text: str) -> Json:
    lines = replace_surrogates(text).splitlines()
    return {"output_type": "error", "ename": "Failed", "evalue": "", "traceback": lines}


def _build_picture_output(panels: Sequence[Panel]) -> Json:
    if id(panels) not in _picture_cache:
        if len(_picture_cache) >= MAX_CACHED_PICTURES:
            del _picture_cache[next(iter(_picture_cache))]
        data, metadata = build_display_data(panels)
        output = {"output_type": "display_data", "data": data, "metadata": metadata}
        _picture_cache[id(panels)] = panels, output
    return _picture_cache[id(panels)][1]
