"""Which cells of a notebook run, in what order, and where each exercise is judged.

Cells run in order, and each exercise is judged at its check cell. The lesson's own demonstrations
are skipped, except those that define a name which the learner's cells use.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

from augcourse.checking.exercise import Exercise, FunctionExercise
from augcourse.notebooks.repair import Cell
from augcourse.notebooks.symbols import WILDCARD, analyze_symbols, find_dependencies


@dataclass(frozen=True)
class Step:
    """Running one cell, or judging one answer.

    Attributes:
        index: The cell to run or, with `exercise`, the position at which to judge.
        exercise: The name of the exercise to judge, or "".
        from_check_call: Judge the last answer that the learner's own cells passed to `check`,
            instead of the variable named after the exercise.
    """

    index: int
    exercise: str = ""
    from_check_call: bool = False


class ExecutionPlan:
    """What static analysis can tell about a notebook.

    Args:
        cells: The repaired notebook.
        exercises: The exercises to judge, by name.

    Attributes:
        setup_indices: The indices of the lesson's set-up cells.
        demo_indices: The indices of its unedited demonstrations.
        setup_names: The names that the set-up cells define.
    """

    def __init__(self, cells: Sequence[Cell], exercises: Mapping[str, Exercise]) -> None:
        self.cells, self.exercises = cells, exercises
        self._symbols = {
            index: analyze_symbols(cell.source)
            for index, cell in enumerate(cells)
            if cell.kind == "code" and cell.role != "check" and cell.source.strip()
            # A restored answer is a blank, which must not replace one defined elsewhere.
            if cell.role != "answer" or cell.number
        }
        self.setup_indices = self._select_roles("setup")
        self.demo_indices = self._select_roles("given")
        self._learner_indices = self._select_roles("own", "answer")
        self._check_indices = {
            cell.name: index
            for index, cell in enumerate(cells)
            if cell.role == "check" and cell.name in exercises
        }
        self.setup_names = {name for i in self.setup_indices for name in self._symbols[i].defines}

    def find_initial_demos(self) -> set[int]:
        """Return the indices of the demonstrations that the learner's cells visibly depend on."""
        used = {name for index in self._learner_indices for name in self._symbols[index].uses}
        return self.find_defining_cells(used) & self.demo_indices

    def find_defining_cells(self, names: Iterable[str]) -> set[int]:
        """Return the indices of the cells that define `names`, or anything that they depend on."""
        required = find_dependencies(names, self._symbols.values(), self.setup_names)
        return {index for index, symbols in self._symbols.items() if symbols.defines & required}

    def build_steps(self, demo_indices: Set[int], repeated_indices: Set[int]) -> list[Step]:
        """Build one pass through the notebook.

        Args:
            demo_indices: The demonstrations to run.
            repeated_indices: Cells to run again at the end, before failed answers are retried.

        Returns:
            The steps, in order.
        """
        # The set-up runs first wherever it has been moved to, and again there.
        first = min(self._learner_indices, default=len(self.cells))
        steps = [Step(index) for index in sorted(self.setup_indices) if index > first]
        retries = [Step(index) for index in sorted(repeated_indices)]
        skipped = self.demo_indices - demo_indices
        for index, cell in enumerate(self.cells):
            if self._check_indices.get(name := cell.name) == index:
                steps.append(Step(index, name))
                if repeated_indices or self._can_change_after_check(name):
                    retries.append(Step(len(self.cells), name))
                retries.append(Step(len(self.cells), name, from_check_call=True))
            elif index in self._symbols and index not in skipped:
                steps.append(Step(index))
        return steps + retries

    def is_defined_after(self, name: str, index: int) -> bool:
        """Return whether a cell after `index` may define `name`."""
        return any(i > index and s.defines & {name, WILDCARD} for i, s in self._symbols.items())

    def is_redefined_before_check(self, name: str, index: int) -> bool:
        """Return whether a cell between `index` and the lesson's check of `name` defines `name`."""
        end = self._check_indices[name]
        return any(index < i < end and name in s.defines for i, s in self._symbols.items())

    def _can_change_after_check(self, name: str) -> bool:
        """Return whether the learner's later cells could make a failed answer right."""
        if not isinstance(self.exercises[name], FunctionExercise):
            return True
        defining = self.find_defining_cells([name]) & self._learner_indices
        return any(index > self._check_indices[name] for index in defining)

    def _select_roles(self, *roles: str) -> set[int]:
        return {index for index in self._symbols if self.cells[index].role in roles}
