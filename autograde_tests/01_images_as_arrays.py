"""Checks for lesson 1: images as arrays."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from augcourse.checking.kit import (
    Array,
    Call,
    Exact,
    Mistake,
    Prediction,
    Question,
    call,
    common,
    inputs,
    quiz,
    returns,
)

# --- to_float


def generate_to_float_cases(rng: Generator) -> Iterator[Call]:
    yield call(image=rng.integers(20, 200, (2, 3), dtype=np.uint8))
    for shape in inputs.SHAPES:
        yield call(image=inputs.uint8_image(rng, shape))
    yield call(image=rng.integers(30, 120, (4, 4, 3), dtype=np.uint8))
    yield call(image=np.eye(3, 4, dtype=np.uint8))
    yield call(image=inputs.uint8_image(rng, (2, 3, 4)))


TO_FLOAT = Exact(
    name="to_float",
    returns=[returns.image()],
    cases=generate_to_float_cases,
    right=[
        lambda image: np.linspace(0, 1, 256)[image],
        lambda image: image.astype(np.float32) * (1 / 255),
    ],
    mistakes=[
        Mistake(
            "not_scaled",
            "These are floats, but they still run up to 255. Code that expects 0..1 will clip "
            "nearly all of them to white.",
            lambda image: image.astype(float),
        ),
        Mistake(
            "divided_by_256",
            "This divides by 256. A byte has 256 values, but the largest is 255, and it should "
            "become exactly 1.",
            lambda image: image / 256,
        ),
        Mistake(
            "stretched",
            "This scales by the image's own brightest value, so a dark photo comes out bright. "
            "The same byte should give the same float in every image.",
            lambda image: image / image.max(),
            lambda image: (image - image.min()) / (image.max() - image.min()),
        ),
        Mistake(
            "guessed_range",
            "This skips the scaling when no value is above 1. A `uint8` image of 0s and 1s is "
            "almost black; its dtype tells you its range, and its values do not.",
            lambda image: image / 255 if image.max() > 1 else image.astype(float),
        ),
        Mistake(
            "floor_division",
            "`//` throws the fraction away, so all but pure white becomes 0. Use `/`.",
            lambda image: image // 255,
        ),
    ],
    hints=[
        "Which byte should become 1.0? That is all the scale depends on.",
        "Dividing an integer array by a number with `/` gives a new array of floats.",
    ],
)

# --- to_uint8


def generate_to_uint8_cases(rng: Generator) -> Iterator[Call]:
    # No scaled value is near a rounding tie, which correct answers may break either way.
    yield call(image=np.append(rng.choice([0.04, 0.08, 0.25, 0.45, 0.65], 3), [0, 0.81, 1])[None])
    yield call(image=np.array([[-0.2, 0.0, 0.2, 0.6], [0.4, 0.8, 1.0, 1.2]]))
    for shape in inputs.SHAPES:
        for low, high in ((0, 256), (-200, 500)):
            levels = rng.integers(low, high, shape) + rng.uniform(-0.4, 0.4, shape)
            yield call(image=levels / 255)
    yield call(image=np.array([[0.2, 0.4, 0.6, 0.8], [-3.0, 1.0, 2.5, 300.0]]))


TO_UINT8 = Exact(
    name="to_uint8",
    returns=[returns.image("uint8")],
    cases=generate_to_uint8_cases,
    right=[
        lambda image: np.digitize(image, (np.arange(255) + 0.5) / 255).astype(np.uint8),
        lambda image: np.clip(image * 255 + 0.5, 0, 255).astype("uint8"),
    ],
    mistakes=[
        Mistake(
            "truncated",
            "`.astype(np.uint8)` drops the fraction, so 63.75 becomes 63. Round first, or the "
            "picture gets a little darker at every conversion.",
            lambda image: (image.clip(0, 1) * 255).astype(np.uint8),
        ),
        Mistake(
            "not_clipped",
            "Values outside 0..1 do not fit in a byte and come out as unrelated numbers. Clip "
            "while the values are still floats; after the conversion it is too late.",
            lambda image: (image * 255).round().astype(np.uint8),
        ),
        Mistake(
            "not_rounded_or_clipped",
            "Two steps are missing. `.astype(np.uint8)` drops the fraction, so 63.75 becomes 63: "
            "round first. And values outside 0..1 do not fit in a byte: clip them.",
            lambda image: (image * 255).astype(np.uint8),
        ),
        Mistake(
            "clipped_on_wrong_scale",
            "The limits do not match the scale. Clip to 0..1 before multiplying by 255, or to "
            "0..255 afterwards.",
            lambda image: (image.clip(0, 255) * 255).round().astype(np.uint8),
            lambda image: (image * 255).round().clip(0, 1).astype(np.uint8),
        ),
        Mistake(
            "converted_before_scaling",
            "The values became integers while still in 0..1, so only black and white are left. "
            "Scale first and convert last.",
            lambda image: image.clip(0, 1).astype(np.uint8) * 255,
            lambda image: image.clip(0, 1).round().astype(np.uint8) * 255,
        ),
        Mistake(
            "not_converted",
            "The numbers are right, but rounding does not change an array's dtype. Finish by "
            "converting to `np.uint8`.",
            lambda image: (image.clip(0, 1) * 255).round(),
        ),
    ],
    hints=[
        "There are four steps: limit the range, scale, round, convert. Which must come last?",
        "`np.clip(values, low, high)` limits, `np.round` rounds, `.astype(np.uint8)` converts.",
    ],
)

# --- on_background


def generate_on_background_cases(rng: Generator) -> Iterator[Call]:
    for height, width in ((1, 3), (3, 3), (4, 6), (5, 4), (3, 1)):
        image = inputs.image(rng, (height, width, 4))
        image[0, 0, 3], image[-1, -1, 3] = 0, 1
        yield call(image=image, colour=inputs.image(rng, (3,)))


def composite_by_weighted_mean(image: Array, colour: Array) -> Array:
    blended = [
        np.average([rgba[:3], colour], axis=0, weights=[rgba[3], 1 - rgba[3]])
        for rgba in image.reshape(-1, 4)
    ]
    return np.reshape(blended, (*image.shape[:2], 3))


ON_BACKGROUND = Exact(
    name="on_background",
    points=2,
    # The tolerance admits libraries that composite in uint8.
    returns=[returns.image(tolerance=2 / 255)],
    cases=generate_on_background_cases,
    right=[
        composite_by_weighted_mean,
        lambda image, colour: colour + image[..., 3, None] * (image[..., :3] - colour),
    ],
    mistakes=[
        Mistake(
            "alpha_dropped",
            "This throws alpha away. The colours stored under transparent pixels were never meant "
            "to be seen, and now they show.",
            lambda image, colour: image[..., :3],
        ),
        Mistake(
            "alpha_reversed",
            "The two weights are the wrong way round. Alpha is the photo's share: at 1 you see "
            "only the photo.",
            lambda image, colour: (1 - image[..., 3:]) * image[..., :3] + image[..., 3:] * colour,
        ),
        Mistake(
            "background_left_out",
            "The photo fades to black, because nothing makes up the rest. The background's share "
            "is whatever the photo does not take.",
            lambda image, colour: image[..., 3:] * image[..., :3],
        ),
        Mistake(
            "one_weight_missing",
            "Both colours need a weight, and the two weights must add up to 1.",
            lambda image, colour: image[..., :3] + (1 - image[..., 3:]) * colour,
            lambda image, colour: image[..., 3:] * image[..., :3] + colour,
        ),
        Mistake(
            "all_or_nothing",
            "This picks one colour or the other. An alpha between 0 and 1 mixes them.",
            lambda image, colour: np.where(image[..., 3:] > 0, image[..., :3], colour),
        ),
        Mistake(
            "rows_for_channels",
            "`image[3]` is the fourth row. The channels are on the last axis, so their index "
            "goes after `...`.",
            lambda image, colour: image[3],
            raises="index 3 is out of bounds for axis 0",
        ),
        Mistake(
            "alpha_among_colours",
            "Four channels cannot be mixed with three. Take just the colours, `image[..., :3]`.",
            lambda image, colour: image + colour,
            raises=r"broadcast together with shapes \(\d+,\d+,4\) \((\d+,\d+,3|3,)\)",
        ),
        Mistake(
            "alpha_lost_its_axis",
            "Alpha of shape (H, W) does not line up with colours of shape (H, W, 3): NumPy matches "
            "axes from the right. Keep a last axis of length 1 on alpha, by taking it with a slice.",
            lambda image, colour: image[..., 3] * image[..., :3],
            raises=r"broadcast together with shapes (\(\d+,\d+\) |.* \(\d+,\d+\) @)",
        ),
    ],
    hints=[
        "Take the image apart into its colours and its alpha. Each result pixel is a weighted mean "
        "of two colours, with weights that add up to 1.",
        "`image[..., 3:]` has shape (H, W, 1), so it multiplies all three colours. The background's "
        "weight is 1 minus that.",
    ],
)

# --- predict_uint8_sum

PREDICT_UINT8_SUM = Prediction(
    name="predict_uint8_sum",
    right=[[130, 14], np.array([130, 14], dtype=np.uint8)],
    mistakes=[
        Mistake(
            "expects_larger_dtype",
            "The result is still `uint8`, which cannot hold 270.",
            [130, 270],
        ),
        Mistake(
            "expects_saturation",
            "That is what you would want from a brighter pixel, but NumPy does not stop at 255.",
            [130, 255],
        ),
        Mistake("wraps_at_255", "Nearly. The count goes 254, 255, 0, 1: 256 becomes 0.", [130, 15]),
    ],
    hints=[
        "Think of a car's mileage counter that has run out of digits.",
        "A byte keeps the remainder after dividing by 256.",
    ],
)

# --- brighten_uint8


def generate_brighten_uint8_cases(rng: Generator) -> Iterator[Call]:
    yield call(image=np.array([[0, rng.integers(60, 160), 240]], np.uint8), amount=30)
    yield call(image=np.array([[10, rng.integers(60, 160), 255]], np.uint8), amount=-30)
    amounts = [0, 1, -1, 255, -255, 128, -129, *rng.integers(2, 255, 2) * [1, -1]]
    for shape, amount in zip(inputs.SHAPES, amounts, strict=True):
        yield call(image=inputs.uint8_image(rng, shape), amount=int(amount))


def brighten_by_lookup(image: Array, amount: int) -> Array:
    return np.array([min(max(level + amount, 0), 255) for level in range(256)], np.uint8)[image]


BRIGHTEN_UINT8 = Exact(
    name="brighten_uint8",
    points=2,
    returns=[returns.image("uint8")],
    cases=generate_brighten_uint8_cases,
    right=[
        brighten_by_lookup,
        lambda image, amount: np.uint8(np.clip(image + float(amount), 0, 255)),
    ],
    mistakes=[
        Mistake(
            "added_as_uint8",
            "The addition was done in `uint8`, where 240 + 30 wraps round to 14 and a negative "
            "amount cannot be held at all. Clipping afterwards finds nothing to clip. Move to a "
            "dtype with more room before you add.",
            lambda image, amount: np.clip(image + amount, 0, 255),
        ),
        Mistake(
            "not_clipped",
            "Values beyond 0..255 wrapped round. Add in a dtype with more room, and clip there, "
            "before converting back to `uint8`.",
            lambda image, amount: (image.astype(int) + amount).astype(np.uint8),
        ),
        Mistake(
            "only_top_clipped",
            "Bright values stop at 255, but dark ones go below 0 and wrap round to bright. "
            "Both ends need a limit.",
            lambda image, amount: np.minimum(image.astype(int) + amount, 255).astype(np.uint8),
        ),
        Mistake(
            "not_converted",
            "The numbers are right, but the dtype is not `uint8`. Other code tells an image's range "
            "from its dtype, so convert back to `np.uint8`.",
            lambda image, amount: np.clip(image.astype(int) + amount, 0, 255),
        ),
    ],
    hints=[
        "The sum can be anything from -255 to 510. Which dtype has room for that?",
        "Convert with `.astype(np.int16)`, add, limit the result to 0..255, and convert back.",
    ],
)

# --- flip_horizontal

FLIP_HORIZONTAL = Exact(
    name="flip_horizontal",
    returns=[returns.image()],
    cases=lambda rng: [call(image=inputs.image(rng, shape)) for shape in inputs.SHAPES],
    right=[lambda image: np.array([list(reversed(row)) for row in image]), np.fliplr],
    mistakes=[
        Mistake(
            "upside_down",
            "This reverses axis 0, the rows, and turns the picture upside down. Left and right lie "
            "along axis 1, the columns.",
            np.flipud,
        ),
        Mistake(
            "last_axis",
            "This reverses the last axis. In a grey image that is the columns, but in a colour "
            "image it is the channels: nothing moves, and red and blue trade places.",
            lambda image: image[..., ::-1],
            lambda image: image[:, :, ::-1],
        ),
        Mistake(
            "every_axis",
            "This reverses the rows as well as the columns. Without an `axis`, `np.flip` reverses "
            "every axis, even the channels.",
            np.flip,
            lambda image: image[::-1, ::-1],
        ),
        common.FIXED_AXES,
    ],
    hints=[
        "Axis 0 runs down the image and axis 1 runs across. Only one of them should be reversed.",
        "In an index, `:` keeps an axis as it is and `::-1` reverses it. Axes you leave off the "
        "end are kept.",
    ],
)

# --- shift_wrap and shift


def generate_shift_cases(rng: Generator) -> Iterator[Call]:
    def make_case(shape: tuple[int, ...], dx: int, dy: int) -> Call:
        return call(image=inputs.image(rng, shape), dx=dx, dy=dy)

    yield make_case((3, 4), 2, 1)
    for dx, dy in ((1, 0), (0, 1), (-1, 0), (0, -2), (0, 0), (-1, 2), (1, -2), (-2, -1)):
        yield make_case((3, 4), dx, dy)
    for shape in inputs.SHAPES[1:]:
        dx, dy = (
            rng.choice([-2, -1, 1, 2], 2, replace=False) * (np.array(shape[1::-1]) > 1)
        ).tolist()
        yield make_case(shape, dx, dy)
    for dx, dy in ((4, 0), (5, 1), (-6, 1), (1, 4), (1, -5), (3, 2), (-3, -2), (41, -29)):
        yield make_case((3, 4), dx, dy)


def shift_per_pixel(image: Array, dx: int, dy: int, wrap: bool = False) -> Array:
    """Copy one pixel at a time, which avoids the edge cases of slicing."""
    height, width = image.shape[:2]
    result = np.zeros_like(image)
    for y, x in np.ndindex(height, width):
        if wrap or (0 <= y + dy < height and 0 <= x + dx < width):
            result[(y + dy) % height, (x + dx) % width] = image[y, x]
    return result


def make_direction_mistakes(wrap: bool) -> list[Mistake]:
    return [
        Mistake(
            "axes_swapped",
            "`dx` moved the image vertically and `dy` moved it sideways. We say (x, y), but an "
            "array is indexed [row, column]: `dy` belongs to axis 0 and `dx` to axis 1.",
            lambda image, dx, dy: shift_per_pixel(image, dy, dx, wrap),
        ),
        Mistake(
            "backwards",
            "The image moved the opposite way. With `dx = 1`, what was in column 0 should end up "
            "in column 1.",
            lambda image, dx, dy: shift_per_pixel(image, -dx, -dy, wrap),
        ),
        Mistake(
            "y_points_up",
            "A positive `dy` moved the image up. Row 0 is at the top, so y grows downwards.",
            lambda image, dx, dy: shift_per_pixel(image, dx, -dy, wrap),
        ),
    ]


SHIFT_WRAP = Exact(
    name="shift_wrap",
    returns=[returns.image()],
    cases=generate_shift_cases,
    right=[
        lambda image, dx, dy: shift_per_pixel(image, dx, dy, wrap=True),
        lambda image, dx, dy: np.roll(np.roll(image, dx, axis=1), dy, axis=0),
    ],
    mistakes=[
        Mistake(
            "no_axis",
            "Without `axis`, `np.roll` lays all the numbers out in one line and rolls that. Values "
            "spill into the next row, and in a colour image into the next channel.",
            lambda image, dx, dy: np.roll(image, (dx, dy)),
        ),
        Mistake(
            "last_two_axes",
            "This rolls the last two axes, which in a colour image are the columns and the "
            "channels. Rows and columns are always axes 0 and 1.",
            lambda image, dx, dy: np.roll(image, (dy, dx), axis=(-2, -1)),
        ),
        Mistake(
            "one_direction_lost",
            "Only one of the two shifts took effect. `np.roll` returns a new array, so a second "
            "roll must start from the result of the first.",
            lambda image, dx, dy: np.roll(image, dx, axis=1),
            lambda image, dx, dy: np.roll(image, dy, axis=0),
        ),
        Mistake(
            "one_axis_for_both",
            "Both amounts went along the same axis. Give `axis` a pair too, one for each amount.",
            lambda image, dx, dy: np.roll(image, dx + dy, axis=1),
            lambda image, dx, dy: np.roll(image, dx + dy, axis=0),
        ),
        Mistake(
            "result_dropped",
            "The image came back unchanged. `np.roll` returns a new array; return that one.",
            lambda image, dx, dy: image,
        ),
        *make_direction_mistakes(wrap=True),
        common.FIXED_AXES,
    ],
    hints=[
        "Run `np.roll?` in a new cell and read what happens when `axis` is not given.",
        "`shift` and `axis` can both be pairs, matched in order. Which axis does `dx` belong to?",
    ],
)


def shift_without_clearing(image: Array, dx: int, dy: int) -> Array:
    shifted = shift_per_pixel(image, dx, dy)
    return np.where(shifted, shifted, image)


def copy_with_negative_zero_slices(image: Array, dx: int, dy: int) -> Array:
    def compute_slices(offset: int) -> tuple[slice, slice]:
        tail, head = slice(abs(offset), None), slice(None, -abs(offset))
        return (tail, head) if offset >= 0 else (head, tail)

    target_rows, source_rows = compute_slices(dy)
    target_columns, source_columns = compute_slices(dx)
    result = np.zeros_like(image)
    result[target_rows, target_columns] = image[source_rows, source_columns]
    return result


def clear_with_negative_zero_slices(image: Array, dx: int, dy: int) -> Array:
    result = np.roll(image, (dy, dx), axis=(0, 1))
    result[slice(None, dy) if dy > 0 else slice(dy, None)] = 0
    result[:, slice(None, dx) if dx > 0 else slice(dx, None)] = 0
    return result


def shift_assuming_positive_offsets(image: Array, dx: int, dy: int) -> Array:
    height, width = image.shape[:2]
    result = np.zeros_like(image)
    result[dy:, dx:] = image[: height - dy, : width - dx]
    return result


def roll_and_clear_leading_strips(image: Array, dx: int, dy: int) -> Array:
    result = np.roll(image, (dy, dx), axis=(0, 1))
    result[:dy] = result[:, :dx] = 0
    return result


def shift_wrapping_negative_offsets(image: Array, dx: int, dy: int) -> Array:
    rolled = np.roll(image, (min(dy, 0), min(dx, 0)), axis=(0, 1))
    return shift_per_pixel(rolled, max(dx, 0), max(dy, 0))


def shift_with_unclamped_slices(image: Array, dx: int, dy: int) -> Array:
    height, width = image.shape[:2]
    result = np.zeros_like(image)
    result[max(dy, 0) : height + min(dy, 0), max(dx, 0) : width + min(dx, 0)] = image[
        max(-dy, 0) : height - max(dy, 0), max(-dx, 0) : width - max(dx, 0)
    ]
    return result


def shift_by_padding(image: Array, dx: int, dy: int) -> Array:
    margin = max(abs(dx), abs(dy))
    padded = np.pad(image, [(margin, margin)] * 2 + [(0, 0)] * (image.ndim - 2))
    return padded[margin - dy :, margin - dx :][: image.shape[0], : image.shape[1]]


SHIFT = Exact(
    name="shift",
    points=3,
    returns=[returns.image()],
    cases=generate_shift_cases,
    right=[shift_per_pixel, shift_by_padding],
    mistakes=[
        Mistake(
            "wraps_around",
            "What left one side came back on the other. Here the gap should be filled with zeros.",
            lambda image, dx, dy: shift_per_pixel(image, dx, dy, wrap=True),
        ),
        Mistake(
            "gap_not_cleared",
            "The gap still holds the old pixels, so part of the picture appears twice. Start from "
            "zeros, not from a copy.",
            shift_without_clearing,
        ),
        Mistake(
            "zero_shift",
            "This goes wrong when `dx` or `dy` is 0. In a slice, -0 is just 0: `[:-0]` selects "
            "nothing and `[-0:]` selects everything.",
            copy_with_negative_zero_slices,
            clear_with_negative_zero_slices,
        ),
        Mistake(
            "negative_shift",
            "This handles shifts right and down only. In a slice a negative number counts from the "
            "far end, so left and up need slices of their own.",
            shift_assuming_positive_offsets,
            roll_and_clear_leading_strips,
            shift_wrapping_negative_offsets,
        ),
        Mistake(
            "shift_beyond_image",
            "When the shift is larger than the image, the end of a slice goes negative and counts "
            "from the far side. Such a shift should leave nothing but zeros.",
            shift_with_unclamped_slices,
        ),
        *make_direction_mistakes(wrap=False),
        common.FIXED_AXES,
    ],
    hints=[
        "Solve it for one row first. Which positions are empty after a shift of 2? Of -2? Of 0?",
        "One way is to wrap the image round, then set the strips that wrapped to zero. Another is "
        "to copy the part that stays in view into `np.zeros_like(image)`.",
        "After wrapping, the strip to clear is `[:, :dx]` if `dx > 0` and `[:, dx:]` if `dx < 0`. "
        "If `dx` is 0 there is none. Rows work the same way.",
    ],
)

QUIZ = quiz(
    "quiz_arrays",
    Question(
        "b",
        a="The first axis counts rows, and rows are stacked downwards: 300 is the height.",
        c="The 3 is the last axis: three colour channels in one image.",
        section="2. An image is a grid of numbers",
    ),
    Question(
        "c",
        a="A dim photo would have values near 0. These run far above 1, which is white.",
        b="NumPy attaches no meaning to the values. The 0..1 range is a promise that your code keeps.",
        section="3. Two ways to write brightness",
    ),
    Question(
        "a",
        b="Trees seen from above have no left or right, so a mirrored forest is a believable forest.",
        c="A mirrored cat is still a cat, and cats face both ways in real photos.",
        section="6. The label must survive",
    ),
    Question(
        "c",
        a="Shifted copies of daytime photos are still daytime photos.",
        b="A mirror changes where things are, not how they are lit.",
        section="1. Why augment?",
    ),
    hints=[
        "Questions 1 and 2 come from sections 2 and 3.",
        "For 3 and 4, ask two things: is the label still true, and could the model meet this image?",
    ],
)

EXERCISES = [
    TO_FLOAT,
    TO_UINT8,
    ON_BACKGROUND,
    PREDICT_UINT8_SUM,
    BRIGHTEN_UINT8,
    FLIP_HORIZONTAL,
    SHIFT_WRAP,
    SHIFT,
    QUIZ,
]
