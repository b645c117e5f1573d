"""Simulated answers derived from a solution: equivalent ones, and ones with a bug."""

import ast
import random

from augcourse.authoring.mutants import BASIC_MUTATIONS, generate_mutants

# By parameter name. Advancing the random state keeps an answer correct, and gives it distinct
# results and its own JAX compilation.
_ADVANCE_RNG = {"rng": "rng.random({n})", "key": "key = jax.random.fold_in(key, {n})"}
# NumPy functions whose equivalents in `jax.numpy` accept the arguments that the solutions pass.
_JAX_FUNCTIONS = {"array", "clip", "concatenate", "roll", "rot90", "stack", "where"}


def refactor_answer(source: str, rng: random.Random) -> str:
    """Randomly rename a function's locals, advance its random state and extract a helper.

    Args:
        source: An answer's source. Unless it starts with a function, it is only reformatted.
        rng: Chooses the changes.

    Returns:
        The source of an equally correct answer.
    """
    module = ast.parse(source)
    function = module.body[0]
    if not isinstance(function, ast.FunctionDef):
        return ast.unparse(module)
    names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    all_parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
    local_names = {node.id for node in names if isinstance(node.ctx, ast.Store)} - all_parameters
    template = rng.choice(["{}", "my_{}", "{}_", "the_{}", "{}2"])
    for node in names:
        node.id = template.format(node.id) if node.id in local_names else node.id
    parameters = [parameter.arg for parameter in function.args.args]
    for name in parameters:
        if name in _ADVANCE_RNG and rng.random() < 0.5:
            function.body[:0] = ast.parse(_ADVANCE_RNG[name].format(n=rng.randint(1, 99))).body
    if rng.random() < 0.7:
        return ast.unparse(module)
    call = f"{function.name}({', '.join(parameters)})"
    function.name = f"work_out_{function.name}"
    return f"{ast.unparse(module)}\n\n\ndef {call}:\n    return work_out_{call}"


def convert_to_jax(source: str) -> str:
    """Replace common NumPy functions in `return` statements with those of `jax.numpy`.

    Args:
        source: An answer's source.

    Returns:
        The reformatted source, which imports `jax.numpy` if anything was replaced.
    """
    module = ast.parse(source)
    returns = [node for node in ast.walk(module) if isinstance(node, ast.Return)]
    converted = False
    for node in (child for statement in returns for child in ast.walk(statement)):
        match node:
            case ast.Attribute(ast.Name("np") as library, name) if name in _JAX_FUNCTIONS:
                library.id, converted = "jnp", True
    return "import jax.numpy as jnp\n\n\n" * converted + ast.unparse(module)


def generate_wrong_answers(source: str) -> list[str]:
    """Offset one constant by 1 or invert one arithmetic operator, in every possible way.

    Args:
        source: An answer's source.

    Returns:
        The source of each mutant. A few may still be correct.
    """
    return generate_mutants(source, BASIC_MUTATIONS)
