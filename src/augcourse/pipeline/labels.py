"""Applying an image's geometric transform to its boxes, class mask and keypoints."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from augcourse.arrays import IGNORE
from augcourse.pipeline.draws import Draw
from augcourse.pipeline.resampling import resample_mask

KeypointPairs = Sequence[tuple[int, int]]


class Labels(NamedTuple):
    """The boxes, class masks and keypoints of a batch of N images, for `augment_labelled`.

    Every field is optional, and is a NumPy or JAX array. Positions are in edge coordinates: x runs
    right and y runs down, in pixels, from (0, 0) at the image's top left corner to (W, H) at its
    bottom right corner. The centre of the first pixel is (0.5, 0.5).

    Compiled code needs fixed shapes, so rows are never removed. Pad each image's labels to B boxes
    and K keypoints, and mark the real ones in `valid` and `visible`.

    Attributes:
        boxes: Shape (N, B, 4). Each box is (x0, y0, x1, y1), with x0 < x1 and y0 < y1.
        valid: Shape (N, B), boolean. False for a box that is padding or has been dropped. By
            default, every box with a positive area is valid.
        masks: Shape (N, H, W). Each pixel's class index, in an integer dtype that can represent
            `IGNORE` (255).
        points: Shape (N, K, 2). Each keypoint is (x, y).
        visible: Shape (N, K), boolean. False for a keypoint that is padding, occluded or outside
            the image. By default, every keypoint is visible.

    Example:
        Two images, of which the second has only one box:

        >>> import numpy as np
        >>> from augcourse import pipeline
        >>> labels = pipeline.Labels(
        ...     boxes=np.float32([[[1, 2, 4, 5], [0, 0, 3, 3]], [[2, 2, 6, 4], [0, 0, 0, 0]]]),
        ...     valid=np.array([[True, True], [True, False]]),
        ... )
    """

    boxes: Array | None = None
    valid: Array | None = None
    masks: Array | None = None
    points: Array | None = None
    visible: Array | None = None


def transform_labels(
    labels: Labels, params: Draw, size: tuple[int, int], min_visible: float, pairs: KeypointPairs
) -> Labels:
    """Apply one image's affine transform to its labels.

    Args:
        labels: One image's labels, with no batch axis.
        params: That image's sampled parameters.
        size: The output's (height, width).
        min_visible: The fraction of a box's area that must be inside the output.
        pairs: The indices of the keypoints that a reflection swaps.

    Returns:
        The labels in the output's coordinates, as `augment_labelled` describes them.
    """
    boxes, valid, mask, points, visible = labels
    extent = jnp.array(size[::-1], jnp.float32)
    if boxes is not None:
        corners = _map_points(boxes[:, np.array([[0, 1], [2, 1], [0, 3], [2, 3]])], params.matrix)
        unclipped = jnp.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)
        clipped = jnp.clip(unclipped, 0, extent)
        keep = (boxes[:, 2:] > boxes[:, :2]).all(axis=1) & (_compute_areas(clipped) > 0)
        keep &= _compute_areas(clipped) >= min_visible * _compute_areas(unclipped)
        valid = keep if valid is None else keep & valid.astype(bool)
        boxes = jnp.where(valid[:, None], clipped.reshape(boxes.shape), 0)
    if mask is not None:
        mask = resample_mask(mask, params.inverse, size)
    if points is not None:
        points = _map_points(points, params.matrix)
        inside = ((points >= 0) & (points <= extent)).all(axis=1)
        visible = inside if visible is None else inside & visible.astype(bool)
        # One flip swaps left and right and two cancel, so the determinant's sign decides.
        (a, b), (c, d) = params.matrix[:2, :2]
        permutation = np.arange(len(points))
        for left, right in pairs:
            permutation[[left, right]] = right, left
        is_reflected = a * d < b * c
        points = jnp.where(is_reflected, points[permutation], points)
        visible = jnp.where(is_reflected, visible[permutation], visible)
    return Labels(boxes, valid, mask, points, visible)


def validate_labels(labels: Labels, batch_size: int, height: int, width: int) -> None:
    """Reject labels that would otherwise be transformed incorrectly with no error.

    Args:
        labels: A batch's labels.
        batch_size: The number of images.
        height: The input images' height.
        width: The input images' width.

    Raises:
        ValueError: If a field does not have the shape that `Labels` documents.
        TypeError: If the dtype of `labels.masks` is not an integer that can represent `IGNORE`.
    """
    boxes, _, masks, points, _ = labels
    box_axis, point_axis = (() if rows is None else rows.shape[1:2] for rows in (boxes, points))
    shapes = (*box_axis, 4), box_axis, (height, width), (*point_axis, 2), point_axis
    for name, label, shape in zip(Labels._fields, labels, shapes, strict=True):
        if label is not None and label.shape != (expected := (batch_size, *shape)):
            raise ValueError(f"`{name}` must have shape {expected}, got {label.shape}.")
    if masks is not None and (masks.dtype.kind not in "iu" or jnp.iinfo(masks.dtype).max < IGNORE):
        raise TypeError(f"`masks` needs an integer dtype that holds {IGNORE}, got {masks.dtype}.")


def _map_points(points: Array, matrix: Array) -> Array:
    return (points[..., None, :] * matrix[:2, :2]).sum(axis=-1) + matrix[:2, 2]


def _compute_areas(corners: Array) -> Array:
    return (corners[:, 1] - corners[:, 0]).prod(axis=1)
