"""Checks for lesson 7: box formats, overlaps, crops and warps, in edge coordinates.

The oracles compute intersections one box at a time, by counting quarter-pixel cells. They warp a
box by its centre and half-sizes, not its corners.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from math import ceil
from typing import Any

import numpy as np
from numpy.random import Generator

from augcourse.checking.inputs import repeated
from augcourse.checking.kit import (
    Answer,
    Array,
    ArrayPair,
    Call,
    Exact,
    Fault,
    Integers,
    Mistake,
    Prediction,
    Question,
    Sampled,
    call,
    common,
    quiz,
    returns,
)

BOXES = returns.edges(tolerance=1e-3)
# For boxes that would be misleading as an overlay on the input image.
BOXES_WITHOUT_OVERLAY = replace(BOXES, role="array")


def to_box_array(rows: Any) -> Array:
    return np.array(rows, float).reshape(-1, 4)


def sample_boxes(rng: Generator, height: int, width: int, count: int) -> Array:
    """Sample non-empty boxes inside the image, on a quarter-pixel grid, which is exact in floats."""
    boxes = []
    for _ in range(count):
        x, y = (np.sort(rng.choice(4 * length + 1, 2, replace=False)) for length in (width, height))
        boxes.append([x[0], y[0], x[1], y[1]])
    return to_box_array(boxes) / 4


def compute_area(box: Array) -> Any:
    return (box[2] - box[0]) * (box[3] - box[1])


def intersect_grid_cells(box: Array, other_box: Array) -> list[set[int]]:
    """Return, for x and for y, the indices of the quarter-pixel cells that lie in both boxes."""
    a, b = ([round(4 * edge) for edge in row.tolist()] for row in (box, other_box))
    return [set(range(a[k], a[k + 2])) & set(range(b[k], b[k + 2])) for k in (0, 1)]


def compute_intersection_area(box: Array, other_box: Array) -> float:
    x_cells, y_cells = intersect_grid_cells(box, other_box)
    return len(x_cells) * len(y_cells) / 16


def compute_signed_overlap(box: Array, other_box: Array) -> Array:
    """Return the intersection's (width, height), negative on an axis where the boxes are disjoint."""
    return np.minimum(box[2:], other_box[2:]) - np.maximum(box[:2], other_box[:2])


def make_rounded_mistake(oracle: Answer) -> Mistake:
    return Mistake(
        "rounded",
        "The fractions have been lost. An edge may fall inside a pixel, so leave it unrounded.",
        lambda *args: np.round(oracle(*args)),
        lambda *args: np.trunc(oracle(*args)),
    )


def make_no_boxes_mistake(oracle: Answer) -> Mistake:
    """Rebuild the arrays of `oracle` from lists, which loses an axis when there are no boxes."""

    def answer(*args: Any) -> Any:
        result = oracle(*args)
        if isinstance(result, tuple):
            return tuple(np.array(part.tolist()) for part in result)
        return np.array(result.tolist())

    return Mistake(
        "no_boxes",
        "With no boxes, the result must still have both its axes. An array built from an empty "
        "list has shape (0,); `.reshape` can restore the other.",
        answer,
    )


def unpack_rows_as_coordinates(boxes: Array, *_: object) -> Array:
    x0, y0, x1, y1 = boxes
    return np.array([x0, y0, x1, y1])


ONE_BOX_ASSUMED = Mistake(
    "one_box_assumed",
    "The array has a row for each box, and there may be any number. Its `.T` unpacks into four "
    "arrays, one for each coordinate.",
    unpack_rows_as_coordinates,
    raises=r"values to unpack \(expected 4",
)

# --- boxes_from_format and hflip_coco

PREDICT_MISREAD_BOX = Prediction(
    name="predict_misread_box",
    right=[[1, 2, 5, 6], np.array([[1.0, 2, 5, 6]])],
    mistakes=[
        Mistake(
            "format_noticed",
            "That is the box you meant. The library cannot know that: it believes what you declare.",
            [1, 2, 4, 4],
        ),
        Mistake(
            "converted_to_coco",
            "That is what you should have passed. Go the other way: the library takes 4 and 4 for "
            "a width and a height.",
            [1, 2, 3, 2],
        ),
        Mistake(
            "last_pixel_for_edge",
            "Those are the last column and row. A far edge is a whole width or height from the "
            "near one.",
            [1, 2, 4, 5],
        ),
    ],
    hints=[
        "What do the last two numbers mean in COCO format?",
        "The box starts at (1, 2), and is 4 wide and 4 high. Where does it end?",
    ],
)


def generate_boxes_from_format_cases(rng: Generator) -> Iterator[Call]:
    for height, width, count in ((5, 10, 1), (640, 480, 4), (6, 9, 0)):
        corner = rng.integers(2, [width // 2 + 1, height // 2 + 1], (count, 2))
        size = rng.integers([3, 2], [width // 2 + 1, height // 2 + 1], (count, 2))
        coco = np.hstack([corner, size])
        for box_format, numbers in (
            ("voc", np.hstack([corner + 1, corner + size]) * (1.0 if count > 1 else 1)),
            ("coco", coco - 0.25 if count > 1 else coco),
            ("yolo", np.hstack([corner + size / 2, size - 0.5]) / [width, height, width, height]),
        ):
            yield call(numbers=numbers, form=box_format, height=height, width=width)


def convert_yolo_box(
    x: float, y: float, w: float, h: float, height: int, width: int
) -> list[float]:
    left, top = width * (x - w / 2), height * (y - h / 2)
    return [left, top, left + w * width, top + h * height]


def make_format_converter(**formulas: Callable[..., list[float]]) -> Answer:
    """Convert each format correctly, except those overridden by a `formula(*row, height, width)`."""
    formulas = {
        "voc": lambda x0, y0, x1, y1, *_: [x0 - 1, y0 - 1, x1, y1],
        "coco": lambda x, y, w, h, *_: [x, y, x + w, y + h],
        "yolo": convert_yolo_box,
        **formulas,
    }
    return lambda numbers, box_format, height, width: to_box_array(
        [formulas[box_format](*row, height, width) for row in numbers]
    )


convert_boxes = make_format_converter()

BOXES_FROM_FORMAT = Exact(
    name="boxes_from_format",
    points=2,
    returns=[BOXES],
    cases=generate_boxes_from_format_cases,
    right=[convert_boxes, lambda *args: convert_boxes(*args).astype(np.float32)],
    mistakes=[
        Mistake(
            "wrong_format",
            "These numbers were read as another format. VOC's last two are the far corner; COCO's "
            "are a width and a height. Check which lines run for this `form`.",
            make_format_converter(voc=lambda x, y, w, h, *_: [x, y, x + w, y + h]),
            make_format_converter(voc=lambda x, y, w, h, *_: [x - 1, y - 1, x - 1 + w, y - 1 + h]),
            make_format_converter(coco=lambda *row: list(row[:4])),
        ),
        Mistake(
            "voc_off_by_one",
            "VOC counts pixels from 1 and includes the last. Its pixel 1 runs from edge 0 to edge "
            "1, so the near and far sides need different treatment.",
            make_format_converter(voc=lambda *row: list(row[:4])),
            make_format_converter(voc=lambda *row: [coordinate - 1 for coordinate in row[:4]]),
            make_format_converter(voc=lambda x0, y0, x1, y1, *_: [x0, y0, x1 + 1, y1 + 1]),
        ),
        Mistake(
            "coco_off_by_one",
            "COCO is in edge coordinates already, so its far edge is a whole width from its near "
            "one, with no 1 to take off.",
            make_format_converter(coco=lambda x, y, w, h, *_: [x, y, x + w - 1, y + h - 1]),
        ),
        Mistake(
            "yolo_centre_as_corner",
            "YOLO's first two numbers are the box's centre. Half of the box lies on each side.",
            make_format_converter(
                yolo=lambda x, y, w, h, *shape: convert_yolo_box(x + w / 2, y + h / 2, w, h, *shape)
            ),
            make_format_converter(
                yolo=lambda x, y, w, h, *shape: convert_yolo_box(x, y, 2 * w, 2 * h, *shape)
            ),
        ),
        Mistake(
            "yolo_wrongly_scaled",
            "YOLO's numbers are shares: x and the box's width of the image's width, y and the box's "
            "height of the image's height.",
            make_format_converter(yolo=lambda x, y, w, h, *_: convert_yolo_box(x, y, w, h, 1, 1)),
            make_format_converter(
                yolo=lambda x, y, w, h, height, width: convert_yolo_box(x, y, w, h, width, height)
            ),
        ),
        Mistake(
            "still_integers",
            "Integers went in and integers came out. Boxes are floats, or a later resize could lose "
            "their fractions.",
            lambda numbers, *rest: convert_boxes(numbers, *rest).astype(numbers.dtype),
        ),
        make_rounded_mistake(convert_boxes),
        make_no_boxes_mistake(convert_boxes),
        ONE_BOX_ASSUMED,
    ],
    hints=[
        "Take one format at a time, and turn its row of the table into [1, 2, 4, 4] by hand.",
        "VOC's first pixel, number 2, begins at edge 1; its last, number 4, ends at edge 4. For "
        "YOLO, find the edges as shares first, and scale them afterwards.",
        "`a, b, c, d = numbers.astype(float).T` gives four columns, and `np.stack([...], axis=1)` "
        "puts four back together.",
    ],
)


def generate_hflip_coco_cases(rng: Generator) -> Iterator[Call]:
    yield call(boxes=to_box_array([rng.integers(1, 3), 1, 3, 2]), width=10)
    for height, width, count in ((12, 9, 2), (9, 20, 4), (480, 641, 3), (5, 8, 0)):
        boxes = sample_boxes(rng, height, width, count)
        boxes[:, 2:] -= boxes[:, :2]
        yield call(boxes=boxes, width=width)
    yield call(boxes=to_box_array([[0, 0, 7, 3], [0, 1, 1.25, 2], [6, 0.5, 1, 1]]), width=7)


def make_coco_flip(formula: Callable[..., list[float]]) -> Answer:
    return lambda boxes, width: to_box_array([formula(*box, width) for box in boxes])


flip_by_centre = make_coco_flip(lambda x, y, w, h, width: [width - (x + w / 2) - w / 2, y, w, h])

HFLIP_COCO = Exact(
    name="hflip_coco",
    returns=[BOXES_WITHOUT_OVERLAY],
    cases=generate_hflip_coco_cases,
    right=[flip_by_centre],
    mistakes=[
        Mistake(
            "corner_mirrored_as_centre",
            "x was mirrored as though it were the box's centre. It is the left edge, and the mirror "
            "image of a left edge is a right edge, so the box now lies beside its object.",
            make_coco_flip(lambda x, y, w, h, width: [width - x, y, w, h]),
            make_coco_flip(lambda x, y, w, h, width: [width - 1 - x, y, w, h]),
        ),
        Mistake(
            "pixel_formula_on_edges",
            "The box is one pixel too far left. COCO uses edges, and the last edge is `width`.",
            make_coco_flip(lambda x, y, w, h, width: [width - 1 - x - w, y, w, h]),
        ),
        Mistake(
            "size_read_as_corner",
            "The third number was mirrored as though it were the right edge. It is the box's width, "
            "which a flip does not change.",
            make_coco_flip(lambda x, y, w, h, width: [width - w, y, width - x, h]),
            make_coco_flip(lambda x, y, w, h, width: [width - w, y, w, h]),
        ),
        Mistake(
            "width_added",
            "The box moved the wrong way by its own width. Check your signs and brackets.",
            make_coco_flip(lambda x, y, w, h, width: [width - x + w, y, w, h]),
        ),
        Mistake(
            "edges_returned",
            "The box is in the right place, but written as edges. Return it in COCO format.",
            make_coco_flip(lambda x, y, w, h, width: [width - x - w, y, width - x, y + h]),
        ),
        make_no_boxes_mistake(flip_by_centre),
    ],
    hints=[
        "In the picture, which side of each dog does its box touch? How far out is the box?",
        "The new left edge is the mirror image of the old right edge. Where was that?",
    ],
)

# --- box_iou


def generate_box_iou_cases(rng: Generator) -> Iterator[Call]:
    box = to_box_array([1, 2, 4, 4])
    yield call(first=box, second=to_box_array([2, 1, rng.integers(6, 9), 3]))
    yield call(first=box, second=to_box_array([[6, 5, 8, 7], [6, 1, 8, 3], [2, 6, 3, 7]]))
    # Identical, adjacent, contained, and overlapping by less than a pixel.
    nearby_boxes = to_box_array([[1, 2, 4, 4], [4, 2, 6, 4], [2, 2.5, 3, 3], [3.5, 3.75, 5, 6]])
    yield call(first=nearby_boxes, second=box)
    for first_count, second_count in ((2, 3), (4, 4), (5, 2), (0, 2), (3, 0)):
        first = sample_boxes(rng, 9, 14, first_count)
        second = sample_boxes(rng, 9, 14, second_count)
        yield call(first=first, second=second)


def make_pairwise_metric(metric: Callable[[Array, Array], float]) -> Answer:
    return lambda first, second: np.reshape(
        [metric(box, other_box) for box in first for other_box in second], (len(first), len(second))
    )


def make_iou(intersection: Callable[[Array, Array], float]) -> Answer:
    return make_pairwise_metric(
        lambda a, b: (
            intersection(a, b) / (compute_area(a) + compute_area(b) - intersection(a, b) + 1e-9)
        )
    )


compute_iou = make_iou(compute_intersection_area)
MAX_CORNER_OFFSET = np.array([0, 0, 1, 1])
GAP_ADVICE = (
    "Where two boxes are apart, the overlap's width or height comes out negative, and two negatives "
    "even make a positive area. Raise each to 0 before you multiply them."
)

BOX_IOU = Exact(
    name="box_iou",
    points=2,
    returns=[returns.array("table of IoUs", "float", tolerance=1e-4)],
    cases=generate_box_iou_cases,
    right=[compute_iou, make_iou(lambda a, b: compute_signed_overlap(a, b).clip(0).prod())],
    mistakes=[
        Mistake(
            "gap_counted_as_overlap",
            GAP_ADVICE,
            make_iou(lambda a, b: compute_signed_overlap(a, b).prod()),
            make_iou(lambda a, b: max(compute_signed_overlap(a, b).prod(), 0)),
            make_iou(lambda a, b: abs(compute_signed_overlap(a, b).prod())),
        ),
        Mistake(
            "overlap_counted_twice",
            "Adding the two areas counts the shared part twice. The union counts it once.",
            make_pairwise_metric(
                lambda a, b: compute_intersection_area(a, b) / (compute_area(a) + compute_area(b))
            ),
        ),
        Mistake(
            "union_as_a_box",
            "This divides by the box around both. The union is only what the two boxes cover, and "
            "is seldom a rectangle.",
            make_pairwise_metric(
                lambda a, b: (
                    compute_intersection_area(a, b)
                    / compute_area(np.r_[np.minimum(a, b)[:2], np.maximum(a, b)[2:]])
                )
            ),
        ),
        Mistake(
            "pixel_formula_on_edges",
            "Adding 1 to a width is for inclusive pixel indices. Between edges, it is `x1 - x0`.",
            lambda first, second: compute_iou(
                first + MAX_CORNER_OFFSET, second + MAX_CORNER_OFFSET
            ),
        ),
        Mistake(
            "transposed",
            "The table needs a row for each box of `first`, and a column for each of `second`.",
            lambda first, second: compute_iou(second, first),
        ),
        Mistake(
            "not_every_pair",
            "Each box of `first` must meet every box of `second`. Use two loops, or broadcast shape "
            "(N, 1) against (1, M).",
            lambda first, second: np.maximum(first[:, 0], second[:, 0]),
            raises="could not be broadcast together",
        ),
        make_no_boxes_mistake(compute_iou),
    ],
    hints=[
        "Start with one pair. The shared part is a box: which of the two left edges is its left "
        "edge, and which right edge is its right?",
        "It runs from the larger `x0` to the smaller `x1`, or has no width if those are the wrong "
        "way round. The union is both areas, less what they share.",
        "Fill `np.zeros((len(first), len(second)))` in two loops, and empty inputs need no thought.",
    ],
)

# --- resize_boxes


def generate_resize_boxes_cases(rng: Generator) -> Iterator[Call]:
    yield call(
        boxes=to_box_array([1, 2, rng.choice([3, 5]), 4]), old_shape=(5, 10), new_shape=(15, 5)
    )
    for old_shape, new_shape, count in (
        ((9, 6), (4, 16), 2),
        ((12, 12), (7, 9), 4),
        ((480, 640), (224, 224), 3),
        ((6, 8), (6, 8), 2),
        ((6, 8), (3, 4), 0),
    ):
        boxes = sample_boxes(rng, *old_shape, count)
        yield call(boxes=boxes, old_shape=old_shape, new_shape=new_shape)


def resize_by_interpolation(boxes: Array, old_shape: Any, new_shape: Any) -> Array:
    columns = [
        np.interp(boxes[:, column], [0, old_shape[axis]], [0, new_shape[axis]])
        for column, axis in enumerate((1, 0, 1, 0))
    ]
    return np.transpose(columns)


def make_box_scaler(compute_factors: Callable[[Array, Array], Any]) -> Answer:
    """Multiply x and y by `compute_factors(old, new)`, where each size is (width, height)."""
    return lambda boxes, old, new: boxes * np.resize(compute_factors(np.flip(old), np.flip(new)), 4)


RESIZE_BOXES = Exact(
    name="resize_boxes",
    returns=[BOXES_WITHOUT_OVERLAY],
    cases=generate_resize_boxes_cases,
    right=[resize_by_interpolation, make_box_scaler(lambda old, new: np.float32(1) * new / old)],
    mistakes=[
        Mistake(
            "axes_swapped",
            "x was scaled by the heights and y by the widths. A shape gives the height first, but "
            "a box gives x first.",
            make_box_scaler(lambda old, new: (new / old)[::-1]),
        ),
        Mistake(
            "ratio_upside_down",
            "The boxes shrink where the image grows. Old over new is for inverse mapping, which "
            "looks up pixels; boxes travel forwards.",
            make_box_scaler(lambda old, new: old / new),
        ),
        Mistake(
            "one_scale_for_both",
            "The width and the height may change by different factors, so x and y each need one.",
            make_box_scaler(lambda old, new: new[0] / old[0]),
            make_box_scaler(lambda old, new: new[1] / old[1]),
        ),
        Mistake(
            "factors_out_of_order",
            "A box's four numbers run x, y, x, y, and the factors must too.",
            make_box_scaler(lambda old, new: np.repeat(new / old, 2)),
        ),
        make_rounded_mistake(resize_by_interpolation),
        make_no_boxes_mistake(resize_by_interpolation),
        ONE_BOX_ASSUMED,
    ],
    hints=[
        "An edge halfway across the old image is halfway across the new one.",
        "Find one factor for x and one for y. An (N, 4) array times four numbers scales each column.",
    ],
)

# --- crop_boxes and visible_share


def generate_boxes_and_windows(rng: Generator) -> Iterator[tuple[Array, Array]]:
    window = np.array([4, 1, 9, 7])
    yield to_box_array([[0, 0, 2, 2], [rng.integers(1, 4), 3, 6, 5]]), window
    yield to_box_array([[7, 5, 11, 9], [5, 0, 7, 3], [5, 2, 6, 4]]), window
    # Adjacent to each side and beyond a corner; then thin overlaps and a box enclosing the window.
    outside_boxes = [[2, 2, 4, 4], [9, 2, 11, 4], [5, 0, 7, 1], [5, 7, 7, 9], [10, 8, 12, 9]]
    yield to_box_array(outside_boxes), window
    yield to_box_array([[1, 0, 3, 0.5], [8.75, 2, 12, 3], [5, 0, 7, 1.25], [2, 0, 12, 9]]), window
    yield np.vstack([sample_boxes(rng, 20, 12, 4), [3, 9, 5, 19]]), np.array([1.5, 4.25, 8, 17.5])
    yield np.vstack([sample_boxes(rng, 12, 20, 3) - 2, [-1, -1, 9, 3]]), np.array([0, 0, 16, 8])
    yield to_box_array([]), window


def generate_crop_boxes_cases(rng: Generator) -> Iterator[Call]:
    for boxes, window in generate_boxes_and_windows(rng):
        yield call(boxes=boxes, labels=rng.permutation(9)[: len(boxes)] + 10, window=window)


def compute_window_offset(window: Array) -> Array:
    """Return the window's top left corner as `[x0, y0, x0, y0]`, to subtract from boxes."""
    return np.tile(window[:2], 2)


def crop_by_grid_cells(boxes: Array, labels: Array, window: Array) -> ArrayPair:
    cells = [intersect_grid_cells(box, window) for box in boxes]
    rows = [[min(x), min(y), max(x) + 1, max(y) + 1] for x, y in cells if x and y]
    clipped = to_box_array(rows) / 4
    return clipped - compute_window_offset(window), labels[[bool(x and y) for x, y in cells]]


def make_box_crop(
    lower_limit: Callable[[Array], Any] = lambda window: 0,
    upper_limit: Callable[[Array], Any] = lambda window: window[2:] - window[:2],
    should_keep: Callable[[Array], Any] = lambda sizes: (sizes > 0).all(axis=1),
) -> Answer:
    """Translate the boxes, clip their corners to the two limits, and filter them by size."""

    def answer(boxes: Array, labels: Array, window: Array) -> ArrayPair:
        translated = boxes.reshape(-1, 2, 2) - window[:2]
        corners = np.clip(translated, lower_limit(window), upper_limit(window))
        keep_mask = should_keep(corners[:, 1] - corners[:, 0])
        return to_box_array(corners[keep_mask]), labels[keep_mask]

    return answer


def crop_without_clipping(boxes: Array, labels: Array, window: Array) -> ArrayPair:
    kept_indices = crop_by_grid_cells(boxes, np.arange(len(boxes)), window)[1]
    return boxes[kept_indices] - compute_window_offset(window), labels[kept_indices]


def crop_by_signed_area(boxes: Array, labels: Array, window: Array) -> ArrayPair:
    clipped = np.hstack([np.maximum(boxes, window)[:, :2], np.minimum(boxes, window)[:, 2:]])
    keep_mask = compute_area(clipped.T) > 0
    return clipped[keep_mask] - compute_window_offset(window), labels[keep_mask]


def crop_dropping_partial_boxes(boxes: Array, labels: Array, window: Array) -> ArrayPair:
    fully_visible = compute_visibility(boxes, window) == 1
    return crop_by_grid_cells(boxes[fully_visible], labels[fully_visible], window)


def crop_without_translation(boxes: Array, labels: Array, window: Array) -> ArrayPair:
    boxes, labels = crop_by_grid_cells(boxes, labels, window)
    return boxes + compute_window_offset(window), labels


CROP_BOXES = Exact(
    name="crop_boxes",
    points=3,
    returns=[BOXES_WITHOUT_OVERLAY, returns.array("labels", "integer")],
    cases=generate_crop_boxes_cases,
    right=[crop_by_grid_cells, make_box_crop()],
    mistakes=[
        Mistake(
            "left_hanging",
            "A box hangs over the border of the crop, and so claims pixels that are gone. Clip all "
            "four sides. Once the boxes have moved, the limits are 0 and the window's size.",
            crop_without_clipping,
            make_box_crop(lower_limit=lambda window: -np.inf, upper_limit=lambda window: np.inf),
            make_box_crop(upper_limit=lambda window: np.inf),
            make_box_crop(upper_limit=lambda window: window[2:]),
        ),
        Mistake(
            "labels_left_behind",
            "Boxes were dropped but their labels were not, so later boxes now have the wrong names. "
            "Whatever selects the boxes must select the labels.",
            lambda boxes, labels, window: (crop_by_grid_cells(boxes, labels, window)[0], labels),
        ),
        Mistake(
            "empty_boxes_kept",
            "A box with no area is still there. To stay, it needs both a width and a height above "
            "0 after clipping.",
            make_box_crop(should_keep=lambda sizes: (sizes >= 0).all(axis=1)),
            make_box_crop(should_keep=lambda sizes: (sizes > 0).any(axis=1)),
        ),
        Mistake(
            "two_negatives",
            "A box beyond the window's corner was kept. Its width and height both came out "
            "negative, which makes a positive area. Test the two separately.",
            crop_by_signed_area,
        ),
        Mistake(
            "not_moved",
            "The boxes are still measured from the corner of the whole image. In the crop, the "
            "window's top left corner is (0, 0).",
            crop_without_translation,
        ),
        Mistake(
            "cut_boxes_dropped",
            "A box that is partly inside the window was dropped. Keep what is left, however little.",
            crop_dropping_partial_boxes,
            make_box_crop(should_keep=lambda sizes: (sizes >= 1).all(axis=1)),
        ),
        Mistake(
            "wrong_limits",
            "The far sides were clipped in the wrong place. x may reach the window's width, and y "
            "its height. These are edges, so there is no 1 to take off.",
            make_box_crop(upper_limit=lambda window: window[2:] - window[:2] - 1),
            make_box_crop(upper_limit=lambda window: (window[2:] - window[:2])[::-1]),
        ),
        make_no_boxes_mistake(crop_by_grid_cells),
    ],
    hints=[
        "There are three steps: move, clip and filter. Do them by hand for the boxes in the picture.",
        "`np.clip` takes four lower and four upper limits, one for each column. What does it make "
        "of a box that is wholly outside?",
        "Build one boolean array, true where a clipped box has both width and height, and index "
        "both the boxes and the labels with it.",
    ],
)


def make_per_box_metric(metric: Callable[[Array, Array], float]) -> Answer:
    return lambda boxes, window: np.array([metric(box, window) for box in boxes])


compute_visibility = make_per_box_metric(
    lambda box, window: compute_intersection_area(box, window) / compute_area(box)
)

VISIBLE_SHARE = Exact(
    name="visible_share",
    returns=[returns.array("visibility", "float", tolerance=1e-4)],
    cases=lambda rng: [
        call(boxes=boxes, window=window) for boxes, window in generate_boxes_and_windows(rng)
    ],
    right=[
        compute_visibility,
        make_per_box_metric(
            lambda box, window: (
                compute_signed_overlap(box, window).clip(0).prod() / compute_area(box)
            )
        ),
    ],
    mistakes=[
        Mistake(
            "wrong_whole",
            "Divide by the box's own area. A small box that is wholly inside a large window has "
            "visibility 1, though its IoU with the window is low.",
            lambda boxes, window: compute_iou(boxes, window[None])[:, 0],
            make_per_box_metric(
                lambda box, window: compute_intersection_area(box, window) / compute_area(window)
            ),
        ),
        Mistake(
            "gap_counted_as_overlap",
            GAP_ADVICE,
            make_per_box_metric(
                lambda box, window: compute_signed_overlap(box, window).prod() / compute_area(box)
            ),
            make_per_box_metric(
                lambda box, window: (
                    max(compute_signed_overlap(box, window).prod(), 0) / compute_area(box)
                )
            ),
        ),
        Mistake(
            "hidden_boxes_dropped",
            "Every box needs a number, or the result cannot be lined up with the boxes. One that "
            "is outside the window gets 0.",
            lambda *args: compute_visibility(*args)[compute_visibility(*args) > 0],
        ),
        Mistake(
            "area_not_share",
            "That is the visible area. Visibility is a share, from 0 to 1, of the whole box.",
            make_per_box_metric(compute_intersection_area),
        ),
        Mistake(
            "share_lost",
            "That is the share outside the window.",
            lambda *args: 1 - compute_visibility(*args),
        ),
        ONE_BOX_ASSUMED,
    ],
    hints=[
        "You need two areas for each box: before clipping it to the window, and after.",
        "Clip as you did in `crop_boxes`, but drop nothing. A box outside is left with area 0.",
    ],
)

# --- window_around_object


def render_scene(rng: Generator, shape: tuple[int, ...], boxes: Array) -> Array:
    """Render bright objects on a dim, textured background, so that figures show the transform."""
    image = rng.uniform(0.2, 0.4, shape)
    for x0, y0, x1, y1 in np.hstack([boxes[:, :2], np.ceil(boxes[:, 2:])]).astype(int):
        image[y0:y1, x0:x1] += 0.55
    return image.clip(0, 0.95)


def generate_window_around_object_cases(rng: Generator) -> Iterator[Call]:
    x = int(rng.integers(4, 6))
    for shape, box, size, repeats in (
        ((9, 12), [x, 3, x + 2, 6], 5, 2000),
        # Near opposite corners, where the image bounds also constrain the window.
        ((9, 13, 3), [1, 6, 3, 8], 6, 500),
        ((13, 9), [6, 2, 7, 3], 6, 500),
        ((12, 15), [x + 0.75, 4.75, x + 2.25, 6.25], 5, 300),
        # Exactly one window is valid.
        ((6, 9, 3), [x - 1, 1, x + 3, 5], 4, 20),
        ((5, 5), [1, 2, 3, 3], 5, 20),
    ):
        image = render_scene(rng, shape, to_box_array(box))
        yield repeated(rng, repeats, image=image, box=to_box_array(box)[0], size=size)


def list_valid_starts(image: Array, box: Array, size: int) -> list[list[int]]:
    """Return every valid left edge, and every valid top edge, of the window."""
    axes = zip(image.shape[1::-1], *box.reshape(2, 2).tolist(), strict=True)
    return [
        [start for start in range(length - size + 1) if box_max - size <= start <= box_min]
        for length, box_min, box_max in axes
    ]


def build_window_distributions(case: Call) -> dict[str, Integers]:
    lefts, tops = list_valid_starts(case.args["image"], case.args["box"], case.args["size"])
    return {"left edge": Integers(lefts[0], lefts[-1]), "top edge": Integers(tops[0], tops[-1])}


WINDOW = replace(BOXES, name="window", dtype="number", lists=True)


def decode_window_position(case: Call, window: Array) -> dict[str, float]:
    """Return the window's left and top edges. Raise a `Fault` if it violates a constraint."""
    WINDOW.require_shape(window, (4,))
    image, box, size = case.args["image"], case.args["box"], case.args["size"]
    start, end = window.astype(float).reshape(2, 2)
    for violations, headline, mistake in (
        (window % 1 != 0, "is not on whole pixels", "fractional_window"),
        (abs(end - start - size) > 1e-4, f"is not {size} wide and {size} high", "wrong_size"),
        ((start < 0) | (end > image.shape[1::-1]), "reaches outside the image", "outside_image"),
        ((start > box[:2]) | (end < box[2:]), "does not hold the whole box", "object_cut"),
    ):
        if violations.any():
            raise Fault(
                f"The window {headline}.", [("yours", str(window.tolist()))], mistake=mistake
            )
    return {"left edge": start[0], "top edge": start[1]}


def make_window_sampler(sample_start: Callable[[float, float, int, int, Generator], Any]) -> Answer:
    """Position each axis with `sample_start(box_min, box_max, size, length, rng)`."""

    def answer(image: Array, box: Array, size: int, rng: Generator) -> list[Any]:
        x0, y0, x1, y1 = box.tolist()
        x = sample_start(x0, x1, size, image.shape[1], rng)
        y = sample_start(y0, y1, size, image.shape[0], rng)
        return [x, y, x + size, y + size]

    return answer


def make_bounded_window_sampler(sample_start: Callable[[int, int, Generator], Any]) -> Answer:
    """Position each axis with `sample_start(low, high, rng)`, given the correct inclusive bounds."""
    return make_window_sampler(
        lambda box_min, box_max, size, length, rng: sample_start(
            max(ceil(box_max) - size, 0), min(int(box_min), length - size), rng
        )
    )


def sample_start_by_rejection(
    box_min: float, box_max: float, size: int, length: int, rng: Generator
) -> int:
    while True:
        start = int(rng.random() * (length - size + 1))
        if start <= box_min and box_max <= start + size:
            return start


def sample_start_ignoring_image(
    box_min: float, box_max: float, size: int, length: int, rng: Generator
) -> int:
    return int(rng.integers(ceil(box_max) - size, int(box_min) + 1))


def sample_window_with_one_draw(image: Array, box: Array, size: int, rng: Generator) -> list[int]:
    fraction = rng.random()
    x, y = (
        choices[int(fraction * len(choices))] for choices in list_valid_starts(image, box, size)
    )
    return [x, y, x + size, y + size]


def sample_window_for_grey_only(image: Array, box: Array, size: int, rng: Generator) -> list[int]:
    _height, _width = image.shape
    return sample_window_uniformly(image, box, size, rng)


sample_window_uniformly = make_bounded_window_sampler(
    lambda low, high, rng: rng.integers(low, high + 1)
)

WINDOW_AROUND_OBJECT = Sampled(
    name="window_around_object",
    points=3,
    returns=[WINDOW],
    cases=generate_window_around_object_cases,
    draws=build_window_distributions,
    decode=decode_window_position,
    right=[
        make_window_sampler(sample_start_by_rejection),
        lambda *args: np.array(sample_window_uniformly(*args), np.float32),
    ],
    mistakes=[
        Mistake(
            "outside_image",
            "The image limits the window too: it cannot start before 0, or end beyond the width in "
            "x or the height in y.",
            make_window_sampler(sample_start_ignoring_image),
        ),
        Mistake(
            "object_cut",
            "The window must start at or before the box's near side, and end at or after its far "
            "side. Where a side has a fraction, round it outwards; `int` and `round` may not.",
            make_window_sampler(
                lambda box_min, box_max, size, length, rng: rng.integers(length - size + 1)
            ),
            make_window_sampler(
                lambda box_min, box_max, *rest: sample_start_by_rejection(
                    box_min, int(box_max), *rest
                )
            ),
        ),
        Mistake(
            "wrong_range",
            "Some windows that would do are never chosen. `rng.integers(low, high)` stops before "
            "`high`, and fails when the two are equal. Borders may touch, and x is limited by the "
            "width and y by the height.",
            make_bounded_window_sampler(lambda low, high, rng: rng.integers(low, high)),
            make_bounded_window_sampler(
                lambda low, high, rng: rng.integers(low, max(high, low + 1))
            ),
            raises="low >= high|high <= 0",
        ),
        Mistake(
            "uneven",
            "Some windows come up too often. Pushing a stray window back inside piles them up at "
            "the border, and rounding a float gives each end half a share. Find the allowed range "
            "first, and draw an integer from it.",
            make_window_sampler(
                lambda *args: min(max(sample_start_ignoring_image(*args), 0), args[3] - args[2])
            ),
            make_bounded_window_sampler(lambda low, high, rng: round(rng.uniform(low, high))),
        ),
        Mistake(
            "fractional_window",
            "A crop is a slice, so its window needs whole numbers. `rng.integers` draws those.",
            make_bounded_window_sampler(lambda low, high, rng: rng.uniform(low, high)),
        ),
        Mistake(
            "wrong_size",
            "The window is an edge box, `[x0, y0, x1, y1]`: each far side is `size` beyond its "
            "near side.",
            lambda *args: np.array(sample_window_uniformly(*args)) - MAX_CORNER_OFFSET,
            lambda image, box, size, rng: [
                *sample_window_uniformly(image, box, size, rng)[:2],
                size,
                size,
            ],
        ),
        Mistake(
            "same_every_call",
            "If the object is always in the same place, the detector learns to look only there. "
            "Draw the position from `rng`, not from a generator seeded inside the function.",
            make_bounded_window_sampler(lambda low, high, rng: (low + high) // 2),
            lambda image, box, size, rng: sample_window_uniformly(
                image, box, size, np.random.default_rng(0)
            ),
        ),
        Mistake(
            "linked_draws",
            "The window moves along a diagonal. Give x and y a draw each.",
            sample_window_with_one_draw,
        ),
        common.ignores_rng(
            make_bounded_window_sampler(lambda low, high, rng: np.random.randint(low, high + 1))
        ),
        common.fixed_axes(sample_window_for_grey_only),
    ],
    hints=[
        "Treat x and y separately. What is the furthest left the window can start? The furthest "
        "right? Each has two limits, one from the box and one from the image.",
        "It must start no earlier than 0 or `x1 - size`, and no later than `x0` or `width - size`. "
        "`np.ceil` and `np.floor` deal with fractions.",
        "Another way: draw any window inside the image, and draw again until one holds the box.",
    ],
)

# --- affine_boxes


def build_rotation_matrix(x: float, y: float, degrees: float) -> Array:
    """Return the matrix of an anticlockwise rotation about (x, y)."""
    rotation = np.exp(-1j * np.radians(degrees))
    translation = complex(x, y) * (1 - rotation)
    return np.array(
        [
            [rotation.real, -rotation.imag, translation.real],
            [rotation.imag, rotation.real, translation.imag],
            [0, 0, 1],
        ]
    )


def generate_affine_boxes_cases(rng: Generator) -> Iterator[Call]:
    shear = np.array([[1.0, -1, rng.integers(5, 8)], [0, 1, 0], [0, 0, 1]])
    yield call(boxes=to_box_array([1, 2, 4, 4]), matrix=shear)
    yield call(
        boxes=to_box_array([2, 1, 5, 3]), matrix=np.array([[0, 1, 0], [-1, 0, 10], [0, 0, 1]])
    )
    # In each quadrant of the angle, different corners determine the box's extent.
    for quadrant, count in enumerate((2, 3, 4, 5, 0)):
        degrees = 90 * quadrant + rng.uniform(20, 70)
        matrix = build_rotation_matrix(0, 0, degrees) @ np.diag([1.5, 0.75, 1])
        matrix[:2, 2] = rng.uniform(-6, -2, 2)
        yield call(boxes=sample_boxes(rng, 10, 14, count), matrix=matrix.round(2))


def warp_boxes_by_half_sizes(boxes: Array, matrix: Array) -> Array:
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ matrix[:2, :2].T + matrix[:2, 2]
    half_sizes = (boxes[:, 2:] - boxes[:, :2]) / 2 @ abs(matrix[:2, :2]).T
    return np.hstack([centres - half_sizes, centres + half_sizes])


def warp_two_corners(boxes: Array, matrix: Array) -> Array:
    return boxes.reshape(-1, 2, 2) @ matrix[:2, :2].T + matrix[:2, 2]


def warp_centres_only(boxes: Array, matrix: Array) -> Array:
    centres = warp_two_corners(boxes, matrix).mean(axis=1)
    half_sizes = (boxes[:, 2:] - boxes[:, :2]) / 2
    return np.hstack([centres - half_sizes, centres + half_sizes])


AFFINE_BOXES = Exact(
    name="affine_boxes",
    points=3,
    returns=[BOXES_WITHOUT_OVERLAY],
    cases=generate_affine_boxes_cases,
    right=[
        warp_boxes_by_half_sizes,
        lambda *args: warp_boxes_by_half_sizes(*args).astype(np.float32),
    ],
    mistakes=[
        Mistake(
            "two_corners",
            "Only the top left and bottom right corners were moved. After a turn or a shear, either "
            "of the other two may stick out further.",
            lambda *args: to_box_array(warp_two_corners(*args)),
            lambda *args: to_box_array(np.sort(warp_two_corners(*args), axis=1)),
        ),
        Mistake(
            "matrix_inverted",
            "The boxes went backwards. The inverse is for looking up pixels; a corner is a point, "
            "and the matrix moves it as it is.",
            lambda boxes, matrix: warp_boxes_by_half_sizes(boxes, np.linalg.inv(matrix)),
        ),
        Mistake(
            "matrix_transposed",
            "`matrix @ point` takes the point as a column. With points as rows, the same product "
            "is `points @ matrix.T`.",
            lambda boxes, matrix: warp_boxes_by_half_sizes(boxes, matrix.T),
        ),
        Mistake(
            "shift_lost",
            "The matrix's last column, the shift, had no effect. It is multiplied by the 1 in "
            "`(x, y, 1)`.",
            lambda boxes, matrix: warp_boxes_by_half_sizes(boxes, matrix * [1, 1, 0]),
        ),
        Mistake(
            "axes_swapped",
            "The matrix was given (y, x, 1). It takes x first, as a box does.",
            lambda boxes, matrix: warp_boxes_by_half_sizes(boxes, matrix[[1, 0, 2]][:, [1, 0, 2]]),
        ),
        Mistake(
            "size_kept",
            "The centre moved, but the box kept its size. A warp changes how far the corners reach.",
            warp_centres_only,
        ),
        Mistake(
            "clipped",
            "Leave negative coordinates as they are. Clipping is a later step, which needs the "
            "whole box to work out its visibility.",
            lambda *args: warp_boxes_by_half_sizes(*args).clip(0),
        ),
        make_no_boxes_mistake(warp_boxes_by_half_sizes),
        ONE_BOX_ASSUMED,
    ],
    hints=[
        "Move the example's corners by hand. Which ones give the new left and right edges?",
        "For each box, put all four corners through the matrix as (x, y, 1). Then take the smallest "
        "and largest x and y.",
    ],
)

# --- turn_with_boxes


def generate_turn_with_boxes_cases(rng: Generator) -> Iterator[Call]:
    for shape, boxes, degrees in (
        ((6, 10), to_box_array([rng.integers(1, 3), 1, 5, 3]), 90),
        (
            (11, 6, 3),
            to_box_array([[0, 0, 2, 3], [2.5, 7, 6, 11]]),
            round(rng.uniform(-70, -50), 1),
        ),
        ((7, 7), sample_boxes(rng, 7, 7, 4), int(rng.integers(200, 240))),
        ((7, 10), to_box_array([]), 20),
    ):
        image = render_scene(rng, shape, boxes)
        if degrees == 90:
            # Samples fall exactly on the outermost pixels, where libraries round differently.
            image[[0, -1]] = image[:, [0, -1]] = 0
        yield call(image=image, boxes=boxes, degrees=degrees)


PADDING_PIXELS = 20


@cache
def build_padding_matrix(length: int, fill: Any) -> Array:
    """Return a one-hot row per index of a padded axis, which selects that index's source pixel."""
    return np.pad(np.eye(length), [(PADDING_PIXELS, PADDING_PIXELS), (0, 0)], fill)


def warp_bilinear(
    image: Array, matrix: Array, fill: str = "constant", margin: float = np.inf
) -> Array:
    """Warp with `np.pad` mode `fill`. Samples over `margin` beyond the outermost centres are 0."""
    height, width = image.shape[:2]
    rows, columns = np.indices((height, width)).reshape(2, -1) + 0.5
    x, y, _ = np.linalg.solve(matrix, [columns, rows, np.ones_like(rows)]) - 0.5

    def compute_weights(coordinates: Array, length: int) -> Array:
        indices = np.arange(-PADDING_PIXELS, length + PADDING_PIXELS)
        tent = (1 - abs(coordinates[:, None] - indices)).clip(0)
        in_bounds = (-margin <= coordinates) & (coordinates <= length - 1 + margin)
        return tent @ build_padding_matrix(length, fill) * in_bounds[:, None]

    y_weights, x_weights = compute_weights(y, height), compute_weights(x, width)
    return np.einsum("pr,pc,rc...->p...", y_weights, x_weights, image).reshape(image.shape)


MatrixBuilder = Callable[[int, int, float], Array]


def build_centred_rotation(height: int, width: int, degrees: float) -> Array:
    return build_rotation_matrix(width / 2, height / 2, degrees)


def make_rotation(
    build_box_matrix: MatrixBuilder = build_centred_rotation,
    build_image_matrix: MatrixBuilder | None = None,
    **border_options: Any,
) -> Answer:
    """Rotate by a matrix built from (height, width, degrees). The image's defaults to the boxes'."""

    def answer(image: Array, boxes: Array, degrees: float) -> ArrayPair:
        args = image.shape[0], image.shape[1], degrees
        image_matrix = (build_image_matrix or build_box_matrix)(*args)
        pixels = warp_bilinear(image, image_matrix, **border_options)
        return pixels, warp_boxes_by_half_sizes(boxes, build_box_matrix(*args))

    return answer


def make_matrix_mistake(name: str, advice: str, build_matrix: MatrixBuilder) -> Mistake:
    """Apply a wrong matrix to image and boxes or, as if a library rotated the image, to boxes only."""
    return Mistake(
        name,
        advice,
        make_rotation(build_matrix),
        make_rotation(build_matrix, build_centred_rotation),
    )


def build_clockwise_rotation(height: int, width: int, degrees: float) -> Array:
    return build_centred_rotation(height, width, -degrees)


def rotate_and_clip(image: Array, boxes: Array, degrees: float) -> ArrayPair:
    image, boxes = make_rotation()(image, boxes, degrees)
    return image, boxes.clip(0, np.tile(image.shape[1::-1], 2))


TURN_WITH_BOXES = Exact(
    name="turn_with_boxes",
    points=3,
    needs=["affine_boxes"],
    returns=[returns.image(tolerance=1e-4), BOXES],
    cases=generate_turn_with_boxes_cases,
    right=[make_rotation(), make_rotation(margin=0)],
    # SciPy's "constant" cuts off at the outermost pixels' centres, and Pillow at their edges.
    other_oracles=[make_rotation(margin=0), make_rotation(fill="edge", margin=0.5)],
    mistakes=[
        Mistake(
            "opposite_turns",
            "The pixels turned one way and the boxes the other. Functions disagree on which way a "
            "positive angle goes, so give one matrix, as it is, to both `warp` and `affine_boxes`.",
            make_rotation(build_clockwise_rotation, build_centred_rotation),
            make_rotation(build_centred_rotation, build_clockwise_rotation),
        ),
        Mistake(
            "clockwise",
            "Everything turned clockwise. With y pointing down, a maths book's matrix turns the "
            "other way. The first column of yours is where (1, 0) goes.",
            make_rotation(build_clockwise_rotation),
        ),
        make_matrix_mistake(
            "pixel_centre_matrix",
            "The pivot is half a pixel out. `(width - 1) / 2` is the centre in pixel indices, but "
            "boxes and `warp` use edge coordinates, which run from 0 to `width`.",
            lambda h, w, degrees: build_rotation_matrix((w - 1) / 2, (h - 1) / 2, degrees),
        ),
        make_matrix_mistake(
            "turned_about_corner",
            "This swings round the top left corner, and off the canvas. Shift the centre to (0, 0), "
            "turn, and shift it back.",
            lambda h, w, degrees: build_rotation_matrix(0, 0, degrees),
        ),
        Mistake(
            "shifts_reversed",
            "The two shifts have traded places. In a product of matrices, the rightmost acts first, "
            "and that one must bring the centre to (0, 0).",
            make_rotation(lambda h, w, degrees: build_rotation_matrix(-w / 2, -h / 2, degrees)),
        ),
        Mistake(
            "wrong_centre",
            "The pivot is not the image's centre. Its x is half the width and its y half the height, "
            "and `//` would lose the half of an odd size.",
            make_rotation(lambda h, w, degrees: build_rotation_matrix(h / 2, w / 2, degrees)),
            make_rotation(lambda h, w, degrees: build_rotation_matrix(w // 2, h // 2, degrees)),
        ),
        Mistake(
            "degrees_as_radians",
            "`np.cos` and `np.sin` take radians. Convert the angle with `np.radians`.",
            make_rotation(lambda h, w, degrees: build_centred_rotation(h, w, np.degrees(degrees))),
        ),
        Mistake(
            "fill_copies_objects",
            "The gaps were filled from the image itself. That can copy an object, or smear one, "
            "where there is no box, and the detector is taught to ignore it. The fill "
            '`"constant"` gives zeros.',
            *(make_rotation(fill=fill) for fill in ("symmetric", "wrap", "edge")),
        ),
        Mistake(
            "clipped",
            "Leave the boxes unclipped here, so that their visibility can be measured afterwards.",
            rotate_and_clip,
        ),
        common.FIXED_AXES,
    ],
    hints=[
        "Build one matrix, and hand it to both `warp` and `affine_boxes`.",
        "It is a product of three: a shift that brings (width / 2, height / 2) to (0, 0), the turn, "
        "and the shift back. The first to act goes on the right.",
        "The turn's rows are [cos, sin, 0], [-sin, cos, 0] and [0, 0, 1], with the angle in radians.",
    ],
)

PREDICT_DISC_AREA = Prediction(
    name="predict_disc_area",
    right=[32, 5.66**2, 5.7**2],
    tolerance=0.5,
    mistakes=[
        Mistake(
            "taken_to_be_tight",
            "That is the box the disc deserves. But your function never sees the disc: it turns "
            "the four corners of the square.",
            16,
        ),
        Mistake(
            "one_side_grown",
            "You have found how much a side grows. Both the width and the height do.",
            16 * 2**0.5,
            4 * 2**0.5,
        ),
        Mistake(
            "sides_doubled",
            "The new side is the old square's diagonal, which is less than two of its sides.",
            64,
        ),
    ],
    hints=[
        "Sketch the square standing on one corner, and draw an upright box around it.",
        "The new box is as wide, and as high, as the diagonal of a square of side 4.",
    ],
)

QUIZ = quiz(
    "quiz_detection",
    Question(
        "c",
        a="VOC counts pixels, and there are now half as many each way.",
        b="COCO's corner and size are both measured in pixels, so all four numbers halve.",
        section="1. Three ways to write a box",
    ),
    Question(
        "a",
        b="Those are the wrong way round. An IoU of 1 needs two identical boxes.",
        c="Visibility divides by the box's own area, and none of the box is lost.",
        section="3. Resizing and cropping",
    ),
    Question(
        "b",
        a="That is the risk of a low threshold. A high one removes the slivers, and much else.",
        c="Clipping deals with that, whatever the threshold.",
        section="3. Resizing and cropping",
    ),
    Question(
        "c",
        a="The pixels come back, but the second turn starts from the grown box. Multiplying the "
        "two matrices first, and moving the box once, would avoid that.",
        b="That is the area after one turn. The result is another upright square, turned again.",
        section="6. Why a turned box grows",
    ),
    hints=[
        "For question 2, write down what each measure divides by.",
        "For question 4, remember that the second turn knows only the four numbers from the first.",
    ],
)

EXERCISES = [
    PREDICT_MISREAD_BOX,
    BOXES_FROM_FORMAT,
    HFLIP_COCO,
    BOX_IOU,
    RESIZE_BOXES,
    CROP_BOXES,
    VISIBLE_SHARE,
    WINDOW_AROUND_OBJECT,
    AFFINE_BOXES,
    TURN_WITH_BOXES,
    PREDICT_DISC_AREA,
    QUIZ,
]
