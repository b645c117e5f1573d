"""The latency of each check: `python benchmarks/checks.py [LESSON...]`.

Each answer is checked in a new kernel that has run only the lesson's set-up and answer cells, so
the time includes loading the checks, any compilation, and rendering the illustration.
"""

import statistics
import subprocess
import sys
import tempfile
import time

from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from augcourse import extras
from augcourse.checking.registry import load_exercises
from augcourse.checking.trained import Trained
from augcourse.course import INSTALLED_COURSE
from augcourse.notebooks.io import read_notebook
from augcourse.notebooks.repair import get_role

FAST_TARGET_SECONDS, SLOW_TARGET_SECONDS, TRAINING_TARGET_SECONDS = 0.5, 3.0, 15.0
# Runs the checks module directly, so that the registry's cache is still empty for the timed check.
WRONG_ANSWER_SOURCE = """
import runpy
(_exercise,) = [e for e in runpy.run_path({path!r})["EXERCISES"] if e.name == {name!r}]
wrong = _exercise.mistakes[0].examples[0]
"""


def time_python(args: list[str]) -> float:
    start = time.perf_counter()
    subprocess.check_output([sys.executable, *args])
    return time.perf_counter() - start


def time_first_check(lesson: str, name: str, answer: str) -> float:
    """Return the seconds that `check(name, answer)` takes, where `answer` is a variable's name."""
    solved = read_notebook(INSTALLED_COURSE.get_solved_path(lesson))
    sources = [cell.source for cell in solved.cells if get_role(cell) in ("setup", "answer")]
    checks_path = str(INSTALLED_COURSE.get_checks_path(lesson))
    sources.append(WRONG_ANSWER_SOURCE.format(path=checks_path, name=name))
    cells = [new_code_cell(source) for source in (*sources, f"check({name!r}, {answer})")]
    end_times: list[float] = []
    client = NotebookClient(
        new_notebook(cells=cells),
        allow_errors=True,
        on_cell_executed=lambda **_: end_times.append(time.perf_counter()),
    )
    with tempfile.TemporaryDirectory() as directory:
        outputs = client.execute(cwd=directory, stderr=subprocess.DEVNULL).cells[-1].outputs
    errors = [output.ename for output in outputs if output.output_type == "error"]
    if errors != (["CheckFailed"] if answer == "wrong" else []):
        raise RuntimeError(f"Unexpected output from check({name!r}, {answer}): {outputs}")
    return end_times[-1] - end_times[-2]


def print_timing(label: str, seconds: float, target: float) -> None:
    print(f"{label:44} {seconds:5.2f} s  {seconds / target:4.2f} of {target:g} s", flush=True)


def main() -> None:
    for label, args in {
        "import augcourse": ["-c", "import augcourse"],
        "augcourse --help": ["-m", "augcourse", "--help"],
    }.items():
        seconds = statistics.median(time_python(args) for _ in range(7))
        print_timing(label, seconds, FAST_TARGET_SECONDS)
    for lesson in map(
        INSTALLED_COURSE.resolve_lesson, sys.argv[1:] or INSTALLED_COURSE.list_lessons()
    ):
        if advice := extras.describe_missing_extra(extras.EXTRA_BY_LESSON.get(lesson)):
            print(f"{lesson} is skipped: {advice}.")
            continue
        source = INSTALLED_COURSE.get_source_path(lesson).read_text(encoding="utf-8")
        uses_jax = "import jax" in source or "import keras" in source
        for name, exercise in load_exercises(lesson).items():
            is_slow = uses_jax or name == "knn_accuracy"
            target = SLOW_TARGET_SECONDS if is_slow else FAST_TARGET_SECONDS
            target = TRAINING_TARGET_SECONDS if isinstance(exercise, Trained) else target
            for kind, answer in (("right", name), ("wrong", "wrong")):
                seconds = time_first_check(lesson, name, answer)
                print_timing(f"{lesson[:2]} {name}, {kind}", seconds, target)


if __name__ == "__main__":
    main()
