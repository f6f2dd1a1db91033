"""A lesson's screens as slides: one 16:9 page of a PDF for each."""

from dataclasses import replace

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QSizeF
from PySide6.QtGui import QPageSize, QPainter, QPdfWriter

from widgets.export.figures import dressed
from widgets.export.offscreen import SLIDE, OffscreenArea
from widgets.export.vector import paint_tree
from widgets.kit.painting import paint

_PAGE = QSizeF(SLIDE)
_DOTS = 96  # to the inch, which makes the page as large as a slide usually is


def deck_of(offscreen: OffscreenArea, last: int | None) -> bytes:
    """The area must be as large as a `SLIDE`. No screen shows a step past `last`."""
    main_area, buffer = offscreen.main_area, QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(buffer)
    pdf.setResolution(_DOTS)
    exactly = QPageSize.SizeMatchPolicy.ExactMatch
    pdf.setPageSize(QPageSize(_PAGE * 72 / _DOTS, QPageSize.Unit.Point, "", exactly))
    pdf.setPageMargins(QMarginsF())
    pdf.setTitle(offscreen.session.experiment.title)
    pdf.setCreator("Attention Explorer")
    with QPainter(pdf) as painter:
        for index in range(len(main_area.player.slides)):
            offscreen.show_slide(index, last)
            if index:
                pdf.newPage()
            if main_area.player.on_screen:
                screen = replace(main_area.lesson_screen.content, on_paper=True)
                paint(painter, screen.drawing(_PAGE.width(), _PAGE.height()).marks)
            else:
                with dressed(main_area):
                    paint_tree(main_area, painter)
    return bytes(buffer.data().data())
