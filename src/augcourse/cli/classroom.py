"""`augcourse class ...`."""

import os
import sys
from functools import partial
from pathlib import Path

import click

from augcourse.classroom.options import MAX_DEFAULT_WORKERS, GradingOptions, SlurmResources
from augcourse.cli import assignments, lms
from augcourse.cli.check import timeout_option
from augcourse.cli.diagnostics import print_notice
from augcourse.cli.in_class import ClassCommand, print_lines
from augcourse.course import INSTALLED_COURSE

class_group = click.Group(
    "class",
    [assignments.lessons, assignments.add, assignments.due, lms.roster, lms.import_, lms.export],
    help="Run the course for a class, through nbgrader.",
)


@class_group.command()
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--lessons", metavar="LIST", help="Such as 1-3,6.  [default: all]")
@click.option(
    "--exchange",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where students on other accounts fetch and submit. Outside DIR.",
)
def init(directory: Path, lessons: str | None, exchange: Path | None) -> None:
    """Create an nbgrader course directory with the lessons as assignments."""
    from augcourse.classroom.initialization import create_class

    selected = INSTALLED_COURSE.resolve_lessons(lessons) if lessons else []
    names = create_class(directory, selected, exchange)
    click.echo(f"Created {directory} with the assignments {', '.join(names)}.")
    click.echo(f"To release the first, run this in it: nbgrader release_assignment {names[0]}")


@class_group.command()
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--students", type=click.IntRange(1, 10_000), default=12, show_default=True)
@click.option("--lesson", metavar="LESSON", help="Simulate submissions of this lesson only.")
def demo(directory: Path, students: int, lesson: str | None) -> None:
    """Create a class directory with simulated submissions, to try grading on."""
    from augcourse.classroom.demo import create_demo
    from augcourse.text import pluralize

    lessons = (
        [INSTALLED_COURSE.resolve_lesson(lesson)] if lesson else INSTALLED_COURSE.list_lessons()
    )
    create_demo(directory, students, lessons)
    click.echo(
        f"Created {directory} with {pluralize(students, 'simulated student')} of {', '.join(lessons)}."
    )
    click.echo("To grade them, run this in it: augcourse class grade")


@class_group.command(cls=ClassCommand)
@click.argument("lesson", required=False)
@click.option("--student", metavar="ID", default="*", help="Only this student, or a glob pattern.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 1000),
    metavar="N",
    help=f"Submissions to grade concurrently.  [default: one per core up to {MAX_DEFAULT_WORKERS}; "
    f"{MAX_DEFAULT_WORKERS} with Slurm]",
)
@timeout_option
@click.option(
    "--no-sandbox", is_flag=True, help="Run students' code as you, with access to all your files."
)
@click.option("--afresh", is_flag=True, help="Regrade everything, even if that lowers a mark.")
@click.option("--slurm", is_flag=True, help="Grade on compute nodes, as Slurm job arrays.")
@click.option("--account", help="Slurm's account.")
@click.option("--partition", help="Slurm's partition.")
@click.option(
    "--time",
    type=click.IntRange(1),
    default=30,
    show_default=True,
    help="A Slurm job's time limit, in minutes.",
)
@click.option(
    "--mem",
    # With less, Slurm could kill an answer that is within its own limit, and cost it the mark.
    type=click.IntRange(4),
    default=4,
    show_default=True,
    help="A Slurm job's memory, in gigabytes.",
)
def grade(
    lesson: str | None,
    student: str,
    jobs: int | None,
    timeout: float,
    no_sandbox: bool,
    afresh: bool,
    slurm: bool,
    account: str | None,
    partition: str | None,
    time: int,
    mem: int,
) -> None:
    """Grade what is new or changed in submitted/, for LESSON or for every lesson.

    Run it in the class directory. Marks go to nbgrader's gradebook, notebooks to autograded/ and
    pages to feedback/. If it is interrupted, run it again to resume.
    """
    get_source = click.get_current_context().get_parameter_source
    for name in ("account", "partition", "time", "mem"):
        if not slurm and get_source(name) is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name} is for Slurm jobs. Add --slurm.")
    # The workers provide the parallelism, and forking them is safest with no threads. This must be
    # set before NumPy is imported.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from augcourse.classroom.grade import grade_class

    if no_sandbox:
        click.secho("Grading without a sandbox.", fg="yellow", err=True)
    resources = SlurmResources(account, partition, time, mem) if slurm else None
    options = GradingOptions(jobs, timeout, not no_sandbox, afresh, student, resources)
    show_progress = partial(click.progressbar, show_pos=True, file=sys.stderr)
    print_lines(grade_class(lesson, options, show_progress, print_notice))
    click.echo("The marks are in formgrader. `augcourse class report` shows what to teach again.")


@class_group.command(cls=ClassCommand)
@click.argument("lessons", metavar="[LESSON]...", nargs=-1)
def report(lessons: tuple[str, ...]) -> None:
    """Write report.html: what to teach again, the marks, and who needs following up.

    Run it in the class directory, after grading. It covers the LESSONs that you name, or all of
    them, and changes no mark.
    """
    from augcourse.report.page import write_report

    click.echo(f"Wrote {write_report(lessons)}. Open it in a browser.")
