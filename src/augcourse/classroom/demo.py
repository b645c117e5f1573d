"""`augcourse class demo`: a class directory with simulated submissions."""

import ast
import json
import random
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import chdir
from datetime import UTC, datetime
from itertools import chain, count, islice
from pathlib import Path

from augcourse.authoring.variations import convert_to_jax, generate_wrong_answers, refactor_answer
from augcourse.checking.exercise import FunctionExercise
from augcourse.checking.registry import load_exercises
from augcourse.classroom.initialization import create_class
from augcourse.classroom.store import open_store
from augcourse.classroom.timestamps import TIMESTAMP_FORMAT
from augcourse.course import INSTALLED_COURSE, get_notebook_path
from augcourse.notebooks.io import read_notebook

NOTICE_FILE = "SIMULATED.txt"
NOTICE = (
    "Every student and submission in this class is simulated, by `augcourse class demo`.\n"
    "For a real class, create a new directory with `augcourse class init`.\n"
)
# Errors that the lessons warn of, as a pattern in a solution and its replacement.
COMMON_ERRORS = {
    r"\.shape\[1\]": ".shape[0]",
    r" - 1(?![\d.])": "",
    r" \+ 1(?![\d.])": "",
    r"\.copy\(\)": "",
    r"\by, x =": "x, y =",
    r"\bheight, width =": "width, height =",
    r"\.shape\[:2\]": ".shape",
    r"/ 255": "/ 256",
    r"\brng\.": "np.random.default_rng(0).",
}
# The probability that a wrong answer is a common error, where one applies, and not a mutant.
COMMON_ERROR_PROBABILITY = 0.7
# A profile is (P(an answer is correct), P(it is blank | it is not correct)). The first students are
# all correct, all wrong and all blank. Later ones get a random P(correct) and `BLANK_PROBABILITY`.
FIRST_PROFILES = ((1, 0), (0, 0), (0, 1))
BLANK_PROBABILITY = 0.25


def create_demo(directory: Path, student_count: int, lessons: Sequence[str]) -> None:
    """Create a class of every lesson, with simulated submissions that are the same on every run.

    Args:
        directory: The class directory to create.
        student_count: The number of students who submit. Up to two more are enrolled and do not.
        lessons: The full names of the lessons that they submit.

    Raises:
        CourseError: If `directory` exists and is not an empty directory.
    """
    create_class(directory)
    (directory / NOTICE_FILE).write_text(NOTICE, encoding="utf-8")
    now = datetime.now(UTC).strftime(TIMESTAMP_FORMAT)
    digit_count = max(2, len(str(student_count)))
    for lesson in lessons:
        for number, notebook in enumerate(islice(_generate_notebooks(lesson), student_count), 1):
            student = f"simulated-{number:0{digit_count}}"
            path = directory / "submitted" / student / get_notebook_path(lesson)
            path.parent.mkdir(parents=True)
            path.write_text(notebook, encoding="utf-8")
            path.with_name("timestamp.txt").write_text(now, encoding="utf-8")
            path.with_name("submission_secret.txt").write_text(secrets.token_hex(), "utf-8")
    with chdir(directory), open_store() as store:
        for number in range(1, min(2, student_count // 10) + 1):
            store.gradebook.add_student(f"simulated-absent-{number}")


def _generate_notebooks(lesson: str) -> Iterator[str]:
    """Yield an endless, deterministic sequence of submitted notebooks as JSON."""
    rng = random.Random(lesson)
    solved_cells = read_notebook(INSTALLED_COURSE.get_solved_path(lesson)).cells
    solutions = {cell.id: cell.source for cell in solved_cells}
    mutants = {
        name: generate_wrong_answers(solutions[name])
        if isinstance(exercise, FunctionExercise)
        else [f"{name} = {mistake.examples[0]!r}" for mistake in exercise.mistakes]
        for name, exercise in load_exercises(lesson).items()
    }
    common_errors = {name: _apply_common_errors(solutions[name]) for name in mutants}
    random_profiles = ((rng.uniform(0.5, 1), BLANK_PROBABILITY) for _ in count())
    for correct_probability, blank_probability in chain(FIRST_PROFILES, random_profiles):
        notebook = json.loads(INSTALLED_COURSE.get_blank_path(lesson).read_bytes())
        for cell in notebook["cells"]:
            if (name := cell["id"]) not in mutants:
                continue
            wrong_answers = mutants[name] or common_errors[name]
            if rng.random() < correct_probability:
                answer = refactor_answer(solutions[name], rng)
                # The student who is always correct uses JAX, as a learner may in any lesson.
                cell["source"] = convert_to_jax(answer) if correct_probability == 1 else answer
            elif wrong_answers and rng.random() >= blank_probability:
                if rng.random() < COMMON_ERROR_PROBABILITY and common_errors[name]:
                    wrong_answers = common_errors[name]
                cell["source"] = refactor_answer(rng.choice(wrong_answers), rng)
        yield json.dumps(notebook, indent=1)


def _apply_common_errors(solution: str) -> list[str]:
    """Return a variant of `solution` for each common error that applies. A few are still correct."""
    code = ast.unparse(ast.parse(solution))
    variants = (re.sub(pattern, error, code) for pattern, error in COMMON_ERRORS.items())
    return [variant for variant in variants if variant != code]
