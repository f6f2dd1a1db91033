"""What would keep the back row from reading a screen."""

from itertools import combinations

from PySide6.QtGui import QFontMetricsF

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Cells, Text, Typeset
from explorer.screens.page import scale_for
from widgets.kit import theme

SMALLEST = 0.022  # of the screen's height


def ink(text):
    """Measured by Qt from the letters themselves, not taken from the layout."""
    font = theme.font(text.size, bold=text.bold, scaled=False)
    shape, (x, y) = QFontMetricsF(font).tightBoundingRect(text.text), text.origin
    if text.turned:
        return Rect(x + shape.top(), y - shape.right(), shape.height(), shape.width())
    return Rect(*shape.translated(x, y).getRect())


def faults(screen, pixels, *, whole=True):
    """With `whole`, it is also a fault to cut words short or to show a part of a picture."""
    scale = scale_for(pixels.width(), pixels.height())
    page = Rect(0, 0, pixels.width() / scale, pixels.height() / scale)
    drawing = screen.drawing(page.width, page.height)
    found = ["only a part is shown"] * (whole and drawing.abridged)
    words = [(ink(mark), mark.text, mark) for mark in drawing.marks if isinstance(mark, Text)]
    words += [(mark.box, "a formula", mark) for mark in drawing.marks if isinstance(mark, Typeset)]
    maps = [mark.box for mark in drawing.marks if isinstance(mark, Cells)]
    for box, text, mark in words:
        found += [f"too small: {text}"] * (mark.size * scale < SMALLEST * pixels.height())
        found += [f"off the screen: {text}"] * (not page.encloses(box))
        found += [f"cut short: {text}"] * (whole and getattr(mark, "cut", False))
        inner = box.adjusted(1, 1, -1, -1)
        crosses = any(each.intersects(inner) and not each.encloses(inner) for each in maps)
        found += [f"across a map's edge: {text}"] * crosses
    inner_boxes = [(box.adjusted(1, 1, -1, -1), text) for box, text, _ in words]
    for (one, first), (other, second) in combinations(inner_boxes, 2):
        if one.intersects(other):
            found.append(f"overlapping: {first} / {second}")
    return found
