"""Lessons, answers and subprocesses, for all tests."""

import importlib
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import nbformat
import pytest

from augcourse.authoring.answers import load_answers
from augcourse.checking.assessment import assess_answer
from augcourse.checking.interactive import format_message
from augcourse.checking.registry import find_exercise, load_exercises
from augcourse.course import INSTALLED_COURSE, Course

ROOT = Path(__file__).parents[2]
LESSONS = INSTALLED_COURSE.list_lessons()
EXERCISES = [
    (lesson, exercise) for lesson in LESSONS for exercise in load_exercises(lesson).values()
]
# What these lessons claim holds only at full scale.
AT_FULL_SCALE = ("12_data_loaders", "13_training_a_cnn", "14_choosing_a_policy")

needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")

HEIGHT_FOR_WIDTH = """\
def rotate90_with_boxes(image, boxes):
    last = image.shape[0] - 1
    x0, y0, x1, y1 = boxes.T
    return np.rot90(image), np.stack([y0, last - x1, y1, last - x0], axis=1)"""


@cache
def load_solutions(lesson):
    return load_answers(INSTALLED_COURSE.get_solved_path(lesson))


def get_solution(name):
    return next(load_solutions(lesson)[name] for lesson, found in EXERCISES if found.name == name)


def find_referenced_names(answer):
    """The globals and attributes that a function, or a class's methods, refer to."""

    def collect_names(code):
        nested = [const for const in code.co_consts if hasattr(const, "co_names")]
        return set(code.co_names).union(*map(collect_names, nested))

    functions = vars(answer).values() if isinstance(answer, type) else [answer]
    return {name for one in functions if callable(one) for name in collect_names(one.__code__)}


def is_expensive(lesson, exercise):
    """Whether each run of the check uses JAX, draws thousands of samples or starts Grain."""
    if any(call.mode != "numpy" or call.repeats > 1 for call in exercise.build_calls("")):
        return True
    return lesson in LESSONS and "grain" in find_referenced_names(
        load_solutions(lesson)[exercise.name]
    )


def assess_by_name(name, answer, seed="tests", namespace=None):
    return assess_answer(find_exercise(name), answer, namespace or {}, seed)


def assert_passes(name, answer):
    for seed in ("a", "b", "c"):
        verdict = assess_by_name(name, answer, seed)
        assert verdict.passed, format_verdict(verdict)


def assert_diagnosed(name, answer, mistake):
    for seed in ("tests", "a", "b", "c"):
        verdict = assess_by_name(name, answer, seed)
        assert (verdict.passed, verdict.mistake) == (False, mistake), format_verdict(verdict)


def import_peer(module):
    """A library from the `peers` group. CI installs those, so there a missing one is an error."""
    if os.environ.get("AUGCOURSE_REQUIRE_PEERS"):
        return importlib.import_module(module)
    return pytest.importorskip(module, reason="the peers dependency group is not installed")


def format_verdict(verdict):
    """The whole message, on one line."""
    return " ".join(format_message("", verdict).split())


def build_notebook(lesson, solved=True, **sources):
    """The learner's notebook with the solutions typed in, and then `sources` by cell id."""
    notebook = nbformat.read(INSTALLED_COURSE.get_blank_path(lesson), 4)
    solved_sources = {
        cell.id: cell.source
        for cell in nbformat.read(INSTALLED_COURSE.get_solved_path(lesson), 4).cells
    }
    for cell in notebook.cells:
        cell.source = sources.pop(cell.id, solved_sources[cell.id] if solved else cell.source)
    assert not sources, f"no such cells: {sources}"
    return notebook


def get_printed_text(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "".join(output.get("text", "") for output in outputs)


def extract_numbers(pattern, notebook):
    """The numbers that the pattern's group matches in what the notebook printed."""
    return [float(number) for number in re.search(pattern, get_printed_text(notebook))[1].split()]


def save_notebook(notebook, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
    return path


def write_example_lesson(root):
    """The lesson 17_posters, from the guide to writing one."""
    guide = (ROOT / "docs/writing-a-lesson.md").read_text(encoding="utf-8")
    course, texts = Course(root), re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    for path, text in zip(
        (course.get_source_path("17_posters"), course.get_checks_path("17_posters")),
        texts[:2],
        strict=True,
    ):
        path.parent.mkdir(parents=True)
        path.write_text(text, encoding="utf-8")
    return course


def replace_in_file(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def build_environment(home, **extra):
    """For a child process, with Jupyter's and IPython's files kept under `home`."""
    env = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    for name in ("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        env[name] = str(home / name.lower())
    return {**env, **extra}


def run_module(module, *args, cwd, env=None, check=True):
    result = subprocess.run(
        [sys.executable, "-m", module, *map(str, args)],
        cwd=cwd,
        env=env,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=600,
    )
    assert not (check and result.returncode), result.stdout
    return result
