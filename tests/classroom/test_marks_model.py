"""Random sequences of what happens in a class, against a model of the marking rules."""

import shutil
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random

import pytest
from support.classroom import (
    append_config,
    export_column,
    grade_in_process,
    invoke_class_command,
    open_gradebook,
    run_grade_command,
    run_nbgrader,
    set_manual_entries,
    submit_notebook,
)
from support.course import build_notebook, needs_sandbox
from support.submissions import BOXES, RIGHT_EDGES, WRONG_EDGES

STEP_COUNT = 50
START = datetime(2027, 3, 1)
# By exercise, the score of each answer. The other exercises are solved.
SCORES = {
    "to_edges": {RIGHT_EDGES: 1, WRONG_EDGES: 0, f"{WRONG_EDGES} + 1": 0},
    "quiz_boxes": {
        f"quiz_boxes = {k!r}": v for k, v in {"cbca": 2, "abca": 1.5, "aaab": 0}.items()
    },
}
OTHER_SCORES = 14
ROUTES = {
    "command": lambda directory: run_grade_command(directory),
    "autograde": lambda directory: run_nbgrader(directory, "autograde", BOXES, "--force"),
    "feedback": lambda directory: run_nbgrader(directory, "generate_feedback", BOXES),
}


@dataclass
class StudentModel:
    """A submission is (answers by exercise, time). Unreadable files have no answers."""

    submitted: tuple
    graded: tuple | None = None
    manual_scores: dict = field(default_factory=dict)

    def apply_grading(self):
        old, new = self.graded[0] if self.graded else {}, self.submitted[0]
        if old != new:
            kept = {name for name in new if old.get(name) == new[name]}
            self.manual_scores = {n: s for n, s in self.manual_scores.items() if n in kept}
        self.graded = self.submitted

    def compute_export(self, due_date):
        answers, time = self.submitted
        if self.graded != self.submitted or not answers:
            return ""
        scores = {name: SCORES[name][answer] for name, answer in answers.items()}
        total = OTHER_SCORES + sum((scores | self.manual_scores).values())
        return "0" if due_date and time > due_date else f"{total:g}"


@needs_sandbox
@pytest.mark.slow
@pytest.mark.parametrize(("seed", "route"), list(enumerate(ROUTES)))
def test_export_matches_model_after_every_step(class_directory, worker, seed, route):
    append_config(class_directory, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    rng, students, due_date, history, exported = Random(seed), {}, None, [], set()
    for step in range(STEP_COUNT):
        student, now = rng.choice(["s1", "s2"]), START + timedelta(hours=step)
        actions = {"submit": 4, "grade": 4, "mark": 4, "due": 2, "delete feedback": 1}
        (action,) = rng.choices(list(actions), list(actions.values())) if step else ["submit"]
        history.append((action, student))
        if action == "submit":
            answers = {name: rng.choice(list(scores)) for name, scores in SCORES.items()}
            answers = answers if rng.random() < 0.85 else {}
            notebook = build_notebook(BOXES, **answers) if answers else b"%PDF"
            timestamp = f"{now + timedelta(hours=1)} +0100".encode()
            submit_notebook(class_directory, student, notebook, **{"timestamp.txt": timestamp})
            students.setdefault(student, StudentModel((answers, now))).submitted = answers, now
        elif action == "grade":
            # The routes start a sandbox, so most steps use the one that is running.
            if sum(done == "grade" for done, _ in history) % 4:
                grade_in_process(class_directory, worker)
            else:
                ROUTES[route](class_directory)
            for model in students.values():
                model.apply_grading()
        elif action == "mark" and student in students and students[student].graded:
            name, score = rng.choice(list(SCORES)), rng.choice([0, 0.25, 0.75])
            set_manual_entries(class_directory, student, name, score, "A comment.")
            students[student].manual_scores[name] = score
        elif action == "due":
            due_date = now + timedelta(hours=rng.choice([-12, -1, 6, 99]))
            if rng.random() < 0.5:
                invoke_class_command(class_directory, "due", 6, f"{due_date} UTC")
            else:
                with open_gradebook(class_directory) as gradebook:
                    gradebook.find_assignment(BOXES).duedate = due_date
        elif action == "delete feedback":
            shutil.rmtree(class_directory / "feedback", ignore_errors=True)

        expected = {name: model.compute_export(due_date) for name, model in students.items()}
        assert export_column(class_directory) == expected, history
        exported |= set(expected.values())
    assert "" in exported and len(exported) > 4
