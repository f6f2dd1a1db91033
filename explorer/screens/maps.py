"""Heat maps whose every label can be read. Of one that is too large, a part is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.drawing import theme
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import HIGHLIGHT, Cells, Drawing
from explorer.drawing.picture import Picture, colours, label_spacing, two_lines
from explorer.drawing.text import LINE, widest
from explorer.drawing.theme import INK, PAPER, answer_colours
from explorer.screens.page import LEAST, SMALL
from explorer.tasks.task import SOURCE

_AXIS = 26  # the room for an axis's name
_TALLEST, _WIDEST = 72, 120  # cells


def draw_source(drawing: Drawing, at: Point, radius: float) -> None:
    drawing.dot(at, radius, PAPER, INK)


def _counts(labels: Sequence[str]) -> bool:
    """Whether they only number the rows or columns, so that some may be left out."""
    return list(labels) == [str(number) for number in range(len(labels))]


@dataclass(frozen=True)
class _Fit:
    """A picture in its box, with labels of one size."""

    picture: Picture
    box: Rect
    size: int

    @property
    def left(self) -> float:
        names = min(widest(self.picture.rows, self.size, bold=True), self.box.width / 4)
        return (names + 10) * bool(self.picture.rows) + _AXIS * bool(self.picture.row_title)

    @property
    def right(self) -> float:
        names = widest((chip.text for chip in self.picture.chips if chip), self.size, bold=True)
        return (min(names, self.box.width / 5) + self.size + 30) * bool(names)

    @property
    def room(self) -> float:
        return max(10.0, self.box.width - self.left - self.right)

    @property
    def pitch(self) -> float:
        return min(_WIDEST, self.room / int(self.picture.values.shape[1]))

    @property
    def stacked(self) -> bool:
        labels = self.picture.columns
        return widest(labels, self.size) + 4 > self.pitch and any(two_lines(x)[1] for x in labels)

    @property
    def least_pitch(self) -> float:
        """At which the columns' labels, and any tokens in the cells, stay apart."""
        picture = self.picture
        if picture.wrapped and picture.texts:
            return widest((text for row in picture.texts for text in row), self.size) + 10
        if _counts(picture.columns):
            return 0.0
        return min(140, widest((p for x in picture.columns for p in two_lines(x)), self.size) + 4)

    @property
    def above(self) -> float:
        picture = self.picture
        lines = bool(picture.columns) + self.stacked
        names = _AXIS * (bool(picture.column_title) + bool(picture.title))
        return names + lines * LINE * self.size + 6 * bool(lines or names)

    def fits(self, above: float, spacing: float) -> bool:
        rows = self.picture.rows
        high = (self.box.height - above) / len(self.picture.values) >= spacing * self.size
        return self.pitch >= self.least_pitch and (high or (_counts(rows) and self.size <= SMALL))


def fits(placed: Sequence[tuple[Picture, Rect]]) -> bool:
    return _sized(placed) is not None


def _sized(placed: Sequence[tuple[Picture, Rect]]) -> list[_Fit] | None:
    for size, spacing in ((26, 1.7), (22, 1.5), (20, 1.4), (SMALL, LINE), (LEAST, LINE)):
        found = [_Fit(picture, box, size) for picture, box in placed]
        above = max(fit.above for fit in found)
        if all(fit.fits(above, spacing) and _texts_fit(fit) for fit in found):
            return found
    return found if all(fit.fits(above, LINE) for fit in found) else None


def _texts_fit(fit: _Fit) -> bool:
    """Smaller labels may leave room for the numbers in the cells."""
    return fit.size <= SMALL or _widest_text(fit.picture, SMALL) + 6 <= fit.pitch


def _widest_text(picture: Picture, size: float) -> float:
    """Shares always have room for 100%, so that neighbours and later steps look alike."""
    texts = [text for row in picture.texts or () for text in row if text]
    return widest(texts + ["100%"] * bool(texts and picture.share), size)


def _part(fit: _Fit) -> _Fit:
    """The rows around the highlighted one, or the last; and the columns that these weigh most."""
    picture, (rows, columns) = fit.picture, fit.picture.values.shape
    room = fit.box.height - 2 * _AXIS - 2 * LINE * fit.size - 6
    high = max(1, min(rows, int(room / (LINE * fit.size))))
    wide = max(1, min(columns, int(fit.room / max(1, fit.least_pitch))))
    if picture.wrapped:  # set in shorter lines, it still begins at the beginning
        return replace(fit, picture=_rewrapped(picture, wide, high))
    top = min(rows - high, max(0, (rows if picture.row is None else picture.row) - high // 2))
    down = slice(top, top + high)
    sums = np.convolve(
        np.nan_to_num(abs(picture.values[down]), posinf=0).sum(axis=0), np.ones(wide), "valid"
    )
    left = int(sums.argmax())
    across = slice(left, left + wide)
    part = replace(
        picture,
        values=picture.values[down, across],
        rows=picture.rows[down],
        columns=picture.columns[across],
        column_title=f"a part: {high} of {rows} rows, {wide} of {columns} columns",
        most=picture.limit,
        marks=None if picture.marks is None else picture.marks[down, across],
        chips=picture.chips[down],
        row=None if picture.row is None else picture.row - top,
        column=None if picture.column is None else picture.column - left,
        texts=picture.texts and [row[across] for row in picture.texts[down]],
    )
    return replace(fit, picture=part)


def _rewrapped(picture: Picture, wide: int, high: int) -> Picture:
    names = [text for row in picture.texts or () for text in row if text]
    count = min(len(names), wide * high)
    spare, kept = -count % wide, names[:count]
    values = np.pad(picture.values.ravel()[:count], (0, spare), constant_values=np.inf)
    return replace(
        picture,
        values=values.reshape(-1, wide),
        marks=None,
        chips=[*[None] * (len(values) // wide - 1), picture.chips[-1]],
        texts=[kept[start : start + wide] for start in range(0, count, wide)],
        column_title=f"the first {count} of {len(names)} tokens" * (count < len(names)),
    )


def draw_maps(
    drawing: Drawing, placed: Sequence[tuple[Picture, Rect]], *, level: bool = False
) -> None:
    """Side by side. They are equally high if `level`, and else their cells are."""
    if not placed:
        return
    if (found := _sized(placed)) is None:
        drawing.abridged = True
        found = [_Fit(picture, box, LEAST) for picture, box in placed]
        found = [fit if fit.fits(fit.above, LINE) else _part(fit) for fit in found]
    above = max(fit.above for fit in found)
    room, most_rows = found[0].box.height - above, max(len(f.picture.values) for f in found)
    narrowest = min((f.pitch for f in found if f.picture.columns), default=_TALLEST)
    height = min(room / most_rows, _TALLEST, max(1.6 * narrowest, 1.3 * found[0].size))
    top = found[0].box.top + above + (room - height * most_rows) / 2
    for fit in found:
        rows, columns = fit.picture.values.shape
        labels = widest(fit.picture.columns, fit.size) + 10
        width = columns * min(fit.pitch, max(2.4 * height, fit.least_pitch, labels, 64))
        left = fit.box.left + fit.left + (fit.room - width) / 2
        high = height * (most_rows if level else rows)  # a short table belongs to no row beside it
        cells = Rect(left, top + (height * most_rows - high) / 2, width, high)
        _draw(drawing, fit, cells, above)


def _draw(drawing: Drawing, fit: _Fit, cells: Rect, above: float) -> None:
    picture, (rows, columns) = fit.picture, fit.picture.values.shape
    width, height = cells.width / columns, cells.height / rows

    def cell(row: int, column: int) -> Rect:
        return Rect(cells.left + column * width, cells.top + row * height, width, height)

    if np.isnan(picture.values).any():  # a projector would wash out the hatching alone
        drawing.rectangle(cells, theme.colour("muted", 0.22))
    drawing.marks.append(Cells(cells, picture))
    if not picture.wrapped:
        drawing.rectangle(cells, None, "border", 0, 1)
    numbers = _cell_texts(drawing, fit, cells)
    for row, column in np.argwhere(picture.marks == SOURCE) if picture.marks is not None else ():
        own, radius = cell(row, column), min(6, 0.2 * min(width, height))
        corner = own.right - radius - 3, own.top + radius + 3
        if (row, column) not in numbers:
            draw_source(drawing, own.centre, radius)
        elif width - numbers[row, column] > 3 * radius or height > 2 * fit.size:
            draw_source(drawing, corner, 0.8 * radius)
    if picture.row is not None and 0 <= picture.row < rows:
        marked = cell(picture.row, 0).united(cell(picture.row, columns - 1))
        drawing.rectangle(marked, None, HIGHLIGHT, 3, 2.5)
        if picture.column is not None and 0 <= picture.column < columns:
            drawing.rectangle(cell(picture.row, picture.column), None, HIGHLIGHT, 3, 6)
    _row_labels(drawing, fit, cells)
    _column_labels(drawing, fit, cells, above)
    for row, chip in enumerate(picture.chips):
        if chip and (chip.right is not None or picture.wrapped):
            tall, y = min(height - 2, 2 * fit.size), cell(row, 0).centre_y
            ink, ground = answer_colours(chip.right)
            box = Rect(cells.right + 10, y - tall / 2, fit.right - 10, tall)
            drawing.rectangle(box, ground, None, 5)
            room = box.width - fit.size - 18
            drawing.text((box.left + 7, y), chip.text, fit.size, ink, bold=True, most=room)
            if chip.right is not None:
                drawing.verdict(
                    (box.right - 0.4 * fit.size - 6, y), 0.7 * fit.size, right=chip.right
                )


def _cell_texts(drawing: Drawing, fit: _Fit, cells: Rect) -> dict[tuple[int, int], float]:
    """Only if all have room. Returns the width of each."""
    picture, (rows, columns) = fit.picture, fit.picture.values.shape
    width, height = cells.width / columns, cells.height / rows
    needed = _widest_text(picture, 1)
    size = int(min(fit.size, height / LINE, (width - 5) / (needed or 1)))
    if not picture.texts or size < LEAST:
        return {}
    light, widths = colours(picture)[:, :, :3] @ [0.3, 0.59, 0.11] > 140, {}
    for row, texts in enumerate(picture.texts):
        for column, text in enumerate(texts):
            at = cells.left + (column + 0.5) * width, cells.top + (row + 0.5) * height
            ink = INK if light[row, column] else PAPER
            ink_or_text = "text" if np.isnan(picture.values[row, column]) else ink
            if text:
                widths[row, column] = drawing.text(at, text, size, ink_or_text, "centre").width
    return widths


def _row_labels(drawing: Drawing, fit: _Fit, cells: Rect) -> None:
    picture, height = fit.picture, cells.height / len(fit.picture.values)
    every = 1 if height >= LINE * fit.size - 0.01 else label_spacing(LINE * fit.size / height)
    room = fit.left - 9 - _AXIS * bool(picture.row_title)
    for row in range(0, len(picture.rows), every):
        at, marked = (cells.left - 9, cells.top + (row + 0.5) * height), row == picture.row
        ink = HIGHLIGHT if marked else "text"
        drawing.text(at, picture.rows[row], fit.size, ink, "right", bold=marked, most=room)
    at, room = (cells.left - fit.left + 11, cells.centre_y), fit.box.height
    drawing.text(at, picture.row_title, SMALL, "muted", "centre", most=room, turned=True)


def _column_labels(drawing: Drawing, fit: _Fit, cells: Rect, above: float) -> None:
    picture, width = fit.picture, cells.width / fit.picture.values.shape[1]
    counts = _counts(picture.columns)
    every = label_spacing((widest(picture.columns, fit.size) + 6) / width) if counts else 1
    stacked = widest(picture.columns, fit.size) + 4 > width and fit.stacked
    for column in range(0, len(picture.columns), every):
        label, x = picture.columns[column], cells.left + (column + 0.5) * width
        lines = [part for part in two_lines(label) if part] if stacked else [label]
        ink = HIGHLIGHT if column == picture.column else "text"
        for number, text in enumerate(reversed(lines)):
            y = cells.top - 4 - (number + 0.5) * LINE * fit.size
            drawing.text((x, y), text, fit.size, ink, "centre", most=every * width - 2)
    y, room = cells.top - above + _AXIS / 2, fit.box.width
    for words, is_title in ((picture.title, True), (picture.column_title, False)):
        if words:
            size = 20 if is_title else SMALL
            half = min(room, widest([words], size, bold=is_title)) / 2
            x = min(max(cells.centre_x, fit.box.left + half), fit.box.right - half)
            ink = picture.colour if picture.colour in ("query", "key", "value") else "text"
            drawing.text(
                (x, y),
                words,
                size,
                ink if is_title else "muted",
                "centre",
                bold=is_title,
                most=room,
            )
            y += _AXIS
