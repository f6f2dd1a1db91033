"""A drawing on any of Qt's painters: the window, a PDF page or an image."""

from PySide6.QtCore import QByteArray, QPointF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF
from PySide6.QtSvg import QSvgRenderer

from widgets.charts.picture_paint import paint_cells
from widgets.screens.drawing import (
    HEIGHT,
    LEAST_WIDTH,
    Area,
    Cells,
    Drawing,
    Line,
    Rectangle,
    Text,
    Typeset,
    font,
)

BASELINE = 0.36  # below a line's middle, in sizes of its type
DASH = (4, 3)  # in widths of the line


def scale_for(pixels: QSizeF) -> float:
    """Pixels for each unit. A screen narrower than 4:3 gets more units of height instead."""
    return max(0.05, min(pixels.height() / HEIGHT, pixels.width() / LEAST_WIDTH))


def paint(painter: QPainter, drawing: Drawing, scale: float) -> None:
    painter.save()
    painter.scale(scale, scale)
    for mark in drawing.marks:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, not isinstance(mark, Cells))
        match mark:
            case Text():
                _text(painter, mark)
            case Line(points, colour, width, dashed):
                pen = QPen(colour, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
                if dashed:
                    pen.setDashPattern(DASH)
                    pen.setCapStyle(Qt.PenCapStyle.FlatCap)  # round ends make dashes slow to paint
                painter.setPen(pen)
                painter.drawPolyline(QPolygonF([QPointF(*point) for point in points]))
            case Area(points, colour):
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour)
                painter.drawPolygon(QPolygonF([QPointF(*point) for point in points]))
            case Rectangle(box, fill, edge, radius, width):
                painter.setPen(QPen(Qt.PenStyle.NoPen) if edge is None else QPen(edge, width))
                painter.setBrush(Qt.BrushStyle.NoBrush if fill is None else fill)
                painter.drawRoundedRect(box, radius, radius)
            case Cells(box, picture):
                paint_cells(painter, picture, box)
            case Typeset(box, svg):
                QSvgRenderer(QByteArray(svg)).render(painter, box)
    painter.restore()


def _text(painter: QPainter, text: Text) -> None:
    box, drop = text.box, BASELINE * text.size
    painter.setFont(font(text.size, bold=text.bold))
    painter.setPen(text.colour)
    if text.turned:
        painter.save()
        painter.translate(box.center().x() + drop, box.bottom())
        painter.rotate(-90)
        painter.drawText(QPointF(), text.text)
        painter.restore()
    else:
        painter.drawText(QPointF(box.left(), box.center().y() + drop), text.text)
