"""A heat map as marks: its values, which change with every step, and what surrounds them."""

from dataclasses import replace

import numpy as np

from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.map_layout import MapLayout, are_counts, cell_text_width, lay_out_map
from explorer.drawing.marks import HIGHLIGHT, Cells, Drawing, Group, Ink
from explorer.drawing.picture import NEED_NAMES, Picture, colours, label_spacing, two_lines
from explorer.drawing.plot import short
from explorer.drawing.symbols import draw_need
from explorer.drawing.text import LINE, width_of
from explorer.drawing.theme import INK, PAPER
from explorer.tasks.task import SOURCE

_MOST_DOTS = 1500
_RAMP_STEPS = 48
_LEAST_RULED = 9  # the side of a cell


def draw_map(picture: Picture, drawing: Drawing, box: Rect) -> None:
    layout = lay_out_map(picture, box, drawing.style)
    draw_values(drawing, picture, layout)
    draw_surround(drawing, picture, layout)


def draw_values(drawing: Drawing, picture: Picture, layout: MapLayout) -> None:
    """The cells, what is written in them, and the answers."""
    if drawing.style.abridges and np.isnan(picture.values).any():
        # A projector would wash out the hatching alone.
        drawing.rectangle(layout.cells, theme.colour("muted", 0.22))
    cells = Cells(layout.cells, picture)
    drawing.marks.append(Group([cells], opacity=0.3) if picture.switch is False else cells)
    _cell_texts(drawing, picture, layout)
    _answers(drawing, picture, layout)


def draw_surround(drawing: Drawing, picture: Picture, layout: MapLayout) -> None:
    """All that `Picture.surround` determines: outlines, dots, labels and titles."""
    _rules(drawing, picture, layout)
    _outlines(drawing, picture, layout)
    _dots(drawing, picture, layout)
    if picture.labelled:
        _row_labels(drawing, picture, layout)
        _column_labels(drawing, picture, layout)
    if picture.tag:
        _tag(drawing, picture, layout)
    _titles(drawing, picture, layout)
    if picture.legend:
        _legend(drawing, picture, layout)


def _text_size(picture: Picture, layout: MapLayout) -> int:
    """Of what is written in the cells; 0 unless all of it has room."""
    (width, height), style = layout.cell_size, layout.margins.style
    if not (picture.texts and picture.labelled) or height < LINE * style.least:
        return 0
    fitting = (width - (5 if style.abridges else 1)) / (cell_text_width(picture) or 1)
    size = int(min(max(layout.margins.size, 14 * style.unit), height / LINE, fitting))
    return size if size >= style.least else 0


def ink_on(picture: Picture) -> list[list[Ink]]:
    """For each cell, the colour in which words can be read on it."""
    is_light = (colours(picture)[:, :, :3] @ [0.3, 0.59, 0.11] > 140).tolist()
    return [[INK if light else PAPER for light in row] for row in is_light]


def _cell_texts(drawing: Drawing, picture: Picture, layout: MapLayout) -> None:
    if not (size := _text_size(picture, layout)):
        return
    inks, is_masked = ink_on(picture), np.isnan(picture.values).tolist()
    (width, height), cells = layout.cell_size, layout.cells
    most_lines = 2 if height >= 2.1 * size else 1
    for row, texts in enumerate(picture.texts or ()):
        for column, text in enumerate(texts):
            ink: Ink = "text" if is_masked[row][column] else inks[row][column]
            lines = text.splitlines()[:most_lines]
            x, y = cells.left + (column + 0.5) * width, cells.top + (row + 0.5) * height
            for number, line in enumerate(lines):
                down = (number - (len(lines) - 1) / 2) * LINE * size
                drawing.text((x, y + down), line, size, ink, "centre")


def _answers(drawing: Drawing, picture: Picture, layout: MapLayout) -> None:
    height, margins = layout.cell_size[1], layout.margins
    size = min(margins.size, int(height - 1))
    tall = min(height - (2 if height > 12 else 0.5), 2 * margins.size)
    left, width = layout.cells.right + margins.gap, margins.right - margins.gap
    for row, chip in enumerate(picture.chips):
        if not chip:
            continue
        ink, ground = theme.answer_colours(chip.right)
        y = layout.cells.top + (row + 0.5) * height
        box = Rect(left, y - tall / 2, width, tall)
        if size < drawing.least_size:  # a long bar is right, and a short one wrong
            bar = box if chip.right else box._replace(width=0.35 * width)
            drawing.rectangle(bar, theme.colour(ink, 0.25 if chip.right is None else 0.8))
            continue
        drawing.rectangle(box, ground, None, min(margins.size / 4, tall / 4))
        room = width - 1.3 * size - 2
        at = left + 0.2 * size + 1 + room / 2, y
        drawing.text(at, chip.text, size, ink, "centre", bold=size >= 12, most=room)
        if chip.right is not None:
            drawing.verdict((box.right - 0.6 * size - 1, y), 0.62 * size, right=chip.right)


def _rules(drawing: Drawing, picture: Picture, layout: MapLayout) -> None:
    """Lines between the cells, unless they would hide them."""
    (width, height), (rows, columns), cells = layout.cell_size, layout.shape, layout.cells
    if not picture.ruled or min(width, height) < _LEAST_RULED:
        return
    for row in range(1, rows):
        y = cells.top + row * height
        drawing.line([(cells.left, y), (cells.right, y)], "border", 1)
    for column in range(1, columns):
        x = cells.left + column * width
        drawing.line([(x, cells.top), (x, cells.bottom)], "border", 1)


def _outlines(drawing: Drawing, picture: Picture, layout: MapLayout) -> None:
    rows, columns = layout.shape
    width = min(2.5, max(1.5, 0.625 * drawing.style.line))
    if picture.chosen:
        drawing.rectangle(layout.cells, None, "text", 0, 1.5)
    elif drawing.style.abridges and not picture.wrapped:
        drawing.rectangle(layout.cells, None, "border", 0, 1)
    row = picture.row if picture.row in range(rows) else None
    column = picture.column if picture.column in range(columns) else None
    if row is not None:
        outlined = layout.cell(row, 0).united(layout.cell(row, columns - 1))
        drawing.rectangle(outlined, None, HIGHLIGHT, width, width)
    if row is not None and column is not None:
        drawing.rectangle(layout.cell(row, column), None, HIGHLIGHT, width, 2.4 * width)
    elif column is not None:
        outlined = layout.cell(0, column).united(layout.cell(rows - 1, column))
        drawing.rectangle(outlined, None, HIGHLIGHT, width, width)


def _dots(drawing: Drawing, picture: Picture, layout: MapLayout) -> None:
    """On the cells that the task's answer depends on."""
    if (needs := picture.marks) is None:
        return
    (width, height), style = layout.cell_size, drawing.style
    largest = style.small / 2.7 if style.abridges else 4.5 * style.unit
    radius = max(1.0, min(largest, 0.24 * min(width, height)))
    if np.count_nonzero(needs == SOURCE) > 4 * len(needs):  # many large dots would hide the shades
        radius *= 0.55
    places = np.argwhere(needs).tolist()
    if min(width, height) < 4 or len(places) > _MOST_DOTS:  # they would hide the map
        places, radius = [place for place in places if place[0] == picture.row], 2.0
    size = _text_size(picture, layout)
    for row, column in places:
        cell, need = layout.cell(row, column), needs[row, column]
        text = picture.texts[row][column] if picture.texts and size else ""
        if not text:
            draw_need(drawing, cell.centre, need, radius)
        elif not style.abridges or width - width_of(text, size) > 3 * radius or height > 2 * size:
            small = 0.72 * radius
            draw_need(drawing, (cell.right - 1.5 * small, cell.top + 1.5 * small), need, small)


def _row_labels(drawing: Drawing, picture: Picture, layout: MapLayout) -> None:
    """Where the tokens do not fit, some positions are numbered instead."""
    margins, height, cells = layout.margins, layout.cell_size[1], layout.cells
    size, counts, every = margins.size, are_counts(picture.rows), 1
    if counts:
        every = label_spacing(LINE * size / height - 0.001)
    elif height < (1.0 if drawing.style.abridges else 0.8) * size:  # commas reach below the line
        every = label_spacing(1.6 * size / height)
    room = margins.left - margins.gap - (margins.axis_name if picture.row_title else 0)
    for row in range(0, len(picture.rows), every):
        at, is_chosen = (cells.left - margins.gap, layout.cell(row, 0).centre_y), row == picture.row
        text = picture.rows[row] if every == 1 or counts else f"#{row}"
        ink = HIGHLIGHT if is_chosen else drawing.style.ink
        drawing.text(at, text, size, ink, "right", bold=is_chosen, most=room, least=size - 2)
    small = drawing.style.small
    at, most = (cells.left - margins.left + 0.6 * small, cells.centre_y), margins.tile.height
    drawing.text(at, picture.row_title, small, "muted", "centre", most=most, turned=True)


def _column_labels(drawing: Drawing, picture: Picture, layout: MapLayout) -> None:
    margins, width = layout.margins, layout.cell_size[0]
    size, form, every = margins.size, margins.column_labels, 1
    if form == "numbered":
        every = label_spacing(3.5 * size / width)
    elif are_counts(picture.columns):
        every = label_spacing(margins.flat_pitch / width - 0.001)
    foot = layout.cells.top - margins.gap / 2 - 1
    for column in range(0, len(picture.columns), every):
        x, label = layout.cell(0, column).centre_x, picture.columns[column]
        ink = HIGHLIGHT if column == picture.column else drawing.style.ink
        if form == "turned":
            most = margins.labels_height - 3
            drawing.text((x, foot), label, size, ink, most=most, least=size, turned=True)
            continue
        lines = [f"#{column}" if form == "numbered" else label]
        if form == "stacked":
            lines = [part for part in two_lines(label) if part]
        for number, text in enumerate(reversed(lines)):
            y = foot - (number + 0.5) * LINE * size
            drawing.text((x, y), text, size, ink, "centre", most=every * width - 0.5)


def _tag(drawing: Drawing, picture: Picture, layout: MapLayout) -> None:
    """A second line only where it leaves the map free."""
    cells = layout.cells
    size = min(drawing.style.small + 1, max(8, cells.width / 4))
    ink = "bad" if picture.switch is False else "text" if picture.chosen else "muted"
    lines = picture.tag.split("\n")[: 2 if cells.width >= 4 * size else 1]
    for number, line in enumerate(lines if cells.width >= 18 else ()):
        at = cells.right - 1, cells.top - 1 + (number + 0.5) * 1.2 * size
        drawing.text(at, line, size, ink, "right", bold=picture.chosen)
    if picture.switch is False:
        drawing.line([(cells.left, cells.bottom), cells.centre], ink, 1)


def _titles(drawing: Drawing, picture: Picture, layout: MapLayout) -> None:
    """Centred over a labelled map; at the left of a thumbnail, beside its switch."""
    margins, cells, small = layout.margins, layout.cells, drawing.style.small
    tile, y = margins.tile, layout.top + margins.line / 2
    ink = picture.colour if picture.colour in ("query", "key", "value") else "text"

    def centred(y: float, text: str, size: float, ink: str, *, bold: bool = False) -> None:
        half = min(tile.width, width_of(text, size, bold=bold)) / 2
        x = min(max(cells.centre_x, tile.left + half), tile.right - half)
        drawing.text((x, y), text, size, ink, "centre", bold=bold, most=tile.width, least=small - 1)

    room = tile.right - cells.left
    if picture.labelled:
        centred(y, picture.title, 1.1 * small, ink, bold=True)
        y = layout.top + (margins.line if picture.title else 0) + margins.axis_name / 2
        centred(y, picture.column_title, small, "muted")
    else:
        has_switch = picture.switch is not None and not picture.tag  # a tag says it instead
        most = layout.switch.left - cells.left - 2 if has_switch else room
        at = cells.left, y
        drawing.text(at, picture.title, small, ink, bold=picture.chosen, most=most, shrink=False)
    lines = picture.caption.splitlines()
    top = cells.bottom + margins.below - margins.line * len(lines) + 2
    for number, line in enumerate(lines):
        at = cells.left, top + (number + 0.5) * 1.28 * small
        drawing.text(at, line, small, "muted", most=room, shrink=False)


def _legend(drawing: Drawing, picture: Picture, layout: MapLayout) -> None:
    """The scale of shades, and then as much as has room of what hatching and dots mean."""
    size, unit, right = drawing.style.small, drawing.style.unit, layout.margins.tile.right
    signed, limit = picture.scale == "signed", float(f"{picture.limit:.2g}")
    end = f"{limit:.0%}" if picture.share else short(limit)
    start, end = picture.ends or (f"−{end}" if signed else "0", end)
    y = layout.cells.bottom + 4 + 8 * unit

    def write(x: float, text: str) -> float:
        return drawing.text((x, y), text, size, "muted").right + 4

    x = write(layout.cells.left, start)
    bar = Rect(x, y - 4, min(70 * unit, (right - layout.cells.left) / 3), 8)
    levels = np.linspace(-1 if signed else 0, 1, _RAMP_STEPS)[None]
    ramp = Picture(levels if picture.gamma == 1 else levels**picture.gamma, colour=picture.colour)
    drawing.cells(bar, ramp)
    x = write(bar.right + 4, end)
    if np.isnan(picture.values).any() and x + 24 + width_of(picture.missing, size) < right:
        drawing.cells(Rect(x + 6, y - 5, 14, 10), replace(ramp, values=np.full((1, 1), np.nan)))
        x = write(x + 24, picture.missing)
    for need, name in NEED_NAMES.items():
        has_room = x + 20 * unit + width_of(name, size) < right
        if has_room and picture.marks is not None and (picture.marks == need).any():
            draw_need(drawing, (x + 12 * unit, y), need, 4 * unit)
            x = write(x + 20 * unit, name)
