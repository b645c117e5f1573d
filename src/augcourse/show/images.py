"""Grids of images and a slider over a parameter, always with a fixed display range."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from augcourse.arrays import to_display_scale, to_rgb
from augcourse.show.palette import ORANGE
from augcourse.show.panels import encode_png, to_pillow

MAX_FIGURE_WIDTH_INCHES = 9.5
MAX_PANEL_WIDTH_INCHES = 4.2
MAX_PANEL_HEIGHT_INCHES = 3.2
# The side of a pixel that is annotated with its value.
CELL_INCHES = 0.5
# An image of up to this many pixels a side gets a pixel grid and tick labels.
MAX_GRID_SIDE = 20
BLACK_STROKE = [patheffects.withStroke(linewidth=2.4, foreground="black")]


def grid(
    images: Mapping[str, ArrayLike] | Iterable[ArrayLike],
    *,
    title: str | None = None,
    columns: int | None = None,
) -> None:
    """Show images in a grid.

    Values outside the display range are clipped, and that image's title reports its actual range.

    Args:
        images: A batch or other iterable of images, or a dict that maps each title to an image. An
            image has shape (H, W), or (H, W, C) with 1, 3 or 4 channels, and is uint8 or in 0..1.
            Sizes may differ.
        title: A title for the whole figure.
        columns: The number of columns. By default, one for each image, up to 8.

    Raises:
        ValueError: If `images` is empty, or an item does not have the shape of an image.

    Example:
        >>> cat = data.photo("cat")
        >>> show.grid({"original": cat, "flipped": cat[:, ::-1]})
        >>> show.grid(data.photo_batch(), title="A batch", columns=4)
    """
    create_image_grid(images, title, columns)
    plt.show()


def before_after(before: ArrayLike, after: ArrayLike, *, title: str | None = None) -> None:
    """Show an image beside its transformed version.

    Args:
        before: The original, of shape (H, W) or (H, W, C), uint8 or in 0..1.
        after: The transformed image, whose size and dtype may differ.
        title: A title for the whole figure.

    Raises:
        ValueError: If either does not have the shape of an image.

    Example:
        >>> cat = data.photo("cat")
        >>> show.before_after(cat, cat[:, ::-1], title="Horizontal flip")
    """
    grid({"before": before, "after": after}, title=title)


def sweep(
    transform: Callable[[Any, Any], ArrayLike], image: ArrayLike, **parameter: Iterable[Any]
) -> None:
    """Show a transform's result for each of several values of one parameter.

    Args:
        transform: Called as `transform(image, value)`, and returns an image. Each call gets its own
            NumPy copy of `image`.
        image: The input to `transform`.
        **parameter: Exactly one keyword argument, which holds the numbers to try. Its name appears
            only in the titles.

    Raises:
        TypeError: If there is not exactly one keyword argument.
        ValueError: If there are no values, or a result does not have the shape of an image.

    Example:
        >>> show.sweep(np.power, data.photo("cat") / 255, gamma=[0.5, 1, 2])
    """
    name, values = _unpack_parameter(parameter)
    grid({f"{name} = {value:g}": transform(np.array(image), value) for value in values})


def slider(
    transform: Callable[[Any, Any], ArrayLike], image: ArrayLike, **parameter: Iterable[Any]
) -> None:
    """Show a transform's result at up to five evenly spaced values, then a slider over all values.

    The static images remain visible where Jupyter widgets do not run, such as on a web page.

    Args:
        transform: Called as `transform(image, value)`, and returns an image of shape (H, W) or
            (H, W, C), uint8 or in 0..1. Each call gets its own NumPy copy of `image`.
        image: The input to `transform`.
        **parameter: Exactly one keyword argument, which holds the slider's numbers in order. Its name
            labels the slider, which starts at the middle value.

    Raises:
        TypeError: If there is not exactly one keyword argument.

    Example:
        >>> show.slider(np.power, data.photo("cat") / 255, gamma=np.arange(1, 13) / 4)
    """
    import ipywidgets
    from IPython.display import display

    name, values = _unpack_parameter(parameter)
    preview_indices = np.linspace(0, len(values) - 1, 5).round().astype(int)
    sweep(transform, image, **{name: [values[index] for index in preview_indices]})

    control = ipywidgets.SelectionSlider(
        options=[(f"{value:g}", value) for value in values],
        index=len(values) // 2,
        description=name,
    )
    output = ipywidgets.Image(format="png", width=360)

    def update_output(_change: object = None) -> None:
        output.value = encode_png(to_pillow(transform(np.array(image), control.value)))

    update_output()
    control.observe(update_output, "value")
    bundle = ipywidgets.VBox([control, output])._repr_mimebundle_()
    fallback = {"text/plain": f"(In JupyterLab, a slider for {name} is here.)"}
    # The website keeps the fallback text of a widget only if it has this metadata.
    display(bundle | fallback, metadata={"augcourse": {"slider": True}}, raw=True)


def numbers(images: Mapping[str, ArrayLike]) -> None:
    """Show very small greyscale images in a row, with each pixel annotated with its value.

    Args:
        images: Maps each title to an array of shape (H, W), uint8 or in 0..1. Each pixel is half an
            inch wide, and its value has three significant digits.

    Example:
        >>> image = np.uint8([[0, 50, 100], [150, 200, 250]])
        >>> show.numbers({"original": image, "rotated": np.rot90(image)})
    """
    heights, widths = np.transpose([np.shape(image)[:2] for image in images.values()])
    figsize = CELL_INCHES * widths.sum() + 0.7 * len(images), CELL_INCHES * heights.max() + 0.9
    figure = plt.figure(figsize=figsize, layout="constrained")
    panels = figure.subplots(1, len(images), width_ratios=widths, squeeze=False)
    for axes, (caption, image) in zip(panels[0], images.items(), strict=True):
        _draw_image(axes, image, _append_range_warning(caption, image))
        draw_pixel_grid(axes, image)
        levels = to_display_scale(image)
        for (row, column), value in np.ndenumerate(np.asarray(image)):
            colour = "black" if levels[row, column] > 0.5 else "white"
            axes.text(column, row, f"{value:.3g}", ha="center", va="center", color=colour)
    plt.show()


def boxes(
    scenes: Mapping[str, tuple[ArrayLike, ArrayLike]],
    *,
    edges: bool = False,
    columns: int | None = None,
) -> None:
    """Show images with their bounding boxes. An image of up to 20 pixels a side gets a pixel grid.

    Args:
        scenes: Maps each title to `(image, boxes)`. The image has shape (H, W) or (H, W, C), and is
            uint8 or in 0..1. The boxes have shape (B, 4), each (x_min, y_min, x_max, y_max).
        edges: Whether the boxes are in edge coordinates instead of inclusive pixel indices.
        columns: The number of columns. By default, one for each image, up to 8.

    Raises:
        ValueError: If `scenes` is empty, or an image or its boxes have the wrong shape.

    Example:
        >>> dogs = data.scene("dogs")
        >>> show.boxes({"dogs": (dogs.image, dogs.boxes)})
    """
    panels = create_image_grid({title: scenes[title][0] for title in scenes}, columns=columns)
    for axes, (image, corners) in zip(panels, scenes.values(), strict=True):
        if max(np.shape(image)[:2]) <= MAX_GRID_SIDE:
            draw_pixel_grid(axes, image, edges)
        for box in np.reshape(corners, (-1, 4)):
            draw_box(axes, box if edges else box + np.array([0, 0, 1, 1]), ORANGE)
    plt.show()


def create_image_grid(
    images: Mapping[str, ArrayLike] | Iterable[ArrayLike],
    title: str | None = None,
    columns: int | None = None,
) -> list[Axes]:
    """Create a figure with each image on its own axes, without showing it.

    Args:
        images: Arrays that `to_rgb` accepts, or a dict that maps each title to one.
        title: A title for the whole figure.
        columns: The number of columns. By default, one for each image, up to 8.

    Returns:
        Each image's axes.

    Raises:
        ValueError: If `images` is empty, or an item does not have the shape of an image.
    """
    items = list(images.items()) if isinstance(images, Mapping) else [("", x) for x in images]
    if not items:
        raise ValueError("There must be at least one image to show, got none.")
    rgb_images = [to_rgb(image) for _, image in items]
    captions = [_append_range_warning(*item) for item in items]
    columns = columns or min(len(items), 8)
    rows = math.ceil(len(items) / columns)
    aspect = max(image.shape[0] / image.shape[1] for image in rgb_images)
    width = min(
        MAX_FIGURE_WIDTH_INCHES / columns, MAX_PANEL_WIDTH_INCHES, MAX_PANEL_HEIGHT_INCHES / aspect
    )
    height = width * aspect + 0.25 * max(len(caption.splitlines()) for caption in captions)
    figure = plt.figure(
        figsize=(width * columns, height * rows + 0.35 * bool(title)), layout="constrained"
    )
    if title:
        figure.suptitle(title, fontsize=11)
    for index, (image, caption) in enumerate(zip(rgb_images, captions, strict=True), 1):
        _draw_image(figure.add_subplot(rows, columns, index, xticks=[], yticks=[]), image, caption)
    return figure.axes


def draw_box(axes: Axes, box: ArrayLike, colour: str, style: str = "-") -> None:
    """Draw one box's outline.

    Args:
        axes: Axes that show an image.
        box: (x0, y0, x1, y1) in edge coordinates.
        colour: A Matplotlib colour.
        style: A Matplotlib line style.
    """
    x0, y0, x1, y1 = np.asarray(box)
    # Matplotlib centres a pixel on its index, so its coordinates are edge coordinates minus 0.5.
    patch = Rectangle((x0 - 0.5, y0 - 0.5), x1 - x0, y1 - y0, fill=False, clip_on=False)
    patch.set(edgecolor=colour, linewidth=1.5, linestyle=style, path_effects=BLACK_STROKE, zorder=3)
    axes.add_artist(patch)


def draw_pixel_grid(axes: Axes, image: ArrayLike, edges: bool = False) -> None:
    """Draw lines between an image's pixels, and label its rows and columns.

    Args:
        axes: The axes that show `image`.
        image: An array of shape (H, W) or (H, W, C).
        edges: Whether to label the pixel edges, 0 to W, instead of the pixel indices, 0 to W - 1.
    """
    for axis, count in zip((axes.yaxis, axes.xaxis), np.shape(image), strict=False):
        borders = np.arange(count + 1) - 0.5
        ticks = borders if edges else np.arange(count)
        axis.set_ticks(ticks, labels=[str(index) for index in range(len(ticks))], fontsize=9)
        draw_line = axes.axvline if axis is axes.xaxis else axes.axhline
        for border in borders:
            draw_line(border, color="grey", linewidth=0.5)
    axes.set(xlabel="x" if edges else "column, x", ylabel="y" if edges else "row, y")


def _unpack_parameter(parameter: Mapping[str, Iterable[Any]]) -> tuple[str, list[Any]]:
    """Return the name and values of the single keyword argument that a sweep or slider varies."""
    if len(parameter) != 1:
        raise TypeError(f"Pass one keyword, such as amount=[-50, 0, 50], got {list(parameter)}.")
    ((name, values),) = parameter.items()
    return name, list(values)


def _draw_image(axes: Axes, image: ArrayLike, caption: str) -> None:
    axes.imshow(to_rgb(image))
    axes.set_title(caption, fontsize=10)


def _append_range_warning(caption: str, image: ArrayLike) -> str:
    """Add the image's actual range to the caption if the display clips it."""
    pixels = to_display_scale(image)
    low, high = pixels.min(), pixels.max()
    if low >= -1e-6 and high <= 1 + 1e-6:
        return caption
    note = "contains NaN" if np.isnan(low) else f"values {round(low, 2):g} to {round(high, 2):g}"
    return f"{caption}\n({note})".strip()
