"""`augcourse check`."""

import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from augcourse.cli.start import DEFAULT_DIRECTORY
from augcourse.errors import CourseError
from augcourse.limits import CELL_TIMEOUT_SECONDS

if TYPE_CHECKING:
    from augcourse.grading.local_check import NotebookCheck


timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(min=1),
    default=CELL_TIMEOUT_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="The timeout for one cell.",
)


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@timeout_option
def check(paths: tuple[Path, ...], timeout: float) -> None:
    """Check saved notebooks, or directories of them, and name the next exercise.

    Without a PATH, checks my-lessons if it exists, and otherwise the current directory. Notebooks
    are run, not modified. Exits 0 only if every exercise passes.
    """
    from augcourse.grading.local_check import check_paths

    paths = paths or (DEFAULT_DIRECTORY if DEFAULT_DIRECTORY.is_dir() else Path(),)
    results = []
    for result in check_paths(paths, timeout):
        results.append(result)
        _print_result(result)
    if not results:
        searched = ", ".join(str(path.resolve()) for path in paths)
        raise CourseError(f"There are no lessons in {searched}. `augcourse start` copies them.")

    if unfinished := next((result for result in results if result.unfinished), None):
        name = unfinished.unfinished[0]
        click.secho(f"\nNext: {name}, in {unfinished.path}", bold=True)
        for paragraph in unfinished.verdicts[name].notebook_paragraphs:
            click.echo("\n" + textwrap.indent(paragraph, "  "))
    if not all(result.passed for result in results):
        sys.exit(1)
    click.secho("\nEverything passes.", bold=True)


def _print_result(result: NotebookCheck) -> None:
    from augcourse.checking.verdict import Status

    if result.problem:
        click.echo(f"{click.style('not checked', fg='red')}  {result.path}: {result.problem}")
        return
    bar = "".join("#" if verdict.passed else "." for verdict in result.verdicts.values())
    score = f"{bar.count('#')} of {len(bar)} passed"
    click.echo(
        f"{click.style(f'[{bar}]', fg='green' if result.passed else None)} {score}  {result.path}"
    )
    for name, verdict in result.verdicts.items():
        if verdict.status not in (Status.PASSED, Status.BLANK):
            mistake = f" ({verdict.mistake.replace('_', ' ')})" if verdict.mistake else ""
            click.echo(f"    {name}: {verdict.status}{mistake}")
    for note in result.notes:
        click.echo(f"    {note}")
