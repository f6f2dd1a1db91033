"""A small table whose rows are models."""

from collections.abc import Sequence

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QSizePolicy

from explorer.drawing.marks import Drawing
from explorer.drawing.table import LEAST_ROW_HEIGHT, ROW_HEIGHT, TableRow, draw_table
from widgets.kit import theme
from widgets.kit.painting import Painted, rect_of
from widgets.kit.plain_text import set_tooltip


class Grid(Painted):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.heading: Sequence[str] = ()
        self.rows: Sequence[TableRow] = ()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_rows(self, heading: Sequence[str], rows: Sequence[TableRow]) -> None:
        if (heading, rows) != (self.heading, self.rows):
            self.heading, self.rows = heading, rows
            set_tooltip(
                self, "\n".join(", ".join(cells) for cells in [heading, *(r[1] for r in rows)])
            )
            self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, theme.px(ROW_HEIGHT) * (len(self.rows) + 1))

    def minimumSizeHint(self) -> QSize:
        return QSize(100, theme.px(LEAST_ROW_HEIGHT) * (len(self.rows) + 1))

    def draw(self, drawing: Drawing) -> None:
        draw_table(self.heading, self.rows, drawing, rect_of(self))
