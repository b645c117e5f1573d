"""`augcourse class export`."""

import csv
import io
import shutil
from contextlib import chdir
from datetime import datetime, timedelta

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.classroom import (
    export_column,
    grade_in_process,
    import_roster,
    invoke_class_command,
    open_gradebook,
    parse_feedback_total,
    read_feedback_page,
    run_nbgrader,
    set_manual_entries,
    submit_notebook,
)
from support.course import build_notebook, needs_sandbox
from support.submissions import BOXES, write_files

from augcourse.classroom.staleness import BlankReason
from augcourse.classroom.store import open_store
from augcourse.lms.table_writer import encode_csv
from augcourse.lms.totals import compute_totals

DUE_DATE = datetime(2027, 3, 1)
LATE_TIMESTAMP = DUE_DATE + timedelta(hours=1)
# A test cell's auto_score, manual_score and extra_credit, then a written answer's manual_score.
SCORES = {
    "007": (2, None, None, 3),
    "zero": (0, None, None, 0),
    "overridden": (0, 1.5, 0.25, 3),
    "late": (2, None, None, 3),
    "extended": (2, None, None, 3),
    "unmarked": (2, None, None, None),
    "ungraded": (None, None, None, 3),
    "resubmitted": (2, None, None, 3),
}
EXPECTED_TOTALS = {"007": 5, "zero": 0, "overridden": 4.75, "late": 4}
FORMULA = '=HYPERLINK("x","y")'


@pytest.fixture(scope="module")
def marked_class(class_template, tmp_path_factory):
    """A class with one plain nbgrader assignment, `essay`."""
    directory = shutil.copytree(class_template, tmp_path_factory.mktemp("marked_class") / "class")
    with open_gradebook(directory) as gradebook, gradebook.db.no_autoflush:
        gradebook.add_assignment("essay", duedate=DUE_DATE)
        gradebook.add_notebook("n", "essay")
        gradebook.add_grade_cell("test", "n", "essay", max_score=2, cell_type="code")
        gradebook.add_grade_cell("why", "n", "essay", max_score=3, cell_type="markdown")
        gradebook.add_solution_cell("why", "n", "essay")
        gradebook.add_student("007", first_name="Älfa, Jr.", last_name=FORMULA, lms_user_id="501")
        gradebook.add_student("absent", first_name="Same", last_name="Name")
        gradebook.add_student("zero", first_name="Same", last_name="Name")
        for student, scores in SCORES.items():
            gradebook.update_or_create_student(student)
            notebook = gradebook.add_submission(
                "essay", student, timestamp=LATE_TIMESTAMP
            ).notebooks[0]
            test_grade, essay_grade = sorted(notebook.grades, key=lambda grade: grade.name)
            test_grade.auto_score, test_grade.manual_score, test_grade.extra_credit = scores[:3]
            essay_grade.manual_score = scores[3]
            notebook.late_submission_penalty = 1 if student in ("late", "extended") else None
            for step in ("submitted", "autograded"):
                write_files(
                    directory / step / student / "essay",
                    {"timestamp.txt": str(LATE_TIMESTAMP).encode()},
                )
        gradebook.find_submission("essay", "extended").extension = timedelta(days=1)
    write_files(directory / "submitted" / "resubmitted" / "essay", {"timestamp.txt": b"2027-04-01"})
    write_files(directory / "submitted" / "pending" / "essay", {"n.ipynb": b""})
    return directory


def read_csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.slow
def test_compute_totals_gives_reason_for_each_blank(marked_class):
    with chdir(marked_class), open_store() as store:
        actual = compute_totals(store, store.gradebook.find_assignment("essay"))
    assert {id_: marks.total for id_, marks in actual.final_marks.items()} == EXPECTED_TOTALS
    assert actual.blank_reasons == {
        "pending": BlankReason.PENDING,
        "extended": BlankReason.STALE,
        "resubmitted": BlankReason.STALE,
        "ungraded": BlankReason.NOT_GRADED,
        "unmarked": BlankReason.NEEDS_MANUAL_GRADE,
    }


@pytest.mark.slow
def test_export_writes_only_final_totals(marked_class, tmp_path):
    output = invoke_class_command(marked_class, "export", tmp_path / "marks.csv")
    header, *rows = read_csv_rows(tmp_path / "marks.csv")
    assert header[-1] == "essay (out of 5)" and any(BOXES in heading for heading in header)
    assert sorted(row[0] for row in rows) == sorted([*SCORES, "absent", "pending"])
    assert {row[0]: float(row[-1]) for row in rows if row[-1]} == EXPECTED_TOTALS
    assert not any(mark for row in rows for mark in row[4:-1])
    assert ["007", f"'{FORMULA}", "Älfa, Jr."] in [row[:3] for row in rows]
    assert (tmp_path / "marks.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    for line in (
        "essay: 4 marks, 6 blank.",
        "1 not submitted: absent",
        "1 submitted but not yet graded: pending",
        "2 changed since grading: extended, resubmitted",
        "1 not graded, wholly or partly: ungraded",
        "1 with a written answer to mark: unmarked",
        "For Excel, export to .xlsx",
    ):
        assert line in output


@pytest.mark.slow
def test_export_xlsx_stores_strings_as_text_cells(marked_class, tmp_path):
    invoke_class_command(marked_class, "export", tmp_path / "marks.XLSX", "--lesson", "essay")
    _, *rows = openpyxl.load_workbook(tmp_path / "marks.XLSX").active.iter_rows(max_col=5)
    assert {
        row[0].value: row[4].value for row in rows if row[4].value is not None
    } == EXPECTED_TOTALS
    row = next(row for row in rows if row[0].value == "007")
    assert [(cell.value, cell.data_type) for cell in row[1:3]] == [
        (FORMULA, "s"),
        ("Älfa, Jr.", "s"),
    ]


@pytest.mark.slow
def test_export_lms_layouts_match_import_formats(marked_class, tmp_path):
    path = tmp_path / "marks.csv"
    invoke_class_command(marked_class, "export", path, "--layout", "canvas")
    header, points, *rows = read_csv_rows(path)
    assert header == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "essay"]
    assert points == ["Points Possible", "", "", "", "", "5"]
    assert [f"'{FORMULA}, Älfa, Jr.", "501", "", "007", "", "5"] in rows
    assert ["Name, Same (absent)", "", "", "absent", "", ""] in rows

    invoke_class_command(marked_class, "export", path, "--layout", "moodle")
    header, *rows = read_csv_rows(path)
    assert header == ["Username", "Email address", "First name", "Last name", "essay"]
    assert {row[0]: float(row[4]) for row in rows if row[4] != "-"} == EXPECTED_TOTALS
    assert "no final mark" in invoke_class_command(
        marked_class, "export", path, "--layout", "moodle", "--lesson", 6, fails=True
    )
    assert "end in .csv" in invoke_class_command(
        marked_class, "export", "x.xlsx", "--layout", "canvas", fails=True
    )


@pytest.mark.slow
@needs_sandbox
def test_export_total_equals_feedback_total(class_directory, worker):
    import_roster(class_directory, "id\na\nb")
    submit_notebook(class_directory, "a", build_notebook(BOXES))
    grade_in_process(class_directory, worker)
    set_manual_entries(class_directory, "a", "to_edges", 0.5, extra_credit=0.1)
    grade_in_process(class_directory, worker)
    assert export_column(class_directory) == {"a": "16.6", "b": ""}
    assert parse_feedback_total(read_feedback_page(class_directory, "a")) == (16.6, 17)


@needs_sandbox
def test_export_adds_comments_as_text(class_directory, worker):
    for student in "ab":
        submit_notebook(class_directory, student, build_notebook(BOXES))
    grade_in_process(class_directory, worker)
    set_manual_entries(class_directory, "a", "to_edges", comment="Good;=1+1\n**work**")
    set_manual_entries(class_directory, "a", "box_of_mask", comment="Neat, é")
    arguments = ("export", "marks.csv", "--comments", "--lesson", 6, "--layout")
    for layout in ("plain", "moodle"):
        invoke_class_command(class_directory, *arguments, layout)
        assert [row[5] for row in read_csv_rows(class_directory / "marks.csv")] == [
            f"{BOXES} comments",
            "box_of_mask: Neat, é | to_edges: Good;'=1+1 **work**",
            "",
        ]
    assert "--comments" in invoke_class_command(class_directory, *arguments, "canvas", fails=True)


@pytest.mark.slow
def test_nbgrader_export_leaves_unfinished_marks_blank(marked_class, tmp_path):
    output = run_nbgrader(marked_class, "export", "--to", tmp_path / "grades.csv")
    with (tmp_path / "grades.csv").open(encoding="utf-8") as file:
        rows = {r["student_id"]: r for r in csv.DictReader(file) if r["assignment"] == "essay"}
    scores = {student: float(row["score"]) for student, row in rows.items() if row["score"]}
    assert scores == EXPECTED_TOTALS | {"absent": 0}
    assert (rows["007"]["first_name"], rows["007"]["last_name"]) == ("Älfa, Jr.", f"'{FORMULA}")
    assert (rows["late"]["raw_score"], rows["late"]["late_submission_penalty"]) == ("5", "1")
    assert "not graded, wholly or partly: ungraded" in output


@pytest.mark.slow
def test_export_overwrites_only_unedited_export(marked_class, tmp_path):
    path = tmp_path / "marks.csv"
    invoke_class_command(marked_class, "export", path)
    invoke_class_command(marked_class, "export", path)
    edited = path.read_bytes() + b"an instructor's note"
    path.write_bytes(edited)
    assert "not an unedited export" in invoke_class_command(
        marked_class, "export", path, fails=True
    )
    assert "must end in" in invoke_class_command(
        marked_class, "export", "gradebook.db", "--force", fails=True
    )
    assert path.read_bytes() == edited
    invoke_class_command(marked_class, "export", path, "--force")
    assert path.read_bytes() != edited


@given(st.text('=+-@;," \t\r\na1', max_size=8))
def test_encode_csv_escapes_formulas_for_either_delimiter(name):
    text = encode_csv([["id", f"{name}x"]]).decode("utf-8-sig")
    for delimiter in ",;":
        (cells,) = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
