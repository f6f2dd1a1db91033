"""Any part of the window as SVG, PDF or PNG."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QBuffer, QEvent, QIODevice, QMarginsF, QPoint, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QWidget

from widgets import theme
from widgets.charts.line_chart import LineChart
from widgets.charts.vectors import as_vectors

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
        alone.redraw(name_all=True)
    for control in controls:
        control.hide()
    for caption in captions:
        caption.show()
    _lay_out()
    try:
        with as_vectors():
            yield
    finally:
        for control in controls:
            control.show()
        for caption in captions:
            caption.hide()
        if alone:
            alone.redraw()
        _lay_out()


def _draw(widget: QWidget, device: QPaintDevice) -> None:
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(widget.rect(), theme.colour("card"))
        widget.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)


def image_of(widget: QWidget, scale: float = PNG_SCALE) -> QImage:
    with dressed(widget):
        image = QImage(widget.size() * scale, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(scale)
        _draw(widget, image)
    return image


def figure_of(widget: QWidget, suffix: str, scale: float = PNG_SCALE) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    if suffix == ".png":
        image_of(widget, scale).save(buffer, "PNG")  # type: ignore[call-overload]
        return bytes(buffer.data().data())
    dots = widget.logicalDpiX()
    with dressed(widget):
        if suffix == ".svg":
            svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the version that can clip
            svg.setOutputDevice(buffer)
            svg.setResolution(dots)
            svg.setSize(widget.size())
            svg.setViewBox(widget.rect())
            svg.setTitle("Attention Explorer")
            _draw(widget, svg)
        else:
            pdf = QPdfWriter(buffer)
            pdf.setResolution(dots)
            points = QSizeF(widget.size()) * 72 / dots
            pdf.setPageSize(
                QPageSize(points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch)
            )
            pdf.setPageMargins(QMarginsF())
            pdf.setCreator("Attention Explorer")
            _draw(widget, pdf)
    return bytes(buffer.data().data())
