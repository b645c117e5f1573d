"""The optional dependencies, and the message for one that is missing."""

from importlib.util import find_spec

from augcourse.errors import CourseError

MODULES_BY_EXTRA = {
    "libraries": ("albumentations", "keras", "torchvision"),
    "site": ("furo", "myst_nb", "sphinx"),
}
EXTRA_BY_LESSON = {"15_other_libraries": "libraries"}
_SIZE_NOTES = {"libraries": " (with PyTorch, about 5 GB on Linux)"}


class MissingExtraError(CourseError):
    """A required extra is not installed."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of a traceback."""
        return [
            *str(self).replace(". ", ".\n").splitlines(),
            "Then start Jupyter again and rerun this cell. Until then, the cells below will fail.",
        ]


def describe_missing_extra(extra: str | None) -> str | None:
    """Explain how to install an extra.

    Args:
        extra: A key of `MODULES_BY_EXTRA`, or None if no extra is needed.

    Returns:
        A clause that starts "it needs", or None if nothing is missing.
    """
    missing = [name for name in MODULES_BY_EXTRA[extra] if not find_spec(name)] if extra else []
    if not (extra and missing):
        return None
    return (
        f'it needs {", ".join(missing)}, from the optional extra "{extra}"'
        f"{_SIZE_NOTES.get(extra, '')}. With uv, put `--extra {extra}` after `uv run`. "
        f'With pip, run `pip install ".[{extra}]"` in the augcourse clone. '
        "On a hub, ask its administrator to install the extra"
    )


def require(extra: str) -> None:
    """Stop with installation advice unless an extra is installed.

    Args:
        extra: "libraries" or "site".

    Raises:
        MissingExtraError: One of the extra's modules cannot be found.
    """
    if advice := describe_missing_extra(extra):
        raise MissingExtraError(f"This cannot run yet: {advice}.")
