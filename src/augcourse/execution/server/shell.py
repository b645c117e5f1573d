"""An IPython shell without a kernel, which runs cells and answers for the grader."""

import ast
import builtins
import getpass
import importlib
import mmap
import os
import random
import re
import signal
import site
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import augcourse
from augcourse import show
from augcourse.execution.errors import ErrorRecord, record_error
from augcourse.execution.output import capture_output
from augcourse.execution.runner import Call, run_answer
from augcourse.execution.serialization import (
    RESOURCES_EXHAUSTED,
    decode_message,
    encode_message,
    receive_message,
)
from augcourse.execution.server import compilation
from augcourse.execution.timeouts import Timeout
from augcourse.limits import MAX_MEMORY_BYTES, MAX_REPORTED_FAILURES

# It would run the whole cell as one statement, and nobody reads the time.
_TIME_MAGIC = re.compile(r"\A\s*%%time\b.*\n")


class Shell(InteractiveShell):
    """Serves the grader's requests. Creating one stubs `check`, `show` and `input`."""

    def __init__(self) -> None:
        self._checked_answers: dict[str, Any] = {}
        self._checked_in_cell: set[str] = set()
        self._failures: list[tuple[str, ErrorRecord]] = []
        self._continue_on_error = self._truncated = False
        # Checks are the grader's to make, and nobody will see a hint or a picture.
        vars(show).update(dict.fromkeys(show.__all__, _do_nothing))
        vars(augcourse).update(check=self._record_check, hint=_do_nothing, progress=_do_nothing)
        vars(augcourse).update(CheckFailed=AssertionError)
        builtins.input = getpass.getpass = _refuse_input
        sys.breakpointhook = _do_nothing
        site.sethelper()
        config = Config({"HistoryManager": {"enabled": False}})
        # Nor is a picture in a cell's last value drawn, such as an audit's report.
        config.DisplayFormatter.active_types = ["text/plain"]
        super().__init__(config=config, colors="nocolor")

    async def run_ast_nodes(
        self,
        nodelist: list[ast.stmt],
        cell_name: str,
        interactivity: str = "last_expr",
        compiler: Any = compile,
        result: Any = None,
    ) -> bool:
        """Run a cell's statements one at a time, and record those that raise."""
        failed = False
        for node in nodelist:
            if failed and not self._continue_on_error:
                self._truncated = True
                break
            mode = interactivity if node is nodelist[-1] else "none"
            if await super().run_ast_nodes([node], cell_name, mode, compiler, result):
                failed = True
                if result and len(self._failures) < MAX_REPORTED_FAILURES:
                    error = result.error_before_exec or result.error_in_exec
                    self._failures.append((ast.unparse(node), record_error(error)))
                    result.error_before_exec, result.error_in_exec = None, error
        return failed

    def showtraceback(self, *_: Any, **__: Any) -> None:
        """The grader reports errors. Formatting one takes longer than most notebooks do."""

    showsyntaxerror = showindentationerror = showtraceback

    def ask_exit(self) -> NoReturn:
        """What `exit()` calls. It ends the cell, and not the check."""
        raise SystemExit

    def enable_matplotlib(self, gui: str | None = None) -> tuple[str | None, str]:
        """Let `%matplotlib` succeed without changing the backend."""
        return gui, "agg"

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no screen, but `%gui` should not stop a cell."""

    def warm_up(self) -> None:
        """Do once, before forking, what the first cell and the first answer would have to."""
        self._handle_cell("pass")
        run_answer(abs, [Call({"x": 0})])
        # JAX imports this when it first compiles. It cannot compile here: its threads would not
        # survive the fork.
        if "jax" in sys.modules:
            with suppress(ImportError):
                importlib.import_module("jaxlib.mlir.dialects.mhlo")

    def serve(self, channel: socket.socket) -> None:
        """Reply to the grader's requests on `channel` until it disconnects."""
        null_device = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(null_device, stream)
        # As in Jupyter, a learner's own modules come before installed packages.
        packages = (i for i, entry in enumerate(sys.path) if entry.endswith("-packages"))
        sys.path.insert(next(packages, 0), "")
        # So that a mark does not depend on which fork server a submission was given to.
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        shell_pid, requests = os.getpid(), channel.makefile("rb")
        handlers: dict[str, Any] = {
            "file": _write_file,
            "cell": self._handle_cell,
            "answer": self._handle_answer,
            "start_recording": compilation.start_recording,
            "read_recording": compilation.read_recording,
        }
        channel.sendall(encode_message("ready"))
        while True:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            kind, *args = decode_message(receive_message(requests.read))
            signal.signal(signal.SIGINT, signal.default_int_handler)
            reply = handlers[kind](*args)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            if os.getpid() != shell_pid:
                return
            channel.sendall(
                encode_message(reply)
                if _has_free_resources()
                else encode_message(RESOURCES_EXHAUSTED)
            )

    def _handle_cell(
        self, code: str, continue_on_error: bool = False, execution_count: int = 0
    ) -> list[Any]:
        # `Out[n]` then refers to the cell that had that number in the learner's session.
        self.execution_count = execution_count + 1
        self._continue_on_error, self._truncated = continue_on_error, False
        self._failures, self._checked_in_cell = [], set()
        with capture_output() as output:
            result = self.run_cell(_TIME_MAGIC.sub("", code))
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close("all")
        error = result.error_before_exec or result.error_in_exec
        failures = self._failures or ([] if error is None else [("", record_error(error))])
        return [output.printed, failures, sorted(self._checked_in_cell), self._truncated]

    def _handle_answer(
        self, name: str, from_check_call: bool, calls: list[Any], timeout: list[float]
    ) -> list[Any] | None:
        answers = self._checked_answers if from_check_call else self.user_ns
        if name not in answers:
            return None
        with self.builtin_trap:
            outcomes = run_answer(
                answers[name], [Call(**call) for call in calls], Timeout(*timeout)
            )
        return [outcome.pack() for outcome in outcomes]

    def _record_check(self, name: str, answer: Any) -> None:
        """Stands for `augcourse.check`, so that the grader can judge `answer` afterwards."""
        if isinstance(name, str):
            self._checked_answers[name] = answer
            self._checked_in_cell.add(name)


def _do_nothing(*_: object, **__: object) -> None:
    return None


def _refuse_input(*_: object, **__: object) -> NoReturn:
    raise EOFError("there is no keyboard input when a saved notebook is checked")


def _has_free_resources() -> bool:
    """Return whether the next step can still allocate memory and start a thread."""
    try:
        mmap.mmap(-1, MAX_MEMORY_BYTES // 8, access=mmap.ACCESS_COPY).close()
        probe = threading.Thread()
        probe.start()
        probe.join()
    except (OSError, MemoryError, RuntimeError):
        return False
    return True


def _write_file(name: str, content: np.ndarray) -> None:
    with suppress(OSError):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.tobytes())
