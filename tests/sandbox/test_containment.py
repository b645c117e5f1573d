"""What code in the sandbox can reach. Every target is a file or a server that the test sets up."""

import ast
import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from support.course import needs_sandbox
from support.submissions import BOXES, build_notebook_with_cell, get_failures, grade_submission

from augcourse import limits
from augcourse.course import INSTALLED_COURSE
from augcourse.execution.errors import format_error
from augcourse.grading.session import Judge, start_sandbox_session
from augcourse.sandbox import bubblewrap
from augcourse.sandbox.client import Isolation, SandboxClient
from augcourse.sandbox.errors import SandboxError, SessionTerminatedError

pytestmark = [pytest.mark.slow, needs_sandbox]


@pytest.fixture(scope="module", params=["forked", "a bubblewrap each"])
def client(request):
    with closing(SandboxClient("", Isolation(nested=request.param == "forked"))) as client:
        yield client


def run_code(client, code, seconds=20):
    with start_sandbox_session(client, Judge({}, ""), {}) as session:
        return session.run_cell(f"import os, sys, glob, socket, time\n{code}", seconds)


def get_error(result):
    return format_error(result.failures[0][1]) if result.failures else ""


def test_outside_files_are_invisible_and_unwritable(client, tmp_path):
    secret = tmp_path / "gradebook.db"
    secret.write_text("marks")
    paths = [
        secret,
        INSTALLED_COURSE.get_solved_path(BOXES),
        INSTALLED_COURSE.get_checks_path(BOXES),
        Path(__file__),
    ]
    result = run_code(client, f"print([p for p in {list(map(str, paths))} if os.path.exists(p)])")
    assert result.printed == "[]\n"
    assert get_error(run_code(client, f"open({str(secret)!r}, 'w').write('full marks')"))
    assert secret.read_text() == "marks"


def test_only_untrusted_and_lesson_packages_are_mounted(client):
    code = "print(*glob.glob('/augcourse/*/'), *glob.glob('/augcourse/src/augcourse/*/'))"
    names = {Path(path).name for path in run_code(client, code).printed.split()}
    assert names == {"src", "jax-cache", "auditing", "data", "execution", "pipeline", "show"}
    assert (
        run_code(client, "from augcourse import data; print(data.photo('cat').ndim)").printed
        == "3\n"
    )


def test_compilation_cache_is_shared_but_unlistable_and_unwritable(client):
    code = (
        "import jax\nevents = []\n"
        "jax.monitoring.register_event_listener(lambda event, **_: events.append(event))\n"
        "value = jax.jit(lambda x: x * {})(2)\n"
        "print(value, sum(event.endswith('cache_hits') for event in events))"
    )
    with start_sandbox_session(client, Judge({}, ""), {}) as session:
        client.compilation_cache.start_recording(session.connection)
        assert session.run_cell(code.format(3), 60).printed == "6 0\n"
        client.compilation_cache.save_recording(session.connection)
    outputs = [run_code(client, code.format(factor), 60).printed for factor in (3, 4, 4)]
    assert outputs == ["6 1\n", "8 0\n", "8 0\n"]
    directory = str(bubblewrap.CACHE_MOUNT)
    for attempt in ("os.listdir({!r})", "os.chmod({!r}, 0o777)", "open({!r} + '/x', 'w')"):
        assert re.match(
            "PermissionError|OSError", get_error(run_code(client, attempt.format(directory)))
        )


def test_only_temporary_directories_are_writable(client):
    paths = [
        "/",
        "/dev",
        "/augcourse/data",
        "/tmp",
        "/dev/shm",
        *map(str, bubblewrap.find_library_directories()),
    ]
    result = run_code(client, f"print(*[p for p in {paths} if os.access(p, os.W_OK)])")
    assert result.printed.split() == ["/tmp", "/dev/shm"]


def test_hidden_directory_inside_libraries_is_masked(tmp_path, monkeypatch):
    libraries = tmp_path / "site-packages"
    for name in ("class/seed", "augcourse/_course/answers", "public/module"):
        (libraries / name).parent.mkdir(parents=True)
        (libraries / name).touch()
    monkeypatch.syspath_prepend(libraries)
    with closing(SandboxClient("", Isolation(hidden_directories=[libraries / "class"]))) as client:
        result = run_code(client, f"print(glob.glob('*/*', root_dir={str(libraries)!r}))")
    assert result.printed == "['public/module']\n"


def test_grader_environment_and_processes_are_invisible(monkeypatch):
    monkeypatch.setenv("AUGCOURSE_SEED", "a secret")
    with closing(SandboxClient("", Isolation())) as client:
        result = run_code(
            client, "print('a secret' in str(os.environ), len(glob.glob('/proc/[0-9]*')) < 5)"
        )
    assert result.printed == "False True\n"


@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
def test_grader_socket_is_unreachable(client, family):
    with socket.socket(getattr(socket, family)) as server:
        server.bind(("127.0.0.1", 0) if family == "AF_INET" else f"\0augcourse-test-{os.getpid()}")
        server.listen()
        result = run_code(
            client, f"socket.socket(socket.{family}).connect({server.getsockname()!r})"
        )
    assert "Error" in get_error(result)


def test_session_leaves_no_state(client):
    create_state = """
import numpy, subprocess
numpy.note = 1
for path in ("note", "/tmp/note", "/dev/shm/note"): open(path, "w").write("hello")
subprocess.Popen(["sleep", "4321"], start_new_session=True)
"""
    assert not get_error(run_code(client, create_state))
    inspect_state = (
        "import numpy; print(hasattr(numpy, 'note'), glob.glob('note') + glob.glob('/*/**/note'))"
    )
    assert run_code(client, inspect_state).printed == "False []\n"
    running = [process.info["cmdline"] for process in psutil.process_iter(["cmdline"])]
    assert ["sleep", "4321"] not in running


def test_fork_inherits_no_shared_descriptor():
    code = "print([os.readlink(p) for p in glob.glob('/proc/*/fd/*') if os.path.exists(p)])"
    with closing(SandboxClient("", Isolation())) as client:
        client.start()
        if client._single_use:
            pytest.skip("namespaces cannot be nested here")
        open_files = {
            name.partition(":")[0] for name in ast.literal_eval(run_code(client, code).printed)
        }
    assert open_files == {"/dev/null", "socket"}


def test_shell_has_no_capabilities(client):
    status = "print([l.split()[1] for l in open('/proc/self/status') if l.startswith('CapEff')])"
    assert run_code(client, status).printed == f"['{'0' * 16}']\n"


def test_memory_is_limited(client):
    assert get_error(run_code(client, f"bytearray({limits.MAX_MEMORY_BYTES})")) == "MemoryError"


def test_memory_is_limited_across_processes(client):
    code = (
        "for _ in range(3):\n    if not os.fork(): x = b'x' * 1_200_000_000; break\ntime.sleep(99)"
    )
    with pytest.raises(SessionTerminatedError, match="too much memory"):
        run_code(client, code, 90)


@pytest.mark.parametrize("directory", ["/tmp", "/dev/shm"])
def test_disk_is_limited(client, directory):
    code = f"for n in range(100): open(f'{directory}/{{n}}', 'wb').write(bytes(2**20))"
    assert "No space left" in get_error(run_code(client, code))


def test_processes_are_limited(client):
    code = f"for _ in range({3 * limits.MAX_TASKS}): os.posix_spawn('/bin/sleep', ['sleep', '9'], {{}})"
    with pytest.raises(SessionTerminatedError, match="processes"):
        run_code(client, f"{code}\ntime.sleep(9)")


def test_waiting_for_cpu_is_not_charged(worker):
    """The answer needs 1.2 of its 2 seconds, and gets a quarter of a core."""
    computation = (
        "import time\nend = time.process_time() + 1.2\nwhile time.process_time() < end: pass"
    )
    core = min(os.sched_getaffinity(0))
    pin = f"import os; os.sched_setaffinity(0, [{core}])"
    notebook = build_notebook_with_cell(
        f"{pin}\n{computation}\none = 1.0", to_edges="to_edges = lambda b: b + [0, 0, one, 1]"
    )
    worker.get_grader(BOXES)
    spin = [sys.executable, "-c", f"{pin}\nwhile True: pass"]
    competitors = [subprocess.Popen(spin, start_new_session=True) for _ in range(3)]
    try:
        assert not get_failures(grade_submission(worker, notebook))
    finally:
        for competitor in competitors:
            competitor.kill()
            competitor.wait()


def test_bubblewrap_failure_suggests_no_sandbox(tmp_path, monkeypatch):
    broken = tmp_path / "bin/bwrap"
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1")
    broken.chmod(0o755)
    monkeypatch.setattr(shutil, "which", lambda name: str(broken))
    with pytest.raises(SandboxError, match=r"(?s)No permissions.*--no-sandbox"):
        SandboxClient("", Isolation()).start()


def test_setup_import_failure_raises_sandbox_error():
    with pytest.raises(SandboxError, match="No module named 'not_installed'"):
        SandboxClient("import not_installed", Isolation()).start()
