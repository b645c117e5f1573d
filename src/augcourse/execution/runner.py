"""Calling an answer on plain inputs, and recording its results as plain data."""

import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import numpy as np

from augcourse.execution.errors import ErrorRecord, record_error
from augcourse.execution.output import capture_output
from augcourse.execution.plain import (
    BLANK,
    Plain,
    count_array_bytes,
    get_marker,
    make_hashable,
    to_plain,
)
from augcourse.execution.probes import PROBES
from augcourse.execution.timeouts import (
    CallTimeoutError,
    CallTimer,
    Timeout,
    TotalTimeoutError,
    enforce_timeout,
)

# Arguments that stand for a NumPy generator and a JAX key, created from the call's seed.
RNG = {"random": "rng"}
KEY = {"random": "key"}

# After one of these, no further call is made.
_STOPPING_TYPES = (CallTimeoutError, TotalTimeoutError, KeyboardInterrupt)
STOPPING_ERRORS = tuple(error_type.__name__ for error_type in _STOPPING_TYPES)
_RECORDED_TYPES = (Exception, SystemExit, *_STOPPING_TYPES)
# For the arrays of one call's distinct results. Right answers return a fraction of it.
MAX_RESULT_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Call:
    """One set of arguments for an answer.

    Attributes:
        args: Plain values, `RNG`, `KEY` or probes. They are passed by position; the names are for
            messages.
        repeats: How many times to call. Repeats share one generator, and each gets a new key.
        seed: The seed of that generator and those keys.
        mode: "jax" and "jit" pass arrays as JAX arrays. "jit" also compiles the answer, with Python
            numbers static.
        then: Methods to call on the result, each as `[name, *arguments]`. The list of their results
            is recorded in its place.
        builds: If positive, the answer is called once with this many arguments and returns a
            function, which each repeat calls with the rest.
    """

    args: dict[str, Plain]
    repeats: int = 1
    seed: int = 0
    mode: Literal["numpy", "jax", "jit"] = "numpy"
    then: Sequence[Sequence[Plain]] = ()
    builds: int = 0


class NotAFunction(TypeError):
    """An answer that should return a function returned something else. Learners see this name."""


@dataclass
class Outcome:
    """The result of one `Call`.

    Attributes:
        values: One for each repeat, up to the first error. Empty if they were too large.
        error: The exception that ended the repeats, if any.
        changed: The names of the arguments that the answer mutated.
        printed: The start of what it printed.
        warnings: Its first distinct warnings.
    """

    values: list[Plain] = field(default_factory=list)
    error: ErrorRecord | None = None
    changed: list[str] = field(default_factory=list)
    printed: str = ""
    warnings: list[str] = field(default_factory=list)

    def pack(self) -> dict[str, Any]:
        """Return the fields, with each distinct value once and `order` indexing them by repeat."""
        distinct = {id(value): value for value in self.values}
        indices = {key: index for index, key in enumerate(distinct)}
        order = [indices[id(value)] for value in self.values]
        return {**vars(self), "values": list(distinct.values()), "order": order}


def run_answer(answer: Any, calls: Sequence[Call], timeout: Timeout | None = None) -> list[Outcome]:
    """Call an answer, and record what it returns, raises and prints.

    Args:
        answer: The learner's function, class or value.
        calls: The arguments to call it with. Empty if it should be a value.
        timeout: Its limits on CPU time, or None for no limit.

    Returns:
        One outcome for each call, ending early after a timeout or an interrupt. An answer that is
        a value, or that should be one, gives a single outcome.
    """
    if not calls:
        return [Outcome([to_plain(answer)])]
    if not callable(answer):
        return [Outcome([BLANK if answer is Ellipsis else {"uncallable": to_plain(answer)}])]

    @cache
    def compile_answer(static: tuple[int, ...], keys: tuple[int, ...]) -> Callable[..., Any]:
        import jax

        # A new wrapper, or JAX would reuse a trace made before the learner fixed a helper. It
        # takes seeds, because creating a key outside `jit` takes longer than the call itself.
        def wrapper(*args: Any) -> Any:
            return answer(*(jax.random.key(a) if i in keys else a for i, a in enumerate(args)))

        return jax.jit(wrapper, static_argnums=static)

    outcomes = []
    with enforce_timeout(timeout) as timer:
        for call in calls:
            outcomes.append(outcome := Outcome())
            function = answer
            if call.mode == "jit":
                args = list(enumerate(call.args.values()))
                static = tuple(
                    index
                    for index, arg in args
                    if isinstance(arg, int | float) or get_marker(arg, "policy") is not None
                )
                keys = tuple(index for index, arg in args if get_marker(arg, "random"))
                function = compile_answer(static, keys)
            with capture_output() as output, _pin_jax_to_cpu():
                try:
                    _run_repeats(function, call, outcome, timer)
                except _RECORDED_TYPES as error:
                    outcome.error = record_error(error)
            outcome.printed, outcome.warnings = output.printed, output.warnings
            if outcome.error and outcome.error["type"] in STOPPING_ERRORS:
                break
    return outcomes


@contextmanager
def _pin_jax_to_cpu() -> Iterator[None]:
    """Compute as class grading does. A GPU's TF32 products are coarser than checks' tolerances."""
    with ExitStack() as stack:
        if jax := sys.modules.get("jax"):
            # This covers arrays that the learner has put on a GPU explicitly.
            stack.enter_context(jax.default_matmul_precision("highest"))
            if "cpu" in (jax.config.jax_platforms or "cpu"):
                stack.enter_context(jax.default_device("cpu"))
        yield


def _run_repeats(
    function: Callable[..., Any], call: Call, outcome: Outcome, timer: CallTimer
) -> None:
    rng = np.random.default_rng(call.seed)
    factories = [_create_factory(value, call.mode, rng) for value in call.args.values()]
    remaining_bytes, distinct = MAX_RESULT_BYTES, dict[Hashable, Plain]()
    builder_args = [create() for create in factories[: call.builds]]
    if call.builds:
        function = timer.call(function, *builder_args)
        if not callable(function):
            raise NotAFunction(f"it returned {type(function).__name__}, which cannot be called")
    # A statistical check repeats this loop tens of thousands of times.
    repeat_factories = factories[call.builds :]
    mutable_args = [
        (index, name, value)
        for index, (name, value) in enumerate(call.args.items())
        if isinstance(value, np.ndarray | list)
    ]
    for _ in range(call.repeats):
        repeat_args = [create() for create in repeat_factories]
        result = timer.call(function, *repeat_args)
        if call.then:
            result = [
                timer.call(
                    getattr(result, method), *(_create_factory(v, call.mode, rng)() for v in values)
                )
                for method, *values in call.then
            ]
        value = to_plain(result)
        # A Bernoulli draw has two results however often it is repeated. Keep one copy of each.
        stored = distinct.setdefault(make_hashable(value), value)
        if stored is value and (remaining_bytes := remaining_bytes - count_array_bytes(value)) < 0:
            outcome.values = []
            return
        outcome.values.append(stored)
        args = builder_args + repeat_args
        outcome.changed = [
            name for i, name, before in mutable_args if _was_mutated(before, args[i])
        ]
        if outcome.changed:
            return


def _create_factory(value: Plain, mode: str, rng: np.random.Generator) -> Callable[[], Any]:
    """Return a function that gives the argument that `value` stands for, anew for each repeat."""
    if isinstance(value, int | float | str):
        return lambda: value
    if get_marker(value, "random") == "rng":
        return lambda: rng
    if (settings := get_marker(value, "policy")) is not None:
        from augcourse.pipeline import Policy

        policy = Policy(**settings)
        return lambda: policy
    if mode == "numpy":
        return value.copy if isinstance(value, np.ndarray) else lambda: _instantiate(value)

    import jax

    if get_marker(value, "random") == "key":
        create_key = np.uint32 if mode == "jit" else jax.random.key
        return lambda: create_key(int(rng.integers(2**32)))
    on_device = jax.device_put(value.copy()) if isinstance(value, np.ndarray) else value
    return lambda: on_device


def _instantiate(value: Plain) -> Any:
    """Return a deep copy of `value`, with each probe marker replaced by its function."""
    if isinstance(value, list | tuple):
        return type(value)(map(_instantiate, value))
    if isinstance(value, dict) and "probe" in value:
        return PROBES[value["probe"]]
    return value.copy() if isinstance(value, np.ndarray) else value


def _was_mutated(before: Plain, after: Any) -> bool:
    if isinstance(before, np.ndarray) and isinstance(after, np.ndarray):
        return before.shape != after.shape or before.tobytes() != after.tobytes()
    if isinstance(before, list) and isinstance(after, list):
        return make_hashable(to_plain(_instantiate(before))) != make_hashable(to_plain(after))
    return False
