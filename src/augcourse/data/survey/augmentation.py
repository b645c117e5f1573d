"""Extracting augmented patches from a photo."""

from collections.abc import Mapping

import numpy as np
from numpy.random import RandomState

from augcourse.arrays import Array
from augcourse.data.survey.determinism import quantise, sample_signed
from augcourse.data.survey.parts import part
from augcourse.data.survey.policy import complete

PATCH_SIZE = 16
ERASED_SIZE = 6
# Each channel's weight in the grey level, in thousandths.
LUMA_WEIGHTS = (299, 587, 114)

Strengths = Mapping[str, float]


def patches(
    name: str, policy: Mapping[str, float] | None = None, seed: int = 0
) -> tuple[Array, Array]:
    """Extract a patch around each labelled point of a data split.

    Args:
        name: One of `PARTS`.
        policy: The augmentations, as `complete` describes them. By default, none.
        seed: The seed for the augmentations, from 0 to `2**32 - 1`.

    Returns:
        The patches, uint8 with shape (N, 16, 16, 3), and their labels, with shape (N,).

    Raises:
        ValueError: If `name` is not in `PARTS`.
        BadPolicy: If `policy` is invalid.
    """
    split, strengths = part(name), complete({} if policy is None else policy)
    return extract_patches(split.image, split.points, strengths, RandomState(seed)), split.labels


def extract_patches(image: Array, points: Array, strengths: Strengths, rng: RandomState) -> Array:
    """Extract an augmented patch around each point.

    Every operation consumes random numbers even when it is off, so that runs of different policies
    are paired by their seed.

    Args:
        image: Shape (H, W, 3), uint8.
        points: Shape (N, 2). Each patch's centre, as (x, y) in edge coordinates.
        strengths: A strength for every operation, as `complete` returns.
        rng: The source of randomness.

    Returns:
        A uint8 array of shape (N, PATCH_SIZE, PATCH_SIZE, 3).
    """
    channels = _jitter_colour(_warp_patches(image, points, strengths, rng), strengths, rng)
    corners = np.floor(rng.random_sample((2, len(points), 1)) * (PATCH_SIZE - ERASED_SIZE + 1))
    indices = np.arange(PATCH_SIZE)
    rows, columns = (corners <= indices) & (indices < corners + ERASED_SIZE)
    rows &= rng.random_sample((len(points), 1)) < strengths["erase"]
    channels[:, rows[:, :, None] & columns[:, None]] = 128
    return np.stack(list(channels), axis=-1)


def _warp_patches(image: Array, points: Array, strengths: Strengths, rng: RandomState) -> Array:
    """Return (3, N, 16, 16) by nearest neighbour. A rotated patch's corners come from the photo."""
    count, (height, width) = len(points), image.shape[:2]
    probabilities = np.reshape([strengths["flip"], strengths["vflip"]], (2, 1, 1, 1))
    sign_x, sign_y = np.where(rng.random_sample((2, count, 1, 1)) < probabilities, -1, 1)
    rotation, zoom, *shifts = sample_signed(rng, 4, count, 1, 1)
    angle, scale = np.radians(strengths["rotate"] * rotation), strengths["zoom"] ** zoom
    cos, sin = quantise(scale * np.cos(angle)), quantise(scale * np.sin(angle))
    x, y = points.T[:, :, None, None] + PATCH_SIZE * strengths["shift"] * np.array(shifts)

    dx = np.arange(PATCH_SIZE) - (PATCH_SIZE - 1) / 2
    dy = dx[:, None]
    columns = (x + sign_x * cos * dx - sign_x * sin * dy).astype(np.int32)
    rows = (y + sign_y * sin * dx + sign_y * cos * dy).astype(np.int32)
    indices = rows.clip(0, height - 1) * width + columns.clip(0, width - 1)
    return np.moveaxis(image.reshape(-1, 3).take(indices, axis=0), -1, 0)


def _jitter_colour(channels: Array, strengths: Strengths, rng: RandomState) -> Array:
    names = ("saturation", "contrast", "brightness", "tint", "tint", "tint")
    magnitudes = np.reshape([strengths[name] for name in names], (-1, 1, 1, 1))
    factors = 1 + magnitudes * sample_signed(rng, len(names), channels.shape[1], 1, 1)
    saturation, contrast, brightness, *tints = factors.astype(np.float32)

    values = channels.astype(np.float32, order="C")
    luma = sum(weight * channel for weight, channel in zip(LUMA_WEIGHTS, values, strict=True))
    # `luma` holds integers, so its sum is exact in any order.
    mean = np.mean(luma, axis=(1, 2), keepdims=True, dtype=float).astype(np.float32)
    values *= saturation * contrast
    values += ((1 - saturation) * contrast * luma + (1 - contrast) * mean) / 1000
    values *= brightness * np.array(tints)
    return np.rint(values).clip(0, 255).astype(np.uint8)
