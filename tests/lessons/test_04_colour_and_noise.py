"""Lesson 4: agreement with other libraries and the lesson text, and diagnosis of two common bugs."""

from itertools import permutations

import numpy as np
import pytest
from PIL import Image, ImageEnhance
from scipy import ndimage, stats
from support.course import (
    assert_passes,
    assess_by_name,
    extract_numbers,
    format_verdict,
    get_printed_text,
    get_solution,
    import_peer,
    load_solutions,
)

from augcourse import data
from augcourse.checking.distributions import compute_acceptance_interval

LESSON = "04_colour_and_noise"
IMAGENET_STATISTICS = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
PHOTO = data.photo("brushes")[::4, ::4]


def wrap_torchvision_function(name):
    """Adapt torchvision's function `name` to channels-last NumPy images."""
    torch = import_peer("torch")
    function = getattr(import_peer("torchvision.transforms.v2.functional"), name)

    def wrapper(image, *args):
        tensor = torch.tensor(np.atleast_3d(image), dtype=torch.float32).permute(2, 0, 1)
        return function(tensor, *args).permute(1, 2, 0).numpy().reshape(image.shape)

    return wrapper


def blur_with_scipy(image, size):
    return ndimage.uniform_filter(image, (size, size, 1)[: image.ndim], mode="nearest")


def test_to_grey_matches_pillow():
    grey = load_solutions(LESSON)["to_grey"](PHOTO / 255)
    assert np.allclose(grey * 255, Image.fromarray(PHOTO).convert("L"), atol=0.51)


@pytest.mark.parametrize("factor", [0, 0.4, 1.8])
@pytest.mark.parametrize(
    ("name", "enhancer"),
    [("adjust_contrast", ImageEnhance.Contrast), ("adjust_saturation", ImageEnhance.Color)],
)
def test_contrast_and_saturation_match_pillow(name, enhancer, factor):
    expected = enhancer(Image.fromarray(PHOTO)).enhance(factor)
    assert np.allclose(get_solution(name)(PHOTO / 255, factor) * 255, expected, atol=1.5)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["adjust_contrast", "adjust_saturation"])
def test_contrast_and_saturation_match_torchvision(name):
    answer = wrap_torchvision_function(name)
    assert np.allclose(get_solution(name)(PHOTO / 255, 1.8), answer(PHOTO / 255, 1.8), atol=2e-4)
    assert_passes(name, answer)


@pytest.mark.slow
def test_colour_jitter_accepts_torchvision_operations():
    steps = [
        wrap_torchvision_function(f"adjust_{step}")
        for step in ("brightness", "contrast", "saturation")
    ]

    def answer(image, strength, rng):
        for index in rng.permutation(3):
            image = steps[index](image, rng.uniform(1 - strength, 1 + strength))
        return image

    assert assess_by_name("colour_jitter", answer).passed


def test_shuffle_channels_matches_albumentations():
    shuffle = import_peer("albumentations.augmentations.pixel.functional").channel_shuffle
    image, rng = (PHOTO / 255).astype(np.float32), np.random.default_rng(0)
    actual = {get_solution("shuffle_channels")(image, rng).tobytes() for _ in range(200)}
    assert actual == {shuffle(image, list(order)).tobytes() for order in permutations(range(3))}
    assert_passes("shuffle_channels", lambda image, rng: shuffle(image, rng.permutation(3)))


def test_add_noise_matches_scikit_image():
    random_noise = import_peer("skimage.util").random_noise

    def answer(image, sigma, rng):
        return random_noise(image, var=sigma**2, rng=rng)

    actual = get_solution("add_noise")(PHOTO / 255, 0.1, np.random.default_rng(0))
    assert np.allclose(actual, answer(PHOTO / 255, 0.1, np.random.default_rng(0)))
    assert_passes("add_noise", answer)


def test_add_noise_accepts_scipy_sampling():
    def answer(image, sigma, rng):
        return (image + sigma * stats.norm.rvs(size=image.shape, random_state=rng)).clip(0, 1)

    assert_passes("add_noise", answer)


def test_box_blur_matches_scipy():
    for image in (PHOTO / 255, PHOTO[..., 0] / 255):
        assert np.allclose(get_solution("box_blur")(image, 7), blur_with_scipy(image, 7))
    assert_passes("box_blur", blur_with_scipy)


@pytest.mark.slow
def test_random_erase_accepts_torchvision_erase():
    erase = wrap_torchvision_function("erase")

    def answer(image, smallest, largest, rng):
        sizes = rng.integers(smallest, largest, 2, endpoint=True)
        corner = rng.integers(image.shape[:2] - sizes, endpoint=True)
        return erase(image, *corner, *sizes, 0.5)

    assert assess_by_name("random_erase", answer).passed


@pytest.mark.slow
def test_prepare_for_model_matches_torchvision():
    normalize = wrap_torchvision_function("normalize")

    def answer(image, gain, offset, mean, std):
        return normalize(np.clip(image / 255 * gain + offset, 0, 1), list(mean), list(std))

    args = PHOTO, 1.3, -0.1, *IMAGENET_STATISTICS
    assert np.allclose(get_solution("prepare_for_model")(*args), answer(*args), atol=1e-5)
    assert_passes("prepare_for_model", answer)


@pytest.mark.slow
def test_imagenet_statistics_match_torchvision_presets():
    models = import_peer("torchvision.models")

    def uses_imagenet_statistics(name):
        preset = models.get_model_weights(name).DEFAULT.transforms()
        return np.allclose([preset.mean, preset.std], IMAGENET_STATISTICS)

    assert uses_imagenet_statistics("vit_b_16")
    assert np.mean([uses_imagenet_statistics(name) for name in models.list_models(models)]) > 0.9


def prepare_without_scaling(image, gain, offset, mean, std):
    image = np.clip(image.astype(float) * gain + offset, 0, 1)
    return (image - mean) / std


def standardise_before_augmenting(image, gain, offset, mean, std):
    image = (image / 255 - mean) / std
    return np.clip(image * gain + offset, 0, 1)


@pytest.mark.parametrize(
    ("answer", "mistake", "args", "solution_output", "answer_output"),
    [
        (
            prepare_without_scaling,
            "floats_in_0_to_255",
            (np.array([40.0, 200.0]), 1, 0.1, 0, 1),
            [0.257, 0.884],
            [1, 1],
        ),
        (
            standardise_before_augmenting,
            "augmented_after_standardising",
            (np.array([0.1, 0.3, 0.8]) * 255, 1.2, 0, 0.5, 0.5),
            [-0.76, -0.28, 0.92],
            [0, 0, 0.72],
        ),
    ],
)
def test_prepare_for_model_diagnoses_scale_and_order(
    answer, mistake, args, solution_output, answer_output
):
    assert get_solution("prepare_for_model")(*args) == pytest.approx(solution_output, abs=5e-4)
    assert answer(*args) == pytest.approx(answer_output)
    assert assess_by_name("prepare_for_model", answer).mistake == mistake


@pytest.mark.parametrize(
    ("name", "image", "args", "expected"),
    [
        ("adjust_contrast", [[0.1, 0.2, 0.6]], [2], [[0, 0.1, 0.9]]),
        ("adjust_contrast", [[0, 0.2, 0.4, 0.6]], [0.5], [[0.15, 0.25, 0.35, 0.45]]),
        ("adjust_saturation", [[[0.8, 0.4, 0.2]]], [0.5], [[[0.65, 0.45, 0.35]]]),
        ("box_blur", [[0.9, 0, 0.3]], [3], [[0.6, 0.4, 0.2]]),
        ("box_blur", np.pad([[0.9]], 2), [3], np.pad(np.full((3, 3), 0.1), 1)),
        ("prepare_for_model", [[[0, 51, 255]]], [1.5, 0.1, 0.5, 0.5], [[[-0.8, -0.2, 1]]]),
    ],
)
def test_solutions_match_worked_examples(name, image, args, expected):
    assert np.allclose(get_solution(name)(np.array(image), *args), expected, atol=2e-3)


def test_tolerances_match_lesson_text():
    assert np.divide(compute_acceptance_interval(4000, 1 / 6), 4000) == pytest.approx(
        [0.13, 0.21], abs=0.005
    )
    for sigma_factor in (0.95, 1.05):

        def answer(image, sigma, rng, sigma_factor=sigma_factor):
            return get_solution("add_noise")(image, sigma_factor * sigma, rng)

        assert assess_by_name("add_noise", answer).mistake == "wrong_sigma"


@pytest.mark.slow
def test_printed_results_match_lesson_text(execute_lesson):
    notebook = execute_lesson(LESSON)
    assert "The closest photo is the rocket" in get_printed_text(notebook)
    alive, dead, faded = (
        extract_numbers(rf"{name} tree, green minus blue: (.*)", notebook)[0]
        for name in ("alive", "dead", "faded")
    )
    assert faded <= dead < alive / 2
    assert extract_numbers(r"blur, then noise: .* of (.*)", notebook) == [0.1]
    assert extract_numbers(r"noise, then blur: .* of (.*)", notebook) == [0.02]
    assert 5 < extract_numbers(r"Over half hidden in (\d+)%", notebook)[0] < 50
    assert extract_numbers(r"wrong order gives (\d+)%", notebook)[0] > 60


def test_random_erase_message_describes_missing_span():
    def answer(image, smallest, largest, rng):
        return get_solution("random_erase")(image, smallest, largest - 1, rng)

    assert "the rectangle covered rows 0 to 2" in format_verdict(
        assess_by_name("random_erase", answer)
    )
