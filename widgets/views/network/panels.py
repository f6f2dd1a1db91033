"""The pictures in a layer's box, drawn from its sketch. Nothing here knows any kind of layer."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF

from explorer.drawing.picture import Picture
from explorer.figures.maps import head_in_layer
from explorer.spec.explanation import Panel
from widgets.kit import theme
from widgets.views.network.diagram import Diagram, Target
from widgets.views.network.layout import HEAD_LABEL, Column, panel_width, sign_width
from widgets.views.network.strokes import RIGHT, Strokes

_TITLE = 14
_MOST_WIRED = 24  # positions; of more, those around the followed one, or only its own wires
_CELL_PITCH = 21
_TALLEST = 210
_LEAST_MARKED = 0.15  # of a query's weight


def paint_panels(strokes: Strokes, diagram: Diagram, column: Column, area: QRectF) -> None:
    heads: list[int | None] = [*column.heads] or [None]
    area = area.adjusted(HEAD_LABEL * bool(column.heads), 0, 0, 0)
    pitch = (area.height() - _TITLE + 5) / len(heads)
    height = min(pitch - 5, _TALLEST)
    gaps = [0, *map(sign_width, column.panels[1:])]
    stretch = area.width() / (sum(map(panel_width, column.panels)) + sum(gaps))
    unrolled = _unrolled(diagram, column, height)
    for line, head in enumerate(heads):
        x, top = area.left(), area.top() + _TITLE + line * min(pitch, height + 8)
        silenced = (column.name, head) in diagram.silenced
        if head is not None:
            label = QRectF(x - HEAD_LABEL - 3, top, HEAD_LABEL, height)
            chosen = (column.name, head) == diagram.selected
            name = "silenced" if silenced else head_in_layer(diagram.model, (column.name, head))
            strokes.turned_text(
                label, name, 10, "bad" if silenced else "text" if chosen else "muted"
            )
        before = None
        for panel, gap in zip(column.panels, gaps, strict=True):
            slot = QRectF(x + gap * stretch, top, panel_width(panel) * stretch, height)
            x = slot.right()
            if not line:
                colour, text = panel.tensor.colour, panel.title
                if unrolled and not before and len(unrolled) < len(diagram.rows(column.name)):
                    text += f", {unrolled[0]}–{unrolled[-1]}"
                title = QRectF(slot.left() - 5, top - _TITLE - 1, slot.width() + 10, _TITLE)
                strokes.text(title, text, 10, colour, bold=True)
            own_head = head if panel.tensor.axes[0] == "head" else None
            picture = diagram.picture(column.name, panel.tensor, own_head, panel.title)
            place = Target(slot, column.name, "select", picture=picture, head=head)
            box = _paint_panel(strokes, diagram, panel, _within(place, unrolled))
            if picture and "key" in panel.tensor.axes[:2] and "unit" in panel.tensor.axes:
                _mark_read(strokes, diagram, column, head, box)
            if before:
                _sign(strokes, panel.sign, before, box)
            before = box


def _unrolled(diagram: Diagram, column: Column, height: float) -> range | None:
    """The positions that a chain has room for. The maps beside it show the same ones."""
    if not any(panel.form.endswith("chain") for panel in column.panels):
        return None
    count, followed = len(diagram.rows(column.name)), diagram.followed(column.name)
    shown = max(1, min(count, int(height // _CELL_PITCH)))
    first = max(0, min(followed - shown + 2, followed, count - shown))
    return range(first, first + shown)


def _within(place: Target, rows: range | None) -> Target:
    """With its picture cut to these rows, in the whole picture's shades."""
    if not (picture := place.picture) or picture.row is None:
        return place
    if rows is None:
        return replace(place, rows=range(len(picture.values)))
    cut = slice(rows.start, rows.stop)
    values, names, row = picture.values[cut], picture.rows[cut], picture.row - rows.start
    picture = replace(picture, values=values, rows=names, row=row, most=picture.limit)
    return replace(place, picture=picture, rows=rows)


def _paint_panel(strokes: Strokes, diagram: Diagram, panel: Panel, place: Target) -> QRectF:
    """Returns the part of the place's box that the picture fills."""
    picture, box = place.picture, place.box
    if panel.form == "column":
        box = QRectF(box.center().x() - 6, box.top(), 12, box.height())
    if not picture or panel.form == "map":
        strokes.cells(box, picture)
        strokes.targets.append(replace(place, box=box))
    elif panel.form == "column":
        flat = replace(picture, values=picture.values.reshape(-1, 1), rows=(), row=None)
        strokes.cells(box, flat)
        if picture.row is not None:
            strokes.outline(box, picture.row, len(picture.values))
        strokes.targets.append(replace(place, box=box, picture=flat))
    elif panel.form == "wires":
        rows = _wires(strokes, picture, box)
        strokes.targets.append(replace(place, tip=_read_by(picture), picture=None, rows=rows))
    else:
        goes_on = bool(place.rows and place.rows.stop < len(diagram.rows(place.part)))
        states = _chain(strokes, picture, box, goes_on, both_ways=panel.form == "two-way chain")
        strokes.targets.append(replace(place, tip=picture.title, picture=None))
        strokes.targets.append(replace(place, box=states))
    return box


def _mark_read(
    strokes: Strokes, diagram: Diagram, column: Column, head: int | None, box: QRectF
) -> None:
    """Frames the keys' rows as strongly as the followed query weighs them."""
    by_pair = (p.tensor for p in column.panels if p.tensor.axes[-2:] == ("query", "key"))
    about = next(by_pair, None)
    if about and (weights := diagram.values(column.name, about.name, head)) is not None:
        own = np.nan_to_num(weights[diagram.followed(column.name)])
        for row in np.flatnonzero(own >= _LEAST_MARKED).tolist():
            colour = theme.colour("weight", round(min(1.0, 1.5 * float(own[row])), 1))
            strokes.outline(box, row, len(own), colour)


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


def _chain(
    strokes: Strokes, picture: Picture, box: QRectF, goes_on: bool, *, both_ways: bool
) -> QRectF:
    """The cell unrolled: token, cell and state on each line. Returns where the states are."""
    count, cell_x = len(picture.values), box.left() + 42
    pitch, states = box.height() / count, box.adjusted(55, 0, 0, 0)
    for row in range(count):
        y, is_followed = box.top() + (row + 0.5) * pitch, row == picture.row
        colour = "text" if is_followed else "muted"
        name = QRectF(box.left() - 4, y - 7, 28, 14)
        strokes.text(name, picture.rows[row], 9, colour, RIGHT, bold=is_followed)
        strokes.arrow([(name.right() + 2, y), (cell_x - 8, y)], width=0.8)
        cell, fill = QRectF(cell_x - 8, y - 5, 16, 10), theme.colour("stream", 0.25)
        strokes.frame(cell, fill, theme.colour(colour), 3, 1 + 0.4 * is_followed)
        side, below = 3.5 * both_ways, min(y + pitch - 5, box.bottom() + 1)
        if row + 1 < count or goes_on:
            strokes.arrow([(cell_x - side, y + 5), (cell_x - side, below)], "stream", 1.2)
            if both_ways:
                strokes.arrow([(cell_x + side, below), (cell_x + side, y + 5)], "stream", 1.2)
        strokes.line([(cell.right(), y), (states.left(), y)], theme.colour("muted"), 0.8)
        own = replace(picture, values=picture.values[row : row + 1], row=0 if is_followed else None)
        strokes.cells(QRectF(states.left(), y - 5, states.width(), 10), own)
    return states
