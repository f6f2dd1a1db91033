"""What would keep the back row from reading a screen."""

from itertools import combinations

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetricsF

from widgets.screens.drawing import Cells, Text, Typeset, font
from widgets.screens.painting import BASELINE, scale_for

SMALLEST = 0.022  # of the screen's height


def ink(text):
    """Measured from the letters themselves, not taken from the layout."""
    shape = QFontMetricsF(font(text.size, bold=text.bold)).tightBoundingRect(text.text)
    box, drop = text.box, BASELINE * text.size
    if text.turned:
        x = box.center().x() + drop + shape.top()
        return QRectF(x, box.bottom() - shape.right(), shape.height(), shape.width())
    return shape.translated(box.left(), box.center().y() + drop)


def faults(screen, pixels, *, whole=True):
    """With `whole`, it is also a fault to cut words short or to show a part of a picture."""
    scale = scale_for(pixels)
    drawing, page = screen.drawing(pixels / scale), QRectF(QPointF(), pixels / scale)
    found = ["only a part is shown"] * (whole and drawing.abridged)
    words = [(ink(mark), mark.text, mark) for mark in drawing.marks if isinstance(mark, Text)]
    words += [(mark.box, "a formula", mark) for mark in drawing.marks if isinstance(mark, Typeset)]
    maps = [mark.box for mark in drawing.marks if isinstance(mark, Cells)]
    for box, text, mark in words:
        found += [f"too small: {text}"] * (mark.size * scale < SMALLEST * pixels.height())
        found += [f"off the screen: {text}"] * (not page.contains(box))
        found += [f"cut short: {text}"] * (whole and getattr(mark, "cut", False))
        inner = box.adjusted(1, 1, -1, -1)
        crosses = any(each.intersects(inner) and not each.contains(inner) for each in maps)
        found += [f"across a map's edge: {text}"] * crosses
    for (one, first, _), (other, second, _) in combinations(words, 2):
        if one.adjusted(1, 1, -1, -1).intersects(other.adjusted(1, 1, -1, -1)):
            found.append(f"overlapping: {first} / {second}")
    return found
