"""Checks for lesson 15: other libraries.

Judging needs only NumPy and depends only on behaviour. Example answers that raise an error import
the library that raises it; the judge never runs them.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from augcourse.checking.kit import (
    Answer,
    Array,
    Call,
    Choice,
    Coin,
    Event,
    Exact,
    Fault,
    Integers,
    Mistake,
    Prediction,
    Question,
    Sampled,
    Steady,
    Uniform,
    call,
    inputs,
    quiz,
    returns,
)

Window = Sequence[int]

TOLERANCE = 1e-4
IMAGE = returns.image(tolerance=TOLERANCE)


def import_v2() -> Any:
    return import_module("torchvision.transforms.v2")


def sample_image(rng: Generator, height: int, width: int) -> Array:
    return inputs.image(rng, (height, width, 3)).astype(np.float32)


def sample_bordered_image(rng: Generator, height: int, width: int) -> Array:
    """An image with a black border, since libraries blend the edge into a black fill differently."""
    return np.pad(sample_image(rng, height - 2, width - 2), ((1, 1), (1, 1), (0, 0)))


def make_not_a_tensor_mistake(*examples: Answer) -> Mistake:
    return Mistake(
        "not_a_tensor",
        "torchvision does not work on NumPy arrays. `torch.tensor(array)` converts one.",
        *examples,
        raises=r"supports inputs of type.*@|No image, video, mask|'numpy.ndarray' .* 'permute'",
    )


def make_randomly_flipping_answer(answer: Answer) -> Answer:
    """`answer`, with its input flipped horizontally with probability 0.5."""
    return lambda image, *args: answer(image if np.random.random() < 0.5 else image[:, ::-1], *args)


class Tensor:
    """Stands in for a `torch.Tensor` result, of which the judge sees only the type name."""


# --- torch_affine


def warp_by_weights(
    image: Array, degrees: float, zoom: float, nearest: bool = False, pad_mode: Any = "constant"
) -> Array:
    """Rotate and zoom about the centre, as a bilinear-weighted sum of all input pixels."""
    height, width, _ = image.shape
    margin = 2 * max(height, width)
    padded = np.pad(image, ((margin, margin), (margin, margin), (0, 0)), pad_mode)
    centre = complex(width - 1, height - 1) / 2
    coordinates = np.arange(width) + 1j * np.arange(height)[:, None]
    sources = centre + (coordinates - centre) * np.exp(1j * np.radians(degrees)) / zoom
    sources = np.round(sources) if nearest else sources
    row_weights, column_weights = (
        np.maximum(0, 1 - abs(source[..., None] + margin - np.arange(size)))
        for source, size in zip((sources.imag, sources.real), padded.shape, strict=False)
    )
    return np.einsum("yxr,yxrk->yxk", row_weights, np.tensordot(column_weights, padded, (2, 1)))


def generate_torch_affine_cases(rng: Generator) -> Iterator[Call]:
    yield call(image=sample_bordered_image(rng, 5, 5), degrees=90, zoom=1)
    for shape, (low, high), zoom in (
        ((5, 7), (15, 40), 1.0),
        ((5, 7), (-40, -15), 1.5),
        ((8, 5), (100, 160), 0.7),
        ((6, 6), (-80, -50), 2.0),
        ((6, 9), (20, 70), 0.6),
    ):
        yield call(
            image=sample_bordered_image(rng, *shape),
            degrees=round(rng.uniform(low, high), 2),
            zoom=zoom,
        )


def warp_as_channels_first(image: Array, degrees: float, zoom: float) -> Array:
    return warp_by_weights(image.transpose(1, 2, 0), degrees, zoom).transpose(2, 0, 1)


TORCH_AFFINE = Exact(
    name="torch_affine",
    returns=[IMAGE],
    cases=generate_torch_affine_cases,
    right=[warp_by_weights],
    mistakes=[
        Mistake(
            "clockwise",
            "It turned the wrong way. `rotate` counts anticlockwise, but `affine` clockwise. If "
            "your sign allows for that, a `permute` may have swapped the rows with the columns.",
            lambda image, degrees, zoom: warp_by_weights(image, -degrees, zoom),
            lambda image, degrees, zoom: warp_by_weights(image, -degrees, zoom, nearest=True),
        ),
        Mistake(
            "nearest_sampling",
            "Each pixel was copied from its nearest neighbour, which is the default here. The "
            "other choices are in `v2.InterpolationMode`.",
            lambda image, degrees, zoom: warp_by_weights(image, degrees, zoom, nearest=True),
        ),
        Mistake(
            "zoom_inverted",
            "It shrank where it should magnify. torchvision's `scale` is the magnification itself.",
            lambda image, degrees, zoom: warp_by_weights(image, degrees, 1 / zoom),
        ),
        Mistake(
            "channels_last",
            "torchvision took the last two axes for rows and columns, so it mixed the channels. "
            "Move the channels to the front first.",
            warp_as_channels_first,
            lambda image, degrees, zoom: warp_as_channels_first(image, -degrees, zoom),
        ),
        Mistake(
            "left_channels_first",
            "The channels are still on the first axis. Move them back before you return.",
            lambda image, degrees, zoom: warp_by_weights(image, degrees, zoom).transpose(2, 0, 1),
        ),
        Mistake(
            "still_a_tensor", "A tensor's `.numpy()` gives a NumPy array.", lambda *_: Tensor()
        ),
        make_not_a_tensor_mistake(
            lambda image, *_: import_v2().functional.affine(image, 0, [0, 0], 1, 0)
        ),
    ],
    hints=[
        "There are three steps: to a (C, H, W) tensor, the warp, and back to an (H, W, C) array. "
        "The first demonstration of this section has both conversions.",
        "Compare the picture of `affine` with `np.rot90`: the angle needs another sign. Pass "
        "`interpolation=v2.InterpolationMode.BILINEAR` too.",
    ],
)

# --- torch_pipeline and albu_pipeline

# The narrow outer bins detect a range that is too small.
FACTOR_BIN_EDGES = np.array([0.6, 0.64, 0.8, 1, 1.2, 1.36, 1.4])
BRIGHTNESS_DISTRIBUTION = Choice(
    {
        "left alone": 0.3,
        "multiplied by a factor outside 0.6 to 1.4": 0,
        **{
            f"multiplied by {low:g} to {high:g}": 0.7 * (high - low) / 0.8
            for low, high in sliding_window_view(FACTOR_BIN_EDGES, 2)
        },
    }
)


def sample_batch(rng: Generator, image_count: int, height: int, width: int) -> Array:
    return np.stack([sample_image(rng, height, width) for _ in range(image_count)])


def generate_pipeline_cases(rng: Generator) -> Iterator[Call]:
    yield inputs.repeated(rng, 200, images=sample_batch(rng, 10, 5, 6), size=4)
    yield inputs.repeated(rng, 60, images=sample_batch(rng, 2, 6, 3), size=3)


def get_pipeline_distributions(case: Call) -> dict[str, Integers | Coin | Choice]:
    _, height, width, _ = case.args["images"].shape
    return {
        "crop's top row": Integers(0, height - case.args["size"]),
        "crop's left column": Integers(0, width - case.args["size"]),
        "flip": Coin(0.5),
        "brightness": BRIGHTNESS_DISTRIBUTION,
    }


def decode_pipeline_params(case: Call, result: Array) -> dict[str, Array]:
    """The minimum value is never clipped, so it determines the factor for each candidate window."""
    images, size = case.args["images"], case.args["size"]
    image_count = len(images)
    if result.shape == (image_count, 3, size, size) != (image_count, size, size, 3):
        raise Fault(f"The result has shape {result.shape}.", mistake="left_channels_first")
    returns.images().require_shape(result, (image_count, size, size, 3))
    crops = sliding_window_view(images, (1, size, size, 3))[:, :, :, :, 0]
    crops = np.concatenate([crops, crops[..., ::-1, :]], axis=3)
    windows = crops.reshape(image_count, -1, result[0].size)
    values = result.reshape(image_count, 1, -1)
    factors = values.min(axis=2) / windows.min(axis=2)
    errors = abs(np.minimum(windows * factors[..., None], 1) - values).max(axis=2)
    if (unexplained := errors.min(axis=1) > TOLERANCE).any():
        index = unexplained.argmax()
        # A monotonic tone change preserves the order of the correct window's values.
        increments = np.diff(values[index, 0][windows[index].argsort(axis=1)])
        raise Fault(
            f"Image {index} is not a square cut from its input, mirrored left-right or not, "
            "multiplied by one factor and clipped to 0..1.",
            mistake="not_a_factor" if (increments >= 0).all(axis=1).any() else None,
        )
    best_window = errors.argmin(axis=1)
    best_factor = factors[np.arange(image_count), best_window]
    brightness_bin = np.select(
        [abs(best_factor - 1) < 1e-6, abs(best_factor - 1) > 0.4 + TOLERANCE],
        [0, 1],
        2 + np.searchsorted(FACTOR_BIN_EDGES[1:-1], best_factor),
    )
    params = *np.unravel_index(best_window, crops.shape[1:4]), brightness_bin
    return dict(zip(get_pipeline_distributions(case), params, strict=True))


def generate_first_image_events(case: Call, results: Sequence[Sequence[Array]]) -> Iterator[Event]:
    """Steps that share a seed are correlated on the first image, and diverge on later ones."""
    decoded = [decode_pipeline_params(case, result) for (result,) in results]
    agrees = np.array(
        [(params["crop's top row"][0] == 0) == params["flip"][0] for params in decoded]
    )
    description = "the first image was both cut from the top row and flipped, or neither"
    yield Event(description, agrees, 0.5, "linked_draws")


def make_pipeline_answer(
    sample_uniforms: Callable[[Generator, int], Array] = lambda rng, count: rng.random((5, count)),
    brightness_probability: float = 0.7,
    flip_probability: float = 0.5,
    max_change: float = 0.4,
    brighten: Answer = lambda crops, change: crops * (1 + change),
) -> Answer:
    """A NumPy answer from five values in 0..1 per image."""

    def answer(images: Array, size: int, rng: Generator) -> Array:
        image_count, height, width, _ = images.shape
        draws = sample_uniforms(rng, image_count)
        row_draw, column_draw, flip_draw, apply_draw, change_draw = draws[..., None]
        offsets = np.arange(size)
        rows = (row_draw * (height - size + 1)).astype(int) + offsets
        columns = (column_draw * (width - size + 1)).astype(int)
        columns = columns + np.where(flip_draw < flip_probability, offsets[::-1], offsets)
        crops = images[np.arange(image_count)[:, None, None], rows[:, :, None], columns[:, None]]
        change = (apply_draw < brightness_probability) * max_change * (2 * change_draw - 1)
        return brighten(crops, change[..., None, None]).clip(0, 1)

    return answer


def sample_correlated_uniforms(rng: Generator, image_count: int) -> Array:
    """The first image's top row and flip share one draw, as when two steps share a seed."""
    uniforms = rng.random((5, image_count))
    uniforms[2, 0] = uniforms[0, 0]
    return uniforms


def make_seed_mistakes(
    seeding_advice: str, unseeded_example: Answer, fixed_seed_example: Answer
) -> list[Mistake]:
    return [
        Mistake(
            "ignores_seed",
            f"The library is drawing without regard to `rng`. {seeding_advice}",
            unseeded_example,
        ),
        Mistake(
            "same_every_call",
            "Either that step is missing or fixed, or the library gets the same seed in every "
            "call. Take a new one each time, with `seed_from(rng)`.",
            fixed_seed_example,
        ),
    ]


def make_pipeline_exercise(
    name: str, advice: Mapping[str, str], mistakes: Sequence[Mistake], hints: Sequence[str]
) -> Sampled:
    return Sampled(
        name=name,
        points=2,
        returns=[returns.images()],
        cases=generate_pipeline_cases,
        draws=get_pipeline_distributions,
        decode=decode_pipeline_params,
        counts=generate_first_image_events,
        right=[make_pipeline_answer()],
        mistakes=[
            Mistake(
                "not_a_factor",
                f"The crop is right, but its tones are not. {advice['factor']}",
                make_pipeline_answer(brighten=np.add),
            ),
            Mistake(
                "uneven",
                "The brightness should be left alone 3 times in 10, and otherwise multiplied by a "
                f"factor spread evenly over 0.6 to 1.4. {advice['probability']}",
                make_pipeline_answer(brightness_probability=0.5),
            ),
            Mistake(
                "wrong_range",
                "The factors should cover 0.6 to 1.4, and apply only 7 times in 10. The crop "
                f"should reach every position. {advice['range']}",
                make_pipeline_answer(max_change=0.32),
                make_pipeline_answer(brightness_probability=1),
            ),
            Mistake(
                "wrong_rate",
                "Half of the crops should be flipped.",
                make_pipeline_answer(flip_probability=0.7),
            ),
            Mistake(
                "linked_draws",
                f"One draw tells you about another. {advice['linked']}",
                make_pipeline_answer(lambda rng, count: rng.random((5, count))[[0, 1, 3, 3, 4]]),
                make_pipeline_answer(sample_correlated_uniforms),
            ),
            Mistake(
                "one_draw_per_batch",
                "This library draws once in each call of a transform, however many images it is "
                "given. Seed it once, then loop over the images and stack the results.",
                make_pipeline_answer(lambda rng, count: rng.random((5, 1))),
            ),
            *make_seed_mistakes(
                advice["seed"],
                make_pipeline_answer(lambda rng, count: np.random.random((5, count))),
                make_pipeline_answer(
                    lambda rng, count: np.random.default_rng(0).random((5, count))
                ),
            ),
            *mistakes,
        ],
        hints=hints,
    )


TORCH_PIPELINE = make_pipeline_exercise(
    "torch_pipeline",
    {
        "factor": "Give `ColorJitter` only a `brightness`, which multiplies.",
        "probability": "`RandomApply` has `p=0.5` unless you say otherwise.",
        "range": "`ColorJitter` takes the lowest and highest factor, and has no `p` of its own.",
        "seed": "Call `torch.manual_seed(seed_from(rng))` before you use the transforms.",
        "linked": "Seed PyTorch once in each call, and keep the flip outside the `RandomApply`.",
    },
    [
        Mistake(
            "left_channels_first",
            "The channels are still in front of the rows. Move them back before you return.",
            lambda images, size, rng: images[:, :size, :size].transpose(0, 3, 1, 2),
        ),
        Mistake(
            "channels_last",
            "torchvision took the three channels for columns. Move them to the front first.",
            lambda images, size, rng: import_v2().RandomCrop(size)(
                import_module("torch").tensor(images[0])
            ),
            raises=r"larger than input image size \(\d+, 3\)|permitted channel values",
        ),
        Mistake(
            "not_a_list",
            "`Compose` and `RandomApply` take a list of transforms, even if it has only one.",
            lambda *_: import_v2().RandomApply(import_v2().ColorJitter(0.4)),
            raises="should be a sequence of callables",
        ),
        make_not_a_tensor_mistake(
            lambda images, size, rng: import_v2().RandomCrop(size)(images[0])
        ),
    ],
    [
        "Seed PyTorch, build a `v2.Compose` of three steps, and call it on each image in turn, "
        "as a (C, H, W) tensor.",
        "The third step is a `v2.RandomApply` round a list that holds one `v2.ColorJitter`. Its "
        "`brightness` can be a pair: the lowest factor and the highest.",
    ],
)

ALBU_PIPELINE = make_pipeline_exercise(
    "albu_pipeline",
    {
        "factor": "`brightness_limit` adds, and is 0.2 unless you turn it off. `contrast_limit` "
        "multiplies.",
        "probability": "`RandomBrightnessContrast` has `p=0.5` unless you say otherwise.",
        "range": "A `contrast_limit` is a distance from 1, not the factor itself.",
        "seed": "It has generators of its own, which `set_random_state` replaces.",
        "linked": "A `seed` for `A.Compose` starts every transform from the same numbers. Use "
        "`set_random_state`, as the demonstration does.",
    },
    [
        Mistake(
            "passed_by_position",
            "Albumentations takes arrays by name, and gives them back in a dict under those names.",
            lambda images, size, rng: import_module("albumentations").HorizontalFlip()(images[0]),
            raises="as named arguments",
        ),
        Mistake(
            "one_crop_size",
            "Unlike torchvision's, this `RandomCrop` needs both a height and a width.",
            lambda images, size, rng: import_module("albumentations").RandomCrop(size),
            raises="width Field required",
        ),
    ],
    [
        "Build an `A.Compose` of three steps, set its random state, call it on each image "
        "with `image=image`, and "
        'take `"image"` from the dict. Each step has its own `p`, so there is no `RandomApply`.',
        "In section 1, a contrast of 0.2 multiplied by 1.2. So `contrast_limit` does the "
        "job, and `brightness_limit` must be 0.",
    ],
)

# --- torch_crop


def crop_image(image: Array, window: Window) -> Array:
    x0, y0, x1, y1 = window
    return image[y0:y1, x0:x1]


def crop_with_boxes(
    image: Array, boxes: Array, labels: Array, window: Window, *, min_size: float = 1
) -> tuple[Array, Array, Array]:
    transformed = boxes.reshape(-1, 2, 2).clip(window[:2], window[2:]) - window[:2]
    keep = (transformed[:, 1] - transformed[:, 0] >= min_size).all(axis=1)
    return crop_image(image, window), transformed[keep].reshape(-1, 4), labels[keep]


def generate_torch_crop_cases(rng: Generator) -> Iterator[Call]:
    for shape, window, boxes in (
        ((5, 7), (2, 1, 6, 4), [[1, 2, 4, 4]]),
        ((5, 8), (3, 1, 8, 4), [[0, 0, 2, 3], [4, 2, 6.5, 5]]),
        ((9, 6), (1, 3, 4, 8), [[0, 4, 1.5, 6], [3, 7, 6, 9], [1, 0, 3, 3], [0, 2, 6, 9]]),
        ((6, 9), (0, 2, 5, 6), [[1, 0, 4, 2.5], [0.5, 3, 2.25, 4.5]]),
        ((6, 7), (4, 3, 7, 5), [[0, 0, 2, 2]]),
        ((4, 6), (1, 0, 4, 2), []),
    ):
        edges = np.array(boxes, float).reshape(-1, 4)
        labels = rng.choice(20, len(edges), replace=False)
        yield call(image=sample_image(rng, *shape), boxes=edges, labels=labels, window=window)


def make_crop_answer(alter_window: Callable[..., Window]) -> Answer:
    """An answer that crops at `alter_window(*window)`, padding with black as torchvision does."""
    return lambda image, boxes, labels, window: crop_with_boxes(
        np.pad(image, ((0, 9), (0, 9), (0, 0))), boxes, labels, alter_window(*window)
    )


def crop_with_tensor_index(image: Array, boxes: Array, labels: Array, window: Window) -> Any:
    result, transformed, kept_labels = crop_with_boxes(image, boxes, labels, window)
    return result, transformed, labels[len(kept_labels)] if len(labels) == 1 else kept_labels


TORCH_CROP = Exact(
    name="torch_crop",
    points=2,
    returns=[IMAGE, returns.edges(), returns.array("labels", "integer")],
    cases=generate_torch_crop_cases,
    right=[crop_with_boxes],
    mistakes=[
        Mistake(
            "x_before_y",
            "`crop` takes the top, the left, the height and the width, in that order. A window has "
            "x first.",
            make_crop_answer(lambda x0, y0, x1, y1: (y0, x0, y1, x1)),
            make_crop_answer(lambda x0, y0, x1, y1: (y0, x0, y0 + x1 - x0, x0 + y1 - y0)),
        ),
        Mistake(
            "corner_for_size",
            "`crop` takes a height and a width, where a window has its far corner.",
            make_crop_answer(lambda x0, y0, x1, y1: (x0, y0, x0 + x1, y0 + y1)),
        ),
        Mistake(
            "empty_boxes_kept",
            "`crop` clips a box that is outside the window to nothing, but leaves it in the list. "
            "Removing such boxes, and slivers under 1 pixel, is a separate step.",
            partial(crop_with_boxes, min_size=0),
            partial(crop_with_boxes, min_size=0.01),
        ),
        Mistake(
            "labels_not_dropped",
            "A box was dropped and its label was not, so the rest no longer line up.",
            lambda image, boxes, labels, window: (
                *crop_with_boxes(image, boxes, labels, window)[:2],
                labels,
            ),
        ),
        Mistake(
            "indexed_by_a_tensor",
            "With one box, the boolean tensor has one element, and NumPy reads that as the index 0 "
            "or 1. Convert it with `.numpy()` before you index `labels`.",
            crop_with_tensor_index,
        ),
        Mistake(
            "boxes_not_cropped",
            "The boxes are still in the whole image's frame. They need a `crop` of their own, with "
            "the same four numbers as the image.",
            lambda image, boxes, labels, window: (crop_image(image, window), boxes, labels),
        ),
        Mistake(
            "boxes_not_wrapped",
            "torchvision takes a plain tensor for an image. Wrap the boxes in "
            "`tv_tensors.BoundingBoxes`, with their format and the image's height and width.",
            lambda image, boxes, *_: import_v2().functional.crop(
                import_module("torch").tensor(boxes), 1, 1, 2, 9
            ),
            raises=r"expected 3, got 2\) @.*crop|cannot be None if bounding_boxes is a pure",
        ),
        make_not_a_tensor_mistake(lambda image, *_: import_v2().functional.crop(image, 0, 0, 1, 1)),
    ],
    hints=[
        "Call `crop` twice with the same four numbers: once for the image and once for the wrapped "
        "boxes. `help(v2.functional.crop)` gives their order.",
        "`sanitize_bounding_boxes` returns `(boxes, kept)`. Convert both with `.numpy()`, and index "
        "`labels` with `kept`.",
    ],
)

# --- predict_keras_widths and keras_zoom

PREDICT_KERAS_WIDTHS = Prediction(
    name="predict_keras_widths",
    right=[[40, 120]],
    mistakes=[
        Mistake(
            "positive_magnifies",
            "If more of the scene must fit into the frame, does each object grow or shrink?",
            [90, 30],
        ),
        Mistake(
            "subtracted",
            "The directions are right. But if twice as much must fit, widths are halved: it is a "
            "division.",
            [30, 90],
        ),
        Mistake("wrong_order", "Give the width for `f = 0.5` first.", [120, 40]),
    ],
    hints=[
        "With `f = 0.5`, what was 150 pixels of the scene now fits into 100.",
        "Divide the width by `1 + f`.",
    ],
)


def generate_keras_zoom_cases(rng: Generator) -> Iterator[Call]:
    # All cases have one shape, because Keras compiles once per shape.
    for zoom in (1.25, 1.9, 0.8, 0.5, 0.55, round(rng.uniform(1.3, 1.8), 2)):
        yield Call({"image": sample_bordered_image(rng, 6, 9), "zoom": zoom}, repeats=2)


def make_zoom_answer(
    compute_factor: Callable[[float], float], pad_mode: str = "constant"
) -> Answer:
    """An answer that behaves as `RandomZoom` does with the factor `compute_factor(zoom)`."""
    return lambda image, zoom: warp_by_weights(
        image, 0, 1 / (1 + compute_factor(zoom)), pad_mode=pad_mode
    )


KERAS_ZOOM = Steady(
    name="keras_zoom",
    unsteady="still_random",
    returns=[IMAGE],
    cases=generate_keras_zoom_cases,
    right=[lambda image, zoom: warp_by_weights(image, 0, zoom)],
    mistakes=[
        Mistake(
            "positive_magnifies",
            "It shrank where it should magnify. A positive factor fits more of the scene in.",
            make_zoom_answer(lambda zoom: zoom - 1),
            make_zoom_answer(lambda zoom: zoom - 1, "symmetric"),
        ),
        Mistake(
            "subtracted",
            "The direction is right, but not the amount. Widths are divided by `1 + f`.",
            make_zoom_answer(lambda zoom: 1 - zoom),
            make_zoom_answer(lambda zoom: 1 - zoom, "symmetric"),
        ),
        Mistake(
            "default_fill",
            "The gap is filled with a mirror image, which is Keras' default. Set `fill_mode`.",
            make_zoom_answer(lambda zoom: 1 / zoom - 1, "symmetric"),
        ),
        Mistake(
            "factor_out_of_range",
            "Keras' factor is a change, with 0 for none. Work out `f` from `zoom` first.",
            lambda image, zoom: import_module("keras").layers.RandomZoom((2, 2)),
            raises=r"in the range \(-1.0, 1.0\]",
        ),
        Mistake(
            "still_random",
            "A single number is a range to draw from. Give the factor twice, as one pair.",
            lambda image, zoom: warp_by_weights(image, 0, np.random.uniform(0.5, 2)),
        ),
    ],
    hints=[
        "In your prediction, the magnification was `1 / (1 + f)`. Solve that for `f`.",
        'The first argument is the pair `(f, f)`. Black is `fill_mode="constant"`.',
    ],
)

# --- keras_flip_and_brighten


def generate_keras_flip_and_brighten_cases(rng: Generator) -> Iterator[Call]:
    images = sample_batch(rng, 24, 2, 3)
    # This value is never clipped, so it reveals the amount added.
    images[:, 0, 0, 0] = 0.505
    yield inputs.repeated(rng, 100, images=images)
    yield inputs.repeated(rng, 5, images=images[:3].transpose(0, 2, 1, 3).copy())


def decode_flip_and_amount(case: Call, result: Array) -> dict[str, Array]:
    images = case.args["images"]
    returns.images().require_shape(result, images.shape)
    if result.max() > 2:
        raise Fault(f"Some values are as large as {result.max():.3g}.", mistake="default_range")
    # The views: unflipped, flipped horizontally, flipped vertically, and flipped both ways.
    views = np.stack([images[:, ::y, ::x] for y, x in product((1, -1), repeat=2)])
    views, values = views.reshape(4, len(images), -1), result.reshape(len(images), -1)
    amounts = np.take_along_axis(values - views, abs(views - 0.5).argmin(2)[..., None], 2)
    matches = abs((views + amounts).clip(0, 1) - values).max(axis=2) < TOLERANCE
    if not (explained := matches[:2].any(axis=0)).all():
        index = explained.argmin()
        if matches[2:, index].any():
            raise Fault(f"Image {index} is upside down.", mistake="default_mode")
        raise Fault(
            f"Image {index} is not its input, mirrored left-right or not, with one amount added "
            "and then clipped to 0..1.",
            mistake="default_range" if values.max() > 1 else None,
        )
    return {"flip": matches[1], "amount": np.where(matches[1], amounts[1, :, 0], amounts[0, :, 0])}


def make_flip_brighten_answer(
    sample_uniforms: Callable[[Generator, int], Array] = lambda rng, count: rng.random((2, count)),
    flip_axes: tuple[int, ...] = (2,),
    max_amount: float = 0.2,
    max_value: float = 1,
) -> Answer:
    """A NumPy answer from two values in 0..1 per image."""

    def answer(images: Array, rng: Generator) -> Array:
        flip_draw, amount_draw = sample_uniforms(rng, len(images))[..., None, None, None]
        flipped = np.where(flip_draw < 0.5, np.flip(images, flip_axes), images)
        return (flipped + max_amount * (2 * amount_draw - 1)).clip(0, max_value)

    return answer


KERAS_FLIP_AND_BRIGHTEN = Sampled(
    name="keras_flip_and_brighten",
    points=2,
    returns=[returns.images()],
    cases=generate_keras_flip_and_brighten_cases,
    draws=lambda case: {"flip": Coin(0.5), "amount": Uniform(-0.2, 0.2)},
    decode=decode_flip_and_amount,
    right=[make_flip_brighten_answer()],
    mistakes=[
        Mistake(
            "default_range",
            "Keras assumes that values run from 0 to 255. It takes the amount as a share of that "
            "range, and clips to it. Tell the layer your `value_range`.",
            make_flip_brighten_answer(max_amount=51, max_value=255),
            make_flip_brighten_answer(max_value=255),
        ),
        Mistake(
            "default_mode",
            "Unless you give it a `mode`, `RandomFlip` flips both ways at once.",
            make_flip_brighten_answer(flip_axes=(1, 2)),
        ),
        Mistake(
            "linked_draws",
            "Two layers with the same seed draw the same numbers, like two uses of one JAX key. "
            "Each needs a seed of its own.",
            make_flip_brighten_answer(lambda rng, count: rng.random((1, count)).repeat(2, axis=0)),
        ),
        Mistake(
            "wrong_range",
            "The amounts should cover -0.2 to 0.2, darkening as well as brightening.",
            make_flip_brighten_answer(max_amount=0.16),
        ),
        Mistake(
            "one_draw_per_batch",
            "Leave the draws to the layers, which make one for each image.",
            make_flip_brighten_answer(lambda rng, count: rng.random((2, 1))),
        ),
        *make_seed_mistakes(
            "Give each layer a `seed` from `seed_from(rng)`.",
            make_flip_brighten_answer(lambda rng, count: np.random.random((2, count))),
            make_flip_brighten_answer(
                lambda rng, count: np.random.default_rng(0).random((2, count))
            ),
        ),
    ],
    hints=[
        "Two bugs are defaults: read the first lines of `help(layers.RandomBrightness)` and "
        "`help(layers.RandomFlip)`. Fix one at a time, and look at the pagodas again.",
        "Once the pictures look plausible, compare the flipped pagodas with the others. Which are "
        "the dark ones, and what do the two layers share?",
    ],
)

# --- albu_shift

PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


def shift_by_padding(image: Array, dx: int, dy: int, mode: Any) -> Array:
    height, width, _ = image.shape
    padded = np.pad(image, ((height, height), (width, width), (0, 0)), mode)
    return padded[height - dy :, width - dx :][:height, :width]


def generate_albu_shift_cases(rng: Generator) -> Iterator[Call]:
    for mode, (shape, dx, dy) in product(
        PAD_MODES, (((3, 4), 2, 0), ((5, 4), -1, 3), ((4, 6), 3, -2))
    ):
        yield Call(
            {"image": sample_image(rng, *shape), "dx": dx, "dy": dy, "mode": mode}, repeats=3
        )


def make_shift_answer(**substitutions: str) -> Answer:
    """An answer that pads with `substitutions[mode]` in place of each mode listed there."""
    return lambda image, dx, dy, mode: shift_by_padding(
        image, dx, dy, substitutions.get(mode, mode)
    )


ALBU_SHIFT = Steady(
    name="albu_shift",
    unsteady="still_random",
    returns=[IMAGE],
    cases=generate_albu_shift_cases,
    right=[shift_by_padding],
    mistakes=[
        Mistake(
            "reflect_by_name",
            "NumPy's \"reflect\" and OpenCV's `BORDER_REFLECT` differ: one repeats the edge pixel "
            "and one does not. Match the printed rows, not the names.",
            make_shift_answer(reflect="symmetric", symmetric="reflect"),
            make_shift_answer(reflect="symmetric"),
        ),
        Mistake(
            "always_black",
            "The gap is black whatever the mode. The option is `border_mode`; Albumentations "
            "ignores one that it does not know, with only a warning.",
            make_shift_answer(**dict.fromkeys(PAD_MODES, "constant")),
        ),
        Mistake(
            "x_and_y_swapped",
            '`dx` belongs under "x", and `dy` under "y".',
            lambda image, dx, dy, mode: shift_by_padding(image, dy, dx, mode),
        ),
        Mistake(
            "wrong_direction",
            "It moved the wrong way. Albumentations counts x to the right and y downwards, as we "
            "do, so neither needs a minus sign.",
            lambda image, dx, dy, mode: shift_by_padding(image, dx, -dy, mode),
            lambda image, dx, dy, mode: shift_by_padding(image, -dx, -dy, mode),
        ),
        Mistake(
            "name_for_constant",
            "`border_mode` takes one of OpenCV's constants, such as `cv2.BORDER_WRAP`, not text.",
            lambda image, dx, dy, mode: import_module("albumentations").Affine(border_mode=mode),
            raises="border_mode Input should be",
        ),
        Mistake(
            "still_random",
            "`A.Affine` acts only half the time unless `p=1`. And it reads a pair `(dx, dy)` as a "
            'range to draw from, so give it a dict with "x" and "y".',
            make_randomly_flipping_answer(shift_by_padding),
        ),
    ],
    hints=[
        "Pair each NumPy row of the printout with the OpenCV row that has the same numbers.",
        "Put the five pairs in a dict, and look `mode` up in it for `border_mode`. The rest of the "
        "call is like the demonstration's.",
    ],
)

# --- albu_mirror_crop


def crop_and_flip(
    image: Array, points: Array, pairs: Sequence[Sequence[int]], window: Window, offset: Any = 0
) -> tuple[Array, Array]:
    partners = {i: j for pair in pairs for i, j in (pair, pair[::-1])}
    order = [partners.get(row, row) for row in range(len(points))]
    transformed = np.column_stack([window[2] - points[order, 0], points[order, 1] - window[1]])
    return crop_image(image, window)[:, ::-1], transformed + offset


def generate_albu_mirror_crop_cases(rng: Generator) -> Iterator[Call]:
    for shape, window, coordinates, pairs in (
        ((5, 7), (2, 1, 6, 4), [[2.5, 1.5]], []),
        ((5, 7), (1, 1, 6, 5), [[2.5, 1.5], [4.5, 3.5]], [(0, 1)]),
        ((6, 8), (0, 0, 8, 6), [[1, 1], [3.25, 2], [6, 4.75]], [(2, 0)]),
        ((8, 6), (2, 3, 6, 7), [[0.5, 4.5], [3.5, 5.5], [5, 4]], []),
        ((7, 9), (3, 0, 8, 4), [[4, 1], [1, 2], [5, 3], [6.5, 6], [7, 2]], [(0, 3), (1, 4)]),
    ):
        points = np.array(coordinates, float)
        args = {
            "image": sample_image(rng, *shape),
            "points": points,
            "pairs": pairs,
            "window": window,
        }
        yield Call(args, repeats=8)


def drop_invisible_points(image: Array, points: Array, *args: Any) -> tuple[Array, Array]:
    result, transformed = crop_and_flip(image, points, *args)
    visible = ((transformed >= 0) & (transformed < result.shape[1::-1])).all(axis=1)
    return result, transformed[visible]


def swap_after_dropping(image: Array, points: Array, pairs: Any, window: Window) -> Any:
    result, transformed = drop_invisible_points(image, points, [], window)
    for i, j in pairs:
        transformed[[i, j]] = transformed[[j, i]]
    return result, transformed


def swap_through_views(image: Array, points: Array, pairs: Any, window: Window) -> Any:
    result, transformed = crop_and_flip(image, points, [], window)
    for i, j in pairs:
        transformed[i], transformed[j] = transformed[j], transformed[i]
    return result, transformed


ALBU_MIRROR_CROP = Steady(
    name="albu_mirror_crop",
    points=2,
    unsteady="still_random",
    returns=[IMAGE, returns.points()],
    cases=generate_albu_mirror_crop_cases,
    right=[crop_and_flip],
    mistakes=[
        Mistake(
            "edges_as_indices",
            "The points are up to a pixel out. Albumentations wants pixel indices, in which the "
            "middle of the first pixel is 0, not 0.5. Convert on the way in and on the way out.",
            *(
                partial(crop_and_flip, offset=offset)
                for offset in ((-1, 0), (-2, 0), (-0.5, -0.5), (-0.5, 0.5))
            ),
            lambda image, points, pairs, window: crop_and_flip(image, points, [], window, (-1, 0)),
        ),
        Mistake(
            "pairs_not_swapped",
            "The points are in the right places but the wrong rows. Albumentations does not know "
            "which are left and right, so swap the pairs yourself afterwards.",
            lambda image, points, pairs, window: crop_and_flip(image, points, [], window),
        ),
        Mistake(
            "swapped_views",
            "Both rows of a pair hold the same point. `a[i], a[j] = a[j], a[i]` works on a list, "
            "but an array's row is a view, so the first is overwritten before it is read. Take "
            "the rows from a copy.",
            swap_through_views,
        ),
        Mistake(
            "points_dropped",
            "Albumentations dropped the points outside the window, so there are fewer rows. Look "
            "at the options of `A.KeypointParams`.",
            drop_invisible_points,
            swap_after_dropping,
        ),
        Mistake(
            "no_keypoint_params",
            "`A.Compose` needs `keypoint_params` to know what the columns of the points mean.",
            lambda image, points, *_: import_module("albumentations").HorizontalFlip(p=1)(
                image=image, keypoints=points
            ),
            raises="index 3 is out of bounds for axis 1 with size 2",
        ),
        Mistake(
            "still_random",
            "`A.HorizontalFlip` acts only half the time unless `p=1`.",
            make_randomly_flipping_answer(crop_and_flip),
        ),
    ],
    hints=[
        "Compose `A.Crop` and `A.HorizontalFlip`, with `keypoint_params`. Then deal with the three "
        "traps above, one at a time.",
        "Subtract 0.5 from the points that go in, and add it to those that come out. "
        "`moved[[i, j]] = moved[[j, i]]` swaps two rows.",
    ],
)

# --- quiz_libraries

QUIZ = quiz(
    "quiz_libraries",
    Question(
        "c",
        a="That is how Keras' `RandomFlip` behaves. torchvision tosses one coin for each call.",
        b="torchvision accepts any number of leading axes without complaint.",
        section="1. torchvision",
    ),
    Question(
        "a",
        b="torchvision and Albumentations count in degrees. See how the first picture asked Keras.",
        c="PIX counts in radians. See how the first picture asked Keras for 20 degrees.",
        section="2. Keras",
    ),
    Question(
        "b",
        a="The layer clips to its `value_range`, so nothing goes below zero.",
        c="The same amount is added to every channel, so no colour appears.",
        section="2. Keras",
    ),
    Question(
        "c",
        a="The points that remain are moved correctly. Think about their row numbers.",
        b="Nothing is averaged. The two points that left the frame were removed.",
        section="3. Albumentations",
    ),
    hints=[
        "You can try each of these in a new cell.",
        "For 3, look at what became of the grey 0 in section 1. For 4, ask how you know which "
        "point is the left hand.",
    ],
)

EXERCISES = [
    TORCH_AFFINE,
    TORCH_PIPELINE,
    TORCH_CROP,
    PREDICT_KERAS_WIDTHS,
    KERAS_ZOOM,
    KERAS_FLIP_AND_BRIGHTEN,
    ALBU_PIPELINE,
    ALBU_SHIFT,
    ALBU_MIRROR_CROP,
    QUIZ,
]
