"""Reading and writing one assignment's marks in nbgrader's gradebook."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from nbgrader.api import (
    Comment,
    Grade,
    Gradebook,
    MissingEntry,
    SubmittedAssignment,
    SubmittedNotebook,
)
from nbgrader.plugins import LateSubmissionPlugin
from sqlalchemy import ColumnElement, Result, ScalarSelect, Select, bindparam, func, select, update

from augcourse.checking.verdict import Status
from augcourse.classroom.late_penalty import compute_late_penalty
from augcourse.classroom.marks import Mark, Marks
from augcourse.classroom.record import NOT_GRADED, Record
from augcourse.errors import CourseError


class AssignmentGradebook:
    """A view of the gradebook that is restricted to one assignment.

    It reads any assignment, but writes only a lesson, which has one notebook. It uses SQL
    expressions, because nbgrader's objects make several queries for each submission.

    Attributes:
        due_date: The naive UTC due date, or None.
    """

    def __init__(self, gradebook: Gradebook, name: str, late_policy: LateSubmissionPlugin) -> None:
        """Read the assignment's cells from the gradebook.

        Args:
            gradebook: The open gradebook.
            name: The assignment's name.
            late_policy: The class's late penalty plugin.

        Raises:
            CourseError: If the gradebook has no such assignment.
        """
        self._gradebook, self._name, self._late_policy = gradebook, name, late_policy
        try:
            assignment = gradebook.find_assignment(name)
        except MissingEntry as error:
            raise CourseError(
                f"{name} is not in the gradebook. Run: nbgrader generate_assignment {name}"
            ) from error
        self._assignment_id, self.due_date = assignment.id, assignment.duedate
        # (name, maximum score, is automatic) by cell id.
        self._grade_cells: dict[str, tuple[str, float, bool]] = {}
        self._comment_names: dict[str, str] = {}
        for notebook in assignment.notebooks:
            answers, tasks = notebook.solution_cells, notebook.task_cells
            manual_names = {cell.name for cell in (*answers, *tasks)}
            self._comment_names |= {cell.id: cell.name for cell in (*answers, *tasks)}
            self._grade_cells |= {
                c.id: (c.name.removeprefix("test_"), c.max_score, c.name not in manual_names)
                for c in (*notebook.grade_cells, *tasks)
            }

    @cached_property
    def marks_by_student(self) -> dict[str, Marks]:
        """Every submission's marks, read once and then kept in step with this object's writes."""
        return self._load_marks()

    def reload_marks(self, student: str) -> Marks | None:
        """Read the marks of `student` again, as formgrader may have changed them. None if absent."""
        self.marks_by_student.pop(student, None)
        self.marks_by_student |= self._load_marks(SubmittedAssignment.student_id == student)
        return self.marks_by_student.get(student)

    def matches_record(self, student: str, record: Record) -> bool:
        """Return whether `student` has a submission whose automatic scores agree with `record`."""
        marks = self.marks_by_student.get(student)
        return marks is not None and all(
            mark.auto_score == record.compute_score(mark) for mark in marks.marks
        )

    def write_auto_scores(
        self, student: str, record: Record, submitted_at: datetime | None
    ) -> None:
        """Replace a submission's automatic scores in one transaction, keeping manual entries.

        The notebook is flagged in formgrader if any checked exercise is left without a score.

        Args:
            student: The student's id. The student and the submission are created if necessary.
            record: The result of grading.
            submitted_at: As for `update_lateness`.
        """
        if student not in self.marks_by_student:
            self._gradebook.update_or_create_student(student)
            # Otherwise SQLAlchemy warns about nbgrader's partially constructed objects.
            with self._gradebook.db.no_autoflush:
                self._gradebook.add_submission(self._name, student)
        previous = self.marks_by_student.get(student) or Marks((), 0)
        manual_names = {mark.name for mark in previous.marks if mark.manual_score is not None}
        grades, comments, has_ungraded = {}, {}, False
        for cell_id, (name, max_score, automatic) in self._grade_cells.items():
            score = record.compute_score(Mark(name, None, max_score, automatic))
            # As in nbgrader, a manual score needs review after the submission is regraded.
            needs_manual_grade = score is None or name in manual_names
            grades[cell_id] = {"auto_score": score, "needs_manual_grade": needs_manual_grade}
            has_ungraded |= automatic and score is None and name not in manual_names
        for cell_id, name in self._comment_names.items():
            entry = record.exercises.get(name)
            blank = entry.status == Status.BLANK if entry else record.is_written_answer_blank(name)
            text = "No response." if blank else None
            if entry and entry.status == NOT_GRADED:
                # nbgrader renders comments as HTML, and the cause can quote the student's text.
                text = "Not graded. The note at the top says why."
            comments[cell_id] = {"auto_comment": text}
        self._update_cells(student, Grade, grades)
        self._update_cells(student, Comment, comments)
        # A flag that the instructor set on a graded notebook is kept.
        if has_ungraded or previous.not_graded:
            self._update_notebook(student, flagged=has_ungraded)
        self._update_timestamp(student, submitted_at)
        self._commit(student)

    def clear_manual_entries(self, student: str, names: Collection[str]) -> None:
        """Remove the manual score, extra credit and comment of the answers `names` by `student`."""
        grade_ids = [id_ for id_, (name, *_) in self._grade_cells.items() if name in names]
        comment_ids = [id_ for id_, name in self._comment_names.items() if name in names]
        no_score = {"manual_score": None, "extra_credit": None}
        self._update_cells(student, Grade, dict.fromkeys(grade_ids, no_score))
        self._update_cells(student, Comment, {id_: {"manual_comment": None} for id_ in comment_ids})
        self._commit(student)

    def update_lateness(self, student: str, submitted_at: datetime | None) -> Marks:
        """Store a submission's timestamp and its current late penalty, if either has changed.

        Args:
            student: The id of a student whose submission is in the gradebook.
            submitted_at: The naive UTC time of submission, or None to keep the stored timestamp.

        Returns:
            The marks.
        """
        if submitted_at not in (None, self.marks_by_student[student].submitted_at):
            self._update_timestamp(student, submitted_at)
            self._commit(student)
        marks = self.marks_by_student[student]
        if marks.penalty != marks.stored_penalty:
            self._update_notebook(student, late_submission_penalty=marks.penalty or None)
            self._commit(student)
        return self.marks_by_student[student]

    def _update_cells(
        self, student: str, entity: Any, values_by_cell: Mapping[str, Mapping]
    ) -> None:
        table = entity.__table__
        statement = update(table).where(
            table.c.notebook_id == self._select_notebook_id(student),
            table.c.cell_id == bindparam("cell"),
        )
        if rows := [{"cell": id_, **values} for id_, values in values_by_cell.items()]:
            self._gradebook.db.execute(statement, rows)

    def _update_notebook(self, student: str, **values: object) -> None:
        table = SubmittedNotebook.__table__
        statement = update(table).where(table.c.id == self._select_notebook_id(student))
        self._gradebook.db.execute(statement.values(**values))

    def _update_timestamp(self, student: str, submitted_at: datetime | None) -> None:
        if submitted_at:
            statement = update(SubmittedAssignment.__table__).values(timestamp=submitted_at)
            self._gradebook.db.execute(
                statement.filter_by(assignment_id=self._assignment_id, student_id=student)
            )

    def _select_notebook_id(self, student: str) -> ScalarSelect:
        query = select(SubmittedNotebook.id).join(SubmittedAssignment)
        query = query.where(
            SubmittedAssignment.assignment_id == self._assignment_id,
            SubmittedAssignment.student_id == student,
        )
        return query.correlate(None).scalar_subquery()

    def _commit(self, student: str) -> None:
        self._gradebook.db.commit()
        self.reload_marks(student)

    def _load_marks(self, *conditions: ColumnElement[bool]) -> dict[str, Marks]:
        def select_rows(query: Select) -> Result:
            in_assignment = SubmittedAssignment.assignment_id == self._assignment_id
            return self._gradebook.db.execute(query.where(in_assignment, *conditions))

        submissions = select(SubmittedAssignment.student_id).join_from(
            SubmittedAssignment, SubmittedNotebook
        )
        marks, comments = defaultdict(list), defaultdict(list)
        # The only index of these two tables starts with the cell's id, so the queries name it.
        for student, cell_id, manual, auto, extra, is_flagged in select_rows(
            submissions.join(Grade, SubmittedNotebook.grades)
            .where(Grade.cell_id.in_(self._grade_cells))
            .add_columns(Grade.cell_id, Grade.manual_score, Grade.auto_score)
            .add_columns(Grade.extra_credit, Grade.needs_manual_grade)
        ):
            name, max_score, automatic = self._grade_cells[cell_id]
            score = auto if manual is None else manual
            score = None if score is None else float(score + (extra or 0))
            needs_review = manual is not None and is_flagged
            marks[student].append(
                Mark(name, score, max_score, automatic, manual, auto, extra, needs_review)
            )
        for student, cell_id, text in select_rows(
            submissions.join(Comment, SubmittedNotebook.comments)
            .where(Comment.cell_id.in_(self._comment_names), Comment.manual_comment != "")
            .add_columns(Comment.cell_id, Comment.manual_comment)
        ):
            comments[student].append((self._comment_names[cell_id], text))

        result = {}
        for student, submitted_at, extension, stored_penalty in select_rows(
            submissions.group_by(SubmittedAssignment.id)
            .add_columns(SubmittedAssignment.timestamp, SubmittedAssignment.extension)
            .add_columns(func.sum(SubmittedNotebook.late_submission_penalty))
        ):
            seconds_late = 0.0
            if submitted_at and self.due_date:
                delay = submitted_at - self.due_date - (extension or timedelta())
                seconds_late = max(0.0, delay.total_seconds())
            score = sum(mark.score or 0 for mark in marks[student])
            result[student] = Marks(
                tuple(sorted(marks[student], key=lambda mark: mark.name)),
                compute_late_penalty(self._late_policy, student, score, seconds_late),
                tuple(sorted(comments[student])),
                submitted_at,
                seconds_late,
                float(stored_penalty or 0),
            )
        return result
