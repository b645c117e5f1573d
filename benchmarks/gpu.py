"""The JAX lessons on a GPU: `python benchmarks/gpu.py [LESSON...]`.

It compares the pipeline's results with the CPU's, and runs the JAX lessons with their checks.
`pipelines.py` and `checks.py` time the pipeline and the checks on whichever device JAX finds.
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nbformat
import numpy as np
from nbclient import NotebookClient
from pipelines import RECIPES, SPAWN_CONTEXT

from augcourse import data, pipeline
from augcourse.course import INSTALLED_COURSE
from augcourse.data.scale import SCALE_VARIABLE, SCALES

JAX_LESSONS = ["10", "11", "12", "13", "14", "16"]
PRINT_MEMORY_SOURCE = """\
import jax
pool_bytes = (jax.devices()[0].memory_stats() or {}).get("pool_bytes", 0)
print(f"JAX holds {pool_bytes / 2**20:,.0f} MB of the GPU's memory")"""
# The tolerance for each value, in 8-bit levels.
MAX_LEVEL_ERROR = 2
# A pixel whose centre is within rounding of the image's border may be filled on one device only.
MAX_MISMATCH_FRACTION = 1e-4


def compare_with_cpu(platform: str) -> None:
    """Assert that the pipeline gives the CPU's results on JAX's default backend, `platform`."""
    import jax
    import jax.numpy as jnp

    if jax.default_backend() != platform:
        raise SystemExit("JAX sees no GPU. The README says how to install its CUDA build.")
    print("Device:", jax.devices()[0].device_kind)
    images = data.photo_batch(size=256)
    boxes = jnp.tile(jnp.array([60.0, 80, 200, 170]), (len(images), 1, 1))
    labels = pipeline.Labels(
        boxes=boxes, masks=jnp.array(images[..., 0] // 64), points=boxes[..., :2]
    )
    for name, policy in RECIPES.items():
        results = []
        for device in (jax.devices()[0], jax.devices("cpu")[0]):
            key, batch, batch_labels = jax.device_put((jax.random.key(0), images, labels), device)
            result = pipeline.augment_labelled(key, batch, batch_labels, policy)
            results.append(jax.device_get(result))
        (actual_images, actual), (expected_images, expected) = results
        level_errors = np.abs(actual_images - expected_images) * policy.std * 255
        fractions = np.mean(level_errors > MAX_LEVEL_ERROR), np.mean(actual.masks != expected.masks)
        print(
            f"{name}: {fractions[0]:.5%} of values are over {MAX_LEVEL_ERROR}/255 from the CPU's",
            flush=True,
        )
        np.testing.assert_array_less(fractions, MAX_MISMATCH_FRACTION)
        for field in ("boxes", "points"):
            np.testing.assert_allclose(getattr(actual, field), getattr(expected, field), atol=0.01)


def run_lesson(lesson: str, scale: str, output_directory: Path | None) -> None:
    """Execute a solved lesson and print its text output. Raises if a cell or a check fails."""
    notebook = nbformat.read(INSTALLED_COURSE.get_solved_path(lesson), 4)
    start = time.perf_counter()
    notebook.cells.append(nbformat.v4.new_code_cell(PRINT_MEMORY_SOURCE))
    with tempfile.TemporaryDirectory() as directory:
        client = NotebookClient(notebook, timeout=None)
        client.execute(cwd=directory, env={**os.environ, SCALE_VARIABLE: scale})
    print(f"\n{lesson} ran in {time.perf_counter() - start:.0f} s, and printed:")
    for cell in notebook.cells:
        print(*(out.get("text", "") for out in cell.get("outputs", [])), sep="", end="", flush=True)
    if output_directory:
        output_directory.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, output_directory / f"{lesson}.ipynb")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", default=JAX_LESSONS)
    parser.add_argument("--scale", choices=SCALES, default="gpu", help="the experiments' scale")
    parser.add_argument("--output-directory", type=Path, help="where to save executed notebooks")
    parser.add_argument(
        "--rehearse", action="store_true", help="run on the CPU, to test this script"
    )
    options = parser.parse_args()
    # In a subprocess, so that this process never allocates GPU memory.
    with ProcessPoolExecutor(1, SPAWN_CONTEXT) as pool:
        pool.submit(compare_with_cpu, "cpu" if options.rehearse else "gpu").result()
    for lesson in map(INSTALLED_COURSE.resolve_lesson, options.lessons):
        run_lesson(lesson, options.scale, options.output_directory)


if __name__ == "__main__":
    main()
