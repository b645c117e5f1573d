"""`augcourse start` and the first exercises, in a browser."""

import pytest
from support.browser import (
    expect,
    needs_browser,
    replace_and_run_cell,
    run_lab_command,
    select_cell,
    serve_jupyter,
)
from support.course import HEIGHT_FOR_WIDTH, build_environment, run_module

from augcourse.course import get_notebook_path

pytestmark = [pytest.mark.slow, needs_browser]

CHECK_CELL_PREFIX = 'check("rotate90_with_boxes"'


def enter_and_check_answer(page, source):
    replace_and_run_cell(page, "def rotate90_with_boxes", source)
    cell = select_cell(page, CHECK_CELL_PREFIX)
    page.keyboard.press("Control+Enter")
    return cell


def test_check_names_and_draws_mistake_then_passes_corrected_answer(tmp_path, class_directory):
    with serve_jupyter(tmp_path, "augcourse", "start", "--no-browser") as page:
        expect(page.get_by_role("heading", name="Welcome to augcourse")).to_be_visible()
        page.get_by_role("link", name="6. Boxes that follow").click()
        expect(page.get_by_role("heading", name="Lesson 6")).to_be_visible()
        select_cell(page, "import numpy as np")
        run_lab_command(page, "notebook:run-cell-and-select-next")
        run_lab_command(page, "notebook:run-cell")
        page.screenshot(path=tmp_path / "lesson.png")

        cell = enter_and_check_answer(page, HEIGHT_FOR_WIDTH)
        expect(cell).to_contain_text("the height used in place of the width")
        expect(cell.locator("img")).to_be_visible()
        expect(cell).not_to_contain_text("Traceback")
        page.screenshot(path=tmp_path / "failed-check.png")

        cell = enter_and_check_answer(page, HEIGHT_FOR_WIDTH.replace("shape[0]", "shape[1]"))
        expect(cell).to_contain_text("rotate90_with_boxes: passed")
        run_lab_command(page, "docmanager:save")

    submitted = class_directory / "submitted/learner" / get_notebook_path("06_boxes")
    submitted.parent.mkdir(parents=True)
    submitted.write_bytes((tmp_path / "my-lessons" / get_notebook_path("06_boxes")).read_bytes())
    run_module(
        "nbgrader", "autograde", "06_boxes", cwd=class_directory, env=build_environment(tmp_path)
    )
    run_module("nbgrader", "export", cwd=class_directory, env=build_environment(tmp_path))
    assert ",3,0,3,17" in (class_directory / "grades.csv").read_text()


def test_slider_redraws_image_on_change(tmp_path):
    with serve_jupyter(tmp_path, "augcourse", "start", "--no-browser") as page:
        page.get_by_role("link", name="1. Images as arrays").click()
        expect(page.get_by_role("heading", name="Lesson 1")).to_be_visible()
        select_cell(page, "import numpy as np")
        run_lab_command(page, "notebook:run-cell")
        cell = select_cell(page, "cat = data.photo")
        cell.locator(".cm-content").fill("show.slider(np.add, np.zeros((9, 9)), by=[0, 0.5, 1])")
        run_lab_command(page, "notebook:run-cell")
        image = cell.locator("img.widget-image")
        before = image.get_attribute("src")
        cell.locator(".noUi-handle").press("ArrowRight")
        expect(image).not_to_have_attribute("src", before)
