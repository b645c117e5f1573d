"""`augcourse class init`: a standard nbgrader course directory with the chosen lessons."""

import logging
import os
import re
import shutil
import sysconfig
import tempfile
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from augcourse.authoring.release import PREPROCESSORS
from augcourse.checking.bundle import BUNDLE_SUFFIX, pack_bundle
from augcourse.classroom.seed import load_or_create_seed
from augcourse.course import INSTALLED_COURSE, Course
from augcourse.errors import CourseError
from augcourse.files import write_bytes_atomic

CONFIG_TEMPLATE = '''\
"""nbgrader's settings for this class. Yours to edit."""

from pathlib import Path

from augcourse.classroom.config import configure

c = get_config()  # noqa: F821
here = Path(__file__).resolve().parent

# Sets the course root and how answers are blanked, and has augcourse grade its own lessons.
configure(c, here)

c.CourseDirectory.course_id = "{course_id}"

# To serve students on other accounts, this must be outside the class directory, with mode 1777.
c.Exchange.root = {exchange}

# Seconds for one cell of any other assignment that you add, which nbgrader grades.
c.Execute.timeout = 120
'''


def create_class(
    directory: Path, lessons: Sequence[str] = (), exchange: Path | None = None
) -> list[str]:
    """Create a class directory. It is staged first, so a failed lesson leaves no partial class.

    Args:
        directory: The directory to create, with mode 0700. Its name gives the course id.
        lessons: The full names of installed lessons. Empty means all of them.
        exchange: nbgrader's exchange, outside `directory`. None puts a private one inside it.

    Returns:
        The names of the class's assignments.

    Raises:
        CourseError: If `directory` exists and is not an empty directory, or if `exchange` is inside
            it or already serves this course id.
    """
    directory, lessons = directory.resolve(), list(lessons or INSTALLED_COURSE.list_lessons())
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise CourseError(f"{directory} exists and is not an empty directory. Nothing was changed.")
    course_id = re.sub(r"[^A-Za-z0-9_-]+", "-", directory.name).strip("-") or "augcourse"
    if exchange:
        _reserve_exchange(exchange := exchange.resolve(), course_id, directory)
    directory.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        staging = Path(temporary)
        exchange_source = repr(str(exchange)) if exchange else 'str(here / "exchange")'
        config_text = CONFIG_TEMPLATE.format(course_id=course_id, exchange=exchange_source)
        (staging / "nbgrader_config.py").write_text(config_text, encoding="utf-8")
        load_or_create_seed(staging)
        if not exchange:
            (staging / "exchange").mkdir()
        # nbgrader runs `alembic` to stamp a new gradebook, and this environment may not be activated.
        if not shutil.which("alembic"):
            search_path = [*os.get_exec_path(), sysconfig.get_path("scripts")]
            os.environ["PATH"] = os.pathsep.join(search_path)
        layout = CourseDirectory(root=temporary, course_id=course_id)
        for lesson in lessons:
            generate_assignment(layout, Config(), lesson, INSTALLED_COURSE)
        # Only the instructor may read solutions and marks. `copytree` also copies the staging
        # directory's mode, 0700.
        directory.mkdir(mode=0o700, exist_ok=True)
        shutil.copytree(staging, directory, dirs_exist_ok=True)
    return lessons


def generate_assignment(
    layout: CourseDirectory, config: Config, lesson: str, course: Course
) -> None:
    """Write a lesson to `source/`, and generate its release version and gradebook entry.

    Args:
        layout: The class's directory layout. Its `assignment_id` is set to `lesson`.
        config: nbgrader's configuration, which is not modified.
        lesson: The lesson's name.
        course: The course that provides the lesson.
    """
    for path, content in build_source_files(layout, lesson, course).items():
        write_bytes_atomic(path, content)
    config = deepcopy(config)
    config.GenerateAssignment.update(preprocessors=PREPROCESSORS, force=True)
    layout.assignment_id = lesson
    GenerateAssignment(coursedir=layout, config=config, log=logging.getLogger(__name__)).start()


def build_source_files(layout: CourseDirectory, lesson: str, course: Course) -> dict[Path, bytes]:
    """Build a lesson's files for `source/`, without writing them.

    Args:
        layout: The class's directory layout.
        lesson: The lesson's name.
        course: The course that provides the lesson.

    Returns:
        Content by path: the solved notebook and then, for a private lesson, its checks bundle.
    """
    path = Path(layout.format_path(layout.source_directory, ".", lesson), f"{lesson}.ipynb")
    files = {path: course.get_solved_path(lesson).read_bytes()}
    if course != INSTALLED_COURSE:
        files[path.with_suffix(BUNDLE_SUFFIX)] = pack_bundle(course, lesson)
    return files


def _reserve_exchange(exchange: Path, course_id: str, class_directory: Path) -> None:
    """Create the class's subdirectory of the exchange before a student can."""
    if exchange.is_relative_to(class_directory):
        raise CourseError(
            "--exchange must be outside the class directory, which students cannot enter, "
            f"got {exchange}."
        )
    subdirectory = exchange / course_id
    if subdirectory.exists() and any(subdirectory.iterdir()):
        raise CourseError(f"{exchange} already serves a class named {course_id}. Use another name.")
    if not exchange.exists():
        exchange.mkdir(parents=True)
        # With the sticky bit, nobody can rename another account's directory.
        exchange.chmod(0o1777)
    subdirectory.mkdir(exist_ok=True)
    subdirectory.chmod(0o755)
