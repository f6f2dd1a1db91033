"""Each model's colour comes with a shape, so that colour is never the only cue."""

import math
from functools import lru_cache

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QIcon, QPainter, QPen, QPixmap, QPolygonF

from explorer.spec.model import COLOURS
from widgets.kit import theme

# Corners, the angle of the first, the radius, and how far every second corner is drawn in.
_SHAPES = (
    (4, 45, 1.2, 1.0),
    (3, -90, 1.3, 1.0),
    (4, 0, 1.25, 1.0),
    (20, 0, 1.0, 1.0),
    (3, 90, 1.3, 1.0),
    (10, -90, 1.4, 0.5),
    (8, 45, 1.45, 0.42),
    (5, -90, 1.15, 1.0),
)


@lru_cache(maxsize=256)
def _outline(colour: str, radius: float) -> QPolygonF:
    corners, start, size, dent = _SHAPES[COLOURS.index(colour) if colour in COLOURS else 3]
    points = []
    for corner in range(corners):
        angle = math.radians(start + 360 * corner / corners)
        distance = radius * size * (dent if corner % 2 else 1)
        points.append(QPointF(math.cos(angle), math.sin(angle)) * distance)
    return QPolygonF(points)


def draw_marker(
    painter: QPainter,
    centre: QPointF,
    colour: str | theme.Shade,
    radius: float,
    *,
    outline: bool = False,
) -> None:
    painter.setPen(QPen(theme.colour("card"), 1) if outline else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(theme.colour(colour))
    if isinstance(colour, str):
        painter.drawPolygon(_outline(colour, radius).translated(centre))
        return
    size = 1.55 * radius + 0.5
    painter.save()
    painter.drawEllipse(centre, size, size)
    painter.setFont(
        theme.font(size * (1.55 if len(colour.mark) == 1 else 1.1), bold=True, scaled=False)
    )
    painter.setPen(theme.colour("card"))
    flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
    painter.drawText(QRectF(centre, centre), flags, colour.mark)
    painter.restore()


def marker_icon(colour: str) -> QIcon:
    pixmap = QPixmap(52, 52)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_marker(painter, QPointF(26, 27), colour, 18)
    return QIcon(pixmap)


@lru_cache(maxsize=64)
def _verdict(size: float, right: bool) -> list[QLineF]:
    strokes = [(0, 0.55, 0.35, 0.9), (0.35, 0.9, 1, 0.1)]
    strokes = strokes if right else [(0.1, 0.1, 0.9, 0.9), (0.1, 0.9, 0.9, 0.1)]
    return [QLineF(*(size * share for share in stroke)) for stroke in strokes]


def draw_verdict(painter: QPainter, box: QRectF, *, right: bool) -> None:
    """A tick or a cross, drawn because not every font has them."""
    size, corner = box.height(), box.topLeft()
    colour = theme.colour("good" if right else "bad")
    painter.setPen(QPen(colour, max(1.2, size / 6), c=Qt.PenCapStyle.RoundCap))
    for line in _verdict(size, right):
        painter.drawLine(line.translated(corner))
