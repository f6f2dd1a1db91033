"""Draws in the diagram's own units, in which ordinary type has size 10, at any scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from explorer.diagram.target import Target
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import HIGHLIGHT, SHARE_BEFORE, Align, Drawing, Ink
from explorer.drawing.picture import Picture
from explorer.drawing.style import SLIDE_LEAST
from explorer.drawing.text import width_of


@dataclass(frozen=True)
class Pen:
    drawing: Drawing
    scale: float = 1.0  # the drawing's units for each of the pen's
    origin: Point = (0, 0)  # in the drawing's units
    targets: list[Target] = field(default_factory=list)  # likewise; later ones lie on top

    @property
    def for_class(self) -> bool:
        """Whether type must be so large that the back row can read it."""
        return self.drawing.least_size >= SLIDE_LEAST

    def placed(self, point: Point) -> Point:
        """In the drawing's units."""
        return self.origin[0] + self.scale * point[0], self.origin[1] + self.scale * point[1]

    def placed_box(self, box: Rect) -> Rect:
        (x, y), scale = self.origin, self.scale
        return Rect(x + scale * box[0], y + scale * box[1], scale * box[2], scale * box[3])

    def in_own_units(self, point: Point) -> Point:
        return (point[0] - self.origin[0]) / self.scale, (point[1] - self.origin[1]) / self.scale

    def box_in_own_units(self, box: Rect) -> Rect:
        left, top = self.in_own_units((box.left, box.top))
        return Rect(left, top, box.width / self.scale, box.height / self.scale)

    def add_target(self, target: Target) -> None:
        self.targets.append(replace(target, box=self.placed_box(target.box)))

    def width_of(self, text: str, size: float, *, bold: bool = False) -> float:
        return width_of(text, size * self.scale, bold=bold) / self.scale

    def text(
        self,
        box: Rect,
        text: str,
        size: float,
        colour: Ink = "muted",
        align: Align = "centre",
        *,
        bold: bool = False,
        turned: bool = False,
    ) -> None:
        """On one line, shortened to fit."""
        box, size = self.placed_box(box), size * self.scale
        most = (box.height if turned else box.width) + self.scale
        if width_of(text, size, bold=bold) > most:  # perhaps only because its size was rounded up
            size = math.floor(size)
        at = box.left + box.width * SHARE_BEFORE[align], box.centre_y
        self.drawing.text(
            at, text, size, colour, align, bold=bold, most=most, shrink=False, turned=turned
        )

    def paragraph(self, box: Rect, text: str, size: float) -> None:
        self.drawing.paragraph(self.placed_box(box), text, size * self.scale)

    def rectangle(
        self,
        box: Rect,
        fill: Ink | None,
        edge: Ink | None,
        radius: float,
        width: float = 1,
        *,
        dashed: bool = False,
    ) -> None:
        radius, width = radius * self.scale, width * self.scale
        self.drawing.rectangle(self.placed_box(box), fill, edge, radius, width, dashed=dashed)

    def dot(self, at: Point, radius: float, colour: Ink) -> None:
        self.drawing.dot(self.placed(at), radius * self.scale, colour)

    def line(self, points: Sequence[Point], colour: Ink, width: float) -> None:
        placed = [self.placed(point) for point in points]
        self.drawing.line(placed, colour, width * self.scale, flat_ends=True)

    def area(self, points: Sequence[Point], colour: Ink) -> None:
        self.drawing.area([self.placed(point) for point in points], colour)

    def arrow(self, points: Sequence[Point], colour: Ink = "muted", width: float = 1.4) -> None:
        (x0, y0), (x1, y1) = points[-2:]
        angle, length = math.atan2(y0 - y1, x0 - x1), 3.2 + width
        one, other = (
            (x1 + length * math.cos(angle + turn), y1 + length * math.sin(angle + turn))
            for turn in (-0.6, 0.6)
        )
        self.line(points, colour, width)
        self.line([one, (x1, y1), other], colour, width)

    def verdict(self, at: Point, *, right: bool) -> None:
        self.drawing.verdict(self.placed(at), 7 * self.scale, right=right)

    def pill(self, at: Point, text: str, colour: Ink = "muted") -> Rect:
        box = Rect.around(at, self.width_of(text, 9) + 7, 14)
        self.rectangle(box, "card", "border", 4)
        self.text(box, text, 9, colour)
        return box

    def cells(self, box: Rect, picture: Picture | None) -> None:
        """A map with its followed row outlined; an empty frame until its numbers arrive."""
        if picture:
            self.drawing.cells(self.placed_box(box), picture)
        self.rectangle(box, None, "border", 0, 0.6)
        if picture and picture.row is not None:
            self.outline_row(box, picture.row, len(picture.values))

    def outline_row(self, box: Rect, row: int, rows: int, colour: Ink | None = None) -> None:
        """Without a colour, in that of the followed token."""
        height, width = box.height / rows, min(1.4, 3 / self.scale)
        top = box.top + row * height - width / 2
        beyond = 0 if self.for_class else 1.5
        around = Rect(box.left - beyond, top, box.width + 2 * beyond, height + width)
        colour = colour or (HIGHLIGHT if self.for_class else "text")
        self.rectangle(around, None, colour, 1.5 * width, width)
