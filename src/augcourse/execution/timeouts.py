"""The timeout on each call of an answer, enforced within the answer's own process.

It cannot stop native code or a sleep. `sandbox.connection` enforces a timeout from outside.
"""

import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

TIMER_INTERVAL_SECONDS = 0.25


class CallTimeoutError(BaseException):
    """One call timed out. Not an `Exception`, which an endless loop might catch."""


class TotalTimeoutError(BaseException):
    """Every call returned in time, but their total time exceeded its timeout."""


class Timeout(NamedTuple):
    """Limits on CPU time, so that a busy machine does not affect a verdict.

    Attributes:
        seconds: For one call of an answer.
        jax_seconds: For one call, once JAX has been imported.
        total_seconds: For all the calls of a check.
    """

    seconds: float = math.inf
    jax_seconds: float = math.inf
    total_seconds: float = math.inf


class CallTimer:
    """Measures the calls of one check against a `Timeout`."""

    def __init__(self, timeout: Timeout) -> None:
        self._timeout, self._created_at = timeout, time.process_time()
        self._call_started_at: float | None = None

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        """Return `function(*args)`.

        Raises:
            CallTimeoutError: This call exceeded its timeout.
            TotalTimeoutError: The earlier calls had exceeded the total.
        """
        if time.process_time() - self._created_at > self._timeout.total_seconds:
            raise TotalTimeoutError(f"{self._timeout.total_seconds:g} seconds")
        self._call_started_at = time.thread_time()
        try:
            return function(*args)
        finally:
            self._call_started_at = None

    def raise_if_overdue(self, *_: object) -> None:
        """Raise `CallTimeoutError` if the current call has exceeded its timeout."""
        seconds = self._timeout.jax_seconds if "jax" in sys.modules else self._timeout.seconds
        started_at = self._call_started_at
        if started_at is not None and time.thread_time() - started_at > seconds:
            raise CallTimeoutError(f"{seconds:g} seconds")


@contextmanager
def enforce_timeout(timeout: Timeout | None) -> Iterator[CallTimer]:
    """Start an interval timer that interrupts overdue calls.

    Windows has no interval timer, nor has any thread but the main one. There, only a keyboard
    interrupt stops an endless loop.

    Args:
        timeout: The limits, or None for no limit.

    Yields:
        The timer through which to make each call.
    """
    timer = CallTimer(timeout or Timeout())
    on_main_thread = threading.current_thread() is threading.main_thread()
    if timeout is None or not on_main_thread or not hasattr(signal, "setitimer"):
        yield timer
        return
    previous_handler = signal.signal(signal.SIGVTALRM, timer.raise_if_overdue)
    signal.setitimer(signal.ITIMER_VIRTUAL, TIMER_INTERVAL_SECONDS, TIMER_INTERVAL_SECONDS)
    try:
        yield timer
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        # A signal can still be pending, and its default action ends the process.
        signal.signal(signal.SIGVTALRM, previous_handler or signal.SIG_IGN)
