"""Checks for lesson 11: fast pipelines.

Judging needs only NumPy. The example answers use the array library of their arguments, so they also
run under `jit`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from operator import and_
from statistics import mean, median
from typing import Any

import numpy as np
from numpy.random import Generator

from augcourse.checking.kit import (
    Answer,
    Array,
    Call,
    Exact,
    Fault,
    Mistake,
    Outcome,
    Prediction,
    Question,
    call,
    inputs,
    library,
    quiz,
    returns,
)

TOLERANCE = 5e-4


def make_jit_call(**args: Any) -> Call:
    return Call(args, mode="jit")


# --- steady_rate


def generate_steady_rate_cases(rng: Generator) -> Iterator[Call]:
    # `ranks` is each call's rank by duration. The first call is not always the slowest.
    for ranks in ([3, 0, 2, 1], [1, 0], [4, 1, 3, 0, 2], [5, 2, 0, 4, 3, 1], [0, 3, 1, 2]):
        durations = np.cumsum(rng.integers(3, 6, 6) * 3 ** np.arange(6)) / 1000
        yield call(seconds=durations[ranks].tolist(), batch_size=int(rng.integers(20, 70)))


STEADY_RATE = Exact(
    name="steady_rate",
    returns=[returns.number("throughput", tolerance=0.01)],
    cases=generate_steady_rate_cases,
    right=[lambda seconds, batch_size: batch_size / median(seconds[1:])],
    mistakes=[
        Mistake(
            "compilation_counted",
            "The first call is still in there. It includes compiling, which training pays only once.",
            lambda seconds, batch_size: batch_size / median(seconds),
            lambda seconds, batch_size: batch_size / mean(seconds),
        ),
        Mistake(
            "mean_for_median",
            "This uses the mean time, which one interrupted call can drag a long way.",
            lambda seconds, batch_size: batch_size / mean(seconds[1:]),
        ),
        Mistake(
            "best_for_median",
            "This is the fastest call. We want a typical one, so take the median.",
            lambda seconds, batch_size: batch_size / min(seconds[1:]),
        ),
        Mistake(
            "slowest_dropped",
            "The slowest call was left out. Leave out the first, whether it is the slowest or not.",
            lambda seconds, batch_size: batch_size / median(sorted(seconds)[:-1]),
        ),
        Mistake(
            "median_of_rates",
            "Take the median of the times, and divide once. With an even number of calls, the "
            "median of their rates is a different number.",
            lambda seconds, batch_size: median(batch_size / duration for duration in seconds[1:]),
        ),
        Mistake(
            "wrong_units",
            "Throughput is images per second. This is batches per second, or seconds per image.",
            lambda seconds, batch_size: 1 / median(seconds[1:]),
            lambda seconds, batch_size: median(seconds[1:]) / batch_size,
        ),
    ],
    hints=[
        "First find how long a typical call takes. How many images did it make in that time?",
        "A slice that starts at 1 leaves out the first item of a list.",
    ],
)

# --- predict_batch_megabytes

PREDICT_BATCH_MEGABYTES = Prediction(
    name="predict_batch_megabytes",
    right=[48, 48.0],
    tolerance=0.05,
    mistakes=[
        Mistake("one_byte_each", "That is the size as `uint8`. A `float32` is larger.", 12),
        Mistake("bits", "That counts bits. There are eight of them in a byte.", 384),
        Mistake("float64", "That is the size as `float64`, NumPy's default.", 96),
        Mistake("one_channel", "Each pixel has three channels.", 16),
        Mistake("wrong_unit", "Give it in millions of bytes.", 48_000_000, 48_000, 45.78),
    ],
    hints=[
        "Count the numbers in the batch, then the bytes in each number.",
        "The batch holds 12 million numbers.",
    ],
)

# --- resized_crop_matrix


def generate_resized_crop_matrix_cases(rng: Generator) -> Iterator[Call]:
    x, y = rng.choice([1.0, 2, 3], 2, replace=False)
    yield make_jit_call(window=np.array([x, y, x + 4, y + 2]), size=8)
    yield make_jit_call(window=np.array([0.0, 0, 16, 5]), size=8)
    for min_coordinate in (0.5, 4, -3):
        corner = rng.uniform(min_coordinate, min_coordinate + 2, 2)
        window = np.append(corner, corner + rng.uniform([2, 7], [5, 12]))
        yield make_jit_call(window=window.round(2), size=5)


def build_zoom_shift_matrix(zoom: Any, shift: Any) -> Any:
    """The (3, 3) matrix that scales (x, y) by `zoom` and then translates by `shift`."""
    return library(zoom).asarray([[zoom[0], 0, shift[0]], [0, zoom[1], shift[1]], [0, 0, 1]])


def compute_inverse_crop_matrix(window: Any, size: int) -> Any:
    """The matrix that maps output coordinates back into `window`."""
    return build_zoom_shift_matrix((window[2:] - window[:2]) / size, window[:2])


def compute_crop_matrix(window: Any, size: int) -> Any:
    return library(window).linalg.inv(compute_inverse_crop_matrix(window, size))


RESIZED_CROP_MATRIX = Exact(
    name="resized_crop_matrix",
    returns=[returns.array("matrix", "float", tolerance=TOLERANCE)],
    cases=generate_resized_crop_matrix_cases,
    right=[compute_crop_matrix],
    mistakes=[
        Mistake(
            "maps_backwards",
            "This takes the square to the window. Our matrices map from input to output, so a "
            "window smaller than `size` needs a zoom above 1.",
            compute_inverse_crop_matrix,
        ),
        Mistake(
            "shift_not_zoomed",
            "The zoom is right, but it moves the window's corner too. Shift the corner to (0, 0) "
            "before zooming, or shift by the zoomed amount afterwards.",
            lambda window, size: build_zoom_shift_matrix(
                size / (window[2:] - window[:2]), -window[:2]
            ),
        ),
        Mistake(
            "shift_wrong_way",
            "The shift has the wrong sign. The window's top left corner must land on (0, 0).",
            lambda window, size: (
                compute_crop_matrix(window, size) * np.array([[1, 1, -1]] * 2 + [[1] * 3])
            ),
        ),
        Mistake(
            "corner_as_size",
            "`x1` and `y1` are the far edges. The window's width and height are differences.",
            lambda window, size: build_zoom_shift_matrix(
                size / window[2:], -size * window[:2] / window[2:]
            ),
        ),
        Mistake(
            "axes_swapped",
            "The matrix acts on (x, y, 1), so its first row belongs to x and the window's width.",
            lambda window, size: compute_crop_matrix(window[np.array([1, 0, 3, 2])], size),
        ),
        Mistake(
            "assigned_in_place",
            "Neither kind of array can be filled in with placeholders. Write the three rows as "
            "lists, and give them to `jnp.array`.",
            lambda window, size: np.eye(3).__setitem__((0, 0), window[0]),
            lambda window, size: window.__setitem__(0, 1),
            raises="JAX arrays are immutable|setting an array element with a sequence",
        ),
    ],
    hints=[
        "It is two moves: bring the window's top left corner to (0, 0), then zoom each axis.",
        "The new x is `(x - x0)` times the zoom for x. Multiply that out to get the first row.",
    ],
)

# --- warp_to_size


def compute_source_coordinates(inverse: Any, size: int, centre_offset: float = 0.5) -> Any:
    """The input (x, y) that each output pixel samples, with shape (size, size, 2)."""
    points = np.array(
        [[(x + centre_offset, y + centre_offset, 1) for x in range(size)] for y in range(size)]
    )
    return points @ inverse[:2].T


def sample_rotation_matrix(rng: Generator, size: int) -> Array:
    """A rotation about the output's centre, of magnitude 15 to 35 degrees and random sign."""
    angle = np.radians(rng.uniform(15, 35) * rng.choice([-1, 1]))
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    shift = (1 - rotation.sum(axis=1)) * size / 2
    return np.vstack([np.column_stack([rotation, shift]), [0, 0, 1]]).round(2)


def sample_window_and_rotation(
    rng: Generator, size: int, height: int, width: int
) -> tuple[Array, Array]:
    """Reject any pair that samples so near the border that rounding could decide the side."""
    while True:
        window = (rng.uniform(0, 1.5, 4) * [1, 1, -1, -1] + [0, 0, width, height]).round(1)
        rotation = sample_rotation_matrix(rng, size)
        inverse = np.linalg.inv(rotation @ compute_crop_matrix(window, size))
        coordinates = compute_source_coordinates(inverse, size)
        if np.abs([coordinates, coordinates - [width, height]]).min() > 0.005:
            return window, rotation


def generate_warp_to_size_cases(rng: Generator) -> Iterator[Call]:
    for zoom, shift in ((2, 2), (0, 0)), ((1, 1), (1, 0)), ((1, 1), (0.25, 0.75)):
        matrix = build_zoom_shift_matrix(np.array(zoom, float), shift)
        yield make_jit_call(image=inputs.image(rng, (2, 3, 1)), matrix=matrix, size=4)
    # The outermost samples fall just inside every border, then just outside it.
    for overshoot in (-0.1, 0.1):
        margins = overshoot + (np.array([7, 5]) + 2 * overshoot) / 10
        matrix = compute_crop_matrix(np.append(-margins, np.add([7, 5], margins)), 6)
        yield make_jit_call(image=inputs.image(rng, (5, 7, 3)), matrix=matrix, size=6)
    for _ in range(3):
        window, rotation = sample_window_and_rotation(rng, 6, 5, 7)
        matrix = rotation @ compute_crop_matrix(window, 6)
        yield make_jit_call(image=inputs.image(rng, (5, 7, 3)), matrix=matrix, size=6)


def warp_by_weights(
    image: Any,
    matrix: Any,
    size: int,
    *,
    centre_offset: float = 0.5,
    index_offset: float = 0.5,
    border: str = "zero",
    map_indices: Answer = lambda coordinates: coordinates,
    is_inside: Answer = lambda coordinates, extent: (coordinates >= 0) & (coordinates < extent),
) -> Any:
    """Bilinear warp, as a weighted sum of all input pixels. The keywords inject mistakes."""
    xp, extent = library(matrix), np.array(image.shape[1::-1])
    coordinates = compute_source_coordinates(xp.linalg.inv(matrix), size, centre_offset)
    indices = map_indices(coordinates - index_offset)
    indices = indices if border == "blend" else indices.clip(0, extent - 1)
    column_weights, row_weights = (
        (1 - abs(indices[..., [axis]] - np.arange(extent[axis]))).clip(0, 1) for axis in (0, 1)
    )
    result = xp.einsum("yxi,yxj,ijc->yxc", row_weights, column_weights, image)
    inside = is_inside(coordinates, extent).all(axis=2, keepdims=True)
    return result * inside if border == "zero" else result


def import_map_coordinates() -> Any:
    from jax.scipy.ndimage import map_coordinates

    return map_coordinates


WARP_TO_SIZE = Exact(
    name="warp_to_size",
    points=3,
    returns=[returns.image(tolerance=TOLERANCE)],
    cases=generate_warp_to_size_cases,
    right=[warp_by_weights],
    mistakes=[
        Mistake(
            "not_inverted",
            "The picture moved the opposite way. `matrix` says where an input point goes, and you "
            "need to know where an output point came from.",
            lambda image, matrix, size: warp_by_weights(
                image, library(matrix).linalg.inv(matrix), size
            ),
        ),
        Mistake(
            "half_pixel",
            "The samples are up to a pixel out. A pixel's centre is its index plus 0.5, so add that "
            "before using the matrix, and take it off again for `map_coordinates`.",
            partial(warp_by_weights, centre_offset=0, index_offset=0),
            partial(warp_by_weights, index_offset=0),
            partial(warp_by_weights, centre_offset=0),
        ),
        Mistake(
            "axes_swapped",
            "The matrix gives x and then y, but `map_coordinates` wants the rows first.",
            partial(warp_by_weights, map_indices=lambda xy: xy[..., ::-1]),
        ),
        Mistake(
            "outside_not_zero",
            'Outside the image, `mode="nearest"` smears the border. Work out which positions are '
            "inside, and use `jnp.where` to make the others 0.",
            partial(warp_by_weights, border="edge"),
        ),
        Mistake(
            "border_faded",
            "By default, `map_coordinates` blends the outer half pixel with black, which would give "
            'an enlarged crop a dark rim. Pass `mode="nearest"`, and set the outside to 0 yourself.',
            partial(warp_by_weights, border="blend"),
        ),
        Mistake(
            "bounds_swapped",
            "The test for inside has the width and the height the wrong way round. An image's shape "
            "is (H, W, C), and it is x that runs up to W.",
            partial(warp_by_weights, is_inside=lambda xy, extent: (xy >= 0) & (xy < extent[::-1])),
        ),
        Mistake(
            "bounds_as_indices",
            "Positions just inside the border came out as 0. W - 1 and H - 1 are the last pixel's "
            "indices. Test in edge coordinates, where the image reaches from 0 to W and to H.",
            partial(warp_by_weights, is_inside=lambda xy, extent: (xy >= 0) & (xy <= extent - 1)),
            partial(
                warp_by_weights, is_inside=lambda xy, extent: (xy >= 0.5) & (xy <= extent - 0.5)
            ),
        ),
        Mistake(
            "three_channels_assumed",
            "This image has one channel, and your result has three. Read the number from its shape. "
            "JAX raised no error, because it takes an index past the end for the last one.",
            lambda image, *args: warp_by_weights(image[..., np.arange(3) % image.shape[2]], *args),
        ),
        Mistake(
            "all_channels_at_once",
            "`map_coordinates` wants a position for every axis. Give it one channel at a time, and "
            "stack the results.",
            lambda image, *_: import_map_coordinates()(image, [np.zeros(1)] * 2, order=1),
            raises="coordinates must be a sequence of length",
        ),
    ],
    hints=[
        "Follow lesson 5: positions of the output pixels, through the inverse, then sample. "
        "`jnp.indices((size, size))` gives their rows and columns.",
        "Add 0.5 before the matrix. Test for inside on the x and y that come out, and subtract 0.5 "
        "only for sampling.",
        "A Python loop over the channels is fine, with `jnp.stack(..., axis=2)`. The (size, size) "
        "booleans need `[..., None]` to broadcast over the channels.",
    ],
)


# --- fused_batch


def generate_fused_batch_cases(rng: Generator) -> Iterator[Call]:
    for image_count, height, width, size in [(2, 5, 7, 4), (3, 8, 6, 5)] * 2:
        params = [sample_window_and_rotation(rng, size, height, width) for _ in range(image_count)]
        windows, rotations = map(np.array, zip(*params, strict=True))
        factors = np.array([np.roll([0.7, 1.15, 1.3], index) for index in range(image_count)])
        images = inputs.uint8_image(rng, (image_count, height, width, 3))
        yield make_jit_call(
            images=images, windows=windows, turns=rotations, factors=factors, size=size
        )


def adjust_colour(image: Any, factors: Any) -> Any:
    brightness, contrast, saturation = factors
    grey = (image @ np.array([0.299, 0.587, 0.114]))[..., None]
    saturated = saturation * image + (1 - saturation) * grey
    return (brightness * (contrast * saturated + (1 - contrast) * grey.mean())).clip(0, 1)


def make_fused_batch_answer(augment_image: Answer) -> Answer:
    """An answer that stacks `augment_image(image in 0..1, crop, rotation, factors, size)`."""

    def answer(images: Any, windows: Any, rotations: Any, factors: Any, size: int) -> Any:
        crops = [compute_crop_matrix(window, size) for window in windows]
        image_args = zip(images / 255, crops, rotations, factors, strict=True)
        return library(images).stack([augment_image(*args, size) for args in image_args])

    return answer


def warp_and_recolour(image: Any, crop: Any, rotation: Any, factors: Any, size: int) -> Any:
    return adjust_colour(warp_by_weights(image, rotation @ crop, size), factors)


@dataclass(frozen=True, kw_only=True)
class ExactWithSizeCheck(Exact):
    """Detects the lesson's size of 224 by shape, since warping to it would slow every check."""

    def read(self, call: Call, outcome: Outcome) -> list[list[Array]]:
        results = super().read(call, outcome)
        if (shape := results[0][0].shape)[1:3] == (224, 224):
            rows = [("yours", f"shape {shape}")]
            raise Fault("The images are the wrong size.", rows, mistake="size_fixed", kind="size")
        return results


FUSED_BATCH = ExactWithSizeCheck(
    name="fused_batch",
    points=2,
    needs=["resized_crop_matrix", "warp_to_size"],
    # An answer that warps uint8 and divides afterwards rounds to integer levels in between.
    returns=[replace(returns.images(), tolerance=0.01)],
    cases=generate_fused_batch_cases,
    right=[make_fused_batch_answer(warp_and_recolour)],
    mistakes=[
        Mistake(
            "turn_before_crop",
            "The matrices are composed in the wrong order. In `a @ b`, it is `b` that acts first.",
            make_fused_batch_answer(
                lambda image, crop, rotation, *args: warp_and_recolour(image, rotation, crop, *args)
            ),
        ),
        Mistake(
            "multiplied_entrywise",
            "`*` multiplies two matrices entry by entry, which does not compose them. Use `@`.",
            make_fused_batch_answer(
                lambda image, crop, rotation, *args: warp_and_recolour(
                    image, rotation * crop, np.eye(3), *args
                )
            ),
        ),
        Mistake(
            "size_fixed",
            "`stepwise` always works at 224. Here, both the crop's matrix and the warp need `size`.",
            lambda images, *_: np.zeros((len(images), 224, 224, 3), np.float32),
            make_fused_batch_answer(
                lambda image, crop, rotation, factors, size: warp_and_recolour(
                    image,
                    crop * np.array([[224 / size], [224 / size], [1]]),
                    rotation,
                    factors,
                    size,
                )
            ),
        ),
        Mistake(
            "two_warps",
            "This still warps twice. Compose the two matrices, and sample the photo once.",
            make_fused_batch_answer(
                lambda image, crop, rotation, factors, size: adjust_colour(
                    warp_by_weights(warp_by_weights(image, crop, size), rotation, size), factors
                )
            ),
        ),
        Mistake(
            "not_scaled",
            "The bytes were never divided by 255, so `recolour` clipped nearly all of them.",
            make_fused_batch_answer(lambda image, *args: warp_and_recolour(image * 255, *args)),
        ),
        Mistake(
            "recoloured_first",
            "Recolour after the warp. Contrast works around the mean grey, which the crop changes.",
            make_fused_batch_answer(
                lambda image, crop, rotation, factors, size: warp_by_weights(
                    adjust_colour(image, factors), rotation @ crop, size
                )
            ),
        ),
        Mistake(
            "not_recoloured",
            "The pixels are in the right places, but they have not been through `recolour`.",
            make_fused_batch_answer(
                lambda image, crop, rotation, _, size: warp_by_weights(image, rotation @ crop, size)
            ),
        ),
    ],
    hints=[
        "Start from `stepwise`, as an inner function for one image. Which single matrix does what "
        "its two warps do?",
        "Compose with `@`, not `*`. Pass the four arrays through `vmap`, and let the inner function "
        "use `size` by name.",
    ],
)

# --- bandwidth_limit


def generate_bandwidth_limit_cases(rng: Generator) -> Iterator[Call]:
    for in_shape, out_shape in (
        ((100, 200, 1), (50, 100, 1)),
        ((256, 300, 3), (224, 200, 3)),
        ((60, 40, 3), (96, 128, 1)),
    ):
        bandwidth = int(rng.integers(20, 400)) / 10
        yield call(in_shape=in_shape, out_shape=out_shape, bandwidth=bandwidth)


def make_bandwidth_answer(
    count_bytes: Callable[[int, int], float], axis_count: int = 3, bytes_per_gigabyte: int = 10**9
) -> Answer:
    """An answer that takes an image's bytes to be `count_bytes(input values, output values)`."""

    def answer(in_shape: Sequence[int], out_shape: Sequence[int], bandwidth: float) -> float:
        byte_count = count_bytes(prod(in_shape[:axis_count]), prod(out_shape[:axis_count]))
        return bytes_per_gigabyte * bandwidth / byte_count

    return answer


def count_transferred_bytes(read_count: int, write_count: int) -> int:
    return read_count * np.uint8().itemsize + write_count * np.float32().itemsize


BANDWIDTH_LIMIT = Exact(
    name="bandwidth_limit",
    returns=[returns.number("limit", tolerance=1)],
    cases=generate_bandwidth_limit_cases,
    right=[
        make_bandwidth_answer(count_transferred_bytes),
        lambda *args: int(make_bandwidth_answer(count_transferred_bytes)(*args)),
    ],
    mistakes=[
        Mistake(
            "wrong_sizes",
            "Check the bytes in each value: a `uint8` has 8 bits and a `float32` has 32, at eight "
            "to the byte.",
            make_bandwidth_answer(lambda read_count, write_count: read_count + write_count),
            make_bandwidth_answer(lambda read_count, write_count: 4 * (read_count + write_count)),
            make_bandwidth_answer(lambda read_count, write_count: read_count + 8 * write_count),
            make_bandwidth_answer(
                lambda read_count, write_count: 8 * read_count + 32 * write_count
            ),
        ),
        Mistake(
            "one_direction",
            "Reading and writing share the bandwidth, so add up the bytes of both.",
            make_bandwidth_answer(lambda read_count, write_count: read_count),
            make_bandwidth_answer(lambda read_count, write_count: 4 * write_count),
        ),
        Mistake(
            "channels_left_out",
            "This counts pixels. Each has a value for every channel.",
            make_bandwidth_answer(count_transferred_bytes, axis_count=2),
        ),
        Mistake(
            "wrong_units",
            "`bandwidth` is in gigabytes, and one of those is `10**9` bytes.",
            *(
                make_bandwidth_answer(count_transferred_bytes, bytes_per_gigabyte=unit)
                for unit in (1, 10**6, 2**30)
            ),
        ),
    ],
    hints=[
        "How many bytes does one image make the device move, in and out together?",
        "`np.prod(shape)` counts an array's values. Divide bytes per second by bytes per image.",
    ],
)

# --- crop_then_cast


def generate_crop_then_cast_cases(rng: Generator) -> Iterator[Call]:
    for shape, size, corners in (
        ((2, 3, 5, 1), 2, [[3, 1], [1, 0]]),
        ((2, 3, 5, 1), 2, [[0, 1], [2, 0]]),
        ((3, 7, 6, 3), 3, [[3, 4], [0, 0], [1, 2]]),
    ):
        yield make_jit_call(
            images=inputs.uint8_image(rng, shape), corners=np.array(corners), size=size
        )


def crop_by_indexing(images: Any, corners: Any, size: int) -> Any:
    """The uint8 crops. As in `dynamic_slice`, a start is clamped so that the crop fits."""
    starts = corners.clip(0, np.array(images.shape[2:0:-1]) - size)
    columns, rows = starts.T[..., None] + np.arange(size)
    return images[np.arange(len(images))[:, None, None], rows[:, :, None], columns[:, None]]


def import_dynamic_slice() -> Any:
    from jax.lax import dynamic_slice

    return dynamic_slice


CROP_THEN_CAST = Exact(
    name="crop_then_cast",
    points=2,
    returns=[returns.images()],
    cases=generate_crop_then_cast_cases,
    right=[lambda *args: crop_by_indexing(*args) / 255],
    mistakes=[
        Mistake(
            "axes_swapped",
            "A corner is (x, y), but a slice takes the row first. `dynamic_slice` raised no error, "
            "because it quietly moves a square that does not fit.",
            lambda images, corners, size: crop_by_indexing(images, corners[:, ::-1], size) / 255,
        ),
        Mistake(
            "not_scaled",
            "These are the right pixels, but they still run up to 255.",
            crop_by_indexing,
            lambda *args: crop_by_indexing(*args) * 1.0,
        ),
        Mistake(
            "one_corner_for_all",
            "Every image was cut at the first corner. Pass `corners` through `vmap` with the images.",
            lambda images, corners, size: (
                crop_by_indexing(images, 0 * corners + corners[0], size) / 255
            ),
        ),
        Mistake(
            "ordinary_slice",
            "An ordinary slice needs its start while tracing, and the corner has no value yet. Use "
            "`jax.lax.dynamic_slice`.",
            lambda images, corners, size: images[0, corners[0, 1] :],
            raises="static start/stop/step|Slice entries must be static",
        ),
        Mistake(
            "entry_per_axis",
            "`dynamic_slice` wants a start and a length for every axis, the channels included.",
            lambda images, corners, size: import_dynamic_slice()(images[0], (0, 0), (size, size)),
            raises=r"Length of slice indices must match|slice_sizes must(?!.*, 3\) for operand)",
        ),
        Mistake(
            "three_channels_assumed",
            "The slice asks for three channels, and this batch has one. Read the number from the "
            "image's shape.",
            lambda images, corners, size: import_dynamic_slice()(
                images[0], (0, 0, 0), (size, size, 3)
            ),
            raises=r"Slice size at index 3 .* got 3\b|slice_sizes must.*, 3\) for operand",
        ),
    ],
    hints=[
        "Write an inner function for one image and one corner, and `vmap` it.",
        "One image has three axes. The starts are its row, its column and channel 0.",
    ],
)


# --- pad_boxes


def sample_boxes(rng: Generator, box_count: int) -> Array:
    corners = rng.integers(0, 4, (box_count, 2)) + 0.5
    return np.hstack([corners, corners + rng.integers(1, 4, (box_count, 2))])


def generate_pad_boxes_cases(rng: Generator) -> Iterator[Call]:
    for box_count, slots in (1, 2), (2, 5), (3, 3), (0, 2), (3, 4):
        boxes = sample_boxes(rng, box_count)
        # A valid box may have a zero coordinate.
        boxes[1:2, :2] = 0
        yield call(boxes=boxes, slots=slots)


def pad_with_zeros(boxes: Array, slots: int) -> tuple[Array, Array]:
    padding_count = slots - len(boxes)
    valid = np.array([True] * len(boxes) + [False] * padding_count)
    return np.pad(boxes, [(0, padding_count), (0, 0)]), valid


def make_padding_answer(postprocess: Callable[[Array, Array], Any]) -> Answer:
    """An answer that returns `postprocess(padded, valid)` of the correct result."""
    return lambda boxes, slots: postprocess(*pad_with_zeros(boxes, slots))


PAD_BOXES = Exact(
    name="pad_boxes",
    returns=[returns.array("padded boxes", "float"), returns.array("validity mask", "bool")],
    cases=generate_pad_boxes_cases,
    right=[
        pad_with_zeros,
        make_padding_answer(lambda padded, _: (np.float32(padded), padded.any(axis=1))),
    ],
    mistakes=[
        Mistake(
            "mask_of_numbers",
            "The mask must hold booleans. As an index, ones and zeros would pick rows 1 and 0.",
            make_padding_answer(lambda padded, valid: (padded, valid * 1.0)),
        ),
        Mistake(
            "mask_inverted",
            "True should mark the real boxes, and False the padding.",
            make_padding_answer(lambda padded, valid: (padded, ~valid)),
        ),
        Mistake(
            "zero_taken_for_padding",
            "A real box that touches the top or left border holds a 0. Go by the number of boxes.",
            make_padding_answer(lambda padded, valid: (padded, padded.all(axis=1))),
        ),
        Mistake(
            "one_too_many",
            "The first slot of padding is marked valid. K boxes fill slots 0 to K - 1.",
            make_padding_answer(
                lambda padded, valid: (padded, np.arange(len(valid)) <= valid.sum())
            ),
        ),
        Mistake(
            "columns_padded",
            "Given one pair of widths, `np.pad` pads every axis. Only the rows should grow.",
            lambda boxes, slots: (
                np.pad(boxes, (0, slots - len(boxes))),
                pad_with_zeros(boxes, slots)[1],
            ),
        ),
    ],
    hints=[
        "Make both arrays at full size, as though there were no boxes, then fill in the start.",
        "`np.zeros(slots, dtype=bool)` is all False, and `[: len(boxes)]` picks the slots in use.",
    ],
)

# --- move_padded_boxes


def generate_move_padded_boxes_cases(rng: Generator) -> Iterator[Call]:
    # After the shift, the second box touches one border from outside and has zero area.
    for shift, border_box in (
        ((2, 0), [2, 1, 4, 3]),
        ((0, 2), [1, 2, 3, 4]),
        ((-1, 0), [0, 1, 1, 3]),
        ((0, -1), [1, 0, 3, 1]),
    ):
        boxes = np.array([[1, 1, 3, 3] + rng.integers(1, 5, 4) / 8, border_box])
        matrix = build_zoom_shift_matrix(np.ones(2), shift)
        yield make_jit_call(boxes=boxes, valid=np.ones(2, bool), matrix=matrix, size=4)
    # The rows: central, invalid, far outside, two that each cross two borders, and padding.
    base_boxes = [
        [3, 3, 4, 5],
        [3, 2, 5, 4],
        [30, 30, 32, 33],
        [-4, -3, 4, 4],
        [4, 3, 12, 11],
        [0] * 4,
    ]
    valid = np.array([True, False, True, True, True, False])
    is_not_padding = np.any(base_boxes, axis=1, keepdims=True)
    for rotation in (
        np.array([[1, 0.5, -2], [-0.5, 1, 2], [0, 0, 1]]),
        sample_rotation_matrix(rng, 8),
        sample_rotation_matrix(rng, 8),
    ):
        for matrix in rotation, build_zoom_shift_matrix(np.array([-1.0, -1]), (8, 8)) @ rotation:
            boxes = base_boxes + rng.integers(0, 4, (6, 4)) / 8 * is_not_padding
            yield make_jit_call(boxes=boxes, valid=valid, matrix=matrix, size=8)


def transform_boxes(boxes: Any, matrix: Any, size: int) -> Any:
    """Map each centre by `matrix` and each half-size by `abs(matrix)`, then clip to 0..size."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ matrix[:2, :2].T + matrix[:2, 2]
    half_sizes = (boxes[:, 2:] - boxes[:, :2]) / 2 @ abs(matrix[:2, :2]).T
    return library(boxes).hstack([centres - half_sizes, centres + half_sizes]).clip(0, size)


def make_move_boxes_answer(
    compute_mask: Answer, compute_nonzero_mask: Answer | None = None
) -> Answer:
    """An answer whose mask, and whose rows left nonzero, are functions of `(valid, has_area)`."""

    def answer(boxes: Any, valid: Any, matrix: Any, size: int) -> Any:
        boxes = transform_boxes(boxes, matrix, size)
        masks = valid, (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
        return boxes * (compute_nonzero_mask or compute_mask)(*masks)[:, None], compute_mask(*masks)

    return answer


MOVE_PADDED_BOXES = Exact(
    name="move_padded_boxes",
    points=2,
    returns=[
        returns.array("array of boxes", "float", tolerance=TOLERANCE),
        returns.array("validity mask", "bool"),
    ],
    cases=generate_move_padded_boxes_cases,
    right=[make_move_boxes_answer(and_)],
    mistakes=[
        Mistake(
            "rows_dropped",
            "Indexing with booleans gives as many rows as there are Trues, and `jit` cannot know "
            "that number. Keep every row: change the mask, and choose values with `jnp.where`.",
            lambda boxes, valid, matrix, size: (boxes[valid], valid[valid]),
            raises="NonConcreteBooleanIndexError",
        ),
        Mistake(
            "old_mask_ignored",
            "A slot that was not valid has come back to life. It must have been valid before, too.",
            make_move_boxes_answer(lambda valid, has_area: has_area),
        ),
        Mistake(
            "mask_not_updated",
            "A box that has left the picture is still marked valid.",
            make_move_boxes_answer(lambda valid, has_area: valid),
            make_move_boxes_answer(lambda valid, has_area: valid, and_),
        ),
        Mistake(
            "not_zeroed",
            "The mask is right, but a slot that it rules out still holds numbers. Set those to 0, "
            "going by the new mask.",
            make_move_boxes_answer(and_, lambda valid, has_area: valid | True),
            make_move_boxes_answer(and_, lambda valid, has_area: has_area),
        ),
        Mistake(
            "mask_on_last_axis",
            "Shapes are matched from the right, so the mask lines up with a box's four numbers. "
            "Give it the shape (slots, 1).",
            lambda boxes, valid, matrix, size: (library(boxes).where(valid, boxes, 0), valid),
            raises=r"[Ii]ncompatible shapes for broadcasting.*\([26],\)",
        ),
    ],
    hints=[
        "Copy the faulty function. Which line makes an array whose shape depends on the values?",
        "Combine the two masks with `&`. `jnp.where` can then zero rows without removing them.",
    ],
)

# --- quiz_speed

QUIZ = quiz(
    "quiz_speed",
    Question(
        "c",
        a="Fusion avoids writing the results in between. The final one must still be written.",
        b="`jit` remembers compiled code, never results. Every call computes again.",
        section="1. An honest stopwatch",
    ),
    Question(
        "a",
        b="Each new value of a static argument is a new compilation.",
        c="That is how we stored boxes. For the crop, no cut-out is ever made.",
        section="2. Random sizes, fixed shapes",
    ),
    Question(
        "b",
        a="Near the limit, the time goes on moving bytes, and a cheaper formula moves just as many.",
        c="Floats are four times the size, so there would be more bytes to move.",
        section="4. How fast could it be?",
    ),
    Question(
        "c",
        a="`reuse` donates the array. Its memory now holds something else.",
        b="That would let an array change behind your back, so JAX marks the old one as deleted.",
        section="7. The tuned pipeline",
    ),
    hints=[
        "For 1, look again at the three speeds at the top. For 3, ask what sets the limit.",
        "You can try question 4 in a new cell.",
    ],
)

EXERCISES = [
    STEADY_RATE,
    PREDICT_BATCH_MEGABYTES,
    RESIZED_CROP_MATRIX,
    WARP_TO_SIZE,
    FUSED_BATCH,
    BANDWIDTH_LIMIT,
    CROP_THEN_CAST,
    PAD_BOXES,
    MOVE_PADDED_BOXES,
    QUIZ,
]
