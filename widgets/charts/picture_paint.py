"""Painting one heat map."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from explorer.drawing.picture import Picture, colours
from widgets.charts.vectors import drawing_vectors
from widgets.kit import theme

_Align = Qt.AlignmentFlag
_MOST_VECTOR_CELLS = 10_000
_MOST_MARKS = 1500


def hatch(painter: QPainter, box: QRectF) -> None:
    """What stands for "no value", so that a masked cell cannot be taken for a zero."""
    painter.setPen(QPen(theme.colour("muted", 0.45), 0))
    width, height = box.width(), box.height()
    lines = []
    for along in range(5, int(width + height), 5):
        low = QPointF(max(0, along - height), min(along, height))
        high = QPointF(min(along, width), max(0, along - width))
        lines.append(QLineF(box.topLeft() + low, box.topLeft() + high))
    painter.drawLines(lines)


def paint_cells(painter: QPainter, picture: Picture, box: QRectF) -> None:
    rows, columns = picture.values.shape
    width, height = box.width() / columns, box.height() / rows
    if np.isnan(picture.values).any():
        hatch(painter, box)
    if drawing_vectors() and picture.values.size <= _MOST_VECTOR_CELLS:
        rgba = colours(picture)
        for row, column in np.argwhere(rgba[:, :, 3]):
            # A little overlap, or viewers show seams between the cells.
            corner = box.left() + column * width, box.top() + row * height
            cell = QRectF(*corner, width + 0.4, height + 0.4).intersected(box)
            painter.fillRect(cell, QColor(*rgba[row, column].tolist()))
        return
    fine = picture.scale != "signed" and not drawing_vectors()
    pixels = max(width, height) * painter.worldTransform().m11()
    rgba = np.ascontiguousarray(colours(picture, math.ceil(1 / pixels) if fine else 1))
    image = QImage(rgba.data, rgba.shape[1], rgba.shape[0], QImage.Format.Format_RGBA8888)
    painter.drawImage(box, image.copy())
