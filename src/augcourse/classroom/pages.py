"""HTML rendering for the feedback pages and the class report, which are self-contained files."""

from dataclasses import dataclass

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from augcourse.classroom.graded_notebook import Json
from augcourse.course import PACKAGE_DIRECTORY
from augcourse.text import pluralize


@dataclass(frozen=True)
class Picture:
    """The picture of a failed check.

    Attributes:
        png: The PNG file, in base64.
        width: The display width in pixels.
        alt: The alternative text.
    """

    png: str
    width: int
    alt: str


def find_picture(notebook: Json, exercise: str) -> Picture | None:
    """Find the picture that an exercise's check drew.

    Args:
        notebook: A graded notebook.
        exercise: The exercise's name.

    Returns:
        The picture, or None if the check cell is missing or has none.
    """
    for cell in notebook["cells"]:
        for output in cell.get("outputs", []) if cell["id"] == f"test_{exercise}" else []:
            if "data" in output:
                metadata = output["metadata"]["image/png"]
                return Picture(output["data"]["image/png"], metadata["width"], metadata["alt"])
    return None


def render_template(template: str, **values: object) -> str:
    """Render a Jinja template with HTML autoescaping.

    Args:
        template: The template's path, relative to this package or to `augcourse`.
        **values: The template's variables. Using any other is an error.

    Returns:
        The rendered text.
    """
    return _ENVIRONMENT.get_template(template).render(values)


def _render_markdown(text: str) -> Markup:
    """Render an instructor's text. HTML in it is escaped, and unsafe link schemes stay text."""
    return Markup(_MARKDOWN.render(text))


def _render_inline_code(text: str) -> Markup:
    """Escape `text`, and wrap each span between backticks in `<code>`."""
    return Markup().join(
        Markup("<code>{}</code>").format(span) if index % 2 else span
        for index, span in enumerate(text.split("`"))
    )


_MARKDOWN = MarkdownIt("js-default")
_ENVIRONMENT = Environment(
    loader=FileSystemLoader([PACKAGE_DIRECTORY / "classroom", PACKAGE_DIRECTORY]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
_ENVIRONMENT.filters |= {
    "format_number": "{:g}".format,
    "format_thousands": "{:,}".format,
    "pluralize": pluralize,
    "replace_underscores": lambda name: name.replace("_", " "),
    "render_markdown": _render_markdown,
    "render_inline_code": _render_inline_code,
}
