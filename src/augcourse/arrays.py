"""The array type, the ignore index, and the conversion of an array to display values."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
# The ignore index: in a class mask, a pixel that the loss and the metrics skip.
IGNORE = 255


def library(array: Any) -> Any:
    """Return an array's namespace, so that one function can serve both NumPy and JAX.

    Args:
        array: A NumPy or JAX array.

    Returns:
        The module `numpy` or `jax.numpy`.
    """
    return array.__array_namespace__()


def is_image(value: object) -> bool:
    """Test whether a value has the shape of an image.

    Args:
        value: Any object.

    Returns:
        Whether it is a non-empty NumPy array of shape (H, W), or (H, W, C) where C is 1, 3 or 4.
    """
    return (
        isinstance(value, np.ndarray)
        and value.size > 0
        and (value.ndim == 2 or (value.ndim == 3 and value.shape[2] in (1, 3, 4)))
    )


def to_display_scale(image: ArrayLike) -> Array:
    """Convert pixel values to floats on which black is 0 and white is 1.

    Values are never normalised to the image's own range, since that would hide range bugs.

    Args:
        image: An array of any shape. uint8 is divided by 255, and other dtypes keep their values.

    Returns:
        A float64 array of the same shape, not clipped.
    """
    pixels = np.asarray(image)
    return pixels / 255 if pixels.dtype == np.uint8 else pixels.astype(float)


def to_rgb(image: ArrayLike) -> Array:
    """Convert an image to RGB for display, compositing any alpha channel over a checkerboard.

    Args:
        image: Shape (H, W), or (H, W, C) where C is 1, 3 or 4. Either uint8, or in 0..1.

    Returns:
        A float64 array of shape (H, W, 3), clipped to 0..1, with NaN as 0. It may be read-only.

    Raises:
        ValueError: If `image` is empty or has any other shape.
    """
    pixels = to_display_scale(image)
    if not is_image(pixels):
        raise ValueError(
            "`image` must be non-empty, with shape (H, W), or (H, W, C) with 1, 3 or 4 channels, "
            f"got {pixels.shape}."
        )
    pixels = np.atleast_3d(np.clip(np.nan_to_num(pixels), 0, 1))
    height, width, channel_count = pixels.shape
    if channel_count == 4:
        squares = np.indices((height, width)) // max(1, width // 24)
        checkerboard = 0.6 + 0.3 * (squares.sum(axis=0) % 2)[..., None]
        return checkerboard + pixels[..., 3:] * (pixels[..., :3] - checkerboard)
    return np.broadcast_to(pixels, (height, width, 3))
