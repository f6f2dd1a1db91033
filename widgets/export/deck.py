"""Pages as slides: one 16:9 page of a PDF for each."""

from collections.abc import Iterable

from PySide6.QtCore import QSize

from widgets.export.page import Page
from widgets.export.pdf import pdf_of

_SLIDE = 1280, 720


def deck_of(title: str, pages: Iterable[Page]) -> bytes:
    return pdf_of((page.screen.drawing(*_SLIDE) for page in pages), QSize(*_SLIDE), title)
