"""A real kernel, `augcourse check` and `augcourse class grade` give a notebook the same verdicts."""

import json
import re

import pytest
from jupyter_client.manager import start_new_kernel
from support.classroom import invoke_class_command, read_auto_scores, run_grade_command
from support.course import LESSONS, build_environment, build_notebook, needs_sandbox
from support.submissions import BOXES, write_files
from support.variations import LIBRARY_ANSWERS, build_jax_notebook, generate_notebooks

from augcourse.checking.registry import load_exercises
from augcourse.classroom.seed import load_or_create_seed
from augcourse.grading.local_check import check_paths

ARRAYS = "01_images_as_arrays"
JAX_LESSONS = ("10_", "11_", "12_", "13_", "15_")
# What the learner's session had, and a saved notebook lacks.
SESSION_STATE = """\
import sys
from unittest.mock import Mock
sys.modules["google.colab"] = Mock()
variable_from_deleted_cell, path_outside_submission = 1, {path!r}"""


def run_in_kernel(notebook, lesson, directory, seed):
    """The status that each check cell shows after Run All, with any prompt answered."""
    directory.mkdir()
    (own_file := directory / "notes.txt").touch()
    env = build_environment(directory, AUGCOURSE_SEED=seed)
    manager, client = start_new_kernel(cwd=str(directory), env=env)

    def execute_cell(source):
        messages = []
        client.execute_interactive(
            source,
            stop_on_error=False,
            output_hook=messages.append,
            stdin_hook=lambda _: client.input("typed"),
            allow_stdin=True,
            timeout=300,
        )
        contents = [message["content"] for message in messages]
        return "\n".join(
            c.get("evalue") or c.get("data", {}).get("text/plain", "") for c in contents
        )

    try:
        execute_cell(SESSION_STATE.format(path=str(own_file)))
        shown = {c.id: execute_cell(c.source) for c in notebook.cells if c.cell_type == "code"}
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    return {n: re.search(rf"(?m)^{n}: (.+)", shown[f"test_{n}"])[1] for n in load_exercises(lesson)}


@pytest.fixture
def compare_verdicts(tmp_path, monkeypatch):
    """Asserts that the three routes agree on each notebook, and returns the statuses."""

    def compare(lesson, notebooks):
        invoke_class_command(tmp_path, "init", "class", "--lessons", lesson)
        directory = tmp_path / "class"
        monkeypatch.setenv("AUGCOURSE_SEED", seed := load_or_create_seed(directory))
        for index, notebook in enumerate(notebooks):
            write_files(directory / f"submitted/s{index}/{lesson}", {f"{lesson}.ipynb": notebook})
        run_grade_command(directory)
        statuses = []
        for index, notebook in enumerate(notebooks):
            record_path = directory / f"autograded/s{index}/{lesson}/{lesson}.augcourse.json"
            entries = json.loads(record_path.read_bytes())["exercises"]
            graded = {name: (entry["status"], entry["mistake"]) for name, entry in entries.items()}
            (result,) = check_paths([directory / f"submitted/s{index}/{lesson}"])
            assert {name: (v.status, v.mistake) for name, v in result.verdicts.items()} == graded
            statuses.append({name: status for name, (status, _) in graded.items()})
            assert run_in_kernel(notebook, lesson, tmp_path / f"s{index}", seed) == statuses[-1]
        return {status for by_name in statuses for status in by_name.values()}

    return compare


@needs_sandbox
def test_demo_class_gives_its_jax_answers_full_marks(tmp_path):
    invoke_class_command(tmp_path, "demo", "class", "--students", 1, "--lesson", 6)
    (submission,) = tmp_path.glob("class/submitted/*/*/*.ipynb")
    assert "jnp.rot90" in submission.read_text(encoding="utf-8")
    run_grade_command(tmp_path / "class")
    assert sum(read_auto_scores(tmp_path / "class")["simulated-01"].values()) == 17


@pytest.mark.slow
@needs_sandbox
@pytest.mark.parametrize("library", LIBRARY_ANSWERS)
def test_library_answers_pass_on_every_route(compare_verdicts, library):
    assert compare_verdicts(BOXES, [build_notebook(BOXES, **LIBRARY_ANSWERS[library])]) == {
        "passed"
    }


@pytest.mark.slow
@needs_sandbox
def test_generated_right_answers_pass_on_every_route(compare_verdicts):
    assert compare_verdicts(BOXES, list(generate_notebooks(BOXES, 0, error_rate=0))) == {"passed"}


@pytest.mark.slow
@needs_sandbox
def test_generated_mixed_answers_get_one_verdict_on_every_route(compare_verdicts):
    statuses = compare_verdicts(ARRAYS, list(generate_notebooks(ARRAYS, 0, error_rate=0.5)))
    assert statuses >= {"passed", "not yet", "not attempted"}


@pytest.mark.slow
@needs_sandbox
@pytest.mark.parametrize("lesson", [name for name in LESSONS if not name.startswith(JAX_LESSONS)])
def test_jax_answers_to_numpy_lesson_pass_on_every_route(compare_verdicts, lesson):
    notebook = build_jax_notebook(lesson)
    assert any("jnp." in cell.source for cell in notebook.cells)
    notebook.cells = [cell for cell in notebook.cells if "nbgrader" in cell.metadata]
    assert compare_verdicts(lesson, [notebook]) == {"passed"}
