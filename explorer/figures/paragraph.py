"""Words set in lines, with the glossary's terms marked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from explorer.drawing import theme
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import SHARE_BEFORE, Align, Drawing, Ink, Spot
from explorer.drawing.style import SLIDE_LEAST
from explorer.drawing.text import width_of
from explorer.lessons import glossary
from explorer.lessons.glossary import TermUse

_LEADING = 1.3
_PIECE = re.compile(r"\n|[^\n ]+ *| +")
_MOST_CHARACTERS = 2000  # more than any screen holds


@dataclass(frozen=True)
class Paragraph:
    text: str
    uses: list[TermUse]
    lines: list[tuple[int, int]]  # where each starts and ends in the text
    size: int
    bold: bool
    width: float

    @property
    def height(self) -> float:
        return _LEADING * self.size * len(self.lines)

    @property
    def is_cut(self) -> bool:
        return bool(self.lines and self.text[self.lines[-1][1] :].strip())

    def runs(self, start: int, end: int) -> Iterator[tuple[str, bool]]:
        """The text between two places, cut where it turns bold; and whether each part is."""
        inside = [use for use in self.uses if use.defines and use.start < end and use.end > start]
        edges = {min(end, max(start, edge)) for use in inside for edge in (use.start, use.end)}
        for a, b in pairwise(sorted({start, end, *edges})):
            yield self.text[a:b], self.bold or any(use.start <= a < use.end for use in inside)

    def span(self, start: int, end: int) -> float:
        end = start + len(self.text[start:end].rstrip())
        return sum(width_of(run, self.size, bold=bold) for run, bold in self.runs(start, end))

    def draw(
        self, drawing: Drawing, at: Point, colour: Ink = "text", align: Align = "left"
    ) -> float:
        """From its top left corner. Returns where it ends."""
        for number, (start, end) in enumerate(self.lines):
            y, spare = (
                at[1] + (number + 0.5) * _LEADING * self.size,
                self.width - self.span(start, end),
            )
            if number + 1 == len(self.lines) and self.is_cut:
                rest = self.text[start:]
                drawing.text((at[0], y), rest, self.size, colour, bold=self.bold, most=self.width)
                break
            x = at[0] + spare * SHARE_BEFORE[align]
            for use in self.uses:
                if use.end <= start or use.start >= end:
                    continue
                right = x + self.span(start, min(end, use.end))
                left = right - self.span(max(start, use.start), min(end, use.end))
                box = Rect(left, y - 0.6 * self.size, right - left, 1.2 * self.size)
                drawing.spots.append(Spot(box, f"{use.term.word}: {use.term.meaning}"))
                if use.defines:
                    under = [(left, box.bottom), (right, box.bottom)]
                    drawing.line(under, theme.colour("muted", 0.5), 1.2, dashed=True)
            for run, bold in self.runs(start, end):
                indent = width_of(" ", self.size, bold=bold) if run.startswith(" ") else 0
                ink = "text" if bold and not self.bold else colour
                drawing.text((x + indent, y), run, self.size, ink, bold=bold)
                x += width_of(run, self.size, bold=bold)
        return at[1] + self.height


def _pieces(paragraph: Paragraph, width: float) -> Iterator[tuple[int, int]]:
    """Its words; and letter by letter, those that are wider than a line."""
    for word in _PIECE.finditer(paragraph.text):
        fits = paragraph.span(*word.span()) <= width
        yield from [word.span()] if fits else pairwise(range(word.start(), word.end() + 1))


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


@lru_cache(maxsize=256)  # the same words are set for every frame of a growing curve
def set_words(
    text: str,
    width: float,
    size: int,
    *,
    lines: int = 3,
    least: int = SLIDE_LEAST,
    bold: bool = False,
) -> Paragraph:
    """In type from `size` down to `least`, as large as fits so many lines. Any rest is cut."""
    text, uses = glossary.find_terms(
        re.sub(r"[^\S\n\u00a0]+", " ", text[:_MOST_CHARACTERS].strip())
    )
    for trial in range(size, min(size, least) - 1, -1):
        paragraph = _wrapped(Paragraph(text, uses, [], trial, bold, width), width)
        if len(paragraph.lines) <= lines:
            break
    if 1 < len(paragraph.lines) <= lines and paragraph.span(*paragraph.lines[-1]) < 0.2 * width:
        evener = _wrapped(paragraph, 0.85 * width)  # so that no word is left alone
        paragraph = evener if len(evener.lines) == len(paragraph.lines) else paragraph
    return replace(paragraph, lines=paragraph.lines[:lines])
