"""The summary that `augcourse class grade` prints for each lesson."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from augcourse.classroom.marks import Marks
from augcourse.classroom.record import Record, SupersededMark
from augcourse.text import pluralize


@dataclass(frozen=True)
class SubmissionOutcome:
    """The state of one submission after a grading run.

    Attributes:
        lesson: The lesson's name.
        student: The student's id.
        marks: The marks now in the gradebook.
        newly_graded: Whether this run graded it.
        repairs: The repairs made to its notebook.
        preserved_passes: The exercises whose credit only earlier checks gave.
        changes: How regrading the same files changed its marks, or "".
        problems: What the instructor must look at.
    """

    lesson: str
    student: str
    marks: Marks
    newly_graded: bool
    repairs: list[str]
    preserved_passes: list[str]
    changes: str
    problems: list[str]


def format_summary(lesson: str, outcomes: Sequence[SubmissionOutcome]) -> Iterator[str]:
    """Summarise a grading run.

    Args:
        lesson: The lesson's name.
        outcomes: One outcome for each of its submissions.

    Yields:
        Lines with the counts, the range of totals, the repairs and whatever needs attention.
    """
    changed = [outcome for outcome in outcomes if outcome.newly_graded]
    yield (
        f"{lesson}: {pluralize(len(outcomes), 'submission')}, {len(changed):,} new or changed, "
        f"{len(outcomes) - len(changed):,} unchanged."
    )
    complete = [outcome.marks for outcome in outcomes if not outcome.marks.not_graded]
    if totals := [marks.total for marks in complete]:
        yield (
            f"  {len(totals):,} graded: lowest {min(totals):g}, median "
            f"{statistics.median(totals):g}, highest {max(totals):g}, out of {complete[0].max_score:g}."
        )
    counts = {
        "lost marks for being late": sum(outcome.marks.penalty > 0 for outcome in outcomes),
        "kept marks that the current checks would not give. --afresh drops them": sum(
            bool(outcome.preserved_passes) for outcome in changed
        ),
        "with written answers to mark manually": sum(bool(m.needs_manual_score) for m in complete),
    }
    for description, count in counts.items():
        if count:
            yield f"  {pluralize(count, 'submission')} {description}."
    repairs = [f"{o.student}: {'; '.join(o.repairs)}" for o in changed if o.repairs]
    problems = [f"{o.student}: {problem}" for o in outcomes for problem in o.problems]
    changes = [f"{o.student}: {o.changes}" for o in changed if o.changes]
    sections = {
        "Repaired": repairs,
        "Changed by regrading": changes,
        "Needs your attention": problems,
    }
    for title, notes in sections.items():
        if notes:
            yield f"  {title}:"
            yield from (f"    {note}" for note in sorted(notes))


def explain_not_graded(record: Record, marks: Marks) -> Iterator[str]:
    """Explain why checked exercises have no score.

    Args:
        record: The submission's record.
        marks: Its marks. An exercise with a manual score needs no explanation.

    Yields:
        One cause for the whole submission if nothing was graded, and otherwise one per exercise.
    """
    if record.problem and marks.not_graded:
        yield f"not graded: {record.problem}"
        return
    for name in marks.not_graded:
        entry = record.exercises.get(name)
        yield f"{name} not graded: {entry.message if entry else 'it is not in the released notebook'}"


def describe_changes(previous: Marks, current: Marks) -> str:
    """Return each automatic score that differs in `current`, then both totals. "" if none does."""
    changes = [
        f"{new.name} from {_format_score(old.auto_score)} to {_format_score(new.auto_score)}"
        for old, new in zip(previous.marks, current.marks, strict=True)
        if old.auto_score != new.auto_score
    ]
    if not changes:
        return ""
    return f"{', '.join(changes)} (total {previous.total:g} to {current.total:g})"


def explain_resubmission(
    earlier_total: float | None, superseded_marks: Sequence[SupersededMark], marks: Marks
) -> Iterator[str]:
    """Describe what resubmitting has cost or removed.

    Args:
        earlier_total: The highest total of the student's earlier submissions, if any.
        superseded_marks: The manual entries that no longer apply.
        marks: The current marks.

    Yields:
        A clause if the total has fallen, and one for each superseded entry.
    """
    if earlier_total is not None and marks.total < earlier_total:
        current = "no complete mark" if marks.not_graded else f"{marks.total:g}"
        yield f"resubmitted, and has {current} where an earlier submission had {earlier_total:g}"
    for mark in superseded_marks:
        entries = [
            f"mark of {_format_score(mark.manual_score)}" * (mark.manual_score is not None),
            f"extra credit of {_format_score(mark.extra_credit)}" * bool(mark.extra_credit),
            f"comment {mark.comment!r}" * bool(mark.comment),
        ]
        yield f"resubmitted {mark.name}, which removed your {' and '.join(filter(None, entries))}"


def _format_score(score: float | None) -> str:
    return "no mark" if score is None else f"{score:g}"
