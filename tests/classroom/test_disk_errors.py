"""A class on a full or read-only file system. bubblewrap mounts one, without root."""

import subprocess
import sys

import pytest
from support.classroom import export_column, grade_in_process, submit_notebook
from support.course import build_notebook, needs_sandbox
from support.submissions import BOXES, WRONG_EDGES

pytestmark = [pytest.mark.slow, needs_sandbox]

PYTHON = f"'{sys.executable}' -m"


def run_with_mounts(directory, mounts, script):
    command = ["bwrap", "--dev-bind", "/", "/", *map(str, mounts), "--chdir", str(directory)]
    return subprocess.run([*command, "sh", "-c", script], capture_output=True, text=True)


def assert_one_line_error(result, cause):
    errors = [
        line for line in result.stderr.splitlines() if line.lower().startswith(("error", "[error"))
    ]
    assert result.returncode == 1 and "Traceback" not in result.stderr, result.stderr
    assert cause in errors[0], result.stderr


@pytest.fixture
def graded_class(class_directory, worker):
    submit_notebook(class_directory, "s1", build_notebook(BOXES))
    grade_in_process(class_directory, worker)
    return class_directory


@pytest.mark.parametrize("has_lock_file", [False, True])
def test_read_only_class_exports_elsewhere(graded_class, tmp_path, has_lock_file):
    if has_lock_file:
        (graded_class / ".augcourse-lock").touch()
    mounts = ["--ro-bind", graded_class, graded_class]
    script = f"{PYTHON} augcourse class export ../a.csv && {PYTHON} nbgrader export --to ../b.csv"
    result = run_with_mounts(graded_class, mounts, script)
    assert result.returncode == 0, result.stderr
    assert (
        ",17," in (tmp_path / "a.csv").read_text()
        and ",17,0,17," in (tmp_path / "b.csv").read_text()
    )
    result = run_with_mounts(graded_class, mounts, f"{PYTHON} augcourse class grade")
    assert_one_line_error(result, "Read-only file system")


def test_full_disk_stops_each_command_and_loses_nothing(graded_class, worker, tmp_path):
    submit_notebook(graded_class, "s1", build_notebook(BOXES, to_edges=WRONG_EDGES))
    submit_notebook(graded_class, "s2", build_notebook(BOXES))
    (disk := tmp_path / "disk").mkdir()
    for index, command in enumerate(("grade --no-sandbox", "export m.csv", "due 6 2030-01-01")):
        script = (
            f"cp -r {graded_class} class && cd class && (cat /dev/zero > ../filler 2> /dev/null; :) &&"
            f"{PYTHON} augcourse class {command}; status=$?; cp -r . {tmp_path}/{index}; exit $status"
        )
        result = run_with_mounts(disk, ["--size", 20_000_000, "--tmpfs", disk], script)
        assert_one_line_error(result, "full" if index == 2 else "No space left on device")
        recovered = tmp_path / str(index)
        assert not list(recovered.rglob("*.partial"))
        assert "an earlier submission had 17" in grade_in_process(recovered, worker)
        assert export_column(recovered) == {"s1": "16", "s2": "17"}
