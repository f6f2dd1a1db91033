"""Any part of the window as SVG, PDF or PNG."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QBuffer, QEvent, QIODevice, QSize
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtWidgets import QApplication, QWidget

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.svg import svg_file
from widgets.charts.line_chart import LineChart
from widgets.export.pdf import pdf_of
from widgets.export.widget_marks import drawing_of
from widgets.kit import theme
from widgets.kit.painting import paint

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


def exported_drawing(widget: QWidget) -> Drawing:
    with dressed(widget):
        return drawing_of(widget)


def image_of(widget: QWidget, scale: float = PNG_SCALE) -> QImage:
    return _image(exported_drawing(widget), widget.size(), scale)


def _image(drawing: Drawing, size: QSize, scale: float) -> QImage:
    image = QImage(size * scale, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale)
    image.fill(theme.colour("card"))
    with QPainter(image) as painter:
        paint(painter, drawing.marks)
    return image


def figure_of(widget: QWidget, suffix: str, scale: float = PNG_SCALE) -> bytes:
    return file_of(exported_drawing(widget), widget.size(), suffix, scale)


def file_of(drawing: Drawing, size: QSize, suffix: str, scale: float = PNG_SCALE) -> bytes:
    if suffix == ".svg":
        return svg_file(drawing, Rect(0, 0, size.width(), size.height()))
    if suffix == ".pdf":
        return pdf_of([drawing], size)
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    QImageWriter(buffer, b"png").write(_image(drawing, size, scale))
    return bytes(buffer.data().data())
