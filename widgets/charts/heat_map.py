"""The heat map widget: one picture or a grid of them, with hover, clicks and arrow keys."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from explorer.drawing.picture import Picture
from widgets.charts.picture import Geometry, lay_out
from widgets.charts.picture_paint import paint_surround, paint_values
from widgets.charts.vectors import blank_layer, drawing_vectors
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.plain_text import plain_tooltip

_ARROWS = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
}


def _around(at: Geometry) -> QRect:
    return at.tile.united(at.cells).toAlignedRect().adjusted(-2, -2, 2, 2)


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
        self._geometries: list[Geometry] | None = None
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
            self._surround, self._geometries, self._overlay = surround, None, None
        if self._mouse is not None and self.underMouse() and QToolTip.isVisible():
            self._hover(self._mouse)
        self.update()

    def show_message(self, message: str) -> None:
        self.message = message
        self.show_pictures(())

    def geometries(self) -> list[Geometry]:
        if self._geometries is None:
            tiles = self._tiles() if self.pictures else []
            self._geometries = [lay_out(*pair) for pair in zip(self.pictures, tiles, strict=True)]
        return self._geometries

    def _tiles(self) -> list[QRectF]:
        count, first = len(self.pictures), self.pictures[0]
        gap = theme.px(14 if first.labelled else 8 if count <= 12 else 3)
        width, height = self.width() + gap - 2, self.height() + gap - 1
        if self._shares:
            edges = [width * sum(self._shares[:i]) / sum(self._shares) for i in range(count + 1)]
            return [
                QRectF(1 + edges[i], 1, edges[i + 1] - edges[i] - gap, height - gap)
                for i in range(count)
            ]
        words = theme.px(16) * (bool(first.title) + len(first.caption.splitlines())) + gap
        aspect = first.values.shape[1] / first.values.shape[0]

        def size(per_row: int) -> float:
            return min(
                (width / per_row - gap) / aspect, height / math.ceil(count / per_row) - words
            )

        tidy = (n for n in range(count, 0, -1) if not (n % self.group and self.group % n))
        per_row = self._per_row or max(tidy, key=size)
        across, down = width / per_row, height / math.ceil(count / per_row)
        if not first.labelled:  # thumbnails stay together
            across = min(
                across,
                max(
                    size(per_row) * aspect + gap,
                    theme.px(130 if first.caption else 64) * bool(first.title),
                ),
            )
            down = min(down, size(per_row) + words)
        return [
            QRectF(1 + across * (i % per_row), 1 + down * (i // per_row), across - gap, down - gap)
            for i in range(count)
        ]

    def describe(self, index: int, row: int, column: int) -> str:
        return self.pictures[index].describe(row, column)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._geometries = self._overlay = None

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self.pictures:
                painter.setPen(theme.colour("muted"))
                painter.setFont(theme.font(13))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                margin = max(4, (self.width() - theme.px(460)) // 2)
                painter.drawText(self.rect().adjusted(margin, 0, -margin, 0), flags, self.message)
                return
            placed = list(zip(self.pictures, self.geometries(), strict=True))
            for picture, at in placed:
                if drawing_vectors() or event.region().intersects(_around(at)):
                    paint_values(painter, picture, at)
            self._paint_surrounds(painter, placed)
            under, row, column = self._under
            for picture, at in placed[under : under + 1] if not drawing_vectors() else ():
                if 0 <= row < at.shape[0] and 0 <= column < at.shape[1]:
                    painter.setPen(QPen(theme.colour("value"), 1.5))
                    painter.drawRect(at.rect(row, column) if picture.labelled else at.cells)

    def _paint_surrounds(self, painter: QPainter, placed: list[tuple[Picture, Geometry]]) -> None:
        if drawing_vectors():
            for picture, at in placed:
                paint_surround(painter, picture, at)
            return
        if self._overlay is None or self._overlay.devicePixelRatio() != self.devicePixelRatioF():
            self._overlay = blank_layer(self)
            with QPainter(self._overlay) as cached:
                for picture, at in placed:
                    paint_surround(cached, picture, at)
        painter.drawPixmap(0, 0, self._overlay)

    def _find(self, point: QPointF) -> tuple[int, int, int]:
        for index, at in enumerate(self.geometries()):
            if at.tile.contains(point):
                return index, *at.at(point)
        return -1, 0, 0

    def _is_on_switch(self, index: int, point: QPointF) -> bool:
        picture = self.pictures[index]
        has_one = picture.switch is not None and not picture.tag
        return has_one and self.geometries()[index].switch.contains(point)

    def _point_at(self, under: tuple[int, int, int]) -> None:
        before, self._under = self._under, under
        for index in {before[0], under[0]} if under != before else ():
            if 0 <= index < len(self.pictures):  # of hundreds, only these are painted again
                self.update(_around(self.geometries()[index]))
        if under[0] != before[0]:
            self.previewed.emit(under[0])

    def _hover(self, point: QPointF) -> None:
        self._mouse, under = point, self._find(point)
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
        index, row, column = self._find(event.position())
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
        if self.pictures and (move := _ARROWS.get(Qt.Key(event.key()))):
            index = min(max(0, index), len(self.pictures) - 1)
            rows, columns = self.pictures[index].values.shape
            if self.pictures[index].labelled:
                row, column = (row + move[0]) % rows, (column + move[1]) % columns
            else:
                index, row, column = (index + sum(move)) % len(self.pictures), 0, 0
            self._hover(self.geometries()[index].rect(row, column).center())
        elif 0 <= index < len(self.pictures) and event.key() in (
            Qt.Key.Key_Return,
            Qt.Key.Key_Enter,
        ):
            self.clicked.emit(index, row, column)
        else:
            event.ignore()
