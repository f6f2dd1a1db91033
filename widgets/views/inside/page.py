"""What each page of the inside view is."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from explorer.analysis.questions import Question
from explorer.as_python.on_show import OnShow
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session

Questions = Iterator[tuple[Question[Any], int]]  # each with the forward passes that it takes


class Page(QWidget):
    names: ClassVar[tuple[str, ...]]  # by which scenes open it, or a part of it; its own is first
    changed = Signal()  # one of its own switches

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    @property
    def name(self) -> str:
        """The one of its `names` that opens it as it is now."""
        return self.names[0]

    def open_at(self, name: str, stage: str) -> None:
        """The inverse of `capture`."""

    def capture(self) -> dict[str, str]:
        return {"page": self.name}

    def on_show(self, card: QWidget | None) -> OnShow:
        return OnShow("inside", self.name)

    @property
    def chooses(self) -> Literal["", "head", "layer"]:
        """What the view offers a choice of."""
        return ""

    def questions(self, frame: Frame, runs: ModelRuns) -> Questions:
        raise NotImplementedError

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        raise NotImplementedError
