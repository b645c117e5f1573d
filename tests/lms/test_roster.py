"""`augcourse class roster`."""

import csv
import io
import zipfile
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.classroom import import_roster, invoke_class_command, open_gradebook

from augcourse.archives import DamagedArchiveError, LimitExceededError
from augcourse.errors import CourseError
from augcourse.lms import limits
from augcourse.lms.roster import InvalidRowsError, RosterOptions, read_roster
from augcourse.lms.students import StudentInfo

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (81),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,10.00,(read only)
"de la Pruéba, Alfa",501,0012,alfa,Lab 1,7.00,70
"Sample, Jr., Bravo",502,0013,bravo,Lab 1,,
"Student, Test",599,,0123456789abcdef0123456789abcdef01234567,Lab 1,,
"""
WORKSHEET = """\
Identifier,"Full name","Email address",Status,Grade
"Participant 71","Alfa de la Pruéba",alfa@example.edu,Submitted,
"""
FOUR_VALID_LINES = 'login,name,email\n\nalfa,"Two\nLines",alfa@example.edu\n'
PLAIN = [["Username", "First name", "Last name"], ["007", "Älfa", "O’Tést, Jr."], ["b", "Ç", "Øß"]]


@pytest.fixture
def parse_roster(tmp_path):
    def parse_roster(content, **options):
        path = tmp_path / "roster"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_roster(path, RosterOptions(**options)).students.values())

    return parse_roster


def format_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def build_workbook(**sheets):
    """A cell is a value, or a value and its number format."""
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row_number, row in enumerate(rows, 1):
            for column, cell in enumerate(row, 1):
                value, number_format = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.cell(row_number, column, value).number_format = number_format
    workbook.save(content)
    return content.getvalue()


def load_students(directory):
    with open_gradebook(directory) as gradebook:
        return {
            s.id: (s.first_name, s.last_name, s.email, s.lms_user_id) for s in gradebook.students
        }


def test_read_roster_parses_canvas_export(parse_roster):
    assert parse_roster(CANVAS) == [
        StudentInfo("alfa", "Alfa", "de la Pruéba", "", "501"),
        StudentInfo("bravo", "Jr., Bravo", "Sample", "", "502"),
    ]
    assert [student.id for student in parse_roster(CANVAS, id_column="sis user id")] == [
        "0012",
        "0013",
    ]


def test_read_roster_ignores_moodle_participant_number(parse_roster):
    address = "alfa@example.edu"
    assert parse_roster(WORKSHEET) == [StudentInfo(address, "Alfa de la", "Pruéba", address, "")]
    assert parse_roster(WORKSHEET, drop_domain=True)[0].id == "alfa"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("First name,Surname,ID number,Email address\nA,T,,a@x.edu", ("a@x.edu", "A", "T")),
        ("First name,Last name,ID number,Email address\nA,T,09,a@x.edu", ("09", "A", "T")),
        ('"Last Name"\t"First Name"\t"Username"\t"Student ID"\nT\tA\ta\t09', ("a", "A", "T")),
        ("Name;Vorname;Matrikelnummer\nT;A;09", ("09", "A", "T")),
        ("STUDENT_ID , given-name , Family Name (legal)\n 09 , A , T ", ("09", "A", "T")),
        ('id,name\n"=""09""","T, A" \n', ("09", "A", "T")),
        ("id,name\n'09,A T\nid,name\nTotal,\n", ("09", "A", "T")),
        ("login,name,role\na,A T,Student\nz,Z T,Teacher", ("a", "A", "T")),
        ("login\ra\r", ("a", "", "")),
        ("sep=\r\nid;name\r\na;A T", ("a", "A", "T")),
        ('"sep="\nid;name\na;A T', ("a", "A", "T")),
    ],
)
def test_read_roster_recognizes_heading_and_cell_variants(parse_roster, text, expected):
    assert [(s.id, s.first_name, s.last_name) for s in parse_roster(text)] == [expected]
    # Only Canvas's own id may be exported to Canvas, which would match any other to the wrong user.
    assert parse_roster(text)[0].lms_user_id == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("preamble", ["", "sep={}\r\n", "Students, autumn; by name\r\n\r\n"])
def test_read_roster_detects_delimiter_encoding_and_header(
    parse_roster, encoding, delimiter, preamble
):
    text = preamble.format(delimiter) + format_csv([*PLAIN[:2], [], ["", ""], PLAIN[2]], delimiter)
    assert parse_roster(text.encode(encoding)) == [StudentInfo(*row) for row in PLAIN[1:]]


@given(
    name=st.from_regex(r"[A-ZÉÖÅØ][a-z]{1,3}[éèüñçøßãíšž][a-z]{0,3}", fullmatch=True),
    encoding=st.sampled_from(["utf-8", "cp1252", "utf-16"]),
)
def test_read_roster_decodes_accents_in_short_file(tmp_path_factory, name, encoding):
    path = tmp_path_factory.getbasetemp() / "short.csv"
    path.write_bytes(f"id,surname\na,{name}\n".encode(encoding))
    assert read_roster(path, RosterOptions()).students[2].last_name == name


def test_read_roster_decodes_other_scripts(parse_roster):
    for name in ("Тестов", "测试", "Łóżko", "Thử Nghiệm", "نموذج"):
        assert parse_roster(f"id,surname\na,{name}")[0].last_name == name
    assert (
        parse_roster("id,surname\na,Łóżko".encode("cp1250"), encoding="windows-1250")[0].last_name
        == "Łóżko"
    )


def test_read_roster_applies_xlsx_number_formats(parse_roster):
    ids = [(42, "00000"), (123456, "0000"), (7, '"S"000'), (12345, r"000\-000"), 99.0, "007"]
    rows = [["Class list"], [], [None, "Student ID"], *([None, cell] for cell in ids)]
    students = parse_roster(
        build_workbook(Notes=[["Room 4"]], List=[*rows, [None, (123456789, "0.00E+00")]])
    )
    assert [student.id for student in students] == [
        *("00042", "123456", "S007", "012-345", "99", "007", "123456789")
    ]


def test_read_roster_rejects_ambiguous_sheet_and_converted_ids(parse_roster):
    content = build_workbook(A=[["id"], ["a"]], B=[["id"], ["b"]])
    with pytest.raises(CourseError, match="several sheets: A, B"):
        parse_roster(content)
    assert parse_roster(content, sheet="B")[0].id == "b"
    with pytest.raises(InvalidRowsError) as error:
        parse_roster(
            build_workbook(A=[["id"], [123456789012345678], [(datetime(2027, 3, 1), "d-mmm")]])
        )
    assert "1.23E+17" in error.value.errors[2]
    assert "cannot be an id" in error.value.errors[3]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("ALFA,X,", "the id ALFA is also on line 3"),
        ("b,X,Alfa@example.edu", "the email Alfa@example.edu is also on line 3"),
        (",X,", "no id"),
        ("1.23E+08,X,", "converted an id to the number 1.23E+08"),
        ('"1,23E+08",X,', "converted an id"),
        ("b,Sample, Jr.,b@example.edu", "more cells"),
        ("b,X,Sample", "not an email address"),
        (f"b,{'x' * 200},", "over 128"),
        ("b,\x1b[2J,", "control or undecodable"),
        *(
            (f"{invalid_id},X,", "cannot be an id")
            for invalid_id in ("..", "../b", "a/b", "a+b", "a*", "-b")
        ),
        *(
            (f"{invalid_id},X,", "cannot be an id")
            for invalid_id in (".b", "a b", "a\\b", "<b>", "a[1]")
        ),
    ],
)
def test_read_roster_reports_invalid_row_by_line(parse_roster, row, expected):
    with pytest.raises(InvalidRowsError) as error:
        parse_roster(f"{FOUR_VALID_LINES}{row}\n")
    assert error.value.errors.keys() == {5}
    assert expected in error.value.errors[5]


def test_read_roster_reports_unclosed_quote_by_line(parse_roster):
    with pytest.raises(CourseError, match="line 5: a quotation mark"):
        parse_roster(f'{FOUR_VALID_LINES}b,"X,\nc,Y,\n')


def test_invalid_rows_error_truncates_long_list(parse_roster):
    with pytest.raises(InvalidRowsError) as error:
        parse_roster("id\n" + "a\n" * 33)
    lines = str(error.value).splitlines()
    assert len(lines) == 33
    assert [*lines[:3], lines[-1]] == [
        "32 rows cannot be used, so nothing was changed.",
        'Read roster (utf-8): id from "id".',
        "  line 3: a duplicate: the id a is also on line 2",
        "  and 2 more",
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", "empty"),
        (b"login,name\n", "students below"),
        (b"a,Alfa\nb,Bravo\n", "--id-column"),
        (b"id,id\na,b\n", "Two columns"),
        (b"\xd0\xcf\x11\xe0...", "legacy .xls"),
        (bytes(range(256)), "cannot be read as text"),
        (b"id\n" + b"a\n" * (limits.MAX_TABLE_ROWS + 1), "over 50,000 rows"),
    ],
    ids=range(7),
)
def test_read_roster_rejects_invalid_file(parse_roster, content, expected):
    with pytest.raises(CourseError, match=expected):
        parse_roster(content)


def test_read_roster_rejects_damaged_xlsx(parse_roster):
    with pytest.raises(DamagedArchiveError):
        parse_roster(b"PK\x03\x04...")


def test_read_roster_rejects_oversized_xlsx(parse_roster, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TABLE_MEGABYTES", 1)
    content = io.BytesIO(build_workbook(A=[["id"], ["a"]]))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(6_000_000))
    with pytest.raises(LimitExceededError, match="over 5 MB"):
        parse_roster(content.getvalue())


def test_read_roster_replaces_angle_brackets_in_names(parse_roster):
    assert (
        parse_roster("id,surname\na,<img src=x onerror=f()>")[0].last_name
        == "‹img src=x onerror=f()›"
    )


@pytest.mark.slow
def test_roster_command_preserves_data_on_reimport(class_directory):
    assert "2 new" in import_roster(class_directory, CANVAS, "--dry-run")
    assert load_students(class_directory) == {}
    output = import_roster(class_directory, CANVAS)
    assert 'id from "SIS Login ID"' in output and "test student" in output
    with open_gradebook(class_directory) as gradebook, gradebook.db.no_autoflush:
        gradebook.add_submission("06_boxes", "bravo").notebooks[0].grades[0].manual_score = 1

    output = import_roster(class_directory, WORKSHEET, "--drop-domain")
    assert "0 new, 1 updated" in output and "Kept 1 student not in this file: bravo" in output
    assert "2 unchanged" in import_roster(class_directory, CANVAS.replace("alfa", "ALFA"))
    assert load_students(class_directory) == {
        "alfa": ("Alfa", "de la Pruéba", "alfa@example.edu", "501"),
        "bravo": ("Jr., Bravo", "Sample", None, "502"),
    }
    with open_gradebook(class_directory) as gradebook:
        assert gradebook.find_submission("06_boxes", "bravo").score == 1


@pytest.mark.slow
def test_roster_command_changes_nothing_on_error(class_directory):
    import_roster(class_directory, "id,name,email\n007,A T,a@example.edu")
    before = load_students(class_directory)
    for rows, expected in [
        ("c,C T,\nc,C T,", "line 4: a duplicate"),
        ("a,A T,a@example.edu", "line 3: a has the same email as 007"),
        ("c,A T,a@example.edu\n007,C T,c@example.edu", "line 3: c has the same email as 007"),
        ("7,A T,", "line 3: 7 has the same id but for leading zeros as 007"),
    ]:
        assert expected in import_roster(
            class_directory, f"id,name,email\nb,B T,\n{rows}", fails=True
        )
    assert "\x1b" not in import_roster(class_directory, "\x1b]0;x\x07,b\n1,2", fails=True)
    assert load_students(class_directory) == before
    assert "not a class " in invoke_class_command(
        class_directory.parent, "roster", class_directory / "roster.csv", fails=True
    )
