"""Bars on a screen, under titles whose terms the glossary explains."""

from collections.abc import Sequence

from explorer.drawing.bars import BarColumn, BarRow, draw_bars
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.figures.paragraph import set_words

_TITLES = 64  # the height of two lines


def draw_titled_bars(
    rows: Sequence[BarRow],
    columns: Sequence[BarColumn],
    highlighted: str,
    drawing: Drawing,
    box: Rect,
) -> None:
    above = _TITLES if any(column.title for column in columns) else _TITLES / 2
    boxes = draw_bars(
        rows, columns, drawing, box.adjusted(0, above, 0, above - _TITLES), highlighted
    )
    for column, own in zip(columns, boxes, strict=True):
        title = set_words(column.title, own.width, 23, lines=2, bold=True)
        title.draw(drawing, (own.left, own.top - title.height - 4))
