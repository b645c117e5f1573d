"""The paths of a course's lessons and checks, in a wheel or in a checkout."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from augcourse.errors import CourseError

WELCOME = "welcome"


@dataclass(frozen=True)
class Course:
    """A directory of lessons. The `name` that its methods take is a lesson's, or `WELCOME`.

    Attributes:
        root: The directory that contains `solutions/`, `lessons/` and `autograde_tests/`.
    """

    root: Path

    def list_lessons(self) -> list[str]:
        """Return the lessons' `NN_slug` names, in teaching order."""
        # On a cluster, students cannot read solutions/.
        sources = (self.root / "solutions").glob("[0-9][0-9]_*/*.py")
        checks = (self.root / "autograde_tests").glob("[0-9][0-9]_*.py")
        names = {path.stem for path in sources if path.stem == path.parent.name}
        return sorted(names | {path.stem for path in checks})

    def resolve_lesson(self, name: str) -> str:
        """Apply `resolve_lesson_name` to this course's lessons."""
        return resolve_lesson_name(self.list_lessons(), name)

    def resolve_lessons(self, names: str) -> list[str]:
        """Apply `resolve_lesson_list` to this course's lessons."""
        return resolve_lesson_list(self.list_lessons(), names)

    def list_notebooks(self) -> list[str]:
        """Return the lessons' names, after `WELCOME` if the course has a welcome page."""
        return ([WELCOME] if self.get_checks_path(WELCOME).exists() else []) + self.list_lessons()

    def get_source_path(self, name: str) -> Path:
        """Return the path of the Jupytext source from which both notebooks are generated."""
        return self.get_solved_path(name).with_suffix(".py")

    def get_solved_path(self, name: str) -> Path:
        """Return the path of the notebook with the answers."""
        return self.root / "solutions" / get_notebook_path(name)

    def get_blank_path(self, name: str) -> Path:
        """Return the path of the notebook that learners open."""
        return self.root / "lessons" / get_notebook_path(name)

    def get_checks_path(self, name: str) -> Path:
        """Return the path of the checks module."""
        return self.root / "autograde_tests" / f"{name}.py"


def resolve_lesson_name(lessons: Collection[str], name: str) -> str:
    """Find the lesson that a user's name or number refers to.

    Args:
        lessons: The `NN_slug` names to choose from.
        name: A full name in any letter case, or a number.

    Returns:
        One of `lessons`.

    Raises:
        CourseError: No lesson matches, or several do.
    """
    name = name.strip("/").lower()
    matches = [x for x in lessons if name == x.lower() or name.zfill(2) == x[:2]]
    if len(matches) > 1:
        raise CourseError(f"{name} could be {' or '.join(matches)}. Give the whole name.")
    if not matches:
        raise CourseError(f"There is no lesson {name!r}. There are {', '.join(lessons)}.")
    return matches[0]


def resolve_lesson_list(lessons: Collection[str], names: str) -> list[str]:
    """Find the lessons that a list such as "1-3,6" refers to.

    Args:
        lessons: The `NN_slug` names to choose from.
        names: Names, numbers and inclusive ranges, separated by commas or spaces.

    Returns:
        The selected lessons, in teaching order.

    Raises:
        CourseError: An item matches no lesson, or several.
    """
    selected = set()
    for name in re.split(r"[,\s]+", names.strip(", ")):
        if bounds := re.fullmatch(r"(\d+)-(\d+)", name):
            first, last = sorted(resolve_lesson_name(lessons, bound) for bound in bounds.groups())
            selected |= {lesson for lesson in lessons if first <= lesson <= last}
        else:
            selected.add(resolve_lesson_name(lessons, name))
    return sorted(selected)


def get_notebook_path(name: str) -> Path:
    """Return the path of the notebook `name`, relative to any directory of lessons."""
    return Path(f"{name}.ipynb") if name == WELCOME else Path(name, f"{name}.ipynb")


PACKAGE_DIRECTORY = Path(__file__).parent
_WHEEL_ROOT = PACKAGE_DIRECTORY / "_course"
INSTALLED_COURSE = Course(_WHEEL_ROOT if _WHEEL_ROOT.is_dir() else PACKAGE_DIRECTORY.parents[1])
