"""The data splits: two aerial tiles, each divided in two, with labelled points."""

import json
from dataclasses import dataclass

import numpy as np
from PIL import Image

from augcourse.arrays import Array
from augcourse.data.loaders import DATA_DIRECTORY

CLASSES = ("ground", "tree")
PARTS = ("training", "nearby", "validation", "test")


@dataclass(frozen=True)
class Part:
    """One data split: an aerial photo with N labelled points.

    Attributes:
        image: Shape (H, W, 3), uint8.
        points: Shape (N, 2), integer. Each point's (x, y) in edge coordinates.
        labels: Shape (N,), integer. Each point's index into `CLASSES`: 0 for ground, 1 for a tree.
    """

    image: Array
    points: Array
    labels: Array


def part(name: str) -> Part:
    """Load one data split. Its two classes are balanced, and no two splits share a pixel.

    Args:
        name: "training" or "nearby", from the first tile, or "validation" or "test", from the second.

    Returns:
        The split's photo and labelled points.

    Raises:
        ValueError: If `name` is not in `PARTS`.
    """
    if name not in PARTS:
        raise ValueError(f"`name` must be one of the survey's parts {PARTS}, got {name!r}.")
    path = DATA_DIRECTORY / "survey" / f"{name}.json"
    points_by_class = json.loads(path.read_text(encoding="utf-8"))
    ground, trees = (points_by_class[class_name] for class_name in CLASSES)
    labels = np.repeat([0, 1], [len(ground), len(trees)])
    with Image.open(path.with_suffix(".png")) as image:
        return Part(np.array(image), np.vstack([ground, trees]), labels)
