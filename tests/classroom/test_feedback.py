"""What a feedback page says about each lost mark."""

import re

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright
from support.browser import launch_browser, needs_browser
from support.classroom import (
    grade_in_process,
    parse_feedback_total,
    read_feedback_page,
    set_manual_entries,
    submit_notebook,
)
from support.course import HEIGHT_FOR_WIDTH, build_notebook, needs_sandbox
from support.submissions import BOXES

pytestmark = needs_sandbox

STUDENT_TEXT = "**bold** <b>bold</b> [link](https://example.org)"
NOTEBOOK_WORDING = r"hint\(|\b(that|this|the) cell\b|not yet|Replace |run your answer"


@pytest.fixture
def feedback_page(class_directory, worker):
    notebook = build_notebook(
        BOXES,
        rotate90_with_boxes=HEIGHT_FOR_WIDTH,
        to_edges=f"def to_edges(boxes):\n    print({STUDENT_TEXT!r} * 9)\n    return undefined",
        predict_flipped_box="predict_flipped_box = [1, 2, 3, 4]",
        hflip_with_boxes="hflip_with_boxes = 3",
        quiz_boxes='quiz_boxes = {1: "c", 2: "b", 3: "a", 4: ...}',
    )
    submit_notebook(class_directory, "s1", notebook)
    submit_notebook(class_directory, "blank", build_notebook(BOXES, solved=False))
    grade_in_process(class_directory, worker)
    comment = "Use `W`, **not** H.\n\n- <script>x</script>\n- [a](javascript:alert(1))"
    set_manual_entries(class_directory, "s1", "rotate90_with_boxes", comment=comment)
    grade_in_process(class_directory, worker)
    return BeautifulSoup(read_feedback_page(class_directory, "s1"), "html.parser")


def get_text(page, name):
    return " ".join(page.find(id=name).get_text().split())


def test_page_explains_each_lost_mark(feedback_page, class_directory):
    rotation = get_text(feedback_page, "rotate90_with_boxes")
    for expected in ("Mistake: height for width", "expected", "section 4. A quarter turn"):
        assert expected in rotation
    assert "Where will this box be" in get_text(feedback_page, "predict_flipped_box")
    quiz = get_text(feedback_page, "quiz_boxes")
    for expected in (
        "1 / 2",
        "Question 3. A rotation uses the height",
        "You chose (a) A large square image",
        "section 4. A quarter turn",
        "Question 4. In an image 10 wide",
        "section 6. Pixels or edges?",
    ):
        assert expected in quiz
    assert "Question 1" not in quiz and "Reread" not in get_text(feedback_page, "box_of_mask")

    blank_page = read_feedback_page(class_directory, "blank")
    assert parse_feedback_total(blank_page) == (0, 17)
    for page in (feedback_page, BeautifulSoup(blank_page, "html.parser")):
        assert all(section.select(".reread") for section in page.select("section.short"))
        for answer in page("details"):
            answer.decompose()
        assert not re.search(NOTEBOOK_WORDING, page.get_text())


def test_page_renders_only_instructor_text_as_markdown(feedback_page):
    (comment,) = feedback_page.select(".comment")
    assert (comment.code.text, comment("strong")[1].text, len(comment("li"))) == ("W", "not", 2)
    assert not feedback_page.select("script, b, a[href^=http], a[href^=javascript]")
    assert get_text(feedback_page, "to_edges").count(STUDENT_TEXT) >= 3


@pytest.mark.slow
@needs_browser
def test_page_wraps_on_narrow_viewport(feedback_page, tmp_path):
    with sync_playwright() as playwright:
        tab = launch_browser(playwright).new_page(viewport={"width": 360, "height": 700})
        tab.set_content(str(feedback_page))
        for summary in tab.locator("summary").all():
            summary.click()
        tab.screenshot(path=tmp_path / "phone.png", full_page=True)
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        overflow = "[...document.querySelectorAll('pre')].some(e => e.scrollWidth > e.clientWidth)"
        assert not tab.evaluate(overflow)
