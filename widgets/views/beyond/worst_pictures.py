"""The held-out pictures on which a model does worst."""

from functools import partial

from PySide6.QtCore import Signal

from explorer.analysis.questions import Beyond, Mistake
from explorer.drawing.picture_wall import draw_wall
from explorer.figures.beyond import mistaken_picture
from explorer.session.frame import Frame
from explorer.session.session import Session
from explorer.tasks.pictures.task import PictureTask
from widgets.charts.patch_view import PatchView
from widgets.kit.titled import TitledCard


class WorstPictures(TitledCard):
    opened = Signal()

    def __init__(self, session: Session) -> None:
        self.session, self.wall = session, PatchView("Worst pictures")
        super().__init__("", (self.wall, 1))
        self.mistakes: tuple[Mistake, ...] = ()
        self.wall.clicked.connect(self._open)

    def show_frame(self, frame: Frame) -> None:
        runs, task = frame.selected, frame.task
        assert isinstance(task, PictureTask)
        found = frame.answer(runs, Beyond()) if runs else None
        self.mistakes = found.worst if found else ()
        self.title.setText(f"Worst examples of {runs.model.name}" if runs else "Worst examples")
        if not self.mistakes:
            self.wall.show_message(frame.placeholder(runs, Beyond()) if runs else "")
            return
        pictures = [mistaken_picture(task, x) for x in self.mistakes]
        tips = [f"Loss {x.loss:.3g}. Click to open it in the race." for x in self.mistakes]
        self.wall.show_drawing(partial(draw_wall, pictures, tips=tips, action="choose"))

    def _open(self, index: int) -> None:
        self.session.examples.show(self.mistakes[index].example)
        self.opened.emit()
