"""Results of the wrong type, dtype, shape or arrangement."""

import numpy as np
import pytest
from support.course import assess_by_name, format_verdict

from augcourse.checking import returns
from augcourse.checking.verdict import Fault, FaultKind, Status


@pytest.mark.parametrize(
    ("answer", "expected_text"),
    [
        (lambda image: None, "returned None"),
        (lambda image: "done", "should be an array, but yours is the text 'done'"),
        (lambda image: (image / 255).tolist(), "`np.array(...)` makes one"),
        (lambda image: {"image": image}, "yours is a dict"),
        (lambda image: (x for x in image), "an object of type generator"),
        (lambda image: (image / 255)[None], "The shape of the image is not right"),
        (lambda image: (image / 255).ravel(), "The shape of the image is not right"),
        (lambda image: np.empty((0, 0)), "The shape of the image is not right"),
        (lambda image: image // 255, "should hold floats, but yours has dtype uint8"),
        (lambda image: image / 255 + 0j, "an array of dtype complex128"),
        (lambda image: image * np.nan, "NaN or infinity"),
        (lambda image: image + np.inf, "NaN or infinity"),
        (lambda image: np.zeros((2000, 2000)), "an array of 4,000,000 values"),
        (np.zeros(3), "should be a function"),
        (None, "should be a function"),
    ],
)
def test_verdict_describes_invalid_result(answer, expected_text):
    verdict = assess_by_name("to_float", answer)
    assert verdict.status is Status.WRONG
    assert expected_text in format_verdict(verdict)


def test_verdict_lists_parts_when_one_is_missing():
    verdict = assess_by_name("hflip_with_boxes", lambda image, boxes: boxes)
    assert "Return 2 things, (image, boxes)" in format_verdict(verdict)


@pytest.mark.parametrize(
    ("value", "expected_kind"),
    [
        ("done", FaultKind.TYPE),
        (np.zeros(2, np.uint8), FaultKind.DTYPE),
        (np.full(2, np.inf), FaultKind.NOT_FINITE),
        (np.zeros((1, 2)), FaultKind.SHAPE),
        (np.ones(2), FaultKind.VALUES),
    ],
)
def test_part_raises_fault_of_matching_kind(value, expected_kind):
    part = returns.image()
    with pytest.raises(Fault) as exc_info:
        part.require_equal(part.read(value), np.zeros(2))
    assert exc_info.value.kind is expected_kind


@pytest.mark.parametrize("part", [returns.image(), returns.edges()], ids=lambda part: part.role)
def test_require_equal_fault_names_part(part):
    with pytest.raises(Fault) as exc_info:
        part.require_equal(np.ones((1, 4)), np.zeros((1, 4)))
    assert exc_info.value.part == part.name
    assert str(exc_info.value) == exc_info.value.headline
