"""Selecting the exercises to teach again, and rendering `report.html`."""

import json
import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from augcourse.classroom.demo import NOTICE_FILE
from augcourse.classroom.directory import find_class_directory
from augcourse.classroom.pages import Picture, find_picture, render_template
from augcourse.classroom.store import Store, open_store
from augcourse.files import write_bytes_atomic
from augcourse.report.stats import ExerciseStats
from augcourse.report.summary import LessonSummary, summarize_lesson
from augcourse.text import replace_surrogates

logger = logging.getLogger(__name__)

MAX_TOPICS = 3
MAX_RECURRING_MISTAKES = 3
# A mistake that raises an exception never has a picture, so searching every notebook is futile.
MAX_NOTEBOOKS_SEARCHED = 3

# An exercise to teach again, with a student's picture of its most frequent named mistake, if any.
type Topic = tuple[LessonSummary, ExerciseStats, Picture | None]


def write_report(lesson_names: Sequence[str]) -> Path:
    """Writes the report for the class in the working directory.

    Args:
        lesson_names: The names or numbers of the lessons to cover. If empty, all are covered.

    Returns:
        The path of `report.html` in the class directory.

    Raises:
        CourseError: If the class cannot be opened, or does not have one of the lessons.
    """
    directory = find_class_directory()
    # The gradebook stores naive UTC datetimes.
    now = datetime.now(UTC).replace(tzinfo=None)
    with open_store() as store:
        names = sorted({store.resolve_lesson(n) for n in lesson_names}) or store.list_lessons()
        students = _load_student_names(store)
        summaries = {name: summarize_lesson(store, name, sorted(students), now) for name in names}
        lessons = [lesson for lesson in summaries.values() if lesson]
        recurring = [(lesson, m) for lesson in lessons for m in lesson.recurring_mistakes]
        recurring.sort(key=lambda pair: -pair[1].student_count)
        html = render_template(
            "report/report.html.j2",
            course=store.directory.course_id,
            now=now,
            is_simulated=(directory / NOTICE_FILE).exists(),
            student_names=students,
            lessons=lessons,
            upcoming=[name for name, lesson in summaries.items() if not lesson],
            topics=_select_topics(store, lessons),
            recurring=recurring[:MAX_RECURRING_MISTAKES],
            misplaced=[p.relative_to(store.directory.root) for p in store.find_misplaced_paths()],
        )
    write_bytes_atomic(path := directory / "report.html", replace_surrogates(html).encode())
    return path


def _load_student_names(store: Store) -> dict[str, str]:
    """Returns each student's full name, which may be empty, by id."""
    excluded_ids = store.directory.student_id_exclude.split(",")
    return {
        student.id: " ".join(filter(None, (student.first_name, student.last_name)))
        for student in store.gradebook.students
        if student.id not in excluded_ids
    }


def _select_topics(store: Store, lessons: Sequence[LessonSummary]) -> list[Topic]:
    """Selects the exercises that lost the most marks."""
    candidates = [
        (lesson, stats)
        for lesson in lessons
        for stats in lesson.exercises
        if stats.marks_lost and not stats.is_skipped
    ]
    candidates.sort(key=lambda pair: -pair[1].marks_lost)
    return [
        (lesson, stats, _find_example_picture(store, lesson.name, stats))
        for lesson, stats in candidates[:MAX_TOPICS]
    ]


def _find_example_picture(store: Store, lesson: str, stats: ExerciseStats) -> Picture | None:
    student_ids = stats.ranked_mistakes[0][1] if stats.students_by_mistake else []
    for student_id in student_ids[:MAX_NOTEBOOKS_SEARCHED]:
        path = store.get_file_path("autograded", student_id, lesson)
        try:
            if picture := find_picture(json.loads(path.read_bytes()), stats.name):
                return picture
        except OSError, ValueError, KeyError:
            # The notebook may have been removed, or rewritten by nbgrader, since it was graded.
            logger.debug("Could not read a picture from %s", path, exc_info=True)
    return None
