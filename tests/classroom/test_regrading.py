"""Regrading after an upgrade in the middle of a term."""

import json
import shutil
import subprocess
import sys

import nbformat
import pytest
from support.classroom import (
    read_auto_scores,
    read_feedback_page,
    run_grade_command,
    submit_notebook,
)
from support.course import HEIGHT_FOR_WIDTH, ROOT, build_environment, build_notebook, needs_sandbox
from support.submissions import BOXES

from augcourse.checking.verdict import Status, Verdict
from augcourse.classroom.record import ExerciseEntry, Record
from augcourse.classroom.regrading import preserve_previous_verdicts
from augcourse.grading.executor import ExecutionResults

STRICTER_CHECKS = """
import dataclasses
from augcourse.checking.verdict import Status, Verdict

class Stricter(Exact):
    def examine(self, calls, outcomes):
        if outcomes[0].values[0].dtype == np.float32:
            return Verdict(Status.WRONG, ["No float32."])
        return super().examine(calls, outcomes)

EXERCISES = [
    Stricter(**{f.name: getattr(e, f.name) for f in dataclasses.fields(e)})
    if e.name == "to_edges" else e
    for e in EXERCISES
    if e.name not in ("rotate90_with_boxes", "random_rotate90")
]
"""


@pytest.mark.slow
@needs_sandbox
def test_stricter_checks_lower_no_score_unless_afresh(class_directory, tmp_path):
    float32_answer = (
        "def to_edges(boxes):\n    return np.array(boxes + [0, 0, 1, 1], dtype=np.float32)"
    )
    submit_notebook(class_directory, "s1", build_notebook(BOXES, to_edges=float32_answer))
    submit_notebook(
        class_directory, "s2", build_notebook(BOXES, rotate90_with_boxes=HEIGHT_FOR_WIDTH)
    )
    run_grade_command(class_directory)
    before = read_auto_scores(class_directory)
    assert sum(before["s1"].values()) == 17
    for path in class_directory.glob("autograded/*/*/*.json"):
        record = json.loads(path.read_bytes())
        del record["kept"]
        path.write_text(json.dumps(record | {"format": 1}))

    # In this simulated release one check is stricter, and two exercises are removed.
    new_release = tmp_path / "new_release"
    for name in ("src", "autograde_tests", "lessons", "solutions", "data"):
        shutil.copytree(ROOT / name, new_release / name)
    with (new_release / "autograde_tests" / f"{BOXES}.py").open("a") as checks:
        checks.write(STRICTER_CHECKS)
    for path in new_release.glob(f"*/{BOXES}/{BOXES}.ipynb"):
        notebook = nbformat.read(path, 4)
        notebook.cells = [c for c in notebook.cells if not c.id.endswith("rotate90_with_boxes")]
        notebook.cells = [c for c in notebook.cells if not c.id.endswith("random_rotate90")]
        nbformat.write(notebook, path)
    env = build_environment(tmp_path, PYTHONPATH=str(new_release / "src"))
    submit_notebook(class_directory, "s3", build_notebook(BOXES, to_edges=float32_answer))
    assert "1 submission kept marks" in run_grade_command(class_directory, env=env)
    after = read_auto_scores(class_directory)
    assert after.pop("s3")["test_to_edges"] == 0
    assert after == before
    record_path = class_directory / "autograded/s1" / BOXES / f"{BOXES}.augcourse.json"
    assert "to_edges" in json.loads(record_path.read_bytes())["kept"]
    assert "the mark stands" in read_feedback_page(class_directory, "s1")
    assert "height for width" in read_feedback_page(class_directory, "s2")

    run_grade_command(class_directory, "--afresh", env=env)
    assert read_auto_scores(class_directory)["s1"]["test_to_edges"] == 0


@pytest.mark.parametrize(
    ("checks_replaced", "preserved_before", "expected"),
    [(False, [], 0.75), (True, [], 0.25), (True, ["quiz"], 0.75)],
)
def test_preserve_previous_verdicts_keeps_partial_credit(
    checks_replaced, preserved_before, expected
):
    entry = ExerciseEntry(Status.WRONG, partial_credit=0.75)
    previous = Record("", "", exercises={"quiz": entry}, preserved_passes=preserved_before)
    results = ExecutionResults({"quiz": Verdict(Status.WRONG, partial_credit=0.25)})
    preserve_previous_verdicts(results, previous, checks_replaced)
    assert results.verdicts["quiz"].partial_credit == expected


@pytest.mark.slow
def test_hash_checks_covers_packages_and_data(tmp_path):
    for name in ("src", "data"):
        shutil.copytree(ROOT / name, tmp_path / name)
    script = (
        "from augcourse.grading import grader\n"
        "path = grader.PACKAGE_DIRECTORY / 'py.typed'\n"
        "print(grader.hash_checks(path, path, 'seed', 60).hex())"
    )
    env, hashes = build_environment(tmp_path, PYTHONPATH=str(tmp_path / "src")), set()
    paths = ["unused", "src/augcourse/pipeline/policy.py", "src/augcourse/classroom/worker.py"]
    for path in (*paths, next((tmp_path / "data").rglob("*.jpg"))):
        with (tmp_path / path).open("ab") as file:
            file.write(b"\n")
        hashes.add(subprocess.check_output([sys.executable, "-c", script], env=env))
    assert len(hashes) == 4
