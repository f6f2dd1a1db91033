"""A legend that is as high as its entries need."""

from collections.abc import Sequence

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from explorer.drawing.legend import Entry, draw_legend, legend_height
from explorer.drawing.marks import Drawing
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.painting import Painted, rect_of


class Legend(Painted):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.entries: Sequence[Entry] = ()
        self._size = size
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_entries(self, entries: Sequence[Entry]) -> None:
        if entries != self.entries:
            self.entries = entries
            self.update()
        self.setFixedHeight(round(legend_height(entries, theme.px(self._size), self.width())))

    def draw(self, drawing: Drawing) -> None:
        draw_legend(self.entries, theme.px(self._size), drawing, rect_of(self))

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_entries(self.entries)
