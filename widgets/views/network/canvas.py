"""The widget that holds the diagram: it zooms and pans it, and says what the user meant."""

import time
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QSizePolicy, QToolTip, QWidget

from explorer.diagram.boxes import draw_carried_layer
from explorer.diagram.contents import Diagram
from explorer.diagram.layout import Layout, fit
from explorer.diagram.network import draw_diagram, pen_for
from explorer.diagram.pen import Pen
from explorer.diagram.target import Target
from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.spec.model import HeadName, Model
from explorer.spec.shape import Shape
from widgets.kit.guard import guarded
from widgets.kit.painting import layer_of, paint, point_of, rect_of
from widgets.kit.plain_text import plain_tooltip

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
        self.targets: list[Target] = []  # of the picture on screen, in its pixels
        self.zoom, self._offset = 1.0, QPointF()
        self._last_layout: tuple[object, Layout] | None = None  # with what it was made for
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

    def layout_of(self, model: Model, shape: Shape, selected: HeadName) -> Layout:
        key = model, shape, selected, self.size(), theme.now().scale
        if not self._last_layout or self._last_layout[0] != key:
            layout = fit(model, shape, max(200, self.width()), max(100, self.height()), selected)
            self._last_layout = key, layout
        return self._last_layout[1]

    @property
    def shown_layout(self) -> Layout | None:
        diagram = self.diagram
        return self.layout_of(diagram.model, diagram.shape, diagram.selected) if diagram else None

    @property
    def _zoomed_box(self) -> Rect:
        width, height = max(1, self.width()), max(1, self.height())
        return Rect(*point_of(self._offset), self.zoom * width, self.zoom * height)

    def pen(self, layout: Layout) -> Pen:
        """It converts between the layout's units and the widget's pixels, and has no marks yet."""
        return pen_for(Drawing(), layout, self._zoomed_box)

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """0 shows all of it again. Without a point, it closes in on the selected layer."""
        layout = self.shown_layout
        column = layout.column(self.diagram.selected[0]) if layout and self.diagram else None
        if about is None and layout and column and column.box and self.zoom == 1:
            about = QPointF(*self.pen(layout).placed(column.box.centre))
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

    def draw(self, drawing: Drawing) -> None:
        """Without its controls, as an export shows it."""
        if self.diagram:
            plain = replace(self.diagram, has_controls=False, editable=False)
            draw_diagram(plain, drawing, self._zoomed_box, self.shown_layout)
        else:
            drawing.paragraph(rect_of(self), self.message, theme.px(13))

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not (self.diagram and (layout := self.shown_layout)):
                self.draw(drawing := Drawing())
                paint(painter, drawing.marks)
                return
            painter.drawPixmap(0, 0, self._cached_image(self.diagram, layout))
            if self._earlier:
                self._paint_earlier_maps(painter, self._earlier)
            paint(painter, self._overlay(layout).marks)

    def _cached_image(self, diagram: Diagram, layout: Layout) -> QPixmap:
        if self._image is None or self._image.devicePixelRatio() != self.devicePixelRatioF():
            self.targets = draw_diagram(diagram, drawing := Drawing(), self._zoomed_box, layout)
            self._image = layer_of(self, drawing.marks)
            if self._mouse is not None and self.underMouse() and QToolTip.isVisible():
                QTimer.singleShot(0, self, self._hover)
        return self._image

    def _paint_earlier_maps(self, painter: QPainter, earlier: QPixmap) -> None:
        elapsed = (time.perf_counter() - self._arrived) / (self._blend_seconds or 1)
        painter.setOpacity(max(0, 1 - elapsed))
        ratio = earlier.devicePixelRatio()
        for box in (QRectF(*target.box).toRect() for target in self.targets if target.has_map):
            source = QRectF(QPointF(box.topLeft()) * ratio, QSizeF(box.size()) * ratio)
            painter.drawPixmap(QRectF(box), earlier, source)
        painter.setOpacity(1)

    def _overlay(self, layout: Layout) -> Drawing:
        """The ring of the keyboard's focus, and a layer that is being dragged."""
        pen = self.pen(layout)
        by_keyboard = self.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
        if self.hasFocus() and by_keyboard:
            pen.drawing.rectangle(
                rect_of(self).adjusted(0.5, 0.5, -0.5, -0.5), None, "weight", 8, 1
            )
        if self._carried:
            name, point = self._carried
            draw_carried_layer(pen, layout, name, pen.in_own_units(point_of(point)))
        return pen.drawing

    # The mouse and the keys

    def carry(self, name: str, point: QPointF | None) -> None:
        """Show where a layer would land if it were dropped at a point of this widget."""
        self._carried = (name, point) if point is not None and self.gap_at(point) else None
        self.update()

    def gap_at(self, point: QPointF) -> str:
        """The name that a layer dropped here would get; empty outside the diagram."""
        layout, at = self.shown_layout, point_of(point)
        if not (layout and self.diagram and self.diagram.editable and rect_of(self).contains(at)):
            return ""
        return layout.gap_at(self.pen(layout).in_own_units(at)[0])[0]

    def target_at(self, point: QPointF) -> Target | None:
        at, targets = point_of(point), self.targets if self.diagram else []
        return next((target for target in reversed(targets) if target.box.contains(at)), None)

    def _hover(self) -> None:
        if (point := self._mouse) is not None:
            target = self.target_at(point)
            text = target.describe(point_of(point)) if target else ""
            QToolTip.showText(self.mapToGlobal(point.toPoint()), plain_tooltip(text), self)
            acts = target and (target.action or target.rows or target.patches)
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
            self.clicked.emit(pressed[1], pressed[1].row_at(point_of(pressed[0])))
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
