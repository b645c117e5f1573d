"""Time each command once, from start to exit, for classes of several sizes.

python benchmarks/commands.py [STUDENTS ...]
"""

import shutil
import sys
import tempfile
from pathlib import Path

from grading import time_command

from augcourse.course import INSTALLED_COURSE, get_notebook_path

LESSON = "06_boxes"


def report_command(directory: Path, *args: str) -> None:
    seconds, _ = time_command([directory], "augcourse", *args)
    print(f"{seconds:6.1f} s  augcourse {' '.join(args)}", flush=True)


def time_learner_commands(root: Path) -> None:
    report_command(root, "start", "--copy-only")
    shutil.copyfile(
        INSTALLED_COURSE.get_solved_path(LESSON), root / "my-lessons" / get_notebook_path(LESSON)
    )
    report_command(root, "check", f"my-lessons/{LESSON}")
    report_command(root, "class", "init", "first", "--lessons", "1")
    report_command(root / "first", "class", "add", "2")
    report_command(root / "first", "class", "due", "2", "2030-01-01")
    report_command(root / "first", "class", "lessons")
    report_command(root, "class", "init", "all-lessons")


def time_instructor_commands(root: Path, student_count: int) -> None:
    print(f"{student_count} students")
    report_command(
        root, "class", "demo", "demo", "--lesson", LESSON, "--students", str(student_count)
    )
    student_ids = sorted(path.name for path in (root / "demo/submitted").iterdir())
    (root / "roster.csv").write_text("\n".join(["Login", *student_ids]), encoding="utf-8")
    shutil.make_archive(str(root / "download"), "zip", root / "demo/submitted")
    shutil.rmtree(root / "demo/submitted")
    for args in (
        ("roster", "../roster.csv"),
        ("import", LESSON, "../download.zip"),
        ("grade",),
        ("report",),
        ("export", "marks.xlsx"),
    ):
        report_command(root / "demo", "class", *args)


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        time_learner_commands(Path(directory))
    for student_count in map(int, sys.argv[1:] or (40, 1000)):
        with tempfile.TemporaryDirectory() as directory:
            time_instructor_commands(Path(directory), student_count)


if __name__ == "__main__":
    main()
