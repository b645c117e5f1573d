"""The evidence in a report: image panels, and coordinates as text."""

from collections.abc import Sequence

import numpy as np

from augcourse.arrays import IGNORE, Array
from augcourse.auditing.report import Finding
from augcourse.auditing.scenes import Scene
from augcourse.auditing.wrapper import Sample
from augcourse.execution.wording import written
from augcourse.show.masks import colorize_mask
from augcourse.show.palette import ORANGE
from augcourse.show.panels import Outlines, Panel
from augcourse.text import Rows

# More keypoints would hide the image.
MAX_KEYPOINTS = 9
# Images are resized to this longest side, so that the overlays stay thin.
PANEL_SIDE = 520


def format_coordinates(coordinates: Array) -> str:
    """Return a point or a box as text, rounded to a tenth of a pixel."""
    return written(coordinates.round(1))


def build_finding(name: str, message: str, sample: Sample, *parts: str, rows: Rows = ()) -> Finding:
    """Build a finding that is illustrated by one failing sample.

    Args:
        name: The finding's name.
        message: The fault and how to fix it.
        sample: The sample to show beside its scene.
        *parts: The overlays, as for `build_comparison`.
        rows: The evidence, as (label, value) pairs.

    Returns:
        The finding.
    """
    return Finding(name, message, rows, build_comparison(sample, *parts))


def build_comparison(sample: Sample, *parts: str) -> list[Panel]:
    """Show a sample beside its scene, at one scale.

    Args:
        sample: An output of the wrapper.
        *parts: The overlays to draw: "boxes", "mask" or "keypoints". Other names are ignored.

    Returns:
        The input panel and the output panel.
    """
    zoom = PANEL_SIDE / max(*sample.scene.shape, *sample.shape)
    return [
        _build_panel("input", sample.scene, zoom, *parts),
        _build_panel("output", sample, zoom, *parts),
    ]


def build_gallery(samples: Sequence[Sample], title: str) -> list[Panel]:
    """Show several output images, without overlays.

    Args:
        samples: Outputs of the wrapper.
        title: The prefix of the numbered titles.

    Returns:
        A panel for each of the first four samples.
    """
    numbered = enumerate(samples[:4], 1)
    return [_build_panel(f"{title} {number}", s, 320 / max(s.shape)) for number, s in numbered]


def _build_panel(title: str, item: Scene | Sample, zoom: float, *parts: str) -> Panel:
    size, image = np.ceil(np.multiply(item.shape, zoom)).astype(int), np.nan_to_num(item.image)
    # Map standardised values, or floats up to 255, into 0..1. An image in 0..1 is unchanged.
    low, high = min(image.min(), 0), max(image.max(), 1)
    image = _resize_nearest((image - low) / (high - low), size)
    if "mask" in parts and item.mask.shape == item.shape:
        mask = np.ceil(np.nan_to_num(item.mask).clip(0, IGNORE))
        image = colorize_mask(_resize_nearest(mask, size), image)
    outlines = (Outlines(item.boxes * zoom, ORANGE),) if "boxes" in parts else ()
    points = item.keypoints[:MAX_KEYPOINTS] * zoom if "keypoints" in parts else None
    return Panel(title, image.astype(np.float32), outlines, numbered=False, points=points)


def _resize_nearest(image: Array, size: Array) -> Array:
    rows, columns = (np.arange(size[axis]) * image.shape[axis] // size[axis] for axis in (0, 1))
    return image[rows][:, columns]
