"""What became of a lesson or a hand-in that was to be trained and judged."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from explorer.lessons.claims import Verdict
from explorer.lessons.question_check import QuestionReport
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson

STATUS_WORDS = {"holds": "holds", "fails": "DOES NOT HOLD", "pending": "pending"}


@dataclass
class CheckResult:
    """A lesson or a student's hand-in, and what became of it."""

    name: str
    experiment: Experiment | None  # None if it cannot be trained
    lesson: Lesson
    original: str = ""  # where the challenge that a hand-in is judged against came from
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)  # none, unless it has been judged
    questions: list[QuestionReport] = field(default_factory=list)
    timed_out: bool = False

    @property
    def claims_held(self) -> int:
        return sum(verdict.status == "holds" for verdict in self.verdicts)

    @property
    def passed(self) -> bool:
        questions_work = all(question.works for question in self.questions)
        return not self.errors and self.claims_held == len(self.verdicts) and questions_work

    @property
    def result(self) -> str:
        """The grade in words: "solved", "not solved" or "not graded"."""
        if not self.verdicts:
            return "not graded"
        return "solved" if self.passed else "not solved"

    @property
    def details(self) -> list[str]:
        """A line for each verdict, error and note."""
        verdicts = (
            f"{STATUS_WORDS[v.status]}: {v.text} [{v.measured.rstrip('.')}; needs {v.needed}]"
            for v in self.verdicts
        )
        return [*verdicts, *self.errors, *self.notes]


def tally(homework: Sequence[CheckResult]) -> str:
    """How many of the hand-ins are solved, and how many have no grade."""
    ungraded = sum(not row.verdicts for row in homework)
    solved = f"{sum(row.passed for row in homework)} of {len(homework)} solved."
    return f"{solved} {ungraded} not graded." if ungraded else solved
