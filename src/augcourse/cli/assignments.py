"""`augcourse class lessons`, `add` and `due`."""

import click

from augcourse.cli.in_class import ClassCommand, open_locked_store, print_lines


@click.command(cls=ClassCommand)
def lessons() -> None:
    """List the lessons, with which are in the class, released and due."""
    from augcourse.classroom.assignments import describe_lessons
    from augcourse.classroom.lazy_store import open_store_lazily

    with open_store_lazily() as store:
        print_lines(describe_lessons(store))


@click.command(cls=ClassCommand)
@click.argument("names", metavar="LESSONS", nargs=-1, required=True)
@click.option("--unreleased", is_flag=True, help="No student has them, so exercises may change.")
def add(names: tuple[str, ...], unreleased: bool) -> None:
    """Add lessons (such as 7-9,12) to the class, or update them.

    A lesson of your own, in private/, is built first, and must pass its own checks.
    """
    from augcourse.classroom.assignments import add_lessons

    with open_locked_store() as store:
        print_lines(add_lessons(store, ",".join(names), unreleased))


@click.command(cls=ClassCommand)
@click.argument("names", metavar="LESSONS")
@click.argument("when", nargs=-1, required=True)
def due(names: str, when: tuple[str, ...]) -> None:
    """Set the due date of lessons, in this machine's time zone.

    WHEN is "2027-03-01 17:00", a date alone for the end of that day, or none.
    """
    from augcourse.classroom.assignments import set_due_dates

    with open_locked_store() as store:
        print_lines(set_due_dates(store, names, " ".join(when)))
