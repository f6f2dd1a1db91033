"""The kinds of layer, to drag onto the diagram. A click adds one after the chosen layer."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QMenu, QSizePolicy

from explorer.session.own_code import ABOUT_A_LAYER, YOUR_OWN
from explorer.spec.layers import LAYERS
from widgets.kit.controls import Button, ElidedLabel, MenuButton
from widgets.kit.guard import guarded
from widgets.kit.layouts import Box, clear_layout, row
from widgets.kit.menus import add_menu_item
from widgets.kit.plain_text import escape_ampersands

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
    """Names are shortened to fit, and then the earliest of the user's own go into a menu."""

    picked = Signal(str)
    carried = Signal(str, QPointF)
    dropped = Signal(str, QPointF)
    own_wanted = Signal()

    def __init__(self) -> None:
        self.buttons: list[LayerButton] = []
        self._kinds, self._row = list[type](), row(spacing=4)
        self.hint = ElidedLabel("Drag a layer onto the stream", "muted")
        layout = row(self.hint, self._row, spacing=4)
        layout.setContentsMargins(2, 0, 0, 0)
        super().__init__(layout)
        self.more = MenuButton("More  ▾", self._offer, "small", tip="The layers that have no room")
        self.own = Button(YOUR_OWN, self.own_wanted.emit, "small", tip=ABOUT_A_LAYER)
        layout.addWidget(self.more)
        layout.addWidget(self.own)
        layout.addStretch(1)
        self.setProperty("control", True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.refresh()

    def refresh(self, *, can_decode: bool = True) -> None:
        offered = {kind: x for kind, x in LAYERS.items() if can_decode or not x.reads_encoder}
        if self._kinds != (kinds := list[type](offered.values())):
            clear_layout(self._row)
            self._kinds, self.buttons = kinds, [LayerButton(kind) for kind in offered]
            for button in self.buttons:
                button.picked.connect(self.picked)
                button.carried.connect(self.carried)
                button.dropped.connect(self.dropped)
                self._row.addWidget(button)
            self._fit()

    def _fit(self) -> None:
        def needed(buttons: Sequence[Button]) -> int:
            return sum(each.sizeHint().width() + 4 for each in (*buttons, self.own))

        for short in (False, True):
            for button in self.buttons:
                spec = LAYERS[button.kind]
                button.setText(
                    escape_ampersands(spec.short if short and spec.short else spec.title)
                )
            if needed(self.buttons) + self.hint.sizeHint().width() <= self.width():
                break
        shown = list(self.buttons)
        own = sum(button.kind in LAYERS.built_in for button in shown)
        if needed(shown) > self.width():
            while shown and needed([*shown, self.more]) > self.width():
                del shown[own if len(shown) > own + 1 else -1]
        for button in self.buttons:
            button.setVisible(button in shown)
        self.more.setVisible(shown != self.buttons)
        self.hint.setVisible(needed(self.buttons) + self.hint.sizeHint().width() <= self.width())

    def _offer(self, menu: QMenu) -> None:
        for kind in (button.kind for button in self.buttons if button.isHidden()):
            spec = LAYERS[kind]
            add_menu_item(menu, spec.title, partial(self.picked.emit, kind), tip=spec.__doc__ or "")

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
