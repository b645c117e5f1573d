"""A class directory from `class init`, driven only by nbgrader's own commands."""

import pytest
from nbgrader.api import Gradebook
from support.classroom import use_stock_converters
from support.course import (
    AT_FULL_SCALE,
    HEIGHT_FOR_WIDTH,
    LESSONS,
    build_environment,
    build_notebook,
    run_module,
    save_notebook,
)
from support.submissions import BOXES

from augcourse.checking.registry import load_exercises
from augcourse.classroom.initialization import create_class
from augcourse.classroom.seed import SEED_FILE
from augcourse.course import INSTALLED_COURSE, get_notebook_path
from augcourse.errors import CourseError
from augcourse.notebooks.io import DEMO_TAG
from augcourse.notebooks.repair import get_role


@pytest.fixture
def run_nbgrader(tmp_path):
    env = build_environment(tmp_path)
    return lambda *args, cwd: run_module("nbgrader", *args, cwd=cwd, env=env).stdout


def read_scores(directory, lesson, student):
    with Gradebook(f"sqlite:///{directory / 'gradebook.db'}", directory.name) as gradebook:
        (notebook,) = gradebook.find_submission(lesson, student).notebooks
        return {grade.name.removeprefix("test_"): grade.score for grade in notebook.grades}


def test_create_class_releases_blank_notebooks_and_restricts_permissions(class_directory):
    for lesson in LESSONS:
        released = class_directory / "release" / get_notebook_path(lesson)
        assert released.read_bytes() == INSTALLED_COURSE.get_blank_path(lesson).read_bytes()
    assert class_directory.stat().st_mode & 0o077 == 0
    assert (class_directory / SEED_FILE).stat().st_mode & 0o077 == 0


def test_create_class_rejects_non_empty_directory(tmp_path):
    (tmp_path / "marks.txt").touch()
    with pytest.raises(CourseError, match="Nothing was changed"):
        create_class(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["marks.txt"]


@pytest.mark.slow
def test_nbgrader_workflow_runs_from_release_to_feedback(class_directory, run_nbgrader, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    (home / "nbgrader_config.py").write_text(
        f"c.CourseDirectory.course_id = 'class'\nc.Exchange.root = '{class_directory / 'exchange'}'"
    )
    run_nbgrader("generate_assignment", BOXES, "--force", cwd=class_directory)
    run_nbgrader("release_assignment", BOXES, cwd=class_directory)
    run_nbgrader("fetch_assignment", BOXES, cwd=home)
    fetched = home / get_notebook_path(BOXES)
    assert fetched.read_bytes() == INSTALLED_COURSE.get_blank_path(BOXES).read_bytes()

    save_notebook(build_notebook(BOXES), fetched)
    assert "Success!" in run_nbgrader("validate", fetched, cwd=home)
    notebook = build_notebook(BOXES, rotate90_with_boxes=HEIGHT_FOR_WIDTH)
    seed = (class_directory / SEED_FILE).read_text().strip()
    save_notebook(notebook, fetched)
    assert "VALIDATION FAILED ON 2 CELL(S)" in run_nbgrader("validate", fetched, cwd=home)

    run_nbgrader("submit", BOXES, cwd=home)
    for command in ("collect", "autograde", "generate_feedback", "release_feedback"):
        run_nbgrader(command, BOXES, cwd=class_directory)
    run_nbgrader("fetch_feedback", BOXES, cwd=home)

    (student,) = (class_directory / "submitted").iterdir()
    scores = read_scores(class_directory, BOXES, student.name)
    failed = [name for name, score in scores.items() if not score]
    assert sorted(failed) == ["random_rotate90", "rotate90_with_boxes"]
    (page,) = (home / BOXES / "feedback").rglob("*.html")
    assert "Mistake: height for width" in page.read_text()
    assert seed not in page.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("lesson", sorted({BOXES, "16_capstone", *AT_FULL_SCALE}))
def test_stock_autograde_gives_solution_full_marks_and_blank_zero(
    class_directory, run_nbgrader, lesson
):
    """A lesson that is copied into an assignment of another name takes this path."""
    use_stock_converters(class_directory)
    blank = build_notebook(lesson, solved=False)
    demo_ids = {cell.id for cell in blank.cells if DEMO_TAG in cell.metadata.get("tags", [])}
    for cell in blank.cells:
        cell.metadata["tags"] = ["skip-execution"]
    for student, notebook in {"solved": build_notebook(lesson), "blank": blank}.items():
        # test_generated_notebooks.py runs the other lessons' demonstrations at this scale already.
        if lesson not in AT_FULL_SCALE:
            notebook.cells = [c for c in notebook.cells if c.id not in demo_ids]
        save_notebook(notebook, class_directory / "submitted" / student / get_notebook_path(lesson))
    run_nbgrader("autograde", lesson, cwd=class_directory)
    points = {name: exercise.points for name, exercise in load_exercises(lesson).items()}
    # A written answer earns nothing until it is marked manually.
    written = [cell for cell in blank.cells if get_role(cell) == "written"]
    points |= {cell.id: 0 for cell in written}
    assert read_scores(class_directory, lesson, "solved") == points
    assert read_scores(class_directory, lesson, "blank") == dict.fromkeys(points, 0)
