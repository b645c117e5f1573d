"""Running and judging in separate processes: what passes between them, honest or forged."""

import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.course import EXERCISES, load_solutions
from support.strategies import anything, numbers

from augcourse.checking.validation import validate_outcomes
from augcourse.execution.errors import is_error_record, record_error
from augcourse.execution.plain import make_hashable, to_plain
from augcourse.execution.runner import Call, Outcome, run_answer
from augcourse.execution.serialization import (
    ProtocolError,
    decode_message,
    encode_message,
    receive_message,
)
from augcourse.grading.session import Judge
from augcourse.show.panels import render_panels


def serialize_body(message):
    return receive_message(io.BytesIO(encode_message(message)).read)


@given(anything)
def test_outcome_round_trips(value):
    sent = to_plain(value)
    (outcome,) = validate_outcomes(decode_message(serialize_body([Outcome([sent]).pack()])), [])
    assert repr(make_hashable(outcome.values[0])) == repr(make_hashable(sent))


@given(st.data())
def test_decode_of_damaged_bytes_succeeds_or_raises_protocol_error(data):
    content = bytearray(serialize_body([np.arange(6).reshape(2, 3), {"a": "b"}]))
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    with suppress(ProtocolError):
        assert isinstance(decode_message(bytes(content)), list)


@pytest.mark.parametrize("reference", [["|O", 0, 1], ["<f8", 0, 10**12], ["<f8", 0, -1], "x", [[]]])
def test_decode_rejects_object_dtype_and_false_size(reference):
    with pytest.raises(ProtocolError):
        decode_message(serialize_body([np.zeros(2), {"": reference}]))


@pytest.mark.parametrize(("lesson", "exercise"), EXERCISES, ids=[e.name for _, e in EXERCISES])
def test_solution_passes_after_serialization(lesson, exercise):
    judge = Judge({exercise.name: exercise}, "tests")
    calls = [
        Call(**call)
        for call in decode_message(serialize_body([*map(vars, judge.calls[exercise.name])]))
    ]
    outcomes = run_answer(load_solutions(lesson)[exercise.name], calls)
    assert judge.judge_reply(
        exercise.name, serialize_body([o.pack() for o in outcomes]), set()
    ).verdict.passed


KEYS = st.sampled_from(["blank", "unreadable", "uncallable", "items", "key", "type"])
forged = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | numbers,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=1),
    max_leaves=4,
)


@pytest.mark.slow
@pytest.mark.parametrize("exercise", [e for _, e in EXERCISES], ids=lambda e: e.name)
@given(field=st.sampled_from(["values"] * 5 + [*Outcome().pack()]), value=forged)
def test_forged_reply_fails_or_is_rejected(exercise, field, value):
    judge = Judge({exercise.name: exercise}, "tests")
    change = {field: [value] if field == "values" else value}
    reply = [
        Outcome([None] * call.repeats).pack() | change
        for call in judge.calls[exercise.name] or [Call({})]
    ]
    with suppress(ProtocolError):
        verdict = judge.judge_reply(exercise.name, serialize_body(reply), set()).verdict
        assert not verdict.passed
        assert not verdict.panels or render_panels(verdict.panels)


@pytest.mark.parametrize(
    "change", [{"type": 1}, {"line_number": "1"}, {"message": "x" * 401}, {"extra": ""}]
)
def test_is_error_record_rejects_malformed_field(change):
    record = record_error(ValueError("message"))
    assert is_error_record(record)
    assert not is_error_record(record | change)
