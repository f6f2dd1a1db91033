"""A screen's words as HTML."""

from markupsafe import Markup, escape

from explorer.drawing.formula import SIZE, typeset_use
from explorer.drawing.latex import FormulaUse, parts_of, source_of
from explorer.lessons import glossary

_TERM = Markup('<span class="{}" tabindex="0" data-tip="{}: {}"><span>{}</span></span>')
_FORMULA = Markup(
    '<span class="{}" role="img" aria-label="{}" style="--width: {:.2f}em; --depth: {:.2f}em">'
    "{}</span>"
)


def words_of(text: str, *, terms: bool = True) -> Markup:
    """Its formulas are typeset. With `terms`, each of the glossary's has its meaning."""
    text, uses = glossary.find_terms(text)
    parts, start = [], 0
    for use in uses if terms else ():
        kind, word = "term defined" if use.defines else "term", text[use.start : use.end]
        parts.append(_with_formulas(text[start : use.start]))
        parts.append(_TERM.format(kind, use.term.word, use.term.meaning, word))
        start = use.end
    return Markup().join([*parts, _with_formulas(text[start:])])


def _with_formulas(text: str) -> Markup:
    """A displayed formula has a line of its own, and so needs no line break beside it."""
    parts, html = list(parts_of(text)), []
    for index, part in enumerate(parts):
        if isinstance(part, FormulaUse):
            html.append(_formula(part))
            continue
        if index and _is_displayed(parts[index - 1]):
            part = part.lstrip()
        if index + 1 < len(parts) and _is_displayed(parts[index + 1]):
            part = part.rstrip()
        html.append(escape(part.replace(r"\$", "$")))
    return Markup().join(html)


def _is_displayed(part: str | FormulaUse) -> bool:
    return isinstance(part, FormulaUse) and part.doubled and bool(typeset_use(part, displayed=True))


def _formula(use: FormulaUse) -> Markup:
    """A bad one is shown as it was typed."""
    if not (formula := typeset_use(use, displayed=use.doubled)):
        return escape(source_of(use))
    kind = "formula displayed" if use.doubled else "formula"
    shapes = Markup(formula.coloured("currentColor").svg.decode())
    return _FORMULA.format(kind, formula.text, formula.width / SIZE, formula.depth / SIZE, shapes)
