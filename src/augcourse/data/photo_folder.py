"""Reading a learner's own photos from a directory with a subdirectory for each class."""

import logging
import os
import struct
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from augcourse.arrays import Array

logger = logging.getLogger(__name__)

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF")
# Photo formats that Pillow cannot decode. Skipping them would silently shrink the dataset.
UNSUPPORTED_SUFFIXES = {".heic", ".heif", ".jxl", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf"}
TRAINING_SPLIT_NAMES = {"train", "training"}
SPLIT_NAMES = TRAINING_SPLIT_NAMES | {"val", "valid", "validation", "test", "testing"}
MAX_IN_MEMORY_BYTES = 2 * 2**30
MAX_LISTED_FILES = 10


class UnreadablePhoto(ValueError):
    """One or more photos cannot be decoded. The message gives the path and cause for up to ten."""


def read_photo(path: str | Path, size: int | None = None) -> Array:
    """Decode a photo to RGB, applying its EXIF orientation and compositing transparency over white.

    Greyscale, palette, CMYK and 16-bit images are converted. Colour profiles are ignored.

    Args:
        path: A JPEG, PNG, WebP, TIFF, BMP, GIF, PPM or AVIF file. The format is detected from its
            content, whatever its suffix.
        size: If given, the photo is centre-cropped to a square and resized to this many pixels a
            side.

    Returns:
        A uint8 array of shape (H, W, 3), or (size, size, 3).

    Raises:
        UnreadablePhoto: If the file is missing, damaged or in another format.
    """
    Image.init()
    try:
        with Image.open(path, formats=[name for name in FORMATS if name in Image.OPEN]) as source:
            if size:
                # A JPEG decodes several times faster at a fraction of its size.
                source.draft(None, (2 * size, 2 * size))
            image = _convert_to_rgb(ImageOps.exif_transpose(source))
    except (OSError, ValueError, SyntaxError, struct.error, Image.DecompressionBombError) as error:
        logger.debug("Cannot decode %s", path, exc_info=True)
        is_unidentified = isinstance(error, UnidentifiedImageError)
        reason = "it is damaged, or not JPEG, PNG or similar" if is_unidentified else error
        raise UnreadablePhoto(f"Cannot read {path}: {reason}") from None
    return np.array(ImageOps.fit(image, (size, size)) if size else image)


class PhotoFolder:
    """An image classification dataset on disk, with a subdirectory for each class.

    It is a random-access data source for Grain. `len(photos)` is the number of photos, and
    `photos[index]` is `{"image": image, "label": label}`. The image is `read_photo(file, size)`, a
    uint8 array of shape (size, size, 3), and the label is an index into `classes`. Each photo is
    decoded on access, so the dataset may be larger than memory.

    Args:
        path: The dataset's root directory, in which `~` is expanded. Each subdirectory is a class,
            and holds its photos at any depth. Symbolic links are followed. Hidden files, hidden
            directories and `__MACOSX` are ignored.
        size: The height and width, in pixels, to which each photo is centre-cropped and resized.

    Attributes:
        path: The root directory.
        size: The height and width of each image.
        classes: The names of the subdirectories that contain photos, sorted.
        files: The path of each of the N photos, sorted.
        labels: Shape (N,), integer. Each photo's index into `classes`.
        skipped: The paths of files that have no photo suffix, or are in no class directory.

    Raises:
        FileNotFoundError: If `path` is not a directory.
        ValueError: If there are fewer than two classes, or the subdirectories are splits such as
            `train/` and `test/`.
        UnreadablePhoto: If any photo is HEIC, JPEG XL or camera raw. Indexing also raises this, for
            a damaged photo.

    Example:
        >>> from augcourse import data
        >>> photos = data.PhotoFolder(data.sample_folder(), size=64)
        >>> len(photos), photos.classes
        (12, ['animals', 'places', 'plants', 'things'])
        >>> photos[0]["image"].shape
        (64, 64, 3)
        >>> images, labels = photos.arrays()
        >>> images.shape
        (12, 64, 64, 3)
    """

    def __init__(self, path: str | Path, size: int) -> None:
        self.path, self.size = Path(path).expanduser(), size
        if not self.path.is_dir():
            raise FileNotFoundError(f"`path` must be a directory, got {self.path.absolute()}.")
        suffixes = {key for key, name in Image.registered_extensions().items() if name in FORMATS}
        self.files: list[Path] = []
        self.skipped: list[Path] = []
        for file in _walk_files(self.path):
            is_photo = file.suffix.lower() in suffixes | UNSUPPORTED_SUFFIXES
            (self.files if is_photo and file.parent != self.path else self.skipped).append(file)
        class_names = [file.relative_to(self.path).parts[0] for file in self.files]
        classes, self.labels = np.unique(class_names, return_inverse=True)
        self.classes: list[str] = classes.tolist()
        self._validate_contents()

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return {"image": read_photo(self.files[index], self.size), "label": self.labels[index]}

    def __repr__(self) -> str:
        return f"PhotoFolder({str(self.path)!r}, {self.size})"

    def verify(self) -> None:
        """Decode every photo once, to find damaged files before training reaches them.

        Raises:
            UnreadablePhoto: If any photo cannot be decoded. It lists the first ten and counts the
                rest.
        """
        self._decode_photos(None)

    def arrays(self) -> tuple[Array, Array]:
        """Load the whole dataset into memory.

        Returns:
            The images, uint8 with shape (N, size, size, 3), and their labels, with shape (N,).

        Raises:
            ValueError: If the images would need more than 2 GiB.
            UnreadablePhoto: If any photo cannot be decoded, as in `verify`.
        """
        shape = len(self), self.size, self.size, 3
        if (byte_count := np.prod(shape)) > MAX_IN_MEMORY_BYTES:
            raise ValueError(
                f"{len(self):,} photos at `size` {self.size} need {byte_count / 2**30:.1f} GiB; the "
                f"limit is {MAX_IN_MEMORY_BYTES / 2**30:g} GiB. Use a smaller size, or stream them."
            )
        images = np.empty(shape, np.uint8)
        self._decode_photos(images)
        return images, self.labels.copy()

    def _decode_photos(self, output: Array | None) -> None:
        def try_decode(index: int) -> str | None:
            try:
                image = self[index]["image"]
            except UnreadablePhoto as error:
                return str(error)
            if output is not None:
                output[index] = image
            return None

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            _raise_if_unreadable(list(filter(None, pool.map(try_decode, range(len(self))))))

    def _validate_contents(self) -> None:
        if len(self.classes) < 2:
            raise ValueError(
                f"{self.path} must have photos in at least 2 class directories, got {self.classes}. "
                "Give each class a directory inside it, such as cats/ and dogs/."
            )
        if len(splits := [name for name in self.classes if name.lower() in SPLIT_NAMES]) > 1:
            suggested = ([s for s in splits if s.lower() in TRAINING_SPLIT_NAMES] or splits)[-1]
            raise ValueError(
                f"{self.path} must contain class directories, got the splits {splits}. "
                f"Choose one of them, such as {self.path / suggested}."
            )
        files = [file for file in self.files if file.suffix.lower() in UNSUPPORTED_SUFFIXES]
        _raise_if_unreadable([f"Cannot read {file}: convert it to JPEG or PNG" for file in files])


def _convert_to_rgb(image: Image.Image) -> Image.Image:
    # Pillow would clip 16-bit greyscale at 255, leaving it almost entirely white.
    if image.mode[0] in "IF":
        levels = np.asarray(image) / (1 if image.mode == "F" else 65535)
        if not 0 <= levels.min() <= levels.max() <= 1:
            raise ValueError("its values are neither 16-bit nor floats in 0..1")
        image = Image.fromarray(np.round(levels * 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _walk_files(directory: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Yield non-hidden files in sorted order. Unlike `Path.walk`, this detects symlink cycles."""
    if (resolved := directory.resolve()) in ancestors:
        return
    for entry in sorted(directory.iterdir()):
        if not entry.name.startswith((".", "__MACOSX")):
            yield from _walk_files(entry, ancestors | {resolved}) if entry.is_dir() else [entry]


def _raise_if_unreadable(errors: list[str]) -> None:
    if len(errors) > MAX_LISTED_FILES:
        errors = [*errors[:MAX_LISTED_FILES], f"and {len(errors) - MAX_LISTED_FILES:,} more"]
    if errors:
        raise UnreadablePhoto("\n".join(errors))
