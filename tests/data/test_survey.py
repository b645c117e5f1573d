"""The capstone's data, policies and trainer."""

import hashlib
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest
from PIL import Image, ImageEnhance
from support.course import build_environment

from augcourse.data import survey
from augcourse.data.survey import training
from augcourse.data.survey.augmentation import extract_patches

ALL_OPERATIONS = {**dict.fromkeys(survey.OPERATIONS, 0.3), "rotate": 170, "zoom": 1.3}
EXPECTED_DIGEST = "98e7026c28696a1b"
PATCHES, LABELS = survey.patches("nearby")


@pytest.mark.parametrize("name", survey.PARTS)
def test_patches_without_policy_are_balanced_crops(name):
    part, (patches, labels) = survey.part(name), survey.patches(name)
    assert labels.mean() == 0.5
    assert np.array_equal(
        patches, [part.image[y - 8 : y + 8, x - 8 : x + 8] for x, y in part.points]
    )


def test_complete_defaults_match_pipeline_policy():
    from augcourse.pipeline import Policy

    defaults = {field.name: field.default for field in fields(Policy)} | {"tint": 0}
    assert survey.complete({}) == {name: defaults[name] for name in survey.OPERATIONS}


@pytest.mark.parametrize(("name", "axis"), [("flip", 2), ("vflip", 1)])
def test_patches_flip_with_given_probability(name, axis):
    patches, _ = survey.patches("nearby", {name: 0.25})
    flipped, unchanged = (
        (patches == batch).all(axis=(1, 2, 3)) for batch in (np.flip(PATCHES, axis), PATCHES)
    )
    assert (flipped ^ unchanged).all()
    assert flipped.mean() == pytest.approx(0.25, abs=0.08)


def test_extract_patches_spans_rotation_zoom_and_shift_ranges():
    y, x = np.indices((101, 101))
    image = np.uint8(np.dstack([x, y, x]))
    strengths = survey.complete({"rotate": 60, "zoom": 2, "shift": 0.5})
    coordinates = extract_patches(
        image, np.full((2000, 2), 50), strengths, np.random.RandomState(0)
    ).astype(float)
    dx, dy = (coordinates[:, :, -1, :2] - coordinates[:, :, 0, :2]).mean(axis=1).T / 15
    for samples, magnitude in (
        (np.degrees(np.arctan2(dy, dx)), 60),
        (np.log2(np.hypot(dx, dy)), 1),
        (coordinates[..., :2].mean(axis=(1, 2)) - 49.5, 8),
    ):
        assert np.quantile(samples / magnitude, [0, 0.25, 0.75, 1]) == pytest.approx(
            [-1, -0.5, 0.5, 1], abs=0.1
        )


@pytest.mark.parametrize(
    ("name", "enhancer"),
    [
        ("brightness", ImageEnhance.Brightness),
        ("contrast", ImageEnhance.Contrast),
        ("saturation", ImageEnhance.Color),
    ],
)
def test_patches_colour_jitter_matches_pillow(name, enhancer):
    factors, best_factors = np.linspace(0.6, 1.4, 81), []
    for original, jittered in zip(
        PATCHES[:30], survey.patches("nearby", {name: 0.4})[0], strict=False
    ):
        candidates = np.array(
            [enhancer(Image.fromarray(original)).enhance(f) for f in factors], int
        )
        errors = np.abs(candidates - jittered).max(axis=(1, 2, 3))
        assert errors.min() <= 2
        best_factors.append(factors[errors.argmin()])
    assert min(best_factors) < 0.7 and max(best_factors) > 1.3


def test_patches_tint_scales_channels_and_erase_fills_square():
    gains = survey.patches("nearby", {"tint": 0.1})[0].mean((1, 2)) / PATCHES.mean((1, 2))
    assert [gains.min(), gains.max()] == pytest.approx([0.9, 1.1], abs=0.01)
    assert abs(np.corrcoef(gains.T)[0, 1:]).max() < 0.2
    erased_counts = (
        (survey.patches("nearby", {"erase": 0.5})[0] == 128).all(axis=3).sum(axis=(1, 2))
    )
    assert set(erased_counts) == {0, 36}


def test_train_at_maximum_strengths_does_not_overflow():
    strongest = {name: maximum for name, (_, maximum) in survey.OPERATIONS.items()}
    with np.errstate(all="raise"):
        assert all(abs(param).max() < 2 for param in survey.train(strongest, 0, 50).parameters)


def test_compute_gradients_matches_jax():
    import jax
    import jax.numpy as jnp

    def compute_loss(parameters):
        kernel, kernel_bias, weights, bias, output_weights = parameters
        images, kernel = jnp.float32(PATCHES) / 64 - 2, kernel.reshape(4, 4, 3, -1)
        layout = ("NHWC", "HWIO", "NHWC")
        features = jax.lax.conv_general_dilated(images, kernel, (4, 4), "VALID", None, None, layout)
        features = jax.nn.relu(features + kernel_bias).reshape(len(PATCHES), -1)
        hinge = jax.nn.relu(
            1 - (2 * LABELS - 1) * (jax.nn.relu(features @ weights + bias) @ output_weights)
        )
        return jnp.where(hinge < 2, hinge**2 / 2, 2 * hinge - 2).sum()

    parameters = survey.train({}, 0, 5).parameters
    gradients = training._compute_gradients(parameters, training._split_into_cells(PATCHES), LABELS)
    for actual, expected in zip(
        gradients, jax.jit(jax.grad(compute_loss))(parameters), strict=True
    ):
        assert np.abs(actual - expected).max() < 0.01 * np.abs(actual).max()


def compute_digest():
    parameters = survey.train(ALL_OPERATIONS, 0).parameters
    return hashlib.sha256(b"".join((param + 0).tobytes() for param in parameters)).hexdigest()[:16]


def test_train_matches_stored_digest():
    """If the digest changes, marks may change too: measure `tree_policy`'s thresholds again."""
    assert compute_digest() == EXPECTED_DIGEST


@pytest.mark.slow
def test_train_with_other_blas_kernels_matches_stored_digest(tmp_path):
    env = build_environment(tmp_path, OPENBLAS_CORETYPE="Nehalem", OPENBLAS_NUM_THREADS="2")
    script = (
        f"import runpy, sys; sys.path[:0] = {sys.path}; "
        f"print(runpy.run_path({__file__!r})['compute_digest']())"
    )
    output = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert output.strip() == EXPECTED_DIGEST


def test_part_rejects_unknown_name():
    with pytest.raises(ValueError, match=r"`name` .*'training'.* got 'train'"):
        survey.part("train")


def test_train_rejects_policy_that_is_not_a_dict():
    with pytest.raises(survey.BadPolicy, match="must be a dict") as raised:
        survey.train(..., 0)
    assert raised.value.problem == "not_a_dict"


def test_patches_unknown_operation_suggests_closest_name():
    with pytest.raises(survey.BadPolicy, match="Did you mean 'flip'") as raised:
        survey.patches("test", {"Flip": 1})
    assert raised.value.problem == "unknown_operation"


def test_predict_rejects_float_patches():
    with pytest.raises(ValueError, match=r"`patches` must be uint8 .* got float64"):
        survey.train({}, 0, 1).predict(PATCHES / 255)


def test_predict_rejects_nested_lists():
    with pytest.raises(ValueError, match=r"`patches` must be uint8 .* got int64"):
        survey.train({}, 0, 1).predict(PATCHES[:1].tolist())
