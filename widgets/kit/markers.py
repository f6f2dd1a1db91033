"""A model's marker as an icon."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap

from explorer.drawing.marks import Drawing
from explorer.drawing.symbols import draw_marker
from widgets.kit.painting import paint


def marker_icon(colour: str) -> QIcon:
    draw_marker(drawing := Drawing(), (26, 27), colour, 18)
    pixmap = QPixmap(52, 52)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        paint(painter, drawing.marks)
    return QIcon(pixmap)
