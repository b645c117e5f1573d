"""Checks of pixel values, from a pipeline's output for sinusoidal gratings.

These need no registration. Integer overflow puts discontinuities into a grating, and clipping
flattens its peaks or troughs.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from augcourse.arrays import Array
from augcourse.auditing.panels import build_finding
from augcourse.auditing.report import Inconclusive, Pass, Result
from augcourse.auditing.wrapper import Sample

MIN_FAILURES = 3
# The fraction of the intensity range that a typical sample may lose. A brightness factor of 1.5,
# the largest in common use, loses 1/3.
MAX_CLIPPED_FRACTION = 0.36
MIN_SIDE = 16
# The output distance from black to white. An extra division by 255 leaves 0.004, and standardising
# makes that about 0.017. Even a contrast factor of 0.1 leaves 0.1.
MIN_DYNAMIC_RANGE = 0.04

# Each sample's intensity profiles: its rows or columns, as an array of shape (P, L) in 0..1.
Profiles = dict[Sample, Array]


def check_values(samples: Sequence[Sample]) -> Result:
    """Check for non-finite, clipped, compressed and overflowed pixel values.

    Args:
        samples: The wrapper's outputs for gratings.

    Returns:
        The first finding in that order. Otherwise a pass, unless the evidence is insufficient.
    """
    if failures := [sample for sample in samples if not np.isfinite(sample.image).all()]:
        message = (
            f"In {len(failures)} of {len(samples)} draws, the image holds NaN or infinity. Look for "
            "a power or logarithm of a negative value, or a division by zero."
        )
        return build_finding("values_not_finite", message, failures[0])
    profiles = {s: _extract_profiles(s.image) for s in samples if min(s.shape) >= MIN_SIDE}
    if len(profiles) < 2 * MIN_FAILURES:
        return Inconclusive("values", "too few or too small outputs to show overflow or clipping.")
    checks = (_check_binarisation, _check_dynamic_range, _check_clipping, _check_overflow)
    results = (result for check in checks for result in check(profiles))
    return next(results, Pass("values", f"no overflow or heavy clipping in {len(profiles)} draws."))


def _extract_profiles(image: Array) -> Array:
    """Return one channel's rows or columns, whichever vary more, normalised to 0..1."""
    channel = max(image.transpose(2, 0, 1), key=np.ptp)
    channel = (channel - channel.min()) / (np.ptp(channel) or 1)
    return max(channel[::2], channel.T[::2], key=lambda lines: abs(np.diff(lines)).mean())


def _find_runs(values: Array) -> tuple[Array, Array, Array]:
    """Return the row, start and end of each run of equal values that touches no end of its row."""
    rows, columns = np.nonzero(np.diff(values))
    same_row = rows[1:] == rows[:-1]
    return rows[1:][same_row], columns[:-1][same_row] + 1, columns[1:][same_row] + 1


def _check_overflow(profiles: Profiles) -> Iterator[Result]:
    sawtooth = [sample for sample, lines in profiles.items() if _has_sawtooth(lines)]
    noisy = [sample for sample, lines in profiles.items() if _has_overflow_noise(lines)]
    if len(sawtooth) >= MIN_FAILURES or len(noisy) > len(profiles) / 4:
        failures = sawtooth if len(sawtooth) >= MIN_FAILURES else noisy
        message = (
            f"In {len(failures)} of {len(profiles)} draws of a smooth grey pattern, values "
            "overflowed and wrapped around to the other end of the range, as 240 + 30 gives 14 in "
            "`uint8`. Compute in floats, and clip before converting back."
        )
        yield build_finding("values_wrapped", message, failures[0])
    elif sawtooth:
        message = "they seem to overflow, but too rarely to tell. Raise `draws=`."
        yield Inconclusive("values", message)


def _has_sawtooth(lines: Array) -> bool:
    """Test whether the intensity rises, jumps across the whole range, and continues to rise.

    After the discontinuity of solarising it falls, and beyond the edge of a fill it is constant.
    """
    slopes = np.diff(lines)
    rows, starts, ends = _find_runs(np.sign(slopes))
    jumps = lines[rows, ends] - lines[rows, starts]

    def count_steps(min_size: float) -> Array:
        counts = np.pad(np.cumsum(abs(slopes) > min_size, axis=1), ((0, 0), (1, 0)))
        return counts[rows, ends] - counts[rows, starts]

    is_edge = (count_steps(0.27) > 0) & (starts >= 4) & (ends < slopes.shape[1] - 4)
    # Resampling leaves one small step at each end of a discontinuity. More indicate a gradient.
    steep = is_edge & (abs(jumps) > 0.7) & (ends - starts - count_steps(0.08) <= 2)
    rows, starts, ends, signs = rows[steep], starts[steep], ends[steep], np.sign(jumps[steep])
    # The slope is similar on both sides, whereas after a trough it starts from zero.
    before, after = abs(slopes[rows, starts - 1]), abs(slopes[rows, ends])
    is_wrap = np.minimum(before, after) > 0.4 * np.maximum(before, after)
    # Sharpening and cubic resampling overshoot beside any edge, so skip the nearest pixel.
    offsets = np.arange(1, 4)
    for columns in (starts[:, None] - 1 - offsets, ends[:, None] + offsets):
        rises = -signs[:, None] * slopes[rows[:, None], columns]
        is_wrap &= ((rises >= 0) & (rises < 0.15)).all(axis=1) & (rises[:, 1:].sum(axis=1) > 0.003)
    # The seam of a pasted patch has a few such edges, among edges of every height.
    return bool(is_wrap.sum() >= max(8, 0.4 * is_edge.sum()))


def _has_overflow_noise(lines: Array) -> bool:
    """Test for impulses at only the extreme intensities, unlike those of salt-and-pepper noise."""
    jumps = abs(np.diff(lines))
    impulses = np.minimum(jumps[:, 1:], jumps[:, :-1])
    full_rate, half_rate = (impulses > 0.7).mean(), ((impulses > 0.35) & (impulses < 0.6)).mean()
    if full_rate < 0.01 or half_rate > 0.1 * full_rate:
        return False
    # Apart from the noise itself, an overflow spans the whole range. Solarised noise spans less.
    return bool(np.median(jumps[jumps > 0.7]) + 1.5 * np.median(jumps) > 0.95)


def _estimate_clipped_fraction(lines: Array) -> float:
    """Estimate the largest fraction of the input range that maps to one value, ignoring fills."""
    levels = (lines * 1000).round().astype(int)
    rows, starts, ends = _find_runs(levels)
    level = levels[rows, starts]
    jumps = np.maximum(abs(levels[rows, starts - 1] - level), abs(levels[rows, ends] - level))
    is_smooth = jumps < 400
    histogram = np.bincount(level[is_smooth], (ends - starts)[is_smooth], 1)
    if histogram.sum() < 0.1 * lines.size:
        return 0
    # Convert a fraction of pixels to a fraction of the range: a sinusoid is densest at its extremes.
    return float(1 - np.cos(np.pi * histogram.max() / histogram.sum())) / 2


def _check_binarisation(profiles: Profiles) -> Iterator[Result]:
    failures = [s for s, p in profiles.items() if ((p > 0.02) & (p < 0.98)).mean() < 0.04]
    if len(failures) >= max(MIN_FAILURES, len(profiles) / 4):
        message = (
            f"In {len(failures)} of {len(profiles)} draws, a smooth grey pattern lost almost all its "
            "intermediate values. Some step expects another range than it gets, such as 0..1 for "
            '0..255. The audit passes floats in 0..1, or 0..255 with `dtype="uint8"`.'
        )
        yield build_finding("values_clipped", message, failures[0])


def _check_dynamic_range(profiles: Profiles) -> Iterator[Result]:
    # Per channel, since standardising gives each channel a different offset.
    ranges = {sample: np.ptp(sample.image, axis=(0, 1)).max() for sample in profiles}
    failures = [sample for sample in profiles if ranges[sample] < MIN_DYNAMIC_RANGE]
    # A random contrast factor may occasionally be near 0. Erasing, when applied, hides the fault.
    if len(failures) >= max(MIN_FAILURES, len(profiles) / 3):
        message = (
            f"In {len(failures)} of {len(profiles)} draws, black and white are only about "
            f"{np.median([ranges[sample] for sample in failures]):.2g} apart. Look for a division by "
            "255 of values that are already in 0..1. Albumentations' `Normalize` makes one unless "
            '`max_pixel_value=1`. If your images are 0..255, pass `dtype="uint8"`.'
        )
        yield build_finding("values_squashed", message, failures[0])


def _check_clipping(profiles: Profiles) -> Iterator[Result]:
    fractions = {sample: _estimate_clipped_fraction(lines) for sample, lines in profiles.items()}
    failures = [sample for sample in profiles if fractions[sample] > MAX_CLIPPED_FRACTION]
    # After cropping or resizing, only one of the gratings' periods may be measurable.
    scenes = {sample.scene for sample in profiles}
    by_grating = [[s in failures for s in profiles if s.scene is scene] for scene in scenes]
    is_usual = any(len(flags) >= MIN_FAILURES and np.mean(flags) >= 0.7 for flags in by_grating)
    # A step that clips only some standardised samples leaves those without negative values.
    is_standardised = sum(sample.image.min() < -0.8 for sample in profiles) >= MIN_FAILURES
    if is_usual or (is_standardised and sum(s.image.min() >= 0 for s in failures) >= MIN_FAILURES):
        message = (
            f"In {len(failures)} of {len(profiles)} draws of a smooth grey pattern, about "
            f"{np.median([fractions[sample] for sample in failures]):.0%} of the intensity range was "
            "clipped to one value. That is more than a brightness change loses. Look for a step that "
            "clips to 0..1 after standardising, which should come last."
        )
        yield build_finding("values_clipped", message, failures[0])
