"""Executing a solved lesson in a kernel, and filtering its outputs for publication."""

import ast
import os
import re
import sys
import tempfile
from functools import partial
from pathlib import Path
from subprocess import DEVNULL

from IPython.core.inputtransformer2 import TransformerManager
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook, new_output

from augcourse.course import INSTALLED_COURSE, PACKAGE_DIRECTORY
from augcourse.data.scale import SCALE_VARIABLE
from augcourse.errors import CourseError
from augcourse.notebooks.repair import get_role

# Their output is about one learner's answers.
FEEDBACK_FUNCTIONS = {"check", "hint", "progress"}
WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
IMAGE_MIME_TYPES = ("image/png", "image/jpeg")
TEXT_MIME_TYPES = ("text/html", "text/plain")

# The outputs of one cell.
Outputs = list[NotebookNode]


def select_cells(solved: NotebookNode) -> list[NotebookNode]:
    """Select the cells to execute for a lesson's page.

    Args:
        solved: The solved notebook.

    Returns:
        Its code cells that call none of `FEEDBACK_FUNCTIONS`.
    """
    return [cell for cell in solved.cells if cell.cell_type == "code" and not _gives_feedback(cell)]


def _gives_feedback(cell: NotebookNode) -> bool:
    tree = ast.parse(TransformerManager().transform_cell(cell.source))
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return any(ast.unparse(call.func) in FEEDBACK_FUNCTIONS for call in calls)


def execute_cells(lesson: str, cells: list[NotebookNode]) -> list[Outputs]:
    """Execute cells in a new kernel and a temporary working directory.

    Args:
        lesson: The lesson's name, for error messages.
        cells: Code cells. They are not modified.

    Returns:
        Each cell's stdout, images and HTML or text displays, with local paths redacted. An answer
        cell has none.

    Raises:
        CourseError: If a cell raises or the kernel dies.
    """
    notebook = new_notebook(cells=[new_code_cell(cell.source) for cell in cells])
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary).resolve()
        _execute_notebook(lesson, notebook, directory)
    return [
        [] if get_role(cell) == "answer" else _filter_outputs(executed.outputs, directory)
        for cell, executed in zip(cells, notebook.cells, strict=True)
    ]


def _execute_notebook(lesson: str, notebook: NotebookNode, directory: Path) -> None:
    # Use this interpreter, regardless of the kernels that the user has registered.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    if os.name == "posix":
        manager.transport, manager.ip = "ipc", str(directory / ".k")
    # MPLBACKEND would disable inline figures, and NBGRADER_EXECUTION would shorten the experiments.
    env = {k: v for k, v in os.environ.items() if k not in ("MPLBACKEND", "NBGRADER_EXECUTION")}
    cwd = str(directory)
    # The prose describes the results at "cpu" scale.
    env |= {SCALE_VARIABLE: "cpu", "TMPDIR": cwd, "IPYTHONDIR": str(directory / ".ipython")}
    client = NotebookClient(notebook, manager, startup_timeout=120, shutdown_kernel="immediate")
    # Cell by cell, because `client.execute` turns Ctrl-C into a traceback.
    with client.setup_kernel(cwd=cwd, env=env, stdout=DEVNULL, stderr=DEVNULL, cleanup_kc=True):
        for index, cell in enumerate(notebook.cells):
            prefix = f"The site was not built. This cell of {lesson} failed:\n\n{cell.source}\n\n"
            try:
                client.execute_cell(cell, index)
            except CellExecutionError as error:
                raise CourseError(f"{prefix}{error.ename}: {error.evalue}") from error
            except DeadKernelError as error:
                raise CourseError(f"{prefix}It crashed the kernel.") from error


def _filter_outputs(outputs: Outputs, directory: Path) -> Outputs:
    """Drop widgets, and stderr because a warning quotes its source line. Redact the rest."""
    filtered, redact = [], partial(_redact_paths, directory=directory)
    for output in outputs:
        if output.get("name") == "stdout":
            filtered.append(new_output("stream", text=redact(output.text)))
        elif bundle := output.get("data"):
            is_slider = output.get("metadata", {}).get("augcourse", {}).get("slider")
            if is_slider or WIDGET_MIME_TYPE not in bundle:
                data = {mime: bundle[mime] for mime in IMAGE_MIME_TYPES if mime in bundle}
                data |= {m: redact(bundle[m]) for m in TEXT_MIME_TYPES if m in bundle}
                filtered.append(new_output("display_data", data, metadata=output.metadata))
    return filtered


def _redact_paths(text: str, directory: Path) -> str:
    aliases = {Path.home(): "~", Path(sys.prefix): "…", Path(sys.base_prefix): "…", directory: "."}
    aliases |= {PACKAGE_DIRECTORY: "augcourse", INSTALLED_COURSE.root: "augcourse"}
    # Reverse order replaces a subdirectory before its parent.
    for path in sorted(aliases, reverse=True):
        if path.name:
            text = re.sub(rf"(?<![\w+/]){re.escape(str(path))}(?![\w-])", aliases[path], text)
    return text
