"""The padlock that marks a frozen part."""

import math

from explorer.analysis.frozen import Lock
from explorer.diagram.pen import Pen
from explorer.diagram.target import Action, Target
from explorer.drawing.geometry import Point, Rect


def draw_padlock(
    pen: Pen, centre: Point, lock: Lock, size: float = 11, part: str = "", action: Action = ""
) -> None:
    """Solid if all but adapters is frozen, and else half filled. A click acts on its part."""
    x, top, width = centre[0], centre[1] - size / 2, size / 9
    body = Rect(x - 0.38 * size, top + 0.44 * size, 0.76 * size, 0.52 * size)
    radius, angles = 0.22 * size, [math.pi * step / 8 for step in range(9)]
    bow = [(x - radius * math.cos(a), top + 0.28 * size - radius * math.sin(a)) for a in angles]
    pen.line([(x - radius, body.top), *bow, (x + radius, body.top)], "text", 1.15 * width)
    is_solid = lock.is_whole or lock.adapted
    pen.rectangle(body, "text" if is_solid else "card", "text", width, width)
    if not is_solid:
        pen.rectangle(body._replace(width=body.width / 2), "text", None, 0)
    pen.add_target(Target(Rect.around(centre, size + 2, size + 4), part, action, lock.in_words))
