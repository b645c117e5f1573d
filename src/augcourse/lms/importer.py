"""`augcourse class import`: importing each file of a download, or reporting why it was not."""

import logging
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from augcourse.archives import DamagedArchiveError, FileEntry, PathParts, UnsafeReason
from augcourse.classroom.directory import REPLACED_DIRECTORY
from augcourse.classroom.store import Store
from augcourse.errors import CourseError
from augcourse.grading.submission import RECEIPT_FILES, is_ignored_name
from augcourse.limits import MAX_FILES, MAX_NOTEBOOK_MEGABYTES
from augcourse.lms.download import may_contain_notebook
from augcourse.lms.enrolment import load_students
from augcourse.lms.limits import MAX_SUBMISSION_MEGABYTES
from augcourse.lms.matching import StudentMatcher, Worksheet
from augcourse.lms.senders import Lms, Sender, Upload, group_by_sender
from augcourse.lms.staging import Outcome, StagingArea
from augcourse.text import pluralize

logger = logging.getLogger(__name__)

# Zipping or unzipping a download often nests it in a directory or two.
MAX_WRAPPER_DEPTH = 3

type EntriesByPath = dict[PathParts, FileEntry]


@dataclass
class ImportResult:
    """What an import did.

    Attributes:
        lesson: The lesson's name.
        outcomes: The outcome of each accepted submission, by student id.
        late_ids: The students whose accepted submission Canvas flagged as late.
        timestamp_cleared_ids: The students whose earlier submission timestamp was cleared.
        unmatched: The reason for each sender that was matched to no student.
        rejected: A message for each submission that was matched but not accepted.
        skipped_files: A message for each file that was omitted.
    """

    lesson: str
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    late_ids: list[str] = field(default_factory=list)
    timestamp_cleared_ids: list[str] = field(default_factory=list)
    unmatched: dict[Sender, str] = field(default_factory=dict)
    rejected: list[str] = field(default_factory=list)
    skipped_files: list[str] = field(default_factory=list)

    def format_summary(self) -> Iterator[str]:
        """Yields the lines of a summary, with advice on what to do next."""
        new, replaced, modified = (
            [student_id for student_id, actual in self.outcomes.items() if actual is outcome]
            for outcome in (Outcome.NEW, Outcome.REPLACED, Outcome.LOCALLY_MODIFIED)
        )
        failures = [f"{sender.label}: {reason}" for sender, reason in self.unmatched.items()]
        failures += self.rejected
        yield (
            f"{self.lesson}: {pluralize(len(self.outcomes), 'submission')}, {len(new):,} new, "
            f"{len(replaced):,} changed, {len(self.outcomes) - len(new + replaced):,} unchanged. "
            f"{len(failures):,} not imported."
        )
        for text, student_ids in {
            f"The earlier submission is kept in {REPLACED_DIRECTORY}/ for": replaced,
            "The timestamp, and so any late penalty, is cleared for": self.timestamp_cleared_ids,
            "Modified in submitted/ since these same files were imported, so kept": modified,
            "Late according to Canvas, which gives no time, so no penalty is applied": self.late_ids,
        }.items():
            if student_ids:
                yield f"  {text}: {', '.join(sorted(student_ids))}."
        for title, messages in (("Skipped files", self.skipped_files), ("Not imported", failures)):
            if messages:
                yield f"  {title}:"
                yield from (f"    {message}" for message in sorted(messages))
        if self.unmatched:
            example = shlex.quote(f"{min(sender.label for sender in self.unmatched)}=STUDENT_ID")
            yield f"To assign one to a student, import again with --assign {example}"
            yield "To add a student who is missing, use `augcourse class roster`."
        if any(sender.lms is Lms.MOODLE for sender in self.unmatched):
            yield "If students share a name, pass this assignment's worksheet as --worksheet FILE."
        if new or replaced:
            yield f"To grade them: augcourse class grade {self.lesson}"


def import_submissions(
    store: Store,
    lesson: str,
    entries: list[FileEntry],
    worksheet: Worksheet,
    overrides: Mapping[str, str],
) -> ImportResult:
    """Copies each student's files into `submitted/<student>/<lesson>/`.

    A submission that is unmatched or invalid is reported, and does not stop the others.

    Args:
        store: The class, whose lock the caller must hold.
        lesson: The lesson's name.
        entries: The files of an open download.
        worksheet: Moodle's grading worksheet, or an empty mapping.
        overrides: Student ids by sender label, from `--assign`.

    Returns:
        What was imported and what was not.

    Raises:
        CourseError: If the class has no students, its disk has too little space, or `overrides`
            names an unknown sender or student. Nothing is changed.
    """
    known = load_students(store.gradebook, store.list_submitters(lesson))
    # nbgrader allows any id, but here it must be a safe directory name.
    students = [s for s in known.values() if "/" not in s.id and s.id.strip(".")]
    if not students:
        raise CourseError("The class has no students yet. Run `augcourse class roster FILE` first.")
    if sum(entry.size for entry in entries) > shutil.disk_usage(store.directory.root).free:
        raise CourseError("The class directory's disk has too little space. Nothing was changed.")
    matcher, result = StudentMatcher(students, worksheet, overrides), ImportResult(lesson)
    escapes = UnsafeReason.ESCAPES
    result.skipped_files = [f"{e.name}: {escapes}" for e in entries if e.unsafe_reason is escapes]
    uploads = _find_uploads([e for e in entries if e.unsafe_reason is not escapes], lesson, matcher)
    if unknown := overrides.keys() - {sender.label for sender in uploads}:
        raise CourseError(f"--assign: nothing in the download is called {min(unknown)}.")
    matched, result.unmatched = matcher.match_senders(uploads)

    other_lessons = set(store.list_lessons()) - {lesson}
    with tempfile.TemporaryDirectory(prefix=".import-", dir=store.directory.root) as directory:
        staging = StagingArea(store, lesson, Path(directory))
        for student_id, senders in matched.items():
            uploaded = [file for sender in senders for file in uploads[sender].files]
            try:
                files = _select_lesson_files(uploaded, lesson, other_lessons)
                files = _validate_files(files, result.skipped_files)
                if not any(sender.label in overrides for sender in senders):
                    _require_lesson_name(files, lesson, other_lessons)
                contents = {parts: _read_entry(entry) for parts, entry in files.items()}
                result.outcomes[student_id] = staging.stage(student_id, contents)
                if any(uploads[sender].is_late for sender in senders):
                    result.late_ids.append(student_id)
            except CourseError as error:
                result.rejected.append(f"{senders[0].label} ({student_id}): {error}")
        result.timestamp_cleared_ids = staging.commit()
    return result


def _find_uploads(
    entries: list[FileEntry], lesson: str, matcher: StudentMatcher
) -> dict[Sender, Upload]:
    """Groups `entries` at the first depth where any sender is recognised."""
    for depth in range(MAX_WRAPPER_DEPTH + 1):
        uploads = group_by_sender(entries, lesson, depth)
        if any(sender.lms or matcher.find_candidates(sender) for sender in uploads):
            return uploads
        if len(uploads) != 1 or any(len(entry.parts) == depth + 1 for entry in entries):
            break
    # A single directory may be an unknown student's, unless it contains several senders.
    return uploads if len(uploads) > 1 else group_by_sender(entries, lesson, 0)


def _select_lesson_files(
    uploaded: list[tuple[PathParts, FileEntry]], lesson: str, other_lessons: set[str]
) -> EntriesByPath:
    """A student's directory may have a subdirectory per lesson, as in nbgrader's own layout."""
    files: EntriesByPath = {}
    for parts, entry in uploaded:
        if parts[1:] and parts[0] in other_lessons:
            continue
        path = parts[1:] if parts[1:] and parts[0] == lesson else parts
        if files.setdefault(path, entry) is not entry:
            raise CourseError(f"two files are called {'/'.join(path)}. Unzip it, and keep one")
    return files


def _validate_files(files: EntriesByPath, skipped_files: list[str]) -> EntriesByPath:
    """Returns the files to import, and appends to `skipped_files` for each of the others."""
    accepted = {}
    for parts, entry in files.items():
        reason: str | None = entry.unsafe_reason
        if entry.size > MAX_NOTEBOOK_MEGABYTES * 1e6:
            reason = f"it is over {MAX_NOTEBOOK_MEGABYTES} MB"
        # Removing an LMS's prefix can leave any name, including "..".
        if parts[0].casefold() in RECEIPT_FILES or parts[0] == ".." or is_ignored_name(parts[0]):
            reason = "that name is not allowed in a submission"
        elif reason and may_contain_notebook(parts):
            # The remaining files could include a blank copy, which would score 0.
            raise CourseError(f"{entry.name}: {reason}. Ask for the notebook again")
        if reason:
            skipped_files.append(f"{entry.name}: {reason}")
        else:
            accepted[parts] = entry
    if not accepted:
        raise CourseError("it has no file for this lesson. Ask for the notebook")
    if len(accepted) > MAX_FILES:
        raise CourseError(f"it has over {MAX_FILES:,} files. Ask for just the notebook")
    if sum(entry.size for entry in accepted.values()) > MAX_SUBMISSION_MEGABYTES * 1e6:
        raise CourseError(f"it is over {MAX_SUBMISSION_MEGABYTES} MB. Ask for just the notebook")
    directories = {parts[:end] for parts in accepted for end in range(1, len(parts))}
    if both := accepted.keys() & directories:
        raise CourseError(f"{'/'.join(min(both))} is both a file and a directory. Ask for it again")
    return accepted


def _require_lesson_name(files: EntriesByPath, lesson: str, other_lessons: set[str]) -> None:
    """Importing another lesson's download must not replace the whole class's submissions."""
    named_lessons = [
        next((name for name in (lesson, *other_lessons) if name in parts[-1]), lesson)
        for parts in files
        if parts[-1].endswith(".ipynb")
    ]
    if named_lessons and lesson not in named_lessons:
        raise CourseError(f"its notebook is named for {named_lessons[0]}. --assign overrides this")


def _read_entry(entry: FileEntry) -> bytes:
    try:
        return entry.read()
    except DamagedArchiveError, OSError:
        logger.debug("Could not read %r", entry.name, exc_info=True)
        raise CourseError(f"{entry.name} is damaged or unreadable. Download it again") from None
