"""A check must fail every mutant of its solution, except those that are still correct.

`tests/mutants/NN_slug.toml` lists those by exercise and changed line, each with the reason.
"""

import ast
import difflib
import tomllib
from dataclasses import replace

import nbformat
import pytest
from support.course import EXERCISES, ROOT, is_expensive, load_solutions

from augcourse.authoring.mutants import generate_mutants
from augcourse.checking.assessment import assess_answer
from augcourse.checking.exercise import FunctionExercise
from augcourse.course import INSTALLED_COURSE

FUNCTION_EXERCISES = [
    (lesson, exercise) for lesson, exercise in EXERCISES if isinstance(exercise, FunctionExercise)
]


def describe_mutation(source, mutant):
    """Returns the first line that the mutant adds, or the line that it replaces with `pass`."""
    lines = difflib.ndiff(ast.unparse(ast.parse(source)).splitlines(), mutant.splitlines())
    diff = [(line[0], line[1:].strip()) for line in lines]
    added, removed = ([text for sign, text in diff if sign == prefix] for prefix in "+-")
    return f"without: {removed[0]}" if added == ["pass"] else added[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lesson", "exercise"), FUNCTION_EXERCISES, ids=[f"{n}-{e.name}" for n, e in FUNCTION_EXERCISES]
)
def test_only_equivalent_mutants_pass(lesson, exercise, record_property):
    cells = nbformat.read(INSTALLED_COURSE.get_solved_path(lesson), 4).cells
    source = next(cell.source for cell in cells if cell.id == exercise.name)
    allowlist = tomllib.loads((ROOT / f"tests/mutants/{lesson}.toml").read_text(encoding="utf-8"))
    equivalent_mutants = allowlist.get(exercise.name, {})
    seeds = [f"seed {n}" for n in range(1 if is_expensive(lesson, exercise) else 3)]
    # A mutant may never terminate. NumPy answers finish well within this timeout.
    if all(call.mode == "numpy" for call in exercise.build_calls("")):
        exercise = replace(exercise, seconds=3)

    mutants, survivors = generate_mutants(source), []
    for mutant in mutants:
        namespace = dict(load_solutions(lesson))
        exec(mutant, namespace)
        if any(
            assess_answer(exercise, namespace[exercise.name], {}, seed).passed for seed in seeds
        ):
            survivors.append(describe_mutation(source, mutant))
    record_property("mutants", (len(mutants), len(survivors)))
    assert set(survivors) == equivalent_mutants.keys(), "\n".join(
        ["Surviving mutants:", *survivors]
    )
    assert all(equivalent_mutants.values())
