"""The public API for checks modules. See `docs/writing-a-lesson.md`."""

from collections.abc import Callable
from typing import Any

from augcourse.arrays import IGNORE, Array, library
from augcourse.checking import common, inputs, returns
from augcourse.checking.distributions import (
    Choice,
    Coin,
    Distribution,
    Event,
    Integers,
    Normal,
    Samples,
    Uniform,
    compute_acceptance_interval,
)
from augcourse.checking.exact import Exact, Steady
from augcourse.checking.inputs import call
from augcourse.checking.mistakes import Mistake
from augcourse.checking.prediction import Prediction
from augcourse.checking.quiz import Question, quiz
from augcourse.checking.related import Related
from augcourse.checking.sampled import Results, Sampled
from augcourse.checking.trained import Trained
from augcourse.checking.verdict import Fault, FaultKind, Verdict
from augcourse.execution import wording
from augcourse.execution.plain import are_close, get_marker
from augcourse.execution.probes import policy, probe
from augcourse.execution.runner import KEY, RNG, Call, Outcome
from augcourse.show.panels import Panel

# A right or wrong example answer.
Answer = Callable[..., Any]
# An image with its labels.
ArrayPair = tuple[Array, Array]

__all__ = [
    "IGNORE",
    "KEY",
    "RNG",
    "Answer",
    "Array",
    "ArrayPair",
    "Call",
    "Choice",
    "Coin",
    "Distribution",
    "Event",
    "Exact",
    "Fault",
    "FaultKind",
    "Integers",
    "Mistake",
    "Normal",
    "Outcome",
    "Panel",
    "Prediction",
    "Question",
    "Related",
    "Results",
    "Sampled",
    "Samples",
    "Steady",
    "Trained",
    "Uniform",
    "Verdict",
    "are_close",
    "call",
    "common",
    "compute_acceptance_interval",
    "get_marker",
    "inputs",
    "library",
    "policy",
    "probe",
    "quiz",
    "returns",
    "wording",
]
