"""Launching JupyterLab on a directory of lessons."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from augcourse.course import WELCOME, get_notebook_path


def launch_jupyterlab(directory: Path, open_browser: bool) -> NoReturn:
    """Run JupyterLab at the welcome page, and end this process with its exit status.

    Args:
        directory: The server's root directory, which holds the lessons.
        open_browser: If False, JupyterLab only prints its URL.
    """
    command = [
        *(sys.executable, "-m", "jupyterlab"),
        f"--ServerApp.root_dir={directory.resolve()}",
        f"--LabApp.default_url=/lab/tree/{get_notebook_path(WELCOME)}",
    ]
    if not open_browser:
        command.append("--no-browser")
    # This environment's kernel has augcourse installed; a "python3" registered elsewhere may not.
    environment = {**os.environ, "JUPYTER_PREFER_ENV_PATH": "1"}
    if os.name != "posix":
        sys.exit(subprocess.call(command, env=environment))
    if os.geteuid() == 0:
        # Usual in containers. The server still listens on localhost only and requires its token.
        command.append("--allow-root")
    # JupyterLab replaces this process, so that it alone receives Ctrl-C.
    os.execve(sys.executable, command, environment)
