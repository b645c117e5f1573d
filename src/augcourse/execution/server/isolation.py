"""A submission's own namespaces, within bubblewrap's, and its resource limits."""

import ctypes
import os
import platform
import re
import resource
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from augcourse.limits import MAX_DISK_BYTES, MAX_MEMORY_BYTES, MAX_OPEN_FILES, MAX_TASKS

_libc = ctypes.CDLL(None, use_errno=True)

_NAMESPACES = (
    os.CLONE_NEWUSER
    | os.CLONE_NEWNS
    | os.CLONE_NEWPID
    | os.CLONE_NEWIPC
    | os.CLONE_NEWNET
    | os.CLONE_NEWUTS
)
_MS_NOSUID, _MS_NODEV, _MS_NOEXEC, _MS_BIND, _MS_REC = 2, 4, 8, 0x1000, 0x4000
_CAPABILITIES_V3 = 0x20080522
_KEYCTL_SYSCALLS = {"x86_64": 250, "aarch64": 219, "ppc64le": 271}
_KEYCTL_JOIN_SESSION_KEYRING = 1


def join_new_keyring() -> None:
    """Leave the login's keyring, which holds Kerberos tickets and which no namespace isolates."""
    if number := _KEYCTL_SYSCALLS.get(platform.machine()):
        # This fails only where keyrings cannot be used at all.
        _libc.syscall(number, _KEYCTL_JOIN_SESSION_KEYRING, None)


@contextmanager
def enter_new_namespaces() -> Iterator[str]:
    """Put this process's future children in new namespaces, which end with the block.

    Yields:
        The children's working directory.

    Raises:
        OSError: The kernel does not allow the namespaces.
    """
    user, group = os.getuid(), os.getgid()
    os.unshare(_NAMESPACES)
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        Path("/proc/self", name).write_text(text)
    # The first child is the namespace's init. When it dies, the kernel kills all the others.
    with subprocess.Popen(["sleep", "infinity"], stderr=subprocess.DEVNULL) as init:
        try:
            yield "/tmp"
        finally:
            init.kill()


def seal_namespaces(libraries: Iterable[str]) -> None:
    """Mount a new /proc and empty temporary directories, and then drop all capabilities.

    Args:
        libraries: Directories that must stay visible, even if they are under /tmp.

    Raises:
        OSError: This process is not in namespaces from `enter_new_namespaces`.
    """
    _call_libc("mount", b"proc", b"/proc", b"proc", _MS_NOSUID | _MS_NODEV | _MS_NOEXEC, None)
    size = f"size={MAX_DISK_BYTES},nr_inodes=10000".encode()
    temporary_directories = ("/tmp", "/dev/shm")
    # A Python that is kept in one of those would be shadowed, so it is mounted again on top.
    shadowed = {
        path: os.open(path, os.O_PATH)
        for path in libraries
        if path.startswith(temporary_directories)
    }
    for directory in temporary_directories:
        _call_libc("mount", b"tmpfs", directory.encode(), b"tmpfs", _MS_NOSUID | _MS_NODEV, size)
    for path, descriptor in shadowed.items():
        Path(path).mkdir(parents=True)
        _call_libc(
            "mount",
            b"/proc/self/fd/%d" % descriptor,
            os.fsencode(path),
            None,
            _MS_BIND | _MS_REC,
            None,
        )
        os.close(descriptor)
    # In a further user namespace, a submission could mount itself more space.
    Path("/proc/sys/user/max_user_namespaces").write_text("0")
    join_new_keyring()
    _call_libc("capset", (ctypes.c_uint32 * 2)(_CAPABILITIES_V3, 0), (ctypes.c_uint32 * 6)())


def set_resource_limits(limit_processes: bool) -> None:
    """Limit the memory, file size and open files of this process and its children.

    Args:
        limit_processes: Also limit their number, which is safe only in a user namespace.
    """
    limits = {
        # Not RLIMIT_AS, under which JAX crashes without a message.
        resource.RLIMIT_DATA: MAX_MEMORY_BYTES,
        resource.RLIMIT_FSIZE: MAX_DISK_BYTES,
        resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    # Before Linux 5.14 this counts all of the user's processes, so a busy login would cost marks.
    if limit_processes and tuple(map(int, re.findall(r"\d+", platform.release())[:2])) >= (5, 14):
        limits[resource.RLIMIT_NPROC] = MAX_TASKS
    for kind, maximum in limits.items():
        # A limit that is lower already stays as it is.
        with suppress(ValueError):
            resource.setrlimit(kind, (maximum, maximum))
    # If the machine runs out of memory, the submission is killed before the grader.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _call_libc(name: str, *args: object) -> None:
    if getattr(_libc, name)(*args) != 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
