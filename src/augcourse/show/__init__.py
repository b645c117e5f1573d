"""The lessons' plotting functions: `from augcourse import show`.

Each function displays a Matplotlib figure and returns None. An image has shape (H, W), or (H, W, C)
with 1, 3 or 4 channels. The display range is fixed at 0..255 for uint8 and 0..1 for any other dtype,
because rescaling each image would hide range bugs.
"""

import importlib
from typing import Any

# Imported on first use, so that checks can render their panels without loading Matplotlib.
_MODULE_BY_FUNCTION = {
    **dict.fromkeys(["bars", "curves", "heat_maps", "histogram"], "charts"),
    **dict.fromkeys(["intervals", "speeds", "spread"], "charts"),
    **dict.fromkeys(["before_after", "boxes", "grid", "numbers", "slider", "sweep"], "images"),
    "labelled": "labels",
}
__all__ = sorted(_MODULE_BY_FUNCTION)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_FUNCTION:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULE_BY_FUNCTION[name]}"), name)


def __dir__() -> list[str]:
    return __all__
