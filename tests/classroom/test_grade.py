"""`augcourse class grade`, run as a subprocess."""

import fcntl
import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import nbformat
import psutil
import pytest
from support.browser import expect, needs_browser, serve_jupyter
from support.classroom import (
    list_flagged_students,
    open_gradebook,
    parse_feedback_total,
    parse_grading_counts,
    read_auto_scores,
    read_feedback_page,
    run_grade_command,
    submit_notebook,
    use_stock_converters,
)
from support.course import (
    HEIGHT_FOR_WIDTH,
    build_environment,
    build_notebook,
    needs_sandbox,
    run_module,
)
from support.submissions import (
    BOXES,
    BOXES_FILE,
    build_notebook_with_cell,
    create_code_cell,
    write_files,
)

from augcourse.classroom.record import SupersededMark
from augcourse.classroom.record_schema import load_record

pytestmark = [pytest.mark.slow, needs_sandbox]


@pytest.fixture(scope="module")
def demo_template(tmp_path_factory):
    parent = tmp_path_factory.mktemp("demo")
    run_module("augcourse", "class", "demo", "class", "--students", 8, "--lesson", 6, cwd=parent)
    return parent / "class"


@pytest.fixture
def demo_class(demo_template, tmp_path):
    return shutil.copytree(demo_template, tmp_path / "demo")


def test_scores_match_nbgrader_for_any_job_count(demo_class, tmp_path):
    submit_notebook(demo_class, "by-email", build_notebook(BOXES))
    serial, stock = (shutil.copytree(demo_class, tmp_path / name) for name in ("serial", "stock"))
    output = run_grade_command(demo_class, "--jobs", 3)
    assert parse_grading_counts(output) == (9, 0)
    assert "lowest 0" in output and "highest 17" in output
    assert "warning" not in output.lower()
    run_grade_command(serial, BOXES, "--jobs", 1)
    use_stock_converters(stock)
    run_module("nbgrader", "autograde", BOXES, cwd=stock, env=build_environment(tmp_path))
    expected = read_auto_scores(stock)
    # nbgrader gives a quiz all or nothing. A simulated wrong one has three of its four answers right.
    for student, scores in expected.items():
        if "partly right" in read_feedback_page(demo_class, student):
            assert scores["test_quiz_boxes"] == 0
            scores["test_quiz_boxes"] = 1.5
    assert read_auto_scores(demo_class) == read_auto_scores(serial) == expected
    assert len({sum(scores.values()) for scores in read_auto_scores(demo_class).values()}) > 3

    run_module("nbgrader", "release_feedback", BOXES, cwd=demo_class)
    released = {path.read_text() for path in (demo_class / "exchange/class/feedback").iterdir()}
    assert released == {
        read_feedback_page(demo_class, student) for student in expected.keys() - {"by-email"}
    }


def test_second_run_grades_only_changed_submissions(demo_class):
    run_grade_command(demo_class)
    assert parse_grading_counts(run_grade_command(demo_class)) == (0, 8)
    submit_notebook(demo_class, "simulated-03", build_notebook(BOXES))
    shutil.rmtree(demo_class / "autograded/simulated-04")
    shutil.rmtree(demo_class / "feedback/simulated-05")
    with open_gradebook(demo_class) as gradebook:
        gradebook.remove_submission(BOXES, "simulated-01")
    assert parse_grading_counts(run_grade_command(demo_class)) == (3, 5)
    assert sum(read_auto_scores(demo_class)["simulated-03"].values()) == 17
    assert "simulated-05" in read_feedback_page(demo_class, "simulated-05")
    (demo_class / ".augcourse-seed").write_text("other hidden inputs")
    assert parse_grading_counts(run_grade_command(demo_class))[0] == 8


def test_malformed_graded_notebook_is_regraded_and_keeps_marks(class_directory):
    contents = {
        "truncated": b'{"cells": [',
        "array": b"[]",
        "no-id": b'{"cells": [{}]}',
        "no-source": b'{"cells": [{"id": "to_edges"}]}',
    }
    notebook = build_notebook(BOXES, rotate90_with_boxes=HEIGHT_FOR_WIDTH)
    for student in (*contents, "intact"):
        submit_notebook(class_directory, student, notebook)
    run_grade_command(class_directory)
    expected_scores = read_auto_scores(class_directory)
    # A new manual score makes each feedback page stale.
    with open_gradebook(class_directory) as gradebook:
        for student in expected_scores:
            gradebook.find_grade("test_rotate90_with_boxes", BOXES, BOXES, student).manual_score = 2
    for student, content in contents.items():
        write_files(class_directory / "autograded" / student / BOXES, {BOXES_FILE: content})

    output = run_grade_command(class_directory)
    assert parse_grading_counts(output) == (4, 1)
    assert output.count(f"{BOXES_FILE} is malformed") == 4
    assert read_auto_scores(class_directory) == expected_scores
    for student in expected_scores:
        page = read_feedback_page(class_directory, student)
        assert parse_feedback_total(page) == (14, 17) and "<img" in page
    assert parse_grading_counts(run_grade_command(class_directory)) == (0, 5)


def test_manual_entries_stay_on_record_through_unreadable_resubmission(class_directory):
    submit_notebook(
        class_directory, "s1", build_notebook(BOXES, rotate90_with_boxes=HEIGHT_FOR_WIDTH)
    )
    run_grade_command(class_directory)
    page = read_feedback_page(class_directory, "s1")
    assert (
        parse_feedback_total(page) == (12, 17)
        and "Mistake: height for width" in page
        and "<img" in page
    )
    with open_gradebook(class_directory) as gradebook:
        gradebook.find_grade("test_rotate90_with_boxes", BOXES, BOXES, "s1").manual_score = 2
        gradebook.find_comment(
            "rotate90_with_boxes", BOXES, BOXES, "s1"
        ).manual_comment = "So close."
    assert parse_grading_counts(run_grade_command(class_directory))[0] == 0
    assert parse_feedback_total(read_feedback_page(class_directory, "s1")) == (14, 17)

    submit_notebook(class_directory, "s1", b"<html>")
    assert "s1: not graded: 06_boxes.ipynb: it is a web page" in run_grade_command(class_directory)
    assert set(read_auto_scores(class_directory)["s1"].values()) == {None}
    assert list_flagged_students(class_directory) == ["s1"]

    submit_notebook(class_directory, "s1", build_notebook(BOXES))
    assert "attention" not in run_grade_command(class_directory)
    assert not list_flagged_students(class_directory)
    page = read_feedback_page(class_directory, "s1")
    assert parse_feedback_total(page) == (17, 17) and "So close." not in page
    record = load_record(class_directory / "autograded/s1" / BOXES / f"{BOXES}.augcourse.json")
    assert record.superseded_marks == [SupersededMark("rotate90_with_boxes", 2, None, "So close.")]
    assert record.earlier_total == 14


def test_not_graded_submission_is_not_shown_as_zero(class_directory):
    submit_notebook(class_directory, "s1", b"", **{"\x1b[2Jclear.ipynb": b""})
    write_files(class_directory / "submitted/s2", {BOXES_FILE: build_notebook(BOXES)})
    write_files(class_directory / "submitted/s3/06_Boxes", {BOXES_FILE: build_notebook(BOXES)})
    output = run_grade_command(class_directory)
    assert "s3/06_Boxes is in no lesson's directory" in output
    assert "lowest" not in output and "\x1b" not in output
    assert "s2/06_boxes.ipynb is in no lesson's directory" in output
    page = read_feedback_page(class_directory, "s1")
    assert "Not graded" in page and "0 /" not in page
    assert set(read_auto_scores(class_directory)["s1"].values()) == {None}


def test_written_answer_has_no_auto_score_unless_blank(class_directory):
    source = class_directory / "source" / BOXES / BOXES_FILE
    lesson = nbformat.read(source, 4)
    metadata = {"grade": True, "solution": True, "locked": False, "points": 3, "schema_version": 3}
    lesson.cells.append(nbformat.v4.new_markdown_cell("Because.", id="why"))
    lesson.cells[-1].metadata.nbgrader = {**metadata, "grade_id": "why", "task": False}
    nbformat.write(lesson, source)
    run_module("nbgrader", "generate_assignment", BOXES, "--force", cwd=class_directory)
    notebook = nbformat.read(class_directory / "release" / BOXES / BOXES_FILE, 4)
    submit_notebook(class_directory, "blank", notebook)
    notebook.cells[-1].source = "As x < y,\n\nit moves."
    submit_notebook(class_directory, "answered", notebook)
    assert "1 submission with written answers to mark manually" in run_grade_command(
        class_directory
    )
    scores = {student: s["why"] for student, s in read_auto_scores(class_directory).items()}
    assert scores == {"blank": 0, "answered": None}
    assert "As x &lt; y,\n\nit moves." in read_feedback_page(class_directory, "answered")


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_run_leaves_no_process_and_resumes(demo_class, signal_number):
    submit_notebook(
        demo_class, "simulated-04b", build_notebook_with_cell("import time; time.sleep(4)")
    )
    command = [sys.executable, "-m", "augcourse", "class", "grade", "--jobs", "1"]
    with subprocess.Popen(command, cwd=demo_class, stderr=subprocess.PIPE, text=True) as process:
        record_pattern = "autograded/*/*/*.json"
        while (
            sum(
                bool(json.loads(path.read_bytes())["page"])
                for path in demo_class.glob(record_pattern)
            )
            < 4
        ):
            assert process.poll() is None
            time.sleep(0.01)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal_number)
        assert "Traceback" not in process.stderr.read()
    _, alive = psutil.wait_procs(children, timeout=3)
    assert children and not [p for p in alive if p.status() != psutil.STATUS_ZOMBIE]
    with closing(sqlite3.connect(demo_class / "gradebook.db")) as database:
        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
    assert parse_grading_counts(run_grade_command(demo_class)) == (5, 4)
    assert not [s for s, scores in read_auto_scores(demo_class).items() if None in scores.values()]


def test_grade_fails_while_class_is_locked(class_directory):
    with (class_directory / ".augcourse-lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert "already being graded" in run_grade_command(class_directory, check=False)


def test_grade_without_bubblewrap_requires_no_sandbox_option(class_directory, tmp_path):
    submit_notebook(
        class_directory, "s1", build_notebook(BOXES, box_of_mask="import os; os._exit(0)")
    )
    env = build_environment(tmp_path, PATH=str(tmp_path))
    assert "apt install bubblewrap" in run_grade_command(class_directory, env=env, check=False)
    assert not read_auto_scores(class_directory)
    run_grade_command(class_directory, "--no-sandbox", env=env)
    assert sum(read_auto_scores(class_directory)["s1"].values()) == 16


def test_workers_are_forked_before_nbgrader_is_imported(class_directory):
    script = (
        "import os, sys\n"
        "from augcourse.cli import main\n"
        "os.register_at_fork(before=lambda: print('nbgrader' in sys.modules, flush=True))\n"
        "main(['class', 'grade', '--jobs', '2'])"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=class_directory, text=True)
    assert output.splitlines()[:2] == ["False", "False"]


def test_grade_without_submissions_succeeds(class_directory):
    assert "Nothing is in submitted/" in run_grade_command(class_directory)


def test_grade_reports_user_errors_without_traceback(class_directory, tmp_path):
    def assert_fails(message, directory, *args):
        result = run_module("augcourse", "class", "grade", *args, cwd=directory, check=False)
        assert result.returncode == 1
        assert message in result.stdout and "Traceback" not in result.stdout

    assert_fails("not a class directory", tmp_path)
    assert_fails("There is no lesson '6_box'", class_directory, "6_box")
    submit_notebook(class_directory, "s1", build_notebook(BOXES))
    write_files(
        class_directory / "autograded/s1" / BOXES, {f"{BOXES}.augcourse.json": {"format": 99}}
    )
    assert_fails("newer augcourse", class_directory)
    (class_directory / "nbgrader_config.py").write_text("c.CourseDirectory.root = undefined")
    assert_fails("could not be loaded", class_directory)


@needs_browser
def test_formgrader_shows_scores_and_runs_no_student_html(demo_class, tmp_path):
    script = "</pre></textarea><img src=x onerror='window.ran=1'><script>window.ran=1</script>"
    notebook = build_notebook(
        BOXES,
        rotate90_with_boxes=HEIGHT_FOR_WIDTH,
        to_edges=f"def to_edges(boxes):\n    print({script!r})\n    raise ValueError({script!r})",
    )
    display_cell = create_code_cell(
        f"from IPython.display import HTML\ndisplay(HTML({script!r})); print({script!r})"
    )
    display_cell.outputs = [nbformat.v4.new_output("display_data", {"text/html": script})]
    markdown = f"{script}\n\n```\n$\\href{{javascript:1}}{{x}}$ [x](javascript:1)\u2028\r{script}"
    notebook.cells += [
        display_cell,
        nbformat.v4.new_markdown_cell(markdown),
        nbformat.v4.new_raw_cell(script),
    ]
    submit_notebook(demo_class, "s1", notebook, **{"<img src=x onerror=ran=1>.ipynb": b""})
    submit_notebook(demo_class, "s2", b"", **{"<img src=x onerror=ran=1>.ipynb": b""})
    run_grade_command(demo_class)
    assert json.loads(
        (demo_class / "autograded/s1" / BOXES / f"{BOXES}.augcourse.json").read_text()
    )
    with open_gradebook(demo_class) as gradebook:
        ids = {s: gradebook.find_submission_notebook(BOXES, BOXES, s).id for s in ("s1", "s2")}

    def assert_inert(tab):
        expect(tab.locator("body")).to_contain_text("<img src=x")
        assert tab.evaluate("window.ran") is None
        assert not tab.locator("img[src=x], a[href^=javascript]").count()

    with serve_jupyter(demo_class, "jupyterlab", "--no-browser", "--allow-root") as tab:
        tab.get_by_role("menuitem", name="Nbgrader").click()
        tab.get_by_role("menuitem", name="Formgrader").first.click()
        expect(tab.frame_locator("iframe").get_by_text("Manual Grading")).to_be_visible()
        tab.goto(f"/formgrader/gradebook/{BOXES}/{BOXES}")
        expect(tab.locator("tbody tr")).to_have_count(10)
        expect(tab.locator("tbody .glyphicon-flag")).to_have_count(1)
        tab.screenshot(path=tmp_path / "list.png")
        tab.goto(f"/formgrader/submissions/{ids['s2']}/")
        expect(tab.locator("body")).to_contain_text("Not graded: ")
        assert_inert(tab)
        tab.screenshot(path=tmp_path / "not-graded.png")
        tab.goto(f"/formgrader/submissions/{ids['s1']}/")
        expect(tab.locator("#test_hflip_with_boxes")).to_have_attribute("placeholder", "2")
        assert_inert(tab)
        with tab.expect_response(lambda response: response.request.method == "PUT"):
            tab.locator("#test_rotate90_with_boxes").fill("1.5")
            tab.keyboard.press("Tab")
        tab.screenshot(path=tmp_path / "formgrader.png")

        run_grade_command(demo_class)
        for student in ids:
            tab.goto("about:blank")
            tab.set_content(read_feedback_page(demo_class, student))
            assert_inert(tab)
            tab.screenshot(path=tmp_path / f"feedback-{student}.png", full_page=True)
        assert "1.5 / 3" in read_feedback_page(demo_class, "s1")

        run_module(
            "nbgrader", "generate_feedback", BOXES, "--student", "s1", "--force", cwd=demo_class
        )
        page = read_feedback_page(demo_class, "s1")
        assert "<img src=x" not in page and "<script>window.ran" not in page
