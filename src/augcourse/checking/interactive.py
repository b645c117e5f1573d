"""`check` and `hint`, and the kernel settings that importing them applies."""

import html
import os
import sys
import traceback
from collections import Counter
from types import TracebackType
from typing import Any

from augcourse.checking.assessment import assess_answer
from augcourse.checking.registry import find_exercise
from augcourse.checking.verdict import Verdict
from augcourse.show.palette import GREEN
from augcourse.show.panels import build_display_data
from augcourse.text import wrap_text

_hint_counts: Counter[str] = Counter()


class CheckFailed(AssertionError):
    """Raised by `check` when an answer does not pass.

    Attributes:
        mistake: The name of the matched mistake, or None.
    """

    def __init__(self, message: str, mistake: str | None = None) -> None:
        super().__init__(message)
        self.mistake = mistake

    def _render_traceback_(self) -> list[str]:
        """Returns the lines that IPython displays in place of a traceback."""
        title, *rest = str(self).split("\n")
        return [f"\x1b[1m{title}\x1b[0m", *rest]


def check(name: str, answer: Any) -> None:
    """Checks an answer and displays the verdict.

    Args:
        name: The exercise's name, such as "to_float".
        answer: The function, class or value to check.

    Raises:
        CheckFailed: The answer does not pass, or no exercise is called `name`.
        CourseError: A bundle or a checks module cannot be loaded.
    """
    try:
        try:
            exercise = find_exercise(name)
        except (LookupError, TypeError) as error:
            raise CheckFailed(str(error)) from None
        verdict = assess_answer(exercise, answer, sys._getframe(1).f_globals)
        text = format_message(name, verdict)
        if _is_in_kernel():
            _display_verdict(verdict, text)
        elif verdict.passed:
            print(text)
        if not verdict.passed:
            raise CheckFailed(text, verdict.mistake)
    except CheckFailed as failure:
        # A bare `raise` adds no frame, so outside IPython too the traceback ends at the caller.
        failure.__traceback__ = None
        raise


def hint(name: str) -> None:
    """Prints an exercise's first hint, and one more on each later call.

    Args:
        name: The exercise's name. If there is no such exercise, that is printed instead.
    """
    try:
        hints = find_exercise(name).hints
    except (LookupError, TypeError) as error:
        print(error)
        return
    _hint_counts[name] += 1
    for number, text in enumerate(hints[: _hint_counts[name]], 1):
        print(wrap_text(f"Hint {number} of {len(hints)}. {text}"))
    if _hint_counts[name] < len(hints):
        print("Run this again for a stronger hint.")


def format_message(name: str, verdict: Verdict) -> str:
    """Formats a verdict as the text that a learner reads.

    Args:
        name: The exercise's name.
        verdict: The verdict on its answer.

    Returns:
        The status, the paragraphs and, unless the answer passed, a pointer to `hint`.
    """
    footer = [] if verdict.passed else [f'hint("{name}") has more.']
    return "\n\n".join([f"{name}: {verdict.status}", *verdict.notebook_paragraphs, *footer])


def _is_in_kernel() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _display_verdict(verdict: Verdict, text: str) -> None:
    """Displays a pass's `text`, or a failure's panels. `CheckFailed` carries a failure's text."""
    from IPython.display import display

    if verdict.passed:
        style = f"border-left: 4px solid {GREEN}; padding: 0.3em 0.8em; white-space: pre-wrap"
        markup = f'<div style="{style}">✓ {html.escape(text)}</div>'
        display({"text/plain": text, "text/html": markup}, raw=True)
    elif verdict.panels:
        data, metadata = build_display_data(verdict.panels)
        display(data, metadata=metadata, raw=True)


def _handle_not_implemented(
    shell: Any, error_type: type, error: Exception, tb: TracebackType, tb_offset: int | None = None
) -> None:
    """Shows a call to a blank answer without a traceback, and any other such error with one."""
    *_, (frame, _) = traceback.walk_tb(tb)
    name = frame.f_code.co_qualname.partition(".")[0]
    in_user_definition = frame.f_globals is shell.user_global_ns and name.isidentifier()
    if error_type is NotImplementedError and not error.args and in_user_definition:
        lines = [
            f"This cell uses `{name}`, which you have not written yet.",
            "Replace its `raise NotImplementedError()` with your code, and run both cells again.",
        ]
        vars(error)["_render_traceback_"] = lambda: lines
    # This call emits the error output that nbclient and nbgrader look for.
    shell.showtraceback(tb_offset=tb_offset, running_compiled_code=True)


if _is_in_kernel():
    _shell = sys.modules["IPython"].get_ipython()
    # A shell has only one custom exception handler, so an existing one is kept.
    if not _shell.custom_exceptions:
        _shell.set_custom_exc((NotImplementedError,), _handle_not_implemented)

    # JAX reads these two variables on first use, and every lesson imports `check` before that.
    # By default the first kernel preallocates 75% of GPU memory, leaving too little for the others.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # For an answer that first imports JAX during its check, too late for `runner._pin_jax_to_cpu`.
    os.environ.setdefault("JAX_DEFAULT_MATMUL_PRECISION", "highest")
