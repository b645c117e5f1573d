"""How `run_answer` calls an answer, and the plain data that it records for judging."""

import numpy as np
import pytest
from hypothesis import given
from support.strategies import anything

from augcourse.execution.plain import are_close, to_plain
from augcourse.execution.probes import probe
from augcourse.execution.runner import RNG, Call, run_answer


def is_plain(value):
    if isinstance(value, dict):
        return all(map(is_plain, value.values()))
    if isinstance(value, list):
        return all(map(is_plain, value))
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biuf"
    return value is None or type(value) in (bool, int, float, str)


@given(anything)
def test_to_plain_converts_arbitrary_value(value):
    plain = to_plain(value)
    assert is_plain(plain)
    assert are_close(plain, to_plain(value))


def test_run_answer_copies_each_result():
    buffer = np.zeros(2)

    def answer():
        buffer[:] += 1
        return buffer

    (outcome,) = run_answer(answer, [Call({}, repeats=2)])
    assert [value.tolist() for value in outcome.values] == [[1, 1], [2, 2]]


def test_run_answer_instantiates_class_and_calls_methods():
    class Adder:
        def __init__(self, amount):
            self.amount = amount

        def __call__(self, image, rng):
            return image + self.amount + rng.integers(1)

        def get_amount(self):
            return self.amount

    call = Call({"amount": 2}, then=[["__call__", np.ones(2), RNG], ["get_amount"]])
    (outcome,) = run_answer(Adder, [call])
    assert are_close(outcome.values, [[np.array([3, 3]), 2]])


def test_run_answer_calls_factory_once_for_all_repeats():
    factory_calls = []

    def compose_transforms(transforms):
        factory_calls.append(transforms)
        return lambda image, rng: transforms[1](transforms[0](image, rng), rng)

    args = {"transforms": [probe("halve"), probe("negative")], "image": np.ones(1) / 2, "rng": RNG}
    (outcome,) = run_answer(compose_transforms, [Call(args, repeats=3, builds=1)])
    assert (len(factory_calls), outcome.changed) == (1, [])
    assert are_close(outcome.values, [np.array([0.75])] * 3)


@pytest.mark.parametrize("mutate", [list.reverse, lambda items: items[0].fill(7)])
def test_run_answer_detects_modified_list_or_element(mutate):
    (outcome,) = run_answer(mutate, [Call({"items": [np.zeros(2), np.ones(2)]})])
    assert outcome.changed == ["items"]
