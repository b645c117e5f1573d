"""Images with keypoints."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from augcourse.arrays import Array
from augcourse.data.loaders import photo

# Left and right are the subject's own. Both face the camera, so their left is the image's right.
FIGURE_KEYPOINTS = {
    "head": (118, 52),
    "left shoulder": (140, 88),
    "right shoulder": (96, 88),
    "left elbow": (172, 78),
    "right elbow": (80, 118),
    "left hand": (186, 42),
    "right hand": (74, 150),
    "left foot": (144, 212),
    "right foot": (98, 212),
}
# Model-labelled.
CAT_KEYPOINTS = {"nose": (264, 243), "left eye": (316, 136), "right eye": (171, 115)}


@dataclass(frozen=True)
class Pose:
    """An image with K named keypoints.

    Attributes:
        image: Shape (H, W, 3), float64 in 0..1.
        points: Shape (K, 2), float64. Each keypoint's (x, y) in edge coordinates.
        names: Each keypoint's name, such as "left eye". Left and right are the subject's own.
        pairs: The `(left, right)` indices of each symmetric pair of keypoints.
        mask: For the figure, a uint8 class mask of shape (H, W): 0 for the background, 1 the head,
            2 the body and arms, and 3 the legs. None for the cat.
    """

    image: Array
    points: Array
    names: list[str]
    pairs: list[tuple[int, int]]
    mask: Array | None


def pose(name: str) -> Pose:
    """Load an image with its keypoints.

    Args:
        name: "cat", a photo, or "figure", a waving person rendered from its keypoints so that they
            are exact.

    Returns:
        The image and its labels.

    Raises:
        ValueError: If `name` is neither of those.
    """
    if name not in ("cat", "figure"):
        raise ValueError(f"`name` must be 'cat' or 'figure', got {name!r}.")
    keypoints = CAT_KEYPOINTS if name == "cat" else FIGURE_KEYPOINTS
    image, mask = (photo("cat") / 255, None) if name == "cat" else _render_figure()
    names = list(keypoints)
    lefts = [name for name in names if name.startswith("left")]
    pairs = [(names.index(left), names.index(left.replace("left", "right"))) for left in lefts]
    return Pose(image, np.array(list(keypoints.values()), float), names, pairs, mask)


def _render_figure() -> tuple[Array, Array]:
    """Return the figure's image and class mask."""
    # Rendered at `scale` times the size and then downsampled, for antialiasing.
    height, width, scale = 240, 300, 4
    canvas = Image.new("L", (width * scale, height * scale))
    draw = ImageDraw.Draw(canvas)

    def draw_stroke(path: list[tuple[int, int]], thickness: int, class_index: int) -> None:
        joints = [(x * scale, y * scale) for x, y in path]
        draw.line(joints, class_index, thickness * scale)
        for joint in joints:
            draw.circle(joint, thickness * scale / 2, class_index)

    for side, hip in (("left", (129, 148)), ("right", (107, 148))):
        draw_stroke([hip, FIGURE_KEYPOINTS[f"{side} foot"]], 18, 3)
        arm = [FIGURE_KEYPOINTS[f"{side} {joint}"] for joint in ("shoulder", "elbow", "hand")]
        draw_stroke([(118, 88), *arm], 14, 2)
    draw_stroke([(118, 101), (118, 136)], 42, 2)
    draw_stroke([FIGURE_KEYPOINTS["head"]], 48, 1)
    mask = np.asarray(canvas)

    colours = np.array([(222, 232, 238), (205, 155, 115), (40, 110, 110), (55, 60, 90)], np.uint8)
    image = Image.fromarray(colours[mask])
    draw = ImageDraw.Draw(image)
    for eye_x in (109, 127):
        draw.circle((eye_x * scale, 45 * scale), 2.5 * scale, "black")
    draw.arc([edge * scale for edge in (106, 46, 130, 66)], 25, 155, "black", 2 * scale)
    centre = scale // 2
    return np.asarray(image.reduce(scale)) / 255, mask[centre::scale, centre::scale].copy()
