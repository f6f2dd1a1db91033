"""What each page of the inside view is."""

from collections.abc import Iterator
from typing import Any, ClassVar

from PySide6.QtWidgets import QWidget

from explorer.analysis.history import Floats
from explorer.analysis.questions import ExampleResult, Inside, Question
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.model import HeadName


class Page(QWidget):
    needs_attention: ClassVar[bool] = True
    chooses: ClassVar[str] = "head"  # what the view offers a choice of: "head", "layer" or nothing

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def questions(self, frame: Frame, runs: ModelRuns) -> Iterator[tuple[Question[Any], int]]:
        """Each with the number of forward passes that it takes."""
        raise NotImplementedError

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        raise NotImplementedError


class LayerPage(Page):
    """A page that shows one layer's tensors, with the model's answers to label them by."""

    def part(self, frame: Frame, runs: ModelRuns) -> HeadName:
        raise NotImplementedError

    def question(self, frame: Frame, runs: ModelRuns) -> Inside:
        return Inside(frame.example, *self.part(frame, runs), frame.intervention(runs))

    def questions(self, frame: Frame, runs: ModelRuns) -> Iterator[tuple[Question[Any], int]]:
        if runs.model.named_layers:
            yield self.question(frame, runs), 0
            yield frame.without_influence(runs), 0

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        question = self.question(frame, runs)
        tensors = frame.answer(runs, question)
        result = frame.answer(runs, frame.without_influence(runs))
        if tensors and result:
            self.show_layer(frame, runs, tensors, result)
        elif question.layer:
            self.show_message(frame.placeholder(runs, question))
        else:
            self.show_message("This model has no layers.")

    def show_layer(
        self, frame: Frame, runs: ModelRuns, tensors: dict[str, Floats], result: ExampleResult
    ) -> None:
        raise NotImplementedError

    def show_message(self, text: str) -> None:
        raise NotImplementedError
