"""Write `format_N.tar.xz`: a user's files, as the release on the import path stores them.

Run it once for each release that changes a stored format, and never edit an archive:

    git worktree add /tmp/release COMMIT
    PYTHONPATH=/tmp/release/src python tests/stored/write_archive.py

The archive holds `learner/`, with every lesson answered; `class/`, graded and then marked manually;
and `gradebook.json`, that class's marks as nbgrader read them at the time.
"""

import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbgrader.api import Gradebook

BOXES, CAPSTONE, PRIVATE = "06_boxes", "16_capstone", "17_posters"
WRONG_ROTATION = """\
def rotate90_with_boxes(image, boxes):
    last = image.shape[0] - 1
    x0, y0, x1, y1 = boxes.T
    return np.rot90(image), np.stack([y0, last - x1, y1, last - x0], axis=1)"""
WRONG_THRESHOLD = "def threshold(image, level):\n    return 1.0 * (image > level)"


def read_gradebook(class_directory):
    """Every score and comment, by "student/lesson"."""
    with Gradebook(f"sqlite:///{class_directory / 'gradebook.db'}", "class") as gradebook:
        return {
            f"{student.id}/{notebook.name}": {
                "total": notebook.score,
                "timestamp": str(submission.timestamp),
                "due": str(submission.duedate),
                "student": [student.first_name, student.last_name, student.email],
                "grades": {
                    grade.name: [grade.auto_score, grade.manual_score, grade.extra_credit]
                    for grade in notebook.grades
                },
                "comments": {
                    c.name: c.manual_comment for c in notebook.comments if c.manual_comment
                },
            }
            for student in gradebook.students
            for submission in student.submissions
            for notebook in submission.notebooks
        }


def run_command(directory, *arguments):
    subprocess.run([sys.executable, "-m", "augcourse", *arguments], cwd=directory, check=True)


def fill_answers(blank_path, solved_path, **overrides):
    notebook = nbformat.read(blank_path, 4)
    solved = {cell.id: cell.source for cell in nbformat.read(solved_path, 4).cells}
    for cell in notebook.cells:
        cell.source = overrides.get(cell.id, re.sub(r" *### \w+ SOLUTION\n?", "", solved[cell.id]))
    return notebook


def write_learner_directory(root, course):
    run_command(root, "start", "learner", "--copy-only")
    for lesson in course.list_lessons():
        path = root / "learner" / lesson / f"{lesson}.ipynb"
        notebook = fill_answers(path, course.get_solved_path(lesson))
        if lesson == BOXES:
            # One notebook has saved outputs. The demonstrations' pictures would take megabytes.
            NotebookClient(notebook, skip_cells_with_tag="demo").execute()
        nbformat.write(notebook, path)


def submit_notebook(class_directory, student, lesson, **overrides):
    name = Path(lesson, f"{lesson}.ipynb")
    path = class_directory / "submitted" / student / name
    shutil.copytree(class_directory / "release" / lesson, path.parent)
    nbformat.write(fill_answers(path, class_directory / "source" / name, **overrides), path)
    path.with_name("timestamp.txt").write_text("2027-01-04 12:00:00.000000 UTC")
    return path


def add_format_2_features(root, course):
    """A roster, a due date, a written answer and the private lesson from the manual."""
    directory = root / "class"
    guide = (course.root / "docs/writing-a-lesson.md").read_text(encoding="utf-8")
    paths = [f"solutions/{PRIVATE}/{PRIVATE}.py", f"autograde_tests/{PRIVATE}.py"]
    for path, text in zip(
        paths, re.findall(r"```python\n(.*?)```", guide, re.DOTALL), strict=False
    ):
        (directory / "private" / path).parent.mkdir(parents=True)
        (directory / "private" / path).write_text(text, encoding="utf-8")
    run_command(directory, "class", "add", PRIVATE)
    run_command(directory, "class", "due", "6", "2027-01-03 17:00+00:00")
    students = ("right", "wrong", "blank", "unreadable", "absent")
    rows = [f"{name},Simulated,{name.title()},{name}@example.edu" for name in students]
    (directory / "roster.csv").write_text("\n".join(["Username,First name,Last name,Email", *rows]))
    run_command(directory, "class", "roster", "roster.csv")
    submit_notebook(directory, "right", CAPSTONE)
    submit_notebook(directory, "wrong", PRIVATE, threshold=WRONG_THRESHOLD)
    answered = submit_notebook(directory, "right", PRIVATE)
    shutil.copytree(answered.parent, root / "learner" / PRIVATE)


def enter_manual_marks(class_directory, has_capstone):
    with Gradebook(f"sqlite:///{class_directory / 'gradebook.db'}", "class") as gradebook:

        def mark(student, lesson, grade_name, comment_name, score, comment):
            grade = gradebook.find_grade(grade_name, lesson, lesson, student)
            grade.manual_score, grade.needs_manual_grade = score, False
            gradebook.find_comment(comment_name, lesson, lesson, student).manual_comment = comment

        name = "rotate90_with_boxes"
        mark("wrong", BOXES, f"test_{name}", name, 0.5, "Half right: W − 1 − x, not H − 1 − x.")
        mark("unreadable", BOXES, "test_to_edges", "to_edges", 1, "Marked from the web page.")
        gradebook.find_grade("test_quiz_boxes", BOXES, BOXES, "right").extra_credit = 1.5
        if has_capstone:
            mark("right", CAPSTONE, "defend_policy", "defend_policy", 6, "Give the interval.")
            mark("wrong", PRIVATE, "test_threshold", "threshold", 0.25, "Use >=.")
        gradebook.db.commit()


def write_class_directory(root, course, stored_format):
    directory = root / "class"
    run_command(root, "class", "init", "class", *["--lessons", "6,16"] * (stored_format >= 2))
    submit_notebook(directory, "right", BOXES)
    submit_notebook(directory, "wrong", BOXES, rotate90_with_boxes=WRONG_ROTATION)
    shutil.copy(course.get_blank_path(BOXES), submit_notebook(directory, "blank", BOXES))
    submit_notebook(directory, "unreadable", BOXES).write_text("<!DOCTYPE html>")
    if stored_format >= 2:
        add_format_2_features(root, course)
    run_command(directory, "class", "grade")
    enter_manual_marks(directory, has_capstone=stored_format >= 2)
    run_command(directory, "class", "grade")
    if stored_format >= 2:
        run_command(directory, "class", "export", "marks.csv")
    (root / "gradebook.json").write_text(json.dumps(read_gradebook(directory), indent=1))


def main():
    from augcourse.classroom.record import FORMAT
    from augcourse.course import INSTALLED_COURSE

    archive_path = Path(__file__).with_name(f"format_{FORMAT}.tar.xz")
    with tempfile.TemporaryDirectory() as temporary, tarfile.open(archive_path, "x:xz") as archive:
        root = Path(temporary)
        write_learner_directory(root, INSTALLED_COURSE)
        write_class_directory(root, INSTALLED_COURSE, FORMAT)
        # Bytecode holds this machine's paths.
        archive.add(root, ".", filter=lambda entry: None if "__pycache__" in entry.name else entry)


if __name__ == "__main__":
    main()
