"""A typeset formula whose terms have the colours of their pictures."""

import re
from functools import lru_cache

from PySide6.QtCore import QByteArray, QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QSizePolicy, QWidget

from widgets.kit import theme
from widgets.kit.guard import guarded

SIZE = 20  # of the type


@lru_cache(maxsize=64)
def _typeset(latex: str, colour: str) -> bytes:
    import ziamath

    ziamath.config.svg2 = False  # Qt reads SVG 1.1
    return str(ziamath.Latex(latex, size=SIZE, color=colour).svg()).encode()


def load_typesetter() -> None:
    """Its first formula takes half a second. This touches nothing of Qt."""
    _typeset(r"\mathrm{softmax}\left(\frac{q_i \cdot k_j}{\sqrt{d}}\right) = \sum_j W x_j", "black")


def typeset(latex: str) -> bytes:
    """As SVG. In the LaTeX, <query:q_i> is q_i in the theme's colour for queries."""
    coloured = re.sub(
        r"<(\w+):(.*?)>",
        lambda term: rf"\textcolor{{{theme.colour(term[1]).name()}}}{{{term[2]}}}",
        latex,
    )
    return _typeset(coloured, theme.colour("text").name())


class Formula(QWidget):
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

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.latex:
            return
        renderer = QSvgRenderer(QByteArray(typeset(self.latex)))
        size = renderer.viewBoxF().size()
        size *= min(theme.now().scale, self.width() / size.width(), self.height() / size.height())
        with QPainter(self) as painter:
            renderer.render(
                painter, QRectF(0, (self.height() - size.height()) / 2, size.width(), size.height())
            )
