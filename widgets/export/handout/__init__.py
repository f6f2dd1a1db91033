"""Pages as one HTML file, for a student who has installed nothing."""

import hashlib
from collections.abc import Iterable, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from explorer.drawing.svg import PagePhotos
from explorer.lessons import glossary
from explorer.screens.bookends import ClosingScreen, PredictionScreen
from explorer.screens.class_screens import OwnScreen, PageScreen, TitleScreen
from explorer.screens.question_screens import ChoiceScreen
from explorer.screens.screen import STATUS, WITHHELD, Screen, Statement
from widgets.export.handout.pictures import figures_of
from widgets.export.handout.words import passage_of, words_of
from widgets.export.page import Page

MOMENTS = 12  # the positions of a slider
_KINDS = {
    PredictionScreen: "prediction",
    ClosingScreen: "closing",
    ChoiceScreen: "question",
    OwnScreen: "own",
    TitleScreen: "title",
    PageScreen: "page",
}
_HEIGHTS = {"prediction": 200, "page": 660}  # of their pictures, in a slide's units


class _Variant(NamedTuple):
    content: Any
    positions: str  # of the slider, at which it shows
    is_last: bool


def _variants(contents: Sequence[Any]) -> list[_Variant]:
    """What is the same at several positions of the slider is written once."""
    variants = []
    for first, content in enumerate(contents):
        positions = [index for index, other in enumerate(contents) if other == content]
        if positions[0] == first:
            is_last = positions[-1] == len(contents) - 1
            variants.append(_Variant(content, " ".join(map(str, positions)), is_last))
    return variants


def _claims(screen: Screen) -> list[Statement]:
    """One line speaks for all that would give the prediction away."""
    hidden = Statement("pending", WITHHELD)
    said = (
        hidden if each.secret else Statement(each.status, each.text) for each in screen.statements
    )
    return list(dict.fromkeys(said))


def _section(page: Page, photos: PagePhotos) -> dict[str, Any]:
    screens = [moment.screen for moment in page.moments]
    kind = next((name for each, name in _KINDS.items() if isinstance(page.screen, each)), "scene")
    return {
        "page": page,
        "kind": kind,
        "heading": page.screen.body_in_words()[0],
        "steps": [f"{moment.step:,}" for moment in page.moments],
        "headings": _variants([(screen.title, screen.text) for screen in screens]),
        "figures": _variants(figures_of(screens, photos, _HEIGHTS.get(kind, 480))),
        "claims": _variants(list(map(_claims, screens))),
    }


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _own_file(name: str) -> str:
    return (files(__package__) / name).read_text("utf-8")


def handout_of(title: str, pages: Iterable[Page]) -> bytes:
    """It takes one page at a time, since the pixels of many pictures would fill the memory."""
    photos = PagePhotos()
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"words": words_of, "passage": passage_of}
    environment.filters |= {"plain": glossary.plain, "digest": _digest}
    html = environment.from_string(_own_file("page.html")).render(
        title=title,
        sections=(_section(page, photos) for page in pages),
        photos=photos,
        status=STATUS,
        style=Markup(_own_file("style.css")),
        script=Markup(_own_file("script.js")),
    )
    return html.encode()
