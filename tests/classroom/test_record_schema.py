"""Reading and writing records, and how commands handle a malformed one."""

import json
import tarfile
from dataclasses import fields

import pytest
from support.classroom import (
    export_column,
    invoke_class_command,
    open_gradebook,
    parse_grading_counts,
    read_auto_scores,
    run_grade_command,
)
from support.course import ROOT, needs_sandbox
from support.submissions import BOXES

from augcourse.checking.verdict import MissedQuestion
from augcourse.classroom.record import FORMAT, ExerciseEntry, Record
from augcourse.classroom.record_schema import (
    SCHEMA,
    MalformedRecordError,
    load_record,
    write_record,
)
from augcourse.errors import CourseError

ENTRY = {"status": "not yet", "mistake": "off_by_one", "message": "Off by one."}
STORED = {
    "format": 2,
    "submission": "aa",
    "checks": "bb",
    "problem": None,
    "repairs": ["renamed"],
    "exercises": {"crop": ENTRY},
    "written": {"essay": False},
    "page": "cc",
    "kept": ["flip"],
}


@pytest.fixture
def load_json(tmp_path):
    def load(content):
        path = tmp_path / "record.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return load_record(path)

    return load


@pytest.fixture
def stored_class(tmp_path):
    """A class that augcourse 0.3.0 graded."""
    with tarfile.open(ROOT / "tests/stored/format_2.tar.xz") as archive:
        archive.extractall(tmp_path)
    return tmp_path / "class"


def corrupt_record(class_directory, student):
    path = class_directory / "autograded" / student / BOXES / f"{BOXES}.augcourse.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"repairs": 3}))
    return path


def remove_key(mapping, key):
    return {name: value for name, value in mapping.items() if name != key}


@pytest.mark.parametrize("record_type", SCHEMA)
def test_schema_covers_every_field(record_type):
    attributes = [attribute for attribute, _ in SCHEMA[record_type].values()]
    assert sorted(attributes) == sorted(field.name for field in fields(record_type))


def test_load_record_maps_keys_to_fields(load_json):
    entry = ExerciseEntry("not yet", "off_by_one", "Off by one.")
    expected = Record(
        "aa", "bb", None, ["renamed"], {"crop": entry}, {"essay": False}, "cc", ["flip"]
    )
    assert load_json(STORED) == load_json(STORED | {"unknown": 1}) == expected


def test_load_record_reads_format_1_without_kept(load_json):
    assert load_json(remove_key(STORED, "kept") | {"format": 1}) == load_json(STORED | {"kept": []})


def test_load_record_returns_none_for_missing_file(tmp_path):
    assert load_record(tmp_path / "missing.json") is None


def test_write_record_keeps_released_keys_and_values(stored_class, tmp_path):
    paths = list(stored_class.glob("autograded/*/*/*.augcourse.json"))
    assert len(paths) == 7
    for path in paths:
        write_record(tmp_path / "copy.json", load_record(path))
        assert load_record(tmp_path / "copy.json") == load_record(path)
        old, new = (json.loads(p.read_bytes()) for p in (path, tmp_path / "copy.json"))
        for name, entry in old.pop("exercises").items():
            assert entry.items() <= new["exercises"][name].items()
        assert (old | {"format": FORMAT}).items() <= new.items()


def test_load_record_migrates_quiz_message_to_missed_questions(load_json):
    message = "2 of 4 right.\n\nQuestion 1, not (a). Too\nsmall.\n\nQuestion 3, not (c). No."
    entry = load_json(STORED | {"exercises": {"q": ENTRY | {"message": message}}}).exercises["q"]
    expected = [MissedQuestion("1", "a", "Too small."), MissedQuestion("3", "c", "No.")]
    assert (entry.missed_questions, entry.credit) == (expected, 0)


@pytest.mark.parametrize(
    ("content", "key"),
    [
        *((content, "") for content in (b"", b'{"format": 2', b"\xff", b"null", b"[]")),
        pytest.param(b"[" * 1_000_000, "", id="deeply_nested"),
        *((remove_key(STORED, key), key) for key in STORED),
        *((STORED | {key: 0.5}, key) for key in STORED),
        *(
            (STORED | {"exercises": {"crop": remove_key(ENTRY, k)}}, f"exercises.crop.{k}")
            for k in ENTRY
        ),
        *(
            (STORED | {"exercises": {"crop": ENTRY | {k: []}}}, f"exercises.crop.{k}")
            for k in ENTRY
        ),
        (STORED | {"exercises": {"crop": ENTRY | {"status": "good"}}}, "exercises.crop.status"),
        (STORED | {"exercises": {"crop": None}}, "exercises.crop"),
        (STORED | {"format": 0}, "format"),
        (STORED | {"format": "2"}, "format"),
        (STORED | {"repairs": ["renamed", 1]}, "repairs.1"),
        (STORED | {"written": {"essay": 0}}, "written.essay"),
    ],
)
def test_load_record_raises_with_path_and_key(load_json, tmp_path, content, key):
    with pytest.raises(MalformedRecordError) as caught:
        load_json(content)
    assert (caught.value.path, caught.value.key) == (tmp_path / "record.json", key)


def test_malformed_record_message_names_file_key_constraint_and_value(load_json, tmp_path):
    with pytest.raises(MalformedRecordError) as caught:
        load_json(STORED | {"problem": 3})
    assert str(caught.value) == (
        f"{tmp_path / 'record.json'} is malformed: `problem` must have type str | None, got 3"
    )


def test_newer_format_is_not_treated_as_malformed(load_json):
    with pytest.raises(CourseError) as caught:
        load_json({"format": FORMAT + 1})
    assert not isinstance(caught.value, MalformedRecordError)


def test_export_and_report_warn_of_malformed_record_and_omit_its_marks(stored_class):
    expected = export_column(stored_class) | {"wrong": ""}
    path = corrupt_record(stored_class, "wrong")
    for arguments in (["export", "after.csv"], ["report"]):
        output = invoke_class_command(stored_class, *arguments)
        assert output.count(f"WARNING: {path} is malformed: `repairs`") == 1
    assert export_column(stored_class) == expected
    assert (stored_class / "report.html").exists()


@pytest.mark.slow
@needs_sandbox
def test_grade_replaces_malformed_records_and_reports_lowered_marks(stored_class):
    expected_scores = read_auto_scores(stored_class)
    paths = [corrupt_record(stored_class, student) for student in ("right", "wrong")]
    # As if earlier checks had passed it, which only the record could show.
    with open_gradebook(stored_class) as gradebook:
        gradebook.find_grade("test_random_rotate90", BOXES, BOXES, "wrong").auto_score = 2

    output = run_grade_command(stored_class, BOXES)
    assert parse_grading_counts(output) == (4, 0)
    for path in paths:
        assert f"WARNING: {path} is malformed: `repairs`" in output
        assert load_record(path).exercises
    assert (
        "Changed by regrading:\n    wrong: random_rotate90 from 2 to 0 (total 14.5 to 12.5)\n"
        in output
    )
    assert read_auto_scores(stored_class) == expected_scores
