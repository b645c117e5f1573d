"""Checks that outputs vary, between calls and within a batch."""

from collections.abc import Iterator, Sequence

import numpy as np

from augcourse.arrays import Array
from augcourse.auditing.panels import build_gallery
from augcourse.auditing.registration import Registration
from augcourse.auditing.report import MIN_SAMPLES, Finding, Inconclusive, Pass, Result
from augcourse.auditing.scenes import Batch
from augcourse.auditing.wrapper import Trial

# Two estimates of an augmentation parameter are equal within its tolerance, and different beyond
# five times its tolerance.
GEOMETRIC_TOLERANCES = {"flip": 0.1, "rotation": 0.006, "zoom": 0.006, "crop or translation": 0.004}
TOLERANCES = {**GEOMETRIC_TOLERANCES, "colour change": 0.002}
MIN_BATCHES = 6

CONSTANT_MESSAGE = "the same input always gave the same image, so every epoch would be the same."
IDENTITY_MESSAGE = (
    "nothing changed: every output image equals its input. torchvision passes NumPy arrays through "
    "unchanged, so give it a (C, H, W) tensor. Or a step may never be applied."
)


def _are_equal(first: Array, second: Array) -> bool:
    """Compare images, allowing for rounding such as blending an image with itself causes."""
    tolerance = 1.5 / 255 * np.fmax.reduce(abs(first), axis=None, initial=0)
    return first.shape == second.shape and np.allclose(
        first, second, rtol=0, atol=tolerance, equal_nan=True
    )


def find_differing_trials(trials: Sequence[Trial]) -> list[Trial]:
    """Find two trials that gave different images for the same input.

    Args:
        trials: Trials that did not raise.

    Returns:
        The first such pair in call order, or an empty list.
    """
    first_by_input: dict[Batch, Trial] = {}
    for trial in trials:
        first = first_by_input.setdefault(trial.scenes, trial)
        pairs = zip(first.samples, trial.samples, strict=True)
        if not all(a is b or _are_equal(a.image, b.image) for a, b in pairs):
            return [first, trial]
    return []


def check_determinism(trials: Sequence[Trial], expect_random: bool) -> Result:
    """Check that repeated calls differ for a training pipeline, and agree for an evaluation one.

    Args:
        trials: Trials that did not raise. Must not be empty.
        expect_random: Whether the same input should give different images.

    Returns:
        A pass, or the finding `frozen_randomness` or `unwanted_randomness`.
    """
    differing = find_differing_trials(trials)
    if expect_random and not differing:
        repeats = [trial.samples[0] for trial in trials if trial.scenes == trials[0].scenes]
        samples = (sample for trial in trials for sample in trial.samples)
        is_noop = all(_are_equal(s.image, s.scene.image[:: s.stride, :: s.stride]) for s in samples)
        return Finding(
            "frozen_randomness",
            f"In {len(trials)} calls, {IDENTITY_MESSAGE if is_noop else CONSTANT_MESSAGE} Look for "
            "a seed or key that is reset on each call, a cache after the random step, or a layer "
            "that is not in training mode. If the pipeline is for evaluation, pass `random=False`.",
            panels=build_gallery(repeats, "call"),
        )
    if differing and not expect_random:
        return Finding(
            "unwanted_randomness",
            "The same input gave different images, so a score measured through this pipeline "
            "changes from run to run. Leave the random steps out of evaluation.",
            panels=build_gallery([trial.samples[0] for trial in differing], "call"),
        )
    outputs = "different images" if expect_random else "one image"
    return Pass("randomness", f"the same input gave {outputs}.")


def check_frozen_geometry(registrations: Sequence[Registration]) -> Iterator[Inconclusive]:
    """Look for a constant geometric transform, which random colour or noise would hide.

    Args:
        registrations: The transforms of the samples that could be registered.

    Yields:
        One result if all samples have the same geometry, and it flips, rotates or is off-centre.
    """
    if len(registrations) < MIN_SAMPLES or not all(r.is_affine for r in registrations):
        return
    values = _stack_parameters(registrations)
    if any(np.ptp(values[name], axis=0).max() > TOLERANCES[name] for name in GEOMETRIC_TOLERANCES):
        return
    applied = [name for name in GEOMETRIC_TOLERANCES if values[name].max() > 5 * TOLERANCES[name]]
    # Resizing and a centre crop are usually meant to be deterministic.
    if frozen := [name for name in applied if name != "zoom"]:
        yield Inconclusive(
            "geometry",
            f"every draw had the same {' and '.join(frozen)}. If that step is meant to be random, "
            "its seed or key is frozen.",
        )


def check_batch_independence(trials: list[Trial], registrations: list[Registration]) -> Result:
    """Check that the images of a batch are augmented independently.

    Args:
        trials: Trials that did not raise. Only batches of copies of one scene are used.
        registrations: The transforms of those of their samples that could be registered.

    Returns:
        A pass or the finding `batch_wide_randomness`, unless too few batches differ.
    """
    trials = [trial for trial in trials if len(set(trial.scenes)) == 1]
    if len(trials) < MIN_BATCHES or not (differing := find_differing_trials(trials)):
        return Inconclusive("batches", "too few differed to tell whether images are independent.")
    all_equal = all(_are_equal(t.samples[0].image, s.image) for t in trials for s in t.samples)
    if shared := "parameters" if all_equal else _find_shared_parameter(trials, registrations):
        return Finding(
            "batch_wide_randomness",
            f"In each of {len(trials)} batches, every image got the same {shared}, which changed "
            "only between batches. A batch then has less variety than it could. Sample for each "
            "image: loop over the batch, or split the key and use `jax.vmap`.",
            panels=build_gallery(differing[1].samples, "image"),
        )
    return Pass("batches", "copies of one image in a batch gave different outputs.")


def _find_shared_parameter(trials: list[Trial], registrations: list[Registration]) -> str | None:
    """Name a parameter that is sampled once per batch, which per-image steps would hide."""
    groups = ([r for r in registrations if r.sample in trial.samples] for trial in trials)
    batches = [_stack_parameters(group) for group in groups if len(group) >= 3]
    if len(batches) < MIN_BATCHES:
        return None
    for name, tolerance in TOLERANCES.items():
        range_within = max(np.ptp(batch[name], axis=0).max() for batch in batches)
        range_between = np.ptp([batch[name][0] for batch in batches], axis=0).max()
        if range_within < tolerance and range_between > 5 * tolerance:
            return name
    return None


def _stack_parameters(registrations: Sequence[Registration]) -> dict[str, Array]:
    """Return the estimates of each parameter, with one row for each registration."""
    estimates = list(map(_estimate_parameters, registrations))
    return {name: np.array([estimate[name] for estimate in estimates]) for name in TOLERANCES}


def _estimate_parameters(registration: Registration) -> dict[str, list[float]]:
    """Estimate parameters such that a flip changes only "flip", and the output size none."""
    sample, input_extent = registration.sample, registration.scene.extent
    matrix = registration.matrix * input_extent[:, None] / sample.extent
    centre = (input_extent / 2 @ registration.matrix + registration.offset) / sample.extent - 0.5
    x, y = (registration.blobs.centres[registration.inliers] / sample.stride).astype(int).T
    return {
        "flip": [float(registration.is_flipped)],
        "rotation": [np.arctan2(abs(matrix[0, 1]), abs(matrix[0, 0]))],
        "zoom": [np.log(abs(np.linalg.det(matrix))) / 2],
        "crop or translation": list(abs(centre)),
        "colour change": list(np.median(sample.image[y, x], axis=0)),
    }
