"""A tree of widgets as true vectors, in SVG or on any painter.

Each widget is drawn by itself. Qt's SVG writer misplaces the clips of nested widgets, and a chart
drawn through its widget would get a bitmap behind it.
"""

import re
from collections.abc import Iterator

from PySide6.QtCore import QBuffer, QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QLabel, QLineEdit, QPushButton, QWidget

from widgets.kit import theme

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_EMPTY_GROUP = re.compile(r"<g [^>]*>\s*</g>\s*")


def _pieces(widget: QWidget, at: QPoint, within: QRect) -> Iterator[tuple[QWidget, QPoint, QRect]]:
    """Each visible widget from back to front, with its place and the part of it that shows."""
    shown = within.intersected(widget.rect().translated(at))
    if shown.isEmpty():
        return
    yield widget, at, shown
    for child in () if isinstance(widget, QGraphicsView) else widget.children():
        if isinstance(child, QWidget) and not child.isHidden() and not child.isWindow():
            yield from _pieces(child, at + child.pos(), shown)


def _is_pill(widget: QWidget) -> bool:
    """A chosen tab, a menu's button or a badge. Some buttons draw a picture of their own."""
    is_badge = isinstance(widget, QLabel) and widget.property("role") in ("good", "bad", "warn")
    return is_badge or (isinstance(widget, QPushButton) and bool(widget.text()))


def _caption(widget: QWidget, painter: QPainter) -> None:
    text, box, role = widget.property("text"), widget.rect(), widget.property("role")
    if isinstance(widget, QPushButton):
        text = text.replace("&&", "&").removesuffix("▾").strip()
    painter.setFont(widget.font())
    painter.setPen(theme.colour(role if role in ("good", "bad", "warn") else "text"))
    wraps = Qt.TextFlag.TextWordWrap if widget.property("wordWrap") else Qt.TextFlag.TextSingleLine
    painter.drawText(box.adjusted(4, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter | wraps, text)


def _paint_one(widget: QWidget, painter: QPainter) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if isinstance(widget, QGraphicsView):
        QGraphicsView.render(widget, painter, QRectF(widget.rect()), widget.rect())
    elif isinstance(widget, QLineEdit) or _is_pill(widget):  # only what it says, as a caption
        _caption(widget, painter)
    elif widget.property("role") != "page":  # a figure's ground is its document's
        widget.render(painter, QPoint(), renderFlags=QWidget.RenderFlag(0))


def paint_tree(root: QWidget, painter: QPainter) -> None:
    painter.fillRect(root.rect(), theme.colour("card"))
    for widget, at, shown in _pieces(root, QPoint(), root.rect()):
        painter.save()
        painter.setClipRect(shown)
        painter.translate(at)
        _paint_one(widget, painter)
        painter.restore()


def _svg_body(widget: QWidget) -> str:
    buffer = QBuffer()
    svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the version that can clip
    svg.setOutputDevice(buffer)
    svg.setResolution(widget.logicalDpiX())
    svg.setSize(widget.size())
    with QPainter(svg) as painter:
        _paint_one(widget, painter)
    text = bytes(buffer.data().data()).decode()
    body = text[text.index("<defs>") : text.rindex("</svg>")]
    return _EMPTY_GROUP.sub("", _EMPTY_GROUP.sub("", body))


def _with_fallbacks(attribute: re.Match[str]) -> str:
    """Qt leaves the name bare, and one such as a Mac's .AppleSystemUIFont would void the list."""
    family = re.sub(r"['\\]|&apos;|&quot;", "", attribute[1])
    return f"font-family=\"'{family}', Helvetica, Arial, sans-serif\""


def svg_of(root: QWidget) -> bytes:
    width, height = root.width(), root.height()
    parts = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        f'<rect width="{width}" height="{height}" fill="{theme.now().card}"/>',
    ]
    for number, (widget, at, shown) in enumerate(_pieces(root, QPoint(), root.rect())):
        body = _svg_body(widget)
        if "<g " in body:
            # Users' text has its quotes escaped, so these can match only Qt's own attributes.
            body = re.sub(r'( id="|="url\(#)', rf"\1w{number}-", body)
            body = re.sub(r'font-family="([^"]*)"', _with_fallbacks, body)
            box = shown.translated(-at)
            parts += [
                f'<g transform="translate({at.x()},{at.y()})"><clipPath id="w{number}">',
                f'<rect x="{box.x()}" y="{box.y()}"',
                f'width="{box.width()}" height="{box.height()}"/>',
                f'</clipPath><g clip-path="url(#w{number})">{body}</g></g>',
            ]
    return _NOT_XML.sub("", "\n".join([*parts, "</svg>\n"])).encode()
