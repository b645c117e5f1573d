"""`augcourse build`."""

from pathlib import Path

import click

from augcourse.errors import CourseError


@click.command()
@click.option("--check", "check_only", is_flag=True, help="Write nothing; fail if any is stale.")
def build(check_only: bool) -> None:
    """Regenerate the notebooks from the lesson sources.

    Refuses to overwrite a notebook in lessons/ that has been edited.
    """
    from augcourse.authoring.build import build_notebooks, find_course, find_stale_notebooks

    course = find_course(Path.cwd())
    paths = find_stale_notebooks(course) if check_only else build_notebooks(course)
    for path in paths:
        click.echo(f"{'stale' if check_only else 'wrote'} {path.relative_to(course.root)}")
    if check_only and paths:
        raise CourseError("Notebooks differ from their sources. Run `augcourse build`.")
    if not paths:
        click.echo("Every notebook is up to date.")
