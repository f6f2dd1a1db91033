"""The tokens' names above the columns of a map in the close-up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing
from explorer.drawing.picture import two_lines
from explorer.drawing.text import LINE, widest

_GAP = 3  # between two names, and between a name and the map


@dataclass(frozen=True)
class ColumnLabels:
    names: Sequence[str]
    size: int
    height: float
    form: Literal["flat", "stacked", "turned", "one"]

    def draw(self, drawing: Drawing, cells: Rect, marked: int | None) -> None:
        """Where only one has room, it is the `marked` one."""
        pitch, foot = cells.width / len(self.names), cells.top - _GAP
        for column, name in enumerate(self.names):
            x, ink = cells.left + (column + 0.5) * pitch, HIGHLIGHT if column == marked else "text"
            if self.form == "turned":
                drawing.text((x, foot), name, self.size, ink, most=self.height, turned=True)
            elif self.form != "one" or column == marked:
                lines = filter(None, two_lines(name)[::-1]) if self.form == "stacked" else [name]
                for number, line in enumerate(lines):
                    at = x, foot - (number + 0.5) * LINE * self.size
                    drawing.text(at, line, self.size, ink, "centre", most=cells.width / 2)
        drawing.abridged |= self.form == "one"


def fit_labels(names: Sequence[str], width: float, sizes: range, tallest: float) -> ColumnLabels:
    """In the largest of the `sizes` at which they stand side by side; else stacked or turned."""
    least = sizes[-1]
    if not names:
        return ColumnLabels(names, least, 0, "flat")
    pitch = width / len(names)
    for size in sizes:
        if widest(names, size) + _GAP <= pitch:
            return ColumnLabels(names, size, LINE * size, "flat")
    if widest((line for name in names for line in two_lines(name)), least) + _GAP <= pitch:
        return ColumnLabels(names, least, 2 * LINE * least, "stacked")
    if pitch >= LINE * least:
        return ColumnLabels(names, least, min(tallest, widest(names, least) + 1), "turned")
    return ColumnLabels(names, least, LINE * least, "one")
