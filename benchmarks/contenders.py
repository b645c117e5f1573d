"""The light and heavy recipes in each library, configured as its own documentation advises.

Each `build_*_job` function takes a policy and a uint8 batch. It returns a job that produces one
standardised batch, with independent random parameters for each image, and blocks until it is ready.
"""

import os
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from augcourse.arrays import Array

if TYPE_CHECKING:
    from augcourse.pipeline import Policy

Job = Callable[[], object]
# The range of an erased rectangle's area, as a fraction of the image, as in `augcourse.pipeline`.
ERASED_AREA = (0.02, 0.3)


def _build_jax_job(step: Callable[[Any, Any, Any], Any], images: Array, gpu: bool) -> Job:
    """Return a job that calls `step(key, images, previous_result)`, cycling through 64 keys."""
    import jax

    keys = list(jax.random.split(jax.random.key(0), 64))
    source, result = jax.device_put(images) if gpu else images, None

    def job() -> None:
        nonlocal result
        keys.append(keys.pop(0))
        result = step(keys[0], source, result).block_until_ready()

    return job


def build_augcourse_job(policy: "Policy", images: Array, gpu: bool) -> Job:
    from augcourse.pipeline import augment

    return _build_jax_job(
        lambda key, batch, out: augment(key, batch, policy, reuse=out), images, gpu
    )


def build_augcourse_fresh_job(policy: "Policy", images: Array, gpu: bool) -> Job:
    """Omit `reuse`, so that every batch is written to a new buffer."""
    from augcourse.pipeline import augment

    return _build_jax_job(lambda key, batch, _: augment(key, batch, policy), images, gpu)


def _jit_with_donation(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any, Any], Any]:
    import jax

    return jax.jit(lambda key, batch, _: function(key, batch), donate_argnums=2, keep_unused=True)


def build_bandwidth_job(policy: "Policy", images: Array, gpu: bool) -> Job:
    """Measure the memory bandwidth limit: read uint8 and write float32, with no augmentation."""
    side = policy.size
    return _build_jax_job(
        _jit_with_donation(lambda _, batch: batch[:, :side, :side] * (1 / 255)), images, gpu
    )


def build_pix_job(policy: "Policy", images: Array, gpu: bool) -> Job:
    import dm_pix
    import jax
    import jax.numpy as jnp

    side, _ = policy.output_shape(*images.shape[1:3])

    def sample_pair(key: Any, low: Any, high: Any) -> Any:
        return jax.random.uniform(key, (2,), minval=low, maxval=high)

    def augment_image(key: Any, image: Any) -> Any:
        keys = iter(jax.random.split(key, 12))
        if policy.area:
            # PIX has no resize, so this is JAX's own.
            window = len(image) * jnp.sqrt(sample_pair(next(keys), *policy.area))
            corner = sample_pair(next(keys), 0, len(image) - window)
            scale, shape = side / window, (side, side, 3)
            image = jax.image.scale_and_translate(
                image / 255, shape, (0, 1), scale, -corner * scale, "linear", antialias=False
            )
        else:
            image = dm_pix.random_crop(next(keys), image, (side, side, 3)) / 255
        image = dm_pix.random_flip_left_right(next(keys), image)
        if policy.rotate:
            angle: Any = jnp.radians(policy.rotate * jax.random.uniform(next(keys), minval=-1))
            image = dm_pix.rotate(image, angle, mode="constant")
        if policy.brightness:
            image = dm_pix.random_brightness(next(keys), image, policy.brightness / 2)
        image = dm_pix.random_contrast(next(keys), image, 1 - policy.contrast, 1 + policy.contrast)
        if strength := policy.saturation:
            image = dm_pix.random_saturation(next(keys), image, 1 - strength, 1 + strength)
        image = jnp.clip(image, 0, 1)
        if policy.gamma != 1:
            image = dm_pix.random_gamma(next(keys), image, 1 / policy.gamma, policy.gamma)
        image = (image - jnp.array(policy.mean)) / jnp.array(policy.std)
        if policy.erase:
            sides = side * sample_pair(next(keys), *np.sqrt(ERASED_AREA))
            start = sample_pair(next(keys), 0, side - sides)
            indices = jnp.arange(side)[:, None]
            rows, columns = ((start <= indices) & (indices < start + sides)).T
            inside = rows[:, None] & columns & jax.random.bernoulli(next(keys), policy.erase)
            image = jnp.where(inside[..., None], 0, image)
        return image

    def augment_batch(key: Any, batch: Any) -> Any:
        return jax.vmap(augment_image)(jax.random.split(key, len(batch)), batch)

    return _build_jax_job(_jit_with_donation(augment_batch), images, gpu)


def build_albumentations_job(policy: "Policy", images: Array, gpu: bool) -> Job:
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    import albumentations as A
    import cv2

    cv2.setNumThreads(0)
    size = policy.output_shape(*images.shape[1:3])
    if policy.area:
        steps = [
            A.RandomResizedCrop(size, policy.area),
            A.HorizontalFlip(),
            A.Affine(rotate=_to_range(policy.rotate), shear=_to_range(policy.shear), p=1),
            A.ColorJitter(policy.brightness, policy.contrast, policy.saturation, hue=0, p=1),
            A.Erasing(ERASED_AREA, p=policy.erase),
        ]
    else:
        steps = [
            A.RandomCrop(*size),
            A.HorizontalFlip(),
            A.RandomBrightnessContrast(0, policy.contrast, p=1),
            A.RandomGamma((100 / policy.gamma, 100 * policy.gamma), p=1),
        ]
    transform = A.Compose([*steps, A.Normalize(policy.mean, policy.std)])
    batch = np.empty((len(images), *size, 3), np.float32)

    # Retaining the last few results lets the allocator reuse their memory. If they are freed at once
    # or retained for the whole batch, it returns to the OS, and reallocation halves the throughput.
    recent = deque[Array](maxlen=4)

    def job() -> None:
        for index, image in enumerate(images):
            recent.append(transform(image=image)["image"])
            batch[index] = recent[-1]

    return job


def build_torchvision_job(policy: "Policy", images: Array, gpu: bool) -> Job:
    """Transform one image at a time, since a batched call shares one set of random parameters."""
    import torch
    from torchvision.transforms import InterpolationMode, v2

    torch.set_num_threads(1)
    size = policy.output_shape(*images.shape[1:3])

    def random_gamma(image: Any) -> Any:
        return v2.functional.adjust_gamma(image, policy.gamma ** (2 * torch.rand(()).item() - 1))

    if policy.area:
        bilinear = InterpolationMode.BILINEAR
        steps = [
            v2.RandomResizedCrop(size, policy.area),
            v2.RandomHorizontalFlip(),
            v2.RandomAffine(policy.rotate, shear=policy.shear, interpolation=bilinear),
            v2.ColorJitter(policy.brightness, policy.contrast, policy.saturation),
            v2.RandomErasing(policy.erase, ERASED_AREA),
        ]
    else:
        contrast = v2.ColorJitter(contrast=policy.contrast)
        steps = [v2.RandomCrop(size), v2.RandomHorizontalFlip(), contrast, random_gamma]
    to_float = v2.ToDtype(torch.float32, scale=True)
    transform = v2.Compose([*steps, to_float, v2.Normalize(policy.mean, policy.std, inplace=True)])
    source = _to_tensor(images, gpu)
    batch = torch.empty((len(images), 3, *size), device=source.device)

    def job() -> None:
        for index, image in enumerate(source):
            batch[index] = transform(image)
        _synchronise(gpu)

    return job


def build_kornia_job(policy: "Policy", images: Array, gpu: bool) -> Job:
    import kornia.augmentation as K
    import torch

    size = policy.output_shape(*images.shape[1:3])
    if policy.area:
        steps = [
            K.RandomResizedCrop(size, policy.area, cropping_mode="resample"),
            K.RandomHorizontalFlip(),
            K.RandomAffine(policy.rotate, shear=policy.shear, p=1),
            K.ColorJitter(policy.brightness, policy.contrast, policy.saturation),
            K.RandomErasing(ERASED_AREA, p=policy.erase),
        ]
    else:
        steps = [
            K.RandomCrop(size, cropping_mode="resample"),
            K.RandomHorizontalFlip(),
            K.RandomContrast((1 - policy.contrast, 1 + policy.contrast)),
            K.RandomGamma((1 / policy.gamma, policy.gamma)),
        ]
    source = _to_tensor(images, gpu)
    transform = torch.nn.Sequential(*steps, K.Normalize(policy.mean, policy.std)).to(source.device)

    def job() -> None:
        with torch.no_grad():
            transform(source / 255)
        _synchronise(gpu)

    return job


def _to_range(magnitude: float) -> tuple[float, float]:
    return -magnitude, magnitude


def _to_tensor(images: Array, gpu: bool) -> Any:
    import torch

    return torch.from_numpy(images).permute(0, 3, 1, 2).contiguous().to("cuda" if gpu else "cpu")


def _synchronise(gpu: bool) -> None:
    import torch

    if gpu:
        torch.cuda.synchronize()
