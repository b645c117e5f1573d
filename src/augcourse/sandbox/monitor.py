"""Measuring a submission's time independently of the machine's load, and its total resources."""

from contextlib import suppress

import psutil

from augcourse.limits import MAX_MEMORY_BYTES, MAX_TASKS
from augcourse.sandbox.errors import SessionTerminatedError

POLL_SECONDS = 0.2
_ACTIVE_STATUSES = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class ResourceMonitor:
    """Charges a process tree for CPU time and for sleeping, but not for waiting for a CPU.

    Args:
        root_pid: The root of the tree.
        enforce_limits: Also apply the limits on memory and tasks to the tree as a whole.
    """

    def __init__(self, root_pid: int, enforce_limits: bool = True) -> None:
        self._root_pid, self._enforce_limits = root_pid, enforce_limits
        self._cpu_seconds: dict[int, float] = {}

    def measure_interval(self) -> float:
        """Return the seconds to charge for the last `POLL_SECONDS` of wall-clock time.

        Raises:
            SessionTerminatedError: The tree exceeds a limit.
        """
        previous, self._cpu_seconds = self._cpu_seconds, {}
        processes, thread_ids, resident_bytes = [], [], 0
        with suppress(psutil.Error):
            root = psutil.Process(self._root_pid)
            processes = [root, *root.children(recursive=True)]
        for process in processes:
            with suppress(psutil.Error):
                self._cpu_seconds[process.pid] = sum(process.cpu_times()[:2])
                resident_bytes += process.memory_info().rss
                # Only Linux reports each thread's status. Elsewhere, waiting is charged too.
                thread_ids += [thread.id for thread in process.threads()] if psutil.LINUX else []
        if self._enforce_limits and len(thread_ids) > 2 * MAX_TASKS:
            raise SessionTerminatedError("started too many processes")
        if (
            self._enforce_limits
            and resident_bytes > MAX_MEMORY_BYTES
            and sum(map(_measure_proportional_memory, processes)) > 1.5 * MAX_MEMORY_BYTES
        ):
            raise SessionTerminatedError("used too much memory")
        used = sum(max(0, now - previous.get(pid, now)) for pid, now in self._cpu_seconds.items())
        # A process too brief to be sampled twice would otherwise never be charged.
        if self._cpu_seconds.keys() != previous.keys() or not any(map(_is_active, thread_ids)):
            return max(used, POLL_SECONDS)
        return used


def _is_active(thread_id: int) -> bool:
    try:
        return psutil.Process(thread_id).status() in _ACTIVE_STATUSES
    except psutil.Error:
        return False


def _measure_proportional_memory(process: psutil.Process) -> int:
    """Forks share most of their pages, so use the proportional set size where it can be read."""
    with suppress(psutil.Error, AttributeError):
        return process.memory_full_info().pss
    with suppress(psutil.Error):
        return process.memory_info().rss
    return 0
