"""Calling the user's wrapper, and validating what it returns."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from augcourse.arrays import Array
from augcourse.auditing.scenes import Batch, Scene
from augcourse.errors import CourseError
from augcourse.execution.plain import to_plain
from augcourse.execution.runner import Call, Outcome, run_answer
from augcourse.execution.wording import describe_value
from augcourse.text import pluralize

# A part is an attribute of a scene that a wrapper can take.
SHAPE_BY_PART = {
    "image": "(H, W, 3)",
    "boxes": "(N, 4)",
    "labels": "(N,)",
    "mask": "(H, W)",
    "keypoints": "(K, 2)",
}
PART_BY_PARAMETER = {part: part for part in SHAPE_BY_PART} | {"images": "image", "masks": "mask"}
RNG_PARAMETERS = ("rng", "seed", "key")
# Larger output images are subsampled, which bounds the time and memory of the checks.
MAX_SIDE = 256
# Stands for a part that the wrapper does not take.
_ABSENT = dict.fromkeys(SHAPE_BY_PART, np.empty(0))


@dataclass(frozen=True, eq=False)
class Sample:
    """The wrapper's output for one scene: one draw. A part that it does not take is empty.

    Attributes:
        scene: The input.
        stride: The subsampling factor of `image`.
        shape: The (height, width) of the output image before subsampling.
        image: `float32`, with 1 or 3 channels last. `uint8` is scaled to 0..1, and infinity is NaN.
        boxes: Floats of shape (N, 4).
        labels: One-dimensional, of any length.
        mask: Two-dimensional, of any size.
        keypoints: Floats of shape (K, 2).
    """

    scene: Scene
    stride: int
    shape: tuple[int, int]
    image: Array
    boxes: Array
    labels: Array
    mask: Array
    keypoints: Array

    @property
    def extent(self) -> Array:
        """The (width, height) of the output image."""
        return np.array(self.shape[::-1])


@dataclass(frozen=True)
class Trial:
    """One call of the wrapper.

    Attributes:
        scenes: The input.
        samples: The output for each scene, or empty if the call raised.
        outcome: The call's exception, warnings and modified arguments.
    """

    scenes: Batch
    samples: list[Sample]
    outcome: Outcome


class Wrapper:
    """The user's function and its calling convention, inferred from its parameter names.

    Attributes:
        function: The function, which is called with keyword arguments.
        dtype: The dtype of its input images, "float32" or "uint8".
        names: Its parameters that take a part of a scene, in order.
        parts: The part of a scene that each of `names` takes.
        rng_names: Its parameters that take a source of randomness.
        batched: Whether the arguments and results have a leading batch axis.

    Raises:
        CourseError: If `function` has no signature, an unknown required parameter, or an
            unsupported combination of parameters.
    """

    def __init__(self, function: Callable[..., Any], dtype: str) -> None:
        self.function, self.dtype = function, dtype
        names = _list_parameters(function)
        self.names = [name for name in names if name in PART_BY_PARAMETER]
        self.parts = [PART_BY_PARAMETER[name] for name in self.names]
        self.rng_names = [name for name in names if name in RNG_PARAMETERS]
        self.batched = "images" in names

    def run_trial(self, scenes: Batch, seed: int) -> Trial:
        """Call the function once.

        Args:
            scenes: The input. Only the first is passed unless the wrapper is batched.
            seed: Seeds the `rng`, `seed` and `key` arguments.

        Returns:
            The trial, which records any exception but `KeyboardInterrupt`.

        Raises:
            CourseError: If the return value has the wrong length, type or shape.
        """
        results = []

        # The result bypasses `run_answer`, whose size limits suit exercises.
        def call_function(*arrays: Array) -> None:
            rngs = {name: _create_rng(name, seed) for name in self.rng_names}
            results.append(self.function(**dict(zip(self.names, arrays, strict=True)), **rngs))

        arguments = {name: self._build_argument(name, scenes) for name in self.names}
        (outcome,) = run_answer(call_function, [Call(arguments)])
        if outcome.error and outcome.error["type"] == "KeyboardInterrupt":
            raise KeyboardInterrupt
        return Trial(scenes, self._parse_result(results[0], scenes) if results else [], outcome)

    def _build_argument(self, name: str, scenes: Batch) -> Array:
        stack = np.stack([getattr(scene, PART_BY_PARAMETER[name]) for scene in scenes])
        if PART_BY_PARAMETER[name] == "image":
            stack = ((stack * 255).round() if self.dtype == "uint8" else stack).astype(self.dtype)
        return stack if self.batched else stack[0]

    def _parse_result(self, result: Any, scenes: Batch) -> list[Sample]:
        is_packed = isinstance(result, tuple) or (isinstance(result, list) and len(self.names) > 1)
        values = result if is_packed else [result]
        if len(values) != len(self.names) or isinstance(result, dict | None):
            raise CourseError(
                f"The wrapper returned {_describe_result(result)}. It must return what it takes, "
                f"in the same order: `return {', '.join(self.names)}`."
            )
        columns = [
            [_validate_shape(name, item) for item in self._unbatch(name, value, len(scenes))]
            for name, value in zip(self.names, values, strict=True)
        ]
        return [
            _build_sample(scene, **_ABSENT | dict(zip(self.parts, arrays, strict=True)))
            for scene, *arrays in zip(scenes, *columns, strict=True)
        ]

    def _unbatch(self, name: str, value: Any, batch_size: int) -> Sequence[Any]:
        if not self.batched:
            return [value]
        items = value if isinstance(value, list | tuple) else np.atleast_1d(_to_array(name, value))
        if len(items) != batch_size:
            raise CourseError(
                f"The wrapper was given {batch_size} images, and returned {_describe_result(value)} "
                f"as `{name}`. Return one item for each image, along the first axis."
            )
        return list(items)


def _list_parameters(function: Callable[..., Any]) -> list[str]:
    """Return the parameters that can be passed by name, after validating the signature."""
    example = "Write a wrapper such as `def wrapper(image, boxes): ...; return image, boxes`."
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError) as error:
        raise CourseError(f"`audit` needs a function with named parameters. {example}") from error
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    supported = [*PART_BY_PARAMETER, *RNG_PARAMETERS]
    for parameter in named:
        if parameter.name not in supported and parameter.default is parameter.empty:
            raise CourseError(
                f"`audit` does not know what to pass as `{parameter.name}`. The supported names "
                f"are {', '.join(supported)}. Rename it, or give it a default."
            )
    names = [parameter.name for parameter in named]
    if ("image" in names) == ("images" in names):
        raise CourseError(f"The wrapper must take either `image` or a batch, `images`. {example}")
    if "masks" in names and ("mask" in names or "image" in names):
        raise CourseError("`masks` is for a batch of `images`. One `image` has one class `mask`.")
    if "labels" in names and "boxes" not in names:
        raise CourseError("`labels` has one label for each box. Take `boxes` too, or leave it out.")
    return names


def _create_rng(name: str, seed: int) -> Any:
    if name == "key":
        import jax

        return jax.random.key(seed)
    return np.random.default_rng(seed) if name == "rng" else seed


def _describe_result(value: Any) -> str:
    if isinstance(value, list | tuple):
        return pluralize(len(value), "result")
    return describe_value(value if isinstance(value, np.ndarray) else to_plain(value))


def _to_array(name: str, value: Any) -> Array:
    """Return a numeric copy of `value`, since a pipeline may reuse its output buffer."""
    if isinstance(value, np.ndarray | list | tuple) or hasattr(value, "__array_namespace__"):
        # A ragged sequence raises ValueError.
        with suppress(ValueError):
            if (array := np.array(value)).dtype.kind in "biuf":
                return array
    raise CourseError(
        f"The wrapper returned {_describe_result(value)} as `{name}`. Return a NumPy array of "
        "numbers: `tensor.numpy()` or `np.asarray(...)` makes one."
    )


def _validate_shape(name: str, value: Any) -> Array:
    """Return one scene's result for the parameter `name` as an array of the expected rank."""
    array, part = _to_array(name, value), PART_BY_PARAMETER[name]
    advice = f"Expected {SHAPE_BY_PART[part]}. Are the results in the order of the parameters?"
    match part, array.shape:
        case "image", (_, _, 1 | 3) if array.size:
            return array
        case "image", (1 | 3, _, _):
            advice = "Its channels come first. Put them last: `np.moveaxis(image, -3, -1)`."
        case "image", (_, _) if min(array.shape) > 4:
            return array[..., None]
        case ("mask", (_, _)) | ("labels", (_,)):
            return array
        case "boxes" | "keypoints", _:
            column_count = 4 if part == "boxes" else 2
            if array.size == 0 or array.shape[1:] == (column_count,):
                return array.reshape(-1, column_count).astype(float)
    scope = "" if name == part else " for each image"
    raise CourseError(f"The wrapper returned `{name}` with shape {array.shape}{scope}. {advice}")


def _build_sample(scene: Scene, image: Array, **annotations: Array) -> Sample:
    height, width = image.shape[:2]
    stride = -(-max(height, width) // MAX_SIDE)
    image = image[::stride, ::stride].astype(np.float32) / (255 if image.dtype == np.uint8 else 1)
    # Arithmetic on NaN is silent, where infinity would warn, and nbgrader scores a warning as zero.
    image[np.isinf(image)] = np.nan
    return Sample(scene, stride, (height, width), image, **annotations)
