"""Matching a wrong answer to a known mistake."""

import operator

import jax
import numpy as np
import pytest
from support.course import assess_by_name, format_verdict

from augcourse.checking.diagnosis import (
    match_mistake_by_behaviour,
    match_mistake_by_error,
    match_mistake_by_samples,
    match_mistake_by_value,
)
from augcourse.checking.distributions import Coin, Uniform
from augcourse.checking.mistakes import Mistake
from augcourse.checking.verdict import Fault
from augcourse.execution.runner import Call, run_answer


@pytest.mark.parametrize(
    ("name", "answer", "expected_mistake"),
    [
        ("hflip_with_boxes", lambda image, boxes: (boxes, image), "wrong_order"),
        ("hflip_with_boxes", lambda image, boxes: ((image, boxes), boxes), "missing_brackets"),
        ("to_uint8", lambda image: 0 if image < 0 else image, "array_as_condition"),
        ("to_uint8", lambda image: round(image), "array_as_number"),
        ("to_float", lambda image: float(image) / 255, "array_as_number"),
        ("to_float", lambda image: operator.itruediv(image, 255), "in_place_on_integers"),
        ("to_float", lambda image: eval("imgae"), "undefined_name"),
        ("adjust_tone", lambda image, *_: np.asarray(image), "numpy_under_jit"),
        ("adjust_tone", lambda image, gamma, _: image ** float(gamma), "numpy_under_jit"),
        ("adjust_tone", lambda image, gamma, _: image if gamma == 1 else 0, "python_if"),
        ("flip_each", lambda *args: jax.vmap(max)(*args), "vmap_needs_batches"),
        ("flip_each", lambda key, images: jax.vmap(images), "vmap_takes_a_function"),
        ("flip_each", lambda *args: jax.vmap(max, *args), "vmap_takes_a_function"),
    ],
)
def test_verdict_names_generic_mistake(name, answer, expected_mistake):
    verdict = assess_by_name(name, answer)
    assert verdict.mistake == expected_mistake, format_verdict(verdict)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (lambda x: -x, ("negated", [0, 1, 2, 3])),
        (lambda x: 9 if x == 1 else -x, ("negated", [1, 2, 3])),
        (lambda x: 9 if x <= 2 else -x, (None, [])),
    ],
    ids=["all_calls", "three_of_four", "two_of_four"],
)
def test_match_by_behaviour_requires_enough_agreement(answer, expected):
    calls = [Call({"x": x}) for x in (1, 2, 3, 4)]

    def find_faults(outcomes):
        return {i: Fault("") for i, outcome in enumerate(outcomes) if outcome.values != [i + 1]}

    mistakes = [Mistake("doubled", "", lambda x: 2 * x), Mistake("negated", "", lambda x: -x)]
    outcomes = run_answer(answer, calls)
    actual = match_mistake_by_behaviour(
        mistakes, calls, outcomes, find_faults(outcomes), find_faults
    )
    assert actual == expected


@pytest.mark.parametrize(
    ("summary", "line", "expected"),
    [
        ("NameError: name 'cv2' is not defined", "cv2.flip(image)", "uses_opencv"),
        ("NameError: name 'imgae' is not defined", "return imgae", "undefined_name"),
        ("ValueError", "# truth value of an array", None),
    ],
)
def test_match_by_error_searches_source_line_only_for_own_mistakes(summary, line, expected):
    mistakes = [Mistake("uses_opencv", "", raises="@ cv2")]
    assert match_mistake_by_error(mistakes, summary, line) == expected


@pytest.mark.parametrize(("value", "expected"), [(4.05, "off_by_one"), (4.2, None)])
def test_match_by_value_applies_tolerance(value, expected):
    mistakes = [Mistake("off_by_one", "", 2, 4)]
    assert match_mistake_by_value(mistakes, np.array(value), 0.1) == expected


@pytest.mark.parametrize(
    ("distribution", "values", "expected"),
    [
        (Uniform(0, 1), [[0.1, 0.9], [0.1, 0.9]], "same_every_call"),
        (Uniform(0, 1), [[0.1, 0.1], [0.9, 0.9]], "one_draw_per_batch"),
        (Uniform(0, 1), [[0.1, 0.9], [0.9, 0.1]], None),
        (Coin(1), [[1, 1], [1, 1]], None),
    ],
)
def test_match_by_samples_detects_constant_draw(distribution, values, expected):
    fault = match_mistake_by_samples({"gain": distribution}, {"gain": np.array(values)})
    assert (fault and fault.mistake) == expected
