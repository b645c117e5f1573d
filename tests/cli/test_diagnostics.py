"""Logging and tracebacks, with and without `augcourse --verbose`."""

import logging
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from support.classroom import submit_notebook
from support.course import build_notebook, needs_sandbox
from support.submissions import BOXES

from augcourse.cli import main
from augcourse.cli.diagnostics import log_to_stderr

# Runs the command with a bug that only the forked workers reach.
RUN_WITH_INJECTED_BUG = """
import os
from augcourse.classroom import worker
from augcourse.cli import main

def divide_by_zero(*args):
    return 1 / 0

worker._build_graded = divide_by_zero
print(os.getpid(), flush=True)
main()
"""


@pytest.mark.parametrize(
    ("verbose", "expected"), [(False, ["WARNING"]), (True, ["DEBUG", "INFO", "WARNING"])]
)
def test_log_level_depends_on_verbose(capsys, verbose, expected):
    with log_to_stderr(verbose):
        for level in (logging.DEBUG, logging.INFO, logging.WARNING):
            logging.getLogger("augcourse.example").log(level, "message")
        logging.getLogger("other_library").debug("message")
    assert re.findall("DEBUG|INFO|WARNING", capsys.readouterr().err) == expected
    assert not logging.getLogger("augcourse").handlers


def test_log_replaces_terminal_escape_sequences(capsys):
    with log_to_stderr(verbose=False):
        logging.getLogger("augcourse.example").warning("%s", "\x1b[2Jname\nsecond line")
    assert capsys.readouterr().err == "WARNING: ?[2Jname\nsecond line\n"


@pytest.mark.parametrize("verbose", [False, True])
def test_course_error_shows_traceback_and_cause_only_if_verbose(
    class_directory, monkeypatch, verbose
):
    monkeypatch.chdir(class_directory)
    (class_directory / "nbgrader_config.py").write_text("c.CourseDirectory.root = undefined")
    result = CliRunner().invoke(main, ["--verbose"] * verbose + ["class", "lessons"])
    assert result.exit_code == 1
    assert result.stderr.splitlines()[-1].startswith("Error: nbgrader_config.py")
    for text in ("Traceback", "in open_store", 'nbgrader_config.py", line 1'):
        assert (text in result.stderr) == verbose


@pytest.mark.slow
@needs_sandbox
def test_verbose_shows_traceback_of_internal_error_in_worker(class_directory):
    def run_grade(*options):
        command = [sys.executable, "-c", RUN_WITH_INJECTED_BUG, *options, "class", "grade"]
        return subprocess.run(
            [*command, "--jobs=1"], cwd=class_directory, capture_output=True, text=True, check=True
        )

    submit_notebook(class_directory, "s1", build_notebook(BOXES))
    quiet, verbose = run_grade(), run_grade("--verbose")
    for result in (quiet, verbose):
        assert "s1: not graded: augcourse itself failed on it" in result.stdout
    assert "Traceback" not in quiet.stderr
    match = re.search(
        rf"DEBUG [\w.]+\[(\d+)\]: s1/{BOXES} .*\nTraceback(?s:.*)in divide_by_zero", verbose.stderr
    )
    assert match, verbose.stderr
    assert match[1] != verbose.stdout.splitlines()[0]
    assert re.findall(r"INFO augcourse\.classroom\.(\w+)", verbose.stderr)[-2:] == [
        "worker",
        "saving",
    ]
