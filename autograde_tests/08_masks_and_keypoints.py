"""Checks for lesson 8: masks and keypoints under geometric transforms.

The oracles inverse-map each pixel's centre. No input maps a centre close to the boundary between
two pixels (a tie), so nearest-neighbour sampling gives the same result in every library.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from augcourse.checking.common import close
from augcourse.checking.inputs import repeated, shift
from augcourse.checking.kit import (
    IGNORE,
    Array,
    ArrayPair,
    Call,
    Coin,
    Exact,
    Fault,
    Mistake,
    Outcome,
    Panel,
    Prediction,
    Question,
    Sampled,
    Verdict,
    call,
    common,
    inputs,
    quiz,
    returns,
)

FlipPairs = list[tuple[int, int]]
Shape = tuple[int, ...]

# OpenCV's coordinates are the least precise, at about 0.001 pixels.
TIE_MARGIN_PIXELS = 0.004
BOXES = replace(returns.edges(), dtype="number")
VISIBILITY_FLAGS = returns.array("visibility flags", "bool", lists=True)


def build_centred_matrix(shape: Shape, linear: Any) -> Array:
    """Return the 3×3 matrix that applies the 2×2 map `linear` about the image's centre."""
    matrix = np.eye(3)
    matrix[:2, :2] = linear
    return shift(shape[1] / 2, shape[0] / 2) @ matrix @ shift(-shape[1] / 2, -shape[0] / 2)


def transform_points(points: Array, matrix: Array) -> Array:
    return points[..., :1] * matrix[:2, 0] + points[..., 1:] * matrix[:2, 1] + matrix[:2, 2]


def compute_source_coordinates(shape: Shape, matrix: Array) -> Array:
    """Return the source (x, y) of each output pixel's centre, with shape (H, W, 2)."""
    return transform_points(np.indices(shape[1::-1]).T + 0.5, np.linalg.inv(matrix))


def sample_affine_matrix(
    rng: Generator, shape: Shape, degrees: float, zoom: float, x_sign: int = 1
) -> Array:
    """Sample a matrix near `degrees` and `zoom`: off-centre, to two decimals, and free of ties."""
    while True:
        angle = np.radians(degrees + rng.uniform(-5, 5))
        cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
        linear = np.array([[cos, sin], [-sin, cos]]) * [x_sign, 1]
        matrix = (shift(*rng.uniform(-0.4, 0.4, 2)) @ build_centred_matrix(shape, linear)).round(2)
        coordinates = compute_source_coordinates(shape, matrix)
        if np.abs(coordinates - coordinates.round()).min() > TIE_MARGIN_PIXELS:
            return matrix


def gather_pixels(array: Array, coordinates: Array, fill: int) -> Array:
    in_bounds = ((coordinates >= 0) & (coordinates < array.shape[1::-1])).all(axis=2)
    x, y = coordinates[in_bounds].astype(int).T
    result = np.full(array.shape, fill, np.result_type(array, int))
    result[in_bounds] = array[y, x]
    return result


def warp_nearest(mask: Array, matrix: Array, fill: int = IGNORE) -> Array:
    return gather_pixels(mask, compute_source_coordinates(mask.shape, matrix), fill)


def warp_nearest_zero_fill(array: Array, matrix: Array) -> Array:
    return warp_nearest(array, matrix, 0)


def warp_bilinear(array: Array, matrix: Array, fill: float = 0.0) -> Array:
    """Weight every source pixel by a triangular kernel with a radius of one pixel."""
    coordinates = compute_source_coordinates(array.shape, matrix) - 0.5
    x_weights = np.maximum(1 - np.abs(coordinates[..., :1] - np.arange(array.shape[1])), 0)
    y_weights = np.maximum(1 - np.abs(coordinates[..., 1:] - np.arange(array.shape[0])), 0)
    return fill + np.einsum("ijy,ijx,yx...->ij...", y_weights, x_weights, array - float(fill))


def warp_bilinear_and_round(mask: Array, matrix: Array, fill: int = IGNORE) -> Array:
    return warp_bilinear(mask, matrix, fill).round().astype(int)


def sample_instance_masks(rng: Generator, count: int, shape: Shape) -> Array:
    """Sample `count` masks of sheared ellipses."""
    y, x = np.indices(shape[:2])
    masks = np.zeros((count, *shape[:2]), bool)
    for mask in masks:
        row, column = rng.integers(1, np.array(shape[:2]) - 1)
        mask[:] = np.hypot(x - column + rng.choice([-0.6, 0.6]) * (y - row), y - row) < 2.1
    return masks


def sample_class_mask(rng: Generator, shape: Shape) -> Array:
    """Sample a mask of widely spaced class indices, so that any interpolation is detectable."""
    return rng.choice(np.array([0, 4, 8, 21], np.uint8), shape[:2])


# --- class_mask


def generate_class_mask_cases(rng: Generator) -> Iterator[Call]:
    masks = np.array([[[1, 1, 1, 0], [1, 1, 1, 0]], [[0, 0, 0, 0], [0, 0, 1, 1]]], bool)
    yield call(masks=masks, classes=rng.integers([6, 3], [10, 6]))
    for shape, classes in (((6, 9), [2, 9, 5]), ((8, 5), [254, 200, 7, 200]), ((6, 6), [3])):
        masks = sample_instance_masks(rng, len(classes), shape)
        masks[:, 2, 2] = True
        yield call(masks=masks, classes=np.array(classes))
    yield call(masks=np.ones((2, 4, 5), bool), classes=np.array([1, 3]))
    yield call(masks=np.zeros((0, 3, 5), bool), classes=np.zeros(0, int))


def compute_class_mask(masks: Array, classes: Array) -> Array:
    top_instance = (masks.T * np.arange(1, len(masks) + 1)).T.max(axis=0, initial=0)
    return np.r_[0, classes][top_instance]


CLASS_MASK = Exact(
    name="class_mask",
    returns=[returns.classes()],
    cases=generate_class_mask_cases,
    right=[
        compute_class_mask,
        lambda masks, classes: compute_class_mask(masks, classes).astype(np.uint8),
    ],
    mistakes=[
        Mistake(
            "classes_added",
            "Where objects overlap, their classes were added, which makes a class that neither "
            "has. The later object should replace the earlier one.",
            lambda masks, classes: (masks.T * classes).T.sum(axis=0),
        ),
        Mistake(
            "largest_class_wins",
            "Where objects overlap, the larger class number won. A class number says nothing about "
            "what is in front; the order of the masks does.",
            lambda masks, classes: (masks.T * classes).T.max(axis=0, initial=0),
            lambda masks, classes: (masks.T * classes).T.max(axis=0),
        ),
        Mistake(
            "earlier_in_front",
            "Where objects overlap, the earlier one won. The later one is in front.",
            lambda masks, classes: compute_class_mask(masks[::-1], classes[::-1]),
        ),
        Mistake(
            "position_for_class",
            "Each object was marked with its position in the stack. Its class is in `classes`, and "
            "two objects may share one.",
            lambda masks, classes: compute_class_mask(masks, np.arange(len(masks))),
            lambda masks, classes: compute_class_mask(masks, np.arange(len(masks)) + 1),
        ),
        Mistake(
            "not_integers",
            "Classes are whole numbers. `np.zeros` makes floats unless you give it a dtype, and "
            "`np.zeros_like` of an instance mask makes booleans.",
            lambda masks, classes: compute_class_mask(masks, classes).astype(float),
            lambda masks, classes: masks.any(axis=0),
        ),
        Mistake(
            "no_objects",
            "With no objects there is no `masks[0]`, but `masks.shape` still holds the height and "
            "the width.",
            lambda masks, classes: compute_class_mask(masks, classes).reshape(masks[0].shape),
            raises=r"index 0 is out of bounds for axis 0 with size 0",
        ),
    ],
    hints=[
        "Think of a painter: start with the background, and paint one object after another.",
        "Indexing an array with a boolean mask selects those pixels, and you can assign to them.",
    ],
)

# --- warp_mask and pixel_accuracy

PREDICT_BLENDED_CLASSES = Prediction(
    name="predict_blended_classes",
    right=[[1, 3], [[1.0, 3.0]]],
    mistakes=[
        Mistake("nearest", "That is what nearest sampling gives. Bilinear mixes the two.", [0, 4]),
        Mistake("equal_weights", "The nearer pixel counts for more than the farther one.", [2, 2]),
        Mistake("weights_swapped", "The first sample is nearer to the 0 than to the 4.", [3, 1]),
        Mistake("positions", "Those are the positions. What values lie there?", [0.25, 0.75]),
    ],
    hints=[
        "Draw a straight line that rises from 0 at the first centre to 4 at the second.",
        "How high is that line a quarter of the way along? And three quarters?",
    ],
)


def generate_warp_mask_cases(rng: Generator) -> Iterator[Call]:
    small_mask = np.array([[4, 4, 0, 8, 8], [4, 0, 0, 8, 8], [0, 0, 4, 4, 0]], np.uint8)
    yield call(mask=small_mask, matrix=shift(rng.choice([1.25, 1.3, 1.35]), 0))
    for shape, degrees, zoom in (((6, 9), 30, 1), ((9, 5), -50, 0.7), ((7, 7), 15, 1.8)):
        mask = sample_class_mask(rng, shape)
        yield call(mask=mask, matrix=sample_affine_matrix(rng, shape, degrees, zoom))
    mask_with_ignored = sample_class_mask(rng, (5, 8)).astype(int)
    mask_with_ignored[:2, :3], mask_with_ignored[3, 4] = IGNORE, 200
    yield call(mask=mask_with_ignored, matrix=sample_affine_matrix(rng, (5, 8), 20, 0.9, x_sign=-1))
    yield call(mask=sample_class_mask(rng, (4, 7)), matrix=shift(-2, 1))


def warp_with_edge_fill(mask: Array, matrix: Array) -> Array:
    coordinates = compute_source_coordinates(mask.shape, matrix)
    return gather_pixels(mask, coordinates.clip(0, np.array(mask.shape[::-1]) - 1), 0)


def warp_without_outer_half_pixel(mask: Array, matrix: Array) -> Array:
    coordinates = compute_source_coordinates(mask.shape, matrix)
    out_of_bounds = (coordinates < 0.5) | (coordinates > np.array(mask.shape[::-1]) - 0.5)
    return np.where(out_of_bounds.any(axis=2), IGNORE, warp_nearest(mask, matrix))


class MaskWarpExercise(Exact):
    """Detects interpolation by its new classes, since truncated values may match no example."""

    def failure(
        self, call: Call, outcome: Outcome, fault: Fault, panels: Sequence[Panel] = ()
    ) -> Verdict:
        if fault.kind == "values" and not fault.mistake:
            actual = self.read(call, outcome)[0][0]
            new_classes = set(actual.flat) - {*call.args["mask"].flat, IGNORE}
            # A single new class could be a wrong fill.
            fault.mistake = "classes_blended" if len(new_classes) > 1 else None
        return super().failure(call, outcome, fault, panels)


WARP_MASK = MaskWarpExercise(
    name="warp_mask",
    points=2,
    returns=[returns.classes()],
    cases=generate_warp_mask_cases,
    right=[warp_nearest, lambda mask, matrix: warp_nearest(mask, matrix).astype(mask.dtype)],
    mistakes=[
        Mistake(
            "classes_blended",
            "Neighbouring classes were averaged, as a photo's pixels would be, and that invents "
            "classes along every outline. Each new pixel must copy one old pixel.",
            warp_bilinear_and_round,
            partial(warp_bilinear_and_round, fill=0),
            lambda mask, matrix: warp_bilinear(mask, matrix, IGNORE).astype(int),
            warp_bilinear,
            partial(warp_bilinear, fill=IGNORE),
        ),
        Mistake(
            "border_gets_a_class",
            "Pixels that come from outside the mask were given a real class; even 0 is one, the "
            "background. Nobody saw what is there, so they need the ignore value.",
            warp_nearest_zero_fill,
            lambda mask, matrix: warp_nearest_zero_fill(mask, matrix).astype(float),
            warp_with_edge_fill,
        ),
        Mistake(
            "background_ignored",
            "The real background became 255 as well. Once the new pixels have been filled with 0, "
            "nothing tells them from the old background, so fill with the ignore value at once.",
            lambda mask, matrix: warp_nearest(np.where(mask, mask, IGNORE), matrix),
        ),
        Mistake(
            "still_floats",
            "The classes are right, but `warp` returns floats. Convert them back.",
            lambda mask, matrix: warp_nearest(mask, matrix).astype(float),
        ),
        Mistake(
            "moved_backwards",
            "The mask moved the opposite way. `matrix` maps old positions to new ones, and `warp` "
            "inverts it for you; SciPy and Pillow expect the inverse.",
            lambda mask, matrix: warp_nearest(mask, np.linalg.inv(matrix)),
        ),
        Mistake(
            "centres_at_whole_numbers",
            "The matrix was applied to pixel indices. It is in edge coordinates, where the centre "
            "of pixel 0 is at 0.5.",
            lambda mask, matrix: warp_nearest(mask, shift(0.5, 0.5) @ matrix @ shift(-0.5, -0.5)),
        ),
        Mistake(
            "outer_half_pixel_lost",
            "The outer half of each border pixel was taken to be outside the mask. SciPy's default "
            'mode does that, and `mode="grid-constant"` does not.',
            warp_without_outer_half_pixel,
        ),
    ],
    hints=[
        "There are three things to settle: how to sample, what to fill with, and the dtype.",
        "Which `order` copies a pixel instead of mixing four? `warp` always returns floats, and "
        "`mask.dtype` is what you started with.",
    ],
)


def generate_pixel_accuracy_cases(rng: Generator) -> Iterator[Call]:
    a, b = rng.choice(np.arange(1, 9), 2, replace=False)
    mask = np.array([[IGNORE, IGNORE, a, a], [IGNORE, 0, 0, b]], np.uint8)
    yield call(predicted=np.array([[0, a, a, b], [0, 0, 0, a]]), mask=mask)
    yield call(predicted=np.array([[IGNORE, 0, a, IGNORE], [IGNORE, 0, 0, a]]), mask=mask)
    for shape, ignored_column_count in (((6, 9), 4), ((8, 5), 1), ((7, 7), 0)):
        mask = sample_class_mask(rng, shape)
        predicted = np.where(rng.random(shape) < 0.6, mask, sample_class_mask(rng, shape))
        mask[:, :ignored_column_count], mask[-1, -1] = IGNORE, 254
        yield call(predicted=predicted, mask=mask)


def compute_pixel_accuracy(predicted: Array, mask: Array) -> float:
    return 1 - np.sum((predicted != mask) & (mask != IGNORE)) / (mask.size - np.sum(mask == IGNORE))


PIXEL_ACCURACY = Exact(
    name="pixel_accuracy",
    returns=[returns.number("accuracy")],
    cases=generate_pixel_accuracy_cases,
    right=[
        compute_pixel_accuracy,
        lambda predicted, mask: np.average(predicted == mask, weights=mask < IGNORE),
    ],
    mistakes=[
        Mistake(
            "ignored_counted_wrong",
            "This divides by all the pixels, so each ignored one counts as an error. Leave out "
            "those that are 255 in `mask`, from the total as well.",
            lambda predicted, mask: np.mean(predicted == mask),
        ),
        Mistake(
            "ignored_counted_right",
            "Each ignored pixel counts as a success here. It should not count at all.",
            lambda predicted, mask: np.mean((predicted == mask) | (mask == IGNORE)),
        ),
        Mistake(
            "ignored_match_counted",
            "Where both arrays hold 255, the match was counted as a success. Leave the ignored "
            "pixels out of the matches, as well as out of the total.",
            lambda predicted, mask: np.sum(predicted == mask) / np.sum(mask != IGNORE),
        ),
        Mistake(
            "model_chooses_pixels",
            "Pixels were left out because the prediction is 255, so a model could skip all the hard "
            "ones. Only `mask` decides which pixels count.",
            lambda predicted, mask: compute_pixel_accuracy(
                predicted, np.where(predicted < IGNORE, mask, IGNORE)
            ),
            lambda predicted, mask: np.mean((predicted == mask)[predicted != IGNORE]),
        ),
        Mistake(
            "ignored_made_background",
            "The ignored pixels were scored as background. They should not be scored at all.",
            lambda predicted, mask: np.mean(predicted == np.where(mask == IGNORE, 0, mask)),
        ),
        Mistake(
            "background_left_out",
            "The background was left out too. Class 0 is a real label, and can be got wrong.",
            lambda predicted, mask: compute_pixel_accuracy(predicted, np.where(mask, mask, IGNORE)),
        ),
        Mistake(
            "not_a_share",
            "Return a share between 0 and 1, not a percentage or a count.",
            lambda predicted, mask: 100 * compute_pixel_accuracy(predicted, mask),
            lambda predicted, mask: np.sum(predicted == mask),
        ),
    ],
    hints=[
        "First make a boolean array that says which pixels count.",
        "Use it to select from both arrays. The mean of some booleans is the share that are true.",
    ],
)

# --- random_flip_with_mask

IMAGE_AND_MASK = [returns.image(), returns.classes()]


def generate_random_flip_with_mask_cases(rng: Generator) -> Iterator[Call]:
    for shape, repeats in (((3, 4), 4000), ((4, 6, 3), 60), ((5, 3, 3), 60)):
        mask = np.zeros(shape[:2], np.uint8)
        mask[:2, 0], mask[0, 1] = rng.choice(np.arange(1, 8), 2, replace=False)
        yield repeated(rng, repeats, image=inputs.image(rng, shape), mask=mask)


def decode_flip(case: Call, image: Array, mask: Array) -> dict[str, bool]:
    """Return whether the image was flipped. Raise a `Fault` unless the mask matches it."""

    def is_flipped(name: str, result: Array) -> bool:
        original = case.args[name]
        for axes in ((), 1, 0, -1, (0, 1), None):
            if close(result, np.flip(original, axes)):
                if axes in ((), 1):
                    return axes == 1
                raise Fault(
                    f"The {name} was reversed, but not left to right.", mistake="wrong_axis"
                )
        raise Fault(f"The {name} is neither the original nor its mirror image.")

    image_flipped = is_flipped("image", image)
    if image_flipped != is_flipped("mask", mask):
        flipped_name, unflipped_name = ("image", "mask") if image_flipped else ("mask", "image")
        raise Fault(
            f"The {flipped_name} was flipped and the {unflipped_name} was not.",
            mistake="separate_draws",
        )
    return {"flip": image_flipped}


def make_random_flip(
    should_flip: Callable[[Generator], Any], axis: int | None = 1
) -> Callable[..., ArrayPair]:
    def answer(image: Array, mask: Array, rng: Generator) -> ArrayPair:
        return (np.flip(image, axis), np.flip(mask, axis)) if should_flip(rng) else (image, mask)

    return answer


flip_randomly = make_random_flip(lambda rng: rng.random() > 0.5)


class JointFlipExercise(Sampled):
    """Tells independent draws from an omitted flip, which takes all the results, not just one."""

    def failure(
        self, call: Call, outcome: Outcome, fault: Fault, panels: Sequence[Panel] = ()
    ) -> Verdict:
        if fault.mistake == "separate_draws":
            results = {id(result): result for result in self.read(call, outcome)}.values()
            for index, name in enumerate(("image", "mask")):
                if all(close(result[index], call.args[name] + 0.0) for result in results):
                    fault.mistake = "one_never_flipped"
        return super().failure(call, outcome, fault, panels)


RANDOM_FLIP_WITH_MASK = JointFlipExercise(
    name="random_flip_with_mask",
    returns=IMAGE_AND_MASK,
    cases=generate_random_flip_with_mask_cases,
    draws=lambda case: {"flip": Coin(0.5)},
    decode=decode_flip,
    right=[flip_randomly, make_random_flip(lambda rng: rng.normal(size=2)[1] > 0)],
    mistakes=[
        Mistake(
            "separate_draws",
            "One toss must decide for both. Every call to `rng.random()` is a new toss, even from "
            "the same generator, and two tosses disagree half the time.",
            lambda image, mask, rng: (
                flip_randomly(image, mask, rng)[0],
                flip_randomly(image, mask, rng)[1],
            ),
        ),
        Mistake(
            "one_never_flipped",
            "Only one of the two is ever flipped. When the toss says yes, mirror both the image and "
            "the mask, and return both results.",
            lambda image, mask, rng: (flip_randomly(image, mask, rng)[0], mask),
            lambda image, mask, rng: (image, flip_randomly(image, mask, rng)[1]),
        ),
        Mistake(
            "wrong_axis",
            "The columns are axis 1 in both arrays. The last axis is the columns in a mask, but the "
            "channels in a colour image, and `np.flip` with no axis reverses them all.",
            *(make_random_flip(lambda rng: rng.random() < 0.5, axis) for axis in (0, -1, None)),
        ),
        Mistake(
            "same_every_call",
            "The coin always lands the same way. A generator seeded inside the function starts "
            "afresh at each call, and `if rng.random():` is true for any number but 0.",
            make_random_flip(lambda rng: np.random.default_rng(0).random() < 0.5),
            make_random_flip(lambda rng: rng.random()),
        ),
        Mistake(
            "wrong_rate",
            "The flip should happen half the time. Asking two tosses to agree on yes makes it a "
            "quarter.",
            make_random_flip(lambda rng: rng.random() < 0.4),
            make_random_flip(lambda rng: rng.random(2).max() < 0.5),
        ),
        common.ignores_rng(make_random_flip(lambda rng: np.random.random() < 0.5)),
    ],
    hints=[
        "How many numbers does one call of `faulty_flip` draw from `rng`?",
        "Draw once, and let that one number choose between two `return` statements.",
    ],
)

# --- tight_boxes


def generate_tight_boxes_cases(rng: Generator) -> Iterator[Call]:
    diagonal_mask = np.eye(4, 6, dtype=bool) | np.eye(4, 6, 1, dtype=bool)
    yield call(masks=diagonal_mask[None], matrix=sample_affine_matrix(rng, (4, 6), 45, 0.9))
    for count, shape, degrees, zoom, x_sign in (
        (2, (8, 11), -35, 0.8, 1),
        (3, (11, 7), 25, 1, -1),
        (1, (9, 9), 130, 0.7, 1),
    ):
        masks = sample_instance_masks(rng, count, shape)
        yield call(masks=masks, matrix=sample_affine_matrix(rng, shape, degrees, zoom, x_sign))
    # The objects are: clipped, out of frame, reduced to the corner pixel, and disconnected.
    masks = np.zeros((4, 6, 9), bool)
    masks[0, 2:4, 1:6] = masks[1, 3:, :2] = masks[2, :2, :4] = masks[3, [2, 5], [8, 5]] = True
    yield call(masks=masks, matrix=shift(-3.4, -1.4))
    yield call(masks=np.zeros((0, 5, 7), bool), matrix=shift(1, 0))


def compute_bounding_box(mask: Array) -> Array:
    if not mask.any():
        return np.zeros(4)
    pixels = np.argwhere(mask.T)
    return np.concatenate([pixels.min(axis=0), pixels.max(axis=0) + 1])


def compute_tight_boxes(masks: Array, matrix: Array, warp: Any = warp_nearest_zero_fill) -> Array:
    return np.array([compute_bounding_box(warp(mask, matrix)) for mask in masks], float).reshape(
        -1, 4
    )


def compute_corner_hulls(masks: Array, matrix: Array) -> Array:
    boxes = np.array([compute_bounding_box(mask) for mask in masks]).reshape(-1, 4)
    corners = transform_points(boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]], matrix)
    return np.hstack([corners.min(axis=1), corners.max(axis=1)])


def compute_boxes_assuming_nonempty(masks: Array, matrix: Array) -> Array:
    pixels = [np.argwhere(warp_nearest_zero_fill(mask, matrix).T) for mask in masks]
    return np.array([[*points.min(axis=0), *points.max(axis=0) + 1] for points in pixels])


def compute_boxes_dropping_empty(masks: Array, matrix: Array) -> Array:
    boxes = compute_tight_boxes(masks, matrix)
    return boxes[boxes.any(axis=1)]


TIGHT_BOXES = Exact(
    name="tight_boxes",
    points=2,
    returns=[BOXES],
    cases=generate_tight_boxes_cases,
    right=[
        compute_tight_boxes,
        lambda masks, matrix: compute_tight_boxes(masks, matrix).astype(int),
    ],
    mistakes=[
        Mistake(
            "hull_of_corners",
            "This encloses the four moved corners of the old box. The object need not reach those "
            "corners, so after a turn the box is too large. Move the mask first, and measure last.",
            compute_corner_hulls,
            lambda masks, matrix: compute_corner_hulls(masks, matrix).clip(
                0, masks.shape[:0:-1] * 2
            ),
        ),
        Mistake(
            "pixel_indices",
            "The far sides are one short. These are edge coordinates: pixel 4 ends at edge 5.",
            lambda masks, matrix: (compute_tight_boxes(masks, matrix) - [0, 0, 1, 1]).clip(0),
        ),
        Mistake(
            "axes_swapped",
            "x and y have traded places. NumPy gives the row first, and the row is y.",
            lambda masks, matrix: compute_tight_boxes(masks, matrix)[:, [1, 0, 3, 2]],
        ),
        Mistake(
            "fill_counts_as_object",
            "The new border pixels were taken for part of the object, because any fill but 0 is "
            "true. The ignore value belongs in class masks, so `warp_mask` does not suit here.",
            partial(compute_tight_boxes, warp=warp_nearest),
        ),
        Mistake(
            "mask_blended",
            "The mask was sampled bilinearly, which smears its outline into the next pixels.",
            partial(compute_tight_boxes, warp=warp_bilinear),
            partial(
                compute_tight_boxes, warp=lambda mask, matrix: warp_bilinear(mask, matrix) > 0.5
            ),
        ),
        Mistake(
            "stack_warped_as_image",
            "`warp` takes an array with three axes for a colour image, (H, W, C), and the stack is "
            "(N, H, W). Warp one mask at a time.",
            lambda masks, matrix: compute_tight_boxes(
                warp_nearest_zero_fill(masks, matrix), np.eye(3)
            ),
        ),
        Mistake(
            "not_moved",
            "These are the boxes from before the warp.",
            partial(compute_tight_boxes, warp=lambda mask, matrix: mask),
        ),
        Mistake(
            "vanished_object",
            "An object has left the frame, so it has no pixels to take a minimum of. Test for that "
            "before you measure.",
            compute_boxes_assuming_nonempty,
            raises=r"zero-size array to reduction|(min|max)\(\) .* empty",
        ),
        Mistake(
            "row_dropped",
            "An object that has left the frame lost its row, so later boxes no longer match their "
            "labels. Give it a box of zeros.",
            compute_boxes_dropping_empty,
        ),
        Mistake(
            "no_boxes",
            "With no objects, the boxes should have shape (0, 4). An array built from an empty list "
            "has shape (0,); `.reshape(-1, 4)` restores it.",
            lambda masks, matrix: np.array(compute_tight_boxes(masks, matrix).tolist()),
        ),
    ],
    hints=[
        "Take one mask at a time: warp it, and then measure it as you did in lesson 6.",
        "Fill with 0, so that only the object is true. `np.nonzero` gives its rows, then its "
        "columns, and both are empty if it has gone.",
        "Start from an (N, 4) array of zeros, and write a row only when there are pixels. The far "
        "edge is one past the last pixel.",
    ],
)

# --- move_keypoints, keypoints_in_view and hflip_keypoints


def sample_points(rng: Generator, count: int, height: int, width: int) -> Array:
    """Sample points with fractional coordinates, distinct in both x and y."""
    coordinates = [rng.choice(2 * length, count, replace=False) for length in (width, height)]
    return np.stack(coordinates, axis=1) / 2 + 0.25


def generate_move_keypoints_cases(rng: Generator) -> Iterator[Call]:
    shrink_and_shear = np.array([[0.5, 0.2, 1], [0, 0.5, 0.5], [0, 0, 1]])
    yield call(points=sample_points(rng, 1, 2, 2) + np.array([5, 3]), matrix=shrink_and_shear)
    for count in (2, 3, 7):
        matrix = np.vstack([rng.uniform(-2, 2, (2, 3)).round(2), [0, 0, 1]])
        matrix[:2, :2] += [[5, 0], [0, -5]]
        yield call(points=sample_points(rng, count, 6, 9), matrix=matrix)
    yield call(points=np.zeros((0, 2)), matrix=shift(1, 2))


def to_homogeneous(points: Array) -> Array:
    return np.c_[points, np.ones(len(points))]


MOVE_KEYPOINTS = Exact(
    name="move_keypoints",
    returns=[returns.points()],
    cases=generate_move_keypoints_cases,
    right=[
        transform_points,
        lambda points, matrix: (to_homogeneous(points) @ matrix[:2].T).astype(np.float32),
    ],
    mistakes=[
        Mistake(
            "matrix_transposed",
            "The matrix expects each point as a column on its right. With the points as rows on "
            "its left, it has to be transposed.",
            lambda points, matrix: transform_points(points, matrix.T),
            lambda points, matrix: points @ matrix[:2, :2] + matrix[:2, 2],
        ),
        Mistake(
            "shift_left_out",
            "The shift, in the matrix's last column, was lost. The 1 in `(x, y, 1)` adds it.",
            lambda points, matrix: points @ matrix[:2, :2].T,
        ),
        Mistake(
            "moved_backwards",
            "This uses the inverse. A warp needs that to ask where each pixel came from, but a "
            "point simply goes forward.",
            lambda points, matrix: transform_points(points, np.linalg.inv(matrix)),
        ),
        Mistake(
            "axes_swapped",
            "The points were read as (row, column). They are `(x, y)`, as the matrix expects.",
            lambda points, matrix: transform_points(points[:, ::-1], matrix)[:, ::-1],
        ),
        Mistake(
            "wrong_layout",
            "The numbers are right, but each point should be a row of just x and y.",
            lambda points, matrix: to_homogeneous(transform_points(points, matrix)),
            lambda points, matrix: transform_points(points, matrix).T,
        ),
        Mistake(
            "fractions_lost",
            "The points were rounded to whole numbers. A keypoint can lie anywhere in a pixel.",
            lambda points, matrix: transform_points(points, matrix).round(),
            lambda points, matrix: transform_points(points, matrix).astype(int),
        ),
        Mistake(
            "shapes_do_not_fit",
            "A 3×3 matrix multiplies three numbers at a time. Give each point a third, a 1, and "
            "make sure that those three lie along the axis that meets the matrix.",
            lambda points, matrix: points @ matrix.T,
            lambda points, matrix: matrix @ to_homogeneous(points),
            raises=r"mismatch in its core dimension|not aligned",
        ),
        Mistake(
            "no_points",
            "With no points, the result should have shape (0, 2). `.reshape(-1, 2)` restores it.",
            lambda points, matrix: np.array(transform_points(points, matrix).tolist()),
        ),
    ],
    hints=[
        "For one point, `matrix @ [x, y, 1]` gives the new x, the new y and a 1.",
        "Stack all the x, all the y and K ones into shape (3, K). One product then moves them all.",
    ],
)


def generate_keypoints_in_view_cases(rng: Generator) -> Iterator[Call]:
    points = np.array([[4.5, 1], [1, 4.5], [-1, 2], [2, 2]]) + rng.integers(0, 3, (4, 2)) / 8
    yield call(points=points, visible=np.array([True, True, True, False]), height=4, width=6)
    for height, width in ((5, 8), (9, 4)):
        for offset in (-0.25, 0, 0.25):
            x, y = rng.integers(1, 3, 2) + 0.5
            border_points = [[-offset, y], [width + offset, y], [x, -offset], [x, height + offset]]
            points = np.array([*border_points, [x, y], [y, x]]) + 0.0
            yield call(points=points, visible=np.arange(6) < 5, height=height, width=width)
    yield call(points=np.zeros((0, 2)), visible=np.zeros(0, bool), height=4, width=6)


def compute_visibility(points: Array, visible: Array, height: int, width: int) -> Array:
    return np.where(visible, (points.clip(0, [width, height]) == points).all(axis=1), False)


def make_visibility_test(is_in_bounds: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    """Make an answer that tests each coordinate with `is_in_bounds(points, [width, height])`."""
    return lambda points, visible, h, w: (
        visible & is_in_bounds(points, np.array([w, h])).all(axis=1)
    )


KEYPOINTS_IN_VIEW = Exact(
    name="keypoints_in_view",
    returns=[VISIBILITY_FLAGS],
    cases=generate_keypoints_in_view_cases,
    right=[
        compute_visibility,
        make_visibility_test(lambda points, size: np.abs(points - size / 2) <= size / 2),
    ],
    mistakes=[
        Mistake(
            "hidden_point_revived",
            "A point that was hidden became visible because its position is in the frame. Moving an "
            "image never uncovers anything, so the old flag must be true as well.",
            lambda points, visible, h, w: compute_visibility(points, np.ones_like(visible), h, w),
        ),
        Mistake(
            "height_for_width",
            "x was compared with the height, and y with the width. A point lists x first.",
            lambda points, visible, h, w: compute_visibility(points, visible, w, h),
        ),
        Mistake(
            "near_sides_forgotten",
            "A point can also leave by the left or the top, where its x or y is negative.",
            make_visibility_test(lambda points, size: points <= size),
            make_visibility_test(lambda points, size: (points >= [0, -np.inf]) & (points <= size)),
            make_visibility_test(lambda points, size: (points >= [-np.inf, 0]) & (points <= size)),
        ),
        Mistake(
            "border_left_out",
            "A point exactly on the border counts as in, on all four sides. Otherwise a flip, which "
            "takes x = 0 to x = width, could hide it.",
            make_visibility_test(lambda points, size: (points >= 0) & (points < size)),
            make_visibility_test(lambda points, size: (points > 0) & (points < size)),
            make_visibility_test(lambda points, size: (points > 0) & (points <= size)),
        ),
        Mistake(
            "last_pixel_cut_off",
            "`width - 1` is the index of the last pixel. In edge coordinates the image goes on to "
            "`width`, and likewise to `height`.",
            make_visibility_test(lambda points, size: (points >= 0) & (points <= size - 1)),
        ),
    ],
    hints=[
        "Five things must all be true of a point: its old flag, and one test for each side.",
        "`x, y = points.T` gives two arrays. Join comparisons with `&`, each in its own brackets.",
    ],
)

UNSWAPPED_PAIRS_ADVICE = (
    "The points were mirrored, but left and right kept their rows. In a mirror, what was a left eye "
    "looks like a right eye, so the two must trade places."
)
PIXEL_FORMULA_ADVICE = (
    "`width - 1 - x` mirrors pixel indices, and leaves these points one pixel too far left. In edge "
    "coordinates the last edge is `width`."
)

PREDICT_MIRRORED_EYES = Prediction(
    name="predict_mirrored_eyes",
    right=[[5.5, 2.5]],
    mistakes=[
        Mistake("left_and_right_kept", UNSWAPPED_PAIRS_ADVICE, [2.5, 5.5]),
        Mistake("pixel_formula_on_edges", PIXEL_FORMULA_ADVICE, [4.5, 1.5], [1.5, 4.5]),
        Mistake(
            "not_mirrored", "The eyes move too, along with their pixels.", [4.5, 7.5], [7.5, 4.5]
        ),
    ],
    hints=[
        "First find where the two eyes land. A position and its mirror image add up to the width.",
        "The face still looks at us, so its left eye is still the one further to our right.",
    ],
)


def generate_hflip_keypoints_cases(rng: Generator) -> Iterator[Call]:
    face = np.array([[2.5, 3.5], [4.5, 0.5], [0.5, 1.5]])
    face[:, 0] += rng.integers(2)
    yield call(points=face, width=10, pairs=[(1, 2)])
    for count, width, pairs in (
        (5, 9, [(0, 3), (4, 1)]),
        (7, 20, [(5, 6), (1, 4), (2, 0)]),
        (4, 301, [(3, 1)]),
        (4, 12, []),
    ):
        yield call(points=sample_points(rng, count, 8, width), width=width, pairs=pairs)
    yield call(points=np.array([[0.0, 1], [7, 2], [-1.5, 3], [9, 4]]), width=7, pairs=[(0, 2)])
    yield call(points=np.zeros((0, 2)), width=7, pairs=[])


def swap_pairs(rows: Array, pairs: FlipPairs) -> Array:
    partner = dict(pairs) | {j: i for i, j in pairs}
    return rows[[partner.get(row, row) for row in range(len(rows))]]


def flip_keypoints(points: Array, width: int, pairs: FlipPairs) -> Array:
    flip_matrix = build_centred_matrix((0, width), np.diag([-1, 1]))
    return transform_points(swap_pairs(points, pairs), flip_matrix)


ROW_OVERWRITTEN_ADVICE = (
    "Both rows of a pair hold the same point. A row such as `new[i]` is a view, so even "
    "`new[i], new[j] = new[j], new[i]` overwrites one before reading it. Read from a copy."
)


def swap_pairs_through_views(points: Array, _width: int, pairs: FlipPairs) -> Array:
    swapped = points.copy()
    for i, j in pairs:
        swapped[i], swapped[j] = swapped[j], swapped[i]
    return swapped


HFLIP_KEYPOINTS = Exact(
    name="hflip_keypoints",
    points=2,
    returns=[returns.points()],
    cases=generate_hflip_keypoints_cases,
    right=[
        flip_keypoints,
        lambda points, width, pairs: swap_pairs(points * [-1, 1] + [width, 0], pairs),
    ],
    mistakes=[
        Mistake(
            "left_and_right_kept",
            UNSWAPPED_PAIRS_ADVICE,
            lambda points, w, _: flip_keypoints(points, w, []),
        ),
        Mistake(
            "pixel_formula_on_edges",
            PIXEL_FORMULA_ADVICE,
            lambda points, width, pairs: flip_keypoints(points, width - 1, pairs),
            lambda points, width, pairs: flip_keypoints(points, width - 1, []),
        ),
        Mistake(
            "row_overwritten",
            ROW_OVERWRITTEN_ADVICE,
            lambda points, w, pairs: swap_pairs_through_views(
                flip_keypoints(points, w, []), w, pairs
            ),
        ),
        Mistake(
            "only_x_traded",
            "The pairs traded their x and kept their y. The whole point changes its name, so the "
            "whole row must move.",
            lambda points, width, pairs: np.c_[
                flip_keypoints(points, width, pairs)[:, 0], points[:, 1]
            ],
        ),
        Mistake(
            "not_mirrored",
            "The pairs traded places, but no point moved with its pixels.",
            lambda points, width, pairs: swap_pairs(points, pairs),
        ),
        Mistake(
            "pairs_not_mirrored",
            "The paired rows are not mirrored. They seem to have been copied from the original "
            "points, over the mirrored ones.",
            lambda points, width, pairs: np.where(
                swap_pairs(points, pairs) == points,
                flip_keypoints(points, width, []),
                swap_pairs(points, pairs),
            ),
        ),
        Mistake(
            "y_mirrored",
            "y was mirrored. A left-right flip changes only x, which is column 0.",
            lambda points, width, pairs: flip_keypoints(points[:, ::-1], width, pairs)[:, ::-1],
            lambda points, width, pairs: width - swap_pairs(points, pairs),
        ),
    ],
    hints=[
        "There are two steps: mirror every x, as you did for edge boxes, and then reorder the rows.",
        "Work on a copy. To trade two rows safely, read both from an array that you are not "
        "writing to, or index with a list of rows, which makes a copy.",
    ],
)

# --- warp_sample


def build_warp_sample_case(
    rng: Generator, shape: Shape, object_count: int, point_count: int, matrix: Array
) -> Call:
    """Point 0 is hidden, its partner 1 stays in view, 2 maps to the bottom right, and 4 outside."""
    height, width = shape[:2]
    corner = [width - 0.7, height - 0.7]
    destinations = np.vstack(
        [sample_points(rng, 2, 3, 3), corner, sample_points(rng, 1, 3, 3), [-1.3, 1]]
    )
    image, masks = inputs.image(rng, shape), sample_instance_masks(rng, object_count, shape)
    if object_count > 2:
        # The first object is occluded in the class mask, and still has a box.
        masks[-1] |= masks[0]
    return call(
        image=image,
        masks=masks,
        classes=rng.permutation([4, 8, 21])[:object_count],
        points=transform_points(destinations[:point_count], np.linalg.inv(matrix)).round(2),
        visible=np.arange(point_count) > 0,
        pairs=[(0, 1), (4, 2)][: point_count // 2],
        matrix=matrix,
    )


def generate_warp_sample_cases(rng: Generator) -> Iterator[Call]:
    flip_and_shift = shift(1.25, 0) @ build_centred_matrix((4, 6), np.diag([-1, 1]))
    yield build_warp_sample_case(rng, (4, 6), 1, 3, flip_and_shift)
    for shape, object_count, point_count, degrees, zoom, x_sign in (
        ((5, 8, 3), 2, 5, 25, 0.8, 1),
        ((8, 5), 3, 5, -20, 0.8, -1),
        ((5, 7), 1, 5, 170, 1.2, 1),
        ((7, 5, 3), 0, 5, 165, 1.2, -1),
        ((6, 7), 2, 0, 40, 1, -1),
    ):
        matrix = sample_affine_matrix(rng, shape, degrees, zoom, x_sign)
        yield build_warp_sample_case(rng, shape, object_count, point_count, matrix)


def make_sample_warp(
    should_swap: Callable[[Array], Any] = lambda m: m[0, 0] * m[1, 1] < m[0, 1] * m[1, 0],
    warp_image: Callable[..., Array] = warp_bilinear,
    warp_mask: Callable[..., Array] = warp_nearest,
    swap_points: Callable[..., Array] = lambda points, width, pairs: swap_pairs(points, pairs),
    swap_flags: Callable[..., Array] = swap_pairs,
    update_flags: Callable[..., Array] = lambda old, new, flags, h, w: compute_visibility(
        new, flags, h, w
    ),
    select_box_masks: Callable[..., Array] = lambda masks, classes: masks,
    swap_last: bool = False,
) -> Callable[..., tuple[Array, ...]]:
    """Make the correct answer, or a wrong one by overriding some of its steps.

    Pairs may be swapped before or after the warp, and a bug gives different results in each order.
    """

    def answer(*args: Any) -> tuple[Array, ...]:
        image, masks, classes, points, visible, pairs, matrix = args

        def apply_swap(points: Array, flags: Array) -> ArrayPair:
            if not should_swap(matrix):
                return points, flags
            return swap_points(points, image.shape[1], pairs), swap_flags(flags, pairs)

        def apply_warp(points: Array, flags: Array) -> ArrayPair:
            warped = transform_points(points, matrix)
            return warped, update_flags(points, warped, flags, *image.shape[:2])

        first, second = (apply_warp, apply_swap) if swap_last else (apply_swap, apply_warp)
        return (
            warp_image(image, matrix),
            warp_mask(compute_class_mask(masks, classes), matrix),
            compute_tight_boxes(select_box_masks(masks, classes), matrix),
            *second(*first(points, visible)),
        )

    return answer


WARP_SAMPLE = Exact(
    name="warp_sample",
    points=3,
    needs=["class_mask", "warp_mask", "tight_boxes", "move_keypoints", "keypoints_in_view"],
    # The image's tolerance allows for OpenCV, which samples on a grid of 1/32 of a pixel.
    returns=[
        returns.image(tolerance=0.04),
        returns.classes(),
        BOXES,
        returns.points(),
        VISIBILITY_FLAGS,
    ],
    cases=generate_warp_sample_cases,
    right=[
        make_sample_warp(),
        make_sample_warp(lambda matrix: np.linalg.slogdet(matrix)[0] == -1, swap_last=True),
    ],
    mistakes=[
        Mistake(
            "left_and_right_kept",
            UNSWAPPED_PAIRS_ADVICE,
            make_sample_warp(should_swap=lambda matrix: False),
        ),
        Mistake(
            "flags_left_behind",
            "The points traded places and their flags did not. If the left hand was hidden, then "
            "after a mirror it is the right hand that is hidden.",
            make_sample_warp(swap_flags=lambda visible, pairs: visible),
            make_sample_warp(swap_flags=lambda visible, pairs: visible, swap_last=True),
        ),
        Mistake(
            "row_overwritten",
            ROW_OVERWRITTEN_ADVICE,
            make_sample_warp(swap_points=swap_pairs_through_views),
            make_sample_warp(swap_points=swap_pairs_through_views, swap_last=True),
        ),
        Mistake(
            "zoomed_mirror_missed",
            "This matrix mirrors, but the pairs kept their rows. A zoom changes the size of the "
            "determinant, so it need not be -1. Test only its sign.",
            make_sample_warp(should_swap=lambda matrix: np.isclose(np.linalg.det(matrix), -1)),
        ),
        Mistake(
            "mirror_misjudged",
            "Pairs trade places only when the determinant is negative. No single entry of the matrix "
            "tells you that: a half turn has a negative first entry, and does not mirror.",
            make_sample_warp(should_swap=lambda matrix: True),
            make_sample_warp(should_swap=lambda matrix: matrix[0, 0] < 0),
        ),
        Mistake(
            "mirrored_twice",
            "The points were mirrored twice: by the matrix, and again as in `hflip_keypoints`. The "
            "matrix does all the moving, so only the trading of rows is left to do.",
            make_sample_warp(swap_points=flip_keypoints),
            make_sample_warp(swap_points=flip_keypoints, swap_last=True),
        ),
        Mistake(
            "boxes_from_class_mask",
            "The boxes cover only what shows in the class mask, where one object can hide another. "
            "Measure them from the instance `masks`.",
            make_sample_warp(
                select_box_masks=lambda masks, classes: (
                    compute_class_mask(masks, classes) == classes[:, None, None]
                )
            ),
        ),
        Mistake(
            "flags_not_updated",
            "Visibility must be judged where the points land, against the image's height and width, "
            "in that order.",
            make_sample_warp(update_flags=lambda old, new, flags, h, w: flags),
            make_sample_warp(
                update_flags=lambda old, new, flags, h, w: compute_visibility(old, flags, h, w)
            ),
            make_sample_warp(
                update_flags=lambda old, new, flags, h, w: compute_visibility(new, flags, w, h)
            ),
        ),
        Mistake(
            "image_warped_like_a_mask",
            "The image needs bilinear sampling and a fill of 0. Only masks need the nearest pixel, "
            "and only class masks the ignore value.",
            make_sample_warp(warp_image=warp_nearest_zero_fill),
            make_sample_warp(warp_image=partial(warp_bilinear, fill=IGNORE)),
        ),
        Mistake(
            "border_gets_a_class",
            "The mask's new pixels became background. Build the class mask first, and then let "
            "`warp_mask` move it, so that they get the ignore value.",
            make_sample_warp(warp_mask=warp_nearest_zero_fill),
        ),
        common.FIXED_AXES,
    ],
    hints=[
        "The image, the mask and the boxes take a line each. Only the keypoints need more thought.",
        "If the determinant is negative, trade the paired rows of both the points and the flags. Do "
        "not mirror them yourself: the matrix does that.",
        "Make an array of row numbers, and trade the pairs in that. Indexing with it reorders the "
        "points and the flags alike, and changes neither argument.",
    ],
)

QUIZ = quiz(
    "quiz_masks_and_keypoints",
    Question(
        "b",
        a="A blend of 0 and 6 may be 2.9, and that rounds to 3, not to 0 or 6.",
        c="Enlarging uncovers no new pixels. Think of what happens where a 0 meets a 6.",
        section="2. Classes are names, not amounts",
    ),
    Question(
        "a",
        b="Brightening a mask would change its class numbers, yet the objects are what they were.",
        c="Noise and brightness move no pixel, so every pixel keeps its class.",
        section="3. One draw for both",
    ),
    Question(
        "c",
        a="A box has a label beside it, but a keypoint's name is its row. Every later row would "
        "take the wrong name.",
        b="That would teach the model that the joint is at a spot where it is not.",
        section="5. Keypoints",
    ),
    Question(
        "b",
        a="Stand on your head, and your left hand is still your left. A turn does not mirror.",
        c="The second flip undoes the first.",
        section="6. Left and right",
    ),
    Question(
        "c",
        a="The plate does not reach the corners of its box, so that has twice the area it needs.",
        b="The size would be right, but the plate moves unless it is at the centre of the turn.",
        section="4. Tight boxes",
    ),
    hints=[
        "For each change, ask what someone would label if they saw only the new picture.",
        "For question 4, ask which change you could not make by sliding a print around on a table.",
    ],
)

EXERCISES = [
    CLASS_MASK,
    PREDICT_BLENDED_CLASSES,
    WARP_MASK,
    PIXEL_ACCURACY,
    RANDOM_FLIP_WITH_MASK,
    TIGHT_BOXES,
    MOVE_KEYPOINTS,
    KEYPOINTS_IN_VIEW,
    PREDICT_MIRRORED_EYES,
    HFLIP_KEYPOINTS,
    WARP_SAMPLE,
    QUIZ,
]
