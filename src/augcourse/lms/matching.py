"""Matching senders to students. An ambiguous sender is matched to nobody."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from augcourse.errors import CourseError
from augcourse.lms.columns import ID_FIELDS, map_columns, score_header
from augcourse.lms.senders import Lms, Sender
from augcourse.lms.students import StudentInfo, normalize_name
from augcourse.lms.table_reader import read_table

type Worksheet = Mapping[str, dict[str, str]]


def read_worksheet(path: Path) -> Worksheet:
    """Reads Moodle's grading worksheet for one assignment.

    Args:
        path: A delimited text file or an xlsx.

    Returns:
        Each row's fields, as `ColumnMapping.extract_fields` gives them, by participant number.

    Raises:
        CourseError: If the file cannot be read, or has no id column or no participant numbers.
    """
    table = read_table(path, score_header)
    columns, worksheet = map_columns(table), {}
    for _, cells in table.rows:
        fields = columns.extract_fields(cells)
        # In every Moodle locale, the first column is a word followed by the number.
        if match := re.fullmatch(r"\D+(\d+)", fields.get("participant", cells[0])):
            worksheet[match[1]] = fields
    if not worksheet:
        raise CourseError(f'{path} is not a grading worksheet: it has no "Participant" numbers.')
    return worksheet


class StudentMatcher:
    """An index of a class's students by id, email address, LMS user id and name.

    Args:
        students: The students who can be matched.
        worksheet: Moodle's grading worksheet. If it is empty, Moodle senders are matched by name.
        overrides: Student ids by sender label, from `--assign`. These take precedence.

    Raises:
        CourseError: If `overrides` has an id that is not in `students`.
    """

    def __init__(
        self, students: Iterable[StudentInfo], worksheet: Worksheet, overrides: Mapping[str, str]
    ) -> None:
        self._students = {student.id: student for student in students}
        self._worksheet, self._overrides = worksheet, overrides
        if unknown := set(overrides.values()) - self._students.keys():
            raise CourseError(f"--assign: nobody in the class has the id {min(unknown)}.")
        self._index: dict[tuple[str, str], set[str]] = defaultdict(set)
        for student in self._students.values():
            keys = [("login", student.id), ("login", student.email), ("lms", student.lms_user_id)]
            keys += [("mailbox", student.email.partition("@")[0])]
            for kind, key in [*keys, *(("name", key) for key in student.name_keys)]:
                self._index[kind, key.casefold()].add(student.id)

    def find_candidates(self, sender: Sender) -> set[str]:
        """Returns the ids of the students that `sender` could be."""
        if sender.label in self._overrides:
            return {self._overrides[sender.label]}
        by_name = self._look_up("name", normalize_name(sender.name))
        if sender.lms is Lms.CANVAS:
            if by_number := self._look_up("lms", sender.number):
                by_name = by_name | self._look_up("login", sender.name)
                return by_number if by_number & by_name else by_number | by_name
            # A student who has a different Canvas id only shares the sender's name.
            return {id_ for id_ in by_name if not self._students[id_].lms_user_id}
        if sender.lms is Lms.MOODLE:
            return self._look_up_participant(sender) if self._worksheet else by_name
        by_id = self._look_up("login", sender.name) | self._look_up("lms", sender.name)
        return by_id or by_name | self._look_up("mailbox", sender.name)

    def match_senders(
        self, senders: Iterable[Sender]
    ) -> tuple[dict[str, list[Sender]], dict[Sender, str]]:
        """Matches each sender that is unambiguously one student.

        Args:
            senders: All the senders in a download.

        Returns:
            The matched senders by student id, and the reason for each unmatched sender.
        """
        matched, unmatched = defaultdict(list), {}
        for sender in senders:
            candidates = sorted(self.find_candidates(sender))
            if len(candidates) == 1:
                matched[candidates[0]].append(sender)
            elif candidates:
                unmatched[sender] = f"it could be {' or '.join(candidates)}"
            elif self._worksheet and sender.lms is Lms.MOODLE:
                unmatched[sender] = "the worksheet does not map it to a student in the class"
            else:
                unmatched[sender] = "it matches no student in the class"
        for student_id, group in matched.items():
            # Distinct senders may be two people with one name, of whom only one is on the roster.
            if len({(sender.number, sender.name.casefold()) for sender in group}) > 1:
                matched[student_id] = [s for s in group if s.label in self._overrides]
                for sender in (s for s in group if s.label not in self._overrides):
                    others = ", ".join(other.label for other in group if other != sender)
                    unmatched[sender] = f"it matches {student_id}, but so does {others}"
        return {student_id: group for student_id, group in matched.items() if group}, unmatched

    def _look_up_participant(self, sender: Sender) -> set[str]:
        fields = self._worksheet.get(sender.number, {})
        # In the worksheet of another assignment or site, this number could be anyone's.
        if (name := fields.get("name")) and normalize_name(name) != normalize_name(sender.name):
            return set()
        return {id_ for key in ID_FIELDS for id_ in self._look_up("login", fields.get(key, ""))}

    def _look_up(self, kind: str, key: str) -> set[str]:
        return self._index.get((kind, key.casefold()), set()) if key else set()
