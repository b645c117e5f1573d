"""The pipeline's configuration: which augmentations to apply, and their magnitudes."""

from dataclasses import dataclass, fields, replace
from math import inf

import numpy as np

_FIELD_RANGES = {
    **dict.fromkeys(["flip", "vflip", "erase", "fill", "min_visible"], (0, 1)),
    **dict.fromkeys(["brightness", "contrast", "saturation", "shift"], (0, 1)),
    **dict.fromkeys(["aspect", "zoom", "gamma"], (1, 10)),
    "size": (1, inf),
    "pad": (0, inf),
    "area": (1e-4, 1),
    "rotate": (0, 180),
    "shear": (0, 60),
    "std": (1e-6, inf),
}
_FIELD_SHAPES: dict[str, list[tuple[int, ...]]] = {
    "size": [(), (2,)],
    "area": [(2,)],
    **{name: [(), (1,), (3,)] for name in ("mean", "std")},
}


@dataclass(frozen=True, kw_only=True)
class Policy:
    """The augmentations that `augment` applies, and the distribution of each one's parameter.

    A policy is immutable and hashable, and takes keyword arguments only. Every default turns its
    step off, so `Policy()` only converts uint8 to float32 in 0..1. Each parameter is sampled
    independently for each image. The steps apply in this order:

    1. Crop, and resize if `area` is set: `size`, `pad`, `area`, `aspect`, `centred`.
    2. Flip: `flip`, `vflip`.
    3. `zoom`, then `shear`, then `rotate`, all about the crop's centre; then `shift`.
    4. `brightness`, then `contrast`, then `saturation`; then clip to 0..1; then `gamma`.
    5. The `then` function passed to `augment`, if any.
    6. Random erasing: `erase`.
    7. Standardise (libraries say "normalise") as `(pixel - mean) / std`.

    Steps 1 to 3 are composed into one affine matrix, so the image is resampled once, bilinearly.
    All ranges below are inclusive. `pipeline.LIGHT` and `pipeline.HEAVY` are ready-made policies,
    with a 224-pixel output and ImageNet's `mean` and `std`.

    Attributes:
        size: The output size in pixels: an integer for a square, or `(height, width)`. At least 1.
            Default None, the input size. Without `area`, this is also the crop's size, and its
            position is sampled uniformly from the integer offsets at which it fits.
        pad: The pixels of `fill` added to each side of the input before the crop. An integer, at
            least 0. Default 0. Cannot be combined with `area`.
        area: `(min, max)` for a random resized crop, each from 0.0001 to 1. The crop's area is
            sampled uniformly from this range, as a fraction of the largest crop of the same aspect
            ratio that fits. Its position is sampled uniformly, and it is resized to `size`. Use
            `(1, 1)` to resize the largest crop. Default None, no resizing.
        aspect: The crop's aspect ratio is the output's times a factor sampled log-uniformly from
            `1 / aspect` to `aspect`. From 1 to 10. Default 1. Requires `area`.
        centred: Whether the crop is at the centre instead of a random position. Default False.
        flip: The probability of a horizontal (left-right) flip. From 0 to 1. Default 0.
        vflip: The probability of a vertical (top-bottom) flip. From 0 to 1. Default 0.
        rotate: The maximum rotation in degrees. The angle is sampled uniformly from `-rotate` to
            `rotate`. From 0 to 180. Default 0.
        shear: The maximum shear along x in degrees. The angle is sampled uniformly from `-shear` to
            `shear`. From 0 to 60. Default 0.
        zoom: The maximum scale factor. The factor is sampled log-uniformly from `1 / zoom` to
            `zoom`, and magnifies when above 1. From 1 to 10. Default 1.
        shift: The maximum translation, as a fraction of the output's width and height. Each axis is
            sampled uniformly from `-shift` to `shift`. From 0 to 1. Default 0.
        fill: The grey level of pixels that fall outside the input, before the colour changes. From
            0 (black) to 1 (white). Default 0.
        brightness: Pixels are multiplied by a factor sampled uniformly from `1 - brightness` to
            `1 + brightness`. From 0 to 1. Default 0.
        contrast: Each pixel's difference from the output's mean grey level is multiplied by a factor
            sampled uniformly from `1 - contrast` to `1 + contrast`. From 0 to 1. Default 0.
        saturation: Each pixel's difference from its own grey level is multiplied by a factor sampled
            uniformly from `1 - saturation` to `1 + saturation`. From 0 to 1. Default 0.
        gamma: Pixels are raised to an exponent sampled log-uniformly from `1 / gamma` to `gamma`.
            From 1 to 10. Default 1.
        erase: The probability of setting one rectangle to `mean`, which is 0 once standardised. Its
            width and height are each sampled uniformly from 15% to 55% of the output's and rounded
            up, and its position is sampled uniformly. From 0 to 1. Default 0.
        mean: The mean to subtract, on the 0..1 scale: one number, or one per channel. Default 0.
        std: The standard deviation to divide by, on the 0..1 scale: one number, or one per channel.
            At least 0.000001. Default 1.
        min_visible: In `augment_labelled`, the fraction of a transformed box's area that must be
            inside the output for the box to stay valid. From 0 to 1. Default 0.25.

    Raises:
        TypeError: If a value is not numeric, or `size` or `pad` is not an integer.
        ValueError: If a value is out of range or has the wrong length, `area` is in descending
            order, `pad` is combined with `area`, or `aspect` is set without `area`.

    Example:
        >>> import dataclasses, jax
        >>> from augcourse import data, pipeline
        >>> policy = pipeline.Policy(
        ...     size=64, area=(0.5, 1), flip=0.5, rotate=15, contrast=0.3, mean=0.5, std=0.25
        ... )
        >>> images = data.photo_batch()  # (8, 96, 96, 3), uint8
        >>> pipeline.augment(jax.random.key(0), images, policy).shape
        (8, 64, 64, 3)
        >>> stronger = dataclasses.replace(policy, rotate=30, erase=0.5)
    """

    size: int | tuple[int, int] | None = None
    pad: int = 0
    area: tuple[float, float] | None = None
    aspect: float = 1
    centred: bool = False
    flip: float = 0
    vflip: float = 0
    rotate: float = 0
    shear: float = 0
    zoom: float = 1
    shift: float = 0
    fill: float = 0
    brightness: float = 0
    contrast: float = 0
    saturation: float = 0
    gamma: float = 1
    erase: float = 0
    mean: float | tuple[float, ...] = 0
    std: float | tuple[float, ...] = 1
    min_visible: float = 0.25

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is None and field.default is None:
                continue
            array = np.asarray(value)
            low, high = _FIELD_RANGES.get(field.name, (-inf, inf))
            is_integer = field.name in ("size", "pad")
            if array.dtype.kind not in ("iu" if is_integer else "biuf"):
                expected = "integers" if is_integer else "numbers"
                raise TypeError(f"`{field.name}` takes only {expected}, got {value!r}.")
            if not ((low <= array) & (array <= high)).all():
                raise ValueError(f"`{field.name}` must be from {low} to {high}, got {value!r}.")
            if array.shape not in _FIELD_SHAPES.get(field.name, [()]):
                raise ValueError(f"`{field.name}` must have type {field.type}, got {value!r}.")
            # A static argument of `jax.jit` must be hashable, which lists and arrays are not.
            builtin = array.tolist()
            object.__setattr__(self, field.name, tuple(builtin) if array.ndim else builtin)
        if self.area and self.area[0] > self.area[1]:
            raise ValueError(f"`area` must be (min, max), in that order, got {self.area}.")
        if self.area and self.pad:
            raise ValueError(f"`pad` must be 0 when `area` is set, got {self.pad}. Use `shift`.")
        if self.aspect != 1 and not self.area:
            raise ValueError(f"`aspect` must be 1 unless `area` is set, got {self.aspect}.")

    def output_shape(self, height: int, width: int) -> tuple[int, int]:
        """Compute the output size for a given input size.

        Args:
            height: The input's height in pixels.
            width: The input's width in pixels.

        Returns:
            The output's (height, width).

        Raises:
            ValueError: If `area` is None and `size` is larger than the padded input.
        """
        size = (self.size,) * 2 if isinstance(self.size, int) else self.size or (height, width)
        if not self.area and (size[0] > height + 2 * self.pad or size[1] > width + 2 * self.pad):
            raise ValueError(
                f"`size` must fit in images of {(height, width)} with `pad` {self.pad}, got {size}. "
                "To resize them, give the policy an `area`, such as (1, 1)."
            )
        return size

    @property
    def resamples(self) -> bool:
        """Whether output pixels can fall between input pixels, and so need interpolation."""
        return bool(self.area or self.rotate or self.shear or self.shift or self.zoom != 1)


_IMAGENET = Policy(size=224, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))

LIGHT = replace(_IMAGENET, flip=0.5, contrast=0.3, gamma=1.4)
HEAVY = replace(
    _IMAGENET,
    area=(0.5, 1),
    aspect=4 / 3,
    flip=0.5,
    rotate=15,
    shear=8,
    brightness=0.3,
    contrast=0.3,
    saturation=0.3,
    erase=0.5,
)
