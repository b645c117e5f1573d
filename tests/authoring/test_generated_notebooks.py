"""The course's generated notebooks: up to date, executable, linked correctly and free of answers."""

import re

import nbformat
import pytest
from support.course import LESSONS, ROOT

from augcourse.authoring.build import find_stale_notebooks
from augcourse.checking.registry import load_exercises
from augcourse.course import INSTALLED_COURSE, WELCOME


def test_notebooks_match_sources():
    assert not find_stale_notebooks(INSTALLED_COURSE).keys()


def test_lessons_directory_holds_only_blank_notebooks():
    files = {path for path in (ROOT / "lessons").rglob("*") if path.is_file()}
    notebooks = {path for path in files if ".ipynb_checkpoints" not in path.parts}
    assert notebooks == set(map(INSTALLED_COURSE.get_blank_path, INSTALLED_COURSE.list_notebooks()))


@pytest.mark.parametrize("lesson", LESSONS)
def test_blank_notebook_contains_no_answer(lesson):
    blank = nbformat.read(INSTALLED_COURSE.get_blank_path(lesson), 4)
    text = " ".join(" ".join(cell.source for cell in blank.cells).split())
    source = INSTALLED_COURSE.get_source_path(lesson).read_text(encoding="utf-8")
    answers = re.findall(r"### BEGIN SOLUTION\n(.*?)### END SOLUTION", source, re.DOTALL)
    assert len(answers) >= len(load_exercises(lesson))
    assert "SOLUTION" not in text
    assert not any(cell.get("outputs") for cell in blank.cells)
    assert not [answer for answer in answers if " ".join(answer.split()) in text]
    for cell in blank.cells:
        if cell.id in load_exercises(lesson):
            assert "raise NotImplementedError()" in cell.source or "..." in cell.source


@pytest.mark.parametrize("name", INSTALLED_COURSE.list_notebooks())
def test_notebook_links_resolve(name):
    path = INSTALLED_COURSE.get_blank_path(name)
    text = "\n".join(cell.source for cell in nbformat.read(path, 4).cells)
    links = {(path.parent / link).resolve() for link in re.findall(r"[\w./]+\.ipynb", text)}
    assert all(link.is_file() for link in links)
    if name == WELCOME:
        assert links == set(map(INSTALLED_COURSE.get_blank_path, LESSONS))


@pytest.mark.parametrize("name", INSTALLED_COURSE.list_notebooks())
def test_reference_links_are_defined_in_same_cell(name):
    for cell in nbformat.read(INSTALLED_COURSE.get_blank_path(name), 4).cells:
        if cell.cell_type == "markdown":
            used = re.findall(r"\]\[(\w+)\]", re.sub(r"`[^`]*`", "", cell.source))
            assert set(used) == set(re.findall(r"^\[(\w+)\]: ", cell.source, re.MULTILINE))


@pytest.mark.slow
@pytest.mark.parametrize("name", INSTALLED_COURSE.list_notebooks())
def test_solved_notebook_runs_cleanly_in_kernel(name, execute_lesson):
    outputs = [output for cell in execute_lesson(name).cells for output in cell.get("outputs", [])]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    displayed = [output.data["text/plain"] for output in outputs if "data" in output]
    assert [text for text in displayed if text.endswith(": passed")] == [
        f"{exercise}: passed" for exercise in load_exercises(name)
    ]
