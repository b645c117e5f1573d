"""Lesson 9 against other libraries, a reported mistake and its prose."""

import re

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, special, stats
from sklearn.utils.class_weight import compute_sample_weight
from support.course import (
    assert_passes,
    assess_by_name,
    extract_numbers,
    get_printed_text,
    get_solution,
    import_peer,
)

from augcourse import data

PHOTOS = data.photo_batch(["cat", "coffee"], 64) / 255


def to_pillow_image(image):
    return Image.fromarray(np.round(image * 255).astype(np.uint8))


def apply_per_channel(function, *images):
    """Apply `function` to each channel of `images`, passed as Pillow float images."""
    stacks = [np.atleast_3d(image).astype(np.float32).transpose(2, 0, 1) for image in images]
    result = np.dstack(
        [function(*map(Image.fromarray, channels)) for channels in zip(*stacks, strict=True)]
    )
    return result if images[0].ndim == 3 else result[..., 0]


def cutmix_with_pillow(image_a, image_b, box):
    def paste(target, source):
        target = target.copy()
        target.paste(source.crop(box.tolist()), box[:2].tolist())
        return target

    ones = np.ones(image_a.shape[:2])
    fraction = apply_per_channel(paste, ones, 0 * ones).mean()
    return apply_per_channel(paste, image_a, image_b), fraction


def copy_paste_with_pillow(image, mask, donor, instance, label):
    def composite(background, foreground):
        return Image.composite(foreground, background, Image.fromarray(instance))

    classes = apply_per_channel(composite, mask, np.full(mask.shape, label))
    return apply_per_channel(composite, image, donor), classes.astype(int)


def compute_loss_with_scipy(probabilities, labels):
    return -special.xlogy(labels, probabilities).sum() / len(labels)


def sample_indices_with_scikit_learn(labels, count, rng):
    weights = compute_sample_weight("balanced", labels)
    return rng.choice(len(labels), count, p=weights / weights.sum())


def sample_indices_in_loop(labels, count, rng):
    classes = np.unique(labels)
    return [rng.choice(np.flatnonzero(labels == rng.choice(classes))) for _ in range(count)]


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("cutmix", cutmix_with_pillow),
        ("copy_paste", copy_paste_with_pillow),
        ("soft_cross_entropy", compute_loss_with_scipy),
        ("balanced_indices", sample_indices_with_scikit_learn),
        ("balanced_indices", sample_indices_in_loop),
    ],
)
def test_checks_accept_alternative_implementations(name, answer):
    assert_passes(name, answer)


def test_mixup_matches_pillow():
    image, _ = get_solution("mixup")(*PHOTOS, *np.eye(2), 0.7)
    expected = Image.blend(to_pillow_image(PHOTOS[1]), to_pillow_image(PHOTOS[0]), 0.7)
    assert np.abs(image * 255 - expected).max() <= 1.001


@pytest.mark.parametrize("box", [[5, 9, 40, 30], [-9, 50, 20, 80], [70, -20, 90, -5]])
def test_cutmix_matches_pillow(box):
    image, fraction = get_solution("cutmix")(*PHOTOS, np.array(box))
    expected_image, expected_fraction = cutmix_with_pillow(*PHOTOS, np.array(box))
    assert np.allclose(image, expected_image) and fraction == pytest.approx(expected_fraction)


def test_copy_paste_matches_pillow():
    crate = data.scene("crate")
    args = crate.image, 7 * crate.visible[7], crate.image[:, ::-1], crate.visible[2, :, ::-1], 3
    actual, expected = get_solution("copy_paste")(*args), copy_paste_with_pillow(*args)
    assert all(map(np.allclose, actual, expected, strict=True))


def test_mosaic_boxes_match_scipy_find_objects():
    crate = data.scene("crate")
    object_ids = np.arange(1, 5)[:, None]
    tiles = crate.masks[:4] * object_ids[..., None].astype(float)
    image, boxes, labels = get_solution("mosaic")(
        tiles, list(crate.edges[:4, None]), list(object_ids)
    )
    expected = [
        [x.start, y.start, x.stop, y.stop] for y, x in ndimage.find_objects(image.astype(int))
    ]
    assert boxes.tolist() == expected and labels.tolist() == [1, 2, 3, 4]


def test_balanced_indices_matches_scikit_learn_weights():
    labels = np.unique(data.scene("trees").labels, return_inverse=True)[1]
    indices = get_solution("balanced_indices")(labels, 50_000, np.random.default_rng(0))
    expected = compute_sample_weight("balanced", labels) * len(indices) / len(labels)
    assert stats.chisquare(np.bincount(indices), expected).pvalue > 1e-3


@pytest.mark.slow
def test_one_hot_and_soft_cross_entropy_match_torch():
    torch, functional = import_peer("torch"), import_peer("torch.nn.functional")

    def encode_one_hot(labels, class_count):
        return functional.one_hot(torch.tensor(labels), class_count).float().numpy()

    def compute_loss(probabilities, labels):
        logits = torch.tensor(probabilities).float().log()
        return functional.cross_entropy(logits, torch.tensor(labels).float()).item()

    assert_passes("one_hot", encode_one_hot)
    assert_passes("soft_cross_entropy", compute_loss)
    labels = data.digits()[1]
    assert np.array_equal(get_solution("one_hot")(labels, 10), encode_one_hot(labels, 10))


@pytest.mark.slow
def test_mixup_and_cutmix_match_torchvision():
    torch, v2 = import_peer("torch"), import_peer("torchvision.transforms.v2")
    batch = torch.tensor(PHOTOS).permute(0, 3, 1, 2), torch.arange(2)

    def mix_first_sample(transform):
        images, labels = transform(num_classes=2)(*batch)
        return images[0].permute(1, 2, 0).numpy(), labels[0].numpy()

    for seed in range(5):
        torch.manual_seed(seed)
        image, label = mix_first_sample(v2.MixUp)
        actual = get_solution("mixup")(*PHOTOS, *np.eye(2), label[0])
        assert np.allclose(actual[0], image, atol=1e-6) and np.allclose(actual[1], label, atol=1e-6)

        image, label = mix_first_sample(v2.CutMix)
        y, x = np.nonzero((image != PHOTOS[0]).any(axis=2))
        actual = get_solution("cutmix")(
            *PHOTOS, np.array([x.min(), y.min(), x.max() + 1, y.max() + 1])
        )
        assert np.array_equal(actual[0], image) and actual[1] == pytest.approx(label[0])


def test_cutmix_diagnoses_fraction_of_unclipped_box():
    def answer(image_a, image_b, box):
        x0, y0, x1, y1 = box
        fraction = 1 - (x1 - x0) * (y1 - y0) / (image_a.shape[0] * image_a.shape[1])
        region = slice(max(y0, 0), max(y1, 0)), slice(max(x0, 0), max(x1, 0))
        image = image_a.copy()
        image[region] = image_b[region]
        return image, fraction

    args = np.zeros((8, 8)), np.ones((8, 8)), np.array([-2, -2, 2, 2])
    assert get_solution("cutmix")(*args)[1] == 0.9375
    assert answer(*args)[1] == 0.75
    assert assess_by_name("cutmix", answer).mistake == "share_not_recomputed"
    assert assess_by_name("predict_cutmix_share", 0.75).mistake == "share_not_recomputed"


def test_soft_cross_entropy_is_minimal_at_label():
    probabilities, label = np.linspace(0.01, 0.99, 99), np.array([[0.7, 0.3]])
    losses = [
        get_solution("soft_cross_entropy")(np.array([[p, 1 - p]]), label) for p in probabilities
    ]
    assert probabilities[np.argmin(losses)] == pytest.approx(
        get_solution("predict_best_probability")
    )


@pytest.mark.slow
def test_lesson_outputs_match_prose(execute_lesson):
    notebook = execute_lesson("09_mixing")
    assert extract_numbers(r"trained model: (.*)", notebook) < extract_numbers(
        r"saying 0.1: (.*)", notebook
    )
    before, after = extract_numbers(r"scissors, before and after: (.*)", notebook)
    assert 0.6 < after / before < 0.73

    # Axes: model, comparison, minority digit or other digits, and lower or upper bound.
    bounds = re.findall(r"([+-][\d.]+) to ([+-][\d.]+)", get_printed_text(notebook))
    intervals = np.array(bounds, float).reshape(2, 3, 2, 2)
    oversampling, shifts, smote = intervals[:, :, 0].swapaxes(0, 1)
    assert (oversampling.mean(axis=1) > np.maximum(shifts, smote).mean(axis=1)).all()
    assert (shifts[:, 0] > 0).all()
    assert smote[0, 0] < 0 and smote[0, 1] < 0.01 and smote[1, 0] > 0
    other_digits = intervals[:, 0, 1]
    assert ((other_digits > -0.03) & (other_digits < 0)).all()
