"""A lesson's screens as slides: one 16:9 page of a PDF for each."""

from dataclasses import replace

from explorer.drawing.marks import Drawing
from widgets.export.figures import exported_drawing
from widgets.export.offscreen import SLIDE, OffscreenArea
from widgets.export.pdf import pdf_of


def deck_of(offscreen: OffscreenArea, last: int | None) -> bytes:
    """The area must be as large as a `SLIDE`. No screen shows a step past `last`."""
    main_area = offscreen.main_area

    def page(index: int) -> Drawing:
        offscreen.show_slide(index, last)
        if not main_area.player.on_screen:
            return exported_drawing(main_area)
        screen = replace(main_area.lesson_screen.content, on_paper=True)
        return screen.drawing(SLIDE.width(), SLIDE.height())

    pages = map(page, range(len(main_area.player.slides)))
    return pdf_of(pages, SLIDE, offscreen.session.experiment.title)
