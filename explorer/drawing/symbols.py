"""Small signs that several figures share."""

import math
from functools import lru_cache

from explorer.drawing import theme
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.theme import INK, PAPER, Shade
from explorer.spec.model import COLOURS
from explorer.tasks.task import SOURCE

# Corners, the angle of the first, the radius, and how far every second corner is drawn in.
_SHAPES = (
    (4, 45, 1.2, 1.0),
    (3, -90, 1.3, 1.0),
    (4, 0, 1.25, 1.0),
    (20, 0, 1.0, 1.0),
    (3, 90, 1.3, 1.0),
    (10, -90, 1.4, 0.5),
    (8, 45, 1.45, 0.42),
    (5, -90, 1.15, 1.0),
)


@lru_cache(maxsize=256)
def _corners(colour: str, radius: float) -> list[Point]:
    count, start, size, dent = _SHAPES[COLOURS.index(colour) if colour in COLOURS else 3]
    points = []
    for corner in range(count):
        angle = math.radians(start + 360 * corner / count)
        distance = radius * size * (dent if corner % 2 else 1)
        points.append((distance * math.cos(angle), distance * math.sin(angle)))
    return points


def draw_marker(
    drawing: Drawing, at: Point, colour: str | Shade, radius: float, *, outline: bool = False
) -> None:
    """Each model's colour comes with a shape, so that colour is never the only cue."""
    edge = "card" if outline else None
    if isinstance(colour, str):
        drawing.area([(at[0] + x, at[1] + y) for x, y in _corners(colour, radius)], colour, edge)
        return
    radius = 1.55 * radius + 0.5
    drawing.dot(at, radius, colour, edge, 1)
    size = radius * (1.55 if len(colour.mark) == 1 else 1.1)
    drawing.text(at, colour.mark, size, "card", "centre", bold=True)


def draw_need(drawing: Drawing, at: Point, need: int, radius: float) -> None:
    """A ringed dot where the answer is; a small plain one on what else it depends on."""
    if need == SOURCE:
        drawing.dot(at, radius, PAPER, INK, radius / 3)
    else:
        drawing.dot(at, radius / 2, PAPER, INK, 0.6)


def draw_switch(drawing: Drawing, box: Rect, *, on: bool) -> None:
    radius = box.height / 2
    drawing.rectangle(box, "text" if on else theme.colour("muted", 0.35), None, radius)
    x = box.right - radius if on else box.left + radius
    drawing.dot((x, box.centre_y), radius - 2, "card")
