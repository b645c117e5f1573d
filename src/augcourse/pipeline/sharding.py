"""`vmap` over a batch that may be sharded across devices."""

from collections.abc import Callable
from typing import Any

import jax
from jax import Array
from jax.sharding import NamedSharding, PartitionSpec


def map_over_batch(function: Callable[..., Any], images: Array, *extra_args: Any) -> Any:
    """Apply a function to each image, on the device that holds that image.

    Args:
        function: Called with one image and the matching slice of each of `extra_args`.
        images: A batch of N images, optionally sharded along its first axis.
        *extra_args: Pytrees of arrays whose first axis has length N.

    Returns:
        The results, stacked along a new first axis.
    """
    sharding = jax.typeof(images).sharding
    batched = jax.vmap(function)
    if not any(sharding.spec):
        return batched(images, *extra_args)
    # With explicit sharding, JAX requires an output sharding for every gather. `shard_map` avoids
    # that by running each device's shard independently.
    spec = PartitionSpec(sharding.spec[0])
    args = jax.sharding.reshard((images, *extra_args), NamedSharding(sharding.mesh, spec))
    return jax.shard_map(
        batched, mesh=sharding.mesh, in_specs=spec, out_specs=spec, check_vma=False
    )(*args)
