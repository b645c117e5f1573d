"""Matching a learner's cells to the lesson's, after they were moved, copied, edited or deleted."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from nbformat import NotebookNode

from augcourse.notebooks.io import DEMO_TAG
from augcourse.notebooks.symbols import analyze_symbols
from augcourse.text import pluralize

_CHECK_CALL = re.compile(r"""^check\(\s*(?:name *= *)?["'](\w+)["']""", re.MULTILINE)
_CODE_FENCE = re.compile(r"^```.*$", re.MULTILINE)

# "written" is an answer in prose. "given" is the lesson's unedited prose or demonstration, and
# "own" is any other cell that is not graded.
Role = Literal["setup", "answer", "check", "written", "given", "own"]
# For each description of a problem, the lesson cells that had it.
Problems = dict[str, list[NotebookNode]]


@dataclass(frozen=True)
class Cell:
    """A cell of a repaired notebook.

    Attributes:
        kind: Its nbformat cell type.
        source: Its text.
        role: Its part in grading.
        lesson_cell: The lesson's cell that it corresponds to, if any.
        number: Its 1-based position among the learner's cells, or None if it was restored.
        execution_count: Its number in the learner's last session, or 0.
    """

    kind: str
    source: str
    role: Role = "own"
    lesson_cell: NotebookNode | None = None
    number: int | None = None
    execution_count: int = 0

    @property
    def name(self) -> str:
        """The exercise's name, for an answer or its check."""
        return get_grade_id(self.lesson_cell).removeprefix("test_") if self.lesson_cell else ""

    @property
    def edited(self) -> bool:
        """Whether the source differs from the lesson's."""
        return not self.lesson_cell or self.source.strip() != self.lesson_cell.source.strip()


@dataclass
class RepairedNotebook:
    """The result of `repair_notebook`.

    Attributes:
        cells: Each of the lesson's set-up, answer and check cells appears exactly once.
        repairs: A description of each kind of repair that was made.
    """

    cells: list[Cell]
    repairs: list[str] = field(default_factory=list)


def get_grade_id(cell: NotebookNode) -> str:
    """Return the `grade_id` in the nbgrader metadata of `cell`, or ""."""
    metadata = cell.metadata.get("nbgrader")
    return str(metadata.get("grade_id", "")) if isinstance(metadata, dict) else ""


def get_role(lesson_cell: NotebookNode) -> Role:
    """Return the role that the metadata of one of a lesson's own cells gives it."""
    metadata = lesson_cell.metadata.get("nbgrader", {})
    if lesson_cell.cell_type != "code":
        return "written" if metadata.get("solution") or metadata.get("task") else "given"
    if metadata.get("solution"):
        return "answer"
    if metadata.get("grade"):
        return "check"
    return "given" if DEMO_TAG in lesson_cell.metadata.get("tags", []) else "setup"


def repair_notebook(notebook: NotebookNode, lesson: NotebookNode) -> RepairedNotebook:
    """Assign a role to each of a learner's cells, and restore the lesson's missing cells.

    Args:
        notebook: The learner's notebook. It is not modified.
        lesson: The blank notebook that the learner was given.

    Returns:
        The cells in the learner's order, and the repairs.
    """
    by_content = {
        (c.cell_type, c.source.strip()): c for c in lesson.cells if get_role(c) == "given"
    }
    cells, identifiers = [], []
    for number, cell in enumerate(notebook.cells, 1):
        original = by_content.get((cell.cell_type, cell.source.strip()))
        role: Role = "given" if original else "own"
        count = cell.get("execution_count") or 0
        cells.append(Cell(cell.cell_type, cell.source, role, original, number, count))
        # Colab moves a cell's id into its metadata.
        identifiers.append({get_grade_id(cell), str(cell.get("id")), str(cell.metadata.get("id"))})

    required = [cell for cell in lesson.cells if get_role(cell) != "given"]
    problems: Problems = defaultdict(list)
    matches = [_assign_role(cells, identifiers, cell, lesson, problems) for cell in required]
    indices = [index for index in matches if index is not None]
    _restore_cells(cells, required, problems)

    repairs = [
        f"{_describe_cell(first)} {problem}"
        + (f", and likewise {pluralize(len(rest), 'other')}" if rest else "")
        for problem, (first, *rest) in problems.items()
    ]
    if indices != sorted(indices):
        repairs.append("cells had been moved, and were run in their new order")
    return RepairedNotebook(cells, repairs)


def _assign_role(
    cells: list[Cell],
    identifiers: list[set[str]],
    lesson_cell: NotebookNode,
    lesson: NotebookNode,
    problems: Problems,
) -> int | None:
    """Give the role of `lesson_cell` to the cell that matches it best, and return that index."""
    grade_id, role = get_grade_id(lesson_cell), get_role(lesson_cell)
    other_ids = {get_grade_id(cell) for cell in lesson.cells} - {grade_id, ""}
    by_id = [i for i, ids in enumerate(identifiers) if grade_id in ids and cells[i].role == "own"]
    prompt = lesson.cells[lesson.cells.index(lesson_cell) - 1]
    by_content = [
        index
        for index in _match_by_content(cells, lesson_cell, prompt)
        if index in by_id or not identifiers[index] & other_ids
    ]
    if not (by_id or by_content):
        return None

    # The answer may be in a copy or in a new cell, and a cell reused for notes keeps its id.
    def rank_match(index: int) -> tuple[bool, bool, bool, int]:
        answered = cells[index].source != lesson_cell.source and role in ("answer", "written")
        return index in by_content and role != "written", answered, index in by_id, index

    index = max({*by_id, *by_content}, key=rank_match)
    cell = cells[index]
    if len(by_id) > 1 or (role == "answer" and len(by_content) > 1):
        problems["appears more than once"].append(lesson_cell)
    elif index not in by_id:
        problems["had lost its label, and was found by its content"].append(lesson_cell)
    if cell.kind != lesson_cell.cell_type and role != "written":
        problems["had been turned into text, and was run as code"].append(lesson_cell)
        cell = replace(cell, source=_CODE_FENCE.sub("", cell.source))
    cells[index] = replace(cell, kind=lesson_cell.cell_type, role=role, lesson_cell=lesson_cell)
    return index


def _match_by_content(
    cells: Sequence[Cell], lesson_cell: NotebookNode, prompt: NotebookNode
) -> list[int]:
    """Return the indices of the unassigned cells whose content identifies them as `lesson_cell`."""
    grade_id, role = get_grade_id(lesson_cell), get_role(lesson_cell)

    def is_match(index: int, cell: Cell) -> bool:
        if role == "written":
            return cell.kind == "markdown" and index > 0 and cells[index - 1].lesson_cell is prompt
        if cell.kind != "code":
            return False
        if role == "answer":
            return _defines_name(cell, grade_id)
        if role == "check":
            return grade_id.removeprefix("test_") in _CHECK_CALL.findall(cell.source)
        return cell.source.strip() == lesson_cell.source.strip()

    return [i for i, cell in enumerate(cells) if cell.role == "own" and is_match(i, cell)]


def _defines_name(cell: Cell, name: str) -> bool:
    source = cell.source
    return cell.kind == "code" and name in source and name in analyze_symbols(source).defines


def _restore_cells(cells: list[Cell], required: Sequence[NotebookNode], problems: Problems) -> None:
    """Insert the missing cells, and the lesson's version of edited set-up and check cells."""
    previous_index = -1
    for lesson_cell in required:
        role = get_role(lesson_cell)
        restored = Cell(lesson_cell.cell_type, lesson_cell.source, role, lesson_cell)
        index = next((i for i, cell in enumerate(cells) if cell.lesson_cell is lesson_cell), None)
        if index is None:
            if role == "answer" and any(_defines_name(cell, restored.name) for cell in cells):
                problems["was in another exercise's cell"].append(lesson_cell)
            else:
                problems["was missing; its cell was put back"].append(lesson_cell)
            index = previous_index + 1
            cells.insert(index, restored)
        elif role in ("setup", "check") and cells[index].edited:
            problems["was edited; both versions were run"].append(lesson_cell)
            edited = replace(cells[index], role="own", lesson_cell=None)
            cells[index : index + 1] = [restored, edited] if role == "setup" else [edited, restored]
            index += 1
        previous_index = index


def _describe_cell(lesson_cell: NotebookNode) -> str:
    role, name = get_role(lesson_cell), get_grade_id(lesson_cell).removeprefix("test_")
    if role == "setup":
        return "the set-up cell"
    return f"the check of {name}" if role == "check" else f"the answer {name}"
