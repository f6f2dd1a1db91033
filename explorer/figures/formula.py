"""A typeset formula whose terms have the colours of their pictures."""

import re
import threading
from dataclasses import dataclass
from functools import lru_cache
from xml.etree.ElementTree import fromstring

from explorer.drawing import theme
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import Drawing, Typeset

SIZE = 20  # of the type
_SUBSCRIPT = 0.7  # of the type's size
# ziamath reads all glyphs through one file position, and keeps a misread one for good.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class TypesetFormula:
    svg: bytes
    width: float
    height: float

    def draw(self, drawing: Drawing, top_left: Point, scale: float) -> None:
        box = Rect(*top_left, scale * self.width, scale * self.height)
        drawing.marks.append(Typeset(box, self.svg, _SUBSCRIPT * SIZE * scale))


@lru_cache(maxsize=64)
def _typeset(latex: str, colour: str) -> TypesetFormula:
    import ziamath

    ziamath.config.svg2 = False  # Qt reads SVG 1.1
    with _ONE_AT_A_TIME:
        svg = str(ziamath.Latex(latex, size=SIZE, color=colour).svg()).encode()
    _, _, width, height = map(float, fromstring(svg).attrib["viewBox"].split())
    return TypesetFormula(svg, width, height)


def load_typesetter() -> None:
    """Its first formula takes half a second, which is better spent in the background."""
    _typeset(r"\mathrm{softmax}\left(\frac{q_i \cdot k_j}{\sqrt{d}}\right) = \sum_j W x_j", "black")


def typeset(latex: str) -> TypesetFormula:
    """In the LaTeX, <query:q_i> is q_i in the theme's colour for queries."""
    coloured = re.sub(
        r"<(\w+):(.*?)>",
        lambda term: rf"\textcolor{{{theme.colour(term[1]).hex}}}{{{term[2]}}}",
        latex,
    )
    return _typeset(coloured, theme.colour("text").hex)
