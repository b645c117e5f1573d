"""Grouping a download's files by sender, according to each LMS's naming scheme."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto

from augcourse.archives import FileEntry, PathParts

_MOODLE_NAME = re.compile(
    r"(?P<name>[^_]+)_(?P<number>\d+)_assignsubmission_(?P<plugin>[a-z]+)_?(?P<file>.*)", re.DOTALL
)
_CANVAS_NAME = re.compile(
    r"(?P<name>.*?)(?P<late>_(?:LATE|late))?_(?P<number>[1-9]\d*)_"
    r"(?:(?:text|link)\.html|[1-9]\d*_(?P<file>.+))",
    re.DOTALL,
)
# Canvas appends a number, and later a UUID, to a file name that was uploaded before. It is safe
# to remove only from notebooks and modules: a notebook may well open "photo-1.png".
_CANVAS_SUFFIX = re.compile(r"-(?:[0-9a-f]{8}-[0-9a-f-]{27}|\d+)(?=\.(?:ipynb|py)$)")


class Lms(Enum):
    """A learning management system whose file names are recognised."""

    CANVAS = auto()
    MOODLE = auto()


@dataclass(frozen=True)
class Sender:
    """Who submitted a file, as far as its path tells.

    Attributes:
        label: Identifies the sender in messages and in `--assign`.
        name: The part of the path that may be a student's name, id or email address.
        lms: The LMS whose naming scheme the path follows, if any.
        number: Canvas's user id, or Moodle's participant number for this one assignment.
    """

    label: str
    name: str
    lms: Lms | None = None
    number: str = ""


@dataclass
class Upload:
    """What one sender submitted.

    Attributes:
        files: Pairs of a path relative to the student's directory and the file to write there.
        is_late: Whether Canvas flagged it as late.
    """

    files: list[tuple[PathParts, FileEntry]] = field(default_factory=list)
    is_late: bool = False


def group_by_sender(entries: list[FileEntry], lesson: str, depth: int) -> dict[Sender, Upload]:
    """Groups files by the sender that their paths name.

    Args:
        entries: The files of a download, each with more than `depth` path components.
        lesson: The lesson's name, which is removed from the names of senders with no LMS.
        depth: The index of the path component that names the sender.

    Returns:
        Each sender's upload. It has no files if the sender only typed text into the LMS.
    """
    uploads: dict[Sender, Upload] = defaultdict(Upload)
    for entry in entries:
        head, tail = entry.parts[depth], entry.parts[depth + 1 :]
        if match := _MOODLE_NAME.fullmatch(head):
            upload = uploads[_create_sender(match, Lms.MOODLE)]
            if match["plugin"] == "file":
                upload.files.append((tail or (match["file"] or head,), entry))
        elif not tail and (match := _match_canvas_name(head, lesson)):
            upload = uploads[_create_sender(match, Lms.CANVAS)]
            upload.is_late |= bool(match["late"])
            if match["file"]:
                upload.files.append(((match["file"],), entry))
        else:
            stem = head if tail else re.sub(r"\.ipynb.*|\.\w+$", "", head, flags=re.IGNORECASE)
            name = re.sub(rf"{re.escape(lesson)}| ?\(\d+\)$", "", stem, flags=re.IGNORECASE)
            uploads[Sender(head, name.strip(" _-."))].files.append((tail or (head,), entry))
    for sender, upload in uploads.items():
        if sender.lms is Lms.CANVAS:
            _remove_canvas_suffixes(upload)
    return dict(uploads)


def _match_canvas_name(name: str, lesson: str) -> re.Match[str] | None:
    """In "s_17_10_jax_and_pix.ipynb", 10 is the lesson's number, not Canvas's file id."""
    match = _CANVAS_NAME.fullmatch(name)
    return match if match and not name.startswith(lesson, match.end("number") + 1) else None


def _create_sender(match: re.Match[str], lms: Lms) -> Sender:
    return Sender(f"{match['name']}_{match['number']}", match["name"], lms, match["number"])


def _remove_canvas_suffixes(upload: Upload) -> None:
    """Restores each file's original name, unless two files would then share it."""
    counts = Counter(_CANVAS_SUFFIX.sub("", parts[0]) for parts, _ in upload.files)
    upload.files = [
        ((original,) if counts[original := _CANVAS_SUFFIX.sub("", parts[0])] == 1 else parts, entry)
        for parts, entry in upload.files
    ]
