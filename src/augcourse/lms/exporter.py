"""`augcourse class export`: writing the marks to a file, with the reason for each blank."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from augcourse.classroom.store import Store
from augcourse.errors import CourseError
from augcourse.files import write_bytes_atomic
from augcourse.lms.enrolment import load_students
from augcourse.lms.students import StudentInfo, abbreviate_list, normalize_name
from augcourse.lms.table_writer import CellValue, Rows, encode_csv, encode_xlsx
from augcourse.lms.totals import AssignmentTotals, compute_totals
from augcourse.text import pluralize

# The hash of each exported file. Headings cannot distinguish one from a roster or an edited copy.
EXPORT_HASHES_FILE = ".augcourse-exported"


def export_marks(
    store: Store, path: Path, layout: str, lessons: Sequence[str], force: bool, comments: bool
) -> list[str]:
    """Writes each student's totals atomically. A total that is not final is blank.

    Args:
        store: The class, whose lock the caller must hold.
        path: The output file: xlsx if that is its suffix, and otherwise CSV.
        layout: A key of `LAYOUTS`. All but "plain" omit assignments that have no final total.
        lessons: Assignment names or lesson numbers. If empty, every assignment is exported.
        force: Whether to overwrite a file that is not an unedited export of this class.
        comments: Whether to add a column of the instructor's comments for each assignment.

    Returns:
        The lines of a summary.

    Raises:
        CourseError: If `path` may not be overwritten, a lesson is unknown, or there is nothing to
            export.
    """
    hashes_path = Path(store.directory.root, EXPORT_HASHES_FILE)
    hashes = hashes_path.read_text("ascii", "replace").split() if hashes_path.exists() else []
    may_overwrite = force or (path.is_file() and _hash_file(path) in hashes)
    if path.exists(follow_symlinks=False) and not may_overwrite:
        raise CourseError(
            f"{path} exists, and is not an unedited export of this class. "
            "Choose another name, or overwrite it with --force."
        )
    assignments = {assignment.name: assignment for assignment in store.gradebook.assignments}
    names = {name if name in assignments else store.resolve_lesson(name) for name in lessons}
    columns = [compute_totals(store, assignments[name]) for name in sorted(names or assignments)]

    known = load_students(
        store.gradebook, (id_ for c in columns for id_ in (*c.final_marks, *c.blank_reasons))
    )
    excluded_ids = store.directory.student_id_exclude.split(",")
    students = [student for student in known.values() if student.id not in excluded_ids]
    students.sort(key=lambda s: (normalize_name(s.last_name), normalize_name(s.first_name), s.id))
    if not students:
        raise CourseError("The class has no students yet, so there is nothing to export.")
    unsubmitted = [c.name for c in columns if not (c.final_marks or c.blank_reasons)]
    ids = [student.id for student in students]
    lines = [line for c in columns if c.name not in unsubmitted for line in c.format_summary(ids)]
    notes = [f"Nobody has submitted {abbreviate_list(unsubmitted)}."] if unsubmitted else []
    is_xlsx = path.suffix.lower() == ".xlsx"
    if layout != "plain":
        # An empty column would create an assignment in the LMS, or clear the marks of one.
        columns = [c for c in columns if c.final_marks]
        if not columns:
            raise CourseError("\n".join(["There is no final mark to export yet.", *lines]))
        notes.append("Assignments with no marks are omitted. A blank clears a mark in the LMS.")
    elif not is_xlsx and any(re.fullmatch(r"0\d+|\d{12,}|\d+[eE]\d+", s.id) for s in students):
        notes.append("Excel would change ids that look like numbers. For Excel, export to .xlsx.")

    rows = LAYOUTS[layout](students, columns)
    if comments:
        rows[0] += [f"{column.name} comments" for column in columns]
        for row, student in zip(rows[1:], students, strict=True):
            row += [_format_comments(column, student) for column in columns]
    write_bytes_atomic(path, encode_xlsx(rows) if is_xlsx else encode_csv(rows))
    # A read-only class can be exported. Overwriting that export then needs --force.
    with suppress(OSError):
        write_bytes_atomic(
            hashes_path, "\n".join(dict.fromkeys([*hashes, _hash_file(path)])).encode()
        )
    counts = f"{pluralize(len(students), 'student')}, {pluralize(len(columns), 'assignment')}"
    return [f"Wrote {path}: {counts}.", *lines, *notes]


def _build_plain_rows(students: list[StudentInfo], columns: list[AssignmentTotals]) -> Rows:
    """Returns a header and a row per student, for reading in a spreadsheet."""
    headings = [f"{column.name} (out of {column.max_score:g})" for column in columns]
    return [
        ["Student ID", "Last name", "First name", "Email", *headings],
        *([s.id, s.last_name, s.first_name, s.email, *_get_totals(s, columns)] for s in students),
    ]


def _build_canvas_rows(students: list[StudentInfo], columns: list[AssignmentTotals]) -> Rows:
    """Returns a header, the points possible and a row per student, for Canvas's import."""
    name_counts = Counter(key for student in students for key in student.name_keys)

    def format_name(student: StudentInfo) -> str:
        name = ", ".join(filter(None, (student.last_name, student.first_name))) or student.id
        # If neither the id nor the login matches, Canvas uses the first student with this name.
        is_shared = any(name_counts[key] > 1 for key in student.name_keys)
        return f"{name} ({student.id})" if is_shared and not student.lms_user_id else name

    return [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *(c.name for c in columns)],
        ["Points Possible", "", "", "", "", *(column.max_score for column in columns)],
        *(
            [format_name(s), s.lms_user_id, "", s.id, "", *_get_totals(s, columns)]
            for s in students
        ),
    ]


def _build_moodle_rows(students: list[StudentInfo], columns: list[AssignmentTotals]) -> Rows:
    """Returns a header and a row per student, for Moodle's import."""
    # For a new grade item, Moodle accepts only a dash as "no grade".
    return [
        ["Username", "Email address", "First name", "Last name", *(c.name for c in columns)],
        *(
            [s.id, s.email, s.first_name, s.last_name, *_get_totals(s, columns, "-")]
            for s in students
        ),
    ]


LAYOUTS = {"plain": _build_plain_rows, "canvas": _build_canvas_rows, "moodle": _build_moodle_rows}


def _get_totals(
    student: StudentInfo, columns: list[AssignmentTotals], blank: str = ""
) -> list[CellValue]:
    marks = [column.final_marks.get(student.id) for column in columns]
    return [item.total if item else blank for item in marks]


def _format_comments(column: AssignmentTotals, student: StudentInfo) -> str:
    marks = column.final_marks.get(student.id)
    return " | ".join(f"{name}: {text}" for name, text in marks.comments) if marks else ""


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
