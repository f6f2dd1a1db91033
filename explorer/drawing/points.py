"""Named points in a plane, to the same scale on both axes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Spot
from explorer.drawing.text import LINE, width_of
from explorer.spec.explanation import number
from explorer.spec.shortening import shortened

_TURNS = np.radians([0, 45, -45, 90, -90, 135, -135, 180])  # from straight away from the centre
_LONGEST_NAME = 16  # characters


def draw_points(
    points: NDArray[np.floating],
    names: Sequence[str],
    colour: str,
    drawing: Drawing,
    box: Rect,
    *,
    joined: bool = False,
) -> None:
    """`joined` draws a line through them. A name without room beside its point shows on hover."""
    if not len(points):
        return
    size = round(drawing.style.small + 2 * drawing.style.unit)
    radius, points = 0.28 * size, np.nan_to_num(points, posinf=0, neginf=0)
    low, high = points.min(axis=0), points.max(axis=0)
    room = np.maximum(np.array([box.width, box.height]) - 3.4 * size, 1)
    scale = (room / np.maximum(high - low, 1e-12)).min()
    offsets = (points - (low + high) / 2) * scale * [1, -1]
    centres = offsets + box.centre
    places = [(x, y) for x, y in centres.tolist()]
    if joined:
        drawing.line(places, theme.colour(colour, 0.3), 1.2)
    for place, name, (x, y) in zip(places, names, points.tolist(), strict=True):
        drawing.dot(place, radius, theme.colour(colour, 0.9))
        near = Rect.around(place, 4 * radius, 4 * radius)
        drawing.spots.append(Spot(near, f"{name}: {number(x)}, {number(y)}"))

    taken = np.hstack([centres, np.full_like(centres, radius)])  # centres, and halves of sides
    for name, centre, (across, down) in zip(names, centres, offsets, strict=True):
        text, angles = shortened(name, _LONGEST_NAME), np.arctan2(down, across) + _TURNS
        halves = np.array([width_of(text, size) + 4, 0.9 * LINE * size]) / 2
        ways = np.clip(1.5 * np.stack([np.cos(angles), np.sin(angles)], axis=1), -1, 1)
        options = centre + ways * (halves + radius + 1)
        inside = (abs(options - box.centre) + halves <= [box.width / 2, box.height / 2]).all(axis=1)
        overlaps = (abs(options[:, None] - taken[:, :2]) < halves + taken[:, 2:]).all(axis=2)
        for x, y in options[inside & ~overlaps.any(axis=1)][:1].tolist():
            taken = np.vstack([taken, [x, y, *halves]])
            drawing.text((x, y), text, size, "text", "centre")
