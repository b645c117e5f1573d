"""`nbgrader export` in a class directory."""

import codecs
import sys
from collections.abc import Iterator
from pathlib import Path

from nbgrader.api import Assignment, Gradebook, Student
from nbgrader.plugins import CsvExportPlugin

from augcourse.classroom.directory import get_configured_directory
from augcourse.classroom.store import Store
from augcourse.errors import CourseError, describe_os_error
from augcourse.files import write_bytes_atomic
from augcourse.lms.table_writer import CellValue, Rows, encode_csv
from augcourse.lms.totals import compute_totals

HEADER: list[CellValue] = [
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
]


class CurrentMarksExportPlugin(CsvExportPlugin):
    """Writes nbgrader's columns, with the marks and blanks of `augcourse class export`."""

    def export(self, gradebook: Gradebook) -> None:
        """Write a row for each assignment and student of `gradebook`, and log each blank's reason."""
        path, names = Path(self.to or "grades.csv"), {*map(str, self.assignment)}
        ids = {*map(str, self.student)}
        students = [student for student in gradebook.students if not ids or student.id in ids]
        directory = get_configured_directory(self.config) or Path.cwd()
        store = Store(self.parent.coursedir, gradebook, self.config, directory)
        rows: Rows = [HEADER]
        try:
            for assignment in gradebook.assignments:
                if not names or assignment.name in names:
                    rows += self._generate_rows(store, assignment, students)
            # Programs that read nbgrader's export do not expect a byte-order mark.
            write_bytes_atomic(path, encode_csv(rows).removeprefix(codecs.BOM_UTF8))
        except (CourseError, OSError) as error:
            self.log.error("%s", describe_os_error(error) if isinstance(error, OSError) else error)
            sys.exit(1)
        self.log.info("Exported grades to %s", path)

    def _generate_rows(
        self, store: Store, assignment: Assignment, students: list[Student]
    ) -> Iterator[list[CellValue]]:
        totals = compute_totals(store, assignment)
        if totals.blank_reasons:
            submitted_ids = [*totals.final_marks, *totals.blank_reasons]
            self.log.warning("%s", "\n".join(totals.format_summary(submitted_ids)))
        for student in students:
            marks = totals.final_marks.get(student.id)
            # As in nbgrader, a student who has not submitted scores 0.
            scores: list[CellValue] = ["" if student.id in totals.blank_reasons else 0] * 3
            if marks:
                scores = [marks.raw_total, marks.penalty, marks.total]
            details = (
                *(totals.name, assignment.duedate, marks and marks.submitted_at),
                *(student.id, student.last_name, student.first_name, student.email),
            )
            yield [*(str(value or "") for value in details), *scores, totals.max_score]
