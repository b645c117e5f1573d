"""Grading one lesson's submissions in a sandbox that has passed a self-test."""

import hashlib
import importlib.metadata
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from augcourse.checking.registry import load_exercises
from augcourse.course import INSTALLED_COURSE, PACKAGE_DIRECTORY, Course
from augcourse.execution.errors import format_error
from augcourse.grading.executor import ExecutionResults, SessionFactory, execute_notebook
from augcourse.grading.self_test import build_self_test
from augcourse.grading.session import Judge, ShellSession, start_sandbox_session
from augcourse.limits import CELL_TIMEOUT_SECONDS
from augcourse.notebooks.io import read_notebook
from augcourse.notebooks.repair import Cell, repair_notebook
from augcourse.sandbox.client import Isolation, SandboxClient
from augcourse.sandbox.errors import SandboxError, SessionTerminatedError

logger = logging.getLogger(__name__)

# An upgrade of any of these can change a verdict.
_GRADING_LIBRARIES = ("dm-pix", "grain", "jax", "numpy", "pillow", "scikit-learn", "scipy")


@dataclass(frozen=True)
class GradingSettings:
    """The settings that every submission in a run shares.

    Attributes:
        seed: The class's secret seed.
        timeout_seconds: The limit for one cell or one check.
        isolation: How submissions are isolated.
    """

    seed: str
    timeout_seconds: float
    isolation: Isolation


class LessonGrader:
    """Grades submissions of one lesson, one at a time. Close it to end its fork server.

    Args:
        lesson: The lesson's name.
        course: The course that contains it.
        settings: The run's settings.

    Raises:
        SandboxError: The sandbox does not start, or the lesson's own solution fails in it.
    """

    def __init__(self, lesson: str, course: Course, settings: GradingSettings) -> None:
        self.lesson, self._settings = lesson, settings
        self._judge = Judge(load_exercises(lesson, course), settings.seed)
        paths = course.get_solved_path(lesson), course.get_blank_path(lesson)
        cells = repair_notebook(*map(read_notebook, paths)).cells
        setup_code = "\n".join(cell.source for cell in cells if cell.role == "setup")
        self._client = SandboxClient(setup_code, settings.isolation)
        self._get_library_error = cache(self._run_self_test)
        results = self._execute_cells(cells, self._start_solution_session, CELL_TIMEOUT_SECONDS)
        if failed := results.failing or results.unjudged:
            self.close()
            name = min(failed)
            cause = results.unjudged.get(name) or " ".join(results.verdicts[name].paragraphs)
            raise SandboxError(
                f"The solution of {name} does not pass on this machine, so no student's answer "
                f"was judged. {cause}"
            )

    def grade_notebook(
        self, cells: Sequence[Cell], side_files: Mapping[str, bytes]
    ) -> ExecutionResults:
        """Grade one submission.

        Args:
            cells: Its repaired notebook.
            side_files: The files beside that, by relative path.

        Returns:
            Its results. An answer that depends on a broken library is unjudged.

        Raises:
            SandboxError: The sandbox stopped working.
        """
        plots = any("matplotlib" in cell.source for cell in cells if cell.kind == "code")
        start_session = partial(start_sandbox_session, self._client, self._judge, side_files, plots)
        results = self._execute_cells(cells, start_session, self._settings.timeout_seconds)
        for name, packages in results.suspect_packages.items():
            for package in sorted(packages):
                if error := self._get_library_error(package):
                    cause = f"it uses {package}, which does not run in this machine's sandbox"
                    results.unjudged[name] = f"{cause}: {error}"
                    results.retry_next_run = True
        return results

    def close(self) -> None:
        """End the fork server."""
        self._client.close()

    @contextmanager
    def _start_solution_session(self) -> Iterator[ShellSession]:
        with start_sandbox_session(self._client, self._judge, {}) as session:
            self._client.compilation_cache.start_recording(session.connection)
            yield session
            # If the solution ended its shell, its verdicts say why.
            with suppress(SessionTerminatedError):
                self._client.compilation_cache.save_recording(session.connection)

    def _run_self_test(self, package: str) -> str | None:
        """Return the error from using `package` with no student's code before it, if any."""
        if not (code := build_self_test(package)):
            return None
        logger.debug("Testing %s in the sandbox", package)
        with start_sandbox_session(self._client, self._judge, {}) as session:
            try:
                failures = session.run_cell(code, CELL_TIMEOUT_SECONDS).failures
            except SessionTerminatedError as error:
                return f"it {error}"
        return format_error(failures[0][1]) if failures else None

    def _execute_cells(
        self, cells: Sequence[Cell], start_session: SessionFactory, timeout_seconds: float
    ) -> ExecutionResults:
        names, known = [cell.name for cell in cells if cell.role == "check"], self._judge.exercises
        exercises = {name: known[name] for name in names if name in known}
        results = execute_notebook(cells, exercises, start_session, timeout_seconds)
        cause = "this version of augcourse has no check of that name"
        results.unjudged |= {name: cause for name in names if name not in known}
        return results


@cache
def hash_checks(checks_path: Path, released_path: Path, seed: str, timeout_seconds: float) -> bytes:
    """Hash everything that a mark depends on, besides the submission.

    Args:
        checks_path: The lesson's checks module.
        released_path: The blank notebook that students were given.
        seed: The class's seed.
        timeout_seconds: The limit for one cell.

    Returns:
        A SHA-256 digest of those, and of the installed code, data and library versions.
    """
    digest = hashlib.sha256(f"{seed} {timeout_seconds:g}".encode() + _hash_installation())
    for path in (checks_path, released_path):
        digest.update(path.read_bytes())
    return digest.digest()


@cache
def _hash_installation() -> bytes:
    """Cover the whole package, since a list of the modules that affect marks would fall behind."""
    paths = [*PACKAGE_DIRECTORY.glob("*.py")]
    for directory in (*PACKAGE_DIRECTORY.glob("[a-z]*/"), INSTALLED_COURSE.root / "data"):
        paths += [p for p in directory.rglob("*.*") if p.suffix != ".pyc" and p.is_file()]
    digest = hashlib.sha256(ascii([*map(importlib.metadata.version, _GRADING_LIBRARIES)]).encode())
    for path in sorted(paths):
        digest.update(path.read_bytes())
    return digest.digest()
