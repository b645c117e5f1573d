"""The entry point of an audit: validates the options, calls the wrapper and runs the checks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import Any

import numpy as np

from augcourse.auditing import randomness
from augcourse.auditing.boxes import check_boxes
from augcourse.auditing.keypoints import Pairs, check_keypoints
from augcourse.auditing.masks import check_masks
from augcourse.auditing.panels import build_comparison
from augcourse.auditing.registration import register_sample
from augcourse.auditing.report import Finding, Inconclusive, Pass, Report, Result
from augcourse.auditing.scenes import DEFAULT_SIZE, Batch, generate_grating, generate_scene
from augcourse.auditing.values import check_values
from augcourse.auditing.wrapper import Trial, Wrapper
from augcourse.errors import CourseError
from augcourse.execution.wording import format_error_location

BATCH_SIZE = 4
MIN_BATCHES = 15
# Identical calls before randomness is reported as frozen. A step applied with probability 1/25 is
# missed 5 times in a million.
MAX_IDENTICAL_CALLS = 300
# If this many initial calls all raise, the wrapper is not called again.
MAX_FAILED_CALLS = 3
OPTION_RANGES = {"size": (16, 1024), "draws": (20, 1000), "points": (1, 200)}


def audit(
    transform: Callable[..., Any],
    *,
    dtype: str = "float32",
    size: int | tuple[int, int] = DEFAULT_SIZE,
    random: bool = True,
    pairs: Pairs | None = None,
    points: int = 17,
    draws: int = 60,
    seed: int = 0,
) -> Report:
    """Look for faults in a pipeline, through a wrapper that takes and returns NumPy arrays.

    The wrapper's parameter names say what it handles: `image` (H, W, 3), `boxes` (N, 4), `labels`
    (N,), `mask` (H, W) and `keypoints` (K, 2), or `images` and `masks` for a batch. It returns the
    same values in the same order. It may also take `rng`, `seed` or `key`, which it does not return.

    Boxes are (x0, y0, x1, y1) and keypoints (x, y), in both input and output. Both are in pixels, in
    edge coordinates: the image spans (0, 0) to (W, H), and the centre of its top-left pixel is
    (0.5, 0.5). For a library whose keypoints are pixel indices, subtract 0.5 and add it back after.
    A mask holds `uint8` class IDs, and may be returned with 255 for pixels to ignore.

    The audit does not detect swapped colour channels, or steps that a shared seed correlates.

    Args:
        transform: The wrapper.
        dtype: "float32" for input images in 0..1, or "uint8" for 0..255.
        size: The side, or (height, width), of the input images: 16 to 1024 pixels, with an aspect
            ratio of at most 4. Make it larger than a fixed crop.
        random: False for an evaluation pipeline, which must be deterministic.
        pairs: Row indices of left and right keypoints, such as `[(1, 2), (3, 4)]`.
        points: The number of input keypoints, 1 to 200.
        draws: The number of scenes to run, 20 to 1000. Raise it for steps with a low probability.
        seed: Seeds the scenes, and what the wrapper receives as `rng`, `seed` or `key`.

    Returns:
        A `Report` with `passed`, `findings`, `unjudged` and `sound`. Read `unjudged` ("Could not
        judge") even when it passes. An exception in the wrapper is reported as the finding `raised`.

    Raises:
        CourseError: If an option, the wrapper's signature or its return value is invalid.
    """
    height, width = shape = _parse_options(dtype, size, pairs, points, draws)
    wrapper, rng = Wrapper(transform, dtype), np.random.default_rng(seed)
    scenes = tuple(generate_scene(rng, shape, points) for _ in range(BATCH_SIZE))
    periods = (max(48, width / 2.5), max(16, width / 8))
    gratings = [replace(scenes[0], image=generate_grating(shape, period)) for period in periods]
    batches: list[Batch] = [(scene,) for scene in scenes]
    grating_batches = [(grating,) * (BATCH_SIZE if wrapper.batched else 1) for grating in gratings]
    if wrapper.batched:
        # Copies show whether each image is augmented independently, and a mixed batch whether
        # labels stay with their image.
        batches = [batches[0] * BATCH_SIZE, batches[1] * BATCH_SIZE, scenes]
        draws = max(MIN_BATCHES, draws // 3)

    def run_trials(inputs: Sequence[Batch], count: int) -> Iterator[Trial]:
        for batch in islice(cycle(inputs), max(0, count)):
            yield wrapper.run_trial(batch, int(rng.integers(2**31)))

    trials = list(run_trials(batches, MAX_FAILED_CALLS))
    if _drop_failed(trials):
        trials += run_trials(batches, draws - MAX_FAILED_CALLS)
        scene_trials = _drop_failed(trials)
        grating_trials = list(run_trials(grating_batches, draws))
        trials += grating_trials
        if random and not randomness.find_differing_trials(_drop_failed(trials)):
            # Mixing leaves a batch of copies unchanged, so continue with the mixed batch.
            baseline = max(scene_trials, key=lambda trial: len(set(trial.scenes)))
            for trial in run_trials([baseline.scenes], MAX_IDENTICAL_CALLS - len(trials)):
                if trial.samples and randomness.find_differing_trials([baseline, trial]):
                    trials.append(trial)
                    break
                # Share the baseline's samples, so that hundreds of equal images are not retained.
                trials.append(replace(trial, samples=trial.samples and baseline.samples))
        results = [
            randomness.check_determinism(_drop_failed(trials), random),
            *_check_scenes(wrapper, scene_trials, pairs, random),
            check_values([sample for trial in grating_trials for sample in trial.samples]),
        ]
        panels = build_comparison(scene_trials[0].samples[0], *wrapper.parts)
    else:
        results, panels = [Inconclusive("everything else", "no call returned.")], []
    results[:0] = _check_side_effects(trials)
    return Report(
        f"{len(trials)} calls with {', '.join(wrapper.names)}; {dtype}, {height} high, {width} wide.",
        tuple(result for result in results if isinstance(result, Finding)),
        tuple(result for result in results if isinstance(result, Inconclusive)),
        tuple(result for result in results if isinstance(result, Pass)),
        panels,
    )


def _parse_options(dtype: str, size: Any, pairs: Any, points: int, draws: int) -> tuple[int, int]:
    """Validate the options of `audit`, and return `size` as (height, width)."""
    if dtype not in ("float32", "uint8"):
        raise CourseError(f'`dtype` must be "float32" or "uint8", got {dtype!r}.')
    sides = tuple(size) if isinstance(size, tuple | list) else (size, size)
    if len(sides) != 2:
        raise CourseError(f"`size` must be an integer or (height, width), got {size!r}.")
    for name, value in (*(("size", side) for side in sides), ("draws", draws), ("points", points)):
        low, high = OPTION_RANGES[name]
        if not (isinstance(value, int | np.integer) and low <= value <= high):
            raise CourseError(f"`{name}` must be an integer from {low} to {high}, got {value!r}.")
    if max(sides) > 4 * min(sides):
        raise CourseError(f"`size` must have an aspect ratio of at most 4, got {size!r}.")
    for pair in () if pairs is None else pairs:
        is_integer_pair = np.shape(pair) == (2,) and np.asarray(pair).dtype.kind in "iu"
        if not (is_integer_pair and all(index in range(points) for index in pair)):
            raise CourseError(
                f"Each of `pairs` must be two row indices of the {points} keypoints, such as "
                f"(1, 2), got {pair!r}. `points=` sets the number of keypoints."
            )
    return sides


def _drop_failed(trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.samples]


def _check_side_effects(trials: Sequence[Trial]) -> Iterator[Result]:
    """Report exceptions, modified arguments and warnings."""
    if errors := [trial.outcome.error for trial in trials if trial.outcome.error]:
        advice = " If the pipeline needs other images, pass `size=` or `dtype=`."
        yield Finding(
            "raised",
            f"{len(errors)} of {len(trials)} calls raised an error."
            + (advice if len(errors) == len(trials) else ""),
            [(errors[0]["type"], errors[0]["message"]), *format_error_location(errors[0])],
        )
    if modified := sorted({name for trial in trials for name in trial.outcome.changed}):
        yield Finding(
            "input_changed",
            f"The pipeline modified its input {' and '.join(f'`{name}`' for name in modified)} in "
            "place. A dataset held in memory would be altered further in each epoch. Work on a copy.",
        )
    elif _drop_failed(trials):
        yield Pass("inputs", "not modified.")
    if warnings := [text for trial in trials for text in trial.outcome.warnings]:
        yield Inconclusive("a warning", warnings[0])


def _check_scenes(
    wrapper: Wrapper, trials: list[Trial], pairs: Pairs | None, random: bool
) -> Iterator[Result]:
    """Run the checks that need to know where each scene's pixels moved."""
    samples = [sample for trial in trials for sample in trial.samples]
    registrations = list(filter(None, map(register_sample, samples)))
    if random and randomness.find_differing_trials(trials):
        yield from randomness.check_frozen_geometry(registrations)
        if wrapper.batched:
            yield randomness.check_batch_independence(trials, registrations)
    if "boxes" in wrapper.parts:
        yield from check_boxes(samples, registrations, has_labels="labels" in wrapper.parts)
    if "mask" in wrapper.parts:
        yield from check_masks(samples, registrations)
    if "keypoints" in wrapper.parts:
        yield from check_keypoints(samples, registrations, pairs)
