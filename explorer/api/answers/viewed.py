"""What the answers of the window's views are about."""

from dataclasses import dataclass
from typing import TypeVar

from explorer.analysis.questions import Question
from explorer.api.answers.array import Subject
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.spec.problems import BadInputError

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Viewed(Subject):
    """One model in a frame of its own, as the views' layouts take it."""

    frame: Frame
    beside: tuple[str, ...] = ()  # the `whose` of each further model in the frame

    @property
    def about_others(self) -> str:
        return f"Beside it: {'; '.join(self.beside)}." if self.beside else ""

    @property
    def runs(self) -> ModelRuns:
        return self.frame.models[0]

    def ask(self, question: Question[Answer]) -> Answer:
        if (answer := self.frame.answer(self.runs, question)) is None:
            raise BadInputError(f"There is no trained model: {self.frame.placeholder(self.runs)}")
        return answer
