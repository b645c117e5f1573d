"""What a resubmission does to manual entries and to the earlier total."""

import pytest
from support.classroom import (
    export_column,
    grade_in_process,
    invoke_class_command,
    read_feedback_page,
    set_manual_entries,
    submit_notebook,
)
from support.course import HEIGHT_FOR_WIDTH, build_notebook, needs_sandbox
from support.submissions import BOXES, BOXES_FILE, WRONG_EDGES, write_files

pytestmark = needs_sandbox


def build_report(directory):
    invoke_class_command(directory, "report")
    return (directory / "report.html").read_text()


@pytest.mark.parametrize("route", ["submitted", "import"])
def test_changed_answer_gets_automatic_mark_and_keeps_record(
    class_directory, worker, tmp_path, route
):
    submit_notebook(class_directory, "s1", build_notebook(BOXES, to_edges=WRONG_EDGES))
    grade_in_process(class_directory, worker)
    set_manual_entries(class_directory, "s1", "to_edges", 0.5, "Only the far corner moves.")
    set_manual_entries(class_directory, "s1", "box_of_mask", None, "Neat.", extra_credit=1)
    if route == "import":
        write_files(tmp_path / "download/s1", {BOXES_FILE: build_notebook(BOXES)})
        invoke_class_command(class_directory, "import", 6, tmp_path / "download")
    else:
        submit_notebook(class_directory, "s1", build_notebook(BOXES))
    assert export_column(class_directory) == {"s1": ""}

    note = "resubmitted to_edges, which removed your mark of 0.5 and comment"
    assert f"s1: {note} 'Only the far corner moves.'" in grade_in_process(class_directory, worker)
    assert export_column(class_directory) == {"s1": "18"}
    page = read_feedback_page(class_directory, "s1")
    assert "Neat." in page and "far corner moves" not in page
    assert "attention" not in grade_in_process(class_directory, worker)
    assert note in build_report(class_directory)


def test_manual_mark_survives_reformatting_but_not_fixed_dependency(class_directory, worker):
    wrong = {"rotate90_with_boxes": HEIGHT_FOR_WIDTH}
    submit_notebook(class_directory, "s1", build_notebook(BOXES, **wrong, to_edges=WRONG_EDGES))
    grade_in_process(class_directory, worker)
    for name in ("to_edges", "random_rotate90"):
        set_manual_entries(class_directory, "s1", name, 0.5)
    submit_notebook(class_directory, "s1", build_notebook(BOXES, to_edges=f"{WRONG_EDGES}  # ?\n"))
    summary = grade_in_process(class_directory, worker)
    assert "resubmitted random_rotate90" in summary and "to_edges" not in summary
    assert export_column(class_directory) == {"s1": "16.5"}


def test_blank_resubmission_is_listed_with_earlier_total(class_directory, worker):
    for notebook in (build_notebook(BOXES), b"%PDF", build_notebook(BOXES, solved=False)):
        submit_notebook(class_directory, "s1", notebook)
        summary = grade_in_process(class_directory, worker)
    note = "resubmitted, and has 0 where an earlier submission had 17"
    assert f"Needs your attention:\n    s1: {note}" in summary
    assert export_column(class_directory) == {"s1": "0"}
    assert note in build_report(class_directory)
