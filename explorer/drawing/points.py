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

    texts = [shortened(name, _LONGEST_NAME) for name in names]
    halves = np.array([(width_of(text, size) + 4, 0.9 * LINE * size) for text in texts]) / 2
    angles = np.arctan2(offsets[:, 1:], offsets[:, :1]) + _TURNS
    ways = np.clip(1.5 * np.stack([np.cos(angles), np.sin(angles)], axis=2), -1, 1)
    options = centres[:, None] + ways * (halves[:, None] + radius + 1)  # (point, turn, x and y)
    reach = abs(options - box.centre) + halves[:, None]
    is_free = (reach <= [box.width / 2, box.height / 2]).all(axis=2)
    for text, own, half, free in zip(texts, options, halves, is_free, strict=True):
        free &= ~(abs(own[:, None] - centres) < half + radius).all(axis=2).any(axis=1)
        if free.any():
            place = own[free.argmax()]
            is_free &= ~(abs(options - place) < halves[:, None] + half).all(axis=2)
            drawing.text((float(place[0]), float(place[1])), text, size, "text", "centre")
