"""Builds the panels that show a call's input and results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from augcourse.arrays import Array, is_image, to_rgb
from augcourse.checking.returns import Part
from augcourse.execution.runner import Call
from augcourse.show.masks import colorize_mask
from augcourse.show.palette import ORANGE, SKY
from augcourse.show.panels import Outlines, Panel

EXPECTED_TITLE = "expected"
ACTUAL_TITLE = "yours"

MAX_BATCH_IMAGES = 6
MAX_ANNOTATIONS = 50
MAX_SIDE_PIXELS = 200


def build_panels(
    call: Call, parts: Sequence[Part], results: Mapping[str, Sequence[Array]]
) -> list[Panel]:
    """Builds the picture for a verdict.

    Args:
        call: The call whose input is drawn. Arguments are recognised by name, such as `image`.
        parts: The exercise's `returns`, whose roles determine how each array is drawn.
        results: One array per part for each result, by panel title.

    Returns:
        Panels for the input and for each drawable result, and one that compares `EXPECTED_TITLE`
        with `ACTUAL_TITLE` where possible. Empty if no result is drawable.
    """
    inputs = _build_input_panels(call)
    by_title = {
        title: panel
        for title, arrays in results.items()
        if (panel := _build_result_panel(title, parts, arrays, inputs[0].image if inputs else None))
    }
    if not by_title:
        return []
    panels = [*inputs, *by_title.values()]
    if {EXPECTED_TITLE, ACTUAL_TITLE} <= by_title.keys():
        panels += _build_difference_panels(by_title[EXPECTED_TITLE], by_title[ACTUAL_TITLE])
    uses_edges = any(part.role in ("edges", "points") for part in parts)
    return [replace(panel, edges=uses_edges) for panel in panels]


def _build_input_panels(call: Call) -> list[Panel]:
    args = call.args
    if "images" in args:
        return [panel] if (panel := _build_batch_panel("input", args["images"])) else []
    if "image_a" in args:
        return [Panel(name, args[name]) for name in ("image_a", "image_b")]
    image, boxes, mask = map(args.get, ("image", "boxes", "mask"))
    points = _convert_points(args.get("points"))
    uses_edges = isinstance(boxes, np.ndarray) and boxes.dtype.kind == "f"
    outlines = _convert_boxes(boxes, uses_edges, SKY)
    if mask is None and (masks := args.get("masks")) is not None:
        mask = (np.arange(1, len(masks) + 1)[:, None, None] * masks).max(axis=0, initial=0)
    if mask is not None and mask.dtype.kind in "iu":
        image = _overlay_class_mask(image, mask)
    elif image is None:
        image = _create_canvas(call, outlines, points) if mask is None else mask
    if image is None or not _is_drawable(image):
        return []
    donor = [Panel("donor", args["donor"])] if "donor" in args else []
    return [Panel("input", image, outlines, points=points), *donor]


def _create_canvas(call: Call, outlines: Sequence[Outlines], points: Array | None) -> Array | None:
    """A uniform image for boxes or points that come without one."""
    coordinates = [outline.boxes.reshape(-1, 2) for outline in outlines]
    coordinates += [] if points is None else [points]
    if not coordinates:
        return None
    width, height = np.ceil(np.vstack([np.ones(2), *coordinates]).max(axis=0)).astype(int) + 1
    return np.broadcast_to(0.15, (call.args.get("height", height), call.args.get("width", width)))


def _build_result_panel(
    title: str, parts: Sequence[Part], arrays: Sequence[Array], background: Array | None
) -> Panel | None:
    by_role = {part.role: array for part, array in zip(parts, arrays, strict=True)}
    if "images" in by_role:
        return _build_batch_panel(title, by_role["images"])
    boxes = by_role.get("edges", by_role.get("boxes"))
    outlines = _convert_boxes(boxes, "edges" in by_role, SKY if title == EXPECTED_TITLE else ORANGE)
    points, image = _convert_points(by_role.get("points")), by_role.get("image")
    if "classes" in by_role:
        image = _overlay_class_mask(image, by_role["classes"])
    elif image is None and (outlines or points is not None):
        image = background
    if image is None or not _is_drawable(image):
        return None
    return Panel(title, image, outlines, points=points)


def _build_difference_panels(expected: Panel, actual: Panel) -> list[Panel]:
    """A map of the differing pixels, or else both sets of boxes on one image."""
    if expected.image.shape != actual.image.shape:
        return []
    differs = np.abs(to_rgb(expected.image) - to_rgb(actual.image)).max(axis=2) > 1e-4
    if differs.any():
        image = np.where(differs[..., None], (0.84, 0.37, 0.0), 1.0)
        return [Panel("pixels that differ", image, numbered=actual.numbered)]
    outlines = expected.outlines + actual.outlines
    return [Panel("both", expected.image, outlines)] if actual.outlines else []


def _build_batch_panel(title: str, images: Array) -> Panel | None:
    """The first images of a batch, stacked vertically and separated by white rows."""
    if images.ndim < 3 or not len(images) or not _is_drawable(images[0]):
        return None
    padded = [
        np.pad(to_rgb(image), ((0, 1), (0, 0), (0, 0)), constant_values=1)
        for image in images[:MAX_BATCH_IMAGES]
    ]
    return Panel(title, np.concatenate(padded)[:-1], numbered=False)


def _overlay_class_mask(image: Array | None, mask: Array) -> Array | None:
    if mask.ndim != 2 or not _is_drawable(mask):
        return image
    is_same_size = image is not None and is_image(image) and image.shape[:2] == mask.shape
    return colorize_mask(mask, image if is_same_size else None)


def _convert_points(points: Array | None) -> Array | None:
    """`points` as floats, or None if they cannot be drawn."""
    if points is None or points.shape[1:] != (2,) or len(points) > MAX_ANNOTATIONS:
        return None
    return points.astype(float)


def _convert_boxes(boxes: Array | None, uses_edges: bool, colour: str) -> tuple[Outlines, ...]:
    """`boxes` as outlines in edge coordinates, or an empty tuple if they cannot be drawn."""
    if boxes is None or boxes.ndim > 2 or boxes.shape[-1:] != (4,) or len(boxes) > MAX_ANNOTATIONS:
        return ()
    corners = np.sort(boxes.reshape(-1, 2, 2).astype(float), axis=1)
    corners[:, 1] += not uses_edges
    return (Outlines(corners.reshape(-1, 4), colour),)


def _is_drawable(image: Array) -> bool:
    return is_image(image) and max(image.shape[:2]) <= MAX_SIDE_PIXELS
