"""A class directory, as its instructor uses it."""

import csv
import re
from contextlib import chdir, contextmanager

from click.testing import CliRunner
from nbgrader.api import Gradebook

from augcourse.classroom.saving import save_result
from augcourse.classroom.store import open_store
from augcourse.classroom.summary import format_summary
from augcourse.cli import main
from support.course import run_module
from support.submissions import BOXES, BOXES_FILE, write_files


def run_class_command(directory, *args, **options):
    return run_module("augcourse", "class", *args, cwd=directory, **options).stdout


def invoke_class_command(directory, *args, fails=False):
    """As `run_class_command`, but in this process, which saves loading nbgrader."""
    with chdir(directory):
        # The class's settings put its seed in the environment, and this takes it out again.
        result = CliRunner(env={"AUGCOURSE_SEED": None}).invoke(
            main, ["class", *map(str, args)], catch_exceptions=False
        )
    assert result.exit_code == fails, result.output
    return result.output


def import_roster(directory, text, *options, fails=False):
    (directory / "roster.csv").write_text(text, encoding="utf-8")
    return invoke_class_command(directory, "roster", "roster.csv", *options, fails=fails)


def run_grade_command(directory, *args, **options):
    return run_class_command(directory, "grade", *args, **options)


def run_nbgrader(directory, *args, **options):
    return run_module("nbgrader", *args, cwd=directory, **options).stdout


def append_config(directory, line):
    with (directory / "nbgrader_config.py").open("a") as config:
        config.write(f"{line}\n")


def use_stock_converters(directory):
    """Have `nbgrader autograde` run the notebooks itself, as it does for other assignments."""
    append_config(directory, "c.Augcourse.class_directory = None")


def export_column(directory, lesson=BOXES):
    """The text of each student's exported total."""
    invoke_class_command(directory, "export", "marks.csv", "--lesson", lesson)
    with (directory / "marks.csv").open(encoding="utf-8-sig") as file:
        _, *rows = csv.reader(file)
    return {row[0]: row[-1] for row in rows if row[0] != "absent"}


def grade_in_process(directory, worker, lesson=BOXES):
    """Grade with a running sandbox, and return the summary."""
    with chdir(directory), open_store() as store:
        jobs = [store.create_job(lesson, student) for student in store.list_submitters(lesson)]
        outcomes = [save_result(store, job, worker.grade(job)) for job in jobs]
    return "\n".join(format_summary(lesson, outcomes))


def set_manual_entries(directory, student, name, score=None, comment=None, extra_credit=None):
    with open_gradebook(directory) as book:
        grade = book.find_grade(f"test_{name}", BOXES, BOXES, student)
        grade.manual_score, grade.extra_credit = score, extra_credit
        book.find_comment(name, BOXES, BOXES, student).manual_comment = comment


def submit_notebook(directory, student, notebook, **files):
    write_files(directory / "submitted" / student / BOXES, {BOXES_FILE: notebook, **files})


@contextmanager
def open_gradebook(directory):
    with Gradebook(f"sqlite:///{directory / 'gradebook.db'}", "class") as book:
        yield book
        book.db.commit()


def read_auto_scores(directory, lesson=BOXES):
    with open_gradebook(directory) as book:
        return {
            notebook.student.id: {grade.name: grade.auto_score for grade in notebook.grades}
            for notebook in book.notebook_submissions(lesson, lesson)
        }


def list_flagged_students(directory):
    with open_gradebook(directory) as book:
        return [n.student.id for n in book.notebook_submissions(BOXES, BOXES) if n.flagged]


def read_feedback_page(directory, student):
    return (directory / "feedback" / student / BOXES / f"{BOXES}.html").read_text(encoding="utf-8")


def parse_grading_counts(output):
    """The (graded, unchanged) submission counts of the first lesson in `class grade`'s summary."""
    return tuple(map(int, re.search(r"(\d+) new or changed, (\d+) unchanged", output).groups()))


def parse_feedback_total(page):
    """The (score, maximum) at the top of a feedback page."""
    return tuple(map(float, re.search(r'class="total"><strong>(\S+) / ([\d.]+)', page).groups()))


def parse_check_counts(output):
    """The (passed, total) exercise counts of each notebook in `augcourse check`'s output."""
    return [tuple(map(int, pair)) for pair in re.findall(r"\] (\d+) of (\d+) passed", output)]
