"""The parts of the diagram that say their name and value on hover, or act on a click."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from explorer.drawing.geometry import Point, Rect
from explorer.drawing.patch_picture import PatchPicture, pixel_at
from explorer.drawing.picture import Picture
from explorer.drawing.plot import short

# A page of Inside; or what to do with a layer or its heads; or the Gradients view.
Action = Literal[
    "", "maths", "mixing", "lens", "embeddings", "positions",
    "select", "settings", "duplicate", "remove", "heads", "gradients",
]  # fmt: skip


@dataclass(frozen=True, eq=False)
class Target:
    box: Rect
    part: str = ""  # of the model, such as "layers.0"
    action: Action = ""
    tip: str = ""
    picture: Picture | None = None  # whose cells fill the box
    head: int | None = None
    rows: range | None = None  # the part's positions, from top to bottom, if a click picks one
    patches: PatchPicture | None = None  # which fills the box. A click picks one of its tokens.
    is_input: bool = False  # whether its rows are those that the part reads, which may be more

    @property
    def has_map(self) -> bool:
        """Whether what it says depends on the point."""
        return bool(self.picture or self.patches)

    def row_at(self, point: Point) -> int | None:
        if self.patches and self.patches.grid:
            return self.patches.grid.position_at(*pixel_at(self.patches, self.box, point))
        if not self.rows:
            return None
        return self.rows[_index(point[1], self.box.top, self.box.height, len(self.rows))]

    def describe(self, point: Point) -> str:
        if self.patches:
            return f"{self.patches.describe(self.row_at(point) or 0)}\n{self.tip}"
        if not (picture := self.picture):
            return self.tip
        box, (rows, columns) = self.box, picture.values.shape
        row = _index(point[1], box.top, box.height, rows)
        column = _index(point[0], box.left, box.width, columns)
        place = f"number {row + 1}"
        if picture.rows:
            place = f"{picture.rows[row]} (position {self.rows[row] if self.rows else row})"
        if picture.columns:
            place += f", reading {picture.columns[column]} (position {column})"
        elif columns > 1:
            place += f", number {column + 1}"
        value = float(picture.values[row, column])
        amount = short(float(f"{value:.3g}")).replace("-", "−") if np.isfinite(value) else "masked"
        return "\n".join(filter(None, [picture.title, f"{place}: {amount}", self.tip]))


def _index(at: float, start: float, extent: float, count: int) -> int:
    return min(max(0, int((at - start) / extent * count)), count - 1)
