"""Lesson 15 compared with the libraries themselves, and on realistic learner answers."""

import inspect
import re

import nbformat
import numpy as np
import pytest
from scipy import ndimage
from support.course import (
    assess_by_name,
    format_verdict,
    get_printed_text,
    get_solution,
    load_solutions,
)

from augcourse import data
from augcourse.course import INSTALLED_COURSE

LESSON = "15_other_libraries"
pytestmark = pytest.mark.slow


def get_lesson_module(name):
    """The module bound to `name` by the lesson's setup cell, with that cell's configuration."""
    return load_solutions(LESSON)[name]


def edit_solution(name, *replacements):
    """The solution to `name` after `replacements`, which alternate old and new text."""
    cells = nbformat.read(INSTALLED_COURSE.get_solved_path(LESSON), 4).cells
    source = next(cell.source for cell in cells if cell.id == name)
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    namespace = dict(load_solutions(LESSON))
    exec(source, namespace)
    return namespace[name]


@pytest.fixture
def cat():
    return np.float32(data.photo("cat")[::8, ::8] / 255)


def test_warps_match_scipy(cat):
    rotated = ndimage.rotate(cat, 25, reshape=False, order=1, mode="grid-constant")
    assert np.allclose(get_solution("torch_affine")(cat, 25, 1), rotated, atol=1e-4)
    for zoom in (0.5, 2):
        offset = (np.array(cat.shape) - 1) / 2 * (1 - 1 / zoom) * [1, 1, 0]
        scale = [1 / zoom, 1 / zoom, 1]
        zoomed = ndimage.affine_transform(
            cat, np.diag(scale), offset, order=1, mode="grid-constant"
        )
        assert np.allclose(get_solution("torch_affine")(cat, 0, zoom), zoomed, atol=1e-4)
        assert np.allclose(get_solution("keras_zoom")(cat, zoom), zoomed, atol=1e-4)
    shifted = ndimage.shift(cat, (-7, 11, 0), order=0, mode="mirror")
    assert np.allclose(get_solution("albu_shift")(cat, 11, -7, "reflect"), shifted)


def test_label_transforms_match_earlier_lessons():
    crate, window = data.scene("crate"), (120, 240, 340, 440)
    labels = np.arange(len(crate.edges))
    _, boxes, kept_labels = get_solution("torch_crop")(
        np.float32(crate.image), crate.edges, labels, window
    )
    expected_boxes, expected_labels = get_solution("crop_boxes")(
        crate.edges, labels, np.array(window)
    )
    assert np.allclose(boxes, expected_boxes)
    assert list(kept_labels) == list(expected_labels)
    assert 0 < len(kept_labels) < 8

    figure = data.pose("figure")
    _, points = get_solution("albu_mirror_crop")(
        np.float32(figure.image), figure.points, figure.pairs, (0, 0, 300, 240)
    )
    assert np.allclose(points, get_solution("hflip_keypoints")(figure.points, 300, figure.pairs))


SET_STATE_SOURCE = "steps.set_random_state(rng, random.Random(seed_from(rng)))"
CONTRAST_SOURCE = "A.RandomBrightnessContrast(brightness_limit=0, contrast_limit=0.4, p=0.7)"
PER_IMAGE_LOOP_SOURCE = "[steps(image) for image in torch.tensor(images).permute(0, 3, 1, 2)]"
SANITIZE_SOURCE = (
    "boxes, kept = v2.functional.sanitize_bounding_boxes(v2.functional.crop(boxes, **place))"
)


@pytest.mark.parametrize(
    ("name", "replacements"),
    [
        ("torch_affine", ("shear=0,", "shear=0, fill=0,")),
        ("albu_pipeline", (CONTRAST_SOURCE, "A.MultiplicativeNoise((0.6, 1.4), p=0.7)")),
        (
            "albu_pipeline",
            (SET_STATE_SOURCE, "[step.set_random_seed(seed_from(rng)) for step in steps]"),
        ),
        ("albu_shift", ("p=1", "interpolation=cv2.INTER_NEAREST, p=1")),
        (
            "keras_flip_and_brighten",
            ("brighten(flip(images))", "layers.Pipeline([brighten, flip])(images)"),
        ),
        (
            "torch_crop",
            (
                SANITIZE_SOURCE,
                "boxes, kept = v2.SanitizeBoundingBoxes()"
                "(v2.functional.crop(boxes, **place), torch.arange(len(labels)))",
            ),
        ),
    ],
)
def test_check_accepts_alternative_library_usage(name, replacements):
    verdict = assess_by_name(name, edit_solution(name, *replacements))
    assert verdict.passed, format_verdict(verdict)


@pytest.mark.parametrize(
    ("name", "replacements", "mistake"),
    [
        ("torch_affine", ("-degrees", "degrees"), "clockwise"),
        ("torch_affine", ("(2, 0, 1)", "(2, 1, 0)", "(1, 2, 0)", "(2, 1, 0)"), "clockwise"),
        ("torch_affine", ("BILINEAR", "NEAREST"), "nearest_sampling"),
        ("torch_affine", (".permute(2, 0, 1)", "", ".permute(1, 2, 0)", ""), "channels_last"),
        ("torch_affine", (".numpy()", ""), "still_a_tensor"),
        (
            "torch_pipeline",
            (PER_IMAGE_LOOP_SOURCE, "list(steps(torch.tensor(images).permute(0, 3, 1, 2)))"),
            "one_draw_per_batch",
        ),
        ("torch_crop", ('"top": y0, "left": x0', '"top": x0, "left": y0'), "x_before_y"),
        ("torch_crop", ("y1 - y0", "y1", "x1 - x0", "x1"), "corner_for_size"),
        ("torch_crop", ("kept.numpy()", "kept"), "indexed_by_a_tensor"),
        ("torch_crop", ("v2.functional.crop(boxes, **place)", "boxes"), "boxes_not_cropped"),
        ("keras_zoom", ("1 / zoom - 1", "zoom - 1"), "positive_magnifies"),
        ("keras_zoom", ("(factor, factor)", "factor, factor"), "still_random"),
        ("keras_zoom", (', fill_mode="constant"', ""), "default_fill"),
        ("keras_flip_and_brighten", ("value_range=(0, 1), ", ""), "default_range"),
        ("keras_flip_and_brighten", ('"horizontal", ', ""), "default_mode"),
        (
            "keras_flip_and_brighten",
            ("seed_from(rng)", "seed", "    flip =", "    seed = seed_from(rng)\n    flip ="),
            "linked_draws",
        ),
        (
            "albu_pipeline",
            (SET_STATE_SOURCE, "", "    ])", "    ], seed=seed_from(rng))"),
            "linked_draws",
        ),
        ("albu_pipeline", (SET_STATE_SOURCE, "np.random.seed(seed_from(rng))"), "ignores_seed"),
        ("albu_pipeline", ("brightness_limit=0, ", ""), "not_a_factor"),
        ("albu_shift", (", p=1", ""), "still_random"),
        ("albu_shift", ("border_mode=", "mode="), "always_black"),
        ("albu_shift", ('"y": dy', '"y": -dy'), "wrong_direction"),
        (
            "albu_mirror_crop",
            ("moved[[i, j]] = moved[[j, i]]", "moved[i], moved[j] = moved[j], moved[i]"),
            "swapped_views",
        ),
        ("albu_mirror_crop", (" - 0.5", "", " + 0.5", ""), "edges_as_indices"),
        ("albu_mirror_crop", (", remove_invisible=False", ""), "points_dropped"),
        ("albu_mirror_crop", ("Flip(p=1)", "Flip()"), "still_random"),
    ],
)
def test_check_names_mistake_in_edited_solution(name, replacements, mistake):
    verdict = assess_by_name(name, edit_solution(name, *replacements))
    assert verdict.mistake == mistake, format_verdict(verdict)


def test_library_rotation_defaults_match_lesson_text(cat):
    def rotate_with_scipy(degrees, **options):
        return ndimage.rotate(cat, degrees, reshape=False, **options)

    v2, layers, A = map(get_lesson_module, ("v2", "layers", "A"))
    torchvision = v2.RandomAffine((20, 20))(v2.ToImage()(cat)).numpy().transpose(1, 2, 0)
    assert np.mean(torchvision == rotate_with_scipy(-20, order=0, mode="grid-constant")) > 0.99
    keras = layers.RandomRotation((20 / 360, 20 / 360))(cat)
    assert np.allclose(keras, rotate_with_scipy(20, order=1, mode="reflect"), atol=1e-4)
    albumentations = A.Affine(rotate=(20, 20), p=1)(image=cat)["image"]
    assert np.allclose(
        albumentations, rotate_with_scipy(20, order=1, mode="grid-constant"), atol=0.03
    )


def test_coco_flip_matches_across_libraries(cat):
    v2, tv_tensors, A = map(get_lesson_module, ("v2", "tv_tensors", "A"))
    box = [[3.0, 2, 8, 5]]
    wrapped = tv_tensors.BoundingBoxes(box, format="XYWH", canvas_size=cat.shape[:2])
    flip = A.Compose([A.HorizontalFlip(p=1)], A.BboxParams("coco", ["labels"]))
    flipped = flip(image=cat, bboxes=box, labels=[0])["bboxes"]
    assert np.allclose(flipped, v2.functional.horizontal_flip(wrapped).numpy())


@pytest.fixture
def legacy_class():
    get_lesson_module("keras")
    from keras.src.legacy.preprocessing.image import ImageDataGenerator

    return ImageDataGenerator


def test_migration_table_lists_every_legacy_option(legacy_class):
    source = INSTALLED_COURSE.get_source_path(LESSON).read_text(encoding="utf-8")
    first_column = " ".join(re.findall(r"^# \| (.*?) \|", source, re.MULTILINE)[1:])
    listed_options = set(re.findall(r"`(\w+)", first_column))
    assert listed_options == set(inspect.signature(legacy_class).parameters)
    assert legacy_class().fill_mode == "nearest"
    assert get_lesson_module("layers").RandomZoom(0.1).fill_mode == "reflect"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_migration_table_warnings_match_keras(legacy_class, cat):
    layers = get_lesson_module("layers")
    spot = np.zeros((21, 21, 1), np.float32)
    spot[14:17, 9:12] = 1

    def measure_displacement(image):
        return np.subtract(ndimage.center_of_mass(np.asarray(image)[..., 0]), (15, 10))

    dy, dx = measure_displacement(
        legacy_class(height_shift_range=0.2).random_transform(spot, seed=1)
    )
    assert abs(dy) < 1e-3 < abs(dx)
    dy, dx = measure_displacement(
        legacy_class(width_shift_range=0.2).random_transform(spot, seed=1)
    )
    assert abs(dx) < 1e-3 < abs(dy)
    assert np.allclose(
        measure_displacement(layers.RandomTranslation((0.1, 0.1), 0)(spot)), (2.1, 0), atol=1e-3
    )
    shrunk = legacy_class(zoom_range=[1.3, 1.3]).random_transform(spot)
    assert np.allclose(shrunk, layers.RandomZoom((0.3, 0.3), (0.3, 0.3))(spot), atol=1e-4)
    assert shrunk.sum() < spot.sum()
    sheared = layers.RandomShear(x_factor=(0.18, 0.18))(spot)
    assert np.allclose(abs(measure_displacement(sheared)), (0, 15 * 0.18), atol=1e-3)

    assert not legacy_class(brightness_range=(1.2, 1.2)).random_transform(cat).any()
    image_255 = np.round(cat * 255)
    assert np.allclose(
        legacy_class(brightness_range=(0.5, 0.5)).random_transform(image_255), image_255 / 2, atol=1
    )
    added = legacy_class().apply_transform(image_255, {"channel_shift_intensity": 25})
    brighter = layers.RandomBrightness((25 / 255, 25 / 255))(image_255)
    assert np.allclose(added, np.minimum(brighter, image_255.max()), atol=1e-3)

    samplewise = legacy_class(
        samplewise_center=True, samplewise_std_normalization=True
    ).standardize(image_255.copy())
    layer = layers.LayerNormalization((1, 2, 3), center=False, scale=False)
    assert np.allclose(samplewise, layer(image_255[None])[0], atol=1e-3)
    generator = legacy_class(featurewise_center=True, featurewise_std_normalization=True)
    generator.fit(image_255[None])
    layer = layers.Normalization()
    layer.adapt(image_255[None])
    assert np.allclose(
        generator.standardize(image_255.copy()), layer(image_255[None])[0], atol=1e-3
    )


def test_notebook_output_supports_lesson_text(execute_lesson):
    notebook = execute_lesson(LESSON)
    text = " ".join(get_printed_text(notebook).split())
    for expected in (
        "torchvision, brightness 1.2 0.00 0.30 0.60",
        "Keras, brightness 0.2 0.20 0.45 0.70",
        "Albumentations, brightness 0.2 0.20 0.45 0.70",
        "Albumentations, contrast 0.2 0.00 0.30 0.60",
        "a plain tensor: [[3.0, 2.0, 8.0, 5.0]] BoundingBoxes: [[12.0, 2.0, 17.0, 5.0]]",
        "seed=0: 2 different views set_random_state: 4 different views",
        "box: [[7. 0. 8. 1.]] keypoints: {'right eye': [7.0, 0.0], 'left eye': [6.0, 0.0]}",
    ):
        assert expected in text
    assert text.count("no fault found") == 4
    assert text.count("crop, batch batch_wide_randomness") == 3
    (report,) = (
        output.data["text/plain"]
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if output.output_type == "execute_result"
    )
    assert report.startswith("audit: 1 fault") and "mask_blended" in report
