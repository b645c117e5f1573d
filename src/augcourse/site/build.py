"""Assembling a Sphinx project from the lessons, and building it."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

import jinja2
import nbformat
from nbformat import NotebookNode

from augcourse import extras
from augcourse.authoring.build import render_notebooks
from augcourse.course import WELCOME, Course
from augcourse.errors import CourseError
from augcourse.files import write_bytes_atomic
from augcourse.site import cache, execution, leaks, publishing
from augcourse.site.links import rewrite_links
from augcourse.site.page import build_page

TEMPLATE_DIRECTORY = Path(__file__).parent / "template"
# The title of each part of the course, by the number of its first lesson.
PART_TITLES = {
    1: "Pixels, in NumPy",
    6: "Labels that move",
    10: "On the accelerator, in JAX",
    13: "Does it help?",
}

Reporter = Callable[[str], None]


def build_site(
    course: Course, lessons: list[str], output_directory: Path, report: Reporter
) -> None:
    """Build the website, executing each lesson whose outputs are not cached.

    Args:
        course: The course that holds the lessons, the cheat sheet and the data.
        lessons: The names of the lessons to include, in order. The welcome page is always included.
        output_directory: A new or empty directory, or one that holds an earlier build.
        report: Called with each progress message, and with Sphinx's warnings.

    Raises:
        CourseError: If `output_directory` is unsuitable, a source is invalid, or a cell or Sphinx
            fails. An earlier build is then unchanged.
    """
    if cache.get_directory().resolve().is_relative_to(output_directory.resolve()):
        raise CourseError(
            f"{output_directory} contains the cache, {cache.get_directory()}. Name another directory."
        )
    publishing.prepare_directory(output_directory)
    pages = [WELCOME, *lessons]
    with tempfile.TemporaryDirectory() as temporary:
        # Sphinx's source directory receives only public content, so the HTML cannot leak an answer.
        project = Path(temporary, "source")
        TEMPLATE_DIRECTORY.copy(project)
        for lesson in pages:
            # Rendered from the source, as a notebook in lessons/ may hold a learner's answers.
            solved, blank = render_notebooks(course, lesson)
            outputs = _collect_outputs(course, lesson, solved, blank, report)
            nbformat.write(build_page(lesson, blank, outputs, pages), project / f"{lesson}.ipynb")
            download = nbformat.writes(blank) + "\n"
            write_bytes_atomic(project / f"extra/notebooks/{lesson}.ipynb", download.encode())
        _write_static_pages(course, lessons, project)
        publishing.publish_site(_run_sphinx(project, report), output_directory)


def _collect_outputs(
    course: Course, lesson: str, solved: NotebookNode, blank: NotebookNode, report: Reporter
) -> dict[str, execution.Outputs] | None:
    """Return the publishable outputs by cell id, or None if the lesson's extra is not installed."""
    if advice := extras.describe_missing_extra(extras.EXTRA_BY_LESSON.get(lesson)):
        report(f"{lesson}: shown without its outputs, because {advice}.")
        return None
    cells = execution.select_cells(solved)
    answer_lines, outputs_by_id = leaks.find_answer_lines(solved, blank), {}
    for cell, outputs in zip(cells, cache.get_outputs(course, lesson, cells, report), strict=True):
        if leaks.contains_any_line(outputs, answer_lines):
            report(f"{lesson}: omitted this cell's output, which quotes an answer:\n{cell.source}")
        else:
            outputs_by_id[cell.id] = outputs
    return outputs_by_id


def _write_static_pages(course: Course, lessons: list[str], project: Path) -> None:
    index = jinja2.Template((project / "index.md").read_text(encoding="utf-8"))
    parts = [(title, list(group)) for title, group in groupby(lessons, _get_part_title)]
    (project / "index.md").write_text(index.render(parts=parts), encoding="utf-8")
    cheat_sheet = (course.root / "docs/cheat-sheet.md").read_text(encoding="utf-8")
    (project / "cheat-sheet.md").write_text(rewrite_links(cheat_sheet, lessons), encoding="utf-8")
    (course.root / "data/CREDITS.md").copy(project / "credits.md")
    (course.root / "data/licences").copy(project / "licences")
    (course.root / "data/photos/cat.jpg").copy(project / "static/cat.jpg")


def _get_part_title(lesson: str) -> str:
    return PART_TITLES[max(first for first in PART_TITLES if first <= int(lesson[:2]))]


def _run_sphinx(project: Path, report: Reporter) -> Path:
    """Build `project`, and return the directory of HTML files, which is beside it."""
    doctrees, html = project.with_name("doctrees"), project.with_name("html")
    command = [sys.executable, "-m", "sphinx", "-q", "-d", str(doctrees), str(project), str(html)]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode:
        raise CourseError(f"The site was not built, because Sphinx failed:\n{result.stdout}")
    if result.stdout:
        report(result.stdout.rstrip())
    return html
