"""Where a heat map's cells and labels go, and how large its type is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import Cells
from explorer.drawing.picture import Picture, two_lines
from explorer.drawing.style import Style
from explorer.drawing.text import LINE, widest

ColumnLabels = Literal["none", "flat", "stacked", "turned", "numbered"]

_LEAST_LABEL = 9  # in a view, only what is written in the cells gets smaller
_MOST_MEASURED = 24  # labels; of more, only the longest
_ALL_ZEROS = str.maketrans("123456789", "0" * 9)


def are_counts(labels: Sequence[str]) -> bool:
    """Whether they only number the rows or columns, so that some may be left out."""
    return all(label == str(number) for number, label in enumerate(labels))


def _widest(labels: Sequence[str], size: float, *, bold: bool = False) -> float:
    return widest(sorted(set(labels), key=lambda x: (len(x), x))[-_MOST_MEASURED:], size, bold=bold)


def cell_text_width(picture: Picture) -> float:
    """The widest, in type of size 1. It is the same for other numbers, so the type holds still."""
    lines = {line for row in picture.texts or () for text in row for line in text.splitlines()}
    if lines and picture.share:
        return _widest([*lines, "100%"], 1)
    return _widest([line.translate(_ALL_ZEROS) for line in lines], 1)


@dataclass(frozen=True)
class Margins:
    """The room around a picture's cells, with labels of one size."""

    picture: Picture
    tile: Rect
    size: int
    style: Style

    @property
    def line(self) -> float:
        """The height of a title or of a line of the caption."""
        return 1.45 * self.style.small

    @property
    def axis_name(self) -> float:
        """The room for the name of the rows or of the columns."""
        return 2 * self.style.small - 9 * self.style.unit

    @property
    def gap(self) -> float:
        return 0.38 * self.size

    @property
    def title_gap(self) -> float:
        """Between a title and cells that have no labels above them."""
        return 0.3 * self.style.small if self.style.abridges and not self.picture.columns else 0.0

    @cached_property
    def left(self) -> float:
        picture, left = self.picture, 0.0
        if picture.labelled and picture.rows:
            may_be_numbered = len(picture.rows) > _MOST_MEASURED and not self.style.abridges
            names = [*picture.rows, f"#{len(picture.rows)}"] if may_be_numbered else picture.rows
            most = max(0.3 * self.tile.width, 2.5 * self.size)  # a short name is never cut
            left = min(_widest(names, self.size, bold=True), most) + self.gap + 1
        return left + self.axis_name if picture.labelled and picture.row_title else left

    @cached_property
    def right(self) -> float:
        """For the answers, and for others of the same length."""
        # 0 is the widest digit. So a map does not depend on which digits it was first shown with.
        answers = [re.sub(r"\d", "0", chip.text) for chip in self.picture.chips if chip]
        if not answers:
            return 0.0
        wanted = max(
            _widest(answers, self.size, bold=True), 0.6 * self.size * max(map(len, answers))
        )
        return (
            min(wanted, self.tile.width / 4) + 1.9 * self.size + (6 if self.style.abridges else 2)
        )

    @cached_property
    def room(self) -> float:
        """The width that the cells may take."""
        return max(1.0, self.tile.width - self.left - self.right)

    @cached_property
    def pitch(self) -> float:
        """The width that one cell may take."""
        pitch: float = self.room / self.picture.values.shape[1]
        return pitch if self.picture.stretch else min(pitch, 5.2 * self.style.large)

    def _pitch_for(self, labels: Sequence[str]) -> float:
        """Single characters may stand closer together than words."""
        gap = 1 if max(map(len, labels)) == 1 and not self.style.abridges else 4
        if self.picture.ruled and self.size > self.style.small:  # small ones would rather lie flat
            gap *= 2
        return _widest(labels, self.size) + gap

    @cached_property
    def flat_pitch(self) -> float:
        return self._pitch_for(self.picture.columns) if self.picture.columns else 0.0

    @cached_property
    def least_pitch(self) -> float:
        """At which the columns' labels, and any tokens in the cells, stay apart."""
        picture = self.picture
        if picture.wrapped and picture.texts:
            return widest((text for row in picture.texts for text in row), self.size) + 10
        if are_counts(picture.columns):
            return 0.0
        stacked = self._pitch_for([part for label in picture.columns for part in two_lines(label)])
        return min(stacked, 5.2 * self.style.large) if self.style.abridges else stacked

    @cached_property
    def column_labels(self) -> ColumnLabels:
        columns = self.picture.columns
        if not (columns and self.picture.labelled):
            return "none"
        if self.flat_pitch <= self.pitch or are_counts(columns):
            return "flat"
        if self.least_pitch <= self.pitch or self.style.abridges:
            return "stacked" if any(two_lines(label)[1] for label in columns) else "flat"
        return "turned" if self.pitch >= 0.8 * self.size else "numbered"

    @cached_property
    def labels_height(self) -> float:
        """Of the columns' labels."""
        if self.column_labels == "turned":
            return min(self.flat_pitch + 1, self.tile.height / 3)
        lines = {"none": 0, "stacked": 2}.get(self.column_labels, 1)
        return lines * LINE * self.size + self.gap / 2 + 1 if lines else 0.0

    @cached_property
    def above(self) -> float:
        above = self.labels_height
        if self.picture.title:
            above += self.line + self.title_gap
        if self.picture.column_title and self.picture.labelled:
            above += self.axis_name
        return above

    @cached_property
    def below(self) -> float:
        legend = 20 * self.style.unit if self.picture.legend else 0
        return legend + self.line * len(self.picture.caption.splitlines()) + 1

    def fits(self, above: float, spacing: float = LINE) -> bool:
        """Whether every label can be read, with rows so many sizes of the type apart."""
        picture, is_small = self.picture, self.size <= self.style.small
        height = (self.tile.height - above - self.below) / len(picture.values)
        rows_fit = height >= spacing * self.size or (is_small and are_counts(picture.rows))
        least_turned = (LINE if is_small else 2.5) * self.size  # large ones only if they have air
        turns = self.column_labels == "turned" and self.pitch >= least_turned
        turns &= is_small or not picture.ruled  # smaller labels that lie flat are easier to follow
        return rows_fit and (self.pitch >= self.least_pitch or turns)

    @property
    def leaves_room_for_texts(self) -> bool:
        """Smaller labels may leave room for what is written in the cells."""
        small = self.style.small
        return self.size <= small or cell_text_width(self.picture) * small + 6 <= self.pitch


@dataclass(frozen=True)
class MapLayout:
    """It serves every picture with the same `surround`."""

    margins: Margins
    cells: Rect
    top: float  # of its title and labels

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.margins.picture.values.shape
        return rows, columns

    @cached_property
    def cell_size(self) -> tuple[float, float]:
        return self.cells.width / self.shape[1], self.cells.height / self.shape[0]

    @property
    def switch(self) -> Rect:
        tile, unit = self.margins.tile, self.margins.style.unit
        right = max(self.cells.right, min(tile.right, self.cells.left + 90 * unit))
        return Rect(right - 22 * unit, self.top, 22 * unit, 16 * unit)

    def cell(self, row: int, column: int) -> Rect:
        width, height = self.cell_size
        return Rect(self.cells.left + column * width, self.cells.top + row * height, width, height)

    def index_at(self, point: Point) -> tuple[int, int]:
        return Cells(self.cells, self.margins.picture).index_at(point)


def largest_fitting(placed: Sequence[tuple[Picture, Rect]], style: Style) -> list[Margins] | None:
    """With the largest labels that all the pictures have room for. Large ones want more air."""
    least = max(_LEAST_LABEL, style.least)
    for size in [*range(style.large, least, -max(1, style.large // 12)), least]:
        largeness = max(0, size - style.small) / (style.large - style.small)
        spacing = LINE + 0.55 * largeness
        found = [Margins(picture, tile, size, style) for picture, tile in placed]
        above = max(margins.above for margins in found)
        if all(m.fits(above, spacing) and m.leaves_room_for_texts for m in found):
            return found
    return None


def with_least_type(picture: Picture, tile: Rect, style: Style) -> Margins:
    return Margins(picture, tile, max(_LEAST_LABEL, style.least), style)


def lay_out_map(picture: Picture, tile: Rect, style: Style) -> MapLayout:
    """One picture, at the top of its tile."""
    found = largest_fitting([(picture, tile)], style) if picture.labelled else None
    return side_by_side(found or [with_least_type(picture, tile, style)])[0]


def side_by_side(
    found: Sequence[Margins], *, centred: bool = False, level: bool = False
) -> list[MapLayout]:
    """In tiles of one height. The maps are equally high if `level`, and else their cells are."""
    above, tile = max(margins.above for margins in found), found[0].tile
    room = max(1.0, tile.height - above - max(margins.below for margins in found))
    most_rows = max(len(margins.picture.values) for margins in found)
    height = min(room / most_rows, *map(_tallest_cell, found))
    top = tile.top + (room - height * most_rows) / 2 if centred else tile.top
    layouts = []
    for margins in found:
        rows, columns = margins.picture.values.shape
        width = columns * _cell_width(margins, height)
        left = margins.tile.left + margins.left
        if margins.picture.labelled:
            left += (margins.room - width) / 2
        own_height = height * (most_rows if level else rows)
        own_top = top + above + (height * most_rows - own_height) / 2
        cells = Rect(round(left), round(own_top), width, own_height)
        layouts.append(MapLayout(margins, cells, own_top - above))
    return layouts


def _tallest_cell(margins: Margins) -> float:
    picture, unit = margins.picture, margins.style.unit
    if picture.stretch:
        return picture.tallest * unit
    if not picture.labelled:
        return margins.pitch
    if not picture.columns:
        return 74 * unit
    return min(74 * unit, max(2.1 * margins.pitch, 1.6 * margins.size))


def _cell_width(margins: Margins, height: float) -> float:
    if margins.picture.stretch:
        return margins.pitch
    if not margins.picture.labelled:
        return min(margins.pitch, height)
    wanted = max(2.2 * height, margins.least_pitch, margins.flat_pitch + margins.gap)
    for_texts = cell_text_width(margins.picture) * margins.size + 2 * margins.gap
    return min(margins.pitch, max(wanted, for_texts, 2 * margins.style.small))
