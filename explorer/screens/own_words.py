"""A screen that is only its author's words, perhaps with a picture: where each part goes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from explorer.drawing.bitmap import Bitmap
from explorer.drawing.geometry import Rect
from explorer.drawing.latex import parts_of
from explorer.drawing.marks import Drawing
from explorer.figures.paragraph import Paragraph, set_words
from explorer.figures.passage import Passage, set_passage

BACK_ROW = 22  # the least size of a slide's own text that the back row can read
_COMFORTABLE = 28  # from this size on, the picture's size matters more than the text's
_LARGEST, _LARGEST_BESIDE, _LARGEST_FORMULAS = 36, 32, 48
_GAP = 32


@dataclass(frozen=True)
class OwnWords:
    title: Paragraph
    passage: Passage
    page: Rect
    text_box: Rect
    bitmap: Bitmap | None = None
    picture_box: Rect | None = None

    def draw(self, drawing: Drawing) -> None:
        self.title.draw(drawing, (self.page.left, self.page.top))
        self.passage.draw(drawing, (self.text_box.left, self.text_box.top))
        if self.bitmap and self.picture_box:
            drawing.photo(self.picture_box, self.bitmap)


def lay_out(title: str, text: str, bitmap: Bitmap | None, page: Rect) -> OwnWords:
    set_title = partial(set_words, title, page.width, bold=True, displays=False)
    heading = set_title(44, lines=1, least=36)
    if heading.is_cut:
        heading = set_title(36, lines=2, least=24)
    if heading.is_cut:
        heading = set_title(24, lines=4, least=24)
    body = page.adjusted(0, heading.height + (22 if heading.lines else 0), 0, 0)
    if bitmap:
        return max(_with_picture(heading, text, bitmap, page, body), key=_merit)
    has_words = any(part.strip(" \n.,;") for part in parts_of(text) if isinstance(part, str))
    passage = set_passage(text, *body[2:], _LARGEST if has_words else _LARGEST_FORMULAS)
    spare = body.height - passage.height
    down = min(0.3 * spare, 40) if has_words and heading.lines else 0.4 * spare
    return OwnWords(heading, passage, page, body.translated(0, down))


def _with_picture(
    heading: Paragraph, text: str, bitmap: Bitmap, page: Rect, body: Rect
) -> Iterator[OwnWords]:
    """The text above it, and beside it in several widths."""
    passage = set_passage(text, body.width, 0.45 * body.height, _LARGEST_BESIDE)
    below = body.adjusted(0, passage.height + (0.7 * _GAP if passage.items else 0), 0, 0)
    yield OwnWords(heading, passage, page, body, bitmap, bitmap.fitted(below))
    for share in (0.38, 0.5, 0.62) if text.strip() else ():
        picture = bitmap.fitted(body.adjusted(share * body.width + _GAP, 0, 0, 0))
        picture = picture._replace(left=body.right - picture.width)
        width = picture.left - _GAP - body.left  # an upright picture leaves more
        passage = set_passage(text, width, body.height, _LARGEST_BESIDE)
        text_box = body.translated(0, (body.height - passage.height) / 2)
        yield OwnWords(heading, passage, page, text_box, bitmap, picture)


def _merit(layout: OwnWords) -> tuple[bool, float, float]:
    """All of the text comes first, then its size, and then the picture's."""
    passage, box = layout.passage, layout.picture_box
    assert box
    return not passage.is_cut, min(_COMFORTABLE, passage.least_size), box.width * box.height
