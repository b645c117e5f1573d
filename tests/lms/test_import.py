"""`augcourse class import`."""

import csv
import shutil
import stat
import zipfile
from datetime import datetime

import pytest
from support.classroom import import_roster, invoke_class_command, open_gradebook
from support.course import build_environment, build_notebook, needs_sandbox, run_module
from support.submissions import BOXES, BOXES_FILE, serialize_notebook, write_files

from augcourse import archives
from augcourse.archives import LimitExceededError, UnsafeReason
from augcourse.lms import limits
from augcourse.lms.download import list_directory, open_download

pytestmark = pytest.mark.slow

ROSTER = """\
login,first name,last name,email,Canvas ID
alfa,Älfa,de la Test,a.test@example.edu,501
bravo,Bravo,Sample,b@example.edu,502
twin1,Same,Name,t1@example.edu,503
twin2,Same,Name,t2@example.edu,504
echo,Echo,Noid,,
"""


@pytest.fixture(scope="module")
def enrolled_class(class_template, tmp_path_factory):
    class_directory = shutil.copytree(
        class_template, tmp_path_factory.mktemp("enrolled_class") / "class"
    )
    import_roster(class_directory, ROSTER)
    return class_directory


@pytest.fixture
def class_directory(enrolled_class, tmp_path):
    return shutil.copytree(
        enrolled_class, tmp_path / "class", ignore=shutil.ignore_patterns("source")
    )


def write_zip(class_directory, files):
    path = class_directory.parent / "download.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def write_directory(class_directory, files):
    return write_files(class_directory.parent / "download", files)


def run_import(class_directory, files, *options, write_download=write_zip, fails=False):
    return invoke_class_command(
        class_directory, "import", 6, write_download(class_directory, files), *options, fails=fails
    )


def read_files(class_directory, step="submitted"):
    paths = [path for path in (class_directory / step).rglob("*") if path.is_file()]
    names = [path.relative_to(class_directory / step).as_posix() for path in paths]
    return {
        name.replace(f"/{BOXES}/", "/"): path.read_bytes()
        for name, path in zip(names, paths, strict=True)
    }


@pytest.mark.parametrize("write_download", [write_zip, write_directory])
def test_import_matches_canvas_names(class_directory, write_download):
    files = {
        "delatestlfa_501_9001_06_boxes-1.ipynb": b"a",
        "delatestlfa_501_9002_helpers-0a1b2c3d-0000-4000-8000-123456789012.py": b"h",
        "delatestlfa_501_9003_photo-1.png": b"p",
        "namesame_LATE_504_9004_06_boxes.ipynb": b"t",
        "namesame_LATE_504_9005_06_boxes-1.ipynb": b"u",
        "noidecho_777_9006_work_1_2_.ipynb": b"e",
        "samplebravo_888_9007_06_boxes.ipynb": b"another student with bravo's name",
        "namesame_503_text.html": b"typed in",
    }
    output = run_import(
        class_directory,
        {f"submissions/{name}": data for name, data in files.items()},
        write_download=write_download,
    )
    assert read_files(class_directory) == {
        f"alfa/{BOXES_FILE}": b"a",
        "alfa/helpers.py": b"h",
        "alfa/photo-1.png": b"p",
        f"twin2/{BOXES_FILE}": b"t",
        "twin2/06_boxes-1.ipynb": b"u",
        "echo/work_1_2_.ipynb": b"e",
    }
    assert "no penalty is applied: twin2." in output
    assert "samplebravo_888: it matches no student" in output
    assert "namesame_503 (twin1): it has no file" in output


@pytest.mark.parametrize("separator", ["_/", "/", "_"])
def test_import_matches_moodle_names(class_directory, separator):
    def format_path(sender, plugin="file", file=BOXES_FILE):
        return f"{sender}_assignsubmission_{plugin}{separator}{file}"

    files = {
        # 502 is bravo's Canvas id, which is unrelated to Moodle's participant numbers.
        format_path("Älfa de la Test_502"): b"a",
        format_path("Älfa de la Test_502", "onlinetext", "onlinetext.html"): b"hello",
        format_path("Same Name_503"): b"t",
        format_path("Echo Noid_11"): b"one",
        format_path("Echo Noid_12"): b"another, who is not on the roster",
    }
    output = run_import(class_directory, files)
    assert read_files(class_directory) == {f"alfa/{BOXES_FILE}": b"a"}
    assert "Same Name_503: it could be twin1 or twin2" in output and "--worksheet" in output
    assert "Echo Noid_11: it matches echo, but so does Echo Noid_12" in output

    (class_directory / "sheet.csv").write_text(
        "Identifier,Full name,Email address\n"
        "Participant 503,Same Name,t2@example.edu\n"
        "Participant 502,Bravo Sample,b@example.edu\n"
    )
    output = run_import(
        class_directory, files, "--worksheet", "sheet.csv", "--assign", "Echo Noid_11=echo"
    )
    assert read_files(class_directory) == {
        f"alfa/{BOXES_FILE}": b"a",
        f"twin2/{BOXES_FILE}": b"t",
        f"echo/{BOXES_FILE}": b"one",
    }
    assert "Test_502: the worksheet does not map it" in output


def test_import_matches_paths_named_for_students(class_directory):
    files = {
        f"ALFA/{BOXES}/{BOXES_FILE}": b"a",
        "ALFA/05_warps/05_warps.ipynb": b"another lesson",
        "ALFA/.git/config": b"",
        "Sample, Bravo - 06_boxes (1).ipynb": b"b",
        "t1@example.edu.ipynb": b"t",
        f"504/work/{BOXES_FILE}": b"u",
        "Same Name.ipynb": b"either",
        "echo_smith.ipynb": b"not echo's",
        "\x1b]0;x\x07.ipynb": b"",
        "__MACOSX/._x": b"",
    }
    output = run_import(class_directory, files, write_download=write_directory)
    assert read_files(class_directory) == {
        f"alfa/{BOXES_FILE}": b"a",
        "bravo/Sample, Bravo - 06_boxes (1).ipynb": b"b",
        "twin1/t1@example.edu.ipynb": b"t",
        f"twin2/work/{BOXES_FILE}": b"u",
    }
    assert "4 new" in output and "3 not imported" in output and "\x1b" not in output


def test_import_rejects_conflicting_identifiers(class_directory):
    files = {"samplebravo_501_1_x.ipynb": b"", "echo_502_12_final.ipynb": b""}
    output = run_import(class_directory, files | {"twin1/05_warps.ipynb": b""}, fails=True)
    assert "could be alfa or bravo" in output and "could be bravo or echo" in output
    assert "named for 05_warps" in output
    assert "has the id nobody" in run_import(
        class_directory, files, "--assign", "echo_502=nobody", fails=True
    )
    assert "is called typo" in run_import(
        class_directory, files, "--assign", "typo=echo", fails=True
    )
    assert read_files(class_directory) == {}


def test_import_skips_unsafe_paths_and_receipt_files(class_directory):
    link = zipfile.ZipInfo("alfa/data")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    outside = class_directory.parent / "outside"
    unsafe = ["../outside", "alfa/../../../../outside", "alfa\\..\\bravo\\x", str(outside), link]
    unsafe += ["alfa/timestamp.txt", f"alfa/{BOXES}/Submission_Secret.txt", "alfa/" + "x" * 300]
    unsafe += ["samplebravo_502_1_timestamp.txt", "samplebravo_502_2_.."]
    safe = {f"alfa/{BOXES_FILE}": b"a", f"samplebravo_502_3_{BOXES_FILE}": b"b"}
    output = run_import(class_directory, safe | dict.fromkeys(unsafe, b"2020-01-01"))
    assert read_files(class_directory) == {f"alfa/{BOXES_FILE}": b"a", f"bravo/{BOXES_FILE}": b"b"}
    assert output.count("\n    ") == len(unsafe)
    assert sorted(path.name for path in class_directory.parent.iterdir()) == [
        "class",
        "download.zip",
    ]


def test_import_does_not_follow_links(class_directory):
    download = write_directory(
        class_directory, {f"alfa/{BOXES_FILE}": b"a", f"bravo/{BOXES_FILE}": b"blank"}
    )
    (download / "alfa" / "more").symlink_to(class_directory)
    (download / "bravo" / "real.ipynb").symlink_to(class_directory / "gradebook.db")
    (download / "echo").symlink_to(download / "alfa")
    output = invoke_class_command(class_directory, "import", 6, download)
    assert read_files(class_directory) == {f"alfa/{BOXES_FILE}": b"a"}
    assert output.count(UnsafeReason.LINK) == 3


@pytest.mark.parametrize(
    ("module", "limit", "value", "expected"),
    [
        (limits, "MAX_DOWNLOAD_MEGABYTES", 1, "over 1 MB"),
        (limits, "MAX_DOWNLOAD_FILES", 1, "over 1 files"),
        (archives, "RATIO_EXEMPT_MEGABYTES", 1, "over 100 times its size"),
        (archives, "MAX_CENTRAL_DIRECTORY_MEGABYTES", 1e-4, "has too many files"),
    ],
)
def test_import_rejects_whole_oversized_zip(
    class_directory, monkeypatch, module, limit, value, expected
):
    monkeypatch.setattr(module, limit, value)
    assert expected in run_import(
        class_directory, {f"alfa/{BOXES_FILE}": b"a", "bravo/x": bytes(2_000_000)}, fails=True
    )
    assert read_files(class_directory) == {}


@pytest.mark.parametrize("limit", ["MAX_DOWNLOAD_MEGABYTES", "MAX_DOWNLOAD_FILES"])
def test_list_directory_enforces_download_limits(tmp_path, monkeypatch, limit):
    write_files(tmp_path, {"a/x": bytes(600_000), "b/x": bytes(600_000), ".git/x": bytes(10**6)})
    monkeypatch.setattr(limits, limit, 2)
    with open_download(tmp_path) as entries:
        assert [entry.name for entry in entries] == ["a/x", "b/x"]
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(LimitExceededError):
        list_directory(tmp_path)


def test_list_directory_propagates_listing_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        list_directory(tmp_path / "missing")


def test_import_archives_linked_submission_without_following_it(class_directory):
    target = write_files(class_directory.parent / "elsewhere", {BOXES_FILE: b"1"})
    link = class_directory / "submitted" / "alfa" / BOXES
    link.parent.mkdir(parents=True)
    link.symlink_to(target)
    run_import(class_directory, {f"alfa/{BOXES_FILE}": b"2"})
    assert read_files(class_directory) == {f"alfa/{BOXES_FILE}": b"2"}
    assert (class_directory / "replaced" / "alfa" / BOXES / "1" / "submitted").readlink() == target
    assert (target / BOXES_FILE).read_bytes() == b"1"


def test_import_rejects_only_damaged_submission(class_directory):
    path = write_zip(
        class_directory, {f"alfa/{BOXES_FILE}": b"a" * 99, f"bravo/{BOXES_FILE}": b"b"}
    )
    data = bytearray(path.read_bytes())
    data[30 + len(f"alfa/{BOXES_FILE}") + 1] ^= 0xFF
    path.write_bytes(data)
    assert f"alfa/{BOXES_FILE} is damaged" in invoke_class_command(
        class_directory, "import", 6, path
    )
    path.write_bytes(data[:60])
    assert "truncated" in invoke_class_command(class_directory, "import", 6, path, fails=True)
    assert read_files(class_directory) == {f"bravo/{BOXES_FILE}": b"b"}


def test_import_archives_previous_versions(class_directory):
    original = {f"alfa/{BOXES_FILE}": b"1", "alfa/old.py": b"", f"bravo/{BOXES_FILE}": b"1"}
    run_import(class_directory, original)
    (class_directory / "submitted" / "bravo" / BOXES / BOXES_FILE).write_bytes(b"edited")
    output = run_import(class_directory, original)
    assert "0 new, 0 changed, 2 unchanged" in output and "so kept: bravo" in output
    assert not (class_directory / "replaced").exists()
    for version in (b"2", b"3"):
        assert "1 changed" in run_import(class_directory, {f"alfa/{BOXES_FILE}": version})
    assert "earlier submission is kept" in run_import(
        class_directory, {"alfa.pdf": b""}, fails=True
    )
    assert read_files(class_directory) == {
        f"alfa/{BOXES_FILE}": b"3",
        f"bravo/{BOXES_FILE}": b"edited",
    }
    assert read_files(class_directory, "replaced") == {
        f"alfa/1/submitted/{BOXES_FILE}": b"1",
        "alfa/1/submitted/old.py": b"",
        f"alfa/2/submitted/{BOXES_FILE}": b"2",
    }


def test_import_clears_timestamp_only_of_replaced_submission(class_directory):
    timestamp = datetime(2027, 3, 2)
    with open_gradebook(class_directory) as gradebook, gradebook.db.no_autoflush:
        for student in ("alfa", "bravo"):
            gradebook.add_submission(BOXES, student, timestamp=timestamp)
            for step in ("submitted", "autograded", "feedback"):
                files = {BOXES_FILE: b"1", "timestamp.txt": str(timestamp).encode()}
                write_files(class_directory / step / student / BOXES, files)
    output = run_import(class_directory, {f"alfa/{BOXES_FILE}": b"2", f"bravo/{BOXES_FILE}": b"1"})
    assert "is cleared for: alfa." in output
    timestamped_ids = {
        path.parts[-3] for path in class_directory.glob(f"*/*/{BOXES}/timestamp.txt")
    }
    assert timestamped_ids == {"bravo"}
    with open_gradebook(class_directory) as gradebook:
        timestamps = {
            row.student.id: row.timestamp for row in gradebook.assignment_submissions(BOXES)
        }
    assert timestamps == {"alfa": None, "bravo": timestamp}


@needs_sandbox
def test_import_grade_and_export_end_to_end(class_directory, tmp_path):
    with (class_directory / "nbgrader_config.py").open("a") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    with open_gradebook(class_directory) as gradebook:
        max_score = gradebook.update_or_create_assignment(
            BOXES, duedate="2020-01-01"
        ).max_code_score
    solved = serialize_notebook(build_notebook(BOXES))
    run_import(
        class_directory, {f"a_LATE_501_1_{BOXES}-1.ipynb": solved, "b_502_2_x.ipynb": b"%PDF"}
    )
    run_module("augcourse", "class", "grade", 6, "--jobs", 1, cwd=class_directory)
    result = run_module(
        "nbgrader", "release_feedback", BOXES, cwd=class_directory, env=build_environment(tmp_path)
    )
    assert "not submitted through the exchange" in result.stdout
    assert not list(class_directory.glob("exchange/*/feedback/*.html"))
    assert len(list(class_directory.glob(f"feedback/*/{BOXES}/*.html"))) == 2
    with open_gradebook(class_directory) as gradebook:
        for grade in gradebook.find_submission_notebook(BOXES, BOXES, "alfa").grades:
            grade.manual_score = 0 if grade.auto_score is None else None

    def run_export():
        output = invoke_class_command(class_directory, "export", "marks.csv", "--lesson", 6)
        with (class_directory / "marks.csv").open(encoding="utf-8-sig") as file:
            return output, {row[0]: row[4] for row in list(csv.reader(file))[1:] if row[4]}

    output, marks = run_export()
    assert marks == {"alfa": f"{max_score:g}"} and "not graded, wholly or partly: bravo" in output
    write_files(class_directory / "submitted" / "alfa" / BOXES, {"helpers.py": b""})
    output, marks = run_export()
    assert marks == {} and "changed since grading: alfa" in output
