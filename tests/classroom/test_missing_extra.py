"""Without lesson 15's libraries, every command says what to install and no score is lowered."""

import os

import pytest
from support.classroom import read_auto_scores, run_grade_command, submit_notebook
from support.course import build_environment, build_notebook, needs_sandbox, run_module
from support.submissions import BOXES, write_files

pytestmark = [pytest.mark.slow, needs_sandbox]

LESSON = "15_other_libraries"
ADVICE = 'from the optional extra "libraries"'


def test_lesson_with_missing_extra_is_skipped_and_others_are_graded(class_directory, tmp_path):
    write_files(tmp_path, {"hide/sitecustomize.py": b"import sys; sys.modules['keras'] = None"})
    search_path = filter(None, [str(tmp_path / "hide"), os.environ.get("PYTHONPATH")])
    env = build_environment(tmp_path, PYTHONPATH=os.pathsep.join(search_path))
    submission = write_files(
        class_directory / "submitted/s1" / LESSON, {f"{LESSON}.ipynb": build_notebook(LESSON)}
    )
    submit_notebook(class_directory, "s1", build_notebook(BOXES))

    result = run_module("augcourse", "check", submission, cwd=tmp_path, env=env, check=False)
    assert ADVICE in result.stdout
    assert ADVICE in run_grade_command(class_directory, env=env)
    assert sum(read_auto_scores(class_directory)["s1"].values()) == 17
    assert not read_auto_scores(class_directory, LESSON)

    result = run_module("nbgrader", "autograde", LESSON, cwd=class_directory, env=env, check=False)
    assert ADVICE in result.stdout
    assert not read_auto_scores(class_directory, LESSON)
