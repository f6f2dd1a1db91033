"""The screens of a class that are no lesson's: the lecturer's own, and the titles of lessons."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from explorer.drawing.bitmap import Bitmap
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing
from explorer.figures.paragraph import set_words
from explorer.files.pictures import FULL, THUMBNAIL, page_text, read_page, read_picture
from explorer.lessons.class_slides import LessonTitle, PdfPage, title_of
from explorer.lessons.classes import OpenClass
from explorer.screens.illustration import illustrate_bitmap
from explorer.screens.own_words import BACK_ROW, OwnWords, lay_out
from explorer.screens.page import HEIGHT, LEAST, LEAST_WIDTH, SMALL
from explorer.screens.screen import Screen
from explorer.spec.classes import OwnSlide
from explorer.spec.problems import BadInputError

_WIDE = 16 * HEIGHT // 9


def screen_of(slide: OwnSlide | PdfPage | LessonTitle, *, thumbnail: bool = False) -> Screen:
    """Its `count` is for the caller to fill in. A part that cannot be shown is left out.

    It reads the slide's picture or page, so a call on another thread gets that ready.
    """
    height = THUMBNAIL if thumbnail else FULL
    if isinstance(slide, PdfPage):
        return _page_screen(slide, height)
    if isinstance(slide, LessonTitle):
        experiment = slide.entry.experiment
        return TitleScreen(
            title=slide.entry.title, text=experiment.description if experiment else ""
        )
    if slide.image:
        with suppress(BadInputError):
            bitmap = read_picture(path := Path(slide.image), height)
            shown = [illustrate_bitmap(bitmap, f"A picture: {path.stem}")]
            return OwnScreen(title=slide.slide, text=slide.text, illustrations=shown, bitmap=bitmap)
    if slide.text.strip():
        return OwnScreen(title=slide.slide, text=slide.text)
    return TitleScreen(title=slide.slide)


def class_problems(opened: OpenClass) -> list[str]:
    """Its `problems`, and those that show only once its slides are laid out."""
    found = list(opened.problems)
    for number, slide in enumerate(opened.slides, 1):
        if isinstance(slide, OwnSlide) and (problem := fit_problem(slide)):
            found.append(f"Slide {number}: {problem}")
    return found


def fit_problem(slide: OwnSlide) -> str:
    """Empty if all of its text shows at 4:3, and the back row can read it at 16:9."""
    screen = screen_of(slide, thumbnail=True)
    if not isinstance(screen, OwnScreen):
        return ""
    wide, narrow = (screen.layout(width, HEIGHT).passage for width in (_WIDE, LEAST_WIDTH))
    if wide.is_cut or narrow.is_cut:
        return "its text does not fit. Shorten it, or make two slides."
    if wide.size < BACK_ROW:
        return "its text fits only in type too small for the back row. Make two slides."
    if wide.least_size < BACK_ROW:
        return r"a formula fits only in type too small for the back row. Break it with \\."
    return ""


def _page_screen(page: PdfPage, height: int) -> Screen:
    try:
        bitmap = read_page(page.path, page.number, height)
    except BadInputError:
        return PageScreen(title=title_of(page))

    def describe() -> str:
        with suppress(BadInputError):
            return page_text(page.path, page.number) or "A page without text."
        return ""

    return PageScreen(title=title_of(page), illustrations=[illustrate_bitmap(bitmap, describe)])


def _page(width: float, height: float) -> Rect:
    margin = 64 if width > 1100 else 44
    return Rect.between(margin, 36, width - margin, height - 48)


def _numbered(count: str, width: float, height: float) -> Drawing:
    drawing = Drawing(LEAST)
    drawing.text((_page(width, height).right, height - 26), count, SMALL, "muted", "right")
    return drawing


@dataclass(frozen=True, kw_only=True)
class OwnScreen(Screen):
    """A title with text, a picture, or both."""

    bitmap: Bitmap | None = None

    def layout(self, width: float, height: float) -> OwnWords:
        return lay_out(self.title, self.text, self.bitmap, _page(width, height))

    def drawing(self, width: float, height: float) -> Drawing:
        drawing = _numbered(self.count, width, height)
        self.layout(width, height).draw(drawing)
        return drawing


@dataclass(frozen=True, kw_only=True)
class TitleScreen(Screen):
    """It begins a part of the class, or a lesson."""

    def drawing(self, width: float, height: float) -> Drawing:
        drawing = _numbered(self.count, width, height)
        page = _page(width, height).adjusted(32, 0, -32, 0)
        set_in_page = partial(set_words, width=page.width, displays=False)
        title = set_in_page(self.title, size=64, lines=2, least=48, bold=True)
        if title.is_cut:
            title = set_in_page(self.title, size=48, lines=5, least=32, bold=True)
        text = set_in_page(self.text, size=30, lines=5, least=BACK_ROW)
        whole = title.height + (text.height + 24 if text.lines else 0)
        top = page.centre_y - whole / 2
        if title.lines:
            drawing.rectangle(Rect(page.left, top - 26, 96, 8), HIGHLIGHT, None, 4)
        text.draw(drawing, (page.left, title.draw(drawing, (page.left, top)) + 24), "muted")
        return drawing


@dataclass(frozen=True, kw_only=True)
class PageScreen(Screen):
    """A page of a PDF, with nothing drawn over it."""

    def drawing(self, width: float, height: float) -> Drawing:
        drawing = Drawing(LEAST)
        for page in self.illustrations:
            if page.draw:
                page.draw(drawing, Rect(0, 0, width, height))
        return drawing
