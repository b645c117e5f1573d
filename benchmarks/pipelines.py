"""Throughput of `augcourse.pipeline` and other libraries: `python benchmarks/pipelines.py`.

Each contender runs in processes of its own. JAX uses every core from one process. Albumentations,
and torchvision on a CPU, get a process for each core, as in a data loader, and their timings exclude
transferring batches between processes.
"""

import argparse
import importlib.util
import json
import multiprocessing
import os
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import product
from threading import Barrier
from typing import Any

import contenders
import psutil

from augcourse import data
from augcourse.data.loaders import OPAQUE_PHOTOS
from augcourse.pipeline import HEAVY, LIGHT

RECIPES = {"light": LIGHT, "heavy": HEAVY}
MODULE_BY_CONTENDER = {
    "augcourse": "jax",
    "augcourse_fresh": "jax",
    "bandwidth": "jax",
    "pix": "dm_pix",
    "albumentations": "albumentations",
    "torchvision": "torchvision",
    "kornia": "kornia",
}
PEERS = ("pix", "albumentations", "torchvision", "kornia")
ROUND_COUNT = 3
SPAWN_CONTEXT = multiprocessing.get_context("spawn")

Row = dict[str, Any]


def has_gpu() -> bool:
    import jax

    return jax.default_backend() == "gpu"


def run_worker(row: Row, seconds: float, barrier: Barrier) -> tuple[list[float], float, float]:
    """Return one process's images per second in each round, first-batch seconds and peak MB."""
    # The ratio of input side to output side is 256:224.
    names = [OPAQUE_PHOTOS[index % len(OPAQUE_PHOTOS)] for index in range(row["batch"])]
    images = data.photo_batch(names, round(row["size"] * 256 / 224))
    policy = replace(RECIPES[row["recipe"]], size=row["size"])
    try:
        build_job = getattr(contenders, f"build_{row['contender']}_job")
        job = build_job(policy, images, row["device"] == "gpu")
        baseline_bytes, start = psutil.Process().memory_info().rss, time.perf_counter()
        job()
        first_batch_seconds = time.perf_counter() - start
        # The second call is the first with a buffer to reuse, and so compiles again.
        job()
    except BaseException:
        barrier.abort()
        raise
    rates = []
    for _ in range(ROUND_COUNT):
        barrier.wait()
        start, batch_count = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < seconds:
            job()
            batch_count += 1
        rates.append(batch_count * row["batch"] / elapsed)
    return rates, first_batch_seconds, get_peak_megabytes(row, baseline_bytes)


def get_peak_megabytes(row: Row, baseline_bytes: int) -> float:
    """On a CPU, exclude `baseline_bytes`, the resident size with libraries and input loaded."""
    if row["device"] == "cpu":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024 - baseline_bytes / 2**20
    if "torch" in sys.modules:
        return sys.modules["torch"].cuda.max_memory_allocated() / 2**20
    return sys.modules["jax"].devices()[0].memory_stats()["peak_bytes_in_use"] / 2**20


def measure_contender(row: Row, seconds: float) -> Row:
    per_core = row["contender"] in ("albumentations", "torchvision") and row["device"] == "cpu"
    process_count = len(os.sched_getaffinity(0)) if per_core else 1
    with (
        SPAWN_CONTEXT.Manager() as manager,
        ProcessPoolExecutor(process_count, SPAWN_CONTEXT) as pool,
    ):
        barrier = manager.Barrier(process_count)
        futures = [pool.submit(run_worker, row, seconds, barrier) for _ in range(process_count)]
        rates, first_batch_times, peaks = zip(*(future.result() for future in futures), strict=True)
    return row | {
        "images_per_second": round(statistics.median(map(sum, zip(*rates, strict=True))), 1),
        "first_batch_seconds": round(max(first_batch_times), 3),
        "peak_megabytes": round(sum(peaks)),
    }


def print_results(rows: list[Row]) -> None:
    """Print one configuration's rows, with each throughput relative to the fastest peer's."""
    best = max((row["images_per_second"] for row in rows if row["contender"] in PEERS), default=0)
    print("\n{recipe}, {size} pixels, batch {batch}".format(**rows[0]))
    for row in rows:
        ratio = f"{row['images_per_second'] / best:6.2f}x" if best else ""
        line = "  {contender:16}{device} {images_per_second:10,.0f} per second {0}"
        line += "   first batch {first_batch_seconds:5.2f} s {peak_megabytes:7,} MB"
        print(line.format(ratio, **row), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--sizes", nargs="+", type=int, default=[32, 224, 512])
    parser.add_argument("--batches", nargs="+", type=int, default=[8, 64])
    parser.add_argument("--contenders", nargs="+", choices=MODULE_BY_CONTENDER)
    parser.add_argument("--seconds", type=float, default=0.7, help="the duration of each round")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    options = parser.parse_args()

    # Queried in a subprocess, so that this process never allocates GPU memory.
    with ProcessPoolExecutor(1, SPAWN_CONTEXT) as pool:
        gpu = pool.submit(has_gpu).result()
    names = options.contenders or [
        name
        for name, module in MODULE_BY_CONTENDER.items()
        if importlib.util.find_spec(module) and (gpu or name != "kornia")
    ]
    rows = []
    for recipe, size, batch in product(options.recipes, options.sizes, options.batches):
        results = []
        for name in names:
            device = "gpu" if gpu and name != "albumentations" else "cpu"
            row = {"recipe": recipe, "size": size, "batch": batch}
            results.append(
                measure_contender(row | {"contender": name, "device": device}, options.seconds)
            )
        rows += results
        if not options.json:
            print_results(results)
    if options.json:
        print(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
