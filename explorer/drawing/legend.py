"""A legend: signs with what they mean, on as many lines as they need."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.symbols import draw_marker, draw_need
from explorer.drawing.text import elided, width_of
from explorer.drawing.theme import Shade

# In sizes of the type:
_PITCH, _SIGN, _GAP, _LONGEST_NAME = 1.35, 1.5, 0.9, 13.5


class Entry(NamedTuple):
    """Without a colour or a need, it is a remark."""

    words: str
    colour: str | Shade = ""  # for a series' marker
    need: int = 0  # for a map's dot


def _placed(entries: Sequence[Entry], size: int, width: float) -> Iterator[tuple[Point, Entry]]:
    x, y = 0.0, _PITCH * size / 2
    for entry in entries:
        words = elided(entry.words, size, _LONGEST_NAME * size if entry.colour else width)
        span = width_of(words, size) + (_SIGN * size if entry.colour or entry.need else 0)
        if x and x + span > width:
            x, y = 0.0, y + _PITCH * size
        yield (x, y), entry._replace(words=words)
        x += span + _GAP * size


def legend_height(entries: Sequence[Entry], size: int, width: float) -> float:
    return max((y + _PITCH * size / 2 for (_, y), _ in _placed(entries, size, width)), default=0)


def draw_legend(entries: Sequence[Entry], size: int, drawing: Drawing, box: Rect) -> None:
    for (across, down), entry in _placed(entries, size, box.width):
        x, y = box.left + across, box.top + down
        if entry.colour:
            draw_marker(drawing, (x + 0.62 * size, y), entry.colour, size / 2.75)
        elif entry.need:
            draw_need(drawing, (x + 0.8 * size, y), entry.need, size / 3)
        indent = _SIGN * size if entry.colour or entry.need else 0
        drawing.text((x + indent, y), entry.words, size, "muted")
