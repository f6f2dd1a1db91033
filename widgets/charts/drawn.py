"""A part of a view that shows a drawing, and says on hover what its spots are."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Spot
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.live_tip import LiveTip
from widgets.kit.painting import paint, point_of, rect_of

Draw = Callable[[Drawing, Rect], None]


def draw_message(words: str, drawing: Drawing, box: Rect) -> None:
    """In place of a figure that cannot be shown."""
    width = min(box.width - 8, theme.px(460))
    drawing.paragraph(Rect.around(box.centre, width, box.height), words, theme.px(13))


class Drawn(QWidget):
    clicked = Signal(int)  # the number of a spot that has an action

    def __init__(self, name: str) -> None:
        super().__init__()
        self.drawing = Drawing()
        self._draw: Draw = lambda drawing, box: None
        self.tip = LiveTip(self, self.tip_at)
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_drawing(self, draw: Draw) -> None:
        self._draw, self.drawing = draw, Drawing()
        if min(self.width(), self.height()) > 24:
            draw(self.drawing, rect_of(self).adjusted(3, 3, -3, -3))
        self.setAccessibleDescription(" ".join(text.text for text in self.drawing.texts))
        self.tip.refresh()
        self.update()

    def show_message(self, words: str) -> None:
        self.show_drawing(partial(draw_message, words))

    def draw(self, drawing: Drawing) -> None:
        drawing.marks += self.drawing.marks

    def spot_at(self, point: QPointF) -> Spot:
        return self.drawing.spot_at(point_of(point)) or Spot(rect_of(self))

    def tip_at(self, point: QPointF) -> str:
        return self.spot_at(point).tip

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self.tip.forget()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_drawing(self._draw)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint(painter, self.drawing.marks)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        spot, shapes = self.spot_at(event.position()), Qt.CursorShape
        self.tip.show_at(event.position())
        self.setCursor(shapes.PointingHandCursor if spot.action else shapes.ArrowCursor)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        spot = self.spot_at(event.position())
        if spot.action and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(spot.number)
        else:
            event.ignore()
