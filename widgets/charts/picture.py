"""Where a heat map's parts go."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFont, QFontMetricsF

from explorer.drawing.picture import Picture, two_lines
from widgets.kit import theme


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
