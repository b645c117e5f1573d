"""The synthetic inputs of an audit.

A scene has only two colours, so it can still be thresholded after any colour transform. Its discs
are identified by their relative positions, which cropping, rotation and flipping preserve.
"""

from dataclasses import dataclass

import numpy as np

from augcourse.arrays import Array

# The lengths below are in pixels at this (height, width), and scale with the scene.
DEFAULT_SIZE = (128, 160)
OBJECT_RADII = (12.0, 11.0, 10.0, 9.0, 8.0)
LANDMARK_RADIUS_RANGE = (3.2, 4.2)
MIN_GAP = 4.5
OBJECT_COUNT, MAX_LANDMARKS = len(OBJECT_RADII), 48
BACKGROUND, FOREGROUND = np.array([0.16, 0.21, 0.29]), np.array([0.54, 0.66, 0.74])
LABELS = np.arange(1, OBJECT_COUNT + 1)
# Not consecutive, so that interpolating between two class IDs gives an invalid one.
MASK_CLASSES = 4 * LABELS


@dataclass(frozen=True, eq=False)
class Scene:
    """Discs on a uniform background. Coordinates are (x, y) edge coordinates.

    The first `OBJECT_COUNT` discs are objects, each with a box, a label and a mask class. The rest
    are small landmarks.

    Attributes:
        image: Floats in 0..1, of shape (H, W, 3).
        centres: Disc centres, of shape (D, 2).
        radii: Disc radii, of shape (D,).
        mask: `uint8` class IDs, of shape (H, W). The background and the landmarks are 0.
        keypoints: `float32`, of shape (K, 2). Landmark centres, then random points if needed.
        labels: The integer label of each box.
    """

    image: Array
    centres: Array
    radii: Array
    mask: Array
    keypoints: Array
    labels = LABELS

    @property
    def shape(self) -> tuple[int, ...]:
        """The (height, width)."""
        return self.mask.shape

    @property
    def extent(self) -> Array:
        """The (width, height)."""
        return np.array(self.shape[::-1])

    @property
    def scale(self) -> float:
        """The ratio of lengths in this scene to those at `DEFAULT_SIZE`."""
        return float(self.radii[0] / OBJECT_RADII[0])

    @property
    def boxes(self) -> Array:
        """The objects' tight boxes (x0, y0, x1, y1): `float32`, of shape (OBJECT_COUNT, 4)."""
        centres, radii = self.centres[:OBJECT_COUNT], self.radii[:OBJECT_COUNT, None]
        return np.hstack([centres - radii, centres + radii]).astype(np.float32)


# The input of one call. It has one scene unless the wrapper takes `images`.
Batch = tuple[Scene, ...]


def generate_scene(rng: np.random.Generator, size: tuple[int, int], keypoint_count: int) -> Scene:
    """Place non-overlapping discs by rejection sampling, and render them.

    Args:
        rng: The source of the positions and landmark radii.
        size: The (height, width) in pixels.
        keypoint_count: The number of keypoints.

    Returns:
        The scene. A disc for which no free position was sampled is omitted.
    """
    height, width = size
    scale = np.sqrt(height * width / np.prod(DEFAULT_SIZE))
    centres, radii = np.empty((0, 2)), np.empty(0)
    landmark_radii = rng.uniform(*LANDMARK_RADIUS_RANGE, MAX_LANDMARKS)
    for radius in scale * np.append(OBJECT_RADII, landmark_radii):
        margin = radius + 2 * scale
        candidates = rng.uniform(margin, (width - margin, height - margin), (100, 2))
        # One object is at the left border and one at the top, where reflect padding repeats them.
        if len(radii) in (3, 4):
            candidates[:, len(radii) - 3] = margin
        gaps = np.linalg.norm(candidates[:, None] - centres, axis=2) - radii - radius
        min_gap = MIN_GAP * scale * (2 if len(radii) < OBJECT_COUNT else 1)
        if len(free := candidates[(gaps >= min_gap).all(axis=1)]):
            centres, radii = np.vstack([centres, free[0]]), np.append(radii, radius)

    y, x = np.ogrid[0.5:height, 0.5:width]
    alpha, mask = np.zeros(size), np.zeros(size, np.uint8)
    for index, ((centre_x, centre_y), radius) in enumerate(zip(centres, radii, strict=True)):
        signed_distance = radius - np.sqrt((x - centre_x) ** 2 + (y - centre_y) ** 2)
        alpha += np.clip(signed_distance + 0.5, 0, 1)
        if index < OBJECT_COUNT:
            mask[signed_distance > 0] = MASK_CLASSES[index]
    random_points = rng.uniform(0.1, 0.9, (keypoint_count, 2)) * (width, height)
    keypoints = np.vstack([centres[OBJECT_COUNT:], random_points])[:keypoint_count]
    image = BACKGROUND + alpha[..., None] * (FOREGROUND - BACKGROUND)
    return Scene(image, centres, radii, mask, keypoints.astype(np.float32))


def generate_grating(size: tuple[int, int], period: float) -> Array:
    """Render an oblique sinusoidal grating, so that a crop still spans every intensity.

    Args:
        size: The (height, width) in pixels.
        period: The horizontal period in pixels.

    Returns:
        A grey image of floats in 0..1, of shape (H, W, 3).
    """
    y, x = np.indices(size)
    intensity = 0.5 - 0.5 * np.cos(2 * np.pi * (x + 0.37 * y) / period)
    return np.repeat(intensity[..., None], 3, axis=2)
