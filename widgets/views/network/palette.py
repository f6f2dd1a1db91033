"""The kinds of layer, to drag onto the diagram. A click adds one after the chosen layer."""

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QSizePolicy

from explorer.spec.layers import LAYERS
from widgets.kit.controls import STRETCH, Box, Button, Elided, row
from widgets.kit.guard import guarded

_ROOM_FOR_TITLES = 900
_ANYWHERE = "Drag it onto the diagram, or click to add it after the chosen layer."
_INTO_DECODER = "Drag it onto the diagram, or click. A model without a decoder is given one."


class LayerButton(Button):
    picked = Signal(str)
    carried = Signal(str, QPointF)  # the kind, and the mouse on the screen
    dropped = Signal(str, QPointF)

    def __init__(self, kind: str) -> None:
        spec = LAYERS[kind]
        tip = f"{spec.__doc__}\n{_INTO_DECODER if spec.reads_encoder else _ANYWHERE}"
        super().__init__(spec.title, self._pick, "small", tip=tip)
        self.kind, self._start, self._dragging = kind, QPointF(), False
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    def _pick(self) -> None:
        self.picked.emit(self.kind)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._start, self._dragging = event.position(), False
        super().mousePressEvent(event)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            distance = (event.position() - self._start).manhattanLength()
            self._dragging |= distance > QApplication.startDragDistance()
        if self._dragging:
            self.carried.emit(self.kind, event.globalPosition())

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged, self._dragging = self._dragging, False
        if dragged and not self.rect().contains(event.position().toPoint()):
            self.setDown(False)  # so that it is no click
            self.dropped.emit(self.kind, event.globalPosition())
        super().mouseReleaseEvent(event)


class Palette(Box):
    def __init__(self) -> None:
        self.buttons = [LayerButton(kind) for kind in LAYERS]
        layout = row(
            Elided("Drag a layer onto the stream", "muted"), *self.buttons, STRETCH, spacing=4
        )
        layout.setContentsMargins(2, 0, 0, 0)
        super().__init__(layout)
        self.setProperty("control", True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        for button in self.buttons:
            spec = LAYERS[button.kind]
            button.setText(
                spec.short if spec.short and self.width() < _ROOM_FOR_TITLES else spec.title
            )
