"""`sample_folder` varies formats, modes and orientations, and its files decode to the originals."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image
from support.course import run_module

from augcourse import data
from augcourse.data.sample_photos import SAMPLE_FILES, SCENES


@pytest.fixture(scope="module")
def sample_directory():
    return data.sample_folder()


def test_sample_folder_varies_mode_size_orientation_and_suffix(sample_directory):
    photos = data.PhotoFolder(sample_directory, 16)
    properties = []
    for file in photos.files:
        with Image.open(file) as image:
            properties.append(
                (image.mode, image.size, image.getexif().get(ExifTags.Base.Orientation))
            )
    modes, sizes, orientations = map(set, zip(*properties, strict=True))
    assert modes == {"RGB", "RGBA", "L", "P", "CMYK", "I;16"}
    assert len(sizes) > 5 and orientations >= {3, 6, 8}
    assert {".JPG", ".jpg", ".jpeg"} <= {file.suffix for file in photos.files}
    assert [file.name for file in photos.skipped] == ["metadata.csv", "notes.txt"]


def test_sample_folder_metadata_matches_classes(sample_directory):
    photos = data.PhotoFolder(sample_directory, 16)
    with (sample_directory / "metadata.csv").open(newline="", encoding="utf-8") as stream:
        class_by_path = {
            sample_directory / row["file"]: row["class"] for row in csv.DictReader(stream)
        }
    names = [photos.classes[label] for label in photos.labels]
    assert class_by_path == dict(zip(photos.files, names, strict=True))


@pytest.mark.parametrize("file", SAMPLE_FILES)
def test_sample_folder_file_decodes_to_original(sample_directory, file):
    name, mode, *_ = SAMPLE_FILES[file]
    original = data.scene(name).image * 255 if name in SCENES else data.photo(name)
    expected = original[..., :3].astype(float)
    if mode in ("L", "I;16"):
        expected = (expected @ [0.299, 0.587, 0.114])[..., None]
    elif mode == "RGBA":
        expected = 255 + original[..., 3:] / 255 * (expected - 255)
    assert np.abs(data.read_photo(sample_directory / file) - expected).mean() < 8


def test_sample_folder_is_unique_and_deleted_at_exit(sample_directory, tmp_path):
    script = "from augcourse import data\nprint(data.sample_folder())"
    (tmp_path / "make.py").write_text(script, encoding="utf-8")
    other = Path(run_module("make", cwd=tmp_path).stdout.strip())
    assert other.is_absolute() and other != sample_directory and not other.exists()
