"""Preserving earned marks when an unchanged submission is regraded, as after an upgrade."""

from augcourse.checking.verdict import Status, Verdict
from augcourse.classroom.record import NOT_GRADED, Record
from augcourse.grading.executor import ExecutionResults

PRESERVED_MESSAGE = (
    "This earned its mark when it was first graded. The checks have changed since, and the mark "
    "stands."
)


def preserve_previous_verdicts(
    results: ExecutionResults, previous: Record, checks_replaced: bool
) -> list[str]:
    """Restore each previous verdict that earned more than the new one, or that is now missing.

    Args:
        results: The new results, which are modified in place.
        previous: The previous record of the same submitted files.
        checks_replaced: Whether the instructor has changed the checks since. The new verdicts then
            count, except where an earlier upgrade had already preserved one.

    Returns:
        The names of the exercises whose restored verdict has credit.
    """
    preserved_names = []
    for name, entry in previous.exercises.items():
        if entry.status == NOT_GRADED or (
            checks_replaced and name not in previous.preserved_passes
        ):
            continue
        lowered = name in results.failing and results.verdicts[name].partial_credit < entry.credit
        if lowered or name in results.unjudged:
            results.unjudged.pop(name, None)
            results.verdicts[name] = Verdict(
                Status(entry.status),
                [PRESERVED_MESSAGE if entry.credit else entry.message],
                entry.mistake,
                partial_credit=entry.partial_credit,
                missed_questions=entry.missed_questions,
            )
            preserved_names += [name] if entry.credit else []
    return preserved_names
