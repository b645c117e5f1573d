"""Lesson 6 against its prose, torchvision and reported mistakes."""

import re

import numpy as np
import pytest
from support.course import (
    assert_passes,
    assess_by_name,
    extract_numbers,
    get_printed_text,
    get_solution,
    import_peer,
)

from augcourse import data
from augcourse.checking.distributions import compute_acceptance_interval


@pytest.mark.slow
def test_lesson_outputs_match_prose(execute_lesson):
    notebook = execute_lesson("06_boxes")
    printed_booleans = re.findall(r": +(True|False)", get_printed_text(notebook))
    assert printed_booleans == ["True", "True", "False", "False", "True", "True", "True"]
    assert 45 < extract_numbers(r"disagree in (\d+)%", notebook)[0] < 55


def test_acceptance_interval_matches_prose():
    interval = compute_acceptance_interval(4000, 0.5)
    assert [round(count / 4000, 2) for count in interval] == [0.45, 0.55]


@pytest.mark.slow
def test_box_solutions_match_torchvision():
    torch, ops = import_peer("torch"), import_peer("torchvision.ops")
    flip_boxes = import_peer("torchvision.transforms.v2.functional").horizontal_flip_bounding_boxes
    box_format = import_peer("torchvision.tv_tensors").BoundingBoxFormat.XYXY

    def flip(image, boxes):
        return image[:, ::-1], flip_boxes(torch.tensor(boxes), box_format, image.shape[:2]).numpy()

    def compute_box(mask):
        return ops.masks_to_boxes(torch.tensor(mask)[None])[0].int().numpy()

    crate = data.scene("crate")
    actual = get_solution("hflip_with_edges")(crate.image, get_solution("to_edges")(crate.boxes))
    assert np.array_equal(actual[1], flip(crate.image, crate.edges)[1])
    assert all(
        np.array_equal(get_solution("box_of_mask")(mask), compute_box(mask)) for mask in crate.masks
    )
    assert_passes("hflip_with_edges", flip)
    assert_passes("box_of_mask", compute_box)


@pytest.mark.parametrize(
    ("formula", "wrong_box", "mistake"),
    [
        (lambda x0, x1, w: (w - 1 - x1, w - 1 - x0), [4, 1, 7, 3], "pixel_formula_on_edges"),
        (lambda x0, x1, w: (w - x0, w - x1), [8, 1, 5, 3], "corners_not_swapped"),
    ],
)
def test_hflip_with_edges_diagnoses_wrong_formula(formula, wrong_box, mistake):
    def flip(image, boxes):
        flipped = boxes.copy()
        flipped[:, 0], flipped[:, 2] = formula(boxes[:, 0], boxes[:, 2], image.shape[1])
        return image[:, ::-1], flipped

    scene = np.zeros((6, 10)), np.array([[2.0, 1, 5, 3]])
    assert get_solution("hflip_with_edges")(*scene)[1].tolist() == [[5, 1, 8, 3]]
    assert flip(*scene)[1].tolist() == [wrong_box]
    assert assess_by_name("hflip_with_edges", flip).mistake == mistake
