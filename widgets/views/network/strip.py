"""Every model's chain of layers, side by side. A click chooses the one that is drawn."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from explorer.diagram.models import draw_model_card, model_in_words
from explorer.drawing import theme
from explorer.drawing.marks import Drawing
from explorer.spec.model import Model
from explorer.spec.shape import Shape
from widgets.kit.controls import Button
from widgets.kit.guard import guarded
from widgets.kit.layouts import clear_layout, row
from widgets.kit.painting import paint_widget, rect_of
from widgets.kit.plain_text import set_tooltip


class ModelButton(Button):
    def __init__(self, model: Model, shape: Shape, chosen: Callable[[], object]) -> None:
        super().__init__("", chosen)
        self.model, self.shape = model, shape
        self.setCheckable(True)
        self.setAccessibleName(model.name)
        set_tooltip(self, model_in_words(model, shape))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(100, theme.px(36))

    def draw(self, drawing: Drawing) -> None:
        px, box = theme.px, rect_of(self).adjusted(1, 1, -1, -1)
        edge = "weight" if self.hasFocus() else "text" if self.isChecked() else "border"
        width = theme.now().scale * (1.4 if self.isChecked() else 1)
        drawing.rectangle(box, "card", edge, px(8), width)
        draw_model_card(self.model, self.shape, drawing, box.adjusted(px(8), 1, -px(6), -1))

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        paint_widget(self)


class ModelStrip(QWidget):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.cards: list[ModelButton] = []
        self._row = row(spacing=6)
        self.setLayout(self._row)

    def show_models(self, models: list[tuple[Model, Shape]], chosen: str) -> None:
        if models != [(c.model, c.shape) for c in self.cards]:
            clear_layout(self._row)
            self.cards = [
                ModelButton(model, shape, partial(self.chosen.emit, model.name))
                for model, shape in models
            ]
            for card in self.cards:
                self._row.addWidget(card, 1)
        for card in self.cards:
            card.setChecked(card.model.name == chosen)
