"""A line chart's plot, with zoom, a crosshair, and curves that grow smoothly."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from explorer.drawing import line_chart
from explorer.drawing.chart_labels import draw_crosshair, draw_labels
from explorer.drawing.chart_layout import ChartLayout
from explorer.drawing.glide import TICK_MILLISECONDS, Glide
from explorer.drawing.marks import Drawing, Mark
from explorer.drawing.plot import Plot, Span
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.painting import layer_of, paint, point_of, rect_of

_ZOOM_PER_NOTCH = 0.74


def _drawn(plot: Plot) -> tuple[object, ...]:
    """All that the layers depend on. Curves that have not grown are the very same objects."""
    series = [(s.name, s.colour, s.style, id(s.curve)) for s in plot.series]
    settings = [v for name, v in vars(plot).items() if name not in ("series", "now", "gliding")]
    return series, settings


def _zoomed(span: Span, centre: float, factor: float) -> Span:
    """Unchanged where floating-point numbers could no longer tell its ends apart."""
    low, high = (centre + (end - centre) * factor for end in span)
    is_usable = 1e-9 * max(1.0, abs(centre)) < high - low < 1e30
    return (low, high) if is_usable else span


class Canvas(QWidget):
    hovered = Signal(object)  # an x, or None
    zoomed = Signal(object)  # a span of x in axis coordinates, or None for all

    def __init__(self) -> None:
        super().__init__()
        self.plot, self.glide = Plot(""), Glide()
        self.crosshair: float | None = None
        self._zoomed_x: Span | None = None
        self._zoomed_y: Span | None = None
        self._dragged: QPointF | None = None
        self._theme = theme.now()
        self._placed: ChartLayout | None = None
        # Under the curves, the curves, and over them. Between frames, only their clip moves.
        self._layers: tuple[Sequence[Mark], QPixmap, Sequence[Mark]] | None = None
        self._timer = QTimer(self, interval=TICK_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._move_on)
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    @property
    def placed(self) -> ChartLayout:
        if self._placed is None:
            zoom = self._zoomed_x, self._zoomed_y
            self._placed = ChartLayout(self.plot, rect_of(self), Drawing().style, *zoom)
        return self._placed

    def show_plot(self, plot: Plot) -> None:
        before, self.plot = self.plot, plot
        axes = [(each.log_x, each.log_y, each.x_label, each.title) for each in (before, plot)]
        if axes[0] != axes[1]:
            self._zoomed_x = self._zoomed_y = None
        if (_drawn(before), self._theme) != (_drawn(plot), theme.now()):  # a rewind moves the clip
            self._theme = theme.now()
            self._redraw()
        if not self.glide.aim(plot.now, smoothly=plot.gliding):
            self._timer.stop()
        elif not self._timer.isActive():
            self._timer.start()
        self.update()

    def set_crosshair(self, x: float | None) -> None:
        if x != self.crosshair:
            self.crosshair = x
            self.update()

    def set_zoom(self, span: Span | None) -> None:
        self._zoomed_x = span
        if span is None:
            self._zoomed_y = None
        self._redraw()

    def _redraw(self) -> None:
        self._placed = self._layers = None
        self.update()

    def _move_on(self) -> None:
        """Repaints only the strip that the tips move through."""
        left = self.placed.edge(self.glide.tip)
        if self.glide.move_on(smoothly=self.isVisible()):
            width = self.placed.edge(self.glide.tip) - left
            margin = theme.px(11)
            self.update(QRect(int(left) - margin, 0, int(width) + 2 * margin, self.height()))
        else:
            self._timer.stop()
            self.update()

    def draw(self, drawing: Drawing) -> None:
        line_chart.draw_layers(drawing, replace(self.placed, plot=self.plot))

    def _painted_layers(self) -> tuple[Sequence[Mark], QPixmap, Sequence[Mark]]:
        if not self._layers or self._layers[1].devicePixelRatio() != self.devicePixelRatioF():
            drawing, curves = Drawing(), Drawing()
            line_chart.draw_ground(drawing, self.placed)
            under = len(drawing.marks)
            draw_labels(drawing, self.placed)
            line_chart.draw_curves(curves, self.placed)
            self._layers = (
                drawing.marks[:under],
                layer_of(self, curves.marks),
                drawing.marks[under:],
            )
        return self._layers

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        layout, (under, curves, over) = self.placed, self._painted_layers()
        edge, moving = layout.edge(self.glide.tip), Drawing()
        clips = [(line_chart.behind(layout, edge), 1.0)]
        if faint := line_chart.ahead(self.plot, layout, edge):
            clips.append((faint, line_chart.AHEAD_OPACITY))
        if self.glide.tip is not None:
            line_chart.draw_tips(moving, layout, edge)
        if self.crosshair is not None:
            draw_crosshair(moving, layout, self.crosshair)
        with QPainter(self) as painter:
            paint(painter, under)
            for clip, opacity in clips:
                painter.save()
                painter.setClipRect(QRectF(*clip))
                painter.setOpacity(opacity)
                painter.drawPixmap(0, 0, curves)
                painter.restore()
            paint(painter, [*over, *moving.marks])

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._redraw()

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        """The wheel zooms x, and with Ctrl also y. In front of a class it does nothing."""
        if theme.now().presenting:
            return
        layout, factor = self.placed, _ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120)
        x, y = layout.place_at(point_of(event.position()))
        if self._zoomed_y or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._zoomed_y = _zoomed(layout.y_span, y, factor)
        self.set_zoom(_zoomed(layout.x_span, x, factor))
        self.zoomed.emit(self._zoomed_x)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._dragged = event.position()

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged = None

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged is not None:
            self._pan(self._dragged, event.position())
            self._dragged = event.position()
        point = point_of(event.position())
        x = self.placed.place_at(point)[0]
        value = 10.0 ** min(x, 300) if self.plot.log_x else x
        self.hovered.emit(value if self.placed.area.contains(point) else None)

    def _pan(self, start: QPointF, end: QPointF) -> None:
        """Along the axes that are zoomed."""
        (x0, y0), (x1, y1) = (self.placed.place_at(point_of(each)) for each in (start, end))
        if span := self._zoomed_y:
            self._zoomed_y = span[0] + y0 - y1, span[1] + y0 - y1
        if span := self._zoomed_x:
            self.set_zoom((span[0] + x0 - x1, span[1] + x0 - x1))
            self.zoomed.emit(self._zoomed_x)

    @guarded
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.set_zoom(None)
        self.zoomed.emit(None)

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)
