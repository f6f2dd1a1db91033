"""The followed answer's gradient: a ribbon back beneath the layers, and a strip beside each map."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QLinearGradient, QPolygonF

from explorer.drawing.picture import Picture
from explorer.drawing.plot import short
from widgets.kit import theme
from widgets.views.network.diagram import Diagram, Target
from widgets.views.network.layout import Layout
from widgets.views.network.strokes import RIGHT, Strokes

_DECADES = 4  # below the largest norm, by which it has faded away
_TIP = (
    "The gradient of this answer's loss, by which training would change the stream. It is drawn "
    "on a log scale, and has faded away at a ten-thousandth of its largest size."
)


def _levels(norms: NDArray[np.float64], largest: float) -> NDArray[np.float64]:
    with np.errstate(all="ignore"):
        return np.nan_to_num(1 + np.log10(norms / largest) / _DECADES).clip(0, 1)


def _written(norm: float) -> str:
    return short(float(f"{norm:.2g}"))


def paint_gradient(strokes: Strokes, diagram: Diagram, layout: Layout) -> None:
    if not (diagram.flow and diagram.flow.gradients):
        return
    gradients, y = diagram.flow.gradients, layout.size.height() - 24
    norms = np.array([np.linalg.norm(gradients[column.name]) for column in layout.columns])
    levels = _levels(norms, norms.max()).tolist()
    xs = [c.stream.center().x() if c.stream else c.up for c in layout.columns]
    points = [*zip(xs, levels, strict=True), (layout.answer.right(), levels[-1])]
    if diagram.model.decoder:  # it reaches the encoder by the wire, not through this embedding
        split = len(diagram.model.layers) + 1
        _ribbon(strokes, [*points[:split], (xs[split - 1] + 50, levels[split - 1])], y)
        points = points[split:]
    _ribbon(strokes, points, y)
    written_at = -99.0
    for column, x, norm, level in zip(layout.columns, xs, norms.tolist(), levels, strict=True):
        if column.stream or (x - written_at > 70 and _is_clear(layout, x)):
            written_at, half = x, 3.5 + 4 * level
            colour = theme.colour("gradient", round(0.35 + 0.65 * level, 2))
            strokes.line([(x + half, y - half), (x - 1, y), (x + half, y + half)], colour, 1.8)
            strokes.text(QRectF(x - 30, y + 8, 60, 14), _written(norm), 10, "gradient", bold=True)
        tip = f"After {diagram.model.label(column.name)}: {_written(norm)}\n{_TIP}"
        strokes.targets.append(
            Target(QRectF(x - 12, y - 10, layout.answer.right() - x + 12, 34), "", "gradients", tip)
        )
        if column.stream:
            _by_position(strokes, diagram, column.name, column.stream)
    caption = QRectF(layout.answer.left() - 10, y + 8, layout.answer.width() + 10, 14)
    strokes.text(caption, "this answer's gradient", 10, "gradient", RIGHT, bold=True)


def _is_clear(layout: Layout, x: float) -> bool:
    return all(abs(c.stream.center().x() - x) > 50 for c in layout.columns if c.stream)


def _ribbon(strokes: Strokes, points: list[tuple[float, float]], y: float) -> None:
    """Through points that each have an x and a level."""
    start, end = points[0][0], points[-1][0]
    shade = QLinearGradient(start, 0, end, 0)
    for x, level in points:
        colour = theme.colour("gradient", round(0.1 + 0.5 * level, 2))
        shade.setColorAt((x - start) / (end - start), colour)
    outline = [
        QPointF(x, y + side * (0.4 + 3.6 * level))
        for side in (1, -1)
        for x, level in points[::side]
    ]
    strokes.painter.setPen(Qt.PenStyle.NoPen)
    strokes.painter.setBrush(shade)
    strokes.painter.drawPolygon(QPolygonF(outline))


def _by_position(strokes: Strokes, diagram: Diagram, part: str, stream: QRectF) -> None:
    assert diagram.flow is not None
    norms = diagram.flow.gradients[part][:, None]
    largest = max(each.max() for each in diagram.flow.gradients.values())
    box = QRectF(stream.right() + 2.5, stream.top(), 4, stream.height())
    title = "The gradient at each position"
    picture = Picture(norms, diagram.rows(part), title=title, colour="gradient")
    strokes.cells(box, replace(picture, values=_levels(norms, largest)))
    strokes.targets.append(Target(box.adjusted(-1, 0, 2, 0), part, picture=picture))
