"""Staging imported submissions, moving them into `submitted/`, and archiving what they replace."""

import hashlib
import json
import logging
from enum import Enum, auto
from itertools import count
from pathlib import Path

from nbgrader.api import Assignment, SubmittedAssignment
from sqlalchemy import select, update

from augcourse.archives import PathParts
from augcourse.classroom.directory import REPLACED_DIRECTORY
from augcourse.classroom.store import Store
from augcourse.errors import CourseError
from augcourse.files import write_bytes_atomic
from augcourse.grading.submission import RECEIPT_FILES
from augcourse.lms.download import list_directory, may_contain_notebook

logger = logging.getLogger(__name__)

# One JSON file per lesson, with the hash of the files last imported for each student.
IMPORT_HASHES_DIRECTORY = ".augcourse-imported"


class Outcome(Enum):
    """What importing does to one student's submission."""

    NEW = auto()
    REPLACED = auto()
    UNCHANGED = auto()
    # These files were imported before, and the instructor has since edited or replaced them.
    LOCALLY_MODIFIED = auto()


class StagingArea:
    """Holds submissions until `commit`, so that `submitted/` never has a partly written one.

    Args:
        store: The class.
        lesson: The lesson's name.
        directory: An empty directory. Moves are atomic if it is on `submitted/`'s file system.
    """

    def __init__(self, store: Store, lesson: str, directory: Path) -> None:
        self._store, self._lesson, self._directory = store, lesson, directory
        self._hashes_path = Path(store.directory.root, IMPORT_HASHES_DIRECTORY, f"{lesson}.json")
        self._hashes: dict[str, str] = {}
        try:
            self._hashes = json.loads(self._hashes_path.read_bytes())
        except FileNotFoundError, ValueError:
            logger.debug("No import hashes in %s", self._hashes_path, exc_info=True)
        self._staged: dict[str, Path] = {}

    def stage(self, student_id: str, files: dict[PathParts, bytes]) -> Outcome:
        """Stages a submission, if it is new or has changed.

        Args:
            student_id: The student, who must not have been staged already.
            files: The content of at least one file, by a relative path that is safe to write.

        Returns:
            What `commit` will do with it.

        Raises:
            CourseError: If `files` has no notebook and would replace a submission.
        """
        destination = self._store.get_directory("submitted", student_id, self._lesson)
        exists, digest = destination.exists(follow_symlinks=False), _hash_contents(files)
        if exists and _has_same_files(destination, files):
            self._hashes[student_id] = digest
            return Outcome.UNCHANGED
        if exists and self._hashes.get(student_id) == digest:
            return Outcome.LOCALLY_MODIFIED
        if exists and not any(map(may_contain_notebook, files)):
            raise CourseError("it has no notebook, so the earlier submission is kept")
        self._staged[student_id] = self._directory / str(len(self._staged))
        for parts, content in files.items():
            path = self._staged[student_id].joinpath(*parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        self._hashes[student_id] = digest
        return Outcome.REPLACED if exists else Outcome.NEW

    def commit(self) -> list[str]:
        """Moves the staged submissions into `submitted/`, and what they replace into `replaced/`.

        Returns:
            The ids of the students whose earlier submission timestamp was cleared.
        """
        cleared_ids = self._clear_timestamps()
        for student_id, source in self._staged.items():
            self._archive_previous(student_id)
            destination = self._store.get_directory("submitted", student_id, self._lesson)
            destination.parent.mkdir(parents=True, exist_ok=True)
            source.move(destination)
        write_bytes_atomic(self._hashes_path, json.dumps(self._hashes, indent=1).encode())
        return cleared_ids

    def _clear_timestamps(self) -> list[str]:
        """Grading would keep the gradebook's timestamp for a submission that has none."""
        db = self._store.gradebook.db
        timestamped = db.execute(
            select(SubmittedAssignment.id, SubmittedAssignment.student_id)
            .join(Assignment)
            .where(Assignment.name == self._lesson, SubmittedAssignment.timestamp.is_not(None))
        )
        stale = {row.student_id: row.id for row in timestamped if row.student_id in self._staged}
        if rows := [{"id": key, "timestamp": None} for key in stale.values()]:
            db.execute(update(SubmittedAssignment), rows)
        db.commit()
        return sorted(stale)

    def _archive_previous(self, student_id: str) -> None:
        """Archives the graded notebook and feedback too, as they describe the previous submission."""
        steps = ("feedback", "autograded", "submitted")
        paths = {step: self._store.get_directory(step, student_id, self._lesson) for step in steps}
        if existing := [step for step in steps if paths[step].exists(follow_symlinks=False)]:
            parent = Path(self._store.directory.root, REPLACED_DIRECTORY, student_id, self._lesson)
            destination = next(path for n in count(1) if not (path := parent / str(n)).exists())
            destination.mkdir(parents=True)
            for step in existing:
                # Grading compares the new answers with these, to find superseded manual marks.
                if step == "autograded":
                    paths[step].copy(destination / step)
                    for name in RECEIPT_FILES:
                        (paths[step] / name).unlink(missing_ok=True)
                else:
                    paths[step].move(destination / step)


def _has_same_files(directory: Path, files: dict[PathParts, bytes]) -> bool:
    if not directory.is_dir(follow_symlinks=False):
        return False
    entries = [entry for entry in list_directory(directory) if entry.name not in RECEIPT_FILES]
    return {entry.parts for entry in entries} == files.keys() and all(
        not entry.unsafe_reason
        and entry.size == len(files[entry.parts])
        and entry.read() == files[entry.parts]
        for entry in entries
    )


def _hash_contents(files: dict[PathParts, bytes]) -> str:
    hashes = sorted((parts, hashlib.sha256(data).hexdigest()) for parts, data in files.items())
    return hashlib.sha256(ascii(hashes).encode()).hexdigest()
