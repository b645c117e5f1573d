"""Lesson 5: agreement with other libraries and the lesson text, and diagnosis of common bugs."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from support.course import (
    assert_passes,
    assess_by_name,
    extract_numbers,
    format_verdict,
    get_solution,
    import_peer,
    load_solutions,
)

from augcourse import data
from augcourse.checking.distributions import compute_acceptance_interval

shift_matrix, zoom_matrix, shear_matrix = (
    load_solutions("05_warps")[f"{move}_matrix"] for move in ("shift", "zoom", "shear")
)
rotation_matrix = get_solution("rotation_matrix")
about_centre = get_solution("about_centre")
source_positions = get_solution("source_positions")
sample_nearest = get_solution("sample_nearest")
sample_bilinear = get_solution("sample_bilinear")
fill_index = get_solution("fill_index")
warp = get_solution("warp")
random_affine_matrix = get_solution("random_affine_matrix")
sine_wave = get_solution("sine_wave")

CAT = data.photo("cat")[::2, ::2] / 255
CAT_SIZE = CAT.shape[:2]
MATRIX = about_centre(shift_matrix(7.3, -4.1) @ rotation_matrix(23) @ shear_matrix(0.2), *CAT_SIZE)
SWAP_XY = np.eye(3)[[1, 0, 2]]
# The lesson's fill mode to (NumPy's name, SciPy's name).
LIBRARY_FILL_MODES = {
    "nearest": ("edge", "nearest"),
    "reflect": ("symmetric", "reflect"),
    "wrap": ("wrap", "grid-wrap"),
}


def map_channels(function, image, fill=0.0):
    if image.ndim == 2:
        return function(image, fill)
    fills = np.broadcast_to(fill, image.shape[2])
    return np.dstack(
        [function(image[..., channel], fills[channel]) for channel in range(image.shape[2])]
    )


def sample_nearest_with_scipy(image, x, y, fill):
    return map_channels(
        lambda grey, cval: ndimage.map_coordinates(
            grey, [y, x], output=float, order=0, mode="grid-constant", cval=cval
        ),
        image,
        fill,
    )


def sample_bilinear_with_scipy(image, x, y):
    return map_channels(
        lambda grey, _: ndimage.map_coordinates(grey, [y, x], order=1, mode="nearest"), image
    )


def fill_index_with_scipy(index, size, mode):
    return ndimage.map_coordinates(
        np.arange(size), [index], order=0, mode=LIBRARY_FILL_MODES[mode][1]
    )


def warp_with_scipy(image, matrix):
    inverse = SWAP_XY @ np.linalg.inv(matrix) @ SWAP_XY
    return map_channels(
        lambda grey, _: ndimage.affine_transform(grey, inverse, order=1, mode="nearest"), image
    )


def apply_sine_wave_with_scipy(image, amplitude, period):
    offsets = amplitude * np.sin(2 * np.pi * np.arange(len(image)) / period)
    rows = [
        ndimage.shift(row, [offset, 0][: row.ndim], order=1, mode="nearest")
        for row, offset in zip(image, offsets, strict=True)
    ]
    return np.array(rows)


@pytest.mark.parametrize(
    ("name", "answer", "args"),
    [
        (
            "sample_nearest",
            sample_nearest_with_scipy,
            (CAT, *source_positions(MATRIX, *CAT_SIZE), CAT[0, 0]),
        ),
        (
            "sample_bilinear",
            sample_bilinear_with_scipy,
            (CAT, *source_positions(MATRIX, *CAT_SIZE)),
        ),
        *(
            ("fill_index", fill_index_with_scipy, (np.arange(-50, 50), 7, mode))
            for mode in LIBRARY_FILL_MODES
        ),
        ("warp", warp_with_scipy, (CAT, MATRIX)),
        ("sine_wave", apply_sine_wave_with_scipy, (CAT, 6.5, 40)),
    ],
)
def test_solutions_match_scipy(name, answer, args):
    assert np.allclose(get_solution(name)(*args), answer(*args))
    assert_passes(name, answer)


def test_solutions_match_scikit_image():
    transform = import_peer("skimage.transform")

    def build_rotation(degrees):
        return transform.EuclideanTransform(rotation=-np.radians(degrees)).params

    def compute_positions(matrix, height, width):
        return tuple(transform.warp_coords(invert_matrix(matrix), (height, width))[::-1])

    def warp_image(image, matrix):
        return transform.warp(image, invert_matrix(matrix), order=1, mode="edge")

    def invert_matrix(matrix):
        return transform.AffineTransform(matrix).inverse

    def sample_matrix(max_degrees, min_zoom, max_zoom, max_shift, rng):
        return transform.SimilarityTransform(
            translation=rng.uniform(-max_shift, max_shift, 2),
            scale=rng.uniform(min_zoom, max_zoom),
            rotation=np.radians(rng.uniform(-max_degrees, max_degrees)),
        ).params

    assert np.allclose(rotation_matrix(23), build_rotation(23))
    assert np.allclose(source_positions(MATRIX, *CAT_SIZE), compute_positions(MATRIX, *CAT_SIZE))
    assert np.allclose(warp(CAT, MATRIX), warp_image(CAT, MATRIX))
    assert_passes("rotation_matrix", build_rotation)
    assert_passes("source_positions", compute_positions)
    assert_passes("warp", warp_image)
    assert_passes("random_affine_matrix", sample_matrix)


def rotate_about_centre(image, degrees):
    return warp(image, about_centre(rotation_matrix(degrees), *image.shape[:2]))


def test_rotation_matches_numpy_scipy_and_pillow():
    assert np.allclose(rotate_about_centre(CAT[:, :150], 90), np.rot90(CAT[:, :150]))
    assert np.allclose(
        rotate_about_centre(CAT, 12),
        ndimage.rotate(CAT, 12, reshape=False, order=1, mode="nearest"),
    )
    red = CAT[..., 0]
    expected = Image.fromarray(red.astype(np.float32)).rotate(12, Image.Resampling.BILINEAR)
    assert np.allclose(
        rotate_about_centre(red, 12)[30:-30, 30:-30], np.array(expected)[30:-30, 30:-30], atol=1e-5
    )


@pytest.mark.slow
def test_torchvision_rotate_is_anticlockwise_and_affine_is_clockwise():
    torch, functional = import_peer("torch"), import_peer("torchvision.transforms.v2.functional")
    square = CAT[:, :150, 0]
    tensor = torch.tensor(square[None])
    assert np.allclose(functional.rotate(tensor, 90)[0].numpy(), rotate_about_centre(square, 90))
    assert np.allclose(
        functional.affine(tensor, 90, [0, 0], 1, [0])[0].numpy(), rotate_about_centre(square, -90)
    )


def test_fill_modes_match_lesson_table():
    row, index = np.array([1, 2, 3]), np.arange(-3, 6)
    expected = {"nearest": "111123333", "reflect": "321123321", "wrap": "123123123"}
    for mode, (numpy_name, _) in LIBRARY_FILL_MODES.items():
        assert "".join(map(str, row[fill_index(index, 3, mode)])) == expected[mode]
        assert "".join(map(str, np.pad(row, 3, numpy_name))) == expected[mode]
    mirror = ndimage.map_coordinates(row, [index], order=0, mode="mirror")
    assert np.pad(row, 3, "reflect").tolist() == mirror.tolist() == [2, 3, 2, 1, 2, 3, 2, 1, 2]


def test_solutions_match_worked_examples():
    one_row, square = np.array([[0.2, 0.4, 0.6, 0.8]]), np.array([[0.2, 0.6], [0.4, 1.0]])
    index, two_rows = np.array([-2, -1, 1, 3, 7]), np.array([[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]])
    for actual, expected in [
        (zoom_matrix(2) @ shift_matrix(3, 0) @ [1, 2, 1], get_solution("predict_moved_point")),
        (rotation_matrix(90), [[0, 1, 0], [-1, 0, 0], [0, 0, 1]]),
        (about_centre(zoom_matrix(2), 3, 5), [[2, 0, -2], [0, 2, -1], [0, 0, 1]]),
        (source_positions(shift_matrix(1, 0), 2, 3), [[[-1, 0, 1]] * 2, [[0] * 3, [1] * 3]]),
        (
            sample_nearest(one_row, np.array([[-0.7, -0.3, 1.8]]), np.zeros((1, 3)), 0),
            [[0, 0.2, 0.6]],
        ),
        (sample_bilinear(square, [[0.75]], [[0.5]]), get_solution("predict_blended_value")),
        (sample_bilinear(square, [[0.5, 7]], [[0.25, 0]]), [[0.475, 0.6]]),
        (fill_index(index, 3, "nearest"), [0, 0, 1, 2, 2]),
        (fill_index(index, 3, "reflect"), [1, 0, 1, 2, 1]),
        (fill_index(index, 3, "wrap"), [1, 2, 1, 0, 1]),
        (warp(one_row, shift_matrix(0.5, 0)), [[0.2, 0.3, 0.5, 0.7]]),
        (
            shift_matrix(3, -1) @ rotation_matrix(90) @ zoom_matrix(2),
            [[0, 2, 3], [-2, 0, -1], [0, 0, 1]],
        ),
        (sine_wave(two_rows, 1, 4), [[0.1, 0.2, 0.3], [0.4, 0.4, 0.5]]),
    ]:
        assert np.allclose(actual, expected)


def test_acceptance_interval_matches_lesson_text():
    assert np.divide(compute_acceptance_interval(1500, 0.25), 1500) == pytest.approx(
        [0.18, 0.33], abs=0.005
    )


def compute_degrees(matrix):
    return np.degrees(np.arctan2(matrix[0, 1], matrix[0, 0])) % 360


def transform_box(matrix):
    """Return the box with corners (2, 1) and (4, 2), transformed by `matrix`."""
    corners = (matrix @ [[2, 4], [1, 2], [1, 1]])[:2].round()
    return [*corners.min(axis=1), *corners.max(axis=1)]


def test_rotation_matrix_diagnoses_degrees_for_radians():
    def answer(degrees):
        cos, sin = np.cos(degrees), np.sin(degrees)
        return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])

    assert compute_degrees(rotation_matrix(30)) == pytest.approx(30)
    assert compute_degrees(answer(30)) == pytest.approx(278.9, abs=0.05)
    assert assess_by_name("rotation_matrix", answer).mistake == "degrees_for_radians"


def test_random_affine_matrix_diagnoses_radians_for_degrees():
    def answer(max_degrees, min_zoom, max_zoom, max_shift, rng):
        angle = np.radians(rng.uniform(-max_degrees, max_degrees))
        zoom = rng.uniform(min_zoom, max_zoom)
        dx, dy = rng.uniform(-max_shift, max_shift, size=2)
        return shift_matrix(dx, dy) @ rotation_matrix(angle) @ zoom_matrix(zoom)

    class UpperBoundGenerator:
        def uniform(self, low, high, size=()):
            return np.full(size, high)

    assert compute_degrees(
        random_affine_matrix(30, 1, 1, 0, UpperBoundGenerator())
    ) == pytest.approx(30)
    assert compute_degrees(answer(30, 1, 1, 0, UpperBoundGenerator())) == pytest.approx(
        0.52, abs=0.005
    )
    assert assess_by_name("random_affine_matrix", answer).mistake == "radians_for_degrees"


def test_warp_diagnoses_swapped_axes():
    def answer(image, matrix):
        inverse = np.linalg.inv(matrix)
        return map_channels(
            lambda grey, _: ndimage.affine_transform(grey, inverse, order=1, mode="nearest"), image
        )

    impulse = np.zeros((6, 10))
    impulse[1, 2] = 1
    assert np.argwhere(warp(impulse, shift_matrix(3, 0))).tolist() == [[1, 5]]
    assert np.argwhere(answer(impulse, shift_matrix(3, 0))).tolist() == [[4, 2]]
    assert assess_by_name("warp", answer).mistake == "rows_for_x"


def test_about_centre_diagnoses_corner_pivot():
    def answer(matrix, height, width):
        x, y = (width - 1) / 2, (height - 1) / 2
        return shift_matrix(x, y) @ shift_matrix(-x, -y) @ matrix

    assert transform_box(about_centre(rotation_matrix(180), 6, 10)) == [5, 3, 7, 4]
    assert transform_box(answer(rotation_matrix(180), 6, 10)) == [-4, -2, -2, -1]
    assert assess_by_name("about_centre", answer).mistake == "pivots_on_corner"


def test_rotation_matrix_diagnoses_clockwise_rotation():
    def answer(degrees):
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])

    def map_to_rotated_canvas(rotation):
        """Map the centre of an image of shape (6, 10) to that of one of shape (10, 6)."""
        return shift_matrix(2.5, 4.5) @ rotation @ shift_matrix(-4.5, -2.5)

    assert transform_box(map_to_rotated_canvas(rotation_matrix(90))) == [1, 5, 2, 7]
    assert transform_box(map_to_rotated_canvas(answer(90))) == [3, 2, 4, 4]
    assert assess_by_name("rotation_matrix", answer).mistake == "turns_clockwise"


def test_downsampling_aliases_stripes_unless_blurred():
    stripes = np.tile([0.0, 0.0, 1.0, 1.0, 1.0], (80, 24))
    downsampled, blurred = (
        warp(image, zoom_matrix(0.25))[0, :30]
        for image in (stripes, ndimage.gaussian_filter(stripes, 2))
    )
    assert ndimage.label(stripes[0])[1] == 24
    assert ndimage.label(downsampled)[1] == 6
    assert np.ptp(blurred[2:]) < 0.1


@pytest.mark.slow
def test_four_warps_halve_detail(execute_lesson):
    (detail_after_one,), (detail_after_four,) = (
        extract_numbers(rf"warped {times}: (.*)", execute_lesson("05_warps"))
        for times in ("once", "four times")
    )
    assert detail_after_four / detail_after_one == pytest.approx(0.5, abs=0.05)


def test_warp_reports_fractional_shift_for_nearest_sampling():
    def answer(image, matrix):
        x, y = source_positions(matrix, *image.shape[:2])
        return sample_nearest(image, x, y, 0)

    verdict = assess_by_name("warp", answer)
    assert verdict.mistake == "nearest_sampling"
    assert "0.25" in format_verdict(verdict)
