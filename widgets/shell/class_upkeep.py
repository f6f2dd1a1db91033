"""What is done between two turns of the page: keeping the place, and reading ahead."""

from functools import partial

from PySide6.QtCore import QObject, QTimer

from explorer.lessons.class_slides import PdfPage
from explorer.screens.class_screens import screen_of
from explorer.screens.page import HEIGHT, LEAST_WIDTH
from explorer.session.class_player import ClassPlayer
from explorer.session.saved_place import SavedPlace
from explorer.spec.classes import OwnSlide

_IDLE_MILLISECONDS = 250  # from a turn of the page to the work that must not delay it


def _lay_out(slides: list[OwnSlide | PdfPage]) -> None:
    """That reads their pictures and sets their formulas, which are then kept."""
    for slide in slides:
        screen_of(slide).drawing(LEAST_WIDTH, HEIGHT)


class ClassUpkeep(QObject):
    def __init__(self, parent: QObject, classes: ClassPlayer) -> None:
        super().__init__(parent)
        self._classes, self._session = classes, classes.session
        self._read_around: object = None  # the slide whose neighbours were last laid out
        self._stored: SavedPlace | None = None
        self._timer = QTimer(self, singleShot=True, interval=_IDLE_MILLISECONDS)
        self._timer.timeout.connect(self._when_idle)

    def refresh(self) -> None:
        """Call it on every tick."""
        self._classes.follow()
        if not self._timer.isActive():
            self._timer.start()

    def keep_place(self, *, closing: bool = False) -> None:
        """To close the window on the last slide is to finish the class."""
        place, presenting = self._classes.place_to_keep, self._classes.player.is_presenting
        saved = SavedPlace.of(place, presenting=presenting) if place else None
        if saved and closing and saved.is_last:
            saved.presenting = False
        if saved and saved != self._stored:
            self._stored = saved
            saved.store()

    def forget_way_back(self) -> None:
        """Nor will a restart go there."""
        self._classes.forget_detour()
        self._stored = None
        SavedPlace.forget()

    def close(self) -> None:
        self._classes.follow()
        self.keep_place(closing=True)
        self._timer.stop()

    def _when_idle(self) -> None:
        if not self._session.frame_is_pending or self._session.playback.playing:
            self.keep_place()
            self._read_pictures_ahead()
            self._classes.read_ahead()

    def _read_pictures_ahead(self) -> None:
        walk, position = self._classes.walk, self._classes.position
        if position is None or self._read_around == (walk, position):
            return
        self._read_around = walk, position
        near = walk.slides[max(0, position - 1) : position + 3]
        if own := [slide for slide in near if isinstance(slide, OwnSlide | PdfPage)]:
            self._session.background.run("pictures", "", partial(_lay_out, own), waiting=False)
