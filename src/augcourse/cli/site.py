"""`augcourse site`."""

from pathlib import Path

import click

from augcourse import extras
from augcourse.course import INSTALLED_COURSE


@click.command()
@click.argument(
    "directory", metavar="[DIR]", default="site", type=click.Path(file_okay=False, path_type=Path)
)
@click.option("--lessons", metavar="LIST", help="Only these lessons, such as 1-3,6.")
def site(directory: Path, lessons: str | None) -> None:
    """Build a website in DIR: the lessons, without answers, and the API reference.

    DIR is site unless you name another. It must be new, empty, or a site built by this command.
    The first build runs every lesson, which takes minutes. Later ones run only what has changed.
    """
    extras.require("site")
    course = INSTALLED_COURSE
    names = course.list_lessons() if lessons is None else course.resolve_lessons(lessons)

    from augcourse.site.build import build_site

    build_site(course, names, directory, click.echo)
    click.echo(f"Built the site. Open {directory / 'index.html'} in a browser.")
