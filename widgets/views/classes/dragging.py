"""The grid in which a class is composed: slides are dragged into it, and about in it."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QDrag,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QListWidget, QWidget

from explorer.lessons.class_slides import Piece
from explorer.session.session import Session
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.views.classes.slide_grid import SlideGrid

_FORMAT = "application/x-attention-explorer-slides"
_EMPTY = "Drag lessons here, or double-click them in the list. Drop pictures and PDFs here too."
_SCROLLING_EDGE = 36
_Key = Qt.Key


class DraggedSlides(QMimeData):
    """New `pieces` for the class, or `rows` that it already has."""

    def __init__(self, pieces: Sequence[Piece] = (), rows: Sequence[int] = ()) -> None:
        super().__init__()
        self.pieces, self.rows = pieces, rows
        self.setData(_FORMAT, b"")


def drag(source: QWidget, slides: DraggedSlides, look: QRect) -> None:
    """`look` is the part of the source that follows the mouse."""
    dragged = QDrag(source)
    dragged.setMimeData(slides)
    dragged.setPixmap(source.grab(look))
    dragged.exec(Qt.DropAction.CopyAction)


class ComposingGrid(SlideGrid):
    pieces_dropped = Signal(int, object)  # before which row
    files_dropped = Signal(int, object)
    moved = Signal(object, int)  # rows, and before which row
    nudged = Signal(int)  # the selected ones, by one place: -1 or 1
    removed = Signal()  # the selected ones

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.setDragDropMode(QListWidget.DragDropMode.DragDrop)
        self._bar: QRect | None = None  # where the slides would land

    @property
    def rows(self) -> list[int]:
        return sorted(index.row() for index in self.selectedIndexes())

    def select(self, rows: Sequence[int]) -> None:
        self.clearSelection()
        if rows:
            self.setCurrentRow(rows[-1])
        for row in rows:
            self.item(row).setSelected(True)

    def _landing(self, at: QPoint) -> tuple[int, QRect]:
        """The row before which a drop would land, and the gap there."""
        boxes = [self.visualItemRect(self.item(row)) for row in range(self.count())]
        if not boxes:
            return 0, QRect()
        in_line = [row for row, box in enumerate(boxes) if box.top() <= at.y() <= box.bottom()]
        for row in in_line:
            if at.x() < boxes[row].center().x():
                return row, QRect(boxes[row].left(), boxes[row].top(), 4, boxes[row].height())
        last = in_line[-1] if in_line else len(boxes) - 1
        return last + 1, QRect(boxes[last].right() - 3, boxes[last].top(), 4, boxes[last].height())

    @guarded
    def startDrag(self, actions: Qt.DropAction) -> None:
        look = self.visualItemRect(self.currentItem())
        drag(self.viewport(), DraggedSlides(rows=self.rows), look)

    @guarded
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        held = event.mimeData()
        event.setAccepted(isinstance(held, DraggedSlides) or bool(_files_in(held)))

    @guarded
    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        at, bar = event.position().toPoint(), self.verticalScrollBar()
        if at.y() < _SCROLLING_EDGE:
            bar.setValue(bar.value() - bar.singleStep())
        elif at.y() > self.viewport().height() - _SCROLLING_EDGE:
            bar.setValue(bar.value() + bar.singleStep())
        self._show_bar(self._landing(at)[1])
        event.accept()

    @guarded
    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._show_bar(None)

    @guarded
    def dropEvent(self, event: QDropEvent) -> None:
        self._show_bar(None)
        row, held = self._landing(event.position().toPoint())[0], event.mimeData()
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would delete the user's file
        event.accept()
        if not isinstance(held, DraggedSlides):
            self.files_dropped.emit(row, _files_in(held))
        elif held.rows:
            self.moved.emit(held.rows, row)
        else:
            self.pieces_dropped.emit(row, held.pieces)

    def _show_bar(self, bar: QRect | None) -> None:
        self._bar = bar
        self.viewport().update()

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        rows, key = self.rows, event.key()
        moves = bool(rows and event.modifiers() & Qt.KeyboardModifier.AltModifier)
        if key in (_Key.Key_Delete, _Key.Key_Backspace):
            self.removed.emit()
        elif moves and key in (_Key.Key_Left, _Key.Key_Right):
            self.nudged.emit(1 if key == _Key.Key_Right else -1)
        else:
            super().keyPressEvent(event)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            if self._bar:
                painter.fillRect(self._bar, theme.colour("weight"))
            if not self.count():
                painter.setPen(theme.colour("muted"))
                style = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect(), style, _EMPTY)


def _files_in(held: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in held.urls() if url.isLocalFile()]
