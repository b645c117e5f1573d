"""The `.checks` file that distributes a private lesson's checks to students, beside its notebook.

It is a zip of a course without the solutions. Class grading never opens a student's copy.
"""

import io
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from augcourse.archives import DamagedArchiveError, open_zip
from augcourse.course import Course
from augcourse.errors import CourseError
from augcourse.files import write_bytes_atomic
from augcourse.limits import MAX_FILES

BUNDLE_SUFFIX = ".checks"


def pack_bundle(course: Course, lesson: str) -> bytes:
    """Zips a lesson's checks module and blank notebook.

    Args:
        course: The course that has the lesson.
        lesson: The lesson's name, such as "50_posters".

    Returns:
        The zip file's bytes, which are the same for the same file contents.
    """
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in (course.get_checks_path(lesson), course.get_blank_path(lesson)):
            entry = zipfile.ZipInfo(path.relative_to(course.root).as_posix())
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def load_bundled_courses(directory: Path) -> list[Course]:
    """Extracts each bundle in a directory, once per process.

    Args:
        directory: The directory to search, not recursively.

    Returns:
        One course for each bundle, in order of file name.

    Raises:
        CourseError: A bundle is not a valid zip file, has an unsafe entry, or has over
            `MAX_FILES` entries.
    """
    # Hidden files are skipped, because macOS stores a file's metadata beside it as `._NAME`.
    paths = sorted(directory.resolve().glob(f"[!.]*{BUNDLE_SUFFIX}"))
    return [Course(Path(_extract_bundle(path).name)) for path in paths]


@cache
def _extract_bundle(path: Path) -> tempfile.TemporaryDirectory[str]:
    """The cache holds the reference that keeps the temporary directory from being deleted."""
    directory = tempfile.TemporaryDirectory()
    try:
        with open_zip(path, max_files=MAX_FILES) as archive:
            for entry in archive:
                if entry.unsafe_reason:
                    raise DamagedArchiveError(entry.unsafe_reason)
                write_bytes_atomic(Path(directory.name, *entry.parts), entry.read())
    except DamagedArchiveError as error:
        raise CourseError(f"{path.name} is corrupt. Get the lesson's directory again.") from error
    return directory
