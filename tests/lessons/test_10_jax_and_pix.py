"""Lesson 10 against PIX itself."""

import numpy as np


def test_pix_behaviour_matches_prose():
    import dm_pix as pix

    image = np.random.default_rng(0).random((5, 5, 3), dtype=np.float32)
    assert np.allclose(pix.rotate(image, np.pi), image[::-1, ::-1], atol=1e-4)
    red = np.array([[[1, 0, 0]]], np.float32)
    assert np.allclose(pix.adjust_hue(red, 1 / 3), [0, 1, 0], atol=1e-4)
    assert np.allclose(pix.adjust_contrast(image, 0), image.mean(axis=(0, 1)), atol=1e-4)
    assert pix.gaussian_blur(np.ones_like(image), 1, 3)[0, 0, 0] < 0.6
    assert np.array_equal(pix.flip_left_right(image[..., 0]), image[::-1, :, 0])
    assert not [name for name in dir(pix) if "box" in name]
