"""What a heat map is given to draw, and the colours of its cells."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from explorer.drawing import theme
from explorer.spec.explanation import Scale, number
from explorer.spec.meanings import SPACE
from explorer.tasks.task import CUE, SOURCE

_LONG = 64  # columns
WIDE_MODEL = 256  # wider ones have a few huge numbers, which would leave the rest of a map blank
MOST_VECTOR_CELLS = 10_000  # a larger map is exported as an image
NEED_NAMES = {SOURCE: "where the answer is", CUE: "also needed"}


@dataclass(frozen=True)
class Chip:
    """An answer beside its row."""

    text: str
    right: bool | None  # None where it is not scored
    tip: str = ""


@dataclass(frozen=True, eq=False)
class Picture:
    values: NDArray[np.floating]  # (rows, columns); NaN is masked or not measured, infinity empty
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    row_title: str = ""
    column_title: str = ""
    title: str = ""
    caption: str = ""
    quantity: str = "number"  # what a cell holds; "value" is kept for attention's V
    missing: str = "masked"
    empty: str = ""  # what infinity stands for, if not the same
    scale: Scale = "unit"
    most: float = 0.0  # the value with the deepest shade, if not the largest one
    # For a scale that does not rise evenly from 0: each cell's shade, and words for the two ends.
    shades: NDArray[np.floating] | None = None
    ends: tuple[str, str] | None = None
    share: bool = False  # the legend and the tooltip give percentages
    colour: str = "weight"
    marks: NDArray[np.int64] | None = None  # the task's `needs`
    chips: Sequence[Chip | None] = ()
    row: int | None = None  # the selected one
    column: int | None = None
    labelled: bool = True  # false for a thumbnail, whose labels show only on hover
    texts: Sequence[Sequence[str]] | None = None  # written in the cells, where they have room
    legend: bool = False
    chosen: bool = False
    tag: str = ""  # a thumbnail's name, in the corner that a causal map leaves free
    switch: bool | None = None  # an on/off switch in the title; the picture is faint while off
    wrapped: bool = False  # one long row set in lines, with `texts` as its labels
    ruled: bool = False  # a table whose cells can be touched: lines part them
    stretch: bool = False  # cells of any shape,
    tallest: int = 44  # up to this height

    @property
    def surround(self) -> tuple[object, ...]:
        """All but the values and the answers: while this stays, so do layout and labels."""
        varying = ("values", "shades", "marks", "chips", "texts")
        longest = max((len(chip.text) for chip in self.chips if chip), default=0)
        return (
            [value for name, value in vars(self).items() if name not in varying],
            self.values.shape,
            self.marks is not None and self.marks.tobytes(),
            longest,
            self.texts is None,
            self.legend and (self.limit, bool(np.isnan(self.values).any())),
        )

    @property
    def gamma(self) -> float:
        """Shares of many keys are all small, so long maps give small values more of the shade."""
        are_shares = self.scale == "unit" and self.shades is None
        return 0.4 if are_shares and self.values.shape[1] > _LONG else 1.0

    @property
    def limit(self) -> float:
        if self.scale == "unit":
            return 1.0
        largest = self.most or np.abs(self.values[np.isfinite(self.values)]).max(initial=0)
        return float(largest) or 1.0

    def describe(self, row: int, column: int) -> str:
        """What hovering over a cell says."""
        rows, columns = self.values.shape
        if 0 <= row < len(self.chips) and column >= columns:
            return chip.tip if (chip := self.chips[row]) else ""
        if not (0 <= row < rows and 0 <= column < columns):
            return ""

        amount = self.amount(row, column)
        amount = amount if amount in (self.missing, self.empty) else f"{self.quantity} {amount}"
        if self.texts is not None and self.wrapped:
            token = self.texts[row][column]
            return f"{token}, at position {row * columns + column}\n{amount}" if token else ""
        if self.texts is not None and not self.quantity:
            amount = self.texts[row][column].replace("\n", ", ")
        place = f"{self.row_name(row)}, {self.column_name(column)}"
        return "\n".join(filter(None, [self.title or self.tag.replace("\n", ": "), place, amount]))

    def amount(self, row: int, column: int) -> str:
        value = float(self.values[row, column])
        figure = f"{value:.1%}" if self.share else f"{value:.3f}"
        if math.isfinite(value):
            return figure
        return (self.empty if math.isinf(value) else "") or self.missing

    def row_name(self, row: int) -> str:
        return _named(self.row_title, self.rows, row)

    def column_name(self, column: int) -> str:
        return _named(self.column_title, self.columns, column)


def _named(title: str, labels: Sequence[str], position: int) -> str:
    return f"{title.strip('…')} {labels[position] if labels else position}".strip()


def usual_size(values: NDArray[np.floating]) -> float:
    """For the deepest shade. A large model has a few numbers a hundred times the others' size."""
    sizes = abs(values[np.isfinite(values)])
    return float(np.quantile(sizes[:: 1 + len(sizes) // 5000 * 2], 0.97)) if len(sizes) else 0.0


def written(values: NDArray[np.floating]) -> list[list[str]]:
    return [[number(value) if np.isfinite(value) else "" for value in row] for row in values]


def written_shares(values: NDArray[np.floating], least: float) -> list[list[str]]:
    """As percentages. Those nearer to zero than `least` would only be clutter."""
    return [
        [f"{x:.0%}".replace("-", "−") if least <= abs(x) < np.inf else "" for x in row]
        for row in values.tolist()
    ]


def two_lines(label: str) -> tuple[str, str]:
    """A token with fields, such as c=4, as its key above the rest; a unit's label, likewise."""
    first, space, last = label.rpartition(SPACE)
    if first and space and last:
        return first, last
    match = re.fullmatch(r"(\w{1,2})(?:=(\w{1,2})(?:\?.*)?|(\?))", label)
    return (match[1], match[2] or match[3]) if match else (label, "")


def _rgb(name: str) -> NDArray[np.float32]:
    return np.array(theme.colour(name)[:3], dtype=np.float32)


@lru_cache(maxsize=32)
def _shades(colour: str, look: theme.Theme) -> NDArray[np.uint8]:
    """511 shades from −1 to 1; a clear one, through which the hatching shows; and the card's."""
    ramp = np.linspace(-1, 1, 511, dtype=np.float32)[:, None]
    ends = np.where(ramp < 0, _rgb("negative"), _rgb(colour))
    table = np.full((513, 4), 255, dtype=np.uint8)
    table[:511, :3] = _rgb("inset") + abs(ramp) * (ends - _rgb("inset"))
    table[511], table[512, :3] = 0, _rgb("card")
    return table


def colours(picture: Picture, stride: int = 1) -> NDArray[np.uint8]:
    """(rows, columns, 4) as RGBA. With a `stride`, each block shows its largest value."""
    values = picture.values
    if picture.shades is not None:
        values = np.where(np.isfinite(values), picture.shades, values)
    if stride > 1:
        starts = [np.arange(0, size, stride) for size in values.shape]
        values = np.fmax.reduceat(np.fmax.reduceat(values, starts[0], 0), starts[1], 1)
    known = np.isfinite(values)
    levels = (np.where(known, values, 0) / picture.limit).clip(-1, 1)
    levels = levels if picture.gamma == 1 else levels.clip(0) ** picture.gamma
    table = _shades(picture.colour, theme.now())
    shades = np.where(known, np.rint(255 * levels + 255), 511 + np.isinf(values))
    rgba: NDArray[np.uint8] = table[shades.astype(np.intp)]
    return rgba


def label_spacing(least: float) -> int:
    """The smallest round number of rows or columns between labels, from `least` upwards."""
    return next(n for n in (1, 2, 5, 10, 20, 50, 100, 200, 500, 10**6) if n >= least)
