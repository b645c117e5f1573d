"""Checks for lesson 9: mixing images and their labels, and oversampling minority classes."""

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from math import log
from typing import Any

import numpy as np
from numpy.random import Generator

from augcourse.checking.common import close
from augcourse.checking.inputs import repeated
from augcourse.checking.kit import (
    Array,
    ArrayPair,
    Call,
    Choice,
    Event,
    Exact,
    Fault,
    Mistake,
    Prediction,
    Question,
    Sampled,
    Uniform,
    call,
    common,
    inputs,
    quiz,
    returns,
)


def sample_dark_and_bright_images(rng: Generator, shape: tuple[int, ...]) -> ArrayPair:
    """Sample two images that differ at every pixel and are easy to distinguish in a figure."""
    return rng.integers(5, 40, shape) / 100, rng.integers(60, 100, shape) / 100


# --- one_hot


def generate_one_hot_cases(rng: Generator) -> Iterator[Call]:
    yield call(labels=np.array([rng.integers(1, 3), 0]), classes=4)
    yield call(labels=rng.permutation([0, 1, 1, 2, 2]), classes=3)
    yield call(labels=np.roll(np.arange(4), rng.choice([1, 3])), classes=4)
    yield call(labels=rng.integers(9, size=20), classes=10)
    yield call(labels=rng.integers(1, 11, size=1), classes=12)


def encode_one_hot(labels: Array, class_count: int) -> Array:
    return (labels[:, None] == np.arange(class_count)).astype(float)


ONE_HOT = Exact(
    name="one_hot",
    returns=[returns.array("labels", "float")],
    cases=generate_one_hot_cases,
    right=[
        encode_one_hot,
        lambda labels, class_count: encode_one_hot(labels, class_count).astype(np.float32),
    ],
    mistakes=[
        Mistake(
            "classes_not_used",
            "There must be `classes` columns. Counting them from the labels goes wrong whenever a "
            "batch happens to lack a class.",
            lambda labels, class_count: encode_one_hot(labels, labels.max() + 1),
            lambda labels, class_count: encode_one_hot(labels, class_count)[:, np.unique(labels)],
        ),
        Mistake(
            "whole_columns_set",
            "Every row has a 1 for every class in the batch. `result[:, labels]` means those "
            "columns of all the rows; each label must be paired with its own row number.",
            lambda labels, class_count: np.tile(
                encode_one_hot(labels, class_count).max(0), (len(labels), 1)
            ),
        ),
        Mistake(
            "column_per_example",
            "Each example has become a column. It should be a row, with a column for each class.",
            lambda labels, class_count: encode_one_hot(labels, class_count).T,
        ),
        Mistake(
            "counted_from_one",
            "Each 1 is a slot too far left. Classes are counted from 0, just as columns are.",
            lambda labels, class_count: np.roll(encode_one_hot(labels, class_count), -1, axis=1),
        ),
        Mistake(
            "not_floats",
            "The right slots are marked, but this dtype cannot hold a share such as 0.7.",
            lambda labels, class_count: encode_one_hot(labels, class_count).astype(int),
            lambda labels, class_count: encode_one_hot(labels, class_count).astype(bool),
        ),
    ],
    hints=[
        "Start from zeros of the right shape. In row i, which column needs a 1?",
        "A loop over `enumerate(labels)` will do. For a shorter way, print `np.eye(4)` and look at "
        "its rows.",
    ],
)

# --- soft_cross_entropy


def generate_soft_cross_entropy_cases(rng: Generator) -> Iterator[Call]:
    p = rng.integers(6, 10) / 10
    yield call(probabilities=np.array([[p, 1 - p]]), labels=np.array([[0.25, 0.75]]))
    for batch_size, class_count in ((2, 3), (5, 2), (4, 4), (7, 10)):
        probabilities, labels = rng.dirichlet(np.ones(class_count), (2, batch_size))
        yield call(probabilities=0.9 * probabilities + 0.1 / class_count, labels=labels)
    probabilities = 0.7 * rng.dirichlet(np.ones(3), 4) + 0.1
    yield call(probabilities=probabilities, labels=encode_one_hot(rng.integers(3, size=4), 3))
    yield call(
        probabilities=np.array([[0.005, 0.995], [0.9, 0.1]]), labels=rng.dirichlet([5, 5], 2)
    )


def compute_cross_entropy(probabilities: Array, labels: Array) -> float:
    return -log(np.prod(probabilities**labels)) / len(labels)


SOFT_CROSS_ENTROPY = Exact(
    name="soft_cross_entropy",
    points=2,
    # The tolerance accepts answers that add an epsilon inside the logarithm.
    returns=[returns.number("loss", tolerance=1e-3)],
    cases=generate_soft_cross_entropy_cases,
    right=[compute_cross_entropy, lambda p, labels: -np.vdot(labels, np.log(p + 1e-7)) / len(p)],
    mistakes=[
        Mistake(
            "sign_lost",
            "The logarithm of a probability is negative, so a penalty is minus the logarithm.",
            lambda p, labels: -compute_cross_entropy(p, labels),
        ),
        Mistake(
            "summed_over_batch",
            "This is the total of the examples' losses, which grows with the batch. Take their mean.",
            lambda p, labels: compute_cross_entropy(p, labels) * len(p),
        ),
        Mistake(
            "averaged_over_classes",
            "This also divides by the number of classes. The shares already add up to 1, so sum "
            "along each row, and average only over the rows.",
            lambda p, labels: compute_cross_entropy(p, labels) * len(p) / p.size,
            lambda p, labels: compute_cross_entropy(p, labels) * len(p) / p.shape[1],
        ),
        Mistake(
            "largest_share_only",
            "Only the class with the largest share was counted, which makes the label one-hot "
            "again. Every class counts, in proportion to its share.",
            lambda p, labels: compute_cross_entropy(
                p, encode_one_hot(labels.argmax(axis=1), p.shape[1])
            ),
        ),
        Mistake(
            "other_logarithm",
            "That is a logarithm in another base. The natural one is `np.log`.",
            lambda p, labels: compute_cross_entropy(p, labels) / log(2),
            lambda p, labels: compute_cross_entropy(p, labels) / log(10),
        ),
        Mistake(
            "logarithm_taken_last",
            "This adds first and takes the logarithm afterwards, which agrees only for one-hot "
            "labels. Turn each probability into a penalty before weighting it.",
            lambda p, labels: -np.log((p * labels).sum(axis=1)).mean(),
        ),
        Mistake(
            "loss_per_example",
            "These are the losses of the separate examples. Return their mean.",
            lambda p, labels: -np.log(p**labels).sum(axis=1),
        ),
    ],
    hints=[
        "Make an (N, classes) array of penalties first. `np.log` works on a whole array.",
        "Multiply the penalties by the labels, add along axis 1, and average what is left.",
    ],
)

PREDICT_BEST_PROBABILITY = Prediction(
    name="predict_best_probability",
    right=[0.7, np.float32(0.7)],
    tolerance=0.005,
    mistakes=[
        Mistake(
            "certain",
            "That leaves almost nothing for coffee, whose penalty is then enormous, and it counts "
            "for 30% of the loss.",
            1,
            0.99,
        ),
        Mistake("undecided", "Cat's penalty counts for more, so it pays to favour cat.", 0.5),
        Mistake("other_class", "p is the probability of cat, which has the larger share.", 0.3),
        Mistake("percentage", "Give a probability from 0 to 1, not a percentage.", 70),
    ],
    hints=[
        "Raising p lowers cat's penalty and raises coffee's. Both count.",
        "Try a few values of p in your `soft_cross_entropy`, with the label `[[0.7, 0.3]]`.",
    ],
)

# --- mixup and mixup_batch


def blend(a: Array, b: Array, weight: float) -> Array:
    """Return `weight * a + (1 - weight) * b`. The exercises call the weight `share`."""
    return b + weight * (a - b)


def generate_mixup_cases(rng: Generator) -> Iterator[Call]:
    shapes = (2, 3), (4, 6, 3), (7, 4), (5, 5, 3), (3, 5), (4, 4)
    for shape, weight in zip(shapes, (0.75, 0.2, rng.uniform(0.55, 0.7), 0.9, 1, 0), strict=True):
        a, b = sample_dark_and_bright_images(rng, shape)
        label_a, label_b = rng.permutation(np.eye(3))[:2]
        yield call(image_a=a, image_b=b, label_a=label_a, label_b=label_b, share=float(weight))
    # Soft labels, and then a batch of grey images.
    for shape, batch_size in (((6, 5), None), ((5, 8, 3), 5)):
        a, b = sample_dark_and_bright_images(rng, shape)
        soft_a, soft_b = (rng.dirichlet(np.ones(4), batch_size) for _ in range(2))
        yield call(image_a=a, image_b=b, label_a=soft_a, label_b=soft_b, share=0.35)


def make_mixup(
    mix_images: Callable[..., Array] = blend, mix_labels: Callable[..., Array] = blend
) -> Callable[..., ArrayPair]:
    return lambda a, b, label_a, label_b, weight: (
        mix_images(a, b, weight),
        mix_labels(label_a, label_b, weight),
    )


def blend_with_swapped_weights(a: Array, b: Array, weight: float) -> Array:
    return blend(b, a, weight)


def blend_equally(a: Array, b: Array, weight: float) -> Array:
    return (a + b) / 2


MIXUP = Exact(
    name="mixup",
    returns=[returns.image(), returns.array("label", "float")],
    cases=generate_mixup_cases,
    right=[make_mixup()],
    mistakes=[
        Mistake(
            "shares_swapped",
            "`share` went to b. It is the part that comes from a, in the image and the label alike.",
            make_mixup(blend_with_swapped_weights, blend_with_swapped_weights),
            make_mixup(mix_labels=blend_with_swapped_weights),
            make_mixup(mix_images=blend_with_swapped_weights),
        ),
        Mistake(
            "label_not_mixed",
            "The image is a blend, but the label names only one of its sources. Blend it too.",
            make_mixup(mix_labels=lambda a, b, weight: a),
            make_mixup(mix_labels=lambda a, b, weight: a if weight >= 0.5 else b),
        ),
        Mistake(
            "share_ignored",
            "The two were given equal weight, whatever `share` says.",
            make_mixup(blend_equally, blend_equally),
            make_mixup(mix_labels=blend_equally),
            make_mixup(mix_labels=lambda a, b, weight: a + b),
        ),
        Mistake(
            "weights_do_not_total_one",
            "The two weights must add up to 1, or the picture changes brightness and the label is "
            "no longer a set of shares. b gets what is left after a's share.",
            make_mixup(*[lambda a, b, weight: weight * (a + b)] * 2),
            make_mixup(*[lambda a, b, weight: weight * a + b] * 2),
            make_mixup(*[lambda a, b, weight: blend(a, b, weight) / 2] * 2),
        ),
    ],
    hints=[
        "In the example, 0.7 is three quarters of 0.8 plus one quarter of 0.4.",
        "Weight a by `share` and b by `1 - share`. The same arithmetic serves for the labels.",
    ],
)


def generate_mixup_batch_cases(rng: Generator) -> Iterator[Call]:
    for shape, classes, weight, repeats in (
        ((3, 2, 4), [0, 1, 2], 0.75, 1200),
        ((4, 3, 5, 3), [3, 0, 4, 1], 0.4, 300),
        ((5, 4, 3), [0, 1, 1, 2, 0], 0.65, 20),
        ((1, 3, 4), [1], 0.3, 3),
    ):
        labels = encode_one_hot(rng.permutation(classes), max(classes) + 1)
        yield repeated(rng, repeats, images=inputs.image(rng, shape), labels=labels, share=weight)


def list_permutations(case: Call) -> list[tuple[int, ...]]:
    return list(permutations(range(len(case.args["images"]))))


def build_permutation_distribution(case: Call) -> dict[str, Choice]:
    names = [str(list(permutation)) for permutation in list_permutations(case)]
    return {"order of the partners": Choice(dict.fromkeys(names, 1 / len(names)))}


def find_partner_indices(mixed: Array, images: Array, weight: float) -> tuple[int, ...] | None:
    """Return the index of the image blended into each result, or None if a result has no match."""
    candidates = blend(images[:, None], images[None], weight)
    errors = np.abs(candidates - mixed[:, None]).reshape(len(images), len(images), -1).max(axis=2)
    return tuple(errors.argmin(axis=1).tolist()) if errors.min(axis=1).max() < 1e-4 else None


def decode_permutation(case: Call, images: Array, labels: Array) -> dict[str, int]:
    """Return the index of the partners' permutation. Raise a `Fault` unless the labels match it."""
    input_images, input_labels, weight = (case.args[name] for name in ("images", "labels", "share"))
    if images.shape == (1, *input_images.shape):
        raise Fault("The images have gained an axis at the front.", mistake="indexed_with_none")
    images_part, labels_part = IMAGES_AND_LABELS
    images_part.require_shape(images, input_images.shape)
    labels_part.require_shape(labels, input_labels.shape)
    permutation = find_partner_indices(images, input_images, weight)
    if permutation is None:
        weights_swapped = find_partner_indices(images, input_images, 1 - weight) is not None
        raise Fault(
            "Each result should be `share` of the image that was in its place, and the rest from "
            "one image of the batch. Yours is not.",
            mistake="shares_swapped" if weights_swapped else "not_in_place",
        )
    rows = [("your images' partners", str(list(permutation)))]
    if len(set(permutation)) < len(permutation):
        raise Fault("One example was a partner more than once.", rows, mistake="partner_repeated")
    partner_labels = input_labels[list(permutation)]
    try:
        labels_part.require_equal(labels, blend(input_labels, partner_labels, weight))
    except Fault as fault:
        weights_swapped = close(labels, blend(partner_labels, input_labels, weight), 1e-4)
        raise Fault(
            "The labels do not describe the images that were mixed.",
            [*rows, *fault.rows],
            mistake="shares_swapped" if weights_swapped else "images_and_labels_part",
        ) from None
    return {"order of the partners": list_permutations(case).index(permutation)}


def make_batch_mixup(
    sample_partners: Callable[[int, Generator], Any], mix: Callable[..., Array] = blend
) -> Callable[..., ArrayPair]:
    def answer(images: Array, labels: Array, weight: float, rng: Generator) -> ArrayPair:
        indices = sample_partners(len(images), rng)
        return mix(images, images[indices], weight), mix(labels, labels[indices], weight)

    return answer


def sample_permutation(count: int, rng: Generator) -> Array:
    return rng.random(count).argsort()


IMAGES_AND_LABELS = [returns.images(), returns.array("labels", "float")]

MIXUP_BATCH = Sampled(
    name="mixup_batch",
    points=2,
    needs=["mixup"],
    returns=IMAGES_AND_LABELS,
    cases=generate_mixup_batch_cases,
    draws=build_permutation_distribution,
    decode=decode_permutation,
    right=[
        make_batch_mixup(sample_permutation),
        make_batch_mixup(
            sample_permutation, lambda a, b, weight: blend(a, b, weight).astype(np.float32)
        ),
    ],
    mistakes=[
        Mistake(
            "images_and_labels_part",
            "Each label must be blended with the label of the very image that was its partner. "
            "Every shuffle gives a new order, so two shuffles will not agree.",
            lambda images, labels, weight, rng: (
                blend(images, rng.permutation(images), weight),
                blend(labels, rng.permutation(labels), weight),
            ),
            lambda images, labels, weight, rng: (
                blend(images, rng.permutation(images), weight),
                labels,
            ),
        ),
        Mistake(
            "shares_swapped",
            "`share` went to the partner. It belongs to the example that keeps its place.",
            make_batch_mixup(sample_permutation, blend_with_swapped_weights),
        ),
        Mistake(
            "not_in_place",
            "Leave the batch in its order, and blend it with one shuffled copy, using the `share` "
            "that you were given.",
            make_batch_mixup(sample_permutation, lambda a, b, weight: b),
            make_batch_mixup(sample_permutation, blend_equally),
        ),
        Mistake(
            "indexed_with_none",
            "`rng.shuffle` shuffles in place and returns None, and None as an index adds an axis. "
            "`rng.permutation` returns its result.",
            make_batch_mixup(lambda count, rng: rng.shuffle(np.arange(count))),
        ),
        Mistake(
            "partner_repeated",
            "The partners were drawn separately, so some examples are used twice and others never. "
            "A shuffle uses each exactly once.",
            make_batch_mixup(lambda count, rng: rng.integers(count, size=count)),
        ),
        Mistake(
            "same_every_call",
            "The partners never change. Look for a fixed order, or a generator seeded inside the "
            "function.",
            make_batch_mixup(lambda count, rng: np.arange(count)[::-1]),
            make_batch_mixup(
                lambda count, rng: sample_permutation(count, np.random.default_rng(0))
            ),
        ),
        Mistake(
            "wrong_range",
            "Some orders never come up. Use a full shuffle, and keep it even when an example meets "
            "itself.",
            make_batch_mixup(lambda count, rng: np.roll(np.arange(count), rng.integers(count))),
        ),
        common.ignores_rng(make_batch_mixup(lambda count, rng: np.random.permutation(count))),
    ],
    hints=[
        "How many times does the faulty function draw from `rng`? Will the draws agree?",
        "`rng.permutation(n)` gives the numbers 0 to n - 1 in a random order. An array of positions "
        "can index both the images and the labels.",
    ],
)

# --- cutmix

NOT_RECOMPUTED_ADVICE = (
    "The share was worked out from the whole box, but the border trimmed the patch. The label then "
    "credits b with pixels that are not in the picture. Count only the part inside the image."
)
FRACTION_OF_B_ADVICE = "That is the share that comes from b. The question is how much of a is left."

PREDICT_CUTMIX_SHARE = Prediction(
    name="predict_cutmix_share",
    right=[0.9375, 0.94],
    tolerance=0.003,
    mistakes=[
        Mistake("share_not_recomputed", NOT_RECOMPUTED_ADVICE, 0.75),
        Mistake("share_of_b", FRACTION_OF_B_ADVICE, 0.0625),
        Mistake(
            "whole_box_and_share_of_b",
            "That is the whole box over the image. How much of the box is inside the image, and "
            "how much of a does that leave?",
            0.25,
        ),
        Mistake("far_edge_included", "In edge coordinates, 0 to 2 is two pixels.", 55 / 64),
    ],
    hints=[
        "Only pixels that exist can be replaced. How many of them does the box cover?",
        "Count the pixels that are still from a, and divide by all 64.",
    ],
)


def generate_cutmix_cases(rng: Generator) -> Iterator[Call]:
    x = int(rng.integers(2, 4))
    for shape, box in (
        ((3, 6), [x, 0, x + 2, 1]),
        ((7, 4, 3), [1, x, 3, 6]),
        ((5, 9, 3), [x, 1, 8, 3]),
        # Crossing each side, crossing two corners, and enclosing the image.
        ((4, 6), [-1, 1, x, 3]),
        ((5, 7, 3), [1, -2, 5, x]),
        ((4, 6), [x, 1, 9, 3]),
        ((7, 5), [1, x, 3, 9]),
        ((8, 8), [-2, -2, 2, 2]),
        ((5, 8, 3), [x, 2, 11, 7]),
        ((6, 5), [-1, -2, 7, 9]),
        # Outside each side, outside a corner, and with zero area.
        ((5, 7), [-4, 1, -1, 4]),
        ((5, 7), [1, -5, 4, -2]),
        ((5, 7), [8, 1, 11, 4]),
        ((5, 7, 3), [1, 6, 4, 9]),
        ((5, 7), [9, 7, 12, 9]),
        ((5, 7), [x, 1, x, 4]),
    ):
        a, b = sample_dark_and_bright_images(rng, shape)
        yield call(image_a=a, image_b=b, box=np.array(box))
    # The images are equal along the top row, both inside the box and outside it.
    a, b = sample_dark_and_bright_images(rng, (4, 6))
    b[0] = a[0]
    yield call(image_a=a, image_b=b, box=np.array([1, 0, x + 1, 2]))


def compute_box_mask(box: Any, shape: tuple[int, ...]) -> Array:
    """Return the mask of the pixels whose centres are inside `box`."""
    y, x = np.indices(shape[:2]) + 0.5
    return (box[0] < x) & (x < box[2]) & (box[1] < y) & (y < box[3])


def select_pixels(mask: Array, if_true: Array, if_false: Array) -> Array:
    """Apply `np.where` with an (H, W) mask to grey or colour images."""
    return np.where(mask.T, if_true.T, if_false.T).T


def paste_patch(a: Array, b: Array, mask: Array) -> tuple[Array, float]:
    """Return `a` with the pixels of `b` under `mask`, and the fraction of `a` that remains."""
    return select_pixels(mask, b, a), 1 - mask.mean()


def cutmix_by_mask(a: Array, b: Array, box: Any) -> tuple[Array, float]:
    return paste_patch(a, b, compute_box_mask(box, a.shape))


def make_cutmix_with_fraction(
    compute_fraction: Callable[[Array, Array, float], float],
) -> Callable[..., Any]:
    """Return the correct image, with the fraction `compute_fraction(a, box, correct_fraction)`."""

    def answer(a: Array, b: Array, box: Array) -> tuple[Array, float]:
        image, correct_fraction = cutmix_by_mask(a, b, box)
        return image, compute_fraction(a, box, correct_fraction)

    return answer


def compute_fraction_by_area(a: Array, box: Any, _: float = 0) -> float:
    return 1 - (box[2] - box[0]) * (box[3] - box[1]) / (a.shape[0] * a.shape[1])


def cutmix_by_slicing(a: Array, b: Array, box: Any) -> tuple[Array, float]:
    mask = np.zeros(a.shape[:2], bool)
    mask[box[1] : box[3], box[0] : box[2]] = True
    return paste_patch(a, b, mask)


def clip_one_sided(a: Array, box: Array) -> Array:
    """Clip the box's minima only from below, and its maxima only from above."""
    return np.r_[np.maximum(box[:2], 0), np.minimum(box[2:], a.shape[1::-1])]


CUTMIX = Exact(
    name="cutmix",
    points=3,
    returns=[returns.image(), returns.number("share")],
    cases=generate_cutmix_cases,
    right=[cutmix_by_mask, lambda a, b, box: cutmix_by_slicing(a, b, np.maximum(box, 0))],
    mistakes=[
        Mistake(
            "share_not_recomputed",
            NOT_RECOMPUTED_ADVICE,
            make_cutmix_with_fraction(compute_fraction_by_area),
            make_cutmix_with_fraction(
                lambda a, box, _: compute_fraction_by_area(a, np.maximum(box, 0))
            ),
        ),
        Mistake(
            "negative_index",
            "A negative number in a slice counts from the far side, so the patch went missing or "
            "landed elsewhere. Trim the box to the image, and use the trimmed box for the share too.",
            cutmix_by_slicing,
            lambda a, b, box: (cutmix_by_slicing(a, b, box)[0], compute_fraction_by_area(a, box)),
            lambda a, b, box: (cutmix_by_slicing(a, b, box)[0], cutmix_by_mask(a, b, box)[1]),
        ),
        Mistake(
            "box_that_misses",
            "This box misses the image, so nothing should change and the share is 1. Either of a "
            "box's edges can lie beyond either side, so all four numbers need both limits.",
            lambda a, b, box: (
                cutmix_by_slicing(a, b, clipped := clip_one_sided(a, box))[0],
                compute_fraction_by_area(a, clipped),
            ),
            lambda a, b, box: cutmix_by_slicing(a, b, clip_one_sided(a, box)),
            lambda a, b, box: (
                cutmix_by_slicing(a, b, clip_one_sided(a, box))[0],
                cutmix_by_mask(a, b, box)[1],
            ),
            make_cutmix_with_fraction(
                lambda a, box, _: compute_fraction_by_area(a, clip_one_sided(a, box))
            ),
        ),
        Mistake(
            "share_of_b",
            FRACTION_OF_B_ADVICE,
            make_cutmix_with_fraction(lambda a, box, fraction: 1 - fraction),
        ),
        Mistake(
            "share_by_comparing",
            "The share was found by comparing values, but two photos can have the same value at a "
            "pixel, as two white skies do. Measure the area that was replaced.",
            lambda a, b, box: (image := cutmix_by_mask(a, b, box)[0], np.mean(image == a)),
            lambda a, b, box: (image := cutmix_by_mask(a, b, box)[0], np.mean(image != b)),
        ),
        Mistake(
            "channels_counted",
            "`image.size` counts three numbers for each colour pixel. The number of pixels is the "
            "height times the width.",
            make_cutmix_with_fraction(lambda a, box, fraction: 1 - (1 - fraction) / a[0, 0].size),
        ),
        Mistake(
            "axes_swapped",
            "x and y have traded places. x runs along the width and y down the height, and both an "
            "index and `image.shape` give y first.",
            lambda a, b, box: cutmix_by_mask(a, b, box[[1, 0, 3, 2]]),
            lambda a, b, box: (
                cutmix_by_slicing(a, b, clipped := np.clip(box, 0, a.shape[:2] * 2))[0],
                compute_fraction_by_area(a, clipped),
            ),
        ),
        Mistake(
            "far_edge_included",
            "The patch is a pixel too large. These are edge coordinates, so a box's width is "
            "`x1 - x0`, and a slice needs no `+ 1`.",
            lambda a, b, box: cutmix_by_mask(a, b, box + np.array([0, 0, 1, 1])),
        ),
        Mistake(
            "trimmed_to_last_pixel",
            "The last row or column is never pasted. The last edge is the width or height itself, "
            "not one less.",
            lambda a, b, box: cutmix_by_mask(a, b, np.minimum(box, np.tile(a.shape[1::-1], 2) - 1)),
        ),
        Mistake(
            "images_swapped",
            "This pastes a onto b. The patch comes from b, and everything else from a.",
            lambda a, b, box: cutmix_by_mask(b, a, box),
        ),
        common.FIXED_AXES,
    ],
    hints=[
        "Trim the box to the image before anything else. Then paste, and measure, the trimmed box.",
        "Both x values belong between 0 and the width, and both y values between 0 and the height. "
        "A box that misses is then left with no area, and needs no special case.",
        "Write into a copy of a, rows first. The share is 1 less the trimmed area over the image's.",
    ],
)

# --- mosaic

ArrayTriple = tuple[Array, Array, Array]
ROW_MAJOR_POSITIONS = (0, 0), (1, 0), (0, 1), (1, 1)


def generate_mosaic_cases(rng: Generator) -> Iterator[Call]:
    for shape, counts, fraction in (
        ((3, 5), (1, 1, 1, 1), 0),
        ((6, 4, 3), (2, 1, 3, 1), 0.25),
        ((5, 8, 3), (0, 2, 1, 3), 0),
        ((6, 6), (1, 3, 2, 0), 0.125),
        ((4, 7), (2, 2, 2, 2), 0.25),
        ((4, 6, 3), (0, 0, 0, 0), 0),
    ):
        size = np.array(shape[1::-1])
        images = np.array([rng.uniform(0, 0.1, shape) + 0.15 * index for index in range(4)])
        boxes = []
        for image, count in zip(images, counts, strict=True):
            top_left = rng.integers(0, size - 1, (count, 2))
            boxes.append(np.hstack([top_left + fraction, top_left + 2.0]))
            for box in boxes[-1]:
                image[compute_box_mask(box, shape)] = rng.uniform(0.8, 1)
        labels = np.split(rng.permutation(9)[: sum(counts)], np.cumsum(counts)[:-1])
        yield call(images=images, boxes=boxes, labels=labels)


def make_mosaic(
    compute_offset: Callable[..., Any] = lambda i, j, w, h: [i * w, j * h, i * w, j * h],
    positions: Sequence[tuple[int, int]] = ROW_MAJOR_POSITIONS,
) -> Callable[..., ArrayTriple]:
    """Put tiles at `positions`; add `compute_offset(i, j, w, h)` to the boxes of column i, row j."""

    def answer(images: Array, boxes: list[Array], labels: list[Array]) -> ArrayTriple:
        _, height, width, *channels = images.shape
        canvas = np.zeros((2, height, 2, width, *channels))
        for image, (i, j) in zip(images, positions, strict=True):
            canvas[j, :, i] = image
        offsets = np.array([compute_offset(i, j, width, height) for i, j in ROW_MAJOR_POSITIONS])
        return (
            canvas.reshape(2 * height, 2 * width, *channels),
            np.vstack(boxes) + offsets.repeat([len(tile_boxes) for tile_boxes in boxes], axis=0),
            np.hstack(labels),
        )

    return answer


build_mosaic = make_mosaic()
COLUMN_MAJOR_POSITIONS = (0, 0), (0, 1), (1, 0), (1, 1)


def build_mosaic_with_split_boxes(
    images: Array, boxes: list[Array], labels: list[Array]
) -> tuple[Any, ...]:
    image, all_boxes, all_labels = build_mosaic(images, boxes, labels)
    boundaries = np.cumsum([len(tile_boxes) for tile_boxes in boxes])[:-1]
    return image, np.split(all_boxes, boundaries), all_labels


def build_mosaic_mutating_boxes(
    images: Array, boxes: list[Array], labels: list[Array]
) -> ArrayTriple:
    result = build_mosaic(images, boxes, labels)
    boxes.copy()[1][:, ::2] += images.shape[2]
    return result


MOSAIC = Exact(
    name="mosaic",
    points=3,
    returns=[returns.image(), returns.edges(), returns.array("labels", "integer")],
    cases=generate_mosaic_cases,
    right=[build_mosaic],
    mistakes=[
        Mistake(
            "boxes_left_behind",
            "All the boxes are still in the top left quarter. Each must move as far as its tile did.",
            make_mosaic(lambda i, j, w, h: [0, 0, 0, 0]),
        ),
        Mistake(
            "height_for_width",
            "The height and the width have traded places. x moves by the width, and y by the "
            "height. A square image hides this.",
            make_mosaic(lambda i, j, w, h: [i * h, j * w] * 2),
        ),
        Mistake(
            "second_and_third_swapped",
            "The second and third images, or their boxes, are in each other's places. The second "
            "goes top right, so its x changes; the third goes bottom left, so its y does.",
            make_mosaic(lambda i, j, w, h: [j * w, i * h] * 2),
            make_mosaic(lambda i, j, w, h: [j * h, i * w] * 2),
            make_mosaic(lambda i, j, w, h: [j * w, i * h] * 2, COLUMN_MAJOR_POSITIONS),
            make_mosaic(positions=COLUMN_MAJOR_POSITIONS),
        ),
        Mistake(
            "corners_moved_differently",
            "The boxes have changed size. A box is `[x0, y0, x1, y1]`, and both of its corners move "
            "by the same amount.",
            make_mosaic(lambda i, j, w, h: [i * w, j * h, 0, 0]),
            make_mosaic(lambda i, j, w, h: [i * w, i * w, j * h, j * h]),
        ),
        Mistake(
            "off_by_one",
            "The boxes are a pixel short. The right-hand tiles start at the edge W, not at W - 1.",
            make_mosaic(lambda i, j, w, h: [i * (w - 1), j * (h - 1)] * 2),
        ),
        Mistake(
            "not_joined",
            "These are still in separate groups. `np.concatenate` joins a list of arrays end to "
            "end, whatever their lengths.",
            build_mosaic_with_split_boxes,
            lambda images, boxes, labels: (*build_mosaic(images, boxes, labels)[:2], labels),
        ),
        Mistake(
            "changed_argument",
            "`boxes` is a list, and a copy of a list still holds the same arrays. Make a new array "
            "for each tile: `+` does, and `+=` does not.",
            build_mosaic_mutating_boxes,
        ),
        Mistake(
            "no_boxes",
            "With no objects at all, the boxes should have shape (0, 4). An array built from an "
            "empty list has shape (0,); `.reshape(-1, 4)` restores it.",
            lambda *args: [np.array(part.tolist()) for part in build_mosaic(*args)],
        ),
        Mistake(
            "blocks_joined_on_last_axes",
            "`np.block` joins along the last two axes, which in a colour image are the columns and "
            "the channels. Rows are axis 0 and columns are axis 1.",
            lambda images, *rest: (
                np.block([list(images[:2]), list(images[2:])]),
                *build_mosaic(images, *rest)[1:],
            ),
        ),
    ],
    hints=[
        "Write down the (x, y) of each tile's top left corner. That is how far its boxes move.",
        "`np.hstack` puts images side by side, and `np.vstack` one above another. Adding four "
        "numbers to an (N, 4) array moves every box, and `np.concatenate` copes with N = 0.",
    ],
)

# --- copy_paste


def generate_copy_paste_cases(rng: Generator) -> Iterator[Call]:
    image, donor = sample_dark_and_bright_images(rng, (3, 4))
    mask = np.array([[0, 0, 0, 0], [0, 0, 6, 6], [0, 0, 6, 6]])
    instance = np.array([[0, 1, 0, 0], [0, 1, 1, 0], [0, 0, 0, 0]], bool)
    yield call(image=image, mask=mask, donor=donor, instance=instance, label=2)
    for shape, coverage in (((5, 7, 3), 0.4), ((8, 5), 0.3), ((6, 6, 3), 0.5), ((4, 6), 0)):
        image, donor = sample_dark_and_bright_images(rng, shape)
        pixel_count = shape[0] * shape[1]
        mask = rng.permutation(np.resize(np.array([0, 1, 7, 255], np.uint8), pixel_count))
        flat_instance = rng.permutation(pixel_count) < coverage * pixel_count
        mask, instance = mask.reshape(shape[:2]), flat_instance.reshape(shape[:2])
        if coverage:
            # The instance includes a black pixel, and occludes every class.
            instance[1, :4], mask[1, :4], donor[1, 1] = True, (0, 1, 7, 255), 0
            instance[2, 1] = False
        label = int(rng.integers(2, 7))
        yield call(image=image, mask=mask, donor=donor, instance=instance, label=label)


def make_copy_paste(
    paste_image: Callable[..., Any] = select_pixels,
    paste_mask: Callable[..., Any] = lambda region, label, mask: region * label + ~region * mask,
) -> Callable[..., ArrayPair]:
    return lambda image, mask, donor, instance, label: (
        paste_image(instance, donor, image),
        paste_mask(instance, label, mask),
    )


COPY_PASTE = Exact(
    name="copy_paste",
    points=2,
    returns=[returns.image(), returns.classes()],
    cases=generate_copy_paste_cases,
    right=[make_copy_paste(), make_copy_paste(paste_mask=np.where)],
    mistakes=[
        Mistake(
            "mask_left_behind",
            "The object is in the image, but the mask still describes what is behind it.",
            make_copy_paste(paste_mask=lambda region, label, mask: mask),
        ),
        Mistake(
            "classes_added",
            "Where the object covers another, their class numbers were added, which invents a "
            "third class. The new class replaces the old.",
            make_copy_paste(paste_mask=lambda region, label, mask: mask + region * label),
            make_copy_paste(
                paste_mask=lambda region, label, mask: (mask + region * label).astype(mask.dtype)
            ),
        ),
        Mistake(
            "hidden_object_kept",
            "Some hidden pixels have kept their old class. The pasted object is in front of "
            "everything, so all its pixels get `label`, whatever was there.",
            make_copy_paste(
                paste_mask=lambda region, label, mask: np.maximum(mask, region * label)
            ),
            make_copy_paste(
                paste_mask=lambda region, label, mask: np.where(region & (mask == 0), label, mask)
            ),
            make_copy_paste(
                paste_mask=lambda region, label, mask: np.where(region & (mask < 255), label, mask)
            ),
        ),
        Mistake(
            "other_classes_lost",
            "The mask holds only the new object. Everything that is still visible keeps its class.",
            make_copy_paste(paste_mask=lambda region, label, mask: region * label),
        ),
        Mistake(
            "label_not_used",
            "The object was marked as class 1, which is what True becomes. Its class is `label`.",
            make_copy_paste(paste_mask=lambda region, label, mask: np.where(region, 1, mask)),
        ),
        Mistake(
            "pixels_added",
            "The object was added to what was there, so the background shows through. Replace "
            "those pixels.",
            make_copy_paste(
                lambda region, donor, image: select_pixels(region, donor + image, image)
            ),
        ),
        Mistake(
            "images_swapped",
            "`image` and `donor` have traded places. Only the object's pixels come from the donor.",
            make_copy_paste(lambda region, donor, image: select_pixels(region, image, donor)),
        ),
        Mistake(
            "instance_does_not_broadcast",
            "`instance` has two axes, and the image may have two or three, so broadcasting suits "
            "only one kind. Indexing with a boolean (H, W) array picks whole pixels from either.",
            make_copy_paste(np.where),
            make_copy_paste(lambda region, donor, image: np.where(region[..., None], donor, image)),
            raises="could not be broadcast together",
        ),
    ],
    hints=[
        "Copy the image and the mask. In both, only the pixels where `instance` is true change.",
        "`donor[instance]` reads the object's pixels, grey or colour, and the same kind of index "
        "can be assigned to.",
    ],
)

# --- balanced_indices


def generate_balanced_indices_cases(rng: Generator) -> Iterator[Call]:
    yield repeated(rng, 40, labels=rng.permutation([7, 7, 7, 9]), count=50)
    yield repeated(rng, 2, labels=rng.permutation([0] * 6 + [1] + [2] * 2), count=1000)
    yield repeated(rng, 100, labels=rng.permutation([0, 0, 1]), count=2)
    yield repeated(rng, 2, labels=np.array([4, 4, 4]), count=1)


def decode_indices(case: Call, indices: Array) -> dict[str, Any]:
    """Verify the shape and range of `indices`. `generate_balance_events` tests their distribution."""
    labels = case.args["labels"]
    INDICES.require_shape(indices, (case.args["count"],))
    if indices.min() < 0 or indices.max() >= len(labels):
        raise Fault(
            f"The positions in these labels run from 0 to {len(labels) - 1}.",
            [("yours", f"from {indices.min()} to {indices.max()}")],
            mistake="labels_returned" if np.isin(indices, labels).all() else None,
        )
    return {}


def generate_balance_events(case: Call, results: Sequence[Sequence[Array]]) -> Iterator[Event]:
    """Yield the events that test for uniform classes, uniform members and independent draws."""
    labels, indices = case.args["labels"], np.array([result for (result,) in results])
    classes, drawn_labels = sorted(set(labels.tolist())), labels[indices]
    if len(indices) >= 40:
        all_identical = np.full(len(indices), (indices == indices[0]).all())
        yield Event(
            "a call gave the same result as all the others", all_identical, 0, "same_every_call"
        )
    if indices.shape[1] >= 40:
        has_several_classes = (drawn_labels != drawn_labels[0, 0]).any()
        single_class = (drawn_labels == drawn_labels[:, :1]).all(axis=1) & has_several_classes
        yield Event("a whole result came from one class", single_class, 0, "linked_draws")
    for label in classes:
        yield Event(
            f"class {label} was drawn", drawn_labels == label, 1 / len(classes), "classes_uneven"
        )
    for index, label in enumerate(labels):
        probability = 1 / len(classes) / np.sum(labels == label)
        yield Event(f"position {index} was drawn", indices == index, probability, "members_uneven")
    if indices.shape[1] % 2 == 0:
        is_repeat = drawn_labels[:, ::2] == drawn_labels[:, 1::2]
        yield Event(
            "two draws in a row had the same class", is_repeat, 1 / len(classes), "linked_draws"
        )
        probability = sum(1 / np.sum(labels == label) for label in classes) / len(classes) ** 2
        is_repeat = indices[:, ::2] == indices[:, 1::2]
        yield Event(
            "two draws in a row were the same position", is_repeat, probability, "linked_draws"
        )


def make_two_stage_sampler(
    sample_classes: Callable[..., Array] = lambda n, count, rng: rng.integers(0, n, count),
    sample_members: Callable[..., Any] = lambda sizes, rng: rng.integers(sizes),
) -> Callable[[Array, int, Generator], Array]:
    """Sample a class for each entry, then a member of that class."""

    def answer(labels: Array, count: int, rng: Generator) -> Array:
        _, starts, sizes = np.unique(np.sort(labels), return_index=True, return_counts=True)
        classes = sample_classes(len(sizes), count, rng)
        return np.argsort(labels)[starts[classes] + sample_members(sizes[classes], rng)]

    return answer


sample_balanced_indices = make_two_stage_sampler()
INDICES = returns.array("indices", "integer", lists=True)


def make_weighted_sampler(
    compute_weight: Callable[[Array], Array],
) -> Callable[[Array, int, Generator], Array]:
    """Sample each index with probability proportional to `compute_weight(size of its class)`."""

    def answer(labels: Array, count: int, rng: Generator) -> Array:
        weights = compute_weight(np.bincount(labels)[labels])
        return rng.choice(len(labels), count, p=weights / weights.sum())

    return answer


BALANCED_INDICES = Sampled(
    name="balanced_indices",
    points=3,
    returns=[INDICES],
    cases=generate_balanced_indices_cases,
    # One result holds many draws, so `counts` pools them.
    draws=lambda case: {},
    decode=decode_indices,
    counts=generate_balance_events,
    right=[sample_balanced_indices, lambda *args: sample_balanced_indices(*args).tolist()],
    mistakes=[
        Mistake(
            "classes_uneven",
            "The classes do not come up equally often. A member of a class three times the size "
            "must be a third as likely. If you pick a class first, pick from the distinct classes, "
            "not from `labels`.",
            make_weighted_sampler(np.ones_like),
            make_weighted_sampler(lambda sizes: sizes),
            make_weighted_sampler(lambda sizes: sizes**-0.5),
            make_two_stage_sampler(lambda n, count, rng: rng.integers(max(n - 1, 1), size=count)),
        ),
        Mistake(
            "members_uneven",
            "The classes are level, but their members are not. Draw from all the positions that "
            "hold a class, the last included.",
            make_two_stage_sampler(sample_members=lambda sizes, rng: 0),
            make_two_stage_sampler(
                sample_members=lambda sizes, rng: rng.integers(np.maximum(sizes - 1, 1))
            ),
        ),
        Mistake(
            "labels_returned",
            "These are class numbers. Return positions in `labels`, which can pick out images too.",
            lambda labels, count, rng: labels[sample_balanced_indices(labels, count, rng)],
        ),
        Mistake(
            "linked_draws",
            "Each entry should be a fresh draw. Do not reuse one draw, sort the result, or deal a "
            "fixed number to each class.",
            lambda *args: np.sort(sample_balanced_indices(*args)),
            make_two_stage_sampler(lambda n, count, rng: np.full(count, rng.integers(n))),
            make_two_stage_sampler(lambda n, count, rng: rng.permutation(np.arange(count) % n)),
        ),
        Mistake(
            "weights_do_not_total_one",
            "`p` needs one probability for each thing that can be drawn, and they must add up to 1.",
            lambda labels, count, rng: rng.choice(len(labels), p=1 / np.bincount(labels)[labels]),
            lambda labels, count, rng: rng.choice(len(labels), p=[0.5, 0.5]),
            raises="(?i)probabilities do not sum to 1|must have same size",
        ),
        Mistake(
            "class_with_no_members",
            "A class that does not occur was drawn. `np.unique(labels)` lists those that do.",
            lambda labels, count, rng: rng.choice(np.flatnonzero(labels == 8)),
            raises="a cannot be empty",
        ),
        Mistake(
            "same_every_call",
            "A generator seeded inside the function starts afresh at each call. Draw from `rng`.",
            lambda labels, count, rng: sample_balanced_indices(
                labels, count, np.random.default_rng(0)
            ),
        ),
        common.ignores_rng(
            lambda labels, count, rng: sample_balanced_indices(
                labels, count, np.random.default_rng()
            )
        ),
    ],
    hints=[
        "One way takes two steps for each entry: draw a class, then draw one of its members.",
        "`np.unique(labels)` lists the classes, `np.flatnonzero(labels == k)` gives the positions "
        "of class k, and `rng.choice` picks from either.",
    ],
)

# --- smote_between


def generate_smote_between_cases(rng: Generator) -> Iterator[Call]:
    for shape, repeats in (((2, 3), 1500), ((5, 4, 3), 60), ((8, 8), 20)):
        dark, bright = sample_dark_and_bright_images(rng, shape)
        # Each image is the brighter one at half of the pixels.
        checkerboard = np.indices(shape[:2]).sum(axis=0) % 2 == 0
        a, b = select_pixels(checkerboard, dark, bright), select_pixels(checkerboard, bright, dark)
        yield repeated(rng, repeats, image_a=a, image_b=b)


def decode_interpolation_fraction(case: Call, image: Array) -> dict[str, float]:
    """Return the t for which `image` is `a + t * (b - a)`. Raise a `Fault` if there is none."""
    a, b = case.args["image_a"], case.args["image_b"]
    returns.image().require_shape(image, a.shape)
    fractions = (image - a) / (b - a)
    low, high = fractions.min(), fractions.max()
    # Clipping makes a step away from b non-linear, but its direction is the mistake to report.
    if high - low > 1e-4 and not (high < 0 and image.min() >= 0):
        # A blend with the wrong weights is still a linear combination of whole images.
        basis = np.stack([a.ravel(), b.ravel(), np.abs(a - b).ravel()], axis=1)
        coefficients = np.linalg.lstsq(basis, image.ravel(), rcond=None)[0]
        is_linear_combination = close(basis @ coefficients, image.ravel(), 1e-4)
        raise Fault(
            "The result is not on the straight line between the two images.",
            [("yours", f"its values are from {low:.2f} to {high:.2f} of the way from a to b")],
            mistake="off_the_line" if is_linear_combination else "draw_per_pixel",
        )
    return {"fraction": low}


def make_smote(sample_fraction: Callable[[Array, Generator], Any]) -> Callable[..., Array]:
    return lambda a, b, rng: blend(b, a, sample_fraction(a, rng))


SMOTE_BETWEEN = Sampled(
    name="smote_between",
    points=2,
    returns=[returns.image()],
    cases=generate_smote_between_cases,
    draws=lambda case: {"fraction": Uniform(0, 1)},
    decode=decode_interpolation_fraction,
    right=[
        lambda a, b, rng: blend(a, b, rng.beta(1, 1)),
        lambda a, b, rng: blend(a, b, rng.uniform()).astype(np.float32),
    ],
    mistakes=[
        Mistake(
            "draw_per_pixel",
            "Different pixels or channels moved by different fractions, which gives speckle or a "
            "colour cast. Draw one number, and use it for the whole image.",
            make_smote(lambda a, rng: rng.random(a.shape)),
        ),
        Mistake(
            "off_the_line",
            "The weights of the two images must add up to 1. Look for a second draw, or for a step "
            "that is not a fraction of the difference from a to b.",
            lambda a, b, rng: a + rng.random() * b,
            lambda a, b, rng: rng.random() * a + (1 - rng.random()) * b,
            lambda a, b, rng: a + rng.random() * np.abs(b - a),
        ),
        Mistake(
            "wrong_range",
            "The fraction should cover 0 to 1 and no more. If it is negative, the step leads away "
            "from b: check the order of your subtraction.",
            make_smote(lambda a, rng: -rng.random()),
            lambda a, b, rng: np.clip(a + rng.random() * (a - b), 0, 1),
            make_smote(lambda a, rng: rng.normal()),
            make_smote(lambda a, rng: rng.uniform(0, 0.8)),
        ),
        Mistake(
            "uneven",
            "Every fraction should be equally likely, not just the two ends or mostly the middle.",
            make_smote(lambda a, rng: rng.integers(2)),
            make_smote(lambda a, rng: rng.beta(0.2, 0.2)),
        ),
        Mistake(
            "same_every_call",
            "The fraction is fixed, or comes from a generator seeded inside the function. Draw it "
            "from `rng`.",
            make_smote(lambda a, rng: 0.5),
            make_smote(lambda a, rng: np.random.default_rng(0).random()),
        ),
        common.ignores_rng(make_smote(lambda a, rng: np.random.random())),
    ],
    hints=[
        "What must be added to a to arrive exactly at b? Add only part of that.",
        "`rng.random()`, with nothing in the brackets, gives one number from 0 to 1.",
    ],
)

QUIZ = quiz(
    "quiz_mixing",
    Question(
        "c",
        a="Class numbers are names, not amounts. There is no 5 in the picture.",
        b="A label's shares add up to 1, like the probabilities that it is compared with.",
        section="2. MixUp",
    ),
    Question(
        "a",
        b="A tenth is the patch's share, and that goes to the other photo's class.",
        c="That would be the truth, but CutMix does not know where the bird is. It counts pixels.",
        section="3. CutMix",
    ),
    Question(
        "b",
        a="After the crop their shares differ, and nothing is weighted by them in any case.",
        c="The window nearly always shows parts of all four, as both of ours did.",
        section="4. Mosaic",
    ),
    Question(
        "c",
        a="Nearest neighbours was given the very same blends, and gained from them.",
        b="SMOTE blends within one class, so its labels are not soft.",
        section="6. Rare classes",
    ),
    hints=[
        "For question 2, think of the hidden rocket. What does `cutmix` measure?",
        "For question 4, find what SMOTE did for the other model, and recall what label it gives.",
    ],
)

EXERCISES = [
    ONE_HOT,
    SOFT_CROSS_ENTROPY,
    PREDICT_BEST_PROBABILITY,
    MIXUP,
    MIXUP_BATCH,
    PREDICT_CUTMIX_SHARE,
    CUTMIX,
    MOSAIC,
    COPY_PASTE,
    BALANCED_INDICES,
    SMOTE_BETWEEN,
    QUIZ,
]
