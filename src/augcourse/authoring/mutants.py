"""Mutation testing: small syntactic changes to a solution, which its check should reject.

A mutation operator takes an AST node, and yields replacements for it.
"""

import ast
import copy
import re
from collections.abc import Callable, Iterator, Sequence

Mutation = Callable[[ast.AST], Iterator[ast.AST]]

_INVERSES = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
_SIMILAR = {ast.FloorDiv: ast.Div, ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.Pow: ast.Mult}
_COMPARISONS = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
}
_NAME_PAIRS = [
    *[("x", "y"), ("dx", "dy"), ("xs", "ys"), ("width", "height"), ("left", "top")],
    *[("right", "bottom"), ("column", "row"), ("columns", "rows"), ("a", "b"), ("low", "high")],
    *[("min", "max"), ("minimum", "maximum"), ("sin", "cos"), ("floor", "ceil"), ("any", "all")],
    *[("zeros", "ones"), ("tile", "repeat"), ("mean", "sum"), ("uniform", "normal")],
]
_COUNTERPARTS = dict(_NAME_PAIRS) | {second: first for first, second in _NAME_PAIRS}
# Calls whose result resembles their input, so that they are easy to omit.
_REMOVABLE_CALLS = {
    *("abs", "astype", "ceil", "clip", "copy", "deg2rad", "floor", "inv", "max", "maximum", "min"),
    *("minimum", "radians", "rint", "round", "sort", "sqrt"),
}
_ARRAY_MODULES = {"np", "jnp", "np.linalg"}


def _offset_constant(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        yield from (ast.Constant(ast.literal_eval(node) + offset) for offset in (-1, 1))


def _invert_operator(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.BinOp) and type(node.op) in _INVERSES:
        yield ast.BinOp(node.left, _INVERSES[type(node.op)](), node.right)


def _scale_constant(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Constant) and isinstance(node.value, float) and node.value:
        yield from (ast.Constant(round(node.value * factor, 12)) for factor in (0.8, 1.2))


def _replace_operator(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.BinOp) and type(node.op) in _SIMILAR:
        yield ast.BinOp(node.left, _SIMILAR[type(node.op)](), node.right)
    elif isinstance(node, ast.Compare):
        for index, op in enumerate(node.ops):
            for replacement in _COMPARISONS.get(type(op), ()):
                ops = [*node.ops[:index], replacement(), *node.ops[index + 1 :]]
                yield ast.Compare(node.left, ops, node.comparators)


def _swap_operands(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Tuple | ast.List) and len(node.elts) > 1:
        yield type(node)([node.elts[1], node.elts[0], *node.elts[2:]], node.ctx)
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
        yield ast.BinOp(node.right, node.op, node.left)


def _replace_name(node: ast.AST) -> Iterator[ast.AST]:
    """Replace a name with its counterpart, such as `x0` with `y0` or `np.min` with `np.max`."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        words = re.split(r"(_|\d+)", node.id)
        for index, word in enumerate(words):
            if word in _COUNTERPARTS:
                yield ast.Name("".join([*words[:index], _COUNTERPARTS[word], *words[index + 1 :]]))
    elif isinstance(node, ast.Attribute) and node.attr in _COUNTERPARTS:
        yield ast.Attribute(node.value, _COUNTERPARTS[node.attr], node.ctx)


def _remove_term(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(left, op, right):
            yield right if isinstance(left, ast.Constant) else left
            if isinstance(op, ast.BitAnd | ast.BitOr):
                yield right
        case ast.UnaryOp(_, operand) | ast.Attribute(operand, "T"):
            yield operand


def _remove_step(node: ast.AST) -> Iterator[ast.AST]:
    """Remove one of `_REMOVABLE_CALLS`, a keyword argument, an in-place update or an `if`."""
    if isinstance(node, ast.Call):
        qualifier, _, name = ast.unparse(node.func).rpartition(".")
        if name in _REMOVABLE_CALLS and (not qualifier or qualifier in _ARRAY_MODULES):
            yield from node.args[:1]
        elif name in _REMOVABLE_CALLS and isinstance(node.func, ast.Attribute):
            yield node.func.value
        for keyword in node.keywords:
            yield ast.Call(node.func, node.args, [k for k in node.keywords if k is not keyword])
    elif isinstance(node, ast.AugAssign | ast.If) or (
        isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript)
    ):
        yield ast.Pass()


BASIC_MUTATIONS = (_offset_constant, _invert_operator)
ALL_MUTATIONS = (
    *(*BASIC_MUTATIONS, _scale_constant, _replace_operator),
    *(_swap_operands, _replace_name, _remove_term, _remove_step),
)


def generate_mutants(source: str, mutations: Sequence[Mutation] = ALL_MUTATIONS) -> list[str]:
    """Apply each mutation operator at each node, one at a time.

    Args:
        source: Python source code.
        mutations: The mutation operators.

    Returns:
        The source of each distinct mutant, in a deterministic order. A few may behave like `source`.

    Raises:
        SyntaxError: If `source` does not parse.
    """
    module = ast.parse(source)
    names = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
    # `deepcopy` substitutes the replacement, because the memo says that it is the node's copy.
    mutants = (
        ast.unparse(copy.deepcopy(module, {id(node): replacement}))
        for node in ast.walk(module)
        for mutate in mutations
        for replacement in mutate(node)
        # An undefined name would only raise `NameError`.
        if not isinstance(replacement, ast.Name) or replacement.id in names
    )
    return [mutant for mutant in dict.fromkeys(mutants) if mutant != ast.unparse(module)]
