"""Lesson 2: agreement with other libraries and the lesson text, and diagnosis of typical answers."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from support.course import (
    assert_diagnosed,
    assert_passes,
    extract_numbers,
    get_solution,
    import_peer,
)

from augcourse import data
from augcourse.checking.distributions import compute_acceptance_interval
from augcourse.checking.registry import find_exercise

LESSON = "02_random_pipelines"


@pytest.fixture(scope="module")
def cat():
    """A photo with odd height and width, so no output pixel's centre is on a pixel boundary."""
    return data.photo("cat")[:299] / 255


def apply_torch_operation(operation, image):
    tensor = import_peer("torch").from_numpy(np.atleast_3d(image).copy()).permute(2, 0, 1)
    result = operation(tensor).permute(1, 2, 0).numpy()
    return result.reshape(*result.shape[:2], *image.shape[2:])


def resize_with_pillow(image, height, width):
    if image.ndim == 3:
        return np.dstack(
            [resize_with_pillow(image[..., channel], height, width) for channel in range(3)]
        )
    pillow_image = Image.fromarray(image.astype(np.float32))
    return np.asarray(pillow_image.resize((width, height), Image.Resampling.NEAREST))


def resize_with_scipy(image, height, width):
    factors = (height / image.shape[0], width / image.shape[1], 1)[: image.ndim]
    return ndimage.zoom(image, factors, order=0, grid_mode=True, mode="nearest")


def resize_with_scikit_image(image, height, width):
    return import_peer("skimage.transform").resize(
        image, (height, width), order=0, anti_aliasing=False
    )


def resize_with_torch(image, height, width, mode="nearest-exact"):
    interpolate = import_peer("torch.nn.functional").interpolate
    return apply_torch_operation(
        lambda x: interpolate(x[None], (height, width), mode=mode)[0], image
    )


def resize_per_pixel(image, height, width):
    result = np.zeros((height, width, *image.shape[2:]))
    for y, x in np.ndindex(height, width):
        row, column = (y + 0.5) / height * image.shape[0], (x + 0.5) / width * image.shape[1]
        result[y, x] = image[int(row), int(column)]
    return result


@pytest.mark.parametrize(
    "resize",
    [
        *(resize_with_pillow, resize_with_scipy, resize_with_scikit_image, resize_per_pixel),
        pytest.param(resize_with_torch, marks=pytest.mark.slow),
    ],
)
def test_resize_nearest_matches_other_implementations(resize, cat):
    for size in ((64, 96), (320, 200)):
        assert np.allclose(get_solution("resize_nearest")(cat, *size), resize(cat, *size))
    assert_passes("resize_nearest", resize)


@pytest.mark.slow
def test_resize_nearest_diagnoses_legacy_torch_mode():
    assert_diagnosed(
        "resize_nearest", lambda *args: resize_with_torch(*args, "nearest"), "corner_not_centre"
    )


@pytest.mark.slow
def test_centre_crop_and_evaluation_view_match_torchvision(cat):
    v2 = import_peer("torchvision.transforms.v2")

    def centre_crop(image, height, width):
        return apply_torch_operation(v2.CenterCrop((height, width)), image)

    def evaluation_view(image, size):
        resize = v2.Resize(size, v2.InterpolationMode.NEAREST_EXACT)
        return apply_torch_operation(v2.Compose([resize, v2.CenterCrop(size)]), image)

    assert np.array_equal(get_solution("centre_crop")(cat, 101, 201), centre_crop(cat, 101, 201))
    assert np.array_equal(get_solution("evaluation_view")(cat, 128), evaluation_view(cat, 128))
    assert_passes("centre_crop", centre_crop)
    assert_passes("evaluation_view", evaluation_view)


@pytest.mark.slow
def test_compose_maybe_and_random_flip_match_torchvision(cat):
    v2 = import_peer("torchvision.transforms.v2")
    steps = [lambda x, _=None: x / 2, lambda x, _=None: x**2]
    rng = np.random.default_rng(0)
    assert np.allclose(
        get_solution("compose")(steps)(cat, rng), apply_torch_operation(v2.Compose(steps), cat)
    )
    for p in (0, 1):
        expected = apply_torch_operation(v2.RandomApply(steps[:1], p), cat)
        assert np.allclose(get_solution("maybe")(steps[0], p)(cat, rng), expected)
        expected = apply_torch_operation(v2.RandomHorizontalFlip(p), cat)
        assert np.array_equal(get_solution("random_flip")(cat, p, rng), expected)
    assert v2.RandomResizedCrop(8).ratio == (3 / 4, 4 / 3)


def test_centre_crop_matches_albumentations(cat):
    albumentations = import_peer("albumentations")

    def centre_crop(image, height, width):
        return albumentations.CenterCrop(height, width)(image=image)["image"]

    assert np.allclose(get_solution("centre_crop")(cat, 100, 200), centre_crop(cat, 100, 200))
    assert_passes("centre_crop", centre_crop)


def test_random_crop_accepts_rejection_sampling():
    def random_crop(image, height, width, rng):
        while True:
            left, top = rng.integers(image.shape[1]), rng.integers(image.shape[0])
            crop = image[top : top + height, left : left + width]
            if crop.shape[:2] == (height, width):
                return crop.astype(np.float32)

    assert_passes("random_crop", random_crop)


def test_random_flip_rejects_one_percent_bias():
    def random_flip(image, p, rng):
        return image[:, ::-1] if rng.integers(100) <= 100 * p else image

    assert_diagnosed("random_flip", random_flip, "wrong_rate")


def test_views_per_epoch_diagnoses_reseeded_generator():
    def reseed_each_epoch(transform, image, epochs, rng):
        views = []
        for _ in range(epochs):
            rng = np.random.default_rng(0)
            views.append(transform(image, rng))
        return np.array(views)

    def collect_samples(answer):
        return answer(lambda _, rng: rng.integers(100), None, 3, np.random.default_rng(0)).tolist()

    assert collect_samples(get_solution("views_per_epoch")) == [85, 63, 51]
    assert collect_samples(reseed_each_epoch) == [85, 85, 85]
    assert_diagnosed("views_per_epoch", reseed_each_epoch, "generator_restarts")


def test_views_per_epoch_diagnoses_cached_view(cat):
    def reuse_first_view(transform, image, epochs, rng):
        view = transform(image, rng)
        return np.array([view for _ in range(epochs)])

    def flip_randomly(image, rng):
        return get_solution("random_flip")(image, 0.5, rng)

    def count_distinct_views(answer):
        return len(
            {view.tobytes() for view in answer(flip_randomly, cat, 20, np.random.default_rng(0))}
        )

    assert count_distinct_views(get_solution("views_per_epoch")) == 2
    assert count_distinct_views(reuse_first_view) == 1
    assert_diagnosed("views_per_epoch", reuse_first_view, "stored_after_random_step")


def test_evaluation_view_diagnoses_random_flip():
    rng = np.random.default_rng(0)

    def flip_evaluation_view(image, size):
        return get_solution("random_flip")(get_solution("evaluation_view")(image, size), 0.5, rng)

    def collect_first_rows(answer):
        return {tuple(answer(np.array([[1, 2, 3]] * 3), 3)[0]) for _ in range(20)}

    assert collect_first_rows(get_solution("evaluation_view")) == {(1, 2, 3)}
    assert collect_first_rows(flip_evaluation_view) == {(1, 2, 3), (3, 2, 1)}
    assert_diagnosed("evaluation_view", flip_evaluation_view, "random_in_evaluation")


def test_acceptance_interval_matches_lesson_text():
    assert [round(count / 4000, 2) for count in compute_acceptance_interval(4000, 0.3)] == [
        0.25,
        0.35,
    ]


def test_dogs_scene_keeps_half_a_box_in_every_300_pixel_crop():
    dogs = data.scene("dogs")
    assert dogs.edges.tolist() == [[26, 95, 131, 222], [104, 250, 203, 404]]
    corners = dogs.edges.reshape(2, 2, 2)
    starts = np.array(list(np.ndindex(61, 181)))[:, None]
    overlap = np.minimum(corners[:, 1], starts + 300) - np.maximum(corners[:, 0], starts)
    visible_fractions = overlap.clip(0).prod(axis=2) / np.ptp(corners, axis=1).prod(axis=1)
    assert visible_fractions.max(axis=1).min() >= 0.5


@pytest.mark.slow
def test_printed_results_match_lesson_text(execute_lesson):
    notebook = execute_lesson(LESSON)
    for face in range(1, 7):
        assert extract_numbers(rf"die: .*\b{face}: (\d+)", notebook) == pytest.approx(
            [1000], abs=100
        )
    assert extract_numbers(r"\n 100 +(\d+)%", notebook) == pytest.approx([33], abs=5)
    assert extract_numbers(r"\n 100 +\d+% +(\d+)%", notebook)[0] > 80
    assert extract_numbers(r"\n 300 +0% +(\d+)%", notebook) == [0]
    assert extract_numbers(r"10,000 calls: (.*)", notebook) == pytest.approx([0.4], abs=0.02)
    counts = {"faulty": 1, "stored copies": 5, "online": 50, "training": 10, "evaluation": 1}
    assert {name: extract_numbers(rf"{name}: (\d+)", notebook)[0] for name in counts} == counts


def test_compose_and_maybe_diagnose_missing_closure():
    def compose(transforms):
        for transform in transforms:
            image = transform(image, rng)  # noqa: F821
        return image

    def maybe(transform, p):
        def apply_randomly(image, rng):
            return transform(image, rng) if rng.random() < p else image

        return apply_randomly(image, rng)  # noqa: F821

    assert_diagnosed("compose", compose, "function_not_returned")
    assert_diagnosed("maybe", maybe, "function_not_returned")


@pytest.mark.parametrize("round_up", [0, 1])
def test_evaluation_view_accepts_crop_before_resize(round_up):
    def answer(image, size):
        side = min(image.shape[:2])
        top, left = ((length - side + round_up) // 2 for length in image.shape[:2])
        return get_solution("resize_nearest")(
            image[top : top + side, left : left + side], size, size
        )

    assert_passes("evaluation_view", answer)


def test_probability_argument_is_float():
    """`jax.random.bernoulli` rejects an integer `p`."""
    for name in ("random_flip", "maybe"):
        assert {type(call.args["p"]) for call in find_exercise(name).build_calls("")} == {float}
