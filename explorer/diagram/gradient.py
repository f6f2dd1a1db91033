"""The followed answer's gradient: a ribbon back beneath the layers, and a strip beside each map."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.frozen import joint_lock
from explorer.diagram.contents import Diagram
from explorer.diagram.layout import Layout
from explorer.diagram.pen import Pen
from explorer.diagram.target import Target
from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.picture import Picture
from explorer.drawing.plot import short
from explorer.drawing.theme import Colour

_DECADES = 4  # below the largest norm, by which it has faded away
_SHADES = 40  # of the ribbon, between faded and full
_TIP = (
    "The gradient of this answer's loss, by which training would change the stream. It is drawn "
    "on a log scale, and has faded away at a ten-thousandth of its largest size."
)


def gradient_levels(norms: NDArray[np.float64], largest: float) -> NDArray[np.float64]:
    """From 0 where it has faded away to 1 at its largest."""
    with np.errstate(all="ignore"):
        return np.nan_to_num(1 + np.log10(norms / largest) / _DECADES).clip(0, 1)


def draw_gradient(pen: Pen, diagram: Diagram, layout: Layout) -> None:
    if not (diagram.flow and diagram.flow.gradients):
        return
    gradients, y = diagram.flow.gradients, layout.height - 24
    norms = np.array([np.linalg.norm(gradients[column.name]) for column in layout.columns])
    levels = gradient_levels(norms, norms.max()).tolist()
    xs = [c.stream.centre_x if c.stream else c.writes_at for c in layout.columns]
    points = [*zip(xs, levels, strict=True), (layout.answer.right, levels[-1])]
    if diagram.model.decoder:  # it reaches the encoder by the wire, not through this embedding
        split = len(diagram.model.layers) + 1
        draw_ribbon(pen, [*points[:split], (xs[split - 1] + 50, levels[split - 1])], y)
        points = points[split:]
    draw_ribbon(pen, points, y)
    written_at, largest = -99.0, max(each.max() for each in gradients.values())
    for column, x, norm, level in zip(layout.columns, xs, norms.tolist(), levels, strict=True):
        number = short(float(f"{norm:.2g}"))
        is_unused = _is_frozen_up_to(diagram, column.name)
        if column.stream or (x - written_at > 70 and _is_clear_of_maps(layout, x)):
            written_at, half = x, 3.5 + 4 * level
            colour = theme.colour("gradient", round(0.35 + 0.65 * level, 2))
            pen.line([(x + half, y - half), (x - 1, y), (x + half, y + half)], colour, 1.8)
            if is_unused:
                pen.text(Rect(x - 45, y + 8, 90, 14), f"{number}, unused", 10, "muted")
            else:
                pen.text(Rect(x - 30, y + 8, 60, 14), number, 10, "gradient", bold=True)
        onwards = Rect.between(x - 12, y - 10, layout.answer.right, y + 24)
        tip = f"After {diagram.model.label(column.name)}: {number}\n{_TIP}"
        if is_unused:
            tip += "\nEverything up to here is frozen, so training does not compute it."
        pen.add_target(Target(onwards, "", "gradients", tip))
        if column.stream:
            _by_position(pen, diagram, column.name, column.stream, largest)
    caption = Rect(layout.answer.left - 10, y + 8, layout.answer.width + 10, 14)
    pen.text(caption, "this answer's gradient", 10, "gradient", "right", bold=True)


def _is_frozen_up_to(diagram: Diagram, part: str) -> bool:
    streams = diagram.model.streams
    return joint_lock(diagram.locks, streams[: streams.index(part) + 1]).is_whole


def _is_clear_of_maps(layout: Layout, x: float) -> bool:
    return all(abs(c.stream.centre_x - x) > 50 for c in layout.columns if c.stream)


def draw_ribbon(pen: Pen, points: list[tuple[float, float]], y: float) -> None:
    """Through points that each have an x and a level, in pieces of one shade each."""
    cuts = points[:1]
    for start, end in pairwise(points):
        pieces = 1 + int(_SHADES * abs(end[1] - start[1]))
        cuts += np.linspace(start, end, pieces + 1)[1:].tolist()
    for (left, first), (right, last) in pairwise(cuts):
        right += 1 / pen.scale  # a pixel's overlap, or seams would show
        one, other = 0.4 + 3.6 * first, 0.4 + 3.6 * last
        corners = [(left, y - one), (right, y - other), (right, y + other), (left, y + one)]
        pen.area(corners, _ribbon_colour((first + last) / 2))


def _ribbon_colour(level: float) -> Colour:
    """Opaque, so that the pieces may overlap."""
    share, ground, full = 0.1 + 0.5 * level, theme.colour("card"), theme.colour("gradient")
    red, green, blue = (round(ground[i] + share * (full[i] - ground[i])) for i in range(3))
    return Colour(red, green, blue)


def _by_position(pen: Pen, diagram: Diagram, part: str, stream: Rect, largest: float) -> None:
    assert diagram.flow is not None
    norms = diagram.flow.gradients[part][:, None]
    box = Rect(stream.right + 2.5, stream.top, 4, stream.height)
    title = "The gradient at each position"
    picture = Picture(norms, diagram.row_names(part), title=title, colour="gradient")
    pen.cells(box, replace(picture, values=gradient_levels(norms, largest)))
    pen.add_target(Target(box.adjusted(-1, 0, 2, 0), part, picture=picture))
