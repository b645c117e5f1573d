"""Extracting a lesson's headings, exercise statements and quiz text from its released notebook."""

import logging
import re
from dataclasses import dataclass, field
from pathlib import Path

from augcourse.errors import CourseError
from augcourse.notebooks.io import read_notebook

logger = logging.getLogger(__name__)

_HEADING = re.compile(r"^(##?) (.+)$", re.MULTILINE)
_ANY_HEADING = re.compile(r"^##+ .+$", re.MULTILINE)
_QUESTION = re.compile(r"^\*\*(\d+)\.\*\* (.+?)(?=^\*\*\d+\.\*\* |\Z)", re.MULTILINE | re.DOTALL)
_CHOICE = re.compile(r"^- \(([a-z])\) ", re.MULTILINE)


@dataclass(frozen=True)
class Outline:
    """The text of a lesson that the report and the feedback pages quote.

    Attributes:
        title: The first level-1 heading, or else the file's stem.
        sections: The level-2 heading above each cell, by cell id, in notebook order.
        statements: The Markdown above each cell, from its last heading on, by cell id.
        questions: The text of each quiz question, by (exercise name, question number).
        choices: The text of each choice, by (exercise name, question number, letter).
    """

    title: str
    sections: dict[str, str] = field(default_factory=dict)
    statements: dict[str, str] = field(default_factory=dict)
    questions: dict[tuple[str, str], str] = field(default_factory=dict)
    choices: dict[tuple[str, str, str], str] = field(default_factory=dict)


def read_outline(path: Path) -> Outline:
    """Reads a lesson's outline.

    Args:
        path: The notebook that was released to the class.

    Returns:
        The outline. If the notebook is missing or damaged it has only a title, since the marks do
        not depend on the text.
    """
    try:
        cells = read_notebook(path).cells
    except CourseError:
        logger.debug("Could not read the outline of %s", path, exc_info=True)
        return Outline(path.stem)
    title, section, markdown = "", "", ""
    sections, statements, questions, choices = {}, {}, {}, {}
    for cell in cells:
        statements[cell.id] = _ANY_HEADING.split(markdown)[-1].strip()
        if cell.cell_type == "markdown":
            markdown = cell.source
            for level, heading in _HEADING.findall(markdown):
                if level == "##":
                    section = heading
                else:
                    title = title or heading
        else:
            for number, text in _QUESTION.findall(markdown):
                question, *options = (" ".join(part.split()) for part in _CHOICE.split(text))
                questions[cell.id, number] = question
                for letter, choice in zip(options[::2], options[1::2], strict=True):
                    choices[cell.id, number, letter] = choice
            markdown = ""
        sections[cell.id] = section
    return Outline(title or path.stem, sections, statements, questions, choices)
