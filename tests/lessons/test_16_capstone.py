"""Lesson 16 compared with the lesson text and other libraries, and with slow training."""

import re
import time
from functools import cache

import nbformat
import numpy as np
import pytest
from scipy import ndimage, stats
from support.course import (
    assert_passes,
    assess_by_name,
    build_notebook,
    format_verdict,
    get_printed_text,
    get_solution,
    import_peer,
    needs_sandbox,
    save_notebook,
)
from support.submissions import create_code_cell, find_cell_index, get_failures, grade_submission

from augcourse import data
from augcourse.course import INSTALLED_COURSE
from augcourse.data import survey
from augcourse.grading.local_check import check_paths

LESSON = "16_capstone"
# For each stage, the first mistake that its check reports for the faulty version.
FIRST_MISTAKES = {
    "cut_window": "rows_for_columns",
    "cloud_shadow": "changed_argument",
    "quarter_turns": "stale_width",
    "pad_to_square": "boxes_left_behind",
    "resize_sample": "mask_blended",
    "relight": "wrapped",
    "hazy_batch": "same_every_call",
}


def load_faulty_stage(name, old="", new=""):
    """The faulty stage with `old` replaced by `new`, and the namespace that holds its audit."""
    cells = build_notebook(LESSON).cells
    source = next(cell.source for cell in cells if f"def faulty_{name}(" in cell.source)
    assert old in source
    namespace = {}
    exec(cells[1].source, namespace)
    exec(source.replace(old, new, 1).rpartition("\n")[0], namespace)
    return namespace[f"faulty_{name}"], namespace


@pytest.mark.parametrize("name", FIRST_MISTAKES)
def test_check_names_mistake_in_faulty_stage(name):
    assert assess_by_name(name, load_faulty_stage(name)[0]).mistake == FIRST_MISTAKES[name]


def test_check_names_second_mistake_after_first_fix():
    stage, namespace = load_faulty_stage("cut_window", "x0:x1, y0:y1", "y0:y1, x0:x1")
    assert assess_by_name("cut_window", stage).mistake == "labels_cut_short"
    assert ["label" in finding.name for finding in namespace["audit_cut"](stage).findings] == [True]

    stage, namespace = load_faulty_stage(
        "pad_to_square", "]), boxes,", "]), boxes + [left, top] * 2,"
    )
    assert assess_by_name("pad_to_square", stage).mistake == "padding_called_ground"
    assert namespace["audit_pad"](stage).passed

    stage, namespace = load_faulty_stage("hazy_batch", "rng = np.random.default_rng(42)", "")
    assert assess_by_name("hazy_batch", stage).mistake == "one_draw_per_batch"
    findings = namespace["audit"](stage, dtype="uint8").findings
    assert [finding.name for finding in findings] == ["batch_wide_randomness"]


@pytest.mark.slow
def test_audit_findings_match_lesson_text(execute_lesson):
    notebook = execute_lesson(LESSON)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    reports = [
        output.data["text/plain"] for output in outputs if output.output_type == "execute_result"
    ]
    assert [re.findall(r"^[a-z]+_[a-z_]+$", report, re.MULTILINE) for report in reports] == [
        ["boxes_left_pixels"],
        [],
        ["input_changed"],
        ["boxes_left_pixels"],
        ["boxes_left_pixels"],
        ["mask_blended"],
        ["values_wrapped"],
        ["frozen_randomness"],
    ]
    assert "- mask fill:" in reports[4].split("Could not judge")[1]
    assert "repaired: no fault found" in get_printed_text(notebook)
    assert 2 <= len(re.search("inherited: (.*)", get_printed_text(notebook))[1].split(", ")) < 10


def test_geometric_stages_match_albumentations():
    A = import_peer("albumentations")
    scene = data.scene("trees")
    image = np.uint8(np.rint(scene.image * 255))
    mask, labels = image[..., 0] // 100, np.arange(len(scene.edges))
    window = (30, 100, 331, 290)
    actual_image, boxes, kept_labels, actual_mask = get_solution("cut_window")(
        image, scene.edges, labels, mask, window
    )
    actual_image, boxes, actual_mask = get_solution("pad_to_square")(
        actual_image, boxes, actual_mask
    )
    expected = A.Compose(
        [A.Crop(*window), A.PadIfNeeded(301, 301, fill_mask=255)],
        A.BboxParams("pascal_voc", ["labels"]),
    )(image=image, mask=mask, bboxes=scene.edges, labels=labels)
    assert np.array_equal(actual_image, expected["image"])
    assert np.array_equal(actual_mask, expected["mask"])
    assert np.allclose(boxes, expected["bboxes"], atol=1e-3)
    assert np.array_equal(kept_labels, expected["labels"])


def test_resize_sample_check_requires_scipy_grid_mode():
    def make_zoom_answer(**options):
        def answer(image, boxes, mask, height, width):
            factors = np.divide((height, width), mask.shape)
            resized = ndimage.zoom(mask, factors, order=0, **options)
            return *get_solution("resize_sample")(image, boxes, mask, height, width)[:2], resized

        return answer

    assert_passes("resize_sample", make_zoom_answer(mode="nearest", grid_mode=True))
    assert assess_by_name("resize_sample", make_zoom_answer()).mistake == "end_centres_aligned"


def test_cut_window_check_accepts_empty_label_list():
    def answer(*args):
        image, boxes, labels, mask = get_solution("cut_window")(*args)
        return image, boxes, labels.tolist(), mask

    assert_passes("cut_window", answer)


@cache
def compute_scores(seeds=range(8), **policy):
    models = [survey.train(policy, seed) for seed in seeds]
    datasets = {split: survey.patches(split) for split in ("nearby", "validation", "test")}
    return {
        split: np.array([survey.accuracy(model, *datasets[split]) for model in models])
        for split in datasets
    }


def compute_gain_interval(scores, split):
    return stats.ttest_rel(scores[split], compute_scores()[split]).confidence_interval()


@pytest.mark.slow
def test_experiments_support_lesson_text_and_model_answer():
    baseline, chosen = compute_scores(), compute_scores(**get_solution("tree_policy"))
    assert baseline["nearby"].mean() > 0.9 and baseline["validation"].mean() < 0.62
    generic = compute_scores(zoom=1.2, shift=0.1, erase=0.5)
    interval = compute_gain_interval(generic, "validation")
    assert interval.low < 0 < interval.high
    assert compute_gain_interval(generic, "nearby").low > 0
    assert np.mean(baseline["nearby"] - chosen["nearby"]) == pytest.approx(0.05, abs=0.005)
    assert len(survey.part("test").labels) == 226

    notebook = build_notebook(LESSON)
    text = " ".join(notebook.cells[find_cell_index(notebook, "defend_policy")].source.split())
    quoted = [
        scores["validation"]
        for scores in (baseline, chosen, compute_scores(flip=0.5), compute_scores(brightness=0.3))
    ]
    quoted += [chosen["test"], baseline["test"]]
    assert re.findall(r"0\.\d{3}", text) == [f"{scores.mean():.3f}" for scores in quoted]
    assert "{:.2f} to {:.2f}".format(*compute_gain_interval(chosen, "validation")) in text
    assert 150 <= len(text.split()) <= 300


@pytest.mark.slow
def test_rotate_and_tint_help_only_jointly_and_lower_nearby_accuracy():
    def compute_mean_gain(split, **policy):
        return np.mean(compute_scores(**policy)[split] - compute_scores()[split])

    assert compute_mean_gain("validation", rotate=180) < 0.05
    assert compute_mean_gain("validation", tint=0.2) < 0.05
    assert compute_mean_gain("validation", rotate=180, tint=0.2) > 0.15
    assert compute_mean_gain("nearby", rotate=180, tint=0.2) == pytest.approx(-0.1, abs=0.01)


@pytest.mark.slow
def test_thresholds_have_margin_under_other_seeds():
    seeds = range(8, 16)
    assert compute_scores(seeds)["test"].mean() < 0.6
    assert compute_scores(seeds, brightness=0.5, tint=0.2)["test"].mean() < 0.65
    passing = compute_scores(seeds, flip=0.5, vflip=0.5, tint=0.1, brightness=0.2)
    assert passing["test"].mean() > 0.75 and passing["nearby"].mean() > 0.85


def test_written_answer_blank_in_learner_notebook():
    blank = nbformat.read(INSTALLED_COURSE.get_blank_path(LESSON), 4)
    assert blank.cells[find_cell_index(blank, "defend_policy")].source == "YOUR ANSWER HERE"


@pytest.mark.parametrize(
    ("policy", "mistake"),
    [
        ({"flip": np.nan}, "out_of_range"),
        ({"zoom": np.inf}, "out_of_range"),
        ({"shift": -0.1}, "out_of_range"),
        ({"rotate": 10**400}, "not_a_number"),
        ({"rotate": [1] * 5000}, "not_a_number"),
        ({"rotate": np.ones(3)}, "not_a_number"),
        ({"rotate": None}, "not_a_number"),
        ({"rotate": ...}, "not_a_number"),
        ({"rotate": {"limit": 5}}, "not_a_number"),
        ({("flip", "vflip"): 0.5}, "unknown_operation"),
        ({"x" * 10_000: 0.5}, "unknown_operation"),
        ({"steps": 10**9}, "unknown_operation"),
        (dict.fromkeys(range(5000), 1), "not_a_dict"),
        (len, "not_a_dict"),
    ],
)
def test_invalid_policy_rejected_briefly_without_training(policy, mistake, monkeypatch):
    monkeypatch.delattr(survey, "train")
    verdict = assess_by_name("tree_policy", policy)
    assert verdict.mistake == mistake
    assert len(format_verdict(verdict)) < 400


def test_equivalent_policies_train_once(monkeypatch):
    assert assess_by_name("tree_policy", {"flip": 0.5, "brightness": 0.3}).passed
    monkeypatch.delattr(survey, "train")
    monkeypatch.setenv("AUGCOURSE_SCALE", "gpu")
    assert_passes("tree_policy", {"zoom": 1, "brightness": 0.3, "flip": np.float32(0.5)})


def test_failure_message_omits_test_score():
    text = format_verdict(assess_by_name("tree_policy", {"erase": 0.5, "zoom": 1.2, "shift": 0.1}))
    assert re.findall(r"([a-z]+) 0\.\d{3}", text) == ["nearby", "validation", "mirrored"]


@pytest.mark.slow
def test_check_does_not_apply_timeout_to_training(tmp_path, monkeypatch):
    train = survey.train
    monkeypatch.setattr(survey, "train", lambda *args: time.sleep(0.3) or train(*args))
    notebook = build_notebook(
        LESSON, False, tree_policy='tree_policy = {"flip": 0.5, "tint": 0.16}'
    )
    (result,) = check_paths([save_notebook(notebook, tmp_path / "capstone.ipynb")], 1)
    assert result.verdicts["tree_policy"].passed


@pytest.mark.slow
@needs_sandbox
def test_grader_trains_policy_outside_sandbox(worker):
    notebook = build_notebook(LESSON, tree_policy='tree_policy = {"flip": 0.5, "tint": 0.15}')
    notebook.cells.insert(2, create_code_cell("survey.train = None"))
    assert get_failures(grade_submission(worker, notebook, LESSON)) == {}
