"""Loads exercises from checks modules, each of which lists its own in `EXERCISES`."""

import difflib
import importlib.util
import traceback
from functools import cache
from pathlib import Path

from augcourse.checking.bundle import BUNDLE_SUFFIX, load_bundled_courses
from augcourse.checking.exercise import Exercise
from augcourse.course import INSTALLED_COURSE, Course
from augcourse.errors import CourseError


def load_exercises(lesson: str, course: Course = INSTALLED_COURSE) -> dict[str, Exercise]:
    """Executes a lesson's checks module, once per process.

    Args:
        lesson: The lesson's name, such as "06_boxes".
        course: The course that has the lesson.

    Returns:
        The exercises by name, in the order of `EXERCISES`.

    Raises:
        CourseError: The module is missing, raises an exception or has no `EXERCISES`.
    """
    return _load_checks_module(course.get_checks_path(lesson))


def map_lessons_to_courses(*private_courses: Course) -> dict[str, Course]:
    """Finds the course of every notebook.

    Args:
        *private_courses: Courses to search before the installed one.

    Returns:
        For each notebook's name, the first course that has it, in search order.
    """
    courses: dict[str, Course] = {}
    for course in (*private_courses, INSTALLED_COURSE):
        courses |= {name: course for name in course.list_notebooks() if name not in courses}
    return courses


def find_exercise(name: str) -> Exercise:
    """Searches the bundles in the working directory, and then the installed course.

    Args:
        name: The exercise's name.

    Returns:
        The first exercise with that name.

    Raises:
        TypeError: `name` is not a string.
        LookupError: No exercise has that name.
        CourseError: A bundle or a checks module cannot be loaded.
    """
    if not isinstance(name, str):
        raise TypeError('The exercise\'s name comes first, in quotes: check("shift", shift).')
    courses = map_lessons_to_courses(*load_bundled_courses(Path()))
    paths = [course.get_checks_path(lesson) for lesson, course in courses.items()]
    # Loading every module would take much of a check's half-second budget, so installed modules
    # whose source does not quote the name go last.
    quoted, root = f'"{name}"'.encode(), INSTALLED_COURSE.root
    paths.sort(key=lambda path: path.is_relative_to(root) and quoted not in _read_source(path))
    for path in paths:
        if name in (exercises := _load_checks_module(path)):
            return exercises[name]
    similar = difflib.get_close_matches(
        name, [key for path in paths for key in _load_checks_module(path)], n=1
    )
    advice = (
        f"Did you mean {similar[0]!r}?"
        if similar
        else f"If your instructor wrote this lesson, its {BUNDLE_SUFFIX} file belongs beside it."
    )
    raise LookupError(f"There is no exercise called {name!r}. {advice}")


@cache
def _read_source(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


@cache
def _load_checks_module(path: Path) -> dict[str, Exercise]:
    spec = importlib.util.spec_from_file_location(f"autograde_tests.{path.stem}", path)
    if not (path.is_file() and spec and spec.loader):
        raise CourseError(f"The checks module {path} is missing.")
    module = importlib.util.module_from_spec(spec)
    try:
        if path.is_relative_to(INSTALLED_COURSE.get_checks_path("").parent):
            spec.loader.exec_module(module)
        else:
            # Cached bytecode would hide a corrected letter that is saved within the same second.
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        return {exercise.name: exercise for exercise in module.EXERCISES}
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        location = "".join([f", line {f.lineno}" for f in frames if f.filename == str(path)][-1:])
        raise CourseError(f"{path}{location}: {type(error).__name__}: {error}") from error
