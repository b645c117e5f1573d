"""Lesson 12 compared with OpenCV, on faulty Grain loaders, and on custom directories."""

import copy
import io
import os

import grain
import numpy as np
import pytest
from PIL import Image
from support.course import (
    assert_passes,
    assess_by_name,
    build_notebook,
    extract_numbers,
    get_printed_text,
    get_solution,
    import_peer,
    load_solutions,
)

from augcourse import data, show
from augcourse.arrays import to_rgb
from augcourse.data import photo_folder

LESSON = "12_data_loaders"
create_dataset = grain.MapDataset.source


def collect_dataset(dataset):
    return np.array(list(dataset))


def assert_mistake(name, answer, mistake):
    assert assess_by_name(name, answer).mistake == mistake


def flip_randomly(image, rng):
    return image[..., ::-1] if rng.random() < 0.5 else image


def load_epochs_with_sampler(images, transform, epochs, seed):
    sampler = grain.samplers.IndexSampler(len(images), shuffle=True, num_epochs=epochs, seed=seed)
    operations = [load_solutions(LESSON)["AsOperation"](transform)]
    return collect_dataset(
        grain.DataLoader(data_source=images, sampler=sampler, operations=operations)
    )


def decode_with_opencv(content):
    return import_peer("cv2").imdecode(content, import_peer("cv2").IMREAD_COLOR)[..., ::-1]


def find_cell_containing(text):
    return next(cell for cell in build_notebook(LESSON).cells if text in cell.source)


def test_decode_upright_matches_opencv():
    cv2 = import_peer("cv2")
    for path in data.sample_folder().rglob("*.[jJ][pP]*"):
        actual = get_solution("decode_upright")(np.fromfile(path, np.uint8))
        assert np.abs(cv2.imread(str(path))[..., ::-1].astype(int) - actual).max() <= 2
    assert_passes("decode_upright", decode_with_opencv)


def test_decode_upright_check_detects_ignored_exif():
    def decode_without_exif(content):
        return np.array(Image.open(io.BytesIO(content)).convert("RGB"))

    exif, buffer = Image.Exif(), io.BytesIO()
    exif[274] = 6
    Image.new("RGB", (6, 4)).save(buffer, "JPEG", exif=exif)
    content = np.frombuffer(buffer.getvalue(), np.uint8)
    assert get_solution("decode_upright")(content).shape == (6, 4, 3)
    assert decode_without_exif(content).shape == (4, 6, 3)
    assert_mistake("decode_upright", decode_without_exif, "exif_ignored")


def test_worker_draws_check_detects_inherited_generator():
    def draw_from_copied_generator(seed, worker, count):
        return copy.deepcopy(np.random.default_rng(seed)).integers(100, size=count)

    assert [get_solution("worker_draws")(0, worker, 1)[0] for worker in (0, 1)] == [80, 66]
    assert [draw_from_copied_generator(0, worker, 1)[0] for worker in (0, 1)] == [85, 85]
    assert_mistake("worker_draws", draw_from_copied_generator, "workers_draw_alike")


def test_loader_epochs_check_detects_restarted_stream():
    def restart_each_epoch(images, transform, epochs, seed):
        dataset = create_dataset(images).seed(seed).shuffle().random_map(transform)
        return np.concatenate([list(dataset) for _ in range(epochs)])

    def reseed_each_epoch(images, transform, epochs, seed):
        return np.concatenate(
            [
                load_epochs_with_sampler(images, transform, 1, seed + epoch)
                for epoch in range(epochs)
            ]
        )

    args = [0], lambda _, rng: rng.random(), 3, 0
    assert len(set(get_solution("loader_epochs")(*args))) == 3
    assert len(set(restart_each_epoch(*args))) == 1
    assert_mistake("loader_epochs", restart_each_epoch, "epoch_repeats")
    assert_mistake("loader_epochs", reseed_each_epoch, "draws_reused")


def test_loader_epochs_check_detects_cache_after_transform():
    def cache_views(images, transform, epochs, seed):
        views = list(create_dataset(images).seed(seed).random_map(transform))
        return collect_dataset(create_dataset(views).seed(seed).shuffle().repeat(epochs))

    args = np.array([[1, 2, 3]]), flip_randomly, 20, 0
    assert len(np.unique(get_solution("loader_epochs")(*args), axis=0)) == 2
    assert len(np.unique(cache_views(*args), axis=0)) == 1
    assert_mistake("loader_epochs", cache_views, "cached_after_random")


def test_split_views_check_detects_augmented_validation():
    def split_after_transform(images, count, transform, epochs, seed):
        dataset = create_dataset(np.random.default_rng(seed).permutation(images)).random_map(
            transform, seed=seed
        )
        training, validation = dataset[count:].repeat(epochs), dataset[:count].repeat(epochs)
        return collect_dataset(training), collect_dataset(validation)

    args = np.array([[1, 2, 3]] * 2), 1, flip_randomly, 20, 0
    assert set(map(tuple, get_solution("split_views")(*args)[1])) == {(1, 2, 3)}
    assert set(map(tuple, split_after_transform(*args)[1])) == {(1, 2, 3), (3, 2, 1)}
    assert_mistake("split_views", split_after_transform, "validation_augmented")


def test_split_views_check_detects_reshuffled_split():
    def split_after_shuffle(images, count, transform, epochs, seed):
        dataset = create_dataset(images).seed(seed).shuffle()
        training = dataset[count:].repeat(epochs).random_map(transform)
        return collect_dataset(training), collect_dataset(dataset[:count].repeat(epochs))

    assert_mistake("split_views", split_after_shuffle, "split_reshuffled")


def test_checks_accept_index_sampler():
    def batch_with_sampler(items, size, epochs, seed):
        sampler = grain.samplers.IndexSampler(
            len(items), shuffle=True, num_epochs=epochs, seed=seed
        )
        batch = grain.transforms.Batch(size, drop_remainder=True)
        return collect_dataset(
            grain.DataLoader(data_source=items, sampler=sampler, operations=[batch])
        )

    assert_passes("loader_epochs", load_epochs_with_sampler)
    assert_passes("shuffled_batches", batch_with_sampler)


@pytest.mark.parametrize(
    ("name", "repair", "mistake"),
    [
        ("loader_epochs", "", "epoch_repeats"),
        ("banded_views", "", "changed_argument"),
        ("banded_views", "item = item.copy(); ", "changed_argument"),
        ("banded_views", "item['image'] = item['image'].copy(); ", "bands_pile_up"),
        ("split_views", "", "validation_augmented"),
        ("standardised_views", "", "gamma_after_standardising"),
        ("augment_stream", "", "frozen_key"),
    ],
)
def test_check_names_mistake_in_faulty_loader(name, repair, mistake):
    source = find_cell_containing(f"def faulty_{name}").source.split("\n\n\n")[0]
    namespace = dict(load_solutions(LESSON))
    exec(source.replace("top = ", f"{repair}top = "), namespace)
    assert_mistake(name, namespace[f"faulty_{name}"], mistake)


@pytest.mark.parametrize(
    ("name", "old", "new", "mistake"),
    [
        ("PhotoSource", "set(self.names)", "self.names", "repeats_counted"),
        (
            "worker_draws",
            "(seed).spawn(worker + 1)[worker]",
            '(int(f"{seed}{worker}"))',
            "digits_joined",
        ),
        ("loader_epochs", ".shuffle()", ".shuffle(seed=0)", "seed_unused"),
        ("loader_epochs", "random_map(transform)", "random_map(transform, seed=0)", "seed_unused"),
        ("faulty_loader_epochs", "num_epochs=1", "num_epochs=epochs", "epochs_squared"),
        ("split_views", ".seed(seed)", ".seed(0)", "seed_unused"),
        ("faulty_standardised_views", "np.clip(image, 0, 1)", "image", "gamma_of_negatives"),
        (
            "standardised_views",
            "image ** rng.uniform(0.5, 2)",
            "(image * 255) ** rng.uniform(0.5, 2) / 255",
            "gamma_on_bytes",
        ),
    ],
)
def test_check_names_mistake_in_edited_cell(name, old, new, mistake):
    keyword = "class" if name[0].isupper() else "def"
    source = find_cell_containing(f"{keyword} {name}").source.split("\n\n\n")[0]
    namespace = dict(load_solutions(LESSON))
    exec(source.replace(old, new), namespace)
    assert_mistake(name.removeprefix("faulty_"), namespace[name], mistake)


@pytest.mark.slow
@pytest.mark.parametrize(("class_count", "class_size"), [(2, 1), (30, 100)])
def test_notebook_streams_custom_directory(class_count, class_size, tmp_path, monkeypatch, capsys):
    original_path = tmp_path / "loose.png"
    Image.fromarray(data.photo("cat")).resize((31, 90)).save(original_path)
    for index in range(class_count * class_size):
        (tmp_path / f"class {index % class_count}").mkdir(exist_ok=True)
        os.link(original_path, tmp_path / f"class {index % class_count}" / f"{index}.PNG")
    reads, read_photo = [], photo_folder.read_photo
    monkeypatch.setattr(
        photo_folder, "read_photo", lambda *args: reads.append(args) or read_photo(*args)
    )
    monkeypatch.setattr(
        show,
        "grid",
        lambda images, **_: list(
            map(to_rgb, images.values() if isinstance(images, dict) else images)
        ),
    )

    namespace = {}
    for cell in build_notebook(LESSON).cells:
        if cell.cell_type == "code" and not cell.id.startswith("test_"):
            exec(cell.source.replace("folder = None", f"folder = {str(tmp_path)!r}"), namespace)
    assert (
        f"{class_count * class_size:,} photos in {class_count} classes" in capsys.readouterr().out
    )
    assert 0 < len(reads) < 150


@pytest.mark.slow
def test_notebook_output_supports_lesson_text(execute_lesson):
    notebook = execute_lesson(LESSON)
    text = get_printed_text(notebook)
    assert "EXIF orientation: 6" in text
    assert "crate.jpg: image file is truncated" in text

    supplied_draws = [
        extract_numbers(rf"{worker_count} workers: handed \[(.*?)\]", notebook)
        for worker_count in (0, 2)
    ]
    assert supplied_draws[0] == supplied_draws[1] and len(set(supplied_draws[0])) == 4
    assert extract_numbers(r"2 workers: .* kept \[(.*?)\]", notebook) == get_solution(
        "predict_kept_draws"
    )

    runs = ("faulty", "seed = epoch", "stored", "yours")
    assert [extract_numbers(rf"views, {run}: (\d+)", notebook)[0] for run in runs] == [6, 15, 6, 60]
    assert "training batch 1: (8, 96, 96, 3) float32, from -" in text
    assert "validation batch 0: (3, 96, 96, 3) float32, from -" in text
