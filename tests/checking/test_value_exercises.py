"""Quizzes and predictions."""

import numpy as np
import pytest
from support.course import assess_by_name, format_verdict


@pytest.mark.parametrize(
    "answer", [{1: "C", 2: " b", 3: "(c)", 4: "a."}, "c, b, c, a", ("c", "b", "c", "a")]
)
def test_quiz_accepts_equivalent_formats(answer):
    assert assess_by_name("quiz_boxes", answer).passed


def test_quiz_reports_wrong_missing_and_invalid_choices():
    text = format_verdict(assess_by_name("quiz_boxes", {1: "c", 2: "a", 3: ..., 4: "z"}))
    assert "1 of 4 right" in text
    assert "Count the columns" in text
    assert "Question 3. You gave no answer" in text
    assert "Question 4. It takes one of a, b, c" in text


@pytest.mark.parametrize("answer", [7, "abc", {9: "a"}, np.arange(4), len])
def test_quiz_describes_format_for_malformed_answer(answer):
    assert "Give one letter" in format_verdict(assess_by_name("quiz_boxes", answer))


def test_wrong_prediction_hides_expected_value():
    text = format_verdict(assess_by_name("predict_training_size", 12))
    assert "not 12" in text
    assert "6735" not in text.replace(",", "")
