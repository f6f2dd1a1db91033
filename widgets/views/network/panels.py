"""The pictures in a layer's box, drawn from its sketch. Nothing here knows any kind of layer."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF

from explorer.spec.explanation import Panel
from widgets.charts.picture import Picture
from widgets.kit import theme
from widgets.views.network.diagram import Diagram, Target
from widgets.views.network.layout import HEAD_LABEL, Column, panel_width, sign_width
from widgets.views.network.strokes import RIGHT, Strokes

_TITLE = 14
_MOST_WIRED = 24  # positions; of more, those around the followed one, or only its own wires
_CELL_PITCH = 21
_TALLEST = 210


def paint_panels(strokes: Strokes, diagram: Diagram, column: Column, area: QRectF) -> None:
    heads: list[int | None] = [*column.heads] or [None]
    area = area.adjusted(HEAD_LABEL * bool(column.heads), 0, 0, 0)
    pitch = (area.height() - _TITLE + 5) / len(heads)
    height = min(pitch - 5, _TALLEST)
    gaps = [0, *map(sign_width, column.panels[1:])]
    stretch = area.width() / (sum(map(panel_width, column.panels)) + sum(gaps))
    for line, head in enumerate(heads):
        x, top = area.left(), area.top() + _TITLE + line * min(pitch, height + 8)
        silenced = (column.name, head) in diagram.silenced
        if head is not None:
            label = QRectF(x - HEAD_LABEL - 3, top, HEAD_LABEL, height)
            chosen = (column.name, head) == diagram.selected
            name = "silenced" if silenced else f"head {head + 1}"
            strokes.turned_text(
                label, name, 10, "bad" if silenced else "text" if chosen else "muted"
            )
        before = None
        for panel, gap in zip(column.panels, gaps, strict=True):
            slot = QRectF(x + gap * stretch, top, panel_width(panel) * stretch, height)
            x = slot.right()
            if not line:
                colour = panel.tensor.colour
                title = QRectF(slot.left() - 5, top - _TITLE - 1, slot.width() + 10, _TITLE)
                strokes.text(title, panel.title, 10, colour, bold=True)
            box = _paint_panel(strokes, diagram, column.name, panel, head, slot)
            if before:
                _sign(strokes, panel.sign, before, box)
            before = box


def _paint_panel(
    strokes: Strokes, diagram: Diagram, part: str, panel: Panel, head: int | None, slot: QRectF
) -> QRectF:
    """Returns the part of the slot that the picture fills."""
    own_head = head if panel.tensor.axes[0] == "head" else None
    picture = diagram.picture(part, panel.tensor, own_head, panel.title)
    rows = range(len(picture.values)) if picture and picture.row is not None else None
    if panel.form == "column":
        slot = QRectF(slot.center().x() - 6, slot.top(), 12, slot.height())
    if not picture or panel.form == "map":
        strokes.cells(slot, picture)
    elif panel.form == "column":
        flat = replace(picture, values=picture.values.reshape(-1, 1), rows=(), row=None)
        strokes.cells(slot, flat)
        if picture.row is not None:
            strokes.outline(slot, picture.row, len(picture.values))
        picture = flat
    elif panel.form == "wires":
        rows = _wires(strokes, picture, slot)
        strokes.targets.append(Target(slot, part, "select", _read_by(picture), rows=rows))
        return slot
    else:
        _chain(strokes, picture, part, slot, both_ways=panel.form == "two-way chain")
        return slot
    strokes.targets.append(Target(slot, part, "select", picture=picture, head=head, rows=rows))
    return slot


def _sign(strokes: Strokes, sign: str, before: QRectF, after: QRectF) -> None:
    x, y, colour = (before.right() + after.left()) / 2, after.center().y(), theme.colour("muted")
    if sign == "fan":  # every number with every number
        heights = np.linspace(after.top() + 3, after.bottom() - 3, 6)
        for start in heights:
            for end in heights:
                ends = [(before.right() + 2, start), (after.left() - 2, end)]
                strokes.line(ends, theme.colour("weight", 0.3), 0.6)
    elif sign == "arrow":
        strokes.arrow([(x - 4, y), (x + 4, y)], width=1.1)
    elif sign == "dot":
        strokes.frame(QRectF(x - 1.5, y - 1.5, 3, 3), colour, None, 1.5)
    else:
        marks = {
            "times": [(-3, -3, 3, 3), (-3, 3, 3, -3)],
            "plus": [(-3, 0, 3, 0), (0, -3, 0, 3)],
            "equals": [(-3, -2, 3, -2), (-3, 2, 3, 2)],
        }
        for x1, y1, x2, y2 in marks.get(sign, ()):
            strokes.line([(x + x1, y + y1), (x + x2, y + y2)], colour, 1.1)


def _wires(strokes: Strokes, picture: Picture, box: QRectF) -> range:
    """From the positions that are read to those that read them. Returns the ones on show."""
    sizes, followed = np.nan_to_num(picture.values) / picture.limit, picture.row or 0
    read = np.flatnonzero(sizes[followed])
    low, high = int(read.min(initial=followed)), int(read.max(initial=followed))
    count = min(len(sizes), max(_MOST_WIRED, high - low + 1))
    first = min(max(0, (low + high + 1 - count) // 2), len(sizes) - count)
    rows, left, right = range(first, first + count), box.left() + 5, box.right() - 5
    pitch = box.height() / count

    def y(row: int) -> float:
        return box.top() + (row - first + 0.5) * pitch

    window = QRectF(left - 4, y(low) - pitch / 2, 8, (high - low + 1) * pitch)
    strokes.frame(window, theme.colour("weight", 0.15), theme.colour("weight"), 3, 0.8)
    drawn = [*(row for row in rows if row != followed and count <= _MOST_WIRED), followed]
    for row in drawn:
        for source in first + np.flatnonzero(sizes[row, rows])[:: 1 + len(read) // 48]:
            alpha, width = (0.9, 0.4 + 1.4 * sizes[row, source]) if row == followed else (0.13, 0.6)
            strokes.line([(left, y(source)), (right, y(row))], theme.colour("weight", alpha), width)
    for row in drawn:
        for x, lit in ((left, sizes[followed, row] > 0), (right, row == followed)):
            colour = theme.colour("text") if lit else theme.colour("muted", 0.4)
            strokes.frame(QRectF(x - 1.8, y(row) - 1.8, 3.6, 3.6), colour, None, 1.8)
    if count < len(sizes):
        middle = box.top() + 8 if followed > first + count / 2 else box.bottom() - 8
        strokes.pill(box.center().x(), middle, f"{first}–{rows[-1]}")
    return rows


def _read_by(picture: Picture) -> str:
    row = picture.row or 0
    sizes = picture.values[row]
    read = [f"{picture.columns[j]}: {sizes[j]:.2f}" for j in np.flatnonzero(sizes).tolist()]
    listed = ", ".join(read[:12] + ["…"] * (len(read) > 12))
    return (
        f"{picture.title}\nThe size of the weights with which {picture.rows[row]} reads\n{listed}"
    )


def _chain(strokes: Strokes, picture: Picture, part: str, box: QRectF, *, both_ways: bool) -> None:
    """The cell unrolled over the positions around the followed one: token, cell, state."""
    count, followed = len(picture.values), picture.row or 0
    shown = max(1, min(count, int(box.height() // _CELL_PITCH)))
    first = min(max(0, followed - shown + 2), count - shown)
    rows, pitch = range(first, first + shown), box.height() / shown
    cell_x, limit = box.left() + 42, picture.limit
    for line, row in enumerate(rows):
        y, is_followed = box.top() + (line + 0.5) * pitch, row == followed
        colour = "text" if is_followed else "muted"
        name = QRectF(box.left() - 4, y - 7, 28, 14)
        strokes.text(name, picture.rows[row], 9, colour, RIGHT, bold=is_followed)
        strokes.arrow([(name.right() + 2, y), (cell_x - 8, y)], width=0.8)
        cell = QRectF(cell_x - 8, y - 5, 16, 10)
        strokes.frame(
            cell, theme.colour("stream", 0.25), theme.colour(colour), 3, 1 + 0.4 * is_followed
        )
        side, below = 3.5 * both_ways, min(y + pitch - 5, box.bottom() + 1)
        if row + 1 < count:
            strokes.arrow([(cell_x - side, y + 5), (cell_x - side, below)], "stream", 1.2)
            if both_ways:
                strokes.arrow([(cell_x + side, below), (cell_x + side, y + 5)], "stream", 1.2)
        strokes.line([(cell.right(), y), (cell.right() + 5, y)], theme.colour("muted"), 0.8)
        state = QRectF(cell.right() + 5, y - 5, box.right() - cell.right() - 5, 10)
        own = replace(picture, values=picture.values[row : row + 1], most=limit)
        strokes.cells(state, replace(own, row=0 if is_followed else None))
    strokes.targets.append(Target(box, part, "select", picture.title, rows=rows))
    states = replace(
        picture, values=picture.values[first : rows.stop], rows=picture.rows[first : rows.stop]
    )
    beside = box.adjusted(cell_x + 13 - box.left(), 0, 0, 0)
    strokes.targets.append(Target(beside, part, "select", picture=states, rows=rows))
