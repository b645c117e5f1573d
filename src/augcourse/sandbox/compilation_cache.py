"""A JAX compilation cache that only the grader writes, and only from a lesson's own solution.

Compiling takes half of a JAX submission's time, and answers share many of their programs with the
solution. A cache that submissions wrote would let one student run code in another's shell.
"""

import tempfile
from pathlib import Path

from augcourse.execution.serialization import decode_message
from augcourse.limits import CELL_TIMEOUT_SECONDS
from augcourse.sandbox.connection import ShellConnection


class CompilationCache:
    """A temporary directory of compiled programs. Close it to delete it.

    Attributes:
        directory: The directory. It cannot be listed, and each file is named by a hash of its
            program. So a submission can open only what it could compile itself.
    """

    def __init__(self) -> None:
        self._parent = tempfile.TemporaryDirectory()
        self.directory = Path(self._parent.name, "jax-cache")
        self.directory.mkdir()
        self.directory.chmod(0o311)

    def start_recording(self, trusted_shell: ShellConnection) -> None:
        """Have `trusted_shell`, which must run no student's code, keep what it compiles."""
        trusted_shell.request_with_timeout(["start_recording"], CELL_TIMEOUT_SECONDS)

    def save_recording(self, trusted_shell: ShellConnection) -> None:
        """Add what `trusted_shell` has compiled since `start_recording`."""
        reply, _ = trusted_shell.request_with_timeout(["read_recording"], CELL_TIMEOUT_SECONDS)
        for name, content in decode_message(reply):
            path = self.directory / Path(name).name
            path.write_bytes(content.tobytes())
            path.chmod(0o644)

    def close(self) -> None:
        """Delete the directory."""
        self._parent.cleanup()
