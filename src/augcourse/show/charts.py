"""Charts of measurements."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from augcourse.arrays import to_rgb
from augcourse.show.palette import BLUE, COLOUR_CYCLE, GREEN, VERMILION

# Each channel's name, line colour and line style.
CHANNEL_STYLES = (("red", VERMILION, "-"), ("green", GREEN, "--"), ("blue", BLUE, ":"))


def histogram(images: Mapping[str, ArrayLike]) -> None:
    """Show each image above the histograms of its red, green and blue channels.

    Each histogram has 32 bins over 0..255, and gives the fraction of pixels in each. All share a y
    axis range that is set by the first image, so put the original first.

    Args:
        images: Maps each title to an image of shape (H, W) or (H, W, C), uint8 or in 0..1.

    Raises:
        ValueError: If a value does not have the shape of an image.

    Example:
        >>> cat = data.photo("cat")
        >>> show.histogram({"original": cat, "darker": cat // 2})
    """
    figure = plt.figure(figsize=(3.2 * len(images), 4.4), layout="constrained")
    panels = figure.subplots(2, len(images), squeeze=False)
    for (top, bottom), (title, image) in zip(panels.T, images.items(), strict=True):
        rgb = to_rgb(image)
        top.imshow(rgb)
        top.set(title=title, xticks=[], yticks=[])
        for values, (name, colour, style) in zip(rgb.T * 255, CHANNEL_STYLES, strict=True):
            counts, edges = np.histogram(values.round(), bins=32, range=(0, 256))
            bottom.stairs(counts / values.size, edges, label=name, color=colour, ls=style, lw=1.8)
        bottom.set(xlabel="value, 0 to 255")
    # The first image sets the limit, since a spike of clipped pixels would flatten the other bins.
    plt.setp(panels[1], ylim=(0, 1.5 * panels[1, 0].get_ylim()[1]))
    panels[1, 0].set(ylabel="fraction of pixels")
    panels[1, 0].legend(frameon=False)
    plt.show()


def bars(
    series: Mapping[str, ArrayLike], groups: Sequence[object], *, xlabel: str, title: str
) -> None:
    """Show accuracies as a grouped bar chart, with one colour for each series.

    Args:
        series: Maps each of up to four names to accuracies in 0..1, of shape (len(groups),).
        groups: The tick label of each group of bars.
        xlabel: The x axis label.
        title: The chart's title.

    Example:
        >>> scores = {"plain": [0.98, 0.61], "augmented": [0.97, 0.93]}
        >>> show.bars(scores, [0, 1], xlabel="shift in pixels", title="Test accuracy")
    """
    axes = _create_accuracy_axes(groups, xlabel, title)
    for index, (name, values) in enumerate(series.items()):
        x = _compute_positions(index, len(series), len(groups))
        patches = axes.bar(x, values, 0.8 / len(series), label=name, color=COLOUR_CYCLE[index])
        axes.bar_label(patches, fmt="%.2f", fontsize=8)
    _show_with_legend(axes)


def spread(
    series: Mapping[str, ArrayLike], groups: Sequence[object], *, xlabel: str, title: str
) -> None:
    """Show the accuracies of repeated runs as a strip plot, with one marker for each run.

    Args:
        series: Maps each of up to four names to accuracies in 0..1, of shape (runs, len(groups)).
        groups: The tick label of each group of markers.
        xlabel: The x axis label.
        title: The chart's title.

    Example:
        >>> scores = {"plain": [[0.98, 0.61], [0.97, 0.58], [0.98, 0.64]]}
        >>> show.spread(scores, [0, 1], xlabel="shift in pixels", title="Three seeds")
    """
    axes = _create_accuracy_axes(groups, xlabel, title)
    for index, (name, values) in enumerate(series.items()):
        scores = np.asarray(values)
        offsets = np.linspace(-0.1, 0.1, len(scores))[:, None]
        x = _compute_positions(index, len(series), len(groups)) + offsets
        axes.scatter(x, scores, 14, label=name, color=COLOUR_CYCLE[index], marker="os^D"[index])
    _show_with_legend(axes)


def curves(
    series: Mapping[str, ArrayLike], x: ArrayLike, *, xlabel: str, ylabel: str, title: str
) -> None:
    """Show a line chart.

    Args:
        series: Maps each of up to four names to its y values, of shape (len(x),).
        x: The x values, which all the series share.
        xlabel: The x axis label.
        ylabel: The y axis label.
        title: The chart's title.

    Example:
        >>> losses = {"training": [2.3, 0.9, 0.4], "validation": [2.3, 1.1, 0.9]}
        >>> show.curves(losses, [0, 100, 200], xlabel="step", ylabel="loss", title="Overfitting")
    """
    axes = _create_axes((7, 3.2), title=title, xlabel=xlabel, ylabel=ylabel)
    for index, (name, values) in enumerate(series.items()):
        axes.plot(
            x, values, label=name, color=COLOUR_CYCLE[index], ls=("-", "--", "-.", ":")[index]
        )
    _show_with_legend(axes)


def heat_maps(tables: Mapping[str, ArrayLike], offsets: Sequence[int]) -> None:
    """Show accuracy against translation as annotated heat maps, on one colour scale from 0 to 1.

    Args:
        tables: Maps each title to accuracies of shape (len(offsets), len(offsets)), with a row for
            each dy and a column for each dx.
        offsets: The translations in pixels, which label both axes. Right and down are positive.

    Example:
        >>> show.heat_maps({"plain": [[0.98, 0.61], [0.70, 0.42]]}, offsets=[0, 1])
    """
    figure = plt.figure(figsize=(4.2 * len(tables), 3.8), layout="constrained")
    panels = figure.subplots(1, len(tables), squeeze=False)
    for axes, (title, table) in zip(panels[0], tables.items(), strict=True):
        heat_map = axes.imshow(table, vmin=0, vmax=1, cmap="cividis")
        axes.set(title=title, xlabel="dx (right is positive)", ylabel="dy (down is positive)")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(range(len(offsets)), labels=[str(offset) for offset in offsets])
        for (row, column), value in np.ndenumerate(np.asarray(table)):
            colour = "black" if value > 0.55 else "white"
            axes.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour)
    figure.colorbar(heat_map, ax=panels[0], label="accuracy")
    plt.show()


def intervals(rows: Mapping[str, tuple[float, float]], *, xlabel: str, title: str) -> None:
    """Show confidence intervals as horizontal lines with marked midpoints, beside a line at zero.

    Args:
        rows: Maps each label to its interval, `(low, high)`, in order from top to bottom.
        xlabel: The x axis label.
        title: The chart's title.

    Example:
        >>> gains = {"flip": (0.01, 0.03), "erase": (-0.01, 0.02)}
        >>> show.intervals(gains, xlabel="gain in accuracy", title="95% intervals")
    """
    ylim = len(rows) - 0.5, -0.5
    axes = _create_axes((7, 1.2 + 0.4 * len(rows)), title=title, xlabel=xlabel, ylim=ylim)
    axes.axvline(0, color="grey", linestyle="--", linewidth=1)
    for y, (low, high) in enumerate(rows.values()):
        axes.plot([low, high], [y, y], color=BLUE, marker="|", markersize=9, linewidth=2)
        axes.scatter((low + high) / 2, y, 24, color=BLUE)
    axes.set_yticks(range(len(rows)), labels=list(rows))
    plt.show()


def speeds(rates: Mapping[str, float], *, title: str) -> None:
    """Show throughputs as labelled horizontal bars on a logarithmic axis.

    Args:
        rates: Maps each label to its images per second, in order from top to bottom.
        title: The chart's title.

    Raises:
        ValueError: If `rates` is empty, or a rate is not finite and above 0.

    Example:
        >>> show.speeds({"Python loop": 250, "jit": 12_000}, title="Batch of 64")
    """
    values = np.array(list(rates.values()), dtype=float)
    if not values.size or not (np.isfinite(values) & (values > 0)).all():
        raise ValueError(f"`rates` needs 1 or more finite values above 0, got {values.tolist()}.")
    xlabel = "images per second (logarithmic scale)"
    axes = _create_axes((8, 1.1 + 0.36 * len(rates)), title=title, xlabel=xlabel)
    labels = [f"{value:,.0f}" if value >= 10 else f"{value:.2g}" for value in values]
    axes.bar_label(axes.barh(list(rates), values, color=BLUE, log=True), labels, padding=3)
    # The limits are powers of ten, with margins for the shortest bar and the longest bar's label.
    low, high = np.log10([values.min() / 1.5, values.max() * 1.5])
    axes.set_xlim(10 ** np.floor(low), 10 ** np.ceil(high))
    axes.xaxis.set_major_formatter("{x:,.10g}")
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.invert_yaxis()
    plt.show()


def _create_axes(figsize: tuple[float, float], **properties: Any) -> Axes:
    _, axes = plt.subplots(figsize=figsize, layout="constrained", subplot_kw=properties)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _create_accuracy_axes(groups: Sequence[object], xlabel: str, title: str) -> Axes:
    figsize = min(6 + 0.5 * len(groups), 10), 3.2
    axes = _create_axes(figsize, title=title, xlabel=xlabel, ylabel="accuracy", ylim=(0, 1.08))
    axes.set_xticks(range(len(groups)), labels=[str(group) for group in groups])
    return axes


def _compute_positions(series_index: int, series_count: int, group_count: int) -> np.ndarray:
    """Return the x coordinate of one series within each group."""
    return np.arange(group_count) + (series_index - (series_count - 1) / 2) * 0.8 / series_count


def _show_with_legend(axes: Axes) -> None:
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    plt.show()
