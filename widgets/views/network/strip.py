"""Every model's chain of layers, side by side. A click chooses the one that is drawn."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRectF, QSize, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from explorer.figures.layers import JOIN, chains
from explorer.spec.model import Model
from widgets.kit import theme
from widgets.kit.controls import Button
from widgets.kit.guard import guarded
from widgets.kit.layouts import clear_layout, row
from widgets.kit.markers import draw_marker
from widgets.kit.plain_text import set_tooltip
from widgets.views.network.strokes import LEFT, Strokes


class ModelChain(Button):
    def __init__(self, model: Model, chosen: Callable[[], object]) -> None:
        super().__init__("", chosen)
        self.model = model
        self.setCheckable(True)
        self.setAccessibleName(model.name)
        set_tooltip(self, f"{model.name}: {', '.join(chains(model)[0])}")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(100, theme.px(36))

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(scale := theme.now().scale, scale)
            strokes = Strokes(painter)
            box = QRectF(1, 1, self.width() / scale - 2, self.height() / scale - 2)
            edge = "weight" if self.hasFocus() else "text" if self.isChecked() else "border"
            strokes.frame(
                box, theme.colour("card"), theme.colour(edge), 8, 1 + 0.4 * self.isChecked()
            )
            self._paint_contents(strokes, box.adjusted(8, 1, -6, -1))

    def _paint_contents(self, strokes: Strokes, box: QRectF) -> None:
        def length(chain: list[str]) -> float:
            return sum(strokes.width_of(name, 10) + 12 for name in chain)

        model, options = self.model, chains(self.model)
        beside = box.width() - strokes.width_of(model.name, 12, bold=True) - 24
        name, line = QRectF(box), QRectF(box)
        chain = next((each for each in options[:2] if length(each) <= beside), None)
        if chain:
            line.setLeft(box.right() - length(chain))
        else:
            chain = next((each for each in options if length(each) <= box.width()), options[-1])
            name.setBottom(box.center().y())
            line.setTop(box.center().y())
        draw_marker(strokes.painter, QPointF(box.left() + 5, name.center().y()), model.colour, 4)
        strokes.text(name.adjusted(15, 0, 0, 0), model.name, 12, "text", LEFT, bold=True)
        x, y, half = line.left(), line.center().y(), min(9, line.height() / 2 - 1.5)
        for each in chain:
            chip = QRectF(x + 2, y - half, strokes.width_of(each, 10) + 8, 2 * half)
            if each != JOIN:
                for start in (x, chip.right()):
                    strokes.line([(start, y), (start + 2, y)], theme.colour(model.colour), 1.2)
                strokes.frame(
                    chip, theme.colour(model.colour, 0.16), theme.colour(model.colour, 0.7), 4
                )
            strokes.text(chip, each, 10, "text")
            x = chip.right() + 2


class ModelStrip(QWidget):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.cards: list[ModelChain] = []
        self._row = row(spacing=6)
        self.setLayout(self._row)

    def show_models(self, models: list[Model], chosen: str) -> None:
        if models != [card.model for card in self.cards]:
            clear_layout(self._row)
            self.cards = [
                ModelChain(model, partial(self.chosen.emit, model.name)) for model in models
            ]
            for card in self.cards:
                self._row.addWidget(card, 1)
        for card in self.cards:
            card.setChecked(card.model.name == chosen)
