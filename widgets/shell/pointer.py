"""The pen and the spotlight, on the projector and on the lecturer's own screen alike."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from explorer.drawing.geometry import Point
from explorer.session.walk import Stroke
from widgets.kit import theme
from widgets.kit.guard import guarded

Tool = Literal["", "pen", "spotlight"]
# In heights of the screen:
_NIB, _LIGHT = 0.007, 0.17
_SHADE = QColor(0, 0, 0, 165)


class Pointer(QObject):
    """Its points are shares of the screen's width and height."""

    changed = Signal()

    def __init__(self, parent: QObject, ink: Callable[[], list[Stroke]]) -> None:
        super().__init__(parent)
        self.tool: Tool = ""
        self.at: Point = (0.5, 0.5)
        self.ink, self.is_on = ink, False  # ink is shown only in Present
        self._shown: object = None

    def toggle(self, tool: Tool) -> None:
        self.tool = "" if self.tool == tool else tool
        self.changed.emit()

    def switch(self, on: bool) -> None:
        self.is_on, self.tool = on, ""
        self.changed.emit()

    def move_to(self, point: Point, *, drawing: bool) -> None:
        self.at = point
        if drawing and self.tool == "pen" and (strokes := self.ink()):
            strokes[-1] = (*strokes[-1], point)
        self.changed.emit()

    def press(self, point: Point) -> None:
        if self.tool == "pen":
            self.ink().append((point,))
        self.move_to(point, drawing=False)

    def wipe(self) -> None:
        self.ink().clear()
        self.changed.emit()

    def follow_slide(self) -> None:
        """Each slide has its own ink."""
        if self._shown is not (strokes := self.ink()):
            self._shown = strokes
            self.changed.emit()


class PointerLayer(QWidget):
    """It lies over its parent, and takes the mouse only while a tool is in hand."""

    def __init__(self, parent: QWidget, pointer: Pointer) -> None:
        super().__init__(parent)
        self.pointer = pointer
        self.setMouseTracking(True)
        self.setAccessibleName("Pen and spotlight")
        parent.installEventFilter(self)
        pointer.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        tool, parent = self.pointer.tool, self.parentWidget()
        self.setVisible(self.pointer.is_on and bool(tool or self.pointer.ink()))
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not tool)
        self.setCursor(Qt.CursorShape.CrossCursor if tool == "pen" else Qt.CursorShape.BlankCursor)
        if parent:
            self.setGeometry(parent.rect())
        self.raise_()
        self.update()

    def _shares(self, event: QMouseEvent) -> Point:
        at = event.position()
        return round(at.x() / self.width(), 4), round(at.y() / self.height(), 4)

    def _pixels(self, point: Point) -> QPointF:
        return QPointF(point[0] * self.width(), point[1] * self.height())

    @guarded
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.setGeometry(watched.rect())
        return False

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.pointer.press(self._shares(event))
        else:
            self.pointer.toggle(self.pointer.tool)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        is_down = bool(event.buttons() & Qt.MouseButton.LeftButton)
        self.pointer.move_to(self._shares(event), drawing=is_down)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            round_ends = Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
            width = max(2.0, _NIB * self.height())
            painter.setPen(QPen(theme.colour("bad"), width, Qt.PenStyle.SolidLine, *round_ends))
            for stroke in self.pointer.ink():
                points = list(map(self._pixels, stroke))
                painter.drawPoints(points[:1])
                painter.drawPolyline(points)
            if self.pointer.tool == "spotlight":
                shade, radius = QPainterPath(), _LIGHT * self.height()
                shade.addRect(QRectF(self.rect()))
                shade.addEllipse(self._pixels(self.pointer.at), radius, radius)
                painter.fillPath(shade, _SHADE)
