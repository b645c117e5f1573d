"""Stops an install on an unsupported Python, with the reason that `requires-python` cannot give."""

import platform
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PythonVersionHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        found = platform.python_version()
        if self.metadata.core.python_constraint.contains(found):
            return
        newer = int(found.split(".")[1]) > 14
        reason = "Grain has no build for newer ones" if newer else "it uses that version's features"
        sys.exit(
            f"augcourse needs Python 3.14, not {found}, because {reason}: install into "
            "`python3.14 -m venv .venv`, or use `uv run`, which fetches 3.14."
        )
