"""nbgrader's `collect`, made safe for an exchange that students can write to directly.

The stock implementation follows symlinks as the instructor, so a symlink to the solutions would be
collected as the student's work. It also lets one account submit under another's name, trusts the
student's own timestamp, and aborts on a directory with a malformed name.
"""

import os
import pwd
import shutil
import stat
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from nbgrader.exchange import ExchangeError
from nbgrader.exchange.default import ExchangeCollect
from nbgrader.utils import temp_attrs

from augcourse.classroom.timestamps import (
    TIMESTAMP_FORMAT,
    InvalidTimestampError,
    parse_timestamp,
    read_timestamp,
)
from augcourse.errors import CourseError, describe_os_error
from augcourse.grading.submission import RECEIPT_FILES, SECRET_FILE, TIMESTAMP_FILE, read_receipts

# nbgrader takes the time before it copies the files, and a file server has a clock of its own.
CLOCK_TOLERANCE = timedelta(minutes=2)


class SafeExchangeCollect(ExchangeCollect):
    """Collects only regular files that belong to the submitting account, and logs what it skips."""

    def init_src(self) -> None:
        """List the inbound submissions, without those that must not be collected."""
        super().init_src()
        self.src_records: list[dict[str, Any]] = [
            record for record in self.src_records if self._should_collect(record["username"])
        ]
        self._records_by_destination = {
            self._format_destination(record["username"]): record for record in self.src_records
        }

    def copy_files(self) -> None:
        """Collect the listed submissions.

        Raises:
            ExchangeError: If a file cannot be written. The exchange keeps every submission.
        """
        try:
            with temp_attrs(self.coursedir, get_existing_timestamp=self._read_collected_time):
                super().copy_files()
        except OSError as error:
            self.fail(describe_os_error(error))

    def do_copy(self, src: str, dest: str, log: object = None) -> None:
        """Copy the regular files under `src` that belong to its owner, and write their timestamp.

        Args:
            src: The submission's directory in the exchange.
            dest: The directory to create.
            log: Unused; part of nbgrader's signature.
        """
        owner_uid = os.lstat(src).st_uid
        # Renamed when complete, because a partial copy would be taken for the whole submission.
        staging = Path(dest).with_name(f".{Path(dest).name}.partial")
        shutil.rmtree(staging, ignore_errors=True)
        # Unlike a name or a modification time, a status change time cannot be backdated.
        change_times = []
        for parent, _, names, parent_fd in os.fwalk(src):
            directory = staging / os.path.relpath(parent, src)
            directory.mkdir(parents=True, exist_ok=True)
            for name in names:
                try:
                    change_times.append(
                        _copy_regular_file(name, parent_fd, owner_uid, directory / name)
                    )
                except CourseError as error:
                    self.log.warning("Skipped %r: %s.", f"{parent}/{name}", error)
            change_times.append(os.fstat(parent_fd).st_ctime)
        submitted_at = self._records_by_destination[dest]["timestamp"]
        changed_at = _to_utc(max(change_times))
        if changed_at - submitted_at > CLOCK_TOLERANCE:
            self.log.warning(
                "%r is dated %s, but its files last changed at %s, which counts as its time. To "
                "accept the earlier time, edit its timestamp.txt.",
                dest,
                *(f"{time:%Y-%m-%d %H:%M:%S} UTC" for time in (submitted_at, changed_at)),
            )
            submitted_at = changed_at
        # A student can make it a directory.
        shutil.rmtree(staging / TIMESTAMP_FILE, ignore_errors=True)
        (staging / TIMESTAMP_FILE).write_text(submitted_at.strftime(TIMESTAMP_FORMAT))
        staging.rename(dest)

    def _read_collected_time(self, directory: str) -> datetime | None:
        """Return the time that nbgrader compares with the inbound one, to decide on replacing it."""
        record = self._records_by_destination[directory]
        with suppress(InvalidTimestampError, OSError):
            inbound, collected = Path(self.inbound_path, record["filename"]), Path(directory)
            secret = read_receipts(collected).get(SECRET_FILE)
            # It is the same submission, so the instructor's edits to its timestamp must stand.
            if secret and secret == read_receipts(inbound).get(SECRET_FILE):
                return record["timestamp"]
            return read_timestamp(collected, self.config)
        return None

    def _format_destination(self, student: str) -> str:
        layout = self.coursedir
        return layout.format_path(layout.submitted_directory, student, layout.assignment_id)

    def _should_collect(self, student: str) -> bool:
        """Protect imported work, which nbgrader would delete and the exchange has no copy of."""
        if not student:
            return False
        path = self._format_destination(student)
        if Path(path).exists() and not all(Path(path, name).exists() for name in RECEIPT_FILES):
            self.log.warning(
                "Not collected: %r did not come from the exchange. Move it to replace it.", path
            )
            return False
        return True

    def _path_to_record(self, path: str) -> dict[str, Any]:
        """Give a rejected directory an empty username, so that it cannot displace anyone's work."""
        try:
            record: dict[str, Any] = super()._path_to_record(path)
            self._validate_submission(path, record["username"])
            try:
                record["timestamp"] = parse_timestamp(
                    record["filename"].rsplit("+", 3)[2], self.config
                )
            except InvalidTimestampError:
                record["timestamp"] = _to_utc(os.lstat(path).st_ctime)
            return record
        except (CourseError, ExchangeError, ValueError, OverflowError, OSError) as error:
            self.log.warning("Not collected: %r: %s.", path, error)
            return {"username": "", "filename": "", "timestamp": datetime.min}

    def _validate_submission(self, path: str, student: str) -> None:
        info = os.lstat(path)
        if not stat.S_ISDIR(info.st_mode) or not os.access(path, os.R_OK | os.X_OK):
            raise CourseError("it is not a readable directory")
        if student.startswith("."):
            raise CourseError(f"{student!r} is not a valid student id")
        # Where student ids are not account names, the owner cannot be verified.
        with suppress(KeyError):
            if self.check_owner and info.st_uid not in (pwd.getpwnam(student).pw_uid, os.getuid()):
                raise CourseError(f"it belongs to an account other than {student}")
        if self.get_size(path) > 1000 * self.coursedir.max_dir_size:
            raise CourseError("it is larger than CourseDirectory.max_dir_size")


def _copy_regular_file(name: str, directory_fd: int, owner_uid: int, target: Path) -> float:
    """Return the file's change time. Its descriptor is checked, so that it cannot be swapped."""
    try:
        fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=directory_fd)
    except OSError as error:
        raise CourseError("it is a link, or cannot be read") from error
    with os.fdopen(fd, "rb") as source:
        info = os.fstat(fd)
        if not stat.S_ISREG(info.st_mode) or info.st_uid != owner_uid:
            raise CourseError("it is not a regular file owned by that student")
        with target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        return os.fstat(fd).st_ctime


def _to_utc(epoch_seconds: float) -> datetime:
    return datetime.fromtimestamp(epoch_seconds, UTC).replace(tzinfo=None)
