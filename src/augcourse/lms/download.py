"""Listing the files of a download of submissions, without reading them."""

import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from augcourse import archives
from augcourse.archives import FileEntry, PathParts, UnsafeReason, open_zip
from augcourse.grading.submission import is_ignored_name
from augcourse.lms import limits


@contextmanager
def open_download(path: Path) -> Iterator[list[FileEntry]]:
    """Opens a download of submissions.

    Args:
        path: A directory, a zip or a single file.

    Yields:
        Its files. In a directory or zip, hidden files and operating system metadata are omitted,
        unless their path escapes the archive.

    Raises:
        CourseError: If it exceeds the download limits, or is a zip that is damaged or unsafe.
    """
    if path.is_dir():
        yield list_directory(path)
    elif path.suffix.lower() == ".zip" or zipfile.is_zipfile(path):
        with open_zip(path, limits.MAX_DOWNLOAD_FILES, limits.MAX_DOWNLOAD_MEGABYTES) as entries:
            yield [
                entry
                for entry in entries
                if entry.unsafe_reason is UnsafeReason.ESCAPES
                or not any(map(_is_ignored, entry.parts))
            ]
    else:
        yield [FileEntry((path.name,), path.stat().st_size, path.read_bytes)]


def list_directory(directory: Path) -> list[FileEntry]:
    """Lists files recursively, without following symbolic links.

    Args:
        directory: The root, to which the entries' paths are relative.

    Returns:
        The files, sorted by path, without hidden files and operating system metadata. Anything
        but a regular file has the reason `UnsafeReason.LINK`.

    Raises:
        LimitExceededError: If the files exceed the download limits.
        OSError: If a directory cannot be listed.
    """
    entries, total_size = list[FileEntry](), 0
    for parent, subdirectories, names in directory.walk(on_error=_raise_error):
        subdirectories[:] = [name for name in subdirectories if not _is_ignored(name)]
        names = [name for name in names if not _is_ignored(name)]
        file_count = len(entries) + len(names) + len(subdirectories)
        archives.require_file_count_within(directory, file_count, limits.MAX_DOWNLOAD_FILES)
        parts = parent.relative_to(directory).parts
        for name in names:
            status = (path := parent / name).lstat()
            reason = None if stat.S_ISREG(status.st_mode) else UnsafeReason.LINK
            entries.append(FileEntry((*parts, name), status.st_size, path.read_bytes, reason))
            total_size += status.st_size
        archives.require_size_within(directory, total_size, limits.MAX_DOWNLOAD_MEGABYTES)
    return sorted(entries, key=lambda entry: entry.parts)


def may_contain_notebook(parts: PathParts) -> bool:
    """Returns whether the last of `parts` is the name of a notebook or a zip."""
    return ".ipynb" in parts[-1].lower() or parts[-1].lower().endswith(".zip")


def _is_ignored(name: str) -> bool:
    return is_ignored_name(name) or name.lower() in ("thumbs.db", "desktop.ini")


def _raise_error(error: OSError) -> NoReturn:
    """By default `Path.walk` skips an unreadable directory, which would lose a submission."""
    raise error
