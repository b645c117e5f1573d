"""What the commands that run in a class directory share."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from augcourse.cli.diagnostics import replace_unprintable
from augcourse.errors import CourseError

if TYPE_CHECKING:
    from augcourse.classroom.store import Store


class ClassCommand(click.Command):
    """A command that requires a POSIX system and a class directory."""

    def invoke(self, context: click.Context) -> Any:
        """Run the command, with unprintable characters replaced in any `CourseError`."""
        if os.name != "posix":
            raise CourseError("Running a class needs Linux. On Windows, run it in WSL 2.")
        from augcourse.classroom.directory import find_class_directory

        find_class_directory()
        try:
            return super().invoke(context)
        except CourseError as error:
            raise CourseError(replace_unprintable(str(error), keep="\n")) from error


def print_lines(lines: Iterable[str]) -> None:
    """Print each of `lines` to stdout, with unprintable characters replaced."""
    for line in lines:
        click.echo(replace_unprintable(line))


@contextmanager
def open_locked_store(read_only: bool = False) -> Iterator[Store]:
    """Lock the class in the working directory, and yield its store.

    Args:
        read_only: As for `lock_class_directory`.

    Raises:
        CourseError: If the class is already locked or cannot be opened.
    """
    from augcourse.classroom.directory import find_class_directory, lock_class_directory
    from augcourse.classroom.lazy_store import open_store_lazily

    with lock_class_directory(find_class_directory(), read_only), open_store_lazily() as store:
        yield store
