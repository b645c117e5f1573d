"""`augcourse class roster`, `import` and `export`. Each reads its input before loading nbgrader."""

from pathlib import Path
from typing import Any

import click

from augcourse.cli.in_class import ClassCommand, open_locked_store, print_lines
from augcourse.errors import CourseError

_EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(cls=ClassCommand)
@click.argument("file", type=_EXISTING_FILE)
@click.option("--id-column", metavar="HEADING", help="The column of ids.  [default: the logins]")
@click.option("--drop-domain", is_flag=True, help="Shorten an id like abc@example.edu to abc.")
@click.option("--lower-case", is_flag=True, help="Convert ids to lower case, as JupyterHub does.")
@click.option("--sheet", metavar="NAME", help="The sheet to read, if several list students.")
@click.option("--encoding", metavar="NAME", help="For text that is not Unicode or Windows-1252.")
@click.option("--dry-run", is_flag=True, help="Print the summary, and change nothing.")
def roster(file: Path, dry_run: bool, **options: Any) -> None:
    """Add and update students from a CSV or xlsx roster.

    If any row is invalid or a duplicate, nothing is changed. No student is ever removed.
    """
    from augcourse.lms.roster import RosterOptions, read_roster

    parsed_roster = read_roster(file, RosterOptions(**options))
    with open_locked_store() as store:
        from augcourse.lms.enrolment import enrol_students

        print_lines(enrol_students(store.gradebook, parsed_roster, dry_run))


@click.command("import", cls=ClassCommand)
@click.argument("lesson")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--assign", metavar="NAME=ID", multiple=True, help="Assign a sender to a student.")
@click.option("--worksheet", type=_EXISTING_FILE, help="Moodle's, for students who share a name.")
def import_(lesson: str, path: Path, assign: tuple[str, ...], worksheet: Path | None) -> None:
    """Import submissions from a directory, or from Canvas's or Moodle's zip.

    A submission that is replaced is kept in replaced/.
    """
    from augcourse.lms.download import open_download
    from augcourse.lms.matching import read_worksheet

    overrides = {label: id_ for label, _, id_ in (pair.rpartition("=") for pair in assign)}
    if "" in overrides or len(overrides) < len(assign):
        raise CourseError(f"--assign takes NAME=ID, once for each NAME, got {', '.join(assign)}.")
    if Path.cwd().is_relative_to(path.resolve()):
        raise CourseError(f"{path} contains the class itself. Give the submissions' own directory.")
    participants = read_worksheet(worksheet) if worksheet else {}
    with open_download(path) as entries:
        if not entries:
            raise CourseError(f"{path} has no files in it.")
        with open_locked_store() as store:
            from augcourse.lms.importer import import_submissions

            lesson = store.resolve_lesson(lesson)
            result = import_submissions(store, lesson, entries, participants, overrides)
    print_lines(result.format_summary())
    if not result.outcomes:
        raise CourseError("No submission could be imported.")


@click.command(cls=ClassCommand)
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--layout",
    type=click.Choice(["plain", "canvas", "moodle"]),
    default="plain",
    show_default=True,
    help="For a spreadsheet, or for an LMS's grade import.",
)
@click.option("--lesson", metavar="LESSON", multiple=True, help="Only this assignment. Repeatable.")
@click.option("--comments", is_flag=True, help="Add your comments, in a column per assignment.")
@click.option("--force", is_flag=True, help="Overwrite FILE even if it is not an unedited export.")
def export(file: Path, layout: str, lesson: tuple[str, ...], comments: bool, force: bool) -> None:
    """Write the marks to FILE, a .csv or .xlsx. A mark that is not final is blank, never 0."""
    suffixes = (".csv", ".xlsx") if layout == "plain" else (".csv",)
    if file.suffix.lower() not in suffixes:
        raise CourseError(
            f"FILE must end in {' or '.join(suffixes)} for --layout {layout}, got {file}."
        )
    if comments and layout == "canvas":
        raise CourseError(
            "--comments needs --layout plain or moodle. Canvas would import them as marks."
        )
    with open_locked_store(read_only=True) as store:
        from augcourse.lms.exporter import export_marks

        print_lines(export_marks(store, file, layout, lesson, force, comments))
