"""Lesson 14 compared with SciPy, scikit-learn, PyTorch and the lesson text."""

import re

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import recall_score
from support.course import (
    assert_passes,
    assess_by_name,
    build_notebook,
    extract_numbers,
    get_printed_text,
    get_solution,
    import_peer,
)

from augcourse import data

LESSON = "14_choosing_a_policy"


@pytest.mark.slow
def test_notebook_output_supports_lesson_text(execute_lesson):
    notebook = execute_lesson(LESSON)
    rows = re.findall(
        r"^(\S.{13})(?: +\d\.\d\d){4} +\S+ +(.*)", get_printed_text(notebook), re.MULTILINE
    )
    scores = {name.strip(): np.array(row.split(), float) for name, row in rows}
    assert len(scores) == 8

    def compute_gain_interval(before, after):
        return stats.ttest_rel(scores[after], scores[before]).confidence_interval()

    assert compute_gain_interval("none", "× 1").low > 0 > compute_gain_interval("none", "× 4").high
    assert compute_gain_interval("× 1", "no shift").high < 0
    assert any(
        compute_gain_interval("× 1", f"no {name}").high > 0
        for name in ("flip", "brightness", "erase")
    )
    assert scores["no shift"].mean() == pytest.approx(scores["none"].mean(), abs=0.015)
    assert 0.07 < extract_numbers(r"most harmed: sandal, by (.*)", notebook)[0] < 0.17
    assert extract_numbers(r"error of × 1: \S+ to (.*)", notebook)[0] > 1
    assert 1.6 < extract_numbers(r"error of × 4: (\S+)", notebook)[0] < 2.4
    for name in ("none", "× 1"):
        clean, random_noise, adversarial = extract_numbers(
            rf"{name}, clean, random and FGSM: (.*)", notebook
        )
        assert clean - 0.015 < random_noise and adversarial < clean - 0.25
    assert extract_numbers(r"faulty: (.*)", notebook)[0] < 0.15
    gains = extract_numbers(r"mean changes: (.*)", notebook)
    assert gains[1] < -0.03 and 0 < max(gains) < 0.02


def test_notebook_reads_test_set_once():
    assert sum("[8000:]" in cell.source for cell in build_notebook(LESSON).cells) == 1


def test_reference_links_defined_in_same_cell():
    for cell in build_notebook(LESSON).cells:
        if cell.cell_type == "markdown":
            assert all(
                f"[{name}]: " in cell.source for name in re.findall(r"]\[(\w+)]", cell.source)
            )


def test_best_within_noise_matches_scipy():
    def select_with_scipy(scores, t):
        leader = scores.mean(axis=1).argmax()
        earlier = range(leader)
        within_noise = (
            i for i in earlier if stats.ttest_rel(scores[leader], scores[i]).statistic <= t
        )
        return next(within_noise, leader)

    for scores in np.random.default_rng(0).normal(np.arange(6)[:, None] / 2, size=(30, 6, 5)):
        assert get_solution("best_within_noise")(scores, 2.78) == select_with_scipy(scores, 2.78)
    assert_passes("best_within_noise", select_with_scipy)


def test_harm_per_class_matches_scikit_learn_recall():
    def compute_recall_drop(before, after, labels, classes):
        def compute_recalls(rows):
            return np.array([recall_score(labels, row, average=None) for row in rows])

        return compute_recalls(before) - compute_recalls(after)

    labels = data.fashion()[1][:500]
    predictions = np.random.default_rng(0).integers(10, size=(2, 3, 500))
    assert np.allclose(
        get_solution("harm_per_class")(*predictions, labels, 10),
        compute_recall_drop(*predictions, labels, 10),
    )
    assert_passes("harm_per_class", compute_recall_drop)


def test_check_names_mistake_in_faulty_average():
    source = next(
        cell.source for cell in build_notebook(LESSON).cells if "def faulty_" in cell.source
    )
    namespace = {}
    exec(source.split("\n\n")[0], namespace)
    verdict = assess_by_name("average_over_views", namespace["faulty_average_over_views"])
    assert verdict.mistake == "neighbours_averaged"


@pytest.mark.slow
def test_fgsm_step_matches_torch():
    torch = import_peer("torch")

    def perturb_with_torch(images, gradient, epsilon):
        return (torch.tensor(images) + epsilon * torch.tensor(gradient).sign()).clamp(0, 1).numpy()

    real_images = data.fashion()[0][:8] / 255
    gradient = np.random.default_rng(0).normal(size=real_images.shape)
    assert np.allclose(
        get_solution("fgsm_step")(real_images, gradient, 0.1),
        perturb_with_torch(real_images, gradient, 0.1),
    )
    assert_passes("fgsm_step", perturb_with_torch)
