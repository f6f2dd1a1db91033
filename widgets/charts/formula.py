"""A widget with one typeset formula."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QSizePolicy

from explorer.drawing.formula import typeset
from explorer.drawing.marks import Drawing
from widgets.kit import theme
from widgets.kit.painting import Painted


class Formula(Painted):
    def __init__(self, height: int = 50) -> None:
        super().__init__()
        self.latex, self._height = "", height
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(100, theme.px(self._height))

    def show_latex(self, latex: str) -> None:
        if latex != self.latex:
            self.latex = latex
            self.update()

    def draw(self, drawing: Drawing) -> None:
        if self.latex:
            formula = typeset(self.latex)
            fitting = min(self.width() / formula.width, self.height() / formula.height)
            scale = min(theme.now().scale, fitting)
            formula.draw(drawing, (0, (self.height() - scale * formula.height) / 2), scale)
