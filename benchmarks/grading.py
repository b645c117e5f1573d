"""Time `augcourse class grade` against nbgrader, on one simulated class.

    python benchmarks/grading.py [LESSON ...] [--students 40] [--sample N] [--baselines NAME ...]

Every contender starts from its own copy of a class directory that has never been graded. The
baselines' copies do not load augcourse's settings, so they run nbgrader's unmodified converter.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil
from nbgrader.api import Gradebook

from augcourse.classroom.demo import create_demo
from augcourse.course import INSTALLED_COURSE

STOCK_CONFIG = 'c.CourseDirectory.course_id = "class"\nc.Execute.timeout = 120\n'
# The number of concurrent processes, and their options.
BASELINES = {
    "stock": (1, []),
    "two": (2, []),
    "two-no-demos": (2, ["--Execute.skip_cells_with_tag=demo"]),
}


def time_command(directories: Sequence[Path], *command: str) -> tuple[float, float]:
    """Run `python -m command` concurrently in each directory.

    Returns the elapsed seconds, and the peak resident MB of the first process and its children.
    """
    start, peak_bytes = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        processes = [
            psutil.Popen([sys.executable, "-m", *command], cwd=directory, stdout=log, stderr=log)
            for directory in directories
        ]
        while any(process.poll() is None for process in processes):
            with suppress(psutil.Error):
                process_tree = [processes[0], *processes[0].children()]
                peak_bytes = max(
                    peak_bytes, sum(process.memory_info().rss for process in process_tree)
                )
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                running = (process for process in processes if process.poll() is None)
                next(running, processes[0]).wait(1)
        if any(process.poll() for process in processes):
            log.seek(0)
            raise RuntimeError(log.read())
    return time.perf_counter() - start, peak_bytes / 1e6


def read_passes(directories: Sequence[Path], lesson: str) -> dict[tuple[str, str], bool]:
    """Compare passes, since nbgrader gives a quiz no partial credit."""
    passes = {}
    for directory in directories:
        with Gradebook(f"sqlite:///{directory / 'gradebook.db'}", "class") as gradebook:
            for notebook in gradebook.notebook_submissions(lesson, lesson):
                for grade in notebook.grades:
                    passes[notebook.student.id, grade.name] = grade.auto_score == grade.max_score
    return passes


def copy_for_stock(original: Path, target: Path, students: Sequence[Path]) -> Path:
    shutil.copytree(original, target, ignore=shutil.ignore_patterns("submitted"))
    (target / "nbgrader_config.py").write_text(STOCK_CONFIG, encoding="utf-8")
    for student in students:
        shutil.copytree(student, target / "submitted" / student.name)
    return target


def benchmark_lesson(root: Path, original: Path, lesson: str, args: argparse.Namespace) -> None:
    ours = Path(shutil.copytree(original, root / "ours"))
    seconds, megabytes = time_command([ours], "augcourse", "class", "grade", lesson)
    unchanged_seconds, _ = time_command([ours], "augcourse", "class", "grade", lesson)
    print(
        f"{lesson}: {seconds:.1f} s, {megabytes:.0f} MB outside the sandbox; "
        f"with nothing changed, {unchanged_seconds:.1f} s",
        flush=True,
    )
    students = sorted((original / "submitted").iterdir())
    # The first three simulated students are all right, all wrong and all blank.
    sample = students[-args.sample :] if args.sample else students
    for name in args.baselines:
        process_count, options = BASELINES[name]
        directories = [
            copy_for_stock(original, root / f"{name}-{index}", sample[index::process_count])
            for index in range(process_count)
        ]
        command = ("nbgrader", "autograde", lesson, *options)
        elapsed, _ = time_command(directories, *command)
        # A second run skips every submission, which leaves the start-up time.
        startup = time_command(directories, *command)[0] if args.sample else 0
        total = startup + (elapsed - startup) * len(students) / len(sample)
        agrees = read_passes(directories, lesson).items() <= read_passes([ours], lesson).items()
        basis = f", scaled from {len(sample)} submissions" if args.sample else ""
        print(
            f"  {name}: {total:.0f} s{basis}, {total / seconds:.1f}x; same passes: {agrees}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", help="default: all")
    parser.add_argument("--students", type=int, default=40)
    parser.add_argument("--sample", type=int, help="run baselines on this many, and scale up")
    parser.add_argument("--baselines", nargs="*", choices=BASELINES, default=list(BASELINES))
    args = parser.parse_args()
    lessons = [
        *map(INSTALLED_COURSE.resolve_lesson, args.lessons or INSTALLED_COURSE.list_lessons())
    ]
    with tempfile.TemporaryDirectory() as directory:
        create_demo(original := Path(directory, "class"), args.students, lessons)
        for lesson in lessons:
            with tempfile.TemporaryDirectory() as root:
                benchmark_lesson(Path(root), original, lesson, args)


if __name__ == "__main__":
    main()
