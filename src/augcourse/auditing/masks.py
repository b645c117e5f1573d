"""Checks of segmentation masks."""

from collections.abc import Iterator, Sequence

import numpy as np

from augcourse.arrays import IGNORE
from augcourse.auditing.alignment import Measurement, check_alignment
from augcourse.auditing.panels import build_finding
from augcourse.auditing.registration import Registration
from augcourse.auditing.report import MIN_SAMPLES, Finding, Inconclusive, Pass, Result
from augcourse.auditing.scenes import MASK_CLASSES, OBJECT_COUNT
from augcourse.auditing.wrapper import Sample
from augcourse.execution.wording import written

VALID_VALUES = np.array([0, *MASK_CLASSES, IGNORE])
ADVICE = "Transform the mask with the image's random parameters, and skip colour transforms for it."


def check_masks(
    samples: Sequence[Sample], registrations: Sequence[Registration]
) -> Iterator[Result]:
    """Check that masks keep their class IDs, follow their pixels and are padded with `IGNORE`.

    Args:
        samples: The wrapper's outputs.
        registrations: The transforms of those samples that could be registered.

    Yields:
        The results for class IDs and for alignment, then any for the padding of aligned masks.
    """
    yield (class_result := _check_classes(samples))
    if failures := [sample for sample in samples if sample.mask.shape != sample.shape]:
        message = (
            f"In {len(failures)} of {len(samples)} draws, mask and image differ in size. {ADVICE}"
        )
        rows = [("image", str(failures[0].shape)), ("mask", str(failures[0].mask.shape))]
        yield build_finding("mask_left_pixels", message, failures[0], "mask", rows=rows)
        return
    # If class IDs were altered, an object cannot be located by its own ID.
    any_class = isinstance(class_result, Finding)
    measurements = (_measure_mask(registration, any_class) for registration in registrations)
    yield (result := check_alignment("mask", measurements, len(samples), ADVICE))
    count = sum(map(_is_padded_with_class, registrations)) if isinstance(result, Pass) else 0
    if count >= MIN_SAMPLES / 2:
        yield Inconclusive(
            "mask fill",
            f"in {count} draws, new border pixels got a class and not the ignore value, {IGNORE}. "
            "That is correct only if you intend the model to learn them as that class.",
        )


def _check_classes(samples: Sequence[Sample]) -> Result:
    invalid = {sample: np.setdiff1d(sample.mask, VALID_VALUES) for sample in samples}
    if not (failures := [sample for sample in samples if len(invalid[sample])]):
        return Pass("mask classes", f"no new class appeared in {len(samples)} draws.")
    message = (
        f"In {len(failures)} of {len(samples)} draws, the mask has classes that its input did not. "
        "Resample a mask by nearest neighbour, skip blurs and colour transforms for it, and fill "
        f"it with {IGNORE} and not with the image's colour."
    )
    rows = [("input", written(VALID_VALUES[:-1])), ("new", written(invalid[failures[0]][:8]))]
    return build_finding("mask_blended", message, failures[0], "mask", rows=rows)


def _measure_mask(registration: Registration, any_class: bool) -> Measurement | None:
    """Measure the offset between intact objects and the centroids of their mask pixels."""
    scene, matrix = registration.scene, registration.matrix
    if not len(objects := np.flatnonzero(registration.intact)):
        return None
    centres, distances = registration.transform_points(scene.centres[:OBJECT_COUNT]), []
    for index in objects:
        # Search only nearby: reflect padding may correctly hold more of the same class.
        radius = 1.35 * scene.radii[index]
        half_sides = radius * np.linalg.norm(matrix, axis=0) + registration.uncertainty
        left, top = np.maximum(centres[index] - half_sides, 0).astype(int)
        right, bottom = np.ceil(centres[index] + half_sides).astype(int)
        window = registration.sample.mask[top:bottom, left:right]
        selected = (window > 0) & (window != IGNORE) if any_class else window == MASK_CLASSES[index]
        offsets = np.argwhere(selected)[:, ::-1] + (left + 0.5, top + 0.5) - centres[index]
        if registration.is_affine:
            offsets = offsets[np.linalg.norm(offsets @ np.linalg.inv(matrix), axis=1) < radius]
        is_missing = len(offsets) < 0.5 * np.pi * (scene.radii[index] * registration.scale) ** 2
        distances.append(np.inf if is_missing else float(abs(offsets.mean(axis=0)).max()))
    representative = registration.select_representative(distances)
    distance, index = distances[representative], objects[representative]
    expected = "class {}, at x={:.0f}, y={:.0f}".format(MASK_CLASSES[index], *centres[index])
    actual = "mostly another class" if np.isinf(distance) else f"that class, {distance:.1f} px off"
    return Measurement(registration, distance, [("an object", expected), ("mask there", actual)])


def _is_padded_with_class(registration: Registration) -> bool:
    mask = registration.sample.mask[::4, ::4]
    points = np.moveaxis(np.indices(mask.shape)[::-1], 0, -1) * 4 + 0.5
    padding = mask[registration.is_in_padding(points, margin=2)]
    is_constant_fill = registration.is_affine and not len(registration.outliers)
    return is_constant_fill and len(padding) > 8 and IGNORE not in padding
