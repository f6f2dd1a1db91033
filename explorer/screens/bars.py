"""Bars on a screen, under titles whose terms the glossary explains."""

from collections.abc import Sequence

from explorer.drawing.bars import BarColumn, BarRow, draw_bars
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.figures.paragraph import set_words
from explorer.screens.page import is_upright


def draw_titled_bars(
    rows: Sequence[BarRow],
    columns: Sequence[BarColumn],
    highlighted: str,
    drawing: Drawing,
    box: Rect,
) -> None:
    if len(columns) > 1 and is_upright(box):
        height = min(box.height / len(columns), 110 + 44 * len(rows))
        for index, column in enumerate(columns):
            own = Rect(box.left, box.top + index * height, box.width, height - 12)
            draw_titled_bars(rows, [column], highlighted, drawing, own)
        return
    # A trial tells how wide the columns are, and so how many lines their titles need.
    trial = draw_bars(rows, columns, Drawing(drawing.least_size), box)
    titles = [
        set_words(column.title, own.width, 23, lines=2, bold=True)
        for column, own in zip(columns, trial, strict=True)
    ]
    above = max(title.height for title in titles) + 8
    boxes = draw_bars(rows, columns, drawing, box.adjusted(0, above, 0, -8), highlighted)
    for column, own in zip(columns, boxes, strict=True):
        title = set_words(column.title, own.width, 23, lines=2, bold=True)
        title.draw(drawing, (own.left, own.top - title.height - 4))
