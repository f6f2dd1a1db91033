"""A screen's pictures as SVG: side by side for a desk, and each by itself for a phone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from markupsafe import Markup

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Group, Mark, Photo, Text, Typeset, resolved
from explorer.drawing.svg import PagePhotos, svg_in_page
from explorer.drawing.theme import text_colour
from explorer.screens.illustration import Illustration, draw_illustrations
from explorer.screens.page import LEAST
from explorer.screens.screen import Screen

_LEAST_PIXELS = 12  # of any label on a phone
_MARGIN = 4
_WIDE = Rect(0, 0, 1168, 480)
# At this width, a slide's least type has those pixels in a window of 360 with a scroll bar.
_PHONE = 436
_PHONE_ROOMS = [
    Rect(0, 0, width, height)
    for width in (_PHONE, 560, 700, 900, _WIDE.width)
    for height in (360, 500, 660, 900)
]
_FOR_A_PHOTO = Rect(0, 0, _PHONE, 900)  # so that an upright one fills the width too


class Caption(NamedTuple):
    text: str
    colour: str


class Narrow(NamedTuple):
    """Its title and note are the page's own text, which can wrap."""

    title: Caption
    note: Caption
    svg: Markup
    least_pixels: int  # of its width. A narrower window scrolls it sideways.


class Figures(NamedTuple):
    wide: Markup
    narrow: Sequence[Narrow]


class _Trial(NamedTuple):
    """One picture at each step, laid out in one room."""

    losses: int
    least_pixels: int
    room: Rect
    drawings: list[Drawing]


def figures_of(screens: Sequence[Screen], photos: PagePhotos, height: int) -> list[Figures | None]:
    """Of one screen at several steps. All have one size, so that the page holds still."""
    shown = [screen.illustrations for screen in screens]
    if not all(shown):
        return [None] * len(screens)
    room = _WIDE._replace(height=height)
    wide = _svgs([_drawn(own, room) for own in shown], shown, room, photos)
    panes = (_for_a_phone(moments, photos) for moments in zip(*shown, strict=True))
    return [Figures(svg, narrow) for svg, *narrow in zip(wide, *panes, strict=True)]


def _drawn(shown: Sequence[Illustration], room: Rect) -> Drawing:
    draw_illustrations(drawing := Drawing(LEAST), shown, room)
    return drawing


def _svgs(
    drawings: Sequence[Drawing],
    shown: Sequence[Sequence[Illustration]],
    room: Rect,
    photos: PagePhotos,
) -> list[Markup]:
    """Without the room above and below that none of them uses."""
    used = [drawing.heights() or (room.top, room.bottom) for drawing in drawings]
    box = Rect.between(room.left, min(y for y, _ in used), room.right, max(y for _, y in used))
    box = box.adjusted(-_MARGIN, -2 * _MARGIN, _MARGIN, 2 * _MARGIN)
    return [
        Markup(svg_in_page(drawing, box, " ".join(each.description for each in own), photos))
        for drawing, own in zip(drawings, shown, strict=True)
    ]


def _for_a_phone(moments: Sequence[Illustration], photos: PagePhotos) -> list[Narrow]:
    bare = [replace(each, title="", note="") for each in moments]
    best = _best_trial(bare)
    svgs = _svgs(best.drawings, [[each] for each in bare], best.room, photos)
    return [
        Narrow(
            _caption(own.title, own.colour),
            _caption(own.note, own.note_colour),
            svg,
            best.least_pixels,
        )
        for own, svg in zip(moments, svgs, strict=True)
    ]


def _best_trial(moments: Sequence[Illustration]) -> _Trial:
    """The narrowest that has all of it in a slide's type; failing that, the one that loses least.

    Below a picture's `least_width`, it must also keep every word that it has on a slide.
    """
    trials, wide = [], _drawn(moments[-1:], _WIDE)
    on_a_slide = _words(wide)
    is_photo = any(isinstance(mark, Photo) and not mark.bitmap.is_crisp for mark in wide.marks)
    for room in [_FOR_A_PHOTO] if is_photo else _PHONE_ROOMS:
        drawings = [_drawn([each], room) for each in moments]
        if room.width < moments[-1].least_width and on_a_slide - _words(drawings[-1]):
            continue
        smallest = min(
            (size for each in drawings for size in _type_sizes(each.marks)), default=LEAST
        )
        pixels = math.ceil((room.width + 2 * _MARGIN) * _LEAST_PIXELS / smallest)
        trials.append(_Trial(max(_losses(each, room) for each in drawings), pixels, room, drawings))
        if not trials[-1].losses and smallest >= LEAST:
            break
    return min(trials, key=lambda trial: (trial.losses, trial.least_pixels))


def _words(drawing: Drawing) -> set[str]:
    return {word for text in drawing.texts for word in text.text.split()}


def _caption(text: str, colour: str) -> Caption:
    return Caption(text.strip(), resolved(text_colour(colour) if colour else "text").hex)


def _losses(drawing: Drawing, room: Rect) -> int:
    """How many kinds there are: a part left out, and words that are cut, outside or overlapping."""
    texts = [mark for mark in drawing.marks if isinstance(mark, Text)]
    letters = [text.box.adjusted(1, 0.25 * text.size, -1, -0.25 * text.size) for text in texts]
    sides = room.left - _MARGIN, room.right + _MARGIN
    return (
        drawing.abridged
        + any(text.cut for text in texts)
        + any(box.left < sides[0] or box.right > sides[1] for box in letters)
        + any(one.intersects(other) for one, other in combinations(letters, 2))
    )


def _type_sizes(marks: Sequence[Mark], scale: float = 1) -> Iterator[float]:
    for mark in marks:
        if isinstance(mark, Text | Typeset):
            yield scale * mark.size
        elif isinstance(mark, Group):
            yield from _type_sizes(mark.marks, scale * mark.scale)
