"""How notices, log records and errors reach the terminal, with and without `--verbose`.

They can contain students' file names, and so terminal escape sequences.
"""

import errno
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from augcourse.errors import CourseError, describe_os_error

logger = logging.getLogger("augcourse")

DEFAULT_FORMAT = "%(levelname)s: %(message)s"
VERBOSE_FORMAT = "%(asctime)s %(levelname)s %(name)s[%(process)d]: %(message)s"
DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
ERASE_LINE = "\r\x1b[K"


def replace_unprintable(text: str, keep: str = "") -> str:
    """Return `text` with "?" for each unprintable character that is not in `keep`."""
    return "".join(char if char.isprintable() or char in keep else "?" for char in text)


def print_notice(text: str) -> None:
    """Print `text` safely to stderr, in place of any progress bar on the current line."""
    click.echo(ERASE_LINE * sys.stderr.isatty() + replace_unprintable(text, keep="\n"), err=True)


class _TerminalHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            print_notice(self.format(record))
        except Exception:
            self.handleError(record)


@contextmanager
def log_to_stderr(verbose: bool) -> Iterator[None]:
    """Print the `augcourse` logger's records, in this process and in those that it forks.

    Args:
        verbose: Whether to print from DEBUG upwards, with times and process ids, or from WARNING.
    """
    handler, previous_level = _TerminalHandler(), logger.level
    handler.setFormatter(logging.Formatter(VERBOSE_FORMAT if verbose else DEFAULT_FORMAT))
    logger.setLevel(logging.DEBUG if verbose else logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)


@contextmanager
def convert_user_errors() -> Iterator[None]:
    """Turn an error that the user can correct into a message, and log its traceback at DEBUG.

    Raises:
        click.ClickException: For a `CourseError`, or an `OSError` about a file or a disk.
    """
    try:
        yield
    except (CourseError, OSError) as error:
        if isinstance(error, OSError) and not (error.filename or error.errno in DISK_ERRORS):
            raise
        logger.debug("The command failed", exc_info=True)
        message = describe_os_error(error) if isinstance(error, OSError) else error
        raise click.ClickException(str(message)) from error
