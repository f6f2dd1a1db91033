"""The widget that holds the diagram: it scales, zooms and pans it, and says what the user meant."""

import time

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QSizePolicy, QToolTip, QWidget

from explorer.spec.model import HeadName, Model
from widgets.charts.vectors import blank_layer, drawing_vectors
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.plain_text import plain_tooltip
from widgets.views.network.answer import paint_answer
from widgets.views.network.boxes import paint_boxes
from widgets.views.network.diagram import Diagram, Target
from widgets.views.network.gradient import paint_gradient
from widgets.views.network.layout import LEAST, MOST_HEIGHT, Detail, Layout, lay_out
from widgets.views.network.stream import paint_maps, paint_wiring
from widgets.views.network.strokes import Strokes

_MOST_ZOOM = 24.0
_BLEND_MILLISECONDS = 20
_LONGEST_BLEND = 0.5  # seconds
_ZOOM_KEYS = {
    Qt.Key.Key_Plus: 1.5,
    Qt.Key.Key_Equal: 1.5,
    Qt.Key.Key_Minus: 1 / 1.5,
    Qt.Key.Key_0: 0,
}


class NetworkCanvas(QWidget):
    clicked = Signal(object, object)  # a target, and the row of it or None
    moved = Signal(str, str)  # a layer, and the gap that it was dropped in
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.diagram: Diagram | None = None
        self.message = ""  # shown while there is no diagram
        self.targets: list[Target] = []
        self.zoom, self._offset = 1.0, QPointF()
        self._laid: tuple[object, Layout, float] | None = None
        self._image: QPixmap | None = None
        self._earlier: QPixmap | None = None  # the last step's maps, which fade into the new ones
        self._arrived, self._blend_seconds = 0.0, 0.0
        self._blending = QTimer(
            self, interval=_BLEND_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer
        )
        self._blending.timeout.connect(self._blend)
        self._pressed: tuple[QPointF, Target | None] | None = None
        self._dragging = False
        self._carried: tuple[str, QPointF] | None = None  # a layer's name, under the mouse
        self._mouse: QPointF | None = None
        self.setAccessibleName("Network diagram")
        self.setAccessibleDescription(
            "Left and right choose a layer, and with Shift move it. Up and down choose a token."
        )
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    # Geometry

    def layout_of(self, model: Model, selected: HeadName) -> Layout:
        return self._fitted(model, selected)[0]

    def _fitted(self, model: Model, selected: HeadName) -> tuple[Layout, float]:
        """As large as leaves room to open every layer, but never so small as to be hard to read."""
        key = model, selected, self.size(), theme.now().scale
        if not self._laid or self._laid[0] != key:
            size = QSizeF(self.size()).expandedTo(QSizeF(200, 100))
            most = min(size.width() / LEAST.width(), size.height() / LEAST.height())
            least = min(most, max(0.92 * theme.now().scale, 0.72 * most))
            for scale in dict.fromkeys((most, (most + least) / 2, least)):
                room = QSizeF(size.width() / scale, min(MOST_HEIGHT, size.height() / scale))
                layout = lay_out(model, room, *selected)
                if all(column.detail == Detail.FULL for column in layout.columns):
                    break
            self._laid = key, layout, min(scale, size.width() / layout.size.width())
        return self._laid[1:]

    @property
    def placed(self) -> Layout | None:
        return self.layout_of(self.diagram.model, self.diagram.selected) if self.diagram else None

    @property
    def transform(self) -> QTransform:
        """From the diagram's units to the widget's."""
        if not self.diagram:
            return QTransform()
        layout, scale = self._fitted(self.diagram.model, self.diagram.selected)
        top = (self.height() - scale * layout.size.height()) / 2 * self.zoom
        scale *= self.zoom
        return QTransform(scale, 0, 0, scale, self._offset.x(), self._offset.y() + top)

    def _within(self, point: QPointF) -> QPointF:
        return self.transform.inverted()[0].map(point)

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """0 shows all of it again. Without a point, it closes in on the selected layer."""
        layout = self.placed
        column = layout.column(self.diagram.selected[0]) if layout and self.diagram else None
        if about is None and column and column.box and self.zoom == 1:
            about = self.transform.map(column.box.center())
        elif about is None:
            about = QRectF(self.rect()).center()
        before, self.zoom = self.zoom, min(max(1.0, self.zoom * factor), _MOST_ZOOM)
        self._pan_to(about - (about - self._offset) * (self.zoom / before))

    def _pan_to(self, offset: QPointF) -> None:
        x = min(0.0, max(offset.x(), self.width() * (1 - self.zoom)))
        self._offset = QPointF(x, min(0.0, max(offset.y(), self.height() * (1 - self.zoom))))
        self._redraw()

    # Drawing

    def show_diagram(self, diagram: Diagram | None, *, blend: bool = False) -> None:
        """With `blend`, the maps fade from the last step's over as long as that one was shown."""
        old, now = self.diagram, time.perf_counter()
        same = old and diagram and (old.model, old.selected) == (diagram.model, diagram.selected)
        earlier = self._image if blend and same else None
        self.diagram, self._blend_seconds = diagram, min(_LONGEST_BLEND, now - self._arrived)
        self._redraw()
        self._earlier, self._arrived = earlier, now
        if earlier:
            self._blending.start()

    def _redraw(self) -> None:
        self._image = self._earlier = None
        self.update()

    def _blend(self) -> None:
        if not self._earlier or time.perf_counter() > self._arrived + self._blend_seconds:
            self._earlier = None
            self._blending.stop()
        self.update()

    def _paint_diagram(self, painter: QPainter, diagram: Diagram, layout: Layout) -> list[Target]:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setWorldTransform(self.transform, combine=True)
        strokes = Strokes(painter)
        for paint in (paint_wiring, paint_boxes, paint_maps, paint_gradient):
            paint(strokes, diagram, layout)
        paint_answer(strokes, diagram, layout.answer)
        if diagram.editable and not drawing_vectors():
            zone = layout.answer.translated(0, layout.answer.height() + 12)
            zone.setBottom(layout.band.bottom())
            painter.setPen(QPen(theme.colour("muted", 0.6), 1, Qt.PenStyle.DashLine))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(zone, 8, 8)
            strokes.paragraph(
                zone.adjusted(8, 0, -8, 0), "Drop a layer here, or between two others", 11
            )
        return strokes.targets

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not (self.diagram and (layout := self.placed)):
                painter.setPen(theme.colour("muted"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.message)
            elif drawing_vectors():
                painter.setClipRect(self.rect())
                self._paint_diagram(painter, self.diagram, layout)
            else:
                self._paint_cached(painter, self.diagram, layout)

    def _paint_cached(self, painter: QPainter, diagram: Diagram, layout: Layout) -> None:
        if self._image is None or self._image.devicePixelRatio() != self.devicePixelRatioF():
            self._image = blank_layer(self)
            with QPainter(self._image) as cached:
                self.targets = self._paint_diagram(cached, diagram, layout)
            if self._mouse is not None and self.underMouse() and QToolTip.isVisible():
                QTimer.singleShot(0, self, self._hover)
        painter.drawPixmap(0, 0, self._image)
        if self._earlier:
            painter.setOpacity(
                max(0, 1 - (time.perf_counter() - self._arrived) / (self._blend_seconds or 1))
            )
            ratio, transform = self._earlier.devicePixelRatio(), self.transform
            for box in (transform.mapRect(t.box).toRect() for t in self.targets if t.picture):
                source = QRectF(QPointF(box.topLeft()) * ratio, QSizeF(box.size()) * ratio)
                painter.drawPixmap(QRectF(box), self._earlier, source)
            painter.setOpacity(1)
        if self.hasFocus() and self.window().testAttribute(
            Qt.WidgetAttribute.WA_KeyboardFocusChange
        ):
            painter.setPen(theme.colour("weight"))
            painter.drawRoundedRect(self.rect().adjusted(0, 0, -1, -1), 8, 8)
        if self._carried:
            self._paint_carried(painter, layout, *self._carried)

    def _paint_carried(self, painter: QPainter, layout: Layout, name: str, point: QPointF) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setWorldTransform(self.transform)
        strokes, at = Strokes(painter), self._within(point)
        x, colour = layout.place_at(at.x())[1], theme.colour("weight")
        strokes.line([(x, layout.band.top() - 10), (x, layout.band.bottom() + 4)], colour, 4)
        width = strokes.width_of(name, 12, bold=True) + 20
        card = QRectF(at.x() - width / 2, at.y() - 28, width, 24)
        strokes.frame(card, theme.colour("card"), colour, 6, 1.5)
        strokes.text(card, name, 12, "text", bold=True)

    # The mouse and the keys

    def carry(self, name: str, point: QPointF | None) -> None:
        """Show where a layer would land if it were dropped at a point of this widget."""
        self._carried = (name, point) if point is not None and self.gap_at(point) else None
        self.update()

    def gap_at(self, point: QPointF) -> str:
        """The name that a layer dropped here would get; empty outside the diagram."""
        inside = self.diagram and self.diagram.editable and QRectF(self.rect()).contains(point)
        return self.placed.place_at(self._within(point).x())[0] if inside and self.placed else ""

    def target_at(self, point: QPointF) -> Target | None:
        at, targets = self._within(point), self.targets if self.diagram else []
        return next((target for target in reversed(targets) if target.box.contains(at)), None)

    def _hover(self) -> None:
        if (point := self._mouse) is not None:
            target = self.target_at(point)
            text = target.describe(self._within(point)) if target else ""
            QToolTip.showText(self.mapToGlobal(point.toPoint()), plain_tooltip(text), self)
            acts = target and (target.action or target.rows)
            self.setCursor(
                Qt.CursorShape.PointingHandCursor if acts else Qt.CursorShape.ArrowCursor
            )

    def _held_layer(self) -> str:
        """Zoomed in, a drag pans instead."""
        target = self._pressed[1] if self._pressed else None
        movable = self.diagram and self.diagram.editable and self.zoom == 1
        return target.part if target and movable and target.action == "select" else ""

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._mouse, self._dragging = event.position(), False
            self._pressed = self._mouse, self.target_at(self._mouse)
        else:
            event.ignore()

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        last, point = self._mouse or event.position(), event.position()
        self._mouse = point
        if not self._pressed:
            self._hover()
            return
        distance = (point - self._pressed[0]).manhattanLength()
        self._dragging |= distance > QApplication.startDragDistance()
        if self._dragging and self.diagram and (name := self._held_layer()):
            QToolTip.hideText()
            self.carry(self.diagram.model.label(name), point)
        elif self._dragging:
            self._pan_to(self._offset + point - last)

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        name, pressed, self._pressed = self._held_layer(), self._pressed, None
        self.carry("", None)
        if pressed and pressed[1] and not self._dragging:
            self.clicked.emit(pressed[1], pressed[1].row_at(self._within(pressed[0])))
        elif name and self._dragging and (gap := self.gap_at(event.position())):
            self.moved.emit(name, gap)

    @guarded
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """It is no second click, or it would remove the layer that has just moved under it."""
        self.zoom_by(0)

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self._mouse = None

    @guarded
    def focusOutEvent(self, event: QFocusEvent) -> None:
        """Escape takes the focus away, and so calls a drag off."""
        self._pressed = None
        self.carry("", None)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ZOOM_KEYS:
            self.zoom_by(_ZOOM_KEYS[Qt.Key(event.key())])
        else:
            event.ignore()  # the view takes the rest

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._pan_to(self._offset)
        self.resized.emit()
