"""A very small CNN, trained in NumPy so that it needs no compilation and is reproducible."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from augcourse.arrays import Array
from augcourse.data.survey.augmentation import PATCH_SIZE, Strengths, extract_patches
from augcourse.data.survey.determinism import quantise, sample_signed
from augcourse.data.survey.parts import part
from augcourse.data.survey.policy import complete

STEPS = 600
BATCH_SIZE = 32
LEARNING_RATE = 4e-3
# The kernel size equals the stride, so the convolution is one matrix product over disjoint cells.
STRIDE, FILTER_COUNT, HIDDEN_SIZE = 4, 16, 32
FEATURE_COUNT = (PATCH_SIZE // STRIDE) ** 2 * FILTER_COUNT
# Each parameter's shape, and the maximum magnitude of its uniform initialisation.
PARAMETER_SPECS = (
    ((STRIDE * STRIDE * 3, FILTER_COUNT), 0.25),
    ((FILTER_COUNT,), 0),
    ((FEATURE_COUNT, HIDDEN_SIZE), 0.15),
    ((HIDDEN_SIZE,), 0),
    ((HIDDEN_SIZE,), 0.15),
)
# The number of patches that are augmented in one call.
CHUNK_SIZE = 10 * BATCH_SIZE


@dataclass(frozen=True)
class Model:
    """A trained patch classifier: one convolution, one hidden layer and a linear output.

    Attributes:
        parameters: Five float64 arrays: the convolution's kernel and bias, the hidden layer's weights
            and bias, and the output weights.
    """

    parameters: list[Array]

    def predict(self, patches: Array) -> Array:
        """Classify patches.

        Args:
            patches: Shape (N, 16, 16, 3), uint8.

        Returns:
            Shape (N,), integer. Each patch's index into `CLASSES`.

        Raises:
            ValueError: If `patches` has another shape or dtype.
        """
        patches = np.asarray(patches)
        if patches.shape[1:] != (PATCH_SIZE, PATCH_SIZE, 3) or patches.dtype != np.uint8:
            actual = f"{patches.dtype} with shape {patches.shape}"
            raise ValueError(f"`patches` must be uint8 with shape (N, 16, 16, 3), got {actual}.")
        return (_run_forward(self.parameters, _split_into_cells(patches))[-1] > 0).astype(int)


def accuracy(model: Model, patches: Array, labels: Array) -> float:
    """Measure a model's accuracy.

    Args:
        model: A result of `train`.
        patches: Shape (N, 16, 16, 3), uint8.
        labels: Shape (N,). Each patch's true index into `CLASSES`.

    Returns:
        The fraction of patches that are classified correctly, from 0 to 1.

    Raises:
        ValueError: If `patches` has another shape or dtype.
    """
    return float(np.mean(model.predict(patches) == labels))


def train(policy: Mapping[str, float], seed: int, steps: int = STEPS) -> Model:
    """Train a model on augmented patches of the "training" split.

    The optimiser is Adam without bias correction, and its learning rate decays linearly to zero.

    Args:
        policy: The augmentations, as `complete` describes them. `{}` is no augmentation.
        seed: Determines the initial parameters and every batch. From 0 to `2**32 - 1`.
        steps: The number of updates, each on a batch of 32 patches.

    Returns:
        The trained model, which is bit-identical on every machine for the same arguments.

    Raises:
        BadPolicy: If `policy` is invalid.
    """
    rng = np.random.RandomState(seed)
    params = [quantise(limit * sample_signed(rng, *shape)) for shape, limit in PARAMETER_SPECS]
    # Moving averages of each gradient and of its square.
    means, squares = ([np.zeros_like(param) for param in params] for _ in range(2))
    for step, batch in zip(range(steps), _generate_batches(complete(policy), rng), strict=False):
        rate = LEARNING_RATE * (1 - step / steps)
        for i, gradient in enumerate(_compute_gradients(params, *batch)):
            means[i] += 0.1 * (gradient - means[i])
            squares[i] += 0.01 * (gradient * gradient - squares[i])
            params[i] = quantise(params[i] - rate * means[i] / (np.sqrt(squares[i]) + 1e-5))
    return Model(params)


def _generate_batches(
    strengths: Strengths, rng: np.random.RandomState
) -> Iterator[tuple[Array, Array]]:
    split = part("training")
    while True:
        indices = (rng.random_sample(CHUNK_SIZE) * len(split.labels)).astype(int)
        patches = extract_patches(split.image, split.points[indices], strengths, rng)
        for batch in np.arange(CHUNK_SIZE).reshape(-1, BATCH_SIZE):
            yield _split_into_cells(patches[batch]), split.labels[indices[batch]]


def _split_into_cells(patches: Array) -> Array:
    """Return a row for each STRIDE by STRIDE cell of each patch, scaled to the range -2 to 2."""
    cells = patches.reshape(-1, PATCH_SIZE // STRIDE, STRIDE, PATCH_SIZE // STRIDE, STRIDE * 3)
    return cells.swapaxes(2, 3).reshape(-1, STRIDE * STRIDE * 3) * (1 / 64) - 2


def _run_forward(params: list[Array], cells: Array) -> tuple[Array, Array, Array]:
    kernel, kernel_bias, weights, bias, output_weights = params
    features = quantise(np.maximum(cells @ kernel + kernel_bias, 0)).reshape(-1, FEATURE_COUNT)
    hidden = quantise(np.maximum(features @ weights + bias, 0))
    return features, hidden, hidden @ output_weights


def _compute_gradients(params: list[Array], cells: Array, labels: Array) -> list[Array]:
    """Differentiate the modified Huber loss, which unlike cross-entropy needs no exponential."""
    _, _, weights, _, output_weights = params
    features, hidden, logits = _run_forward(params, cells)
    signs = 2 * labels - 1
    grad_logits = quantise(-signs * np.clip(1 - signs * logits, 0, 2))
    grad_hidden = quantise(grad_logits[:, None] * output_weights) * (hidden > 0)
    grad_features = (quantise(grad_hidden @ weights.T) * (features > 0)).reshape(-1, FILTER_COUNT)
    return [
        cells.T @ grad_features,
        grad_features.sum(axis=0),
        features.T @ grad_hidden,
        grad_hidden.sum(axis=0),
        grad_logits @ hidden,
    ]
