"""Parsing and validating a roster."""

import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from augcourse.errors import CourseError
from augcourse.lms.columns import map_columns, score_header
from augcourse.lms.students import StudentInfo, normalize_name
from augcourse.lms.table_reader import read_table
from augcourse.text import pluralize

# The width of the columns in nbgrader's gradebook.
MAX_FIELD_LENGTH = 128
MAX_LISTED_ERRORS = 30
FIELD_LABELS = {
    "id": "id",
    "name": "name",
    "first_name": "first name",
    "last_name": "last name",
    "email": "email",
    "lms_user_id": "LMS id",
}
UNIQUE_FIELDS = ("id", "email", "lms_user_id")
STAFF_ROLES = {"teacher", "noneditingteacher", "instructor", "ta", "teachingassistant", "observer"}
SUMMARY_LABELS = {"total", "totals", "grandtotal", "sum", "count", "average", "mean"}
NULL_VALUES = {"", "-", "–", "—", "n/a", "#n/a", "null", "none", "nan"}

# An id names a directory, and is used in the exchange's file names and globs and formgrader's HTML.
_SAFE_ID = re.compile(r"\w([\w.@-]*\w)?")
_FLOAT_LITERAL = re.compile(r"\d([.,]\d+)?E\+\d+|\d[.,]\d+E\d+|\d+[.,]0+", re.IGNORECASE)
_EMAIL = re.compile(r"(?:mailto:|[^<>]*<)?([^\s@<>,;]+@[^\s@<>,;]+)>?")
# Formgrader's marking page inserts a name as unescaped HTML.
_ANGLE_BRACKETS = str.maketrans("<>", "‹›")


@dataclass(frozen=True)
class RosterOptions:
    """How to read a roster.

    Attributes:
        id_column: The heading of the id column, or None to detect it.
        drop_domain: Whether to remove "@" and what follows it from each id.
        lower_case: Whether to convert each id to lower case.
        sheet: The xlsx sheet to read, or None to detect it.
        encoding: The encoding of a text file, or None to detect it.
    """

    id_column: str | None = None
    drop_domain: bool = False
    lower_case: bool = False
    sheet: str | None = None
    encoding: str | None = None


@dataclass
class Roster:
    """A parsed roster.

    Attributes:
        description: A sentence that names the file and the columns that were used.
        students: The students, by line number.
        guessed_name_lines: The lines whose first and last names were split from one cell by guess.
        skipped_rows: A sentence for each row that does not describe a student.
    """

    description: str
    students: dict[int, StudentInfo] = field(default_factory=dict)
    guessed_name_lines: set[int] = field(default_factory=set)
    skipped_rows: list[str] = field(default_factory=list)


class InvalidRowsError(CourseError):
    """Some rows of a roster are invalid.

    Attributes:
        errors: The reason for each, by line number.
    """

    def __init__(self, roster: Roster, errors: dict[int, str]) -> None:
        self.errors = errors
        lines = [f"line {line_number}: {error}" for line_number, error in errors.items()]
        if omitted := lines[MAX_LISTED_ERRORS:]:
            lines[MAX_LISTED_ERRORS:] = [f"and {len(omitted):,} more"]
        headline = f"{pluralize(len(errors), 'row')} cannot be used, so nothing was changed."
        super().__init__("\n  ".join([f"{headline}\n{roster.description}", *lines]))


def read_roster(path: Path, options: RosterOptions) -> Roster:
    """Reads and validates a roster.

    Args:
        path: A delimited text file or an xlsx.
        options: How to read it.

    Returns:
        The roster, with at least one student.

    Raises:
        InvalidRowsError: If any row is invalid or a duplicate.
        CourseError: If the file cannot be read, or has no id column or no students.
    """
    scorer = partial(score_header, id_column=options.id_column)
    table = read_table(path, scorer, options.sheet, options.encoding)
    if not table.rows:
        raise CourseError(f"{path} needs a header row, with students below it.")
    columns = map_columns(table, options.id_column)
    sources = ", ".join(
        f'{label} from "{table.header[columns.indices[name]]}"'
        for name, label in FIELD_LABELS.items()
        if name in columns.indices
    )
    roster = Roster(f"Read {path.name} ({table.source}): {sources}.")
    errors, first_lines = {}, dict[tuple[str, str], int]()
    for line_number, cells in table.rows:
        if cells == table.header:
            continue
        fields = columns.extract_fields(cells)
        if reason := _find_skip_reason(fields, columns.is_canvas):
            roster.skipped_rows.append(f"Skipped line {line_number}: {reason}.")
            continue
        try:
            if not table.is_workbook and any(cells[len(table.header) :]):
                raise CourseError("it has more cells than there are headings. Is a comma unquoted?")
            roster.students[line_number] = student = _parse_student(fields, options)
            for name in UNIQUE_FIELDS:
                value = getattr(student, name)
                first_line = first_lines.setdefault((name, value.casefold()), line_number)
                if value and first_line < line_number:
                    raise CourseError(
                        f"a duplicate: the {FIELD_LABELS[name]} {value} is also on line {first_line}"
                    )
        except CourseError as error:
            errors[line_number] = str(error)
        if "name" in fields and "," not in fields["name"]:
            roster.guessed_name_lines.add(line_number)
    if errors:
        raise InvalidRowsError(roster, errors)
    if not roster.students:
        raise CourseError(f"{path} has no students in it.")
    return roster


def _find_skip_reason(fields: dict[str, str], is_canvas: bool) -> str | None:
    values = {normalize_name(fields.get(name, "")) for name in FIELD_LABELS} - {""}
    if not values:
        return "it identifies nobody"
    if values == {"pointspossible"}:
        return "the points possible"
    if len(values) == 1 and values <= SUMMARY_LABELS:
        return "a summary row"
    # Canvas generates a long hexadecimal login for the student that its Student View uses.
    is_generated = is_canvas and re.fullmatch("([0-9a-f]{20,})?", fields.get("login", ""))
    if is_generated and normalize_name(" ".join(_split_name(fields))) == "teststudent":
        return "Canvas's test student"
    if normalize_name(fields.get("role", "")) in STAFF_ROLES:
        return f"the role is {fields['role']}"
    return None


def _parse_student(fields: dict[str, str], options: RosterOptions) -> StudentInfo:
    fields = {
        name: "" if name in UNIQUE_FIELDS and value.casefold() in NULL_VALUES else value
        for name, value in fields.items()
    }
    student_id, email, lms_user_id = (fields.get(name, "") for name in UNIQUE_FIELDS)
    if options.drop_domain:
        student_id = student_id.partition("@")[0]
    if options.lower_case:
        student_id = student_id.lower()
    if not student_id:
        raise CourseError("it has no id. Fill it in, or choose another column with --id-column")
    for name, label in FIELD_LABELS.items():
        if len(value := fields.get(name, "")) > MAX_FIELD_LENGTH:
            raise CourseError(f"the {label} is over {MAX_FIELD_LENGTH} characters long")
        if re.search("[\0-\x1f\x7f-\x9f\ufffd]", value):
            raise CourseError(f"the {label} {value!r} has control or undecodable characters")
    for value in (student_id, lms_user_id):
        if _FLOAT_LITERAL.fullmatch(value):
            raise CourseError(
                f"a spreadsheet has converted an id to the number {value}. Download the list again"
            )
    if not _SAFE_ID.fullmatch(student_id) or len(student_id.encode()) > MAX_FIELD_LENGTH:
        raise CourseError(
            f"{student_id!r} cannot be an id. Use letters, digits and _, with . - @ only between them"
        )
    match = _EMAIL.fullmatch(email)
    if email and not match:
        raise CourseError(f"{email!r} is not an email address")
    first_name, last_name = (name.translate(_ANGLE_BRACKETS) for name in _split_name(fields))
    return StudentInfo(student_id, first_name, last_name, match[1] if match else "", lms_user_id)


def _split_name(fields: dict[str, str]) -> tuple[str, str]:
    if "name" not in fields:
        return fields.get("first_name", ""), fields.get("last_name", "")
    if "," in fields["name"]:
        last_name, _, first_name = fields["name"].partition(",")
    else:
        first_name, _, last_name = fields["name"].rpartition(" ")
    return first_name.strip(), last_name.strip()
