"""Checks for lesson 12: data loaders.

Judging needs NumPy, and Pillow for files. Grain and JAX are imported inside example answers.
"""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.random import Generator, default_rng

from augcourse.checking.kit import (
    KEY,
    Answer,
    Array,
    Call,
    Distribution,
    Exact,
    Fault,
    Integers,
    Mistake,
    Outcome,
    Prediction,
    Question,
    Related,
    Results,
    Uniform,
    Verdict,
    are_close,
    call,
    compute_acceptance_interval,
    get_marker,
    inputs,
    probe,
    quiz,
    returns,
)

# --- decode_upright

EXIF_ORIENTATION_TAG = 274
# For each EXIF orientation: whether to flip, then the number of anticlockwise 90° rotations.
ORIENTATION_CORRECTIONS = {
    1: (0, 0),
    2: (1, 0),
    3: (0, 2),
    4: (1, 2),
    5: (1, 1),
    6: (0, 3),
    7: (1, 3),
    8: (0, 1),
}
# Files are zero-padded to this size, so shapes do not depend on the seed. Decoders ignore padding.
FILE_SIZE_BYTES = 800


def encode_random_image(
    rng: Generator, orientation: int = 0, mode: str = "RGB", file_format: str = "JPEG"
) -> Array:
    """The bytes of an image file stored 6 wide and 4 high. `orientation=0` omits the EXIF tag."""
    from PIL import Image

    pil_image = Image.fromarray(inputs.uint8_image(rng, (4, 6, 3)))
    pil_image = pil_image.quantize(24) if mode == "P" else pil_image.convert(mode)
    exif, buffer = Image.Exif(), io.BytesIO()
    exif.update({EXIF_ORIENTATION_TAG: orientation} if orientation else {})
    pil_image.save(buffer, file_format, exif=exif, quality=95, subsampling=0, optimize=True)
    return np.frombuffer(buffer.getvalue().ljust(FILE_SIZE_BYTES, b"\0"), np.uint8)


def generate_decode_upright_cases(rng: Generator) -> Iterator[Call]:
    for orientation in (6, 8, 3, 1, 0, 2, 4, 5, 7):
        yield call(content=encode_random_image(rng, orientation))
    for options in ((1, "L"), (0, "CMYK"), (0, "P", "PNG"), (6, "L"), (8, "RGB", "PNG")):
        yield call(content=encode_random_image(rng, *options))


def open_image(content: Array) -> Any:
    from PIL import Image

    return Image.open(io.BytesIO(content.tobytes()))


def decode_by_lookup(
    content: Array, corrections: dict[int, Any] = ORIENTATION_CORRECTIONS, mode: str | None = "RGB"
) -> Array:
    """Decode `content` and apply its orientation's entry in `corrections`, if there is one."""
    pil_image = open_image(content)
    flip, rotation_count = corrections.get(pil_image.getexif().get(EXIF_ORIENTATION_TAG), (0, 0))
    pixels = np.array(pil_image.convert(mode) if mode else pil_image)
    return np.rot90(pixels[:, ::-1] if flip else pixels, rotation_count)


def decode_by_slicing_channels(content: Array) -> Array:
    pixels = np.atleast_3d(decode_by_lookup(content, mode=None))
    return pixels[..., :3] if pixels.shape[2] > 1 else pixels.repeat(3, axis=2)


DECODE_UPRIGHT = Exact(
    name="decode_upright",
    returns=[returns.image("uint8", tolerance=2)],
    cases=generate_decode_upright_cases,
    right=[decode_by_lookup],
    mistakes=[
        Mistake(
            "exif_ignored",
            "These are the pixels as stored, and the file's EXIF note asks for them to be turned. "
            "`exif_transpose` returns a new picture, so carry on with that one.",
            partial(decode_by_lookup, corrections={}),
        ),
        Mistake(
            "some_orientations",
            "Some orientations are obeyed and this one is not. There are eight, and 2, 4, 5 and 7 "
            "are mirrored. Pillow's function knows them all.",
            partial(
                decode_by_lookup,
                corrections={
                    orientation: ORIENTATION_CORRECTIONS[orientation] for orientation in (3, 6, 8)
                },
            ),
            partial(decode_by_lookup, corrections={6: ORIENTATION_CORRECTIONS[6]}),
        ),
        Mistake(
            "mode_kept",
            "This file is not stored as red, green and blue, so its array has other channels. Ask "
            "Pillow to convert it, and keep the picture that comes back.",
            partial(decode_by_lookup, mode=None),
        ),
        Mistake(
            "channels_reinterpreted",
            "Slicing or repeating channels gives the right shape and the wrong colours: CMYK holds "
            "inks, and a palette image holds the numbers of colours. Let Pillow convert them.",
            decode_by_slicing_channels,
        ),
        Mistake(
            "still_a_picture",
            "That is Pillow's own kind of object. `np.array` turns it into an array.",
            open_image,
            lambda content: open_image(content).convert("RGB"),
        ),
        Mistake(
            "note_required",
            "Many files have no orientation at all, and are upright as they stand.",
            lambda content: (
                open_image(content).getexif()[EXIF_ORIENTATION_TAG],
                decode_by_lookup(content),
            )[1],
            raises="KeyError: 274",
        ),
    ],
    hints=[
        "Open the bytes as the cell above does. Then there are three steps: turn, convert, array.",
        'Both Pillow functions return a new picture. The mode you want is called `"RGB"`.',
    ],
)

# --- PhotoSource


@dataclass(frozen=True, kw_only=True)
class ExactSource(Exact):
    """Each call requests the length and one item, whose dict is unpacked to image and label."""

    def read(self, call: Call, outcome: Outcome) -> list[list[Array]]:
        match outcome.values:
            case [[length, item]]:
                fields = {str(name): value for name, value in get_marker(item, "items") or []}
                if not {"image", "label"} <= fields.keys():
                    headline = 'An item should be a dict with the keys "image" and "label".'
                    raise Fault(headline, mistake="not_a_dict", kind="type")
                outcome = replace(outcome, values=[[length, fields["image"], fields["label"]]])
        return super().read(call, outcome)

    def failure(self, call: Call, outcome: Outcome, fault: Fault, panels: Any = ()) -> Verdict:
        request = f"len(source) and source[{call.then[1][1]}]"
        fault.rows = [("names", str(call.args["names"])), ("asked for", request), *fault.rows]
        if fault.part == "label" and fault.mistake != "repeats_counted":
            fault.mistake = "wrong_numbering"
        return super().failure(replace(call, args={}), outcome, fault, panels)

    def target(self, calls: Sequence[Call]) -> Sequence[Any]:
        return ()


def generate_photo_source_cases(rng: Generator) -> Iterator[Call]:
    pets = ["dog", "cat", "dog"]
    # Enough distinct names that a set is unlikely to iterate in sorted order.
    birds = ["wren", "owl", "wren", "crow", "crow", "jay", "swan", "gull", "rook", "lark", "kite"]
    for names in (pets, birds):
        contents = [
            encode_random_image(rng, 6 if position % 2 else 0) for position in range(len(names))
        ]
        for index in range(len(names)):
            method_calls = ("__len__",), ("__getitem__", index)
            yield Call({"contents": contents, "names": names}, then=method_calls)
    # File 0 is corrupt, which affects only a source that decodes eagerly.
    contents = [
        np.zeros(FILE_SIZE_BYTES, np.uint8),
        encode_random_image(rng),
        encode_random_image(rng),
    ]
    yield Call({"contents": contents, "names": pets}, then=[["__len__"], ["__getitem__", 1]])


def make_source_class(
    compute_labels: Answer = lambda names: np.unique(names, return_inverse=True)[1],
    compute_length: Answer = len,
    decode: Answer = lambda contents, index: decode_by_lookup(contents[index]),
    build_item: Answer = lambda image, label: {"image": image, "label": label},
) -> type:
    class Source:
        def __init__(self, contents: list[Array], names: list[str]) -> None:
            self.contents, self.names = contents, names

        def __len__(self) -> int:
            return compute_length(self.names)

        def __getitem__(self, index: int) -> Any:
            return build_item(decode(self.contents, index), compute_labels(self.names)[index])

    return Source


PHOTO_SOURCE = ExactSource(
    name="PhotoSource",
    points=2,
    needs=["decode_upright"],
    returns=[
        returns.number("length"),
        returns.image("uint8", tolerance=2),
        returns.Part("label", "number", "integer"),
    ],
    cases=generate_photo_source_cases,
    right=[
        make_source_class(),
        make_source_class(build_item=lambda image, label: {"label": label, "image": image}),
    ],
    mistakes=[
        Mistake(
            "wrong_numbering",
            "Number the distinct names in alphabetical order, from 0. The order of first appearance "
            "changes with the files, and a set's order changes each time Python starts, so a saved "
            "model's class numbers would lose their meaning.",
            make_source_class(
                compute_labels=lambda names: [
                    list(dict.fromkeys(names)).index(name) for name in names
                ]
            ),
            make_source_class(compute_labels=lambda names: range(len(names))),
            make_source_class(compute_labels=list),
        ),
        Mistake(
            "repeats_counted",
            "The order is right, but a name that several files share is counted once for each, which "
            "leaves gaps in the numbers. Remove the repeats before sorting.",
            make_source_class(
                compute_labels=lambda names: [sorted(names).index(name) for name in names]
            ),
        ),
        Mistake(
            "classes_counted",
            "That is the number of classes. A source has an item for every file.",
            make_source_class(compute_length=lambda names: len(set(names))),
        ),
        Mistake(
            "not_a_dict",
            "Grain batches a dict key by key, and later code finds each part by its name.",
            make_source_class(build_item=lambda image, label: (image, label)),
            make_source_class(build_item=lambda image, label: {"img": image, "label": label}),
        ),
        Mistake(
            "not_decoded",
            "The image is still the file's bytes. Pass them through `decode_upright`.",
            make_source_class(decode=lambda contents, index: contents[index]),
        ),
        Mistake(
            "decoded_unasked",
            "File 0 is damaged here, but nobody asked for it. Decoding every file up front would "
            "also fill the memory, so decode just the one, in `__getitem__`.",
            make_source_class(
                decode=lambda contents, index: list(map(decode_by_lookup, contents))[index]
            ),
            raises="UnidentifiedImageError",
        ),
    ],
    hints=[
        "The lists are `self.contents` and `self.names`. One item needs entry `index` of each.",
        "`set` removes repeats, `sorted` gives a list, and a list's `.index` finds a position.",
    ],
)

# --- Shared by the loader exercises


def generate_replay_calls(rng: Generator, **args: Any) -> Iterator[Call]:
    """Three calls with `args`: two with the same seed, then one with a different seed."""
    seed = int(rng.integers(1, 500))
    for call_seed in (seed, seed, seed + int(rng.integers(100, 500))):
        yield call(**args, seed=call_seed)


def verify_replay(results: Results) -> None:
    """Require equal results from the first two calls, which have the same arguments."""
    if not are_close(results[0][0], results[1][0]):
        raise Fault("The same arguments gave two different results.", mistake="not_replayable")


def verify_seeding(results: Results) -> None:
    """Require the first part of the replay calls' results to be determined by the seed."""
    verify_replay(results)
    if are_close(results[0][0], results[2][0]):
        raise Fault("Two different seeds gave the same result.", mistake="seed_unused")


def verify_seed_changes(description: str, values_per_call: Sequence[Array]) -> None:
    """Verify one random component: another could change the result while this ignores the seed."""
    if np.array_equal(values_per_call[0], values_per_call[2]):
        raise Fault(f"Two different seeds gave the same {description}.", mistake="seed_unused")


def make_seed_mistakes(answer: Answer, *partly_seeded_examples: Answer) -> list[Mistake]:
    """The two seeding mistakes, derived from a correct `answer` whose last argument is the seed."""
    return [
        Mistake(
            "not_replayable",
            "Some of the randomness does not come from `seed`. Look for `np.random` functions, a "
            "generator made with no seed, or one generator shared by the items of a Grain dataset, "
            "whose threads reach it in no fixed order.",
            lambda *args: answer(*args[:-1], np.random.randint(2**31)),
        ),
        Mistake(
            "seed_unused",
            "Use the `seed` argument for every random step, and not a fixed number, or every "
            "experiment will repeat that step.",
            lambda *args: answer(*args[:-1], 0),
            *partly_seeded_examples,
        ),
    ]


def verify_shape(
    name: str, actual: Array, expected_shape: tuple[int, ...], mistake: str | None = None
) -> None:
    if actual.shape != expected_shape:
        rows = [("expected", f"shape {expected_shape}"), ("yours", f"shape {actual.shape}")]
        raise Fault(f"The shape of the {name} is not right.", rows, mistake=mistake)


def verify_distribution(name: str, distribution: Distribution, values: Array) -> None:
    for event in distribution.events(name, values):
        min_count, max_count = compute_acceptance_interval(values.size, event.probability)
        if not min_count <= (actual_count := int(event.happened.sum())) <= max_count:
            raise Fault(
                f"In {values.size} views, the check counted how often {event.description}.",
                [
                    ("expected", f"{min_count} to {max_count} times" if max_count else "never"),
                    ("yours", f"{actual_count}"),
                ],
                mistake="wrong_range",
            )


def format_epoch_rows(epochs: Sequence[Array] | Array) -> list[tuple[str, str]]:
    return [
        (f"epoch {index}", " ".join(map(str, epoch[:20])) + " ..." * (len(epoch) > 20))
        for index, epoch in enumerate(epochs[:3])
    ]


def verify_reshuffling(runs: Sequence[tuple[Array, Sequence[Array]]]) -> None:
    """Each run is `(items, their order in each epoch)`. The last epoch may be truncated."""
    for items, epochs in runs:
        if any(len(np.intersect1d(epoch, items)) < len(epoch) for epoch in epochs):
            headline = "An epoch does not hold each item once."
            raise Fault(headline, format_epoch_rows(epochs), mistake="epochs_mixed")
    # A Grain shuffle of a few dozen items can be the identity, so fail only if every run shows it.
    rows = format_epoch_rows(runs[0][1])
    if any(all(np.array_equal(epochs[index], items) for items, epochs in runs) for index in (0, 1)):
        raise Fault("An epoch has the items in their original order.", rows, mistake="not_shuffled")
    if all(np.array_equal(epochs[0], epochs[1]) for _, epochs in runs):
        raise Fault("Two epochs have the same order.", rows, mistake="epoch_repeats")


def make_epochs_mixed_mistake(*examples: Answer) -> Mistake:
    return Mistake(
        "epochs_mixed",
        "Shuffling after repeating stirs all the epochs together, so one item can come twice before "
        "another has come at all.",
        *examples,
    )


def make_not_shuffled_mistake(*examples: Answer) -> Mistake:
    return Mistake(
        "not_shuffled",
        "Nothing was shuffled. A dataset's methods leave it as it was and return a new one, and a "
        "sampler shuffles only when told to.",
        *examples,
    )


def shuffle_each_epoch(item_count: int, epochs: int, seed: int) -> Array:
    """An independent permutation of the indices for each epoch, with shape (epochs, item_count)."""
    return default_rng(seed).random((epochs, item_count)).argsort()


def shuffle_once(item_count: int, epochs: int, seed: int) -> Array:
    return np.tile(shuffle_each_epoch(item_count, 1, seed), (epochs, 1))


def keep_order(item_count: int, epochs: int, seed: int) -> Array:
    return np.tile(np.arange(item_count), (epochs, 1))


def shuffle_across_epochs(item_count: int, epochs: int, seed: int) -> Array:
    return shuffle_each_epoch(item_count * epochs, 1, seed) % item_count


def repeat_originals(images: Array, _: Any, epochs: int, seed: int) -> Array:
    """A loader that applies no transform."""
    return np.concatenate([images] * epochs)


def create_dataset(items: Any) -> Any:
    import grain

    return grain.MapDataset.source(items)


def collect_dataset(dataset: Any) -> Array:
    return np.array(list(dataset))


# --- shuffled_batches


def generate_shuffled_batches_cases(rng: Generator) -> Iterator[Call]:
    yield from generate_replay_calls(
        rng, items=np.arange(40) + rng.integers(10, 60), batch_size=4, epochs=2
    )
    yield call(items=rng.permutation(99)[:39], batch_size=5, epochs=3, seed=0)


def verify_shuffled_batches(calls: Sequence[Call], results: Results) -> None:
    runs = []
    for case, (batches,) in zip(calls, results, strict=True):
        items, batch_size, epochs, _ = case.args.values()
        batched_early = batches.shape == (len(items) // batch_size * epochs, batch_size)
        name = f"batches of {batch_size}, from {epochs} epochs of {len(items)} items,"
        expected_shape = len(items) * epochs // batch_size, batch_size
        verify_shape(name, batches, expected_shape, "batched_too_early" if batched_early else None)
        runs.append((items, np.split(batches.ravel(), len(items) * np.arange(1, epochs))))
    verify_reshuffling(runs)
    verify_seeding(results)


def make_batches_answer(order_indices: Answer) -> Answer:
    def answer(items: Array, batch_size: int, epochs: int, seed: int) -> Array:
        stream = items[order_indices(len(items), epochs, seed).ravel()]
        return stream[: len(stream) // batch_size * batch_size].reshape(-1, batch_size)

    return answer


SHUFFLED_BATCHES = Related(
    name="shuffled_batches",
    points=2,
    returns=[returns.array("batches", "integer")],
    cases=generate_shuffled_batches_cases,
    verify=verify_shuffled_batches,
    right=[make_batches_answer(shuffle_each_epoch)],
    mistakes=[
        make_epochs_mixed_mistake(make_batches_answer(shuffle_across_epochs)),
        make_not_shuffled_mistake(make_batches_answer(keep_order)),
        Mistake(
            "epoch_repeats",
            "One shuffle was made and then reused. Grain reshuffles by itself if the dataset is "
            "repeated before it becomes a list.",
            make_batches_answer(shuffle_once),
        ),
        Mistake(
            "batched_too_early",
            "Batch last. Before the shuffle, batching fixes which items go together. Before the "
            "repeat, it drops a remainder from every epoch.",
            lambda items, size, epochs, seed: np.resize(items, (len(items) // size, size))[
                shuffle_each_epoch(len(items) // size, epochs, seed).ravel()
            ],
            lambda items, size, epochs, seed: np.concatenate(
                [
                    make_batches_answer(shuffle_each_epoch)(items, size, 1, seed + epoch)
                    for epoch in range(epochs)
                ]
            ),
        ),
        Mistake(
            "remainder_kept",
            "A short batch cannot go into one array with the full ones. Tell `batch` to drop it.",
            lambda items, size, epochs, seed: collect_dataset(
                create_dataset(items).repeat(epochs).batch(size)
            ),
            raises="inhomogeneous|must have the same shape",
        ),
        Mistake(
            "endless",
            "With no number, `repeat` goes on for ever. Tell it how many epochs.",
            lambda items, size, epochs, seed: collect_dataset(create_dataset(items).repeat()),
            raises="^MemoryError",
        ),
        *make_seed_mistakes(make_batches_answer(shuffle_each_epoch)),
    ],
    hints=[
        "Wrap the items and seed them, as `numbers` was. Then chain three methods.",
        "Read the task in order: one epoch is shuffled, epochs follow each other, the stream is cut.",
    ],
)

# --- predict_kept_draws and worker_draws

PREDICT_KEPT_DRAWS = Prediction(
    name="predict_kept_draws",
    right=[[85, 85, 63, 63]],
    mistakes=[
        Mistake(
            "generator_shared",
            "That would need one generator for both. Processes share nothing: each has a copy.",
            [85, 63, 51, 26],
        ),
        Mistake(
            "copied_per_item",
            "The copy is made once for each worker, and moves on as that worker draws from it.",
            [85, 85, 85, 85],
        ),
        Mistake(
            "turns_forgotten",
            "Those are the right draws. But the workers take turns, so the second item is the "
            "second worker's first.",
            [85, 63, 85, 63],
        ),
    ],
    hints=[
        "Each worker starts with a copy of `kept` that has never been drawn from.",
        "Write down each worker's first two draws, then take one from each in turn.",
    ],
)


def generate_worker_draws_cases(rng: Generator) -> Iterator[Call]:
    seed = 2 * int(rng.integers(6, 500))
    yield call(seed=seed, worker=0, count=20)
    for call_seed, worker in product((seed, seed + 1), (0, 1, 2, 10, 63)):
        yield call(seed=call_seed, worker=worker, count=20)
    for seed_offset in (100, 1000, 10_000):
        yield call(seed=seed + seed_offset, worker=0, count=20)
    yield call(seed=1, worker=11, count=20)
    yield call(seed=11, worker=1, count=20)
    yield call(seed=0, worker=3, count=5000)


def verify_worker_draws(calls: Sequence[Call], results: Results) -> None:
    for case, (draws,) in zip(calls, results, strict=True):
        verify_shape("draws", draws, (case.args["count"],))
    verify_replay(results)
    streams = [
        (case.args["seed"], case.args["worker"], draws)
        for case, (draws,) in zip(calls, results, strict=True)
    ]
    for pair in combinations(streams[1:-1], 2):
        (seed, worker, first), (other_seed, other_worker, second) = pair
        # Match at any offset: a worker that skips a few draws is still on the same stream.
        if first[-8:].tobytes() in second.tobytes() or second[-8:].tobytes() in first.tobytes():
            mistake = "seed_unused" if worker == other_worker else "numbers_added"
            if any(
                int(template.format(seed, worker)) == int(template.format(other_seed, other_worker))
                for template in ("{0}{1}", "{1}{0}")
            ):
                mistake = "digits_joined"
            raise Fault(
                "Two workers are drawing from the same stream.",
                [
                    (f"seed {seed}, worker {worker}", " ".join(map(str, draws[:8])))
                    for seed, worker, draws in pair
                ],
                mistake="workers_draw_alike" if seed == other_seed else mistake,
            )
    verify_distribution("draw", Integers(0, 99), results[-1][0])


def make_worker_answer(derive_seed: Answer, high: int = 100) -> Answer:
    return lambda seed, worker, count: default_rng(derive_seed(seed, worker)).integers(
        high, size=count
    )


WORKER_DRAWS = Related(
    name="worker_draws",
    returns=[returns.array("draws", "integer", lists=True)],
    cases=generate_worker_draws_cases,
    verify=verify_worker_draws,
    right=[
        make_worker_answer(lambda *pair: pair),
        make_worker_answer(lambda seed, worker: 64 * seed + worker),
    ],
    mistakes=[
        Mistake(
            "workers_draw_alike",
            "Each worker starts from the same state, so they all augment alike. The worker's number "
            "has to decide which generator it uses.",
            make_worker_answer(lambda seed, worker: seed),
            make_worker_answer(lambda seed, worker: default_rng(seed).spawn(2)[0]),
        ),
        Mistake(
            "numbers_added",
            "Different pairs can give the same total, so an experiment with the next seed would "
            "reuse this one's streams. Keep the two numbers apart.",
            make_worker_answer(lambda seed, worker: seed + worker),
            make_worker_answer(lambda seed, worker: 10 * seed + worker),
        ),
        Mistake(
            "digits_joined",
            "These two pairs become one number when their digits are joined, or when they are "
            "combined in a way that forgets which is which. Keep the two numbers apart.",
            make_worker_answer(lambda seed, worker: int(f"{seed}{worker}")),
            make_worker_answer(lambda seed, worker: int(f"{worker}{seed}")),
        ),
        Mistake(
            "seed_unused",
            "The seed makes no difference here, so every experiment would get these draws.",
            make_worker_answer(lambda seed, worker: worker),
        ),
        Mistake(
            "not_replayable",
            "Start from a generator made from `seed` inside your function, and use no other.",
            make_worker_answer(lambda seed, worker: None),
        ),
        Mistake(
            "wrong_range",
            "The draws run from 0 to 99, and `integers` stops before its upper end.",
            make_worker_answer(lambda *pair: pair, high=99),
        ),
    ],
    hints=[
        "Every worker can make the same parent generator from `seed`, and the same children.",
        "Spawn enough children for the list to have an entry number `worker`, and draw from that.",
    ],
)

# --- loader_epochs


def sample_marked_images(rng: Generator, image_count: int) -> Array:
    """Images whose first pixel is 1, so that a view's first pixel equals its gain."""
    images = rng.uniform(0.1, 1, (image_count, 2, 3, 3))
    images[:, 0, 0] = 1
    return images


def decode_views(
    name: str, views: Array, images: Array, epochs: int, epoch_size: int
) -> tuple[Array, Array]:
    """Each view's source index and gain, both with shape (epochs, epoch_size)."""
    verify_shape(name, views, (epochs * epoch_size, *images.shape[1:]))
    gains = views[:, :1, :1, :1]
    errors = np.abs(views[:, None] - gains[:, None] * images).max(axis=(2, 3, 4))
    if errors.min(axis=1).max() > 1e-5 or gains.min() < 0.5 - 1e-5:
        raise Fault(f"One of the {name} is not an input image after one call of `transform`.")
    return errors.argmin(axis=1).reshape(epochs, epoch_size), gains.reshape(epochs, epoch_size)


def verify_distinct_gains(indices: Array, gains: Array) -> None:
    gains_by_image = np.take_along_axis(gains, indices.argsort(), axis=1)
    rows = format_epoch_rows(gains[:, :6].round(3))
    headline = "The check's transform multiplies by a random gain. "
    if (gains == 1).all():
        raise Fault(f"{headline}No training view has one.", mistake="not_transformed")
    # Two `float32` draws can collide, so tolerate up to three duplicates.
    if len(np.unique(gains)) < gains.size - 3:
        mistake = "draws_reused"
        if are_close(gains[0], gains[1]):
            mistake = "epoch_repeats"
        elif are_close(gains_by_image[0], gains_by_image[1]):
            mistake = "cached_after_random"
        raise Fault(f"{headline}Gains come back; here are the first few.", rows, mistake=mistake)


def generate_loader_epochs_cases(rng: Generator) -> Iterator[Call]:
    transform = probe("random_gain")
    yield from generate_replay_calls(
        rng, images=sample_marked_images(rng, 40), transform=transform, epochs=2
    )
    yield call(images=sample_marked_images(rng, 30), transform=transform, epochs=3, seed=0)


def verify_loader_epochs(calls: Sequence[Call], results: Results) -> None:
    runs, gains_per_call = [], []
    for case, (views,) in zip(calls, results, strict=True):
        images, _, epochs, _ = case.args.values()
        if views.shape == (epochs**2 * len(images), *images.shape[1:]):
            rows = [("expected", f"{epochs * len(images)} views"), ("yours", f"{len(views)} views")]
            headline = f"There are too many views for {epochs} epochs of {len(images)} images."
            raise Fault(headline, rows, mistake="epochs_squared")
        indices, gains = decode_views("views", views, images, epochs, len(images))
        verify_distinct_gains(indices, gains)
        runs.append((np.arange(len(images)), list(indices)))
        gains_per_call.append(np.sort(gains, axis=None))
    verify_reshuffling(runs)
    verify_seeding(results)
    verify_seed_changes("order", [np.array(indices) for _, indices in runs])
    verify_seed_changes("draws to `transform`", gains_per_call)


def make_loader_answer(
    order_indices: Answer = shuffle_each_epoch,
    get_stream_id: Answer = lambda epoch, position, index: (epoch, position),
    uses_seed: bool = True,
) -> Answer:
    """An answer in which views with equal `get_stream_id(epoch, position, index)` share draws."""
    return lambda images, transform, epochs, seed: np.array(
        [
            transform(
                images[index],
                default_rng([seed * uses_seed, 1, *get_stream_id(epoch, position, index)]),
            )
            for epoch, indices in enumerate(order_indices(len(images), epochs, seed))
            for position, index in enumerate(indices)
        ]
    )


load_with_fresh_draws = make_loader_answer()
load_with_repeated_epoch = make_loader_answer(
    shuffle_once, lambda epoch, position, index: [position]
)


def make_epoch_repeats_mistake(*examples: Answer) -> Mistake:
    return Mistake(
        "epoch_repeats",
        "Each loop over a loader or a dataset starts it from the beginning, with the same draws, and "
        "a stored list of views never changes. Make one stream that holds all the epochs, and go "
        "through it once.",
        *examples,
    )


def make_not_transformed_mistake(*examples: Answer) -> Mistake:
    return Mistake(
        "not_transformed",
        "The transform's results are not being used. `random_map` returns a new dataset, and a "
        "`DataLoader` applies only what is in its `operations`.",
        *examples,
    )


LOADER_EPOCHS = Related(
    name="loader_epochs",
    # A sampler without `num_epochs` never ends, and the timeout does not count Grain's threads.
    seconds=3,
    points=2,
    returns=[returns.array("views", "float")],
    cases=generate_loader_epochs_cases,
    verify=verify_loader_epochs,
    right=[load_with_fresh_draws],
    mistakes=[
        make_epoch_repeats_mistake(load_with_repeated_epoch),
        Mistake(
            "epochs_squared",
            "The stream now holds all the epochs, and you still go through it once for each. One "
            "pass is enough.",
            lambda images, transform, epochs, seed: np.concatenate(
                [load_with_fresh_draws(images, transform, epochs, seed)] * epochs
            ),
        ),
        Mistake(
            "draws_reused",
            "A sampler with the next seed gives the same draws, moved along by one item. One sampler "
            "should run through all the epochs, and each view should use the `rng` it is handed.",
            make_loader_answer(get_stream_id=lambda epoch, position, index: [epoch + position]),
        ),
        Mistake(
            "cached_after_random",
            "The order changes, but each image has the same view in every epoch. Its result was "
            "stored after the random transform, which has to run again each time.",
            make_loader_answer(get_stream_id=lambda epoch, position, index: [index]),
        ),
        make_epochs_mixed_mistake(make_loader_answer(shuffle_across_epochs)),
        make_not_shuffled_mistake(make_loader_answer(keep_order)),
        make_not_transformed_mistake(
            lambda images, _, *args: load_with_fresh_draws(images, lambda image, rng: image, *args)
        ),
        *make_seed_mistakes(
            load_with_fresh_draws,
            make_loader_answer(uses_seed=False),
            make_loader_answer(
                lambda item_count, epochs, seed: shuffle_each_epoch(item_count, epochs, 0)
            ),
        ),
    ],
    hints=[
        "What does a second `for` loop over one loader give? Grain is built to replay exactly.",
        "The sampler can count epochs itself. Then how many times should you loop over the loader?",
    ],
)


# --- banded_views


def generate_banded_views_cases(rng: Generator) -> Iterator[Call]:
    yield from generate_replay_calls(
        rng, images=inputs.image(rng, (2, 7, 2, 3)), height=2, epochs=10
    )
    yield call(images=inputs.image(rng, (3, 6, 4, 3)), height=3, epochs=100, seed=0)


def verify_banded_views(calls: Sequence[Call], results: Results) -> None:
    for case, (views,) in zip(calls, results, strict=True):
        images, height, epochs, _ = case.args.values()
        originals = np.concatenate([images] * epochs)
        verify_shape("views", views, originals.shape)
        is_black = np.abs(views).max(axis=(2, 3)) == 0
        top_rows, row_indices = is_black.argmax(axis=1)[:, None], np.arange(images.shape[1])
        if (has_extra_rows := is_black.sum(axis=1) > height).any():
            evidence = [
                ("black rows", str(row_indices[is_black[has_extra_rows.argmax()]])),
                ("height", str(height)),
            ]
            raise Fault(
                f"View {has_extra_rows.argmax()} has too much black.",
                evidence,
                mistake="bands_pile_up",
            )
        in_band = (top_rows <= row_indices) & (row_indices < top_rows + height)
        if (
            not are_close(views, originals * ~in_band[..., None, None])
            or (in_band.sum(axis=1) < height).any()
        ):
            raise Fault(
                f"A view is not its original with one band of {height} black rows.",
                mistake=None if is_black.any() else "band_lost",
            )
        if not np.ptp(top_rows.reshape(epochs, -1), axis=0).any():
            raise Fault("Each image has the same band in every epoch.", mistake="epoch_repeats")
    verify_seeding(results)
    verify_distribution("band's top row", Integers(0, len(row_indices) - height), top_rows)


def make_band_answer(
    copy: Answer = np.copy, overwrite_cache: bool = False, endpoint: int = 1
) -> Answer:
    """An answer that masks `copy(image)`. `endpoint=0` excludes the last valid top row."""

    def answer(images: Array, height: int, epochs: int, seed: int) -> Array:
        rng, cache, views = default_rng(seed), list(images), []
        for _, index in product(range(epochs), range(len(images))):
            views.append(image := copy(cache[index]))
            image[rng.integers(len(image) - height + endpoint) :][:height] = 0
            cache[index] = image if overwrite_cache else cache[index]
        return np.array(views)

    return answer


BANDED_VIEWS = Related(
    name="banded_views",
    points=2,
    returns=[returns.array("views", "float")],
    cases=generate_banded_views_cases,
    verify=verify_banded_views,
    right=[make_band_answer()],
    mistakes=[
        Mistake(
            "changed_argument",
            "Here it is the transform that must copy, each time it runs. Copying the dict is not "
            "enough: the new dict holds the same array.",
            make_band_answer(copy=np.asarray),
        ),
        Mistake(
            "bands_pile_up",
            "Earlier epochs' bands are still there, so the cache is being edited. The dict belongs "
            'to the cache as much as the array does, and `item["image"] = ...` writes into it. '
            "Return a new dict with a new array.",
            make_band_answer(overwrite_cache=True),
        ),
        Mistake(
            "band_lost",
            "The band went onto a copy, and then the original item was returned.",
            repeat_originals,
        ),
        Mistake(
            "wrong_range",
            "The top row runs evenly from 0 to H - height, both included.",
            make_band_answer(endpoint=0),
        ),
        make_epoch_repeats_mistake(
            lambda images, height, epochs, seed: np.concatenate(
                [make_band_answer()(images, height, 1, seed)] * epochs
            )
        ),
        *make_seed_mistakes(make_band_answer()),
    ],
    hints=[
        "Every epoch gets the very same dict from the cache, with the very same array in it.",
        "Only `add_band` needs changing. It should write into nothing that it was given.",
    ],
)

# --- split_views


def generate_split_views_cases(rng: Generator) -> Iterator[Call]:
    transform = probe("random_gain")
    yield from generate_replay_calls(
        rng, images=sample_marked_images(rng, 100), count=30, transform=transform, epochs=2
    )
    yield call(images=sample_marked_images(rng, 6), count=1, transform=transform, epochs=3, seed=0)


def verify_split_views(calls: Sequence[Call], results: Results) -> None:
    held_out_per_call, gains_per_call = [], []
    for case, (training, validation) in zip(calls, results, strict=True):
        images, count, _, epochs, _ = case.args.values()
        held_out, gains = decode_views("validation views", validation, images, epochs, count)
        if not are_close(gains, np.ones(gains.shape)):
            headline = "The validation images have been through `transform`."
            raise Fault(headline, mistake="validation_augmented")
        held_out = np.sort(held_out)
        if (held_out != held_out[0]).any():
            headline = "Different images are held out in different epochs."
            raise Fault(headline, format_epoch_rows(held_out), mistake="split_reshuffled")
        indices, gains = decode_views(
            "training views", training, images, epochs, len(images) - count
        )
        if len(leaked := np.intersect1d(indices, held_out)):
            raise Fault(f"Image {leaked[0]} is in both sets.", mistake="sets_overlap")
        if any(len({*epoch, *held_out[0]}) < len(images) for epoch in indices):
            raise Fault(
                "An epoch does not hold each image once.", format_epoch_rows(np.sort(indices))
            )
        verify_distinct_gains(indices, gains)
        held_out_per_call.append(held_out[0])
        gains_per_call.append(np.sort(gains, axis=None))
    verify_seeding(results)
    if np.array_equal(held_out_per_call[0], held_out_per_call[2]):
        rows = [("held out", " ".join(map(str, held_out_per_call[0])))]
        raise Fault("Two seeds held out the same images.", rows, mistake="split_not_random")
    verify_seed_changes("draws to `transform`", gains_per_call)


def make_split_answer(
    order_indices: Answer = shuffle_once,
    load_training: Answer = load_with_fresh_draws,
    load_validation: Answer = repeat_originals,
    disjoint: bool = True,
) -> Answer:
    """An answer that holds out the first `count` indices of each epoch's order."""

    def answer(images: Array, count: int, transform: Answer, epochs: int, seed: int) -> Any:
        permutations = order_indices(len(images), epochs, seed)
        validation_views = [
            load_validation(images[permutation[:count]], transform, 1, seed)
            for permutation in permutations
        ]
        training_images = images[permutations[0][count if disjoint else 0 :][: len(images) - count]]
        training_views = load_training(training_images, transform, epochs, seed)
        return training_views, np.concatenate(validation_views)

    return answer


SPLIT_VIEWS = Related(
    name="split_views",
    points=3,
    returns=[returns.array("training views", "float"), returns.array("validation views", "float")],
    cases=generate_split_views_cases,
    verify=verify_split_views,
    right=[make_split_answer(), make_split_answer(load_training=make_loader_answer(keep_order))],
    mistakes=[
        Mistake(
            "validation_augmented",
            "A slice of an augmenting dataset still augments, so the score would depend on luck. "
            "Split first, and give the transform to the training part alone.",
            make_split_answer(load_validation=load_with_fresh_draws),
        ),
        Mistake(
            "split_reshuffled",
            "Grain shuffles again for every epoch, even behind a slice, so the two sets trade images "
            "and the model is scored on what it trained on. Choose them once, before Grain sees them.",
            make_split_answer(shuffle_each_epoch),
        ),
        Mistake(
            "sets_overlap",
            "Take both sets from one permutation: its first `count` entries, and all the others.",
            make_split_answer(disjoint=False),
        ),
        Mistake(
            "split_not_random",
            "Photos are sorted by class, so one end of the array may hold a single class. Let the "
            "seed choose which to hold out.",
            make_split_answer(keep_order),
        ),
        make_epoch_repeats_mistake(make_split_answer(load_training=load_with_repeated_epoch)),
        make_not_transformed_mistake(make_split_answer(load_training=repeat_originals)),
        *make_seed_mistakes(
            make_split_answer(),
            make_split_answer(load_training=make_loader_answer(uses_seed=False)),
        ),
    ],
    hints=[
        "The picture shows both bugs: the photos are tinted, and they change from epoch to epoch.",
        "Divide the images with NumPy first, then make a dataset of each part.",
        "Make a generator from `seed`, and index `images` with two slices of its permutation.",
    ],
)

# --- standardised_views


def generate_standardised_views_cases(rng: Generator) -> Iterator[Call]:
    def sample_images(image_count: int, height: int) -> Array:
        images = rng.integers(40, 220, (image_count, height, 2, 3), dtype=np.uint8)
        images[:, 0, 0] = 60
        return images

    statistics = {
        "mean": rng.uniform(0.4, 0.55, 3).round(2),
        "std": rng.uniform(0.2, 0.3, 3).round(2),
    }
    yield from generate_replay_calls(rng, images=sample_images(5, 3), **statistics)
    yield call(images=sample_images(500, 1), mean=np.full(3, 0.5), std=np.full(3, 0.5), seed=0)


def decode_gammas(images: Array, views: Array) -> Array | None:
    """The exponent that maps each image in 0..1 to its view, or None if a view is no such power."""
    gammas = np.log(np.maximum(views[:, :1, :1, :1], 1e-9)) / np.log(images[:, :1, :1, :1])
    return gammas.ravel() if are_close(images**gammas, views) else None


def is_gamma_on_bytes(images: Array, views: Array) -> bool:
    exponents = np.log(np.maximum(255 * views, 1e-9)) / np.log(images.astype(float))
    return bool(np.ptp(exponents, axis=(1, 2, 3)).max() < 1e-3)


def verify_standardised_views(calls: Sequence[Call], results: Results) -> None:
    for case, (training, validation) in zip(calls, results, strict=True):
        images, mean, std, _ = case.args.values()
        float_images = images / 255
        verify_shape("training views", training, images.shape)
        verify_shape("validation views", validation, images.shape)
        gammas = decode_gammas(float_images, training * std + mean)
        if gammas is None:
            mistake = None
            if not training[float_images < mean].any():
                mistake = "gamma_after_standardising"
            elif is_gamma_on_bytes(images, training * std + mean):
                mistake = "gamma_on_bytes"
            elif decode_gammas(float_images, training) is not None:
                mistake = "not_standardised"
            raise Fault(
                "The training views are not the images with a gamma each, standardised.",
                [("yours", f"from {training.min():.2f} to {training.max():.2f}")],
                mistake=mistake,
            )
        if not are_close(validation * std + mean, float_images):
            mistake = "validation_augmented" if are_close(validation, training) else None
            raise Fault(
                "The validation views are not simply the images, standardised.",
                [("yours", f"from {validation.min():.2f} to {validation.max():.2f}")],
                mistake="not_standardised" if are_close(validation, float_images) else mistake,
            )
        if np.ptp(gammas) < 1e-4:
            raise Fault(f"Every image got the gamma {gammas[0]:.2f}.", mistake="one_gamma")
    verify_seeding(results)
    verify_distribution("gamma", Uniform(0.5, 2), np.asarray(gammas))


def make_standardising_answer(
    compute_views: Answer = lambda x, gamma, standardise: (standardise(x**gamma), standardise(x)),
    sample_gammas: Answer = lambda rng, image_count: 2 - 1.5 * rng.random(image_count),
) -> Answer:
    """An answer that returns `compute_views(images in 0..1, gamma, standardise)`."""

    def answer(images: Array, mean: Array, std: Array, seed: int) -> Any:
        gamma = np.reshape(sample_gammas(default_rng(seed), len(images)), (-1, 1, 1, 1))
        return compute_views(
            images / np.float32(255), gamma, lambda x: ((x - mean) / std).astype("f")
        )

    return answer


class TrainingViews(returns.Part):
    """Attributes NaN to its one likely cause here: gamma applied to negative values."""

    def read(self, value: Any) -> Array:
        try:
            return super().read(value)
        except Fault as fault:
            if fault.kind == "nan":
                fault.headline = "There is NaN, meaning not a number, in the training views."
                fault.mistake = "gamma_of_negatives"
            raise


STANDARDISED_VIEWS = Related(
    name="standardised_views",
    points=2,
    returns=[
        TrainingViews("training views", "array", "float"),
        returns.array("validation views", "float"),
    ],
    cases=generate_standardised_views_cases,
    verify=verify_standardised_views,
    right=[make_standardising_answer()],
    mistakes=[
        Mistake(
            "gamma_after_standardising",
            "Every value below the mean has become 0. Standardising made those negative, and gamma "
            "clipped them. The loaders must part ways before standardising.",
            make_standardising_answer(
                lambda x, gamma, standardise: (standardise(x).clip(0, 1) ** gamma, standardise(x))
            ),
        ),
        Mistake(
            "gamma_of_negatives",
            "A negative value to a fractional power is NaN, and standardising makes every value "
            "below the mean negative. The clip only hid that. Gamma must come before standardising.",
            make_standardising_answer(
                lambda x, gamma, standardise: (standardise(x) ** gamma, standardise(x))
            ),
        ),
        Mistake(
            "gamma_on_bytes",
            "Gamma was given values from 0 to 255, and it expects 0..1. Divide by 255 first.",
            make_standardising_answer(
                lambda x, gamma, standardise: (
                    standardise((255 * x) ** gamma / 255),
                    standardise(x),
                )
            ),
        ),
        Mistake(
            "not_standardised",
            "These are still on the 0..1 scale. Both loaders must end with the same standardising, "
            "or the model is scored on numbers unlike those it trained on.",
            make_standardising_answer(lambda x, gamma, standardise: (standardise(x**gamma), x)),
            make_standardising_answer(lambda x, gamma, standardise: (x**gamma, standardise(x))),
        ),
        Mistake(
            "validation_augmented",
            "The gamma has moved into the shared part, so validation gets it too.",
            make_standardising_answer(lambda x, gamma, standardise: (standardise(x**gamma),) * 2),
        ),
        Mistake(
            "one_gamma",
            "Draw inside the function that `random_map` calls, from the `rng` it is handed.",
            make_standardising_answer(sample_gammas=lambda rng, image_count: rng.uniform(0.5, 2)),
        ),
        Mistake(
            "wrong_range",
            "Gamma should be spread evenly from 0.5 to 2.",
            make_standardising_answer(
                sample_gammas=lambda rng, image_count: rng.uniform(0.5, 1.7, image_count)
            ),
        ),
        *make_seed_mistakes(make_standardising_answer()),
    ],
    hints=[
        "What range does `random_gamma` expect, and what range is it given?",
        "Share only the division by 255. Then end each of the two datasets with its own `map`.",
    ],
)

# --- augment_stream


def generate_augment_stream_cases(rng: Generator) -> Iterator[Call]:
    # These values are low enough that no gain causes clipping.
    batches = rng.integers(30, 170, (5, 6, 4, 7, 3), dtype=np.uint8)
    seed = inputs.seed(rng)
    for call_seed in (seed, seed, seed + 1):
        yield Call({"key": KEY, "batches": batches}, seed=call_seed, mode="jax")


def verify_augment_stream(calls: Sequence[Call], results: Results) -> None:
    float_batches, axes = calls[0].args["batches"] / 255, (2, 3, 4)
    gains_per_call = []
    for (views,) in results:
        verify_shape("batches", views, float_batches.shape)
        gains = views.sum(axes, keepdims=True) / float_batches.sum(axes, keepdims=True)
        unflipped, flipped = (
            np.abs(candidate - gains * float_batches).max(axes) < 0.01
            for candidate in (views, views[..., ::-1, :])
        )
        if (
            not (unflipped | flipped).all()
            or np.abs(gains - 1).max() > 0.41
            or np.ptp(gains) < 1e-3
        ):
            raise Fault("These are not the given batches, in order, augmented with `GENTLE`.")
        gains_per_call.append(gains.squeeze())
        for (i, first), (j, second) in combinations(enumerate(gains_per_call[-1]), 2):
            if are_close(first, second, 1e-3):
                rows = [
                    (f"batch {index}", str(gains_per_call[-1][index].round(2))) for index in (i, j)
                ]
                raise Fault("Two batches got the same brightnesses.", rows, mistake="frozen_key")
    if not are_close(gains_per_call[0], gains_per_call[1]):
        raise Fault("The same key gave two different results.", mistake="not_replayable")
    if any(are_close(*pair, 1e-3) for pair in product(gains_per_call[0], gains_per_call[2])):
        raise Fault("Two different keys gave a batch the same draws.", mistake="key_unused")


def make_stream_answer(derive_keys: Answer) -> Answer:
    """An answer whose batch keys are `derive_keys(jax.random, key, batch_count)`."""

    def answer(key: Any, batches: Any) -> Array:
        import jax

        from augcourse.pipeline import Policy, augment

        policy = Policy(flip=0.5, brightness=0.4)
        batch_keys = derive_keys(jax.random, key, len(batches))
        return np.array([augment(*pair, policy) for pair in zip(batch_keys, batches, strict=True)])

    return answer


AUGMENT_STREAM = Related(
    name="augment_stream",
    returns=[returns.array("batches", "float")],
    cases=generate_augment_stream_cases,
    verify=verify_augment_stream,
    right=[make_stream_answer(lambda random, key, batch_count: random.split(key, batch_count))],
    mistakes=[
        Mistake(
            "frozen_key",
            "They were given the same key. Splitting a key does not change it, so splitting it again "
            "gives the same new keys. Something must differ from one batch to the next.",
            make_stream_answer(
                lambda random, key, batch_count: [random.split(key)[0]] * batch_count
            ),
        ),
        Mistake(
            "key_unused",
            "Derive every batch's key from the `key` argument, or each experiment will be the same.",
            make_stream_answer(
                lambda random, key, batch_count: map(random.key, range(batch_count))
            ),
        ),
        Mistake(
            "not_replayable",
            "Some of the randomness comes from outside `key`, so no run could be replayed.",
            make_stream_answer(
                lambda random, key, batch_count: random.split(
                    random.key(np.random.randint(2**31)), batch_count
                )
            ),
        ),
    ],
    hints=[
        "Print `batch_key` inside the faulty loop.",
        "Lesson 10 had a way to make a key for each of several numbered things.",
    ],
)

# --- quiz_loaders

QUIZ = quiz(
    "quiz_loaders",
    Question(
        "c",
        a="CMYK would spoil the colours, and leave every pixel where it was.",
        b="That would spoil all the photos, however the phone was held.",
        section="1. From bytes to pixels",
    ),
    Question(
        "a",
        b="The shuffle covers the whole stream, so no stretch of it is a copy of another.",
        c="A shuffle only reorders. Each photo still comes ten times in all.",
        section="3. Shuffles, epochs and batches",
    ),
    Question(
        "b",
        a="Workers are separate processes. Each has its own copy of the generator.",
        c="Grain seeds the generators that it hands you. It knows nothing about yours.",
        section="4. Workers",
    ),
    Question(
        "c",
        a="That repeats the same changes. It does not pile them up.",
        b="That replays the first epoch exactly, so nothing would get darker.",
        section="5. Debugging labs",
    ),
    hints=[
        "Each of these happened somewhere in the lesson.",
        "For 4, which bug lets one epoch leave something behind for the next?",
    ],
)

EXERCISES = [
    DECODE_UPRIGHT,
    PHOTO_SOURCE,
    SHUFFLED_BATCHES,
    PREDICT_KEPT_DRAWS,
    WORKER_DRAWS,
    LOADER_EPOCHS,
    BANDED_VIEWS,
    SPLIT_VIEWS,
    STANDARDISED_VIEWS,
    AUGMENT_STREAM,
    QUIZ,
]
