"""The illustration of a failed check: small images, magnified, with their boxes and keypoints.

It is rendered with Pillow, since importing Matplotlib alone would use a check's 0.5-second budget.
"""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from augcourse.arrays import Array, to_rgb
from augcourse.show.palette import ORANGE

# Rendered at twice the displayed size, to stay sharp on high-density screens.
PIXEL_RATIO = 2
# These four are in rendered pixels. A cell is one magnified pixel of the image.
MAX_SIDE = 360
MAX_CELL_SIZE = 56
MARGIN = 44
TITLE_HEIGHT = 48
# A box or keypoint outside the image is clipped to this many image pixels beyond the border.
MAX_OVERHANG = 4


@dataclass(frozen=True)
class Outlines:
    """Boxes to draw in one colour.

    Attributes:
        boxes: Shape (N, 4), each (x0, y0, x1, y1) in edge coordinates.
        colour: A Pillow colour string.
    """

    boxes: Array
    colour: str


@dataclass(frozen=True)
class Panel:
    """One titled image in the illustration of a failed check.

    Attributes:
        title: The text above the image.
        image: Shape (H, W), or (H, W, C) with 1, 3 or 4 channels. Either uint8, or in 0..1.
        outlines: Layers of boxes, each drawn over the previous one with a thinner line.
        numbered: Whether to draw a pixel grid with row and column labels, if the magnification is
            high enough. Turn it off for several images concatenated into one, where it would mislead.
        points: Keypoints of shape (K, 2) in edge coordinates, each labelled with its index.
        edges: Whether the row and column labels mark pixel edges instead of pixel centres.
    """

    title: str
    image: Array
    outlines: tuple[Outlines, ...] = ()
    numbered: bool = True
    points: Array | None = None
    edges: bool = False


def render_panels(panels: Sequence[Panel]) -> tuple[bytes, int]:
    """Render panels in a row, all at the same magnification.

    Args:
        panels: At least one panel.

    Returns:
        The contents of a PNG file, and the width in CSS pixels at which to display it.
    """
    extents = [_compute_extent(panel) for panel in panels]
    longest_side = max(max(right - left, bottom - top) for left, top, right, bottom in extents)
    cell_size = int(np.clip(MAX_SIDE // longest_side, 1, MAX_CELL_SIZE))
    tiles = [_render_tile(*pair, cell_size) for pair in zip(panels, extents, strict=True)]
    size = (sum(tile.width for tile in tiles), max(tile.height for tile in tiles))
    row = Image.new("RGB", size, "white")
    x = 0
    for tile in tiles:
        row.paste(tile, (x, 0))
        x += tile.width
    return encode_png(row), row.width // PIXEL_RATIO


def build_display_data(panels: Sequence[Panel]) -> tuple[dict[str, str], dict[str, Any]]:
    """Render panels as a Jupyter `display_data` output.

    Args:
        panels: At least one panel.

    Returns:
        The output's `data`, with a base64 PNG and a text alternative, and its `metadata`.
    """
    png, width = render_panels(panels)
    alt = f"Picture: {' | '.join(panel.title for panel in panels)}"
    data = {"text/plain": alt, "image/png": base64.b64encode(png).decode()}
    return data, {"image/png": {"width": width, "alt": alt}}


def to_pillow(image: ArrayLike) -> Image.Image:
    """Convert an array to a Pillow image.

    Args:
        image: An array that `to_rgb` accepts.

    Returns:
        An image in mode RGB.
    """
    return Image.fromarray((to_rgb(image) * 255).round().astype("uint8"))


def encode_png(image: Image.Image) -> bytes:
    """Encode an image as PNG, with light compression for speed.

    Args:
        image: A Pillow image.

    Returns:
        The contents of a PNG file.
    """
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def _compute_extent(panel: Panel) -> tuple[int, int, int, int]:
    """Return (left, top, right, bottom) in image pixels, around the image, boxes and keypoints."""
    size = np.array(panel.image.shape[1::-1])
    points = [outlines.boxes.reshape(-1, 2) for outlines in panel.outlines]
    points += [] if panel.points is None else [panel.points]
    corners = np.concatenate([np.array([(0, 0), size]), *points])
    corners = np.clip(np.nan_to_num(corners), -MAX_OVERHANG, size + MAX_OVERHANG)
    (left, top), (right, bottom) = np.floor(corners.min(0)), np.ceil(corners.max(0))
    return int(left), int(top), int(right), int(bottom)


def _render_tile(panel: Panel, extent: tuple[int, int, int, int], cell_size: int) -> Image.Image:
    left, top, right, bottom = extent
    height, width = panel.image.shape[:2]
    title_font, font = ImageFont.load_default(26), ImageFont.load_default(19)
    content_width = max((right - left) * cell_size, int(title_font.getlength(panel.title)))
    size = content_width + MARGIN + 12, (bottom - top) * cell_size + TITLE_HEIGHT + MARGIN
    tile = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(tile)
    draw.text((MARGIN, 6), panel.title, fill="black", font=title_font)

    def to_tile(x: float, y: float) -> tuple[int, int]:
        return round(MARGIN + (x - left) * cell_size), round(TITLE_HEIGHT + (y - top) * cell_size)

    magnified = (width * cell_size, height * cell_size)
    tile.paste(to_pillow(panel.image).resize(magnified, Image.Resampling.NEAREST), to_tile(0, 0))
    if panel.numbered and cell_size >= 20:
        offset = 0 if panel.edges else 0.5
        for x in range(width + panel.edges):
            draw.line([to_tile(x, 0), to_tile(x, height)], fill="grey")
            draw.text(to_tile(x + offset, bottom + 0.15), str(x), "dimgrey", font, anchor="ma")
        for y in range(height + panel.edges):
            draw.line([to_tile(0, y), to_tile(width, y)], fill="grey")
            draw.text(to_tile(left - 0.2, y + offset), str(y), "dimgrey", font, anchor="rm")
    draw.rectangle([to_tile(0, 0), to_tile(width, height)], outline="grey")

    # Later layers are thinner, so that both are visible where two coincide.
    for layer, outlines in enumerate(panel.outlines):
        for box in np.nan_to_num(outlines.boxes):
            corners = np.clip(np.sort(box.reshape(2, 2), axis=0), (left, top), (right, bottom))
            (x0, y0), (x1, y1) = to_tile(*corners[0]), to_tile(*corners[1])
            path = [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)]
            draw.line(path, fill=outlines.colour, width=9 - 4 * layer, joint="curve")
    for index, point in enumerate(() if panel.points is None else np.nan_to_num(panel.points)):
        centre = to_tile(*np.clip(point, (left, top), (right, bottom)))
        draw.circle(centre, 13, fill=ORANGE, outline="black")
        draw.text(centre, str(index), "black", font, anchor="mm")
    return tile
