"""Lesson 1: agreement with other libraries, and diagnosis of a commonly reported mistake."""

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy import ndimage
from support.course import assert_passes, assess_by_name, get_solution, import_peer

from augcourse import data

CAT = data.photo("cat")


def make_scipy_shift(mode):
    return lambda image, dx, dy: ndimage.shift(image, (dy, dx, 0)[: image.ndim], order=0, mode=mode)


@pytest.mark.parametrize(("name", "mode"), [("shift", "constant"), ("shift_wrap", "grid-wrap")])
def test_shift_matches_scipy(name, mode):
    assert np.array_equal(
        get_solution(name)(CAT / 255, 40, -25), make_scipy_shift(mode)(CAT / 255, 40, -25)
    )
    assert_passes(name, make_scipy_shift(mode))


def test_dtype_conversions_match_scikit_image():
    util = import_peer("skimage.util")
    assert np.allclose(get_solution("to_float")(CAT), util.img_as_float(CAT))
    assert np.array_equal(get_solution("to_uint8")(CAT / 300.1), util.img_as_ubyte(CAT / 300.1))
    assert_passes("to_float", util.img_as_float32)
    assert_passes("to_uint8", lambda image: util.img_as_ubyte(image.clip(0, 1)))


def test_flip_brighten_and_composite_match_pillow():
    cat, tulips = Image.fromarray(CAT), data.photo("tulips")
    assert np.array_equal(get_solution("flip_horizontal")(CAT), ImageOps.mirror(cat))

    def brighten(image, amount):
        return np.array(
            Image.fromarray(image).point(lambda level: min(max(level + amount, 0), 255))
        )

    assert np.array_equal(get_solution("brighten_uint8")(CAT, 90), brighten(CAT, 90))
    assert_passes("brighten_uint8", brighten)

    blue = Image.new("RGBA", tulips.shape[1::-1], "blue")
    expected = np.array(Image.alpha_composite(blue, Image.fromarray(tulips)))[..., :3]
    actual = get_solution("on_background")(tulips / 255, np.array([0, 0, 1]))
    assert np.abs(actual * 255 - expected).max() < 1


def test_brighten_uint8_diagnoses_overflow():
    def brighten_without_clipping(image, amount):
        return (image.astype(int) + amount).astype(np.uint8)

    row = np.uint8([[100, 240]])
    assert get_solution("brighten_uint8")(row, 30).tolist() == [[130, 255]]
    assert brighten_without_clipping(row, 30).tolist() == [[130, 14]]
    assert assess_by_name("brighten_uint8", brighten_without_clipping).mistake == "not_clipped"
