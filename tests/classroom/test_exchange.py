"""`nbgrader collect` in a class directory."""

import os
from datetime import UTC, datetime, timedelta

import pytest
from support.course import run_module
from support.submissions import BOXES, write_files


@pytest.mark.slow
def test_collect_skips_symlinks_malformed_names_and_imported_work(class_directory):
    run_module("nbgrader", "release_assignment", BOXES, cwd=class_directory)
    inbound = class_directory / "exchange/class/inbound"
    timestamp = "2030-01-01 12:00:00.000000 UTC"
    submission = write_files(
        inbound / f"s1+{BOXES}+{timestamp}+x",
        {"own/helper.py": b"1", "timestamp.txt": timestamp.encode()},
    )
    source = class_directory / "source" / BOXES
    (submission / f"{BOXES}.ipynb").symlink_to(source / f"{BOXES}.ipynb")
    (submission / "directory").symlink_to(source)
    (inbound / f"s2+{BOXES}+{timestamp}+x").symlink_to(source)
    (inbound / f"s3+{BOXES}+soon+x").mkdir()
    (inbound / f"..+{BOXES}+{timestamp}+x").mkdir()
    submitted = class_directory / "submitted"
    write_files(
        submitted / "s4" / BOXES,
        {"by-email.ipynb": b"{}", "timestamp.txt": b"2020-01-01 12:00 UTC"},
    )
    (inbound / f"s4+{BOXES}+{timestamp}+x").mkdir()
    output = run_module("nbgrader", "collect", BOXES, "--update", cwd=class_directory).stdout
    assert sorted(
        str(path.relative_to(submitted)) for path in submitted.rglob("*") if path.is_file()
    ) == [
        f"s1/{BOXES}/own/helper.py",
        f"s1/{BOXES}/timestamp.txt",
        f"s4/{BOXES}/by-email.ipynb",
        f"s4/{BOXES}/timestamp.txt",
    ]
    assert output.count("Not collected") == 3 and "it is a link" in output


@pytest.mark.slow
def test_collect_uses_file_system_time_for_backdated_work(class_directory):
    run_module("nbgrader", "release_assignment", BOXES, cwd=class_directory)
    now, past = datetime.now(UTC).replace(tzinfo=None), "2020-01-01 12:00:00.000000 UTC"
    honest = f"{now - timedelta(seconds=5):%Y-%m-%d %H:%M:%S.%f} UTC"
    # The time in the directory's name, and the files beside the notebook.
    submissions = {
        "honest": (honest, {"timestamp.txt": honest.encode()}),
        "deleted": (honest, {}),
        "edited": (honest, {"timestamp.txt": past.encode()}),
        "directory": (honest, {"timestamp.txt/x": b""}),
        "renamed": (past, {"timestamp.txt": past.encode()}),
        "ambiguous": ("2020-01-01 12:00:00.000000 IST", {}),
    }
    for student, (claimed, files) in submissions.items():
        path = class_directory / f"exchange/class/inbound/{student}+{BOXES}+{claimed}+x"
        write_files(path, {"n.ipynb": b"{}", "submission_secret.txt": b"ab", **files})
        for item in (path, *path.iterdir()):
            os.utime(item, (0, 0))

    output = run_module("nbgrader", "collect", BOXES, cwd=class_directory).stdout
    for student, (claimed, _) in submissions.items():
        text = (class_directory / "submitted" / student / BOXES / "timestamp.txt").read_text()
        assert abs(datetime.fromisoformat(text.removesuffix(" UTC")) - now) < timedelta(minutes=1)
        assert (text == honest) == (claimed == honest)
    (warning,) = (line for line in output.splitlines() if "last changed at" in line)
    assert "renamed" in warning and "2020-01-01 12:00:00 UTC" in warning

    accepted = class_directory / "submitted/renamed" / BOXES / "timestamp.txt"
    accepted.write_text("2020-01-01 12:30 +0100")
    output = run_module("nbgrader", "collect", BOXES, "--update", cwd=class_directory).stdout
    assert "Updating" not in output and accepted.read_text() == "2020-01-01 12:30 +0100"

    write_files(
        class_directory / f"exchange/class/inbound/renamed+{BOXES}+{honest}+y",
        {"n.ipynb": b"[]", "submission_secret.txt": b"cd"},
    )
    run_module("nbgrader", "collect", BOXES, "--update", cwd=class_directory)
    assert (accepted.read_text(), accepted.with_name("n.ipynb").read_text()) == (honest, "[]")
