"""A slide's own text: paragraphs, bullets and displayed formulas, as large as fits a box."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from explorer.drawing import latex
from explorer.drawing.geometry import Point
from explorer.drawing.marks import HIGHLIGHT, Drawing
from explorer.drawing.text import BASELINE
from explorer.figures.paragraph import Paragraph, set_words
from explorer.spec import limits

SMALLEST = 18
_LINE = re.compile(r"(?P<indent>[ \t]*)(?:(?P<mark>[-*•]|\d{1,2}[.)])[ \t]+)?(?P<words>.*)")
_ANY_NUMBER = 1000  # of lines
# In sizes of the type:
_BULLET_INDENT, _NUMBER_INDENT, _BETWEEN_LINES, _BETWEEN_PARAGRAPHS = 1.1, 1.6, 0.35, 0.8


class _Item(NamedTuple):
    """One line of the source, with its place from the passage's top left corner."""

    words: Paragraph
    left: float
    top: float
    mark: str  # "•", a number, or nothing


@dataclass(frozen=True)
class Passage:
    items: list[_Item]
    size: int
    is_cut: bool = False

    @property
    def height(self) -> float:
        return max((item.top + item.words.height for item in self.items), default=0)

    @property
    def least_size(self) -> float:
        """Its size; or less, where a formula had to shrink to fit a line."""
        shrunk = (x.words.least_size for x in self.items if x.words.least_size < x.words.size)
        return min([self.size, *shrunk])

    def draw(self, drawing: Drawing, at: Point) -> None:
        for words, left, top, mark in self.items:
            left, top, size = at[0] + left, at[1] + top, words.size
            middle = top + words.reach(*words.lines[0])[0] - BASELINE * size
            if mark == "•":
                drawing.dot((left - 0.7 * size, middle + 0.04 * size), 0.15 * size, HIGHLIGHT)
            elif mark:
                drawing.text((left - 0.35 * size, middle), mark, size, HIGHLIGHT, "right")
            words.draw(drawing, (left, top))
        drawing.abridged |= self.is_cut


@lru_cache(maxsize=64)
def set_passage(text: str, width: float, height: float, largest: int) -> Passage:
    """What has no room even in the smallest type is cut."""
    sizes = range(largest, SMALLEST, -2)
    index = bisect_left(sizes, True, key=lambda size: _set(text, width, size).height <= height)
    passage = _set(text, width, sizes[index] if index < len(sizes) else SMALLEST)
    if passage.height <= height:
        return passage
    items = []
    for item in passage.items:
        if item.top + (words := item.words.within(height - item.top)).height > height:
            break
        items.append(item._replace(words=words))
    return Passage(items, passage.size, is_cut=True)


def lines_of(text: str) -> Iterator[tuple[bool, str, str]]:
    """Whether each is indented, its bullet or number, and its words. A formula may span lines."""
    start = 0
    for line in latex.blanked(text).split("\n"):
        parts = _LINE.fullmatch(line)
        assert parts
        mark = parts["mark"] or ""
        words = text[start + parts.start("words") : start + len(line)].strip()
        yield bool(parts["indent"]), "•" if mark in ("-", "*") else mark, words
        start += len(line) + 1


def _set(text: str, width: float, size: int) -> Passage:
    items: list[_Item] = []
    top = gap = outer_indent = 0.0
    outer_mark = ""  # of the point that indented lines belong to
    for is_indented, mark, words in lines_of(text[: limits.SLIDE_CHARACTERS].strip()):
        if not words:
            gap = _BETWEEN_PARAGRAPHS * size
            continue
        is_inner = is_indented and bool(outer_mark)
        own_size = max(SMALLEST, round(0.88 * size)) if is_inner and mark else size
        left = own_size * (_BULLET_INDENT if mark == "•" else _NUMBER_INDENT) if mark else 0
        if is_inner:
            left += outer_indent
        else:
            outer_mark, outer_indent = mark, left
        paragraph = set_words(
            words,
            width - left,
            own_size,
            lines=_ANY_NUMBER,
            least=own_size,
            displays=not mark or "$$" in words,
        )
        items.append(_Item(paragraph, left, top + gap, mark))
        top, gap = top + gap + paragraph.height, _BETWEEN_LINES * size
    return Passage(items, size)
