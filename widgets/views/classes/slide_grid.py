"""A class's slides as rows of thumbnails."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QHideEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.lessons.class_slides import (
    LessonTitle,
    Missing,
    Piece,
    is_of,
    minutes_of,
    title_of,
)
from explorer.lessons.glossary import plain
from explorer.session.session import Session
from explorer.spec.shortening import shortened
from widgets.kit.guard import guarded
from widgets.kit.painting import paint
from widgets.kit.plain_text import plain_tooltip
from widgets.views.classes.thumbnails import ASPECT, Thumbnails, paint_scaled

_LEAST_WIDTH, _GAP, _CAPTION = 160, 6, 22
_PIXELS = 320
_LEAST_COLUMNS = 4
_HELD_BACK = "After the prediction"
_Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True)
class _Tile:
    piece: Piece
    number: str
    minutes: str  # of a lesson, on its title
    is_held_back: bool


class SlideGrid(QListWidget):
    def __init__(self, session: Session, *, fills: bool = False) -> None:
        """One that `fills` its room makes the thumbnails larger, as long as all of them show."""
        super().__init__()
        self._fills = fills
        self.tiles: list[_Tile] = []
        self.thumbnails = Thumbnails(self, session, 2 * _PIXELS if fills else _PIXELS)
        self.thumbnails.changed.connect(self.viewport().update)
        self.setAccessibleName("The slides")
        self.setItemDelegate(_TilePainter(self))
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(20)

    def show_pieces(self, pieces: Sequence[Piece], held_back: Collection[int] = ()) -> None:
        """Those that are `held_back` show neither their picture nor their title."""
        self.tiles, number = [], 0
        for row, piece in enumerate(pieces):
            number += not isinstance(piece, Missing)
            label = "" if isinstance(piece, Missing) else str(number)
            self.tiles.append(_Tile(piece, label, _minutes(pieces, piece), row in held_back))
        while self.count() > len(pieces):
            self.takeItem(self.count() - 1)
        while self.count() < len(pieces):
            self.addItem(QListWidgetItem())
        for row, tile in enumerate(self.tiles):
            item = self.item(row)
            title = _HELD_BACK if tile.is_held_back else plain(title_of(tile.piece))
            item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{tile.number} {title}".strip())
            item.setToolTip(plain_tooltip(title))
        self.setGridSize(self.tile_size)
        self.thumbnails.stop()
        self.viewport().update()

    def px(self, size: float) -> int:
        """A length in proportion to its own type, which may not be that of the hall."""
        return round(size * self.font().pixelSize() / 13)

    @property
    def tile_size(self) -> QSize:
        room = self.viewport().size() - QSize(2, 2)

        def size_in(columns: int) -> QSize:
            width = room.width() // columns
            return QSize(width, round((width - 2 * _GAP) / ASPECT) + 2 * _GAP + self.px(_CAPTION))

        most = max(1, room.width() // self.px(_LEAST_WIDTH))
        for columns in range(_LEAST_COLUMNS, most) if self._fills else ():
            if math.ceil(len(self.tiles) / columns) * size_in(columns).height() <= room.height():
                return size_in(columns)
        return size_in(most)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setGridSize(self.tile_size)
        super().resizeEvent(event)

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        self.thumbnails.stop()


def _minutes(pieces: Sequence[Piece], title: Piece) -> str:
    if not isinstance(title, LessonTitle):
        return ""
    return f"{minutes_of(piece for piece in pieces if is_of(piece, title.entry.path)):.0f} min"


class _TilePainter(QStyledItemDelegate):
    def __init__(self, grid: SlideGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    @guarded
    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return self._grid.tile_size

    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        tile, px = self._grid.tiles[index.row()], self._grid.px
        inner = option.rect.adjusted(_GAP, _GAP, -_GAP, -_GAP)
        cell = Rect(inner.x(), inner.y(), inner.width(), inner.height())
        box, drawing = cell._replace(height=cell.width / ASPECT), Drawing()
        if isinstance(tile.piece, Missing):
            drawing.rectangle(box, "bad_fill")
            with drawing.clipped(box):
                words = shortened(tile.piece.problem, 110)
                drawing.paragraph(box.adjusted(6, 0, -6, 0), words, px(11), "bad")
        elif tile.is_held_back:
            drawing.rectangle(box, "inset")
            drawing.paragraph(box.adjusted(6, 0, -6, 0), _HELD_BACK, px(12))
        elif pixmap := self._grid.thumbnails.of(tile.piece):
            paint_scaled(painter, pixmap, QRectF(*box))
        else:
            drawing.rectangle(box, "inset")
        is_chosen = bool(option.state & QStyle.StateFlag.State_Selected)
        has_focus = bool(option.state & QStyle.StateFlag.State_HasFocus)
        edge = "weight" if is_chosen else "muted" if has_focus else "border"
        drawing.rectangle(box, None, edge, 3, 3 if is_chosen else 1)
        caption = cell._replace(top=box.bottom + 2, height=px(_CAPTION))
        _draw_caption(drawing, tile, caption, px(11.5))
        paint(painter, drawing.marks)


def _draw_caption(drawing: Drawing, tile: _Tile, box: Rect, size: int) -> None:
    y = box.centre_y
    left = drawing.text((box.left, y), tile.number, size, bold=True).right + 5
    right = drawing.text((box.right, y), tile.minutes, size, "muted", "right").left - 4
    title = "Left out" if isinstance(tile.piece, Missing) else plain(title_of(tile.piece))
    is_lesson = isinstance(tile.piece, LessonTitle)
    if not tile.is_held_back:
        ink = "text" if is_lesson else "muted"
        drawing.text((left, y), title, size, ink, bold=is_lesson, most=right - left, shrink=False)
