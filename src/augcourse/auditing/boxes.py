"""Checks of bounding boxes and their class labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from augcourse.arrays import Array
from augcourse.auditing.alignment import LARGE_ERROR, MIN_FAILURES, Measurement, check_alignment
from augcourse.auditing.blobs import MIN_INTACT_ELLIPTICITY
from augcourse.auditing.panels import build_finding, format_coordinates
from augcourse.auditing.registration import Registration
from augcourse.auditing.report import MIN_SAMPLES, Finding, Inconclusive, Pass, Result
from augcourse.auditing.scenes import LABELS, OBJECT_COUNT
from augcourse.auditing.wrapper import Sample
from augcourse.execution.wording import written

# Each rotation or shear enlarges the box around a box's corners. Two of 45° double its side.
MAX_ENLARGEMENT = 2.6
ADVICE = "Transform the boxes with the image's random parameters, as (x0, y0, x1, y1) in pixels."


@dataclass(frozen=True, eq=False)
class BoxMatch:
    """An output box and the object that it fits best.

    Attributes:
        registration: The sample and its transform.
        box_index: The box's row in the sample.
        object_index: The object's index in the scene.
        tight_box: The object's tight box in the output, of shape (4,).
        distance: The box's error in output pixels. Infinite if it extends far beyond the object.
        is_spurious: Whether it fits no object, though every intact object has a box of its own.
    """

    registration: Registration
    box_index: int
    object_index: int
    tight_box: Array
    distance: float
    is_spurious: bool

    @property
    def evidence(self) -> tuple[str, str]:
        """The box as a row of a finding's table."""
        return "a box", format_coordinates(self.registration.sample.boxes[self.box_index])


def check_boxes(
    samples: Sequence[Sample], registrations: Sequence[Registration], *, has_labels: bool
) -> Iterator[Result]:
    """Check that boxes follow their objects, stay inside the image and keep their labels.

    Args:
        samples: The wrapper's outputs.
        registrations: The transforms of those samples that could be registered.
        has_labels: Whether the wrapper takes `labels`.

    Yields:
        The results. Checks that assume aligned boxes are skipped if the boxes are misaligned.
    """
    matches_by_sample = [_match_boxes(registration) for registration in registrations]
    alignment = _check_corner_order(samples) or check_alignment(
        "boxes", map(_measure_boxes, matches_by_sample), len(samples), ADVICE
    )
    yield alignment
    is_aligned = not isinstance(alignment, Finding)
    matches = [match for group in matches_by_sample for match in group] if is_aligned else []
    if has_labels:
        yield _check_labels(samples, matches)
    if is_aligned:
        yield from _check_bounds(samples)
        yield from _check_spurious_boxes(matches)
        yield from _check_missing_boxes(registrations)


def _find_valid_boxes(sample: Sample) -> Array:
    """Return the indices of boxes with an area. Libraries mark a lost box by making it degenerate."""
    return np.flatnonzero((sample.boxes[:, 2:] - sample.boxes[:, :2] > 1e-3).all(axis=1))


def _match_boxes(registration: Registration) -> list[BoxMatch]:
    """Match boxes to objects, omitting any that may be on a partial object or a copy of the scene."""
    sample, scene, intact = registration.sample, registration.scene, registration.intact
    centres = registration.transform_points(scene.centres[:OBJECT_COUNT])
    half_sides = scene.radii[:OBJECT_COUNT, None] * np.linalg.norm(registration.matrix, axis=0)
    tight_boxes = np.hstack([centres - half_sides, centres + half_sides])
    tolerance = LARGE_ERROR * registration.pixel_size + registration.uncertainty
    # Rotating a stretched box enlarges its short side by a fraction of its long side.
    max_half_sides = MAX_ENLARGEMENT * half_sides.max(axis=1, keepdims=True) + tolerance
    fits = []
    for index in _find_valid_boxes(sample):
        low, high = sample.boxes[index].reshape(2, 2)
        centre = (low + high) / 2
        truncation = np.maximum(low - tight_boxes[:, :2], tight_boxes[:, 2:] - high).max(axis=1)
        is_clipped = (low < 1) | (high > sample.extent - 1)
        # An enlarged box that was clipped and then transformed again is off-centre, so an offset
        # alone never exceeds the tolerance.
        offset = np.minimum((abs(centre - centres) * ~is_clipped).max(axis=1), 0.99 * tolerance)
        is_near = ((low > centres - max_half_sides) & (high < centres + max_half_sides)).all(axis=1)
        distances = np.where(is_near, np.maximum(truncation, offset), np.inf)
        best = int(np.where(intact, distances, np.inf).argmin())
        if not (intact[best] and distances[best] <= tolerance):
            # A box in the padding may be on a reflected copy that is too thin to form a blob.
            may_be_copy = registration.is_in_padding(centre)
            may_be_copy |= not registration.is_near_inliers(centre[None])[0]
            if may_be_copy or (is_near & ~intact).any():
                continue
            best = int(np.linalg.norm(centres - centre, axis=1).argmin())
        fits.append((index, best, tight_boxes[best], float(distances[best])))
    all_boxed = len({best for _, best, _, error in fits if error <= tolerance}) >= intact.sum()
    return [BoxMatch(registration, *fit, all_boxed and fit[-1] > tolerance) for fit in fits]


def _measure_boxes(matches: Sequence[BoxMatch]) -> Measurement | None:
    if not (matches := [match for match in matches if not match.is_spurious]):
        return None
    registration = matches[0].registration
    match = matches[registration.select_representative([match.distance for match in matches])]
    rows = [match.evidence, ("nearest object", format_coordinates(match.tight_box))]
    return Measurement(registration, match.distance, rows)


def _check_corner_order(samples: Sequence[Sample]) -> Finding | None:
    for sample in samples:
        boxes = sample.boxes
        # Clipping only one corner of a box that is out of view also inverts it.
        is_inside = ((boxes > 0) & (boxes < np.tile(sample.extent, 2))).all(axis=1)
        if len(inverted := boxes[is_inside & (boxes[:, 2:] - boxes[:, :2] < -1).any(axis=1)]):
            message = (
                "A box is inverted, with x1 < x0 or y1 < y0. A flip must swap the two edges, and a "
                "box must be two corners, not a corner and a size."
            )
            rows = [("a box", format_coordinates(inverted[0]))]
            return build_finding("boxes_left_pixels", message, sample, "boxes", rows=rows)
    return None


def _check_labels(samples: Sequence[Sample], matches: Sequence[BoxMatch]) -> Result:
    advice = "A step that drops or reorders boxes must do the same to their labels."
    if unequal := [sample for sample in samples if len(sample.labels) != len(sample.boxes)]:
        message = (
            f"In {len(unequal)} of {len(samples)} draws, box and label counts differ. {advice}"
        )
        rows = [("boxes", str(len(unequal[0].boxes))), ("labels", written(unequal[0].labels))]
        return build_finding("labels_out_of_step", message, unequal[0], "boxes", rows=rows)
    checked, failures = set(), {}
    for match in matches:
        if match.distance <= LARGE_ERROR * match.registration.pixel_size:
            checked.add(sample := match.registration.sample)
            actual, expected = sample.labels[match.box_index], LABELS[match.object_index]
            if actual != expected:
                rows = [match.evidence, ("its label", f"{actual:g}"), ("expected", str(expected))]
                failures[sample] = rows
    if len(failures) >= MIN_FAILURES:
        sample, rows = next(iter(failures.items()))
        message = (
            f"In {len(failures)} of the {len(checked)} draws that could be judged, a box has "
            f"another object's label. {advice}"
        )
        return build_finding("labels_out_of_step", message, sample, "boxes", rows=rows)
    if failures or len(checked) < MIN_SAMPLES:
        return Inconclusive("labels", "one for each box, but too few could be matched to objects.")
    return Pass("labels", f"stayed with their boxes in {len(checked)} draws.")


def _check_bounds(samples: Sequence[Sample]) -> Iterator[Finding]:
    failures = []
    for sample in samples:
        boxes = sample.boxes[_find_valid_boxes(sample)]
        excess = np.maximum(-boxes[:, :2], boxes[:, 2:] - sample.extent).max(axis=1, initial=0)
        if (excess > 1.5).any():
            failures.append((sample, format_coordinates(boxes[excess.argmax()])))
    if len(failures) >= MIN_FAILURES:
        sample, box = failures[0]
        message = (
            f"In {len(failures)} of {len(samples)} draws, a box extends beyond the image. Clip "
            "boxes to the image, and drop those with too little area left."
        )
        rows = [("a box", box), ("image", "{} high, {} wide".format(*sample.shape))]
        yield build_finding("boxes_overhang", message, sample, "boxes", rows=rows)


def _check_spurious_boxes(matches: Sequence[BoxMatch]) -> Iterator[Finding]:
    failures = {
        match.registration.sample: match.evidence
        for match in matches
        if match.is_spurious and match.distance == np.inf and not len(match.registration.outliers)
    }
    if len(failures) >= MIN_FAILURES:
        sample, evidence = next(iter(failures.items()))
        message = (
            f"In {len(failures)} draws, there is a box where no object is. A crop may have clipped "
            "a lost object's box to zero area, and a later rotation given it an area again. Drop "
            "degenerate boxes straight after each crop."
        )
        yield build_finding("box_on_nothing", message, sample, "boxes", rows=[evidence])


def _check_missing_boxes(registrations: Sequence[Registration]) -> Iterator[Result]:
    if len(failures := list(filter(_has_unboxed_copy, registrations))) >= MIN_FAILURES:
        message = (
            f"In {len(failures)} draws, a second copy of an object is fully visible and has no box, "
            "so a detector is trained to miss it. Reflect or wrap padding does this. Fill with a "
            "constant, or give the copy a box."
        )
        yield build_finding("unboxed_twin", message, failures[0].sample, "boxes")
    dropped_count = sum(r.intact.sum() > len(_find_valid_boxes(r.sample)) for r in registrations)
    if dropped_count >= MIN_FAILURES:
        yield Inconclusive(
            "dropped boxes",
            f"in {dropped_count} draws, a fully visible object lost its box. That is correct only "
            "if you drop small boxes on purpose.",
        )


def _has_unboxed_copy(registration: Registration) -> bool:
    blobs, outliers, boxes = registration.blobs, registration.outliers, registration.sample.boxes
    radii = np.sqrt(blobs.areas[outliers] / np.pi) / registration.scale
    radius_errors = abs(radii[:, None] / registration.scene.radii[:OBJECT_COUNT] - 1).min(axis=1)
    is_copy = (radius_errors < 0.1) & (blobs.ellipticities[outliers] > MIN_INTACT_ELLIPTICITY)
    centres = blobs.centres[outliers[is_copy]][:, None]
    is_boxed = ((centres > boxes[:, :2]) & (centres < boxes[:, 2:])).all(axis=2).any(axis=1)
    return registration.is_affine and registration.has_copy and not is_boxed.all()
