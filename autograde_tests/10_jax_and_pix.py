"""Checks for lesson 10: JAX and PIX.

Judging needs only NumPy. JAX is imported inside the example answers that use it.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from augcourse.checking.kit import (
    KEY,
    Answer,
    Array,
    Call,
    Coin,
    Exact,
    Fault,
    Integers,
    Mistake,
    Question,
    Related,
    Sampled,
    Uniform,
    common,
    inputs,
    quiz,
    returns,
)

TOLERANCE = 2e-4


def import_jax_random() -> Any:
    import jax

    return jax.random


def import_jnp() -> Any:
    import jax.numpy

    return jax.numpy


def import_pix() -> Any:
    import dm_pix

    return dm_pix


def sample_uniform(key: Any, shape: tuple[int, ...]) -> Any:
    return import_jax_random().uniform(key, shape)


def build_keyed_case(rng: Generator, repeats: int, **args: Any) -> Call:
    """Build a compiled call that gets a new key as its first argument in each repeat."""
    return Call({"key": KEY, **args}, repeats=repeats, seed=inputs.seed(rng), mode="jit")


def make_one_draw_per_batch_mistake(*examples: Answer) -> Mistake:
    return Mistake(
        "one_draw_per_batch",
        "Every image in the batch got the same draw. One key is one draw, so each image needs "
        "its own. If you have split the key already, check that the function for one image uses "
        "the key it is handed, and not the outer one.",
        *examples,
    )


def make_key_reuse_mistake(*examples: Answer) -> Mistake:
    return Mistake(
        "linked_draws",
        "Two draws that should be independent are tied to each other, so some combinations never "
        "occur. The usual cause is one key used twice. Split it, and use each new key once.",
        *examples,
    )


# --- blank_square


def generate_blank_square_cases(rng: Generator) -> Iterator[Call]:
    for shape, top, left, size in (
        ((4, 6, 1), 1, 3, 2),
        ((4, 6, 1), 0, 0, 2),
        ((4, 6, 1), 2, 4, 2),
        ((7, 5, 3), int(rng.integers(2, 4)), int(rng.integers(2)), 3),
        ((7, 5, 3), 0, 2, 3),
    ):
        args = {"image": inputs.image(rng, shape), "top": top, "left": left, "size": size}
        yield Call(args, mode="jax")


def blank_by_mask(image: Array, top: int, left: int, size: int) -> Array:
    y, x, _ = np.indices(image.shape)
    return image * ~((top <= y) & (y < top + size) & (left <= x) & (x < left + size))


def blank_by_assignment(image: Array, top: int, left: int, size: int) -> Array:
    image = image.copy()
    image[top : top + size, left : left + size] = 0
    return image


def blank_with_size_as_end(image: Array, top: int, left: int, size: int) -> Array:
    keep_mask = np.ones(image.shape)
    keep_mask[top:size, left:size] = 0
    return image * keep_mask


BLANK_SQUARE = Exact(
    name="blank_square",
    returns=[returns.image()],
    cases=generate_blank_square_cases,
    right=[
        blank_by_mask,
        lambda image, *square: image * blank_by_mask(np.ones(image.shape), *square),
    ],
    mistakes=[
        Mistake(
            "assigned_in_place",
            "A JAX array cannot be written into, and nor can a copy of one. Ask `.at` for a new "
            "array with the change made.",
            blank_by_assignment,
            raises="JAX arrays are immutable|does not support item assignment",
        ),
        Mistake(
            "result_dropped",
            "The image came back unchanged. `.at[...].set(...)` does not alter the array; it returns "
            "a new one, and that is the one to return.",
            lambda image, top, left, size: image,
        ),
        Mistake(
            "axes_swapped",
            "`top` was used for the columns. Rows come first in an index.",
            lambda image, top, left, size: blank_by_mask(image, left, top, size),
        ),
        Mistake(
            "one_too_large",
            "The square is one pixel too large. `size` is a count, so the slice ends at "
            "`top + size`, with nothing added.",
            lambda image, top, left, size: blank_by_mask(image, top, left, size + 1),
        ),
        Mistake(
            "size_as_end",
            "A slice takes a start and an end, and `size` is a length. The end is `top + size`.",
            blank_with_size_as_end,
        ),
        Mistake(
            "at_left_out",
            "`.set` belongs to `image.at[...]`, not to `image[...]`.",
            lambda image, *_: image[:1].set(0),
            raises="has no attribute 'set'",
        ),
    ],
    hints=[
        "Write the NumPy assignment first, then move its index inside `.at[...]`.",
        "`.at` accepts slices, one for the rows and one for the columns. Return what `.set` gives.",
    ],
)

# --- key_for


def generate_key_for_cases(rng: Generator) -> Iterator[Call]:
    seed, other_seed = inputs.seed(rng), inputs.seed(rng)
    positions = list(product(range(3), repeat=2))
    positions += [(0, index) for index in (10, 100, 1000, 10_000, 100_000)]
    positions += [(epoch, 0) for epoch in (1000, 100, 10)]
    # No sum such as `epoch * 10**6 + index` fits in the 32 bits that `fold_in` takes.
    positions.append((2 * 10**9, 2 * 10**9))
    for epoch, index in [*positions, positions[0]]:
        yield Call({"key": KEY, "epoch": epoch, "index": index}, seed=seed, mode="jax")
    yield Call({"key": KEY, "epoch": 0, "index": 0}, seed=other_seed, mode="jax")


def verify_keys(calls: Sequence[Call], results: Sequence[Sequence[Array]]) -> None:
    """Require a key that is deterministic, and distinct for each base key, epoch and index."""
    *keys, repeated_key, other_seed_key = (tuple(key) for (key,) in results)
    if repeated_key != keys[0]:
        raise Fault("The same three arguments gave two different keys.", mistake="ignores_seed")
    if other_seed_key == keys[0]:
        raise Fault("Two different starting keys gave the same result.", mistake="ignores_key")
    positions = [(case.args["epoch"], case.args["index"]) for case in calls]
    entries = zip(positions, keys, strict=False)
    for (position, key), (other_position, other_key) in combinations(entries, 2):
        if key == other_key:
            mistake = "ignores_epoch" if position[1] == other_position[1] else "numbers_merged"
            raise Fault(
                "Two different positions got the same key.",
                [
                    (label, "epoch {}, index {}".format(*pair))
                    for label, pair in (("this", position), ("and this", other_position))
                ],
                mistake="ignores_index" if position[0] == other_position[0] else mistake,
            )


def fold_in_all(key: Any, *values: int) -> Any:
    for value in values:
        key = import_jax_random().fold_in(key, value)
    return key


KEY_FOR = Related(
    name="key_for",
    returns=[returns.key()],
    cases=generate_key_for_cases,
    verify=verify_keys,
    right=[
        lambda key, epoch, index: fold_in_all(key, index, epoch),
        lambda key, epoch, index: fold_in_all(import_jax_random().split(key)[1], epoch, 7, index),
    ],
    mistakes=[
        Mistake(
            "ignores_epoch",
            "The epoch makes no difference, so each image would get the same augmentation in every "
            "epoch. `fold_in` returns a new key: the second call must start from that one.",
            lambda key, epoch, index: fold_in_all(key, index),
        ),
        Mistake(
            "ignores_index",
            "The index makes no difference, so all the images of an epoch would share one draw.",
            lambda key, epoch, index: fold_in_all(key, epoch),
        ),
        Mistake(
            "numbers_merged",
            "The two numbers were merged into one. Different pairs can give the same total, and a "
            "large total does not fit in a key. Fold them in one after the other.",
            lambda key, epoch, index: fold_in_all(key, epoch + index),
            lambda key, epoch, index: fold_in_all(key, epoch * 1000 + index),
            lambda key, epoch, index: fold_in_all(key, epoch * 10**6 + index),
            raises="OverflowError",
        ),
        Mistake(
            "ignores_key",
            "The result does not depend on `key`, so changing the experiment's seed would change "
            "nothing.",
            lambda key, epoch, index: fold_in_all(import_jax_random().key(0), epoch, index),
        ),
        common.ignores_rng(lambda key, epoch, index: fold_in_all(key, np.random.randint(2**31))),
    ],
    hints=[
        "`fold_in` takes a key and one integer, and you have two integers.",
        "What `fold_in` returns is a key like any other, so you can fold something into that too.",
    ],
)

# --- pix_ready


def generate_pix_ready_cases(rng: Generator) -> Iterator[Call]:
    for shape in ((4, 3), (4, 5, 3)):
        yield Call({"image": inputs.uint8_image(rng, shape)})
        yield Call({"image": rng.integers(10, 150, shape, dtype=np.uint8)})


def convert_for_pix(image: Array) -> Array:
    return np.atleast_3d(image).astype(np.float32) / 255


PIX_READY = Exact(
    name="pix_ready",
    returns=[returns.image("float32")],
    cases=generate_pix_ready_cases,
    right=[
        convert_for_pix,
        lambda image: import_jnp().asarray(image / 255).reshape(*image.shape[:2], -1),
    ],
    mistakes=[
        Mistake(
            "not_scaled",
            "These floats still run up to 255. PIX takes 1 to be white, and will not warn you.",
            lambda image: convert_for_pix(image) * 255,
        ),
        Mistake(
            "wrong_scale",
            "The byte 255 should become 1 in every image, so divide by exactly that.",
            lambda image: convert_for_pix(image) * (255 / 256),
            lambda image: convert_for_pix(image) / convert_for_pix(image).max(),
        ),
        Mistake(
            "no_channel_axis",
            "The grey image still has two axes, so PIX would read its columns as channels.",
            lambda image: convert_for_pix(image).reshape(image.shape),
        ),
        Mistake(
            "channel_axis_first",
            "The new axis went in front. PIX expects the channels last.",
            lambda image: (
                convert_for_pix(image).transpose(2, 0, 1)
                if image.ndim == 2
                else convert_for_pix(image)
            ),
        ),
        Mistake(
            "axis_always_added",
            "A colour image has its channel axis already. Add one only if `image.ndim` is 2.",
            lambda image: convert_for_pix(image).reshape(*image.shape, 1),
        ),
        Mistake(
            "float64",
            "The numbers are right, but NumPy's division gives `float64`. `jnp.asarray` makes a JAX "
            "array of it, in `float32`.",
            lambda image: np.atleast_3d(image) / 255,
        ),
    ],
    hints=[
        "There are two separate jobs: the range, for every image, and the axis, for grey ones only.",
        "`image.ndim` counts the axes, and `image[..., None]` adds one at the end.",
    ],
)

# --- adjust_tone and random_tone


def adjust_contrast(image: Array, factor: Any, axes: tuple[int, ...] = (0, 1)) -> Array:
    return factor * image + (1 - factor) * image.mean(axis=axes, keepdims=True)


def apply_tone(image: Array, gamma: Any, contrast: Any) -> Array:
    return adjust_contrast(image**gamma, contrast).clip(0, 1)


def generate_adjust_tone_cases(rng: Generator) -> Iterator[Call]:
    def build_case(image: Array, gamma: float, contrast: float) -> Call:
        # Traced, as it is later in the lesson. Array parameters do not trigger recompilation.
        params = {"gamma": np.array(gamma), "contrast": np.array(contrast)}
        return Call({"image": image, **params}, mode="jit")

    for gamma, contrast in ((2.0, 1.0), (1.0, 0.5), (1.0, 3.0), (0.5, 2.0), (1.0, 1.0)):
        image = np.append(inputs.image(rng, (2,)), [0.0, 1.0]).reshape(1, 4, 1)
        yield build_case(image, gamma, contrast)
    for contrast in (0.6, 1.4, 2.2):
        image = inputs.image(rng, (4, 6, 3)) * [1, 0.8, 0.5]
        yield build_case(image, round(rng.uniform(1.3, 2), 1), contrast)


NOT_CLIPPED_ADVICE = (
    "Some values lie outside 0..1. PIX does not clip after changing contrast or brightness, so "
    "finish with `jnp.clip`."
)

ADJUST_TONE = Exact(
    name="adjust_tone",
    returns=[returns.image(tolerance=TOLERANCE)],
    cases=generate_adjust_tone_cases,
    right=[apply_tone],
    mistakes=[
        Mistake(
            "not_clipped",
            NOT_CLIPPED_ADVICE,
            lambda image, gamma, contrast: adjust_contrast(image**gamma, contrast),
        ),
        Mistake(
            "wrong_order",
            "Contrast was applied before gamma. The two do not commute: gamma changes the mean that "
            "contrast works around.",
            lambda image, gamma, contrast: adjust_contrast(image, contrast).clip(0, 1) ** gamma,
        ),
        Mistake(
            "first_step_lost",
            "The gamma step had no effect. It returns a new image, and the contrast step must start "
            "from that one.",
            lambda image, gamma, contrast: apply_tone(image, 1, contrast),
        ),
        Mistake(
            "contrast_as_brightness",
            "This multiplies the values themselves. Contrast multiplies their distance from the "
            "channel's mean, and `pix.adjust_contrast` does that for you.",
            lambda image, gamma, contrast: (image**gamma * contrast).clip(0, 1),
        ),
        Mistake(
            "one_mean_for_all_channels",
            "This stretches about one mean for the whole image. PIX uses each channel's own mean.",
            lambda image, gamma, contrast: adjust_contrast(image**gamma, contrast, (0, 1, 2)).clip(
                0, 1
            ),
        ),
    ],
    hints=[
        "There are three steps, each working on the result of the last. PIX has two of them.",
        "`pix.adjust_gamma(image, gamma)`, `pix.adjust_contrast(image, factor)` and "
        "`jnp.clip(image, 0, 1)` each return a new image.",
    ],
)


MIDTONES = np.linspace(0.4, 0.6, 24)


def generate_random_tone_cases(rng: Generator) -> Iterator[Call]:
    # The first channel never clips, so the parameters can be decoded from it. The others often do.
    image = inputs.image(rng, (4, 6, 3))
    image[..., 0] = rng.permutation(MIDTONES).reshape(4, 6)
    image[0, :2, 1] = 0, 1
    yield build_keyed_case(rng, 600, image=image)


GAMMA_GRID = np.linspace(4, 0.05, 400)
MIDTONE_MEAN_BY_GAMMA = (MIDTONES ** GAMMA_GRID[:, None]).mean(axis=1)


def decode_tone(case: Call, result: Array) -> dict[str, float]:
    """Recover gamma from a channel's mean, which contrast preserves, then contrast from its std."""
    image = case.args["image"]
    returns.image().require_shape(result, image.shape)
    channel = result[..., 0]
    gamma = np.interp(channel.mean(), MIDTONE_MEAN_BY_GAMMA, GAMMA_GRID)
    contrast = channel.std() / (MIDTONES**gamma).std()
    verify_value_range(result)
    if np.abs(apply_tone(image, gamma, contrast) - result).max() > 5 * TOLERANCE:
        raise Fault("No single gamma and contrast give this result through `adjust_tone`.")
    return {"gamma": gamma, "contrast": contrast}


def verify_value_range(result: Array) -> None:
    if result.min() < -TOLERANCE or result.max() > 1 + TOLERANCE:
        rows = [("expected", "0 to 1"), ("yours", f"{result.min():.3g} to {result.max():.3g}")]
        raise Fault("The values leave the range of an image.", rows, mistake="not_clipped")


def make_random_tone(sample: Callable[[Any], Any], adjust: Answer = apply_tone) -> Answer:
    """Make an answer that scales the two values in 0..1 of `sample(key)` to gamma and contrast."""

    def answer(key: Any, image: Array) -> Array:
        unit_gamma, unit_contrast = sample(key)
        return adjust(image, 0.5 + 1.5 * unit_gamma, 0.5 + unit_contrast)

    return answer


def sample_uniform_pair(key: Any) -> Any:
    return sample_uniform(key, (2,))


RANDOM_TONE = Sampled(
    name="random_tone",
    points=2,
    needs=["adjust_tone"],
    returns=[returns.image()],
    cases=generate_random_tone_cases,
    draws=lambda case: {"gamma": Uniform(0.5, 2), "contrast": Uniform(0.5, 1.5)},
    decode=decode_tone,
    right=[
        make_random_tone(sample_uniform_pair),
        make_random_tone(lambda key: 1 - sample_uniform_pair(fold_in_all(key, 3))),
    ],
    mistakes=[
        make_key_reuse_mistake(
            make_random_tone(lambda key: [import_jax_random().uniform(key)] * 2)
        ),
        Mistake(
            "wrong_range",
            "Check `minval` and `maxval`, which are 0 and 1 unless you name them, and check that "
            "each number goes to the right argument.",
            make_random_tone(lambda key: sample_uniform_pair(key) * np.array([0.5, 1])),
            make_random_tone(
                sample_uniform_pair,
                lambda image, gamma, contrast: apply_tone(image, contrast, gamma),
            ),
        ),
        Mistake(
            "not_clipped",
            NOT_CLIPPED_ADVICE,
            make_random_tone(
                sample_uniform_pair,
                lambda image, gamma, contrast: adjust_contrast(image**gamma, contrast),
            ),
        ),
        Mistake(
            "limits_not_named",
            "The arguments after the key are a shape and a dtype. Name the limits: "
            "`jax.random.uniform(key, minval=..., maxval=...)`.",
            lambda key, image: import_jax_random().uniform(key, 0.5, 2),
            raises="as a data type",
        ),
        common.fixed_key(
            make_random_tone(lambda key: sample_uniform_pair(import_jax_random().key(0))),
            make_random_tone(lambda key: np.random.random(2)),
        ),
    ],
    hints=[
        "You need two random numbers, so you need two keys.",
        "`jax.random.split(key)` gives two, and `jax.random.uniform(k, minval=..., maxval=...)` "
        "draws one number from each. Pass both numbers to `adjust_tone`.",
    ],
)

# --- flip_each and brighten_each


def generate_batch_cases(rng: Generator) -> Iterator[Call]:
    # In a batch of two, selecting exactly half of the images is detectable as dependence.
    for shape in ((6, 3, 4, 3), (2, 4, 5, 1)):
        images = np.stack([inputs.image(rng, shape[1:]) for _ in range(shape[0])])
        # One pixel that never clips and two that can.
        images[:, 0, 0], images[:, 1, 1], images[:, 2, 0] = 0.5, 1, 0
        yield build_keyed_case(rng, 1000, images=images)


def compare_images(first: Array, second: Array) -> Array:
    """Return, for each image of two batches, whether they are equal within `TOLERANCE`."""
    return np.abs(first - second).max(axis=(1, 2, 3)) < TOLERANCE


def decode_flips(case: Call, result: Array) -> dict[str, Array]:
    """Return whether each image was flipped. Raise a `Fault` if one is neither flipped nor intact."""
    images = case.args["images"]
    returns.images().require_shape(result, images.shape)
    flipped = compare_images(result, images[:, :, ::-1])
    unmatched = ~(flipped | compare_images(result, images))
    if unmatched.any():
        on_other_axis = any(
            compare_images(result, np.flip(images, axis))[unmatched].all() for axis in (0, 1, 3)
        )
        per_pixel = (np.isclose(result, images) | np.isclose(result, images[:, :, ::-1])).all()
        raise Fault(
            f"Image {unmatched.argmax()} is neither the original nor its left-right mirror image.",
            mistake="wrong_axis" if on_other_axis else "coin_per_pixel" if per_pixel else None,
        )
    return {"flip": flipped}


def make_batch_flip(sample_flags: Callable[[Any, tuple[int, ...]], Any], axis: int = 2) -> Answer:
    def answer(key: Any, images: Array) -> Any:
        flip_flags = sample_flags(key, (len(images), 1, 1, 1))
        return import_jnp().where(flip_flags, import_jnp().flip(images, axis), images)

    return answer


def sample_bernoulli(key: Any, shape: tuple[int, ...], probability: float = 0.5) -> Any:
    return import_jax_random().bernoulli(key, probability, shape)


def flip_in_loop(key: Any, images: Array) -> Any:
    flip = make_batch_flip(sample_bernoulli)
    flipped = [flip(fold_in_all(key, index), image[None])[0] for index, image in enumerate(images)]
    return import_jnp().stack(flipped)


def flip_per_pixel(key: Any, images: Array) -> Any:
    return make_batch_flip(lambda key, _: sample_bernoulli(key, images.shape))(key, images)


FLIP_EACH = Sampled(
    name="flip_each",
    points=2,
    returns=[returns.images()],
    cases=generate_batch_cases,
    draws=lambda case: {"flip": Coin(0.5)},
    decode=decode_flips,
    right=[
        make_batch_flip(lambda key, shape: import_jax_random().normal(key, shape) > 0),
        flip_in_loop,
    ],
    mistakes=[
        make_one_draw_per_batch_mistake(
            make_batch_flip(lambda key, shape: sample_bernoulli(key, ()))
        ),
        Mistake(
            "wrong_axis",
            "The wrong axis was reversed. A batch is (image, row, column, channel), so the columns "
            "are axis 2. They are axis 1 only inside a function mapped over the images.",
            make_batch_flip(sample_bernoulli, axis=1),
            make_batch_flip(sample_bernoulli, axis=3),
        ),
        Mistake(
            "coin_per_pixel",
            "Parts of one image were flipped and parts were not. There should be one coin for each "
            "image: shape (N, 1, 1, 1), if you use `jnp.where`.",
            flip_per_pixel,
        ),
        Mistake(
            "wrong_rate",
            "Each image should be flipped half the time.",
            make_batch_flip(lambda key, shape: sample_bernoulli(key, shape, 0.4)),
        ),
        Mistake(
            "linked_draws",
            "One image's flip tells you about another's. That happens when exactly half of the "
            "batch is picked, or when images share a key. Each needs a toss of its own.",
            make_batch_flip(
                lambda key, shape: (
                    import_jax_random().permutation(key, shape[0]).reshape(shape) % 2 == 0
                )
            ),
        ),
        common.fixed_key(
            make_batch_flip(lambda key, shape: sample_bernoulli(import_jax_random().key(0), shape)),
            make_batch_flip(lambda key, shape: np.random.random(shape) < 0.5),
        ),
        Mistake(
            "coins_on_last_axis",
            "Shapes are matched from the right, so N coins line up with the channels. Give them "
            "the shape (N, 1, 1, 1).",
            make_batch_flip(lambda key, shape: sample_bernoulli(key, shape[:1])),
            raises=r"Incompatible shapes for broadcasting: shapes=\[\(\d+,\)",
        ),
    ],
    hints=[
        "PIX already flips one image with one key. You need as many keys as there are images.",
        "`jax.random.split(key, len(images))` makes the keys. `jax.vmap` of the PIX function then "
        "pairs the first key with the first image, and so on.",
    ],
)


def decode_brightness_offsets(case: Call, result: Array) -> dict[str, Array]:
    """Read each image's offset from its first pixel, which never clips, and verify the other pixels."""
    images = case.args["images"]
    returns.images().require_shape(result, images.shape)
    verify_value_range(result)
    offsets = (result - images)[:, :1, :1, :1]
    if not compare_images(result, (images + offsets).clip(0, 1)).all():
        raise Fault(
            "An image did not have one amount added to all of its values.", mistake="not_one_amount"
        )
    return {"amount": offsets.ravel()}


def make_batch_brightness(
    sample: Callable[[Any, tuple[int, ...]], Any], limit: float = 1
) -> Answer:
    """Make an answer that scales the values in 0..1 of `sample(key, shape)` to brightness offsets."""
    return lambda key, images: (images + 0.4 * sample(key, (len(images), 1, 1, 1)) - 0.2).clip(
        1 - limit, limit
    )


def brighten_per_pixel(key: Any, images: Array) -> Any:
    return make_batch_brightness(lambda key, _: sample_uniform(key, images.shape))(key, images)


BRIGHTEN_EACH = Sampled(
    name="brighten_each",
    points=2,
    returns=[returns.images()],
    cases=generate_batch_cases,
    draws=lambda case: {"amount": Uniform(-0.2, 0.2)},
    decode=decode_brightness_offsets,
    right=[
        make_batch_brightness(sample_uniform),
        make_batch_brightness(lambda key, shape: 1 - sample_uniform(fold_in_all(key, 1), shape)),
    ],
    mistakes=[
        make_one_draw_per_batch_mistake(
            make_batch_brightness(lambda key, shape: sample_uniform(key, ()))
        ),
        Mistake("not_clipped", NOT_CLIPPED_ADVICE, make_batch_brightness(sample_uniform, limit=2)),
        Mistake(
            "not_one_amount",
            "A different amount for each pixel or channel is noise, and a factor in place of an "
            "amount is a different operation. Add one number to the whole image.",
            brighten_per_pixel,
        ),
        Mistake(
            "wrong_range",
            "The amounts should cover -0.2 to 0.2, darkening as well as brightening.",
            make_batch_brightness(lambda key, shape: 0.5 + sample_uniform(key, shape) / 2),
        ),
        common.fixed_key(
            make_batch_brightness(
                lambda key, shape: sample_uniform(import_jax_random().key(0), shape)
            )
        ),
    ],
    hints=[
        "The faulty function makes a key for every image. Follow them: where is each one used?",
        "Look at the inner function's parameters, then at the names it uses. For the second bug, "
        "read the titles in the picture.",
    ],
)

# --- augment_batch


def generate_augment_batch_cases(rng: Generator) -> Iterator[Call]:
    for shape, size in (((4, 6, 6, 3), 3), ((2, 5, 7, 3), 4)):
        images = rng.integers(30, 220, shape, dtype=np.uint8)
        yield build_keyed_case(rng, 800, images=images, size=size)


def build_pipeline_distributions(case: Call) -> dict[str, Integers | Coin | Uniform]:
    _, height, width, _ = case.args["images"].shape
    return {
        "crop's top row": Integers(0, height - case.args["size"]),
        "crop's left column": Integers(0, width - case.args["size"]),
        "flip": Coin(0.5),
        "gamma": Uniform(0.5, 2),
    }


def decode_pipeline_params(case: Call, result: Array) -> dict[str, Array]:
    """Find each image's crop and flip by its constant ratio of logarithms, which is its gamma."""
    images, size = case.args["images"], case.args["size"]
    batch_size = len(images)
    returns.images().require_shape(result, (batch_size, size, size, 3))
    if result.min() >= 1:
        raise Fault("Every value is 1 or more.", mistake="not_scaled")
    windows = sliding_window_view(np.log(images / 255), (size, size), axis=(1, 2))
    log_result = np.log(np.maximum(result, 1e-9)).transpose(0, 3, 1, 2)[:, None, None]
    ratios = np.stack([log_result / windows, log_result / windows[..., ::-1]], axis=3)
    candidate_shape = ratios.shape[1:4]
    ratios = ratios.reshape(batch_size, -1, result[0].size)
    spreads = np.ptp(ratios, axis=2)
    if (unmatched := spreads.min(axis=1) > 2e-3).any():
        raise Fault(
            f"Image {unmatched.argmax()} is not a square cut from its input, mirrored left-right "
            "or not, divided by 255 and raised to one gamma."
        )
    best_indices = spreads.argmin(axis=1)
    top, left, flip = np.unravel_index(best_indices, candidate_shape)
    gamma = ratios[np.arange(batch_size), best_indices, 0]
    return dict(zip(build_pipeline_distributions(case), (top, left, flip, gamma), strict=True))


def make_pipeline(
    sample: Callable[[Any, int], Any], extra_starts: int = 1, scale: float = 255
) -> Answer:
    """Make an answer without `vmap` or PIX, from four values in 0..1 per image."""

    def answer(key: Any, images: Any, size: int) -> Any:
        batch_size, height, width, _ = images.shape
        top, left, flip, gamma = sample(key, batch_size)[..., None]
        offsets = np.arange(size)
        rows = (top * (height - size + extra_starts)).astype(int) + offsets
        columns = (left * (width - size + extra_starts)).astype(int)
        columns += import_jnp().where(flip < 0.5, offsets[::-1], offsets)
        crops = images[np.arange(batch_size)[:, None, None], rows[:, :, None], columns[:, None]]
        return (crops / scale).clip(0, 1) ** (0.5 + 1.5 * gamma[..., None, None])

    return answer


def sample_unit_params(key: Any, batch_size: int) -> Any:
    return sample_uniform(key, (4, batch_size))


AUGMENT_BATCH = Sampled(
    name="augment_batch",
    points=3,
    returns=[returns.images()],
    cases=generate_augment_batch_cases,
    draws=build_pipeline_distributions,
    decode=decode_pipeline_params,
    right=[make_pipeline(sample_unit_params)],
    mistakes=[
        make_one_draw_per_batch_mistake(
            make_pipeline(lambda key, n: sample_unit_params(key, 1).repeat(n, axis=1))
        ),
        make_key_reuse_mistake(
            make_pipeline(lambda key, n: sample_unit_params(key, n)[np.array([0, 1, 2, 2])]),
            make_pipeline(lambda key, n: sample_unit_params(key, n)[np.array([0, 0, 2, 3])]),
        ),
        Mistake(
            "not_scaled",
            "The bytes were never divided by 255, so PIX took nearly all of them for white.",
            make_pipeline(sample_unit_params, scale=1),
        ),
        Mistake(
            "wrong_range",
            "Part of that range is missed or exceeded. Gamma runs from 0.5 to 2. The crop's row "
            "runs from 0 to H - size and its column from 0 to W - size, both ends included.",
            make_pipeline(sample_unit_params, extra_starts=0),
        ),
        Mistake(
            "crop_size_per_axis",
            "`pix.random_crop` wants a tuple with a size for every axis of the image, the channels "
            "included.",
            lambda key, images, size: import_pix().random_crop(key, images[0], (size, size)),
            lambda key, images, size: import_pix().random_crop(key, images[0], size),
            raises="Number of image dims|of 'tuple' and 'list'|has no len.*random_crop",
        ),
        Mistake(
            "size_not_static",
            "A size or a slice bound has become a placeholder. `size` must stay a Python number, so "
            "do not pass it through `vmap`, or through `jit` without `static_argnames`. For a window "
            "at a random position, use `pix.random_crop`.",
            lambda key, images, size: images[:, import_jax_random().randint(key, (), 0, 2) :],
            raises="static start/stop/step|Slice entries must be static|Shapes must be 1D sequences",
        ),
        common.fixed_key(
            make_pipeline(lambda key, n: sample_unit_params(import_jax_random().key(0), n))
        ),
    ],
    hints=[
        "Write an inner function for one key and one image, then `vmap` it as in `flip_each`. The "
        "inner function can use `size` without taking it as an argument.",
        "There are two splits: one key for each image, and inside, one for each of the three steps.",
        "The crop size is `(size, size, 3)`. Divide by 255 before the gamma step.",
    ],
)


QUIZ = quiz(
    "quiz_jax",
    Question(
        "b",
        a="That is how a NumPy generator behaves. A key has no state, so using it changes nothing.",
        c="By default JAX does not notice a reused key, which is what makes the bug so common.",
        section="2. Keys",
    ),
    Question(
        "a",
        b="That would need a key for each image. One key is one coin toss.",
        c="PIX accepts a batch without complaint. That is the trap.",
        section="4. A draw for each image",
    ),
    Question(
        "c",
        a="A key is an array like any other. New values of the same shape reuse the compiled code.",
        b="Compiled code depends on shapes and dtypes, not on the values of the pixels.",
        section="6. The whole pipeline",
    ),
    Question(
        "b",
        a="PIX counts axes from the end: channels last, then columns. Here there are only two axes.",
        c="PIX does not check. It takes the last axis, your columns, to be the channels.",
        section="3. PIX and its traps",
    ),
    hints=[
        "You can try each of these in a new cell.",
        "Questions 1 and 2 are about what one key can do. For 3, think about what `jit` records.",
    ],
)

EXERCISES = [
    BLANK_SQUARE,
    KEY_FOR,
    PIX_READY,
    ADJUST_TONE,
    RANDOM_TONE,
    FLIP_EACH,
    BRIGHTEN_EACH,
    AUGMENT_BATCH,
    QUIZ,
]
