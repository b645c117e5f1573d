"""A student's feedback page."""

from itertools import groupby
from textwrap import dedent

from augcourse.checking.verdict import Status
from augcourse.classroom.graded_notebook import Json, get_original_source
from augcourse.classroom.marks import Marks
from augcourse.classroom.pages import find_picture, render_template
from augcourse.classroom.record import Record
from augcourse.notebooks.outline import Outline

# The others read the same as in a notebook.
STATUS_LABELS = {Status.WRONG: "incorrect"}


def render_feedback_page(
    student: str, record: Record, notebook: Json, marks: Marks, outline: Outline
) -> str:
    """Render the feedback for one submission, with its exercises in notebook order.

    Args:
        student: The student's id.
        record: The submission's record.
        notebook: The graded notebook, which supplies the answers, errors and pictures.
        marks: The submission's marks in the gradebook.
        outline: The text of the lesson, as it was released.

    Returns:
        A self-contained HTML page with no script.
    """
    comments, rows = dict(marks.comments), []
    for mark in marks.marks:
        entry = record.exercises.get(mark.name)
        rows.append(
            {
                "mark": mark,
                "entry": entry,
                "comment": comments.get(mark.name),
                "blocks": _split_message(entry.message if entry else ""),
                **extract_answer(notebook, mark.name),
            }
        )
    rows.sort(key=lambda row: row["index"])
    return render_template(
        "feedback.html.j2",
        student=student,
        record=record,
        marks=marks,
        rows=rows,
        outline=outline,
        status_labels=STATUS_LABELS,
    )


def _split_message(message: str) -> list[tuple[bool, str]]:
    """Return (is preformatted, text) blocks. A verdict indents its evidence, and not its prose."""
    return [
        (is_indented, dedent("\n".join(lines)))
        for paragraph in message.split("\n\n")
        for is_indented, lines in groupby(paragraph.splitlines(), lambda line: line[:1].isspace())
    ]


def extract_answer(notebook: Json, name: str) -> Json:
    """Extract all that a feedback page shows from a graded notebook for one answer.

    Args:
        notebook: The graded notebook.
        name: The exercise's or written answer's name.

    Returns:
        The "index" of its cell, which is the cell count if it has none; its source, as "answer";
        the "errors" that it raised; and the "picture" of its check.
    """
    cells = {cell["id"]: cell for cell in notebook["cells"]}
    outputs = cells.get(name, {}).get("outputs", [])
    return {
        "index": [*cells, name].index(name),
        "answer": get_original_source(cells[name]) if name in cells else "",
        "errors": ["\n".join(output["traceback"]) for output in outputs if "traceback" in output],
        "picture": find_picture(notebook, name),
    }
