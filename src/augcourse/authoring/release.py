"""Removing the solutions from a notebook, with nbgrader's own preprocessors."""

import copy
import re

from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import ClearSolutions, InstantiateTests, SaveCells


class ClearAnswers(ClearSolutions):
    """nbgrader's `ClearSolutions`, except that a top-level solution region leaves no stub.

    The stub raises `NotImplementedError`. That suits a function body, but after `answer = ...` it
    would stop the cell even once the learner had filled in the answer.
    """

    def preprocess_cell(
        self, cell: NotebookNode, resources: dict, cell_index: int
    ) -> tuple[NotebookNode, dict]:
        """Delete a cell's top-level solution regions, and replace the others with stubs.

        Args:
            cell: The cell, which is modified in place.
            resources: nbconvert's shared state.
            cell_index: The cell's index in its notebook.

        Returns:
            The cell and the resources.
        """
        begin, end = self.begin_solution_delimeter, self.end_solution_delimeter
        top_level = re.compile(rf"\n### {begin}\n.*?\n### {end}$", re.DOTALL | re.MULTILINE)
        if cell.cell_type == "code" and top_level.search(cell.source):
            cell.source = top_level.sub("", cell.source)
            if begin not in cell.source:
                return cell, resources
        return super().preprocess_cell(cell, resources, cell_index)


PREPROCESSORS = [
    ClearAnswers if preprocessor is ClearSolutions else preprocessor
    for preprocessor in GenerateAssignment.preprocessors.default()
]


def clear_solutions(solved: NotebookNode) -> NotebookNode:
    """Generate the learner's notebook, as `nbgrader generate_assignment` does in a class directory.

    Args:
        solved: nbgrader's source notebook. It is not modified.

    Returns:
        The blank notebook.
    """
    notebook, resources = copy.deepcopy(solved), dict[str, object]()
    for preprocessor in PREPROCESSORS:
        # These need a class directory's gradebook and test templates.
        if preprocessor not in (SaveCells, InstantiateTests):
            notebook, resources = preprocessor().preprocess(notebook, resources)
    return notebook
