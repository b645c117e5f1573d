"""The pipeline, compared with a float64 reference implementation that uses SciPy."""

import os
import subprocess
import sys
from dataclasses import replace

import dm_pix as pix
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import ndimage, stats

from augcourse import data
from augcourse.pipeline import (
    HEAVY,
    IGNORE,
    LIGHT,
    Labels,
    Policy,
    augment,
    augment_labelled,
    draw,
    for_evaluation,
)
from augcourse.pipeline.colour import approximate_power

KEY = jax.random.key(0)
GEOMETRIC = Policy(area=(0.3, 1), aspect=1.5, flip=0.5, vflip=0.5, rotate=180, shear=20, zoom=1.3)
JITTERED = replace(GEOMETRIC, brightness=0.4, contrast=0.4, saturation=0.4, gamma=1.4)
ALL_STEPS = replace(JITTERED, size=(40, 56), shift=0.2, fill=0.4, erase=0.5, mean=0.5, std=0.25)
PADDED = Policy(size=(9, 12), pad=3, flip=0.5, vflip=0.5, fill=0.2, contrast=0.5, gamma=3)


def generate_noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)


def compute_reference(image, params, policy):
    """Return the augmented image in 0..1, and a mask that excludes pixels on the input's border."""
    height, width, channel_count = image.shape
    y, x = np.indices(policy.output_shape(height, width)) + 0.5
    x, y, _ = np.tensordot(np.linalg.inv(params.matrix), [x, y, np.ones_like(x)], 1)
    planes = [
        ndimage.map_coordinates(plane / 255, [y - 0.5, x - 0.5], order=1, mode="nearest")
        for plane in np.moveaxis(image, -1, 0)
    ]
    border_distance = np.min([x, y, width - x, height - y], axis=0)
    result = np.where(border_distance[..., None] > 0, np.stack(planes, -1), policy.fill)

    def to_grey(pixels):
        return pixels if channel_count == 1 else pixels @ [[0.299], [0.587], [0.114]]

    result = result * params.brightness
    result = to_grey(result).mean() + params.contrast * (result - to_grey(result).mean())
    result = to_grey(result) + params.saturation * (result - to_grey(result))
    result = result.clip(0, 1) ** params.gamma
    x0, y0, x1, y1 = params.erased.astype(int)
    result[y0:y1, x0:x1] = policy.mean
    return result, np.abs(border_distance) > 2e-3


@pytest.mark.parametrize(
    ("policy", "images"),
    [
        (LIGHT, data.photo_batch(size=256)),
        (HEAVY, data.photo_batch(size=256)),
        (HEAVY, generate_noise(4, 256, 256, 3)),
        (replace(HEAVY, size=512), generate_noise(2, 600, 2100, 3)),
        (ALL_STEPS, generate_noise(16, 33, 71, 3)),
        (ALL_STEPS, generate_noise(16, 71, 33, 1)),
        (ALL_STEPS, generate_noise(3, 1, 1, 3)),
        (PADDED, generate_noise(16, 7, 13, 1)),
        (Policy(rotate=30), generate_noise(2, 5, 1, 3)),
    ],
)
def test_augment_matches_reference_within_two_levels(policy, images):
    batch = augment(KEY, images, policy)
    assert batch.dtype == jnp.float32
    batch_params = jax.tree.map(lambda field: np.asarray(field, float), draw(KEY, images, policy))
    for index, (image, actual) in enumerate(zip(images, np.asarray(batch), strict=True)):
        expected, is_comparable = compute_reference(
            image, jax.tree.map(lambda f, i=index: f[i], batch_params), policy
        )
        assert np.abs(actual * policy.std + policy.mean - expected)[is_comparable].max() < 2 / 255


def test_augment_default_policy_only_scales():
    images = generate_noise(2, 5, 7, 3)
    assert np.allclose(augment(KEY, images, Policy()), images / 255, atol=1e-6)


def test_approximate_power_meets_documented_tolerance():
    values = np.linspace(0, 1, 4001, dtype=np.float32)
    exponents = np.geomspace(0.1, 10, 41)[:, None]
    assert np.abs(approximate_power(values, exponents) - values**exponents).max() < 1e-3


def test_draw_samples_uniform_crops_and_independent_parameters():
    policy = Policy(size=(4, 3), pad=1, brightness=0.5, contrast=0.5, saturation=0.5, erase=0.3)
    params = draw(KEY, np.zeros((6000, 5, 5, 1), np.uint8), policy)
    corners, counts = np.unique(params.inverse[:, :2, 2], axis=0, return_counts=True)
    assert corners.tolist() == [[x, y] for x in range(-1, 4) for y in range(-1, 3)]
    assert stats.chisquare(counts).pvalue > 1e-4
    erased = params.erased[:, 2] > 0
    assert erased.mean() == pytest.approx(0.3, abs=0.03)
    fields = [
        *params.inverse[:, :2, 2].T,
        params.brightness,
        params.contrast,
        params.saturation,
        erased,
    ]
    assert np.abs(np.corrcoef(fields) - np.eye(6)).max() < 0.06


def test_draw_spans_each_geometric_range():
    def sample_matrices(**settings):
        return np.asarray(
            draw(KEY, np.zeros((4000, 20, 40, 1), np.uint8), Policy(**settings)).matrix
        )

    def approx_range(values):
        return pytest.approx([values.min(), values.max()], rel=0.02)

    assert approx_range(np.degrees(np.arcsin(sample_matrices(rotate=30)[:, 0, 1]))) == [-30, 30]
    assert approx_range(np.degrees(np.arctan(sample_matrices(shear=20)[:, 0, 1]))) == [-20, 20]
    assert approx_range(sample_matrices(zoom=2)[:, 0, 0]) == [0.5, 2]
    assert approx_range(sample_matrices(shift=0.25)[:, 0, 2]) == [-10, 10]
    assert approx_range(1 / np.linalg.det(sample_matrices(area=(0.2, 0.8)))) == [0.2, 0.8]
    stretched = sample_matrices(area=(1, 1), aspect=1.5)
    assert approx_range(stretched[:, 0, 0] / stretched[:, 1, 1]) == [1 / 1.5, 1.5]
    assert (sample_matrices(flip=0.2)[:, 0, 0] < 0).mean() == pytest.approx(0.2, abs=0.03)
    assert (sample_matrices(vflip=0.9)[:, 1, 1] < 0).mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(
    "policy",
    [
        Policy(size=(90, 120), area=(0.7, 1), aspect=1.3, flip=0.5, vflip=0.5, rotate=40, shear=10),
        Policy(size=(64, 72), pad=8, flip=0.5),
    ],
)
def test_augment_labelled_keeps_labels_aligned_with_pixels(policy):
    count, box = 32, [36, 20, 52, 32]
    masks = np.zeros((count, 60, 80), np.uint8)
    masks[:, 20:32, 36:52] = 7
    images = (masks[..., None] > 0) * np.uint8(255)
    boxes = np.tile(np.float32([box, [0, 0, 0, 0]]), (count, 1, 1))
    labels = Labels(boxes=boxes, masks=masks, points=np.tile(np.float32([[44, 26]]), (count, 1, 1)))
    batch, transformed = jax.device_get(
        augment_labelled(KEY, images, labels, replace(policy, fill=0.2))
    )
    assert transformed.masks.dtype == np.uint8 and set(np.unique(transformed.masks)) == {
        0,
        7,
        IGNORE,
    }
    assert transformed.valid.tolist() == [[True, False]] * count and transformed.visible.all()
    for image, (box, _), mask, (point,) in zip(
        batch[..., 0], transformed.boxes, transformed.masks, transformed.points, strict=True
    ):
        assert np.allclose(image[mask == IGNORE], 0.2)
        assert image[mask == 7].min() >= 0.24 and image[mask == 0].max() <= 0.51
        centres = np.argwhere(mask == 7)[:, ::-1] + 0.5
        assert np.abs(centres.mean(axis=0) - point).max() < 0.3
        gaps = np.r_[centres.min(axis=0) - box[:2], box[2:] - centres.max(axis=0)]
        assert gaps.min() > -0.01 and gaps.max() < 1.6


def test_augment_labelled_clips_boxes_and_preserves_invalid_flags():
    labels = Labels(
        boxes=np.float32([[[2, 1, 5, 3], [0, 0, 3.5, 2], [0, 0, 2, 2], [4, 1, 6, 3]]]),
        valid=np.array([[True, True, True, False]]),
        points=np.float32([[[4, 1], [1, 1], [4, 1]]]),
        visible=np.array([[True, True, False]]),
    )
    _, transformed = augment_labelled(
        KEY, generate_noise(1, 6, 12, 3), labels, Policy(size=6, centred=True)
    )
    assert transformed.boxes.tolist() == [[[0, 1, 2, 3], *[[0, 0, 0, 0]] * 3]]
    assert transformed.valid.tolist() == [[True, False, False, False]]
    assert transformed.visible.tolist() == [[True, False, False]]


@pytest.mark.parametrize(
    ("vflip", "points", "visible"),
    [(0, [[6, 2], [3, 1]], [False, True]), (1, [[3, 5], [6, 4]], [True, False])],
)
def test_augment_labelled_swaps_pairs_after_one_flip_but_not_two(vflip, points, visible):
    labels = Labels(points=np.float32([[[7, 1], [4, 2]]]), visible=np.array([[True, False]]))
    policy = Policy(flip=1, vflip=vflip)
    _, transformed = augment_labelled(
        KEY, generate_noise(1, 6, 10, 1), labels, policy, pairs=[[0, 1]]
    )
    assert (transformed.points.tolist(), transformed.visible.tolist()) == ([points], [visible])


def test_augment_labelled_accepts_zero_boxes():
    labels = Labels(boxes=np.zeros((2, 0, 4)))
    assert augment_labelled(KEY, generate_noise(2, 6, 9, 1), labels, Policy())[1].valid.shape == (
        2,
        0,
    )


def test_for_evaluation_centre_crops_deterministically():
    images = generate_noise(2, 8, 12, 3)
    cropped = for_evaluation(images, replace(LIGHT, size=4))
    assert np.allclose(cropped, (images[:, 2:6, 4:8] / 255 - LIGHT.mean) / LIGHT.std, atol=1e-5)
    downscaled = images[:, :, 2:10].reshape(2, 4, 2, 4, 2, 3).mean(axis=(2, 4)) / 255
    resized = for_evaluation(images, replace(HEAVY, size=4, mean=0, std=1))
    assert np.allclose(resized, downscaled, atol=1e-3)


def test_augment_passes_floats_and_separate_keys_to_then_under_jit_and_grad():
    def brighten(key, image):
        return pix.random_brightness(key, image, 0.1)

    @jax.jit
    @jax.grad
    def compute_gradient(weights, key, images):
        batch = augment(key, images, Policy(mean=0.2, std=0.1), then=brighten)
        return (weights * batch[:, 0, 0, 0]).sum()

    offsets = compute_gradient(jnp.ones(200), KEY, np.full((200, 2, 2, 3), 51, np.uint8))
    assert stats.kstest(offsets, stats.uniform(-1, 2).cdf).pvalue > 1e-4


def test_augment_with_reuse_donates_buffer_and_gives_same_result():
    images = generate_noise(4, 30, 30, 3)
    expected = augment(KEY, images, ALL_STEPS)
    donated = augment(jax.random.key(1), images, ALL_STEPS)
    assert np.array_equal(augment(KEY, images, ALL_STEPS, reuse=donated), expected)
    assert donated.is_deleted()


@pytest.mark.parametrize("policy", [LIGHT, HEAVY])
def test_augment_temporary_memory_is_smaller_than_output(policy):
    """A new JAX release can undo the loop fusion without changing any result."""
    images = jax.ShapeDtypeStruct((64, 256, 256, 3), np.uint8)
    memory = augment.lower(KEY, images, policy).compile().memory_analysis()
    assert memory.temp_size_in_bytes < memory.output_size_in_bytes


SHARDING_SCRIPT = """
import jax, numpy as np
from jax.sharding import AxisType, NamedSharding, PartitionSpec
from augcourse.pipeline import *
from dataclasses import replace

rng, key = np.random.default_rng(0), jax.random.key(0)
images = rng.integers(0, 256, (8, 20, 24, 3), dtype=np.uint8)
labels = Labels(rng.random((8, 2, 4)) + [0, 0, 9, 9], None, images[..., 0], rng.random((8, 2, 2)))
for kind in (AxisType.Auto, AxisType.Explicit):
    sharding = NamedSharding(jax.make_mesh((4,), ("batch",), (kind,)), PartitionSpec("batch"))
    for policy in (replace(LIGHT, size=16), replace(HEAVY, size=16)):
        run = jax.jit(lambda *args: augment_labelled(key, *args, policy, pairs=[(0, 1)]))
        sharded = jax.device_put((images, labels), sharding)
        for actual, expected in zip(*map(jax.tree.leaves, (run(*sharded), run(images, labels)))):
            assert np.allclose(actual, expected, atol=0.02), (kind, policy)
            assert actual.addressable_shards[0].data.shape[0] == 2
        program = run.lower(*sharded).compile().as_text()
        assert "all-gather" not in program and "all-reduce" not in program
"""


@pytest.mark.slow
def test_augment_labelled_sharded_matches_unsharded_without_collectives():
    env = {**os.environ, "JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "4"}
    result = subprocess.run(
        [sys.executable, "-c", SHARDING_SCRIPT], env=env, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr[-3000:]


@pytest.mark.parametrize(
    ("images", "policy", "error_type", "pattern"),
    [
        (
            np.zeros((1, 4, 4, 3), np.float32),
            Policy(),
            TypeError,
            "`images` .* uint8.* got float32",
        ),
        (
            generate_noise(2, 4, 4),
            Policy(),
            ValueError,
            r"`images` .*\(N, H, W, C\).* got \(2, 4, 4\)",
        ),
        (generate_noise(1, 9, 9, 3), LIGHT, ValueError, r"`size` .*\(9, 9\).* got \(224, 224\)"),
        (generate_noise(1, 9, 9, 1), HEAVY, ValueError, "`images` has 1 channel"),
    ],
)
def test_augment_rejects_invalid_images(images, policy, error_type, pattern):
    with pytest.raises(error_type, match=pattern):
        augment(KEY, images, policy)


@pytest.mark.parametrize(
    ("settings", "error_type", "pattern"),
    [
        ({"flip": 50}, ValueError, "`flip` must be from 0 to 1, got 50"),
        ({"size": 22.4}, TypeError, "`size` .* integers, got 22.4"),
        ({"area": 0.5}, ValueError, "`area` .* got 0.5"),
        ({"area": (1, 0.5)}, ValueError, r"`area` .*\(min, max\)"),
        ({"area": (1, 1), "pad": 2}, ValueError, "`pad` .* got 2"),
        ({"aspect": 2}, ValueError, "`aspect` .* got 2"),
    ],
)
def test_policy_rejects_invalid_settings(settings, error_type, pattern):
    with pytest.raises(error_type, match=pattern):
        Policy(**settings)


@pytest.mark.parametrize(
    ("masks", "error_type", "pattern"),
    [
        (
            generate_noise(1, 5, 4),
            ValueError,
            r"`masks` must have shape \(1, 4, 5\), got \(1, 5, 4\)",
        ),
        (generate_noise(1, 4, 5) > 9, TypeError, "`masks` .* 255, got bool"),
    ],
)
def test_augment_labelled_rejects_invalid_masks(masks, error_type, pattern):
    with pytest.raises(error_type, match=pattern):
        augment_labelled(KEY, generate_noise(1, 4, 5, 1), Labels(masks=masks), Policy())


def test_policy_rejects_none_for_a_numeric_field():
    with pytest.raises(TypeError, match="`zoom`"):
        Policy(zoom=None)
