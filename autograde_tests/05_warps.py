"""Checks for lesson 5: matrices, sampling and warps.

The oracles are independent of the lesson's formulas. They rotate with complex numbers, solve a linear
system for source positions, sample by a weighted sum over all pixels, and fill with `np.pad`.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from augcourse.checking.inputs import repeated, shift
from augcourse.checking.kit import (
    Array,
    ArrayPair,
    Call,
    Event,
    Exact,
    Fault,
    Mistake,
    Prediction,
    Question,
    Sampled,
    Samples,
    Uniform,
    call,
    common,
    inputs,
    quiz,
    returns,
)

MATRIX = returns.array("matrix", "number", tolerance=1e-4)
IMAGE = returns.image(tolerance=1e-4)
SWAP_XY = np.eye(3)[[1, 0, 2]]
NO_TRANSLATION_MASK = np.array([[1, 1, 0], [1, 1, 0], [1, 1, 1]])


def build_affine(degrees: float = 0, zoom: float = 1, dx: float = 0, dy: float = 0) -> Array:
    """Return the matrix that zooms, then rotates, then translates."""
    x_axis = zoom * 1j ** (-degrees / 90)
    y_axis = x_axis * 1j
    return np.array([[x_axis.real, y_axis.real, dx], [x_axis.imag, y_axis.imag, dy], [0, 0, 1]])


def sample_affine(rng: Generator) -> Array:
    """Return an invertible affine matrix with six distinct entries, rounded for readability."""
    scale, shear = rng.uniform([0.7, 1.15], [0.9, 1.4]), rng.uniform([0.15, -0.6], [0.3, -0.4])
    dx, dy = rng.uniform([0.2, -0.9], [0.9, -0.2])
    return np.round([[scale[0], shear[0], dx], [shear[1], scale[1], dy], [0, 0, 1]], 2)


def make_star_for_at_mistake(*examples: Callable[..., Any]) -> Mistake:
    return Mistake(
        "star_for_at",
        "This looks like `*` between matrices, which multiplies them entry by entry. To compose "
        "their moves, use `@`.",
        *examples,
    )


# --- matrices

PREDICT_MOVED_POINT = Prediction(
    name="predict_moved_point",
    right=[[8, 4, 1], np.array([8.0, 4.0, 1.0])],
    mistakes=[
        Mistake(
            "left_to_right",
            "That zooms first and shifts afterwards. The matrix next to the point acts first.",
            [5, 4, 1],
        ),
        Mistake("only_x_zoomed", "A zoom multiplies y as well as x.", [8, 2, 1], [5, 2, 1]),
        Mistake(
            "final_one_zoomed",
            "The bottom row of each matrix is [0, 0, 1], so the final 1 stays 1.",
            [8, 4, 2],
            [5, 4, 2],
        ),
        Mistake("shifted_down", "The shift is 3 in x, the first number.", [2, 10, 1]),
    ],
    hints=[
        "Work from the right. Where does `shift_matrix(3, 0)` send the point (1, 2)?",
        "Now zoom that result: both x and y double, and the final 1 stays.",
    ],
)


def generate_rotation_matrix_cases(rng: Generator) -> Iterator[Call]:
    for degrees in (30, 0):
        yield call(degrees=degrees)
    for low in (95, -85, 185, 365):
        yield call(degrees=round(float(rng.uniform(low, low + 35)), 1))


ROTATION_MATRIX = Exact(
    name="rotation_matrix",
    returns=[MATRIX],
    cases=generate_rotation_matrix_cases,
    right=[build_affine, lambda degrees: np.linalg.inv(build_affine(-degrees)).astype(np.float32)],
    mistakes=[
        Mistake(
            "turns_clockwise",
            "This turns clockwise on the screen. It is the matrix from a maths book, where y points "
            "up. In an image y points down, so a step that goes up has a negative y.",
            lambda degrees: build_affine(-degrees),
        ),
        Mistake(
            "degrees_for_radians",
            "The degrees went straight into `np.cos` and `np.sin`, which read them as radians. Asked "
            "for 30 degrees, this turns by 278.9, after four full turns. Convert the angle first.",
            lambda degrees: build_affine(math.degrees(degrees)),
            lambda degrees: build_affine(-math.degrees(degrees)),
        ),
        Mistake(
            "radians_for_degrees",
            "The turn is 57 times too small: 30 degrees has become 0.52. An angle already in radians "
            "was treated as degrees. Convert it just once.",
            lambda degrees: build_affine(math.radians(degrees)),
        ),
        Mistake(
            "converted_backwards",
            "`np.degrees` converts from radians to degrees. You have degrees and need radians.",
            lambda degrees: build_affine(math.degrees(math.degrees(degrees))),
        ),
        Mistake(
            "no_minus_sign",
            "Both sines have the same sign, which squashes the image along a diagonal. A step right "
            "turns towards up, which is negative y; a step down turns towards right, positive x.",
            lambda degrees: build_affine(degrees) * [[1, 1, 1], [-1, 1, 1], [1, 1, 1]],
            lambda degrees: build_affine(degrees) * [[1, -1, 1], [1, 1, 1], [1, 1, 1]],
        ),
        Mistake(
            "sine_for_cosine",
            "The sines and cosines have traded places. A turn of 0 must leave x and y alone, and it "
            "is the cosine of 0 that is 1.",
            lambda degrees: build_affine(90 - degrees),
            lambda degrees: build_affine(degrees - 90),
        ),
        Mistake(
            "two_by_two",
            "The turn is right, but it cannot be composed with a shift. Add a third column, for a "
            "shift of nothing, and the bottom row [0, 0, 1].",
            lambda degrees: build_affine(degrees)[:2, :2],
        ),
    ],
    hints=[
        "The first column is where (1, 0) lands: the cosine across, and the sine up. Up is negative.",
        "Sketch a step down, and turn it a little anticlockwise. It still goes down by the cosine, "
        "and now also goes right by the sine. That is the second column.",
    ],
)


def generate_matrix_and_size_cases(rng: Generator) -> Iterator[Call]:
    yield call(matrix=np.array([[2.0, 0, 0], [0, 2, 0], [0, 0, 1]]), height=2, width=3)
    yield call(matrix=shift(int(rng.integers(1, 4)), 0), height=2, width=4)
    for height, width in ((6, 10), (7, 4), (5, 5), (1, 6)):
        yield call(matrix=sample_affine(rng), height=height, width=width)


def move_pivot(matrix: Array, x: float, y: float) -> Array:
    """Add to `matrix` the translation that makes its rotation and zoom act about (x, y)."""
    displacement = matrix[:2, :2] @ [x, y] - [x, y]
    return matrix - np.pad(displacement[:, None], [(0, 1), (2, 0)])


def centre_pivot(matrix: Array, height: int, width: int) -> Array:
    return move_pivot(matrix, np.arange(width).mean(), np.arange(height).mean())


def make_about_centre(compose: Callable[[Array, Array, Array], Array]) -> Callable[..., Array]:
    """Return an answer that computes `compose(matrix, to_origin, to_centre)`."""
    return lambda matrix, height, width: compose(
        matrix, shift((1 - width) / 2, (1 - height) / 2), shift((width - 1) / 2, (height - 1) / 2)
    )


ABOUT_CENTRE = Exact(
    name="about_centre",
    points=2,
    returns=[MATRIX],
    cases=generate_matrix_and_size_cases,
    right=[
        centre_pivot,
        make_about_centre(
            lambda matrix, to_origin, to_centre: np.linalg.solve(to_origin, matrix @ to_origin)
        ),
    ],
    mistakes=[
        Mistake(
            "pivots_on_corner",
            "This still turns and zooms about the top left corner, which throws the picture out of "
            "the frame. One shift must act before the matrix and the other after it; side by side, "
            "they cancel.",
            lambda matrix, height, width: matrix,
        ),
        Mistake(
            "shifts_swapped",
            "The two shifts are the wrong way round. The matrix on the right acts first, and it must "
            "bring the centre to (0, 0), so it is the negative one.",
            make_about_centre(lambda matrix, to_origin, to_centre: to_origin @ matrix @ to_centre),
            lambda matrix, height, width: move_pivot(matrix, -width / 2, -height / 2),
        ),
        Mistake(
            "one_shift_missing",
            "It takes two shifts: one to bring the centre to (0, 0) before the move, and one to take "
            "it back afterwards.",
            make_about_centre(lambda matrix, to_origin, to_centre: matrix @ to_origin),
            make_about_centre(lambda matrix, to_origin, to_centre: to_centre @ matrix),
        ),
        Mistake(
            "centre_half_a_pixel_out",
            "The centre is half a pixel out. Four columns are numbered 0 to 3, so their middle is "
            "1.5: take 1 off the size, and divide with `/`, not `//`.",
            lambda matrix, height, width: move_pivot(matrix, width / 2, height / 2),
            lambda matrix, height, width: move_pivot(matrix, width // 2, height // 2),
            lambda matrix, height, width: move_pivot(matrix, (width - 1) // 2, (height - 1) // 2),
        ),
        Mistake(
            "height_for_width",
            "The centre's x came from the height and its y from the width. A square hides this.",
            lambda matrix, height, width: centre_pivot(matrix, width, height),
        ),
        Mistake(
            "own_shift_lost",
            "The matrix's own shift, in its third column, was overwritten. It is part of the move, "
            "so the shift that centres it must be added to it.",
            lambda matrix, height, width: centre_pivot(matrix * NO_TRANSLATION_MASK, height, width),
        ),
        make_star_for_at_mistake(
            make_about_centre(lambda matrix, to_origin, to_centre: to_centre * matrix * to_origin)
        ),
    ],
    hints=[
        "The matrix only knows how to work about (0, 0). So bring the centre to it.",
        "Compose three moves: shift the centre to (0, 0), apply the matrix, and shift back. The "
        "first move goes on the right.",
    ],
)


def solve_sources(matrix: Array, height: int, width: int) -> ArrayPair:
    targets = [(x, y, 1) for y in range(height) for x in range(width)]
    x, y, _ = np.linalg.solve(matrix, np.transpose(targets)).reshape(3, height, width)
    return x, y


def swap_matrix_axes(matrix: Array) -> Array:
    return SWAP_XY @ matrix @ SWAP_XY


def compute_sources_by_inverse(matrix: Array, height: int, width: int) -> ArrayPair:
    points = np.dstack([*np.meshgrid(range(width), range(height)), np.ones((height, width))])
    sources = (points @ np.linalg.inv(matrix).T).astype(np.float32)
    return sources[..., 0], sources[..., 1]


def compute_sources_overwriting_x(matrix: Array, height: int, width: int) -> ArrayPair:
    x = solve_sources(matrix, height, width)[0]
    a, b, c = np.linalg.inv(matrix)[1]
    return x, a * x + b * np.arange(height)[:, None] + c


def compute_sources_swapping_shears(matrix: Array, height: int, width: int) -> ArrayPair:
    inverse = np.linalg.inv(matrix)
    inverse[0, 1], inverse[1, 0] = inverse[1, 0], inverse[0, 1]
    return solve_sources(np.linalg.inv(inverse), height, width)


SOURCE_POSITIONS = Exact(
    name="source_positions",
    points=2,
    returns=[returns.array(name, "float", tolerance=1e-4) for name in ("x array", "y array")],
    cases=generate_matrix_and_size_cases,
    right=[solve_sources, compute_sources_by_inverse],
    mistakes=[
        Mistake(
            "not_inverted",
            "These are the places that the pixels go to, not the places they come from. Undo the "
            "move: apply the inverse of the matrix.",
            lambda matrix, height, width: solve_sources(np.linalg.inv(matrix), height, width),
        ),
        Mistake(
            "rows_for_x",
            "x and y are confused with row and column. `np.indices` gives the rows first, and the "
            "row is y. The matrix wants x first, and so does the result.",
            lambda matrix, height, width: solve_sources(SWAP_XY @ matrix, height, width),
            lambda matrix, height, width: solve_sources(matrix, height, width)[::-1],
            lambda matrix, height, width: solve_sources(swap_matrix_axes(matrix), height, width),
        ),
        Mistake(
            "width_first",
            "The arrays lie on their side. Like an image, each has `height` rows of `width` numbers.",
            lambda matrix, height, width: [
                array.T for array in solve_sources(matrix, height, width)
            ],
            lambda matrix, height, width: solve_sources(matrix, width, height),
        ),
        Mistake(
            "shift_left_out",
            "The third column, the shift, has had no effect. Each point is [x, y, 1], and the 1 "
            "multiplies that column.",
            lambda matrix, height, width: solve_sources(
                matrix * NO_TRANSLATION_MASK, height, width
            ),
        ),
        Mistake(
            "columns_for_rows",
            "The inverse was read down its columns, as `point @ matrix` does. In `matrix @ point`, "
            "the new x comes from the first row, so entry [0, 1] multiplies y.",
            compute_sources_swapping_shears,
            lambda matrix, height, width: solve_sources(matrix.T, height, width),
        ),
        Mistake(
            "overwritten_too_soon",
            "The new y was computed from the new x. Both must come from the output pixel's own x and "
            "y, so give the results new names.",
            compute_sources_overwriting_x,
        ),
        Mistake(
            "still_flat",
            "The numbers are right, but in one long line. Reshape each array to (height, width).",
            lambda matrix, height, width: [
                array.ravel() for array in solve_sources(matrix, height, width)
            ],
        ),
    ],
    hints=[
        "Invert the matrix, get every pixel's y and x from `np.indices`, and move them all.",
        "A row [a, b, c] of a matrix makes `a * x + b * y + c`. That works just as well when x and y "
        "are whole arrays. The first row gives the source x, and the second the source y.",
    ],
)

# --- sampling


def sample_positions(rng: Generator, shape: tuple[int, ...]) -> ArrayPair:
    """Sample either side of each pixel, up to 2 beyond each border, avoiding rounding ties."""
    y, x = np.mgrid[-2 : shape[0] + 2 : 0.5, -2 : shape[1] + 2 : 0.5] - 0.25
    x, y = (np.round(grid + rng.uniform(-0.2, 0.2, grid.shape), 2) for grid in (x, y))
    return x, y


def generate_sample_bilinear_cases(rng: Generator) -> Iterator[Call]:
    for x, y in (
        ([[0.8, 2.3, 1.2]], [[0.2, 0.9, 1.4]]),
        ([[-1.2, -0.3, 1.2]], [[0.2, 0.9, -0.8]]),
        ([[3.3, 4.2, 1.2]], [[0.2, 0.9, 2.8]]),
        ([[0.0, 3.0], [1.0, 2.0]], [[0.0, 2.0], [2.0, 1.0]]),
    ):
        yield call(image=inputs.image(rng, (3, 4)), x=np.array(x), y=np.array(y))
    for shape in ((5, 3, 3), (4, 4), (3, 2, 4), (1, 5), (4, 1)):
        xs, ys = sample_positions(rng, shape)
        yield call(image=inputs.image(rng, shape), x=xs, y=ys)
    distant_x = np.array([[-40.2, 1.1]])
    yield call(image=inputs.image(rng, (2, 3, 3)), x=distant_x, y=np.array([[0.8, 55.7]]))


def generate_sample_nearest_cases(rng: Generator) -> Iterator[Call]:
    for index, case in enumerate(generate_sample_bilinear_cases(rng)):
        channels = case.args["image"].shape[2:]
        fill = (
            inputs.image(rng, channels) if channels and index % 2 == 0 else (0, 0.05, 1)[index % 3]
        )
        yield call(**case.args, fill=fill)


def compute_weighted_sum(image: Array, column_weights: Array, row_weights: Array) -> Array:
    """Sum all pixels of `image`, given each position's weight for every column and row."""
    return np.einsum("ijr,ijc,rc...->ij...", row_weights, column_weights, image)


def compute_distances(position: Array, size: int) -> Array:
    return np.abs(position[..., None] - np.arange(size))


def sample_nearest_by_weights(image: Array, x: Array, y: Array, fill: Any) -> Array:
    height, width = image.shape[:2]
    return fill + compute_weighted_sum(
        image - fill, compute_distances(x, width) < 0.5, compute_distances(y, height) < 0.5
    )


def make_nearest_sampler(
    rounding: Callable[[Array], Array], *bounds_tests: Callable[..., Array]
) -> Callable[..., Array]:
    """Return a sampler that applies `rounding`, and fills where a bounds test fails.

    `bounds_tests` is one `test(index, position, size)` for both axes, or one for x and one for y.
    """

    def sample(image: Array, x: Array, y: Array, fill: Any) -> Array:
        column, row = rounding(x).astype(int), rounding(y).astype(int)
        height, width = image.shape[:2]
        inside = bounds_tests[0](column, x, width) & bounds_tests[-1](row, y, height)
        result = np.full(x.shape + image.shape[2:], fill, float)
        result[inside] = image[row[inside], column[inside]]
        return result

    return sample


def is_in_bounds(index: Array, _position: Array, size: int) -> Array:
    return (index >= 0) & (index < size)


def is_below_size(index: Array, _position: Array, size: int) -> Array:
    return index < size


SAMPLE_NEAREST = Exact(
    name="sample_nearest",
    points=2,
    returns=[IMAGE],
    cases=generate_sample_nearest_cases,
    right=[
        sample_nearest_by_weights,
        make_nearest_sampler(lambda position: np.floor(position + 0.5), is_in_bounds),
    ],
    mistakes=[
        Mistake(
            "both_bugs_remain",
            "Both bugs are still there. Look at what `astype(int)` makes of 0.8, and at which pixel "
            "an index of -1 reads.",
            make_nearest_sampler(np.trunc, is_below_size),
        ),
        Mistake(
            "negative_indices_wrap",
            "Positions above or left of the image are reading pixels from the far side, because "
            "NumPy counts a negative index from the end. They should get the fill.",
            make_nearest_sampler(np.round, is_below_size),
            make_nearest_sampler(np.round, is_in_bounds, is_below_size),
            make_nearest_sampler(np.round, is_below_size, is_in_bounds),
        ),
        Mistake(
            "fraction_dropped",
            "The fraction was dropped, so 0.8 reads pixel 0 although pixel 1 is nearer. Round before "
            "converting to integers.",
            make_nearest_sampler(np.trunc, is_in_bounds),
            make_nearest_sampler(np.floor, is_in_bounds),
        ),
        Mistake(
            "negative_rounded_up",
            "Adding 0.5 and calling `astype(int)` rounds only positive numbers properly. It moves "
            "towards zero, so -1.2 becomes pixel 0. Use `np.round`.",
            make_nearest_sampler(lambda position: position + 0.5, is_in_bounds),
        ),
        Mistake(
            "tested_before_rounding",
            "In an image 4 wide, -0.3 is nearest to pixel 0 and 3.3 to pixel 3, but 3.8 is outside. "
            "Decide what is inside from the rounded indices, at all four borders. (In SciPy, that "
            "is mode `grid-constant`.)",
            make_nearest_sampler(
                np.round, lambda index, position, size: (index >= 0) & (position <= size - 1)
            ),
            make_nearest_sampler(
                np.round, lambda index, position, size: (index >= 0) & (position < size)
            ),
            make_nearest_sampler(
                np.round, lambda index, position, size: (position >= 0) & (index < size)
            ),
            make_nearest_sampler(
                np.round, lambda _, position, size: (position >= 0) & (position <= size - 1)
            ),
        ),
        Mistake(
            "first_pixel_lost",
            "The first row and column were given the fill. Index 0 is inside the image.",
            make_nearest_sampler(np.round, lambda index, _, size: (index > 0) & (index < size)),
        ),
        Mistake(
            "fill_ignored",
            "Positions outside the image should get `fill`, whatever it is.",
            lambda image, x, y, fill: sample_nearest_by_weights(image, x, y, 0),
            lambda image, x, y, fill: interpolate_bilinear(image, x.round(), y.round()),
        ),
        common.FIXED_AXES,
    ],
    hints=[
        "Follow x = 0.9 and x = -2.0 through the faulty function. Which columns do they read?",
        "`astype(int)` drops the fraction, so round first. And `inside` tests only two of the four "
        "borders.",
    ],
)

PREDICT_BLENDED_VALUE = Prediction(
    name="predict_blended_value",
    right=[0.675],
    mistakes=[
        Mistake(
            "shares_reversed",
            "x = 0.75 is closer to the right-hand column, so that column gets the larger share.",
            0.425,
        ),
        Mistake(
            "rows_for_x",
            "That is the value at x = 0.5, y = 0.75. It is x that runs along a row.",
            0.625,
        ),
        Mistake("plain_mean", "Equal shares suit only the very middle of the four pixels.", 0.55),
        Mistake("one_row", "That blends along one row. y = 0.5 lies between two.", 0.5, 0.85),
    ],
    hints=[
        "Use the picture on the left. Go three quarters of the way along each of its two rows.",
        "The top row gives 0.5. Do the same for the bottom row, and go halfway between the two.",
    ],
)


def interpolate_bilinear(image: Array, x: Array, y: Array) -> Array:
    column_weights, row_weights = (
        np.maximum(0, 1 - compute_distances(np.clip(position, 0, size - 1), size))
        for position, size in ((x, image.shape[1]), (y, image.shape[0]))
    )
    return compute_weighted_sum(image, column_weights, row_weights)


def compute_neighbours(position: Array, size: int) -> list[ArrayPair]:
    """Return `(index, weight)` for the lower and the upper neighbour of each position."""
    position = np.clip(position, 0, size - 1)
    return [(np.floor(position), 1 - position % 1), (np.ceil(position), position % 1)]


def make_bilinear_sampler(
    get_neighbours: Callable[[Array, int], list[ArrayPair]],
    preprocess: Callable[[Array], Array] = np.asarray,
) -> Callable[..., Any]:
    """Return a sampler that blends `preprocess(image)` by `get_neighbours(position, size)`."""
    return lambda image, x, y: sum(
        (
            preprocess(image)[row.astype(int), column.astype(int)].T
            * (column_weight * row_weight).T
        ).T
        for column, column_weight in get_neighbours(x, image.shape[1])
        for row, row_weight in get_neighbours(y, image.shape[0])
    )


interpolate_by_neighbours = make_bilinear_sampler(compute_neighbours)


def make_reweighted_sampler(
    compute_weights: Callable[..., tuple[Array, Array]],
) -> Callable[..., Any]:
    """Return a sampler whose weights are `compute_weights(lower, upper, fraction)`."""

    def get_neighbours(position: Array, size: int) -> list[ArrayPair]:
        (lower, _), (upper, fraction) = compute_neighbours(position, size)
        return list(zip((lower, upper), compute_weights(lower, upper, fraction), strict=True))

    return make_bilinear_sampler(get_neighbours)


def compute_unclipped_neighbours(position: Array, size: int) -> list[ArrayPair]:
    (lower, weight), (_, fraction) = compute_neighbours(position, size)
    return [(lower, weight), (lower + 1, fraction)]


def compute_neighbours_from(lower: Array, position: Array, size: int) -> list[ArrayPair]:
    return [(lower, 1 - (position - lower)), (np.minimum(lower + 1, size - 1), position - lower)]


def compute_reversed_neighbours(position: Array, size: int) -> list[ArrayPair]:
    position = np.clip(position, 0, size - 1)
    return [
        (index, 1 - weight)
        for index, weight in compute_neighbours_from(position // 1, position, size)
    ]


def interpolate_zeroing_last_column(image: Array, x: Array, y: Array, zero_last_row: bool) -> Array:
    """Interpolate, but return 0 on the last column and, with `zero_last_row`, on the last row."""
    keep_column, keep_row = (
        np.maximum(position, 0) < size - 1
        for position, size in ((x, image.shape[1]), (y, len(image)))
    )
    keep = keep_column & keep_row if zero_last_row else keep_column
    return (interpolate_bilinear(image, x, y).T * keep.T).T


def interpolate_swapping_fractions(image: Array, x: Array, y: Array) -> Array:
    x, y = np.clip(x, 0, image.shape[1] - 1), np.clip(y, 0, image.shape[0] - 1)
    return interpolate_bilinear(image, x // 1 + y % 1, y // 1 + x % 1)


SAMPLE_BILINEAR = Exact(
    name="sample_bilinear",
    points=3,
    returns=[IMAGE],
    cases=generate_sample_bilinear_cases,
    right=[interpolate_bilinear, interpolate_by_neighbours],
    mistakes=[
        Mistake(
            "shares_reversed",
            "The further pixel got the larger share. At x = 0.25 the fraction is 0.25, and that is "
            "the share of the pixel on the right. The same goes for the row below.",
            make_reweighted_sampler(lambda lower, upper, fraction: (fraction, 1 - fraction)),
            make_bilinear_sampler(compute_reversed_neighbours),
            lambda image, x, y: interpolate_bilinear(image, x, np.floor(y) + np.ceil(y) - y),
        ),
        Mistake(
            "whole_positions_vanish",
            "Where a position is exactly on a pixel, or clipped onto the last one, both neighbours "
            "are that same pixel and both distances are 0. Make the two shares add up to 1.",
            make_reweighted_sampler(
                lambda lower, upper, fraction: (upper - lower - fraction, fraction)
            ),
            partial(interpolate_zeroing_last_column, zero_last_row=True),
            partial(interpolate_zeroing_last_column, zero_last_row=False),
        ),
        Mistake(
            "past_last_pixel",
            "An index went past the border. Clip x to `width - 1` and y to `height - 1`. Even then, "
            "the last column and row have no pixel after them: that neighbour's share is 0, but "
            "its index must still be inside the image.",
            make_bilinear_sampler(compute_unclipped_neighbours),
        ),
        Mistake(
            "position_not_clipped",
            "Positions inside the image are right, and those outside are not. Clip x and y "
            "themselves, before working out the neighbours and their shares.",
            make_bilinear_sampler(
                lambda position, size: compute_neighbours_from(
                    np.clip(position // 1, 0, size - 1), position, size
                )
            ),
            make_bilinear_sampler(
                lambda position, size: compute_neighbours_from(
                    np.minimum(position // 1, size - 1), position, size
                )
            ),
        ),
        Mistake(
            "rounded_to_nearest",
            "The first neighbour is the pixel before the position, even when the next is nearer. "
            "Use `np.floor`, not `np.round`.",
            make_bilinear_sampler(
                lambda position, size: compute_neighbours_from(
                    np.clip(position, 0, size - 1).round(), np.clip(position, 0, size - 1), size
                )
            ),
        ),
        Mistake(
            "fractions_swapped",
            "The two fractions have traded places, or the top right and bottom left pixels have. The "
            "fraction of x blends along a row, and the fraction of y between rows.",
            interpolate_swapping_fractions,
        ),
        Mistake(
            "rows_for_x",
            "x was used for the rows. The pixel at (x, y) is `image[y, x]`.",
            lambda image, x, y: interpolate_bilinear(image, y, x),
            make_bilinear_sampler(compute_neighbours, lambda image: image.swapaxes(0, 1)),
        ),
        Mistake(
            "shares_lack_channel_axis",
            "In a colour image the pixels you read have a channel axis and the shares do not. Give "
            "the shares one with `[..., None]`, but only when the image has three axes.",
            lambda image, x, y: interpolate_bilinear(image, x, y) * np.ones_like(x),
            raises=r"could not be broadcast",
        ),
        common.FIXED_AXES,
    ],
    hints=[
        "After clipping, `np.floor` and `np.ceil` give the columns and rows on either side. Convert "
        "them to integers; then `image[top, left]` reads one corner for every position at once.",
        "`x - left` is the share of the right-hand pixels, and `y - top` is the share of the lower "
        "ones. Blend along the top row, along the bottom row, and then between the two.",
        "For a colour image, the shares need a third axis to broadcast: `share[..., None]`.",
    ],
)

# --- fill_index

PAD_MODES = {"nearest": "edge", "reflect": "symmetric", "wrap": "wrap"}


def generate_fill_index_cases(rng: Generator) -> Iterator[Call]:
    for mode in PAD_MODES:
        yield call(index=np.arange(-2, 5), size=3, mode=mode)
        yield call(index=np.arange(-5, 7), size=2, mode=mode)
        yield call(index=rng.integers(-300, 300, (5, 8)), size=int(rng.integers(5, 12)), mode=mode)
        yield call(index=np.arange(-6, 7), size=1, mode=mode)


def fill_by_padding(index: Array, size: int, mode: str, **mode_overrides: str) -> Array:
    margin, pad_mode = np.abs(index).max(), (PAD_MODES | mode_overrides)[mode]
    return np.pad(np.arange(size), margin, pad_mode)[index + margin]  # type: ignore[call-overload]


def make_fill_index(
    overridden_mode: str, formula: Callable[[Array, int], Array]
) -> Callable[..., Array]:
    """Return an answer that uses `formula(index, size)` in `overridden_mode` only."""
    return lambda index, size, mode: (
        formula(index, size) if mode == overridden_mode else fill_by_padding(index, size, mode)
    )


FILL_INDEX = Exact(
    name="fill_index",
    points=2,
    returns=[returns.array("result", "integer")],
    cases=generate_fill_index_cases,
    right=[
        fill_by_padding,
        make_fill_index("reflect", lambda i, n: np.where(i // n % 2, ~i % n, i % n)),
    ],
    mistakes=[
        Mistake(
            "border_not_repeated",
            "This is the other kind of reflection, which SciPy calls mirror. In ours the border "
            "pixel appears twice: -1 reads 0, and `size` reads `size - 1`.",
            lambda index, size, mode: fill_by_padding(index, size, mode, reflect="reflect"),
        ),
        Mistake(
            "negative_made_positive",
            "`abs` sends -1 to 1, which skips the border pixel: -1 should read 0. There is no need "
            "for it, since `%` continues a pattern into the negative numbers.",
            make_fill_index("reflect", lambda i, n: fill_by_padding(abs(i), n, "reflect")),
        ),
        Mistake(
            "reflects_only_once",
            "This works close to the image, but further out the reflection is itself reflected. The "
            "whole pattern repeats every `2 * size` indices.",
            make_fill_index(
                "reflect", lambda i, n: np.select([i < 0, i >= n], [~i, 2 * n + ~i], i)
            ),
            make_fill_index(
                "reflect", lambda i, n: np.minimum(np.maximum(i, ~i), 2 * n + ~np.maximum(i, ~i))
            ),
        ),
        Mistake(
            "reflection_off_by_one",
            "The backwards part is one too high. Index `size` should read the last pixel, which is "
            "`size - 1`.",
            make_fill_index("reflect", lambda i, n: np.minimum(i % (2 * n), 2 * n - i % (2 * n))),
        ),
        Mistake(
            "wraps_only_once",
            "Adding or subtracting `size` once is not enough for an index far outside. `%` does it "
            "as often as needed, for negative numbers too.",
            make_fill_index("wrap", lambda i, n: i + n * (i < 0) - n * (i >= n)),
        ),
        Mistake(
            "clipped_to_size",
            "`size` itself is outside the image. The last index is `size - 1`.",
            make_fill_index("nearest", lambda i, n: np.clip(i, 0, n)),
        ),
    ],
    hints=[
        "Treat the modes one at a time. Nearest is a clip, and wrap is a remainder, `%`.",
        "At size 3, reflect reads 0 1 2 2 1 0, over and over. Find the place in that pattern with "
        "`%`, and then turn places 3, 4 and 5 into 2, 1 and 0.",
    ],
)

# --- warp and sine_wave


def generate_warp_cases(rng: Generator) -> Iterator[Call]:
    # Column 0 is black, so a nearest-neighbour warp with fill 0 first fails on the fractional shift.
    yield call(image=inputs.image(rng, (2, 4)) * [0, 1, 1, 1], matrix=shift(1, 0))
    yield call(image=inputs.image(rng, (3, 4)), matrix=shift(0.25, 0))
    for shape in ((5, 3), (4, 4), (4, 6, 3), (5, 3, 3)):
        yield call(image=inputs.image(rng, shape), matrix=sample_affine(rng))


def warp_by_weights(image: Array, matrix: Array) -> Array:
    return interpolate_bilinear(image, *solve_sources(matrix, *image.shape[:2]))


WARP = Exact(
    name="warp",
    needs=["source_positions", "sample_bilinear"],
    returns=[IMAGE],
    cases=generate_warp_cases,
    right=[
        warp_by_weights,
        lambda image, matrix: interpolate_by_neighbours(
            image, *compute_sources_by_inverse(matrix, *image.shape[:2])
        ),
    ],
    mistakes=[
        Mistake(
            "moved_backwards",
            "The image made the opposite move. The matrix must be inverted exactly once, and "
            "`source_positions` already does that.",
            lambda image, matrix: warp_by_weights(image, np.linalg.inv(matrix)),
        ),
        Mistake(
            "rows_for_x",
            "x and y are confused with row and column, so a sideways move has gone vertical. Our "
            "matrices and samplers take x first; array indices and SciPy take the row first.",
            lambda image, matrix: warp_by_weights(image, swap_matrix_axes(matrix)),
            lambda image, matrix: warp_by_weights(image, matrix @ SWAP_XY),
        ),
        Mistake(
            "height_for_width",
            "The height and width have traded places. `image.shape` starts with the height, and "
            "`source_positions` takes it first.",
            lambda image, matrix: interpolate_bilinear(
                image, *solve_sources(matrix, *image.shape[1::-1])
            ),
        ),
        Mistake(
            "centred_inside",
            "This applies the matrix about the centre. Leave that to the caller, who may have done "
            "it already.",
            lambda image, matrix: warp_by_weights(image, centre_pivot(matrix, *image.shape[:2])),
        ),
        Mistake(
            "nearest_sampling",
            "Each value was copied from one pixel. This warp should blend, with `sample_bilinear`.",
            lambda image, matrix: sample_nearest_by_weights(
                image, *solve_sources(matrix, *image.shape[:2]), 0
            ),
        ),
        common.FIXED_AXES,
    ],
    hints=[
        "There are two steps: find where each output pixel comes from, and read the image there.",
        "`source_positions` does the first and `sample_bilinear` the second. The height and width "
        "are `image.shape[:2]`.",
    ],
)


def generate_sine_wave_cases(rng: Generator) -> Iterator[Call]:
    yield call(image=inputs.image(rng, (3, 4)), amplitude=1, period=4)
    for shape in ((5, 8, 3), (7, 7), (12, 3, 3)):
        amplitude, period = np.round(rng.uniform([1.2, 4.3], [2.8, 6.7]), 1).tolist()
        yield call(image=inputs.image(rng, shape), amplitude=amplitude, period=period)
    yield call(image=inputs.image(rng, (4, 5)), amplitude=0, period=5)
    yield call(image=inputs.image(rng, (6, 5)), amplitude=-7, period=20)


def shift_each_row(image: Array, amplitude: float, period: float) -> Array:
    offsets = amplitude * (1j ** (4 * np.arange(len(image)) / period)).imag
    return np.vstack(
        [warp_by_weights(image[y : y + 1], shift(dx, 0)) for y, dx in enumerate(offsets)]
    )


def make_sine_wave(compute_source: Callable[..., ArrayPair]) -> Callable[..., Array]:
    """Return an answer that reads `compute_source(x, y, wave)`; `wave(y)` is row y's offset."""

    def answer(image: Array, amplitude: float, period: float) -> Array:
        y, x = np.indices(image.shape[:2])
        return interpolate_bilinear(
            image, *compute_source(x, y, lambda t: amplitude * np.sin(math.tau * t / period))
        )

    return answer


SINE_WAVE = Exact(
    name="sine_wave",
    points=2,
    needs=["sample_bilinear"],
    returns=[IMAGE],
    cases=generate_sine_wave_cases,
    right=[shift_each_row, make_sine_wave(lambda x, y, wave: (x - wave(y), y))],
    mistakes=[
        Mistake(
            "slid_left",
            "The rows slid the wrong way. You are choosing where each output pixel comes from, and "
            "a row that moves right comes from the left.",
            make_sine_wave(lambda x, y, wave: (x + wave(y), y)),
        ),
        Mistake(
            "wave_along_x",
            "The slide depends on x, so rows are stretched instead of moved. A whole row slides by "
            "one amount, which depends on its y.",
            make_sine_wave(lambda x, y, wave: (x - wave(x), y)),
        ),
        Mistake(
            "rows_for_x",
            "x and y have traded places. `np.indices` gives the rows, y, first, and "
            "`sample_bilinear` takes x first.",
            make_sine_wave(lambda x, y, wave: (x, y - wave(x))),
            make_sine_wave(lambda x, y, wave: (y - wave(x), x)),
            make_sine_wave(lambda x, y, wave: (y, x - wave(y))),
        ),
        Mistake(
            "wrong_period",
            "The wave has the wrong length. `np.sin` takes radians, and its argument should grow by "
            "`2 * np.pi` in `period` rows.",
            make_sine_wave(lambda x, y, wave: (x - wave(y / math.tau), y)),
            make_sine_wave(lambda x, y, wave: (x - wave(y / 2), y)),
            make_sine_wave(lambda x, y, wave: (x - wave(np.radians(y)), y)),
        ),
        Mistake(
            "whole_pixels",
            "The rows moved by whole pixels. Keep the fractions: an integer array, such as one from "
            "`np.indices`, drops them from anything stored in it.",
            make_sine_wave(lambda x, y, wave: (np.trunc(x - wave(y)), y)),
            make_sine_wave(lambda x, y, wave: (x - np.trunc(wave(y)), y)),
            make_sine_wave(lambda x, y, wave: (x - np.round(wave(y)), y)),
        ),
        common.FIXED_AXES,
    ],
    hints=[
        "Start from every pixel's own position, from `np.indices`. Only x needs to change.",
        "Work backwards. If a row slides right by 2, its output pixel at x = 5 comes from x = 3.",
    ],
)

# --- random_affine_matrix


def generate_random_affine_matrix_cases(rng: Generator) -> Iterator[Call]:
    for repeats, max_degrees, min_zoom, max_zoom, max_shift in (
        (1500, 30, 0.8, 1.5, 4),
        (500, 120, 0.4, 0.9, 12.5),
    ):
        yield repeated(
            rng,
            repeats,
            max_degrees=max_degrees,
            min_zoom=min_zoom,
            max_zoom=max_zoom,
            max_shift=max_shift,
        )


def get_affine_distributions(case: Call) -> dict[str, Uniform]:
    max_degrees, min_zoom, max_zoom, max_shift, _ = case.args.values()
    translation = Uniform(-max_shift, max_shift)
    return {
        "angle": Uniform(-max_degrees, max_degrees),
        "zoom": Uniform(min_zoom, max_zoom),
        "dx": translation,
        "dy": translation,
    }


def decode_affine_parameters(case: Call, matrix: Array) -> dict[str, float]:
    MATRIX.require_shape(matrix, (3, 3))
    a, b, dx, c, d, dy, e, f, g = matrix.ravel().tolist()
    if max(abs(a - d), abs(b + c), abs(e), abs(f), abs(g - 1)) > MATRIX.tolerance:
        rows = [("yours", str(matrix.round(3).tolist()))]
        raise Fault("No zoom, turn and shift give this matrix.", rows, mistake="not_composed")
    if b == c == dx == dy == 0:
        raise Fault("This matrix has neither a turn nor a shift.", mistake="star_for_at")
    return {"angle": math.degrees(math.atan2(b, a)), "zoom": math.hypot(a, b), "dx": dx, "dy": dy}


class SampledAffine(Sampled):
    """Tests first for two mistakes that would otherwise be diagnosed as `wrong_range`."""

    def events(
        self, call: Call, results: Sequence[Sequence[Array]], samples: Samples
    ) -> Iterator[Event]:
        angle, zoom = samples["angle"], samples["zoom"]
        max_radians = math.radians(call.args["max_degrees"])
        if (is_small := np.abs(angle) <= max_radians + 1e-3).all():
            description = f"the angle was within {max_radians:.2f} degrees of 0"
            yield Event(description, is_small, math.radians(1), "radians_for_degrees")

        def exceeds_max_shift(translation: Array) -> Array:
            magnitude = np.maximum(abs(translation.real), abs(translation.imag))
            return magnitude > call.args["max_shift"] + 1e-2

        translation, rotation = samples["dx"] + 1j * samples["dy"], 1j ** (-angle / 90)
        if zoom.all() and any(
            not exceeds_max_shift(translation / factor).any()
            for factor in (rotation, zoom, rotation * zoom)
        ):
            yield Event(
                "dx or dy was beyond `max_shift`",
                exceeds_max_shift(translation),
                0,
                "shifted_too_soon",
            )
        yield from super().events(call, results, samples)
        is_integer = np.abs(angle - angle.round()) < 0.01
        yield Event("the angle was within 0.01 of a whole number", is_integer, 0.02, "uneven")


def make_random_affine(
    build_matrix: Callable[..., Array] = build_affine,
    sample_units: Callable[[Generator], Any] = lambda rng: rng.random(4),
) -> Callable[..., Array]:
    """Return an answer that scales four samples in 0..1 to their ranges, for `build_matrix`."""

    def answer(
        max_degrees: float, min_zoom: float, max_zoom: float, max_shift: float, rng: Generator
    ) -> Array:
        unit_angle, unit_zoom, unit_dx, unit_dy = map(float, sample_units(rng))
        angle = max_degrees * (2 * unit_angle - 1)
        zoom = min_zoom + unit_zoom * (max_zoom - min_zoom)
        dx, dy = max_shift * (2 * unit_dx - 1), max_shift * (2 * unit_dy - 1)
        return build_matrix(angle, zoom, dx, dy)

    return answer


RANDOM_AFFINE_MATRIX = SampledAffine(
    name="random_affine_matrix",
    points=2,
    needs=["rotation_matrix"],
    returns=[MATRIX],
    cases=generate_random_affine_matrix_cases,
    draws=get_affine_distributions,
    decode=decode_affine_parameters,
    right=[
        make_random_affine(),
        make_random_affine(
            lambda *params: build_affine(*params).astype("f4"), lambda rng: rng.random(9)[:4:-1]
        ),
    ],
    mistakes=[
        Mistake(
            "radians_for_degrees",
            "The turns are 57 times too small: 30 degrees has become 0.52. The angle was converted "
            "to radians, but `rotation_matrix` takes degrees.",
            make_random_affine(lambda angle, *rest: build_affine(math.radians(angle), *rest)),
        ),
        Mistake(
            "shifted_too_soon",
            "The shift acted before the turn or the zoom, and so was itself turned or zoomed. The "
            "move that acts last goes on the left of the product.",
            make_random_affine(
                lambda angle, zoom, dx, dy: build_affine(angle, zoom) @ shift(dx, dy)
            ),
            make_random_affine(
                lambda angle, zoom, dx, dy: build_affine(0, zoom) @ build_affine(angle, 1, dx, dy)
            ),
        ),
        make_star_for_at_mistake(
            make_random_affine(
                lambda angle, zoom, dx, dy: (
                    shift(dx, dy) * build_affine(angle) * build_affine(0, zoom)
                )
            )
        ),
        Mistake(
            "not_composed",
            "Make one matrix for each move, with a single zoom for both x and y, and join the three "
            "with `@`. Adding matrices, or scaling a whole matrix, does not compose moves.",
            make_random_affine(lambda angle, zoom, dx, dy: zoom * build_affine(angle, 1, dx, dy)),
        ),
        Mistake(
            "wrong_range",
            "Compare that draw's two limits with the exercise. The angle and the shifts go both "
            "ways, from minus their maximum to plus it, and the angle is in degrees.",
            make_random_affine(lambda angle, *rest: build_affine(abs(angle), *rest)),
            make_random_affine(lambda angle, zoom, dx, dy: build_affine(angle, zoom, dx, 0.8 * dy)),
            make_random_affine(lambda angle, *rest: build_affine(math.degrees(angle), *rest)),
        ),
        Mistake(
            "uneven",
            "Every part of a range should be equally likely, fractions included. `rng.uniform` does "
            "that; `rng.integers` and `rng.choice` do not.",
            make_random_affine(
                sample_units=lambda rng: [*rng.random(2), *rng.integers(0, 9, 2) / 8]
            ),
            make_random_affine(lambda angle, *rest: build_affine(round(angle), *rest)),
        ),
        Mistake(
            "linked_draws",
            "One random number is doing two jobs. If dx and dy are the same draw, for example, the "
            "image only ever moves along a diagonal. Draw each of the four separately.",
            make_random_affine(sample_units=lambda rng: rng.random(3)[[0, 1, 2, 2]]),
        ),
        Mistake(
            "same_every_call",
            "Either that move is left out of the product, or its draw never changes. A generator "
            "seeded inside the function starts afresh at each call.",
            make_random_affine(sample_units=lambda rng: np.random.default_rng(0).random(4)),
        ),
        common.ignores_rng(make_random_affine(sample_units=lambda rng: np.random.random(4))),
    ],
    hints=[
        "Draw four numbers with `rng.uniform(low, high)`, and make three matrices from them.",
        "Join `shift_matrix`, `rotation_matrix` and `zoom_matrix` with `@`. The move that acts last "
        "goes on the left.",
    ],
)

QUIZ = quiz(
    "quiz_warps",
    Question(
        "b",
        a="Nearest sampling blends nothing, and it left no holes either.",
        c="That is forward mapping. Working backwards may read an input pixel many times, or never.",
        section="3. Working backwards",
    ),
    Question(
        "a",
        b="The point goes on the right of the product, so the matrix on the right acts first.",
        c="It does for matrices: a shift that comes first is turned along with everything else.",
        section="2. Turning",
    ),
    Question(
        "c",
        a="The bands are broad, so a slight blur leaves them. By then they look like real detail.",
        b="That reads even fewer of the pixels, so it skips more.",
        section="6. The whole warp",
    ),
    Question(
        "b",
        a="A reflection can hold copies of the birds, and then the count is false.",
        c="Wrapping repeats the photo, birds included, and then the count is false.",
        section="5. Beyond the border",
    ),
    hints=[
        "For question 1, ask which image's pixels each method visits.",
        "For question 4, count the cups in the six pictures of coffee.",
    ],
)

EXERCISES = [
    PREDICT_MOVED_POINT,
    ROTATION_MATRIX,
    ABOUT_CENTRE,
    SOURCE_POSITIONS,
    SAMPLE_NEAREST,
    PREDICT_BLENDED_VALUE,
    SAMPLE_BILINEAR,
    FILL_INDEX,
    WARP,
    RANDOM_AFFINE_MATRIX,
    SINE_WAVE,
    QUIZ,
]
