"""Starting a shell without isolation, for `augcourse check`. It needs neither fork nor Linux."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil

from augcourse.errors import CourseError
from augcourse.sandbox.connection import STARTUP_TIMEOUT_SECONDS, ShellConnection
from augcourse.sandbox.environment import SHELL_VARIABLES
from augcourse.sandbox.monitor import POLL_SECONDS, ResourceMonitor


@contextmanager
def start_local_shell(directory: Path) -> Iterator[ShellConnection]:
    """Start a shell with the user's own permissions, which ends with the block.

    Args:
        directory: The shell's working directory.

    Yields:
        The connection to the shell.

    Raises:
        CourseError: Python did not start.
    """
    with ExitStack() as stack:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "augcourse.execution.server.standalone"],
            cwd=directory,
            env=os.environ | SHELL_VARIABLES,
            stdin=subprocess.PIPE,
        )
        stack.callback(_kill_process_tree, process)
        try:
            channel = stack.enter_context(_accept_connection(process))
            create_monitor = partial(ResourceMonitor, process.pid, enforce_limits=False)
            connection = ShellConnection(channel, partial(_send_interrupt, process), create_monitor)
        except OSError as error:
            raise CourseError(f"Python did not start in {directory} ({error})") from error
        yield connection


def _accept_connection(process: subprocess.Popen[bytes]) -> socket.socket:
    """Over loopback, since Windows cannot pass a socket to a child. A token keeps other users out."""
    token, deadline = secrets.token_hex().encode(), time.monotonic() + STARTUP_TIMEOUT_SECONDS
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert process.stdin
        with process.stdin:
            process.stdin.write(b"%d %b\n" % (server.getsockname()[1], token))
        server.settimeout(POLL_SECONDS)
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(TimeoutError), ExitStack() as stack:
                channel = stack.enter_context(server.accept()[0])
                channel.settimeout(10)
                if secrets.compare_digest(channel.recv(len(token)), token):
                    channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                    stack.pop_all()
                    return channel
    raise ConnectionError(f"exit status {process.returncode}")


def _send_interrupt(process: subprocess.Popen[bytes]) -> None:
    # Windows has no such signal for one process. There, the shell is restarted after the grace period.
    if os.name == "posix":
        process.send_signal(signal.SIGINT)


def _kill_process_tree(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
    process.kill()
    process.wait()
