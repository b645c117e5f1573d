"""Multiple-choice quizzes. The lesson has the questions, and the checks module the explanations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from augcourse.checking.exercise import Exercise, is_blank_value
from augcourse.checking.mistakes import Mistake
from augcourse.checking.verdict import MissedQuestion, Status, Verdict
from augcourse.execution.plain import Plain, get_marker
from augcourse.execution.runner import Call, Outcome
from augcourse.text import wrap_text

_MISTAKE_NAME = "question_{}_{}"


class Question:
    """The answer key of one multiple-choice question.

    Args:
        right: The correct letter, in lower case.
        section: The heading of the section to reread, which feedback pages quote.
        **why_not: For each other letter, the explanation of why it is wrong.

    Attributes:
        letters: All the letters, sorted.
    """

    def __init__(self, right: str, *, section: str = "", **why_not: str) -> None:
        self.right = right
        self.section = section
        self.why_not = why_not
        self.letters = sorted([right, *why_not])


@dataclass(frozen=True, kw_only=True)
class Quiz(Exercise):
    """An exercise whose answer is one letter per question, in a dict, a list or a string.

    Attributes:
        questions: The questions by number, counting from "1".
    """

    questions: Mapping[str, Question]

    def judge(self, calls: Sequence[Call], outcomes: Sequence[Outcome]) -> Verdict:
        """Explains every wrong or missing choice, and names the first wrong one as the mistake."""
        choices = self._parse_choices(outcomes[0].values[0])
        if choices is None:
            text = (
                f"Give one letter, in quotes, for each of the {len(self.questions)} questions: "
                '{1: "a", 2: "c", ...}.'
            )
            return Verdict(Status.WRONG, [wrap_text(text)])
        if not any(choices.values()):
            text = 'Replace each `...` with a letter in quotes, such as "a".'
            return Verdict(Status.BLANK, next_step=text, missed_questions=self._list_missed({}))
        if not (missed := self._list_missed(choices)):
            return Verdict(Status.PASSED)

        right_count = len(self.questions) - len(missed)
        paragraphs = [f"{right_count} of {len(self.questions)} right."]
        for question in missed:
            choice = question.choice and f", not ({question.choice})"
            paragraphs.append(
                wrap_text(f"Question {question.number}{choice}. {question.explanation}")
            )
        mistakes = (_MISTAKE_NAME.format(q.number, q.choice) for q in missed if q.choice)
        return Verdict(
            Status.WRONG,
            paragraphs,
            next(mistakes, None),
            partial_credit=right_count / len(self.questions),
            missed_questions=missed,
        )

    def _list_missed(self, choices: Mapping[str, str]) -> list[MissedQuestion]:
        missed = []
        for number, question in self.questions.items():
            if (choice := choices.get(number, "")) == question.right:
                continue
            if not (explanation := question.why_not.get(choice)):
                letters = ", ".join(question.letters)
                explanation = f"It takes one of {letters}." if choice else "You gave no answer."
                choice = ""
            missed.append(MissedQuestion(number, choice, explanation, question.section))
        return missed

    def _parse_choices(self, value: Plain) -> dict[str, str] | None:
        """Returns the letters by question number ("" if blank), or None if `value` is malformed."""
        if is_blank_value(value):
            return {}
        if isinstance(value, str):
            value = [letter for letter in value if letter.isalpha()]
        if isinstance(value, list) and len(value) == len(self.questions):
            pairs = list(zip(self.questions, value, strict=True))
        else:
            pairs = get_marker(value, "items")
        if pairs is None or any(str(number) not in self.questions for number, _ in pairs):
            return None
        return {
            str(number): "" if is_blank_value(choice) else str(choice).strip(" ().").lower()
            for number, choice in pairs
        }


def quiz(name: str, *questions: Question, hints: Sequence[str], points: int = 2) -> Quiz:
    """Builds a quiz exercise.

    Args:
        name: The exercise's name.
        *questions: The questions, in the lesson's order.
        hints: Hints, from weakest to strongest.
        points: The marks, which the questions share equally.

    Returns:
        The quiz, with a mistake named `question_<number>_<letter>` for each wrong choice.
    """
    by_number = {str(number): question for number, question in enumerate(questions, 1)}
    answer_key = {number: question.right for number, question in by_number.items()}
    mistakes = [
        Mistake(_MISTAKE_NAME.format(number, letter), advice, {**answer_key, number: letter})
        for number, question in by_number.items()
        for letter, advice in question.why_not.items()
    ]
    right = [answer_key, "".join(answer_key.values()).upper(), list(answer_key.values())]
    return Quiz(
        name=name, hints=hints, points=points, questions=by_number, right=right, mistakes=mistakes
    )
