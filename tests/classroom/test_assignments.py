"""Selecting lessons, setting due dates, and adding a private lesson."""

import shutil
from datetime import datetime

import nbformat
import pytest
from support.classroom import (
    open_gradebook,
    parse_check_counts,
    read_auto_scores,
    run_class_command,
    run_grade_command,
    use_stock_converters,
)
from support.course import (
    build_environment,
    build_notebook,
    needs_sandbox,
    replace_in_file,
    run_module,
    write_example_lesson,
)
from support.submissions import BOXES, serialize_notebook, write_files

from augcourse.course import INSTALLED_COURSE, Course, resolve_lesson_list
from augcourse.errors import CourseError
from augcourse.grading.submission import SubmissionFiles, select_notebook
from augcourse.notebooks.io import read_notebook

POSTERS = "17_posters"
CORRECT_ANSWER = "def threshold(image, level):\n    return 1.0 * (image >= level)"


@pytest.mark.parametrize(
    ("names", "expected"),
    [("1-3,6", "abcd"), ("6, 1", "ad"), ("3-2 02_b/", "bc"), ("17_Own", "f")],
)
def test_lesson_list_accepts_numbers_names_and_ranges(names, expected):
    lessons = dict(zip("abcdef", ["01_a", "02_b", "03_c", "06_d", "17_e", "17_own"], strict=True))
    assert resolve_lesson_list(lessons.values(), names) == [lessons[letter] for letter in expected]


@pytest.mark.parametrize(("names", "message"), [("1-4", "no lesson '4'"), ("17", "17_e or 17_own")])
def test_lesson_list_rejects_unknown_or_ambiguous_lesson(names, message):
    with pytest.raises(CourseError, match=message):
        resolve_lesson_list(["01_a", "17_e", "17_own"], names)


@pytest.mark.slow
def test_init_add_and_due_update_lesson_listing(tmp_path):
    env = build_environment(tmp_path, PATH=str(tmp_path))
    run_class_command(
        tmp_path, "init", "class", "--lessons", "1-2", "--exchange", "shared", env=env
    )
    directory = tmp_path / "class"
    assert (tmp_path / "shared").stat().st_mode & 0o7777 == 0o1777
    assert "augcourse class add 06_boxes" in run_grade_command(directory, 6, check=False)
    assert "Added 06_boxes" in run_class_command(directory, "add", 6)
    assert sorted(path.name[:2] for path in (directory / "release").iterdir()) == ["01", "02", "06"]

    env = build_environment(tmp_path, TZ="EST5")
    assert "2030-03-01 17:00 EST" in run_class_command(
        directory, "due", 6, "2030-03-01", "17:00", env=env
    )
    run_class_command(directory, "due", "1-2", "2030-02-01", env=env)
    assert "year first" in run_class_command(directory, "due", 6, "01/02/2030", check=False)
    with open_gradebook(directory) as gradebook:
        assert gradebook.find_assignment(BOXES).duedate == datetime(2030, 3, 1, 22)
        assert gradebook.find_assignment("01_images_as_arrays").duedate == datetime(
            2030, 2, 2, 4, 59, 59
        )
    run_module("nbgrader", "release_assignment", BOXES, cwd=directory)
    listing = dict(
        line.split(maxsplit=1)
        for line in run_class_command(directory, "lessons", env=env).splitlines()
    )
    assert listing[BOXES] == "released, due Fri 2030-03-01 17:00 EST"
    assert listing["05_warps"] == "not in the class"


@pytest.mark.slow
@needs_sandbox
def test_private_lesson_is_released_checked_and_graded(class_directory, tmp_path):
    course = write_example_lesson(class_directory / "private")
    source_path, checks_path = course.get_source_path(POSTERS), course.get_checks_path(POSTERS)
    replace_in_file(source_path, "image >= level, 1.0", "image > level, 1.0")
    assert "its own answer to threshold fails" in run_class_command(
        class_directory, "add", 17, check=False
    )
    assert not (class_directory / "source" / POSTERS).exists()
    replace_in_file(source_path, "image > level, 1.0", "image >= level, 1.0")
    replace_in_file(checks_path, "cases=cases,", "cases=cases, points=2,")
    run_class_command(class_directory, "add", 17)
    replace_in_file(checks_path, " points=2,", "")
    assert "add --unreleased" in run_class_command(class_directory, "add", 17, check=False)
    run_class_command(class_directory, "add", 17, "--unreleased")

    release_directory = class_directory / "release" / POSTERS
    assert sorted(path.suffix for path in release_directory.iterdir()) == [".checks", ".ipynb"]
    assert not [
        path for path in release_directory.iterdir() if b"image >= level" in path.read_bytes()
    ]
    answers = {"correct": CORRECT_ANSWER, "wrong": CORRECT_ANSWER.replace(">=", ">")}
    for student, answer in answers.items():
        submission = shutil.copytree(
            release_directory, class_directory / "submitted" / student / POSTERS
        )
        notebook = nbformat.read(submission / f"{POSTERS}.ipynb", 4)
        next(cell for cell in notebook.cells if cell.id == "threshold").source = answer
        nbformat.write(notebook, submission / f"{POSTERS}.ipynb")
    check_output = run_module(
        "augcourse", "check", "submitted", cwd=class_directory, check=False
    ).stdout
    assert parse_check_counts(check_output) == [(1, 1), (0, 1)]
    assert "threshold: not yet (level left out)" in check_output

    stock = shutil.copytree(class_directory, tmp_path / "stock")
    (submission / f"{POSTERS}.checks").write_text("A student's copy is never opened.")
    run_grade_command(class_directory)
    use_stock_converters(stock)
    run_module("nbgrader", "autograde", POSTERS, cwd=stock, env=build_environment(tmp_path))
    expected = {"correct": {"test_threshold": 1}, "wrong": {"test_threshold": 0}}
    assert (
        read_auto_scores(class_directory, POSTERS) == read_auto_scores(stock, POSTERS) == expected
    )

    replace_in_file(source_path, "Lesson 17: Posters", "Lesson 17: Two tones")
    assert "is kept as replaced/" in run_class_command(class_directory, "add", 17)
    assert "Two tones" in (release_directory / f"{POSTERS}.ipynb").read_text()
    replace_in_file(checks_path, "cases=cases,", "cases=cases, points=3,")
    assert "already have" in run_class_command(
        class_directory, "add", 17, "--unreleased", check=False
    )
    replace_in_file(checks_path, "points=3", "points=three")
    assert f"{POSTERS}.py, line" in run_class_command(class_directory, "add", 17, check=False)
    run_grade_command(class_directory, "--afresh")
    assert read_auto_scores(class_directory, POSTERS) == expected


def test_select_notebook_distinguishes_lesson_from_private_copy(tmp_path):
    private_course, blank = Course(tmp_path), read_notebook(INSTALLED_COURSE.get_blank_path(BOXES))
    checks = INSTALLED_COURSE.get_checks_path(BOXES).read_bytes()
    write_files(tmp_path, {private_course.get_checks_path("56_boxes"): checks})

    def select_file_name(notebook):
        files = SubmissionFiles({"a.ipynb": serialize_notebook(notebook)})
        return select_notebook(files, "56_boxes", private_course, blank)[0]

    notebook = build_notebook(BOXES)
    with pytest.raises(CourseError, match="it is the lesson 06_boxes"):
        select_file_name(notebook)
    notebook.metadata.augcourse.lesson = "56_boxes"
    assert select_file_name(notebook) == "a.ipynb"
