"""Image registration: estimating the transform from a scene to a sample from the pixels alone.

The method resembles RANSAC. Matching a triangle of neighbouring blobs to a triangle of discs gives
an affine hypothesis. The hypothesis with the most inliers is refined by least squares.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import permutations

import numpy as np
from numpy.linalg import det, inv, lstsq, norm
from scipy.spatial.distance import cdist

from augcourse.arrays import Array
from augcourse.auditing.blobs import MIN_INTACT_ELLIPTICITY, Blobs, detect_blobs
from augcourse.auditing.scenes import OBJECT_COUNT, Scene
from augcourse.auditing.wrapper import Sample

NEIGHBOUR_COUNT = 7
MAX_ANCHORS = 6
HYPOTHESES_PER_ANCHOR = 10
MIN_BLOBS, MAX_BLOBS = 5, 400
# Limits for an inlier: the distance from its disc, in pixels of a scene of the default size, and the
# absolute logarithm of the ratio of their areas.
MAX_INLIER_DISTANCE = 3.0
MAX_LOG_AREA_RATIO = 0.7
# One outlier may be an erased patch. This many indicate a second copy of the scene.
MIN_COPY_OUTLIERS = 3


@dataclass(frozen=True)
class Registration:
    """The estimated transform from a scene to a sample: `point @ matrix + offset`.

    Attributes:
        sample: The registered sample.
        blobs: The blobs detected in its image.
        inliers: Indices of the blobs that match a disc, of shape (M,).
        discs: The index of each inlier's disc in the scene, of shape (M,).
        matrix: The linear part, of shape (2, 2).
        offset: The translation, of shape (2,).
        residual: The 70th percentile of the inliers' distances from the affine fit, in output
            pixels. Non-affine warps make it large.
    """

    sample: Sample
    blobs: Blobs
    inliers: Array
    discs: Array
    matrix: Array
    offset: Array
    residual: float

    @property
    def scene(self) -> Scene:
        """The sample's input."""
        return self.sample.scene

    @cached_property
    def scale(self) -> float:
        """The geometric mean of the transform's scale factors."""
        return float(np.sqrt(abs(det(self.matrix))))

    @cached_property
    def pixel_size(self) -> float:
        """The side of an input or an output pixel, whichever is larger, in output pixels."""
        return max(1.0, float(norm(self.matrix, axis=0).max()))

    @cached_property
    def is_affine(self) -> bool:
        """Whether the affine fit explains the inliers to a fraction of a pixel."""
        return self.residual < 0.3 * self.pixel_size * max(1, self.scene.scale / 2)

    @property
    def is_axis_aligned(self) -> bool:
        """Whether rows map to rows or columns, as in a crop, resize, flip or 90° rotation."""
        return bool(abs(self.matrix).min(axis=0).max() < 0.003 * self.scale)

    @property
    def is_flipped(self) -> bool:
        """Whether the transform includes a reflection."""
        return bool(det(self.matrix) < 0)

    @property
    def uncertainty(self) -> float:
        """The error to allow in `transform_points`, beyond a fraction of a pixel."""
        return 0 if self.is_affine else 3 * self.residual

    @cached_property
    def outliers(self) -> Array:
        """Indices of the blobs that match no disc, such as those in reflect padding."""
        return np.setdiff1d(np.arange(len(self.blobs.areas)), self.inliers)

    @property
    def has_copy(self) -> bool:
        """Whether the image seems to hold part of a second copy of the scene."""
        return len(self.outliers) >= MIN_COPY_OUTLIERS

    @cached_property
    def intact(self) -> Array:
        """Whether each object is fully visible: booleans of shape (OBJECT_COUNT,)."""
        blobs, inliers, radii = self.blobs, self.inliers, self.scene.radii[self.discs]
        is_large = blobs.areas[inliers] > 0.8 * np.pi * (radii * self.scale) ** 2
        intact = is_large & (blobs.ellipticities[inliers] > MIN_INTACT_ELLIPTICITY)
        if self.has_copy:
            # Half a disc and its reflection look like a whole disc.
            intact &= self.is_near_inliers(blobs.centres[inliers])
        return np.isin(np.arange(OBJECT_COUNT), self.discs[intact])

    def select_representative(self, distances: Sequence[float] | Array) -> int:
        """Select the label whose distance from its pixels represents the sample.

        Args:
            distances: One distance for each measured label. Must not be empty.

        Returns:
            The index of the median, or of the minimum if the others may belong to a second copy of
            the scene.
        """
        return int(np.argsort(distances)[0 if self.has_copy else (len(distances) - 1) // 2])

    def transform_points(self, points: Array) -> Array:
        """Map points from the scene to the sample.

        Args:
            points: Scene coordinates (x, y), of shape (P, 2).

        Returns:
            Output coordinates, of shape (P, 2). After a non-affine warp, each is corrected by the
            residual of the nearest inlier.
        """
        mapped = points @ self.matrix + self.offset
        if self.is_affine:
            return mapped
        centres = self.scene.centres[self.discs]
        residuals = self.blobs.centres[self.inliers] - centres @ self.matrix - self.offset
        return mapped + residuals[cdist(points, centres).argmin(axis=1)]

    def is_in_padding(self, points: Array, margin: float = 0) -> Array:
        """Test whether the inverse transform maps output points outside the scene.

        Args:
            points: Output coordinates (x, y), of shape (..., 2).
            margin: How far outside a point must be, in scene pixels.

        Returns:
            Booleans of shape (...).
        """
        sources = (points - self.offset) @ inv(self.matrix)
        return ((sources < -margin) | (sources > self.scene.extent + margin)).any(axis=-1)

    def is_near_inliers(self, points: Array) -> Array:
        """Test whether output points are away from any second copy of the scene.

        Args:
            points: Output coordinates (x, y), of shape (P, 2).

        Returns:
            Booleans of shape (P,): whether the blobs nearest each point are all inliers.
        """
        nearest = np.argsort(cdist(points, self.blobs.centres), axis=1)
        return np.isin(nearest[:, : 5 if self.has_copy else 2], self.inliers).all(axis=1)


def register_sample(sample: Sample) -> Registration | None:
    """Estimate the transform that produced a sample from its scene.

    Args:
        sample: An output of the wrapper.

    Returns:
        The registration, or None if too few discs were identified for a reliable estimate.
    """
    for blobs in detect_blobs(sample.image, sample.stride):
        if MIN_BLOBS <= len(blobs.areas) <= MAX_BLOBS and (fit := _fit_transform(sample, blobs)):
            return fit
    return None


def _fit_transform(sample: Sample, blobs: Blobs) -> Registration | None:
    scene, blob_count = sample.scene, len(blobs.areas)
    if not len(hypotheses := _generate_hypotheses(scene, blobs)):
        return None
    # The hypotheses and their refinements map output points back to the scene.
    affine_basis = _to_homogeneous(blobs.centres)
    subset = slice(None, None, -(-blob_count // 24))
    areas = blobs.areas * abs(det(hypotheses[:, :2]))[:, None]
    votes = _match_discs(scene, affine_basis[subset] @ hypotheses, areas[:, subset])[1].sum(axis=1)
    positions, areas = affine_basis @ hypotheses[votes.argmax()], areas[votes.argmax()]
    x, y = ((blobs.centres - blobs.centres.mean(axis=0)) / max(sample.shape)).T
    quadratic_basis = np.column_stack([affine_basis, x * x, x * y, y * y])
    for _ in range(4):
        discs, is_inlier = _match_discs(scene, positions, areas)
        if is_inlier.sum() < MIN_BLOBS:
            return None
        basis = quadratic_basis if is_inlier.sum() >= 12 else affine_basis
        positions = basis @ lstsq(basis[is_inlier], scene.centres[discs[is_inlier]])[0]

    inliers, discs = np.flatnonzero(is_inlier), discs[is_inlier]
    sources, targets = _to_homogeneous(scene.centres[discs]), blobs.centres[inliers]
    keep = np.ones(len(inliers), bool)
    for _ in range(3):
        fit = lstsq(sources[keep], targets[keep])[0]
        residuals = norm(sources @ fit - targets, axis=1)
        # A partly erased disc has a displaced centroid.
        keep = residuals <= 3 * np.median(residuals) + 0.05
    residual = float(np.quantile(residuals, 0.7))
    registration = Registration(sample, blobs, inliers, discs, fit[:2], fit[2], residual)
    if registration.is_affine:
        is_reliable = len(inliers) >= max(7, blob_count / 4) or len(inliers) == blob_count
    else:
        is_reliable = len(inliers) >= max(12, 0.7 * blob_count)
    return registration if is_reliable and len(set(discs)) > 0.9 * len(discs) else None


def _to_homogeneous(points: Array) -> Array:
    return np.column_stack([points, np.ones(len(points))])


def _match_discs(scene: Scene, positions: Array, areas: Array) -> tuple[Array, Array]:
    """Return the disc nearest each position, and whether its distance and area make an inlier."""
    distances = cdist(positions.reshape(-1, 2), scene.centres)
    discs = distances.argmin(axis=1).reshape(areas.shape)
    is_near = distances.min(axis=1).reshape(areas.shape) < MAX_INLIER_DISTANCE * scene.scale
    log_ratios = np.log(areas / (np.pi * scene.radii[discs] ** 2))
    return discs, is_near & (abs(log_ratios) < MAX_LOG_AREA_RATIO)


@lru_cache(8)
def _describe_triangles(scene: Scene) -> tuple[Array, Array, Array]:
    """Describe the triangles that each disc forms with each ordered pair of its neighbours.

    Returns:
        Their vertices, of shape (T, 3, 2), and the logarithms of their discs' relative areas and of
        their relative side lengths, each of shape (T, 3).
    """
    ranks = [(0, *pair) for pair in permutations(range(1, NEIGHBOUR_COUNT + 1), 2)]
    triangles = np.argsort(cdist(scene.centres, scene.centres), axis=1)[:, ranks].reshape(-1, 3)
    vertices, areas = scene.centres[triangles], np.pi * scene.radii[triangles] ** 2
    determinants = abs(det(vertices[:, 1:] - vertices[:, :1])) + 1e-9
    return vertices, np.log(areas / determinants[:, None]), _compute_log_sides(vertices)


def _generate_hypotheses(scene: Scene, blobs: Blobs) -> Array:
    """Return affine maps, of shape (N, 3, 2), that make three blobs round and their discs' size."""
    vertices, log_areas, log_sides = _describe_triangles(scene)
    covariance = np.median(blobs.covariances / blobs.areas[:, None, None], axis=0)
    whitened = blobs.centres @ np.linalg.cholesky(inv(covariance))

    by_centrality = np.argsort(norm(blobs.centres - blobs.centres.mean(axis=0), axis=1))
    hypotheses = []
    for anchor in by_centrality[:: max(1, len(by_centrality) // (2 * MAX_ANCHORS))][:MAX_ANCHORS]:
        _, second, *others = np.argsort(norm(whitened - whitened[anchor], axis=1))
        for third in others[:3]:
            triangle = [anchor, second, third]
            basis = _to_homogeneous(blobs.centres[triangle])
            determinant = abs(det(basis))
            # Nearly collinear blobs do not constrain the perpendicular direction.
            if determinant > 0.4 * np.prod(norm(basis[1:] - basis[0], axis=1)):
                cost = abs(log_areas - np.log(blobs.areas[triangle] / determinant)).sum(axis=1)
                cost += 5 * abs(log_sides - _compute_log_sides(whitened[triangle])).sum(axis=1)
                best = np.argpartition(cost, HYPOTHESES_PER_ANCHOR)[:HYPOTHESES_PER_ANCHOR]
                hypotheses += list(inv(basis) @ vertices[best])
                break
    return np.array(hypotheses)


def _compute_log_sides(vertices: Array) -> Array:
    """Return the logarithms of triangles' side lengths, centred to be scale-invariant."""
    logs = np.log(norm(vertices - np.roll(vertices, 1, axis=-2), axis=-1))
    return logs - logs.mean(axis=-1, keepdims=True)
