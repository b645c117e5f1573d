"""Lesson 13 compared with SciPy, scikit-learn, Flax, Optax and the lesson text."""

import re

import numpy as np
import pytest
from PIL import Image
from scipy import signal, stats
from sklearn.model_selection import train_test_split
from support.course import (
    assert_passes,
    assess_by_name,
    build_notebook,
    extract_numbers,
    get_printed_text,
    get_solution,
)

from augcourse import data

LESSON = "13_training_a_cnn"


def test_split_class_sizes_match_scikit_learn():
    _, labels = data.fashion()
    train, held_out = train_test_split(labels, test_size=0.3, stratify=labels, random_state=0)
    expected_splits = (
        train,
        *train_test_split(held_out, test_size=0.5, stratify=held_out, random_state=0),
    )
    actual_splits = get_solution("split_three_ways")(labels, np.random.default_rng(0))
    for indices, expected in zip(actual_splits, expected_splits, strict=True):
        assert np.array_equal(np.bincount(labels[indices]), np.bincount(expected))


def test_convolve_once_matches_scipy_and_flax():
    import flax.linen as nn

    def correlate_with_scipy(image, kernel, stride):
        return signal.correlate2d(image, kernel, "valid")[::stride, ::stride]

    image, kernel = data.photo("pagoda")[:60, :81, 0] / 255, np.arange(6.0).reshape(3, 2) - 2
    actual = get_solution("convolve_once")(image, kernel, 2)
    layer = nn.Conv(1, kernel.shape, strides=2, padding="VALID", use_bias=False)
    flax_output = layer.apply({"params": {"kernel": kernel[..., None, None]}}, image[..., None])
    assert np.allclose(actual, correlate_with_scipy(image, kernel, 2))
    assert np.allclose(actual, flax_output[..., 0], atol=1e-2)
    assert_passes("convolve_once", correlate_with_scipy)


def test_checks_accept_optax():
    import jax
    import optax

    def compute_loss(logits, labels):
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    def descend(weights, table, labels, rate):
        optimiser = optax.sgd(rate)
        gradient = jax.grad(lambda weights: compute_loss(table @ weights, labels))(weights)
        return optax.apply_updates(weights, optimiser.update(gradient, optimiser.init(weights))[0])

    assert assess_by_name("batch_loss", compute_loss).passed
    assert assess_by_name("descend", descend).passed


def test_paired_t_interval_matches_scipy():
    def compute_scipy_interval(baseline, augmented):
        return stats.ttest_rel(augmented, baseline).confidence_interval()

    scores = np.array([0.5, 0.6, 0.7]), np.array([0.6, 0.8, 1.0])
    assert np.allclose(get_solution("paired_t_interval")(*scores), compute_scipy_interval(*scores))
    assert np.round(compute_scipy_interval(*scores), 3).tolist() == [-0.048, 0.448]
    assert_passes("paired_t_interval", compute_scipy_interval)


def test_inputs_for_step_check_detects_step_independent_key():
    import jax

    from augcourse import pipeline

    def inputs_for_step(key, step, images, labels, size, policy):
        sample_key, augment_key = jax.random.split(key)
        batch, labels = get_solution("sample_batch")(
            jax.random.fold_in(sample_key, step), images, labels, size
        )
        return pipeline.augment(augment_key, batch, policy), labels

    assert assess_by_name("inputs_for_step", inputs_for_step).mistake == "frozen_augmentations"


def run_lesson_on_directory(directory, class_sizes, stop_text):
    """Fill `directory` with crops, then run the lesson without checks, up to `stop_text`'s cell."""
    for name, count in class_sizes.items():
        (directory / name).mkdir()
        for index in range(count):
            crop = data.photo(name)[5 * index :, 7 * index :]
            Image.fromarray(crop).save(directory / name / f"{index}.jpg")
    namespace = {"__name__": "__main__"}
    for cell in build_notebook(LESSON).cells:
        if cell.cell_type == "code" and not cell.source.startswith("check("):
            exec(cell.source.replace("folder = None", f"folder = {str(directory)!r}"), namespace)
            if stop_text in cell.source:
                return namespace


@pytest.mark.slow
def test_notebook_completes_on_small_directory(tmp_path, capsys, monkeypatch):
    import matplotlib.pyplot as plt

    monkeypatch.setattr(plt, "show", plt.close)
    namespace = run_lesson_on_directory(
        tmp_path, {"cat": 20, "coffee": 13, "rocket": 3}, 'report("Test"'
    )
    assert namespace["images"].shape == (36, 32, 32, 3)
    assert len(namespace["training_set"](0)[1]) == 24
    text = capsys.readouterr().out
    assert "Each of the 6 test images" in text and "nan" not in text


def test_notebook_rejects_class_too_small_to_split(tmp_path):
    with pytest.raises(ValueError, match=r"at least 3 photos\. Add some to: coffee\."):
        run_lesson_on_directory(tmp_path, {"cat": 3, "coffee": 2}, "PhotoFolder")


@pytest.mark.slow
def test_notebook_output_supports_lesson_text(execute_lesson):
    notebook = execute_lesson(LESSON)
    text = get_printed_text(notebook)
    counts = [int(count) for count in re.findall(r"(\d+) parameters", text)]
    assert counts == [160, *get_solution("predict_parameter_counts")] and sum(counts) > 150 * 500
    assert extract_numbers(r"untrained: (\S+)", notebook)[0] == pytest.approx(np.log(10), abs=0.1)

    # Each list is [batch loss, unaugmented training loss, validation loss, accuracy].
    baseline, augmented, harsh = (
        extract_numbers(rf"{name}, final losses:([\d. ]+)", notebook)
        + extract_numbers(rf"{name}, final.*accuracy: (\S+)", notebook)
        for name in ("baseline", "augmented", "harsh")
    )
    assert baseline[0] < 0.02 < augmented[0] < augmented[2] < 0.75 * baseline[2]
    assert harsh[1] < harsh[2] < harsh[0] - 0.05
    assert harsh[3] < min(baseline[3], augmented[3]) - 0.05

    for name in ("Validation", "Test"):
        clean, shifted = (
            [
                float(bound)
                for bound in re.search(rf"{name}, {view} .* (\S+) to (\S+)", text).groups()
            ]
            for view in ("clean", "shifted")
        )
        assert 0.01 < np.mean(clean) < 0.05 and shifted[0] > 0.15
