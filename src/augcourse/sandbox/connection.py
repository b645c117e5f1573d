"""Requests to a running shell, each under a timeout that is enforced from outside its process."""

import socket
from collections.abc import Callable
from typing import Any

from augcourse.execution.serialization import (
    RESOURCES_EXHAUSTED,
    decode_message,
    encode_message,
    receive_message,
)
from augcourse.limits import INTERRUPT_GRACE_SECONDS
from augcourse.sandbox.errors import SessionTerminatedError
from augcourse.sandbox.monitor import POLL_SECONDS, ResourceMonitor

# Wall-clock time. No student's code is running yet, so exceeding it costs no marks.
STARTUP_TIMEOUT_SECONDS = 600


class ShellConnection:
    """The grader's end of a shell's socket. Creating one waits until the shell is ready.

    Args:
        channel: The connected socket.
        send_interrupt: Raises `KeyboardInterrupt` in the shell.
        create_monitor: Returns a new monitor of the shell's processes.

    Attributes:
        charged_seconds: The time that the shell has used so far.

    Raises:
        OSError: The shell did not start.
    """

    def __init__(
        self,
        channel: socket.socket,
        send_interrupt: Callable[[], object],
        create_monitor: Callable[[], ResourceMonitor],
    ) -> None:
        self._channel, self._send_interrupt = channel, send_interrupt
        self._create_monitor = create_monitor
        self.charged_seconds = 0.0
        channel.settimeout(STARTUP_TIMEOUT_SECONDS)
        ready = encode_message("ready")
        if channel.recv(len(ready)) != ready:
            raise ConnectionError
        channel.settimeout(POLL_SECONDS)

    def request_with_timeout(self, request: Any, timeout_seconds: float) -> tuple[bytes, bool]:
        """Send a request, and interrupt the shell if its reply takes too long.

        Args:
            request: A message of plain data.
            timeout_seconds: The limit, in time as `ResourceMonitor` charges it.

        Returns:
            The reply's body, and whether the shell had to be interrupted.

        Raises:
            SessionTerminatedError: The shell crashed, ignored the interrupt or exceeded a limit.
            ProtocolError: The reply is too long or malformed.
        """
        monitor, interrupted = self._create_monitor(), False
        deadline = self.charged_seconds + timeout_seconds

        def transfer_all(transfer: Any, buffer: memoryview) -> None:
            nonlocal interrupted
            while buffer:
                try:
                    if not (byte_count := transfer(buffer)):
                        raise ConnectionError
                    buffer = buffer[byte_count:]
                    # So that a reply sent one byte at a time also times out.
                    self.charged_seconds += 1e-4
                except TimeoutError:
                    self.charged_seconds += monitor.measure_interval()
                if self.charged_seconds > deadline + INTERRUPT_GRACE_SECONDS:
                    raise SessionTerminatedError(f"did not finish in {timeout_seconds:g} seconds")
                if self.charged_seconds > deadline and not interrupted:
                    interrupted = True
                    self._send_interrupt()

        def read_bytes(size: int) -> bytes:
            buffer = bytearray(size)
            transfer_all(self._channel.recv_into, memoryview(buffer))
            return bytes(buffer)

        try:
            transfer_all(self._channel.send, memoryview(encode_message(request)))
            reply = receive_message(read_bytes)
        except ConnectionError:
            raise SessionTerminatedError("crashed Python", retryable=True) from None
        if len(reply) < 50 and decode_message(reply) == RESOURCES_EXHAUSTED:
            raise SessionTerminatedError("used up the memory or the processes that it was allowed")
        return reply, interrupted
