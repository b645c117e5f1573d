"""Lesson 8 against other libraries, well-known mistakes and its prose."""

import numpy as np
import pytest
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

LESSON = "08_masks_and_keypoints"
warp, turn_and_zoom = load_solutions(LESSON)["warp"], load_solutions(LESSON)["turn_and_zoom"]

CRATE, FIGURE, CAT = data.scene("crate"), data.pose("figure"), data.pose("cat")
CRATE_CLASSES = np.arange(1, 9)
CRATE_MASK = np.tensordot(CRATE_CLASSES, CRATE.visible, 1).astype(np.uint8)
ROTATION = turn_and_zoom(CRATE_MASK, 25, 0.83)


def build_translation(dx, dy):
    return np.array([[1.0, 0, dx], [0, 1, dy], [0, 0, 1]])


def convert_to_index_coordinates(matrix):
    """Convert `matrix` from edge coordinates to those with pixel centres at integers."""
    return build_translation(-0.5, -0.5) @ matrix @ build_translation(0.5, 0.5)


def warp_with_scipy(mask, matrix, mode="grid-constant"):
    inverse = np.linalg.inv(convert_to_index_coordinates(matrix))[[1, 0]][:, [1, 0, 2]]
    return ndimage.affine_transform(mask, inverse, order=0, mode=mode, cval=255)


def warp_with_pillow(mask, matrix):
    image, inverse = Image.fromarray(mask.astype(np.uint8)), np.linalg.inv(matrix)[:2].ravel()
    return np.array(image.transform(image.size, Image.Transform.AFFINE, inverse, fillcolor=255))


def warp_with_skimage(mask, matrix):
    inverse = np.linalg.inv(convert_to_index_coordinates(matrix))
    transform = import_peer("skimage.transform")
    return transform.warp(mask.astype(float), inverse, order=0, cval=255).astype(int)


def warp_with_opencv(mask, matrix):
    cv2, forward = import_peer("cv2"), convert_to_index_coordinates(matrix)[:2]
    options = {"flags": cv2.INTER_NEAREST, "borderValue": 255}
    return cv2.warpAffine(mask.astype(np.uint8), forward, mask.shape[::-1], **options)


@pytest.mark.parametrize(
    "answer", [warp_with_scipy, warp_with_pillow, warp_with_skimage, warp_with_opencv]
)
def test_warp_mask_matches_other_libraries(answer):
    # On a large mask, a few centres map so near a pixel boundary that libraries round differently.
    actual = get_solution("warp_mask")(CRATE_MASK, ROTATION)
    assert np.mean(actual != answer(CRATE_MASK, ROTATION)) < 1e-4
    assert_passes("warp_mask", answer)


def test_warp_mask_diagnoses_scipy_default_border():
    assert_diagnosed(
        "warp_mask", lambda *args: warp_with_scipy(*args, "constant"), "outer_half_pixel_lost"
    )


def test_turn_and_zoom_matches_rot90():
    square = CRATE.image[200:260, 200:260]
    assert np.allclose(warp(square, turn_and_zoom(square, 90, 1), 1, 0), np.rot90(square))


def test_class_mask_matches_numpy_select():
    def answer(masks, classes):
        return np.select([*masks[::-1], np.ones(masks.shape[1:], bool)], [*classes[::-1], 0])

    actual = get_solution("class_mask")(CRATE.masks, CRATE_CLASSES)
    assert np.array_equal(actual, answer(CRATE.masks, CRATE_CLASSES))
    assert_passes("class_mask", answer)
    assert CRATE.labels[0] == "mouse traps"
    assert np.sum(actual == 1) < 0.1 * CRATE.visible[0].sum()


def test_pixel_accuracy_matches_scikit_learn():
    from sklearn.metrics import accuracy_score

    def answer(predicted, mask):
        return accuracy_score(mask.ravel(), predicted.ravel(), sample_weight=mask.ravel() != 255)

    args = CRATE_MASK, warp_with_pillow(CRATE_MASK, ROTATION)
    assert get_solution("pixel_accuracy")(*args) == pytest.approx(answer(*args))
    assert_passes("pixel_accuracy", answer)


def test_tight_boxes_matches_pillow():
    def answer(masks, matrix):
        warped = [Image.fromarray(warp_with_pillow(mask, matrix) == 1) for mask in masks]
        return np.array([mask.getbbox() or (0, 0, 0, 0) for mask in warped]).reshape(-1, 4)

    tight_boxes = get_solution("tight_boxes")
    assert np.array_equal(tight_boxes(CRATE.masks, ROTATION), answer(CRATE.masks, ROTATION))
    assert np.array_equal(tight_boxes(CRATE.masks, np.eye(3)), CRATE.edges)
    assert_passes("tight_boxes", answer)


def test_move_keypoints_matches_scikit_image():
    answer = import_peer("skimage.transform").matrix_transform
    assert np.allclose(
        get_solution("move_keypoints")(CAT.points, ROTATION), answer(CAT.points, ROTATION)
    )
    assert_passes("move_keypoints", answer)


def build_albumentations_flip(*preceding_transforms, **options):
    A = import_peer("albumentations")
    transforms = [*preceding_transforms, A.HorizontalFlip(p=1)]
    return A.Compose(transforms, keypoint_params=A.KeypointParams("xy", **options))


def test_hflip_keypoints_matches_albumentations():
    def answer(points, width, pairs):
        flip = build_albumentations_flip(remove_invisible=False)
        # Its keypoints are pixel indices.
        flipped = flip(image=np.zeros((9, width), np.uint8), keypoints=points - 0.5)["keypoints"]
        flipped = np.reshape(flipped, (-1, 2)) + 0.5
        for i, j in pairs:
            flipped[i], flipped[j] = flipped[j].copy(), flipped[i].copy()
        return flipped

    args = CAT.points, CAT.image.shape[1], CAT.pairs
    assert np.allclose(get_solution("hflip_keypoints")(*args), answer(*args))
    assert_passes("hflip_keypoints", answer)


def test_albumentations_keypoint_defaults_match_prose():
    points, names = np.array([[7.0, 1], [4, 1], [12, 1]]), ["left", "right", "outside"]
    flip = build_albumentations_flip(
        import_peer("albumentations").Crop(0, 0, 10, 4), label_fields=["names"]
    )
    result = flip(image=np.zeros((4, 15), np.uint8), keypoints=points, names=names)
    assert result["keypoints"][:, 0].tolist() == [2, 5]
    assert result["names"] == ["left", "right"]


def test_warp_sample_accepts_opencv_with_hflip_keypoints():
    def answer(image, masks, classes, points, visible, pairs, matrix):
        height, width = image.shape[:2]
        forward = convert_to_index_coordinates(matrix)[:2]
        image = import_peer("cv2").warpAffine(image, forward, (width, height))
        mask = warp_with_opencv(get_solution("class_mask")(masks, classes), matrix)
        boxes, visible = get_solution("tight_boxes")(masks, matrix), list(visible)
        if np.linalg.det(matrix) < 0:
            points = get_solution("hflip_keypoints")(points, width, pairs)
            matrix = matrix @ [[-1, 0, width], [0, 1, 0], [0, 0, 1]]
            for i, j in pairs:
                visible[i], visible[j] = visible[j], visible[i]
        points = get_solution("move_keypoints")(points, matrix)
        in_bounds = [0 <= x <= width and 0 <= y <= height for x, y in points]
        visible = [a and b for a, b in zip(visible, in_bounds, strict=True)]
        return image, mask, boxes, points, visible

    assert_passes("warp_sample", answer)


def test_warp_sample_preserves_handedness():
    rng, parts = np.random.default_rng(0), np.array([1, 2, 3])
    masks, all_visible = FIGURE.mask == parts[:, None, None], np.ones(9, bool)
    x, y = FIGURE.points.astype(int).T
    for signs in ([1, 1], [-1, 1], [1, -1], [-1, -1]):
        flip_matrix = (
            build_translation(150, 120) @ np.diag([*signs, 1]) @ build_translation(-150, -120)
        )
        degrees, zoom = rng.uniform(-180, 180), rng.uniform(0.7, 1.5)
        matrix = turn_and_zoom(FIGURE.image, degrees, zoom) @ flip_matrix
        _, mask, _, points, visible = get_solution("warp_sample")(
            FIGURE.image, masks, parts, FIGURE.points, all_visible, FIGURE.pairs, matrix
        )
        columns, rows = points[visible].astype(int).T
        assert np.array_equal(mask[rows, columns], FIGURE.mask[y, x][visible])
        # Head, left shoulder and right shoulder must still be in clockwise order.
        assert np.linalg.det(points[1:3] - points[0]) > 0


def compute_corner_hulls(masks, matrix):
    boxes = []
    for mask in masks:
        y, x = np.nonzero(mask)
        corners = [[a, b, 1] for a in (x.min(), x.max() + 1) for b in (y.min(), y.max() + 1)]
        x, y, _ = matrix @ np.transpose(corners)
        boxes.append([x.min(), y.min(), x.max(), y.max()])
    return np.array(boxes)


def test_tight_boxes_diagnoses_corner_hull():
    disc = np.hypot(*(np.indices((10, 10)) - 4.5)) <= 2
    args = disc[None], turn_and_zoom(disc, 45, 1)
    assert get_solution("tight_boxes")(*args).tolist() == [[3, 3, 7, 7]]
    assert compute_corner_hulls(*args).round(2).tolist() == [[2.17, 2.17, 7.83, 7.83]]
    assert_diagnosed("tight_boxes", compute_corner_hulls, "hull_of_corners")


def test_tight_boxes_of_rectangles_approximate_corner_hulls():
    rectangles = CRATE.masks.any(axis=2)[:, :, None] & CRATE.masks.any(axis=1)[:, None, :]
    matrix = turn_and_zoom(CRATE.image, -35, 0.7)
    actual = get_solution("tight_boxes")(rectangles, matrix)
    assert np.abs(actual - compute_corner_hulls(CRATE.masks, matrix)).max() < 1.5


def test_warp_mask_diagnoses_rounded_interpolation():
    def answer(mask, matrix):
        return np.round(warp(mask, matrix, 1, 255)).astype(mask.dtype)

    mask = np.array([[0, 4]])
    zoom = turn_and_zoom(mask, 0, 2)
    assert get_solution("warp_mask")(mask, zoom).tolist() == [[0, 4]]
    assert answer(mask, zoom).tolist() == [[1, 3]] == [get_solution("predict_blended_classes")]
    assert_diagnosed("warp_mask", answer, "classes_blended")
    assert [CRATE.labels[n - 1].split()[-1] for n in (1, 3, 4)] == ["traps", "jokes", "soap"]


def test_warp_mask_diagnoses_zero_fill():
    def answer(mask, matrix):
        return warp(mask, matrix, 0, 0).astype(mask.dtype)

    args = np.array([[1, 0, 2]]), build_translation(1, 0)
    assert get_solution("warp_mask")(*args).tolist() == [[255, 1, 0]]
    assert answer(*args).tolist() == [[0, 1, 0]]
    assert_diagnosed("warp_mask", answer, "border_gets_a_class")


def test_random_flip_with_mask_diagnoses_separate_draws():
    def answer(image, mask, rng):
        if rng.random() < 0.5:
            image = np.fliplr(image)
        if rng.random() < 0.5:
            mask = np.fliplr(mask)
        return image, mask

    def collect_masks_of_flipped_images(flip):
        rng = np.random.default_rng(0)
        results = [flip(np.array([[9, 0, 0]]), np.array([[1, 0, 0]]), rng) for _ in range(50)]
        return {tuple(mask[0]) for image, mask in results if image[0, 2] == 9}

    assert collect_masks_of_flipped_images(get_solution("random_flip_with_mask")) == {(0, 0, 1)}
    assert (1, 0, 0) in collect_masks_of_flipped_images(answer)
    assert_diagnosed("random_flip_with_mask", answer, "separate_draws")


def test_hflip_keypoints_diagnoses_unswapped_pairs_and_pixel_formula():
    def flip_without_swapping(points, width, pairs):
        return np.column_stack([width - points[:, 0], points[:, 1]])

    def flip_with_pixel_formula(points, width, pairs):
        flipped = points.copy()
        for i, j in pairs:
            flipped[i], flipped[j] = points[j], points[i]
        flipped[:, 0] = width - 1 - flipped[:, 0]
        return flipped

    def compute_flipped_columns(flip):
        centres = np.array([[7, 0], [4, 0]]) + 0.5
        return (flip(centres, 10, [(0, 1)])[:, 0] - 0.5).tolist()

    assert compute_flipped_columns(get_solution("hflip_keypoints")) == [5, 2]
    assert compute_flipped_columns(flip_without_swapping) == [2, 5]
    assert compute_flipped_columns(flip_with_pixel_formula) == [4, 1]
    assert_diagnosed("hflip_keypoints", flip_without_swapping, "left_and_right_kept")
    assert_diagnosed("hflip_keypoints", flip_with_pixel_formula, "pixel_formula_on_edges")


def test_checks_diagnose_misuse_of_warp_helper():
    def compute_boxes(warped):
        return get_solution("tight_boxes")(warped > 0, np.eye(3))

    def warp_stack_as_image(masks, matrix):
        return compute_boxes(warp(masks, matrix, 0, 0))

    def warp_as_class_masks(masks, matrix):
        return compute_boxes(np.array([get_solution("warp_mask")(mask, matrix) for mask in masks]))

    assert_diagnosed("tight_boxes", warp_stack_as_image, "stack_warped_as_image")
    assert_diagnosed("tight_boxes", warp_as_class_masks, "fill_counts_as_object")
    assert_diagnosed("warp_mask", lambda mask, matrix: warp(mask, matrix, 0, 255), "still_floats")


def test_pixel_accuracy_is_zoom_invariant_only_with_ignore_fill():
    all_background, zoom_out = np.zeros_like(CRATE_MASK), turn_and_zoom(CRATE_MASK, 0, 0.4)
    masks = (
        CRATE_MASK,
        warp(CRATE_MASK, zoom_out, 0, 0),
        get_solution("warp_mask")(CRATE_MASK, zoom_out),
    )
    scores = [round(get_solution("pixel_accuracy")(all_background, mask), 2) for mask in masks]
    assert scores == [0.69, 0.95, 0.69]


@pytest.mark.slow
def test_lesson_outputs_match_prose(execute_lesson):
    notebook = execute_lesson(LESSON)
    assert extract_numbers(r"like a photo: (.*)", notebook) == list(range(9))
    assert extract_numbers(r"warp_mask: +(\d.*)", notebook) == [0, 8, 255]
    area_ratios = extract_numbers(r"area from mask: (.*)", notebook)
    assert min(area_ratios) > 1 and max(area_ratios) > 3
    assert CRATE.labels[np.argmax(area_ratios)] == "ice cube tray"
    assert "visible: False True True" in get_printed_text(notebook)
    assert extract_numbers(r"off their part: (.*)", notebook) == [0]


@pytest.mark.parametrize("fill", [0, 255])
def test_warp_mask_diagnoses_truncated_interpolation(fill):
    def answer(mask, matrix):
        return warp(mask, matrix, 1, fill).astype(int)

    assert_diagnosed("warp_mask", answer, "classes_blended")
