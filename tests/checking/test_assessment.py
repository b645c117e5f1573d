"""The panels, dependencies and seed of an assessment."""

import numpy as np
from support.course import HEIGHT_FOR_WIDTH, assess_by_name, format_verdict, get_solution


def execute_source(source):
    namespace = {"np": np}
    exec(source, namespace)
    return namespace


def test_wrong_boxes_verdict_has_comparison_panels():
    verdict = assess_by_name(
        "rotate90_with_boxes", execute_source(HEIGHT_FOR_WIDTH)["rotate90_with_boxes"]
    )
    assert [panel.title for panel in verdict.panels] == ["input", "expected", "yours", "both"]


def test_verdict_names_failing_dependency():
    namespace = execute_source(
        HEIGHT_FOR_WIDTH + "\ndef random_rotate90(image, boxes, rng):\n"
        "    return rotate90_with_boxes(image, boxes) if rng.random() < 0.5 else (image, boxes)"
    )
    answer = namespace["random_rotate90"]
    verdict = assess_by_name("random_rotate90", answer, namespace=namespace)
    assert "Fix `rotate90_with_boxes` first" in format_verdict(verdict)
    namespace["rotate90_with_boxes"] = get_solution("rotate90_with_boxes")
    assert assess_by_name("random_rotate90", answer, namespace=namespace).passed


def test_memorised_outputs_fail_under_another_seed():
    outputs_by_shape = {}

    def record_output(image):
        return outputs_by_shape.setdefault(image.shape, image / 255)

    assess_by_name("to_float", record_output, seed="home")
    assert not assess_by_name(
        "to_float", lambda image: outputs_by_shape[image.shape], seed="class"
    ).passed
