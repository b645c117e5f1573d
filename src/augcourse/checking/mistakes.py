"""The specification of a known mistake, and the mistakes that apply to every exercise."""

from typing import Any


class Mistake:
    """A known wrong answer, which `diagnosis` matches learners' answers against.

    Args:
        name: The identifier that verdicts and stored records carry.
        advice: The explanation shown to the learner.
        *examples: Answers that make this mistake.
        raises: A regular expression, searched for in "ErrorType: message @ source line" with
            whitespace collapsed. If given, `examples` are not used for matching by behaviour.
    """

    def __init__(self, name: str, advice: str, *examples: Any, raises: str | None = None) -> None:
        self.name = name
        self.advice = advice
        self.examples = examples
        self.raises = raises


# Exceptions that have the same cause in any exercise. These patterns are searched for in
# "ErrorType: message" only, without the source line.
GENERIC_MISTAKES = (
    Mistake(
        "array_as_condition",
        "`if`, `and`, `or`, `not`, `min` and `max` need a single value, and got a whole array. To "
        "work on every element at once, use `&`, `|`, `~`, `np.where` or `np.clip`.",
        raises=r"truth value of an array",
    ),
    Mistake(
        "array_as_number",
        "Python's `float`, `int` and `round` take a single number. For an array, use "
        "`.astype(...)` or `np.round`.",
        raises=r"arrays can be converted to Python scalars|doesn't define __round__",
    ),
    Mistake(
        "in_place_on_integers",
        "An operator such as `/=` writes into the array it is given, and an integer array cannot "
        "hold fractions. Make a new array instead, as in `result = image / 2`.",
        raises=r"Cannot cast ufunc '\w+' output",
    ),
    Mistake(
        "undefined_name",
        "Python does not know that name. Check its spelling, and that the code which defines it "
        "runs first. Names from other lessons do not carry over.",
        raises=r"^NameError",
    ),
    Mistake(
        "function_not_returned",
        "This exercise builds a function. Define one inside yours, and return it by name, with no "
        "brackets after it.",
        raises=r"^NotAFunction",
    ),
    Mistake(
        "float_as_index",
        "An index or a size must be an integer, and this one is a float. `/` and `np.floor` give "
        "floats even when the result is whole. Use `//`, `int(...)` or `.astype(int)`.",
        raises=r"arrays used as indices must be of integer|slice indices must be integers"
        r"|only integers, slices|float(64)?' object cannot be interpreted as an integer",
    ),
    Mistake(
        "numpy_under_jit",
        "NumPy's functions, `float` and `int` need real numbers. To compile or batch your function, "
        "JAX runs it on placeholders that have none yet. Use the `jnp` function of the same name, "
        "and leave values as arrays.",
        raises=r"TracerArrayConversionError|ConcretizationTypeError",
    ),
    Mistake(
        "python_if",
        "Under `jit` or `vmap`, Python sees a placeholder with no value yet, so it cannot choose a "
        "branch or pick out elements. Compute both results and choose with `jnp.where`, or use a "
        "PIX function, which makes the choice inside JAX.",
        raises=r"TracerBoolConversionError|NonConcreteBooleanIndexError",
    ),
    Mistake(
        "vmap_needs_batches",
        "`vmap` takes one item from every argument, so each needs one entry per image. Make that "
        "many keys with `jax.random.split(key, len(images))`. Keep a shared value out of the "
        "arguments: an inner function can use it by name.",
        raises=r"vmap was requested to map|vmap got inconsistent sizes",
    ),
    Mistake(
        "vmap_takes_a_function",
        "`vmap` takes just the function, and returns a new one to call: "
        "`jax.vmap(function)(keys, images)`.",
        raises=r"Expected a callable value|vmap in_axes must be",
    ),
)
