"""Grading in Slurm job arrays. Each task writes result files, which the submitting process saves.

Job state comes from `squeue` only, since many clusters have no `sacct`. A submission that has no
result when its task leaves the queue goes into the next array.
"""

import hashlib
import logging
import math
import pickle
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from augcourse.classroom.options import MAX_DEFAULT_WORKERS, SlurmResources
from augcourse.classroom.worker import GradingJob, GradingWorker, JobResult, is_up_to_date
from augcourse.errors import CourseError
from augcourse.files import write_bytes_atomic
from augcourse.grading.grader import GradingSettings
from augcourse.text import pluralize

logger = logging.getLogger(__name__)

WORK_DIRECTORY = ".augcourse-slurm"
# Where a task writes the message of a `CourseError`.
ERROR_FILE = "refusal"
REQUIRED_COMMANDS = ("sbatch", "srun", "squeue", "scancel", "scontrol")
# Starting a task costs as much as grading several submissions.
TARGET_CHUNK_SIZE = 5
MAX_ARRAYS_WITHOUT_PROGRESS = 3
RESULT_POLL_SECONDS = 0.25
# The interval between `squeue` calls backs off, to spare a shared controller.
MIN_QUEUE_POLL_SECONDS = 1.0
MAX_QUEUE_POLL_SECONDS = 15.0
CONTROLLER_TIMEOUT_SECONDS = 600
# A node's new files can be slow to appear here. A result that takes longer is just recomputed.
FILESYSTEM_LAG_SECONDS = 3

# One task's jobs, each with its index in the array.
Chunk = Sequence[tuple[int, GradingJob]]


class SlurmBackend:
    """Grades submissions on a cluster's compute nodes."""

    def __init__(
        self,
        size: int | None,
        settings: GradingSettings,
        resources: SlurmResources,
        class_directory: Path,
        notify: Callable[[str], None],
    ) -> None:
        """Check for Slurm, and clean up after any earlier run that was killed.

        Args:
            size: The maximum number of tasks in an array, or None for `MAX_DEFAULT_WORKERS`. It is
                capped at the cluster's `MaxArraySize`.
            settings: The settings for every submission.
            resources: What each task requests.
            class_directory: The class directory, which the nodes must see at the same path.
            notify: Called with each status message.

        Raises:
            CourseError: If a Slurm command is missing, or `scontrol` fails.
        """
        if missing := [command for command in REQUIRED_COMMANDS if not shutil.which(command)]:
            raise CourseError(f"--slurm needs Slurm's {missing[0]}, which is not on the PATH.")
        size = size or MAX_DEFAULT_WORKERS
        limit = re.search(r"MaxArraySize\s*=\s*(\d+)", _run_command("scontrol", "show", "config"))
        self._size = max(1, min(size, int(limit[1]))) if limit else size
        self._settings, self._resources, self._notify = settings, resources, notify
        self._job_name = f"augcourse-{hashlib.sha256(bytes(class_directory)).hexdigest()[:10]}"
        self._work_directory = class_directory / WORK_DIRECTORY
        self.close()
        shutil.rmtree(self._work_directory, ignore_errors=True)

    def run_jobs(self, jobs: Iterable[GradingJob]) -> Iterator[JobResult]:
        """Grade submissions in a job array, resubmitting those whose task ends early.

        Args:
            jobs: The jobs. Those that are up to date are not sent to Slurm.

        Yields:
            Each job with its result, in order of arrival.

        Raises:
            CourseError: If Slurm rejects the array or stops responding, if a node cannot grade, or
                if `MAX_ARRAYS_WITHOUT_PROGRESS` consecutive arrays produce no result.
        """
        pending = []
        for job in jobs:
            if is_up_to_date(job, self._settings):
                yield job, None
            else:
                pending.append(job)
        failure_count = 0
        while pending:
            self._work_directory.mkdir(mode=0o700, exist_ok=True)
            directory = Path(tempfile.mkdtemp(dir=self._work_directory))
            chunks = _split_indices(len(pending), self._size)
            self._submit_array(directory, [[(i, pending[i]) for i in chunk] for chunk in chunks])
            remaining = dict(enumerate(pending))
            yield from self._poll_results(directory, remaining)
            if not remaining:
                break
            failure_count = failure_count + 1 if len(remaining) == len(pending) else 0
            _require_progress(directory, list(remaining.values()), failure_count)
            self._notify(
                f"A job ended early. Resubmitting {pluralize(len(remaining), 'submission')}."
            )
            # The submission that a task was grading may have ended it, so it goes last next time.
            suspects = {next((i for i in chunk if i in remaining), None) for chunk in chunks}
            pending = [remaining[i] for i in sorted(remaining, key=suspects.__contains__)]
        shutil.rmtree(self._work_directory, ignore_errors=True)

    def close(self) -> None:
        """Cancel this class's Slurm jobs."""
        subprocess.run(["scancel", "--me", "--name", self._job_name], capture_output=True)

    def _submit_array(self, directory: Path, chunks: Sequence[Chunk]) -> None:
        import submitit

        executor = submitit.SlurmExecutor(directory / "logs")
        executor.update_parameters(
            job_name=self._job_name,
            account=self._resources.account,
            partition=self._resources.partition,
            time=self._resources.time_minutes,
            mem=f"{self._resources.memory_gigabytes}G",
            cpus_per_task=1,
            array_parallelism=len(chunks),
            stderr_to_stdout=True,
            use_srun=False,
            wckey=None,
            additional_parameters={"no-requeue": True},
        )
        try:
            # The instructor's terminal may be inside a job, whose settings the tasks would inherit.
            with submitit.helpers.clean_env(), executor.batch():
                tasks = [executor.submit(_run_task, directory, self._settings, c) for c in chunks]
        except submitit.core.utils.FailedJobError as error:
            raise CourseError(f"Slurm rejected the jobs. {str(error).strip()}") from error
        array_id = tasks[0].job_id.partition("_")[0]
        self._notify(f"Slurm has {pluralize(len(tasks), 'job')}, in array {array_id}.")

    def _poll_results(
        self, directory: Path, remaining: dict[int, GradingJob]
    ) -> Iterator[JobResult]:
        """Yield and remove each job of `remaining` as its result arrives, until the queue empties."""
        last_reply_time, interval = time.monotonic(), MIN_QUEUE_POLL_SECONDS
        next_query_time, deadline = last_reply_time + interval, math.inf
        while remaining:
            now = time.monotonic()
            for path in sorted(directory.glob("*.result")):
                # Unpickling is safe: only this account can write here, and no submission can.
                yield remaining.pop(int(path.stem)), pickle.loads(path.read_bytes())
                path.unlink()
            if now > deadline:
                return
            time.sleep(RESULT_POLL_SECONDS)
            if now < next_query_time or deadline < math.inf:
                continue
            try:
                if not _run_command(
                    "squeue", "--me", "--all", "--noheader", "--name", self._job_name
                ):
                    deadline = now + FILESYSTEM_LAG_SECONDS
                last_reply_time = now
            except CourseError:
                if now > last_reply_time + CONTROLLER_TIMEOUT_SECONDS:
                    raise
                logger.debug("Retrying squeue", exc_info=True)
            interval = min(interval * 1.2, MAX_QUEUE_POLL_SECONDS)
            next_query_time = now + interval


def _require_progress(directory: Path, remaining: Sequence[GradingJob], failure_count: int) -> None:
    """Raise `CourseError` if, after `failure_count` arrays with no result, a retry cannot help."""
    if failure_count and (path := directory / ERROR_FILE).exists():
        raise CourseError(f"On the compute node: {path.read_text(encoding='utf-8')}")
    if failure_count >= MAX_ARRAYS_WITHOUT_PROGRESS:
        names = ", ".join(f"{job.student}/{job.lesson}" for job in remaining[:5])
        raise CourseError(
            f"Jobs ended {failure_count} times in a row with nothing graded, leaving "
            f"{pluralize(len(remaining), 'submission')} ({names}). The marks so far are saved. "
            "The nodes must see this directory and this Python, and may need more --time or --mem. "
            f"Any logs are in {directory / 'logs'}."
        )


def _split_indices(total: int, max_chunks: int) -> list[range]:
    """Split into contiguous ranges, so that a task seldom starts a sandbox for a second lesson."""
    count = min(max_chunks, math.ceil(total / TARGET_CHUNK_SIZE))
    return [range(total * index // count, total * (index + 1) // count) for index in range(count)]


def _run_task(directory: Path, settings: GradingSettings, chunk: Chunk) -> None:
    """Grade `chunk` on a compute node."""
    # submitit ignores SIGTERM. A cancelled task that continued would attribute the termination of
    # its sandbox to a student.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        with closing(GradingWorker(settings)) as worker:
            for index, job in chunk:
                write_bytes_atomic(directory / f"{index}.result", pickle.dumps(worker.grade(job)))
    except CourseError as error:
        logger.exception("This node cannot grade")
        (directory / ERROR_FILE).write_text(str(error), encoding="utf-8")


def _run_command(*command: str) -> str:
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        raise CourseError(f"{command[0]} failed: {process.stderr.strip()}")
    return process.stdout.strip()
