"""`audit` on real libraries, through the example wrappers in docs/audit.md."""

import inspect
import os
import random
import re
from functools import cache, wraps
from types import FunctionType

import dm_pix as pix
import jax
import numpy as np
import pytest
from support.course import ROOT, import_peer

from augcourse import audit
from augcourse.errors import CourseError

os.environ.update(KERAS_BACKEND="jax", NO_ALBUMENTATIONS_UPDATE="1")
DOCUMENTATION = (ROOT / "docs/audit.md").read_text(encoding="utf-8")
LIBRARIES = {
    "NumPy": "numpy",
    "PIX": "dm_pix",
    "torchvision": "torchvision",
    "Keras": "keras",
    "Albumentations": "albumentations",
}
DTYPES = {"torchvision": "uint8", "Albumentations": "uint8"}


@cache
def run_example(library):
    """Execute the library's example, and return its global namespace."""
    import_peer(LIBRARIES[library])
    # The examples leave their libraries' generators unseeded. Keras takes its seeds from Python's.
    random.seed(0)
    if library == "torchvision":
        import_peer("torch").manual_seed(0)
    namespace = {}
    exec(re.search(rf"## {library}.*?```python\n(.*?)```", DOCUMENTATION, re.S)[1], namespace)
    return namespace


def rebind_wrapper(library, **overrides):
    """Return the example's wrapper with some of its globals replaced."""
    return FunctionType(run_example(library)["wrapper"].__code__, run_example(library) | overrides)


def wrap_torchvision(steps, seed=0):
    v2 = run_example("torchvision")["v2"]
    run_example("torchvision")["torch"].manual_seed(seed)
    return rebind_wrapper("torchvision", transform=v2.Compose(steps(v2)))


def wrap_albumentations(steps, seed=0):
    A, formats = map(run_example("Albumentations").get, ("A", "formats"))
    return rebind_wrapper("Albumentations", transform=A.Compose(steps(A), seed=seed, **formats))


def wrap_keras(steps, seed=0):
    layers = run_example("Keras")["layers"]
    import_peer("keras").utils.set_random_seed(seed)
    return rebind_wrapper("Keras", steps=steps(layers))


def wrap_pix(transform, seed=0):
    return rebind_wrapper("PIX", transform=transform)


def audit_finding_names(wrapper, library, **options):
    report = audit(wrapper, **{"dtype": DTYPES.get(library, "float32"), "draws": 20} | options)
    return {finding.name for finding in report.findings}


@pytest.mark.parametrize("library", LIBRARIES)
def test_documented_example_passes_with_labels_checked(library):
    report = run_example(library)["report"]
    assert report.passed, report
    assert {"boxes", "mask"} & {item.subject for item in report.sound}


@jax.jit
def warp_with_pix(key, image, mask):
    angle_key, crop_key, hue_key, contrast_key = jax.random.split(key, 4)
    angle, mask = jax.random.uniform(angle_key, (), float, -0.5, 0.5), mask[..., None]
    image = pix.rotate(image, angle, mode="constant")
    mask = pix.rotate(mask.astype(float), angle, order=0, mode="constant", cval=255)
    image, mask = (pix.random_crop(crop_key, x, (100, 100, x.shape[2])) for x in (image, mask))
    image = pix.random_contrast(contrast_key, pix.random_hue(hue_key, image, 0.2), 0.6, 1.4)
    return pix.gaussian_blur(image, 1, 5), mask[..., 0]


XYXY = {"bounding_box_format": "xyxy"}
CONSTANT_FILL = {"fill_mode": "constant", **XYXY}
UNIT_RANGE = {"value_range": (0, 1), **XYXY}
BUILDERS = {
    "torchvision": wrap_torchvision,
    "Albumentations": wrap_albumentations,
    "Keras": wrap_keras,
    "PIX": wrap_pix,
}
CORRECT_PIPELINES = {
    "PIX: rotation, crop and colour": warp_with_pix,
    "torchvision: detection": lambda v2: [
        v2.RandomPhotometricDistort(),
        v2.RandomZoomOut(side_range=(1, 2)),
        v2.RandomIoUCrop(),
        v2.RandomHorizontalFlip(),
        v2.SanitizeBoundingBoxes(),
    ],
    "torchvision: warps": lambda v2: [
        v2.RandomAffine(30, (0.2, 0.2), (0.7, 1.3), 10),
        v2.RandomPerspective(0.3),
    ],
    "torchvision: pixels": lambda v2: [
        v2.RandomCrop(128, padding=16),
        v2.RandomSolarize(200),
        v2.RandomGrayscale(0.3),
        v2.GaussianBlur(5),
        v2.ToDtype(
            {
                import_peer("torchvision.tv_tensors").Image: import_peer("torch").float32,
                "others": None,
            },
            True,
        ),
        v2.Normalize([0.45] * 3, [0.22] * 3),
        v2.RandomErasing(),
    ],
    "Albumentations: classification": lambda A: [
        A.RandomResizedCrop((160, 160), scale=(0.3, 1)),
        A.D4(),
        A.ColorJitter(0.4, 0.4, 0.4, 0.1),
        A.CoarseDropout((1, 3), (8, 30), (8, 30)),
        A.Normalize(),
    ],
    "Albumentations: reflect padding, with boxes for the copies": lambda A: [
        A.RandomCrop(120, 140),
        A.Affine(scale=(0.7, 1), rotate=(-30, 30), border_mode=4, p=1),
    ],
    "Albumentations: warps and noise": lambda A: [
        A.OneOf([A.ElasticTransform(60, 8), A.Perspective(), A.GridDistortion()], p=1),
        A.OneOf([A.GaussNoise((0.05, 0.2)), A.SaltAndPepper(), A.MotionBlur(), A.CLAHE()], p=1),
    ],
    "Keras: rotation, zoom and colour": lambda layers: [
        layers.RandomRotation(0.1, **CONSTANT_FILL),
        layers.RandomZoom(0.2, **CONSTANT_FILL),
        layers.RandomBrightness(0.2, **UNIT_RANGE),
    ],
}


# PIX and Keras take seconds per run.
@pytest.mark.parametrize(
    ("name", "seed"),
    [
        (name, seed)
        for name in CORRECT_PIPELINES
        for seed in range(1 if name.startswith(("PIX", "Keras")) else 2)
    ],
)
def test_audit_passes_correct_library_pipeline(name, seed):
    library = name.split(":")[0]
    wrapper = BUILDERS[library](CORRECT_PIPELINES[name], seed)
    report = audit(wrapper, dtype=DTYPES.get(library, "float32"), draws=20, seed=seed)
    assert report.passed, report
    assert "mask" in {item.subject for item in report.sound}, report


def build_pix_flip():
    """PIX does not support boxes or keypoints, so the wrapper transforms them."""

    def wrapper(image, boxes, labels, mask, keypoints, rng):
        if rng.random() < 0.5:
            return image, boxes, labels, mask, keypoints
        width = image.shape[1]
        boxes = boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [width, 0, width, 0]
        image, mask = pix.flip_left_right(image), pix.flip_left_right(mask[..., None])[..., 0]
        return image, boxes, labels, mask, keypoints * [-1, 1] + [width, 0]

    return wrapper


FLIPS = {
    "PIX": build_pix_flip,
    "torchvision": lambda: wrap_torchvision(lambda v2: [v2.RandomHorizontalFlip()]),
    "Keras": lambda: wrap_keras(lambda layers: [layers.RandomFlip("horizontal", **XYXY)]),
    "Albumentations": lambda: wrap_albumentations(lambda A: [A.HorizontalFlip()]),
}


def inject_fault(wrapper, part, change):
    """Return `wrapper` with `change(original, result)` in place of the result for `part`."""
    index = list(inspect.signature(wrapper).parameters).index(part)

    @wraps(wrapper)
    def faulty_wrapper(**kwargs):
        results = list(wrapper(**kwargs))
        results[index] = change(kwargs[part], np.asarray(results[index]))
        return tuple(results)

    return faulty_wrapper


def overwrite_input(original, result):
    original[:] = result
    return original


LABEL_FAULTS = {
    "boxes_left_pixels": (
        "boxes",
        lambda original, result: result - (result[0, 0] != original[0, 0]) * np.array([1, 0, 1, 0]),
    ),
    "labels_out_of_step": ("labels", lambda original, result: result[::-1]),
    "mask_left_pixels": ("mask", lambda original, result: original),
    "input_changed": ("boxes", overwrite_input),
}


@pytest.mark.parametrize("name", LABEL_FAULTS)
@pytest.mark.parametrize("library", FLIPS)
def test_audit_names_fault_injected_into_library_flip(library, name):
    assert audit_finding_names(inject_fault(FLIPS[library](), *LABEL_FAULTS[name]), library) == {
        name
    }


def wrap_tensor_transform(transform):
    torch = import_peer("torch")
    return lambda image: transform(torch.from_numpy(image).movedim(-1, -3)).movedim(-3, -1).numpy()


def build_torchvision_faults():
    torch, v2 = import_peer("torch"), run_example("torchvision")["v2"]
    torch.manual_seed(0)
    crop, rotate, flip = v2.RandomCrop(96), v2.RandomRotation(30, 2), v2.RandomHorizontalFlip()

    def crop_after_reseeding(image):
        torch.manual_seed(0)
        return wrap_tensor_transform(crop)(image)

    def transform_mask_as_channel(image, mask):
        both = wrap_tensor_transform(rotate)(np.dstack([image, mask]))
        return both[..., :3], both[..., 3]

    def flip_plain_keypoints(image, keypoints):
        image, keypoints = flip(torch.from_numpy(image).movedim(-1, 0), torch.from_numpy(keypoints))
        return image.movedim(0, -1).numpy(), keypoints.numpy()

    colour_after_normalize = [
        v2.ToDtype(torch.float32, True),
        v2.Normalize([0.5] * 3, [0.5] * 3),
        v2.ColorJitter(0.2),
    ]
    return {
        "keypoints_left_pixels": flip_plain_keypoints,
        "mask_blended": transform_mask_as_channel,
        "frozen_randomness": crop_after_reseeding,
        "batch_wide_randomness": lambda images: wrap_tensor_transform(crop)(images),
        "values_wrapped": wrap_tensor_transform(
            v2.Compose([flip, v2.Lambda(lambda image: image + 30)])
        ),
        "values_clipped": wrap_tensor_transform(v2.Compose(colour_after_normalize)),
    }


def build_albumentations_faults():
    A = run_example("Albumentations")["A"]
    crop = A.Compose([A.RandomCrop(96, 96)], seed=0)
    colour_after_normalize = A.Compose([A.Normalize(), A.RandomBrightnessContrast()], seed=0)
    flip_image = A.Compose([A.HorizontalFlip()], seed=0)
    flip = FLIPS["Albumentations"]()
    return {
        "keypoints_left_pixels": inject_fault(
            flip, "keypoints", lambda original, result: result[:, ::-1]
        ),
        "mask_blended": wrap_albumentations(lambda A: [A.Rotate(30, mask_interpolation=1)]),
        "frozen_randomness": lambda image: A.Compose(crop.transforms, seed=7)(image=image)["image"],
        "batch_wide_randomness": lambda images: crop(images=images)["images"],
        "values_wrapped": lambda image: flip_image(image=image)["image"] - 20,
        "values_clipped": lambda image: colour_after_normalize(image=image)["image"],
    }


def build_keras_faults():
    layers = run_example("Keras")["layers"]
    flip, crop = layers.RandomFlip(seed=0), layers.RandomCrop(96, 96, seed=0)
    shift, brighten = (
        layers.RandomTranslation(0.1, 0.1, seed=0),
        layers.RandomBrightness(0.2, seed=0),
    )

    def transform_mask_as_channel(image, mask):
        both = np.asarray(shift(np.dstack([image, mask])))
        return both[..., :3], both[..., 3]

    return {
        "keypoints_left_pixels": lambda image, keypoints: (flip(image), keypoints),
        "mask_blended": transform_mask_as_channel,
        "frozen_randomness": lambda image: flip(image, training=False),
        "batch_wide_randomness": lambda images: crop(images),
        "values_wrapped": lambda image: np.uint8(np.asarray(flip(image)) * 255) + np.uint8(30),
        "values_clipped": lambda image: brighten(image),
    }


def build_pix_faults():
    fixed_key, flip = jax.random.key(0), jax.jit(pix.random_flip_left_right)

    @jax.jit
    def rotate(key, image, mask):
        return pix.rotate(image, jax.random.uniform(key)), pix.rotate(
            mask, jax.random.uniform(key)
        )[..., 0]

    return {
        "keypoints_left_pixels": inject_fault(
            build_pix_flip(), "keypoints", lambda original, result: original
        ),
        "mask_blended": lambda image, mask, key: rotate(key, image, mask[..., None] * 1.0),
        "frozen_randomness": lambda image: flip(fixed_key, image),
        "batch_wide_randomness": lambda images, key: flip(key, images),
        "values_wrapped": lambda image, key: (
            (pix.random_brightness(key, image, 0.3) * 255).astype(int).astype("uint8")
        ),
        "values_clipped": lambda image, key: pix.random_gamma(key, image * 2 - 1, 0.9, 1.1),
    }


FAULT_BUILDERS = {
    "PIX": build_pix_faults,
    "torchvision": build_torchvision_faults,
    "Keras": build_keras_faults,
    "Albumentations": build_albumentations_faults,
}


@pytest.mark.parametrize("name", build_pix_faults())
@pytest.mark.parametrize("library", FAULT_BUILDERS)
def test_audit_names_library_misuse(library, name):
    assert audit_finding_names(FAULT_BUILDERS[library]()[name], library) == {name}


@pytest.mark.parametrize("library", ["torchvision", "Albumentations"])
def test_library_flip_does_not_swap_pairs(library):
    assert audit_finding_names(FLIPS[library](), library, pairs=[(1, 2)]) == {"pairs_not_swapped"}


@pytest.mark.parametrize(("sanitize", "expected"), [(False, {"box_on_nothing"}), (True, set())])
def test_torchvision_needs_sanitizing_between_crop_and_rotation(sanitize, expected):
    wrapper = wrap_torchvision(
        lambda v2: [
            v2.RandomCrop(90),
            *([v2.SanitizeBoundingBoxes()] if sanitize else []),
            v2.RandomRotation(30),
            v2.SanitizeBoundingBoxes(),
        ]
    )
    assert audit_finding_names(wrapper, "torchvision", draws=40) == expected


def test_keras_default_fill_leaves_unboxed_copies():
    reflected = wrap_keras(lambda layers: [layers.RandomTranslation(0.3, 0.3, **XYXY)])
    assert audit_finding_names(reflected, "Keras") == {"unboxed_twin"}


@pytest.mark.parametrize(("max_value", "expected"), [(255, {"values_squashed"}), (1, set())])
def test_albumentations_normalize_needs_max_pixel_value_for_floats(max_value, expected):
    A = run_example("Albumentations")["A"]
    steps = A.Compose([A.HorizontalFlip(), A.Normalize(max_pixel_value=max_value)], seed=0)
    assert audit_finding_names(lambda image: steps(image=image)["image"], "NumPy") == expected
    assert A.Normalize().max_pixel_value == 255


def test_audit_misses_swapped_channels_and_correlated_steps():
    torch, flip = import_peer("torch"), run_example("torchvision")["v2"].RandomHorizontalFlip()
    torch.manual_seed(0)
    assert not audit_finding_names(lambda image: flip(torch.tensor(image)).numpy(), "torchvision")
    A = run_example("Albumentations")["A"]
    correlated_flips = A.Compose([A.HorizontalFlip(), A.VerticalFlip()], seed=0)
    assert not audit_finding_names(
        lambda image: correlated_flips(image=image)["image"], "Albumentations"
    )


def test_audit_rejects_tensor_result():
    torch = import_peer("torch")
    with pytest.raises(CourseError, match=r"type Tensor.*tensor\.numpy\(\)"):
        audit(lambda image: torch.from_numpy(image))
