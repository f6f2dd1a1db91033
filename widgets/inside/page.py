"""What each page of the inside view is."""

from collections.abc import Iterator
from typing import Any, ClassVar

from PySide6.QtWidgets import QWidget

from explorer.results.questions import Question
from explorer.session.frame import Frame
from explorer.session.lane import Lane
from explorer.session.session import Session


class Page(QWidget):
    needs_attention: ClassVar[bool] = True
    chooses: ClassVar[str] = "head"  # what the view offers a choice of: "head", "layer" or nothing

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def questions(self, frame: Frame, lane: Lane) -> Iterator[tuple[Question[Any], int]]:
        """Each with the number of forward passes that it takes."""
        raise NotImplementedError

    def show_lane(self, frame: Frame, lane: Lane) -> None:
        raise NotImplementedError
