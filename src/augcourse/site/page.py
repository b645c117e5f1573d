"""A lesson's page: the blank notebook, with the outputs of its demonstrations."""

from collections.abc import Collection, Mapping

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from augcourse.authoring.source import create_notebook
from augcourse.notebooks.repair import get_role
from augcourse.site.execution import Outputs
from augcourse.site.links import rewrite_links

# The prefix of a prediction exercise's name. The cell after its check often shows the answer.
PREDICTION_PREFIX = "predict_"
MYST_NB_OPTIONS = {
    "image": {"alt": "The picture that the code above draws"},
    "code_prompt_show": "Make your prediction, then show the result",
    "code_prompt_hide": "Hide the result",
}
DOWNLOAD_LINK = (
    '<p class="download"><a href="notebooks/{0}.ipynb" download>Download the notebook</a> '
    'to write and check your answers. <a href="index.html#how-to-start">How to start</a></p>'
)
NOT_RUN = ":::{note}\nThis lesson's pictures and results appear when you run its notebook.\n:::"


def build_page(
    lesson: str, blank: NotebookNode, outputs: Mapping[str, Outputs] | None, pages: Collection[str]
) -> NotebookNode:
    """Combine a blank notebook with outputs, collapsing any that follow a prediction prompt.

    Args:
        lesson: The lesson's name.
        blank: The learner's notebook.
        outputs: The publishable outputs by cell id, or None if the lesson was not executed.
        pages: The names of the notebooks that have a page, for links.

    Returns:
        A notebook for MyST-NB to render.
    """
    cells = []
    for previous, cell in zip([None, *blank.cells], blank.cells, strict=False):
        if cell.cell_type == "code":
            cell_outputs = (outputs or {}).get(cell.id, [])
            collapse = cell_outputs and previous and _is_prediction_prompt(previous)
            tags = [get_role(cell), *(["hide-output"] if collapse else [])]
            metadata = {"tags": tags, "mystnb": MYST_NB_OPTIONS}
            cells.append(new_code_cell(cell.source, metadata=metadata, outputs=cell_outputs))
            continue
        text = rewrite_links(cell.source, pages)
        if previous is None:
            title, _, body = text.partition("\n")
            notes = [DOWNLOAD_LINK.format(lesson), *([NOT_RUN] if outputs is None else [])]
            text = "\n\n".join([title, *notes, body])
        if get_role(cell) == "written":
            text = f":::written\n{text}\n:::"
        cells.append(new_markdown_cell(text))
    return create_notebook(cells)


def _is_prediction_prompt(cell: NotebookNode) -> bool:
    return cell.id.startswith(f"test_{PREDICTION_PREFIX}") or "**Guess first" in cell.source
