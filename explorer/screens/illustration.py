"""A pane's picture with its title and note, and one or two of them set in a box."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from explorer.drawing import theme
from explorer.drawing.bitmap import Bitmap
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing
from explorer.drawing.picture import NEED_NAMES, Picture
from explorer.drawing.symbols import draw_need
from explorer.drawing.text import widest, width_of
from explorer.drawing.theme import text_colour
from explorer.figures.paragraph import draw_words, set_words
from explorer.lessons.glossary import plain
from explorer.screens.descriptions.maps import describe_map
from explorer.screens.descriptions.phrases import sentences
from explorer.screens.maps import draw_maps
from explorer.screens.page import LEAST, SMALL
from explorer.tasks.task import SOURCE

_GAP = 40
_TITLE = 36


@dataclass(frozen=True)
class Illustration:
    """It is a `picture`, or else can `draw` itself."""

    draw: Callable[[Drawing, Rect], object] | None = None
    picture: Picture | None = None
    title: str = ""
    colour: str = ""  # of the model that it is about
    note: str = ""
    note_colour: str = HIGHLIGHT
    darker: str = ""  # what a deeper shade means
    strip: float = 0  # its share of the height, if it needs the whole width
    least_width: int = 0  # below which it loses too much
    waiting: bool = False  # it only says why there is no picture
    describe: Callable[[], str] | None = None  # its data in words; a `picture` has a default

    @property
    def description(self) -> str:
        """For a screen reader, with its title and note. It is worked out only when asked for."""
        if self.describe:
            data = self.describe()
        else:
            data = describe_map(self.picture) if self.picture else ""
        return sentences(self.title, data, plain(self.note))


def notice(words: str) -> Illustration:
    def draw(drawing: Drawing, box: Rect) -> None:
        said = set_words(words, box.width, 24, lines=4)
        said.draw(drawing, (box.left, box.centre_y - said.height / 2), "muted", "centre")

    return Illustration(draw, waiting=True, describe=lambda: words)


def illustrate_bitmap(bitmap: Bitmap, words: str | Callable[[], str]) -> Illustration:
    """A user's picture, or a page of a PDF."""
    describe = (lambda: words) if isinstance(words, str) else words
    return Illustration(lambda drawing, box: drawing.photo(box, bitmap), describe=describe)


def draw_illustrations(drawing: Drawing, shown: Sequence[Illustration], box: Rect) -> None:
    """Side by side and equally high; or one above the other, if either is a strip."""
    box = _key(drawing, shown, box)
    if len(shown) > 1 and any(each.strip for each in shown):
        shares = [each.strip or 1 - max(other.strip for other in shown) for each in shown]
        top = box.top
        for each, share in zip(shown, shares, strict=True):
            height = (box.height - 10) * share / sum(shares)
            _side_by_side(drawing, [each], Rect(box.left, top, box.width, height))
            top += height + 10
    elif shown:
        _side_by_side(drawing, shown, box)


def _side_by_side(drawing: Drawing, shown: Sequence[Illustration], box: Rect) -> None:
    width = (box.width + _GAP) / len(shown) - _GAP
    notes = [set_words(each.note, width, 23, lines=2, least=SMALL, bold=True) for each in shown]
    above = _TITLE if any(each.title for each in shown) else 0
    below = max(note.height + (8 if note.lines else 0) for note in notes)
    inner = Rect(box.left, box.top + above, width, max(40, box.height - above - below))
    boxes = [inner.translated(index * (width + _GAP), 0) for index in range(len(shown))]
    mapped = [(each.picture, own) for each, own in zip(shown, boxes, strict=True) if each.picture]
    before = len(drawing.marks)
    draw_maps(drawing, mapped, level=True)
    for each, own in zip(shown, boxes, strict=True):
        if each.draw:
            each.draw(drawing, own)
    top, bottom = drawing.heights(before) or (inner.top, inner.bottom)
    top, bottom = max(inner.top, top - 8), min(inner.bottom, bottom + 16)
    longest = widest((plain(each.title) for each in shown), 1, bold=True) or 1
    size = max(LEAST, min(24, int(width / longest)))
    for each, note, own in zip(shown, notes, boxes, strict=True):  # close to a small picture
        ink, at = text_colour(each.colour) if each.colour else "text", (own.centre_x, top - 21)
        draw_words(drawing, at, each.title, size, ink, "centre", bold=True, most=width)
        note.draw(drawing, (own.left, bottom + 8), text_colour(each.note_colour), "centre")


def _key(drawing: Drawing, shown: Sequence[Illustration], box: Rect) -> Rect:
    """One line at the foot on what shades and dots mean. Returns the room that is left."""
    meanings = list(dict.fromkeys(each.darker for each in shown if each.darker))
    if not meanings:
        return box
    said = f"{'Brighter' if theme.now().dark else 'Darker'}: {'; '.join(meanings)}."
    hatched = (
        p.missing for p in (each.picture for each in shown) if p and np.isnan(p.values).any()
    )
    said += "".join(f" Hatched: {meaning}." for meaning in dict.fromkeys(hatched))
    marks = (each.picture.marks for each in shown if each.picture)
    dotted = NEED_NAMES[SOURCE] if any(m is not None and (m == SOURCE).any() for m in marks) else ""
    tail = (width_of(dotted, SMALL) + 44) if dotted else 0
    words = set_words(said, box.width - tail, SMALL, lines=3, least=SMALL)
    width = max(words.span(*line) for line in words.lines)
    left, top = box.centre_x - (width + tail) / 2, box.bottom - words.height
    words.draw(drawing, (left, top), "muted")
    if dotted:
        draw_need(drawing, (left + width + 28, top + 12), SOURCE, 6)
        drawing.text((left + width + 42, top + 12), dotted, SMALL, "muted")
    return box.adjusted(0, 0, 0, -words.height - 5)
