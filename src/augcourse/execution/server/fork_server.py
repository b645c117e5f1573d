"""The fork server: it imports a lesson's libraries once, and forks for each submission.

It never reads a submission. For each fork the grader sends two sockets, which only the fork reads.
"""

import gc
import importlib
import json
import os
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from augcourse.execution.server import isolation
from augcourse.execution.server.control import ControlMessage

if TYPE_CHECKING:
    from augcourse.execution.server.shell import Shell


def main() -> None:
    """Serve fork requests until the grader disconnects. The settings are JSON in `sys.argv[1]`."""
    settings = json.loads(sys.argv[1])
    grader = socket.socket(fileno=settings["socket"])
    grader.sendall(ControlMessage.STARTED)
    if settings["sandboxed"]:
        isolation.join_new_keyring()
    # Without namespaces of its own, a submission could leave files or processes for the next one.
    nested = (
        settings["sandboxed"] and settings["nested"] and _can_nest_namespaces(settings["libraries"])
    )
    gc.disable()
    from augcourse.execution.server.shell import Shell

    shell = Shell.instance()
    exec(settings["imports"], {})
    shell.warm_up()
    # Or each fork's first collection would copy every page that holds an object.
    gc.freeze()
    gc.enable()
    grader.sendall(
        ControlMessage.SINGLE_USE
        if settings["sandboxed"] and not nested
        else ControlMessage.REUSABLE
    )

    while True:
        request, descriptors, *_ = socket.recv_fds(grader, 1, 2)
        if not request:
            return
        if request == ControlMessage.FORK_WITH_MATPLOTLIB:
            importlib.import_module("matplotlib.pyplot")
            gc.freeze()
        if (supervisor := os.fork()) == 0:
            with _exit_after_block():
                grader.close()
                _supervise_submission(
                    shell, nested, settings, *(socket.socket(fileno=s) for s in descriptors)
                )
        for descriptor in descriptors:
            os.close(descriptor)
        os.waitpid(supervisor, 0)


def _supervise_submission(
    shell: "Shell", nested: bool, settings: Any, control: socket.socket, channel: socket.socket
) -> None:
    """Run one submission, and end it when `control` closes. A byte on `control` interrupts it."""
    isolation.set_resource_limits(limit_processes=settings["sandboxed"])
    with isolation.enter_new_namespaces() if nested else tempfile.TemporaryDirectory() as directory:
        if (child := os.fork()) == 0:
            with _exit_after_block():
                control.close()
                os.setsid()
                if nested:
                    isolation.seal_namespaces(settings["libraries"])
                os.chdir(directory)
                shell.serve(channel)
        channel.close()
        with suppress(OSError):
            while control.recv(1):
                os.kill(child, signal.SIGINT)
        os.kill(child, signal.SIGKILL)
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _can_nest_namespaces(libraries: list[str]) -> bool:
    def seal_in_namespaces() -> bool:
        with isolation.enter_new_namespaces():
            return _succeeds_in_child(lambda: isolation.seal_namespaces(libraries))

    return _succeeds_in_child(lambda: os._exit(0 if seal_in_namespaces() else 1))


def _succeeds_in_child(function: Callable[[], object]) -> bool:
    if (child := os.fork()) == 0:
        with _exit_after_block():
            function()
    return os.waitpid(child, 0)[1] == 0


@contextmanager
def _exit_after_block() -> Iterator[None]:
    """End the process after the block. A fork must never return into its parent's code."""
    try:
        yield
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


main()
os._exit(0)
