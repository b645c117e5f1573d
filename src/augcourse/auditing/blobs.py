"""Detection of elliptical blobs in an image whose colours are unknown."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from augcourse.arrays import Array

MIN_AREA = 5
# A blob with a lower ellipticity has a piece missing.
MIN_INTACT_ELLIPTICITY = 0.985


@dataclass(frozen=True)
class Blobs:
    """Roughly elliptical connected components that do not touch the image border.

    Attributes:
        centres: Centroids (x, y) in edge coordinates, of shape (B, 2).
        areas: Areas in pixels, of shape (B,).
        covariances: Covariances of the pixel coordinates, of shape (B, 2, 2).
        ellipticities: Each area over that of the ellipse with the same covariance, of shape (B,):
            1 for an ellipse, 0.95 for a rectangle and less for an irregular shape.
    """

    centres: Array
    areas: Array
    covariances: Array
    ellipticities: Array


def detect_blobs(image: Array, stride: int) -> Iterator[Blobs]:
    """Detect blobs under several segmentations into foreground and background.

    Fill and erasing add a third intensity, and solarising can make the foreground the darker one.

    Args:
        image: Floats in any range, of shape (H, W, C).
        stride: The factor by which `image` was subsampled. Results are scaled back by it.

    Yields:
        The blobs for each threshold and polarity, the most probable segmentation first.
    """
    grey = ndimage.gaussian_filter(np.nan_to_num(sum(image.transpose(2, 0, 1))), 0.7)
    values = np.sort(grey[::2, ::2], axis=None).astype(float)
    is_light = values > _compute_otsu_threshold(values)
    for threshold in map(_compute_otsu_threshold, (values, values[is_light], values[~is_light])):
        yield _measure_components(grey > threshold, stride)
        yield _measure_components(grey < threshold, stride)


def _compute_otsu_threshold(sorted_values: Array) -> float:
    if len(sorted_values) < 2:
        return np.inf
    counts, sums = np.arange(1, len(sorted_values)), np.cumsum(sorted_values)
    dark_means, light_means = sums[:-1] / counts, (sums[-1] - sums[:-1]) / counts[::-1]
    best = np.argmax(counts * counts[::-1] * (light_means - dark_means) ** 2)
    return float(dark_means[best] + light_means[best]) / 2


def _measure_components(foreground: Array, stride: int) -> Blobs:
    labels, count = ndimage.label(foreground)
    y, x = np.nonzero(labels)
    index = labels[y, x] - 1
    areas = np.bincount(index, minlength=count)
    mx, my, xx, xy, yy = (np.bincount(index, v, count) / areas for v in (x, y, x * x, x * y, y * y))
    # A pixel is a unit square, which has a variance of 1/12.
    xx, xy, yy = xx - mx**2 + 1 / 12, xy - mx * my, yy - my**2 + 1 / 12
    ellipticities = areas / (4 * np.pi * np.sqrt(xx * yy - xy**2))
    border = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    keep = (areas >= MIN_AREA) & (ellipticities > 0.88) & ~np.isin(np.arange(count) + 1, border)
    return Blobs(
        np.stack([mx, my], axis=1)[keep] * stride + 0.5,
        areas[keep] * stride**2,
        np.stack([xx, xy, xy, yy], axis=1).reshape(-1, 2, 2)[keep] * stride**2,
        ellipticities[keep],
    )
