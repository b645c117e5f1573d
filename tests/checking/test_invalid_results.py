"""Every exercise rejects arbitrary results with a verdict, and never raises."""

import numpy as np
import pytest
from hypothesis import example, given
from support.course import EXERCISES
from support.strategies import anything

from augcourse.execution.plain import to_plain
from augcourse.execution.runner import Outcome
from augcourse.show.panels import render_panels


@pytest.mark.slow
@pytest.mark.parametrize("exercise", [e for _, e in EXERCISES], ids=lambda e: e.name)
@given(value=anything)
@example(value=np.zeros(0, bool))
@example(value=(np.zeros(0, bool), np.zeros((0, 4), bool)))
def test_judge_rejects_arbitrary_value_with_message(exercise, value):
    calls = exercise.build_calls("tests")
    outcomes = [Outcome([to_plain(value)] * call.repeats) for call in calls]
    verdict = exercise.judge(calls, outcomes or [Outcome([to_plain(value)])])
    assert not verdict.passed
    assert verdict.notebook_paragraphs
    assert not verdict.panels or render_panels(verdict.panels)[0].startswith(b"\x89PNG")
