"""Any part of the window as SVG, PDF or PNG."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QBuffer, QEvent, QIODevice, QMarginsF, QSizeF
from PySide6.QtGui import QImage, QImageWriter, QPageSize, QPainter, QPdfWriter
from PySide6.QtWidgets import QApplication, QWidget

from widgets.charts.line_chart import LineChart
from widgets.charts.vectors import as_vectors
from widgets.export.vector import paint_tree, svg_of

FORMATS = {".svg": "SVG, vectors", ".pdf": "PDF, vectors", ".png": "PNG, high resolution"}
PNG_SCALE = 3


def _lay_out() -> None:
    for _ in range(4):  # each round reaches one more level of nested layouts
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)


@contextmanager
def dressed(widget: QWidget) -> Iterator[None]:
    """Without its controls, and with a legend on each chart that stands alone."""
    controls = [
        w for w in widget.findChildren(QWidget) if w.property("control") and not w.isHidden()
    ]
    captions = [w for w in widget.findChildren(QWidget) if w.property("exported")]
    alone = widget if isinstance(widget, LineChart) else None
    if alone:
        alone.alone = True
        alone.redraw()
    try:
        with as_vectors():
            for control in controls:
                control.hide()
            for caption in captions:
                caption.show()
            _lay_out()
            yield
    finally:
        for control in controls:
            control.show()
        for caption in captions:
            caption.hide()
        if alone:
            alone.alone = False
            alone.redraw()
        _lay_out()


def image_of(widget: QWidget, scale: float = PNG_SCALE) -> QImage:
    with dressed(widget):
        image = QImage(widget.size() * scale, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(scale)
        with QPainter(image) as painter:
            paint_tree(widget, painter)
    return image


def figure_of(widget: QWidget, suffix: str, scale: float = PNG_SCALE) -> bytes:
    if suffix == ".svg":
        with dressed(widget):
            return svg_of(widget)
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    if suffix == ".png":
        QImageWriter(buffer, b"png").write(image_of(widget, scale))
    else:
        pdf, dots = QPdfWriter(buffer), widget.logicalDpiX()
        pdf.setResolution(dots)
        points, exactly = QSizeF(widget.size()) * 72 / dots, QPageSize.SizeMatchPolicy.ExactMatch
        pdf.setPageSize(QPageSize(points, QPageSize.Unit.Point, "", exactly))
        pdf.setPageMargins(QMarginsF())
        pdf.setCreator("Attention Explorer")
        with dressed(widget), QPainter(pdf) as painter:
            paint_tree(widget, painter)
    return bytes(buffer.data().data())
