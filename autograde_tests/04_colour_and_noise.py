"""Checks for lesson 4: tone, colour, noise, blur, erasing and standardising."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial, reduce
from itertools import permutations
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from augcourse.checking.inputs import repeated
from augcourse.checking.kit import (
    Array,
    Call,
    Choice,
    Event,
    Exact,
    Fault,
    Mistake,
    Normal,
    Prediction,
    Question,
    Sampled,
    Uniform,
    call,
    common,
    inputs,
    quiz,
    returns,
)

Transform = Callable[..., Array]

LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114])
# Admits libraries that use a red weight of 0.2989.
LUMA_TOLERANCE = 1e-3
BROADCAST_ERROR_PATTERN = r"could not be broadcast|non-broadcastable"
IMAGE = returns.image()
LUMA_IMAGE = returns.image(tolerance=LUMA_TOLERANCE)


def clip_values(image: Array) -> Array:
    return np.minimum(np.maximum(image, 0.0), 1.0)


def compute_grey(image: Array) -> Array:
    """Return the luma: shape (H, W, 1) for a colour image, (H, W) for a grey one."""
    return image.dot(LUMA_WEIGHTS)[..., None] if image.ndim == 3 else image


def require_in_range(image: Array) -> None:
    if image.min() < -1e-6 or image.max() > 1 + 1e-6:
        headline = f"The result runs from {image.min():.3g} to {image.max():.3g}, outside 0..1."
        raise Fault(headline, mistake="not_clipped")


def make_not_clipped_mistake(*examples: Transform) -> Mistake:
    return Mistake(
        "not_clipped",
        "Some values are darker than black or lighter than white. Clip the finished image to 0..1, "
        "after all the arithmetic.",
        *examples,
    )


def make_ignores_seed_mistake(answer: Transform) -> Mistake:
    return common.ignores_rng(
        lambda *args: answer(*args[:-1], np.random.default_rng(np.random.randint(2**31)))
    )


def make_rng_mistakes(answer: Transform) -> list[Mistake]:
    """Return the mistakes in which `answer` samples from a generator other than `rng`."""
    return [
        Mistake(
            "same_every_call",
            "A generator seeded inside the function starts afresh at each call, and so repeats "
            "itself. Draw from `rng`, and check that the draw reaches the image you return.",
            lambda *args: answer(*args[:-1], np.random.default_rng(0)),
        ),
        make_ignores_seed_mistake(answer),
    ]


# --- predict_gamma_values

PREDICT_GAMMA_VALUES = Prediction(
    name="predict_gamma_values",
    right=[[0, 0.5, 1], np.sqrt([0, 0.25, 1])],
    mistakes=[
        Mistake("gain", "That multiplies by 0.5. Gamma is a power.", [0, 0.125, 0.5]),
        Mistake("squared", "That is the power 2. The power 0.5 undoes it.", [0, 0.0625, 1]),
        Mistake(
            "power_of_gamma",
            "That raises 0.5 to each value. It is each value that is raised to 0.5.",
            [1, 0.84, 0.5],
        ),
    ],
    tolerance=0.005,
    hints=["Each value becomes `value ** 0.5`.", "The power 0.5 is the square root."],
)

# --- adjust_contrast and adjust_saturation


def make_blend(
    get_anchor: Callable[[Array], Any], postprocess: Transform = clip_values
) -> Transform:
    """Return a transform that interpolates from `get_anchor(image)` to `image` by `factor`."""
    return lambda image, factor: postprocess(factor * image + (1 - factor) * get_anchor(image))


def compute_mean_grey(image: Array) -> float:
    return compute_grey(image).sum() / (image.shape[0] * image.shape[1])


scale_contrast, scale_saturation = make_blend(compute_mean_grey), make_blend(compute_grey)


def generate_factor_cases(rng: Generator, shapes: Sequence[tuple[int, ...]]) -> Iterator[Call]:
    for shape, factor in zip(shapes, (0.5, 0.2, 3.0, 1.5, 0.0, 1.0, 2.5, 0.7), strict=True):
        image = inputs.image(rng, shape)
        # A colour cast separates the channel means, and moves the mean grey away from 0.5.
        colour_cast = (1, 0.3, 0.6) if len(shape) == 3 else 0.5
        image = (image * colour_cast).round(2)
        if factor > 2 or len(shape) == 2:
            image[0, :2] = np.reshape([0.02, 0.98], (2, 1)[: len(shape) - 1])
        yield call(image=image, factor=factor)


def make_blend_mistakes(get_anchor: Callable[[Array], Any], label: str) -> list[Mistake]:
    return [
        make_not_clipped_mistake(make_blend(get_anchor, np.asarray)),
        Mistake(
            "only_multiplied",
            f"This is a gain: it scales each value's distance from black, not from {label}.",
            make_blend(lambda image: 0),
        ),
        Mistake(
            "distance_returned",
            f"This is the new distance from {label}. To make it a value again, add that grey back.",
            lambda image, factor: clip_values(factor * (image - get_anchor(image))),
            lambda image, factor: factor * (image - get_anchor(image)),
        ),
        Mistake(
            "added_to_image",
            f"The scaled distance was added to the value. Add it to {label}, so that a factor of 1 "
            "changes nothing.",
            lambda image, factor: make_blend(get_anchor)(image, factor + 1),
        ),
        Mistake(
            "side_lost",
            f"Values below {label} have ended up above it, or the reverse. Keep the sign of the "
            "distance: it is the value minus the grey.",
            lambda image, factor: make_blend(get_anchor)(image, -factor),
            lambda image, factor: clip_values(
                get_anchor(image) + factor * abs(image - get_anchor(image))
            ),
        ),
    ]


ADJUST_CONTRAST = Exact(
    name="adjust_contrast",
    returns=[LUMA_IMAGE],
    cases=partial(
        generate_factor_cases,
        shapes=[(1, 3), (2, 3, 3), (3, 4), (4, 6, 3), (5, 3, 3), (5, 3), (7, 4, 3), (3, 3, 3)],
    ),
    right=[scale_contrast, lambda image, factor: scale_contrast(image, factor).astype(np.float32)],
    mistakes=[
        Mistake(
            "about_one_half",
            "This spreads the values about 0.5, which would darken a dark photo as its contrast "
            "rose. Use this image's own mean grey.",
            make_blend(lambda image: 0.5),
        ),
        Mistake(
            "unweighted_mean",
            "This uses `image.mean()`, which counts the three channels equally. Take the mean of "
            "the grey image.",
            make_blend(np.mean),
        ),
        Mistake(
            "mean_per_channel",
            "This gives each channel its own mean, as some libraries do. Here they share one, so "
            "that a factor of 0 gives plain grey.",
            make_blend(lambda image: image.mean(axis=(0, 1))),
        ),
        Mistake(
            "mean_not_taken",
            "`to_grey(image)` has a value for every pixel. Contrast needs one number for the whole "
            "image: their mean.",
            lambda image, factor: image - compute_grey(image).reshape(image.shape[:2]),
            raises=BROADCAST_ERROR_PATTERN,
        ),
        *make_blend_mistakes(compute_mean_grey, "the mean grey"),
    ],
    hints=[
        "In the example, 0.6 is 0.3 above the mean. Where is it once that distance has doubled?",
        "Subtract the mean grey to get each distance, scale the distances, and put the mean back.",
    ],
)

ADJUST_SATURATION = Exact(
    name="adjust_saturation",
    returns=[LUMA_IMAGE],
    cases=partial(
        generate_factor_cases,
        shapes=[
            (height, width, 3)
            for height, width in ((1, 2), (2, 4), (4, 6), (3, 3), (5, 3), (2, 5), (7, 4), (4, 1))
        ],
    ),
    right=[
        scale_saturation,
        lambda image, factor: scale_saturation(image, factor).astype(np.float32),
    ],
    mistakes=[
        Mistake(
            "no_channel_axis",
            "The grey image is (H, W) and the colour one is (H, W, 3). Broadcasting lines shapes up "
            "from the right, so the grey one needs a last axis of length 1. Indexing with `None` "
            "adds an axis.",
            lambda image, factor: image - compute_grey(image)[..., 0],
            raises=BROADCAST_ERROR_PATTERN,
        ),
        Mistake(
            "one_grey_for_all",
            "This is contrast: it uses one grey for the whole image. Each pixel needs its own.",
            scale_contrast,
        ),
        Mistake(
            "unweighted_grey",
            "This grey counts the three channels equally, so blues get lighter as they fade and "
            "greens darker. `to_grey` weighs them as the eye does.",
            make_blend(lambda image: image.mean(axis=2, keepdims=True)),
        ),
        *make_blend_mistakes(compute_grey, "the pixel's grey"),
    ],
    hints=[
        "It is the arithmetic of contrast, with a different grey for each pixel.",
        "`to_grey` gives shape (H, W). To combine with (H, W, 3), it must be (H, W, 1).",
        "`array[..., None]` adds a last axis of length 1.",
    ],
)

# --- shuffle_channels

CHANNEL_ORDERS = [list(order) for order in permutations(range(3))]
CHANNEL_ORDER_DISTRIBUTION = Choice(
    {"".join("RGB"[channel] for channel in order): 1 / 6 for order in CHANNEL_ORDERS}
)


def generate_shuffle_channels_cases(rng: Generator) -> Iterator[Call]:
    for shape, repeats in (((2, 4, 3), 4000), ((5, 3, 3), 40), ((3, 3, 3), 40)):
        yield repeated(rng, repeats, image=inputs.image(rng, shape))


def decode_channel_order(case: Call, result: Array) -> dict[str, int]:
    image = case.args["image"]
    if result.shape == (*image.shape, 1):
        raise Fault("The result has gained an axis.", mistake="shuffle_gives_none")
    IMAGE.require_shape(result, image.shape)
    # `matches[i, j]` is true if channel i of `result` equals channel j of `image`.
    matches = (np.abs(result[..., :, None] - image[..., None, :]) < 1e-5).all(axis=(0, 1))
    if matches.any(axis=1).all():
        order = matches.argmax(axis=1).tolist()
        if order in CHANNEL_ORDERS:
            return {"order": CHANNEL_ORDERS.index(order)}
        raise Fault("One channel appears more than once.", mistake="channel_repeated")
    mistake = None
    if np.allclose(np.sort(result), np.sort(image)):
        mistake = "order_per_pixel"
    elif np.allclose(np.sort(result, axis=None), np.sort(image, axis=None)):
        mistake = "pixels_moved"
    raise Fault("The result is not the image's three channels in some order.", mistake=mistake)


def shuffle_by_lookup(image: Array, rng: Generator) -> Array:
    return image.take(CHANNEL_ORDERS[int(6 * rng.random())], axis=2)


SHUFFLE_CHANNELS = Sampled(
    name="shuffle_channels",
    returns=[IMAGE],
    cases=generate_shuffle_channels_cases,
    draws=lambda case: {"order": CHANNEL_ORDER_DISTRIBUTION},
    decode=decode_channel_order,
    right=[shuffle_by_lookup, lambda image, rng: rng.permutation(image, axis=2)],
    mistakes=[
        Mistake(
            "pixels_moved",
            "The pixels have moved. Given an array, NumPy shuffles its first axis, the rows, unless "
            "told otherwise. The channels are the last axis.",
            lambda image, rng: rng.permutation(image),
        ),
        Mistake(
            "shuffle_gives_none",
            "`rng.shuffle` reorders its argument and returns `None`, and an index of `None` adds an "
            "axis. `rng.permutation` returns the new order.",
            lambda image, rng: image[..., rng.shuffle([0, 1, 2])],
        ),
        Mistake(
            "order_per_pixel",
            "Each pixel got an order of its own, which turns the photo into speckle. Draw one order "
            "for the whole image.",
            lambda image, rng: rng.permuted(image, axis=2),
        ),
        Mistake(
            "channel_repeated",
            "Three separate draws can pick a channel twice, and so can overwriting a channel before "
            "it has been read. A permutation uses each exactly once.",
            lambda image, rng: image[..., rng.choice(3, 3)],
        ),
        Mistake(
            "wrong_range",
            "Some of the six orders never come up. Rolling the channels reaches only three, and the "
            "original order counts as one of the six.",
            lambda image, rng: np.roll(image, rng.integers(3), axis=2),
            lambda image, rng: image[..., CHANNEL_ORDERS[rng.integers(1, 6)]],
        ),
        Mistake(
            "uneven",
            "The orders are not equally likely. Shuffle on every call, with a single permutation.",
            lambda image, rng: shuffle_by_lookup(image, rng) if rng.random() < 0.9 else image,
        ),
        *make_rng_mistakes(shuffle_by_lookup),
    ],
    hints=[
        "A list can be an index: `image[..., [2, 0, 1]]` gives blue, red, green.",
        "`rng.permutation(n)` gives the numbers 0 to n - 1 in a random order.",
    ],
)

# --- colour_jitter

FACTOR_NAMES = ("gain", "contrast factor", "saturation factor")
# No value is clipped at strength 0.4, so the three adjustments commute.
MUTED_PIXELS = np.array([[[0.33, 0.31, 0.39], [0.48, 0.45, 0.35], [0.31, 0.43, 0.47]]])


def generate_colour_jitter_cases(rng: Generator) -> Iterator[Call]:
    for strength, repeats, height in ((0.4, 1000, 1), (0.15, 100, 2), (0.0, 2, 4)):
        image = MUTED_PIXELS[:, rng.permutation(3)] + rng.integers(-1, 2, (height, 3, 3)) / 100
        yield repeated(rng, repeats, image=image, strength=strength)
    yield repeated(rng, 60, image=inputs.image(rng, (5, 4, 3)), strength=0.9)


def get_factor_distributions(case: Call) -> dict[str, Uniform]:
    """Return `{}` if `strength` is 0, or so high that clipping prevents decoding the factors."""
    strength = case.args["strength"]
    return dict.fromkeys(
        FACTOR_NAMES if 0 < strength < 0.5 else (), Uniform(1 - strength, 1 + strength)
    )


@cache
def compute_jitter_basis(pixels: bytes) -> tuple[Array, Array]:
    """Return the columns (mean grey, grey - mean grey, value - grey) and their pseudoinverse."""
    image = np.frombuffer(pixels).reshape(1, -1, 3)
    mean, greys = np.full(image.shape, compute_mean_grey(image)), compute_grey(image)
    basis = np.stack([mean, greys - mean, image - greys], axis=-1).reshape(-1, 3)
    return basis, np.linalg.pinv(basis)


def decode_jitter_factors(case: Call, result: Array) -> dict[str, float]:
    """Fit the basis: gain scales all three columns, contrast the last two, saturation the last."""
    image = case.args["image"]
    IMAGE.require_shape(result, image.shape)
    if case.args["strength"] > 0.5:
        require_in_range(result)
        return {}
    basis, pseudoinverse = compute_jitter_basis(image.tobytes())
    coefficients = pseudoinverse @ result.ravel()
    has_zero_factor = min(abs(coefficients)) < 1e-6
    if np.abs(basis @ coefficients - result.ravel()).max() > LUMA_TOLERANCE or has_zero_factor:
        out_of_range = result.min() <= 0 or result.max() >= 1 or has_zero_factor
        raise Fault(
            "No gain, contrast and saturation within the range give this result.",
            mistake="wrong_range" if out_of_range else "many_gains",
        )
    if not case.args["strength"]:
        LUMA_IMAGE.require_equal(result, image)
    # The coefficients are the cumulative products of the factors.
    factors = coefficients / [1, *coefficients[:-1]]
    return dict(zip(FACTOR_NAMES, factors.tolist(), strict=True))


def make_jitter(sampler: Callable[[float, Generator], Any]) -> Transform:
    def jitter(image: Array, strength: float, rng: Generator) -> Array:
        gain, contrast, saturation = sampler(strength, rng)
        return clip_values(gain * scale_contrast(scale_saturation(image, saturation), contrast))

    return jitter


def sample_factors(strength: float, rng: Generator, shape: Any = 3) -> Array:
    return 1 + strength * (2 * rng.random(shape) - 1)


sample_factor = partial(sample_factors, shape=None)


def jitter_in_random_order(image: Array, strength: float, rng: Generator) -> Array:
    steps = (make_blend(lambda image: 0), scale_contrast, scale_saturation)
    for index in rng.permutation(3):
        image = steps[index](image, rng.uniform(1 - strength, 1 + strength))
    return image.astype(np.float32)


jitter_uniformly = make_jitter(sample_factors)

COLOUR_JITTER = Sampled(
    name="colour_jitter",
    points=2,
    needs=["adjust_contrast", "adjust_saturation"],
    returns=[IMAGE],
    cases=generate_colour_jitter_cases,
    draws=get_factor_distributions,
    decode=decode_jitter_factors,
    right=[jitter_uniformly, jitter_in_random_order],
    mistakes=[
        Mistake(
            "linked_draws",
            "The factors move together, so a dim photo is always flat and faded too. Each needs a "
            "draw of its own.",
            make_jitter(lambda strength, rng: [sample_factor(strength, rng)] * 3),
            make_jitter(lambda strength, rng: sample_factors(strength, rng)[[0, 1, 1]]),
        ),
        Mistake(
            "wrong_range",
            "Each factor should reach `strength` below 1 and `strength` above it, and no further. "
            "A factor of 1 changes nothing, and the gain is multiplied, not added.",
            make_jitter(lambda strength, rng: sample_factors(0.8 * strength, rng)),
            make_jitter(lambda strength, rng: rng.uniform(-strength, strength, 3)),
            make_jitter(lambda strength, rng: 1 + strength * rng.random(3)),
            make_jitter(lambda strength, rng: rng.normal(1, strength, 3)),
        ),
        Mistake(
            "uneven",
            "The factors are not spread evenly over their range. `rng.uniform` favours no part.",
            make_jitter(lambda strength, rng: 1 + strength * rng.choice([-1, 1], 3)),
        ),
        Mistake(
            "many_gains",
            "Different pixels or channels seem to have been given different factors. Draw three "
            "single numbers, and apply each to the whole image. A gain multiplies; a power, as in "
            "gamma, scales dark and light values differently.",
            lambda image, strength, rng: jitter_uniformly(
                image ** sample_factor(strength, rng), strength, rng
            ),
            lambda image, strength, rng: clip_values(image * sample_factors(strength, rng)),
        ),
        make_not_clipped_mistake(
            lambda image, strength, rng: (
                sample_factor(strength, rng)
                * scale_contrast(
                    scale_saturation(image, sample_factor(strength, rng)),
                    sample_factor(strength, rng),
                )
            )
        ),
        Mistake(
            "same_every_call",
            "Either that step is lost or its draw repeats. Give each step the result of the one "
            "before, not the original image, and draw from `rng`, not from a new generator.",
            lambda image, strength, rng: scale_saturation(image, sample_factor(strength, rng)),
            lambda image, strength, rng: jitter_uniformly(
                image, strength, np.random.default_rng(0)
            ),
        ),
        make_ignores_seed_mistake(jitter_uniformly),
    ],
    hints=[
        "Draw three numbers. You have written two of the steps, and the third is a multiplication.",
        "`rng.uniform(low, high)` draws one factor. Pass each step's result on to the next.",
    ],
)

# --- add_noise


def generate_add_noise_cases(rng: Generator) -> Iterator[Call]:
    # The images are mid-grey, so noise within 3 * `sigma` is not clipped.
    for shape, sigma, repeats in (
        ((2, 4, 3), 0.05, 200),
        ((24, 32, 3), 0.1, 40),
        ((9, 6), 0.02, 80),
    ):
        yield repeated(rng, repeats, image=rng.integers(40, 61, shape) / 100, sigma=sigma)
    black_and_white = rng.permutation(np.arange(24) % 2.0).reshape(4, 6)
    yield repeated(rng, 200, image=black_and_white, sigma=0.3)
    yield repeated(rng, 2, image=inputs.image(rng, (3, 4)), sigma=0.0)


def verify_shape_and_range(case: Call, result: Array) -> dict[str, float]:
    IMAGE.require_shape(result, case.args["image"].shape)
    require_in_range(result)
    return {}


def generate_noise_events(case: Call, results: Sequence[Sequence[Array]]) -> Iterator[Event]:
    image, sigma = case.args["image"], case.args["sigma"]
    noise = np.array([result for (result,) in results]) - image
    if not sigma:
        yield Event("a value changed", np.abs(noise) > 1e-5, 0, "wrong_sigma")
    elif (equals_sigma := np.abs(noise - sigma) < 1e-5).all():
        yield Event("a value rose by exactly sigma", equals_sigma, 0, "mean_and_deviation_swapped")
    elif image.min() > 0:
        diagnosis = diagnose_noise(noise, sigma)
        axis_names = ("calls", "rows", "columns", "channels")[: noise.ndim]
        for axis, axis_name in enumerate(axis_names):
            slices = np.moveaxis(noise, axis, 0)
            is_constant = np.abs(slices - slices[0]).max() < 1e-5
            mistake = "same_every_call" if is_constant and not axis else "shared_draw"
            yield Event(
                f"the noise was on the same side of 0 in two neighbouring {axis_name}",
                (slices[:-1:2] > 0) == (slices[1::2] > 0),
                0.5,
                mistake if is_constant else diagnosis or mistake,
            )
        statistics = f"(yours has mean {noise.mean():.3f} and standard deviation {noise.std():.3g})"
        for event in Normal(0, sigma).events("noise", noise):
            description = f"{event.description} {statistics}"
            yield replace(event, description=description, mistake=diagnosis or "wrong_sigma")
    else:
        inward_noise = noise * (1 - 2 * image)
        yield Event("a black or white value was unchanged", inward_noise == 0, 0.5, "not_saturated")
        beyond_sigma = inward_noise > sigma
        description = "a black or white value moved by more than sigma"
        yield Event(description, beyond_sigma, NormalDist().cdf(-1), "wrong_sigma")


def diagnose_noise(noise: Array, sigma: float) -> str | None:
    """Return the most likely mistake name. It only labels a failed event, and never fails one."""
    std = noise.std()
    if abs(noise.mean()) > 0.3 * std:
        return "not_centred"
    if any(abs(std - wrong_sigma) < 0.1 * wrong_sigma for wrong_sigma in (sigma**2, sigma**0.5)):
        return "variance_for_sigma"
    if std > 2 * sigma:
        return "wrong_sigma"
    # A normal distribution has kurtosis 3.
    fourth_moment = np.square(np.square(noise)).mean()
    return None if 2.2 * std**4 < fourth_moment < 4.5 * std**4 else "not_gaussian"


def make_add_noise(
    sample_noise: Callable[..., Any], postprocess: Transform = clip_values
) -> Transform:
    """Return an answer that adds `sample_noise(rng, sigma, shape)` to the image."""
    return lambda image, sigma, rng: postprocess(image + sample_noise(rng, sigma, image.shape))


def sample_normal(rng: Generator, sigma: float, shape: tuple[int, ...]) -> Array:
    return sigma * rng.standard_normal(shape)


def sample_box_muller(rng: Generator, sigma: float, shape: tuple[int, ...]) -> Array:
    radius = np.sqrt(-2 * np.log(1 - rng.random(shape)))
    return sigma * radius * np.cos(2 * np.pi * rng.random(shape))


ADD_NOISE = Sampled(
    name="add_noise",
    points=2,
    returns=[IMAGE],
    cases=generate_add_noise_cases,
    draws=lambda case: {},
    decode=verify_shape_and_range,
    counts=generate_noise_events,
    right=[
        make_add_noise(sample_normal),
        make_add_noise(sample_box_muller, lambda image: clip_values(image).astype(np.float32)),
    ],
    mistakes=[
        make_not_clipped_mistake(make_add_noise(sample_normal, np.asarray)),
        Mistake(
            "shared_draw",
            "One draw is being shared, which gives grey grain, stripes or a change of brightness. "
            "Ask for as many draws as the image has values, by giving its whole shape.",
            make_add_noise(lambda rng, sigma, shape: rng.normal(0, sigma)),
            make_add_noise(lambda rng, sigma, shape: sample_normal(rng, sigma, shape[1:])),
            make_add_noise(lambda rng, sigma, shape: sample_normal(rng, sigma, (*shape[:-1], 1))),
            make_add_noise(lambda rng, sigma, shape: sample_normal(rng, sigma, shape[:2])),
            raises=BROADCAST_ERROR_PATTERN,
        ),
        Mistake(
            "wrong_sigma",
            "The noise is the wrong size. Its standard deviation should be `sigma` at every pixel, "
            "light or dark. That is the second argument of `rng.normal`, and the noise is added to "
            "the image, not multiplied by it.",
            make_add_noise(lambda rng, sigma, shape: rng.normal(sigma, size=shape)),
            make_add_noise(lambda rng, sigma, shape: sample_normal(rng, 0.8 * sigma, shape)),
            make_add_noise(lambda rng, sigma, shape: sample_normal(rng, 1.05 * sigma, shape)),
            lambda image, sigma, rng: clip_values(image * rng.normal(1, sigma, image.shape)),
        ),
        Mistake(
            "mean_and_deviation_swapped",
            "This noise has a mean of `sigma` and no spread at all. `rng.normal` takes the mean "
            "first, and the standard deviation second.",
            make_add_noise(lambda rng, sigma, shape: rng.normal(sigma, 0, shape)),
        ),
        Mistake(
            "variance_for_sigma",
            "Sigma has been squared, or its root taken. Textbooks describe a bell curve by its "
            "variance, sigma squared, but NumPy wants the standard deviation itself.",
            make_add_noise(lambda rng, sigma, shape: sample_normal(rng, sigma**2, shape)),
            make_add_noise(lambda rng, sigma, shape: sample_normal(rng, sigma**0.5, shape)),
        ),
        Mistake(
            "not_gaussian",
            "This noise does not follow the bell curve. `rng.uniform`, for one, is spread evenly "
            "between two limits. Gaussian noise comes from `rng.normal`.",
            make_add_noise(lambda rng, sigma, shape: sigma * rng.uniform(-1, 1, shape)),
            make_add_noise(lambda rng, sigma, shape: sigma * 3**0.5 * rng.uniform(-1, 1, shape)),
        ),
        Mistake(
            "not_centred",
            "The noise should lower values as often as it raises them. `rng.random` is never "
            "negative, nor is noise that was clipped by itself. Add noise with mean 0 to the image, "
            "and clip the sum.",
            lambda image, sigma, rng: clip_values(sample_normal(rng, sigma, image.shape)),
            make_add_noise(lambda rng, sigma, shape: sigma * rng.random(shape)),
            make_add_noise(lambda rng, sigma, shape: clip_values(sample_normal(rng, sigma, shape))),
        ),
        Mistake(
            "not_saturated",
            "A value pushed past black or white should stop exactly there. Clip to 0..1, without "
            "rescaling or wrapping round.",
            make_add_noise(sample_normal, lambda image: image % 1),
        ),
        *make_rng_mistakes(make_add_noise(sample_normal)),
        common.FIXED_AXES,
    ],
    hints=[
        "Make an array of noise with a value for every value in the image, and add the two.",
        "The noise has mean 0 and the shape `image.shape`. Clip the sum, not the noise.",
    ],
)

# --- box_blur


def generate_box_blur_cases(rng: Generator) -> Iterator[Call]:
    shapes = ((2, 4), (5, 3), (4, 6, 3), (7, 4, 3), (6, 9), (8, 5, 3), (1, 14), (3, 4, 3))
    for shape, size in zip(shapes, (3, 3, 3, 5, 5, 7, 9, 1), strict=True):
        yield call(image=inputs.image(rng, shape), size=size)


def make_blur(
    mode: Any = "edge", window_shift: int = 0, average: Any = np.mean, **pad_options: Any
) -> Transform:
    """Return a blur that pads by `mode`, with its windows off centre by `window_shift` radii."""

    def blur(image: Array, size: int) -> Array:
        radius = size // 2
        margins = [(radius * (1 - window_shift), radius * (1 + window_shift))] * 2
        padded = np.pad(image, margins + [(0, 0)] * (image.ndim - 2), mode, **pad_options)
        return average(sliding_window_view(padded, (size, size), (0, 1)), axis=(-2, -1))

    return blur


blur_by_windows = make_blur()


def blur_separably(image: Array, size: int) -> Array:
    for _ in range(2):
        indices = np.arange(len(image))[:, None] + np.arange(size) - size // 2
        image = image.take(indices, axis=0, mode="clip").mean(axis=1).swapaxes(0, 1)
    return image


def blur_across_channels(image: Array, size: int, mode: Any = "edge") -> Array:
    windows = sliding_window_view(np.pad(image, size // 2, mode), (size,) * image.ndim)
    return windows.reshape(*image.shape, -1).mean(axis=-1)


def blur_to_grey(image: Array, size: int, margin: int = 0) -> Array:
    """Blur, then average each pixel's channels after edge-padding them by `margin`."""
    result = blur_by_windows(image, size)
    if image.ndim == 2:
        return result
    channels = np.arange(-margin, 3 + margin).clip(0, 2)
    return result[..., channels].mean(axis=2, keepdims=True).repeat(3, axis=2)


def blur_without_padding(image: Array, size: int) -> Array:
    radius = size // 2
    windows = (
        image[y - radius : y + radius + 1, x - radius : x + radius + 1]
        for y, x in np.ndindex(image.shape[:2])
    )
    return np.reshape([window.mean(axis=(0, 1)) for window in windows], image.shape)


def pad_by_one(image: Array) -> Array:
    return np.pad(image, [(1, 1), (1, 1), (0, 0)][: image.ndim], "edge")


def average_shifted_slices(image: Array, padded: Array, size: int) -> Any:
    height, width = image.shape[:2]
    return sum(padded[y : y + height, x : x + width] for y, x in np.ndindex(size, size)) / size**2


def average_windows(image: Array, padded: Array, size: int) -> Array:
    windows = (padded[y : y + size, x : x + size] for y, x in np.ndindex(image.shape[:2]))
    return np.reshape([window.mean(axis=(0, 1)) for window in windows], image.shape)


BOX_BLUR = Exact(
    name="box_blur",
    points=3,
    returns=[IMAGE],
    cases=generate_box_blur_cases,
    right=[blur_by_windows, blur_separably],
    mistakes=[
        Mistake(
            "dark_border",
            "Pixels beyond the image were counted as 0, which draws a dark frame round the photo. "
            "That is what `np.pad` does unless it is given another `mode`.",
            make_blur("constant"),
        ),
        Mistake(
            "other_border",
            "The middle is right and the border is not. Every missing pixel should be a copy of the "
            "nearest border pixel: not mirrored, not brought from the far side, and not left out.",
            make_blur("reflect"),
            make_blur("symmetric"),
            make_blur("wrap"),
            make_blur("constant", average=np.nanmean, constant_values=np.nan),
        ),
        Mistake(
            "channels_mixed",
            "Red, green and blue were averaged together, which drains the colour. Average over the "
            "rows and columns only.",
            blur_to_grey,
            lambda image, size: blur_to_grey(image, size, size // 2),
            blur_across_channels,
        ),
        Mistake(
            "padding_per_axis",
            "`np.pad` needs a `(before, after)` pair for each axis: two for a grey image, and a "
            "third, `(0, 0)`, for a colour one. Given a single number, it pads the channels too.",
            lambda image, size: np.pad(image, [(1, 1), (1, 1), (0, 0)]),
            raises=r"remapped shapes|shape \(\d+,\) into shape \(3,\)|\((\d+,\d+),3\) \(\1,\d+\)",
        ),
        Mistake(
            "channels_padded",
            "The result has gained channels. Given a single number, `np.pad` pads every axis, so "
            "give it a `(before, after)` pair for each, with `(0, 0)` for the channels.",
            lambda image, size: average_shifted_slices(
                image, np.pad(image, size // 2, "edge"), size
            ),
        ),
        Mistake(
            "padding_fixed",
            "One pixel of padding suits only size 3. The square reaches `size // 2` pixels each way.",
            lambda image, size: average_shifted_slices(image, pad_by_one(image), size),
            lambda image, size: average_windows(image, pad_by_one(image), size),
        ),
        Mistake(
            "scipy_defaults",
            "Left to its defaults, SciPy's `uniform_filter` reflects the border, and averages along "
            "every axis, channels included. It needs another `mode`, and a size for each axis.",
            partial(blur_across_channels, mode="symmetric"),
        ),
        Mistake(
            "negative_start",
            "Near the top and the left, the slice starts at a negative index. That counts from the "
            "far end, so the square is empty. Pad the image first.",
            blur_without_padding,
        ),
        Mistake(
            "off_centre",
            "The square starts at the pixel, so the picture has shifted up and left. It should "
            "reach equally far on each side.",
            make_blur(window_shift=1),
        ),
        Mistake(
            "size_as_reach",
            "The square is too large. `size` is its whole width, so at size 3 it reaches just one "
            "pixel each way.",
            lambda image, size: blur_by_windows(image, 2 * size + 1),
        ),
        Mistake(
            "not_averaged",
            "The image has got brighter. The square holds `size * size` pixels, so that is what "
            "their sum is divided by.",
            make_blur(average=np.sum),
            lambda image, size: blur_by_windows(image, size) * size,
        ),
        common.FIXED_AXES,
    ],
    hints=[
        "Deal with the border first. Add `size // 2` pixels on each side, and every square fits.",
        '`np.pad` with `mode="edge"` repeats the border. It takes a `(before, after)` pair for each '
        "axis, and a colour image needs `(0, 0)` for its third.",
        "In the padded image, the square for `[y, x]` starts at `[y, x]`. Take its mean over "
        "`axis=(0, 1)`, and write that into a new array.",
    ],
)

# --- random_erase


def generate_random_erase_cases(rng: Generator) -> Iterator[Call]:
    cases = (((4, 6), 2, 3, 3000), ((5, 4, 3), 1, 4, 300), ((6, 9, 3), 3, 5, 30))
    for shape, smallest, largest, repeats in cases:
        image = rng.integers(70, 100, shape) / 100
        yield repeated(rng, repeats, image=image, smallest=smallest, largest=largest)


def compute_span_probabilities(case: Call, axis: int) -> dict[str, float]:
    """Return each span's probability along `axis`, for a uniform size and then a uniform start."""
    sizes = range(case.args["smallest"], case.args["largest"] + 1)
    position_counts = {size: case.args["image"].shape[axis] - size + 1 for size in sizes}
    return {
        f"{('rows', 'columns')[axis]} {start} to {start + size - 1}": 1 / (len(sizes) * count)
        for size, count in position_counts.items()
        for start in range(count)
    }


SPAN_DRAW_NAMES = ("choice of rows", "choice of columns")


class SpanChoice(Choice):
    """A `Choice` of row or column span, described by what the rectangle covers."""

    def bands(self, name: str, values: Array) -> Iterator[tuple[str, Array, float]]:
        for span, (_, matches, probability) in zip(
            self.outcomes, super().bands(name, values), strict=True
        ):
            yield f"the rectangle covered {span}", matches, probability


def decode_rectangle(case: Call, result: Array) -> dict[str, int]:
    image = case.args["image"]
    IMAGE.require_shape(result, image.shape)
    changed = np.abs(result - image) > 1e-5
    rows, columns = np.nonzero(changed)[:2]
    if not rows.size:
        raise Fault("Nothing was erased.", mistake="wrong_size")
    top, bottom, left, right = rows.min(), rows.max(), columns.min(), columns.max()
    if np.abs(result[top : bottom + 1, left : right + 1] - 0.5).max() > 1e-5:
        raise Fault("What changed is not one rectangle of 0.5.", mistake="wrong_fill")
    spans = f"rows {top} to {bottom}", f"columns {left} to {right}"
    try:
        return {
            name: list(compute_span_probabilities(case, axis)).index(spans[axis])
            for axis, name in enumerate(SPAN_DRAW_NAMES)
        }
    except ValueError:
        headline = f"The rectangle is {bottom - top + 1} high and {right - left + 1} wide."
        raise Fault(headline, mistake="wrong_size") from None


def sample_size(smallest: int, largest: int, rng: Generator) -> Any:
    return smallest + (rng.random(2) * (largest - smallest + 1)).astype(int)


def sample_position(limits: Array, rng: Generator) -> Any:
    """Sample (top, left) uniformly from 0 to `limits`, inclusive."""
    return (rng.random(2) * (limits + 1)).astype(int)


def make_erase(
    size_sampler: Any = sample_size,
    position_sampler: Any = sample_position,
    fill: float = 0.5,
) -> Transform:
    def erase(image: Array, smallest: int, largest: int, rng: Generator) -> Array:
        height, width = size = np.array(size_sampler(smallest, largest, rng))
        top, left = position_sampler(image.shape[:2] - size, rng)
        result = np.array(image)
        result[top:, left:][:height, :width] = fill
        return result

    return erase


def sample_position_by_rejection(limits: Array, rng: Generator) -> Any:
    candidates = rng.integers(8, size=(2, 400))
    return [row[(row <= limit).argmax()] for row, limit in zip(candidates, limits, strict=True)]


RANDOM_ERASE = Sampled(
    name="random_erase",
    points=2,
    returns=[IMAGE],
    cases=generate_random_erase_cases,
    draws=lambda case: {
        name: SpanChoice(compute_span_probabilities(case, axis))
        for axis, name in enumerate(SPAN_DRAW_NAMES)
    },
    decode=decode_rectangle,
    right=[make_erase(), make_erase(position_sampler=sample_position_by_rejection)],
    mistakes=[
        Mistake(
            "wrong_range",
            "Some sizes or positions cannot be drawn. `rng.integers` stops before its upper limit, "
            "so that must be one more than the largest value you want. The room to move is the "
            "height less this rectangle's height, and likewise for the width.",
            make_erase(size_sampler=lambda low, high, rng: rng.integers(low, high, 2)),
            make_erase(position_sampler=lambda limits, rng: rng.integers(limits)),
            make_erase(
                position_sampler=lambda limits, rng: sample_position(np.maximum(limits - 1, 0), rng)
            ),
            raises=r"low >= high|high <= 0",
        ),
        Mistake(
            "wrong_size",
            "Both sides should be from `smallest` to `largest`. A rectangle that hangs over the "
            "border is silently cut short, so draw its size first and then a position that leaves "
            "room for it. Rows come first, both in `image.shape` and in an index.",
            make_erase(position_sampler=lambda limits, rng: sample_position(limits + 1, rng)),
            make_erase(position_sampler=lambda limits, rng: sample_position(limits[::-1], rng)),
            make_erase(size_sampler=lambda low, high, rng: sample_size(low, high, rng) - 1),
        ),
        Mistake(
            "wrong_fill",
            "Every channel of every pixel in the rectangle should be 0.5, and everything outside it "
            "should be as it was.",
            make_erase(fill=0),
        ),
        Mistake(
            "linked_draws",
            "The rows and the columns are tied together, as they are if the rectangle is always "
            "square. The height, width, top and left each need a draw of their own.",
            make_erase(size_sampler=lambda low, high, rng: sample_size(low, high, rng)[[0, 0]]),
            make_erase(
                position_sampler=lambda limits, rng: (rng.random() * (limits + 1)).astype(int)
            ),
        ),
        Mistake(
            "uneven",
            "Some sizes or positions come up too often. Rounding a float, or pushing a rectangle "
            "back inside the image, favours some over others. Draw integers that already fit.",
            make_erase(
                position_sampler=lambda limits, rng: np.minimum(
                    sample_position(limits + 1, rng), limits
                )
            ),
        ),
        *make_rng_mistakes(make_erase()),
        common.fixed_axes(lambda image, *_: image[:, :, :]),
    ],
    hints=[
        "There are four draws. Which two must come first?",
        "A rectangle 2 high in an image 5 high can start on rows 0 to 3. `rng.integers` leaves out "
        "its upper limit.",
        "Copy the image, and assign 0.5 to a slice of its rows and columns.",
    ],
)

# --- predict_late_gain and prepare_for_model

PREDICT_LATE_GAIN = Prediction(
    name="predict_late_gain",
    right=[[0, 0, 0.72], clip_values(1.2 * (2 * np.array([0.1, 0.3, 0.8]) - 1))],
    mistakes=[
        Mistake(
            "gain_first",
            "That is what the model ought to get. This pipeline standardises before the gain.",
            [-0.76, -0.28, 0.92],
        ),
        Mistake(
            "not_standardised",
            "That is the gain alone. Standardise first: subtract 0.5, and divide by 0.5.",
            [0.12, 0.36, 0.96],
        ),
        Mistake("not_clipped", "One step is left: the clip to 0..1.", [-0.96, -0.48, 0.72]),
        Mistake("no_gain", "The gain of 1.2 is missing.", [0, 0, 0.6], [-0.8, -0.4, 0.6]),
        Mistake("not_divided", "After subtracting the mean, divide by 0.5.", [0, 0, 0.36]),
    ],
    tolerance=0.005,
    hints=[
        "Take the steps in turn: subtract 0.5, divide by 0.5, multiply by 1.2, clip.",
        "Standardising gives `[-0.8, -0.4, 0.6]`. What does a clip to 0..1 do to a negative value?",
    ],
)


def generate_prepare_for_model_cases(rng: Generator) -> Iterator[Call]:
    # Row 0 is the mean of each channel, and row 1 its standard deviation.
    vit_statistics = np.full((2, 3), 0.5)
    imagenet_statistics = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
    for shape, gain, offset, (mean, std) in (
        ((1, 2, 3), 1.2, 0.1, vit_statistics),
        ((2, 4, 3), 1.5, -0.2, imagenet_statistics),
        ((5, 3, 3), 0.8, 0.3, rng.uniform(0.2, 0.6, (2, 3)).round(2)),
        ((3, 3, 3), 2, 0.0, imagenet_statistics),
        ((4, 6, 3), 0.6, -0.1, rng.uniform(0.2, 0.6, (2, 3)).round(2)),
    ):
        yield call(
            image=inputs.uint8_image(rng, shape), gain=gain, offset=offset, mean=mean, std=std
        )
    # Values of only 0 and 1 expose an answer that infers the range from the maximum.
    dark_image = inputs.uint8_image(rng, (3, 4, 3)) % 2
    yield call(
        image=dark_image, gain=1.4, offset=-0.001, mean=vit_statistics[0], std=vit_statistics[1]
    )


def make_pipeline(steps: str) -> Transform:
    """Return an answer that applies the operations named in `steps`, separated by spaces."""

    def prepare(image: Array, gain: float, offset: float, mean: Array, std: Array) -> Array:
        operations: dict[str, Transform] = {
            "scale": lambda x: x / 255,
            "scale_by_max": lambda x: x / x.max(),
            "gain": lambda x: x * gain,
            "wrap": lambda x: x % 256 if isinstance(gain, int) else x,
            "offset": lambda x: x + offset,
            "clip": clip_values,
            "standardise": lambda x: x / std - mean / std,
            "divide_mean": lambda x: x - mean / std,
            "standardise_per_image": lambda x: (
                (x - x.mean(axis=(0, 1))) / (x.std(axis=(0, 1)) + 1e-12)
            ),
        }
        return reduce(lambda x, step: operations[step](x), steps.split(), image.astype(float))

    return prepare


def prepare_by_lookup(image: Array, gain: float, offset: float, mean: Array, std: Array) -> Array:
    levels = clip_values(np.linspace(offset, gain + offset, 256))
    return ((levels[:, None] - mean) / std)[image, np.arange(3)]


PREPARE_FOR_MODEL = Exact(
    name="prepare_for_model",
    points=2,
    returns=[returns.array("result", "float", tolerance=1e-4)],
    cases=generate_prepare_for_model_cases,
    right=[prepare_by_lookup, make_pipeline("scale gain offset clip standardise")],
    mistakes=[
        Mistake(
            "both_bugs",
            "Both bugs are still there. Ask what range the values are in after each line, and what "
            "range the next line assumes.",
            make_pipeline("standardise gain offset clip"),
        ),
        Mistake(
            "floats_in_0_to_255",
            "The values are still in 0..255 when they reach a clip that takes 1 for white, so "
            "nearly all become white. Changing the dtype does not change the scale.",
            make_pipeline("gain offset clip standardise"),
        ),
        Mistake(
            "uint8_wraps",
            "A `uint8` image times a whole number is still `uint8`, so it wraps: 200 times 2 gives "
            "144. Go to floats before you apply the gain.",
            make_pipeline("gain wrap scale offset clip standardise"),
        ),
        Mistake(
            "scaled_by_own_maximum",
            "Dividing by the image's own largest value turns a night photo into day. White is 255 "
            "in every `uint8` image, whether or not any pixel reaches it.",
            make_pipeline("scale_by_max gain offset clip standardise"),
        ),
        Mistake(
            "augmented_after_standardising",
            "The brightness changes after standardising. By then dark values are negative, and a "
            "clip to 0..1 erases them all. Standardise last.",
            make_pipeline("scale standardise gain offset clip"),
            make_pipeline("scale standardise gain offset"),
        ),
        Mistake(
            "clipped_after_standardising",
            "The clip comes after standardising, and erases every value darker than the mean. The "
            "result is meant to go outside 0..1; only the brightened photo is clipped.",
            make_pipeline("scale gain offset standardise clip"),
            make_pipeline("scale gain offset clip standardise clip"),
        ),
        Mistake(
            "not_clipped",
            "The clip has gone. It is still needed, straight after the gain and offset, or the "
            "model will see values lighter than white.",
            make_pipeline("scale gain offset standardise"),
        ),
        Mistake(
            "offset_too_early",
            "The offset is being scaled too. Add it once the image is in 0..1 and has its gain.",
            make_pipeline("scale offset gain clip standardise"),
            make_pipeline("gain offset scale clip standardise"),
        ),
        Mistake(
            "missing_brackets",
            "Only the mean was divided by `std`. Division comes before subtraction, unless "
            "brackets say otherwise.",
            make_pipeline("scale gain offset clip divide_mean"),
        ),
        Mistake(
            "own_mean_and_deviation",
            "This measures the mean and deviation of the image itself, which cancels the change of "
            "brightness. Use the ones passed in.",
            make_pipeline("scale gain offset clip standardise_per_image"),
        ),
    ],
    hints=[
        "Follow the value 51 through the faulty function by hand. When is it ever in 0..1?",
        "`astype(float)` changes the dtype and not the range. Once that is fixed, think about what "
        "the clip does to standardised values.",
    ],
)

QUIZ = quiz(
    "quiz_colour",
    Question(
        "b",
        a="Every value above about 0.71 passes 1, and the clip makes them all the same white.",
        c="A power above 1 makes a number between 0 and 1 smaller, so this darkens.",
        section="1. Light and dark",
    ),
    Question(
        "c",
        a="The rest of the tomato is still in view, and still the same colour.",
        b="A red tomato in slightly brighter or dimmer light is still red.",
        section="3. When colour is the label",
    ),
    Question(
        "a",
        b="That would turn nearly everything white, not just the shadows grey.",
        c="That would smooth the noise away, and leave the shadows dark.",
        section="6. Standardise last",
    ),
    Question(
        "b",
        a="Standardising is not augmentation. It sets the scale that the model reads every image on.",
        c="Each image would then be on a scale of its own, which the model never met in training.",
        section="6. Standardise last",
    ),
    hints=[
        "For question 1, try each change on the values 0.8 and 0.9.",
        "For question 3, ask which value a standardised 0 turns back into.",
    ],
)

EXERCISES = [
    PREDICT_GAMMA_VALUES,
    ADJUST_CONTRAST,
    ADJUST_SATURATION,
    SHUFFLE_CHANNELS,
    COLOUR_JITTER,
    ADD_NOISE,
    BOX_BLUR,
    RANDOM_ERASE,
    PREDICT_LATE_GAIN,
    PREPARE_FOR_MODEL,
    QUIZ,
]
