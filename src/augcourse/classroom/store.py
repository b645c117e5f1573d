"""A class's submissions, graded notebooks, records and feedback, at the paths that nbgrader uses."""

import glob
import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.apps import NbGrader
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.exc import OperationalError
from traitlets.config import Config

from augcourse.classroom.directory import find_class_directory, find_class_lessons
from augcourse.classroom.feedback import extract_answer, render_feedback_page
from augcourse.classroom.gradebook import AssignmentGradebook
from augcourse.classroom.late_penalty import load_late_penalty_plugin
from augcourse.classroom.record import Record
from augcourse.classroom.record_schema import MalformedRecordError, load_record, write_record
from augcourse.classroom.timestamps import read_timestamp
from augcourse.classroom.worker import GradedSubmission, GradingJob
from augcourse.course import INSTALLED_COURSE, resolve_lesson_name
from augcourse.errors import CourseError
from augcourse.files import write_bytes_atomic
from augcourse.grading.submission import read_receipts
from augcourse.notebooks.outline import read_outline
from augcourse.text import replace_surrogates

logger = logging.getLogger(__name__)

RECORD_SUFFIX = ".augcourse.json"


class Store:
    """The files and gradebook of a class, for the duration of one command. See `open_store`.

    Attributes:
        directory: nbgrader's directory layout.
        gradebook: The open gradebook.
        config: nbgrader's configuration.
        class_directory: The directory of `nbgrader_config.py`.
        courses: The course that provides each available lesson, by lesson name.
        late_policy: The late penalty plugin.
        get_assignment_gradebook: Returns the gradebook's view of the assignment with a name.
    """

    def __init__(
        self,
        directory: CourseDirectory,
        gradebook: Gradebook,
        config: Config,
        class_directory: Path,
    ) -> None:
        self.directory, self.gradebook, self.config = directory, gradebook, config
        self.class_directory, self.courses = class_directory, find_class_lessons(class_directory)
        self.late_policy = load_late_penalty_plugin(config)
        self.get_assignment_gradebook = cache(
            lambda name: AssignmentGradebook(gradebook, name, self.late_policy)
        )
        self._read_outline = cache(read_outline)
        self._records: dict[tuple[str, str], Record | None] = {}

    def list_lessons(self) -> list[str]:
        """Return the class's assignments that augcourse grades, in teaching order."""
        assigned = {assignment.name for assignment in self.gradebook.assignments}
        return sorted(assigned & self.courses.keys())

    def resolve_lesson(self, name: str) -> str:
        """Return the full name of the class's lesson with the name or number `name`.

        Raises:
            CourseError: If the lesson is unknown, ambiguous or not in this class.
        """
        lesson = resolve_lesson_name(self.courses, name)
        if lesson not in self.list_lessons():
            raise CourseError(
                f"{lesson} is not in this class. To add it: augcourse class add {lesson}"
            )
        return lesson

    def list_submitters(self, lesson: str) -> list[str]:
        """Return the sorted ids of the non-excluded students who have submitted `lesson`."""
        return self.list_students("submitted", lesson)

    def list_students(self, step: str, lesson: str) -> list[str]:
        """Return the sorted ids of the non-excluded students for whom `get_directory` exists."""
        prefix, _, suffix = str(self.get_directory(step, "\0", lesson)).partition("\0")
        matches = glob.glob(f"{glob.escape(prefix)}*{glob.escape(suffix)}/")  # noqa: PTH207
        students = {match.removeprefix(prefix).removesuffix(f"{suffix}/") for match in matches}
        return sorted(students - set(self.directory.student_id_exclude.split(",")))

    def find_misplaced_paths(self) -> list[Path]:
        """Return the notebooks and directories under `submitted/` that belong to no assignment."""
        root = Path(self.directory.root, self.directory.submitted_directory)
        assigned = {assignment.name for assignment in self.gradebook.assignments}
        unassigned = [path for path in root.glob("*/[!.]*/") if not assigned & set(path.parts[-2:])]
        return sorted([*root.glob("*.ipynb"), *root.glob("*/*.ipynb"), *unassigned])

    def get_directory(self, step: str, student: str, lesson: str) -> Path:
        """Return the directory of one step of nbgrader's workflow.

        Args:
            step: "source", "release", "submitted", "autograded" or "feedback".
            student: The student's id, or "." for "source" and "release".
            lesson: The assignment's name.
        """
        step_directory = getattr(self.directory, f"{step}_directory")
        return Path(self.directory.format_path(step_directory, student, lesson))

    def get_file_path(self, step: str, student: str, lesson: str, suffix: str = ".ipynb") -> Path:
        """Return the file named `lesson` plus `suffix` in `get_directory(step, student, lesson)`."""
        return self.get_directory(step, student, lesson) / f"{lesson}{suffix}"

    def read_record(self, lesson: str, student: str) -> Record | None:
        """Load a submission's record.

        Args:
            lesson: The assignment's name.
            student: The student's id.

        Returns:
            The record, or None if it is missing or malformed. A malformed record is logged as a
            warning that names the file and the key.

        Raises:
            CourseError: If a newer augcourse wrote the record.
        """
        if (key := (lesson, student)) not in self._records:
            path = self.get_file_path("autograded", student, lesson, RECORD_SUFFIX)
            try:
                self._records[key] = load_record(path)
            except MalformedRecordError as error:
                logger.warning("%s. `augcourse class grade` replaces it by regrading.", error)
                self._records[key] = None
        return self._records[key]

    def write_record(self, lesson: str, student: str, record: Record) -> None:
        """Replace the record of the submission of `lesson` by `student`, atomically."""
        write_record(self.get_file_path("autograded", student, lesson, RECORD_SUFFIX), record)
        self._records[lesson, student] = record

    def read_result(self, lesson: str, student: str) -> GradedSubmission | None:
        """Return a submission's record and graded notebook. None if one is missing or malformed."""
        if not (record := self.read_record(lesson, student)):
            return None
        path = self.get_file_path("autograded", student, lesson)
        try:
            notebook = json.loads(path.read_bytes())
            for name in (*record.exercises, *record.written_attempts):
                extract_answer(notebook, name)
        except FileNotFoundError:
            return None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            logger.warning("%s is malformed (%s). Grading replaces it.", path, error)
            return None
        return GradedSubmission(record, notebook)

    def read_timestamp(self, lesson: str, student: str) -> datetime | None:
        """Return the naive UTC time in a submission's `timestamp.txt`, or None if it has none.

        Raises:
            InvalidTimestampError: If the file does not identify exactly one instant.
        """
        return read_timestamp(self.get_directory("submitted", student, lesson), self.config)

    def hash_private_checks(self, lesson: str) -> str:
        """Return the hash of a private lesson's checks module, or "" for an installed lesson."""
        course = self.courses[lesson]
        return "" if course == INSTALLED_COURSE else _hash_file(course.get_checks_path(lesson))

    def stamp_records(self, lesson: str) -> None:
        """Add the hash of the current checks to the records that lack one, before they change."""
        digest = _hash_file(self.courses[lesson].get_checks_path(lesson))
        for student in self.list_students("autograded", lesson):
            if (record := self.read_record(lesson, student)) and not record.private_checks_hash:
                self.write_record(lesson, student, replace(record, private_checks_hash=digest))

    def create_job(self, lesson: str, student: str) -> GradingJob:
        """Create the job that grades the submission of `lesson` by `student`.

        Raises:
            CourseError: If the lesson is not in the gradebook, or a newer augcourse wrote the record.
        """
        book, result = self.get_assignment_gradebook(lesson), self.read_result(lesson, student)
        return GradingJob(
            lesson,
            student,
            self.get_directory("submitted", student, lesson),
            self._find_released_path(lesson),
            self.courses[lesson],
            previous_record=self.read_record(lesson, student),
            is_saved=bool(result and book.matches_record(student, result.record)),
            private_checks_hash=self.hash_private_checks(lesson),
        )

    def refresh_feedback(
        self, lesson: str, student: str, result: GradedSubmission | None = None
    ) -> bool:
        """Bring a graded submission's stored late penalty and feedback page up to date.

        Args:
            lesson: The lesson's name.
            student: The id of a student whose submission is in the gradebook.
            result: A result that is being saved, or None for the stored one. Its record is written
                last, with the page's hash.

        Returns:
            False if there is no intact result from which to render the page.
        """
        marks = self.get_assignment_gradebook(lesson).update_lateness(student, None)
        receipts = read_receipts(self.get_directory("submitted", student, lesson))
        scores = [(mark.name, mark.score, mark.manual_score) for mark in marks.marks]
        content = ascii((scores, marks.penalty, marks.comments, receipts))
        page_hash = hashlib.sha256(content.encode()).hexdigest()
        page_path = self.get_file_path("feedback", student, lesson, ".html")
        record = result.record if result else self.read_record(lesson, student)
        if record and record.page_hash == page_hash and page_path.exists():
            return True
        if not (result := result or self.read_result(lesson, student)):
            return False
        outline = self._read_outline(self._find_released_path(lesson))
        page = render_feedback_page(student, result.record, result.notebook, marks, outline)
        write_bytes_atomic(page_path, replace_surrogates(page).encode())
        # The exchange's copy inherits this mode, whatever the instructor's umask.
        page_path.chmod(0o644)
        # nbgrader reads these beside the page in order to release it.
        for name, receipt in receipts.items():
            for step in ("autograded", "feedback"):
                write_bytes_atomic(self.get_directory(step, student, lesson) / name, receipt)
        self.write_record(lesson, student, replace(result.record, page_hash=page_hash))
        return True

    def _find_released_path(self, lesson: str) -> Path:
        path = self.get_file_path("release", ".", lesson)
        return path if path.exists() else self.courses[lesson].get_blank_path(lesson)


@contextmanager
def open_store() -> Iterator[Store]:
    """Open the class in the working directory, configured as for nbgrader's own commands.

    Yields:
        The store. Its gradebook is closed on exit.

    Raises:
        CourseError: If this is not a class directory, its configuration fails to load, or the
            gradebook database fails while the store is open.
    """
    class_directory = find_class_directory()
    app = NbGrader()
    # By default a configuration error is only logged, and marks would go to the wrong gradebook.
    app.raise_config_file_errors = True
    try:
        app.load_config_file(suppress_errors=False)
    except Exception as error:
        raise CourseError(f"nbgrader_config.py could not be loaded: {error}") from error
    layout = CourseDirectory(config=app.config)
    with open_configured_store(layout, app.config, class_directory) as store:
        yield store


@contextmanager
def open_configured_store(
    layout: CourseDirectory, config: Config, class_directory: Path
) -> Iterator[Store]:
    """As `open_store`, for nbgrader's own processes, which have loaded `layout` and `config`."""
    try:
        with Gradebook(layout.db_url, layout.course_id) as gradebook:
            yield Store(layout, gradebook, config, class_directory)
    except OperationalError as error:
        raise CourseError(
            f"The gradebook could not be used ({error.orig}). The marks so far are saved."
        ) from error


def _hash_file(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
