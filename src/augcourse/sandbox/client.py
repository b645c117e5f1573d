"""Starting the fork server in the sandbox, and connecting to its forks."""

import json
import logging
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from augcourse.execution.server.control import ControlMessage
from augcourse.sandbox import bubblewrap
from augcourse.sandbox.compilation_cache import CompilationCache
from augcourse.sandbox.connection import STARTUP_TIMEOUT_SECONDS, ShellConnection
from augcourse.sandbox.errors import SandboxError
from augcourse.sandbox.monitor import ResourceMonitor

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Isolation:
    """How submissions are isolated.

    Attributes:
        sandboxed: Whether the fork server runs under bubblewrap.
        hidden_directories: Hidden from submissions even if they are inside a library directory.
        nested: Whether each fork gets its own namespaces. If false, or if the kernel cannot nest
            namespaces, each submission gets a new fork server.
    """

    sandboxed: bool = True
    hidden_directories: Sequence[Path] = ()
    nested: bool = True


class SandboxClient:
    """Owns a fork server, which starts when first needed and again if it ends.

    Args:
        setup_code: Code that the server runs once, to import a lesson's libraries.
        isolation: How to isolate the server and its forks.

    Attributes:
        compilation_cache: What the forks' JAX finds already compiled.
    """

    def __init__(self, setup_code: str, isolation: Isolation) -> None:
        self._setup_code, self._isolation = setup_code, isolation
        self.compilation_cache = CompilationCache()
        cache_directory = self.compilation_cache.directory
        self._environment = bubblewrap.build_environment(isolation.sandboxed, cache_directory)
        self._wrappers = (
            bubblewrap.build_wrappers(isolation.hidden_directories, cache_directory)
            if isolation.sandboxed
            else [[]]
        )
        self._process: subprocess.Popen[bytes] | None = None

    @contextmanager
    def fork_shell(self, preload_matplotlib: bool = False) -> Iterator[ShellConnection]:
        """Start a shell, which ends with the block.

        Args:
            preload_matplotlib: Import Matplotlib before forking, and so once for a whole class.

        Yields:
            The connection to the shell.

        Raises:
            SandboxError: The server did not start, or did not fork.
        """
        process = self.start()
        control, remote_control = socket.socketpair()
        channel, remote_channel = socket.socketpair()
        request = ControlMessage.FORK_WITH_MATPLOTLIB if preload_matplotlib else ControlMessage.FORK
        with control, channel:
            try:
                with remote_control, remote_channel:
                    descriptors = [remote_control.fileno(), remote_channel.fileno()]
                    socket.send_fds(self._socket, [request], descriptors)
                send_interrupt = partial(control.send, ControlMessage.INTERRUPT)
                create_monitor = partial(ResourceMonitor, process.pid)
                connection = ShellConnection(channel, send_interrupt, create_monitor)
            except OSError as error:
                self._stop_server()
                raise SandboxError("The sandbox stopped working.") from error
            try:
                yield connection
            finally:
                if self._single_use:
                    self._stop_server()

    def start(self) -> subprocess.Popen[bytes]:
        """Return the server's process, starting it under the first wrapper command that works.

        Raises:
            SandboxError: No wrapper works, or `setup_code` fails.
        """
        if self._process and self._process.poll() is not None:
            self._stop_server()
        cause = "bubblewrap is not installed."
        while not self._process:
            if not self._wrappers:
                raise SandboxError(f"{cause}\n{bubblewrap.INSTALLATION_ADVICE}")
            python_started, cause = self._launch_server(self._wrappers[0])
            if not self._process:
                if len(self._wrappers) == 1 and (python_started or not self._isolation.sandboxed):
                    raise SandboxError(f"The lesson's libraries did not load: {cause}")
                del self._wrappers[0]
        return self._process

    def close(self) -> None:
        """End the server, if it is running, and delete the compilation cache."""
        self._stop_server()
        self.compilation_cache.close()

    def _stop_server(self) -> None:
        if self._process:
            self._socket.close()
            with suppress(ProcessLookupError):
                if self._single_use and self._process.poll() is None:
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None

    def _launch_server(self, wrapper: list[str]) -> tuple[bool, str]:
        """Return whether Python started and, if the server then is not ready, its last error."""
        self._socket, remote_socket = socket.socketpair()
        settings = {
            "socket": remote_socket.fileno(),
            "imports": self._setup_code,
            "sandboxed": self._isolation.sandboxed,
            "nested": self._isolation.nested,
            "libraries": list(map(str, bubblewrap.find_library_directories())),
        }
        with tempfile.TemporaryFile("w+", errors="replace") as stderr:
            with remote_socket:
                self._process = subprocess.Popen(
                    [*wrapper, *bubblewrap.SERVER_COMMAND, json.dumps(settings)],
                    env=self._environment,
                    cwd="/",
                    pass_fds=[remote_socket.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=stderr,
                    start_new_session=True,
                )
            self._socket.settimeout(STARTUP_TIMEOUT_SECONDS)
            started = ready = b""
            with suppress(OSError):
                started = self._socket.recv(1)
                ready = self._socket.recv(1)
            self._single_use = ready != ControlMessage.REUSABLE
            if ready:
                return True, ""
            self._stop_server()
            stderr.seek(0)
            output = stderr.read().strip() or "Python ended without a message."
        logger.debug("The fork server did not start under %s:\n%s", wrapper, output)
        return bool(started), output.splitlines()[-1]
