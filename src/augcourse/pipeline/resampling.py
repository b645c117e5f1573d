"""Applying all of an image's geometric transforms in a single resampling.

Each pixel is packed into one int32, with ten bits for each channel. Gathering a pixel then takes one
read instead of three, and XLA can process all three channels in a single loop.
"""

from collections.abc import Sequence

import jax.numpy as jnp
from jax import Array, lax

from augcourse.arrays import IGNORE
from augcourse.pipeline.fusion import gather_pixels, materialise
from augcourse.pipeline.policy import Policy

CHANNEL_BITS = 10
# The two bits that a byte does not use keep interpolated values to a quarter of an 8-bit level.
GUARD_BITS = 2
MAX_LEVEL = 255 << GUARD_BITS
# Coordinates are fixed-point, in units of 1/2048 pixel. Two such weights times a byte fit in 31 bits.
FRACTION_BITS = 11
ONE_PIXEL = 1 << FRACTION_BITS


def unpack_channels(packed: Array, channel_count: int) -> list[Array]:
    """Split packed pixels into their channels.

    Args:
        packed: An int32 array of any shape.
        channel_count: The number of channels in each pixel, 1 or 3.

    Returns:
        One int32 array of the same shape for each channel, with values below `2**CHANNEL_BITS`.
    """
    return [packed >> CHANNEL_BITS * i & (1 << CHANNEL_BITS) - 1 for i in range(channel_count)]


def resample_image(image: Array, inverse: Array, policy: Policy) -> Array:
    """Apply an affine transform to one image, with bilinear interpolation where it is needed.

    Args:
        image: Shape (H, W, C) and dtype uint8.
        inverse: The 3 by 3 matrix from output to input edge coordinates.
        policy: Gives the output size and fill, and whether the transform needs interpolation.

    Returns:
        The output's packed pixels: int32 of shape (height, width), with each channel from 0 to
        `MAX_LEVEL`.
    """
    height, width, channel_count = image.shape
    size = policy.output_shape(height, width)
    fill = _pack_channels([jnp.int32(round(policy.fill * MAX_LEVEL))] * channel_count)

    def slice_image() -> Array:
        return _crop_and_flip(_pack_image(image) << GUARD_BITS, inverse, size, fill, policy)

    def warp_image() -> Array:
        x, y, inside = _map_output_grid(inverse, size, height, width)
        return jnp.where(inside, _sample_bilinear(_pack_image(image), x, y, channel_count), fill)

    return materialise(warp_image if policy.resamples else slice_image)


def resample_mask(mask: Array, inverse: Array, size: tuple[int, int]) -> Array:
    """Apply an affine transform to one class mask, with nearest-neighbour interpolation.

    Args:
        mask: Integer class indices of shape (H, W).
        inverse: The 3 by 3 matrix from output to input edge coordinates.
        size: The output's (height, width).

    Returns:
        An array of shape `size` with the dtype of `mask`, which is `IGNORE` outside the input.
    """
    x, y, inside = _map_output_grid(inverse, size, *mask.shape)
    nearest = mask.at[y >> FRACTION_BITS, x >> FRACTION_BITS].get(mode="clip")
    return jnp.where(inside, nearest, IGNORE)


def _pack_channels(channels: Sequence[Array]) -> Array:
    shifted = [channel << CHANNEL_BITS * index for index, channel in enumerate(channels)]
    return sum(shifted[1:], shifted[0])


def _pack_image(image: Array) -> Array:
    return _pack_channels([image[..., index].astype(jnp.int32) for index in range(image.shape[-1])])


def _crop_and_flip(
    packed: Array, inverse: Array, size: tuple[int, int], fill: Array, policy: Policy
) -> Array:
    """Crops and flips keep pixels on the integer grid, so a slice replaces interpolation."""
    flipped = jnp.array([inverse[0, 0], inverse[1, 1]]) < 0
    corner = jnp.round(inverse[:2, 2] - flipped * jnp.array(size[::-1])).astype(int) + policy.pad
    crop = lax.dynamic_slice(jnp.pad(packed, policy.pad, constant_values=fill), corner[::-1], size)
    if policy.flip:
        crop = jnp.where(flipped[0], crop[:, ::-1], crop)
    if policy.vflip:
        crop = jnp.where(flipped[1], crop[::-1], crop)
    return crop


def _map_output_grid(
    inverse: Array, size: tuple[int, int], height: int, width: int
) -> tuple[Array, Array, Array]:
    """Return the fixed-point source (x, y) of each output pixel's centre, and an in-bounds mask."""
    rows, columns = (jnp.arange(side, dtype=jnp.float32) + 0.5 for side in size)
    x_step, y_step, offset = inverse[:2].T[..., None] * ONE_PIXEL
    # A coordinate is a column term plus a row term, so each pixel costs two additions.
    column_terms, row_terms = materialise(
        lambda: [jnp.round(t).astype(jnp.int32) for t in (x_step * columns, y_step * rows + offset)]
    )
    x, y = (column_terms[axis] + row_terms[axis][:, None] for axis in (0, 1))
    return x, y, (x >= 0) & (x < width * ONE_PIXEL) & (y >= 0) & (y < height * ONE_PIXEL)


def _sample_bilinear(packed: Array, x: Array, y: Array, channel_count: int) -> Array:
    height, width = packed.shape
    # Measure from the first pixel's centre, and clip to just below the last pixel's, so that the
    # right and lower neighbours exist.
    x = jnp.clip(x - ONE_PIXEL // 2, 0, max((width - 1) * ONE_PIXEL - 1, 0))
    y = jnp.clip(y - ONE_PIXEL // 2, 0, max((height - 1) * ONE_PIXEL - 1, 0))
    x_stride, y_stride = int(width > 1), width * int(height > 1)
    top_left = (y >> FRACTION_BITS) * width + (x >> FRACTION_BITS)
    x_weight, y_weight = x & ONE_PIXEL - 1, y & ONE_PIXEL - 1

    corners = [
        unpack_channels(gather_pixels(packed.ravel(), top_left + offset), channel_count)
        for offset in (0, x_stride, y_stride, y_stride + x_stride)
    ]

    def lerp(start: Array, end: Array, weight: Array) -> Array:
        return start * ONE_PIXEL + (end - start) * weight

    shift = 2 * FRACTION_BITS - GUARD_BITS
    channels = [
        lerp(lerp(a, b, x_weight), lerp(c, d, x_weight), y_weight) + (1 << shift - 1) >> shift
        for a, b, c, d in zip(*corners, strict=True)
    ]
    return _pack_channels(channels)
