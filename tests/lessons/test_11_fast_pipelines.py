"""Lesson 11 compared with Pillow, SciPy, `augcourse.pipeline` and the lesson text."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.scipy.ndimage import map_coordinates
from PIL import Image
from scipy import ndimage
from support.course import (
    assess_by_name,
    build_notebook,
    extract_numbers,
    format_verdict,
    get_printed_text,
    get_solution,
    load_solutions,
)

from augcourse import data, pipeline

LESSON = "11_fast_pipelines"


def test_solutions_match_worked_examples():
    assert get_solution("steady_rate")([2.0, 0.1, 0.9, 0.2], 50) == 250
    assert get_solution("bandwidth_limit")((100, 200, 1), (50, 100, 1), 2) == 50_000
    matrix = get_solution("resized_crop_matrix")(np.array([2, 1, 6, 3]), 8)
    assert matrix.tolist() == [[2, 0, -4], [0, 4, -4], [0, 0, 1]]
    warped = get_solution("warp_to_size")(np.array([[[0.2], [0.6]]]), np.diag([2.0, 2, 1]), 3)
    assert np.allclose(warped[..., 0], [[0.2, 0.3, 0.5], [0.2, 0.3, 0.5], [0, 0, 0]])
    boxes, valid = get_solution("move_padded_boxes")(
        np.array([[1, 0, 3, 2], [2, 1, 4, 3]]), np.ones(2, bool), np.eye(3) + 2 * np.eye(3, k=2), 4
    )
    assert (boxes.tolist(), valid.tolist()) == ([[3, 0, 4, 2], [0, 0, 0, 0]], [True, False])


def test_resized_crop_matches_pillow():
    cat, window = data.photo("cat"), (120.5, 60, 200, 170.25)
    actual = get_solution("warp_to_size")(
        cat / 255, get_solution("resized_crop_matrix")(window, 128), 128
    )
    expected = Image.fromarray(cat).resize((128, 128), Image.BILINEAR, box=window)
    assert np.abs(actual * 255 - np.asarray(expected)).max() < 1.1


def test_warp_to_size_matches_pillow_including_border():
    cat, matrix = data.photo("cat"), np.array([[0.41, 0.13, -23.3], [-0.13, 0.41, 17.7], [0, 0, 1]])
    inverse = np.linalg.inv(matrix)[:2].ravel()
    expected = Image.fromarray(cat).transform((128, 128), Image.AFFINE, inverse, Image.BILINEAR)
    actual = get_solution("warp_to_size")(cat / 255, matrix, 128)
    assert (actual == 0).mean() > 0.05
    assert np.abs(actual * 255 - np.asarray(expected)).max() < 1.1


def test_map_coordinates_matches_scipy():
    red = data.photo("cat")[..., 0] / 255
    coordinates = np.random.default_rng(0).uniform(-9, 500, (2, 99))
    actual = map_coordinates(red, list(coordinates), order=1, mode="nearest")
    assert np.allclose(
        actual, ndimage.map_coordinates(red, coordinates, order=1, mode="nearest"), atol=1e-4
    )


def test_move_padded_boxes_matches_pipeline():
    trees, key = data.scene("trees"), jax.random.key(1)
    images = np.uint8(trees.image * 255)[None]
    policy = pipeline.Policy(size=32, area=(0.3, 0.4), rotate=20, flip=0.5, min_visible=0)
    boxes, valid = get_solution("pad_boxes")(trees.edges, 40)
    labels = pipeline.Labels(boxes=boxes[None], valid=valid[None])
    _, expected = pipeline.augment_labelled(key, images, labels, policy)
    matrix = jax.jit(pipeline.draw, static_argnums=2)(key, images, policy).matrix[0]
    boxes, valid = get_solution("move_padded_boxes")(boxes, valid, matrix, 32)
    assert 0 < valid.sum() < 37 and np.array_equal(valid, expected.valid[0])
    assert np.allclose(boxes, expected.boxes[0], atol=1e-3)


def warp_before_scaling(images, windows, rotations, factors, size):
    solutions = load_solutions(LESSON)

    def augment_image(image, window, rotation, image_factors):
        matrix = rotation @ solutions["resized_crop_matrix"](window, size)
        return solutions["recolour"](
            solutions["warp_to_size"](image, matrix, size) / 255, image_factors
        )

    return jax.vmap(augment_image)(images, windows, rotations, factors)


def crop_one_axis_at_a_time(images, corners, size):
    def crop_image(image, corner):
        rows = jax.lax.dynamic_slice_in_dim(image, corner[1], size, axis=0)
        return jax.lax.dynamic_slice_in_dim(rows, corner[0], size, axis=1)

    return jnp.stack([crop_image(*pair) for pair in zip(images / 255, corners, strict=True)])


def compose_zoom_and_shift(window, size):
    zoom = jnp.diag(jnp.append(size / (window[2:] - window[:2]), 1))
    return zoom @ jnp.eye(3).at[:2, 2].set(-window[:2])


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("fused_batch", warp_before_scaling),
        ("crop_then_cast", crop_one_axis_at_a_time),
        ("resized_crop_matrix", compose_zoom_and_shift),
    ],
)
def test_check_accepts_alternative_answer(name, answer):
    verdict = assess_by_name(name, answer)
    assert verdict.passed, format_verdict(verdict)


def warp_without_half_pixel_offset(image, matrix, size):
    rows, columns = jnp.indices((size, size))
    x, y, _ = jnp.tensordot(jnp.linalg.inv(matrix), jnp.stack([columns, rows, rows * 0 + 1]), 1)
    inside = (x >= 0) & (x < image.shape[1]) & (y >= 0) & (y < image.shape[0])
    sample = jax.vmap(lambda plane: map_coordinates(plane, [y, x], 1, "nearest") * inside, 2, 2)
    return sample(image)


def warp_with_default_mode(image, matrix, size):
    rows, columns = jnp.indices((size, size)) + 0.5
    x, y, _ = jnp.tensordot(jnp.linalg.inv(matrix), jnp.stack([columns, rows, rows * 0 + 1]), 1)
    return jax.vmap(lambda plane: map_coordinates(plane, [y - 0.5, x - 0.5], 1), 2, 2)(image)


@pytest.mark.parametrize(
    ("answer", "mistake"),
    [(warp_without_half_pixel_offset, "half_pixel"), (warp_with_default_mode, "border_faded")],
)
def test_warp_to_size_check_names_mistake(answer, mistake):
    assert assess_by_name("warp_to_size", answer).mistake == mistake


BOUNDS_CONDITION = "(x >= 0) & (x < width) & (y >= 0) & (y < height)"


@pytest.mark.parametrize(
    ("name", "old", "new", "mistake"),
    [
        ("warp_to_size", "height, width, channels", "width, height, channels", "bounds_swapped"),
        (
            "warp_to_size",
            BOUNDS_CONDITION,
            "(x >= 0) & (x <= width - 1) & (y >= 0) & (y <= height - 1)",
            "bounds_as_indices",
        ),
        (
            "warp_to_size",
            BOUNDS_CONDITION,
            "(x >= 0.5) & (x - 0.5 <= width - 1) & (y >= 0.5) & (y - 0.5 <= height - 1)",
            "bounds_as_indices",
        ),
        ("warp_to_size", "range(channels)", "range(3)", "three_channels_assumed"),
        ("fused_batch", "turn @", "turn *", "multiplied_entrywise"),
        ("fused_batch", ", size), own", ", 224), own", "size_fixed"),
        ("fused_batch", "(window, size)", "(window, 224)", "size_fixed"),
        ("fused_batch", "    def one", "    size = 224\n    def one", "size_fixed"),
        ("crop_then_cast", "image.shape[2]", "3", "three_channels_assumed"),
    ],
)
def test_check_names_mistake_in_edited_solution(name, old, new, mistake):
    source = next(cell.source for cell in build_notebook(LESSON).cells if cell.id == name)
    namespace = dict(load_solutions(LESSON))
    exec(source.replace(old, new), namespace)
    verdict = assess_by_name(name, namespace[name])
    assert verdict.mistake == mistake, format_verdict(verdict)


@pytest.mark.slow
def test_notebook_output_supports_lesson_text(execute_lesson):
    notebook = execute_lesson(LESSON)
    text = get_printed_text(notebook).replace(",", "")
    assert text.count("tracing") == 1
    assert "the donated array is gone: True" in text
    assert "under jit: NonConcreteBooleanIndexError" in text
    assert "same result: True" in text
    assert text.count("holds (4 224 224 3)") == 2 or jax.default_backend() != "cpu"
    assert extract_numbers(r"within 1/255: ([\d.]+)%", notebook)[0] > 99.9
