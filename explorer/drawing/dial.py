"""Numbered points round a centre, as on a clock's face, with arrows that turn one into another."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from explorer.drawing import theme
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing, Spot
from explorer.drawing.text import LINE, width_of

Turn = tuple[int, int]  # from one number to another

_LARGEST_TYPE = 26
_ARCS = (0.72, 0.46)  # the radius of each turn's arrow, as a share of the ring's
_NUDGES = np.radians([0, 40, -40, 80, -80, 180])  # of a name, from straight away from the centre


def clock_face(hours: int) -> NDArray[np.float64]:
    """Evenly round a circle: 0 at the top, and clockwise."""
    angles = 2 * np.pi * np.arange(hours) / hours
    return np.stack([np.sin(angles), np.cos(angles)], axis=1)


def draw_dial(
    points: NDArray[np.floating], turns: Sequence[Turn], colour: str, drawing: Drawing, box: Rect
) -> None:
    """Point i is the number i. A faint circle has the points' mean distance from the centre."""
    half = min(box.width, box.height) / 2
    size = max(drawing.least_size, min(_LARGEST_TYPE, int(half / 8)))
    radii = np.linalg.norm(points, axis=1)
    room = max(1.0, half - 0.4 * size - width_of(str(len(points)), size, bold=True))
    scale = room / (float(radii.max()) or 1)
    places = [(x, y) for x, y in (points * scale * [1, -1] + box.centre).tolist()]
    ring = scale * float(radii.mean())
    drawing.dot(box.centre, ring, None, theme.colour(colour, 0.35), 2)
    for (start, end), share in zip(turns, _ARCS, strict=False):
        _turn(drawing, box.centre, places[start], places[end], share * ring)
    named = {number for turn in turns for number in turn}
    dot = min(0.3 * size, 2.5 * room / len(points))
    for number, place in enumerate(places):
        drawing.dot(place, dot, HIGHLIGHT if number in named else colour)
        drawing.spots.append(Spot(Rect.around(place, size, size), str(number)))
    _names(drawing, places, named, size, dot, box)


def _turn(drawing: Drawing, centre: Point, start: Point, end: Point, radius: float) -> None:
    """Two hands, and an arrow that goes clockwise from one to the other."""
    drawing.line([start, centre, end], theme.colour(HIGHLIGHT, 0.3), 1.5)
    if start == end:
        return
    first, last = (math.atan2(y - centre[1], x - centre[0]) for x, y in (start, end))
    angles = np.linspace(first, first + (last - first) % math.tau, 48).tolist()
    arc = [(centre[0] + radius * math.cos(a), centre[1] + radius * math.sin(a)) for a in angles]
    drawing.dot(arc[0], 4, HIGHLIGHT)
    drawing.arrow(arc, HIGHLIGHT, 4)


def _names(
    drawing: Drawing, places: list[Point], first: set[int], size: int, dot: float, box: Rect
) -> None:
    """Outside their points. One without room shows on hover, but those that are `first` have it."""
    taken = [Rect.around(place, 2 * dot, 2 * dot) for place in places]
    for number in sorted(range(len(places)), key=lambda each: each not in first):
        (x, y), bold = places[number], number in first
        width, height = width_of(str(number), size, bold=bold) + 2, 0.8 * LINE * size
        for angle in (math.atan2(y - box.centre_y, x - box.centre_x) + _NUDGES).tolist():
            across, down = np.clip([1.3 * math.cos(angle), 1.3 * math.sin(angle)], -1, 1).tolist()
            at = x + across * (width / 2 + dot + 2), y + down * (height / 2 + dot + 2)
            own = Rect.around(at, width, height)
            if not any(map(own.intersects, taken)):
                taken.append(own)
                ink = HIGHLIGHT if bold else "text"
                drawing.text(at, str(number), size, ink, "centre", bold=bold)
                break
