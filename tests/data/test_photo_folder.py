"""`read_photo` and `PhotoFolder`, on the formats and directory layouts of real collections."""

import logging

import numpy as np
import pytest
from PIL import ExifTags, Image

from augcourse import data
from augcourse.data import PhotoFolder, UnreadablePhoto, read_photo

CAT = Image.fromarray(data.photo("cat")).resize((90, 60))
GREY = CAT.convert("L")
GREY_16_BIT = Image.fromarray(np.asarray(GREY, np.uint16) * 257)


def save_image(path, image=CAT, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def compute_error(photo, expected):
    return np.abs(photo.astype(int) - np.asarray(expected.convert("RGB"))).mean()


@pytest.fixture
def pets_directory(tmp_path):
    for name in ("cats/a.JPG", "cats/2026/b.png", "Dogs é/c.Jpeg", "Dogs é/d.webp"):
        save_image(tmp_path / name, CAT.resize((40 + len(name), 70)))
    return tmp_path


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("grey.jpg", GREY, GREY),
        ("cmyk.jpg", CAT.convert("CMYK"), CAT),
        ("cmyk.tif", CAT.convert("CMYK"), CAT),
        ("palette.gif", CAT.quantize(), CAT),
        ("opaque.png", CAT.convert("RGBA"), CAT),
        ("transparent.png", Image.new("LA", CAT.size), Image.new("L", CAT.size, 255)),
        *[(f"16_bit.{suffix}", GREY_16_BIT, GREY) for suffix in ("png", "tiff", "pgm")],
        ("float.tif", Image.fromarray(np.float32(GREY) / 255), GREY),
        ("bits.bmp", GREY.convert("1"), GREY.convert("1")),
    ],
)
def test_read_photo_converts_each_mode_to_rgb(tmp_path, name, image, expected):
    photo = read_photo(save_image(tmp_path / name, image))
    assert (photo.shape, photo.dtype) == ((60, 90, 3), np.uint8)
    assert compute_error(photo, expected) < 4


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_read_photo_applies_exif_orientation(tmp_path, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    path = save_image(
        tmp_path / f"rotated.{suffix}", CAT.transpose(Image.Transpose.ROTATE_90), exif=exif
    )
    assert compute_error(read_photo(path), CAT) < 5
    assert compute_error(read_photo(path, 10), CAT.crop((15, 0, 75, 60)).resize((10, 10))) < 5


def test_read_photo_detects_format_from_content(tmp_path):
    assert (
        compute_error(read_photo(save_image(tmp_path / "png_content.jpg", format="PNG")), CAT) == 0
    )


def test_photo_folder_lists_skipped_files_except_hidden(pets_directory):
    for name in ("cats/Thumbs.db", "notes.txt", "cats/._a.JPG", ".DS_Store"):
        (pets_directory / name).write_text("not a photo")
    for name in ("loose.jpg", "cats/.ipynb_checkpoints/a.jpg", "__MACOSX/cats/a.jpg"):
        save_image(pets_directory / name)
    (pets_directory / "empty").mkdir()
    (pets_directory / "cats/loop").symlink_to(pets_directory)
    photos = PhotoFolder(pets_directory, 16)
    assert (photos.classes, photos.labels.tolist()) == (["Dogs é", "cats"], [0, 0, 1, 1])
    assert [path.name for path in photos.skipped] == ["Thumbs.db", "loose.jpg", "notes.txt"]
    images, labels = photos.arrays()
    assert np.array_equal(images, [item["image"] for item in photos]) and len(labels) == 4


def test_photo_folder_lists_ten_damaged_files_and_counts_remainder(pets_directory):
    for index in range(12):
        (pets_directory / f"cats/empty{index}.png").touch()
    with pytest.raises(UnreadablePhoto) as raised:
        PhotoFolder(pets_directory, 16).verify()
    assert str(raised.value).splitlines()[10:] == ["and 2 more"]


def test_read_photo_logs_cause_of_failure(tmp_path, caplog):
    with caplog.at_level(logging.DEBUG, "augcourse"), pytest.raises(UnreadablePhoto):
        read_photo(tmp_path / "missing.png")
    assert [record.exc_info[0] for record in caplog.records] == [FileNotFoundError]


def test_photo_folder_reports_each_damaged_file(pets_directory):
    original = (pets_directory / "cats/a.JPG").read_bytes()
    for name, content in {
        "truncated.jpg": original[:-300],
        "empty.png": b"",
        "page.jpg": b"<html>",
    }.items():
        (pets_directory / "cats" / name).write_bytes(content)
    photos = PhotoFolder(pets_directory, 16)
    for read in (photos.verify, photos.arrays):
        with pytest.raises(UnreadablePhoto, match=r"(?s)empty\.png.*page\.jpg.*truncated\.jpg"):
            read()


@pytest.mark.parametrize(
    ("files", "pattern"),
    [
        (["a.jpg"], r"2 class directories, got \[\]"),
        (["pets/cats/a.jpg", "pets/dogs/b.jpg"], r"2 class directories, got \['pets'\]"),
        (["train/cats/a.jpg", "test/cats/b.jpg"], r"splits \['test', 'train'\]"),
        (["cats/a.jpg", "dogs/IMG_1.HEIC"], r"IMG_1\.HEIC: convert it"),
    ],
)
def test_photo_folder_rejects_invalid_contents(tmp_path, files, pattern):
    for name in files:
        save_image(tmp_path / name, format="JPEG")
    with pytest.raises(ValueError, match=pattern):
        PhotoFolder(tmp_path, 16)


@pytest.mark.parametrize(
    ("splits", "suggested"),
    [("test train val", "train"), ("Training Validation", "Training"), ("test val", "val")],
)
def test_photo_folder_of_splits_suggests_training_split(tmp_path, splits, suggested):
    for split in splits.split():
        save_image(tmp_path / split / "cats/a.jpg")
    with pytest.raises(ValueError, match="got the splits") as raised:
        PhotoFolder(tmp_path, 16)
    assert str(raised.value).endswith(f"{tmp_path / suggested}.")


def test_photo_folder_over_memory_limit_streams_but_does_not_load(pets_directory):
    import grain

    for index in range(3000):
        (pets_directory / f"cats/{index}.jpg").hardlink_to(pets_directory / "cats/a.JPG")
    photos = PhotoFolder(pets_directory, 512)
    with pytest.raises(ValueError, match="stream them"):
        photos.arrays()
    batches = grain.MapDataset.source(photos).shuffle(0).batch(4)
    assert batches[0]["image"].shape == (4, 512, 512, 3)
