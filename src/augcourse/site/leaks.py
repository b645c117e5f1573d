"""Detecting outputs that quote an answer."""

import ast
import html
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from nbformat import NotebookNode

from augcourse.notebooks.repair import get_role
from augcourse.site.execution import TEXT_MIME_TYPES, Outputs
from augcourse.site.page import PREDICTION_PREFIX

# A shorter line, such as `return image`, does not reveal an answer.
MIN_LINE_LENGTH = 20


def find_answer_lines(solved: NotebookNode, blank: NotebookNode) -> set[str]:
    """Find the text that would reveal a lesson's answers.

    Args:
        solved: The solved notebook.
        blank: The learner's notebook. Text that occurs in it is public.

    Returns:
        The answers' lines, with whitespace normalised, and the `repr` of their literal values.
        Those shorter than `MIN_LINE_LENGTH` are omitted.
    """
    public_text = _normalise_whitespace(" ".join(cell.source for cell in blank.cells))
    answers = [cell.source for cell in solved.cells if get_role(cell) in ("answer", "written")]
    lines = {_normalise_whitespace(line) for answer in answers for line in answer.splitlines()}
    for cell in solved.cells:
        if get_role(cell) == "answer" and not cell.id.startswith(PREDICTION_PREFIX):
            lines.update(_format_literals(cell.source))
    return {line for line in lines if len(line) >= MIN_LINE_LENGTH and line not in public_text}


def _format_literals(source: str) -> Iterator[str]:
    """Yield the `repr` of each literal that is assigned at the top level, such as a quiz's key."""
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Assign):
            with suppress(ValueError):
                yield repr(ast.literal_eval(statement.value))


def contains_any_line(outputs: Outputs, lines: Collection[str]) -> bool:
    """Test whether a cell's outputs quote an answer, as a printed traceback would.

    Args:
        outputs: One cell's outputs.
        lines: The result of `find_answer_lines`.

    Returns:
        Whether a line occurs in their text, with or without its HTML tags and ANSI colour codes.
    """
    printed = "".join(output.get("text", "") for output in outputs)
    bundles = [output.get("data", {}) for output in outputs]
    displayed = " ".join(bundle.get(mime, "") for bundle in bundles for mime in TEXT_MIME_TYPES)
    rendered = html.unescape(re.sub(r"<[^>]*>", "", displayed))
    text = _normalise_whitespace(re.sub(r"\x1b\[[\d;]*m", "", f"{printed} {displayed} {rendered}"))
    return any(line in text for line in lines)


def _normalise_whitespace(text: str) -> str:
    return " ".join(text.split())
