"""Loaders for the bundled photos, annotations and datasets. Each call returns new arrays."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from augcourse.arrays import Array
from augcourse.course import INSTALLED_COURSE

DATA_DIRECTORY = INSTALLED_COURSE.root / "data"
OPAQUE_PHOTOS = ("brushes", "cat", "coffee", "dandelion", "fig", "mountains", "pagoda", "rocket")
FASHION = (
    "top",
    "trousers",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "trainer",
    "bag",
    "boot",
)


@dataclass(frozen=True)
class Scene:
    """A photo with a bounding box, a class name and optionally a mask for each of its B objects.

    Attributes:
        image: Shape (H, W, 3), float64 in 0..1.
        boxes: Shape (B, 4), integer. Each is (x_min, y_min, x_max, y_max) in inclusive pixel indices.
        labels: The class name of each object.
        masks: Shape (B, H, W), boolean. Each object's mask, including its occluded pixels. None if
            the scene has no masks.
        visible: Like `masks`, but without the occluded pixels.
    """

    image: Array
    boxes: Array
    labels: list[str]
    masks: Array | None
    visible: Array | None

    @property
    def edges(self) -> Array:
        """The boxes in edge coordinates: shape (B, 4), float64, with 1 added to each maximum."""
        return self.boxes + np.array([0.0, 0.0, 1.0, 1.0])


def photo(name: str) -> Array:
    """Load one of the bundled photos.

    Args:
        name: "brushes", "cat", "coffee", "dandelion", "fig", "mountains", "pagoda", "rocket" or
            "tulips".

    Returns:
        A uint8 RGB array of shape (H, W, 3). "tulips" has an alpha channel, and shape (H, W, 4).

    Raises:
        ValueError: If there is no photo called `name`.
    """
    with Image.open(_find_file("photos", "*.*", name)) as image:
        return np.array(image)


def photo_batch(names: Sequence[str] = OPAQUE_PHOTOS, size: int = 96) -> Array:
    """Load bundled photos as a batch, each centre-cropped to a square and resized.

    Args:
        names: N names that `photo` accepts, which may repeat. By default, all eight opaque photos.
        size: The output's height and width in pixels.

    Returns:
        A uint8 array of shape (N, size, size, 3). Any alpha channel is dropped.

    Raises:
        ValueError: If a name is not that of a photo.
    """
    squares = {
        name: ImageOps.fit(Image.fromarray(photo(name)[..., :3]), (size, size))
        for name in set(names)
    }
    return np.array([squares[name] for name in names])


def scene(name: str) -> Scene:
    """Load a photo with its object detection labels.

    Args:
        name: "dogs", "trees" or "crate". Only "crate" has masks.

    Returns:
        The photo and its labels.

    Raises:
        ValueError: If there is no scene called `name`.
    """
    path = _find_file("scenes", "*.json", name)
    labels = json.loads(path.read_text(encoding="utf-8"))
    with Image.open(path.with_suffix(".jpg")) as image:
        pixels = np.asarray(image) / 255
    masks = visible = None
    if path.with_suffix(".npz").exists():
        with np.load(path.with_suffix(".npz")) as archive:
            masks, visible = archive["masks"], archive["visible"]
    return Scene(pixels, np.array(labels["boxes"]), labels["labels"], masks, visible)


def annotation(name: str) -> str:
    """Read a scene's labels in a standard annotation format.

    Args:
        name: "trees.voc", "trees.coco", "trees.yolo", "crate.coco" or "crate.yolo".

    Returns:
        The file's text: XML for Pascal VOC, JSON for COCO, or one line for each box for YOLO.

    Raises:
        ValueError: If there is no annotation file called `name`.
    """
    return _find_file("annotations", "*.*", name).read_text(encoding="utf-8")


def digits() -> tuple[Array, Array]:
    """Load scikit-learn's handwritten digits.

    Returns:
        The images, float64 in 0..1 with shape (1797, 8, 8), and their labels, integers from 0 to 9
        with shape (1797,).
    """
    from sklearn.datasets import load_digits

    dataset = load_digits()
    return dataset.images / 16, dataset.target


def fashion() -> tuple[Array, Array]:
    """Load the Fashion-MNIST test set, which has 1,000 images of each class.

    Returns:
        The images, uint8 with shape (10000, 28, 28, 1), and their labels, int32 indices into
        `FASHION` with shape (10000,).
    """
    with np.load(DATA_DIRECTORY / "sets" / "fashion.npz") as archive:
        return archive["images"][..., None], archive["labels"].astype(np.int32)


def lettering(text: str) -> Array:
    """Render black text on a light grey background.

    Args:
        text: One line of text.

    Returns:
        A greyscale image, float64 in 0..1, of shape (120, W). W fits the text, and is at least 120.
    """
    font = ImageFont.load_default(84)
    image = Image.new("L", (max(120, int(font.getlength(text)) + 40), 120), 235)
    ImageDraw.Draw(image).text((image.width / 2, 60), text, fill=0, font=font, anchor="mm")
    return np.asarray(image) / 255


def _find_file(directory: str, pattern: str, name: str) -> Path:
    paths = {path.stem: path for path in (DATA_DIRECTORY / directory).glob(pattern)}
    if name not in paths:
        raise ValueError(f"`name` must be one of the {directory} {sorted(paths)}, got {name!r}.")
    return paths[name]
