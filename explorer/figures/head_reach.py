"""Every head as a dot: how far it looks across a picture, against the depth of its layer."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from explorer.analysis.questions import HeadMeasures
from explorer.drawing import theme
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing, Spot
from explorer.drawing.plot import ticks
from explorer.drawing.text import width_of
from explorer.figures import maps
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.spec.model import HeadName, Model
from explorer.spec.patches import PatchGrid
from explorer.tasks.pictures.covering import as_pictures

_EVEN = "a head that weighs all patches alike"
_PLACES = 15  # across a layer's column, at which a dot may stand


@dataclass(frozen=True)
class Reaches:
    model: Model
    grid: PatchGrid
    pixels: Mapping[HeadName, float]  # each head's mean distance from a query to what it reads
    chosen: HeadName | None
    silenced: Collection[HeadName]

    @staticmethod
    def of(frame: Frame, runs: ModelRuns, measured: HeadMeasures) -> "Reaches":
        model, grid = runs.model, as_pictures(frame.task).grid
        pixels = {name: head.reach or 0.0 for name, head in measured.heads.items()}
        silenced = frame.full_intervention(runs).silenced
        return Reaches(model, grid, pixels, frame.selection.head_of(model), silenced)

    @property
    def even(self) -> float:
        """The reach of a head that weighs all patches alike."""
        places = self.grid.places() * self.grid.side
        return float(np.linalg.norm(places[:, None] - places, axis=2).mean())

    @property
    def depth_name(self) -> str:
        return "block" if maps.has_blocks(self.model) else "attention layer"

    def of_layer(self, layer: str) -> dict[HeadName, float]:
        return {head: reach for head, reach in self.pixels.items() if head[0] == layer}


def draw_reaches(reaches: Reaches, drawing: Drawing, box: Rect) -> None:
    """The number of a dot's spot is its head's place in the model's `heads`."""
    model, size = reaches.model, drawing.style.small
    layers, numbers = model.attention_layers, {head: n for n, head in enumerate(model.heads)}
    area = box.adjusted(3.9 * size, 1.9 * size, -2, -2.9 * size)
    top = 1.06 * max(reaches.even, *reaches.pixels.values()) or 1.0
    column = area.width / len(layers)
    radius = max(2.0, min(0.42 * size, column / 8))

    def height_of(reach: float) -> float:
        return area.bottom - radius - reach / top * (area.height - radius)

    _draw_axes(reaches, drawing, area)
    for reach in ticks(0, top, max(3, min(7, int(area.height / (2.4 * size)))), log=False):
        at = area.left - 0.4 * size, height_of(reach)
        drawing.text(at, f"{reach:g}", size, drawing.style.ink, "right")
        drawing.line([(area.left, at[1]), (area.right, at[1])], "border", 1, flat_ends=True)
    level = height_of(reaches.even)
    drawing.line([(area.left, level), (area.right, level)], "muted", 1.5, dashed=True)

    centres: dict[HeadName, Point] = {}
    for index, layer in enumerate(layers):
        own = reaches.of_layer(layer)
        heights = [height_of(reach) for reach in own.values()]
        offsets = _side_by_side(heights, radius, column / 2 - 1.3 * radius)
        middle = area.left + (index + 0.5) * column
        centres |= {h: (middle + x, y) for h, x, y in zip(own, offsets, heights, strict=True)}
    for head, centre in centres.items():
        is_silent = head in reaches.silenced
        fill = None if is_silent else theme.colour("weight", 0.8)
        drawing.dot(centre, radius, fill, "muted" if is_silent else None, 1.5)
        tip = f"{maps.head_label(model, head)}\nreach {reaches.pixels[head]:.0f} pixels"
        near = Rect.around(centre, 2.2 * radius, 2.2 * radius)
        drawing.spots.append(Spot(near, tip, "choose", numbers[head]))
    if reaches.chosen in centres:
        drawing.dot(centres[reaches.chosen], 1.9 * radius, None, HIGHLIGHT, 0.6 * radius)


def _draw_axes(reaches: Reaches, drawing: Drawing, area: Rect) -> None:
    """Their titles, the layers' numbers on alternating stripes, and the key to the dashed line."""
    size, ink, count = drawing.style.small, drawing.style.ink, len(reaches.model.attention_layers)
    column = area.width / count
    every = int(np.ceil((width_of("00", size) + 2) / column))
    for index in range(count):
        stripe = Rect(area.left + index * column, area.top, column, area.height)
        if index % 2:
            drawing.rectangle(stripe, "inset")
        if index % every == 0:
            number = str(index + reaches.model.first_number)
            drawing.text((stripe.centre_x, area.bottom + 0.8 * size), number, size, ink, "centre")
    drawing.text((area.centre_x, area.bottom + 2.2 * size), reaches.depth_name, size, ink, "centre")
    beside = area.left - 3.2 * size, area.centre_y
    drawing.text(beside, "reach in pixels", size, ink, "centre", turned=True, most=area.height)
    y = area.top - 1.1 * size
    drawing.line([(area.left, y), (area.left + 1.6 * size, y)], "muted", 1.5, dashed=True)
    drawing.text((area.left + 2 * size, y), _EVEN, size, "muted", most=area.width - 2 * size)


def _side_by_side(heights: list[float], radius: float, most: float) -> list[float]:
    """For each dot, the offset nearest the middle at which it is clear of the earlier ones."""
    options = np.array(sorted(np.linspace(-most, most, _PLACES), key=abs))
    offsets: list[float] = []
    for index, height in enumerate(heights):
        gaps = np.hypot(options[:, None] - offsets, np.subtract(heights[:index], height))
        offsets.append(float(options[gaps.min(axis=1, initial=2.1 * radius).argmax()]))
    return offsets


def describe_reaches(reaches: Reaches) -> str:
    """For a screen reader."""
    parts = []
    for number, layer in enumerate(reaches.model.attention_layers, reaches.model.first_number):
        own = reaches.of_layer(layer).values()
        parts.append(f"{reaches.depth_name} {number}, {min(own):.0f} to {max(own):.0f}")
    return f"The heads' reach in pixels: {'; '.join(parts)}. For {_EVEN}, it is {reaches.even:.0f}."
