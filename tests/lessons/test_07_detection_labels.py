"""Lesson 7 against other libraries, reported mistakes and its prose."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy import ndimage
from support.course import (
    assert_diagnosed,
    assert_passes,
    extract_numbers,
    get_printed_text,
    get_solution,
    import_peer,
    load_solutions,
)

from augcourse import data

LESSON = "07_detection_labels"
EXAMPLE_BOXES = np.array([[2.0, 1, 5, 3]])
CRATE, TREES = data.scene("crate"), data.scene("trees")


def warp(*args):
    return load_solutions(LESSON)["warp"](*args)


def load_annotation(name, box_format):
    text = data.annotation(f"{name}.{box_format}")
    if box_format == "coco":
        return np.array([item["bbox"] for item in json.loads(text)["annotations"]])
    if box_format == "yolo":
        return np.loadtxt(text.splitlines())[:, 1:]
    elements = ElementTree.fromstring(text).iter("bndbox")
    return np.array([[int(coordinate.text) for coordinate in box] for box in elements])


@pytest.mark.parametrize(
    "filename", ["trees.voc", "trees.coco", "trees.yolo", "crate.coco", "crate.yolo"]
)
def test_boxes_from_format_recovers_scene_boxes(filename):
    name, box_format = filename.split(".")
    scene = data.scene(name)
    rows = load_annotation(name, box_format)
    boxes = get_solution("boxes_from_format")(rows, box_format, *scene.image.shape[:2])
    assert_allclose(boxes, scene.edges, atol=1e-3)


# --- other libraries


@pytest.fixture(scope="module")
def torchvision_answers():
    """Return answers implemented with torchvision, by exercise name."""
    torch, ops = import_peer("torch"), import_peer("torchvision.ops")
    v2 = import_peer("torchvision.transforms.v2.functional")
    tv_tensors = import_peer("torchvision.tv_tensors")

    def to_bounding_boxes(boxes, shape, box_format="XYXY"):
        return tv_tensors.BoundingBoxes(
            boxes, format=box_format, canvas_size=tuple(shape), clamping_mode=None
        )

    def boxes_from_format(numbers, box_format, height, width):
        if box_format == "voc":
            return numbers - [1.0, 1, 0, 0]
        scale, input_format = (
            ([width, height] * 2, "cxcywh") if box_format == "yolo" else (1, "xywh")
        )
        return ops.box_convert(torch.tensor(numbers * scale).float(), input_format, "xyxy").numpy()

    def crop_boxes(boxes, labels, window):
        x0, y0, x1, y1 = window.tolist()
        boxes = ops.clip_boxes_to_image(torch.tensor(boxes - [x0, y0, x0, y0]), (y1 - y0, x1 - x0))
        kept_indices = ops.remove_small_boxes(boxes, 1e-6).numpy()
        return boxes.numpy()[kept_indices], labels[kept_indices]

    def turn_with_boxes(image, boxes, degrees):
        pixels = torch.tensor(np.atleast_3d(image)).permute(2, 0, 1)
        pixels = v2.rotate(pixels, degrees, v2.InterpolationMode.BILINEAR).permute(1, 2, 0)
        boxes = v2.rotate(to_bounding_boxes(boxes, image.shape[:2]), degrees)
        return pixels.numpy().reshape(image.shape), boxes.numpy()

    return {
        "boxes_from_format": boxes_from_format,
        "hflip_coco": lambda boxes, width: v2.hflip(
            to_bounding_boxes(boxes, (1, width), "XYWH")
        ).numpy(),
        "box_iou": lambda a, b: ops.box_iou(torch.tensor(a), torch.tensor(b)).numpy(),
        "resize_boxes": lambda boxes, old, new: v2.resize(
            to_bounding_boxes(boxes, old), list(new)
        ).numpy(),
        "crop_boxes": crop_boxes,
        "turn_with_boxes": turn_with_boxes,
    }


CRATE_ARGUMENTS = {
    "boxes_from_format": (load_annotation("crate", "yolo"), "yolo", 480, 640),
    "hflip_coco": (load_annotation("crate", "coco") * 1.0, 640),
    "box_iou": (CRATE.edges, TREES.edges),
    "resize_boxes": (CRATE.edges, (480, 640), (224, 300)),
    "crop_boxes": (CRATE.edges, np.arange(8), np.array([250, 200, 460, 380])),
    "turn_with_boxes": (CRATE.image, CRATE.edges, 33),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CRATE_ARGUMENTS)
def test_torchvision_answer_matches_solution_and_passes(name, torchvision_answers):
    actual = get_solution(name)(*CRATE_ARGUMENTS[name])
    expected = torchvision_answers[name](*CRATE_ARGUMENTS[name])
    for actual_part, expected_part in zip(actual, expected, strict=True):
        assert_allclose(actual_part, expected_part, atol=1e-3)
    assert_passes(name, torchvision_answers[name])


@pytest.mark.slow
@pytest.mark.parametrize("threshold", [0.1, 0.3, 0.7])
def test_crop_boxes_matches_albumentations_pascal_voc(threshold):
    albumentations, window = import_peer("albumentations"), np.array([60, 150, 260, 350])
    # Albumentations reads "pascal_voc" boxes as edge coordinates.
    params = albumentations.BboxParams("pascal_voc", ["labels"], min_visibility=threshold)
    crop = albumentations.Compose([albumentations.Crop(*window.tolist())], bbox_params=params)
    expected = crop(
        image=TREES.image.astype(np.float32), bboxes=TREES.edges, labels=list(range(37))
    )
    kept_indices = np.flatnonzero(get_solution("visible_share")(TREES.edges, window) >= threshold)
    boxes, labels = get_solution("crop_boxes")(TREES.edges[kept_indices], kept_indices, window)
    assert_allclose(boxes, expected["bboxes"], atol=1e-3)
    assert_allclose(labels, expected["labels"])


def test_affine_boxes_matches_scikit_image():
    transform = import_peer("skimage.transform")

    def answer(boxes, matrix):
        affine = transform.AffineTransform(matrix=matrix)
        corners = [affine([[x0, y0], [x1, y0], [x0, y1], [x1, y1]]) for x0, y0, x1, y1 in boxes]
        return np.reshape(
            [[*points.min(axis=0), *points.max(axis=0)] for points in corners], (-1, 4)
        )

    matrix = transform.AffineTransform(scale=(1.2, 0.7), rotation=2, translation=(9, -4)).params
    assert_allclose(get_solution("affine_boxes")(TREES.edges, matrix), answer(TREES.edges, matrix))
    assert_passes("affine_boxes", answer)


def rotate_with_pillow(image, degrees):
    channels = [
        Image.fromarray(channel) for channel in np.atleast_3d(np.float32(image)).transpose(2, 0, 1)
    ]
    rotated = [channel.rotate(degrees, Image.Resampling.BILINEAR) for channel in channels]
    return np.dstack(rotated).reshape(image.shape)


@pytest.mark.parametrize(
    "rotate",
    [
        rotate_with_pillow,
        lambda image, degrees: ndimage.rotate(image, degrees, reshape=False, order=1),
        lambda image, degrees: ndimage.rotate(
            image, degrees, reshape=False, order=1, mode="grid-constant"
        ),
    ],
)
def test_turn_with_boxes_accepts_pillow_and_scipy_rotations(rotate):
    solution = get_solution("turn_with_boxes")
    assert_passes(
        "turn_with_boxes",
        lambda image, boxes, degrees: (rotate(image, degrees), solution(image, boxes, degrees)[1]),
    )


def test_window_around_object_accepts_rejection_sampling():
    def answer(image, box, size, rng):
        while True:
            y, x = rng.integers(image.shape[0] - size + 1), rng.integers(image.shape[1] - size + 1)
            if x <= box[0] and y <= box[1] and box[2] <= x + size and box[3] <= y + size:
                return x, y, x + size, y + size

    assert_passes("window_around_object", answer)


# --- reported mistakes


def test_hflip_coco_diagnoses_corner_flipped_as_centre():
    def answer(boxes, width):
        flipped = boxes.copy()
        flipped[:, 0] = width - boxes[:, 0]
        return flipped

    box = np.array([[2.0, 1, 3, 2]])
    assert_allclose(get_solution("hflip_coco")(box, 10), [[5, 1, 3, 2]])
    assert_allclose(answer(box, 10), [[8, 1, 3, 2]])
    assert_diagnosed("hflip_coco", answer, "corner_mirrored_as_centre")


def test_boxes_from_format_diagnoses_corner_read_as_size():
    def answer(numbers, box_format, height, width):
        boxes = numbers.astype(float)
        if box_format == "voc":
            boxes[:, :2] -= 1
        if box_format == "yolo":
            boxes *= [width, height, width, height]
            boxes[:, :2] -= boxes[:, 2:] / 2
        boxes[:, 2:] += boxes[:, :2]
        return boxes

    voc_boxes = np.array([[3, 2, 5, 3]])
    assert_allclose(get_solution("boxes_from_format")(voc_boxes, "voc", 6, 10), EXAMPLE_BOXES)
    assert_allclose(get_solution("boxes_from_format")(EXAMPLE_BOXES, "coco", 6, 10), [[2, 1, 7, 4]])
    assert_allclose(answer(voc_boxes, "voc", 6, 10), [[2, 1, 7, 4]])
    assert_diagnosed("boxes_from_format", answer, "wrong_format")


def test_crop_boxes_diagnoses_unclipped_box():
    def answer(boxes, labels, window):
        x0, y0, x1, y1 = window
        keep_mask = (
            (boxes[:, 2] > x0) & (boxes[:, 0] < x1) & (boxes[:, 3] > y0) & (boxes[:, 1] < y1)
        )
        return boxes[keep_mask] - [x0, y0, x0, y0], labels[keep_mask]

    args = EXAMPLE_BOXES, np.array([0]), np.array([3, 0, 9, 6])
    assert_allclose(get_solution("crop_boxes")(*args)[0], [[0, 1, 2, 3]])
    assert_allclose(answer(*args)[0], [[-1, 1, 2, 3]])
    assert_diagnosed("crop_boxes", answer, "left_hanging")


def test_crop_boxes_diagnoses_unfiltered_labels():
    def answer(boxes, labels, window):
        x0, y0, x1, y1 = window
        boxes = np.clip(boxes - [x0, y0, x0, y0], 0, [x1 - x0, y1 - y0] * 2)
        return boxes[(boxes[:, 2:] > boxes[:, :2]).all(axis=1)], labels

    args = np.array([[0.0, 0, 2, 2], [6, 1, 9, 4]]), ["cat", "dog"], [5, 0, 10, 6]
    for crop, labels in ((get_solution("crop_boxes"), ["dog"]), (answer, ["cat", "dog"])):
        assert [np.array(part).tolist() for part in crop(*args)] == [[[1, 1, 4, 4]], labels]
    assert_diagnosed("crop_boxes", answer, "labels_left_behind")


def build_rotation_matrix(degrees, x, y):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array(
        [[cos, sin, x - cos * x - sin * y], [-sin, cos, y + sin * x - cos * y], [0, 0, 1]]
    )


def test_turn_with_boxes_diagnoses_opposite_rotations():
    def answer(image, boxes, degrees):
        matrix = build_rotation_matrix(-degrees, image.shape[1] / 2, image.shape[0] / 2)
        rotated = ndimage.rotate(image, degrees, reshape=False, order=1, mode="grid-constant")
        return rotated, get_solution("affine_boxes")(boxes, matrix)

    # np.rot90's canvas is 6 wide and 10 high, about the same centre.
    image, rot90_offset = np.zeros((6, 10)), np.array([-2, 2, -2, 2])
    assert_allclose(
        get_solution("turn_with_boxes")(image, EXAMPLE_BOXES, 90)[1] + rot90_offset, [[1, 5, 3, 8]]
    )
    assert_allclose(answer(image, EXAMPLE_BOXES, 90)[1] + rot90_offset, [[3, 2, 5, 5]])
    assert_diagnosed("turn_with_boxes", answer, "opposite_turns")


@pytest.mark.parametrize(
    ("pivot", "wrong_box", "mistake"),
    [
        (lambda h, w: ((w - 1) / 2, (h - 1) / 2), [4, 2, 7, 4], "pixel_centre_matrix"),
        (lambda h, w: (0, 0), [-5, -3, -2, -1], "turned_about_corner"),
    ],
)
def test_turn_with_boxes_diagnoses_wrong_pivot(pivot, wrong_box, mistake):
    def answer(image, boxes, degrees):
        matrix = build_rotation_matrix(degrees, *pivot(*image.shape[:2]))
        return warp(image, matrix, "constant"), get_solution("affine_boxes")(boxes, matrix)

    image = np.zeros((6, 10))
    assert_allclose(get_solution("turn_with_boxes")(image, EXAMPLE_BOXES, 180)[1], [[5, 3, 8, 5]])
    assert_allclose(answer(image, EXAMPLE_BOXES, 180)[1], [wrong_box])
    assert_diagnosed("turn_with_boxes", answer, mistake)


def test_turn_with_boxes_diagnoses_reflect_fill():
    def answer(image, boxes, degrees):
        matrix = build_rotation_matrix(degrees, image.shape[1] / 2, image.shape[0] / 2)
        return warp(image, matrix, "reflect"), get_solution("affine_boxes")(boxes, matrix)

    row, shift_right = np.array([[0.0, 7, 0, 0, 0, 0]]), np.array([[1, 0, 2], [0, 1, 0], [0, 0, 1]])
    assert_allclose(warp(row, shift_right, "constant"), [[0, 0, 0, 7, 0, 0]])
    assert_allclose(warp(row, shift_right, "reflect"), [[7, 0, 0, 7, 0, 0]])
    assert_diagnosed("turn_with_boxes", answer, "fill_copies_objects")


def test_turn_with_boxes_doubles_area_at_45_degrees():
    rotate, image = get_solution("turn_with_boxes"), np.zeros((10, 10))
    rotated_boxes = rotate(image, np.array([[3.0, 3, 7, 7]]), 45)[1]
    assert_allclose(rotated_boxes, [[2.17, 2.17, 7.83, 7.83]], atol=0.005)
    area = (rotated_boxes[0, 2] - rotated_boxes[0, 0]) ** 2
    assert area == pytest.approx(get_solution("predict_disc_area"))
    assert_allclose(rotate(image, rotated_boxes, -45)[1], [[1, 1, 9, 9]])
    assert_diagnosed("predict_disc_area", 16, "taken_to_be_tight")


# --- the prose


def test_solutions_match_worked_examples():
    box, boxes = np.array([[1.0, 2, 4, 4]]), np.array([[0.0, 0, 2, 2], [3, 3, 6, 5], [6, 1, 8, 2]])
    window, rng = np.array([4, 1, 9, 6]), np.random.default_rng(0)
    row_by_format = {"voc": [2, 3, 4, 4], "coco": [1, 2, 3, 2], "yolo": [0.25, 0.6, 0.3, 0.4]}
    for box_format, row in row_by_format.items():
        assert_allclose(get_solution("boxes_from_format")(np.array([row]), box_format, 5, 10), box)
    for name, args, expected in (
        ("box_iou", (box, np.array([[2, 1, 6, 3], [7, 0, 9, 1]])), [[2 / 12, 0]]),
        ("resize_boxes", (box, (5, 10), (15, 5)), [[0.5, 6, 2, 12]]),
        ("visible_share", (boxes, window), [0, 2 / 3, 1]),
        ("affine_boxes", (box, np.array([[1, -1, 6], [0, 1, 0], [0, 0, 1]])), [[3, 2, 8, 4]]),
    ):
        assert_allclose(get_solution(name)(*args), expected)
    assert_allclose(
        get_solution("crop_boxes")(boxes, [7, 8, 9], window)[0], [[0, 2, 2, 4], [2, 0, 4, 1]]
    )
    assert_allclose(
        get_solution("turn_with_boxes")(np.zeros((6, 10)), EXAMPLE_BOXES, 90)[1], [[3, 3, 5, 6]]
    )
    args = np.zeros((5, 10)), np.array([1.5, 2, 4, 4]), 4, rng
    corners = {tuple(get_solution("window_around_object")(*args)[:2]) for _ in range(100)}
    assert corners == {(0, 0), (1, 0), (0, 1), (1, 1)}


@pytest.mark.slow
def test_lesson_outputs_match_prose(execute_lesson):
    notebook = execute_lesson(LESSON)
    assert get_printed_text(notebook).count("all 37 match: True") == 3
    dog, tree = extract_numbers(r"dog and tree: (.*)", notebook)
    assert dog > 0.85 and tree < 0.5
    assert extract_numbers(r"under 4 pixels high: (.*)", notebook)[0] > 3
    ear, face = extract_numbers(r"visibility: (.*)", notebook)
    assert 0.1 < ear < 0.3 < face < 0.7
    assert extract_numbers(r"anywhere: (\d+)%", notebook)[0] == pytest.approx(100 / 6, abs=3)
    assert extract_numbers(r"around a dog: (\d+)%", notebook) == [100]
    assert extract_numbers(r"and 90 degrees: (.*)", notebook) == pytest.approx(
        [0.8, 0.6, 1], abs=0.03
    )
    assert extract_numbers(r"below 0.5 at 45 degrees: (.*)", notebook) == [4]


@pytest.mark.parametrize("fill", [0, "zero", "zeros"])
def test_warp_lists_valid_fills_in_error(fill):
    with pytest.raises(ValueError, match='must be "constant", "nearest", "reflect" or "wrap"'):
        warp(np.ones((2, 3)), np.eye(3), fill)
