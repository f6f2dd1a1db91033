"""A table of weights, in which a cell can be chosen, dragged up and down, or typed over."""

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QToolTip

from widgets.charts.heat_map import ARROWS, HeatMap
from widgets.kit import theme
from widgets.kit.guard import guarded

_PIXELS_PER_TENTH = 2
_STEADY = 4  # pixels that a click may slip without becoming a drag
_BEGINS_A_NUMBER = "0123456789-+.,"


class WeightGrid(HeatMap):
    chosen = Signal(int, int)  # row, column
    dragged = Signal(float)  # by how much the chosen weight has changed since the press
    released = Signal()
    typed = Signal(str)  # the first character of a number; empty to edit the present one
    cleared = Signal()

    def __init__(self) -> None:
        super().__init__("Weights")
        self._pressed_at: QPointF | None = None
        self._is_dragging = False

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        index, row, column = self.find_cell(point)
        if index < 0:
            return None
        rows, columns = self.pictures[index].values.shape
        return (row, column) if row in range(rows) and column in range(columns) else None

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        cell = self._cell_at(event.position())
        if not cell or event.button() != Qt.MouseButton.LeftButton:
            event.ignore()
            return
        if not theme.now().presenting:  # where the arrows must go on turning the slides
            self.setFocus()
        QToolTip.hideText()
        self._pressed_at, self._is_dragging = event.position(), False
        self.chosen.emit(*cell)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            is_on_cell = self._cell_at(event.position()) is not None
            self.setCursor(
                Qt.CursorShape.SizeVerCursor if is_on_cell else Qt.CursorShape.ArrowCursor
            )
            super().mouseMoveEvent(event)
            return
        up = self._pressed_at.y() - event.position().y()
        self._is_dragging |= abs(up) > _STEADY
        if self._is_dragging:
            self.dragged.emit(round(up / _PIXELS_PER_TENTH) / 10)

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = None
        self.released.emit()

    @guarded
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    @guarded
    def event(self, event: QEvent) -> bool:
        """A digit begins a number here, and does not choose a view."""
        is_claimed = event.type() == QEvent.Type.ShortcutOverride and _begins_a_number(event)
        if is_claimed:
            event.accept()
        return is_claimed or super().event(event)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if not self.pictures:
            event.ignore()
        elif move := ARROWS.get(key):
            picture = self.pictures[0]
            rows, columns = picture.values.shape
            if picture.row is None or picture.column is None:
                self.chosen.emit(0, 0)
            else:
                row, column = picture.row + move[0], picture.column + move[1]
                self.chosen.emit(row % rows, column % columns)
        elif _begins_a_number(event):
            self.typed.emit(event.text())
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.typed.emit("")
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.cleared.emit()
        else:
            event.ignore()


def _begins_a_number(event: QEvent) -> bool:
    if not isinstance(event, QKeyEvent) or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
        return False
    return len(event.text()) == 1 and event.text() in _BEGINS_A_NUMBER
