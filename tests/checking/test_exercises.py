"""Every exercise: the blank fails, correct answers pass, and each mistake matches its examples."""

import pytest
from support.course import (
    EXERCISES,
    LESSONS,
    find_referenced_names,
    format_verdict,
    is_expensive,
    load_solutions,
)

from augcourse.authoring.answers import load_answers
from augcourse.checking.assessment import assess_answer
from augcourse.checking.exercise import FunctionExercise
from augcourse.checking.quiz import Quiz
from augcourse.checking.registry import load_exercises
from augcourse.checking.trained import Trained
from augcourse.checking.verdict import Status
from augcourse.course import INSTALLED_COURSE, WELCOME
from augcourse.show.panels import render_panels

ALL_EXERCISES = [
    *EXERCISES,
    *((WELCOME, exercise) for exercise in load_exercises(WELCOME).values()),
]
parametrize_exercises = pytest.mark.parametrize(
    ("lesson", "exercise"), ALL_EXERCISES, ids=[e.name for _, e in ALL_EXERCISES]
)
parametrize_seed_sweep = pytest.mark.parametrize(
    "is_sweep",
    [
        pytest.param(False, id="one_seed"),
        pytest.param(True, id="seed_sweep", marks=pytest.mark.slow),
    ],
)


def list_seeds(lesson, exercise, is_sweep, seed_count):
    stop = seed_count // 10 + 1 if is_expensive(lesson, exercise) else seed_count
    return [f"seed {n}" for n in (range(1, stop) if is_sweep else [0])]


@pytest.mark.parametrize("lesson", LESSONS)
def test_blank_answers_have_blank_status(lesson):
    blank_answers = load_answers(INSTALLED_COURSE.get_blank_path(lesson))
    for name, exercise in load_exercises(lesson).items():
        verdict = assess_answer(exercise, blank_answers[name], blank_answers)
        assert verdict.status is Status.BLANK, name


@parametrize_seed_sweep
@parametrize_exercises
def test_correct_answers_pass(lesson, exercise, is_sweep):
    answers = [*exercise.right]
    if lesson != WELCOME:
        answers.append(load_solutions(lesson)[exercise.name])
    for seed in list_seeds(lesson, exercise, is_sweep, 60):
        for answer in answers:
            verdict = assess_answer(exercise, answer, {}, seed)
            assert verdict.passed and not verdict.paragraphs, (seed, format_verdict(verdict))


def uses_jax_or_training(exercise):
    return isinstance(exercise, Trained) or any(
        call.mode != "numpy" for call in exercise.build_calls("")
    )


@parametrize_seed_sweep
@pytest.mark.parametrize(
    ("lesson", "exercise"),
    [
        pytest.param(
            lesson, e, id=e.name, marks=pytest.mark.slow if uses_jax_or_training(e) else []
        )
        for lesson, e in ALL_EXERCISES
    ],
)
def test_mistake_examples_match_own_mistake(lesson, exercise, is_sweep):
    for seed in list_seeds(lesson, exercise, is_sweep, 15):
        for mistake in exercise.mistakes:
            for example in mistake.examples:
                verdict = assess_answer(exercise, example, {}, seed)
                assert not verdict.passed, (seed, mistake.name)
                assert verdict.mistake == mistake.name, (seed, format_verdict(verdict))
                assert " ".join(mistake.advice.split()) in format_verdict(verdict)
                if verdict.panels and not is_sweep:
                    assert render_panels(verdict.panels)[0].startswith(b"\x89PNG")


@parametrize_exercises
def test_specification_is_complete(lesson, exercise):
    assert len(exercise.hints) >= 2
    assert exercise.points in (1, 2, 3)
    assert exercise.right
    assert all(mistake.examples for mistake in exercise.mistakes)
    names = [mistake.name for mistake in exercise.mistakes]
    assert len(set(names)) == len(names) >= 3
    exercises = load_exercises(lesson)
    earlier = list(exercises)[: list(exercises).index(exercise.name)]
    assert all(name in earlier and not exercises[name].needs for name in exercise.needs)


@pytest.mark.parametrize(("lesson", "exercise"), EXERCISES, ids=[e.name for _, e in EXERCISES])
def test_needs_matches_solution_references(lesson, exercise):
    referenced_names = find_referenced_names(load_solutions(lesson)[exercise.name])
    assert referenced_names & load_exercises(lesson).keys() == set(exercise.needs)


@parametrize_exercises
def test_build_calls_varies_only_values_with_seed(lesson, exercise):
    first, repeated, second = (
        exercise.build_calls("a"),
        exercise.build_calls("a"),
        exercise.build_calls("b"),
    )

    def get_call_shapes(calls):
        return [(c.repeats, [getattr(a, "shape", ()) for a in c.args.values()]) for c in calls]

    assert repr(first) == repr(repeated)
    assert get_call_shapes(first) == get_call_shapes(second)
    assert (repr(first) != repr(second)) == isinstance(exercise, FunctionExercise)
    jax_calls = [call for call in first if call.mode != "numpy"]
    assert len({tuple(shapes) for _, shapes in get_call_shapes(jax_calls)}) <= 2


@pytest.mark.parametrize("lesson", LESSONS)
def test_lesson_has_six_to_nine_function_exercises_and_one_quiz(lesson):
    exercises = load_exercises(lesson).values()
    assert 6 <= sum(isinstance(exercise, FunctionExercise) for exercise in exercises) <= 9
    assert sum(isinstance(exercise, Quiz) for exercise in exercises) == 1
