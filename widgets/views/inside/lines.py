"""Attention drawn as messages that pass from keys to queries."""

from dataclasses import replace

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QMouseEvent

from explorer.drawing.marks import Drawing
from explorer.drawing.messages import draw_all_messages, token_boxes
from explorer.drawing.picture import Picture
from widgets.charts.drawn import draw_message
from widgets.kit.guard import guarded
from widgets.kit.painting import Painted, point_of, rect_of


class Lines(Painted):
    clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self.message = ""
        self._hovered: int | None = None
        self.setMouseTracking(True)
        self.setAccessibleName("Messages between tokens")

    def show_picture(self, picture: Picture | None) -> None:
        self.picture = picture
        self.update()

    def show_message(self, message: str) -> None:
        self.message = message
        self.show_picture(None)

    def _query_at(self, event: QMouseEvent) -> int | None:
        boxes = token_boxes(len(self.picture.rows), rect_of(self)) if self.picture else []
        point = point_of(event.position())
        return next((index for index, box in enumerate(boxes) if box.contains(point)), None)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (query := self._query_at(event)) != self._hovered:
            self._hovered = query
            self.update()

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (query := self._query_at(event)) is not None:
            self.clicked.emit(query)

    def draw(self, drawing: Drawing) -> None:
        if not (picture := self.picture):
            draw_message(self.message, drawing, rect_of(self))
            return
        row = picture.row if self._hovered is None else self._hovered
        draw_all_messages(replace(picture, row=row), drawing, rect_of(self))
