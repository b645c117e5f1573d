"""nbgrader's `release_feedback`, made to release only current pages and to list the others."""

import glob
from collections import defaultdict
from pathlib import Path

from nbgrader.exchange.default import ExchangeReleaseFeedback

from augcourse.classroom.directory import (
    get_configured_directory,
    lock_class_directory,
    select_students,
)
from augcourse.classroom.staleness import BlankReason, find_stale_reason
from augcourse.classroom.store import Store, open_configured_store
from augcourse.errors import CourseError, describe_os_error
from augcourse.grading.submission import RECEIPT_FILES, read_receipts


class CurrentFeedbackRelease(ExchangeReleaseFeedback):
    """Regenerates a lesson's pages from the gradebook before releasing them. It runs no notebook."""

    def copy_files(self) -> None:
        """Release each student's page, and log who was skipped and why.

        Raises:
            ExchangeError: If the class is locked, or a file cannot be written.
        """
        name, pattern = self.coursedir.assignment_id, self.coursedir.student_id or "*"
        directory = get_configured_directory(self.config) or Path(self.coursedir.root)
        skipped = defaultdict(list)
        try:
            with (
                lock_class_directory(directory),
                open_configured_store(self.coursedir, self.config, directory) as store,
            ):
                students = {*store.list_submitters(name), *store.list_students("feedback", name)}
                for student in select_students(students, pattern):
                    if reason := self._release_page(store, name, student):
                        skipped[reason].append(student)
        except CourseError as error:
            self.fail(str(error))
        except OSError as error:
            self.fail(describe_os_error(error))
        for reason, skipped_students in skipped.items():
            self.log.warning("Not released, %s: %s", reason, ", ".join(map(repr, skipped_students)))

    def _release_page(self, store: Store, name: str, student: str) -> str | None:
        """Return why the page was not released, or None if it was."""
        page_directory = receipt_directory = store.get_directory("feedback", student, name)
        if name in store.list_lessons():
            if reason := find_stale_reason(store, name, student):
                return reason
            if not store.refresh_feedback(name, student):
                return BlankReason.UNRECORDED
            # Beside the page may be the receipts of an earlier submission.
            if (submission := store.get_directory("submitted", student, name)).exists():
                receipt_directory = submission
        elif not page_directory.exists():
            return "with no feedback generated"
        receipts = read_receipts(receipt_directory)
        if len(receipts) < len(RECEIPT_FILES) or not all(map(bytes.isascii, receipts.values())):
            return "not submitted through the exchange (send the pages in feedback/ yourself)"
        self.src_path = glob.escape(str(page_directory))
        super().copy_files()
        return None
