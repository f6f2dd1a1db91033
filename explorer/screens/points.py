"""Named points in a plane."""

from collections.abc import Sequence

import numpy as np

from explorer.analysis.history import Floats
from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Spot
from explorer.drawing.text import LINE, width_of
from explorer.screens.page import SMALL

_RADIUS, _MARGIN, _SIZE = 6, 34, 20
_TURNS = np.radians([0, 45, -45, 90, -90, 135, -135, 180])  # from straight away from the centre


def draw_points(
    points: Floats, names: Sequence[str], colour: str, caption: str, drawing: Drawing, box: Rect
) -> None:
    """Both axes have one scale. A name that has no room beside its point shows only on hover."""
    at = box.centre_x, box.bottom - SMALL / 2 - 2
    drawing.text(at, caption, SMALL, "muted", "centre", most=box.width)
    area = box.adjusted(0, 0, 0, -LINE * SMALL - 8)
    points = np.nan_to_num(points, posinf=0, neginf=0)
    low, high = points.min(axis=0), points.max(axis=0)
    room = np.maximum(np.array([area.width, area.height]) - 2 * _MARGIN, 1)
    offsets = (points - (low + high) / 2) * (room / np.maximum(high - low, 1e-12)).min()
    places = (offsets + np.array([area.centre])).tolist()
    taken = [Rect(x - _RADIUS, y - _RADIUS, 2 * _RADIUS, 2 * _RADIUS) for x, y in places]
    drawing.spots += map(Spot, taken, names)
    for x, y in places:
        drawing.dot((x, y), _RADIUS, theme.colour(colour, 0.85))
    for name, (x, y), (across, down) in zip(names, places, offsets, strict=True):
        width, height = width_of(name, _SIZE) + 4, LINE * _SIZE
        angles = np.arctan2(down, across) + _TURNS
        xs = x + np.clip(1.5 * np.cos(angles), -1, 1) * (width / 2 + _RADIUS + 1)
        ys = y + np.clip(1.5 * np.sin(angles), -1, 1) * (height / 2 + _RADIUS + 1)
        options = (
            Rect(a - width / 2, b - height / 2, width, height) for a, b in zip(xs, ys, strict=True)
        )
        free = (
            own for own in options if area.encloses(own) and not any(map(own.intersects, taken))
        )
        if own := next(free, None):
            taken.append(own)
            drawing.text(own.centre, name, _SIZE, "text", "centre")
