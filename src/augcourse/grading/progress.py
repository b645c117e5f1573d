"""The progress table on the welcome page."""

from html import escape
from pathlib import Path
from urllib.parse import quote

from IPython.display import display

from augcourse.course import INSTALLED_COURSE
from augcourse.grading.local_check import NotebookCheck, check_paths
from augcourse.notebooks.io import read_notebook

_HEADER = "".join(f"<th>{name}</th>" for name in ("Lesson", "Passed", "Next"))
_STYLE = (
    "<style>.augcourse td, .augcourse th {text-align: left !important; font-size: 14px}</style>"
)


def show_progress(directory: Path) -> None:
    """Display a row for each lesson under `directory`, as soon as its notebook has been checked."""
    handle = display({"text/plain": "Checking your saved lessons..."}, raw=True, display_id=True)
    rows, lines = [], []
    update_display = handle.update if handle else display
    for result in check_paths([directory]):
        total = len(result.verdicts)
        passed_count = total - len(result.unfinished)
        title, next_step = _get_title(result), _describe_next_step(result)
        lines.append(f"{title}: {passed_count} of {total} passed. {next_step}")
        rows.append(
            f'<tr><td><a href="{quote(result.path.as_posix())}">{escape(title)}</a></td>'
            f'<td><progress value="{passed_count}" max="{total or 1}"></progress> '
            f"{passed_count} of {total}</td>"
            f"<td>{escape(next_step)}</td></tr>"
        )
        table = f'{_STYLE}<table class="augcourse"><tr>{_HEADER}</tr>{"".join(rows)}</table>'
        update_display({"text/plain": "\n".join(lines), "text/html": table}, raw=True)
    if not rows:
        update_display({"text/plain": f"There are no lessons in {directory.resolve()}."}, raw=True)


def _get_title(result: NotebookCheck) -> str:
    """Return the lesson's heading, or the file's name if it is not an installed lesson's."""
    if result.lesson != result.path.stem or result.lesson not in INSTALLED_COURSE.list_lessons():
        return result.path.name
    first_cell = read_notebook(INSTALLED_COURSE.get_blank_path(result.lesson)).cells[0]
    return first_cell.source.splitlines()[0].lstrip("# ")


def _describe_next_step(result: NotebookCheck) -> str:
    if result.problem:
        return f"Not checked: {result.problem}."
    return result.unfinished[0] if result.unfinished else "Finished"
