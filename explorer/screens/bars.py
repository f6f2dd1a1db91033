"""Bars with their names and values, in one column or several."""

from collections.abc import Sequence
from dataclasses import dataclass

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.text import LINE, widest, width_of
from explorer.drawing.theme import text_colour
from explorer.screens.page import LEAST, SMALL
from explorer.screens.paragraph import set_words


@dataclass(frozen=True)
class BarColumn:
    title: str
    bars: Sequence[tuple[float, str]]  # each row's length, from 0 to 1, and its value in words
    guess: tuple[float, str] | None = None  # a level to beat, with its label


def draw_bars(
    rows: Sequence[tuple[str, str]],
    columns: Sequence[BarColumn],
    highlighted: str,
    drawing: Drawing,
    box: Rect,
) -> None:
    """`rows` are names with their colours."""
    values = [words for column in columns for _, words in column.bars]
    named = widest((name for name, _ in rows), 1, bold=True)
    written = widest(["99.9%", *values], 1, bold=True)
    below = 32 * any(column.guess for column in columns)
    pitch = min(104, (box.height - below - 60) / len(rows))
    size = max(
        LEAST,
        int(
            min(
                28,
                pitch / LINE,
                0.3 * box.width / named,
                0.6 * box.width / (named + written * len(columns)),
            )
        ),
    )
    left = box.left + min(named * size, 0.4 * box.width) + 18
    width = (box.right - left + 24) / len(columns) - 24
    titles = [set_words(column.title, width, 23, lines=2, bold=True) for column in columns]
    above = max(title.height for title in titles) + 6
    top = box.top + above + max(0, box.height - above - below - pitch * len(rows)) / 2
    for row, (name, colour) in enumerate(rows):
        at, bold = (left - 16, top + (row + 0.5) * pitch), highlighted in ("", name)
        drawing.text(
            at, name, size, text_colour(colour), "right", bold=bold, most=left - box.left - 16
        )
    drawn = (words for column in columns for length, words in column.bars if length)
    longest = max(10, width - 10 - widest(["99.9%", *drawn], size, bold=True))
    for index, (column, title) in enumerate(zip(columns, titles, strict=True)):
        x, bottom = left + index * (width + 24), top + pitch * len(rows)
        title.draw(drawing, (x, top - title.height - 6))
        guess = x + longest * column.guess[0] if column.guess else x
        ends = []
        for row, (length, words) in enumerate(column.bars):
            (name, colour), y = rows[row], top + (row + 0.5) * pitch
            bar = Rect(x, y - 0.31 * pitch, max(2 * bool(length), longest * length), 0.62 * pitch)
            drawing.rectangle(bar, colour, None, min(4, bar.width / 2))
            start = bar.right + 10
            if start - 6 < guess < start + width_of(words, size, bold=True) + 4:
                start = guess + 8  # clear of the line
            ends.append(((start, y), words, highlighted in ("", name)))
        drawing.line([(x, top), (x, bottom)], "muted", 1.5)
        if column.guess:
            drawing.line([(guess, top), (guess, bottom + 4)], "text", 1.5, dashed=True)
            start = max(x, min(guess - 20, x + width - width_of(column.guess[1], SMALL)))
            drawing.text((start, bottom + 18), column.guess[1], SMALL, "muted", most=width + 16)
        for at, words, bold in ends:
            drawing.text(
                at,
                words,
                size,
                bold=bold,
                most=x + width + 20 * (index + 1 < len(columns)) - at[0] + 1,
            )
