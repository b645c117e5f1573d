"""Measures each convention by running its library, and compares it with the cheat sheet's cell."""

import inspect
import os
import re
from fractions import Fraction

import dm_pix as pix
import jax
import numpy as np
import pytest
from scipy import ndimage
from support.course import ROOT, import_peer

from augcourse import pipeline
from augcourse.course import INSTALLED_COURSE

os.environ["KERAS_BACKEND"] = "jax"
pytestmark = pytest.mark.slow

CHEAT_SHEET = (ROOT / "docs/cheat-sheet.md").read_text(encoding="utf-8")
TABLES = [
    [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]
    for table in re.findall(r"(?:^\|.*\n)+", CHEAT_SHEET, re.MULTILINE)
]
KEY = jax.random.key(0)
# All three dimensions differ, so that swapped axes cannot go unnoticed.
RAMP = np.linspace(0.2, 0.4, 6 * 10 * 3, dtype="float32").reshape(6, 10, 3)
RAMP_UINT8 = (RAMP * 255).astype("uint8")
BATCH = np.stack([RAMP] * 8)
# A spot 10 pixels to the right of the centre.
SPOT = np.zeros((61, 61, 3), "float32")
SPOT[29:32, 39:42] = 1
ROW = np.tile(np.arange(1, 5, dtype="float32")[None, :, None], (4, 1, 1))
BOX, FLIPPED_BOX = np.array([[1.0, 2, 4, 5]], "float32"), [[6, 2, 9, 5]]


def find_row(heading, library):
    ((header, *rows),) = [table for table in TABLES if heading in table[0]]
    (row,) = [cells for cells in rows if cells[0] == library]
    return dict(zip(header, row, strict=True))


def get_cell(library, heading):
    return find_row(heading, library)[heading]


def locate_spot(image):
    """Return the spot's distance and anticlockwise angle from the image's centre."""
    image = np.asarray(image)[..., 0]
    dy, dx = ndimage.center_of_mass(image) - (np.array(image.shape) - 1) / 2
    return np.hypot(dy, dx), np.arctan2(-dy, dx)


def describe_rotation(rotate):
    for unit, amount in {"fraction of 360°": 0.1, "radians": 0.2 * np.pi, "degrees": 36}.items():
        _, angle = locate_spot(rotate(amount))
        if abs(abs(angle) - 0.2 * np.pi) < 0.05:
            return f"{unit}, {'anticlockwise' if angle > 0 else 'clockwise'}"


def describe_zoom(zoom, neutral=1):
    smaller, larger = (locate_spot(zoom(neutral + step))[0] for step in (-0.2, 0.2))
    assert min(smaller, larger) < 9 and max(smaller, larger) > 11
    return f"{'above' if larger > smaller else 'below'} {neutral}"


def describe_brightness(after, before=RAMP):
    after = np.asarray(after)
    added, multiplied = np.ptp(after - before) < 1e-5, np.ptp(after / before) < 1e-4
    assert added != multiplied
    return "Adds" if added else "Multiplies"


def describe_sampling(batch):
    unique_count = len(np.unique(np.asarray(batch), axis=0))
    return {1: "Per batch", len(batch): "Per image"}[unique_count]


def detect_layout(flip):
    """Infer the axis order from the axis that a horizontal flip reverses."""
    (axis,) = [axis for axis in range(3) if np.array_equal(flip(RAMP), np.flip(RAMP, axis))]
    return {1: "HWC", 2: "CHW"}[axis]


def assert_padding_modes(library, shift):
    """`shift(mode)` returns ROW translated three pixels to the right."""
    _, *modes = find_row("0 0 0", library).items()
    for expected, mode in modes:
        if mode:
            pixels = np.asarray(shift(mode.strip("`")))[0, :4].ravel()
            assert " ".join(f"{value:.0f}" for value in pixels) == f"{expected} 1", mode


def test_conventions_match_numpy_and_scipy():
    name = "NumPy, SciPy"
    assert (np.uint8([250]) + 10).tolist() == [4]
    assert "`uint8` overflows" in get_cell(name, "Values")
    rotation = describe_rotation(
        lambda amount: ndimage.rotate(SPOT, amount, reshape=False, order=1)
    )
    assert get_cell(name, "A positive angle") == f"`rotate`: {rotation}"
    zoom = describe_zoom(lambda z: ndimage.zoom(SPOT, (z, z, 1), order=1))
    affine = describe_zoom(
        lambda z: ndimage.affine_transform(SPOT, [z, z, 1], [30 - 30 * z] * 2 + [0], order=1)
    )
    assert get_cell(name, "To magnify") == f"`zoom` {zoom}; `affine_transform` {affine}"
    assert_padding_modes("`numpy.pad`", lambda mode: np.pad(ROW, [(0, 0), (3, 0), (0, 0)], mode))
    assert_padding_modes(
        "`scipy.ndimage`", lambda mode: ndimage.shift(ROW, (0, 3, 0), order=0, mode=mode)
    )


def test_conventions_match_pix():
    name = "PIX"
    assert get_cell(name, "Layout") == detect_layout(pix.flip_left_right)
    assert pix.adjust_gamma(RAMP_UINT8, 2.0).max() <= 1 < pix.adjust_brightness(RAMP, 0.9).max()
    assert get_cell(name, "Values") == "Floats 0..1, not clipped"
    assert not [function for function in dir(pix) if "box" in function]
    assert get_cell(name, "Boxes") == "None"
    sampling = describe_sampling(pix.random_brightness(KEY, BATCH, 0.2))
    mapped = jax.vmap(lambda key: pix.random_brightness(key, RAMP, 0.2))(jax.random.split(KEY, 8))
    assert (get_cell(name, "Random parameters"), describe_sampling(mapped)) == (
        f"{sampling}; use `vmap`",
        "Per image",
    )
    assert (
        get_cell(name, "A positive angle")
        == f"`rotate`: {describe_rotation(lambda a: pix.rotate(SPOT, a))}"
    )

    def zoom(z):
        offset = np.array([30 - 30 * z] * 2 + [0])
        return pix.affine_transform(SPOT, np.diag([z, z, 1]), offset=offset)

    assert get_cell(name, "To magnify") == f"`affine_transform` {describe_zoom(zoom)}"
    assert get_cell(name, "Brightness") == describe_brightness(pix.adjust_brightness(RAMP, 0.2))
    offset = np.array([0, -3, 0])
    assert_padding_modes(
        name, lambda mode: pix.affine_transform(ROW, np.eye(3), offset=offset, mode=mode)
    )


def test_conventions_match_pipeline():
    name, images = "`augcourse.pipeline`", np.stack([RAMP_UINT8] * 8)
    policy, labels = pipeline.Policy(flip=1, brightness=0.3), pipeline.Labels(np.stack([BOX] * 8))
    batch, transformed = pipeline.augment_labelled(KEY, images, labels, policy)
    assert get_cell(name, "Brightness") == describe_brightness(batch[0], RAMP_UINT8[:, ::-1] / 255)
    assert (get_cell(name, "Layout"), batch.shape) == ("NHWC", (8, 6, 10, 3))
    assert get_cell(name, "Values") == f"`{images.dtype}` in, `{batch.dtype}` out"
    np.testing.assert_allclose(transformed.boxes[0], FLIPPED_BOX, atol=1e-4)
    assert get_cell(name, "Boxes") == "Edges, `x0 y0 x1 y1`"
    assert get_cell(name, "Random parameters") == describe_sampling(batch)

    params = pipeline.draw(
        KEY, np.zeros((500, 4, 4, 1), "uint8"), pipeline.Policy(rotate=30, zoom=2)
    )
    dx, dy = np.asarray(params.matrix)[:, :2, 0].T
    degrees, zoom = np.degrees(np.arctan2(dy, dx)), np.hypot(dx, dy)
    extremes = [degrees.min(), degrees.max(), zoom.min(), zoom.max()]
    np.testing.assert_allclose(extremes, [-30, 30, 1 / 2, 2], rtol=0.05)
    assert get_cell(name, "A positive angle") == "`rotate`: degrees, either direction"
    assert get_cell(name, "To magnify") == "`zoom`: from 1/z to z"
    filled = pipeline.augment(KEY, images, pipeline.Policy(pad=3, fill=1))
    assert (filled > 0.99).any() and ((filled > 0.99) | (filled < 0.41)).all()


def test_conventions_match_torchvision():
    name = "torchvision v2"
    torch, v2 = import_peer("torch"), import_peer("torchvision.transforms.v2")
    torch.manual_seed(0)

    def apply(transform, image):
        return transform(torch.tensor(image).movedim(-1, -3)).movedim(-3, -1).numpy()

    flip, brighten = v2.RandomHorizontalFlip(1), v2.ColorJitter(brightness=(4, 4))
    assert get_cell(name, "Layout") == detect_layout(lambda image: flip(torch.tensor(image)))
    assert (apply(brighten, RAMP_UINT8).max(), apply(brighten, RAMP * 255).max()) == (255, 1)
    assert get_cell(name, "Values") == "`uint8`, or floats 0..1"
    boxes = import_peer("torchvision.tv_tensors").BoundingBoxes(
        BOX, format="XYXY", canvas_size=(6, 10)
    )
    assert flip(boxes).tolist() == FLIPPED_BOX
    assert get_cell(name, "Boxes").startswith("Edges, `XYXY`")
    assert get_cell(name, "Random parameters") == describe_sampling(
        apply(v2.ColorJitter(0.3), BATCH)
    )
    rotations = [
        f"`{warp.__name__}`: {describe_rotation(lambda a, warp=warp: apply(warp((a, a)), SPOT))}"
        for warp in (v2.RandomRotation, v2.RandomAffine)
    ]
    assert get_cell(name, "A positive angle") == "; ".join(rotations)
    zoom = describe_zoom(lambda z: apply(v2.RandomAffine(0, scale=(z, z)), SPOT))
    assert get_cell(name, "To magnify") == f"`scale` {zoom}"
    assert get_cell(name, "Brightness") == describe_brightness(
        apply(v2.ColorJitter((1.2, 1.2)), RAMP)
    )
    assert_padding_modes(
        "torchvision `Pad`", lambda mode: apply(v2.Pad([3, 0, 0, 0], padding_mode=mode), ROW)
    )
    for warp in (v2.RandomRotation, v2.RandomAffine, v2.RandomPerspective, v2.ElasticTransform):
        options = inspect.signature(warp).parameters
        assert "fill" in options and not [option for option in options if "mode" in option]


def test_conventions_match_keras():
    name, layers = "Keras 3", import_peer("keras").layers
    import_peer("keras").utils.set_random_seed(0)
    boxes = {"boxes": np.stack([BOX] * 8), "labels": np.zeros((8, 1))}
    flipped = layers.RandomFlip("horizontal", bounding_box_format="xyxy")(
        {"images": BATCH, "bounding_boxes": boxes}
    )
    is_flipped = (np.asarray(flipped["images"]) == BATCH[:, :, ::-1]).all(axis=(1, 2, 3))
    assert (get_cell(name, "Layout"), 0 < is_flipped.sum() < 8) == ("NHWC", True)
    transformed = np.asarray(flipped["bounding_boxes"]["boxes"])[is_flipped]
    np.testing.assert_allclose(transformed[0], FLIPPED_BOX, atol=1e-4)
    assert get_cell(name, "Boxes").startswith("Edges, `xyxy`")
    brighter = layers.RandomBrightness((0.2, 0.2), value_range=(0, 1))(RAMP)
    np.testing.assert_allclose(brighter, RAMP + 0.2, atol=1e-5)
    np.testing.assert_allclose(layers.RandomBrightness((0.2, 0.2))(RAMP), RAMP + 51, atol=1e-4)
    assert get_cell(name, "Values") == "0..255, or set `value_range`"
    assert get_cell(name, "Brightness") == describe_brightness(brighter)
    sampling = describe_sampling(layers.RandomBrightness((0, 0.2))(BATCH))
    crop = describe_sampling(layers.RandomCrop(2, 2)(BATCH))
    assert get_cell(name, "Random parameters") == f"{sampling}; `RandomCrop`: {crop.lower()}"
    rotation = describe_rotation(lambda amount: layers.RandomRotation((amount, amount))(SPOT))
    assert get_cell(name, "A positive angle") == f"`RandomRotation`: {rotation}"
    zoom = describe_zoom(lambda z: layers.RandomZoom((z, z))(SPOT), neutral=0)
    assert get_cell(name, "To magnify") == f"`RandomZoom` {zoom}"
    assert_padding_modes(
        "Keras 3 layers", lambda mode: layers.RandomTranslation(0, (0.75, 0.75), mode)(ROW)
    )


def test_conventions_match_albumentations():
    name, library, cv2 = "Albumentations 2.0", import_peer("albumentations"), import_peer("cv2")

    def apply(transform_type, image, **options):
        return library.Compose([transform_type(p=1, **options)], seed=0, strict=True)(image=image)[
            "image"
        ]

    def brighten(image, amount):
        options = {"brightness_limit": (amount, amount), "contrast_limit": 0}
        return apply(library.RandomBrightnessContrast, image, **options)

    assert get_cell(name, "Layout") == detect_layout(
        lambda image: apply(library.HorizontalFlip, image)
    )
    assert (brighten(RAMP_UINT8, 0.9).max(), brighten(RAMP * 255, 0.9).max()) == (255, 1)
    assert get_cell(name, "Values") == "`uint8`, or `float32` 0..1"
    flip = library.Compose([library.HorizontalFlip(p=1)], library.BboxParams("pascal_voc"))
    np.testing.assert_allclose(flip(image=RAMP, bboxes=BOX)["bboxes"], FLIPPED_BOX, atol=1e-4)
    assert get_cell(name, "Boxes").startswith("Edges, `pascal_voc`")
    batch = library.Compose([library.Affine(rotate=(-40, 40), p=1)], seed=0)(images=BATCH)["images"]
    assert get_cell(name, "Random parameters") == f"{describe_sampling(batch)} of `images=`"
    rotation = describe_rotation(
        lambda amount: apply(library.Affine, SPOT, rotate=(amount, amount))
    )
    assert get_cell(name, "A positive angle") == f"`Affine`: {rotation}"
    zoom = describe_zoom(lambda z: apply(library.Affine, SPOT, scale=(z, z)))
    assert get_cell(name, "To magnify") == f"`scale` {zoom}"
    jitter = apply(
        library.ColorJitter, RAMP, brightness=(1.2, 1.2), contrast=0, saturation=0, hue=0
    )
    plain, jitter = (describe_brightness(image).lower() for image in (brighten(RAMP, 0.2), jitter))
    assert (
        get_cell(name, "Brightness")
        == f"`RandomBrightnessContrast` {plain}; `ColorJitter` {jitter}"
    )

    def shift(mode):
        options = {"translate_px": {"x": 3, "y": 0}, "border_mode": getattr(cv2, f"BORDER_{mode}")}
        return apply(library.Affine, ROW, **options)

    assert_padding_modes("Albumentations, `cv2.BORDER_`", shift)


def find_initial_ranges(source):
    ((_, _, *rows),) = [table for table in TABLES if "Initial range" in table[0]]
    return {transform: text for transform, text, cited in rows if source in cited.lower()}


def test_initial_ranges_match_torchvision_defaults():
    v2 = import_peer("torchvision.transforms.v2")
    erase, (alpha,) = v2.RandomErasing(), {v2.MixUp().alpha, v2.CutMix().alpha}
    assert find_initial_ranges("torchvision") == {
        "Horizontal flip": f"Probability {v2.RandomHorizontalFlip().p}",
        "Random erasing": "{} to {} of the area, probability {}".format(*erase.scale, erase.p),
        "MixUp, CutMix": f"Alpha {alpha:g}",
    }


def test_initial_ranges_match_course_sources():
    heavy = pipeline.HEAVY
    aspect = Fraction(heavy.aspect).limit_denominator(10)
    assert find_initial_ranges("heavy") == {
        "Resized crop": "{:g} to {:g} of the area, aspect ratio {} to {}".format(
            *heavy.area, 1 / aspect, aspect
        ),
        "Rotation, shear": f"±{heavy.rotate}°, ±{heavy.shear}°",
    }
    lesson_4, lesson_14 = (
        INSTALLED_COURSE.get_source_path(INSTALLED_COURSE.resolve_lesson(number)).read_text(
            encoding="utf-8"
        )
        for number in ("4", "14")
    )
    strength = float(re.search(r"for strength in \(([\d.]+)", lesson_4)[1])
    gammas = re.search(r"gammas from about (\S+ to [\d.]+\d)", lesson_4)[1]
    assert find_initial_ranges("lesson 4") == {
        "Colour": f"Jitter factors {1 - strength} to {1 + strength}, gamma {gammas}",
        "Gaussian noise": "Sigma {}, on 0..1".format(
            re.search(r"for sigma in \(0, ([\d.]+)", lesson_4)[1]
        ),
    }
    shift = re.search(r"shift=([\d.]+)", lesson_14)[1]
    assert find_initial_ranges("lesson 14") == {"Shift": f"±{shift} of the side"}
    for link in re.findall(r"\S+\.ipynb", CHEAT_SHEET):
        assert (ROOT / "docs" / link).is_file()
