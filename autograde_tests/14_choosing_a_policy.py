"""Checks for lesson 14: choosing a policy. None of them trains a model or needs JAX."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean, stdev
from typing import Any

import numpy as np
from numpy.random import Generator

from augcourse.checking.kit import (
    Answer,
    Array,
    Call,
    Exact,
    Integers,
    Mistake,
    Prediction,
    Question,
    Sampled,
    call,
    common,
    inputs,
    quiz,
    returns,
)

# --- predict_grid_runs

PREDICT_GRID_RUNS = Prediction(
    name="predict_grid_runs",
    right=[405, np.int64(405)],
    mistakes=[
        Mistake("seeds_left_out", "That counts the policies. Each is trained once per seed.", 81),
        Mistake(
            "one_setting_at_a_time",
            "That varies one setting at a time. In every combination, each value of one setting "
            "meets each value of all the others.",
            60,
            12,
        ),
        Mistake(
            "power_reversed",
            "That is three settings with four values each. Here there are four with three each.",
            320,
            64,
        ),
    ],
    hints=[
        "Two settings with three values each make nine combinations. What does a third setting do?",
        "Count the combinations of all four settings, then allow for the seeds.",
    ],
)

# --- strength_sweep


def generate_strength_sweep_cases(rng: Generator) -> Iterator[Call]:
    for setting_count, factors in (
        (2, [0, 1, 3]),
        (3, [0.5, 4]),
        (3, [8, 1, 2]),
        (4, [2.5]),
        (1, [1, 9, 0, 2, 0.5, 1.2]),
        (4, [0, 0.5, 1, 2, 4]),
    ):
        settings = inputs.image(rng, (setting_count,)) * [1, 20, 1, 3][:setting_count]
        limits = settings * [1.5, 5, 1, 2][:setting_count]
        yield call(settings=settings, factors=np.array(factors), limits=limits)


def sweep_by_looping(settings: Array, factors: Array, limits: Array) -> Array:
    pairs = list(zip(settings, limits, strict=True))
    return np.array([[min(factor * value, limit) for value, limit in pairs] for factor in factors])


STRENGTH_SWEEP = Exact(
    name="strength_sweep",
    returns=[returns.array("table", "number")],
    cases=generate_strength_sweep_cases,
    right=[
        sweep_by_looping,
        lambda settings, factors, limits: np.outer(factors, settings).clip(0, limits),
    ],
    mistakes=[
        Mistake(
            "not_capped",
            "An entry has passed its limit. Cap the settings after multiplying them.",
            lambda settings, factors, limits: np.outer(factors, settings),
        ),
        Mistake(
            "one_limit_for_all",
            "Every setting was capped at the same number. Each has its own entry in `limits`.",
            lambda settings, factors, limits: np.outer(factors, settings).clip(0, 1),
            lambda settings, factors, limits: np.outer(factors, settings).clip(0, limits.max()),
        ),
        Mistake(
            "limit_as_floor",
            "The limits act as floors here. To cap a value, keep the smaller of it and its limit.",
            lambda settings, factors, limits: np.maximum(np.outer(factors, settings), limits),
        ),
        Mistake(
            "transposed",
            "Rows and columns are swapped. Each row should be one whole policy, for one factor.",
            lambda *args: sweep_by_looping(*args).T,
        ),
        Mistake(
            "factors_compound",
            "Each row was made from the row before. Start from the original settings every time.",
            lambda settings, factors, limits: sweep_by_looping(settings, factors.cumprod(), limits),
        ),
        Mistake(
            "shapes_do_not_line_up",
            "Broadcasting matches shapes from the right. To meet every setting, the factors must "
            "run down a column, with shape (F, 1).",
            lambda settings, factors, limits: np.minimum(factors * settings, limits),
            raises="could not be broadcast",
        ),
    ],
    hints=[
        "Make the table of products first, and cap it afterwards.",
        "`factors[:, None]` is a column. `np.minimum` compares two arrays entry by entry, and "
        "broadcasts a row over a table.",
    ],
)

# --- ablations


def generate_ablations_cases(rng: Generator) -> Iterator[Call]:
    for scales in ([1, 1], [1, 1, 1], [1, 30, 1, 1], [1, 0, 1, 1, 5]):
        yield call(settings=inputs.image(rng, (len(scales),)) * scales)
    yield call(settings=inputs.image(rng, (2,))[[0, 1, 0]])


def ablate_by_diagonal(settings: Array) -> Array:
    return settings - np.diag(settings)


ABLATIONS = Exact(
    name="ablations",
    returns=[returns.array("table", "number")],
    cases=generate_ablations_cases,
    right=[ablate_by_diagonal, lambda settings: np.where(np.eye(len(settings)), 0, settings)],
    mistakes=[
        Mistake(
            "only_one_kept",
            "Each row keeps one transform and drops the rest. An ablation does the opposite.",
            np.diag,
        ),
        Mistake(
            "never_switched_back_on",
            "What one row switched off is still off in the others. Start each row from a fresh "
            "copy of the settings.",
            lambda settings: np.triu(ablate_by_diagonal(settings)),
            lambda settings: 0 * ablate_by_diagonal(settings),
        ),
        Mistake(
            "entry_deleted",
            "The rows are one entry short. Set the entry to 0, so that the others keep their places.",
            lambda settings: np.array(
                [np.delete(settings, index) for index in range(len(settings))]
            ),
        ),
        Mistake(
            "transposed",
            "Rows and columns are swapped. Each row should be one whole policy.",
            lambda settings: ablate_by_diagonal(settings).T,
        ),
        Mistake(
            "chosen_by_value",
            "Two settings that happen to be equal were switched off together. Go by position.",
            lambda settings: settings * (settings != settings[:, None]),
        ),
    ],
    hints=[
        "Start with K copies of the settings, one in each row. Where in that table do the zeros go?",
        "`np.tile(settings, (K, 1))` makes the copies. Row `i` needs its zero in column `i`.",
    ],
)

# --- best_within_noise


def generate_best_within_noise_cases(rng: Generator) -> Iterator[Call]:
    # Each spec is a row's (mean gap to the leader, that gap in standard errors). None is the leader.
    gap_specs: Sequence[tuple[float, float] | None]
    for seed_count, t, gap_specs in (
        (2, 2.0, [(0.06, 6), (0.02, 1), None]),
        (2, 2.0, [(0.06, 5), None, (0.01, 0.5)]),
        (2, 3.0, [None, (0.02, 1), (0.05, 9)]),
        (2, 2.0, [(0.04, 1.8), (0.02, 1), None]),
        (4, 3.2, [(0.05, 3.4), (0.04, 3), (0.01, 1), None, (0.02, 8)]),
        (5, 2.8, [(0.01, 4), (0.03, 2.6), None]),
        (5, 2.8, [(0.03, 3), (0.01, 5), None]),
        (3, 4.3, [(0.05, 4.6), (0.01, 9), (0.03, 4), None]),
        (3, 1.0, [(0.03, 1.5), (0.02, 0.4), None, (0.01, 0.2)]),
        (6, 2.0, [(0.02, 2.2), (0.02, 3), None, (0.02, 0.3)]),
    ):
        # Seeds vary far more than policies do, so only a paired comparison detects the gaps.
        leader = np.linspace(0.55, 0.8, seed_count) + rng.uniform(-0.02, 0.02, seed_count)
        noise = -np.arange(seed_count) + (seed_count - 1) / 2
        noise *= seed_count**0.5 / noise.std(ddof=1)
        gaps = [spec[0] * (1 + noise / spec[1]) if spec else 0 * noise for spec in gap_specs]
        yield call(scores=(leader - gaps)[:, rng.permutation(seed_count)].round(4), t=t)


def find_rows_within_noise(
    scores: Array, t: float, compute_error: Answer | None = None
) -> list[int]:
    """The rows whose mean gap to the leader is at most `t * compute_error(leader, row)`."""
    leader = max(scores, key=sum)
    compute_error = compute_error or (
        lambda leader, row: stdev((leader - row).tolist()) / len(leader) ** 0.5
    )
    return [
        index
        for index, row in enumerate(scores)
        if fmean(leader - row) <= t * compute_error(leader, row)
    ]


def make_selection_answer(compute_error: Answer) -> Answer:
    return lambda scores, t: find_rows_within_noise(scores, t, compute_error)[0]


def select_excluding_leader(scores: Array, t: float) -> int | None:
    leader_index = scores.sum(axis=1).argmax()
    indices = find_rows_within_noise(scores, t)
    return next((index for index in indices if index != leader_index), None)


BEST_WITHIN_NOISE = Exact(
    name="best_within_noise",
    points=3,
    returns=[returns.number("index")],
    cases=generate_best_within_noise_cases,
    right=[
        lambda scores, t: find_rows_within_noise(scores, t)[0],
        make_selection_answer(lambda leader, row: np.std(row - leader) / np.sqrt(len(leader) - 1)),
    ],
    mistakes=[
        Mistake(
            "always_the_leader",
            "That is the leader, but an earlier row is within noise of it and should be preferred.",
            lambda scores, t: scores.mean(axis=1).argmax(),
        ),
        Mistake(
            "last_not_first",
            "That is the last row to qualify. The simplest policy is the first.",
            lambda scores, t: find_rows_within_noise(scores, t)[-1],
        ),
        Mistake(
            "too_much_noise_allowed",
            "A row that is clearly worse got through. Subtract it from the leader seed by seed, in "
            "that order, so that shared luck cancels. The standard error is the deviation of those "
            "gaps divided by the square root of the number of seeds.",
            make_selection_answer(
                lambda leader, row: np.sqrt((leader.var(ddof=1) + row.var(ddof=1)) / len(leader))
            ),
            make_selection_answer(lambda leader, row: np.std(leader - row, ddof=1)),
        ),
        Mistake(
            "error_too_small",
            "The standard error is too small. Use `ddof=1`, and divide by the square root of the "
            "number of seeds.",
            make_selection_answer(lambda leader, row: np.std(leader - row) / np.sqrt(len(leader))),
            make_selection_answer(lambda leader, row: np.std(leader - row, ddof=1) / len(leader)),
        ),
        Mistake(
            "t_ignored",
            "This allows two standard errors whatever `t` is.",
            lambda scores, t: find_rows_within_noise(scores, 2)[0],
        ),
        Mistake(
            "leader_excluded",
            "The leader must qualify too. Its gaps and their error are all 0, so `<` shuts it out.",
            select_excluding_leader,
            lambda scores, t: select_excluding_leader(scores, t) or 0,
        ),
    ],
    hints=[
        "Find the leader's row first. Then go through the rows in order, and return at the first "
        "that qualifies.",
        "`scores.mean(axis=1).argmax()` is the leader's index. The standard error of a row's gaps "
        "is their standard deviation over the square root of how many there are.",
    ],
)

# --- harm_per_class


def generate_harm_per_class_cases(rng: Generator) -> Iterator[Call]:
    class_ids = rng.permutation(2)
    before, after = class_ids[np.array([[[0, 0, 0]], [[0, 1, 1]]])]
    yield call(before=before, after=after, labels=class_ids[[0, 0, 1]], classes=2)
    for seed_count, class_sizes in (
        (2, [4, 2, 3]),
        (3, [9, 5]),
        (3, [8, 13, 5]),
        (4, [20, 7, 11, 1, 16]),
    ):
        labels = rng.permutation(np.repeat(np.arange(len(class_sizes)), class_sizes))
        shape = 2, seed_count, len(labels)
        before, after = np.where(
            rng.random(shape) < 0.4, labels, rng.integers(len(class_sizes), size=shape)
        )
        yield call(before=before, after=after, labels=labels, classes=len(class_sizes))


def compute_recall_drop(before: Array, after: Array, labels: Array, classes: int) -> Array:
    one_hot = np.eye(classes)[labels]
    return ((before == labels) @ one_hot - (after == labels) @ one_hot) / one_hot.sum(axis=0)


def compute_count_drop(before: Array, after: Array, labels: Array, classes: int) -> Array:
    """The drop in each class's number of correct predictions, not divided by its size."""
    return compute_recall_drop(before, after, labels, classes) * np.bincount(labels)


def compute_precision_drop(before: Array, after: Array, labels: Array, classes: int) -> Array:
    def compute_precision(predictions: Array) -> Array:
        one_hot = np.eye(classes)[predictions]
        return (one_hot * np.eye(classes)[labels]).sum(axis=1) / one_hot.sum(axis=1).clip(1)

    return compute_precision(before) - compute_precision(after)


HARM_PER_CLASS = Exact(
    name="harm_per_class",
    points=2,
    returns=[returns.array("table", "float")],
    cases=generate_harm_per_class_cases,
    right=[compute_recall_drop, lambda *args: compute_recall_drop(*args).astype(np.float32)],
    mistakes=[
        Mistake(
            "gain_not_harm",
            "The signs are reversed. Harm is positive when the accuracy falls.",
            lambda *args: -compute_recall_drop(*args),
        ),
        Mistake(
            "seeds_averaged",
            "The seeds were averaged together. Keep a row for each: the interval needs them.",
            lambda *args: compute_recall_drop(*args).mean(axis=0),
        ),
        Mistake(
            "transposed",
            "Rows and columns are swapped. There should be a row for each seed.",
            lambda *args: compute_recall_drop(*args).T,
        ),
        Mistake(
            "not_a_share_of_the_class",
            "Divide each class's count of right answers by the number of images in that class.",
            compute_count_drop,
            lambda *args: np.rint(compute_count_drop(*args)).astype(int),
            lambda before, after, labels, classes: (
                compute_count_drop(before, after, labels, classes) / len(labels)
            ),
        ),
        Mistake(
            "grouped_by_prediction",
            "The images were grouped by what the model said. Group them by their true label.",
            compute_precision_drop,
        ),
        Mistake(
            "booleans_subtracted",
            "NumPy will not subtract one boolean array from another. Take their means first, or "
            "convert them to floats.",
            lambda before, after, labels, classes: (before == labels) - (after == labels),
            raises="boolean subtract",
        ),
    ],
    hints=[
        "Take one class at a time. `labels == k` picks its columns out of both arrays.",
        "`(before[:, labels == k] == k).mean(axis=1)` is one class's accuracy for every seed. Each "
        "class gives one column of the result.",
    ],
)

# --- corruption_error


def generate_corruption_error_cases(rng: Generator) -> Iterator[Call]:
    for shape in ((2, 2), (2, 3), (3, 2), (4, 5), (1, 5), (5, 1)):
        accuracies, baseline = inputs.image(rng, (2, *shape))
        yield call(ours=accuracies, baseline=baseline)


def compute_error_ratios(accuracies: Array, baseline: Array) -> list[float]:
    """For each corruption, the mean error rate divided by the baseline's."""
    return [
        (1 - fmean(row)) / (1 - fmean(baseline_row))
        for row, baseline_row in zip(accuracies, baseline, strict=True)
    ]


CORRUPTION_ERROR = Exact(
    name="corruption_error",
    returns=[returns.number("corruption error", tolerance=1e-4)],
    cases=generate_corruption_error_cases,
    right=[
        lambda accuracies, baseline: fmean(compute_error_ratios(accuracies, baseline)),
        lambda accuracies, baseline: np.mean(
            compute_error_ratios(accuracies, baseline), dtype=np.float32
        ),
    ],
    mistakes=[
        Mistake(
            "accuracies_compared",
            "This compares accuracies. Turn them into error rates first.",
            lambda accuracies, baseline: fmean(compute_error_ratios(1 - accuracies, 1 - baseline)),
        ),
        Mistake(
            "summed_before_subtracting",
            "Turn each accuracy into an error rate first, and then add those up.",
            lambda accuracies, baseline: np.mean(
                (1 - accuracies.sum(axis=1)) / (1 - baseline.sum(axis=1))
            ),
        ),
        Mistake(
            "one_ratio_for_all",
            "All the errors were pooled, which lets the hardest corruption dominate. Take a ratio "
            "for each row.",
            lambda accuracies, baseline: (1 - accuracies).sum() / (1 - baseline).sum(),
        ),
        Mistake(
            "ratio_per_severity",
            "This divides entry by entry. Add up each row's error rates before dividing.",
            lambda accuracies, baseline: np.mean((1 - accuracies) / (1 - baseline)),
        ),
        Mistake(
            "wrong_axis",
            "The sums run down the columns. A corruption's severities lie along its row, axis 1.",
            lambda accuracies, baseline: fmean(compute_error_ratios(accuracies.T, baseline.T)),
        ),
        Mistake(
            "upside_down",
            "The ratios are upside down. Fewer errors than the baseline should give less than 1.",
            lambda accuracies, baseline: fmean(compute_error_ratios(baseline, accuracies)),
        ),
        Mistake(
            "ratios_not_averaged",
            "Finish by taking the mean of the ratios.",
            lambda accuracies, baseline: np.array(compute_error_ratios(accuracies, baseline)),
            lambda accuracies, baseline: sum(compute_error_ratios(accuracies, baseline)),
        ),
    ],
    hints=[
        "There are four steps: error rates, a sum for each row, a ratio for each row, and a mean.",
        "`.sum(axis=1)` leaves one number for each corruption.",
    ],
)

# --- fgsm_step


def generate_fgsm_step_cases(rng: Generator) -> Iterator[Call]:
    for shape, epsilon in (((1, 2, 3, 1), 0.1), ((2, 3, 4, 1), 0.25), ((3, 5, 4, 3), 8 / 255)):
        images = inputs.image(rng, shape)
        gradient = rng.choice([-3, -0.4, -0.01, 0.02, 0.5, 2], shape)
        images.flat[:5], gradient.flat[:5] = [0.5, 0.4, 1, 0, 0.6], [3, -0.01, 2, -1, 0]
        yield call(images=images, gradient=gradient, epsilon=epsilon)
    # The gradient of a mean over thousands of images has a very small magnitude.
    yield call(images=images, gradient=gradient * 1e-9, epsilon=0.05)


def perturb_by_selection(images: Array, gradient: Array, epsilon: float) -> Array:
    candidates = [np.minimum(images + epsilon, 1), np.maximum(images - epsilon, 0)]
    return np.select([gradient > 0, gradient < 0], candidates, images)


FGSM_STEP = Exact(
    name="fgsm_step",
    returns=[returns.images()],
    cases=generate_fgsm_step_cases,
    right=[perturb_by_selection, lambda *args: perturb_by_selection(*args).astype(np.float32)],
    mistakes=[
        Mistake(
            "gradient_size_used",
            "The step grows with the gradient. Use only its sign, so that every value moves by the "
            "same amount.",
            lambda images, gradient, epsilon: (images + epsilon * gradient).clip(0, 1),
        ),
        Mistake(
            "downhill",
            "This goes against the gradient, as training does, and makes the images easier.",
            lambda images, gradient, epsilon: perturb_by_selection(images, -gradient, epsilon),
        ),
        Mistake(
            "not_clipped",
            "Some values have left 0..1, so the result is no longer an image.",
            lambda images, gradient, epsilon: images + epsilon * np.sign(gradient),
        ),
        Mistake(
            "zero_gradient_moved",
            "A value whose gradient is exactly 0 should stay where it is.",
            lambda images, gradient, epsilon: perturb_by_selection(
                images, gradient + 1e-20, epsilon
            ),
            lambda images, gradient, epsilon: perturb_by_selection(
                images, gradient - 1e-20, epsilon
            ),
        ),
        Mistake(
            "never_lowered",
            "Values with a negative gradient should go down. `gradient > 0` is only ever 1 or 0.",
            lambda images, gradient, epsilon: perturb_by_selection(images, gradient > 0, epsilon),
        ),
    ],
    hints=[
        "Only the direction of each gradient matters: up, down or neither.",
        "`np.sign` turns an array into 1, -1 and 0.",
    ],
)

# --- average_over_views


def generate_average_over_views_cases(rng: Generator) -> Iterator[Call]:
    for views, image_count, class_count in (
        (2, 2, 2),
        (2, 3, 4),
        (3, 2, 2),
        (5, 4, 3),
        (1, 3, 2),
        (4, 1, 3),
    ):
        weights = inputs.image(rng, (views * image_count, class_count))
        yield call(probabilities=weights / weights.sum(axis=1, keepdims=True), views=views)


def average_by_striding(probabilities: Array, views: int) -> Array:
    image_count = len(probabilities) // views
    return np.array(
        [probabilities[index::image_count].mean(axis=0) for index in range(image_count)]
    )


AVERAGE_OVER_VIEWS = Exact(
    name="average_over_views",
    points=2,
    returns=[returns.array("probabilities", "float")],
    cases=generate_average_over_views_cases,
    right=[average_by_striding, lambda rows, views: sum(np.split(rows, views)) / views],
    mistakes=[
        Mistake(
            "neighbours_averaged",
            "Neighbouring rows were averaged, and they belong to different photos. `reshape` keeps "
            "the order of the rows, so whatever changes most slowly must be its first axis.",
            lambda rows, views: rows.reshape(-1, views, rows.shape[1]).mean(axis=1),
        ),
        Mistake(
            "only_the_axis_changed",
            "The shape has `views` in the middle, but the rows come in one block for each view. "
            "Changing the axis of the mean is not enough.",
            lambda rows, views: rows.reshape(-1, views, rows.shape[1]).mean(axis=0),
        ),
        Mistake(
            "photos_averaged",
            "This gives a row for each view, averaged over the photos. Average along the views.",
            lambda rows, views: rows.reshape(views, -1, rows.shape[1]).mean(axis=1),
        ),
        Mistake(
            "summed",
            "These are sums. Each photo's probabilities should still add up to 1.",
            lambda rows, views: average_by_striding(rows, views) * views,
        ),
        Mistake(
            "class_returned",
            "These are the winning classes. Return the probabilities themselves.",
            lambda rows, views: average_by_striding(rows, views).argmax(axis=1),
        ),
    ],
    hints=[
        "With three photos and two views, which rows belong to photo 0? Which rows does the faulty "
        "function average?",
        "Try `np.arange(6).reshape(3, 2)` and `np.arange(6).reshape(2, 3)`. In which of them do 0 "
        "and 3 line up, and along which axis?",
    ],
)

# --- trivial_augment_plan

PLAN_PARTS = [returns.array(name, "integer", lists=True) for name in ("picks", "levels")]


def generate_trivial_augment_plan_cases(rng: Generator) -> Iterator[Call]:
    for count, operations, max_level, repeats in ((3, 4, 10, 600), (6, 5, 3, 400), (2, 3, 2, 400)):
        yield inputs.repeated(rng, repeats, count=count, operations=operations, strongest=max_level)


def decode_plan(case: Call, picks: Array, levels: Array) -> dict[str, Array]:
    for part, values in zip(PLAN_PARTS, (picks, levels), strict=True):
        part.require_shape(values, (case.args["count"],))
    return {"pick": picks, "level": levels}


def make_plan_answer(sample_uniforms: Callable[[Generator, int], Any], endpoint: int = 1) -> Answer:
    """An answer from two values in 0..1 per image. `endpoint=0` excludes the maximum level."""

    def answer(count: int, operations: int, max_level: int, rng: Generator) -> tuple[Array, Array]:
        pick_draws, level_draws = np.broadcast_to(sample_uniforms(rng, count), (2, count))
        picks, levels = pick_draws * operations, level_draws * (max_level + endpoint)
        return picks.astype(int), levels.astype(int)

    return answer


def sample_uniform_pairs(rng: Generator, count: int) -> Array:
    return rng.random((2, count))


def sample_plan_by_rounding(count: int, operations: int, max_level: int, rng: Generator) -> Any:
    values = sample_uniform_pairs(rng, count) * [[operations - 1], [max_level]]
    return tuple(np.rint(values).astype(int))


TRIVIAL_AUGMENT_PLAN = Sampled(
    name="trivial_augment_plan",
    points=2,
    returns=PLAN_PARTS,
    cases=generate_trivial_augment_plan_cases,
    draws=lambda case: {
        "pick": Integers(0, case.args["operations"] - 1),
        "level": Integers(0, case.args["strongest"]),
    },
    decode=decode_plan,
    right=[
        make_plan_answer(sample_uniform_pairs),
        lambda count, operations, max_level, rng: np.divmod(
            rng.choice(operations * (max_level + 1), count), max_level + 1
        ),
    ],
    mistakes=[
        Mistake(
            "wrong_range",
            "`rng.integers` leaves out its upper end. The last pick is `operations - 1`, but the "
            "last level is `strongest` itself. Both start at 0.",
            make_plan_answer(sample_uniform_pairs, endpoint=0),
            lambda count, operations, max_level, rng: (
                rng.integers(operations + 1, size=count),
                rng.integers(max_level + 1, size=count),
            ),
        ),
        Mistake(
            "one_draw_per_batch",
            "The whole batch shares one draw. Each image needs its own operation and its own level.",
            make_plan_answer(lambda rng, count: sample_uniform_pairs(rng, 1)),
            make_plan_answer(lambda rng, count: [rng.random(count), np.full(count, rng.random())]),
        ),
        Mistake(
            "linked_draws",
            "One draw tells you about another. Draw picks and levels separately, and allow repeats.",
            make_plan_answer(lambda rng, count: rng.random(count)),
        ),
        Mistake(
            "uneven",
            "Some values come up more than others. Rounding a float gives each end only half a "
            "share, so draw integers directly.",
            sample_plan_by_rounding,
        ),
        Mistake(
            "same_every_call",
            "That value never changes. Draw it from `rng`, and make no generator of your own.",
            make_plan_answer(
                lambda rng, count: sample_uniform_pairs(np.random.default_rng(0), count)
            ),
        ),
        common.ignores_rng(make_plan_answer(lambda rng, count: np.random.random((2, count)))),
    ],
    hints=[
        "You need two draws from `rng`, each of `count` integers.",
        "`rng.integers(n, size=count)` draws from 0 to `n - 1`.",
    ],
)

# --- quiz_policy

QUIZ = quiz(
    "quiz_policy",
    Question(
        "c",
        a="Each was tested with the other still there. Both move the object, so one may cover.",
        b="Stopping when the result pleases you turns luck into a finding. Fix the seeds first.",
        section="3. Which parts matter?",
    ),
    Question(
        "a",
        b="Only if both are good opinions. This model has never seen a mirrored photo.",
        c="The label is the same, but the model has not learned that, and may answer differently.",
        section="7. Augmenting at test time",
    ),
    Question(
        "b",
        a="Large data sets still gain. DeiT trained on over a million photos with a heavy policy.",
        c="The best strength also depends on the amount of data and the size of the model.",
        section="1. Where to start",
    ),
    Question(
        "c",
        a="Random changes mostly cancel. FGSM's all push the loss the same way, so they add up.",
        b="Our augmented model was fooled too. Its policy never showed it an aimed change.",
        section="6. Damage it has not seen",
    ),
    hints=[
        "Questions 1 and 2 are about sections 3 and 7.",
        "For 3, see what the RandAugment study found. For 4, look again at the bars in section 6.",
    ],
)

EXERCISES = [
    PREDICT_GRID_RUNS,
    STRENGTH_SWEEP,
    ABLATIONS,
    BEST_WITHIN_NOISE,
    HARM_PER_CLASS,
    CORRUPTION_ERROR,
    FGSM_STEP,
    AVERAGE_OVER_VIEWS,
    TRIVIAL_AUGMENT_PLAN,
    QUIZ,
]
