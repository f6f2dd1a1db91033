"""A plot on pyqtgraph's axes, with zoom, a crosshair, and curves that grow smoothly."""

import math
import time
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPixmap, QWheelEvent
from PySide6.QtWidgets import QSizePolicy

from explorer.analysis.curves import Reals
from explorer.drawing.plot import Plot, extent, scaled, short, ticks, y_range
from widgets.charts.plot_painter import PlotPainter
from widgets.charts.vectors import blank_layer, drawing_vectors
from widgets.kit import theme
from widgets.kit.guard import guarded

_GLIDE_MILLISECONDS = 20
_Align = Qt.AlignmentFlag


class _Axis(pg.AxisItem):  # type: ignore[misc]
    def __init__(self, side: str) -> None:
        super().__init__(side, maxTickLength=3)
        self.kind: tuple[bool, bool, tuple[str, ...]] = (False, False, ())  # log, share, names
        self.setStyle(hideOverlappingLabels=False, textFillLimits=[(0, 2.0)])

    def set_kind(self, log: bool, share: bool, names: tuple[str, ...] = ()) -> None:
        if self.kind != (log, share, names):
            self.kind = log, share, names
            self.setTicks(None)  # has them worked out again

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        log, share, names = self.kind
        if names:
            return [(1, list(range(len(names))))]
        room = theme.px(26 if self.orientation == "left" else 58)
        return [(1, ticks(low, high, max(3, int(size // room)), log=log, share=share))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        log, share, names = self.kind
        if names:
            most = max(4, int(self.width() / len(names) / theme.px(6.5)))
            return [name if len(name) <= most else name[: most - 1] + "…" for name in names]
        numbers = [10.0 ** min(value, 300) if log else value for value in values]
        return [f"{100 * number:.3g}%" if share else short(number) for number in numbers]


def _drawn(plot: Plot) -> tuple[object, ...]:
    """All that the drawing depends on. Curves that have not grown are the very same objects."""
    series = [(s.name, s.colour, s.style, id(s.curve)) for s in plot.series]
    return series, plot.title, plot.x_label, plot.x_range, plot.levels, plot.shaded, plot.spots


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    hovered = Signal(object)  # an x, or None
    zoomed = Signal(object)  # a range of x in axis coordinates, or None for all

    def __init__(self) -> None:
        self._theme: object = None
        super().__init__(background=None)
        self.axes = {side: _Axis(side) for side in ("left", "bottom")}
        self.box = pg.ViewBox(enableMenu=False, defaultPadding=0)
        self.box.disableAutoRange()
        grid = pg.GraphicsLayout()
        grid.setSpacing(0)
        grid.addItem(self.axes["left"], 0, 0)
        grid.addItem(self.box, 0, 1)
        grid.addItem(self.axes["bottom"], 1, 1)
        for axis in self.axes.values():
            axis.linkToView(self.box)
        grid.setContentsMargins(0, 6, 14, 0)
        self.setCentralItem(grid)
        self.setStyleSheet("background: transparent")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plot, self.log_x, self.log_y = Plot(""), False, False
        self.crosshair: float | None = None
        self.tip: float | None = None  # how far the curves are drawn just now
        self._held = [False, False]  # whether the user has zoomed x, and y
        self._plot_painter: PlotPainter | None = None
        self._lines: QPixmap | None = None
        self._arrived = self._glided = 0.0
        self._interval = 0.2  # between frames
        self._timer = QTimer(
            self, interval=_GLIDE_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer
        )
        self._timer.timeout.connect(self._glide)
        self.box.sigRangeChanged.connect(self._redo)
        self.box.sigResized.connect(self._redo)
        self.sigDeviceRangeChanged.connect(self._restyle)
        self.box.sigRangeChangedManually.connect(self._hold)

    def show_plot(self, plot: Plot, *, log_x: bool, log_y: bool) -> None:
        before = self.plot
        drawn = _drawn(before), self.log_x, self.log_y, self._theme
        if (log_x, log_y, plot.x_label, plot.title) != (
            self.log_x,
            self.log_y,
            before.x_label,
            before.title,
        ):
            self._held = [False, False]
        self.plot, self.log_x, self.log_y = plot, log_x, log_y
        self.axes["left"].set_kind(log_y, plot.share)
        self.axes["bottom"].set_kind(log_x, False, tuple(plot.x_names))
        self._restyle()
        if drawn != (_drawn(plot), log_x, log_y, self._theme):  # a rewind moves only the clip
            self._fit()
            self._redo()
        if plot.now != before.now:
            now = time.perf_counter()
            self._interval, self._arrived = min(0.6, max(0.01, now - self._arrived)), now
        if plot.gliding and self.tip is not None and plot.now is not None and plot.now >= self.tip:
            if not self._timer.isActive():
                self._glided = time.perf_counter()
                self._timer.start()
        else:
            self.tip = plot.now
            self._timer.stop()
        self.viewport().update()

    def set_crosshair(self, x: float | None) -> None:
        if x != self.crosshair:
            self.crosshair = x
            self.viewport().update()

    def set_zoom(self, x_range: tuple[float, float] | None) -> None:
        self._held = [x_range is not None, self._held[1] and x_range is not None]
        if x_range:
            self.box.setXRange(*x_range, padding=0)
        self._fit()

    def _hold(self, changed: Any) -> None:
        self._held = [True, self._held[1] or bool(changed[1])]
        self.zoomed.emit(tuple(self.box.viewRange()[0]))

    def _fit(self) -> None:
        plot = self.plot
        xs = [np.array(plot.x_range, dtype=np.float64)] if plot.x_range else []
        if not xs or self.log_x:
            xs += [series.curve.x for series in plot.series]
        low, high = extent(xs, log=self.log_x) or (0.0, 1.0)
        margin = 0.4 if plot.x_names else 0.02 * (high - low) or 1.0
        wanted = [low - margin, high + margin], list(y_range(plot, log=self.log_y))
        setters = self.box.setXRange, self.box.setYRange
        for held, now, span, setter in zip(
            self._held, self.box.viewRange(), wanted, setters, strict=True
        ):
            if not held and now != span:
                setter(*span, padding=0)

    def _restyle(self, *changed: object) -> None:
        if self._theme != theme.now():
            self._theme = theme.now()
            for axis in self.axes.values():
                axis.setPen(pg.mkPen(None))
                axis.setTextPen(theme.colour("muted"))
                axis.setTickFont(theme.font(11))
            self.axes["left"].setWidth(theme.px(40))
        self.axes["bottom"].setHeight(theme.px(18 if self._label_in_corner() else 32))

    def _label_in_corner(self) -> bool:
        """In a low chart, a short name for x stands beside its ticks instead of under them."""
        return len(self.plot.x_label) <= (4 if self.height() < theme.px(170) else 0)

    def _redo(self, *changed: object) -> None:
        self._plot_painter = self._lines = None
        self.viewport().update()

    def _glide(self) -> None:
        """Close in on the newest step, repainting only the strip that the tips move through."""
        now, goal = time.perf_counter(), self.plot.now
        if self.tip is None or goal is None or not self.isVisible() or now > self._arrived + 2:
            self.tip = goal
            self._timer.stop()
            self.viewport().update()
            return
        plot_painter = self.plot_painter()
        left = plot_painter.x(self.tip)
        self.tip += (goal - self.tip) * (1 - math.exp(-2 * (now - self._glided) / self._interval))
        self._glided = now
        strip = QRect(int(left) - 10, 0, int(plot_painter.x(self.tip) - left) + 22, self.height())
        self.viewport().update(strip)

    def plot_painter(self) -> PlotPainter:
        if self._plot_painter is None:
            area: QRectF = self.box.mapRectToScene(self.box.rect())
            (x0, x1), (y0, y1) = self.box.viewRange()
            log_x, log_y = self.log_x, self.log_y

            def to_x(values: Reals) -> Reals:
                share: Reals = (scaled(values, log=log_x) - x0) / (x1 - x0)
                return area.left() + share * area.width()

            def to_y(values: Reals) -> Reals:
                share: Reals = (scaled(values, log=log_y) - y0) / (y1 - y0)
                return area.bottom() - share * area.height()

            self._plot_painter = PlotPainter(self.plot, area, to_x, to_y)
        return self._plot_painter

    @guarded
    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        # Clips are replaced, never restored: Qt's SVG writer loses track of restored ones.
        plot_painter, plot, whole = self.plot_painter(), self.plot, QRectF(self.rect())
        area = plot_painter.area.adjusted(0, -5, 0, 5)  # room for the markers at 0 and at the top
        painter.save()
        painter.setClipRect(whole)
        self._paint_frame(painter, plot_painter.area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(area)
        plot_painter.paint_ground(painter)
        edge = area.right() if self.tip is None else min(area.right(), plot_painter.x(self.tip))
        self._paint_lines(painter, area.adjusted(0, 0, max(-area.width(), edge - area.right()), 0))
        if plot.now is not None and not plot.gliding and edge < area.right():
            painter.setOpacity(0.22)
            self._paint_lines(painter, area.adjusted(max(0, edge - area.left()), 0, 0, 0))
            painter.setOpacity(1)
        painter.setClipRect(area)
        plot_painter.paint_labels(painter)
        if self.tip is not None:
            plot_painter.paint_tips(painter, edge)
        painter.setClipRect(whole)
        if self.crosshair is not None and not drawing_vectors():
            plot_painter.paint_crosshair(painter, self.crosshair, whole)
        painter.restore()

    def _paint_frame(self, painter: QPainter, area: QRectF) -> None:
        """The rules at the ticks, the name of x, and the note of an empty chart."""
        low, high = self.box.viewRange()[1]
        painter.setPen(theme.colour("border", 0.6))
        for tick in self.axes["left"].tickValues(low, high, area.height())[0][1]:
            y = area.bottom() - area.height() * (tick - low) / (high - low)
            painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
        painter.setPen(theme.colour("muted"))
        painter.setFont(theme.font(11))
        below, across = area.adjusted(0, 0, 0, self.height() - area.bottom()), _Align.AlignHCenter
        if self._label_in_corner():
            below, across = QRectF(self.rect()), _Align.AlignLeft
        painter.drawText(below, across | _Align.AlignBottom, self.plot.x_label)
        if not self.plot_painter().strokes:
            painter.setFont(theme.font(12))
            painter.drawText(area, _Align.AlignCenter | Qt.TextFlag.TextWordWrap, self.plot.note)

    def _paint_lines(self, painter: QPainter, within: QRectF) -> None:
        painter.setClipRect(within)
        if drawing_vectors():
            self.plot_painter().paint_lines(painter)
            return
        ratio = self.devicePixelRatioF()  # stroking is slow, and between frames only the clip moves
        if self._lines is None or self._lines.devicePixelRatio() != ratio:
            self._lines = blank_layer(self)
            with QPainter(self._lines) as cached:
                cached.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.plot_painter().paint_lines(cached)
        painter.drawPixmap(0, 0, self._lines)

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        """The wheel zooms x, and with Ctrl also y. In front of a class it does nothing."""
        if not theme.now().presenting:
            both = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
            self.box.setMouseEnabled(x=True, y=both or self._held[1])
            super().wheelEvent(event)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.box.setMouseEnabled(x=self._held[0], y=self._held[1])
            super().mousePressEvent(event)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        x = self.box.mapSceneToView(event.position()).x()
        inside = self.plot_painter().area.contains(event.position())
        self.hovered.emit((10.0 ** min(x, 300) if self.log_x else x) if inside else None)

    @guarded
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.set_zoom(None)
        self.zoomed.emit(None)

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    @guarded
    def contextMenuEvent(self, event: QEvent) -> None:
        event.ignore()  # the window offers to export the chart
