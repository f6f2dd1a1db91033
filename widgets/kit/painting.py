"""Marks on any of Qt's painters: the window, a PDF page or an image."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import starmap
from typing import Protocol, runtime_checkable

import numpy as np
from PySide6.QtCore import QByteArray, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QFont, QImage, QPaintEngine, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

from explorer.drawing.bitmap import Bitmap
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import (
    DASH,
    Area,
    Cells,
    Drawing,
    Group,
    Line,
    Mark,
    Photo,
    Rectangle,
    Text,
    Typeset,
)
from explorer.drawing.picture import MOST_VECTOR_CELLS, colours
from explorer.drawing.text import CODE_FAMILIES
from explorer.drawing.theme import Colour
from widgets.kit import theme
from widgets.kit.guard import guarded

_SMOOTH = QPainter.RenderHint.Antialiasing


@runtime_checkable
class Drawable(Protocol):
    """A widget that offers its marks to exports."""

    def draw(self, drawing: Drawing) -> None:
        """Add what it shows, in its own pixels, without its controls and what hovering adds."""


class Painted(QWidget):
    """A widget that shows just what its `draw` adds."""

    def draw(self, drawing: Drawing) -> None:
        raise NotImplementedError

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        paint_widget(self)


def paint_widget(widget: QWidget) -> None:
    """For the `paintEvent` of a `Drawable`."""
    assert isinstance(widget, Drawable)
    widget.draw(drawing := Drawing())
    with QPainter(widget) as painter:
        paint(painter, drawing.marks)


def rect_of(widget: QWidget) -> Rect:
    return Rect(0, 0, widget.width(), widget.height())


def point_of(point: QPointF) -> Point:
    return point.x(), point.y()


def paint(painter: QPainter, marks: Sequence[Mark]) -> None:
    """Under the painter's present transform, clip and opacity."""
    painter.save()
    painter.setRenderHint(_SMOOTH)
    for mark in marks:
        match mark:
            case Text():
                _text(painter, mark)
            case Rectangle(box, fill, edge, radius, width, dashed):
                painter.setPen(_pen(edge, width, dashed, dashed))
                painter.setBrush(_brush(fill))
                painter.drawRoundedRect(QRectF(*box), radius, radius)
            case Line(points, colour, width, dashed, flat_ends):
                painter.setPen(_pen(colour, width, dashed, flat_ends))
                painter.drawPolyline(list(starmap(QPointF, points)))
            case Area(points, colour, edge):
                painter.setPen(_pen(edge, 1))
                painter.setBrush(_brush(colour))
                painter.drawPolygon(list(starmap(QPointF, points)))
            case Cells():
                painter.setRenderHint(_SMOOTH, on=False)
                _cells(painter, mark)
                painter.setRenderHint(_SMOOTH)
            case Typeset(box, svg):
                _renderer(svg).render(painter, QRectF(*box))
            case Photo():
                _photo(painter, mark)
            case Group():
                _group(painter, mark)
    painter.restore()


def layer_of(widget: QWidget, marks: Sequence[Mark]) -> QPixmap:
    """The marks on a clear pixmap as large and sharp as the widget, to be shown many times."""
    layer = QPixmap(widget.size() * widget.devicePixelRatioF())
    layer.setDevicePixelRatio(widget.devicePixelRatioF())
    layer.fill(Qt.GlobalColor.transparent)
    with QPainter(layer) as painter:
        paint(painter, marks)
    return layer


@lru_cache(maxsize=1024)
def _pen(colour: Colour | None, width: float, dashed: bool = False, flat: bool = False) -> QPen:
    if colour is None:
        return QPen(Qt.PenStyle.NoPen)
    ends = Qt.PenCapStyle.FlatCap if flat else Qt.PenCapStyle.RoundCap
    pen = QPen(theme.qt_colour(colour), width, c=ends, j=Qt.PenJoinStyle.RoundJoin)
    if dashed:
        pen.setDashPattern(DASH)
    return pen


@lru_cache(maxsize=1024)
def _brush(colour: Colour | None) -> QBrush:
    return QBrush() if colour is None else QBrush(theme.qt_colour(colour))


@lru_cache(maxsize=128)
def _font(size: int, bold: bool, is_code: bool) -> QFont:
    font = theme.font(size, bold=bold, scaled=False)
    if is_code:
        font.setFamilies(CODE_FAMILIES)
    return font


def _text(painter: QPainter, text: Text) -> None:
    painter.setFont(_font(text.size, text.bold, text.is_code))
    painter.setPen(_pen(text.colour, 1))
    if text.turned:
        painter.save()
        painter.translate(*text.origin)
        painter.rotate(-90)
        painter.drawText(QPointF(), text.text)
        painter.restore()
    else:
        painter.drawText(QPointF(*text.origin), text.text)


def _cells(painter: QPainter, cells: Cells) -> None:
    picture, box = cells.picture, cells.box
    if box.width <= 0 or box.height <= 0:
        return
    if np.isnan(picture.values).any():
        painter.setPen(QPen(theme.colour("muted", 0.45), 0))
        painter.drawLines(list(starmap(QLineF, cells.hatching())))
    is_pdf = painter.paintEngine().type() == QPaintEngine.Type.Pdf
    if is_pdf and picture.values.size <= MOST_VECTOR_CELLS:
        for shape, colour in cells.shapes():
            painter.fillRect(QRectF(*shape), theme.qt_colour(colour))
        return
    stride = 1
    if picture.scale != "signed" and not is_pdf:  # a peak smaller than a pixel must still show
        rows, columns = picture.values.shape
        cell = max(box.width / columns, box.height / rows)
        stride = math.ceil(1 / (cell * painter.deviceTransform().m11()))
    rgba = np.ascontiguousarray(colours(picture, stride))
    image = QImage(rgba.data, rgba.shape[1], rgba.shape[0], QImage.Format.Format_RGBA8888)
    painter.drawImage(QRectF(*box), image.copy())


@lru_cache(maxsize=128)
def _renderer(svg: bytes) -> QSvgRenderer:
    return QSvgRenderer(QByteArray(svg))


def _image(bitmap: Bitmap) -> QImage:
    """It shares the bitmap's memory."""
    return QImage(bitmap.pixels, bitmap.width, bitmap.height, QImage.Format.Format_RGBX8888)


@lru_cache(maxsize=4)  # a slide is painted again for each stroke of the pen
def _scaled(bitmap: Bitmap, size: tuple[int, int]) -> QImage:
    """A painter's own scaling skips pixels, and so loses thin lines."""
    scaled = _image(bitmap).scaled(*size, mode=Qt.TransformationMode.SmoothTransformation)
    return scaled.convertToFormat(QImage.Format.Format_RGB32)


def _photo(painter: QPainter, photo: Photo) -> None:
    box, bitmap = QRectF(*photo.box), photo.bitmap
    if painter.paintEngine().type() == QPaintEngine.Type.Pdf:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering, not bitmap.is_photo)
        enlarged = bitmap.for_viewers()  # the image shares its memory
        painter.drawImage(box, _image(enlarged))
        return
    transform = painter.deviceTransform()
    pixels = transform.mapRect(box).toRect()
    on_whole_pixels = transform.inverted()[0].mapRect(QRectF(pixels))
    if bitmap.is_crisp and pixels.width() >= bitmap.width:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, on=False)
        painter.drawImage(on_whole_pixels, _image(bitmap))
    elif not pixels.isEmpty():
        painter.drawImage(on_whole_pixels, _scaled(bitmap, (pixels.width(), pixels.height())))


def _group(painter: QPainter, group: Group) -> None:
    painter.save()
    if group.clip:
        painter.setClipRect(QRectF(*group.clip), Qt.ClipOperation.IntersectClip)
    painter.setOpacity(painter.opacity() * group.opacity)
    painter.translate(*group.offset)
    painter.scale(group.scale, group.scale)
    paint(painter, group.marks)
    painter.restore()
