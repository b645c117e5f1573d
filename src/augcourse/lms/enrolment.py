"""`augcourse class roster`: writing a roster to the gradebook in one transaction."""

from collections.abc import Iterable
from dataclasses import asdict, fields, replace

from nbgrader.api import Gradebook, Student
from sqlalchemy import insert, select, update

from augcourse.lms.roster import FIELD_LABELS, InvalidRowsError, Roster
from augcourse.lms.students import StudentInfo, abbreviate_list
from augcourse.text import pluralize


def load_students(
    gradebook: Gradebook, submitter_ids: Iterable[str] = ()
) -> dict[str, StudentInfo]:
    """Returns the students in `gradebook` and any other `submitter_ids`, by id."""
    columns = [getattr(Student, field.name) for field in fields(StudentInfo)]
    rows = gradebook.db.execute(select(*columns))
    enrolled = {row.id: StudentInfo(*(value or "" for value in row)) for row in rows}
    return {student_id: StudentInfo(student_id) for student_id in submitter_ids} | enrolled


def enrol_students(gradebook: Gradebook, roster: Roster, dry_run: bool) -> list[str]:
    """Adds and updates students. It never removes a student or clears a field.

    Args:
        gradebook: The class's gradebook.
        roster: The students. An id that differs only in case from an existing one updates it.
        dry_run: Whether to leave the gradebook unchanged.

    Returns:
        The lines of a summary.

    Raises:
        InvalidRowsError: If a student is already enrolled under another id. Nothing is written.
    """
    existing = load_students(gradebook)
    by_folded_id = {student.id.casefold(): student for student in existing.values()}
    merged = {}
    for line_number, student in roster.students.items():
        if previous := existing.get(student.id) or by_folded_id.get(student.id.casefold()):
            student = _merge_student(previous, student, line_number in roster.guessed_name_lines)
        merged[line_number] = student
    absent_ids = existing.keys() - {student.id for student in merged.values()}
    if conflicts := _find_conflicts(merged, existing, absent_ids):
        raise InvalidRowsError(roster, conflicts)

    added = {s.id: s for s in merged.values() if s.id not in existing}
    updated = {s.id: s for s in merged.values() if existing.get(s.id, s) != s}
    if not dry_run:
        # Bulk statements, because nbgrader's own methods commit after each student.
        for statement, students in ((insert(Student), added), (update(Student), updated)):
            if rows := [{k: v or None for k, v in asdict(s).items()} for s in students.values()]:
                gradebook.db.execute(statement, rows)
        gradebook.db.commit()

    lines = [
        roster.description,
        *roster.skipped_rows,
        f"{pluralize(len(merged), 'student')}: {len(added):,} new, {len(updated):,} updated, "
        f"{len(merged) - len(added) - len(updated):,} unchanged.",
    ]
    if added:
        lines.append(f"New ids, which on a hub must be the logins: {abbreviate_list([*added])}.")
    if updated:
        lines.append(f"Updated: {abbreviate_list([*updated])}.")
    if any(student_id != student_id.lower() for student_id in added):
        lines.append("Some have capitals, and JupyterHub's logins do not. See --lower-case.")
    if absent_ids:
        count = pluralize(len(absent_ids), "student")
        lines.append(f"Kept {count} not in this file: {abbreviate_list(sorted(absent_ids))}.")
    if dry_run:
        lines.append("This was a dry run: nothing was changed.")
    return lines


def _merge_student(previous: StudentInfo, new: StudentInfo, is_split_guessed: bool) -> StudentInfo:
    changes = {name: value for name, value in asdict(new).items() if value and name != "id"}
    # A guess at where to split "Ana de la Cruz" must not replace a known split.
    if is_split_guessed and new.name_keys & previous.name_keys:
        changes |= {"first_name": previous.first_name, "last_name": previous.last_name}
    return replace(previous, **changes)


def _find_conflicts(
    merged: dict[int, StudentInfo], existing: dict[str, StudentInfo], absent_ids: set[str]
) -> dict[int, str]:
    """Under a second id, a student's marks would be split in two or credited to someone else."""
    owners = {
        identifier: student.id
        for student in existing.values()
        for identifier in _get_identifiers(student, include_id=student.id in absent_ids)
    }
    conflicts = {}
    for line_number, student in merged.items():
        previous = _get_identifiers(existing[student.id]) if student.id in existing else set()
        if duplicates := (_get_identifiers(student) - previous) & owners.keys():
            label, owner = min(duplicates)[0], owners[min(duplicates)]
            conflicts[line_number] = (
                f"{student.id} has the same {label} as {owner}, who is in the class. "
                f"Use that id, or run: nbgrader db student remove {owner}"
            )
    return conflicts


def _get_identifiers(student: StudentInfo, include_id: bool = True) -> set[tuple[str, str]]:
    """Returns the (label, value) pairs that no two students should share."""
    values = {
        FIELD_LABELS["email"]: student.email.casefold(),
        FIELD_LABELS["lms_user_id"]: student.lms_user_id.casefold(),
        "id but for leading zeros": student.id.lstrip("0") if include_id else "",
    }
    return {(label, value) for label, value in values.items() if value}
