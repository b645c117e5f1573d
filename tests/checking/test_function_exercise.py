"""Verdicts on a function that raises, prints, modifies an argument or times out."""

import sys
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support.course import assess_by_name, format_verdict

from augcourse.checking.assessment import assess_answer
from augcourse.checking.registry import find_exercise
from augcourse.checking.verdict import Fault, Status
from augcourse.execution import timeouts
from augcourse.execution.runner import Call, Outcome, run_answer


def test_correct_result_fails_if_argument_is_modified():
    def flip_in_place(image):
        image[:] = image[:, ::-1].copy()
        return image

    verdict = assess_by_name("flip_horizontal", flip_in_place)
    assert verdict.mistake == "changed_argument"
    assert "changed its argument `image`" in format_verdict(verdict)


def test_library_error_quotes_learner_line():
    def answer(image):
        return np.stack([image, image[1:]])

    verdict = assess_by_name("to_float", answer)
    assert verdict.status is Status.RAISED
    assert "ValueError" in format_verdict(verdict)
    assert "return np.stack([image, image[1:]])" in format_verdict(verdict)


@pytest.mark.parametrize(
    ("answer", "expected_text"),
    [
        (lambda: 1, "The check calls to_float(image)."),
        (lambda image: sys.exit(0), "SystemExit"),
        (lambda image: (recurse := lambda: recurse())(), "RecursionError"),
    ],
)
def test_unusual_exception_has_raised_status(answer, expected_text):
    verdict = assess_by_name("to_float", answer)
    assert verdict.status is Status.RAISED
    assert expected_text in format_verdict(verdict)


def test_not_implemented_error_with_message_is_not_blank():
    def raise_unsupported(image):
        error = NotImplementedError("this mode is not supported")
        raise error

    assert assess_by_name("to_float", raise_unsupported).status is Status.RAISED


def test_verdict_quotes_output_of_failing_call():
    verdict = assess_by_name("to_float", lambda image: print("shape is", image.shape))
    assert "your code printed: shape is (" in format_verdict(verdict)


def test_infinite_loop_is_stopped_despite_except_clause():
    def answer(image):
        while True:
            try:
                image.sum()
            except Exception:
                continue

    verdict = assess_answer(replace(find_exercise("to_float"), seconds=0.3), answer, {})
    assert verdict.status is Status.STOPPED
    assert "stopped after 0.3 seconds" in format_verdict(verdict)


@pytest.mark.parametrize(("modules", "expected"), [({}, "0.1"), ({"jax": None}, "0.4")])
def test_timeout_is_longer_once_jax_is_imported(monkeypatch, modules, expected):
    def loop_forever():
        while True:
            pass

    monkeypatch.setattr(timeouts, "sys", SimpleNamespace(modules=modules))
    (outcome,) = run_answer(loop_forever, [Call({})], timeouts.Timeout(0.1, 0.4))
    assert outcome.error["message"] == f"{expected} seconds"


def test_timeout_applies_per_call():
    def compute_briefly():
        end = time.thread_time() + 0.1
        while time.thread_time() < end:
            pass

    (outcome,) = run_answer(compute_briefly, [Call({}, repeats=8)], timeouts.Timeout(0.3, 0.3))
    assert outcome.error is None and len(outcome.values) == 8


@pytest.mark.parametrize(("kind", "expected"), [("error", Status.RAISED), ("size", Status.WRONG)])
def test_failure_accepts_string_fault_kind(kind, expected):
    verdict = find_exercise("to_float").failure(Call({}), Outcome(), Fault("", kind=kind))
    assert verdict.status is expected
