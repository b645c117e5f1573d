"""Rendering a class mask in colour."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import ImageColor

from augcourse.arrays import IGNORE, Array, to_rgb
from augcourse.show.palette import BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, YELLOW

# Cycled over classes 1 and above. Class 0 is black, and IGNORE is white.
CLASS_COLOURS = (ORANGE, SKY, GREEN, YELLOW, BLUE, VERMILION, PURPLE, "#999999", "#6B3E26")


def colorize_mask(mask: ArrayLike, image: ArrayLike | None = None) -> Array:
    """Render a class mask in colour, alone or blended over an image.

    Args:
        mask: Class indices of shape (H, W), which are rounded to integers. Class 0 is black, or
            transparent over `image`, and `IGNORE` is opaque white.
        image: An optional background of the same height and width, which `to_rgb` accepts.

    Returns:
        A float64 image of shape (H, W, 3), in 0..1.
    """
    classes = np.asarray(mask).round().astype(int)
    colours = np.array([ImageColor.getrgb(colour) for colour in CLASS_COLOURS]) / 255
    rgb = colours[(classes - 1) % len(colours)]
    rgb[classes == 0], rgb[classes == IGNORE] = 0, 1
    if image is None:
        return rgb
    opacity = np.select([classes == 0, classes == IGNORE], [0, 1], 0.55)[..., None]
    return opacity * rgb + (1 - opacity) * to_rgb(image)
