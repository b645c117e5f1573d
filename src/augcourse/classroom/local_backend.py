"""Grading in a pool of forked worker processes, which do not outlive the command."""

import logging
import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice

from augcourse.classroom.options import MAX_DEFAULT_WORKERS
from augcourse.classroom.worker import GradedSubmission, GradingJob, GradingWorker, JobResult
from augcourse.course import Course
from augcourse.errors import CourseError
from augcourse.grading.grader import GradingSettings

logger = logging.getLogger(__name__)

# Bounds the results that wait to be saved, so that memory use does not grow with the class.
MAX_PENDING_JOBS_PER_WORKER = 3

# Set in each worker process.
_worker: GradingWorker


class LocalBackend:
    """Grades submissions on this machine. Workers inherit the logging configuration."""

    def __init__(
        self, size: int | None, settings: GradingSettings, first_lesson: tuple[str, Course] | None
    ) -> None:
        """Fork the workers.

        Args:
            size: The number of workers, or None for one per core up to `MAX_DEFAULT_WORKERS`.
            settings: The settings for every submission.
            first_lesson: A lesson and its course, for which each worker starts a sandbox at once.
        """
        self._size = size or min(os.process_cpu_count() or 1, MAX_DEFAULT_WORKERS)
        # The workers are killed, so they cannot delete their own temporary files.
        self._temporary_directory = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        arguments = settings, first_lesson, self._temporary_directory.name
        self._executor = ProcessPoolExecutor(
            self._size, multiprocessing.get_context("fork"), _start_worker, arguments
        )
        # The executor forks when it receives its first task.
        self._executor.submit(int)

    def run_jobs(self, jobs: Iterable[GradingJob]) -> Iterator[JobResult]:
        """Grade submissions in parallel.

        Args:
            jobs: The jobs, which are consumed lazily.

        Yields:
            Each job with its result, in order of completion.

        Raises:
            CourseError: If a worker is killed or cannot grade on this machine.
        """
        jobs = iter(jobs)
        pending: dict[Future[GradedSubmission | None], GradingJob] = {}
        try:
            while True:
                for job in islice(jobs, MAX_PENDING_JOBS_PER_WORKER * self._size - len(pending)):
                    pending[self._executor.submit(_run_job, job)] = job
                if not pending:
                    return
                for future in wait(pending, return_when=FIRST_COMPLETED).done:
                    yield pending.pop(future), future.result()
        except BrokenProcessPool as error:
            raise CourseError(
                "A grading process was killed, perhaps for lack of memory. The marks so far are "
                "saved. Run this again to resume, with fewer --jobs if it recurs."
            ) from error

    def close(self) -> None:
        """Kill the workers. Each sandbox exits when its worker's sockets close."""
        self._executor.kill_workers()
        self._temporary_directory.cleanup()


def _start_worker(
    settings: GradingSettings, first_lesson: tuple[str, Course] | None, temporary_directory: str
) -> None:
    global _worker
    tempfile.tempdir = temporary_directory
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _worker = GradingWorker(settings)
    if first_lesson:
        try:
            _worker.get_grader(*first_lesson)
        except Exception:
            # The lesson's first job will fail in the same way, and can report it.
            logger.debug("Warming up for %s failed", first_lesson[0], exc_info=True)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_job(job: GradingJob) -> GradedSubmission | None:
    return _worker.grade(job)
