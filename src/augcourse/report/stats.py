"""Class statistics for one lesson. A missing mark never counts as a zero or a failure."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

from augcourse.checking.exercise import Exercise
from augcourse.checking.verdict import Status
from augcourse.classroom.marks import Marks
from augcourse.classroom.record import ExerciseEntry, Record
from augcourse.notebooks.outline import Outline

MAX_HISTOGRAM_BINS = 26


@dataclass(frozen=True)
class Submission:
    """A submission that is in the gradebook.

    Attributes:
        student_id: Who submitted it.
        marks: Its current marks.
        record: Its grading record, or None if there is none, as when its files were removed.
    """

    student_id: str
    marks: Marks
    record: Record | None


@dataclass(frozen=True)
class NamedMistake:
    """A recognised mistake in one exercise.

    Attributes:
        name: The mistake's name, or for a quiz the question's number and the choice's letter.
        advice: The explanation that students are given.
        question: The text of the question, for a quiz.
        choice: The text of the wrong choice, for a quiz.
    """

    name: str
    advice: str
    question: str = ""
    choice: str = ""


@dataclass
class ExerciseStats:
    """The class's results on one automatically checked exercise.

    A wrong answer is counted in `students_by_mistake`, `dependent_count` or `unnamed_count`.

    Attributes:
        name: The exercise's name.
        section: The heading above it.
        dependencies: The exercises whose answers it builds on.
        passed_count: Answers with full marks.
        wrong_count: Other graded answers that were attempted.
        blank_count: Answers that were not attempted and scored 0.
        not_graded_count: Answers with no mark, including those in submissions awaiting grading.
        dependent_count: Wrong answers with no named mistake, and with a dependency that failed.
        unnamed_count: The other wrong answers with no named mistake.
        marks_lost: The total marks lost, except by the answers in `dependent_count`.
        students_by_mistake: The ids of the students who made each named mistake.
    """

    name: str
    section: str
    dependencies: Sequence[str]
    passed_count: int = 0
    wrong_count: int = 0
    blank_count: int = 0
    not_graded_count: int = 0
    dependent_count: int = 0
    unnamed_count: int = 0
    marks_lost: float = 0
    students_by_mistake: dict[NamedMistake, list[str]] = field(default_factory=dict)

    @property
    def graded_count(self) -> int:
        """The number of answers that have a mark."""
        return self.passed_count + self.wrong_count + self.blank_count

    @property
    def is_skipped(self) -> bool:
        """Whether every graded answer is blank, as when an instructor omits the exercise."""
        return 0 < self.blank_count == self.graded_count

    @property
    def ranked_mistakes(self) -> list[tuple[NamedMistake, list[str]]]:
        """The items of `students_by_mistake`, most frequent first."""
        return sorted(self.students_by_mistake.items(), key=lambda i: (-len(i[1]), i[0].name))

    @property
    def explained_count(self) -> int:
        """How many mistakes to explain: the most frequent, and the next if half as frequent."""
        counts = [len(student_ids) for _, student_ids in self.ranked_mistakes[:2]]
        return sum(2 * count >= counts[0] for count in counts)

    def count_remaining_students(self, shown_count: int) -> int:
        """Counts the students who made a mistake outside the `shown_count` most frequent."""
        return len({id_ for _, ids in self.ranked_mistakes[shown_count:] for id_ in ids})


@dataclass(frozen=True)
class RecurringMistake:
    """A mistake that was made in several exercises of one lesson.

    Attributes:
        name: The mistake's name.
        student_count: The students who made it at least once.
        graded_count: The students who have a mark for at least one of `exercises`.
        exercises: The names of the exercises in which it was made.
    """

    name: str
    student_count: int
    graded_count: int
    exercises: list[str]


@dataclass(frozen=True)
class Distribution:
    """The distribution of a lesson's totals.

    Attributes:
        totals: The total of each fully graded submission. There is at least one.
        max_score: Full marks for what is counted.
        automatic_only: Whether written answers and late penalties are excluded.
        median: The median total.
        bin_width: The smallest integer width that needs at most `MAX_HISTOGRAM_BINS` bins.
        histogram: The number of totals in each bin, by its lower edge.
    """

    totals: list[float]
    max_score: float
    automatic_only: bool
    median: float
    bin_width: int
    histogram: dict[int, int]


def compute_exercise_stats(
    submissions: Sequence[Submission],
    pending_count: int,
    exercises: Mapping[str, Exercise],
    outline: Outline,
) -> list[ExerciseStats]:
    """Counts the results of each automatically checked exercise.

    Args:
        submissions: The lesson's submissions that have current marks.
        pending_count: The number of submissions that have no current marks.
        exercises: The lesson's exercises, by name.
        outline: The lesson's headings and quiz text.

    Returns:
        The statistics of each exercise that appears in the submissions' marks, in lesson order.
    """
    results: dict[str, ExerciseStats] = {}
    for submission in submissions:
        entries = submission.record.exercises if submission.record else {}
        for mark in (mark for mark in submission.marks.marks if mark.automatic):
            name, exercise, entry = mark.name, exercises.get(mark.name), entries.get(mark.name)
            if name not in results:
                section, needs = outline.sections.get(name, ""), exercise.needs if exercise else ()
                results[name] = ExerciseStats(name, section, needs, not_graded_count=pending_count)
            stats = results[name]
            if mark.score is None:
                stats.not_graded_count += 1
            elif mark.score >= mark.max_score:
                stats.passed_count += 1
            elif entry and entry.status == Status.BLANK and not mark.score:
                stats.blank_count += 1
                stats.marks_lost += mark.max_score
            else:
                stats.wrong_count += 1
                mistakes = _list_mistakes(name, exercise, entry, outline)
                for mistake in mistakes:
                    stats.students_by_mistake.setdefault(mistake, []).append(submission.student_id)
                if not mistakes and _is_dependent_failure(stats, entries):
                    stats.dependent_count += 1
                else:
                    stats.unnamed_count += not mistakes
                    stats.marks_lost += mark.max_score - mark.score
    order = {name: index for index, name in enumerate(outline.sections or exercises)}
    return sorted(results.values(), key=lambda stats: order.get(stats.name, len(order)))


def find_recurring_mistakes(
    exercises: Sequence[ExerciseStats], submissions: Sequence[Submission]
) -> list[RecurringMistake]:
    """Finds the mistake names that occur in more than one exercise.

    Args:
        exercises: The statistics of one lesson's exercises.
        submissions: The submissions from which they were computed.

    Returns:
        The mistakes, in descending order of their number of students.
    """
    occurrences: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for stats in exercises:
        for mistake, student_ids in stats.students_by_mistake.items():
            if not mistake.question:
                occurrences[mistake.name][stats.name] = student_ids
    graded_names = [{m.name for m in s.marks.marks if m.score is not None} for s in submissions]
    recurring = [
        RecurringMistake(
            name,
            len(set().union(*ids_by_exercise.values())),
            sum(not names.isdisjoint(ids_by_exercise) for names in graded_names),
            list(ids_by_exercise),
        )
        for name, ids_by_exercise in occurrences.items()
        if len(ids_by_exercise) > 1
    ]
    return sorted(recurring, key=lambda mistake: (-mistake.student_count, mistake.name))


def compute_distribution(submissions: Sequence[Submission]) -> Distribution | None:
    """Collects the totals of the submissions that have all their automatic marks.

    While any of them has an unmarked written answer, written answers and late penalties are
    excluded for everyone, so that the totals are comparable.

    Args:
        submissions: The lesson's submissions that have current marks.

    Returns:
        The distribution, or None if there are no marks to count.
    """
    complete = [submission.marks for submission in submissions if not submission.marks.not_graded]
    if automatic_only := any(marks.needs_manual_score for marks in complete):
        complete = [Marks(tuple(m for m in marks.marks if m.automatic), 0) for marks in complete]
    if not (complete and complete[0].marks):
        return None
    totals, max_score = [marks.total for marks in complete], complete[0].max_score
    # Extra credit can take a total above full marks.
    edge_limit = int(max(max_score, *totals)) + 1
    bin_width = math.ceil(edge_limit / MAX_HISTOGRAM_BINS)
    counts = Counter(total // bin_width for total in totals)
    histogram = {edge: counts[edge // bin_width] for edge in range(0, edge_limit, bin_width)}
    return Distribution(totals, max_score, automatic_only, median(totals), bin_width, histogram)


def _list_mistakes(
    name: str, exercise: Exercise | None, entry: ExerciseEntry | None, outline: Outline
) -> list[NamedMistake]:
    if not (entry and entry.mistake):
        return []
    if not entry.missed_questions:
        advice = " ".join(exercise.format_advice(entry.mistake)) if exercise else ""
        return [NamedMistake(entry.mistake, advice)]
    return [
        NamedMistake(
            f"question {question.number}, chose ({question.choice})",
            question.explanation,
            outline.questions.get((name, question.number), ""),
            outline.choices.get((name, question.number, question.choice), ""),
        )
        for question in entry.missed_questions
        if question.choice
    ]


def _is_dependent_failure(stats: ExerciseStats, entries: Mapping[str, ExerciseEntry]) -> bool:
    """Uses the verdicts, not the marks, because a manual mark does not fix the code."""
    failed = {name for name, entry in entries.items() if entry.status != Status.PASSED}
    return stats.name in failed and not failed.isdisjoint(stats.dependencies)
