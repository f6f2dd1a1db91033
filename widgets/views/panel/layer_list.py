"""A model's layers as cards that can be edited, dragged into order, added, copied and removed."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QWidget

from explorer.plugins.own_spec import OwnSpec
from explorer.session import model_commands, own_code
from explorer.session.session import Session
from explorer.spec.fields import settings_of
from explorer.spec.layers import LAYERS, LayerSpec
from explorer.spec.model import Model
from explorer.spec.problems import Where
from explorer.spec.shape import Shape
from explorer.spec.size import Part
from widgets.kit import theme
from widgets.kit.controls import Button, ElidedLabel, Label, MenuButton
from widgets.kit.guard import guarded
from widgets.kit.layouts import Box, clear_layout, column, row
from widgets.kit.menus import add_menu_item
from widgets.kit.plain_text import set_tooltip
from widgets.views.duplicate_menu import fill_duplicate_menu
from widgets.views.edit_button import EditButton
from widgets.views.panel.form import Form, ProblemLabel
from widgets.views.panel.lock_button import LockButton


class SizeLabel(ElidedLabel):
    def __init__(self) -> None:
        super().__init__("", "small")

    def show_part(self, part: Part | None) -> None:
        if part:
            count, (length, width) = part.cost.parameters, part.output
            self.setText(f"{count:,} parameters · {length}×{width}")
            tip = f"{count:,} parameters. Its output is {length} positions × {width} numbers."
            set_tooltip(self, tip)
            self.setStatusTip(tip)
        else:
            self.setText("")


class _Grip(Button):
    dragged = Signal(int)  # the mouse's height on the screen
    dropped = Signal(int)
    nudged = Signal(int)

    def __init__(self) -> None:
        super().__init__(icon="drag", tip="Drag into order, or use the up and down keys")
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.dragged.emit(round(event.globalPosition().y()))

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.dropped.emit(round(event.globalPosition().y()))

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.nudged.emit(-1 if event.key() == Qt.Key.Key_Up else 1)
        else:
            super().keyPressEvent(event)


class LayerCard(Box):
    """A layer that comes with the model's start is `inherited`, and can only be locked."""

    def __init__(
        self, session: Session, where: Where, layer: LayerSpec, *, inherited: bool
    ) -> None:
        super().__init__(role="inset")
        self.spec = type(layer)  # another one, once a plug-in has been saved
        self.grip, self.sizes = _Grip(), SizeLabel()
        model, name = int(where[1]), f"{where[2]}.{where[3]}"
        self.lock = LockButton(session, model, name)
        remove = partial(model_commands.remove_layer, session, model, name)
        self.remove = Button("", remove, icon="close", tip=f"Remove this {layer.title} layer")
        offer = partial(fill_duplicate_menu, session, model, name)
        tip = "Duplicate this layer, or its block"
        self.duplicate = MenuButton("", offer, icon="content-duplicate", tip=tip)
        self.title = ElidedLabel(layer.title, "strong")
        self.title.setStatusTip(type(layer).__doc__ or "")
        self.form = Form(session, where, [] if inherited else settings_of(type(layer)))
        if where[-2] == "decoder":
            self.form.omitted = {"causal", "bidirectional"}  # a decoder is always causal
        self.form.footer.insertWidget(0, self.sizes)
        heading = row(self.grip, (self.title, 1), self.lock, self.duplicate, self.remove, spacing=0)
        layout = column(heading, self.form, ProblemLabel(where), spacing=0)
        layout.setContentsMargins(3, 3, 3, 4)
        if isinstance(layer, OwnSpec):
            layout.insertWidget(1, about := Label(type(layer).__doc__ or "", "small", wrap=True))
            about.setContentsMargins(6, 0, 3, 2)
            heading.insertWidget(2, EditButton(session, layer, icon=True))
        self.form.setContentsMargins(6, 0, 3, 0)
        self.setLayout(layout)
        if inherited:
            self.grip.hide()
            self.remove.hide()
            heading.setContentsMargins(6, 0, 3, 0)


class LayerList(QWidget):
    """`where` ends in "layers" or "decoder"."""

    def __init__(self, session: Session, where: Where) -> None:
        super().__init__()
        self.session, self.where = session, where
        self.cards: list[LayerCard] = []
        self._cards = column(spacing=6)
        self._gap: int | None = None  # where a dragged card would land
        self._refocus: int | None = None
        self._inherited = False
        is_decoder = where[-1] == "decoder"
        self.add = MenuButton("+ Add decoder layer" if is_decoder else "+ Add layer", self._offer)
        self.add.setStatusTip(
            "A decoder writes the answers one by one." if is_decoder else "Add a layer at the end."
        )
        layout = column(self._cards, ProblemLabel(where), self.add, spacing=6)
        layout.setContentsMargins(0, 3, 0, 0)
        self.setLayout(layout)

    def show_layers(
        self, model: Model, shape: Shape | None, parts: dict[str, Part], *, inherited: bool
    ) -> None:
        layers = getattr(model, str(self.where[-1]))
        are_other_kinds = [type(layer) for layer in layers] != [card.spec for card in self.cards]
        if are_other_kinds or inherited != self._inherited:
            self._inherited = inherited
            self.add.setVisible(not inherited)
            clear_layout(self._cards)
            self.cards = [
                LayerCard(self.session, (*self.where, index), layer, inherited=inherited)
                for index, layer in enumerate(layers)
            ]
            for card in self.cards:
                card.grip.dragged.connect(self._drag)
                card.grip.dropped.connect(self._drop)
                card.grip.nudged.connect(self._nudge)
                self._cards.addWidget(card)
                card.show()
        for index, (card, layer) in enumerate(zip(self.cards, layers, strict=True)):
            card.form.show_spec(layer)
            card.lock.show_model(model, shape)
            card.title.setText(model.label(self._name(index)))
            card.sizes.show_part(parts.get(self._name(index)))
            if index == self._refocus:
                card.grip.setFocus()
        self._refocus = None

    def _name(self, index: int) -> str:
        return f"{self.where[-1]}.{index}"

    def _offer(self, menu: QMenu) -> None:
        model, end = int(self.where[1]), self._name(len(self.cards))
        for kind, spec in LAYERS.items():
            if spec.reads_encoder and self.session.task.shape.grid:  # a picture needs no decoder
                continue
            add = partial(model_commands.add_layer, self.session, model, kind, end)
            add_menu_item(menu, spec.title, add, tip=spec.__doc__ or "")
        menu.addSeparator()
        write = partial(own_code.write_layer, self.session, model, end)
        add_menu_item(menu, own_code.YOUR_OWN, write, tip=own_code.ABOUT_A_LAYER)

    def _gap_at(self, y: int) -> int:
        return sum(card.mapToGlobal(card.rect().center()).y() < y for card in self.cards)

    def _source(self) -> int:
        return next(i for i, card in enumerate(self.cards) if card.grip is self.sender())

    def _drag(self, y: int) -> None:
        self._gap = self._gap_at(y)
        self.update()

    def _drop(self, y: int) -> None:
        source, gap, self._gap = self._source(), self._gap_at(y), None
        self.update()
        self._move(source, gap - (gap > source))

    def _nudge(self, by: int) -> None:
        source = self._source()
        self._refocus = min(max(0, source + by), len(self.cards) - 1)
        self._move(source, self._refocus)

    def _move(self, source: int, index: int) -> None:
        model_commands.move_layer(
            self.session, int(self.where[1]), self._name(source), self._name(index)
        )

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if self._gap is not None and self.cards:
            above = self.cards[self._gap - 1].geometry().bottom() + 2 if self._gap else 0
            with QPainter(self) as painter:
                painter.fillRect(0, above, self.width(), 3, theme.colour("weight"))
