"""The few kinds of shape that every figure is made of, and the drawing that collects them."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from explorer.drawing import theme
from explorer.drawing.bitmap import Bitmap
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.picture import Picture, colours
from explorer.drawing.style import VIEW_LEAST, Style, style_for
from explorer.drawing.text import BASELINE, LINE, elided, whole_size, width_of, wrapped
from explorer.drawing.theme import Colour, Shade
from explorer.spec.patches import PatchGrid

Align = Literal["left", "centre", "right"]
Ink = str | Shade | Colour  # a colour, or its name in the theme

SHARE_BEFORE: dict[Align, float] = {"left": 0, "centre": 0.5, "right": 1}  # of aligned text
DASH = (4, 3)  # the lengths of a dash and of a gap, in widths of the line
HIGHLIGHT = "query"  # the colour of whatever is selected, or a note is about
_LINE_BREAKS = re.compile(r"[^\S ]+")  # and tabs
SpotAction = Literal[
    "", "guess", "count", "evidence", "try", "token", "choose", "point", "canvas",
    "questions", "pick", "turn", "type", "reveal", "see", "onward", "backward", "vote",
]  # fmt: skip


@dataclass(slots=True)
class Text:
    box: Rect
    text: str
    size: int
    colour: Colour
    bold: bool = False
    turned: bool = False  # reading upwards
    cut: bool = False  # some of it had no room
    is_code: bool = False  # in type of one width

    @property
    def origin(self) -> Point:
        """Where its baseline begins."""
        if self.turned:
            return self.box.centre_x + BASELINE * self.size, self.box.bottom
        return self.box.left, self.box.centre_y + BASELINE * self.size


@dataclass(slots=True)
class Line:
    points: Sequence[Point]
    colour: Colour
    width: float
    dashed: bool = False
    flat_ends: bool = False


@dataclass(slots=True)
class Area:
    points: Sequence[Point]
    colour: Colour
    edge: Colour | None = None  # one unit wide


@dataclass(slots=True)
class Rectangle:
    box: Rect
    fill: Colour | None
    edge: Colour | None
    radius: float  # of its corners
    width: float  # of its edge
    dashed: bool = False


@dataclass(slots=True)
class Cells:
    """A picture's values as shades. Those without a value are hatched."""

    box: Rect
    picture: Picture

    def index_at(self, point: Point) -> tuple[int, int]:
        """The row and column under a point; either may lie outside the picture."""
        rows, columns = self.picture.values.shape
        row = (point[1] - self.box.top) * rows // self.box.height
        column = (point[0] - self.box.left) * columns // self.box.width
        return int(row), int(column)

    def shapes(self) -> Iterator[tuple[Rect, Colour]]:
        """A rectangle for each cell. They overlap a little, or viewers show seams between them."""
        box, rgba = self.box, colours(self.picture)
        width, height = box.width / rgba.shape[1], box.height / rgba.shape[0]
        for row, column in np.argwhere(rgba[:, :, 3]).tolist():
            left, top = box.left + column * width, box.top + row * height
            right, bottom = min(box.right, left + width + 0.4), min(box.bottom, top + height + 0.4)
            yield Rect.between(left, top, right, bottom), Colour(*rgba[row, column, :3].tolist())

    def hatching(self) -> list[tuple[float, float, float, float]]:
        """The two ends of each stroke, at whole units, or they would be painted unevenly."""
        left, top = math.ceil(self.box.left), math.ceil(self.box.top)
        width, height = int(self.box.right) - left, int(self.box.bottom) - top
        return [
            (
                left + max(0, along - height),
                top + min(along, height),
                left + min(along, width),
                top + max(0, along - width),
            )
            for along in range(5, width + height, 5)
        ]


@dataclass(slots=True)
class Typeset:
    """A formula."""

    box: Rect
    svg: bytes
    size: float  # of its subscripts
    text: str = ""  # in plain characters, for those who cannot see it


@dataclass(slots=True)
class Photo:
    """A user's picture, or a page of a PDF."""

    box: Rect
    bitmap: Bitmap


@dataclass(slots=True)
class Group:
    """Marks in units of their own, which are scaled, then moved. `clip` is in the outer units."""

    marks: Sequence["Mark"]
    offset: Point = (0, 0)
    scale: float = 1.0
    clip: Rect | None = None
    opacity: float = 1.0


Mark = Text | Line | Area | Rectangle | Cells | Typeset | Photo | Group


@dataclass(frozen=True)
class Spot:
    """The name and value of what is drawn in a box, and what a click there does."""

    box: Rect
    tip: str = ""
    action: SpotAction = ""
    number: int = 0  # of the option, the thing to try, the token, or what is chosen
    grid: PatchGrid | None = None  # on a picture, in which the number is a position

    @property
    def patch(self) -> tuple[PatchGrid, int] | None:
        """What pointing at it makes the instruments follow."""
        return (self.grid, self.number) if self.grid and self.action == "point" else None


def ungrouped(marks: Sequence[Mark]) -> Iterator[Mark]:
    """Those in groups too, each still in its group's units."""
    for mark in marks:
        if isinstance(mark, Group):
            yield from ungrouped(mark.marks)
        else:
            yield mark


def resolved(ink: Ink) -> Colour:
    return ink if isinstance(ink, Colour) else theme.colour(ink)


@dataclass
class Drawing:
    """Marks from back to front. A view and a slide differ in how small their type may get."""

    least_size: int = VIEW_LEAST
    marks: list[Mark] = field(default_factory=list)
    spots: list[Spot] = field(default_factory=list)
    abridged: bool = False  # whether a picture shows only a part, for want of room

    @property
    def style(self) -> Style:
        return style_for(self.least_size)

    @property
    def texts(self) -> list[Text]:
        return [mark for mark in ungrouped(self.marks) if isinstance(mark, Text)]

    def spot_at(self, point: Point) -> Spot | None:
        return next((spot for spot in self.spots if spot.box.contains(point)), None)

    def heights(self, since: int = 0) -> tuple[float, float] | None:
        """The top and the bottom of the marks from this one on."""
        found: list[float] = []
        for mark in self.marks[since:]:
            if isinstance(mark, Line | Area):
                found += [y for _, y in mark.points]
            elif not isinstance(mark, Group):
                found += [mark.box.top, mark.box.bottom]
            elif mark.clip:
                found += [mark.clip.top, mark.clip.bottom]
        return (min(found), max(found)) if found else None

    @contextmanager
    def clipped(self, box: Rect) -> Iterator[None]:
        """What is drawn meanwhile shows only inside the box."""
        start = len(self.marks)
        yield
        self.marks[start:] = [Group(self.marks[start:], clip=box)]

    def text(
        self,
        at: Point,
        text: str,
        size: float,
        colour: Ink = "text",
        align: Align = "left",
        *,
        bold: bool = False,
        most: float = math.inf,
        shrink: bool = True,
        least: int = 0,
        turned: bool = False,
    ) -> Rect:
        """One line, centred on `at` from top to bottom. Past `most`, it shrinks and is then cut.

        It shrinks to the drawing's least size, or only to `least` if that is larger.
        """
        text, size = _LINE_BREAKS.sub(" ", text).strip(), whole_size(size)
        width = width_of(text, size, bold=bold)
        if width > most and shrink and text:
            size = min(size, max(self.least_size, least, int(most * size / width)))
            width = width_of(text, size, bold=bold)
        if cut := width > most:
            text = elided(text, size, most, bold=bold)
            width = width_of(text, size, bold=bold)
        height, before = LINE * size, width * SHARE_BEFORE[align]
        if turned:
            box = Rect(at[0] - height / 2, at[1] + before - width, height, width)
        else:
            box = Rect(at[0] - before, at[1] - height / 2, width, height)
        if text:
            self.marks.append(Text(box, text, size, resolved(colour), bold, turned, cut))
        return box

    def paragraph(
        self,
        box: Rect,
        text: str,
        size: float,
        colour: Ink = "muted",
        align: Align = "centre",
        *,
        bold: bool = False,
    ) -> None:
        """In as many lines as it needs, centred in the box from top to bottom."""
        lines, pitch = wrapped(text, size, box.width, bold=bold), 1.22 * size
        x = box.left + box.width * SHARE_BEFORE[align]
        for number, line in enumerate(lines):
            y = box.centre_y + (number - (len(lines) - 1) / 2) * pitch
            self.text((x, y), line, size, colour, align, bold=bold)

    def line(
        self,
        points: Sequence[Point],
        colour: Ink,
        width: float = 1.5,
        *,
        dashed: bool = False,
        flat_ends: bool = False,
    ) -> None:
        # Round ends make dashes slow to paint.
        self.marks.append(Line(points, resolved(colour), width, dashed, flat_ends or dashed))

    def area(self, points: Sequence[Point], colour: Ink, edge: Ink | None = None) -> None:
        self.marks.append(Area(points, resolved(colour), None if edge is None else resolved(edge)))

    def rectangle(
        self,
        box: Rect,
        fill: Ink | None = None,
        edge: Ink | None = None,
        radius: float = 0,
        width: float = 1.5,
        *,
        dashed: bool = False,
    ) -> None:
        fill = None if fill is None else resolved(fill)
        edge = None if edge is None else resolved(edge)
        self.marks.append(Rectangle(box, fill, edge, radius, width, dashed))

    def dot(
        self, at: Point, radius: float, fill: Ink | None, edge: Ink | None = None, width: float = 2
    ) -> None:
        self.rectangle(Rect.around(at, 2 * radius, 2 * radius), fill, edge, radius, width)

    def cells(self, box: Rect, picture: Picture) -> None:
        self.marks.append(Cells(box, picture))

    def photo(self, box: Rect, bitmap: Bitmap) -> Rect:
        """As large as fits the box. Returns where it is."""
        self.marks.append(Photo(place := bitmap.fitted(box), bitmap))
        return place

    def arrow(self, points: Sequence[Point], colour: Ink = "muted", width: float = 2) -> None:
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
            self.line(points, "good" if right else "bad", max(1.2, size / 5))
