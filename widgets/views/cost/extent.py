"""How the Cost view lets an input grow: a sequence in its length, and a picture in its side."""

from dataclasses import dataclass

from explorer.analysis.costs import SIZES
from explorer.spec.shape import Shape


@dataclass(frozen=True)
class Extent:
    """The width is an extent too, since the charts treat it alike."""

    name: str
    letter: str
    label: str  # of an axis
    offered: tuple[int, ...] = (16, 32, 64, 128, 256, 512, 1000, 4096)
    timed: tuple[int, ...] = (8, 16, 32, 64, 128, 256, 512)
    plotted: tuple[int, ...] = tuple(SIZES)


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
