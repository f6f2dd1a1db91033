"""Drawings as the pages of a PDF, with text that can be selected."""

from collections.abc import Iterable

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSize, QSizeF
from PySide6.QtGui import QPageSize, QPainter, QPdfWriter

from explorer.drawing.marks import Drawing
from widgets.kit import theme
from widgets.kit.painting import paint

_DOTS = 96  # units to the inch, which makes a slide as large as one usually is


def pdf_of(pages: Iterable[Drawing], size: QSize, title: str = "") -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(buffer)
    pdf.setResolution(_DOTS)
    points, exactly = QSizeF(size) * 72 / _DOTS, QPageSize.SizeMatchPolicy.ExactMatch
    pdf.setPageSize(QPageSize(points, QPageSize.Unit.Point, "", exactly))
    pdf.setPageMargins(QMarginsF())
    pdf.setTitle(title)
    pdf.setCreator("Attention Explorer")
    with QPainter(pdf) as painter:
        for number, page in enumerate(pages):
            if number:
                pdf.newPage()
            painter.fillRect(QRectF(0, 0, size.width(), size.height()), theme.colour("card"))
            paint(painter, page.marks)
    return bytes(buffer.data().data())
