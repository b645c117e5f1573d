"""Redirecting nbgrader's Autograde and GenerateFeedback converters to `augcourse class grade`.

nbgrader's commands and formgrader instantiate those classes directly, and their hooks can neither
replace the conversion nor fail it. So `override_converters` replaces their `start` methods.
"""

import fnmatch
import glob
import os
import subprocess
import sys
from collections.abc import Callable
from datetime import datetime
from functools import cache, wraps
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook
from nbgrader.apps.api import NbGraderAPI
from nbgrader.converters import Autograde, BaseConverter, GenerateFeedback, NbGraderException
from nbgrader.utils import temp_attrs

from augcourse.classroom.directory import find_class_lessons, get_configured_directory
from augcourse.classroom.timestamps import InvalidTimestampError, read_timestamp
from augcourse.errors import CourseError

# The grader loads the class's configuration itself, so it would ignore any other option.
SUPPORTED_OPTIONS = {"assignment_id", "student_id", "force", "log_level", "logfile"}


@cache
def override_converters() -> None:
    """Route lessons to augcourse in this process. Other courses and assignments are unaffected."""
    for converter_class in (Autograde, GenerateFeedback):
        converter_class.start = _wrap_start(converter_class.start)
    # Formgrader shows "needs autograding" until this equals the gradebook's timestamp.
    NbGraderAPI.get_submitted_timestamp = _wrap_timestamp(NbGraderAPI.get_submitted_timestamp)


def _wrap_start(stock_start: Callable[[BaseConverter], None]) -> Callable[[BaseConverter], None]:
    @wraps(stock_start)
    def start(converter: BaseConverter) -> None:
        if not (directory := get_configured_directory(converter.config)):
            return stock_start(converter)
        layout, lessons = converter.coursedir, find_class_lessons(directory)
        with Gradebook(layout.db_url, layout.course_id) as gradebook:
            known_names = {assignment.name for assignment in gradebook.assignments} | lessons.keys()
        # nbgrader puts the assignment's id into a path, and treats that as a glob pattern.
        names = fnmatch.filter(known_names, os.path.normpath(layout.assignment_id))
        if lessons.keys().isdisjoint(names):
            return stock_start(converter)
        for name in sorted(names):
            if len(names) > 1 and not _has_submissions(converter, name):
                continue
            if name in lessons:
                _run_grader(converter, directory, name)
            else:
                with temp_attrs(layout, assignment_id=name):
                    stock_start(converter)

    return start


def _has_submissions(converter: BaseConverter, assignment: str) -> bool:
    layout = converter.coursedir
    pattern = layout.format_path(layout.submitted_directory, layout.student_id, assignment)
    return bool(glob.glob(pattern))  # noqa: PTH207


def _run_grader(converter: BaseConverter, directory: Path, lesson: str) -> None:
    """Use a new process, since a Jupyter server cannot safely fork and caches checks modules."""
    try:
        _require_supported_options(converter, directory, lesson)
        command = [sys.executable, "-P", "-m", "augcourse", "class", "grade", lesson]
        with subprocess.Popen(
            [*command, f"--student={converter.coursedir.student_id}"],
            cwd=directory,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            for line in process.stdout or ():
                converter.log.info("%s", line.rstrip())
        if process.returncode:
            raise CourseError(f"`augcourse class grade {lesson}` failed. Its output says why.")
    except CourseError as error:
        converter.log.error("%s", error)
        raise NbGraderException(str(error)) from None


def _require_supported_options(converter: BaseConverter, directory: Path, lesson: str) -> None:
    options = [
        f"{section}.{name}"
        for section, values in getattr(converter.parent, "cli_config", {}).items()
        for name, value in values.items()
        if name not in SUPPORTED_OPTIONS
        if name != "config_file" or Path(value).resolve().parent != directory
    ]
    if options:
        raise CourseError(
            f"{lesson} was not graded, because augcourse's grader does not take {', '.join(options)} "
            "from the command line. It reads the class's nbgrader_config.py."
        )


def _wrap_timestamp(stock_method: Callable[..., Any]) -> Callable[..., datetime | None]:
    @wraps(stock_method)
    def get_submitted_timestamp(api: NbGraderAPI, assignment_id: str, student_id: str) -> Any:
        directory, layout = get_configured_directory(api.config), api.coursedir
        if not directory or assignment_id not in find_class_lessons(directory):
            return stock_method(api, assignment_id, student_id)
        submission = layout.format_path(layout.submitted_directory, student_id, assignment_id)
        try:
            return read_timestamp(Path(submission), api.config)
        except InvalidTimestampError:
            return None

    return get_submitted_timestamp
