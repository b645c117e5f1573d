"""Lesson 3: agreement with other libraries and the lesson text."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import recall_score
from support.course import assert_passes, extract_numbers, get_printed_text, get_solution


@pytest.mark.slow
def test_printed_results_match_lesson_text(execute_lesson):
    notebook = execute_lesson("03_digits_shift")
    assert extract_numbers(r"plain +(.*)", notebook) == pytest.approx(
        [0.969, 0.396, 0.056], abs=0.01
    )
    assert extract_numbers(r"augmented +(.*)", notebook) == pytest.approx(
        [0.876, 0.896, 0.838], abs=0.01
    )
    assert extract_numbers(r"random labels: (.*)", notebook)[0] > 0.95
    assert extract_numbers(r"split by source: (.*)", notebook)[0] < 0.2
    assert "largest loss: the digit 5" in get_printed_text(notebook)


def test_paired_interval_matches_scipy_sem():
    def compute_interval(before, after):
        return np.mean(after - before) + np.array([-2, 2]) * stats.sem(after - before)

    scores = np.random.default_rng(0).random((2, 20))
    assert np.allclose(get_solution("paired_interval")(*scores), compute_interval(*scores))
    assert_passes("paired_interval", compute_interval)


def test_accuracy_per_class_matches_scikit_learn_recall():
    def compute_recall(predicted, labels, classes):
        return recall_score(labels, predicted, labels=range(classes), average=None)

    predicted, labels = np.random.default_rng(0).integers(5, size=(2, 200))
    assert np.allclose(
        get_solution("accuracy_per_class")(predicted, labels, 5),
        compute_recall(predicted, labels, 5),
    )
    assert_passes("accuracy_per_class", compute_recall)
