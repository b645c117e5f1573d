"""Sampling each image's random parameters. All its geometric transforms become one matrix."""

from collections.abc import Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from augcourse.pipeline.fusion import materialise
from augcourse.pipeline.policy import Policy
from augcourse.pipeline.sharding import map_over_batch

UNIFORMS_PER_IMAGE = 20
# The range of an erased rectangle's width and height, as fractions of the output's.
ERASED_SIDE_RANGE = (0.15, 0.55)

# Scalars sampled uniformly from [0, 1), each of which is consumed once.
Uniforms = Iterator[Array]


class Draw(NamedTuple):
    """The random parameters of a batch of N images, as `draw` returns them.

    Every field is float32. Positions are in edge coordinates, as described under `Labels`.

    Attributes:
        matrix: Shape (N, 3, 3). The affine matrix that maps a column (x, y, 1) from the input to
            the output.
        inverse: Shape (N, 3, 3). The inverse of `matrix`.
        brightness: Shape (N,). The brightness factor, where 1 is no change.
        contrast: Shape (N,). The contrast factor, where 1 is no change.
        saturation: Shape (N,). The saturation factor, where 1 is no change.
        gamma: Shape (N,). The exponent, where 1 is no change.
        erased: Shape (N, 4). The erased rectangle of the output, as (x0, y0, x1, y1), or zeros if
            nothing is erased.
    """

    matrix: Array
    inverse: Array
    brightness: Array
    contrast: Array
    saturation: Array
    gamma: Array
    erased: Array


def draw(key: Array, images: Array, policy: Policy) -> Draw:
    """Sample the random parameters that `augment` uses for the same arguments.

    Args:
        key: A JAX PRNG key.
        images: A batch of shape (N, H, W, C). Its pixel values are not read.
        policy: The distribution of each parameter.

    Returns:
        The parameters of each of the N images.

    Raises:
        ValueError: If the images are too small for the policy's crop.
    """
    # A single call for all the samples compiles much faster than a key for each parameter.
    key = jax.random.fold_in(key, 0)
    samples = jax.random.uniform(key, (len(images), UNIFORMS_PER_IMAGE), jnp.float32)
    return map_over_batch(
        lambda *args: materialise(lambda: _sample_params(policy, *args)), images, samples
    )


def _sample_params(policy: Policy, image: Array, samples: Array) -> Draw:
    height, width = image.shape[:2]
    uniforms = iter(samples)
    size = jnp.array(policy.output_shape(height, width)[::-1], jnp.float32)

    def sample_signed(magnitude: float) -> Array:
        return magnitude * (2 * next(uniforms) - 1)

    corner, window = _sample_crop(policy, jnp.array([width, height], jnp.float32), size, uniforms)
    signs = jnp.array([jnp.where(next(uniforms) < p, -1, 1) for p in (policy.flip, policy.vflip)])
    scale = signs * size / window * policy.zoom ** sample_signed(1)
    rotation, shear = (jnp.radians(sample_signed(limit)) for limit in (policy.rotate, policy.shear))
    cos, sin, tan = jnp.cos(rotation), jnp.sin(rotation), jnp.tan(shear)
    # Scale, shear along x, then rotate anticlockwise. The product is expanded by hand, since a GPU
    # evaluates `@` in reduced precision.
    a, b, c, d = cos, cos * tan + sin, -sin, cos - sin * tan
    forward = jnp.array([[a, b], [c, d]]) * scale
    backward = jnp.array([[d, -b], [-c, a]]) / scale[:, None]
    source = corner + window / 2
    target = size * (0.5 + jnp.array([sample_signed(policy.shift), sample_signed(policy.shift)]))

    return Draw(
        matrix=_build_affine_matrix(forward, source, target),
        inverse=_build_affine_matrix(backward, target, source),
        brightness=1 + sample_signed(policy.brightness),
        contrast=1 + sample_signed(policy.contrast),
        saturation=1 + sample_signed(policy.saturation),
        gamma=policy.gamma ** sample_signed(1),
        erased=_sample_erased_box(size, uniforms) * (next(uniforms) < policy.erase),
    )


def _sample_crop(
    policy: Policy, input_size: Array, size: Array, uniforms: Uniforms
) -> tuple[Array, Array]:
    """Return the top left corner and size of the crop window. Every pair is in (x, y) order."""
    if policy.area is None:
        max_offset = input_size + 2 * policy.pad - size
        offset = max_offset // 2 if policy.centred else _sample_offset(max_offset, uniforms)
        return offset - policy.pad, size
    min_area, max_area = policy.area
    shape = size * jnp.array([policy.aspect ** (2 * next(uniforms) - 1), 1])
    area = min_area + (max_area - min_area) * next(uniforms)
    window = shape * jnp.min(input_size / shape) * jnp.sqrt(area)
    return (input_size - window) * (0.5 if policy.centred else _sample_pair(uniforms)), window


def _sample_erased_box(size: Array, uniforms: Uniforms) -> Array:
    min_side, max_side = ERASED_SIDE_RANGE
    sides = jnp.ceil(size * (min_side + (max_side - min_side) * _sample_pair(uniforms)))
    corner = _sample_offset(size - sides, uniforms)
    return jnp.concatenate([corner, corner + sides])


def _sample_offset(max_offset: Array, uniforms: Uniforms) -> Array:
    """Sample an integer (x, y) uniformly from 0 to `max_offset`, inclusive."""
    return jnp.minimum(jnp.floor(_sample_pair(uniforms) * (max_offset + 1)), max_offset)


def _sample_pair(uniforms: Uniforms) -> Array:
    return jnp.array([next(uniforms), next(uniforms)])


def _build_affine_matrix(linear: Array, source: Array, target: Array) -> Array:
    """Return the 3 by 3 matrix with the linear part `linear` that maps `source` to `target`."""
    offset = target - (linear * source).sum(axis=1)
    return jnp.vstack([jnp.column_stack([linear, offset]), jnp.array([0, 0, 1], jnp.float32)])
