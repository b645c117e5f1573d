"""Reading notebooks, and the metadata that a build writes into them."""

import hashlib
import json
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from augcourse.errors import CourseError
from augcourse.limits import MAX_NOTEBOOK_MEGABYTES
from augcourse.text import replace_surrogates

# The notebook metadata under this key is {"lesson": its name, "blank": `hash_sources` of the blank}.
METADATA_KEY = "augcourse"
# On code cells that show something and that no check depends on.
DEMO_TAG = "demo"
KERNELSPEC = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}


def read_notebook(path: Path) -> NotebookNode:
    """Apply `parse_notebook` to the file at `path`.

    Raises:
        CourseError: The file is unreadable, too large or not a notebook.
    """
    try:
        require_notebook_size(path.stat().st_size)
        return parse_notebook(path.read_bytes())
    except OSError as error:
        raise CourseError(f"it cannot be read ({error.strerror})") from error


def require_notebook_size(byte_count: int) -> None:
    """Raise `CourseError` if `byte_count` is above the limit for a notebook."""
    if byte_count > MAX_NOTEBOOK_MEGABYTES * 1e6:
        raise CourseError(f"it is over {MAX_NOTEBOOK_MEGABYTES} MB; clear its outputs and save it")


def parse_notebook(content: bytes) -> NotebookNode:
    """Parse a notebook leniently: editors violate nbformat's schema in ways that are harmless here.

    Args:
        content: A notebook file of format 3 or 4.

    Returns:
        Its metadata and cells, without outputs or attachments.

    Raises:
        CourseError: `content` is not a notebook. The message says what it is instead.
    """
    try:
        stored = json.loads(content)
        if "worksheets" in stored:
            stored = nbformat.convert(nbformat.v3.to_notebook_json(stored), 4)
        cells = [_parse_cell(cell) for cell in stored["cells"]]
        return nbformat.from_dict({"cells": cells, "metadata": dict(stored.get("metadata") or {})})
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError) as error:
        raise CourseError(f"it is {_describe_invalid_content(content)}") from error


def _parse_cell(stored: dict[str, Any]) -> dict[str, Any]:
    execution_count = stored.get("execution_count")
    return {
        "id": stored.get("id"),
        "cell_type": str(stored["cell_type"]),
        "metadata": dict(stored.get("metadata") or {}),
        "source": replace_surrogates("".join(stored.get("source") or "").replace("\r\n", "\n")),
    } | ({"execution_count": execution_count} if type(execution_count) is int else {})


def _describe_invalid_content(content: bytes) -> str:
    start = content[:200].strip()
    if not start:
        return "empty"
    for signature, file_type in ((b"%PDF", "a PDF"), (b"<", "a web page")):
        if start.startswith(signature):
            return f"{file_type}, not a notebook"
    return "damaged, cut short, or not a Jupyter notebook"


def hash_sources(notebook: NotebookNode) -> str:
    """Return a hash of the non-empty cell sources, which running or saving does not change."""
    sources = [cell.source for cell in notebook.cells if cell.source.strip()]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]


def is_unedited(notebook: NotebookNode) -> bool:
    """Return whether `notebook` is a blank lesson, from any build, with no source edited."""
    return get_course_metadata(notebook, "blank") == hash_sources(notebook)


def get_course_metadata(notebook: NotebookNode, key: str) -> object:
    """Return the "lesson" or "blank" entry that a build wrote into `notebook`, or None."""
    metadata = notebook.metadata.get(METADATA_KEY)
    return metadata.get(key) if isinstance(metadata, dict) else None
