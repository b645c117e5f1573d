"""Images overlaid with their boxes, class masks and keypoints, in edge coordinates."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, TypedDict

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from augcourse.show import images
from augcourse.show.masks import CLASS_COLOURS, colorize_mask
from augcourse.show.palette import ORANGE, SKY

# More box labels than this would cover the image, so they move to a legend.
MAX_INLINE_LABELS = 4
# The marker and colour of a keypoint, by the first word of its name.
STYLE_BY_SIDE = {"left": ("o", ORANGE), "right": ("s", SKY)}


class Sample(TypedDict, total=False):
    """One panel of `labelled`, which documents each key."""

    image: ArrayLike
    mask: ArrayLike
    boxes: ArrayLike
    labels: Sequence[Any]
    dashed: ArrayLike
    points: ArrayLike
    names: Sequence[str]
    visible: ArrayLike


def labelled(samples: Mapping[str, Sample], *, columns: int | None = None) -> None:
    """Show images with their boxes, class masks and keypoints.

    Each sample is a dict with "image", "mask" or both, and any of the other keys below. Positions are
    in edge coordinates. An image of up to 20 pixels a side gets a pixel grid.

    - "image": shape (H, W) or (H, W, C), uint8 or in 0..1.
    - "mask": class indices of shape (H, W). Class 0 is black, or transparent over an image, and the
      ignore index, 255, is white.
    - "boxes": shape (B, 4), each (x0, y0, x1, y1).
    - "labels": a class for each box, which sets its colour. If any sample has more than four, the
      class names appear in a legend instead of on the boxes.
    - "dashed": boxes to draw in dashed white, such as a crop window or boxes to compare with.
    - "points": shape (K, 2), each (x, y).
    - "names": a name for each point. "left ..." and "right ..." each get their own marker.
    - "visible": a boolean for each point. Points that are not visible are omitted.

    Args:
        samples: Maps each title to a sample.
        columns: The number of columns. By default, one for each sample, up to 8.

    Raises:
        ValueError: If `samples` is empty, or a sample has an unknown key, an image of the wrong
            shape, or lists whose lengths do not match its boxes or points.
        KeyError: If a sample has neither "image" nor "mask".

    Example:
        >>> dogs = data.scene("dogs")
        >>> show.labelled({"dogs": {"image": dogs.image, "boxes": dogs.edges, "labels": dogs.labels}})
    """
    for sample in samples.values():
        if unknown := sample.keys() - Sample.__annotations__.keys():
            raise ValueError(f"Sample keys must be in {[*Sample.__annotations__]}, got {unknown}.")
    arrays = {
        title: colorize_mask(s["mask"], s.get("image")) if "mask" in s else s["image"]
        for title, s in samples.items()
    }
    panels = images.create_image_grid(arrays, columns=columns)
    label_lists = [sample.get("labels", ()) for sample in samples.values()]
    class_names = sorted({str(label) for labels in label_lists for label in labels})
    colours = dict(zip(class_names, cycle(CLASS_COLOURS), strict=False))
    inline = max(map(len, label_lists)) <= MAX_INLINE_LABELS
    for axes, image, sample in zip(panels, arrays.values(), samples.values(), strict=True):
        if max(np.shape(image)[:2]) <= images.MAX_GRID_SIDE:
            images.draw_pixel_grid(axes, image, edges=True)
        axes.autoscale(False)
        _draw_boxes(axes, sample, colours, inline)
        _draw_keypoints(axes, sample)
    for label, colour in () if inline else colours.items():
        panels[0].plot([], [], color=colour, label=label, path_effects=images.BLACK_STROKE)
    lines = {str(line.get_label()): line for axes in panels for line in axes.lines}
    if handles := {label: line for label, line in lines.items() if not label.startswith("_")}:
        figure = plt.gcf()
        figure.set_figheight(figure.get_figheight() + 0.3 * (1 + (len(handles) - 1) // 4))
        figure.legend(handles.values(), handles, loc="outside lower center", ncols=4, frameon=False)
    plt.show()


def _draw_boxes(axes: Axes, sample: Sample, colours: Mapping[str, str], annotate: bool) -> None:
    boxes = np.reshape(sample.get("boxes", ()), (-1, 4))
    labels = [str(label) for label in sample.get("labels", [""] * len(boxes))]
    if len(labels) != len(boxes):
        raise ValueError(f"`labels` must have one item per box ({len(boxes)}), got {len(labels)}.")
    for box, label in zip(boxes, labels, strict=True):
        images.draw_box(axes, box, colours.get(label, ORANGE))
        if label and annotate:
            text = axes.annotate(label, tuple(box[:2] - 0.5), (2, -2), textcoords="offset points")
            text.set(va="top", size=8, color="white", path_effects=images.BLACK_STROKE, zorder=4)
    for box in np.reshape(sample.get("dashed", ()), (-1, 4)):
        images.draw_box(axes, box, "white", "--")


def _draw_keypoints(axes: Axes, sample: Sample) -> None:
    points = np.reshape(sample.get("points", ()), (-1, 2)) - 0.5
    names = sample.get("names", [""] * len(points))
    visible = np.asarray(sample.get("visible", [True] * len(points)))
    for (x, y), name, is_visible in zip(points, names, visible, strict=True):
        side = name.partition(" ")[0]
        marker, colour = STYLE_BY_SIDE.get(side, ("D", "white"))
        # Matplotlib's convention for "no legend entry" is a leading underscore.
        label = f'labelled "{side}"' if side in STYLE_BY_SIDE else "_"
        if is_visible:
            axes.plot(x, y, marker, color=colour, markeredgecolor="black", label=label)
