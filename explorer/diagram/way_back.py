"""An answer's gradient on its way back: the chain of parts, the ribbon, and each token's share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.frozen import joint_lock, locks_by_part
from explorer.diagram.chain import Chain, Link, layer_count
from explorer.diagram.gradient import draw_ribbon, gradient_levels
from explorer.diagram.pen import Pen
from explorer.drawing.geometry import Rect
from explorer.drawing.heat_map import ink_on
from explorer.drawing.marks import HIGHLIGHT, Drawing, Spot
from explorer.drawing.patch_picture import PatchPicture, Shading, draw_patch_picture
from explorer.drawing.picture import Picture
from explorer.drawing.text import LINE, widest, width_of
from explorer.figures.step import ShownStep, amount
from explorer.spec.model import Model, in_decoder

_MOST_SPOTS = 64  # rows that each say their number when pointed at


@dataclass(frozen=True)
class _Column:
    """One part, or several in a row, with the gradient at the output of the last."""

    link: Link
    part: str
    norms: NDArray[np.float64]
    names: Sequence[str]  # of its rows


def _groups(model: Model, together: int) -> list[list[str]]:
    """The streams, with up to so many layers in each group. An embedding stands alone."""
    groups: list[list[str]] = []
    for name in model.streams:
        layers = model.named_layers
        if name in layers and groups[-1][-1] in layers and len(groups[-1]) < together:
            groups[-1].append(name)
        else:
            groups.append([name])
    return groups


def _columns(step: ShownStep, together: int) -> list[_Column]:
    model, shown = step.model, step.shown
    locks, columns = locks_by_part(model, shown.task.shape), []
    earlier = [shown.task.classes[x] if x >= 0 else "–" for x in shown.solved.targets[0, :-1]]
    for group in _groups(model, together):
        part = group[-1]
        text = layer_count(len(group)) if group[1:] else model.label(part, short=True)
        link = Link("Decoder" if part == "decoder_embedding" else text, joint_lock(locks, group))
        names = ["start", *earlier] if in_decoder(part) else shown.names
        columns.append(_Column(link, part, step.result.arriving[part], names))
    return columns


def _fitting(step: ShownStep, drawing: Drawing, box: Rect) -> tuple[list[_Column], int]:
    """With as few layers folded together as can be, and then in type as large as can be."""
    style = drawing.style
    least = max(style.least, style.small - 1)
    most = 22 if style.abridges else int(min(1.6 * style.large, max(style.large, box.height / 30)))
    for together in range(1, len(step.model.named_layers) + 2):
        columns = _columns(step, together)
        for size in range(most, least - 1, -1):
            links = [*(column.link for column in columns), Link("Read-out")]
            widest_link = max(Chain([link], "", size).length for link in links)
            if (widest_link + 1.1 * size) * len(links) <= box.width:
                return columns, size
    return columns, size


def draw_way_back(step: ShownStep, drawing: Drawing, box: Rect) -> None:
    style, model = drawing.style, step.model
    for_names = min(box.width / 8, widest(step.shown.names, style.small + 2, bold=True)) + 8
    grid = step.shown.task.shape.grid
    if grid:
        for_names = 0
    columns, size = _fitting(step, drawing, box.adjusted(for_names, 0, 0, 0))
    pitch = min(14 * size, (box.width - for_names) / (len(columns) + 1))
    left = box.centre_x + (for_names - pitch * (len(columns) + 1)) / 2
    xs = [left + (index + 0.5) * pitch for index in range(len(columns) + 1)]
    readout = Link("Read-out", joint_lock(locks_by_part(model, step.shown.task.shape), ["readout"]))
    _draw_chain(drawing, model, [*(c.link for c in columns), readout], xs, box.top + size, size)
    _draw_ribbons(drawing, step, columns, xs, box.top + 3.1 * size, size)

    top = box.top + 5.5 * size
    if grid:
        side = min(pitch - 12, max(1.0, box.bottom - top))
        for column, x in zip(columns, xs, strict=False):
            _draw_on_picture(drawing, step, column, Rect(x - side / 2, top, side, side))
        return
    most_rows = max(len(column.norms) for column in columns)
    row_height = min(2.4 * size, max(1.0, box.bottom - top) / most_rows)
    largest = max(column.norms.max() for column in columns)
    width = min(5 * size, (0.5 if model.decoder else 0.8) * pitch)
    for column, x in zip(columns, xs, strict=False):
        cells = Rect(x - width / 2, top, width, row_height * len(column.norms))
        _draw_cells(drawing, model, column, cells, largest, size)
        if column.part in ("embedding", "decoder_embedding"):
            room = cells.left - box.left if column.part == "embedding" else pitch - width
            _draw_names(drawing, column, step.shown.query_row(column.part), cells, room - 8, size)


def _draw_chain(
    drawing: Drawing, model: Model, links: Sequence[Link], xs: Sequence[float], y: float, size: int
) -> None:
    """Each link over its column. Where they would touch, their names are cut short."""
    pen, end = Pen(drawing), None
    for link, x in zip(links, xs, strict=True):
        while len(link.text) > 3 and Chain([link], "", size).length > xs[1] - xs[0] - 4:
            link = Link(f"{link.text[:-2]}.", link.lock)
        chain = Chain([link], model.colour, size)
        (own,) = chain.draw(pen, x - chain.length / 2, y)
        if end is not None and own.left - end > size:
            drawing.arrow([(end + 3, y), (own.left - 3, y)], "muted", size / 14)
        end = own.right
    drawing.spots += [Spot(target.box, target.tip) for target in pen.targets]


def _draw_ribbons(
    drawing: Drawing,
    step: ShownStep,
    columns: Sequence[_Column],
    xs: Sequence[float],
    y: float,
    size: int,
) -> None:
    """As at the foot of the Network view. The encoder's does not pass the decoder's embedding."""
    norms = np.array([np.linalg.norm(column.norms) for column in columns])
    levels = gradient_levels(norms, norms.max()).tolist()
    pen = Pen(drawing, size / 9)
    points = [(x / pen.scale, level) for x, level in zip(xs, [*levels, levels[-1]], strict=True)]
    parts = [column.part for column in columns]
    if step.model.decoder:
        split = parts.index("decoder_embedding")
        (start, level), end = points[split - 1], points[split][0]
        draw_ribbon(pen, [*points[:split], ((start + end) / 2, level)], y / pen.scale)
        points = points[split:]
    draw_ribbon(pen, points, y / pen.scale)
    below, most = y + 1.5 * size, xs[1] - xs[0] - 4
    for x, norm, level in zip(xs, norms.tolist(), levels, strict=False):
        half = (0.35 + 0.4 * level) * size
        drawing.line([(x + half, y - half), (x - 1, y), (x + half, y + half)], "gradient", size / 6)
        drawing.text((x, below), amount(norm, 2), size, "gradient", "centre", bold=True, most=most)
    drawing.dot((xs[-1], y), 0.6 * size, "gradient")
    drawing.text((xs[-1], below), "the error", size, "gradient", "centre", bold=True, most=most)


def _draw_on_picture(drawing: Drawing, step: ShownStep, column: _Column, box: Rect) -> None:
    grid = step.model.grid_after(column.part, step.shown.task.shape)
    assert grid is not None
    shading = Shading(grid, column.norms, "gradient", share=False)
    draw_patch_picture(PatchPicture(step.shown.pixels, grid, shading, legend=False), drawing, box)


def _draw_cells(
    drawing: Drawing, model: Model, column: _Column, box: Rect, largest: float, size: int
) -> None:
    picture = Picture(gradient_levels(column.norms, largest)[:, None], colour="gradient")
    drawing.cells(box, picture)
    drawing.rectangle(box, None, "border", 0, 1)
    height = box.height / len(column.norms)
    numbers = [amount(norm, 2) for norm in column.norms.tolist()]
    size = int(min(size, height / LINE, (box.width - 4) / widest(numbers, 1)))
    inks = ink_on(picture)
    for row, number in enumerate(numbers):
        cell = Rect(box.left, box.top + row * height, box.width, height)
        if size >= max(9, drawing.least_size):
            drawing.text(cell.centre, number, size, inks[row][0], "centre")
        if len(numbers) <= _MOST_SPOTS:
            place = f"After {model.label(column.part)}, at {column.names[row]} (position {row})"
            drawing.spots.append(Spot(cell, f"{place}: {number}"))


def _draw_names(
    drawing: Drawing, column: _Column, followed: int, cells: Rect, room: float, size: int
) -> None:
    """All of them if they have room. Else the followed one, and the one that gets the most."""
    height, rows = cells.height / len(column.names), list(range(len(column.names)))
    least = max(9, drawing.least_size)
    size = max(least, int(min(size, height / LINE)))
    if height < LINE * size:
        strongest = int(column.norms.argmax())
        is_apart = abs(strongest - followed) * height > LINE * size
        rows = [followed, strongest] if is_apart else [followed]
    for row in rows if room > width_of("W…", size) else ():
        at, bold = (cells.left - 7, cells.top + (row + 0.5) * height), row == followed
        ink = HIGHLIGHT if bold else "text"
        drawing.text(at, column.names[row], size, ink, "right", bold=bold, most=room, least=least)
