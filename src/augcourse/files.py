"""Atomic file writes."""

from contextlib import suppress
from pathlib import Path


def write_bytes_atomic(path: Path, content: bytes) -> None:
    """Write a file so that readers see either its old content or all of the new.

    Args:
        path: The file to create or replace. Missing parent directories are created.
        content: The new content.

    Raises:
        OSError: The write failed, as on a full disk. It names `path`, which is unchanged.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.partial")
    try:
        temporary_path.write_bytes(content)
        temporary_path.replace(path)
    except OSError as error:
        with suppress(OSError):
            temporary_path.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from error
