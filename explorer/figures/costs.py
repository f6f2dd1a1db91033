"""What a race's models cost by formula, as their input or their width grows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from explorer.analysis import costs
from explorer.drawing.plot import Plot, Series
from explorer.figures.plots import plain_curve
from explorer.spec.run import Entrant
from explorer.spec.shape import Shape
from explorer.tasks.registry import task_of

_OWN_KEPT = "What a layer of your own must keep is not known."


@dataclass(frozen=True)
class Extent:
    """What grows along an axis: a sequence's length, a picture's side, or the width."""

    name: str
    letter: str
    label: str  # of an axis
    offered: tuple[int, ...] = (16, 32, 64, 128, 256, 512, 1000, 4096)
    timed: tuple[int, ...] = (8, 16, 32, 64, 128, 256, 512)
    plotted: tuple[int, ...] = tuple(costs.SIZES)


WIDTH = Extent("width", "D", "width D")
LENGTH = Extent("length", "N", "length N")
# Each model has its own number of tokens for one picture, so only the picture compares them.
SIDE = Extent(
    "side",
    "Side",
    "the picture's side, in pixels",
    offered=(16, 32, 64, 128, 224, 512, 1000),
    timed=(8, 16, 32, 64, 128),
    plotted=tuple(2**power for power in range(3, 11)),
)


def extent_of(shape: Shape) -> Extent:
    return SIDE if shape.grid else LENGTH


@dataclass(frozen=True)
class CostedRace:
    entrants: Sequence[Entrant]
    shape: Shape  # of the task on show
    length: int = 0  # the task's own, if 0
    width: int = 0  # each model's own, if 0

    def extent(self, axis: str) -> Extent:
        return WIDTH if axis == "width" else extent_of(self.shape)

    def size(self, entrant: Entrant, axis: str = "", value: int = 0) -> tuple[int, int]:
        """The length and the width, of which the one on this axis has the given value."""
        length = value if axis == "length" else self.length or costs.own_size(self.shape)
        return length, value if axis == "width" else self.width or entrant.model.width

    @property
    def size_in_words(self) -> str:
        length = self.length or costs.own_size(self.shape)
        said = f"a side of {length:,} pixels" if self.shape.grid else f"N = {length:,}"
        return f"{said}, D = {self.width:,}" if self.width else said

    def _amount(self, entrant: Entrant, quantity: str, axis: str, value: int) -> int:
        shape, size = task_of(entrant.task).shape, self.size(entrant, axis, value)
        return costs.amount_at(entrant.model, shape, *size, quantity, entrant.training.batch)

    def plot(self, quantity: str, axis: str, chosen: Entrant | None = None) -> Plot:
        """Rings mark where the chosen model's curve crosses another's."""
        drawn, extent = list(self.entrants), self.extent(axis)
        if quantity == "kept":
            drawn = [each for each in drawn if costs.is_kept_known(each.model)]
        formulas = [partial(self._amount, each, quantity, axis) for each in drawn]
        series = []
        for each, formula in zip(drawn, formulas, strict=True):
            curve = plain_curve({n: formula(n) for n in extent.plotted})
            series.append(Series(each.model.name, each.model.colour, curve))
        if drawn and not self.shape.grid and quantity in ("multiply_adds", "parameters"):
            full = {n: float(math.prod(self.size(drawn[0], axis, n)) ** 2) for n in costs.SIZES}
            series.append(Series("a full (ND)² map, dashed", "muted", plain_curve(full), "dashed"))
        spots = []
        if chosen in drawn:
            crossings = costs.crossings(formulas, drawn.index(chosen), extent.plotted)
            spots = [(n, amount, f"{n:,}") for n, amount in crossings]
        key = "rings: the chosen model's crossings" if chosen and axis == "width" else ""
        if quantity == "kept" and axis == "width":
            key = "if every layer is causal"
        unit = " in bytes" if quantity == "memory" else ""
        title = f"{costs.QUANTITIES[quantity]}{unit}, by {extent.name}"
        note = _OWN_KEPT if self.entrants and not drawn else ""
        return Plot(
            title, series, extent.label, log_x=True, log_y=True, spots=spots, key=key, note=note
        )
