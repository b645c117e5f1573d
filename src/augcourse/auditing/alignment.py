"""Aggregating the distances between labels and their pixels, over many samples, into one result."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from augcourse.auditing.panels import build_finding
from augcourse.auditing.registration import Registration
from augcourse.auditing.report import MIN_SAMPLES, Inconclusive, Pass, Result
from augcourse.text import Rows

# Errors are in units of `Registration.pixel_size`. A large one is a fault once it is repeated.
LARGE_ERROR, MIN_FAILURES = 3.0, 2
# Libraries' conventions differ by half a pixel per step, so a smaller error must be systematic.
MIN_SMALL_ERRORS = 5
# Nearest-neighbour sampling in OpenCV and PyTorch shifts a mask by up to half a pixel per step.
TOLERANCES = {"boxes": 0.85, "keypoints": 0.85, "mask": 1.4}

OFF_BY_ONE_ADVICE = {
    "boxes": "An off-by-one error usually comes from a formula for pixel indices, such as "
    "W - 1 - x, used on edge coordinates, where a flip is W - x.",
    "keypoints": "These keypoints are in edge coordinates, where a flip is W - x. If the "
    "pipeline works in pixel indices (W - 1 - x), as torchvision and Albumentations do, subtract "
    "0.5 in the wrapper and add it back after.",
    "mask": "Check that the mask is sampled at the same coordinates as the image.",
}


@dataclass(frozen=True, eq=False)
class Measurement:
    """The distance between one sample's labels and their pixels.

    Attributes:
        registration: The sample and its transform.
        distance: In output pixels. It may be infinite.
        rows: The evidence to show if this sample illustrates a finding.
    """

    registration: Registration
    distance: float
    rows: Rows

    @property
    def error(self) -> float:
        """The distance beyond the registration's uncertainty, in units of its pixel size."""
        return (self.distance - self.registration.uncertainty) / self.registration.pixel_size


def check_alignment(
    part: str, results: Iterable[Measurement | None], total: int, advice: str
) -> Result:
    """Decide whether one kind of label stayed aligned with the pixels.

    Args:
        part: "boxes", "mask" or "keypoints".
        results: A measurement for each registered sample, or None where there was nothing to measure.
        total: The number of samples, registered or not.
        advice: What to tell the user about large errors.

    Returns:
        The finding `<part>_left_pixels` for repeated large errors or a systematic small one.
        Otherwise a pass, unless there are unexplained errors or too few measurements.
    """
    measurements = list(filter(None, results))
    count, tolerance = len(measurements), TOLERANCES[part]
    large = [m for m in measurements if m.error > LARGE_ERROR]
    small = [m for m in measurements if m.error > tolerance and m.registration.is_affine]
    systematic = _find_systematic_errors(measurements, tolerance)
    scope = f"of the {count} draws that could be judged"
    amount = f"by about {np.median([m.distance for m in systematic or small] or 0):.1f} px"
    if len(large) >= MIN_FAILURES:
        failures, problem = large, "did not move with the pixels."
    elif systematic:
        failures, problem = systematic, f"missed the pixels {amount}."
        advice = OFF_BY_ONE_ADVICE[part]
    elif large:
        return Inconclusive(part, f"a large error in one {scope}: too few to tell. Raise `draws=`.")
    elif len(small) >= MIN_SMALL_ERRORS:
        return Inconclusive(
            part,
            f"off {amount} in {len(small)} {scope}. That may be an off-by-one error, or the "
            "library's own rounding. Audit each geometric step alone to tell.",
        )
    elif count < MIN_SAMPLES:
        return Inconclusive(
            part,
            f"only {count} of {total} draws could be judged. The others kept no whole "
            "object, or too little of the scene to locate it. Try another `size=`, or audit "
            "without the strongest crop, downscaling or warp.",
        )
    else:
        return Pass(part, f"aligned with the pixels in {count} draws judged, of {total}.")
    unflipped = {m for m in measurements if not m.registration.is_flipped}
    if len(failures) >= MIN_SMALL_ERRORS and unflipped and unflipped.isdisjoint(failures):
        problem += " Every one of those was flipped, so look at the flip."
    median = sorted(failures, key=lambda m: m.error)[len(failures) // 2]
    message = f"In {len(failures)} {scope}, the {part} {problem} {advice}"
    sample = median.registration.sample
    return build_finding(f"{part}_left_pixels", message, sample, part, rows=median.rows)


def _find_systematic_errors(measurements: list[Measurement], tolerance: float) -> list[Measurement]:
    """Return errors that are similar in most samples of one orientation, as a wrong formula's are.

    An asymmetric blur also displaces pixels, but by a different amount in each sample.
    """
    by_orientation = defaultdict(list)
    for measurement in measurements:
        registration = measurement.registration
        if registration.is_affine and measurement.error < np.inf:
            signs = np.sign((2 * registration.matrix / registration.scale).round()).ravel()
            orientation = tuple(signs) if registration.is_axis_aligned else registration.is_flipped
            by_orientation[orientation].append(measurement)
    systematic = []
    for group in by_orientation.values():
        median = np.median([m.error for m in group])
        similar = [m for m in group if 0.8 * median < m.error < 1.2 * median]
        # At an oblique angle, a library's rounding of the pivot and the canvas can reach one pixel.
        threshold = tolerance if group[0].registration.is_axis_aligned else 2 * tolerance
        if median > threshold and len(similar) >= max(MIN_SMALL_ERRORS, 0.75 * len(group)):
            systematic += similar
    return systematic
