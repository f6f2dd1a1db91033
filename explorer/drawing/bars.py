"""Bars with their names and values, in one column or several."""

from collections.abc import Sequence
from dataclasses import dataclass

from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing, Spot
from explorer.drawing.style import Style
from explorer.drawing.text import LINE, widest, width_of

_GAP = 24  # between columns


@dataclass(frozen=True)
class BarRow:
    name: str
    colour: str
    within: bool = False  # a part of the row above it
    total: bool = False  # the sum of the others
    choice: int | None = None  # the number that a click on it chooses
    chosen: bool = False


@dataclass(frozen=True)
class BarColumn:
    title: str
    bars: Sequence[tuple[float, str]]  # each row's length, and its value in words
    guess: tuple[float, str] | None = None  # a level to beat, with its label
    span: tuple[float, float] = (0, 1)  # the lengths that have room


def most_rows(height: float, style: Style) -> int:
    """That can still be read."""
    return max(4, int(height / (1.35 * style.small)))


def draw_bars(
    rows: Sequence[BarRow],
    columns: Sequence[BarColumn],
    drawing: Drawing,
    box: Rect,
    highlighted: str = "",
) -> list[Rect]:
    """Returns each column's box, for its title."""
    style = drawing.style
    named = widest((row.name for row in rows), 1, bold=True)
    named += 1 if any(row.within for row in rows) else 0
    written = widest(["99.9%", *(words for c in columns for _, words in c.bars)], 1, bold=True)
    below = 1.8 * style.small if any(column.guess for column in columns) else 0
    pitch = min(3.8 * style.large, (box.height - below) / len(rows))
    for_names = 0.42 if _is_sum(rows) else 0.3  # of the width
    beside = box.width * min(for_names / named, 0.6 / (named + written * len(columns)))
    largest = style.large if _is_sum(rows) else 1.1 * style.large
    size = max(style.least, int(min(largest, pitch / LINE, max(beside, style.small - 2))))
    names_width = min(named * size, 0.42 * box.width) + 2
    left = box.left + names_width + 0.6 * size
    width = (box.right - left + _GAP) / len(columns) - _GAP
    top = box.top + max(0, box.height - below - pitch * len(rows)) / 2
    _names(drawing, rows, highlighted, size, Rect(box.left, top, names_width, pitch * len(rows)))
    drawn = (words for column in columns for length, words in column.bars if length)
    for_words = widest(["99.9%", *drawn], size, bold=True) + 0.4 * size
    boxes = []
    for index, column in enumerate(columns):
        boxes.append(Rect(left + index * (width + _GAP), top, width, pitch * len(rows)))
        limit = min(box.right, boxes[-1].right + _GAP - 4)
        _column(drawing, rows, column, highlighted, size, boxes[-1], for_words, limit, box.left)
    for index, row in enumerate(rows):
        line = Rect(box.left, top + index * pitch, box.width, pitch)
        if row.total:
            drawing.line([(box.left, line.top), (box.right, line.top)], "border", 1)
        if row.chosen:
            drawing.rectangle(line, None, HIGHLIGHT, 3, 1.5)
    return boxes


def _is_sum(rows: Sequence[BarRow]) -> bool:
    return any(row.total for row in rows)


def _is_bold(rows: Sequence[BarRow], row: BarRow, highlighted: str) -> bool:
    return row.total if _is_sum(rows) else highlighted in ("", row.name)


def _names(
    drawing: Drawing, rows: Sequence[BarRow], highlighted: str, size: int, box: Rect
) -> None:
    """The terms of a sum are set like an account; rivals stand by their bars, in their colours."""
    for index, row in enumerate(rows):
        y, bold = box.top + (index + 0.5) * box.height / len(rows), _is_bold(rows, row, highlighted)
        if _is_sum(rows):
            indent, ink = (size, "muted") if row.within else (0, "text")
            at, most = (box.left + indent, y), box.width - indent
            drawing.text(at, row.name, size, ink, bold=bold, most=most, least=size - 2)
        else:
            colour = theme.text_colour(row.colour)
            drawing.text((box.right, y), row.name, size, colour, "right", bold=bold, most=box.width)


def _column(
    drawing: Drawing,
    rows: Sequence[BarRow],
    column: BarColumn,
    highlighted: str,
    size: int,
    box: Rect,
    for_words: float,
    limit: float,
    names_left: float,
) -> None:
    """The values take `for_words` beyond the longest bars, and none may pass the `limit`."""
    (low, high), pitch, gap = column.span, box.height / len(rows), 0.36 * size
    left = box.left + for_words if low < 0 else box.left
    unit = max(10, box.right - for_words - left) / (high - low or 1)
    zero, thin = left - unit * low, max(1, 0.375 * drawing.style.line)
    guess = zero + unit * column.guess[0] if column.guess else box.left
    bars = []
    for index, (row, (length, words)) in enumerate(zip(rows, column.bars, strict=True)):
        line = Rect(box.left, box.top + index * pitch, box.width, pitch)
        width, thick = max(2, abs(unit * length)) if length else 0, 0.3 if row.within else 0.6
        x = zero - width if length < 0 else zero
        bars.append(Rect(x, line.centre_y - thick * pitch / 2, width, thick * pitch))
        colour = "negative" if length < 0 else row.colour
        drawing.rectangle(bars[-1], colour, None, min(size / 7, width / 2))
        tip = ": ".join(filter(None, [row.name, column.title, words]))
        if row.choice is None:
            drawing.spots.append(Spot(line, tip))
        else:  # its name can be clicked too
            whole = Rect.between(names_left, line.top, line.right, line.bottom)
            drawing.spots.append(Spot(whole, tip, "choose", row.choice))
    drawing.line([(zero, box.top), (zero, box.bottom)], "muted", thin)
    if column.guess:
        small, label = drawing.style.small, column.guess[1]
        drawing.line([(guess, box.top), (guess, box.bottom + 4)], "text", thin, dashed=True)
        start = max(box.left, min(guess - 20, box.right - width_of(label, small)))
        drawing.text((start, box.bottom + small), label, small, "muted", most=box.width + 16)
    for row, bar, (length, words) in zip(rows, bars, column.bars, strict=True):
        bold, ink = _is_bold(rows, row, highlighted), "muted" if row.within else "text"
        if length < 0:
            drawing.text((bar.left - gap, bar.centre_y), words, size, ink, "right", bold=bold)
            continue
        start = bar.right + gap
        if start - 6 < guess < start + width_of(words, size, bold=True) + 4 and column.guess:
            start = guess + 8  # clear of the line
        drawing.text((start, bar.centre_y), words, size, ink, bold=bold, most=limit - start + 1)
