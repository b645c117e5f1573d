"""Plain values, call arguments and error locations as text for messages."""

import numpy as np

from augcourse.execution.errors import ErrorRecord
from augcourse.execution.plain import Plain, get_marker
from augcourse.execution.runner import Call
from augcourse.text import Rows, pluralize

# Larger arrays are described, not printed.
MAX_PRINTED_VALUES = 24
IMAGE_ARGUMENTS = ("image", "image_a", "image_b", "mask")


def describe_value(value: Plain) -> str:
    """Return a noun phrase for the type and size of `value`."""
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}, dtype {value.dtype}"
    if isinstance(value, list):
        return f"a list or tuple of {pluralize(len(value), 'item')}"
    if isinstance(value, str):
        return f"the text {value!r}"
    if isinstance(value, dict):
        names = {"blank": "`...`", "items": "a dict", "key": "a JAX key"}
        return names.get(next(iter(value))) or str(get_marker(value, "unreadable"))
    return "None" if value is None else f"the single value {value}"


def written(value: Plain) -> str:
    """Return the content of `value` if it is short enough to read, or else its description."""
    if isinstance(value, np.ndarray) and 0 < value.size <= MAX_PRINTED_VALUES:
        if value.ndim > 2 and value.shape[-1] == 1:
            return f"{written(value[..., 0])}  (one channel)"
        text = np.array2string(value, separator=", ", precision=4, suppress_small=True)
        return " ".join(text.split()) if value.ndim > 2 and value.size <= 8 else text
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, list | tuple) and len(value) <= 8:
        return f"[{', '.join(map(written, value))}]"
    if isinstance(value, dict) and "probe" in value:
        return value["probe"]
    if isinstance(value, dict) and "policy" in value:
        return f"Policy({', '.join(f'{name}={v}' for name, v in value['policy'].items())})"
    return describe_value(value)


def format_arguments(call: Call) -> Rows:
    """Return a table row for each argument of `call`, except its generator or key."""
    rows = []
    for name, value in call.args.items():
        if name in IMAGE_ARGUMENTS and value.size > MAX_PRINTED_VALUES:
            height, width = value.shape[:2]
            rows.append((name, f"{height} high, {width} wide: shape {value.shape}, {value.dtype}"))
        elif isinstance(value, str):
            rows.append((name, repr(value)))
        elif not get_marker(value, "random"):
            rows.append((name, written(value)))
    return rows


def format_error_location(error: ErrorRecord) -> Rows:
    """Return a table row for the learner's line that raised `error`, or no row if there is none."""
    if not error["function"]:
        return []
    return [(f"line {error['line_number']}", error["line"] or f"in {error['function']}")]
