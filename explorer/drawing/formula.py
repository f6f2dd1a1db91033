"""A typeset formula: a layer's, whose terms have the colours of their pictures, or a user's."""

import re
import threading
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import lru_cache
from xml.etree.ElementTree import Element, fromstring, tostring

from explorer.drawing import theme
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.latex import (
    FormulaUse,
    find_formulas,
    mathml_of,
    readable,
    source_of,
    unclosed_formulas,
)
from explorer.drawing.marks import Drawing, Typeset
from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.spec.shortening import shortened

SIZE = 20  # of the type
_SUBSCRIPT = 0.7  # of the type's size
_INK = "#010203"  # stands for the colour of the words around it
# ziamath reads all glyphs through one file position, and keeps a misread one for good.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class TypesetFormula:
    svg: bytes
    width: float
    height: float
    depth: float  # how far it reaches below its baseline
    text: str = ""  # in plain characters

    def coloured(self, colour: str) -> "TypesetFormula":
        """In any colour that SVG knows, such as #1b2230 or currentColor."""
        return replace(self, svg=self.svg.replace(_INK.encode(), colour.encode()))

    def draw(self, drawing: Drawing, top_left: Point, scale: float) -> None:
        box = Rect(*top_left, scale * self.width, scale * self.height)
        drawing.marks.append(Typeset(box, self.svg, _SUBSCRIPT * SIZE * scale, self.text))


def _laid_out(mathml: Element) -> TypesetFormula:
    import ziamath

    ziamath.config.svg2 = False  # Qt reads SVG 1.1
    ziamath.config.precision = 2
    mathml.set("mathcolor", _INK)
    with _ONE_AT_A_TIME:
        svg = ziamath.Math(mathml, size=SIZE).svgxml()
    svg.set("stroke-width", "0")  # or Qt outlines each letter in a PDF, which makes it bold
    _, top, width, height = map(float, svg.attrib["viewBox"].split())
    return TypesetFormula(tostring(svg), width, height, top + height)


@lru_cache(maxsize=64)
def _typeset(latex: str) -> TypesetFormula:
    from ziamath.tex import tex2mml

    return _laid_out(fromstring(tex2mml(latex)))


def load_typesetter() -> None:
    """Its first formula takes half a second, which is better spent in the background."""
    _typeset(r"\mathrm{softmax}\left(\frac{q_i \cdot k_j}{\sqrt{d}}\right) = \sum_j W x_j")


def typeset(latex: str) -> TypesetFormula:
    """A layer's formula. In the LaTeX, <query:q_i> is q_i in the theme's colour for queries."""
    coloured = re.sub(
        r"<(\w+):(.*?)>",
        lambda term: rf"\textcolor{{{theme.colour(term[1]).hex}}}{{{term[2]}}}",
        latex,
    )
    return _typeset(coloured).coloured(theme.colour("text").hex)


def typeset_use(use: FormulaUse, *, displayed: bool = False) -> TypesetFormula | None:
    """A user's formula, still to be `coloured`; or None, if it is a bad one."""
    found = _typeset_or_reason(use.latex, use.doubled, displayed)
    return None if isinstance(found, str) else found


def formula_problems(text: str) -> list[str]:
    """For each bad formula in the text, a sentence that begins in lower case."""
    text, problems = text[: limits.SLIDE_CHARACTERS], []
    for use in find_formulas(text):
        if isinstance(reason := _typeset_or_reason(use.latex, use.doubled, use.doubled), str):
            problems.append(f"the formula {shortened(source_of(use), 60)} is bad: {reason}")
    for source in unclosed_formulas(text):
        problems.append(
            f"{shortened(source.strip(), 60)} is shown as text. A formula stands between two $, "
            "with no space just inside them and no digit just after."
        )
    return list(dict.fromkeys(problems))


def _check_characters(text: str) -> None:
    from ziamath.zmath import loadedfonts

    for character in text:
        if not (character.isspace() or loadedfonts["default"].glyphindex(character)):
            raise BadInputError(f"its font has no {character!r}. Write that outside the formula.")


@lru_cache(maxsize=512)
def _typeset_or_reason(latex: str, doubled: bool, displayed: bool) -> TypesetFormula | str:
    try:
        mathml = deepcopy(mathml_of(latex, doubled))
        mathml.set("display", "block" if displayed else "inline")
        _check_characters("".join(mathml.itertext()))
        formula = _laid_out(mathml)
    except BadInputError as error:
        return str(error)
    except Exception:  # ziamath has no errors of its own
        return "it cannot be typeset. Write it more simply."
    if not (2 < formula.width < 1e4 and 2 < formula.height < 1e4):
        return "it shows nothing."
    return replace(formula, text=readable(f"$${latex}$$"))
