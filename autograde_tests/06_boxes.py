"""Checks for lesson 6: bounding boxes under flips and 90° rotations.

The oracles for inclusive boxes use no coordinate formula. They convert each box to a mask,
transform the mask like the image, and compute its bounding box.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from augcourse.checking.common import close
from augcourse.checking.inputs import repeated
from augcourse.checking.kit import (
    Array,
    ArrayPair,
    Call,
    Coin,
    Exact,
    Fault,
    Mistake,
    Prediction,
    Question,
    Sampled,
    call,
    common,
    quiz,
    returns,
)

PixelTransform = Callable[[Array], Array]
JointTransform = Callable[[Array, Array], ArrayPair]

IMAGE_AND_BOXES = [returns.image(), returns.boxes()]


def compute_box_mask(box: Array, height: int, width: int) -> Array:
    """Return the (H, W) mask of an inclusive box `[x_min, y_min, x_max, y_max]`."""
    y, x = np.indices((height, width))
    return (box[0] <= x) & (x <= box[2]) & (box[1] <= y) & (y <= box[3])


def compute_bounding_box(mask: Array) -> Array:
    """Return the inclusive box of the true pixels of `mask`."""
    points = np.argwhere(mask)[:, ::-1]
    return np.concatenate([points.min(axis=0), points.max(axis=0)])


def make_mask_based_transform(
    transform_image: PixelTransform, transform_masks: PixelTransform | None = None
) -> JointTransform:
    """Transform each box as a mask. A wrong answer passes a different `transform_masks`."""

    def answer(image: Array, boxes: Array) -> ArrayPair:
        masks = [compute_box_mask(box, *image.shape[:2]) for box in boxes]
        rows = [compute_bounding_box((transform_masks or transform_image)(mask)) for mask in masks]
        return transform_image(image), np.array(rows, int).reshape(-1, 4)

    return answer


def make_formula_transform(
    transform_image: PixelTransform, formula: Callable[..., list[Any]]
) -> JointTransform:
    """Make a transform whose boxes are `formula(x0, y0, x1, y1, height, width)`."""
    return lambda image, boxes: (
        transform_image(image),
        np.stack(formula(*boxes.T, *image.shape[:2]), axis=1),
    )


make_hflip = partial(make_formula_transform, np.fliplr)
make_vflip = partial(make_formula_transform, np.flipud)
make_rotate90 = partial(make_formula_transform, np.rot90)


def build_scene_case(rng: Generator, shape: tuple[int, ...], boxes: Any) -> Call:
    """Render bright, textured objects on a dark background, so that figures show the transform."""
    boxes = np.array(boxes, int).reshape(-1, 4)
    image = rng.uniform(0.05, 0.2, shape)
    for box in boxes:
        mask = compute_box_mask(box, *shape[:2])
        brightness = rng.uniform(0.7, 1, (mask.sum(), 1))
        image[mask] = (brightness * rng.uniform(0.85, 1, shape[2:])).reshape(image[mask].shape)
    return call(image=image, boxes=boxes)


def sample_boxes(rng: Generator, shape: tuple[int, ...], count: int) -> Array:
    corners = rng.integers(0, shape[1::-1], (count, 2, 2))
    return np.sort(corners, axis=1).reshape(-1, 4)


def generate_scene_cases(rng: Generator) -> Iterator[Call]:
    # Non-square and off-centre on both axes, so that the smallest input exposes every mistake.
    x = int(rng.integers(3, 5))
    yield build_scene_case(rng, (4, 7, 3), [x, 0, x + 2, 1])
    for shape, count in (((10, 20), 1), ((15, 8, 3), 2), ((10, 10), 3), ((9, 13, 3), 4)):
        yield build_scene_case(rng, shape, sample_boxes(rng, shape, count))
    yield build_scene_case(
        rng, (8, 12), [[0, 0, 11, 7], [0, 0, 0, 0], [11, 7, 11, 7], [2, 1, 4, 6]]
    )
    yield build_scene_case(rng, (300, 2), sample_boxes(rng, (300, 2), 2))
    yield build_scene_case(rng, (2, 300), sample_boxes(rng, (2, 300), 2))
    yield build_scene_case(rng, (6, 9, 3), [])


def make_transform_mistakes(transform_image: PixelTransform) -> list[Mistake]:
    """Make the mistakes that flips and rotations have in common."""
    oracle = make_mask_based_transform(transform_image)
    return [
        Mistake(
            "boxes_left_behind",
            "The pixels moved and the boxes stayed where they were. Nothing crashes, but the "
            "detector is taught that the object is in the wrong place.",
            lambda image, boxes: (transform_image(image), boxes),
        ),
        Mistake(
            "image_left_behind",
            "The boxes moved, but the image came back as it was.",
            lambda image, boxes: (image, oracle(image, boxes)[1]),
        ),
        make_no_boxes_mistake(
            lambda image, boxes: (
                transform_image(image),
                np.array(oracle(image, boxes)[1].tolist()),
            )
        ),
        Mistake(
            "box_per_column",
            "The numbers are right, but each box is a column. `np.stack([...], axis=1)`, or `.T`, "
            "makes each a row.",
            lambda image, boxes: (transform_image(image), oracle(image, boxes)[1].T),
        ),
        Mistake(
            "one_box_assumed",
            "`boxes` has a row for each object, and there may be any number. `boxes.T` unpacks "
            "into four arrays, one for each coordinate.",
            unpack_rows_as_coordinates,
            raises=r"values to unpack \(expected 4|index 0 is out of bounds for axis 0 with size 0",
        ),
        common.FIXED_AXES,
    ]


def unpack_rows_as_coordinates(image: Array, boxes: Array) -> ArrayPair:
    x0, y0, x1, y1 = boxes
    return image, np.array([x0, y0, x1, y1])


def make_no_boxes_mistake(example: Callable[..., Any]) -> Mistake:
    return Mistake(
        "no_boxes",
        "An image with no objects has boxes of shape (0, 4), and should come back that way. "
        "An array built from an empty list has shape (0,); `.reshape(-1, 4)` restores it.",
        example,
    )


def make_off_by_one_unswapped_mistake(example: Any) -> Mistake:
    return Mistake(
        "off_by_one_and_not_swapped",
        "Two things. The last index is one less than the size, so that is where index 0 lands. "
        "And the near side becomes the far side, so the minimum and maximum trade places.",
        example,
    )


def make_off_by_one_mistake(example: JointTransform) -> Mistake:
    return Mistake(
        "off_by_one",
        "The box is one pixel too far along. In an image n pixels across, the last index is n - 1, "
        "so that is where index 0 must land.",
        example,
    )


def make_unswapped_corners_mistake(example: JointTransform) -> Mistake:
    return Mistake(
        "corners_not_swapped",
        "The right numbers are there, but a minimum is now larger than its maximum. Reversing an "
        "axis turns a box's near side into its far side, so the two must trade places.",
        example,
    )


# --- box_of_mask and mask_of_box


def generate_box_of_mask_cases(rng: Generator) -> Iterator[Call]:
    small_mask = np.zeros((4, 6), bool)
    small_mask[[0, 1, 1, 1, 2], np.array([3, 1, 2, 4, 2]) + rng.integers(2)] = True
    yield call(mask=small_mask)
    for shape in ((7, 12), (11, 6), (9, 9), (8, 14)):
        mask = np.zeros(shape, bool)
        mask[tuple(rng.integers(1, np.array(shape) - 1, (4, 2)).T)] = True
        yield call(mask=mask)
    yield call(mask=np.ones((5, 7), bool))
    yield call(mask=compute_box_mask(np.array([6, 0, 6, 0]), 5, 7))


def compute_box_by_projection(mask: Array) -> tuple[np.int64, ...]:
    columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    return columns[0], rows[0], columns[-1], rows[-1]


BOX_OF_MASK = Exact(
    name="box_of_mask",
    returns=[replace(returns.boxes(), name="box", lists=True)],
    cases=generate_box_of_mask_cases,
    right=[compute_bounding_box, compute_box_by_projection],
    mistakes=[
        Mistake(
            "axes_swapped",
            "x and y have traded places. NumPy gives the row first, and the row is y.",
            lambda mask: compute_bounding_box(mask.T),
        ),
        Mistake(
            "maximum_excluded",
            "The maxima are one too large, as the end of a slice would be. In an inclusive box, "
            "`x_max` is the last column that holds the object.",
            lambda mask: compute_bounding_box(mask) + np.array([0, 0, 1, 1]),
        ),
        Mistake(
            "first_and_last_pixel",
            "This takes the first and last pixels in reading order. They lie in the top and bottom "
            "rows, but need not be the leftmost and rightmost.",
            lambda mask: np.argwhere(mask)[[0, -1], ::-1].ravel(),
        ),
        Mistake(
            "wrong_order",
            "The four numbers are right but out of order. Both minima come first.",
            lambda mask: compute_bounding_box(mask)[[0, 2, 1, 3]],
        ),
    ],
    hints=[
        "List the positions of all the true pixels. The box is made of their extremes.",
        "`np.nonzero(mask)` returns two arrays: the rows (y) first, then the columns (x).",
    ],
)


def generate_mask_of_box_cases(rng: Generator) -> Iterator[Call]:
    yield call(box=np.array([1, 0, rng.integers(3, 5), 1]), height=4, width=6)
    for height, width in ((7, 12), (11, 6), (9, 9)):
        yield call(box=sample_boxes(rng, (height, width), 1)[0], height=height, width=width)
    yield call(box=np.array([0, 0, 6, 4]), height=5, width=7)
    yield call(box=np.array([6, 2, 6, 2]), height=5, width=7)


def compute_mask_by_padding(box: Array, height: int, width: int) -> Array:
    x0, y0, x1, y1 = box
    interior = np.ones((y1 - y0 + 1, x1 - x0 + 1), bool)
    return np.pad(interior, [(y0, height - 1 - y1), (x0, width - 1 - x1)])


MASK_OF_BOX = Exact(
    name="mask_of_box",
    returns=[returns.image("bool", name="mask")],
    cases=generate_mask_of_box_cases,
    right=[compute_box_mask, compute_mask_by_padding],
    mistakes=[
        Mistake(
            "last_pixel_missing",
            "The last row and column are missing. A slice stops before its end, but an inclusive "
            "box includes its maximum.",
            lambda box, height, width: compute_box_mask(box - [0, 0, 1, 1], height, width),
        ),
        Mistake(
            "axes_swapped",
            "x was used for the rows. A box lists x first, but an index takes the rows, y, first.",
            lambda box, height, width: compute_box_mask(box[[1, 0, 3, 2]], height, width),
            lambda box, height, width: compute_box_mask(
                box[[1, 0, 3, 2]] - [0, 0, 1, 1], height, width
            ),
        ),
        Mistake(
            "maximum_read_as_size",
            "The last two numbers were read as a width and a height. They are the far corner.",
            lambda box, height, width: compute_box_mask(
                box + np.r_[0, 0, box[:2] - 1], height, width
            ),
        ),
        Mistake(
            "not_boolean",
            "The right pixels are marked, but as numbers. Only a boolean mask can select pixels, "
            "as in `image[mask]`. Start from `np.zeros(..., dtype=bool)`.",
            lambda box, height, width: compute_box_mask(box, height, width).astype(float),
        ),
    ],
    hints=[
        "Start with an all-false array and set one rectangle of it with two slices.",
        "Rows come first, and a slice must end one past the last pixel you want.",
    ],
)

# --- hflip_with_boxes and vflip_with_boxes

PREDICT_FLIPPED_BOX = Prediction(
    name="predict_flipped_box",
    right=[[5, 1, 7, 2], np.array([[5, 1, 7, 2]])],
    mistakes=[
        Mistake(
            "off_by_one",
            "One column too far. The columns are 0 to 9, so column 0 lands on 9, not on 10.",
            [6, 1, 8, 2],
        ),
        Mistake(
            "corners_not_swapped",
            "Those are the right columns, but `x_min` must be the smaller of the two.",
            [7, 1, 5, 2],
        ),
        make_off_by_one_unswapped_mistake([8, 1, 6, 2]),
        Mistake("boxes_left_behind", "That is where the object was before.", [2, 1, 4, 2]),
    ],
    hints=[
        "Count the empty columns to the left of the object. After the flip they are on its right.",
        "Column 0 goes to 9, and column 1 to 8. Where do columns 2 and 4 go? Do the rows change?",
    ],
)

HFLIP_WITH_BOXES = Exact(
    name="hflip_with_boxes",
    points=2,
    returns=IMAGE_AND_BOXES,
    cases=generate_scene_cases,
    right=[
        make_mask_based_transform(np.fliplr),
        lambda image, boxes: (
            np.flip(image, 1),
            np.abs(boxes[:, [2, 1, 0, 3]] - np.array([1, 0, 1, 0]) * (image.shape[1] - 1)),
        ),
    ],
    mistakes=[
        make_off_by_one_mistake(make_hflip(lambda x0, y0, x1, y1, h, w: [w - x1, y0, w - x0, y1])),
        make_unswapped_corners_mistake(
            make_hflip(lambda x0, y0, x1, y1, h, w: [w - 1 - x0, y0, w - 1 - x1, y1])
        ),
        make_off_by_one_unswapped_mistake(
            make_hflip(lambda x0, y0, x1, y1, h, w: [w - x0, y0, w - x1, y1])
        ),
        Mistake(
            "last_axis_for_width",
            "`image.shape[-1]` is the width only in a grey image. In a colour image it is the "
            "number of channels. The width is always `image.shape[1]`.",
            lambda image, boxes: (
                np.fliplr(image),
                make_mask_based_transform(np.fliplr)(image, boxes)[1]
                + np.array([1, 0, 1, 0]) * (image.shape[-1] - image.shape[1]),
            ),
        ),
        Mistake(
            "height_for_width",
            "This looks like the height used in place of the width. `image.shape` is (height, "
            "width, ...). A square image hides this.",
            make_hflip(lambda x0, y0, x1, y1, h, w: [h - 1 - x1, y0, h - 1 - x0, y1]),
        ),
        Mistake(
            "corner_mirrored_size_kept",
            "The left side was mirrored and the width added back on. But the mirrored left side is "
            "the new right side, so the box now lies beside its object.",
            make_hflip(lambda x0, y0, x1, y1, h, w: [w - 1 - x0, y0, w - 1 - 2 * x0 + x1, y1]),
        ),
        Mistake(
            "overwritten_too_soon",
            "The second x was computed from the first after it had been overwritten. Read both from "
            "the original boxes. A column such as `new[:, 0]` is a view, and changes with `new`.",
            make_hflip(lambda x0, y0, x1, y1, h, w: [w - 1 - x1, y0, x1, y1]),
        ),
        Mistake(
            "image_flipped_on_wrong_axis",
            "The boxes are right, but the image was reversed along the wrong axis. The columns are "
            "axis 1, whether or not there are channels after them.",
            make_mask_based_transform(np.flipud, np.fliplr),
            make_mask_based_transform(lambda image: image[..., ::-1], np.fliplr),
        ),
        *make_transform_mistakes(np.fliplr),
    ],
    hints=[
        "Work out where a single column x goes, in terms of the width. Test it on x = 0.",
        "A column and its mirror image add up to `width - 1`. The new `x_min` comes from the old "
        "`x_max`, and the y values stay.",
        "`x_min, y_min, x_max, y_max = boxes.T` gives four arrays of length N, and "
        "`np.stack([...], axis=1)` puts four back together. Both work when N is 0.",
    ],
)

VFLIP_WITH_BOXES = Exact(
    name="vflip_with_boxes",
    points=2,
    returns=IMAGE_AND_BOXES,
    cases=generate_scene_cases,
    right=[
        make_mask_based_transform(np.flipud),
        make_vflip(lambda x0, y0, x1, y1, h, w: [x0, h - 1 - y1, x1, h - 1 - y0]),
    ],
    mistakes=[
        Mistake(
            "overwritten_too_soon",
            "`y_max` has not moved. It was computed from a `y_min` that had just been overwritten, "
            "and mirroring twice gives back what you started with. Read from the original boxes.",
            make_vflip(lambda x0, y0, x1, y1, h, w: [x0, h - 1 - y1, x1, y1]),
        ),
        Mistake(
            "width_for_height",
            "This looks like the width used in place of the height. Rows are mirrored within the "
            "height. A square image hides this.",
            make_vflip(lambda x0, y0, x1, y1, h, w: [x0, w - 1 - y1, x1, w - 1 - y0]),
        ),
        make_off_by_one_mistake(make_vflip(lambda x0, y0, x1, y1, h, w: [x0, h - y1, x1, h - y0])),
        make_unswapped_corners_mistake(
            make_vflip(lambda x0, y0, x1, y1, h, w: [x0, h - 1 - y0, x1, h - 1 - y1])
        ),
        *make_transform_mistakes(np.flipud),
    ],
    hints=[
        "Follow the box [0, 1, 0, 2] through the faulty function by hand, in an image 10 high. "
        "What does `boxes[:, 1]` hold when the second assignment reads it?",
        "Both bugs come from writing into the array that is being read. Write into a copy, and read "
        "only from the original.",
    ],
)

# --- rotate90_with_boxes


def rotate_clockwise(image: Array) -> Array:
    return np.rot90(image, -1)


def rotate_by_transpose_and_flip(image: Array, boxes: Array) -> ArrayPair:
    return make_mask_based_transform(np.flipud)(image.swapaxes(0, 1), boxes[:, [1, 0, 3, 2]])


rotate_by_masks = make_mask_based_transform(np.rot90)

ROTATE90_WITH_BOXES = Exact(
    name="rotate90_with_boxes",
    points=3,
    returns=IMAGE_AND_BOXES,
    cases=generate_scene_cases,
    right=[rotate_by_masks, rotate_by_transpose_and_flip],
    mistakes=[
        Mistake(
            "height_for_width",
            "This looks like the height used in place of the width. After an anticlockwise turn, "
            "the new rows come from the old columns, so it is the width before the turn that "
            "counts. A square image hides this.",
            make_rotate90(lambda x0, y0, x1, y1, h, w: [y0, h - 1 - x1, y1, h - 1 - x0]),
        ),
        Mistake(
            "boxes_turned_clockwise",
            "The image turned anticlockwise and the boxes clockwise. With y pointing down, the "
            "formula from a maths book turns the other way. Follow the top right corner: it should "
            "end up top left.",
            make_mask_based_transform(np.rot90, rotate_clockwise),
            make_rotate90(lambda x0, y0, x1, y1, h, w: [w - 1 - y1, x0, w - 1 - y0, x1]),
        ),
        Mistake(
            "image_turned_clockwise",
            "The image turned clockwise. It should turn anticlockwise, as `np.rot90(image)` does.",
            make_mask_based_transform(rotate_clockwise),
            make_mask_based_transform(rotate_clockwise, np.rot90),
        ),
        Mistake(
            "only_transposed",
            "x and y traded places, but neither was reversed. That mirrors the box along the "
            "diagonal; a turn also reverses one axis.",
            make_rotate90(lambda x0, y0, x1, y1, h, w: [y0, x0, y1, x1]),
        ),
        Mistake(
            "turned_about_corner",
            "The box swung round the top left corner and off the canvas. It needs moving back down "
            "by the height of the new image, less one.",
            make_rotate90(lambda x0, y0, x1, y1, h, w: [y0, -x1, y1, -x0]),
        ),
        make_off_by_one_mistake(
            make_rotate90(lambda x0, y0, x1, y1, h, w: [y0, w - x1, y1, w - x0])
        ),
        make_unswapped_corners_mistake(
            make_rotate90(lambda x0, y0, x1, y1, h, w: [y0, w - 1 - x0, y1, w - 1 - x1])
        ),
        Mistake(
            "overwritten_too_soon",
            "The new y values were computed from x values that had already been overwritten. Read "
            "all four from the original boxes.",
            make_rotate90(lambda x0, y0, x1, y1, h, w: [y0, w - 1 - x1, y1, w - 1 - y0]),
        ),
        Mistake(
            "table_of_boxes_turned",
            "`np.rot90(boxes)` turns the table of numbers, not the rectangles they describe. Work "
            "out where each corner goes.",
            lambda image, boxes: (np.rot90(image), np.rot90(boxes)),
        ),
        *make_transform_mistakes(np.rot90),
    ],
    hints=[
        "Follow one pixel. In the numbered array, the top row became the left column, and the right "
        "column became the top row. Which old coordinate gives the new x? Which the new y?",
        "The new x is the old y. The new y is the old x, mirrored just as in a left-right flip.",
        "(x, y) goes to (y, width - 1 - x), with the width from before the turn. The new `y_min` "
        "comes from the old `x_max`.",
    ],
)

# --- random_rotate90


def generate_random_rotate90_cases(rng: Generator) -> Iterator[Call]:
    cases = list(generate_scene_cases(rng))
    for case, repeats in ((cases[0], 4000), (cases[2], 60), (cases[3], 60), (cases[-1], 60)):
        yield repeated(rng, repeats, **case.args)


def decode_rotation(case: Call, image: Array, boxes: Array) -> dict[str, bool]:
    """Return whether the image was rotated. Raise a `Fault` unless the boxes match it."""
    original = case.args["image"], case.args["boxes"]
    rotated = rotate_by_masks(*original)
    is_rotated = close(image, rotated[0])
    if not (is_rotated or close(image, original[0])):
        is_other_rotation = any(close(image, np.rot90(original[0], k)) for k in (2, 3))
        raise Fault(
            "The image is neither the original nor the original turned a quarter anticlockwise.",
            mistake="other_turns" if is_other_rotation else None,
        )
    expected, opposite = (rotated, original) if is_rotated else (original, rotated)
    try:
        IMAGE_AND_BOXES[1].require_equal(boxes, expected[1])
    except Fault as fault:
        state = "was turned" if is_rotated else "was left as it was"
        mistake = "image_and_boxes_part" if close(boxes, opposite[1]) else None
        raise Fault(f"The image {state}. {fault.headline}", fault.rows, mistake=mistake) from None
    return {"turn": is_rotated}


def make_random_rotation(
    should_rotate: Callable[[Generator], Any],
) -> Callable[[Array, Array, Generator], ArrayPair]:
    return lambda image, boxes, rng: (
        rotate_by_masks(image, boxes) if should_rotate(rng) else (image, boxes)
    )


def rotate_with_separate_draws(image: Array, boxes: Array, rng: Generator) -> ArrayPair:
    rotate = make_random_rotation(lambda rng: rng.random() < 0.5)
    return rotate(image, boxes, rng)[0], rotate(image, boxes, rng)[1]


def rotate_by_any_right_angle(image: Array, boxes: Array, rng: Generator) -> ArrayPair:
    rotation_count = int(rng.integers(4))
    return make_mask_based_transform(lambda pixels: np.rot90(pixels, rotation_count))(image, boxes)


RANDOM_ROTATE90 = Sampled(
    name="random_rotate90",
    points=2,
    needs=["rotate90_with_boxes"],
    returns=IMAGE_AND_BOXES,
    cases=generate_random_rotate90_cases,
    draws=lambda case: {"turn": Coin(0.5)},
    decode=decode_rotation,
    right=[
        make_random_rotation(lambda rng: rng.integers(2)),
        make_random_rotation(lambda rng: rng.normal(size=3)[2] > 0),
    ],
    mistakes=[
        Mistake(
            "image_and_boxes_part",
            "One of the two was turned and the other was not. A single toss must decide for both, "
            "and when it says turn, the boxes must turn with the image.",
            rotate_with_separate_draws,
            lambda image, boxes, rng: (np.rot90(image, rng.integers(2)), boxes),
        ),
        Mistake(
            "other_turns",
            "This also makes half turns or clockwise ones. The exercise has just two outcomes: one "
            "anticlockwise quarter turn, or none.",
            rotate_by_any_right_angle,
        ),
        Mistake(
            "same_every_call",
            "Either the turned pair is never returned, or the coin always lands the same way. A "
            "generator seeded inside the function starts afresh at each call; `rng.integers(0, 1)` "
            "is always 0; and `if rng.random():` is true for any number but 0.",
            make_random_rotation(lambda rng: np.random.default_rng(0).random() < 0.5),
            make_random_rotation(lambda rng: rng.random()),
        ),
        Mistake(
            "wrong_rate",
            "The turn should happen half the time. `rng.random()` is spread evenly over 0..1; "
            "`rng.normal()` is not.",
            make_random_rotation(lambda rng: rng.normal() < 0.5),
            make_random_rotation(lambda rng: rng.random() < 0.4),
        ),
        common.ignores_rng(make_random_rotation(lambda rng: np.random.random() < 0.5)),
    ],
    hints=[
        "Draw one number from `rng`, and use it to choose between two `return` statements.",
        "`rng.random()` is below 0.5 half the time. You have already written the turn.",
    ],
)

# --- to_edges and hflip_with_edges


def convert_to_edges(boxes: Array) -> Array:
    return np.hstack([boxes[:, :2], boxes[:, 2:] + 1]).astype(float)


TO_EDGES = Exact(
    name="to_edges",
    returns=[replace(returns.edges(), role="array")],
    cases=lambda rng: [call(boxes=sample_boxes(rng, (30, 40), count)) for count in (1, 2, 4, 7, 0)],
    right=[convert_to_edges, lambda boxes: convert_to_edges(boxes).astype(np.float32)],
    mistakes=[
        Mistake(
            "all_moved",
            "The minima moved too. Pixel 3 begins at edge 3, so only the far sides change.",
            lambda boxes: boxes + 1.0,
        ),
        Mistake(
            "half_pixels",
            "The size is right, but this puts pixel centres at whole numbers. In edge coordinates "
            "the image starts at 0, and pixel 0 runs from 0 to 1.",
            lambda boxes: convert_to_edges(boxes) - 0.5,
        ),
        Mistake(
            "not_converted",
            "The numbers have not changed, so a one-pixel box now has no width at all.",
            lambda boxes: boxes.astype(float),
        ),
        Mistake(
            "still_integers",
            "The numbers are right, but an integer array would drop the fractions that a later "
            "resize produces.",
            lambda boxes: convert_to_edges(boxes).astype(int),
        ),
        make_no_boxes_mistake(lambda boxes: np.array(convert_to_edges(boxes).tolist())),
    ],
    hints=[
        "Pixel 3 runs from edge 3 to edge 4. Which of its edges does a minimum need? A maximum?",
        "Adding an array of four floats to an (N, 4) array adds it to every row.",
    ],
)


def generate_hflip_with_edges_cases(rng: Generator) -> Iterator[Call]:
    for index, case in enumerate(generate_scene_cases(rng)):
        boxes = convert_to_edges(case.args["boxes"])
        if index % 2:
            boxes += rng.integers(1, 4, boxes.shape) / 8 * [1, 1, -1, -1]
        yield call(image=case.args["image"], boxes=boxes)


def flip_about_centre(image: Array, boxes: Array) -> ArrayPair:
    corners = boxes.reshape(-1, 2, 2)
    centre = np.array(image.shape[1::-1]) / 2
    return np.fliplr(image), np.sort((corners - centre) * [-1, 1] + centre, axis=1).reshape(-1, 4)


HFLIP_WITH_EDGES = Exact(
    name="hflip_with_edges",
    points=2,
    returns=[returns.image(), replace(returns.edges(), tolerance=1e-3)],
    cases=generate_hflip_with_edges_cases,
    right=[flip_about_centre],
    mistakes=[
        Mistake(
            "pixel_formula_on_edges",
            "This is the formula for pixel indices, and it leaves every box one pixel too far "
            "left. The last pixel is `width - 1`, but the last edge is `width`.",
            make_hflip(lambda x0, y0, x1, y1, h, w: [w - 1 - x1, y0, w - 1 - x0, y1]),
        ),
        make_unswapped_corners_mistake(
            make_hflip(lambda x0, y0, x1, y1, h, w: [w - x0, y0, w - x1, y1])
        ),
        Mistake(
            "height_for_width",
            "This looks like the height used in place of the width. A square image hides this.",
            make_hflip(lambda x0, y0, x1, y1, h, w: [h - x1, y0, h - x0, y1]),
        ),
        common.FIXED_AXES,
    ],
    hints=[
        "Where does edge 0, the left border of the image, land after the flip?",
        "An edge and its mirror image add up to the width. The two sides still trade places.",
    ],
)

QUIZ = quiz(
    "quiz_boxes",
    Question(
        "c",
        a="The boxes are still valid numbers in an array of the right shape. Nothing can tell.",
        b="A model learns from the labels it is given, and half of these point at the wrong place.",
        section="2. Flips",
    ),
    Question(
        "b",
        a="7 - 3 counts the steps between the columns. Count the columns: 3, 4, 5, 6, 7.",
        c="7 is the position of the last column, not the number of columns.",
        section="1. Four numbers",
    ),
    Question(
        "c",
        a="On a square, the height and the width are the same number, so either gives the same box.",
        b="With no boxes, the formula is never applied to anything.",
        section="4. A quarter turn",
    ),
    Question(
        "a",
        b="That takes 1 off, as for pixel indices. Edges run from 0 to 10.",
        c="Those are the mirrored edges, but `x0` must be the smaller.",
        section="6. Pixels or edges?",
    ),
    hints=[
        "Sketch a row of pixels, and number both the pixels and the lines between them.",
        "For question 3, ask in which case the two numbers that were confused are different.",
    ],
)

EXERCISES = [
    BOX_OF_MASK,
    MASK_OF_BOX,
    PREDICT_FLIPPED_BOX,
    HFLIP_WITH_BOXES,
    VFLIP_WITH_BOXES,
    ROTATE90_WITH_BOXES,
    RANDOM_ROTATE90,
    TO_EDGES,
    HFLIP_WITH_EDGES,
    QUIZ,
]
