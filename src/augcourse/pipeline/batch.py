"""The entry points, which sample parameters, resample, adjust colour, standardise and erase."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from augcourse.pipeline.colour import adjust_colour, compute_erase_mask
from augcourse.pipeline.draws import Draw, draw
from augcourse.pipeline.labels import KeypointPairs, Labels, transform_labels, validate_labels
from augcourse.pipeline.policy import Policy
from augcourse.pipeline.resampling import resample_image
from augcourse.pipeline.sharding import map_over_batch

# Takes a key and one (H, W, C) image in 0..1, as PIX's random functions do.
RandomTransform = Callable[[Array, Array], Array]


@jax.jit(static_argnames=("policy", "then"), donate_argnames="reuse", keep_unused=True)
def augment(
    key: Array,
    images: Array,
    policy: Policy,
    *,
    then: RandomTransform | None = None,
    reuse: Array | None = None,
) -> Array:
    """Augment and standardise a batch, with independent random parameters for each image.

    The function is jitted, and compiles once for each batch shape, `policy` and `then`. It also
    works inside another jitted function, and on a batch that is sharded along its first axis.

    Args:
        key: A JAX PRNG key. The same key gives the same result, so pass a new one for each batch.
        images: A NumPy or JAX array of shape (N, H, W, C) and dtype uint8, where C is 1 or 3.
        policy: The augmentations, output size and standardisation. See `Policy`.
        then: An extra transform, called as `then(key, image)` with a separate key for each image.
            The image is float32 in 0..1, of shape (height, width, C). It runs after the colour
            changes, and before erasing and standardisation. Define it once, since each new
            function object causes a recompilation.
        reuse: An earlier result of the same shape that is no longer needed. Its buffer is donated
            to hold the new result, so it cannot be read afterwards. This saves an allocation,
            which on a CPU can cost more than the augmentation. Omit it inside a jitted function.

    Returns:
        A float32 array of shape (N, height, width, C), where (height, width) is
        `policy.output_shape(H, W)`. Values are `(pixel - policy.mean) / policy.std`, for pixels
        in 0..1.

    Raises:
        TypeError: If `images` does not have dtype uint8.
        ValueError: If `images` has the wrong shape, has one channel while `policy.mean` or
            `policy.std` has three values, or is too small for the policy's crop.

    Example:
        >>> import jax
        >>> from augcourse import data, pipeline
        >>> images, key = data.photo_batch(), jax.random.key(0)
        >>> policy = pipeline.Policy(size=64, flip=0.5, contrast=0.3)
        >>> batch = None
        >>> for step in range(3):
        ...     step_key = jax.random.fold_in(key, step)
        ...     batch = pipeline.augment(step_key, images, policy, reuse=batch)
        >>> batch.shape, batch.dtype.name
        ((8, 64, 64, 3), 'float32')
    """
    _validate_images(images, policy)

    def augment_image(image: Array, params: Draw, image_key: Array) -> Array:
        packed = resample_image(image, params.inverse, policy)
        image = adjust_colour(packed, image.shape[-1], params, policy)
        if then:
            image = then(image_key, image)
        mean, std = jnp.array(policy.mean, jnp.float32), jnp.array(policy.std, jnp.float32)
        image = (image - mean) * (1 / std)
        return image * compute_erase_mask(params.erased, image.shape) if policy.erase else image

    keys = jax.random.split(jax.random.fold_in(key, 1), len(images))
    return map_over_batch(augment_image, images, draw(key, images, policy), keys)


def augment_labelled(
    key: Array,
    images: Array,
    labels: Labels,
    policy: Policy,
    *,
    pairs: KeypointPairs = (),
    then: RandomTransform | None = None,
    reuse: Array | None = None,
) -> tuple[Array, Labels]:
    """Augment a batch, and apply each image's geometric transform to its labels too.

    Colour changes, erasing and `then` do not affect the labels.

    Args:
        key: A JAX PRNG key. The images are those that `augment` returns for the same key.
        images: A NumPy or JAX array of shape (N, H, W, C) and dtype uint8, where C is 1 or 3.
        labels: The batch's boxes, class masks and keypoints, in the input's edge coordinates.
        policy: The augmentations, output size and standardisation. See `Policy`.
        pairs: The `(left, right)` indices of each symmetric pair of keypoints, such as two eyes.
            A pair is swapped in each image that is flipped along exactly one axis.
        then: An extra transform for each image, `then(key, image)`, as in `augment`.
        reuse: An earlier batch of images whose buffer is donated to the result, as in `augment`.

    Returns:
        The standardised float32 images, of shape (N, height, width, C), and their `Labels` in the
        output's edge coordinates.

        - `boxes` enclose the transformed corners, and are clipped to the output. A box is zeroed,
          and not `valid`, if it was not valid before, has no area, or has less than
          `policy.min_visible` of its area inside the output.
        - `masks` have shape (N, height, width). They are resampled by nearest neighbour, and are
          `IGNORE` (255) outside the input image.
        - `points` are not clipped. A point outside the output is not `visible`.

        `valid` is always returned with `boxes`, and `visible` with `points`.

    Raises:
        TypeError: If `images` is not uint8, or `labels.masks` is not of an integer dtype that can
            represent 255.
        ValueError: If a label's shape does not match `images`, or for any reason that `augment`
            gives.

    Example:
        >>> import jax
        >>> import numpy as np
        >>> from augcourse import pipeline
        >>> images = np.zeros((1, 6, 10, 3), np.uint8)
        >>> labels = pipeline.Labels(boxes=np.array([[[1.0, 2.0, 4.0, 5.0]]]))
        >>> key, policy = jax.random.key(0), pipeline.Policy(flip=1)
        >>> batch, flipped = pipeline.augment_labelled(key, images, labels, policy)
        >>> flipped.boxes[0][flipped.valid[0]].tolist()
        [[6.0, 2.0, 9.0, 5.0]]
    """
    _validate_images(images, policy)
    labels = _augment_labels(key, images, labels, policy, tuple(map(tuple, pairs)))
    return augment(key, images, policy, then=then, reuse=reuse), labels


def for_evaluation(images: Array, policy: Policy) -> Array:
    """Centre-crop and standardise a batch to match a training policy, with no randomness.

    If the policy has an `area`, the crop has the largest area in that range and is resized.

    Args:
        images: A NumPy or JAX array of shape (N, H, W, C) and dtype uint8, where C is 1 or 3.
        policy: The training policy. Only `size`, `pad`, `area`, `fill`, `mean` and `std` are used.

    Returns:
        A float32 array with the shape and standardisation that `augment` gives.

    Raises:
        TypeError: If `images` does not have dtype uint8.
        ValueError: For any reason that `augment` gives.
    """
    area = policy.area and (policy.area[1],) * 2
    settings = {name: getattr(policy, name) for name in ("size", "pad", "fill", "mean", "std")}
    return augment(jax.random.key(0), images, Policy(**settings, area=area, centred=True))


@jax.jit(static_argnames=("policy", "pairs"))
def _augment_labels(
    key: Array, images: Array, labels: Labels, policy: Policy, pairs: KeypointPairs
) -> Labels:
    validate_labels(labels, *images.shape[:3])
    size = policy.output_shape(*images.shape[1:3])

    def transform_sample(_image: Array, image_labels: Labels, params: Draw) -> Labels:
        return transform_labels(image_labels, params, size, policy.min_visible, pairs)

    return map_over_batch(transform_sample, images, labels, draw(key, images, policy))


def _validate_images(images: Array, policy: Policy) -> None:
    if images.dtype != jnp.uint8:
        raise TypeError(f"`images` must have dtype uint8 (values 0 to 255), got {images.dtype}.")
    if images.ndim != 4 or images.shape[-1] not in (1, 3):
        raise ValueError(
            f"`images` must have shape (N, H, W, C) with C 1 or 3, got {images.shape}."
        )
    if images.shape[-1] == 1 and max(np.size(policy.mean), np.size(policy.std)) > 1:
        raise ValueError("`images` has 1 channel, but `policy.mean` or `policy.std` has 3 values.")
