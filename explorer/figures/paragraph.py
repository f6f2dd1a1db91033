"""Words set in lines, with the glossary's terms marked and formulas typeset."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from explorer.drawing import formula, latex, theme
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import SHARE_BEFORE, Align, Drawing, Ink, Spot, resolved
from explorer.drawing.style import SLIDE_LEAST
from explorer.drawing.text import BASELINE, width_of
from explorer.lessons import glossary
from explorer.lessons.glossary import TermUse
from explorer.spec import limits

_LEADING = 1.3
_PIECE = re.compile(r"\n|[^\n ]+ *| +")
# In sizes of the type. A formula's font has smaller letters than that of the words.
_INLINE, _DISPLAYED, _TALLEST_FORMULA, _AROUND_DISPLAYED = 1.15, 1.45, 9, 0.3


class _Formula(NamedTuple):
    end: int  # in the text
    typeset: formula.TypesetFormula
    displayed: bool  # larger, and in the middle of a line of its own


@dataclass(frozen=True)
class Paragraph:
    text: str
    uses: list[TermUse]
    formulas: Mapping[int, _Formula]  # by where each starts in the text
    lines: list[tuple[int, int]]  # where each starts and ends in the text
    size: int
    bold: bool
    width: float

    @property
    def height(self) -> float:
        return sum(sum(self.reach(*line)) for line in self.lines)

    @property
    def is_cut(self) -> bool:
        return bool(self.lines and self.text[self.lines[-1][1] :].strip())

    @property
    def least_size(self) -> float:
        """Its size; or less, where a formula had to shrink to fit a line."""
        sizes = (formula.SIZE * self._scale(each) / _INLINE for each in self.formulas.values())
        return round(min([self.size, *sizes]), 1)

    def reach(self, start: int, end: int) -> tuple[float, float]:
        """How much room a line takes above its baseline, and below it."""
        above, below = (_LEADING / 2 + BASELINE) * self.size, (_LEADING / 2 - BASELINE) * self.size
        for each in self._formulas_in(start, end):
            scale, room = self._scale(each), _AROUND_DISPLAYED * self.size * each.displayed
            above = max(above, scale * (each.typeset.height - each.typeset.depth) + room)
            below = max(below, scale * each.typeset.depth + room)
        return above, below

    def within(self, height: float) -> "Paragraph":
        """With as many of its lines as fit, but at least one."""
        bottoms = accumulate(sum(self.reach(*line)) for line in self.lines)
        return replace(self, lines=self.lines[: max(1, sum(y <= height for y in bottoms))])

    def span(self, start: int, end: int) -> float:
        end = start + len(self.text[start:end].rstrip())
        return sum(self._width(run, bold) for run, bold in self._runs(start, end))

    def draw(
        self, drawing: Drawing, at: Point, colour: Ink = "text", align: Align = "left"
    ) -> float:
        """From its top left corner. Returns where it ends."""
        top = at[1]
        for number, (start, end) in enumerate(self.lines):
            above, below = self.reach(start, end)
            y = top + above - BASELINE * self.size
            top += above + below
            if number + 1 == len(self.lines) and self.is_cut:
                rest = latex.readable(self.text[start:])
                drawing.text((at[0], y), rest, self.size, colour, bold=self.bold, most=self.width)
                break
            is_displayed = any(each.displayed for each in self._formulas_in(start, end))
            spare = self.width - self.span(start, end)
            x = at[0] + spare * SHARE_BEFORE["centre" if is_displayed else align]
            self._mark_terms(drawing, (x, y), start, end)
            self._draw_line(drawing, (x, y), start, end, colour)
        return top

    def _formulas_in(self, start: int, end: int) -> list[_Formula]:
        return [each for place, each in self.formulas.items() if start <= place < end]

    def _scale(self, each: _Formula) -> float:
        wanted = self.size * (_DISPLAYED if each.displayed else _INLINE) / formula.SIZE
        widest = max(1, self.width - self.size / 2) / each.typeset.width  # a full stop may follow
        return min(wanted, widest, _TALLEST_FORMULA * self.size / each.typeset.height)

    def _runs(self, start: int, end: int) -> Iterator[tuple[str | _Formula, bool]]:
        """What is between two places, cut at formulas and where it turns bold; and if it is."""
        inside = [use for use in self.uses if use.defines and use.start < end and use.end > start]
        edges = [edge for use in inside for edge in (use.start, use.end)]
        edges += [edge for place, each in self.formulas.items() for edge in (place, each.end)]
        for a, b in pairwise(sorted({start, end, *(x for x in edges if start < x < end)})):
            run = self.formulas.get(a) or self.text[a:b].replace(r"\$", "$")
            yield run, self.bold or any(use.start <= a < use.end for use in inside)

    def _width(self, run: str | _Formula, bold: bool) -> float:
        if isinstance(run, str):
            return width_of(run, self.size, bold=bold)
        return self._scale(run) * run.typeset.width

    def _mark_terms(self, drawing: Drawing, at: Point, start: int, end: int) -> None:
        for use in self.uses:
            if use.end <= start or use.start >= end:
                continue
            right = at[0] + self.span(start, min(end, use.end))
            left = right - self.span(max(start, use.start), min(end, use.end))
            box = Rect(left, at[1] - 0.6 * self.size, right - left, 1.2 * self.size)
            drawing.spots.append(Spot(box, f"{use.term.word}: {use.term.meaning}"))
            if use.defines:
                under = [(left, box.bottom), (right, box.bottom)]
                drawing.line(under, theme.colour("muted", 0.5), 1.2, dashed=True)

    def _draw_line(self, drawing: Drawing, at: Point, start: int, end: int, colour: Ink) -> None:
        x, y = at
        for run, bold in self._runs(start, end):
            if isinstance(run, str):
                indent = width_of(" ", self.size, bold=bold) if run.startswith(" ") else 0
                ink = "text" if bold and not self.bold else colour
                drawing.text((x + indent, y), run, self.size, ink, bold=bold)
            else:
                scale, ink = self._scale(run), "text" if colour == "muted" else colour  # it is thin
                top = y + BASELINE * self.size - scale * (run.typeset.height - run.typeset.depth)
                run.typeset.coloured(resolved(ink).hex).draw(drawing, (x, top), scale)
            x += self._width(run, bold)


def _pieces(paragraph: Paragraph, width: float) -> Iterator[tuple[int, int]]:
    """Its words; and letter by letter, those that are wider than a line. A formula stays whole."""
    within = {i for start, each in paragraph.formulas.items() for i in range(start + 1, each.end)}
    for word in _PIECE.finditer(latex.blanked(paragraph.text)):
        if paragraph.span(*word.span()) <= width:
            yield word.span()
        else:
            yield from pairwise(i for i in range(word.start(), word.end() + 1) if i not in within)


def _wrapped(paragraph: Paragraph, width: float) -> Paragraph:
    lines, start, used = [], 0, 0.0
    for begins, ends in _pieces(paragraph, width):
        piece, own = paragraph.text[begins:ends], paragraph.span(begins, ends)
        if piece == "\n":
            lines.append((start, begins))
            start, used = ends, 0.0
            continue
        if used and used + own > width - 2:
            lines.append((start, begins))
            start, used = begins, 0.0
        used += own
        if piece.endswith(" "):
            used += width_of(" ", paragraph.size, bold=paragraph.bold)
    if paragraph.text:
        lines.append((start, len(paragraph.text)))
    return replace(paragraph, lines=lines)


def _tidied(text: str, *, displays: bool) -> str:
    """With single spaces, each bad formula as plain words, and each $$…$$ on a line of its own."""
    tidy, ends_line = "", False
    for part in latex.parts_of(text[: limits.SLIDE_CHARACTERS].strip()):
        if isinstance(part, str):
            words = re.sub(r"[^\S\n\u00a0]+", " ", part)
            tidy += re.sub(r"^([.,;]?) *\n?", "\\1\n", words) if ends_line else words
            continue
        is_sound = formula.typeset_use(part, displayed=part.doubled) is not None
        if ends_line := is_sound and part.doubled and displays:
            tidy = tidy.rstrip(" ").removesuffix("\n") + "\n"
        source = latex.source_of(part)
        tidy += source if is_sound else re.sub(r"(?<!\\)\$", r"\\$", source)
    return tidy.strip()


def _formulas(text: str, *, displays: bool) -> dict[int, _Formula]:
    found = {}
    for use in latex.find_formulas(text):
        before, after = text[: use.start].rpartition("\n")[2], text[use.end :].partition("\n")[0]
        displayed = displays and not before.strip() and after.strip() in ("", ".", ",", ";")
        if typeset := formula.typeset_use(use, displayed=displayed):
            found[use.start] = _Formula(use.end, typeset, displayed)
    return found


@lru_cache(maxsize=256)  # the same words are set for every frame of a growing curve
def set_words(
    text: str,
    width: float,
    size: int,
    *,
    lines: int = 3,
    least: int = SLIDE_LEAST,
    bold: bool = False,
    displays: bool = True,
) -> Paragraph:
    """In type from `size` down to `least`, as large as fits so many lines. Any rest is cut.

    Without `displays`, or with only one line, every formula is set in line with the words.
    """
    displays = displays and lines > 1
    text, uses = glossary.find_terms(_tidied(text, displays=displays))
    formulas = _formulas(text, displays=displays)
    for trial in range(size, min(size, least) - 1, -1):
        paragraph = _wrapped(Paragraph(text, uses, formulas, [], trial, bold, width), width)
        if len(paragraph.lines) <= lines:
            break
    if 1 < len(paragraph.lines) <= lines and paragraph.span(*paragraph.lines[-1]) < 0.2 * width:
        evener = _wrapped(paragraph, 0.85 * width)  # so that no word is left alone
        paragraph = evener if len(evener.lines) == len(paragraph.lines) else paragraph
    return replace(paragraph, lines=paragraph.lines[:lines])


def draw_words(
    drawing: Drawing,
    at: Point,
    text: str,
    size: int,
    colour: Ink = "text",
    align: Align = "left",
    *,
    bold: bool = False,
    most: float,
) -> None:
    """One line, as `Drawing.text` draws it, of words that may have formulas."""
    if "$" not in text:
        drawing.text(at, text, size, colour, align, bold=bold, most=most)
        return
    words = set_words(text, most, size, lines=1, bold=bold)
    corner = at[0] - most * SHARE_BEFORE[align], at[1] - words.height / 2
    words.draw(drawing, corner, colour, align)
