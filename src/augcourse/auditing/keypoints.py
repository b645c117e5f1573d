"""Checks of keypoints."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from augcourse.arrays import Array
from augcourse.auditing.alignment import LARGE_ERROR, MIN_FAILURES, Measurement, check_alignment
from augcourse.auditing.panels import build_finding, format_coordinates
from augcourse.auditing.registration import Registration
from augcourse.auditing.report import Finding, Inconclusive, Pass, Result
from augcourse.auditing.wrapper import Sample

Pairs = Sequence[tuple[int, int]]
ADVICE = "Transform the keypoints with the image's random parameters, as (x, y) in pixels."
PAIRS_SUBJECT = "left and right"


def check_keypoints(
    samples: Sequence[Sample], registrations: Sequence[Registration], pairs: Pairs | None
) -> Iterator[Result]:
    """Check that keypoints follow their pixels, and that a flip swaps left and right.

    Args:
        samples: The wrapper's outputs.
        registrations: The transforms of those samples that could be registered.
        pairs: Row indices of left and right keypoints. None means unknown, and empty means none.

    Yields:
        The alignment result, then the result for pairs unless the keypoints are misaligned, no
        sample is flipped or `pairs` is empty.
    """
    measurements = map(_measure_keypoints, registrations)
    yield (result := check_alignment("keypoints", measurements, len(samples), ADVICE))
    if isinstance(result, Finding) or not any(r.is_flipped for r in registrations):
        return
    if pairs is None:
        yield Inconclusive(PAIRS_SUBJECT, "the pipeline flips. Pass `pairs=` to check they swap.")
    elif len(pairs):
        yield _check_pairs(registrations, pairs)


def _match_keypoints(registration: Registration) -> tuple[Array, Array, Array]:
    """Return the visible output rows, the input row nearest each, and the distance between them."""
    points = registration.sample.keypoints
    # Libraries mark a lost point with NaN, zeros or -1, or clamp it to the border.
    visible = np.flatnonzero(((points > 1) & (points < registration.sample.extent - 1)).all(axis=1))
    visible = visible[registration.is_near_inliers(points[visible])]
    expected = registration.transform_points(registration.scene.keypoints)
    distances = cdist(points[visible], expected, "chebyshev")
    return visible, distances.argmin(axis=1), distances.min(axis=1)


def _measure_keypoints(registration: Registration) -> Measurement | None:
    visible, nearest, distances = _match_keypoints(registration)
    if len(visible) < min(3 if registration.has_copy else 2, len(registration.scene.keypoints)):
        return None
    index = registration.select_representative(distances)
    actual = format_coordinates(registration.sample.keypoints[visible[index]])
    expected = registration.transform_points(registration.scene.keypoints)[nearest[index]]
    rows = [("a keypoint", actual), ("nearest expected", format_coordinates(expected))]
    return Measurement(registration, float(distances[index]), rows)


def _check_pairs(registrations: Sequence[Registration], pairs: Pairs) -> Result:
    identity = np.arange(len(registrations[0].scene.keypoints))
    partner = identity.copy()
    for left, right in pairs:
        partner[left], partner[right] = right, left
    flipped_count, failures = 0, []
    for registration in registrations:
        if len(registration.sample.keypoints) != len(identity):
            continue
        visible, nearest, distances = _match_keypoints(registration)
        is_matched = distances < LARGE_ERROR * registration.pixel_size
        is_checkable = is_matched & (partner[visible] != visible)
        expected = (partner if registration.is_flipped else identity)[visible]
        flipped_count += bool(registration.is_flipped and is_checkable.any())
        if (is_checkable & (nearest == partner[expected])).any():
            failures.append(registration)
    if len(failures) >= MIN_FAILURES:
        first = failures[0]
        state, action = ("flipped", "kept") if first.is_flipped else ("not flipped", "swapped")
        message = (
            f"In {len(failures)} draws, left and right are confused: the image was {state}, but a "
            f"pair {action} its rows. A flipped left hand looks like a right hand, so each pair "
            "must swap rows once for each flip."
        )
        return build_finding("pairs_not_swapped", message, first.sample, "keypoints")
    if failures or flipped_count < MIN_FAILURES:
        return Inconclusive(PAIRS_SUBJECT, "too few flipped draws kept a row for every keypoint.")
    return Pass(PAIRS_SUBJECT, f"pairs swapped rows in {flipped_count} flipped draws.")
