"""A picture as a list of marks. A screen is 720 units high, however many pixels that is."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF

from widgets.charts.picture import Picture
from widgets.kit import theme

HEIGHT, LEAST_WIDTH = 720, 960
LEAST = 16  # the smallest type: 2.2% of the height
SMALL = 18
LINE = 1.15  # the height of a line's letters, in sizes of its type
HIGHLIGHT = "query"  # the colour of whatever a note is about

Point = tuple[float, float]
Align = Literal["left", "centre", "right"]
Colour = str | QColor  # by its name in the theme, or itself
_MEASURED = 100


@dataclass(frozen=True)
class Text:
    box: QRectF
    text: str
    size: int
    colour: QColor
    bold: bool = False
    turned: bool = False  # reading upwards
    cut: bool = False  # some of it had no room


@dataclass(frozen=True)
class Line:
    points: Sequence[Point]
    colour: QColor
    width: float
    dashed: bool = False


@dataclass(frozen=True)
class Area:
    points: Sequence[Point]
    colour: QColor


@dataclass(frozen=True)
class Rectangle:
    box: QRectF
    fill: QColor | None
    edge: QColor | None
    radius: float
    width: float


@dataclass(frozen=True)
class Cells:
    box: QRectF
    picture: Picture


@dataclass(frozen=True)
class Typeset:
    box: QRectF
    svg: bytes
    size: float  # of its subscripts


Mark = Text | Line | Area | Rectangle | Cells | Typeset


@dataclass(frozen=True)
class Spot:
    """A part that explains itself on hover, or does something on a click."""

    box: QRectF
    tip: str = ""
    action: Literal["", "guess", "evidence", "try", "token"] = ""
    number: int = 0  # of the option, the thing to try, or the token


def font(size: int, *, bold: bool = False) -> QFont:
    """Unhinted, so that widths are in proportion at every scale."""
    found = theme.font(size, bold=bold, scaled=False)
    found.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return found


@lru_cache(maxsize=8192)
def _advance(text: str, bold: bool) -> float:
    return QFontMetricsF(font(_MEASURED, bold=bold)).horizontalAdvance(text) / _MEASURED


def width_of(text: str, size: float, *, bold: bool = False) -> float:
    return _advance(text, bold) * size


def widest(texts: Iterable[str], size: float, *, bold: bool = False) -> float:
    return max((width_of(text, size, bold=bold) for text in texts), default=0.0)


def resolved(colour: Colour) -> QColor:
    return colour if isinstance(colour, QColor) else theme.colour(colour)


def lettering(colour: str | theme.Shade) -> QColor:
    """A curve's colour, dark enough to be read as words."""
    return theme.colour(colour).darker(100 if theme.now().dark else 125)


@dataclass
class Drawing:
    marks: list[Mark] = field(default_factory=list)
    spots: list[Spot] = field(default_factory=list)
    abridged: bool = False  # whether a picture shows only a part, for want of room

    @property
    def texts(self) -> list[Text]:
        return [mark for mark in self.marks if isinstance(mark, Text)]

    def heights(self, since: int = 0) -> tuple[float, float] | None:
        """The top and the bottom of the marks from this one on."""
        found: list[float] = []
        for mark in self.marks[since:]:
            if isinstance(mark, Line | Area):
                found += [y for _, y in mark.points]
            else:
                found += [mark.box.top(), mark.box.bottom()]
        return (min(found), max(found)) if found else None

    def text(
        self,
        at: Point,
        text: str,
        size: int = SMALL,
        colour: Colour = "text",
        align: Align = "left",
        *,
        bold: bool = False,
        most: float = math.inf,
        turned: bool = False,
    ) -> QRectF:
        """One line, centred on `at` from top to bottom. Past `most`, it shrinks and is then cut."""
        text = " ".join(text.split())
        if cut := width_of(text, size, bold=bold) > most:
            size = min(size, max(LEAST, int(most / width_of(text, 1, bold=bold))))
            if cut := width_of(text, size, bold=bold) > most:
                metrics = QFontMetricsF(font(_MEASURED, bold=bold))
                text = metrics.elidedText(
                    text, Qt.TextElideMode.ElideRight, most * _MEASURED / size
                )
        width, height = width_of(text, size, bold=bold), LINE * size
        before = width * {"left": 0, "centre": 0.5, "right": 1}[align]
        box = QRectF(at[0] - before, at[1] - height / 2, width, height)
        if turned:
            box = QRectF(at[0] - height / 2, at[1] + before - width, height, width)
        if text:
            self.marks.append(Text(box, text, size, resolved(colour), bold, turned, cut))
        return box

    def line(
        self, points: Sequence[Point], colour: Colour, width: float = 1.5, *, dashed: bool = False
    ) -> None:
        self.marks.append(Line(points, resolved(colour), width, dashed))

    def area(self, points: Sequence[Point], colour: Colour) -> None:
        self.marks.append(Area(points, resolved(colour)))

    def rectangle(
        self,
        box: QRectF,
        fill: Colour | None = None,
        edge: Colour | None = None,
        radius: float = 0,
        width: float = 1.5,
    ) -> None:
        filled, edged = (None if each is None else resolved(each) for each in (fill, edge))
        self.marks.append(Rectangle(QRectF(box), filled, edged, radius, width))

    def dot(self, at: Point, radius: float, fill: Colour, edge: Colour | None = None) -> None:
        box = QRectF(at[0] - radius, at[1] - radius, 2 * radius, 2 * radius)
        self.rectangle(box, fill, edge, radius, 2)

    def arrow(self, points: Sequence[Point], colour: Colour = "muted", width: float = 2) -> None:
        (x0, y0), (x1, y1) = points[-2:]
        angle, length = math.atan2(y0 - y1, x0 - x1), 5 + 2 * width
        barbs = [
            (x1 + length * math.cos(a), y1 + length * math.sin(a))
            for a in (angle - 0.5, angle + 0.5)
        ]
        self.line(points, colour, width)
        self.line([barbs[0], (x1, y1), barbs[1]], colour, width)

    def verdict(self, at: Point, size: float, *, right: bool) -> None:
        """A tick or a cross, drawn because not every font has them."""
        tick = [[(-0.5, 0.05), (-0.15, 0.4), (0.5, -0.4)]]
        cross = [[(-0.4, -0.4), (0.4, 0.4)], [(-0.4, 0.4), (0.4, -0.4)]]
        for stroke in tick if right else cross:
            points = [(at[0] + x * size, at[1] + y * size) for x, y in stroke]
            self.line(points, "good" if right else "bad", size / 5)


def tone_of(right: bool | None) -> tuple[str, str]:
    """The colours of an answer's letters and of its ground."""
    return {True: ("good", "good_fill"), False: ("bad", "bad_fill"), None: ("muted", "inset")}[
        right
    ]
