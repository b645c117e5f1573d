"""Photometric transforms of one image, in a single pass over its pixels."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from augcourse.pipeline.draws import Draw
from augcourse.pipeline.fusion import materialise
from augcourse.pipeline.policy import Policy
from augcourse.pipeline.resampling import MAX_LEVEL, unpack_channels

# By channel count, each channel's weight in the grey level, in thousandths.
LUMA_WEIGHTS = {1: (1000,), 3: (299, 587, 114)}
MAX_STRIP_COUNT = 8


def adjust_colour(packed: Array, channel_count: int, params: Draw, policy: Policy) -> Array:
    """Apply brightness, contrast, saturation, clipping and gamma to one image.

    Args:
        packed: The (H, W) packed pixels from `resample_image`.
        channel_count: The number of channels in a packed pixel, 1 or 3.
        params: This image's sampled parameters.
        policy: Determines which steps are compiled.

    Returns:
        A float32 image of shape (H, W, channel_count), in 0..1.
    """
    # Brightness, contrast and saturation are linear, so together they are one matrix and an offset.
    luma = np.array(LUMA_WEIGHTS[channel_count], np.float32) / 1000
    identity = np.eye(channel_count, dtype=np.float32)
    matrix = params.saturation * identity + (1 - params.saturation) * luma
    matrix *= params.brightness * params.contrast / MAX_LEVEL
    image = jnp.float32(0)
    if policy.contrast:
        image = params.brightness * (1 - params.contrast) * _average_luma(packed, channel_count)
    for index, channel in enumerate(unpack_channels(packed, channel_count)):
        image += channel[..., None].astype(jnp.float32) * matrix[:, index]
    image = jnp.clip(image, 0, 1)
    return image if policy.gamma == 1 else approximate_power(image, params.gamma)


def compute_erase_mask(box: Array, image_shape: tuple[int, ...]) -> Array:
    """Build the mask for random erasing. Multiplying by it is much faster than `jnp.where`.

    Args:
        box: The rectangle to erase, as (x0, y0, x1, y1) in edge coordinates.
        image_shape: The image's (H, W, C).

    Returns:
        A float32 array of shape (H, W, 1) that is 0 inside `box` and 1 elsewhere.
    """
    x0, y0, x1, y1 = box
    y, x = (jnp.arange(side, dtype=jnp.float32) for side in image_shape[:2])
    rows, columns = materialise(
        lambda: (jnp.float32((y0 <= y) & (y < y1)), jnp.float32((x0 <= x) & (x < x1)))
    )
    return (1 - rows[:, None] * columns)[..., None]


def approximate_power(values: Array, exponent: Array) -> Array:
    """Approximate `values ** exponent`, several times as fast as the exact power on a CPU.

    A float's bits, read as an integer, are a piecewise linear approximation of its base-2
    logarithm, exact at the powers of two. Fitted polynomials correct the logarithm and its inverse.

    Args:
        values: A float32 array in 0..1.
        exponent: From 0.1 to 10, and broadcastable with `values`.

    Returns:
        A float32 array, with an absolute error below 0.001.
    """
    unit, bias = 1 << 23, 127  # float32 has 23 mantissa bits and an exponent bias of 127.
    bits = lax.bitcast_convert_type(values, jnp.int32)
    fraction = (bits & unit - 1).astype(jnp.float32) / unit
    correction = fraction * (1 - fraction) * (0.43807 - fraction * (0.23669 - fraction * 0.08031))
    log2 = jnp.maximum((bits.astype(jnp.float32) / unit - bias + correction) * exponent, -bias)
    fraction = log2 - jnp.floor(log2)
    correction = fraction * (1 - fraction) * (0.30407 + fraction * 0.07913)
    bits = ((log2 + bias - correction) * unit).astype(jnp.int32)
    return lax.bitcast_convert_type(bits, jnp.float32)


def _average_luma(packed: Array, channel_count: int) -> Array:
    # XLA writes a reduction's operand to memory. Adding strips elementwise first makes it smaller.
    weights = LUMA_WEIGHTS[channel_count]
    totals = sum(
        weight * channel
        for strip in packed.reshape(np.gcd(packed.size, MAX_STRIP_COUNT), -1)
        for weight, channel in zip(weights, unpack_channels(strip, channel_count), strict=True)
    )
    return jnp.sum(jnp.float32(totals)) / (1000.0 * MAX_LEVEL * packed.size)
