"""Reading untrusted zip files, including xlsx, with bounded memory."""

import io
import logging
import lzma
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path

from augcourse.errors import CourseError

logger = logging.getLogger(__name__)

MAX_NAME_BYTES = 255
MAX_PATH_CHARACTERS = 1_000
MAX_CENTRAL_DIRECTORY_MEGABYTES = 10
# The ratio is limited only for an archive that unpacks to more than RATIO_EXEMPT_MEGABYTES.
MAX_COMPRESSION_RATIO = 100
RATIO_EXEMPT_MEGABYTES = 100
SUPPORTED_COMPRESSION = (
    zipfile.ZIP_STORED,
    zipfile.ZIP_DEFLATED,
    zipfile.ZIP_BZIP2,
    zipfile.ZIP_LZMA,
)
# What zipfile raises for a damaged or encrypted archive or entry.
_ZIPFILE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    ValueError,
    OSError,
)

type PathParts = tuple[str, ...]


class DamagedArchiveError(CourseError):
    """The input is not a valid zip, or one of its entries cannot be decoded."""


class LimitExceededError(CourseError):
    """The input exceeds a limit on its file count, size or compression ratio."""


class UnsafeReason(StrEnum):
    """Why an entry must not be extracted. Each value is a clause for an error message."""

    ESCAPES = "its path leads outside its directory"
    LINK = "it is a link or a device, not a regular file"
    NAME_TOO_LONG = "its name is too long"
    ENCRYPTED = "it is encrypted"
    UNSUPPORTED_COMPRESSION = "it uses an unsupported compression method"


@dataclass(frozen=True)
class FileEntry:
    """A file whose content has not been read yet.

    Attributes:
        parts: The components of its relative path: at least one, and none empty or ".". They
            include ".." only if `unsafe_reason` is `ESCAPES`.
        size: Its uncompressed size in bytes.
        read: Returns its content. For a zip entry this works only while the archive is open,
            returns at most `size` bytes, and raises `DamagedArchiveError` if the entry is damaged,
            encrypted or uses unsupported compression.
        unsafe_reason: The first `UnsafeReason` that applies, in definition order, or None.
    """

    parts: PathParts
    size: int
    read: Callable[[], bytes]
    unsafe_reason: UnsafeReason | None = None

    @property
    def name(self) -> str:
        """The relative path, with "/" as the separator."""
        return "/".join(self.parts)


@contextmanager
def open_zip(
    path: Path, max_files: int, max_megabytes: int | None = None
) -> Iterator[list[FileEntry]]:
    """Opens a zip without decompressing anything.

    Args:
        path: The zip.
        max_files: The maximum number of entries, directories included.
        max_megabytes: The maximum total uncompressed size. If it is given, this or any
            zipfile-based reader can safely decompress the whole archive. If it is None, the caller
            must check each entry's `size` before reading it.

    Yields:
        An entry for each file, in archive order.

    Raises:
        DamagedArchiveError: If `path` is not a valid zip.
        LimitExceededError: If it has over `max_files` entries or an oversized central directory,
            or, with `max_megabytes`, if its total size or compression ratio is too large.
        CourseError: With `max_megabytes`, if any entry uses an unsupported compression method.
        OSError: If `path` cannot be opened.
    """
    with _BoundedReader(io.FileIO(path)) as file:
        with _convert_errors(f"{path} is damaged, truncated or not a zip."):
            zip_file = zipfile.ZipFile(file)
        with zip_file:
            require_file_count_within(path, len(zip_file.infolist()), max_files)
            if max_megabytes is not None:
                _require_safe_to_unpack(path, zip_file.infolist(), max_megabytes)
            yield list(_iterate_entries(zip_file))


def require_file_count_within(source: Path, file_count: int, max_files: int) -> None:
    """Raises `LimitExceededError`, naming `source`, if `file_count` exceeds `max_files`."""
    if file_count > max_files:
        raise LimitExceededError(f"{source} has over {max_files:,} files. Nothing was changed.")


def require_size_within(source: Path, size: int, max_megabytes: int) -> None:
    """Raises `LimitExceededError`, naming `source`, if `size` bytes exceeds `max_megabytes`."""
    if size > max_megabytes * 1e6:
        raise LimitExceededError(f"{source} holds over {max_megabytes:,} MB. Nothing was changed.")


class _BoundedReader(io.BufferedReader):
    """zipfile reads the central directory in one call, and is slow to parse a huge one."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > MAX_CENTRAL_DIRECTORY_MEGABYTES * 1e6:
            raise LimitExceededError(f"{self.name} has too many files. Nothing was changed.")
        return super().read(size)


@contextmanager
def _convert_errors(message: str) -> Iterator[None]:
    try:
        yield
    except _ZIPFILE_ERRORS:
        logger.debug("zipfile rejected the input", exc_info=True)
        raise DamagedArchiveError(message) from None


def _require_safe_to_unpack(path: Path, members: list[zipfile.ZipInfo], max_megabytes: int) -> None:
    """The declared sizes can be trusted, because zipfile stops each entry at its declared size."""
    size = sum(member.file_size for member in members)
    require_size_within(path, size, max_megabytes)
    if size > max(RATIO_EXEMPT_MEGABYTES * 1e6, MAX_COMPRESSION_RATIO * path.stat().st_size):
        raise LimitExceededError(
            f"{path} would unpack to over {MAX_COMPRESSION_RATIO} times its size. "
            "Nothing was changed."
        )
    if any(member.compress_type not in SUPPORTED_COMPRESSION for member in members):
        raise CourseError(f"{path} uses unsupported compression. Unzip it first.")


def _iterate_entries(zip_file: zipfile.ZipFile) -> Iterator[FileEntry]:
    for member in zip_file.infolist():
        path = member.filename.replace("\\", "/")
        parts = tuple(part for part in path.split("/") if part not in ("", "."))
        if parts and not path.endswith("/"):
            read = partial(_read_member, zip_file, member)
            yield FileEntry(parts, member.file_size, read, _find_unsafe_reason(member, path))


def _read_member(zip_file: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type not in SUPPORTED_COMPRESSION:
        raise DamagedArchiveError(UnsafeReason.UNSUPPORTED_COMPRESSION)
    # In one call, zipfile would inflate all the data before truncating it to the declared size.
    with _convert_errors("it is damaged or encrypted"), zip_file.open(member) as file:
        return b"".join(iter(partial(file.read, 2**20), b""))


def _find_unsafe_reason(member: zipfile.ZipInfo, path: str) -> UnsafeReason | None:
    parts = path.split("/")
    if ".." in parts or re.match("/|[A-Za-z]:/", path):
        return UnsafeReason.ESCAPES
    if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
        return UnsafeReason.LINK
    if len(path) > MAX_PATH_CHARACTERS or any(len(p.encode()) > MAX_NAME_BYTES for p in parts):
        return UnsafeReason.NAME_TOO_LONG
    if member.flag_bits & 1:
        return UnsafeReason.ENCRYPTED
    if member.compress_type not in SUPPORTED_COMPRESSION:
        return UnsafeReason.UNSUPPORTED_COMPRESSION
    return None
