"""`augcourse build`, on a small course taken from docs/writing-a-lesson.md."""

import nbformat
import pytest
from click.testing import CliRunner
from support.course import replace_in_file, write_example_lesson

from augcourse.authoring.answers import load_answers
from augcourse.checking.assessment import assess_answer
from augcourse.checking.registry import load_exercises
from augcourse.cli import main

LESSON = "17_posters"


@pytest.fixture
def course(tmp_path, monkeypatch):
    course = write_example_lesson(tmp_path)
    monkeypatch.chdir(tmp_path)
    return course


def run_build(*args):
    return CliRunner().invoke(main, ["build", *args])


def test_build_generates_gradable_notebooks_for_documented_lesson(course):
    assert run_build().exit_code == 0
    exercise = load_exercises(LESSON, course)["threshold"]
    solution = load_answers(course.get_solved_path(LESSON))["threshold"]
    stub = load_answers(course.get_blank_path(LESSON))["threshold"]
    assert assess_answer(exercise, solution, {}).passed
    assert not assess_answer(exercise, stub, {}).passed
    for mistake in exercise.mistakes:
        assert assess_answer(exercise, mistake.examples[0], {}).mistake == mistake.name
    cells = nbformat.read(course.get_blank_path(LESSON), 4).cells
    graded = {c.metadata.nbgrader.grade_id: c.metadata.nbgrader for c in cells[1:] if c.metadata}
    assert graded["threshold"].solution
    assert graded["test_threshold"].points == 1


def test_check_fails_on_stale_notebook_without_writing(course):
    assert run_build("--check").exit_code == 1
    assert not course.get_blank_path(LESSON).exists()
    run_build()
    assert run_build("--check").exit_code == 0
    replace_in_file(course.get_source_path(LESSON), "Posters", "Prints")
    assert "stale lessons" in run_build("--check").output
    assert run_build().exit_code == 0
    assert "Prints" in course.get_blank_path(LESSON).read_text(encoding="utf-8")


def test_build_refuses_to_overwrite_edited_notebook(course):
    run_build()
    replace_in_file(course.get_blank_path(LESSON), "raise NotImplementedError()", "return my_work")
    replace_in_file(course.get_source_path(LESSON), "Posters", "Prints")
    result = run_build()
    assert result.exit_code == 1
    assert "Nothing was built" in result.output
    assert "my_work" in course.get_blank_path(LESSON).read_text(encoding="utf-8")
    assert "Prints" not in course.get_solved_path(LESSON).read_text(encoding="utf-8")


def test_build_clears_written_answer_for_manual_grading(course):
    with course.get_source_path(LESSON).open("a") as source:
        source.write('\n# %% [markdown] tags=["written"] name="why" points=2\n# Because.\n')
    assert run_build().exit_code == 0
    cell = nbformat.read(course.get_blank_path(LESSON), 4).cells[-1]
    assert cell.source == "YOUR ANSWER HERE"
    assert cell.metadata.nbgrader.grade and cell.metadata.nbgrader.solution


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('tags=["answer"]', 'tags=["anwser"]', "takes one of the tags"),
        ("    ### BEGIN SOLUTION\n", "", "no '### BEGIN SOLUTION' line"),
        ("    ### END SOLUTION\n", "", "no '### END SOLUTION' line"),
        ('check("threshold", threshold)', 'check("other", other)', "its checks module lists"),
        ('# %% tags=["check"]', "# %%", "a check cell must follow"),
    ],
)
def test_build_rejects_invalid_source(course, old, new, message):
    replace_in_file(course.get_source_path(LESSON), old, new)
    result = run_build()
    assert result.exit_code == 1
    assert message in result.output


def test_build_fails_outside_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Run this in a checkout" in run_build().output
