"""What trying out a user's plug-in has shown. A recording stores it, so it is checked."""

import hashlib
import math
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from explorer.spec import limits
from explorer.spec.layers import Cost, Links, offsets

GRID_LENGTHS = (8, 16, 24)  # each at one, two and three times the width
MAX_SHOWN_TENSORS = 8
OUTPUT_CHECKSUMS = 4
_Count = Annotated[int, Field(ge=0, lt=10**18)]
_Counts = tuple[_Count, _Count, _Count]  # parameters, multiply-adds, activations
_Row = tuple[_Counts, _Counts, _Counts]
_Map = tuple[tuple[float, ...], ...]


class _FindingsModel(BaseModel):
    model_config = ConfigDict(
        frozen=True, defer_build=True, ser_json_bytes="base64", val_json_bytes="base64"
    )


class ShownTensor(_FindingsModel):
    """A tensor that the layer hands to `explorer.show`."""

    name: str
    layout: str  # a letter for each axis: b for the batch, p for positions, c for any other
    heads: int = Field(ge=0, le=64)
    is_share: bool  # each row sums to 1


class Comparison(_FindingsModel):
    """Of an exercise with the built-in layer. Where they differ: the first stage that does."""

    verdict: str
    agrees: bool = False
    stage: str = ""
    yours: _Map = ()
    built_in: _Map = ()


class Findings(_FindingsModel):
    """What all plug-ins have in common. The excluded fields never go into a recording."""

    fault: str = ""  # why it cannot train, with the line
    may_be_transient: bool = Field(False, exclude=True)  # the same code may work at another try
    reads: dict[str, str] = Field({}, exclude=True)  # a digest of each file that it read, by path

    @property
    def fingerprint(self) -> str:
        """Tells apart what one code does on different data, on one machine."""
        raise NotImplementedError

    def agrees_with(self, recorded: Self) -> bool:
        """Whether the code still does what it did for a recording, perhaps on another machine."""
        return self.fingerprint == recorded.fingerprint


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def contents_digest(reads: dict[str, str]) -> str:
    """Of the files that there are, wherever they lie."""
    return _digest(sorted(filter(None, reads.values())))


class LayerFindings(Findings):
    """At one width and length."""

    width: int = Field(ge=1)
    length: int = Field(ge=1)
    counts: _Counts = (0, 0, 0)
    weight_shapes: dict[str, tuple[_Count, ...]] = Field({})  # of its parameters, by their names
    seconds: float = Field(0, ge=0, le=1e4)  # for one example, forwards; it only steers patience
    grid: tuple[_Row, _Row, _Row] | None = None  # None if it runs at no other size
    reach: tuple[Annotated[str, Field(pattern="^[01]+$")], ...] = ()  # a row for each output
    sees_order: bool = True
    fixed_length: bool = False
    takes_mask: bool = False
    shown: tuple[ShownTensor, ...] = Field((), max_length=MAX_SHOWN_TENSORS)
    losses: tuple[str, ...] = ()  # the names of those that it adds
    cautions: tuple[str, ...] = ()
    padding_caution: str = ""  # which holds only on a task that has padding
    look_ahead_caution: str = ""  # which holds only where later positions must stay hidden
    comparison: Comparison | None = None
    outputs: tuple[float, ...] = Field(
        (), max_length=OUTPUT_CHECKSUMS
    )  # sums of its output on one input
    contents: str = Field("", max_length=64)  # a digest of what it reads; empty if that is unknown

    @model_validator(mode="after")
    def _reach_is_square(self) -> Self:
        if any(len(row) != len(self.reach) or row[i] != "1" for i, row in enumerate(self.reach)):
            raise ValueError("the reach is not square, or lacks its diagonal")
        return self

    @property
    def fingerprint(self) -> str:
        """Its outputs also show what Python does not see it read, such as the environment."""
        return _digest(contents_digest(self.reads), self.outputs)

    def agrees_with(self, recorded: Self) -> bool:
        if self.fault or self.counts[0] != recorded.counts[0]:
            return False
        if self.contents and recorded.contents and self.contents != recorded.contents:
            return False
        if len(self.outputs) != len(recorded.outputs):  # one of them has none to compare
            return True
        return math.dist(self.outputs, recorded.outputs) <= 1e-3 * math.hypot(*self.outputs) + 1e-6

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


class RewardFindings(Findings):
    contents: str = Field("", max_length=64)  # a digest of what it reads; empty if that is unknown

    @property
    def fingerprint(self) -> str:
        return self.contents

    def agrees_with(self, recorded: Self) -> bool:
        return not (self.contents and recorded.contents) or self.contents == recorded.contents


class TaskFindings(Findings):
    """The examples that a task's function has made, each input once."""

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

    @cached_property
    def fingerprint(self) -> str:
        """The examples are all that a run gets of a task, wherever they came from."""
        examples = hashlib.sha256(self.inputs + self.targets).hexdigest()
        return _digest(self.form, self.tokens, self.classes, self.rows, examples)

    def table(self, data: bytes) -> NDArray[np.int64]:
        return np.frombuffer(data, "<i2").reshape(self.rows, -1).astype(np.int64)
