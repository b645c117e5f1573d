"""Checks for lesson 3: the digits shift experiment."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from augcourse.checking.kit import (
    Array,
    Call,
    Exact,
    Mistake,
    Prediction,
    Question,
    call,
    inputs,
    quiz,
    returns,
)

# --- flatten_images

FLATTEN_IMAGES = Exact(
    name="flatten_images",
    returns=[returns.array("table", "float")],
    cases=lambda rng: [
        call(images=inputs.image(rng, shape))
        for shape in ((2, 2, 3), (3, 8, 8), (1, 4, 4), (5, 3, 2), (4, 4, 4))
    ],
    right=[
        lambda images: np.array([[value for row in image for value in row] for image in images]),
        lambda images: images.reshape(-1, images[0].size),
    ],
    mistakes=[
        Mistake(
            "one_long_row",
            "All the images ran together into one row. Keep the first axis: one row per image.",
            np.ravel,
            lambda images: images.reshape(1, -1),
        ),
        Mistake(
            "size_fixed_at_64",
            "This works only for 8 by 8 images. Take the sizes from the array, or let -1 stand for "
            "the one that NumPy should work out.",
            lambda images: images.reshape(-1, 64),
            lambda images: images.reshape(len(images), 64),
        ),
        Mistake(
            "column_per_image",
            "The number of images ended up on the second axis. scikit-learn reads each row as one "
            "example.",
            lambda images: images.reshape(-1, len(images)),
            lambda images: images.reshape(len(images), -1).T,
        ),
    ],
    hints=[
        "No value changes or moves. Only the shape does: (N, H, W) becomes (N, H * W).",
        "`reshape` accepts -1 for one axis and works out its length. `len(images)` is N.",
    ],
)

# --- shift_batch


def shift_by_matrix_product(images: Array, dx: int, dy: int) -> Array:
    """Multiply by off-diagonal identity matrices, which shift rows and columns and fill with 0."""
    _, height, width = images.shape
    return np.eye(height, k=-dy) @ images @ np.eye(width, k=dx)


def shift_leading_axes(images: Array, batch_offset: int, row_offset: int) -> Array:
    return shift_by_matrix_product(images.transpose(2, 0, 1), row_offset, batch_offset).transpose(
        1, 2, 0
    )


def shift_with_scipy(images: Array, offsets: tuple[int, ...]) -> Array:
    from scipy import ndimage

    return ndimage.shift(images, offsets)


def generate_shift_batch_cases(rng: Generator) -> Iterator[Call]:
    for dx, dy in ((1, 0), (0, 1), (-2, 1), (0, 0), (1, -2), (5, 0)):
        yield call(images=inputs.image(rng, (2, 3, 4)), dx=dx, dy=dy)
    for shape in ((1, 6, 5), (4, 8, 8), (5, 5, 5)):
        dx, dy = rng.choice([-2, -1, 1, 2], 2, replace=False).tolist()
        yield call(images=inputs.image(rng, shape), dx=dx, dy=dy)


SHIFT_BATCH = Exact(
    name="shift_batch",
    returns=[returns.images()],
    cases=generate_shift_batch_cases,
    right=[shift_by_matrix_product],
    mistakes=[
        Mistake(
            "axes_swapped",
            "`dx` moved the images vertically. Shifts are listed in the order of the axes, which "
            "here is (image, row, column), so `dy` comes before `dx`.",
            lambda images, dx, dy: shift_by_matrix_product(images, dy, dx),
        ),
        Mistake(
            "shifted_along_batch",
            "This shifts along axis 0, which moves whole images to other places in the batch. "
            "Their labels stay behind, so every one becomes wrong. The shift on that axis must be 0.",
            lambda images, dx, dy: shift_leading_axes(images, dy, dx),
            lambda images, dx, dy: shift_leading_axes(images, dx, dy),
        ),
        Mistake(
            "one_shift_per_axis",
            "A batch has three axes, and `ndimage.shift` wants an amount for each, even the one "
            "that should stay still.",
            lambda images, dx, dy: shift_with_scipy(images, (dy, dx)),
            raises="sequence argument must have length equal to input rank",
        ),
        Mistake(
            "wraps_around",
            "Ink that left one side came back on the other. Fill the gap with zeros, which is the "
            "colour of the paper here.",
            lambda images, dx, dy: np.roll(images, (dy, dx), axis=(1, 2)),
        ),
        Mistake(
            "backwards",
            "The images moved the opposite way. Right and down are positive.",
            lambda images, dx, dy: shift_by_matrix_product(images, -dx, -dy),
        ),
    ],
    hints=[
        "`ndimage.shift` takes one amount for each axis. What are the three axes of a batch?",
        "Axis 0 picks the image and must not move. Axis 1 runs down and axis 2 runs across.",
    ],
)


# --- predict_training_size

PREDICT_TRAINING_SIZE = Prediction(
    name="predict_training_size",
    right=[6735, np.int64(6735)],
    mistakes=[
        Mistake("originals_left_out", "That counts the copies. The originals stay too.", 5388),
        Mistake(
            "test_images_included",
            "That starts from all 1,797 digits. Only the training images are augmented.",
            8985,
            7188,
        ),
        Mistake("two_shifts", "Left and right each count, so there are four shifts.", 4041, 2694),
    ],
    hints=[
        "Start from the number of training images printed in section 1.",
        "Each training image appears once as it is, and once more for each shift.",
    ],
)

# --- add_shifted_copies


def generate_add_shifted_copies_cases(rng: Generator) -> Iterator[Call]:
    for shape, offsets in (
        ((2, 2, 4), [1]),
        ((2, 2, 4), [1, -1]),
        ((3, 3, 5), [-2, -1, 1, 2]),
        ((4, 8, 8), [2, -1, 3]),
        ((3, 4, 4), [-1, 2]),
        ((3, 3, 4), []),
    ):
        labels = rng.choice(10, shape[0], replace=False)
        yield call(images=inputs.image(rng, shape), labels=labels, offsets=offsets)


def concatenate_shifted_batches(images: Array, labels: Array, offsets: Any) -> tuple[Array, Array]:
    pairs = [
        (shift_by_matrix_product(image[None], dx, 0)[0], label)
        for dx in offsets
        for image, label in zip(images, labels, strict=True)
    ]
    copies = np.array([image for image, _ in pairs]).reshape(-1, *images.shape[1:])
    return copies, np.array([label for _, label in pairs], dtype=int)


def append_shifted_copies(images: Array, labels: Array, offsets: list[int]) -> tuple[Array, Array]:
    return concatenate_shifted_batches(images, labels, [0, *offsets])


def make_copier(extend_labels: Callable[[Array, int], Array]) -> Callable[..., tuple[Array, Array]]:
    """Return an answer with the correct images and `extend_labels(labels, block_count)`."""
    return lambda images, labels, offsets: (
        append_shifted_copies(images, labels, offsets)[0],
        extend_labels(labels, len(offsets) + 1),
    )


def append_vertical_copies(images: Array, labels: Array, offsets: list[int]) -> tuple[Array, Array]:
    transposed, labels = append_shifted_copies(images.swapaxes(1, 2), labels, offsets)
    return transposed.swapaxes(1, 2), labels


def interleave_shifted_copies(
    images: Array, labels: Array, offsets: list[int]
) -> tuple[Array, Array]:
    order = np.arange(len(images) * (len(offsets) + 1)).reshape(-1, len(images)).T.ravel()
    images, labels = append_shifted_copies(images, labels, offsets)
    return images[order], labels[order]


ADD_SHIFTED_COPIES = Exact(
    name="add_shifted_copies",
    points=2,
    needs=["shift_batch"],
    returns=[returns.images(), returns.array("labels", "integer")],
    cases=generate_add_shifted_copies_cases,
    right=[append_shifted_copies, make_copier(np.tile)],
    mistakes=[
        Mistake(
            "labels_repeated",
            "The images come in blocks (a, b, a, b) but the labels in runs (a, a, b, b), as "
            "`np.repeat` makes them. The lengths match, so nothing would crash; the model would "
            "just be taught wrong labels.",
            make_copier(np.repeat),
        ),
        Mistake(
            "labels_not_extended",
            "Every copy needs a label too, and the originals keep theirs.",
            make_copier(lambda labels, block_count: labels),
            make_copier(lambda labels, block_count: np.tile(labels, block_count - 1)),
        ),
        Mistake(
            "originals_left_out",
            "Only the copies are here. Without the originals, the model never sees a centred digit.",
            concatenate_shifted_batches,
        ),
        Mistake(
            "shifted_vertically",
            "The copies moved up and down. Each offset is a `dx`, with `dy` at 0.",
            append_vertical_copies,
        ),
        Mistake(
            "labels_multiplied",
            "`*` repeats a list, but multiplies an array's values. `np.tile` repeats an array.",
            make_copier(np.multiply),
        ),
        Mistake(
            "not_joined_along_batch",
            "The batches should be joined into one longer batch, as `np.concatenate` does. "
            "`np.array` of them adds an axis, and `np.append` without `axis` flattens them.",
            lambda *args: (
                append_shifted_copies(*args)[0].ravel(),
                append_shifted_copies(*args)[1],
            ),
            lambda images, *rest: (
                append_shifted_copies(images, *rest)[0].reshape(-1, *images.shape),
                append_shifted_copies(images, *rest)[1],
            ),
        ),
        Mistake(
            "other_order",
            "Every image has its right label, but each original is followed by its own copies. "
            "The exercise asks for all the originals first, then one whole block per offset.",
            interleave_shifted_copies,
        ),
    ],
    hints=[
        "Build a list of batches that starts with the originals, and join them along axis 0.",
        "`np.concatenate` joins the batches. The labels are the same block over and over: compare "
        "`np.tile([7, 3], 2)` with `np.repeat([7, 3], 2)`.",
    ],
)

# --- paired_interval


def generate_paired_interval_cases(rng: Generator) -> Iterator[Call]:
    for split_count, gain in ((3, 0.2), (5, -0.1), (10, 0.05), (20, 0.0), (30, 0.2)):
        before = rng.choice(np.arange(30, 70), split_count, replace=False) / 100
        noise = rng.permutation(np.resize([-4, 1, 6, -2, 0, 3], split_count)) / 100
        yield call(before=before, after=(before + gain + noise).round(2))


def compute_interval(centre: float, standard_error: float) -> list[float]:
    return [centre - 2 * standard_error, centre + 2 * standard_error]


def compute_standard_error(values: Array) -> float:
    count = len(values)
    return float(np.sqrt(((values - values.mean()) ** 2).sum() / (count * (count - 1))))


def compute_paired_interval(before: Array, after: Array, scale: float = 1) -> list[float]:
    return compute_interval(
        after.mean() - before.mean(), scale * compute_standard_error(after - before)
    )


def make_scaled_interval(compute_scale: Callable[[int], float]) -> Callable[..., list[float]]:
    """Return an answer whose interval width is multiplied by `compute_scale(len(before))`."""
    return lambda before, after: compute_paired_interval(before, after, compute_scale(len(before)))


PAIRED_INTERVAL = Exact(
    name="paired_interval",
    points=2,
    returns=[returns.array("interval", "float", lists=True)],
    cases=generate_paired_interval_cases,
    right=[
        compute_paired_interval,
        lambda before, after: np.array(compute_paired_interval(before, after)),
    ],
    mistakes=[
        Mistake(
            "no_square_root",
            "This uses the spread of single differences. Their mean is steadier than any one of "
            "them, by a factor of the square root of n.",
            make_scaled_interval(lambda n: n**0.5),
            make_scaled_interval(lambda n: (n - 1) ** 0.5),
        ),
        Mistake(
            "wrong_divisor",
            "Divide the standard deviation by the square root of the number of differences, and "
            "take that number from the array.",
            make_scaled_interval(lambda n: n**-0.5),
            make_scaled_interval(lambda n: (n / 20) ** 0.5),
        ),
        Mistake(
            "population_deviation",
            "The interval is a little too narrow. `np.std` divides by n unless you pass `ddof=1`, "
            "and that understates the spread of a small sample.",
            make_scaled_interval(lambda n: (1 - 1 / n) ** 0.5),
        ),
        Mistake(
            "one_standard_error",
            "This reaches one standard error to each side. The exercise asks for two.",
            make_scaled_interval(lambda n: 0.5),
        ),
        Mistake(
            "unpaired",
            "This treats the two lists as unrelated. Subtract first, split by split, so that the "
            "luck both models share cancels out.",
            lambda before, after: compute_interval(
                after.mean() - before.mean(),
                np.hypot(compute_standard_error(before), compute_standard_error(after)),
            ),
        ),
        Mistake(
            "sign_reversed",
            "This is `before - after`, so a gain reads as a loss.",
            lambda before, after: compute_paired_interval(after, before),
        ),
    ],
    hints=[
        "Start with one array, the differences. Everything else is computed from it.",
        "The standard error is `differences.std(ddof=1)` over the square root of their number.",
    ],
)

# --- knn_accuracy


def make_knn_accuracy(k: int) -> Callable[..., float]:
    def answer(
        train_images: Array, train_labels: Array, test_images: Array, test_labels: Array
    ) -> float:
        distances = ((test_images[:, None] - train_images[None]) ** 2).sum(axis=(2, 3))
        votes = train_labels[distances.argsort(axis=1)[:, :k]]
        return float(np.mean([np.bincount(row).argmax() for row in votes] == test_labels))

    return answer


compute_knn_accuracy = make_knn_accuracy(3)


def generate_knn_accuracy_cases(rng: Generator) -> Iterator[Call]:
    # With two classes and an odd `k`, the majority vote has no ties.
    for train_count, test_count, shape in (
        (40, 101, (3, 3)),
        *[(60, 199, (2, 4))] * 4,
        (50, 151, (8, 8)),
    ):
        labels = rng.choice([3, 8], train_count + test_count)
        images = rng.uniform(0, 0.85, (len(labels), *shape)) + 0.15 * (labels == 8)[:, None, None]
        yield call(
            train_images=images[:train_count],
            train_labels=labels[:train_count],
            test_images=images[train_count:],
            test_labels=labels[train_count:],
        )


def fit_without_flattening(train_images: Array, train_labels: Array, *_: Array) -> object:
    from sklearn.neighbors import KNeighborsClassifier

    return KNeighborsClassifier(3).fit(train_images, train_labels)


KNN_ACCURACY = Exact(
    name="knn_accuracy",
    points=2,
    needs=["flatten_images"],
    returns=[returns.number("accuracy")],
    cases=generate_knn_accuracy_cases,
    right=[compute_knn_accuracy],
    mistakes=[
        Mistake(
            "wrong_number_of_neighbours",
            "The number of neighbours is not 3. Left to itself, scikit-learn uses 5.",
            make_knn_accuracy(5),
            make_knn_accuracy(1),
        ),
        Mistake(
            "scored_on_training_set",
            "This is the accuracy on the training images, each of which is its own nearest "
            "neighbour. Score on the test images.",
            lambda images, labels, *_: compute_knn_accuracy(images, labels, images, labels),
        ),
        Mistake(
            "fitted_on_test_set",
            "The model was fitted on the test images, so it had seen the answers.",
            lambda _, __, images, labels: compute_knn_accuracy(images, labels, images, labels),
        ),
        Mistake(
            "percentage",
            "This is a percentage. Return a share between 0 and 1.",
            lambda *args: 100 * compute_knn_accuracy(*args),
        ),
        Mistake(
            "not_flattened",
            "scikit-learn wants one row per image. Flatten both the training and the test images.",
            fit_without_flattening,
            raises="Found array with dim 3",
        ),
    ],
    hints=[
        "Every scikit-learn model has `fit(rows, labels)` and `score(rows, labels)`.",
        "Make `KNeighborsClassifier(n_neighbors=3)`, fit it on the flattened training images and "
        "score it on the flattened test images.",
    ],
)

# --- split_by_source


def generate_split_by_source_cases(rng: Generator) -> Iterator[Call]:
    for source_count, rows_per_source, held_out_count in (
        (3, 2, 1),
        (4, 3, 2),
        (8, 3, 3),
        (6, 4, 2),
        (5, 2, 0),
    ):
        source_ids = rng.choice(np.arange(10, 99), source_count, replace=False)
        row_count = source_count * rows_per_source
        order = rng.permutation(row_count) if source_count > 4 else slice(None)
        yield call(
            sources=np.tile(source_ids, rows_per_source)[order],
            is_original=(np.arange(row_count) < source_count)[order],
            held_out=rng.choice(source_ids, held_out_count, replace=False),
        )


def make_split(
    assign_row: Callable[[bool, bool], tuple[bool, bool]],
) -> Callable[..., tuple[Array, Array]]:
    """Return a split that maps each row's `(held_out, original)` to `(train, test)`."""

    def split(sources: Array, is_original: Array, held_out: Array) -> tuple[Array, Array]:
        rows = zip(sources, is_original.tolist(), strict=True)
        train, test = np.array(
            [assign_row(source in held_out, original) for source, original in rows]
        ).T
        return train, test

    return split


split_without_leakage = make_split(lambda held_out, original: (not held_out, held_out and original))

SPLIT_BY_SOURCE = Exact(
    name="split_by_source",
    points=2,
    returns=[returns.array(f"`{split}` array", "bool", lists=True) for split in ("train", "test")],
    cases=generate_split_by_source_cases,
    right=[split_without_leakage],
    mistakes=[
        Mistake(
            "copies_leak",
            "Copies of the test images are still in the training set. That is the leak: the model "
            "would be tested on twins of what it has seen. Those rows belong to neither side.",
            make_split(
                lambda held_out, original: (not (held_out and original), held_out and original)
            ),
        ),
        Mistake(
            "copies_in_test_set",
            "Nothing leaks, but the test set includes augmented copies, so the score would describe "
            "your augmentation rather than real images.",
            make_split(lambda held_out, original: (not held_out, held_out)),
        ),
        Mistake(
            "copies_thrown_away",
            "The training set has lost its augmented copies. They are safe to use so long as their "
            "source is not held out.",
            make_split(
                lambda held_out, original: (original and not held_out, held_out and original)
            ),
        ),
        Mistake(
            "sides_swapped",
            "The two arrays are in the wrong order. Return `train` first.",
            make_split(lambda held_out, original: (held_out and original, not held_out)),
        ),
        Mistake(
            "row_numbers",
            "These are the numbers of the rows. Return True or False for every row instead: the "
            "arrays that you gave to `np.where`.",
            lambda *args: [np.flatnonzero(split) for split in split_without_leakage(*args)],
        ),
        Mistake(
            "compared_as_a_whole",
            "`in` and `==` do not ask, for each row, whether its source is among those held out. "
            "`np.isin` does.",
            lambda sources, is_original, held_out: (
                ~int(sources in held_out),
                (sources in held_out) & is_original,
            ),
            lambda sources, is_original, held_out: (
                sources != held_out,
                (sources == held_out) & is_original,
            ),
        ),
    ],
    hints=[
        "There are three kinds of row: training rows, test rows, and rows to use for neither.",
        "`np.isin(sources, held_out)` marks every row that descends from a held-out image. Combine "
        "boolean arrays with `~` (not) and `&` (and).",
    ],
)

# --- accuracy_per_class


def generate_accuracy_per_class_cases(rng: Generator) -> Iterator[Call]:
    class_ids = rng.permutation(3)
    yield call(
        predicted=class_ids[[0, 1, 1, 1, 0, 2]], labels=class_ids[[0, 0, 1, 1, 1, 2]], classes=3
    )
    for classes, size in ((2, 21), (4, 40), (10, 200)):
        labels = rng.permutation(np.append(np.arange(classes), rng.integers(classes, size=size)))
        random_labels = rng.integers(classes - 1, size=len(labels))
        predicted = np.where(rng.random(len(labels)) < 0.5, labels, random_labels)
        yield call(predicted=predicted, labels=labels, classes=classes)
    yield call(
        predicted=class_ids[[0, 1, 1, 1, 0, 0, 0]],
        labels=class_ids[[0, 0, 1, 1, 1, 2, 2]],
        classes=3,
    )


def count_true_positives(predicted: Array, labels: Array, classes: int) -> Array:
    return np.bincount(labels[predicted == labels], minlength=classes)


def compute_recall(predicted: Array, labels: Array, classes: int) -> Array:
    return count_true_positives(predicted, labels, classes) / np.bincount(labels, minlength=classes)


ACCURACY_PER_CLASS = Exact(
    name="accuracy_per_class",
    returns=[returns.array("accuracies", "number", lists=True)],
    cases=generate_accuracy_per_class_cases,
    right=[compute_recall, lambda *args: compute_recall(*args).tolist()],
    mistakes=[
        Mistake(
            "grouped_by_prediction",
            "This groups the images by what the model said. Group them by their true label.",
            lambda predicted, labels, classes: compute_recall(labels, predicted, classes),
        ),
        Mistake(
            "divided_by_all",
            "Each count is divided by the number of all images. Divide by the number in that class.",
            lambda predicted, labels, classes: (
                count_true_positives(predicted, labels, classes) / len(labels)
            ),
        ),
        Mistake(
            "counts",
            "These are counts of right answers. Classes differ in size, so turn each into a share.",
            count_true_positives,
        ),
        Mistake(
            "classes_not_used",
            "There should be one entry for each of `range(classes)`, however many that is, and "
            "whether or not the model ever predicts it.",
            lambda predicted, labels, classes: compute_recall(predicted, labels, 10),
            lambda predicted, *rest: compute_recall(predicted, *rest)[np.unique(predicted)],
        ),
    ],
    hints=[
        "For one class `k`, keep only the images whose true label is `k`.",
        "`predicted[labels == k]` is what the model said about them. The mean of a boolean array "
        "is the share that is true.",
    ],
)

QUIZ = quiz(
    "quiz_digits",
    Question(
        "c",
        a="It scored 0.969 on unseen centred digits, so it generalises well to images like its own.",
        b="You looked at the shifted digits, and a one-pixel shift leaves them readable.",
        section="2. Nudge the scanner",
    ),
    Question(
        "a",
        b="Look at the column `dx = 0` in the heat maps: one pixel up or down, the augmented model "
        "is the worse of the two.",
        c="Compare the two heat maps at `dx = 0`, `dy = 1`. The numbers are far apart.",
        section="5. What did it learn?",
    ),
    Question(
        "b",
        a="Nearest neighbours trained on the very same copies and lost almost nothing.",
        c="The loss appeared in every one of the splits, and its interval is far from zero.",
        section="5. What did it learn?",
    ),
    Question(
        "b",
        a="The same recipe scored as well on random labels, where there is nothing to learn.",
        c="A bigger test set drawn from the same mixed rows has twins in training too.",
        section="6. A score too good to be true",
    ),
    hints=[
        "Each question matches one experiment above. Find the numbers before you choose.",
        "Question 2 is in the heat maps, 3 in the nearest-neighbour scores, 4 in the random labels.",
    ],
)

EXERCISES = [
    FLATTEN_IMAGES,
    SHIFT_BATCH,
    PREDICT_TRAINING_SIZE,
    ADD_SHIFTED_COPIES,
    PAIRED_INTERVAL,
    KNN_ACCURACY,
    SPLIT_BY_SOURCE,
    ACCURACY_PER_CLASS,
    QUIZ,
]
