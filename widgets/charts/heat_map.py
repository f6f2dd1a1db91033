"""The heat map widget: one picture or a grid of them, with hover, clicks and arrow keys."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from explorer.drawing.heat_map import draw_surround, draw_values
from explorer.drawing.map_grid import tiles_in_grid, tiles_in_row
from explorer.drawing.map_layout import MapLayout, lay_out_map
from explorer.drawing.marks import Drawing
from explorer.drawing.picture import Picture
from explorer.drawing.symbols import draw_switch
from widgets.charts.drawn import draw_message
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.painting import layer_of, paint, point_of, rect_of
from widgets.kit.plain_text import plain_tooltip

ARROWS = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
}


def _around(layout: MapLayout) -> QRect:
    return QRectF(*layout.margins.tile.united(layout.cells).adjusted(-2, -2, 2, 2)).toAlignedRect()


def _has_switch(picture: Picture) -> bool:
    return picture.switch is not None and not picture.tag


class HeatMap(QWidget):
    clicked = Signal(int, int, int)  # picture, row, column
    switched = Signal(int)
    previewed = Signal(int)  # the picture under the mouse, or -1

    def __init__(self, name: str) -> None:
        super().__init__()
        self.pictures: Sequence[Picture] = ()
        self.message = ""  # shown while there are no pictures
        self._per_row = 0
        self.group = 1  # so many pictures belong together, and rows do not run across groups
        self._shares: Sequence[float] = ()
        self._layouts: list[MapLayout] | None = None
        self._surround: object = None
        self._overlay: QPixmap | None = None  # the labels, which outlast many frames
        self._under: tuple[int, int, int] = (-1, 0, 0)
        self._mouse: QPointF | None = None
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def minimumSizeHint(self) -> QSize:
        return QSize(40, 30)

    def show_pictures(
        self, pictures: Sequence[Picture], *, per_row: int = 0, shares: Sequence[float] = ()
    ) -> None:
        """In a grid, with `per_row` chosen to fit if it is 0; or in one row, by `shares` of it."""
        self.pictures, self._per_row, self._shares = pictures, per_row, shares
        surround = [picture.surround for picture in pictures], per_row, shares, theme.now()
        if surround != self._surround:
            self._surround, self._layouts, self._overlay = surround, None, None
        if self._mouse is not None and self.underMouse() and QToolTip.isVisible():
            self._hover(self._mouse)
        self.update()

    def show_message(self, message: str) -> None:
        self.message = message
        self.show_pictures(())

    def layouts(self) -> list[MapLayout]:
        if self._layouts is None:
            pictures, box, style = (
                self.pictures,
                rect_of(self).adjusted(1, 1, -1, 0),
                Drawing().style,
            )
            if not pictures:
                tiles = []
            elif self._shares:
                tiles = tiles_in_row(pictures, box, self._shares)
            else:
                tiles = tiles_in_grid(pictures, box, self._per_row, self.group)
            self._layouts = [
                lay_out_map(*pair, style) for pair in zip(pictures, tiles, strict=True)
            ]
        return self._layouts

    def describe(self, index: int, row: int, column: int) -> str:
        return self.pictures[index].describe(row, column)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._layouts = self._overlay = None

    def draw(self, drawing: Drawing) -> None:
        if not self.pictures:
            draw_message(self.message, drawing, rect_of(self))
        for picture, layout in zip(self.pictures, self.layouts(), strict=True):
            draw_values(drawing, picture, layout)
            draw_surround(drawing, picture, layout)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        values, pointed, region = Drawing(), Drawing(), event.region()
        if not self.pictures:
            self.draw(values)
        under, row, column = self._under
        for index, (picture, layout) in enumerate(zip(self.pictures, self.layouts(), strict=True)):
            if region.intersects(_around(layout)):
                draw_values(values, picture, layout)
            if (
                index == under
                and row in range(layout.shape[0])
                and column in range(layout.shape[1])
            ):
                box = layout.cell(row, column) if picture.labelled else layout.cells
                pointed.rectangle(box, None, "value")
        with QPainter(self) as painter:
            paint(painter, values.marks)
            painter.drawPixmap(0, 0, self._surrounds())
            paint(painter, pointed.marks)

    def _surrounds(self) -> QPixmap:
        if self._overlay is None or self._overlay.devicePixelRatio() != self.devicePixelRatioF():
            drawing = Drawing()
            for picture, layout in zip(self.pictures, self.layouts(), strict=True):
                draw_surround(drawing, picture, layout)
                if _has_switch(picture):
                    draw_switch(
                        drawing, layout.switch.adjusted(1, 2, -1, -3), on=bool(picture.switch)
                    )
            self._overlay = layer_of(self, drawing.marks)
        return self._overlay

    def find_cell(self, point: QPointF) -> tuple[int, int, int]:
        for index, layout in enumerate(self.layouts()):
            if layout.margins.tile.contains(point_of(point)):
                return index, *layout.index_at(point_of(point))
        return -1, 0, 0

    def _is_on_switch(self, index: int, point: QPointF) -> bool:
        switch = self.layouts()[index].switch
        return _has_switch(self.pictures[index]) and switch.contains(point_of(point))

    def _point_at(self, under: tuple[int, int, int]) -> None:
        before, self._under = self._under, under
        for index in {before[0], under[0]} if under != before else ():
            if 0 <= index < len(self.pictures):  # of hundreds, only these are painted again
                self.update(_around(self.layouts()[index]))
        if under[0] != before[0]:
            self.previewed.emit(under[0])

    def _hover(self, point: QPointF) -> None:
        self._mouse, under = point, self.find_cell(point)
        text = self.describe(*under) if under[0] >= 0 else ""
        QToolTip.showText(self.mapToGlobal(point.toPoint()), plain_tooltip(text), self)
        self._point_at(under)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(event.position())

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self._mouse = None
        self._point_at((-1, 0, 0))

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        index, row, column = self.find_cell(event.position())
        if index < 0 or event.button() != Qt.MouseButton.LeftButton:
            event.ignore()
        elif self._is_on_switch(index, event.position()):
            self.switched.emit(index)
        else:
            self.clicked.emit(index, row, column)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Arrows move among the cells, or among thumbnails; Enter clicks."""
        index, row, column = self._under
        if self.pictures and (move := ARROWS.get(Qt.Key(event.key()))):
            index = min(max(0, index), len(self.pictures) - 1)
            rows, columns = self.pictures[index].values.shape
            if self.pictures[index].labelled:
                row, column = (row + move[0]) % rows, (column + move[1]) % columns
            else:
                index, row, column = (index + sum(move)) % len(self.pictures), 0, 0
            self._hover(QPointF(*self.layouts()[index].cell(row, column).centre))
        elif 0 <= index < len(self.pictures) and event.key() in (
            Qt.Key.Key_Return,
            Qt.Key.Key_Enter,
        ):
            self.clicked.emit(index, row, column)
        else:
            event.ignore()
