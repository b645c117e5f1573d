"""`augcourse class report`, on classes whose every answer is known."""

import ast
import base64
import re
import shutil
from contextlib import chdir, contextmanager
from datetime import datetime, timedelta

import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from playwright.sync_api import sync_playwright
from support.browser import launch_browser, needs_browser
from support.course import HEIGHT_FOR_WIDTH, LESSONS, build_notebook, needs_sandbox
from support.submissions import BOXES, BOXES_FILE, write_files

from augcourse.checking.quiz import Quiz
from augcourse.checking.registry import load_exercises
from augcourse.classroom.demo import _apply_common_errors, create_demo
from augcourse.classroom.marks import Mark, Marks
from augcourse.classroom.saving import save_result
from augcourse.classroom.store import open_store
from augcourse.cli import main
from augcourse.course import INSTALLED_COURSE
from augcourse.notebooks.io import read_notebook
from augcourse.notebooks.outline import read_outline
from augcourse.report.stats import Submission, compute_distribution

ROTATE = "rotate90_with_boxes"
MARKUP = "<img src=x onerror=alert(1)>"
HFLIP = HEIGHT_FOR_WIDTH.replace(ROTATE, "hflip_with_boxes").replace(
    "np.rot90(image), np.stack([y0, last - x1, y1, last - x0]",
    "image[:, ::-1], np.stack([last - x1, y0, last - x0, y1]",
)
QUIZ = 'quiz_boxes = {{1: "{}", 2: "b", 3: "a", 4: "a"}}'


def submit_notebook(directory, student, notebook, name=BOXES_FILE):
    files = {name: notebook, "timestamp.txt": b"2020-03-03 18:00:00 UTC"}
    write_files(directory / "submitted" / student / BOXES, files)


@pytest.fixture(scope="module")
def graded_template(class_template, tmp_path_factory, worker):
    """Eight students: five graded, one not gradable, one pending and one with no submission."""
    directory = shutil.copytree(class_template, tmp_path_factory.mktemp("report") / "class")
    wrong = {ROTATE: HEIGHT_FOR_WIDTH}
    submit_notebook(directory, "id-right", build_notebook(BOXES))
    submit_notebook(
        directory, "id-turn", build_notebook(BOXES, **wrong, quiz_boxes=QUIZ.format("a"))
    )
    submit_notebook(directory, "id-both", build_notebook(BOXES, **wrong, hflip_with_boxes=HFLIP))
    unnamed_mistake = (
        f"def {ROTATE}(image, boxes):\n    print('id-odd')\n    return image * 0, boxes * 0"
    )
    submit_notebook(
        directory,
        "id-odd",
        build_notebook(BOXES, **{ROTATE: unnamed_mistake}, quiz_boxes=QUIZ.format("c")),
    )
    submit_notebook(directory, "id-blank", build_notebook(BOXES, solved=False))
    submit_notebook(directory, "id-pdf", b"%PDF", name=f"{MARKUP}.ipynb")
    with edit_class(directory) as store:
        for student in store.list_submitters(BOXES):
            job = store.create_job(BOXES, student)
            save_result(store, job, worker.grade(job))
        store.gradebook.add_student("id-absent", first_name=MARKUP, last_name="Synthetic")
    submit_notebook(directory, "id-pending", build_notebook(BOXES))
    return directory


@pytest.fixture
def graded_class(graded_template, tmp_path):
    return shutil.copytree(graded_template, tmp_path / "class")


@contextmanager
def edit_class(directory):
    with chdir(directory), open_store() as store:
        yield store
        store.gradebook.db.commit()


def invoke_report(directory, *args):
    with chdir(directory):
        return CliRunner().invoke(main, ["class", "report", *args], catch_exceptions=False)


def build_report(directory, *args):
    result = invoke_report(directory, *args)
    assert result.exit_code == 0, result.output
    return BeautifulSoup((directory / "report.html").read_text(encoding="utf-8"), "html.parser")


def get_text(element):
    return " ".join(element.get_text().split())


def find_row(page, name):
    return next(tr for tr in page.select("tbody tr") if tr.code.text == name)


def get_outcomes(page, name):
    return [part["title"] for part in find_row(page, name).select(".bar span")]


def get_student_lists(page):
    return {get_text(tag.summary): list(map(get_text, tag("li"))) for tag in page("details")}


def set_manual_score(directory, student, name, score):
    with edit_class(directory) as store:
        store.gradebook.find_grade(f"test_{name}", BOXES, BOXES, student).manual_score = score


@pytest.mark.slow
@needs_sandbox
class TestGradedClass:
    def test_report_ranks_exercises_by_marks_lost(self, graded_class):
        page = build_report(graded_class)
        first, _, quiz = page.select("#teach-again article")
        assert get_text(first.h3) == f"4 of 5 did not pass {ROTATE} 12 marks lost"
        for expected in ("4. A quarter turn", "2 of 5: height for width", "the old columns"):
            assert expected in get_text(first)
        assert list(map(get_text, first("li"))) == [
            "1 wrong with no named mistake",
            "1 not attempted",
        ]
        assert base64.b64decode(first.img["src"].partition(",")[2]).startswith(b"\x89PNG")
        # One of these two also had question 1 wrong, which is the only `mistake` in its record.
        assert "2 of 5: question 3, chose (a)" in get_text(quiz)
        assert "They chose: A large square image" in get_text(quiz)
        recurring = get_text(page.select_one(".recurring"))
        assert recurring == f"2 of 5: height for width in one or more of hflip_with_boxes, {ROTATE}"
        assert "Simulated" not in get_text(page)

    def test_report_counts_missing_marks_as_not_graded(self, graded_class):
        page = build_report(graded_class)
        assert get_outcomes(page, ROTATE) == [
            "1 passed",
            "3 wrong",
            "1 not attempted",
            "2 not graded",
        ]
        assert "20% of 5 graded" in get_text(find_row(page, ROTATE))
        assert f"3 after failing {ROTATE}" in get_text(find_row(page, "random_rotate90"))
        assert "5 fully graded submissions: median 11 out of 17, lowest 0" in get_text(page)
        assert [tr.code.text for tr in page.select("tbody tr")] == list(load_exercises(BOXES))
        assert "7 of 8 submitted" in get_text(page)
        student_lists = get_student_lists(page)
        assert student_lists.pop("1 for your attention")[0].startswith(
            f"id-pdf: not graded: {MARKUP}"
        )
        assert student_lists == {
            "1 not submitted yet": [f"id-absent ({MARKUP} Synthetic)"],
            "1 submitted but not yet graded": ["id-pending"],
        }

    def test_report_prefers_manual_scores(self, graded_class):
        for student, score in (("id-turn", 3), ("id-pdf", 3), ("id-right", 0), ("id-both", 2)):
            set_manual_score(graded_class, student, ROTATE, score)
        page = build_report(graded_class)
        assert get_outcomes(page, ROTATE) == [
            "2 passed",
            "3 wrong",
            "1 not attempted",
            "1 not graded",
        ]
        assert get_text(page.article.h3) == f"4 of 6 did not pass {ROTATE} 10 marks lost"
        assert "1 of 6: height for width" in get_text(page.article)

    def test_report_excludes_unmarked_written_answers(self, graded_class):
        with edit_class(graded_class) as store:
            gradebook = store.gradebook
            gradebook.add_grade_cell("essay", BOXES, BOXES, max_score=4, cell_type="markdown")
            gradebook.add_solution_cell("essay", BOXES, BOXES)
            for student in [row.student_id for row in gradebook.assignment_submissions(BOXES)]:
                gradebook.remove_submission(BOXES, student)
                book = store.get_assignment_gradebook(BOXES)
                book.reload_marks(student)
                timestamp = store.read_timestamp(BOXES, student)
                book.write_auto_scores(student, store.read_record(BOXES, student), timestamp)
            gradebook.find_grade("essay", BOXES, BOXES, "id-both").manual_score = 4
        page = build_report(graded_class)
        assert get_student_lists(page)["5 to mark by hand"][0] == "id-blank: essay"
        assert "median 11 out of 17" in get_text(page) and "are left out until" in get_text(page)

    def test_report_lists_late_stale_and_misplaced_submissions(self, graded_class):
        with edit_class(graded_class) as store:
            for lesson, year in ((BOXES, 2020), (LESSONS[0], 2020), (LESSONS[1], 2999)):
                store.gradebook.find_assignment(lesson).duedate = datetime(year, 3, 1, 17)
            for student, days in (("id-right", 3), ("id-turn", 2)):
                store.gradebook.find_submission(BOXES, student).extension = timedelta(days)
            store.gradebook.find_submission(BOXES, "id-odd").timestamp = None
        (graded_class / "submitted/id-odd" / BOXES / "timestamp.txt").unlink()
        submit_notebook(graded_class, "id-blank", build_notebook(BOXES))
        write_files(graded_class / "submitted", {"stray.ipynb": b""})
        page = build_report(graded_class)
        assert [section["id"] for section in page("section")] == ["teach-again", LESSONS[0], BOXES]
        assert "0 of 7 submitted" in get_text(page.find(id=LESSONS[0]))
        student_lists = get_student_lists(page)
        assert student_lists["3 late"][-2:] == ["id-pdf: 2 days late", "id-turn: 1 hour late"]
        assert "lateness is unknown" in student_lists["2 for your attention"][0]
        assert student_lists["1 to grade again"] == ["id-blank: changed since grading"]
        assert get_outcomes(page, ROTATE) == ["1 passed", "3 wrong", "3 not graded"]
        assert student_lists["1 in no lesson's directory"] == ["submitted/stray.ipynb"]
        assert [section["id"] for section in build_report(graded_class, "6")("section")] == [
            "teach-again",
            BOXES,
        ]

    def test_report_does_not_rank_skipped_exercises(self, graded_class):
        with edit_class(graded_class) as store:
            for student in ("id-right", "id-turn", "id-both", "id-odd"):
                store.gradebook.remove_submission(BOXES, student)
        section = build_report(graded_class).find(id="teach-again")
        assert "Nobody attempted box_of_mask, mask_of_box" in get_text(section)
        assert not section.article and "has passed" not in get_text(section)

    def test_report_works_without_records_or_notebooks(self, graded_class):
        for name in ("autograded", "release"):
            shutil.rmtree(graded_class / name)
        page = build_report(graded_class)
        assert "No exercise has been graded yet" in get_text(page)
        assert len(get_student_lists(page)["6 to grade again"]) == 6
        shutil.rmtree(graded_class / "submitted")
        assert get_outcomes(build_report(graded_class), ROTATE) == [
            "1 passed",
            "4 wrong",
            "1 not graded",
        ]

    def test_report_omits_picture_of_damaged_notebook(self, graded_class):
        (graded_class / "autograded/id-both" / BOXES / BOXES_FILE).write_text("{")
        assert build_report(graded_class).article.img
        (graded_class / "autograded/id-turn" / BOXES / BOXES_FILE).unlink()
        assert not build_report(graded_class).article.img

    def test_report_writes_only_its_page(self, graded_class):
        def read_files():
            return {path: path.read_bytes() for path in graded_class.rglob("*") if path.is_file()}

        before = read_files()
        build_report(graded_class)
        (graded_class / "report.html").unlink()
        assert read_files() == before

    @needs_browser
    def test_report_hides_names_and_fits_narrow_viewport(self, graded_class):
        build_report(graded_class)
        with sync_playwright() as playwright:
            browser = launch_browser(playwright)
            tab, request_urls = browser.new_page(viewport={"width": 360, "height": 700}), []
            tab.on("request", lambda request: request_urls.append(request.url))
            tab.goto(url := (graded_class / "report.html").as_uri())
            assert not re.search("id-|Synthetic", tab.inner_text("body"))
            for summary in tab.locator("summary").all():
                summary.click()
            assert f"id-absent ({MARKUP} Synthetic)" in tab.inner_text("body")
            assert tab.evaluate("[...document.images].every(image => image.naturalWidth)")
            assert tab.evaluate("document.documentElement.scrollWidth") == 360
            assert [other for other in request_urls if not other.startswith("data:")] == [url]


@pytest.mark.slow
def test_report_handles_empty_class_and_invalid_arguments(class_directory, tmp_path):
    assert "There is no lesson '99'" in invoke_report(class_directory, "99").output
    assert "not a class " in invoke_report(tmp_path).output
    assert not list(tmp_path.rglob("report.html"))
    assert "No exercise has been graded yet" in get_text(build_report(class_directory))


@pytest.mark.slow
@needs_sandbox
def test_report_labels_demo_with_no_failures(class_directory, worker, monkeypatch):
    # The fixture has already created the class, which is the slow part.
    monkeypatch.setattr("augcourse.classroom.demo.create_class", lambda *_: None)
    create_demo(directory := class_directory, 10, [BOXES])
    with edit_class(directory) as store:
        job = store.create_job(BOXES, "simulated-01")
        save_result(store, job, worker.grade(job))
    page = build_report(directory)
    for expected in (
        "Simulated class",
        "every answer that was graded has passed",
        "9 submissions still",
    ):
        assert expected in get_text(page)
    assert get_student_lists(page)["1 not submitted yet"] == ["simulated-absent-1"]


def test_compute_distribution_excludes_written_answers_until_all_marked():
    def create_submission(essay_score):
        marks = Mark("code", 2, 3, True), Mark("essay", essay_score, 57, False)
        return Submission("s", Marks(marks, 0), None)

    pending = compute_distribution([create_submission(None), create_submission(50)])
    marked = compute_distribution([create_submission(0), create_submission(60.5)])
    assert (pending.totals, pending.max_score, pending.automatic_only) == ([2, 2], 3, True)
    assert (marked.totals, marked.max_score, marked.automatic_only) == ([2, 62.5], 60, False)
    assert {edge: count for edge, count in marked.histogram.items() if count} == {0: 1, 60: 1}


@pytest.mark.parametrize("lesson", LESSONS)
def test_read_outline_finds_every_section_and_choice(lesson):
    outline = read_outline(INSTALLED_COURSE.get_blank_path(lesson))
    assert outline.title.startswith(f"Lesson {int(lesson[:2])}: ")
    for name, exercise in load_exercises(lesson).items():
        assert outline.sections[name] and outline.statements[name]
        for number, question in exercise.questions.items() if isinstance(exercise, Quiz) else ():
            assert outline.questions[name, number]
            assert all(outline.choices[name, number, letter] for letter in question.letters)
            assert (
                f"## {question.section}\n" in INSTALLED_COURSE.get_source_path(lesson).read_text()
            )


@pytest.mark.parametrize("lesson", LESSONS)
def test_demo_common_errors_parse_and_differ_from_solution(lesson):
    solved = {
        cell.id: cell.source
        for cell in read_notebook(INSTALLED_COURSE.get_solved_path(lesson)).cells
    }
    for name in load_exercises(lesson):
        for answer in _apply_common_errors(solved[name]):
            assert ast.dump(ast.parse(answer)) != ast.dump(ast.parse(solved[name]))
