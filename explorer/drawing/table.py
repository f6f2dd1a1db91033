"""A small table whose rows are models."""

from collections.abc import Sequence

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.symbols import draw_marker
from explorer.drawing.text import widest

TableRow = tuple[str, Sequence[str]]  # a model's colour (or none), and the cells

ROW_HEIGHT, LEAST_ROW_HEIGHT = 22, 15


def draw_table(
    heading: Sequence[str], rows: Sequence[TableRow], drawing: Drawing, box: Rect
) -> None:
    """The first column is at the left, and gives way; the others are at the right."""
    if not heading:
        return
    lines, unit = [("", heading), *rows], drawing.style.unit
    pitch = min(ROW_HEIGHT * unit, box.height / len(lines))
    for desk_size in (12.5, 11.5, 10.5, 9.5):
        size, gap = desk_size * unit, 4 * unit * (desk_size - 8)
        widths = [widest(column, size) + gap for column in zip(*(c for _, c in lines), strict=True)]
        if sum(widths) + 14 * unit <= box.width:
            break
    squeeze = min(1.0, 0.72 * box.width / max(1, sum(widths[1:])))
    widths = [width * squeeze for width in widths[1:]]
    first_right = box.right - sum(widths)
    for number, (colour, (name, *cells)) in enumerate(lines):
        x, y, ink = box.left, box.top + (number + 0.5) * pitch, "text" if number else "muted"
        if colour:
            draw_marker(drawing, (x + 6 * unit, y), colour, 4 * unit)
            x += 15 * unit
        drawing.text((x, y), name, size, ink, most=first_right - x - 2, shrink=False)
        x = first_right
        for cell, width in zip(cells, widths, strict=True):
            x += width
            drawing.text((x, y), cell, size, ink, "right", most=width - 2, shrink=False)
