"""`augcourse start`."""

from pathlib import Path

import click

DEFAULT_DIRECTORY = Path("my-lessons")


@click.command()
@click.argument(
    "directory",
    metavar="[DIR]",
    default=DEFAULT_DIRECTORY,
    type=click.Path(file_okay=False, path_type=Path),
)
@click.option("--copy-only", is_flag=True, help="Copy the lessons without opening JupyterLab.")
@click.option("--no-browser", is_flag=True, help="Print JupyterLab's URL and open no browser.")
def start(directory: Path, copy_only: bool, no_browser: bool) -> None:
    """Copy the lessons to DIR and open them in JupyterLab.

    DIR defaults to my-lessons. Existing notebooks are never overwritten.
    """
    from augcourse.notebooks.jupyterlab import launch_jupyterlab
    from augcourse.notebooks.workspace import copy_lessons
    from augcourse.text import pluralize

    copied, kept = map(len, copy_lessons(directory))
    click.echo(f"{directory}: copied {pluralize(copied, 'notebook')}, kept {kept} of yours.")
    if not copy_only:
        launch_jupyterlab(directory, open_browser=not no_browser)
