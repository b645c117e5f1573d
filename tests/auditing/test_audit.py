"""`audit` on pipelines written with NumPy and SciPy, and on `augcourse.pipeline`."""

import inspect
import io
import re
from base64 import b64decode
from functools import cache, wraps

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from augcourse import audit, pipeline
from augcourse.errors import CourseError

PAIRS = [(1, 2), (3, 4), (5, 6)]
SWAPPED_ORDER = [0, 2, 1, 4, 3, 6, 5, *range(7, 17)]


def get_finding_names(report):
    return {finding.name for finding in report.findings}


def get_subjects(results):
    return {result.subject for result in results}


def flip(width_error=0, swap_edges=True, order=SWAPPED_ORDER, probability=0.5):
    def step(sample, rng):
        if rng.random() < probability:
            image, boxes, labels, mask, points = sample
            width = image.shape[1] - width_error
            boxes = boxes[:, [2, 1, 0, 3]] if swap_edges else boxes
            boxes, points = boxes * [-1, 1, -1, 1] + [width, 0] * 2, points * [-1, 1] + [width, 0]
            return image[:, ::-1], boxes, labels, mask[:, ::-1], points[order]
        return sample

    return step


def crop(side=96, clip=True, select_labels=lambda labels, kept: labels[kept]):
    def step(sample, rng):
        image, boxes, labels, mask, points = sample
        top, left = rng.integers(np.subtract(mask.shape, side - 1))
        window, translated = np.s_[top : top + side, left : left + side], boxes - [left, top] * 2
        clipped = translated.clip(0, side)
        kept = (clipped[:, 2:] > clipped[:, :2]).all(axis=1)
        boxes = (clipped if clip else translated)[kept]
        return image[window], boxes, select_labels(labels, kept), mask[window], points - [left, top]

    return step


def warp(degrees=30, shift=0, direction=1, mode="constant", mask_order=0, fill=255):
    def step(sample, rng):
        image, boxes, labels, mask, points = sample
        angle, size = np.radians(rng.uniform(-degrees, degrees)), np.array(mask.shape[::-1])
        offset = rng.uniform(-shift, shift, 2)

        def rotate(points, angle, pre_shift, post_shift):
            matrix = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            return (points - size / 2 - pre_shift) @ matrix + size / 2 + post_shift

        grid = np.indices(mask.shape)[::-1].transpose(1, 2, 0) + 0.5
        source = (rotate(grid, -angle, offset, 0) - 0.5).transpose(2, 0, 1)[::-1]
        planes = [ndimage.map_coordinates(p, source, order=1, mode=mode) for p in image.T.mT]
        mask = ndimage.map_coordinates(mask, source, order=mask_order, mode=mode, cval=fill)
        corners = rotate(boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]], direction * angle, 0, offset)
        boxes = np.hstack([corners.min(axis=1), corners.max(axis=1)]).clip(0, [*size, *size])
        return np.dstack(planes), boxes, labels, mask, rotate(points, direction * angle, 0, offset)

    return step


def map_image(function):
    return lambda sample, rng: (function(sample[0], rng), *sample[1:])


def desynchronise(index, step):
    """`step`, with independent random parameters for the part at `index`."""

    def run_twice(sample, rng):
        parts = list(step(sample, rng))
        parts[index] = step(sample, rng)[index]
        return tuple(parts)

    return run_twice


def chain(*steps):
    def wrapper(image, boxes, labels, mask, keypoints, rng):
        sample = image, boxes, labels, mask, keypoints
        for step in steps:
            sample = step(sample, rng)
        return sample

    return wrapper


def erase(image, rng):
    (top, left), image = rng.integers(60, size=2), image.copy()
    image[top : top + 40, left : left + 50] = rng.choice([0, 0.6, 1])
    return image


def drop_invisible_keypoints(sample, rng):
    *rest, points = sample
    return *rest, points[((points > 0) & (points < sample[3].shape[::-1])).all(axis=1)]


BRIGHTEN = map_image(lambda image, rng: (image * rng.uniform(0.5, 1.5)).clip(0, 1))
STANDARDISE = map_image(lambda image, rng: (image - 0.45) / 0.25)
SOLARISE = map_image(lambda image, rng: np.where(image > rng.random(), 1 - image, image))
NOISE = map_image(lambda image, rng: (image + rng.normal(0, 0.08, image.shape)).clip(0, 1))
BLUR = map_image(lambda image, rng: ndimage.gaussian_filter(image, rng.uniform(0, 2), axes=(0, 1)))
GREY = map_image(lambda image, rng: image.mean(axis=2))


def upscale(sample, rng):
    image, boxes, labels, mask, points = sample
    image, mask = (array.repeat(2, 0).repeat(2, 1) for array in (image, mask))
    return image, boxes * 2, labels, mask, points * 2


CORRECT_PIPELINES = {
    "crop that loses objects and points": chain(
        crop(), drop_invisible_keypoints, flip(order=slice(None))
    ),
    "enlarged boxes, clipped and transformed again": chain(warp(60), crop(110), warp(20, shift=15)),
    "colour": chain(flip(), BRIGHTEN, SOLARISE, GREY, STANDARDISE),
    "blur, noise and erasing": chain(flip(), BLUR, NOISE, map_image(erase)),
    "resizing": chain(crop(), upscale, flip()),
}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", CORRECT_PIPELINES)
def test_audit_passes_correct_pipeline(name, seed):
    report = audit(CORRECT_PIPELINES[name], seed=seed, draws=24)
    assert report.passed, report
    assert {"boxes", "labels", "mask", "keypoints", "values"} <= get_subjects(report.sound), report


def brighten_in_place(image, rng):
    image *= rng.uniform(0.8, 1)
    return image


def apply_randomly(step):
    return lambda sample, rng: step(sample, rng) if rng.random() < 0.5 else sample


BOXES_AND_KEYPOINTS = {"boxes_left_pixels", "keypoints_left_pixels"}
FAULTY_PIPELINES = {
    "W - 1 - x": (chain(crop(), flip(width_error=1), BRIGHTEN), BOXES_AND_KEYPOINTS),
    "edges not swapped": (chain(flip(swap_edges=False)), {"boxes_left_pixels"}),
    "rotated in the opposite direction": (chain(warp(direction=-1), NOISE), BOXES_AND_KEYPOINTS),
    "labels not dropped": (
        chain(crop(select_labels=lambda labels, _: labels)),
        {"labels_out_of_step"},
    ),
    "labels truncated": (
        chain(crop(select_labels=lambda labels, kept: labels[: kept.sum()])),
        {"labels_out_of_step"},
    ),
    "boxes not clipped": (chain(crop(clip=False)), {"boxes_overhang"}),
    "reflect padding": (chain(warp(0, shift=45, mode="reflect")), {"unboxed_twin"}),
    "mask flipped independently": (chain(desynchronise(3, flip()), SOLARISE), {"mask_left_pixels"}),
    "keypoints cropped independently": (chain(desynchronise(4, crop())), {"keypoints_left_pixels"}),
    "bilinear mask": (chain(warp(mask_order=1)), {"mask_blended"}),
    "pairs not swapped": (chain(flip(order=slice(None))), {"pairs_not_swapped"}),
    "in place": (chain(map_image(brighten_in_place)), {"input_changed"}),
    "jitter after standardising": (chain(STANDARDISE, BRIGHTEN), {"values_clipped"}),
    "occasional jitter after standardising": (
        chain(STANDARDISE, apply_randomly(BRIGHTEN)),
        {"values_clipped"},
    ),
}


@pytest.mark.parametrize("name", FAULTY_PIPELINES)
def test_audit_names_injected_fault(name):
    wrapper, expected = FAULTY_PIPELINES[name]
    report = audit(wrapper, pairs=PAIRS, draws=24)
    assert get_finding_names(report) == expected, report
    assert not report.passed


def test_pairs_pass_when_swapped_and_are_unjudged_when_unspecified():
    assert "left and right" in get_subjects(audit(chain(flip()), pairs=PAIRS, draws=20).sound)
    report = audit(chain(flip()), draws=20)
    assert report.passed and get_subjects(report.unjudged) == {"left and right"}


CACHE_RNG = np.random.default_rng(0)


@cache
def sample_cached_factor(image_bytes):
    return CACHE_RNG.uniform(0.5, 1)


FAULTY_UINT8_PIPELINES = {
    "uint8 sum": (lambda image, rng: image + np.uint8(rng.integers(40)), "values_wrapped"),
    "cast back": (
        lambda image, rng: (image * rng.uniform(0.8, 1.3)).astype(int).astype(np.uint8),
        "values_wrapped",
    ),
    "noise": (
        lambda image, rng: image + rng.integers(-15, 16, image.shape).astype(np.uint8),
        "values_wrapped",
    ),
    "0..255 clipped at 1": (lambda image, rng: (image + rng.random()).clip(0, 1), "values_clipped"),
    "divided twice": (lambda image, rng: image / 255 / 255 * rng.uniform(1, 2), "values_squashed"),
    "NaN": (lambda image, rng: np.sqrt(image / 255 - rng.random() / 9), "values_not_finite"),
    "seeded inside": (lambda image: image * np.random.default_rng(0).random(), "frozen_randomness"),
    "cached": (lambda image: image * sample_cached_factor(image.tobytes()), "frozen_randomness"),
    "one factor per batch": (lambda images, rng: images * rng.random(), "batch_wide_randomness"),
    "one flip per batch, hidden by brightness": (
        lambda images, rng: (
            images[:, :, :: rng.choice([-1, 1])] * rng.uniform(0.5, 1, (4, 1, 1, 1))
        ),
        "batch_wide_randomness",
    ),
}


@pytest.mark.parametrize("name", FAULTY_UINT8_PIPELINES)
def test_audit_names_value_or_randomness_fault(name):
    wrapper, expected = FAULTY_UINT8_PIPELINES[name]
    assert get_finding_names(audit(wrapper, dtype="uint8", draws=24)) == {expected}


@pytest.mark.parametrize(("low", "high"), [(0.1, 0.2), (0, 1)])
def test_values_pass_with_low_contrast(low, high):
    report = audit(lambda image, rng: 0.5 + (image - 0.5) * rng.uniform(low, high), draws=20)
    assert report.passed and "values" in get_subjects(report.sound), report


def test_frozen_randomness_message_distinguishes_identity():
    (identity,) = audit(lambda image: image, dtype="uint8", size=32).findings
    (constant,) = audit(lambda image: image[:, ::-1], size=32).findings
    assert identity.name == constant.name == "frozen_randomness"
    assert "nothing changed" in identity.message and "torchvision passes NumPy" in identity.message
    assert "nothing changed" not in constant.message


def test_docstring_covers_coordinates_and_every_parameter():
    assert "edge coordinates" in audit.__doc__
    documented = re.findall(r"^ *([a-z]+): ", audit.__doc__.split("Args:")[1], re.M)
    assert documented == list(inspect.signature(audit).parameters)


def test_audit_checks_low_probability_step():
    assert audit(chain(flip(probability=0.02)), draws=20).passed
    assert get_finding_names(audit(chain(desynchronise(3, flip(probability=0.04))), draws=100)) == {
        "mask_left_pixels"
    }


def test_audit_requires_determinism_when_random_is_false():
    assert audit(lambda image: image[8:-8], random=False, draws=20).passed
    assert get_finding_names(audit(chain(flip()), random=False, draws=20)) == {
        "unwanted_randomness"
    }


def test_audit_passes_mixup():
    def mixup(images, rng):
        weight = rng.beta(1, 1)
        return weight * images + (1 - weight) * images[::-1]

    assert audit(mixup, dtype="uint8", draws=20).passed


@pytest.mark.parametrize(
    ("wrapper", "subject"),
    [
        (chain(crop(24)), "boxes"),
        (chain(warp(fill=0)), "mask fill"),
        (chain(flip(probability=1), BRIGHTEN), "geometry"),
        (lambda image, boxes, rng: (image * rng.uniform(0.5, 1), boxes[:1]), "dropped boxes"),
    ],
)
def test_report_lists_inconclusive_check_as_unjudged(wrapper, subject):
    report = audit(wrapper, draws=20)
    assert report.passed and subject in get_subjects(report.unjudged) - get_subjects(report.sound)
    assert f"- {subject}:" in str(report).split("Could not judge")[1]


@pytest.mark.parametrize("size", [64, (400, 600)])
def test_audit_detects_off_by_one_at_other_sizes(size):
    assert (
        get_finding_names(audit(chain(flip(width_error=1)), size=size, draws=20))
        == BOXES_AND_KEYPOINTS
    )


def test_audit_passes_course_pipeline():
    policy = pipeline.Policy(
        size=112, area=(0.5, 1), flip=0.5, rotate=25, shear=10, brightness=0.4, contrast=0.4,
        gamma=1.3, erase=0.3, mean=0.5, std=0.25,
    )  # fmt: skip

    def wrapper(images, boxes, masks, keypoints, key):
        labels = pipeline.Labels(boxes=boxes, masks=masks, points=keypoints)
        batch, outputs = pipeline.augment_labelled(key, images, labels, policy, pairs=tuple(PAIRS))
        return batch, outputs.boxes, outputs.masks, outputs.points

    for seed in range(2):
        report = audit(wrapper, dtype="uint8", pairs=PAIRS, seed=seed, draws=20)
        assert report.passed and not report.unjudged, report


def test_raised_finding_shows_source_line():
    def wrapper(image):
        return image[500]

    (finding,) = audit(wrapper).findings
    assert finding.name == "raised"
    assert all(text in str(finding) for text in ("IndexError", "return image[500]", "size="))


@pytest.mark.filterwarnings("error")
def test_audit_reports_infinity_without_warning():
    def wrapper(image, boxes, rng):
        return np.where(image > rng.random(), np.inf, image), boxes

    report = audit(wrapper, draws=20)
    assert get_finding_names(report) == {"values_not_finite"} and "<img" in report._repr_html_()


def test_audit_propagates_keyboard_interrupt():
    def wrapper(image):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        audit(wrapper)


def test_decorated_wrapper_keeps_default_arguments():
    def dim(image, rng, min_factor=0.5):
        return image * rng.uniform(min_factor, 1)

    assert audit(wraps(dim)(lambda **kwargs: dim(**kwargs)), draws=20).passed


@pytest.mark.parametrize(
    ("wrapper", "options", "message"),
    [
        (lambda img: img, {}, "what to pass as `img`"),
        (lambda *args: args, {}, "either `image` or a batch"),
        (None, {}, "needs a function"),
        (lambda image, labels: (image, labels), {}, "Take `boxes` too"),
        (lambda image, masks: (image, masks), {}, "is for a batch"),
        (lambda image: None, {}, "returned None"),
        (lambda image: {"image": image}, {}, "returned a dict"),
        (lambda image, boxes: image, {}, "`return image, boxes`"),
        (lambda image, rng: (image, rng), {}, "2 results"),
        (lambda image: image.transpose(2, 0, 1), {}, "channels come first"),
        (lambda images: images.transpose(0, 3, 1, 2), {}, "channels come first"),
        (lambda images: images[0], {}, "given 4 images"),
        (lambda image, boxes: (boxes, image), {}, "in the order"),
        (lambda image, boxes: (image, [[1, 2], [3]]), {}, "array of numbers"),
        (lambda image: Image.new("RGB", (9, 9)), {}, "type Image"),
        (lambda image: image, {"dtype": "int"}, "`dtype`"),
        (lambda image: image, {"size": 10**6}, "16 to 1024"),
        (lambda image: image, {"size": (9, 9, 3)}, "`size`"),
        (lambda image: image, {"size": (16, 100)}, "aspect ratio of at most 4, got (16, 100)"),
        (lambda image: image, {"draws": 2}, "`draws`"),
        (lambda image: image, {"pairs": [(1, 40)]}, "`points=`"),
        (lambda image: image, {"pairs": [(1.0, 2.0)]}, "two row indices"),
    ],
)
def test_audit_rejects_invalid_wrapper_or_option(wrapper, options, message):
    with pytest.raises(CourseError, match=re.escape(message)):
        audit(wrapper, **options)


def test_report_html_embeds_image_and_escapes_error_text():
    def wrapper(image, boxes, rng):
        if rng.random() < 0.2:
            raise ValueError("<b>odd</b>")
        return image[:, :: rng.choice([-1, 1])], boxes

    html = audit(wrapper, draws=20)._repr_html_()
    assert "boxes_left_pixels" in html and "&lt;b&gt;odd" in html and "<b>" not in html
    (encoded_png,) = re.findall(r'base64,([^"]+)', html)
    assert Image.open(io.BytesIO(b64decode(encoded_png))).width > 2 * 160
