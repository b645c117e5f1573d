"""The loaders of the bundled data, and its credits."""

import numpy as np
import pytest

from augcourse import data
from augcourse.data.loaders import DATA_DIRECTORY

DATA_FILES = [
    path
    for directory in ("photos", "scenes", "annotations", "sets", "survey")
    for path in (DATA_DIRECTORY / directory).iterdir()
]


def test_data_files_are_credited_and_under_25_mb():
    credits = (DATA_DIRECTORY / "CREDITS.md").read_text(encoding="utf-8")
    assert [path.name for path in DATA_FILES if path.name not in credits] == []
    assert sum(path.stat().st_size for path in DATA_FILES) < 25e6


@pytest.mark.parametrize("name", [path.stem for path in DATA_FILES if path.parent.name == "photos"])
def test_photo_returns_new_uint8_array_with_channels_last(name):
    photo = data.photo(name)
    assert (photo.dtype, photo.shape[2]) == (np.uint8, 4 if name == "tulips" else 3)
    photo[:] = 0
    assert data.photo(name).any()


@pytest.mark.parametrize("name", [path.stem for path in DATA_FILES if path.match("scenes/*.json")])
def test_scene_boxes_are_in_bounds_and_enclose_masks(name):
    scene = data.scene(name)
    corners = scene.boxes.reshape(-1, 2, 2)
    assert len(corners) == len(scene.labels) > 0
    assert (corners >= 0).all() and (corners < scene.image.shape[1::-1]).all()
    assert (corners[:, 0] <= corners[:, 1]).all()
    for box, mask in zip(corners, [] if scene.masks is None else scene.masks, strict=False):
        points = np.argwhere(mask)[:, ::-1]
        assert np.array_equal(box, [points.min(axis=0), points.max(axis=0)])


def test_scene_visible_masks_are_disjoint_subsets_of_masks():
    crate = data.scene("crate")
    assert crate.visible.sum(axis=0).max() == 1
    assert (crate.visible <= crate.masks).all() and (crate.visible != crate.masks).any()


def test_pose_figure_keypoints_match_mask_classes():
    figure = data.pose("figure")
    x, y = figure.points.astype(int).T
    assert figure.mask[y, x].tolist() == [1, 2, 2, 2, 2, 2, 2, 3, 3]
    assert all(x[left] > x[right] for left, right in figure.pairs)


def test_fashion_has_1000_images_per_class():
    images, labels = data.fashion()
    assert (images.shape, images.dtype) == ((10_000, 28, 28, 1), np.uint8)
    assert np.bincount(labels).tolist() == [1000] * len(data.FASHION)


def test_scale_is_overridden_by_environment_and_nbgrader(monkeypatch):
    monkeypatch.delenv("AUGCOURSE_SCALE")
    assert data.scale("cpu") == "cpu"
    monkeypatch.setenv("AUGCOURSE_SCALE", "gpu")
    assert data.scale("cpu") == "gpu"
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert data.scale("cpu") == "trial"


def test_photo_unknown_name_lists_valid_names():
    with pytest.raises(ValueError, match=r"`name` .* photos .*'cat'.* got 'kitten'"):
        data.photo("kitten")
