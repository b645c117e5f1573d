"""The plotting functions."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

from augcourse import show


@pytest.fixture(autouse=True)
def keep_figures_open(monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: None)
    yield
    plt.close("all")


def test_grid_uses_fixed_range_and_captions_clipped_values():
    dim = np.array([[0.1, 0.2]])
    show.grid({"dim": dim, "bytes": np.uint8([[51, 255]]), "unscaled": dim * 255})
    panels = plt.gcf().axes
    displayed = [axes.images[0].get_array()[0, :, 0].tolist() for axes in panels]
    assert displayed == [[0.1, 0.2], [0.2, 1], [1, 1]]
    assert [axes.get_title() for axes in panels] == [
        "dim",
        "bytes",
        "unscaled\n(values 25.5 to 51)",
    ]


@pytest.mark.parametrize(("box", "edges"), [([2, 1, 4, 2], False), ([2, 1, 5, 3], True)])
def test_boxes_encloses_same_pixels_in_both_conventions(box, edges):
    show.boxes({"": (np.zeros((4, 10)), [box])}, edges=edges)
    (outline,) = plt.gca().patches
    assert outline.get_bbox().extents.tolist() == [1.5, 0.5, 4.5, 2.5]


def test_labelled_uses_edge_coordinates_and_omits_invisible_points():
    sample = {"mask": [[0, 1, 255]], "boxes": [[1, 0, 2, 1]], "labels": ["fig"]}
    sample |= {"points": [[1.5, 0.5], [0, 0]], "names": ["left eye", "nose"], "visible": [1, 0]}
    show.labelled({"": sample})
    axes = plt.gcf().axes[0]
    assert np.allclose(
        axes.images[0].get_array(), [[[0, 0, 0], [0.9, 0.62, 0], [1, 1, 1]]], atol=0.01
    )
    assert axes.patches[0].get_bbox().extents.tolist() == [0.5, -0.5, 1.5, 0.5]
    assert [line.get_xydata().tolist() for line in axes.lines if line.get_marker() != "None"] == [
        [[1, 0]]
    ]


def test_labelled_rejects_label_count_mismatch():
    with pytest.raises(ValueError, match=r"`labels` .*\(1\), got 2"):
        show.labelled({"": {"mask": [[0]], "boxes": [[0, 0, 1, 1]], "labels": [3, 4]}})


def test_sweep_titles_each_value_and_copies_input():
    def add_in_place(image, amount):
        image += amount
        return image

    image = np.zeros((2, 2))
    show.sweep(add_in_place, image, amount=[0.25, 0.5])
    assert [axes.get_title() for axes in plt.gcf().axes] == ["amount = 0.25", "amount = 0.5"]
    assert not image.any()


def test_intervals_orders_rows_downwards_and_includes_zero():
    show.intervals({"flip": (0.1, 0.2), "crop": (0.3, 0.5)}, xlabel="gain", title="")
    axes = plt.gca()
    assert [list(line.get_xdata()) for line in axes.lines] == [[0, 0], [0.1, 0.2], [0.3, 0.5]]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["flip", "crop"]
    assert axes.yaxis_inverted() and axes.get_xlim()[0] < 0


def test_grid_rejects_channels_first_array():
    with pytest.raises(ValueError, match=r"`image` .* got \(3, 8, 8\)"):
        show.grid([np.zeros((3, 8, 8))])


def test_speeds_labels_bars_on_logarithmic_axis():
    show.speeds({"slow": 2.5, "fast": 12345.6}, title="")
    axes = plt.gca()
    assert [text.get_text() for text in axes.texts] == ["2.5", "12,346"]
    assert axes.get_xscale() == "log" and axes.get_xlim() == (1, 100_000) and axes.yaxis_inverted()
    with pytest.raises(ValueError, match=r"`rates` .* above 0, got \[0.0\]"):
        show.speeds({"stopped": 0}, title="")
