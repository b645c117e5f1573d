"""The compute budget of a lesson's experiments."""

import os

SCALES = ("trial", "cpu", "gpu")
SCALE_VARIABLE = "AUGCOURSE_SCALE"


def scale(default: str) -> str:
    """Resolve the scale at which a lesson runs its experiments.

    Args:
        default: The scale to use unless the environment overrides it: "trial" for a smoke test,
            "cpu" for a laptop, or "gpu" for the largest experiments.

    Returns:
        "trial" if the environment variable `NBGRADER_EXECUTION` is set, so that grading never waits
        for training. Otherwise the value of `AUGCOURSE_SCALE` if that is set, or else `default`.

    Raises:
        ValueError: If the resolved scale is not one of the three.
    """
    if "NBGRADER_EXECUTION" in os.environ:
        return "trial"
    if (resolved := os.environ.get(SCALE_VARIABLE, default)) not in SCALES:
        raise ValueError(f"The scale must be one of {', '.join(SCALES)}, got {resolved!r}.")
    return resolved
