"""What a heat map is given to draw, and where its parts go."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFont, QFontMetricsF

from explorer.spec.explanation import Scale, number
from widgets.kit import theme

_LONG = 64  # columns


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
    quantity: str = "value"
    missing: str = "masked"
    empty: str = ""  # what infinity stands for, if not the same
    scale: Scale = "unit"
    most: float = 0.0  # the value with the deepest shade, if not the largest one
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
    stretch: bool = False  # cells of any shape,
    tallest: int = 44  # up to this height

    @property
    def surround(self) -> tuple[object, ...]:
        """All but the values and the answers: while this stays, so do layout and labels."""
        varying = ("values", "marks", "chips", "texts")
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
        return 0.4 if self.scale == "unit" and self.values.shape[1] > _LONG else 1.0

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
    """A token with fields, such as c=4, as its key above the rest."""
    match = re.fullmatch(r"(\w{1,2})(?:=(\w{1,2})(?:\?.*)?|(\?))", label)
    return (match[1], match[2] or match[3]) if match else (label, "")


@dataclass(frozen=True)
class Geometry:
    tile: QRectF
    cells: QRectF
    shape: tuple[int, int]
    font: QFont
    heading: Literal["none", "flat", "stacked", "turned", "numbered"]  # how columns are labelled
    left: float  # the room for the rows' labels
    above: float
    chip_width: float

    @property
    def cell(self) -> tuple[float, float]:
        return self.cells.width() / self.shape[1], self.cells.height() / self.shape[0]

    @property
    def switch(self) -> QRectF:
        right = max(self.cells.right(), min(self.tile.right(), self.cells.left() + theme.px(90)))
        return QRectF(right - theme.px(22), self.tile.top(), theme.px(22), theme.px(16))

    def rect(self, row: int, column: int) -> QRectF:
        width, height = self.cell
        return QRectF(
            self.cells.left() + column * width, self.cells.top() + row * height, width, height
        )

    def at(self, point: QPointF) -> tuple[int, int]:
        """The row and column under a point; either may lie outside the picture."""
        width, height = self.cell
        return int((point.y() - self.cells.top()) // height), int(
            (point.x() - self.cells.left()) // width
        )


def lay_out(picture: Picture, tile: QRectF) -> Geometry:
    rows, columns = picture.values.shape
    line = theme.px(16)
    inner = tile.adjusted(0, line * bool(picture.title), 0, 0)
    inner.setBottom(
        inner.bottom() - line * len(picture.caption.splitlines()) - theme.px(20) * picture.legend
    )
    roomy = min(inner.width() / (columns + 4), inner.height() / (rows + 2 * (not picture.wrapped)))
    size = max(9, min(theme.px(14), round(roomy * 0.78), max(theme.px(11), round(roomy * 0.45))))
    font = theme.font(size, scaled=False)
    metrics = QFontMetricsF(font)

    def widest(labels: Sequence[str]) -> float:
        longest = sorted(labels, key=len)[-24:]
        return max(map(metrics.horizontalAdvance, longest), default=0)

    left = chip_width = above = 0.0
    parts: list[str] = []
    heading: Literal["none", "flat", "stacked", "turned", "numbered"] = "none"
    if chips := [chip.text for chip in picture.chips if chip]:
        chip_width = min(widest(["0" * max(map(len, chips))]), inner.width() / 4) + size + 13
    if picture.labelled:
        label_width = widest([*picture.rows, f"#{rows}" * (rows > 24)]) + 5 if picture.rows else 0
        left = min(label_width, inner.width() / 3) + (theme.px(14) if picture.row_title else 0)
        width = (inner.width() - left - chip_width) / columns
        parts = [part for name in picture.columns for part in two_lines(name)]
        if not picture.columns:
            pass
        elif widest(picture.columns) <= width - (1 if max(map(len, picture.columns)) == 1 else 5):
            heading, above = "flat", metrics.height() + 2
        elif widest(parts) <= width + (1 if max(map(len, parts)) == 1 else -2):
            heading, above = "stacked", 2 * metrics.height() - 1
        elif width >= 0.8 * size:
            heading, above = "turned", min(widest(picture.columns) + 5, inner.height() / 3)
        else:
            heading, above = "numbered", metrics.height() + 2
        above += theme.px(14) if picture.column_title else 0
    room = inner.adjusted(left, above, -chip_width, -1)
    width, height = max(1, room.width()) / columns, max(1, room.height()) / rows
    if picture.stretch:
        height = min(height, theme.px(picture.tallest))
    else:
        tallest = max(2 * width, theme.px(26)) if picture.labelled else width
        height = min(height, tallest, theme.px(76))
        width = min(
            width, max(1.9 * height, size * 1.6) if picture.labelled else height, theme.px(76)
        )
        if heading in ("flat", "stacked"):
            labels = picture.columns if heading == "flat" else parts
            width = max(width, min(room.width() / columns, widest(labels) + 5))
    spare = (room.width() - width * columns) / 2 if picture.labelled else 0
    cells = QRectF(round(room.left() + spare), round(room.top()), width * columns, height * rows)
    return Geometry(tile, cells, (rows, columns), font, heading, left, above, chip_width)
