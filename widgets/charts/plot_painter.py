"""Painting a plot's series inside its axes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPen, QPolygonF

from explorer.analysis.curves import Reals
from explorer.analysis.measures import format_value
from explorer.drawing.plot import Plot, Series, short
from widgets.charts.vectors import drawing_vectors
from widgets.kit import theme
from widgets.kit.markers import draw_marker

ToPixels = Callable[[Reals], Reals]
_FAR = 20_000  # pixels; Qt draws slowly, or not at all, much further out
_MOST_JOINED = 5  # curves
_Align = Qt.AlignmentFlag


@dataclass(frozen=True)
class _Stroke:
    series: Series
    x: Reals
    y: Reals
    band: QPolygonF | None


def _polygon(x: Reals, y: Reals) -> QPolygonF:
    polygons: list[QPolygonF] = pg.arrayToQPath(x, y, finiteCheck=False).toSubpathPolygons()
    return polygons[0] if polygons else QPolygonF()


def _draw_segments(painter: QPainter, x: Reals, y: Reals) -> None:
    """Twice as quick as one thick line, but slightly beaded where the ends overlap."""
    xs, ys = x.tolist(), y.tolist()
    painter.drawLines(list(map(QLineF, xs, ys, xs[1:], ys[1:])))


class PlotPainter:
    """A plot laid out in pixels. It is made once for each frame, size and zoom."""

    def __init__(self, plot: Plot, area: QRectF, to_x: ToPixels, to_y: ToPixels) -> None:
        self.plot, self.area, self.to_x, self.to_y = plot, area, to_x, to_y
        order = sorted(plot.series, key=lambda series: series.style != "ghost")
        self.strokes = [stroke for series in order if (stroke := self._stroke(series))]

    def x(self, value: float) -> float:
        return float(np.nan_to_num(self.to_x(np.array([value], dtype=np.float64)))[0])

    def y(self, value: float) -> float:
        return float(self._ys(np.array([value], dtype=np.float64))[0])

    def _ys(self, values: Reals) -> Reals:
        """A zero on a log axis sinks to the floor instead of ending the curve."""
        pixels = self.to_y(values)
        return np.where(np.isnan(pixels), self.area.bottom() + 14, pixels).clip(-_FAR, _FAR)

    def _stroke(self, series: Series) -> _Stroke | None:
        curve = series.curve
        x = self.to_x(curve.x).clip(-_FAR, _FAR)
        kept = np.flatnonzero(np.isfinite(x))
        if len(kept) > 150:  # thin to the pixels, from the left, so that old points stay put
            kept = np.union1d(kept[np.unique(x[kept] // 3, return_index=True)[1]], kept[-1:])
        if not len(kept):
            return None
        x, y = x[kept], self._ys(curve.mean[kept])
        band = None
        if series.style in ("solid", "points") and (curve.high > curve.low).any():
            edges = np.concatenate([self._ys(curve.high[kept]), self._ys(curve.low[kept])[::-1]])
            band = _polygon(np.concatenate([x, x[::-1]]), edges)
        return _Stroke(series, x, y, band)

    def paint_lines(self, painter: QPainter) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        for stroke in self.strokes:
            if stroke.band is not None:
                painter.setBrush(theme.colour(stroke.series.colour, 0.17))
                painter.drawPolygon(stroke.band)
        width = theme.now().line
        solid = [stroke for stroke in self.strokes if stroke.series.style == "solid"]
        for stroke in self.strokes:
            style, colour = stroke.series.style, theme.colour(stroke.series.colour)
            if style == "dashed":
                pen = QPen(colour, width * 0.55, Qt.PenStyle.CustomDashLine, Qt.PenCapStyle.FlatCap)
                pen.setDashPattern([4, 3])
                painter.setPen(pen)
                painter.drawPolyline(_polygon(stroke.x, stroke.y))
            elif style != "ghost" and len(stroke.x) > 1:
                painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.RoundCap))
                if len(solid) > _MOST_JOINED and not drawing_vectors():
                    _draw_segments(painter, stroke.x, stroke.y)
                else:
                    painter.drawPolyline(_polygon(stroke.x, stroke.y))
            if style == "points":
                for x, y in zip(stroke.x, stroke.y, strict=True):
                    self._marker(painter, stroke, x, y)
        spacing = max(theme.px(110), theme.px(20) * len(solid))
        for index, stroke in enumerate(solid):  # staggered, so that they show where lines overlap
            first = self.area.left() + spacing * (index + 1) / len(solid)
            for x in np.arange(first, min(stroke.x[-1], self.area.right()), spacing):
                if x >= stroke.x[0]:
                    self._marker(painter, stroke, x, float(np.interp(x, stroke.x, stroke.y)))

    def paint_tips(self, painter: QPainter, edge: float) -> None:
        for stroke in self.strokes:
            if stroke.series.style == "solid" and edge >= stroke.x[0] - 1:
                x = min(edge, stroke.x[-1])
                self._marker(painter, stroke, x, float(np.interp(x, stroke.x, stroke.y)))

    def _marker(self, painter: QPainter, stroke: _Stroke, x: float, y: float) -> None:
        radius = 2.2 + theme.now().line * 0.9
        draw_marker(painter, QPointF(x, y), stroke.series.colour, radius, outline=True)

    def paint_ground(self, painter: QPainter) -> None:
        """What lies under the lines and does not move with the step."""
        area = self.area
        painter.setFont(theme.font(11))
        if self.plot.shaded:
            left, right = self.x(self.plot.shaded[0]), self.x(self.plot.shaded[1])
            shade = QRectF(left - 4, area.top(), right - left + 8, area.height())
            painter.fillRect(shade, theme.colour("chosen", 0.8))
            painter.setPen(theme.colour("muted"))
            at = QPointF(max(area.left(), left - 4) + 3, area.bottom() - 5)
            painter.drawText(at, self.plot.shaded[2])
        for stroke in self.strokes:
            if stroke.series.style == "ghost":
                painter.setPen(QPen(theme.colour(stroke.series.colour, 0.3), theme.now().line))
                painter.drawPolyline(_polygon(stroke.x, stroke.y))
        painter.setPen(QPen(theme.colour("muted", 0.8), 1, Qt.PenStyle.DashLine))
        for value, _ in self.plot.levels:
            y = self.y(value)
            painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))

    def paint_labels(self, painter: QPainter) -> None:
        painter.setFont(theme.font(11))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(theme.colour("text"), 1.3))
        for x, y, _ in self.plot.spots:
            painter.drawEllipse(QPointF(self.x(x), self.y(y)), 5, 5)
        painter.setPen(theme.colour("muted"))
        for box, text in self._labels:
            painter.fillRect(box, theme.colour("card", 0.7))
            painter.drawText(box, _Align.AlignCenter, text)

    @cached_property
    def _labels(self) -> list[tuple[QRectF, str]]:
        """Each in the place with the fewest lines through it; left out if it has no room."""
        metrics, placed = QFontMetrics(theme.font(11)), dict[str, QRectF]()
        taken = placed.values()

        def place(text: str, options: list[QPointF]) -> None:
            size = metrics.horizontalAdvance(text) + 4, metrics.height()
            boxes = [QRectF(at.x() - size[0], at.y(), *size) for at in options]
            free = [b for b in boxes if self.area.contains(b) and not any(map(b.intersects, taken))]
            if text and free:
                placed[text] = min(free, key=self._lines_through)

        for value, text in sorted(self.plot.levels, reverse=True):
            right, y = self.area.right() - 2, self.y(value)
            others = [self.y(other) for other, _ in self.plot.levels if other != value]
            sides = ((y - metrics.height() - 2, -1), (y + 2, 1))
            clear = 2 * metrics.height() + 4  # any nearer, and it would seem to name the other line
            tops = [top for top, way in sides if not any(0 < way * (o - y) < clear for o in others)]
            tops = [*tops, y - metrics.height() / 2]  # or else in a gap in the line itself
            rights = right - self.area.width() * np.linspace(0, 0.8, 5)
            place(text, [QPointF(x, top) for top in tops for x in rights])
        for x_value, y_value, text in self.plot.spots:
            at = QPointF(self.x(x_value), self.y(y_value))
            across = metrics.horizontalAdvance(text) + 9
            place(text, [at + QPointF(across, 4), at + QPointF(-4, -metrics.height() - 4)])
        return [(box, text) for text, box in placed.items()]

    def _lines_through(self, box: QRectF) -> int:
        """A line counts with its thickness, and also where it is too steep to stop inside."""
        xs = np.linspace(box.left(), box.right(), 6)
        heights = (np.interp(xs, s.x, s.y, left=np.nan, right=np.nan) for s in self.strokes)
        return sum(bool((y > box.top() - 1).any() & (y < box.bottom() + 1).any()) for y in heights)

    def readings(self, x: float) -> tuple[float, list[tuple[Series, str]]] | None:
        """The measured x nearest to `x`, and each series' value there."""
        live = [s for s in self.plot.series if s.style != "ghost" and len(s.curve)]
        if not live:
            return None
        known = np.concatenate([series.curve.x for series in live])
        nearest = float(known[np.nan_to_num(abs(self.to_x(known) - self.x(x)), nan=1e9).argmin()])
        values: dict[str, tuple[Series, list[str]]] = {}
        for series in live:
            curve = series.curve
            if curve.x[0] <= nearest <= curve.x[-1]:
                value = float(np.interp(nearest, curve.x, curve.mean))
                text = format_value(value, share=True) if self.plot.share else _brief(value)
                values.setdefault(series.name, (series, []))[1].append(f"{series.detail} {text}")
        return nearest, [(series, " ".join(texts).strip()) for series, texts in values.values()]

    def paint_crosshair(self, painter: QPainter, x: float, bounds: QRectF) -> None:
        if not (found := self.readings(x)):
            return
        nearest, values = found
        across = self.x(nearest)
        painter.setPen(QPen(theme.colour("muted"), 1))
        painter.drawLine(QPointF(across, self.area.top()), QPointF(across, self.area.bottom()))
        line = min(theme.px(16), (bounds.height() - 10) / (len(values) + 1))
        painter.setFont(theme.font(min(theme.px(11), line - 2), scaled=False))
        metrics, plot = painter.fontMetrics(), self.plot
        names = [metrics.elidedText(s.name, Qt.TextElideMode.ElideRight, 100) for s, _ in values]
        heading = (
            plot.x_names[round(nearest)] if plot.x_names else f"{plot.x_label} {short(nearest)}"
        )
        rows = [f"{name}    {text}" for name, (_, text) in zip(names, values, strict=True)]
        width = max(map(metrics.horizontalAdvance, [heading, *rows])) + 28
        left = across + 8 if across + 8 + width <= bounds.right() else across - 8 - width
        box = QRectF(max(1, left), bounds.top() + 1, width, line * (len(values) + 1) + 6)
        painter.setPen(theme.colour("border"))
        painter.setBrush(theme.colour("card", 0.93))
        painter.drawRoundedRect(box, 5, 5)
        text_box = QRectF(box.left() + 6, box.top() + 3, width - 12, line)
        painter.setPen(theme.colour("muted"))
        painter.drawText(text_box, _Align.AlignVCenter, heading)
        for name, (series, text) in zip(names, values, strict=True):
            text_box.translate(0, line)
            draw_marker(
                painter, QPointF(box.left() + 10, text_box.center().y()), series.colour, 3.5
            )
            painter.setPen(theme.colour("text"))
            painter.drawText(text_box.adjusted(12, 0, 0, 0), _Align.AlignVCenter, name)
            painter.drawText(text_box, _Align.AlignVCenter | _Align.AlignRight, text)


def _brief(value: float) -> str:
    return short(float(f"{value:.3g}"))
