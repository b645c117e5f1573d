"""The bubblewrap command line, which determines the files that a submission can see."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence, Set
from pathlib import Path

from augcourse.course import INSTALLED_COURSE, PACKAGE_DIRECTORY
from augcourse.limits import MAX_DISK_BYTES
from augcourse.sandbox.environment import SHELL_VARIABLES

INSTALLATION_ADVICE = (
    "Grading runs students' code in a sandbox, which needs Linux with user namespaces and "
    "bubblewrap 0.7 or newer: `apt install bubblewrap`, or `micromamba install -c conda-forge "
    "bubblewrap`. To go on without one, pass --no-sandbox; students' code can then do whatever "
    "you can."
)

# Mounted whole, with the top-level modules: `execution`, and the packages that lessons import.
MOUNTED_PACKAGES = ("execution", "auditing", "data", "pipeline", "show")
COURSE_MOUNT = Path("/augcourse")
CACHE_MOUNT = COURSE_MOUNT / "jax-cache"
# Not all of /usr or /etc, which hold nbgrader's default exchange and its settings.
SYSTEM_PATHS = (
    *(f"{prefix}/{name}" for prefix in ("", "/usr") for name in ("bin", "lib", "lib64")),
    *("/etc/alternatives", "/etc/ld.so.cache"),
)
NOBODY_ID = "65534"
INTERPRETER = Path(sys.executable).resolve()
# With -S and -P, it sees only the libraries that `build_environment` names.
SERVER_COMMAND = (str(INTERPRETER), "-S", "-P", "-m", "augcourse.execution.server.fork_server")


def build_environment(sandboxed: bool, cache_directory: Path) -> dict[str, str]:
    """Return all the environment variables of the fork server.

    Args:
        sandboxed: Whether it runs inside bubblewrap.
        cache_directory: JAX's compilation cache, as a path outside the sandbox.
    """
    source_root = COURSE_MOUNT / "src" if sandboxed else PACKAGE_DIRECTORY.parent
    return {
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "PYTHONPATH": os.pathsep.join(map(str, [source_root, *_find_site_packages()])),
        "LD_LIBRARY_PATH": os.pathsep.join(map(str, _find_shared_library_directories())),
        "HOME": "/tmp" if sandboxed else str(Path.home()),
        "LANG": "C.UTF-8",
        "JAX_COMPILATION_CACHE_DIR": str(CACHE_MOUNT if sandboxed else cache_directory),
        # JAX would warn each time that it failed to write there.
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "inf",
        # These would put the cache's path into each program's key.
        "JAX_PERSISTENT_CACHE_ENABLE_XLA_CACHES": "none",
        **SHELL_VARIABLES,
    }


def build_wrappers(hidden_directories: Sequence[Path], cache_directory: Path) -> list[list[str]]:
    """Build the commands that run `SERVER_COMMAND` in a sandbox.

    Args:
        hidden_directories: Directories to hide even if they are inside a library directory.
        cache_directory: JAX's compilation cache, which is mounted read-only.

    Returns:
        Command prefixes to try in order. Empty if bubblewrap is not installed.
    """
    bwrap = shutil.which("bwrap")
    if not bwrap:
        return []
    libraries = find_library_directories()
    installed_copies = (directory / "augcourse" for directory in _find_site_packages())
    hidden = [*hidden_directories, INSTALLED_COURSE.root, *installed_copies]
    names = [*MOUNTED_PACKAGES, *(path.name for path in PACKAGE_DIRECTORY.glob("*.py"))]
    mounts = {PACKAGE_DIRECTORY / name: COURSE_MOUNT / "src/augcourse" / name for name in names}
    mounts[INSTALLED_COURSE.root / "data"] = COURSE_MOUNT / "data"
    mounts[cache_directory] = CACHE_MOUNT

    def build_command(course_mounts: dict[Path, Path]) -> list[str]:
        return [
            *(bwrap, "--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"),
            *("--cap-drop", "ALL", "--uid", NOBODY_ID, "--gid", NOBODY_ID),
            *("--proc", "/proc", "--dev", "/dev"),
            # These come first, so that a Python installed under /tmp is mounted on top.
            *_repeat_options(["/tmp", "/dev/shm"], "--size", str(MAX_DISK_BYTES), "--tmpfs"),
            *_build_bind_options({path: path for path in libraries} | course_mounts),
            *_build_mask_options(hidden, libraries),
            *_repeat_options(["/dev", "/"], "--remount-ro"),
            *("--chdir", "/"),
        ]

    setpriv = shutil.which("setpriv")
    if os.getuid() != 0 or not setpriv:
        return [build_command(mounts)]
    # The kernel exempts root from process limits. So first mount the same files where another
    # user can reach them, and become that user.
    tools = {Path(bwrap).resolve().parents[1] / name for name in ("bin", "lib")}
    as_nobody = [
        *(bwrap, "--dev-bind", "/dev", "/dev", "--bind", "/proc", "/proc", "--dir", "/tmp"),
        *_build_bind_options({path: path for path in sorted({*libraries, *tools})} | mounts),
        *(setpriv, "--reuid", NOBODY_ID, "--regid", NOBODY_ID, "--clear-groups"),
    ]
    remounts = {target: target for target in mounts.values()}
    return [as_nobody + build_command(remounts), build_command(mounts)]


def find_library_directories() -> list[Path]:
    """Return the paths of the system's and Python's programs and libraries, none inside another."""
    prefixes = (sys.prefix, sys.base_prefix, INTERPRETER.parents[1])
    paths = {Path(prefix, name) for prefix in prefixes for name in ("bin", "lib", "lib64")}
    paths |= {*map(Path, SYSTEM_PATHS), *_find_site_packages(), *_find_shared_library_directories()}
    return _select_outermost({path for path in paths if path.exists()})


def _find_site_packages() -> list[Path]:
    return [Path(entry) for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]


def _find_shared_library_directories() -> list[Path]:
    """A cluster's environment modules keep what Python was linked against in these."""
    entries = map(Path, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
    return [entry for entry in entries if entry.is_absolute() and entry.name.startswith("lib")]


def _select_outermost(paths: Set[Path]) -> list[Path]:
    return sorted(path for path in paths if paths.isdisjoint(path.parents))


def _build_bind_options(mounts: dict[Path, Path]) -> list[str]:
    parents = sorted({parent for target in mounts.values() for parent in target.parents[:-1]})
    binds = [arg for source, target in mounts.items() for arg in ("--ro-bind", source, target)]
    return [*_repeat_options(parents, "--dir"), *map(str, binds)]


def _build_mask_options(hidden: Iterable[Path], mounted: Sequence[Path]) -> list[str]:
    """Mount an empty directory over each path by which a mount would expose a hidden one."""
    exposed = {
        mount / path.resolve().relative_to(mount.resolve())
        for path in hidden
        for mount in mounted
        if path.is_dir() and path.resolve().is_relative_to(mount.resolve())
    }
    targets = _select_outermost(exposed)
    return [*_repeat_options(targets, "--tmpfs"), *_repeat_options(targets, "--remount-ro")]


def _repeat_options(paths: Iterable[object], *options: str) -> list[str]:
    return [arg for path in paths for arg in (*options, str(path))]
