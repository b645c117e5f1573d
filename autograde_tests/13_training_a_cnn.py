"""Checks for lesson 13: Training a CNN.

Judging needs only NumPy. JAX is imported inside the example answers that use it.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.random import Generator

from augcourse.checking.kit import (
    KEY,
    RNG,
    Answer,
    Array,
    Call,
    Choice,
    Event,
    Exact,
    Fault,
    Integers,
    Mistake,
    Prediction,
    Question,
    Related,
    Results,
    Sampled,
    call,
    common,
    inputs,
    library,
    policy,
    quiz,
    returns,
)


def import_jax() -> Any:
    import jax

    return jax


# --- split_three_ways

SPLIT_NAMES = ("training", "validation", "test")


def compute_held_out_count(class_size: int) -> int:
    """The size of a class's validation set, and of its test set: 15%, rounded, and at least 1."""
    return max(1, (15 * class_size + 50) // 100)


def generate_split_three_ways_cases(rng: Generator) -> Iterator[Call]:
    # The class sizes avoid ties when 15% is rounded, on which rounding modes differ.
    for class_sizes, repeats in (((7, 3), 500), ((13, 4, 20), 40), ((100, 49), 10)):
        labels = rng.permutation(np.repeat((0, 1, 5)[: len(class_sizes)], class_sizes))
        yield Call({"labels": labels, "rng": RNG}, repeats, inputs.seed(rng))


def decode_split(case: Call, *splits: Array) -> dict[str, int]:
    labels = case.args["labels"]
    all_flat = all(indices.ndim == 1 for indices in splits)
    if not all_flat or not np.array_equal(np.sort(np.concatenate(splits)), np.arange(len(labels))):
        raise Fault(
            f"Together, the three sets should hold each index from 0 to {len(labels) - 1} once.",
            [
                (name, str(indices.tolist()[:20]))
                for name, indices in zip(SPLIT_NAMES, splits, strict=True)
            ],
            mistake="not_each_index_once",
        )
    for label, class_size in sorted(Counter(labels.tolist()).items()):
        held_out_count = compute_held_out_count(class_size)
        actual = [int(np.sum(labels[indices.astype(int)] == label)) for indices in splits]
        expected = [class_size - 2 * held_out_count, held_out_count, held_out_count]
        if actual != expected:
            mistake = "sets_out_of_order" if sorted(actual) == sorted(expected) else "wrong_shares"
            raise Fault(
                f"The {class_size} images of class {label} are not shared out as they should be.",
                [("expected", f"{expected} in {', '.join(SPLIT_NAMES)}"), ("yours", str(actual))],
                mistake="class_left_out" if actual[0] == class_size <= 3 else mistake,
            )
    return {"set for image 0": next(index for index, split in enumerate(splits) if 0 in split)}


def compute_split_probabilities(labels: Array, index: int) -> dict[str, float]:
    """The probability that image `index` is assigned to each split."""
    class_size = int(np.sum(labels == labels[index]))
    fraction = compute_held_out_count(class_size) / class_size
    return dict(zip(SPLIT_NAMES, (1 - 2 * fraction, fraction, fraction), strict=True))


def generate_assignment_events(case: Call, results: Results) -> Iterator[Event]:
    labels = case.args["labels"]
    assignments = np.zeros((len(results), len(labels)), int)
    for row, (_, validation, test) in zip(assignments, results, strict=True):
        row[validation], row[test] = 1, 2
    for index in range(min(10, len(labels))):
        probabilities = compute_split_probabilities(labels, index)
        for split_index, (name, probability) in enumerate(probabilities.items()):
            assigned = assignments[:, index] == split_index
            yield Event(f"image {index} went to {name}", assigned, probability, "uneven")


def make_split_answer(
    count_held_out: Callable[[int], int] = compute_held_out_count, permute: Answer | None = None
) -> Answer:
    def answer(labels: Array, rng: Generator) -> list[Array]:
        order = permute(len(labels), rng) if permute else rng.permutation(len(labels))
        groups = [order[labels[order] == label] for label in set(labels)]
        class_splits = [
            np.split(group, [count_held_out(len(group)), 2 * count_held_out(len(group))])
            for group in groups
        ]
        return [np.concatenate([splits[index] for splits in class_splits]) for index in (2, 0, 1)]

    return answer


def make_altered_split_answer(postprocess: Answer) -> Answer:
    """An answer that returns `postprocess(labels, *splits)` of a correct split."""
    return lambda labels, rng: postprocess(labels, *make_split_answer()(labels, rng))


SPLIT_THREE_WAYS = Sampled(
    name="split_three_ways",
    points=2,
    returns=[returns.array(f"{name} set", "integer", lists=True) for name in SPLIT_NAMES],
    cases=generate_split_three_ways_cases,
    draws=lambda case: {
        "set for image 0": Choice(compute_split_probabilities(case.args["labels"], 0))
    },
    decode=decode_split,
    counts=generate_assignment_events,
    right=[
        make_split_answer(),
        make_altered_split_answer(lambda labels, *splits: [sorted(indices) for indices in splits]),
    ],
    mistakes=[
        Mistake(
            "not_each_index_once",
            "Return positions in the whole of `labels`, not the labels themselves or positions "
            "within a class. Shuffle each class once and cut it in three: separate draws can overlap, "
            "and an image in two sets is leakage.",
            make_altered_split_answer(
                lambda labels, *splits: [labels[indices] for indices in splits]
            ),
            make_altered_split_answer(
                lambda labels, train, validation, test: (train, validation, validation)
            ),
        ),
        Mistake(
            "class_left_out",
            "15% of so small a class rounds to 0, which leaves nothing to measure it by. Validation "
            "and test each take at least one image.",
            make_split_answer(lambda count: round(0.15 * count)),
        ),
        Mistake(
            "wrong_shares",
            "Split each class by itself. Validation and test each take 15% of the whole class, "
            "rounded to the nearest number; `int` would round down.",
            lambda labels, rng: make_split_answer()(np.zeros_like(labels), rng),
            make_split_answer(lambda count: max(1, int(0.15 * count))),
        ),
        Mistake(
            "sets_out_of_order",
            "The sizes are right, but the large set is the training set, and it comes first.",
            make_altered_split_answer(lambda labels, *splits: splits[::-1]),
        ),
        Mistake(
            "same_every_call",
            "The split does not depend on `rng`. Photos are often stored in order of date or place, "
            "so shuffle each class. `rng.permutation` returns the shuffled copy; keep it.",
            make_split_answer(permute=lambda count, rng: np.arange(count)),
            make_split_answer(
                permute=lambda count, rng: np.random.default_rng(0).permutation(count)
            ),
        ),
        common.ignores_rng(
            make_split_answer(permute=lambda count, rng: np.random.permutation(count))
        ),
    ],
    hints=[
        "Loop over the classes. For each, find its indices, shuffle them, and cut them in three.",
        "`np.flatnonzero(labels == k)` gives the indices of class k, and `rng.permutation` shuffles "
        "them. Collect the three slices in three lists.",
    ],
)

# --- convolve_once


def generate_convolve_once_cases(rng: Generator) -> Iterator[Call]:
    for shape, kernel_shape, stride in (
        ((2, 4), (1, 2), 1),
        ((3, 4), (2, 2), 1),
        ((3, 5), (1, 2), 2),
        ((5, 7), (3, 3), 2),
        ((8, 6), (3, 2), 2),
        ((7, 9), (2, 3), 3),
        ((3, 3), (3, 3), 1),
    ):
        kernel = rng.choice(np.arange(1.0, 10), kernel_shape, replace=False)
        kernel[0, 0] *= -5
        yield call(image=inputs.image(rng, shape), kernel=kernel, stride=stride)


def convolve_by_shifting(image: Array, kernel: Array, stride: int) -> Array:
    """Sum one shifted copy of `image` for each weight of `kernel`."""
    rows, columns = np.subtract(image.shape, kernel.shape) + 1
    total = np.zeros((rows, columns))
    for (y, x), weight in np.ndenumerate(kernel):
        total += weight * image[y : y + rows, x : x + columns]
    return total[::stride, ::stride]


def convolve_with_floored_size(image: Array, kernel: Array, stride: int) -> Array:
    rows, columns = (np.subtract(image.shape, kernel.shape) + 1) // stride
    return convolve_by_shifting(image, kernel, stride)[:rows, :columns]


def convolve_with_stride_in_size_only(image: Array, kernel: Array, stride: int) -> Array:
    rows, columns = convolve_by_shifting(image, kernel, stride).shape
    return convolve_by_shifting(image, kernel, 1)[:rows, :columns]


CONVOLVE_ONCE = Exact(
    name="convolve_once",
    points=2,
    returns=[returns.array("result", "float", tolerance=1e-4)],
    cases=generate_convolve_once_cases,
    right=[convolve_by_shifting, lambda *args: convolve_by_shifting(*args).astype(np.float32)],
    mistakes=[
        Mistake(
            "last_stop_missing",
            "The last stop is missing. The kernel still fits when its far edge is on the image's, "
            "so along one axis there are (image - kernel) // stride + 1 stops.",
            lambda image, kernel, stride: convolve_by_shifting(image, kernel, 1)[
                :-1:stride, :-1:stride
            ],
            convolve_with_floored_size,
        ),
        Mistake(
            "stride_ignored",
            "The kernel moves one pixel at a time. Stop number i begins at pixel i × stride, both "
            "down and across.",
            lambda image, kernel, stride: convolve_by_shifting(image, kernel, 1),
            convolve_with_stride_in_size_only,
        ),
        Mistake(
            "kernel_flipped",
            "The kernel was turned round. Mathematics and SciPy's `convolve` do that; networks do "
            "not. SciPy calls their version `correlate`.",
            lambda image, kernel, stride: convolve_by_shifting(image, kernel[::-1, ::-1], stride),
        ),
        Mistake(
            "averaged",
            "This is the mean of the products. Add them up, and let the weights set the scale.",
            lambda image, kernel, stride: convolve_by_shifting(image, kernel, stride) / kernel.size,
        ),
        Mistake(
            "sums_clipped",
            "The sums are not pixel values. They may be negative or above 1, so leave them alone.",
            lambda *args: convolve_by_shifting(*args).clip(0, 1),
            lambda *args: convolve_by_shifting(*args).clip(0),
        ),
        Mistake(
            "flat_list",
            "The sums are right, but in one long row. Keep a row for each stop down the image.",
            lambda *args: convolve_by_shifting(*args).ravel(),
        ),
        Mistake(
            "window_does_not_fit",
            "The window and the kernel have different shapes. Either the window hangs over the "
            "border, where a slice is silently cut short, or its height and width are mixed up.",
            lambda image, kernel, stride: np.array([[np.sum(image[:, :-1] * kernel)]]),
            raises="could not be broadcast",
        ),
    ],
    hints=[
        "List the rows and columns where the kernel's top left corner can stand. At each, slice out "
        "a window of the kernel's shape.",
        "`range(0, last + 1, stride)` gives the stops along one axis, where `last` is the image's "
        "size minus the kernel's. Multiply with `*`, then sum.",
    ],
)

# --- predict_parameter_counts

PREDICT_PARAMETER_COUNTS = Prediction(
    name="predict_parameter_counts",
    right=[[4640, 73792, 650]],
    mistakes=[
        Mistake(
            "no_biases",
            "Those are the weights. Each kernel and each dense output has a bias too.",
            [4608, 73728, 640],
        ),
        Mistake(
            "one_channel_in",
            "The second layer's kernels each read all 16 channels that the first layer made.",
            [320, 73792, 650],
        ),
        Mistake(
            "wrong_side",
            "Two are right. For the middle one, count the stops as in `convolve_once`: a 3 by 3 "
            "kernel at stride 2, with no padding, and then the same again.",
            *([4640, 64 * (side**2 * 32 + 1), 650] for side in (5, 7, 13, 24, 28)),
        ),
        Mistake(
            "not_flattened",
            "The first dense layer gets every value of the image before it: rows × columns × channels.",
            [4640, 64 * 33, 650],
            [4640, 64 * 37, 650],
        ),
    ],
    hints=[
        "Follow one image's shape through the network. After the first layer it is (13, 13, 16).",
        "A kernel has 3 × 3 weights for each incoming channel, and a dense output has one for each "
        "input. Add 1 for the bias, and multiply by the number of kernels or outputs.",
    ],
)

# --- batch_loss and descend


def generate_batch_loss_cases(rng: Generator) -> Iterator[Call]:
    for image_count, class_count in ((2, 3), (5, 4)):
        for extreme in (False, False, True):
            logits = rng.choice(np.arange(-30, 30), (image_count, class_count), replace=False) / 10
            labels = rng.permutation(np.arange(image_count) % class_count)
            # One confident misclassification keeps the loss far from 0.
            logits[0, labels[0]], logits[0, labels[0] - 1] = -3, 1000 if extreme else 3
            yield Call({"logits": logits, "labels": labels}, mode="jit")


def compute_log_softmax(logits: Array, axis: int | None = 1) -> Array:
    xp, shifted = library(logits), logits - logits.max(axis=axis, keepdims=True)
    return shifted - xp.log(xp.exp(shifted).sum(axis=axis, keepdims=True))


def compute_softmax(logits: Array) -> Array:
    return library(logits).exp(compute_log_softmax(logits))


def encode_one_hot(labels: Array, class_count: int) -> Array:
    return 1.0 * (labels[:, None] == np.arange(class_count))


def select_true_class(values: Array, labels: Array) -> Array:
    return values[np.arange(len(labels)), labels]


def compute_cross_entropy(logits: Array, labels: Array) -> Array:
    targets = encode_one_hot(labels, logits.shape[1])
    return -(compute_log_softmax(logits) * targets).sum() / len(labels)


def compute_unstable_loss(logits: Array, labels: Array) -> Array:
    exponentials = library(logits).exp(logits)
    probabilities = select_true_class(exponentials, labels) / exponentials.sum(axis=1)
    return -library(logits).log(probabilities).mean()


def compute_loss_with_epsilon(epsilon: float, logits: Array, labels: Array) -> Array:
    return -library(logits).log(select_true_class(compute_softmax(logits), labels) + epsilon).mean()


BATCH_LOSS = Exact(
    name="batch_loss",
    returns=[returns.number("loss", tolerance=1e-3)],
    cases=generate_batch_loss_cases,
    right=[compute_cross_entropy],
    mistakes=[
        Mistake(
            "sign",
            "The logarithm of a probability is negative, and the loss is minus that. As it stands, "
            "training would make the model worse.",
            lambda logits, labels: -compute_cross_entropy(logits, labels),
        ),
        Mistake(
            "not_mean_per_image",
            "Add up the images' losses and divide by N, the number of images: once, and not by the "
            "number of classes as well.",
            lambda logits, labels: -select_true_class(compute_log_softmax(logits), labels),
            lambda logits, labels: compute_cross_entropy(logits, labels) * len(labels),
            lambda logits, labels: compute_cross_entropy(logits, labels) / logits.shape[1],
        ),
        Mistake(
            "overflow",
            "`exp` of a large logit is infinite, and a tiny probability rounds to 0, whose logarithm "
            "is infinite too. `jax.nn.log_softmax` avoids both.",
            compute_unstable_loss,
            lambda logits, labels: (
                -library(logits).log(select_true_class(compute_softmax(logits), labels)).mean()
            ),
        ),
        Mistake(
            "tiny_number_added",
            "Adding a tiny number avoids the infinity, but caps the loss, so the worst mistakes give "
            "no gradient. `jax.nn.log_softmax` needs no such repair.",
            *(
                partial(compute_loss_with_epsilon, epsilon)
                for epsilon in (1e-7, 1e-8, 1e-9, 1e-10, 1e-12)
            ),
        ),
        Mistake(
            "not_one_per_row",
            "`[:, labels]` takes whole columns, and `[labels]` takes whole rows. Row i needs only "
            "its entry in column `labels[i]`, so give two arrays: the rows and the columns.",
            lambda logits, labels: -compute_log_softmax(logits)[:, labels].mean(),
            lambda logits, labels: -compute_log_softmax(logits)[labels].mean(),
        ),
        Mistake(
            "wrong_axis",
            "The probabilities should add up to 1 along each row, over one image's classes.",
            lambda logits, labels: (
                -select_true_class(compute_log_softmax(logits, 0), labels).mean()
            ),
            lambda logits, labels: (
                -select_true_class(compute_log_softmax(logits, None), labels).mean()
            ),
        ),
        Mistake(
            "not_log_probabilities",
            "A step is missing. The loss uses the logarithms of the probabilities, not the logits or "
            "the probabilities themselves.",
            lambda logits, labels: -select_true_class(logits, labels).mean(),
            lambda logits, labels: -select_true_class(compute_softmax(logits), labels).mean(),
        ),
    ],
    hints=[
        "After `jax.nn.log_softmax`, you need one entry from each row.",
        "`values[rows, columns]`, with two arrays, picks one entry for each pair. The rows are "
        "`jnp.arange(len(labels))`.",
    ],
)


def generate_descend_cases(rng: Generator) -> Iterator[Call]:
    for (image_count, pixel_count, class_count), rate in product(
        ((2, 3, 2), (5, 4, 3)), (0.5, 2.0)
    ):
        weights = rng.integers(-5, 6, (pixel_count, class_count)) / 10
        table = inputs.image(rng, (image_count, pixel_count))
        # A pixel that is nonzero in only one image keeps the gradient far from 0.
        table[:, 0] = np.arange(image_count) == 0
        args = {"weights": weights, "table": table, "labels": np.arange(image_count) % class_count}
        yield Call({**args, "rate": np.array(rate)}, mode="jit")


def compute_gradient(weights: Array, table: Array, labels: Array) -> Array:
    residuals = compute_softmax(table @ weights) - encode_one_hot(labels, weights.shape[1])
    return table.T @ residuals / len(table)


def make_descent_answer(update: Answer) -> Answer:
    """An answer that returns `update(weights, gradient, rate)`."""
    return lambda weights, table, labels, rate: update(
        weights, compute_gradient(weights, table, labels), rate
    )


DESCEND = Exact(
    name="descend",
    points=2,
    needs=["batch_loss"],
    # Matrix products on a GPU are accurate to about three significant digits.
    returns=[returns.array("weights", "float", tolerance=3e-3)],
    cases=generate_descend_cases,
    right=[make_descent_answer(lambda weights, gradient, rate: weights - rate * gradient)],
    mistakes=[
        Mistake(
            "uphill",
            "The gradient points the way the loss rises, so this step makes the model worse.",
            make_descent_answer(lambda weights, gradient, rate: weights + rate * gradient),
        ),
        Mistake(
            "rate_misplaced",
            "The gradient, and only the gradient, should be multiplied by `rate`.",
            make_descent_answer(lambda weights, gradient, rate: weights - gradient),
            make_descent_answer(lambda weights, gradient, rate: (weights - gradient) * rate),
        ),
        Mistake(
            "only_the_change",
            "This is the gradient or the move. Return the weights after the move.",
            make_descent_answer(lambda weights, gradient, rate: gradient),
            make_descent_answer(lambda weights, gradient, rate: -rate * gradient),
            make_descent_answer(lambda weights, gradient, rate: rate * gradient),
        ),
        Mistake(
            "loss_for_gradient",
            "Every weight moved by the same amount, the loss itself. Each needs its own entry of the "
            "gradient, from `jax.grad`.",
            lambda weights, table, labels, rate: (
                weights - rate * compute_cross_entropy(table @ weights, labels)
            ),
        ),
        Mistake(
            "zero_gradient",
            "The weights did not move. The function given to `jax.grad` must compute the logits "
            "from its own argument; otherwise that has no effect on the loss, and the gradient is 0.",
            make_descent_answer(lambda weights, gradient, rate: weights),
        ),
        Mistake(
            "grad_of_a_number",
            "`jax.grad` takes a function, not a loss that has been computed already. Define a "
            "function from the weights to the loss, and pass that.",
            lambda weights, table, labels, rate: import_jax().grad(
                compute_cross_entropy(table @ weights, labels)
            ),
            raises="Expected a callable value",
        ),
        Mistake(
            "gradient_for_logits",
            "The shapes do not fit. The logits are `table @ weights`, and the gradient must have the "
            "weights' shape. `jax.grad(batch_loss)` gives one for its first argument, the logits.",
            lambda weights, table, labels, rate: (
                weights - import_jax().grad(compute_cross_entropy)(table @ weights, labels)
            ),
            raises="incompatible shapes|dot_general requires",
        ),
    ],
    hints=[
        "Define an inner function that takes only the weights and returns the loss. It can use "
        "`table` and `labels` by name.",
        "`jax.grad(inner)(weights)` has the shape of `weights`. Move against it.",
    ],
)

# --- sample_batch and inputs_for_step


def sample_labelled_images(rng: Generator, shape: tuple[int, ...]) -> dict[str, Array]:
    """Pixel values are distinct and nonzero, so any crop identifies its image and offset."""
    images = rng.choice(np.arange(1, 256, dtype=np.uint8), shape, replace=False)
    return {"images": images, "labels": rng.choice(np.arange(10, 20), shape[0], replace=False)}


def generate_sample_batch_cases(rng: Generator) -> Iterator[Call]:
    for shape, size in (((5, 1, 2, 1), 3), ((3, 2, 3, 3), 4)):
        args = {"key": KEY, **sample_labelled_images(rng, shape), "size": size}
        yield Call(args, 800, inputs.seed(rng), mode="jit")


def verify_labels(actual: Array, expected: Array) -> None:
    if not np.array_equal(actual, expected):
        rows = [("the images' labels", str(expected.tolist())), ("yours", str(actual.tolist()))]
        raise Fault("The labels do not belong to the images.", rows, mistake="labels_apart")


def decode_batch_indices(case: Call, batch: Array, labels: Array) -> dict[str, Array]:
    images, size = case.args["images"], case.args["size"]
    if len(batch) == len(images) < size:
        raise Fault(f"The batch has {len(batch)} images, not {size}.", mistake="no_repeats")
    returns.images().require_shape(batch, (size, *images.shape[1:]))
    matches = (batch[:, None] == images).all(axis=(2, 3, 4))
    if not matches.any(axis=1).all():
        raise Fault("An image in the batch is not one of those given.")
    verify_labels(labels, case.args["labels"][matches.argmax(axis=1)])
    return {"pick": matches.argmax(axis=1)}


def make_sampling_answer(sample_indices: Answer) -> Answer:
    def answer(key: Any, images: Array, labels: Array, size: int) -> tuple[Array, Array]:
        indices = sample_indices(key, len(images), size)
        return images[indices], labels[indices]

    return answer


def sample_uniform_indices(key: Any, image_count: int, size: int) -> Any:
    return (import_jax().random.uniform(key, (size,)) * image_count).astype(int)


SAMPLE_BATCH = Sampled(
    name="sample_batch",
    returns=[returns.images("uint8"), returns.array("labels", "integer")],
    cases=generate_sample_batch_cases,
    draws=lambda case: {"pick": Integers(0, len(case.args["images"]) - 1)},
    decode=decode_batch_indices,
    right=[make_sampling_answer(sample_uniform_indices)],
    mistakes=[
        Mistake(
            "labels_apart",
            "Draw the positions once, and use them for both the images and the labels.",
            lambda key, images, labels, size: (
                images[sample_uniform_indices(key, len(images), size)],
                labels[:size],
            ),
        ),
        Mistake(
            "no_repeats",
            "A shuffle, or a choice without replacement, cannot give more images than there are. "
            "Let each pick ignore the others.",
            make_sampling_answer(
                lambda key, count, size: import_jax().random.permutation(key, count)[:size]
            ),
            make_sampling_answer(
                lambda key, count, size: import_jax().random.choice(key, count, (size,), False)
            ),
            raises="Cannot take a larger sample",
        ),
        Mistake(
            "wrong_range",
            "Some images can never be picked. The upper limit is excluded already, and it should be "
            "the number of images, not the size of the batch.",
            make_sampling_answer(
                lambda key, count, size: sample_uniform_indices(key, count - 1, size)
            ),
        ),
        Mistake(
            "uneven",
            "Some images are picked more often than others. JAX raises no error for an index past "
            "the end; it takes the last item. Check the upper limit.",
            make_sampling_answer(
                lambda key, count, size: sample_uniform_indices(key, count + 1, size)
            ),
        ),
        Mistake(
            "linked_draws",
            "One pick tells you about the next, as in a run of neighbours or a sorted batch. Draw "
            "`size` separate positions.",
            make_sampling_answer(
                lambda key, count, size: (
                    (sample_uniform_indices(key, count, 1) + np.arange(size)) % count
                )
            ),
        ),
        common.fixed_key(
            make_sampling_answer(lambda key, count, size: np.random.randint(count, size=size))
        ),
    ],
    hints=[
        "Draw an array of positions first. Indexing with it picks all the images at once.",
        "The positions have shape `(size,)`, and run from 0 up to `len(images)`.",
    ],
)

PAD_PIXELS = 2


def generate_inputs_for_step_cases(rng: Generator) -> Iterator[Call]:
    dataset, seed = sample_labelled_images(rng, (6, 5, 6, 1)), inputs.seed(rng)
    for call_seed, step in [
        *((seed, step) for step in (0, 1, 2, 3, 1000)),
        (seed + 1, 0),
        (seed, 0),
    ]:
        # With 16 draws from 6 images, two batches coincide with probability below 1e-12.
        args = {"key": KEY, "step": np.array(step), **dataset, "size": 16}
        yield Call({**args, "policy": policy(pad=PAD_PIXELS, flip=0.5)}, seed=call_seed, mode="jit")
    yield Call({**args, "policy": policy()}, seed=seed, mode="jit")


def decode_indices_and_views(case: Call, batch: Array, labels: Array) -> tuple[Array, Array]:
    """For each image of `batch`, the index of its source image and of its crop and flip."""
    images, size = case.args["images"], case.args["size"]
    returns.images().require_shape(batch, (size, *images.shape[1:]))
    _, height, width, _ = images.shape
    padded = np.pad(
        images / 255, [(0, 0), (PAD_PIXELS, PAD_PIXELS), (PAD_PIXELS, PAD_PIXELS), (0, 0)]
    )
    offsets = product(range(2 * PAD_PIXELS + 1), repeat=2)
    crops = np.stack([padded[:, y : y + height, x : x + width] for y, x in offsets], axis=1)
    views = np.concatenate([crops, crops[:, :, :, ::-1]], axis=1)
    matches = np.abs(batch[:, None, None] - views).max(axis=(3, 4, 5)) < 1e-3
    if not matches.any(axis=(1, 2)).all():
        raise Fault(
            "An image in the batch is not one that the policy could have made.",
            [("yours", f"values from {batch.min():.4g} to {batch.max():.4g}")],
            mistake="scaled_twice" if batch.max() < 0.01 else None,
        )
    image_indices = matches.any(axis=2).argmax(axis=1)
    view_indices = matches.any(axis=1).argmax(axis=1)
    verify_labels(labels, case.args["labels"][image_indices])
    all_identity = (view_indices == crops.shape[1] // 2).all()
    if case.args["policy"] == policy():
        if not all_identity:
            raise Fault("The plain policy moved an image.", mistake="policy_ignored")
    elif all_identity:
        raise Fault("No image was moved or mirrored.", mistake="not_augmented")
    elif len(set(zip(image_indices, view_indices, strict=True))) == len(set(image_indices)):
        raise Fault("Every repeat of an image got the same view.", mistake="augmented_then_picked")
    return image_indices, view_indices


def verify_inputs_for_step(calls: Sequence[Call], results: Results) -> None:
    decoded = [
        decode_indices_and_views(case, *result) for case, result in zip(calls, results, strict=True)
    ]
    for component, (*by_step, rekeyed, replay, _unaugmented) in zip(
        ("picks", "augmentations"), zip(*decoded, strict=True), strict=True
    ):
        if (replay != by_step[0]).any():
            raise Fault(f"The same key and step gave different {component}.")
        for first, second in combinations(range(len(by_step)), 2):
            if (by_step[first] == by_step[second]).all():
                steps = f"Steps {calls[first].args['step']} and {calls[second].args['step']}"
                raise Fault(f"{steps} got the same {component}.", mistake=f"frozen_{component}")
        if (rekeyed == by_step[0]).all():
            raise Fault(f"Two different keys gave the same {component}.", mistake="ignores_key")


def make_inputs_answer(derive_keys: Answer, label_offset: int = 0, **overrides: Any) -> Answer:
    """An answer that samples and augments with the two keys of `derive_keys(key, step_key)`."""

    def answer(
        key: Any, step: Any, images: Array, labels: Array, size: int, step_policy: Any
    ) -> Any:
        from augcourse.pipeline import augment

        sample_key, augment_key = derive_keys(key, import_jax().random.fold_in(key, step))
        indices = sample_uniform_indices(sample_key, len(images), size)
        batch = augment(augment_key, images[indices], replace(step_policy, **overrides))
        return batch, labels[indices - label_offset]

    return answer


def augment_then_sample(
    key: Any, step: Any, images: Array, labels: Array, size: int, step_policy: Any
) -> Any:
    from augcourse.pipeline import augment

    sample_key, augment_key = split_step_key(key, import_jax().random.fold_in(key, step))
    return make_sampling_answer(sample_uniform_indices)(
        sample_key, augment(augment_key, images, step_policy), labels, size
    )


def scale_twice(*args: Any) -> Any:
    batch, labels = make_inputs_answer(split_step_key)(*args)
    return batch / 255, labels


def split_step_key(key: Any, step_key: Any) -> Any:
    return import_jax().random.split(step_key)


INPUTS_FOR_STEP = Related(
    name="inputs_for_step",
    points=2,
    needs=["sample_batch"],
    returns=[returns.images(), returns.array("labels", "integer")],
    cases=generate_inputs_for_step_cases,
    verify=verify_inputs_for_step,
    right=[make_inputs_answer(split_step_key)],
    mistakes=[
        Mistake(
            "frozen_augmentations",
            "Each place in the batch gets the same crop and flip at every step. The key given to "
            "`pipeline.augment` must depend on `step` too; splitting `key` alone does not do that.",
            make_inputs_answer(lambda key, step_key: (step_key, key)),
        ),
        Mistake(
            "augmented_then_picked",
            "This augments the whole training set at every step, and then throws most of that work "
            "away. Pick first, so that each pick gets its own draw.",
            augment_then_sample,
        ),
        Mistake("scaled_twice", "`pipeline.augment` already converts to 0..1.", scale_twice),
        Mistake(
            "policy_ignored",
            "Use the `policy` argument. With one policy written in, the baseline would be "
            "augmented too, and the comparison would show nothing.",
            make_inputs_answer(split_step_key, pad=PAD_PIXELS, flip=0.5),
        ),
        Mistake(
            "frozen_picks",
            "The model would train on one batch for ever. The key given to `sample_batch` must "
            "depend on `step`.",
            make_inputs_answer(lambda key, step_key: (key, step_key)),
        ),
        Mistake(
            "ignores_key",
            "A key made from `step` alone is the same in every run, so new seeds would repeat the "
            "old draws. Start from `key`.",
            lambda key, *args: make_inputs_answer(split_step_key)(
                import_jax().random.key(0), *args
            ),
        ),
        Mistake(
            "not_augmented",
            "Return what `pipeline.augment` makes of the batch, with the `policy` you were given.",
            make_inputs_answer(split_step_key, pad=0, flip=0),
        ),
        Mistake(
            "labels_apart",
            "Return the labels that `sample_batch` gave with these images.",
            make_inputs_answer(split_step_key, label_offset=1),
        ),
    ],
    hints=[
        "The rows of the picture are the same. Which of the two random calls knows the step?",
        "Make one key for this step with `fold_in`, then split that: one for picking, one for "
        "augmenting.",
    ],
)

# --- mean_over_batches


def generate_mean_over_batches_cases(rng: Generator) -> Iterator[Call]:
    for count, size in ((6, 4), (9, 4), (8, 4), (3, 5), (1500, 1000), (23, 5), (3, 1), (7, 7)):
        means = rng.integers(60, 100, -(-count // size)) / 100
        means[-1] = rng.integers(10, 40) / 100
        yield call(means=means, count=count, size=size)


def average_with_remainder_weight(means: Array, count: int, size: int) -> float:
    return (means[:-1].sum() * size + means[-1] * (count % size)) / count


MEAN_OVER_BATCHES = Exact(
    name="mean_over_batches",
    returns=[returns.number("mean")],
    cases=generate_mean_over_batches_cases,
    right=[
        lambda means, count, size: np.repeat(means, size)[:count].mean(),
        lambda means, count, size: np.average(means, weights=np.bincount(np.arange(count) // size)),
    ],
    mistakes=[
        Mistake(
            "batches_weighted_equally",
            "Every batch counts the same here, so each image in a short one counts for more than "
            "the others. Weight each mean by its number of images.",
            lambda means, count, size: means.mean(),
        ),
        Mistake(
            "last_batch_taken_as_full",
            "The last batch was counted as `size` images. It holds only those left over.",
            lambda means, count, size: means.sum() * size / count,
        ),
        Mistake(
            "full_last_batch_lost",
            "`count % size` is 0 when the last batch is full, so that batch was given no weight.",
            average_with_remainder_weight,
            lambda means, count, size: np.average(
                means, weights=[size] * (len(means) - 1) + [count % size]
            ),
        ),
        Mistake(
            "short_batch_dropped",
            "The short batch was left out. Training can skip one, but a score needs every image.",
            lambda means, count, size: means[: count // size].mean(),
        ),
    ],
    hints=[
        "A batch's mean times its number of images is its total.",
        "All but the last batch hold `size` images. Subtract those from `count` to get the last.",
    ],
)

# --- paired_t_interval

# Quantiles of Student's t, by cumulative probability and then by degrees of freedom.
T_QUANTILES = {
    0.975: {1: 12.706205, 2: 4.302653, 3: 3.182446, 4: 2.776445, 5: 2.570582, 6: 2.446912},
    0.95: {1: 6.313752, 2: 2.919986, 4: 2.131847, 5: 2.015048},
}


def generate_paired_t_interval_cases(rng: Generator) -> Iterator[Call]:
    for seed_count, sign in ((3, 1), (2, 1), (5, -1), (6, 1)):
        baseline = rng.choice(np.arange(30, 71, 5), seed_count, replace=False)
        gains = sign * rng.choice([1, 3, 7, 13, 21, 29], seed_count, replace=False)
        yield call(baseline=baseline / 100, augmented=(baseline + gains) / 100)


def compute_t_interval(
    baseline: Array,
    augmented: Array,
    get_critical_value: Callable[[int], float] = lambda n: T_QUANTILES[0.975][n - 1],
    paired: bool = True,
) -> Array:
    n, mean_gain = len(baseline), augmented.mean() - baseline.mean()
    (baseline_variance, covariance), (_, augmented_variance) = np.cov(baseline, augmented)
    standard_error = np.sqrt((baseline_variance + augmented_variance - 2 * covariance * paired) / n)
    return mean_gain + np.array([-1, 1]) * get_critical_value(n) * standard_error


def make_scaled_interval_answer(compute_scale: Callable[[int], float]) -> Answer:
    """An answer whose margin is multiplied by `compute_scale(n)` for n pairs of scores."""
    return partial(
        compute_t_interval,
        get_critical_value=lambda n: T_QUANTILES[0.975][n - 1] * compute_scale(n),
    )


PAIRED_T_INTERVAL = Exact(
    name="paired_t_interval",
    returns=[returns.array("interval", "float", lists=True, tolerance=1e-4)],
    cases=generate_paired_t_interval_cases,
    right=[
        compute_t_interval,
        lambda baseline, augmented: tuple(compute_t_interval(baseline, augmented).round(4)),
    ],
    mistakes=[
        Mistake(
            "fixed_factor",
            "About two standard errors is right only for many runs. The factor depends on n.",
            partial(compute_t_interval, get_critical_value=lambda n: 2),
            partial(compute_t_interval, get_critical_value=lambda n: 1.96),
        ),
        Mistake(
            "ninety_percent",
            "0.95 leaves 5% outside each end, which makes a 90% interval.",
            partial(compute_t_interval, get_critical_value=lambda n: T_QUANTILES[0.95][n - 1]),
        ),
        Mistake(
            "n_for_n_minus_one",
            "The interval is a little narrow. The second argument of `stats.t.ppf` is n - 1.",
            partial(compute_t_interval, get_critical_value=lambda n: T_QUANTILES[0.975][n]),
        ),
        Mistake(
            "population_deviation",
            "The interval is a little narrow. NumPy's `std` needs `ddof=1` for a sample.",
            make_scaled_interval_answer(lambda n: np.sqrt((n - 1) / n)),
        ),
        Mistake(
            "not_standard_error",
            "The standard error is the standard deviation divided by the square root of n.",
            make_scaled_interval_answer(np.sqrt),
            make_scaled_interval_answer(lambda n: 1 / np.sqrt(n)),
        ),
        Mistake(
            "reversed",
            "A gain has come out as a loss. Subtract the baseline from the augmented scores.",
            lambda baseline, augmented: compute_t_interval(augmented, baseline),
        ),
        Mistake(
            "unpaired",
            "This uses each policy's own scatter. Subtract seed by seed first, so that shared luck "
            "cancels.",
            partial(compute_t_interval, paired=False),
        ),
    ],
    hints=[
        "Subtract first. Everything else comes from that one array of differences.",
        "The margin is the t factor times the standard error. Take it from the mean, and add it.",
    ],
)

# --- quiz_training

QUIZ = quiz(
    "quiz_training",
    Question(
        "c",
        a="Overfitting is the other way round: low training loss, and high validation loss.",
        b="Slow learning would keep both losses high. It would not put one above the other.",
        section="5. Reading the loss curves",
    ),
    Question(
        "a",
        b="Each epoch is now five times as long, so that would be five times as many steps.",
        c="Longer epochs call for fewer of them. Count the steps.",
        section="4. A fresh batch for every step",
    ),
    Question(
        "b",
        a="Zero is in the interval, but so is a gain of 0.02. Neither has been ruled out.",
        c="The interval also includes zero and a small loss. More seeds would narrow it.",
        section="6. Is the difference real?",
    ),
    Question(
        "c",
        a="The test images still chose the winner, and part of its lead is luck on those images.",
        b="Taking the best of 30 favours the lucky ones, not the unlucky.",
        section="7. The test set, once",
    ),
    hints=[
        "For 1, compare the three curves in section 5. For 2, count steps.",
        "For 4, imagine 30 policies that are all equally good. Would they score the same?",
    ],
)

EXERCISES = [
    SPLIT_THREE_WAYS,
    CONVOLVE_ONCE,
    PREDICT_PARAMETER_COUNTS,
    BATCH_LOSS,
    DESCEND,
    SAMPLE_BATCH,
    INPUTS_FOR_STEP,
    MEAN_OVER_BATCHES,
    PAIRED_T_INTERVAL,
    QUIZ,
]
