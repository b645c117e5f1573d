"""Adding lessons to a class, listing them, and setting their due dates."""

import hashlib
import tempfile
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from pathlib import Path

from nbgrader.exchange.default import Exchange

from augcourse.authoring.build import build_notebooks
from augcourse.checking.bundle import BUNDLE_SUFFIX, pack_bundle
from augcourse.classroom.directory import (
    REPLACED_DIRECTORY,
    SNAPSHOTS_DIRECTORY,
    find_class_directory,
    find_class_lessons,
)
from augcourse.classroom.initialization import build_source_files, generate_assignment
from augcourse.classroom.staleness import find_stale_reason
from augcourse.classroom.store import Store
from augcourse.course import INSTALLED_COURSE, Course, resolve_lesson_list
from augcourse.errors import CourseError
from augcourse.files import write_bytes_atomic
from augcourse.grading.local_check import check_paths
from augcourse.notebooks.io import read_notebook


def add_lessons(store: Store, names: str, unreleased: bool) -> Iterator[str]:
    """Add lessons to the class, or update ones that it has. All are validated before any is added.

    Args:
        store: The class.
        names: Lesson names, numbers and ranges, such as "7-9,12".
        unreleased: Whether the instructor confirms that no student has the lessons, so that their
            exercises and points may change.

    Yields:
        A line for each action taken.

    Raises:
        CourseError: If a lesson is unknown, a private lesson fails to build or fails its own checks,
            or an update changes exercises or points that students may already have.
    """
    courses = find_class_lessons(store.class_directory, include_drafts=True)
    lessons = {lesson: courses[lesson] for lesson in resolve_lesson_list(courses, names)}
    assigned = store.list_lessons()
    for lesson, course in lessons.items():
        if course != INSTALLED_COURSE:
            build_notebooks(course)
            _require_passing_solution(course, lesson)
        if lesson in assigned and not _is_up_to_date(store, lesson, course):
            _require_same_points(store, lesson, course, unreleased)
    for lesson, course in lessons.items():
        if lesson in assigned and _is_up_to_date(store, lesson, course):
            yield f"{lesson} is in the class, and up to date."
            continue
        source = store.get_file_path("source", ".", lesson)
        new_content = course.get_solved_path(lesson).read_bytes()
        if source.exists() and (old_content := source.read_bytes()) != new_content:
            digest = hashlib.sha256(old_content).hexdigest()[:8]
            backup = Path(REPLACED_DIRECTORY, f"{lesson}-{digest}.ipynb")
            write_bytes_atomic(store.class_directory / backup, old_content)
            yield f"The previous source of {lesson} is kept as {backup}."
        if lesson in assigned and course != INSTALLED_COURSE:
            store.stamp_records(lesson)
        for path, content in _build_snapshot(lesson, course).items():
            write_bytes_atomic(path, content)
        # nbgrader writes through a database connection of its own.
        store.gradebook.db.commit()
        generate_assignment(store.directory, store.config, lesson, course)
        command = f"nbgrader release_assignment {lesson}{' --force' * _is_released(store, lesson)}"
        yield f"{'Updated' if lesson in assigned else 'Added'} {lesson}. To release it: {command}"
        if lesson in assigned and store.list_submitters(lesson):
            yield f"To update its marks: augcourse class grade {lesson}"


def set_due_dates(store: Store, names: str, date_text: str) -> Iterator[str]:
    """Set or clear the due date of lessons, and update their late penalties and feedback pages.

    Args:
        store: The class.
        names: Lesson names, numbers and ranges, such as "7-9,12".
        date_text: An ISO 8601 date and time, in local time unless it has an offset; a date alone,
            for 23:59:59 on that day; or "none".

    Yields:
        A line for each lesson, with its due date in local time.

    Raises:
        CourseError: If the date is invalid, or a lesson is not in the class.
    """
    due = None if date_text.lower() == "none" else _parse_due_date(date_text)
    for lesson in map(store.resolve_lesson, resolve_lesson_list(store.courses, names)):
        store.gradebook.find_assignment(lesson).duedate = due
        store.gradebook.db.commit()
        for student in store.list_submitters(lesson):
            if not find_stale_reason(store, lesson, student):
                store.refresh_feedback(lesson, student)
        yield f"{lesson} is due {_format_local_time(due)}." if due else f"{lesson} has no due date."


def describe_lessons(store: Store) -> Iterator[str]:
    """Yield a line for each available lesson, with its state in the class `store`."""
    courses = find_class_lessons(store.class_directory, include_drafts=True)
    assigned, width = store.list_lessons(), max(map(len, courses))
    for lesson, course in courses.items():
        notes = ["private"] if course != INSTALLED_COURSE else []
        if lesson not in assigned:
            notes.append("not in the class")
        else:
            notes.append("released" if _is_released(store, lesson) else "not released")
            if due := store.gradebook.find_assignment(lesson).duedate:
                notes.append(f"due {_format_local_time(due)}")
            if submitters := store.list_submitters(lesson):
                notes.append(f"{len(submitters):,} submitted")
            if not _is_up_to_date(store, lesson, course):
                notes.append("differs from the latest version")
        yield f"{lesson:{width}}  {', '.join(notes)}"


def _build_snapshot(lesson: str, course: Course) -> dict[Path, bytes]:
    """Build the copy of a private lesson that grading uses, so that its draft is safe to edit."""
    if course == INSTALLED_COURSE:
        return {}
    snapshot = Course(find_class_directory() / SNAPSHOTS_DIRECTORY)
    getters = (
        Course.get_source_path,
        Course.get_solved_path,
        Course.get_blank_path,
        Course.get_checks_path,
    )
    return {get(snapshot, lesson): get(course, lesson).read_bytes() for get in getters}


def _is_up_to_date(store: Store, lesson: str, course: Course) -> bool:
    expected = build_source_files(store.directory, lesson, course) | _build_snapshot(lesson, course)
    return store.get_file_path("release", ".", lesson).exists() and all(
        path.exists() and path.read_bytes() == content for path, content in expected.items()
    )


def _is_released(store: Store, lesson: str) -> bool:
    """Return whether `nbgrader release_assignment` has put the lesson in the exchange."""
    root = Exchange(config=store.config).root
    return Path(root, store.directory.course_id, "outbound", lesson).exists()


def _require_passing_solution(course: Course, lesson: str) -> None:
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, lesson + BUNDLE_SUFFIX).write_bytes(pack_bundle(course, lesson))
        (result,) = check_paths([course.get_solved_path(lesson).copy_into(directory)])
    if result.problem:
        raise CourseError(f"{lesson} was not added: {result.problem}.")
    if result.unfinished:
        name = result.unfinished[0]
        details = "\n\n".join([*result.verdicts[name].paragraphs, *result.notes])
        raise CourseError(f"{lesson} was not added: its own answer to {name} fails.\n\n{details}")


def _require_same_points(store: Store, lesson: str, course: Course, unreleased: bool) -> None:
    """Reject new exercises or points, since students with the previous notebook would lack them."""
    submission_count = store.gradebook.find_assignment(lesson).num_submissions
    distributed = submission_count or store.list_submitters(lesson) or _is_released(store, lesson)
    if unreleased and not distributed:
        return
    notebook = store.gradebook.find_notebook(lesson, lesson)
    points = {cell.name: 0.0 for cell in notebook.source_cells}
    points |= {cell.name: cell.max_score for cell in (*notebook.grade_cells, *notebook.task_cells)}
    cells = read_notebook(course.get_solved_path(lesson)).cells
    new_metadata = [cell.metadata.nbgrader for cell in cells if "nbgrader" in cell.metadata]
    if points != {metadata.grade_id: metadata.get("points", 0) for metadata in new_metadata}:
        advice = "If no student has it, add --unreleased."
        raise CourseError(
            f"This version of {lesson} has different exercises or points, so the class keeps its "
            f"current version. {'Students already have it.' if distributed else advice}"
        )


def _parse_due_date(text: str) -> datetime:
    """Return a naive UTC datetime, as nbgrader stores it."""
    iso_text = text.strip().upper().replace(" UTC", "Z")
    try:
        due = (
            datetime.fromisoformat(iso_text)
            if ":" in iso_text
            else datetime.combine(date.fromisoformat(iso_text), time(23, 59, 59))
        )
        return due.astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError) as error:
        raise CourseError(
            'WHEN must be a date with its year first, such as 2027-03-01, "2027-03-01 17:00" or '
            f'"2027-03-01 17:00+01:00", or none, got {text!r}.'
        ) from error


def _format_local_time(due: datetime) -> str:
    return due.replace(tzinfo=UTC).astimezone().strftime("%a %Y-%m-%d %H:%M %Z")
