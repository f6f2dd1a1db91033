"""A layer's pictures, drawn from its sketch. Nothing here knows any kind of layer."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from explorer.diagram.contents import Diagram
from explorer.diagram.on_picture import draw_what_is_read
from explorer.diagram.pen import Pen
from explorer.diagram.target import Target
from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT
from explorer.drawing.picture import Picture
from explorer.spec.explanation import INPUT, Panel, Sign

_MOST_WIRED = 24  # positions; of more, those around the followed one, or only its own wires
_FEW_WIRES = 200  # are all drawn, however many positions they join
_CELL_PITCH = 21  # of an unrolled recurrent cell
_LEAST_MARKED = 0.15  # of a query's weight
_SIGN_STROKES = {
    "times": [(-3, -3, 3, 3), (-3, 3, 3, -3)],
    "plus": [(-3, 0, 3, 0), (0, -3, 0, 3)],
    "equals": [(-3, -2, 3, -2), (-3, 2, 3, 2)],
}


def is_unrolled(panel: Panel) -> bool:
    """Whether it is drawn as a recurrent cell for each token."""
    return panel.form in ("chain", "two-way chain")


def rows_on_show(
    diagram: Diagram, layer: str, panels: Sequence[Panel], height: float
) -> range | None:
    """The positions that an unrolled cell has room for, if there is one; else all are shown."""
    if not any(map(is_unrolled, panels)):
        return None
    count, followed = len(diagram.row_names(layer)), diagram.followed_row(layer)
    shown = max(1, min(count, int(height // _CELL_PITCH)))
    first = max(0, min(followed - shown + 2, followed, count - shown))
    return range(first, first + shown)


def panel_title(diagram: Diagram, layer: str, panel: Panel, rows: range | None) -> str:
    if diagram.shape.grid:  # a patch's own name says where it lies
        return panel.title
    if is_unrolled(panel) and rows and len(rows) < len(diagram.row_names(layer)):
        return f"{panel.title}, {rows[0]}–{rows[-1]}"
    return panel.title


def draw_panels(
    pen: Pen,
    diagram: Diagram,
    layer: str,
    head: int | None,
    slots: Sequence[tuple[Panel, Rect]],
    rows: range | None,
) -> None:
    """One head's pictures, each in its slot, with the signs between them."""
    before = None
    for panel, slot in slots:
        own_head = head if panel.tensor.axes[0] == "head" else None
        picture = diagram.picture(layer, panel.tensor, own_head, panel.title)
        box = Rect.around(slot.centre, 14, slot.height) if panel.form == "column" else slot
        is_input = panel.tensor == INPUT
        target = Target(box, layer, "select", picture=picture, head=head, is_input=is_input)
        _panel(pen, diagram, panel, _cut_to(target, rows))
        if picture and panel.tensor.axes[-2:] == ("key", "unit"):
            _mark_rows_read(pen, diagram, layer, head, [each for each, _ in slots], box)
        if before:
            _sign(pen, panel.sign, before, box)
        before = box


def _cut_to(target: Target, rows: range | None) -> Target:
    """With only these rows of its picture, in the whole picture's shades."""
    if not (picture := target.picture) or picture.row is None:
        return target
    if rows is None:
        return replace(target, rows=range(len(picture.values)))
    cut = slice(rows.start, rows.stop)
    values, names, row = picture.values[cut], picture.rows[cut], picture.row - rows.start
    picture = replace(picture, values=values, rows=names, row=row, most=picture.limit)
    return replace(target, picture=picture, rows=rows)


def _panel(pen: Pen, diagram: Diagram, panel: Panel, target: Target) -> None:
    picture, box = target.picture, target.box
    if panel.form == "on picture":
        draw_what_is_read(pen, diagram, panel, target)
    elif not picture or panel.form == "map":
        pen.cells(box, picture)
        pen.add_target(target)
    elif panel.form == "column":
        flat = replace(picture, values=picture.values.reshape(-1, 1), rows=(), row=None)
        pen.cells(box, flat)
        if picture.row is not None:
            pen.outline_row(box, picture.row, len(picture.values))
        pen.add_target(replace(target, picture=flat))
    elif panel.form == "wires":
        rows = _wires(pen, picture, box)
        pen.add_target(replace(target, tip=_wires_in_words(picture), picture=None, rows=rows))
    else:
        goes_on = bool(target.rows and target.rows.stop < len(diagram.row_names(target.part)))
        both_ways = panel.form == "two-way chain"
        states = _unrolled_cell(pen, picture, box, goes_on=goes_on, both_ways=both_ways)
        pen.add_target(replace(target, tip=picture.title, picture=None))
        pen.add_target(replace(target, box=states))


def _mark_rows_read(
    pen: Pen, diagram: Diagram, layer: str, head: int | None, panels: list[Panel], box: Rect
) -> None:
    """Frames the keys' rows that get clearly more than an even share of the followed query."""
    by_pair = (p.tensor for p in panels if p.tensor.axes[-2:] == ("query", "key"))
    about = next(by_pair, None)
    if not about or (weights := diagram.values(layer, about.name, head)) is None:
        return
    own = np.nan_to_num(weights[diagram.followed_row(layer)])
    least = min(0.5, max(_LEAST_MARKED, 1.5 / len(own)))
    for row in np.flatnonzero(own >= least).tolist():
        strength = round(min(1.0, 1.5 * float(own[row])), 1)
        colour = theme.colour("text" if pen.for_class else "weight", strength)
        pen.outline_row(box, row, len(own), colour)


def _sign(pen: Pen, sign: Sign, before: Rect, after: Rect) -> None:
    x, y = (before.right + after.left) / 2, after.centre_y
    colour = "text" if pen.for_class else "muted"
    if sign == "fan":  # every number with every number
        heights = np.linspace(after.top + 3, after.bottom - 3, 6).tolist()
        faint = theme.colour("weight", 0.3)
        for start, end in product(heights, repeat=2):
            pen.line([(before.right + 2, start), (after.left - 2, end)], faint, 0.6)
    elif sign == "arrow":
        half = min(5, max(3, (after.left - before.right) / 2 - 2))
        pen.arrow([(x - half, y), (x + half, y)], colour, 1.1)
    elif sign == "dot":
        pen.dot((x, y), 1.5, colour)
    else:
        for x1, y1, x2, y2 in _SIGN_STROKES.get(sign, ()):
            pen.line([(x + x1, y + y1), (x + x2, y + y2)], colour, 1.1)


def _wires(pen: Pen, picture: Picture, box: Rect) -> range:
    """From the positions that are read to those that read them. Returns the ones on show."""
    sizes, followed = np.nan_to_num(picture.values) / picture.limit, picture.row or 0
    read = np.flatnonzero(sizes[followed])
    low, high = int(read.min(initial=followed)), int(read.max(initial=followed))
    count = len(sizes)
    if not pen.for_class:  # a class sees the wires in line with the tokens' names
        count = min(count, max(_MOST_WIRED, high - low + 1))
    first = min(max(0, (low + high + 1 - count) // 2), len(sizes) - count)
    rows, left, right = range(first, first + count), box.left + 5, box.right - 5
    pitch, strong = box.height / count, HIGHLIGHT if pen.for_class else "weight"

    def y(row: int) -> float:
        return box.top + (row - first + 0.5) * pitch

    window = Rect(left - 4, y(low) - pitch / 2, 8, (high - low + 1) * pitch)
    pen.rectangle(window, theme.colour(strong, 0.15), strong, 3, 0.8)
    drawn = [followed]
    if count <= _MOST_WIRED or np.count_nonzero(sizes) < _FEW_WIRES:
        drawn = [*(row for row in rows if row != followed), followed]
    for row in drawn:
        for source in (first + np.flatnonzero(sizes[row, rows])[:: 1 + len(read) // 48]).tolist():
            ends = [(left, y(source)), (right, y(row))]
            if row == followed:
                pen.line(ends, theme.colour(strong, 0.9), 0.4 + 1.4 * float(sizes[row, source]))
            else:
                pen.line(ends, theme.colour("weight", 0.18), 0.6)
    for row in drawn if pitch > 4 else [followed]:
        for x, lit in ((left, sizes[followed, row] > 0), (right, row == followed)):
            pen.dot((x, y(row)), 1.8, "text" if lit else theme.colour("muted", 0.4))
    if count < len(sizes):
        middle = box.top + 8 if followed > first + count / 2 else box.bottom - 8
        pen.pill((box.centre_x, middle), f"{first}–{rows[-1]}")
    return rows


def _wires_in_words(picture: Picture) -> str:
    row = picture.row or 0
    sizes = picture.values[row]
    read = [f"{picture.columns[j]}: {sizes[j]:.2f}" for j in np.flatnonzero(sizes).tolist()]
    listed = ", ".join(read if len(read) <= 12 else [*read[:12], "…"])
    return (
        f"{picture.title}\nThe size of the weights with which {picture.rows[row]} reads\n{listed}"
    )


def _unrolled_cell(
    pen: Pen, picture: Picture, box: Rect, *, goes_on: bool, both_ways: bool
) -> Rect:
    """Token, cell and state on each line. Returns where the states are."""
    count, cell_x = len(picture.values), box.left + 42
    pitch, states = box.height / count, box.adjusted(55, 0, 0, 0)
    side, height = 3.5 if both_ways else 0, max(10, pitch - 12 if pen.for_class else 0)
    for row in range(count):
        y, is_followed = box.top + (row + 0.5) * pitch, row == picture.row
        colour = "text" if is_followed else "muted"
        name = Rect(box.left - 4, y - 7, 28, 14)
        pen.text(name, picture.rows[row], 9, colour, "right", bold=is_followed)
        pen.arrow([(name.right + 2, y), (cell_x - 8, y)], width=0.8)
        cell = Rect.around((cell_x, y), 16, 10)
        pen.rectangle(cell, theme.colour("stream", 0.25), colour, 3, 1.4 if is_followed else 1)
        if row + 1 < count or goes_on:
            below = min(y + pitch - 5, box.bottom + 1)
            pen.arrow([(cell_x - side, y + 5), (cell_x - side, below)], "stream", 1.2)
            if both_ways:
                pen.arrow([(cell_x + side, below), (cell_x + side, y + 5)], "stream", 1.2)
        pen.line([(cell.right, y), (states.left, y)], "muted", 0.8)
        own = replace(picture, values=picture.values[row : row + 1], row=0 if is_followed else None)
        pen.cells(Rect(states.left, y - height / 2, states.width, height), own)
    return states
