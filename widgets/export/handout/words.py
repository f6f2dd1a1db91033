"""A screen's words as HTML."""

from markupsafe import Markup, escape

from explorer.drawing.formula import SIZE, typeset_use
from explorer.drawing.latex import FormulaUse, find_formulas, source_of
from explorer.figures.passage import lines_of
from explorer.lessons import glossary

_TERM = Markup('<span class="{}" tabindex="0" data-tip="{}: {}"><span>{}</span></span>')
_FORMULA = Markup(
    '<span class="{}"><span role="img" aria-label="{}" '
    'style="--width: {:.2f}em; --depth: {:.2f}em">{}</span>{}</span>'
)
_STOPS = (".", ",", ";")


def passage_of(text: str) -> Markup:
    """A paragraph for each line, with its bullet or number, as on a slide."""
    html, after_gap = [], False
    for is_indented, mark, words in lines_of(text.strip()):
        if words:
            kinds = {"lead": True, "point": mark, "inner": is_indented, "apart": after_gap}
            kind = " ".join(name for name, applies in kinds.items() if applies)
            label = Markup('<b class="mark">{}</b> ').format(mark) if mark else ""
            said = words_of(words, displays=not mark or "$$" in words)
            html.append(Markup('<p class="{}">{}<span>{}</span></p>').format(kind, label, said))
        after_gap = not words
    return Markup().join(html)


def words_of(text: str, *, terms: bool = True, displays: bool = False) -> Markup:
    """Its formulas are typeset. With `terms`, each of the glossary's has its meaning.

    With `displays`, a formula between $$, or one that is all of the text, gets a line of its own.
    """
    text, uses = glossary.find_terms(text)
    formulas, html, place = find_formulas(text), [], 0
    for use in sorted([*formulas, *(uses if terms else ())], key=lambda each: each.start):
        html.append(escape(text[place : use.start].replace(r"\$", "$")))
        place = use.end
        if not isinstance(use, FormulaUse):
            kind, word = "term defined" if use.defines else "term", text[use.start : use.end]
            html.append(_TERM.format(kind, use.term.word, use.term.meaning, word))
            continue
        stop = text[place : place + 1] if text[place : place + 1] in _STOPS else ""
        is_alone = (use.start, place + len(stop)) == (0, len(text))
        is_displayed = displays and (use.doubled or is_alone)
        html.append(_formula(use, stop, displayed=is_displayed))
        place += len(stop)
    return Markup().join([*html, text[place:].replace(r"\$", "$")])


def _formula(use: FormulaUse, stop: str, *, displayed: bool) -> Markup:
    """The `stop` after it stays on its line. A bad one is shown as it was typed."""
    if not (formula := typeset_use(use, displayed=displayed)):
        return escape(source_of(use) + stop)
    svg = formula.coloured("currentColor").svg.decode()
    shapes = Markup(svg.replace("<svg", '<svg aria-hidden="true"', 1))
    width, depth = formula.width / SIZE, formula.depth / SIZE
    kind = "formula displayed" if displayed else "formula"
    return _FORMULA.format(kind, formula.text, width, depth, shapes, stop)
