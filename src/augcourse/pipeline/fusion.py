"""Two hints that control loop fusion in XLA's CPU compiler. Neither changes any value.

Without them, XLA writes a dozen batch-sized arrays to memory. Other devices get the plain code.
"""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax

# Every bit that a packed pixel uses.
PACKED_PIXEL_MASK = (1 << 30) - 1


def materialise[Arrays](compute: Callable[[], Arrays]) -> Arrays:
    """Evaluate `compute` into memory, where XLA would repeat parts of it in each consumer's loop.

    Args:
        compute: A traceable function with no arguments that returns a pytree of arrays.

    Returns:
        The value of `compute()`.
    """
    compute = jax.jit(compute)  # Traced once for its three uses here.

    def compute_in_branch() -> Arrays:
        # XLA never fuses across a conditional, and the barrier hides that the predicate is constant.
        zeros = partial(jax.tree.map, jnp.zeros_like, jax.eval_shape(compute))
        return lax.cond(lax.optimization_barrier(True), compute, zeros)

    return lax.platform_dependent(cpu=compute_in_branch, default=compute)


def gather_pixels(packed: Array, indices: Array) -> Array:
    """Gather packed pixels in such a way that XLA fuses the gather into its consumer's loop.

    Args:
        packed: One image's packed pixels, as a flat int32 array.
        indices: Integers of any shape, each in `range(len(packed))`. Bounds are not checked.

    Returns:
        `packed[indices]`.
    """
    pixels = lax.platform_dependent(packed, indices, cpu=_gather_on_cpu, default=_gather)
    # XLA writes a gather to memory if it has several consumers, so this mask is its only one.
    return pixels & PACKED_PIXEL_MASK


def _gather(packed: Array, indices: Array) -> Array:
    return packed.at[indices].get(mode="promise_in_bounds", wrap_negative_indices=False)


_gather_on_cpu = jax.custom_batching.custom_vmap(_gather)


@_gather_on_cpu.def_vmap
def _gather_from_flat_batch(
    batch_size: int, batched: list[bool], packed: Array, indices: Array
) -> tuple[Array, bool]:
    """Index the flattened batch, since `vmap` writes an (image, index) pair for every pixel."""
    if not all(batched) or packed.size >= 2**31 or jax.typeof(packed).sharding.mesh.auto_axes:
        return jax.vmap(_gather, [0 if flag else None for flag in batched])(packed, indices), True
    offsets = jnp.arange(batch_size).reshape(-1, *[1] * (indices.ndim - 1)) * packed.shape[1]
    return _gather(packed.ravel(), offsets + indices), True
