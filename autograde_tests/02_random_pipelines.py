"""Checks for lesson 2: random flips and crops, resizing, and pipelines.

An input's pixel values are distinct, so a result identifies its crop position. In every resize, an
output pixel's centre is either well inside an input pixel or exactly on a boundary, even in floats.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import product
from math import ceil, floor
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from augcourse.checking.common import close
from augcourse.checking.inputs import repeated
from augcourse.checking.kit import (
    Answer,
    Array,
    Call,
    Coin,
    Event,
    Exact,
    Fault,
    Integers,
    Mistake,
    Outcome,
    Prediction,
    Question,
    Related,
    Results,
    Sampled,
    Steady,
    Verdict,
    call,
    common,
    get_marker,
    inputs,
    probe,
    quiz,
    returns,
)

Transform = Callable[[Array, Generator], Array]
BernoulliSampler = Callable[[float, Generator], Any]
# Maps the maximum offset along an axis (image size minus crop size) to the crop's offset.
OffsetFunction = Callable[[int], Any]

IMAGE = returns.image()


def make_same_every_call_mistake(other_causes: str, *examples: Answer) -> Mistake:
    advice = "A generator seeded inside the function starts afresh at each call, so use `rng`. "
    return Mistake("same_every_call", advice + other_causes, *examples)


def make_wrong_rate_mistake(make_answer: Callable[[BernoulliSampler], Answer]) -> Mistake:
    return Mistake(
        "wrong_rate",
        "The rate should be `p`, whatever `p` is. `rng.random()` is spread evenly from 0 to 1, so "
        "it lands below 0.3 in 30% of draws, and above it in the other 70%. Check which way your "
        "comparison points, and that you draw only once.",
        make_answer(lambda p, rng: rng.random() > p),
        make_answer(lambda p, rng: rng.random() < 0.5),
        make_answer(lambda p, rng: rng.integers(10) <= 10 * p),
    )


# --- random_flip

# (shape, p, repeats). A 1% error in the probability is detectable only where `p` is 0 or 1.
BERNOULLI_CASES = (
    ((2, 3), 0.3, 4000),
    ((3, 4, 3), 0.8, 300),
    ((3, 2), 0.0, 1200),
    ((2, 2, 3), 1.0, 1200),
)


def decode_flip(case: Call, result: Array) -> dict[str, bool]:
    image = case.args["image"]
    flipped = close(result, np.fliplr(image))
    if not (flipped or close(result, image)):
        other_flips = np.flipud(image), np.flip(image, -1), np.flip(image)
        raise Fault(
            "The result is neither the image nor its left-right mirror image.",
            mistake="wrong_axis" if any(close(result, other) for other in other_flips) else None,
        )
    return {"flip": flipped}


def make_random_flip(sampler: BernoulliSampler, axis: int | None = 1) -> Answer:
    return lambda image, p, rng: np.flip(image, axis) if sampler(p, rng) else image


def sample_bernoulli(p: float, rng: Generator) -> bool:
    return rng.random() >= 1 - p


def make_no_return_mistake(example: Answer) -> Mistake:
    return Mistake(
        "no_return", "When the draw says no, the image must still be returned, as it is.", example
    )


RANDOM_FLIP = Sampled(
    name="random_flip",
    returns=[IMAGE],
    cases=lambda rng: [
        repeated(rng, repeats, image=inputs.image(rng, shape), p=p)
        for shape, p, repeats in BERNOULLI_CASES
    ],
    draws=lambda case: {"flip": Coin(case.args["p"])},
    decode=decode_flip,
    right=[make_random_flip(sample_bernoulli), make_random_flip(lambda p, rng: rng.binomial(1, p))],
    mistakes=[
        make_wrong_rate_mistake(make_random_flip),
        make_same_every_call_mistake(
            "Or the test never changes: `if rng.random():` is true for any number but 0, and "
            "`rng.integers(0, 1)` is always 0.",
            make_random_flip(lambda p, rng: np.random.default_rng(0).random() < p),
            make_random_flip(lambda p, rng: rng.random()),
        ),
        Mistake(
            "wrong_axis",
            "The wrong axis was reversed. The columns are axis 1, whether or not there are "
            "channels after them.",
            *(make_random_flip(sample_bernoulli, axis) for axis in (0, -1, None)),
        ),
        make_no_return_mistake(
            lambda image, p, rng: np.fliplr(image) if sample_bernoulli(p, rng) else None
        ),
        common.ignores_rng(make_random_flip(lambda p, rng: np.random.random() < p)),
        common.FIXED_AXES,
    ],
    hints=[
        "Draw one number, and use it to choose between two `return` statements.",
        "How often is `rng.random()` below 0.3? For the flip itself, a slice with a step of -1 "
        "reads an axis backwards.",
    ],
)

# --- random_crop

PREDICT_CROP_POSITIONS = Prediction(
    name="predict_crop_positions",
    right=[12, 12.0],
    mistakes=[
        Mistake(
            "last_position_missing",
            "A position has been missed. With 2 rows to spare, the crop can move down by 0, 1 or "
            "2, and the columns work in the same way.",
            *(6, 8, 9),
        ),
        Mistake("no_overlap", "That many fit side by side, but crops may overlap.", 4),
        Mistake("added", "Each choice of row goes with every choice of column, so multiply.", 7, 5),
        Mistake("overhanging", "From some of those pixels, the crop would run off the image.", 24),
    ],
    hints=[
        "Slide the crop down from the top, and count the rows that it can start on.",
        "Count the starting columns too. Any starting row can go with any starting column.",
    ],
)


def compute_nearest_indices(old_size: int, new_size: int) -> Array:
    """Count, for each output pixel, the input pixel boundaries at or before its centre."""
    return np.searchsorted(
        2 * new_size * np.arange(1, old_size), old_size * np.arange(1, 2 * new_size, 2), "right"
    )


def find_crop_position(image: Array, height: int, width: int, result: Array) -> dict[str, int]:
    """Return the position of the `height` by `width` crop that resizes to `result`, or `{}`."""
    crops = np.moveaxis(sliding_window_view(image, (height, width), (0, 1)), (-2, -1), (2, 3))
    rows = compute_nearest_indices(height, result.shape[0])
    columns = compute_nearest_indices(width, result.shape[1])
    errors = np.abs(crops[:, :, rows[:, None], columns] - result)
    for top, left in np.argwhere(errors.reshape(*errors.shape[:2], -1).max(axis=2) < 1e-5):
        return {"top row": int(top), "left column": int(left)}
    return {}


def get_position_distributions(image: Array, height: int, width: int) -> dict[str, Integers]:
    return {
        "top row": Integers(0, image.shape[0] - height),
        "left column": Integers(0, image.shape[1] - width),
    }


def require_shape(result: Array, image: Array, height: int, width: int, mistake: str) -> None:
    """Raise a `Fault` for a wrong shape, named `mistake` if the number of axes is correct."""
    try:
        IMAGE.require_shape(result, (height, width, *image.shape[2:]))
    except Fault as fault:
        fault.mistake = mistake if result.ndim == image.ndim else None
        raise


def generate_random_crop_cases(rng: Generator) -> Iterator[Call]:
    for shape, height, width, repeats in (
        ((4, 6), 2, 3, 3000),
        ((9, 5, 3), 3, 3, 500),
        ((3, 20), 3, 2, 900),
        ((5, 4, 3), 1, 4, 200),
        ((3, 5), 3, 5, 20),
    ):
        yield repeated(rng, repeats, image=inputs.image(rng, shape), height=height, width=width)


def decode_crop_position(case: Call, result: Array) -> dict[str, int]:
    image, height, width, _ = case.args.values()
    swapped = height != width and result.shape[:2] == (width, height)
    require_shape(result, image, height, width, "sides_swapped" if swapped else "crop_cut_short")
    if position := find_crop_position(image, height, width, result):
        return position
    raise Fault("The result is not a rectangle cut from the image.")


def crop_at_offsets(
    image: Array, height: int, width: int, top: OffsetFunction, left: OffsetFunction
) -> Array:
    y, x = top(image.shape[0] - height), left(image.shape[1] - width)
    return image[y:, x:][:height, :width]


def make_crop(offset: OffsetFunction) -> Answer:
    return partial(crop_at_offsets, top=offset, left=offset)


def make_random_crop(sample_offset: Callable[[int, Generator], Any]) -> Answer:
    """Return a crop that calls `sample_offset(max_offset, rng)` for its top, then its left."""

    def answer(image: Array, height: int, width: int, rng: Generator) -> Array:
        return make_crop(lambda max_offset: sample_offset(max_offset, rng))(image, height, width)

    return answer


crop_uniformly = make_random_crop(
    lambda max_offset, rng: rng.integers(0, max_offset, endpoint=True)
)


def crop_on_diagonal(image: Array, height: int, width: int, rng: Generator) -> Array:
    fraction = rng.random()
    return make_crop(lambda max_offset: int(fraction * (max_offset + 1)))(image, height, width)


def make_sides_swapped_mistake(answer: Answer) -> Mistake:
    return Mistake(
        "sides_swapped",
        "The height and the width have traded places. Rows come first, and they make the height.",
        lambda image, height, width, *rest: answer(image, width, height, *rest),
    )


RANDOM_CROP = Sampled(
    name="random_crop",
    points=2,
    returns=[IMAGE],
    cases=generate_random_crop_cases,
    draws=lambda case: get_position_distributions(
        case.args["image"], case.args["height"], case.args["width"]
    ),
    decode=decode_crop_position,
    right=[
        crop_uniformly,
        make_random_crop(lambda max_offset, rng: int(rng.random() * (max_offset + 1))),
    ],
    mistakes=[
        Mistake(
            "last_position_missing",
            "`rng.integers` stops before its upper end, so the last position is never drawn. When "
            "the crop is as high or as wide as the image, that leaves nothing to draw. With 2 "
            "rows to spare there are 3 positions, and with none to spare there is 1.",
            make_random_crop(lambda max_offset, rng: rng.integers(max_offset)),
            make_random_crop(lambda max_offset, rng: rng.integers(0, max_offset)),
            raises="high <= 0|low >= high",
        ),
        Mistake(
            "wrong_range",
            "Some positions never come up. A crop can start anywhere from 0 to the number of "
            "spare rows or columns, both included, and `rng.integers` stops before its upper end. "
            "The row and the column each need their own range.",
            make_random_crop(lambda max_offset, rng: rng.integers(max(max_offset, 1))),
            make_random_crop(lambda max_offset, rng: int(rng.random() * max_offset)),
        ),
        Mistake(
            "crop_cut_short",
            "A slice that runs off the image is cut short with no warning, so start early enough "
            "for the whole crop to fit. Check too that each slice ends at its start plus its size.",
            make_random_crop(lambda max_offset, rng: rng.integers(max_offset + 2)),
            lambda image, height, width, rng: image[rng.integers(3) : height, :width],
        ),
        Mistake(
            "uneven",
            "Some positions come up more often than others. Rounding a float gives each end only "
            "half a share, and pulling a crop back inside the image favours the last position. "
            "Draw a whole number from just the positions that fit.",
            make_random_crop(lambda max_offset, rng: round(rng.uniform(0, max_offset))),
            make_random_crop(lambda max_offset, rng: min(rng.integers(max_offset + 3), max_offset)),
        ),
        Mistake(
            "linked_draws",
            "The row and the column need a draw each. With one draw for both, crops lie along a "
            "diagonal and never reach the other two corners.",
            crop_on_diagonal,
        ),
        make_same_every_call_mistake(
            "The row and the column both need a new draw at every call.",
            make_random_crop(
                lambda max_offset, rng: np.random.default_rng(0).integers(max_offset + 1)
            ),
        ),
        make_sides_swapped_mistake(crop_uniformly),
        common.ignores_rng(
            make_random_crop(lambda max_offset, rng: np.random.randint(max_offset + 1))
        ),
        common.fixed_axes(lambda image, *rest: crop_uniformly(image[:, :, :], *rest)),
    ],
    hints=[
        "Draw the crop's top row and its left column, and then take one slice of each axis.",
        "In the prediction, 4 rows and a crop 2 high allowed top rows 0, 1 and 2. What must you "
        "give `rng.integers` to get just those?",
    ],
)

# --- resize_nearest


def make_resize(compute_indices: Callable[[int, int], Any]) -> Answer:
    """Return a resize that reads `compute_indices(old_size, new_size)` along each axis."""

    def resize(image: Array, height: int, width: int) -> Array:
        rows = compute_indices(image.shape[0], height)
        columns = compute_indices(image.shape[1], width)
        return image[np.ix_(np.array(rows, int), np.array(columns, int))]

    return resize


def compute_centres(old_size: int, new_size: int) -> Array:
    return np.arange(1, 2 * new_size, 2) * old_size / (2 * new_size)


resize_by_indexing = make_resize(compute_nearest_indices)

RESIZE_NEAREST = Exact(
    name="resize_nearest",
    points=3,
    returns=[IMAGE],
    cases=lambda rng: [
        call(image=inputs.image(rng, shape), height=height, width=width)
        for shape, height, width in (
            ((2, 3), 4, 5),
            ((3, 7), 2, 3),
            ((4, 4), 2, 1),
            ((4, 8, 3), 2, 4),
            ((5, 3, 3), 3, 8),
            ((9, 7), 4, 4),
            ((4, 5), 4, 5),
            ((1, 13), 3, 5),
            ((7, 5, 3), 18, 23),
            ((37, 29), 24, 31),
        )
    ],
    right=[
        resize_by_indexing,
        lambda *args: make_resize(compute_centres)(*args).astype(np.float32),
    ],
    mistakes=[
        Mistake(
            "corner_not_centre",
            "This takes the pixel under each new pixel's top left corner, which nudges the picture "
            "right and down. The centre is half a new pixel further on, so add the half before "
            "you scale.",
            make_resize(lambda old, new: np.arange(new) * old // new),
            make_resize(lambda old, new: np.round(np.arange(new) * old / new).clip(0, old - 1)),
            make_resize(lambda old, new: np.arange(new) * old / new + 0.5),
        ),
        Mistake(
            "ends_aligned",
            "This spaces the samples from the first pixel to the last, as `np.linspace` does, so "
            "the pixels at the ends get the wrong share. Line up the images' outer borders: the "
            "first centre is then half a new pixel in.",
            make_resize(lambda old, new: np.linspace(0, old - 1, new)),
            make_resize(lambda old, new: np.linspace(0, old - 1, new).round()),
        ),
        Mistake(
            "centres_rounded",
            "The centres are right, but they were rounded. On the ruler, 0.9 is still inside "
            "pixel 0, so drop the fraction.",
            make_resize(lambda old, new: compute_centres(old, new).round()),
            make_resize(lambda old, new: compute_centres(old, new).round().clip(0, old - 1)),
        ),
        Mistake(
            "border_to_earlier_pixel",
            "Only centres that fall exactly on a border go wrong. They should take the later "
            "pixel: on the ruler, 1.0 is where pixel 1 begins.",
            make_resize(lambda old, new: np.ceil(compute_centres(old, new)) - 1),
            make_resize(lambda old, new: np.round(compute_centres(old, new) - 0.5)),
        ),
        Mistake(
            "scale_upside_down",
            "The scale is upside down. A new pixel's length on the old ruler is the old size "
            "divided by the new.",
            make_resize(lambda old, new: (np.arange(new) + 0.5) * new / old),
        ),
        Mistake(
            "whole_number_scale",
            "The scale has lost its fraction. From 3 pixels to 5 it is 0.6, so divide with `/`, "
            "and convert to integers only at the end.",
            make_resize(lambda old, new: (np.arange(new) + 0.5) * (old // new)),
        ),
        Mistake(
            "indices_paired",
            "`image[rows, columns]` pairs the first row with the first column, and so on, giving "
            "one pixel per pair. Pick the rows in one step, and the columns in another.",
            lambda image, height, width: image[
                compute_nearest_indices(image.shape[0], height),
                compute_nearest_indices(image.shape[1], width),
            ],
        ),
        Mistake(
            "numpy_resize",
            "`np.resize` knows nothing of pictures. It pours the numbers into a new shape, in "
            "reading order.",
            lambda image, height, width: np.resize(image, (height, width)),
            lambda image, height, width: np.resize(image, (height, width, *image.shape[2:])),
        ),
        Mistake(
            "no_room_for_channels",
            "A colour pixel is three numbers, and the result has room for one. The shape "
            "`(height, width) + image.shape[2:]` suits both grey and colour.",
            lambda image, *size: np.fromiter((image[0, 0] for _ in np.ndindex(size)), float),
            raises="setting an array element with a sequence",
        ),
        make_sides_swapped_mistake(resize_by_indexing),
        common.FIXED_AXES,
    ],
    hints=[
        "Treat each axis alone. Make an array that says which old row each new row copies, and "
        "another for the columns. Test your formula against the table.",
        "New pixel i has its centre at i + 0.5, counted in new pixels. How long is one new pixel "
        "on the old ruler?",
        "`np.arange(height)` gives every i at once, and `.astype(int)` drops fractions. Index the "
        "rows first, and then the columns of that result.",
    ],
)

# --- random_resized_crop


def generate_random_resized_crop_cases(rng: Generator) -> Iterator[Call]:
    for shape, smallest, largest, size, repeats in (
        ((4, 5), 2, 4, 4, 1500),
        ((8, 7, 3), 3, 7, 4, 250),
        ((5, 4), 3, 3, 8, 400),
    ):
        image = inputs.image(rng, shape)
        yield repeated(rng, repeats, image=image, smallest=smallest, largest=largest, size=size)


def get_square_distributions(case: Call) -> dict[str, Integers]:
    image, smallest, largest, *_ = case.args.values()
    # If the side varies, so does the position range; `generate_square_position_events` tests it.
    positions = get_position_distributions(image, smallest, smallest) if smallest == largest else {}
    return {"side": Integers(smallest, largest), **positions}


def decode_square(case: Call, result: Array) -> dict[str, int]:
    image, smallest, largest, size, _ = case.args.values()
    require_shape(result, image, size, size, "not_resized_last")
    # Try the valid sides first, because an invalid side can produce the same pixels.
    for side in (*range(smallest, largest + 1), *range(1, min(image.shape[:2]) + 1)):
        if position := find_crop_position(image, side, side, result):
            return {"side": side, **position}
    heights, widths = (range(1, length + 1) for length in image.shape[:2])
    is_rectangle = any(
        find_crop_position(image, *sides, result) for sides in product(heights, widths)
    )
    raise Fault(
        "The result is not a square cut from the image and then resized.",
        mistake="squashed" if is_rectangle else None,
    )


def generate_square_position_events(case: Call, results: Results) -> Iterator[Event]:
    image, smallest, largest, *_ = case.args.values()
    # Testing the positions requires many samples per side.
    if case.repeats < 1000:
        return
    distinct = {id(result): result for result in results}
    squares = {key: decode_square(case, *result) for key, result in distinct.items()}
    for side in range(smallest, largest + 1):
        samples = [squares[id(result)] for result in results if squares[id(result)]["side"] == side]
        for name, distribution in get_position_distributions(image, side, side).items():
            values = np.array([square[name] for square in samples])
            for event in distribution.events(f"{name} of a square of side {side}", values):
                yield replace(event, mistake="position_not_uniform")


def make_random_resized_crop(
    sample_side: Callable[[int, int, Generator], Any], crop: Answer = crop_uniformly
) -> Answer:
    def answer(image: Array, smallest: int, largest: int, size: int, rng: Generator) -> Array:
        side = sample_side(smallest, largest, rng)
        return resize_by_indexing(crop(image, side, side, rng), size, size)

    return answer


def sample_uniform_side(smallest: int, largest: int, rng: Generator) -> int:
    return largest - int(rng.random() * (largest - smallest + 1))


RANDOM_RESIZED_CROP = Sampled(
    name="random_resized_crop",
    points=2,
    needs=["random_crop", "resize_nearest"],
    returns=[IMAGE],
    cases=generate_random_resized_crop_cases,
    draws=get_square_distributions,
    decode=decode_square,
    counts=generate_square_position_events,
    right=[make_random_resized_crop(sample_uniform_side)],
    mistakes=[
        Mistake(
            "largest_missing",
            "`rng.integers` stops before its upper end, so `largest` is never drawn. When it equals "
            "`smallest`, that leaves nothing to draw.",
            make_random_resized_crop(lambda low, high, rng: rng.integers(low, high)),
            raises="low >= high",
        ),
        Mistake(
            "wrong_range",
            "The side should take every whole number from `smallest` to `largest`, and no other. "
            "`int` of a uniform float never reaches the upper end.",
            make_random_resized_crop(lambda low, high, rng: int(rng.uniform(low, high))),
        ),
        Mistake(
            "uneven",
            "Some sides come up more often than others. Rounding a float gives each end only half "
            "a share, so draw a whole number.",
            make_random_resized_crop(lambda low, high, rng: round(rng.uniform(low, high))),
        ),
        Mistake(
            "squashed",
            "The piece that was resized is not square, so the picture has been squashed. Draw one "
            "side, and use it for both the height and the width of the crop.",
            lambda image, low, high, size, rng: resize_by_indexing(
                crop_uniformly(image, *rng.integers(low, high + 1, 2), rng), size, size
            ),
        ),
        Mistake(
            "not_resized_last",
            "Whatever side was drawn, the result should be `size` by `size`. Crop first, resize "
            "the crop, and return what the resize gives.",
            lambda image, low, high, size, rng: crop_uniformly(
                image, *[sample_uniform_side(low, high, rng)] * 2, rng
            ),
        ),
        Mistake(
            "position_not_uniform",
            "The side is right, but the square should be equally likely to lie anywhere. Your "
            "`random_crop` does that, if you pass it the same `rng`.",
            make_random_resized_crop(
                sample_uniform_side, make_random_crop(lambda max_offset, rng: max_offset // 2)
            ),
            make_random_resized_crop(
                sample_uniform_side,
                lambda *args: crop_uniformly(*args[:3], np.random.default_rng(0)),
            ),
        ),
        make_same_every_call_mistake(
            "The side needs a new draw at every call.",
            make_random_resized_crop(lambda low, high, rng: high),
        ),
        common.ignores_rng(
            make_random_resized_crop(lambda low, high, rng: np.random.randint(low, high + 1))
        ),
    ],
    hints=[
        "There are three steps: draw the side, crop, resize. You have written the last two.",
        "One draw from `rng.integers` gives both the height and the width of the crop. Remember "
        "where it stops.",
    ],
)

# --- maybe and compose


def generate_maybe_cases(rng: Generator) -> Iterator[Call]:
    image = inputs.image(rng, (2, 3))
    yield repeated(rng, 200, builds=2, transform=probe("random_gain"), p=0.6, image=image)
    for shape, p, repeats in BERNOULLI_CASES:
        image = inputs.image(rng, shape)
        yield repeated(rng, repeats, builds=2, transform=probe("halve"), p=p, image=image)


def compute_gain(image: Array, result: Array) -> float:
    """Return the scalar that multiplies `image` to give `result`, or NaN if there is none."""
    gain = float(result.sum() / image.sum())
    return gain if close(result, gain * image) else np.nan


def decode_transform_applied(case: Call, result: Array) -> dict[str, bool]:
    gain = compute_gain(case.args["image"], result)
    max_gain = 0.5 if case.args["transform"] == probe("halve") else 1
    unchanged = abs(gain - 1) < 1e-6
    if not (unchanged or 0.5 - 1e-6 < gain < max_gain + 1e-6):
        raise Fault("The result is neither the image nor the image transformed once.")
    return {"transform": not unchanged}


def generate_gain_events(case: Call, results: Results) -> Iterator[Event]:
    if case.args["transform"] == probe("random_gain"):
        gains = np.array([compute_gain(case.args["image"], result) for (result,) in results])
        in_lower_half = gains[gains < 1 - 1e-6] < 0.75
        yield Event("the transform drew a gain below 0.75", in_lower_half, 0.5, "rng_not_passed_on")


def make_maybe(sampler: BernoulliSampler) -> Answer:
    return lambda transform, p: (
        lambda image, rng: transform(image, rng) if sampler(p, rng) else image
    )


wrap_with_probability = make_maybe(sample_bernoulli)


def make_rng_not_passed_on_mistake(*examples: Answer) -> Mistake:
    return Mistake(
        "rng_not_passed_on",
        "A transform makes draws of its own, so it needs the `rng` that your inner function was "
        "given. Call it as `transform(image, rng)`, and make no new generator.",
        *examples,
    )


CLOSURE_MISTAKES = [
    Mistake(
        "inner_arguments",
        "There are two calls. Your outer function gets only the settings, and returns an inner "
        "function by name, with no brackets. Later, that one is called with `(image, rng)`, and "
        "it must give both to any transform that it uses.",
        lambda *_: lambda image: image,
        lambda *_: lambda image, rng, p: image,
        raises=r"TypeError: .*positional argument",
    ),
    Mistake(
        "function_not_returned",
        "Define a function of `(image, rng)` inside yours, as `dimmer` does: only in there do you "
        "have an image and a generator. Then return that function by name, with no brackets after "
        "it, on a last line that is indented as far as the inner `def`.",
        lambda *_: None,
        raises=r"^NotAFunction|^(Name|UnboundLocal)Error: [^@]*'(image|rng)'",
    ),
]


class SampledMaybe(Sampled):
    """Also diagnoses the mistakes `transform_not_called` and `result_dropped`."""

    def read(self, call: Call, outcome: Outcome) -> list[list[Array]]:
        if any(
            get_marker(value, "unreadable") == "an object of type function"
            for value in outcome.values
        ):
            headline = "Your inner function returned a function, not an image."
            raise Fault(headline, mistake="transform_not_called")
        return super().read(call, outcome)

    def examine(self, calls: Sequence[Call], outcomes: Sequence[Outcome]) -> Verdict:
        verdict = super().examine(calls, outcomes)
        if verdict.mistake == "same_every_call":
            case, outcome = max(
                zip(calls, outcomes, strict=True), key=lambda pair: pair[0].args["p"]
            )
            if all(close(image, case.args["image"]) for (image,) in self.read(case, outcome)):
                headline = "Even with `p` at 1, the image came back unchanged from every call."
                return self.failure(case, outcome, Fault(headline, mistake="result_dropped"))
        return verdict


MAYBE = SampledMaybe(
    name="maybe",
    points=2,
    returns=[IMAGE],
    cases=generate_maybe_cases,
    draws=lambda case: {"transform": Coin(case.args["p"])},
    decode=decode_transform_applied,
    counts=generate_gain_events,
    right=[wrap_with_probability, make_maybe(lambda p, rng: rng.uniform(0, 100) < 100 * p)],
    mistakes=[
        make_wrong_rate_mistake(make_maybe),
        make_same_every_call_mistake(
            "And a draw in the outer function is made only once, when the transform is built. It "
            "belongs in the inner one.",
            make_maybe(lambda p, rng: np.random.default_rng(0).random() < p),
            lambda transform, p: transform,
        ),
        Mistake(
            "ignores_seed",
            "Some chance is coming from elsewhere: `np.random`, or another generator. Draw inside "
            "the inner function, from its own `rng` argument, and pass that on to `transform`.",
            make_maybe(lambda p, rng: np.random.random() < p),
            lambda transform, p: wrap_with_probability(
                lambda image, _: transform(image, np.random.default_rng()), p
            ),
        ),
        make_rng_not_passed_on_mistake(
            lambda transform, p: wrap_with_probability(
                lambda image, _: transform(image, np.random.default_rng(0)), p
            )
        ),
        Mistake(
            "result_dropped",
            "A transform returns a new image and leaves the old one alone. When the draw says yes, "
            "call it, and return what it gives.",
            lambda transform, p: wrap_with_probability(lambda image, rng: image, p),
        ),
        Mistake(
            "transform_not_called",
            "`transform` by itself is only the function. To get an image from it, call it with the "
            "image and the generator.",
            lambda transform, p: wrap_with_probability(lambda image, rng: transform, p),
        ),
        make_no_return_mistake(
            lambda transform, p: (
                lambda image, rng: transform(image, rng) if sample_bernoulli(p, rng) else None
            )
        ),
        *CLOSURE_MISTAKES,
    ],
    hints=[
        "Copy the outline of `dimmer`: an inner function of `(image, rng)`, returned by name.",
        "The inner function is like your `random_flip`, with a call to `transform` in place of "
        "the flip. It can use `transform` and `p` without taking them as arguments.",
    ],
)


def generate_compose_cases(rng: Generator) -> Iterator[Call]:
    for shape, names in (
        ((1, 3), ["halve", "square"]),
        ((2, 3), ["negative", "halve", "square"]),
        ((3, 2, 3), ["square", "negative", "halve", "halve", "negative"]),
        ((2, 4), ["random_gain", "negative", "random_gain"]),
        ((2, 2, 3), ["square", "random_gain"]),
        ((3, 3), ["negative"]),
        ((3, 4), []),
    ):
        transforms, image = list(map(probe, names)), inputs.image(rng, shape)
        repeats = 1 if "random_gain" in names else 3
        yield repeated(rng, repeats, builds=1, transforms=transforms, image=image)


def compose_by_reduction(transforms: Any) -> Transform:
    return lambda image, rng: reduce(
        lambda result, transform: transform(result, rng), transforms, image
    )


def compose_by_recursion(transforms: list[Transform]) -> Transform:
    if not transforms:
        return lambda image, rng: image.copy()
    return lambda image, rng: transforms[-1](compose_by_recursion(transforms[:-1])(image, rng), rng)


def compose_without_chaining(transforms: list[Transform]) -> Transform:
    def pipeline(image: Array, rng: Generator) -> Array:
        for transform in transforms:
            result = transform(image, rng)
        return result

    return pipeline


def compose_with_uninitialised_result(transforms: list[Transform]) -> Transform:
    def pipeline(image: Array, rng: Generator) -> Array:
        for transform in transforms:
            result = image = transform(image, rng)
        return result

    return pipeline


COMPOSE = Steady(
    name="compose",
    points=2,
    returns=[IMAGE],
    cases=generate_compose_cases,
    unsteady="works_only_once",
    right=[compose_by_reduction, compose_by_recursion],
    mistakes=[
        Mistake(
            "only_the_last",
            "Only the last transform shows. Each was given the original image, so the earlier "
            "results were lost. Feed each result into the next step.",
            lambda transforms: (
                lambda image, rng: [image, *(transform(image, rng) for transform in transforms)][-1]
            ),
            compose_without_chaining,
        ),
        Mistake(
            "only_the_first",
            "Only the first transform ran. A `return` inside a loop ends it at the first step, so "
            "check that line's indentation.",
            lambda transforms: compose_by_reduction(transforms[:1]),
            lambda transforms: lambda image, rng: transforms[0](image, rng) if transforms else None,
        ),
        Mistake(
            "results_dropped",
            "The image came back as it was. A transform returns a new image and leaves the old "
            "one alone, so its result has to be kept.",
            lambda transforms: compose_by_reduction([]),
        ),
        Mistake(
            "reversed",
            "The transforms ran from last to first.",
            lambda transforms: compose_by_reduction(transforms[::-1]),
        ),
        Mistake(
            "empty_list",
            "With no transforms, the loop never runs, and the image itself is the result.",
            lambda transforms: (
                lambda *args: compose_by_reduction(transforms[1:])(transforms[0](*args), args[1])
            ),
            compose_with_uninitialised_result,
        ),
        Mistake(
            "works_only_once",
            "Something is left over from the first call: a list or iterator that was used up, or "
            "a result that was kept. Each call should start from its own image and the whole list.",
            lambda transforms: compose_by_reduction(iter(transforms)),
        ),
        make_rng_not_passed_on_mistake(
            lambda transforms: (
                lambda image, _: compose_by_reduction(transforms)(image, np.random.default_rng(0))
            )
        ),
        *CLOSURE_MISTAKES,
    ],
    hints=[
        "As in `maybe`, define an inner function of `(image, rng)` and return it.",
        "Inside it, loop over the transforms, replacing `image` with each result. Return the "
        "image once the loop has ended.",
    ],
)

PREDICT_UNTOUCHED_SHARE = Prediction(
    name="predict_untouched_share",
    right=[0.4, 2 / 5],
    mistakes=[
        Mistake(
            "probabilities_added",
            "Adding 0.5 and 0.2 counts twice the images that get both changes.",
            *(0.3, 0.7),
        ),
        Mistake("both_changes", "That comes from the share that gets both changes.", 0.1, 0.9),
        Mistake("some_change", "That is the share that gets at least one change.", 0.6),
        Mistake("percentage", "Give a share from 0 to 1, not a percentage.", 40),
    ],
    hints=[
        "Start with 100 images. How many are not flipped?",
        "Of the images that are not flipped, what share also escape the dimming?",
    ],
)

# --- views_per_epoch

VIEWS = replace(returns.images(), name="views")


def generate_views_per_epoch_cases(rng: Generator) -> Iterator[Call]:
    """Yield a random case twice, then with another seed, then the deterministic cases."""
    image = inputs.image(rng, (2, 3))
    case = repeated(rng, 1, transform=probe("random_gain"), image=image, epochs=20)
    yield from (case, case, replace(case, seed=case.seed + 1))
    for shape, epochs in (((2, 3), 3), ((4, 2, 3), 5), ((3, 4), 1)):
        image = inputs.image(rng, shape)
        yield repeated(rng, 1, transform=probe("halve"), image=image, epochs=epochs)


def verify_views(calls: Sequence[Call], results: Results) -> None:
    gains = []
    for case, (views,) in zip(calls, results, strict=True):
        image, epochs = case.args["image"], case.args["epochs"]
        if views.shape != (epochs, *image.shape):
            rows = [("expected", f"shape {(epochs, *image.shape)}"), ("yours", f"{views.shape}")]
            headline = f"With {epochs} epochs, the shape of the views is not right."
            raise Fault(headline, rows, mistake="not_one_view_per_epoch")
        gains.append(np.array([compute_gain(image, view) for view in views]))

    def format_gains(index: int, label: str = "yours") -> tuple[str, str]:
        values = ", ".join(f"{gain:.3f}" for gain in gains[index][:5])
        return label, f"the image times {values}{', ...' * (len(gains[index]) > 5)}"

    for index, halving_gains in enumerate(gains[3:], 3):
        if not close(halving_gains, np.full(len(halving_gains), 0.5)):
            accumulated = close(halving_gains, 0.5 ** np.arange(1, len(halving_gains) + 1))
            raise Fault(
                "With a transform that halves the image, every view should be the image times 0.5.",
                [format_gains(index)],
                mistake="changes_pile_up" if accumulated else None,
            )
    first, same_seed, other_seed = gains[:3]
    context = "The transform multiplies the image by a random number from 0.5 to 1."
    if not np.all(np.abs(np.array(gains[:3]) - 0.75) < 0.2501):
        raise Fault(f"{context} Some views are not like that.", [format_gains(0)])
    rows = [format_gains(0, "one seed"), format_gains(2, "another seed")]
    # Up to 3 duplicates are allowed, because rounded random gains can collide.
    if len(set(first.round(6))) < len(first) - 3:
        mistake = "generator_restarts" if close(first, other_seed) else "stored_after_random_step"
        raise Fault(f"{context} Your views repeat from epoch to epoch.", rows, mistake=mistake)
    if not close(first, same_seed):
        headline = "Started twice from the same seed, your function gave different results."
        raise Fault(headline, mistake="ignores_seed")
    if close(first, other_seed):
        raise Fault(f"{context} Two seeds gave the same views.", rows, mistake="own_generator")


def make_views_per_epoch(get_generators: Callable[[int, Generator], Any]) -> Answer:
    return lambda transform, image, epochs, rng: np.stack(
        [transform(image, generator) for generator in get_generators(epochs, rng)]
    )


VIEWS_PER_EPOCH = Related(
    name="views_per_epoch",
    points=2,
    returns=[VIEWS],
    cases=generate_views_per_epoch_cases,
    verify=verify_views,
    right=[
        make_views_per_epoch(lambda epochs, rng: [rng] * epochs),
        make_views_per_epoch(lambda epochs, rng: rng.spawn(epochs)),
    ],
    mistakes=[
        Mistake(
            "generator_restarts",
            "A generator made inside the loop starts its sequence again in every epoch. The "
            "caller has already seeded `rng`, so the run can be replayed without a new one.",
            make_views_per_epoch(lambda epochs, rng: map(np.random.default_rng, [0] * epochs)),
        ),
        Mistake(
            "stored_after_random_step",
            "The view depends on the seed, as it should, but it is made once and then reused. "
            "Storing a random result freezes it. Call `transform` in every epoch.",
            lambda transform, image, epochs, rng: np.array([transform(image, rng)] * epochs),
        ),
        Mistake(
            "own_generator",
            "The views now change from epoch to epoch, but they come from a generator of your "
            "own, so every photo would get the same changes. Draw from the caller's `rng`.",
            make_views_per_epoch(lambda epochs, rng: [np.random.default_rng(0)] * epochs),
            make_views_per_epoch(lambda epochs, rng: map(np.random.default_rng, range(epochs))),
        ),
        Mistake(
            "changes_pile_up",
            "Each view was made from the one before, so the photo fades or shrinks away as "
            "training goes on. Start every epoch from the original `image`.",
            lambda transform, image, epochs, rng: np.array(
                [
                    compose_by_reduction([transform] * (epoch + 1))(image, rng)
                    for epoch in range(epochs)
                ]
            ),
        ),
        Mistake(
            "not_one_view_per_epoch",
            "The first axis should have one view for each epoch. Collect them in a list, and call "
            "`np.array` on it after the loop has ended.",
            make_views_per_epoch(lambda epochs, rng: [rng]),
            lambda transform, image, epochs, rng: transform(image, rng),
        ),
        common.ignores_rng(
            make_views_per_epoch(lambda epochs, rng: [np.random.default_rng()] * epochs)
        ),
    ],
    hints=[
        "Follow `faulty_views` through its second epoch. Is `transform` called? If it were, what "
        "would its first draw be?",
        "The two lines with comments are the two bugs. The loop needs neither of them.",
    ],
)

# --- centre_crop and evaluation_view


def halve_rounding_down(max_offset: int) -> int:
    return floor(max_offset / 2)


def halve_rounding_up(max_offset: int) -> int:
    return ceil(max_offset / 2)


def crop_by_deletion(image: Array, height: int, width: int) -> Array:
    """Delete one row or column at a time, alternating between the two ends."""
    for axis, length in enumerate((height, width)):
        for step in range(image.shape[axis] - length):
            image = np.delete(image, step % 2 - 1, axis)
    return image


def crop_by_margins(image: Array, height: int, width: int, negative_stop: bool) -> Array:
    y, x = (image.shape[0] - height) // 2, (image.shape[1] - width) // 2
    return image[y:-y, x:-x] if negative_stop else image[y : len(image) - y, x : image.shape[1] - x]


def crop_by_half_sizes(image: Array, height: int, width: int) -> Array:
    y, x = image.shape[0] // 2, image.shape[1] // 2
    return image[y - height // 2 : y + height // 2, x - width // 2 : x + width // 2]


# An odd margin may be rounded either way, independently on each axis.
CENTRE_CROPS = [
    partial(crop_at_offsets, top=top, left=left)
    for top, left in product((halve_rounding_down, halve_rounding_up), repeat=2)
]
crop_centre = CENTRE_CROPS[0]
SAME_ROUNDING_CROPS = [CENTRE_CROPS[0], CENTRE_CROPS[-1]]

CENTRE_CROP = Exact(
    name="centre_crop",
    returns=[IMAGE],
    cases=lambda rng: [
        call(image=inputs.image(rng, shape), height=height, width=width)
        for shape, height, width in (
            ((3, 6), 1, 2),
            ((4, 6), 2, 3),
            ((9, 4, 3), 3, 2),
            ((7, 10), 4, 5),
            ((8, 8, 3), 4, 4),
            ((4, 7), 4, 3),
            ((5, 6, 3), 5, 6),
            ((20, 31), 6, 9),
        )
    ],
    right=[crop_by_deletion, *CENTRE_CROPS],
    other_oracles=CENTRE_CROPS[1:],
    mistakes=[
        Mistake(
            "margin_not_halved",
            "The crop sits in a corner. The spare rows and columns should be shared between the "
            "two sides.",
            make_crop(lambda max_offset: max_offset),
            make_crop(lambda max_offset: 0),
        ),
        Mistake(
            "starts_at_centre",
            "The crop starts at the middle of the image. It should start half its own size "
            "before that.",
            lambda image, height, width: image[len(image) // 2 :, image.shape[1] // 2 :][
                :height, :width
            ],
        ),
        Mistake(
            "odd_pixel_lost",
            "Halving an odd number drops a pixel, so the size is one out. Work out only where the "
            "crop starts, and end it at the start plus the size.",
            crop_by_half_sizes,
            partial(crop_by_margins, negative_stop=False),
        ),
        Mistake(
            "negative_end",
            "A slice such as `[margin:-margin]` is empty when the margin is 0, and one too long "
            "when the spare pixels are odd. End it at the start plus the size.",
            partial(crop_by_margins, negative_stop=True),
        ),
        make_sides_swapped_mistake(crop_centre),
        common.FIXED_AXES,
    ],
    hints=[
        "This is `random_crop` with the position worked out, not drawn.",
        "Half of the spare rows go above the crop. `//` divides and gives an integer.",
    ],
)


def make_evaluation_view(
    rounding: Answer = round, crop: Answer = crop_centre, select_side: Answer = min
) -> Answer:
    def answer(image: Array, size: int) -> Array:
        lengths = image.shape[:2]
        sides = (rounding(length * size / select_side(lengths)) for length in lengths)
        return crop(resize_by_indexing(image, *sides), size, size)

    return answer


def crop_then_resize(image: Array, size: int, crop: Answer) -> Array:
    return resize_by_indexing(crop(image, *[min(image.shape[:2])] * 2), size, size)


def make_views_with_shape(
    compute_shape: Callable[[Array, int], Any], resize: Answer = resize_by_indexing
) -> list[Answer]:
    """Return an answer per crop rounding, each resizing to `compute_shape(image, size)`."""
    return [
        lambda image, size, crop=crop: crop(
            resize(image, *map(int, compute_shape(image, size))), size, size
        )
        for crop in SAME_ROUNDING_CROPS
    ]


def scale_shape(image: Array, scale: float) -> Array:
    return scale * np.array(image.shape[:2])


def scale_shape_by_shorter_side(image: Array, size: int) -> Array:
    return scale_shape(image, size / min(image.shape[:2]))


def scale_shape_by_integer(image: Array, size: int) -> Array:
    return scale_shape(image, size // min(image.shape[:2]))


# Cropping the central square before resizing gives the same view, to within a pixel.
ACCEPTED_VIEWS: list[Answer] = [
    *(
        make_evaluation_view(rounding, crop)
        for rounding in (floor, ceil)
        for crop in SAME_ROUNDING_CROPS
    ),
    partial(crop_then_resize, crop=crop_centre),
]

EVALUATION_VIEW = Steady(
    name="evaluation_view",
    points=2,
    needs=["resize_nearest", "centre_crop"],
    returns=[IMAGE],
    cases=lambda rng: [
        Call({"image": inputs.image(rng, shape), "size": size}, repeats=repeats)
        for shape, size, repeats in (
            ((3, 7), 2, 30),
            ((9, 5, 3), 3, 1),
            ((5, 15), 4, 1),
            ((13, 3, 3), 6, 1),
            ((7, 7, 3), 4, 1),
            ((3, 9), 3, 1),
            ((41, 29), 12, 1),
            # In floating point, 11 * (15 / 11) is slightly less than 15.
            ((11, 25), 15, 1),
        )
    ],
    unsteady="random_in_evaluation",
    right=[make_evaluation_view(), *ACCEPTED_VIEWS],
    other_oracles=ACCEPTED_VIEWS,
    mistakes=[
        Mistake(
            "squashed",
            "The whole image was squashed into the square, which changes the shape of everything "
            "in it. Scale both sides by the same factor, and let the crop remove what is left over.",
            lambda image, size: resize_by_indexing(image, size, size),
        ),
        Mistake(
            "one_side_scaled",
            "The shorter side was resized and the longer one kept its length, so the picture is "
            "squashed. Scale both by the same factor.",
            lambda image, size: crop_centre(
                resize_by_indexing(
                    image,
                    *(
                        size if length == min(image.shape[:2]) else length
                        for length in image.shape[:2]
                    ),
                ),
                size,
                size,
            ),
        ),
        Mistake(
            "not_resized",
            "The image was cropped but not resized, so a large photo would show only a small "
            "patch from its middle.",
            *(
                lambda image, size, crop=crop: crop(image, size, size)
                for crop in SAME_ROUNDING_CROPS
            ),
        ),
        Mistake(
            "not_cropped",
            "The resize is right, but the longer side has yet to be cropped to `size`.",
            *(
                make_evaluation_view(rounding, lambda image, *_: image)
                for rounding in (round, floor, ceil)
            ),
        ),
        Mistake(
            "wrong_side_scaled",
            "The longer side was scaled to `size`, which leaves the other too short to crop. The "
            "shorter side sets the scale, and it may be the height or the width.",
            *(
                make_evaluation_view(rounding, select_side=side)
                for rounding in (round, floor)
                for side in (max, lambda lengths: lengths[0], lambda lengths: lengths[1])
            ),
        ),
        Mistake(
            "shorter_side_falls_short",
            "The shorter side came out one pixel too short. Floats are not exact: "
            "`11 * (15 / 11)` is 14.999..., which `int` cuts to 14. `round` is safe.",
            *make_views_with_shape(scale_shape_by_shorter_side),
        ),
        Mistake(
            "channels_as_a_side",
            "A colour image's shape ends in 3, and that was taken for its shorter side. Compare "
            "only the height and the width.",
            *make_views_with_shape(
                lambda image, size: scale_shape(image, size / min(image.shape)).round()
            ),
        ),
        Mistake(
            "whole_number_scale",
            "The scale has lost its fraction, so it is 0 whenever the image should shrink. Divide "
            "with `/`, and round only the new height and width.",
            *make_views_with_shape(scale_shape_by_integer),
            *make_views_with_shape(
                scale_shape_by_integer,
                make_resize(lambda old, new: old / new * (np.arange(new) + 0.5)),
            ),
        ),
        Mistake(
            "sides_swapped",
            "The new height and width have traded places, which squashes the picture. Both "
            "`image.shape` and `resize_nearest` put the height first.",
            *make_views_with_shape(
                lambda image, size: scale_shape_by_shorter_side(image, size).round()[::-1]
            ),
        ),
        Mistake(
            "not_centred",
            "The resize is right, but the square should come from the middle.",
            *(
                make_evaluation_view(rounding, make_crop(lambda max_offset: 0))
                for rounding in (round, floor)
            ),
        ),
        Mistake(
            "random_in_evaluation",
            "A random crop or flip belongs in training. In evaluation it would give one model a "
            "different score each time. Use `centre_crop`, and no generator.",
            make_evaluation_view(crop=lambda *args: crop_uniformly(*args, np.random.default_rng())),
            lambda image, size: make_evaluation_view()(
                image[:, :: np.random.default_rng().choice([1, -1])], size
            ),
        ),
        common.FIXED_AXES,
    ],
    hints=[
        "Find the one factor that takes the shorter side to `size`, and apply it to both sides.",
        "`min(height, width)` is the shorter side. `resize_nearest` needs whole numbers, which "
        "`round` gives.",
    ],
)

QUIZ = quiz(
    "quiz_pipelines",
    Question(
        "b",
        a="That is what one generator, seeded before the first epoch, would do. This one is made "
        "again at every call.",
        c="The seed is always 42, and the same seed always gives the same draws.",
        section="1. Chance you can replay",
    ),
    Question(
        "c",
        a="A mirrored bird is still the same bird, however often it is mirrored.",
        b="A slightly darker photo still shows the bird. Which setting might not show it at all?",
        section="3. Resizing",
    ),
    Question(
        "a",
        b="Overfitting lowers the score on new photos, but by the same amount each time.",
        c="That could lower the score, but a centre crop cuts off the same parts each time.",
        section="6. No dice in the exam",
    ),
    Question(
        "b",
        a="The crop comes after the random step, so every epoch would get the same one.",
        c="Only storing a random result freezes it. Loading and shrinking involve no chance.",
        section="5. A fresh view every epoch",
    ),
    hints=[
        "For questions 1, 3 and 4, ask which steps give the same result every time that they run.",
        "For question 2, look again at the grid of small crops from the dogs.",
    ],
)

EXERCISES = [
    RANDOM_FLIP,
    PREDICT_CROP_POSITIONS,
    RANDOM_CROP,
    RESIZE_NEAREST,
    RANDOM_RESIZED_CROP,
    MAYBE,
    COMPOSE,
    PREDICT_UNTOUCHED_SHARE,
    VIEWS_PER_EPOCH,
    CENTRE_CROP,
    EVALUATION_VIEW,
    QUIZ,
]
