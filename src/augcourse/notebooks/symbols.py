"""Static analysis of the global names that a cell defines and uses."""

import ast
import re
import symtable
import warnings
from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import lru_cache

# In `Symbols.defines`, this stands for whatever `from module import *` defines.
WILDCARD = "*"
MAX_CACHED_LENGTH = 5_000

_MAGIC = re.compile(r"^([ \t]*+)(?:%{1,2}(?:time|timeit) +(?=\w)|[%!].*|.*\?$)", re.MULTILINE)
_DEFINITION = re.compile(r"^[ \t]*+(?:def|class) +(\w+)|^(\w+) *=", re.MULTILINE)
_WILDCARD_IMPORT = re.compile(r"\bimport *\*")
_IMPORT = re.compile(r"(?:^|[;:]) *+(?:from +(\w+)|import +([\w., ]+))", re.MULTILINE)
_PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Symbols:
    """The global names of a block of code.

    Attributes:
        defines: Those that it assigns or imports.
        uses: Those that it reads.
        packages: The top-level packages that it imports, in any scope.
    """

    defines: frozenset[str]
    uses: frozenset[str]
    packages: frozenset[str]


def analyze_symbols(code: str) -> Symbols:
    """Return the symbols of `code`, which may have magics. If it does not parse, they are a guess."""
    # A class's submissions share most of their cells, and those are short.
    return _analyze(code) if len(code) < MAX_CACHED_LENGTH else _analyze.__wrapped__(code)


@lru_cache(maxsize=500)
def _analyze(code: str) -> Symbols:
    defines = {WILDCARD} if _WILDCARD_IMPORT.search(code) else set()
    modules = (name for match in _IMPORT.findall(code) for name in "".join(match).split(","))
    packages = frozenset(re.split(r"[. ]", module.strip())[0] for module in modules) - {""}
    try:
        with warnings.catch_warnings(action="ignore"):
            module_scope = symtable.symtable(_MAGIC.sub(r"\1", code), "<cell>", "exec")
    except _PARSE_ERRORS:
        # IPython may still run it. Overestimating its uses costs only time.
        defines.update("".join(match) for match in _DEFINITION.findall(code))
        return Symbols(frozenset(defines), frozenset(re.findall(r"\w+", code)), packages)
    uses, scopes = set(), [module_scope]
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            if scope is module_scope or symbol.is_global():
                if symbol.is_assigned() or symbol.is_imported():
                    defines.add(symbol.get_name())
                if symbol.is_referenced():
                    uses.add(symbol.get_name())
    # `_` is an unused variable or IPython's last output, and links no statement to another.
    return Symbols(frozenset(defines - {"_"}), frozenset(uses), packages)


def analyze_statements(code: str) -> list[Symbols]:
    """Return the symbols of each top-level statement, or of all of `code` if it does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(_MAGIC.sub(r"\1", code)).body
        return [analyze_symbols(ast.unparse(statement)) for statement in statements]
    except _PARSE_ERRORS:
        return [analyze_symbols(code)]


def find_dependencies(
    roots: Iterable[str], blocks: Iterable[Symbols], leaves: Set[str]
) -> set[str]:
    """Find the names that some names depend on, transitively.

    Args:
        roots: The names to start from.
        blocks: Cells or statements. A name depends on all that a block which defines it uses.
        leaves: Names whose dependencies are not followed.

    Returns:
        `roots`, `WILDCARD` and their dependencies.
    """
    blocks_by_name = defaultdict(list)
    for block in blocks:
        for name in block.defines - leaves:
            blocks_by_name[name].append(block)
    found = {*roots, WILDCARD}
    pending, visited = list(found), set()
    while pending:
        for block in blocks_by_name[pending.pop()]:
            if block not in visited:
                visited.add(block)
                pending += block.uses - found
                found |= block.uses
    return found
