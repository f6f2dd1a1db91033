"""Pages as slides: one 16:9 page of a PDF for each."""

from collections.abc import Iterable

from PySide6.QtCore import QSize

from widgets.export.page import Page
from widgets.export.pdf import pdf_of

_SLIDE = 1280, 720


def deck_of(title: str, pages: Iterable[Page]) -> bytes:
    """A question takes two pages: without its answer, and with it."""
    screens = (screen for page in pages for screen in (page.screen, page.answer) if screen)
    return pdf_of((screen.drawing(*_SLIDE) for screen in screens), QSize(*_SLIDE), title)
