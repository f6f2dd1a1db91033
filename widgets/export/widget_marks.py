"""A tree of widgets as one drawing. Figures give their own marks, and labels become text."""

from collections.abc import Iterator

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QPushButton, QSlider, QWidget

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import SHARE_BEFORE, Align, Drawing, Group, Ink
from explorer.drawing.theme import Colour
from widgets.kit.painting import Drawable, rect_of

_BADGES = ("good", "bad", "warn")


def drawing_of(root: QWidget) -> Drawing:
    """Without controls, and without a ground, which is the document's."""
    drawing = Drawing()
    for widget, at, shown in _visible(root, QPoint(), root.rect()):
        _draw(widget, own := Drawing())
        if own.marks:
            clip = Rect(shown.x(), shown.y(), shown.width(), shown.height())
            drawing.marks.append(Group(own.marks, (at.x(), at.y()), clip=clip))
    return drawing


def _visible(widget: QWidget, at: QPoint, within: QRect) -> Iterator[tuple[QWidget, QPoint, QRect]]:
    """Each widget from back to front, with its place and the part of it that shows."""
    shown = within.intersected(widget.rect().translated(at))
    if shown.isEmpty() or widget.property("control"):
        return
    yield widget, at, shown
    for child in widget.children():
        if isinstance(child, QWidget) and not child.isHidden() and not child.isWindow():
            yield from _visible(child, at + child.pos(), shown)


def _draw(widget: QWidget, drawing: Drawing) -> None:
    role, box = widget.property("role"), rect_of(widget)
    if isinstance(widget, Drawable):
        widget.draw(drawing)
    elif isinstance(widget, QLabel):
        _label(widget, drawing)
    elif isinstance(widget, QPushButton):  # a chosen tab or a menu: only what it says
        text = widget.text().replace("&&", "&").removesuffix("▾")
        _line(widget, text, "text", "left", drawing, box.adjusted(4, 0, 0, 0))
    elif isinstance(widget, QLineEdit):
        _line(widget, widget.text(), "text", "left", drawing, box.adjusted(4, 0, 0, 0))
    elif isinstance(widget, QSlider):
        _slider(widget, drawing, box)
    elif role in ("card", "inset"):
        radius = 10 if role == "card" else 8
        drawing.rectangle(box.adjusted(0.5, 0.5, -0.5, -0.5), role, "border", radius, 1)


def _label(label: QLabel, drawing: Drawing) -> None:
    """A badge loses its ground, and keeps its colour."""
    inner, colour = label.contentsRect(), label.palette().color(label.foregroundRole())
    # A little wider, since Qt rounds the widths by which it has sized the label.
    box = Rect(inner.x(), inner.y(), inner.width() + 1, inner.height())
    if label.property("role") in _BADGES:
        box = box.translated(2 - box.left, 0)
    ink = Colour(colour.red(), colour.green(), colour.blue())
    align: Align = "left"
    if label.alignment() & Qt.AlignmentFlag.AlignHCenter:
        align = "centre"
    elif label.alignment() & Qt.AlignmentFlag.AlignRight:
        align, box = "right", box.translated(-1, 0)
    if label.wordWrap() or "\n" in label.text():
        font = label.font()
        drawing.paragraph(box, label.text(), font.pixelSize(), ink, align, bold=font.bold())
    else:
        _line(label, label.text(), ink, align, drawing, box)


def _line(widget: QWidget, text: str, ink: Ink, align: Align, drawing: Drawing, box: Rect) -> None:
    size, bold = widget.font().pixelSize(), widget.font().bold()
    at = box.left + box.width * SHARE_BEFORE[align], box.centre_y
    drawing.text(at, text, size, ink, align, bold=bold, most=box.width, least=round(0.7 * size))


def _slider(slider: QSlider, drawing: Drawing, box: Rect) -> None:
    share = (slider.value() - slider.minimum()) / max(1, slider.maximum() - slider.minimum())
    x, y = 7 + share * (box.width - 14), box.centre_y
    drawing.line([(2, y), (box.right - 2, y)], "border", 4)
    drawing.line([(2, y), (x, y)], "text", 4)
    drawing.dot((x, y), 7, "text")
