"""What trying out a user's layer or task has shown. A recording stores it, so it is checked."""

import math
from fractions import Fraction
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from explorer.spec import limits
from explorer.spec.layers import Cost, Links, offsets

GRID_LENGTHS = (8, 16, 24)  # each at one, two and three times the width
MOST_SHOWN = 8
_Count = Annotated[int, Field(ge=0, lt=10**18)]
_Counts = tuple[_Count, _Count, _Count]  # parameters, multiply-adds, activations
_Row = tuple[_Counts, _Counts, _Counts]
_Map = tuple[tuple[float, ...], ...]


class _Found(BaseModel):
    model_config = ConfigDict(
        frozen=True, defer_build=True, ser_json_bytes="base64", val_json_bytes="base64"
    )


class Shown(_Found):
    """A tensor that the layer hands to `explorer.show`."""

    name: str
    layout: str  # a letter for each axis: b for the batch, p for positions, c for any other
    heads: int = Field(ge=0, le=64)
    is_share: bool  # each row sums to 1


class Comparison(_Found):
    """Of an exercise with the built-in layer. Where they differ: the first stage that does."""

    verdict: str
    agrees: bool = False
    stage: str = ""
    yours: _Map = ()
    built_in: _Map = ()


class LayerFindings(_Found):
    """At one width and length."""

    width: int = Field(ge=1)
    length: int = Field(ge=1)
    fault: str = ""  # why it cannot train, with the line
    counts: _Counts = (0, 0, 0)
    seconds: float = Field(0, ge=0, le=1e4)  # for one example, forwards; it only steers patience
    grid: tuple[_Row, _Row, _Row] | None = None  # None if it runs at no other size
    reach: tuple[Annotated[str, Field(pattern="^[01]+$")], ...] = ()  # a row for each output
    sees_order: bool = True
    fixed_length: bool = False
    takes_mask: bool = False
    shown: tuple[Shown, ...] = Field((), max_length=MOST_SHOWN)
    cautions: tuple[str, ...] = ()
    comparison: Comparison | None = None

    @model_validator(mode="after")
    def _reach_is_square(self) -> Self:
        if any(len(row) != len(self.reach) or row[i] != "1" for i, row in enumerate(self.reach)):
            raise ValueError("the reach is not square, or lacks its diagonal")
        return self

    def cost(self, width: int, length: int) -> Cost:
        """At another size, by the quadratic in length and in width that fits the grid."""
        if (width, length) == (self.width, self.length):
            return Cost(*self.counts)
        if not self.grid:
            parameters, *others = self.counts
            return Cost(parameters, *(count * length // self.length for count in others))
        across = _shares((self.width, 2 * self.width, 3 * self.width), width)
        along = _shares(GRID_LENGTHS, length)
        cells = [
            (a * b, self.grid[i][j]) for i, a in enumerate(across) for j, b in enumerate(along)
        ]
        return Cost(*(max(0, round(sum(w * c[n] for w, c in cells))) for n in range(3)))

    def links(self, length: int) -> Links:
        """At another length, by the distances that were seen. The greatest stands for more."""
        seen = np.array([[digit == "1" for digit in row] for row in self.reach], dtype=np.bool_)
        if length == len(seen):
            return seen
        furthest = len(seen) - 1
        return np.isin(offsets(length).clip(-furthest, furthest), offsets(len(seen))[seen])


def _shares(knots: tuple[int, ...], at: int) -> list[Fraction]:
    """Lagrange's weights, in fractions so that a count that is a polynomial comes out exact."""
    return [
        math.prod((Fraction(at - b, a - b) for b in knots if b != a), start=Fraction(1))
        for a in knots
    ]


class TaskFindings(_Found):
    """The examples that a task's function has made, each input once."""

    fault: str = ""
    form: Literal["per_position", "per_row", "sequence"] = "per_position"
    tokens: tuple[str, ...] = Field((), max_length=limits.VOCABULARY)
    classes: tuple[str, ...] = Field((), max_length=limits.VOCABULARY + 1)
    rows: int = Field(0, ge=0, le=limits.EXAMPLES)
    inputs: bytes = b""  # (rows, length) as little-endian int16, padded with −1
    targets: bytes = b""
    notes: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _numbers_have_names(self) -> Self:
        for data, names in ((self.inputs, self.tokens), (self.targets, self.classes)):
            if not self.fault and not -1 <= self.table(data).min() <= self.table(data).max() < len(
                names
            ):
                raise ValueError("a number has no name")
        return self

    def table(self, data: bytes) -> NDArray[np.int64]:
        return np.frombuffer(data, "<i2").reshape(self.rows, -1).astype(np.int64)
