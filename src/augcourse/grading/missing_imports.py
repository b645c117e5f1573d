"""Which imports an answer depends on. A missing or broken one does not make the answer wrong."""

from collections.abc import Iterable, Sequence, Set
from functools import cached_property

from augcourse.execution.errors import ErrorRecord
from augcourse.grading.session import Failure
from augcourse.notebooks.symbols import (
    WILDCARD,
    Symbols,
    analyze_statements,
    analyze_symbols,
    find_dependencies,
)


class ImportTracer:
    """Traces an answer to its imports statement by statement, so that unused ones do not count.

    Args:
        failures: The statements that raised, in order.
        sources: The cells that ran.
        setup_names: The names that the lesson defines, whatever those cells do.
    """

    def __init__(
        self, failures: Iterable[Failure], sources: Sequence[str], setup_names: Set[str]
    ) -> None:
        self._sources, self._setup_names = sources, setup_names
        self._missing_module_by_name: dict[str, str] = {}
        for statement, error in failures:
            if module := self._find_cause(error):
                undefined = analyze_symbols(statement).defines - setup_names
                self._missing_module_by_name |= dict.fromkeys(undefined, module)

    def find_missing_module(self, name: str, errors: Iterable[ErrorRecord]) -> str | None:
        """Return a missing module that caused one of `errors` or that `name` depends on, if any."""
        module = next(filter(None, map(self._find_cause, errors)), None)
        if module or not self._missing_module_by_name:
            return module
        required = find_dependencies([name], self._statements, self._setup_names)
        return self._look_up_module(sorted(required - {WILDCARD}))

    def find_required_packages(self, name: str) -> set[str]:
        """Return the packages imported by the statements that `name` depends on."""
        required = find_dependencies([name], self._statements, self._setup_names)
        return {package for s in self._statements if s.defines & required for package in s.packages}

    def _find_cause(self, error: ErrorRecord) -> str | None:
        # The sandbox omits the trusted parts of augcourse on purpose.
        if (module := error["missing_module"]) and not module.startswith("augcourse"):
            return module
        name = error["undefined_name"]
        return self._look_up_module([name, WILDCARD]) if name else None

    def _look_up_module(self, names: Iterable[str]) -> str | None:
        return next(filter(None, map(self._missing_module_by_name.get, names)), None)

    @cached_property
    def _statements(self) -> list[Symbols]:
        return [symbols for source in self._sources for symbols in analyze_statements(source)]
