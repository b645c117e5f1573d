"""Running an `ExecutionPlan` to reach a verdict on each exercise.

`augcourse check` and `augcourse class grade` both call this. They differ only in how they start a
session, and in the seed.

The first pass runs cells as Jupyter does: an error ends its cell. A statement can fail here and
have worked for the learner, if it reads the keyboard, their own files or a deleted cell's variable.
So if an exercise then fails, a second pass runs past each failing statement. It ends by repeating
the cells that needed a name from further down, which the learner ran out of order.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from augcourse.checking.exercise import Exercise
from augcourse.checking.verdict import TOO_SLOW, Status, Verdict
from augcourse.execution.errors import ErrorRecord, format_error
from augcourse.grading.missing_imports import ImportTracer
from augcourse.grading.plan import ExecutionPlan, Step
from augcourse.grading.session import CellResult, Failure, ShellSession
from augcourse.limits import CELL_TIMEOUT_SECONDS, NOTEBOOK_TIMEOUT_FACTOR
from augcourse.notebooks.repair import Cell
from augcourse.notebooks.symbols import analyze_symbols
from augcourse.sandbox.errors import SessionTerminatedError
from augcourse.text import wrap_text

logger = logging.getLogger(__name__)

# Charged for each restart, so that a notebook full of crashes also times out.
RESTART_SECONDS = 0.2

SessionFactory = Callable[[], AbstractContextManager[ShellSession]]


@dataclass
class ExecutionResults:
    """The result of running a notebook.

    Attributes:
        verdicts: By exercise.
        unjudged: By exercise, why it neither passed nor fairly failed. This overrides a verdict.
        printed: By cell index, the start of its output.
        cell_errors: By cell index, what went wrong, as a phrase that follows "It".
        suspect_packages: For each answer that raised or stopped, the packages that it depends on.
        retry_next_run: Whether a change to this machine could change the result.
    """

    verdicts: dict[str, Verdict] = field(default_factory=dict)
    unjudged: dict[str, str] = field(default_factory=dict)
    printed: dict[int, str] = field(default_factory=dict)
    cell_errors: dict[int, str] = field(default_factory=dict)
    suspect_packages: dict[str, set[str]] = field(default_factory=dict)
    retry_next_run: bool = False

    @property
    def failing(self) -> set[str]:
        """The exercises whose verdict is not a pass."""
        return {name for name, verdict in self.verdicts.items() if not verdict.passed}


def execute_notebook(
    cells: Sequence[Cell],
    exercises: Mapping[str, Exercise],
    start_session: SessionFactory,
    timeout_seconds: float,
) -> ExecutionResults:
    """Run a notebook, and judge its answers.

    Args:
        cells: The repaired notebook.
        exercises: The exercises to judge, by name.
        start_session: Starts a new shell. It is called for each pass, and after each crash.
        timeout_seconds: The limit for one cell or one check.

    Returns:
        Results in which each exercise has a verdict, or is unjudged.
    """
    return _Executor(ExecutionPlan(cells, exercises), start_session, timeout_seconds).execute()


class _Executor:
    def __init__(
        self, plan: ExecutionPlan, start_session: SessionFactory, timeout_seconds: float
    ) -> None:
        self.plan, self.start_session, self.timeout_seconds = plan, start_session, timeout_seconds
        self.results = ExecutionResults()
        self.remaining_seconds = timeout_seconds * NOTEBOOK_TIMEOUT_FACTOR
        self.continue_on_error = False
        self.cell_results: dict[int, CellResult] = {}
        self.answer_errors: dict[str, Sequence[ErrorRecord]] = {}
        # By exercise, the index of the last cell in which the learner called `check` on it.
        self.check_call_indices: dict[str, int] = {}
        self.fatal_steps: dict[Step, Verdict | None] = {}
        self.retried_steps: set[Step] = set()
        self.timed_out_indices: set[int] = set()

    def execute(self) -> ExecutionResults:
        results, finished = self.results, self._run_passes()
        sources = [self.plan.cells[i].source for i in {*self.cell_results, *results.cell_errors}]
        imports = ImportTracer(self._list_failures(), sources, self.plan.setup_names)
        for name in self.plan.exercises:
            verdict = results.verdicts.get(name)
            if verdict and verdict.passed:
                continue
            if not (verdict and finished):
                total_seconds = self.timeout_seconds * NOTEBOOK_TIMEOUT_FACTOR
                results.unjudged[name] = f"the notebook used up its {total_seconds:g} seconds"
            elif verdict.mistake == TOO_SLOW:
                results.unjudged[name] = (
                    f"its check needs more than the --timeout of {self.timeout_seconds:g} seconds"
                )
            elif cause := self._find_external_cause(name, imports):
                results.unjudged[name] = cause
                results.retry_next_run = True
            else:
                if verdict.status is Status.BLANK and (error := self._find_definition_error(name)):
                    text = wrap_text(f"The cell that should define `{name}` {error}")
                    results.verdicts[name] = verdict = Verdict(Status.RAISED, [text])
                if verdict.status in (Status.RAISED, Status.STOPPED):
                    results.suspect_packages[name] = self._find_suspect_packages(name, imports)
        return results

    def _run_passes(self) -> bool:
        """Run the notebook until another pass could change nothing. False if it times out."""
        plan, results = self.plan, self.results
        demos, repeated = plan.find_initial_demos(), set[int]()
        while self._run_steps(plan.build_steps(demos, repeated)):
            # A name that is looked up dynamically, as by `eval`, shows only when it is undefined.
            errors = [error for _, error in self._list_failures()]
            errors += [error for name in results.failing for error in self.answer_errors[name]]
            required = plan.find_defining_cells(error["undefined_name"] for error in errors)
            if more_demos := required & plan.demo_indices - demos:
                demos |= more_demos
            elif self.continue_on_error or not results.failing:
                return True
            else:
                repeated = self._find_premature_cells()
                if not (repeated or any(cell.truncated for cell in self.cell_results.values())):
                    return True
                self.continue_on_error = True
            logger.debug("Running again; continue_on_error=%s", self.continue_on_error)
            # What passed with Jupyter's handling of errors stays passed.
            for name in results.failing if self.continue_on_error else list(results.verdicts):
                del results.verdicts[name]
        return False

    def _find_premature_cells(self) -> set[int]:
        """Return the indices of the cells that failed on a name which a later cell defines."""
        return {
            index
            for index, result in self.cell_results.items()
            if result.failures and (name := result.failures[0][1]["undefined_name"])
            if self.plan.is_defined_after(name, index)
        }

    def _run_steps(self, steps: Sequence[Step]) -> bool:
        """Run one pass, restarting after a step that ends the session. False if it times out."""
        completed_count = 0
        while completed_count < len(steps):
            self.check_call_indices.clear()
            with self.start_session() as session:
                try:
                    for position, step in enumerate(steps):
                        if session.connection.charged_seconds > self.remaining_seconds:
                            return False
                        if not (step.exercise and position < completed_count):
                            self._run_step(step, session)
                        completed_count = max(completed_count, position + 1)
                except SessionTerminatedError as error:
                    logger.debug("%s ended its session", step, exc_info=True)
                    self.remaining_seconds -= RESTART_SECONDS
                    if error.retryable and step not in self.retried_steps:
                        self.retried_steps.add(step)
                    else:
                        self._record_fatal_step(step, str(error))
                finally:
                    self.remaining_seconds -= session.connection.charged_seconds
        return True

    def _run_step(self, step: Step, session: ShellSession) -> None:
        if step in self.fatal_steps:
            if verdict := self.fatal_steps[step]:
                self.results.verdicts.setdefault(step.exercise, verdict)
        elif step.exercise:
            self._judge_answer(step, session)
        else:
            self._run_cell(step.index, session)

    def _judge_answer(self, step: Step, session: ShellSession) -> None:
        results, name = self.results, step.exercise
        previous = results.verdicts.get(name)
        if previous and previous.passed:
            return
        if step.from_check_call:
            index = self.check_call_indices.get(name)
            if index is None or self.plan.is_redefined_before_check(name, index):
                return
        result = session.judge_answer(step, self.timeout_seconds, results.failing)
        if result.verdict.passed or not previous or previous.status is Status.BLANK:
            results.verdicts[name], self.answer_errors[name] = result.verdict, result.errors

    def _run_cell(self, index: int, session: ShellSession) -> None:
        cell, seconds = self.plan.cells[index], self.timeout_seconds
        if index in self.timed_out_indices:
            # It may have defined names before it timed out, so it runs again, briefly.
            seconds /= 10
        elif index in self.plan.setup_indices:
            # Importing the lesson's libraries is not the learner's work.
            seconds = max(seconds, CELL_TIMEOUT_SECONDS)
        result = session.run_cell(
            cell.source, seconds, self.continue_on_error, cell.execution_count
        )
        self.cell_results[index] = result
        self.check_call_indices |= dict.fromkeys(result.checked, index)
        self.results.printed[index] = result.printed
        self.results.cell_errors.pop(index, None)
        if result.timed_out:
            self.timed_out_indices.add(index)
            self.results.cell_errors[index] = f"did not finish in {self.timeout_seconds:g} seconds"
        elif result.failures:
            self.results.cell_errors[index] = f"raised {format_error(result.failures[0][1])}"

    def _record_fatal_step(self, step: Step, description: str) -> None:
        self.fatal_steps[step] = None
        if name := step.exercise:
            verdict = Verdict(Status.STOPPED, [wrap_text(f"It {description}.")])
            self.results.verdicts[name] = self.fatal_steps[step] = verdict
            self.answer_errors[name] = ()
        else:
            self.results.cell_errors[step.index] = description

    def _list_failures(self) -> list[Failure]:
        ordered = (self.cell_results[index] for index in sorted(self.cell_results))
        return [failure for result in ordered for failure in result.failures]

    def _find_definition_error(self, name: str) -> str | None:
        """Return what kept the answer cell from defining `name`. A syntax error is not a blank."""
        for index, description in self.results.cell_errors.items():
            if self.plan.cells[index].name != name:
                continue
            if Step(index) in self.fatal_steps or index in self.timed_out_indices:
                return description
            for statement, error in self.cell_results[index].failures:
                relevant = not statement or name in analyze_symbols(statement).defines
                if relevant and error["type"] != NotImplementedError.__name__:
                    return f"raised {format_error(error)}"
        return None

    def _find_suspect_packages(self, name: str, imports: ImportTracer) -> set[str]:
        packages = imports.find_required_packages(name)
        # A cell that crashed Python defined nothing, whichever of its imports caused that.
        for index in self.plan.find_defining_cells([name]):
            if Step(index) in self.fatal_steps:
                packages |= analyze_symbols(self.plan.cells[index].source).packages
        return packages

    def _find_external_cause(self, name: str, imports: ImportTracer) -> str | None:
        """Return why the failure of exercise `name` may not be the learner's fault."""
        plan, errors = self.plan, self.answer_errors[name]
        if error := next(filter(None, map(self.results.cell_errors.get, plan.setup_indices)), None):
            return f"the lesson's own set-up cell {error}"
        if module := imports.find_missing_module(name, errors):
            return f"it relies on importing {module}, which was not found"
        required = plan.find_defining_cells([name, *(error["undefined_name"] for error in errors)])
        if required & plan.demo_indices & self.timed_out_indices:
            return "it relies on one of the lesson's demonstrations, which ran out of time"
        return None
