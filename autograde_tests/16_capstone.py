"""Checks for lesson 16: the capstone. `tree_policy` is the course's one check that trains."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.random import Generator

from augcourse.checking.kit import (
    IGNORE,
    Answer,
    Array,
    Call,
    Exact,
    Fault,
    Mistake,
    Prediction,
    Question,
    Sampled,
    Trained,
    Uniform,
    call,
    common,
    inputs,
    quiz,
    returns,
    wording,
)

SAMPLE_PARTS = [returns.image("uint8"), returns.edges(1e-4), returns.classes()]


def create_sample(rng: Generator, height: int, width: int, box_count: int) -> dict[str, Array]:
    """An image, `box_count` asymmetrically placed boxes, and a mask of distinct values."""
    starts = rng.choice([0.25, 0.5, 0.75], (box_count, 2))
    ends = [width, height] - rng.choice([0, 1], (box_count, 2))
    mask = rng.permutation(height * width).reshape(height, width) * 3
    mask[mask == 3] = IGNORE
    return {
        "image": inputs.uint8_image(rng, (height, width, 3)),
        "boxes": np.hstack([starts, ends]),
        "mask": mask.astype(np.uint8),
    }


def make_altered_answer(base_answer: Answer, index: int, compute_part: Answer) -> Answer:
    """`base_answer`, with the result at `index` replaced by `compute_part(*args)`."""

    def answer(*args: Any) -> list[Any]:
        results = list(base_answer(*args))
        results[index] = compute_part(*args)
        return results

    return answer


# --- cut_window


def generate_cut_window_cases(rng: Generator) -> Iterator[Call]:
    # Relative to the first window: outside, inside, touching a side, overhanging, touching the top.
    boxes = np.array([[0, 0, 1, 1], [3, 1.5, 4, 3], [0, 1, 2, 3], [1, 0, 7, 5], [3, 0, 5, 1]])
    boxes = np.vstack([boxes, [5.5, 3.75, 7, 5]])
    for box_count, window in (
        (2, (2, 1, 6, 4)),
        (6, (2, 1, 6, 4)),
        (6, (1, 2, 3, 5)),
        (6, (0, 0, 7, 5)),
        (1, (2, 1, 5, 3)),
        (0, (1, 0, 4, 2)),
    ):
        sample = create_sample(rng, 5, 7, 0)
        labels = rng.choice(np.arange(1, 20), box_count, replace=False)
        yield call(
            image=sample["image"],
            boxes=boxes[:box_count],
            labels=labels,
            mask=sample["mask"],
            window=window,
        )


def make_crop_answer(
    swap_axes: bool = False,
    select_labels: Answer = lambda labels, kept_indices: labels[kept_indices],
    min_size: float = 1e-9,
    reduce_sides: Answer = min,
) -> Answer:
    """An answer that keeps a box if `reduce_sides(width, height) >= min_size` after clipping."""

    def answer(image: Array, boxes: Array, labels: Array, mask: Array, window: Any) -> Any:
        x0, y0, x1, y1 = window
        rows, columns = (slice(y0, y1), slice(x0, x1))[:: -1 if swap_axes else 1]
        kept_indices, kept_boxes = [], []
        for index, (left, top, right, bottom) in enumerate(boxes):
            left, right = (min(max(x, x0), x1) - x0 for x in (left, right))
            top, bottom = (min(max(y, y0), y1) - y0 for y in (top, bottom))
            if reduce_sides(right - left, bottom - top) >= min_size:
                kept_indices.append(index)
                kept_boxes.append([left, top, right, bottom])
        cropped_boxes = np.array(kept_boxes, float).reshape(-1, 4)
        return (
            image[rows, columns],
            cropped_boxes,
            select_labels(labels, kept_indices),
            mask[rows, columns],
        )

    return answer


def truncate_labels(labels: Array, kept_indices: list[int]) -> Array:
    return labels[: len(kept_indices)]


class IntegerLabels(returns.Part):
    """Requires an integer dtype even when empty, or concatenation would promote labels to float."""

    def read(self, value: Any) -> Array:
        if isinstance(value, np.ndarray) and not value.size and value.dtype.kind not in "iu":
            headline = f"The labels should hold integers, but yours has dtype {value.dtype}."
            raise Fault(headline, mistake="empty_labels_not_integers", kind="dtype")
        return super().read(value)


CUT_WINDOW = Exact(
    name="cut_window",
    points=2,
    returns=[
        *SAMPLE_PARTS[:2],
        IntegerLabels("labels", "array", "integer", lists=True),
        SAMPLE_PARTS[2],
    ],
    cases=generate_cut_window_cases,
    right=[
        make_crop_answer(),
        make_altered_answer(
            make_crop_answer(), 1, lambda *args: np.float32(make_crop_answer()(*args)[1])
        ),
    ],
    mistakes=[
        Mistake(
            "rows_for_columns",
            "The pixels come from the wrong place. A window gives x first, but an array's first "
            "index is the row, which is y. Audit again once that is mended.",
            make_crop_answer(swap_axes=True),
            make_crop_answer(swap_axes=True, select_labels=truncate_labels),
        ),
        Mistake(
            "labels_cut_short",
            "There is a label for each box, but not its own. The boxes that were dropped need not "
            "be the last ones.",
            make_crop_answer(select_labels=truncate_labels),
        ),
        Mistake(
            "labels_all_kept",
            "A box that is dropped must take its label with it.",
            make_crop_answer(select_labels=lambda labels, kept_indices: labels),
        ),
        Mistake(
            "mask_cut_elsewhere",
            "The image is right, but the mask still has rows and columns confused.",
            make_altered_answer(
                make_crop_answer(), 3, lambda *args: make_crop_answer(swap_axes=True)(*args)[3]
            ),
        ),
        Mistake(
            "empty_boxes_kept",
            "A box with no width or no height left holds nothing, so drop it.",
            make_crop_answer(min_size=0),
        ),
        Mistake(
            "either_side_enough",
            "A box was kept with a width but no height, or the reverse. It needs both, so ask "
            "whether `all` of its sides are positive, not `any`.",
            make_crop_answer(reduce_sides=max),
        ),
        Mistake(
            "empty_boxes_flat",
            "An array made from an empty list has shape (0,), but no boxes is (0, 4). Filter the "
            "array that you have, or reshape the new one.",
            make_altered_answer(
                make_crop_answer(), 1, lambda *args: np.array(make_crop_answer()(*args)[1].tolist())
            ),
        ),
        Mistake(
            "empty_labels_not_integers",
            "An array made from an empty list holds floats, and joining it to other labels would "
            "turn them all to floats. Filter the array that you have, or give a `dtype`.",
            make_crop_answer(
                select_labels=lambda labels, kept_indices: np.array(
                    [labels[index] for index in kept_indices]
                )
            ),
        ),
    ],
    hints=[
        "There are two bugs. One moves the pixels away from the boxes; the other misnames trees.",
        "Which axis does `image[a:b]` cut? And if only box 0 is dropped, which label should go?",
    ],
)

# --- cloud_shadow


def generate_cloud_shadow_cases(rng: Generator) -> Iterator[Call]:
    for window in ((1, 0, 3, 2), (2, 1, 5, 3), (0, 2, 1, 4), (0, 0, 5, 4)):
        yield call(image=inputs.uint8_image(rng, (4, 5, 3)), window=window)


def make_shadow_answer(darken: Answer = lambda image: image >> 1, overshoot: int = 0) -> Answer:
    def answer(image: Array, window: Any) -> Array:
        x0, y0, x1, y1 = window
        y, x = np.indices(image.shape)[:2]
        inside = (x0 <= x) & (x < x1 + overshoot) & (y0 <= y) & (y < y1 + overshoot)
        return np.where(inside, darken(image), image).astype(np.uint8)

    return answer


def darken_in_place(image: Array, window: Any) -> Array:
    shaded = image[:, :]
    shaded[window[1] : window[3], window[0] : window[2]] //= 2
    return shaded


CLOUD_SHADOW = Exact(
    name="cloud_shadow",
    returns=[returns.image("uint8")],
    cases=generate_cloud_shadow_cases,
    right=[make_shadow_answer(), make_shadow_answer(lambda image: image * 0.5)],
    mistakes=[
        Mistake(
            "changed_argument",
            "The tile is loaded once and cut many times, so each shadow would stay on it for good.",
            darken_in_place,
        ),
        Mistake(
            "rows_for_columns",
            "The shadow is in the wrong place. The rows are y, and come first in an index.",
            lambda image, window: make_shadow_answer()(image, np.take(window, [1, 0, 3, 2])),
        ),
        Mistake(
            "one_pixel_too_far",
            "The window is in edge coordinates, so column x1 and row y1 are outside it.",
            make_shadow_answer(overshoot=1),
        ),
        Mistake(
            "rounded_to_nearest",
            "Round down here, as `//` does.",
            make_shadow_answer(lambda image: np.rint(image / 2)),
        ),
    ],
    hints=[
        "The result is right. Look at the image that you passed in, afterwards.",
        "A slice is a second view of the same pixels, even when it takes all of them.",
    ],
)

# --- quarter_turns


def generate_quarter_turns_cases(rng: Generator) -> Iterator[Call]:
    for height, width, box_count in ((3, 5, 1), (6, 4, 3)):
        for rotation_count in (2, 3, 1, 0):
            yield call(**create_sample(rng, height, width, box_count), turns=rotation_count)
    yield call(**create_sample(rng, 3, 4, 0), turns=3)


def rotate_boxes(boxes: Array, widths: list[int], sort_corners: bool = True) -> Array:
    """Apply one 90° rotation, from (x, y) to (y, width - x), for each of `widths`."""
    corners = boxes.reshape(-1, 2, 2)
    for width in widths:
        corners = corners @ [[0, -1], [1, 0]] + [0, width]
    return (np.sort(corners, axis=1) if sort_corners else corners).reshape(-1, 4)


def make_rotation_answer(
    list_widths: Answer = lambda height, width: [width, height, width], sort_corners: bool = True
) -> Answer:
    """An answer that takes the width before each rotation from `list_widths(height, width)`."""

    def answer(image: Array, boxes: Array, mask: Array, rotation_count: int) -> Any:
        rotated_boxes = rotate_boxes(boxes, list_widths(*mask.shape)[:rotation_count], sort_corners)
        return np.rot90(image, rotation_count), rotated_boxes, np.rot90(mask, rotation_count)

    return answer


QUARTER_TURNS = Exact(
    name="quarter_turns",
    returns=SAMPLE_PARTS,
    cases=generate_quarter_turns_cases,
    right=[
        make_rotation_answer(),
        make_altered_answer(
            make_rotation_answer(), 1, lambda *args: np.float32(make_rotation_answer()(*args)[1])
        ),
    ],
    mistakes=[
        Mistake(
            "stale_width",
            "One turn is right, but the next uses a width that the image no longer has. A square "
            "image would hide this.",
            make_rotation_answer(lambda height, width: [width, width, width]),
        ),
        Mistake(
            "width_after_the_turn",
            "Each turn mirrors x in the width that the image has just before that turn. This is "
            "its height, which is also the width afterwards.",
            make_rotation_answer(lambda height, width: [height, width, height]),
            make_rotation_answer(lambda height, width: [height, height, height]),
        ),
        Mistake(
            "pixel_index_formula",
            "The boxes are one pixel out. Edges mirror to W - x, and pixel indices to W - 1 - x.",
            make_rotation_answer(lambda height, width: [width - 1, height - 1, width - 1]),
        ),
        Mistake(
            "corners_out_of_order",
            "Mirroring turns the larger coordinate into the smaller, so the two trade places.",
            make_rotation_answer(sort_corners=False),
        ),
        Mistake(
            "mask_left_behind",
            "The mask must turn with the image.",
            make_altered_answer(
                make_rotation_answer(), 2, lambda image, boxes, mask, rotation_count: mask
            ),
        ),
    ],
    hints=[
        "Try an oblong image with each number of turns. Which go wrong?",
        "Print `image.shape` and `width` each time round the loop.",
    ],
)

# --- pad_to_square


def generate_pad_to_square_cases(rng: Generator) -> Iterator[Call]:
    for shape in ((2, 4, 1), (5, 2, 2), (3, 8, 2), (7, 3, 1), (3, 4, 1), (4, 4, 1), (2, 5, 0)):
        yield call(**create_sample(rng, *shape))


def make_padding_answer(
    mask_fill: int = IGNORE,
    compute_offsets: Answer = lambda x, y: [x, y, x, y],
    leading_extra: int = 0,
    image_fill: int = 0,
) -> Answer:
    """An answer that centres the image. `leading_extra=1` puts an odd pixel above or to the left."""

    def answer(image: Array, boxes: Array, mask: Array) -> Any:
        side = max(mask.shape)
        top, left = (side - np.array(mask.shape) + leading_extra) // 2
        padded_image = np.full((side, side, 3), image_fill, np.uint8)
        padded_mask = np.full((side, side), mask_fill)
        region = np.s_[top : top + len(mask), left : left + mask.shape[1]]
        padded_image[region], padded_mask[region] = image, mask
        return padded_image, boxes + compute_offsets(left, top), padded_mask

    return answer


def shift_by_exact_half(image: Array, boxes: Array, mask: Array) -> Array:
    return boxes + np.tile(max(mask.shape) - np.array(mask.shape[::-1]), 2) / 2


PAD_TO_SQUARE = Exact(
    name="pad_to_square",
    points=2,
    returns=SAMPLE_PARTS,
    cases=generate_pad_to_square_cases,
    right=[
        make_padding_answer(),
        make_altered_answer(
            make_padding_answer(), 2, lambda *args: np.uint8(make_padding_answer()(*args)[2])
        ),
    ],
    mistakes=[
        Mistake(
            "boxes_left_behind",
            "Padding above or to the left moves every pixel, so it must move the boxes too.",
            make_padding_answer(compute_offsets=lambda x, y: 0),
            make_padding_answer(compute_offsets=lambda x, y: 0, mask_fill=0),
        ),
        Mistake(
            "padding_called_ground",
            "The mask says that the black padding is ground, and a model would be trained to "
            "agree. Nobody photographed it, so it should get the ignore value.",
            make_padding_answer(mask_fill=0),
        ),
        Mistake(
            "x_for_y",
            "The boxes moved along the wrong axis. A box is (x0, y0, x1, y1).",
            make_padding_answer(compute_offsets=lambda x, y: [y, x, y, x]),
        ),
        Mistake(
            "one_corner_moved",
            "These boxes are two corners, not a corner and a size, so both corners move.",
            make_padding_answer(compute_offsets=lambda x, y: [x, y, 0, 0]),
        ),
        Mistake(
            "moved_by_halves",
            "The boxes are half a pixel out when the padding is odd. The image moves by whole "
            "pixels, so move the boxes by the same margin: `//`, not `/`.",
            make_altered_answer(make_padding_answer(), 1, shift_by_exact_half),
        ),
        Mistake(
            "odd_pixel_first",
            "When the padding is odd, the extra row goes below, or the extra column on the right.",
            make_padding_answer(leading_extra=1),
        ),
        Mistake(
            "white_padding",
            "The ignore value is for the mask. The image is padded with black.",
            make_padding_answer(image_fill=IGNORE),
        ),
    ],
    hints=[
        'The audit calls one bug a fault. For the other, read "Could not judge" and the contract.',
        "Where does the old top-left pixel end up? And what class does `np.pad` fill with, unless "
        "`constant_values` says otherwise?",
    ],
)

# --- resize_sample


def generate_resize_sample_cases(rng: Generator) -> Iterator[Call]:
    # With odd input sides, no output pixel's centre falls on the edge between two input pixels.
    for sample_args, (height, width) in (
        ((3, 5, 1), (4, 8)),
        ((9, 7, 3), (4, 5)),
        ((5, 3, 0), (3, 7)),
    ):
        yield call(**create_sample(rng, *sample_args), height=height, width=width)


def resize_with_pillow(array: Array, height: int, width: int, method: str) -> Array:
    from PIL import Image

    return np.array(Image.fromarray(array).resize((width, height), Image.Resampling[method]))


def make_resize_answer(
    image_method: str = "BILINEAR",
    mask_method: str = "",
    centre_offset: float = 0.5,
    scale_order: int = 1,
) -> Answer:
    """An answer that resamples with the named Pillow methods; by default it indexes the mask."""

    def answer(image: Array, boxes: Array, mask: Array, height: int, width: int) -> Any:
        y_scale, x_scale = height / mask.shape[0], width / mask.shape[1]
        rows = (np.arange(height) + centre_offset) // y_scale
        columns = (np.arange(width) + centre_offset) // x_scale
        nearest = mask[np.ix_(rows.astype(int), columns.astype(int))]
        return (
            resize_with_pillow(image, height, width, image_method),
            boxes * np.tile([x_scale, y_scale][::scale_order], 2),
            resize_with_pillow(mask, height, width, mask_method) if mask_method else nearest,
        )

    return answer


def resize_mask_aligning_corners(
    image: Array, boxes: Array, mask: Array, height: int, width: int
) -> Array:
    rows, columns = (
        (np.linspace(0, old_size - 1, new_size) + 0.5).astype(int)
        for old_size, new_size in zip(mask.shape, (height, width), strict=True)
    )
    return mask[np.ix_(rows, columns)]


RESIZE_SAMPLE = Exact(
    name="resize_sample",
    returns=[returns.image("uint8", tolerance=1), *SAMPLE_PARTS[1:]],
    cases=generate_resize_sample_cases,
    right=[make_resize_answer(), make_resize_answer(mask_method="NEAREST")],
    mistakes=[
        Mistake(
            "mask_blended",
            "Class numbers are names, and an average of two is some other class. Pillow blends "
            "unless it is told not to.",
            *(
                make_resize_answer(mask_method=method)
                for method in ("BICUBIC", "BILINEAR", "LANCZOS", "BOX")
            ),
        ),
        Mistake(
            "image_not_bilinear",
            "The image was right before. Only the mask should change its kind of sampling.",
            make_resize_answer("NEAREST"),
            make_resize_answer("BICUBIC"),
        ),
        Mistake(
            "mask_sampled_at_corners",
            "Take the class under each new pixel's centre. Sampling at its corner moves the mask "
            "half a pixel from the image.",
            make_resize_answer(centre_offset=1e-9),
        ),
        Mistake(
            "end_centres_aligned",
            "The mask lines up the centres of the first and last pixels, where the image lines up "
            "their outer edges. `ndimage.zoom` does that unless you give it `grid_mode=True`, "
            'with `mode="nearest"`.',
            make_altered_answer(make_resize_answer(), 2, resize_mask_aligning_corners),
        ),
        Mistake(
            "factors_swapped",
            "The x coordinates grow with the width, and the y coordinates with the height.",
            make_resize_answer(scale_order=-1),
        ),
    ],
    hints=[
        "Compare `np.unique` of the mask before and after.",
        "`resize` has a second argument. Lesson 8 says which kind of sampling suits a mask.",
    ],
)

# --- relight


def generate_relight_cases(rng: Generator) -> Iterator[Call]:
    # Gains are multiples of 1/7, so no product is halfway between two integers.
    for shape, sevenths in (((1, 2), (9, 10, 11)), ((4, 3), (13, 5, 8)), ((3, 5), (12, 0, 22))):
        image = inputs.uint8_image(rng, (*shape, 3))
        image[0, 0] = 253, 255, 250
        yield call(image=image, gains=np.array(sevenths) / 7)
    ramp = np.repeat(rng.permutation(256).astype(np.uint8), 3).reshape(16, 16, 3)
    yield call(image=ramp, gains=np.array([3, 7, 10]) / 7)


def make_relight_answer(postprocess: Answer) -> Answer:
    """An answer that casts `postprocess(image * gains)` to uint8, wrapping on overflow."""
    return lambda image, gains: postprocess(image * gains).astype(int).astype(np.uint8)


RELIGHT = Exact(
    name="relight",
    returns=[returns.image("uint8")],
    cases=generate_relight_cases,
    right=[
        make_relight_answer(lambda values: np.minimum(values + 0.5, 255)),
        make_relight_answer(lambda values: np.float32(values).clip(0, 255).round()),
    ],
    mistakes=[
        Mistake(
            "wrapped",
            "Values past 255 have wrapped round to dark ones. Once they are `uint8` the harm is "
            "done, and clipping finds nothing to clip.",
            make_relight_answer(np.rint),
            make_relight_answer(np.floor),
        ),
        Mistake(
            "rounded_down",
            "`astype` drops the fraction, which darkens the image a little. Round first.",
            make_relight_answer(lambda values: values.clip(0, 255)),
        ),
        Mistake(
            "clipped_to_one",
            "This image is `uint8`, so white is 255, not 1.",
            make_relight_answer(lambda values: values.round().clip(0, 1)),
        ),
        Mistake(
            "still_floats",
            "Convert back to `uint8`, as the last step.",
            lambda image, gains: np.rint(image * gains).clip(0, 255),
        ),
    ],
    hints=[
        "Follow the value 200, with a gain of 1.5, through one step at a time.",
        "Every step is needed, but not in that order.",
    ],
)

# --- hazy_batch

MAX_HAZE = 0.3


def generate_hazy_batch_cases(rng: Generator) -> Iterator[Call]:
    # No batch has 3 images, or a draw per channel could pass for a draw per image.
    for shape, repeats in (((4, 2, 5, 3), 1000), ((1, 3, 2, 3), 200)):
        images = rng.integers(0, 200, shape, np.uint8)
        images[:, 0, 0] = 0, 255, 128
        yield inputs.repeated(rng, repeats, images=images)


def decode_haze(case: Call, result: Array) -> dict[str, Array]:
    originals = case.args["images"] / 255
    returns.images().require_shape(result, originals.shape)
    if result.max() > 1.001:
        raise Fault(f"The largest value is {result.max():.4g}, not 1.", mistake="not_in_0_to_1")
    # Each image's first value is 0, so in the result it equals the haze fraction.
    fractions = result[:, :1, :1, :1]
    if not common.close(result, originals + fractions * (1 - originals), 1e-3):
        raise Fault("An image is not a blend of itself and white.", mistake="not_one_blend")
    return {"share of haze": fractions.ravel()}


def make_haze_answer(sample_fractions: Answer, max_value: float = 1) -> Answer:
    def answer(images: Array, rng: Generator) -> Array:
        fractions = sample_fractions(rng, (len(images), 1, 1, 1))
        return np.float32(max_value * (1 - (1 - fractions) * (1 - images / 255)))

    return answer


def sample_haze_fractions(rng: Generator, shape: tuple[int, ...]) -> Array:
    return MAX_HAZE * rng.random(shape)


HAZY_BATCH = Sampled(
    name="hazy_batch",
    points=2,
    returns=[returns.images()],
    cases=generate_hazy_batch_cases,
    draws=lambda _: {"share of haze": Uniform(0, MAX_HAZE)},
    decode=decode_haze,
    right=[
        make_haze_answer(sample_haze_fractions),
        lambda images, rng: np.concatenate(
            [make_haze_answer(sample_haze_fractions)(image[None], rng) for image in images]
        ),
    ],
    mistakes=[
        Mistake(
            "same_every_call",
            "A generator made inside the function starts afresh each time, so every batch gets the "
            "same haze. Seed once, outside, and draw from `rng`.",
            make_haze_answer(
                lambda rng, shape: sample_haze_fractions(np.random.default_rng(42), ())
            ),
            make_haze_answer(
                lambda rng, shape: sample_haze_fractions(np.random.default_rng(42), shape)
            ),
        ),
        Mistake(
            "one_draw_per_batch",
            "Draw as many shares as there are images, shaped to broadcast over their pixels.",
            make_haze_answer(lambda rng, shape: sample_haze_fractions(rng, ())),
        ),
        common.ignores_rng(
            make_haze_answer(
                lambda rng, shape: sample_haze_fractions(np.random.default_rng(), shape)
            ),
            make_haze_answer(lambda rng, shape: np.random.uniform(0, MAX_HAZE, shape)),
        ),
        Mistake(
            "wrong_range",
            f"The share runs from 0 to {MAX_HAZE}.",
            make_haze_answer(lambda rng, shape: rng.uniform(0, 0.24, shape)),
            make_haze_answer(lambda rng, shape: rng.random(shape)),
        ),
        Mistake(
            "not_one_blend",
            "Every pixel and channel of an image takes the same share: (1 - share) times its "
            "value in 0..1, plus the share.",
            lambda images, rng: make_haze_answer(
                lambda rng, _: sample_haze_fractions(rng, images.shape)
            )(images, rng),
            lambda images, rng: (
                images / 255 + sample_haze_fractions(rng, (len(images), 1, 1, 1))
            ).clip(0, 1),
        ),
        Mistake(
            "not_in_0_to_1",
            "The batch arrives as `uint8`, so divide by 255, and blend so that white stays 1.",
            make_haze_answer(sample_haze_fractions, max_value=255),
        ),
        Mistake(
            "shares_on_the_last_axis",
            "Broadcasting lines up the last axes, so a flat array of shares meets the channels. "
            "Give it the shape (N, 1, 1, 1).",
            make_haze_answer(lambda rng, shape: sample_haze_fractions(rng, shape[:1])),
            raises="could not be broadcast",
        ),
    ],
    hints=[
        "There are two bugs. Compare one batch with the next, and then the images within a batch.",
        "Whose generator does it use? And how many numbers does it draw for N images?",
    ],
)

# --- predict_test_error

PREDICT_TEST_ERROR = Prediction(
    name="predict_test_error",
    right=[0.4 / 226**0.5, 0.027, 0.0266],
    tolerance=0.0005,
    mistakes=[
        Mistake("rounding", "That is close. Round to the nearest third decimal.", 0.026, 0.03),
        Mistake("one_patch", "That is the spread of one patch's score, not of their mean.", 0.4),
        Mistake("no_square_root", "The error shrinks with the square root of the count.", 0.0018),
        Mistake("two_errors", "That is two standard errors, as for an interval.", 0.053, 0.052),
        Mistake(
            "per_cent", "Give it as a share, like the accuracy, not in per cent.", 2.7, 2.66, 3
        ),
    ],
    hints=[
        "An accuracy is a mean of ones and zeros. Lesson 3 gave the standard error of a mean.",
        "You need the standard deviation and the square root of the count.",
    ],
)

# --- tree_policy

TRAINING_SEEDS = range(8)
MIN_NEARBY_ACCURACY, MIN_TEST_ACCURACY = 0.8, 0.7
# An alteration of the patches that raises accuracy by this much shows what the models rely on.
MIN_DIAGNOSTIC_GAIN = 0.05


@lru_cache(maxsize=1024)
def compute_accuracies(strengths: tuple[tuple[str, float], ...]) -> dict[str, float]:
    """Mean accuracy over the seeds on each split, and on altered copies that diagnose a failure."""
    from augcourse.data import survey

    datasets = {name: survey.patches(name) for name in ("nearby", "validation", "test")}
    patches, labels = datasets["nearby"]
    for name, axes in {"flip": (2,), "vflip": (1,), "both": (1, 2)}.items():
        datasets[f"nearby, {name}"] = np.flip(patches, axes), labels
    patches, labels = datasets["validation"]
    training_colour, validation_colour = (
        survey.part(name).image.mean((0, 1)) for name in ("training", "validation")
    )
    datasets["mirrored"] = patches[:, :, ::-1], labels
    colour_shift = np.rint(training_colour - validation_colour)
    datasets["recoloured"] = (patches + colour_shift).clip(0, 255).astype(np.uint8), labels

    models = [survey.train(dict(strengths), seed) for seed in TRAINING_SEEDS]
    # Pool all predictions, since a mean of means could round to either side of a threshold.
    return {
        name: float(np.mean([model.predict(patches) == labels for model in models]))
        for name, (patches, labels) in datasets.items()
    }


def verify_tree_policy(policy: Mapping[str, Any]) -> None:
    from augcourse.data import survey

    try:
        strengths = survey.complete(policy, wording.written)
    except survey.BadPolicy as error:
        raise Fault(str(error), mistake=error.problem) from None
    if strengths == survey.complete({}):
        raise Fault("Every operation is off, so this is the baseline.", mistake="no_augmentation")
    scores = compute_accuracies(tuple(strengths.items()))
    if scores["nearby"] < MIN_NEARBY_ACCURACY:
        raise diagnose_nearby_failure(scores)
    if scores["test"] < MIN_TEST_ACCURACY:
        raise diagnose_test_failure(scores)


def diagnose_nearby_failure(scores: Mapping[str, float]) -> Fault:
    headline = (
        f"The models fall short of {MIN_NEARBY_ACCURACY:.2f} on the tile that they learnt from."
    )
    rows = [(name, f"{scores[name]:.4f}") for name in ("nearby", "validation")]
    flipped_score = max(scores[f"nearby, {name}"] for name in ("flip", "vflip", "both"))
    if flipped_score < max(MIN_NEARBY_ACCURACY, scores["nearby"] + MIN_DIAGNOSTIC_GAIN):
        return Fault(headline, rows, mistake="too_strong")
    return Fault(
        headline, [*rows, ("nearby, mirrored", f"{flipped_score:.4f}")], mistake="always_mirrored"
    )


def diagnose_test_failure(scores: Mapping[str, float]) -> Fault:
    """The fault omits the test accuracy, so that a failure leaks as little as possible."""
    headline = f"The models fall short of {MIN_TEST_ACCURACY:.2f} on the test patches."
    rows = [(name, f"{scores[name]:.3f}") for name in ("nearby", "validation")]
    best_alteration = max(("mirrored", "recoloured"), key=scores.__getitem__)
    if scores[best_alteration] < scores["validation"] + MIN_DIAGNOSTIC_GAIN:
        advice = (
            " Both sets are small, so the test score can be below the validation score. Look for "
            "a policy that is well clear of the bar on validation before you check again."
        )
        return Fault(headline + advice, rows)
    rows.append((f"validation, {best_alteration}", f"{scores[best_alteration]:.3f}"))
    mistake = "relies_on_shadows" if best_alteration == "mirrored" else "relies_on_colour"
    return Fault(headline, rows, mistake=mistake)


TREE_POLICY = Trained(
    name="tree_policy",
    points=3,
    verify=verify_tree_policy,
    right=[
        {"flip": 0.5, "brightness": 0.3},
        {"tint": np.float32(0.15), "rotate": np.int64(180), "zoom": 1},
    ],
    mistakes=[
        Mistake(
            "no_augmentation",
            "Start from what differs between the two tiles, and pick operations that imitate it.",
            {},
            {"zoom": 1, "flip": 0},
        ),
        Mistake(
            "relies_on_shadows",
            "The models do much better when the second tile is mirrored, so they still expect a "
            "tree's shadow on one side. Nothing in your policy moves it far enough, often enough.",
            {"brightness": 0.2, "contrast": 0.2, "saturation": 0.3},
            {"erase": 0.5, "zoom": 1.2, "shift": 0.1},
        ),
        Mistake(
            "relies_on_colour",
            "The models do much better when the second tile is given the first tile's mean colour, "
            "so they lean on exact colours. Vary the light more.",
            {"rotate": 180},
        ),
        Mistake(
            "too_strong",
            "The patches are changed so much that the label hardly survives, or that so small a "
            "model cannot keep up. Look at some with `try_policy`, and turn the strengths down.",
            {"rotate": 180, "tint": 0.9, "brightness": 0.9, "zoom": 3, "shift": 0.6},
        ),
        Mistake(
            "always_mirrored",
            "The models now know only mirrored trees: they have swapped one direction of sunlight "
            "for another. A flip's strength is a probability, and 1 gives no more variety than 0.",
            {"flip": 1},
        ),
        Mistake(
            "not_a_dict",
            'Write it with braces and colons, as in {"zoom": 1.1, "erase": 0.25}.',
            ["flip", "rotate"],
            "flip",
        ),
        Mistake(
            "unknown_operation",
            "The check accepts only the operations in the lesson's table.",
            {"rotation": 90},
        ),
        Mistake(
            "not_a_number",
            "A strength is a single number, with no quotes. The range is worked out from it.",
            {"flip": True},
            {"brightness": (0.8, 1.2)},
            {"rotate": "90"},
        ),
        Mistake(
            "out_of_range",
            "The lesson's table says what each strength means. Leave one out to switch it off.",
            {"rotate": 360},
            {"zoom": 0.2},
        ),
    ],
    hints=[
        "Compare the average tree of each tile. Where is its shadow, and what colour is the rest?",
        "One operation should move the shadow to where the second tile has it, and another should "
        "vary the light. Try each alone and then both together.",
    ],
)

# --- quiz_capstone

QUIZ = quiz(
    "quiz_capstone",
    Question(
        "b",
        a="The audit knows common bugs, but not what you intended. Think of the padded mask.",
        c="Correct code can still be a useless or harmful policy. Only an experiment tells you.",
        section="1. Repair the pipeline",
    ),
    Question(
        "c",
        a="The nearby patches share the training light, so they cannot show what helps in another.",
        b="Choosing on the test set makes its score flatter whichever policy you choose.",
        section="4. Design a policy",
    ),
    Question(
        "a",
        b="Each pass or fail told you something about the test patches, and you acted on it.",
        c="Fixed seeds make a score repeatable. They do not undo choosing by that score.",
        section="5. Defend it",
    ),
    Question(
        "c",
        a="Both tiles share a site and a year. A rainforest differs in far more than its light.",
        b="The evidence says nothing either way. The policy may well be a good first guess.",
        section="5. Defend it",
    ),
    hints=[
        "For each, ask what the evidence in the question was able to show.",
        "Sections 1, 3 and 5 each answer at least one.",
    ],
)

EXERCISES = [
    CUT_WINDOW,
    CLOUD_SHADOW,
    QUARTER_TURNS,
    PAD_TO_SQUARE,
    RESIZE_SAMPLE,
    RELIGHT,
    HAZY_BATCH,
    PREDICT_TEST_ERROR,
    TREE_POLICY,
    QUIZ,
]
