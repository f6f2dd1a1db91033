"""Small pictures of a class's slides, drawn one at a time while the window is idle."""

from concurrent.futures import Future
from functools import partial
from pathlib import Path

from cachetools import LRUCache
from PySide6.QtCore import QObject, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPixmap
from shiboken6 import isValid

from explorer.drawing.marks import Group
from explorer.engine.store import Store
from explorer.lessons.class_slides import ClassSlide, LessonScreen, SlideName, name_of
from explorer.lessons.library import LibraryEntry
from explorer.screens.class_screens import screen_of
from explorer.screens.page import HEIGHT
from explorer.screens.rehearsal import Rehearsal
from explorer.screens.screen import Screen
from explorer.session.lesson_shelf import ReadLesson, read_lesson
from explorer.session.session import Session
from explorer.session.walk import path_of
from explorer.spec.problems import BadInputError
from widgets.kit import theme
from widgets.kit.painting import paint

ASPECT = 16 / 9
_KEPT_PIXELS = 10_000_000
_KEPT_LESSONS = 2


def paint_scaled(painter: QPainter, pixmap: QPixmap, box: QRectF) -> None:
    """A painter's own scaling skips pixels, and so breaks up small type."""
    width = max(1, round(box.width() * painter.device().devicePixelRatioF()))
    scaled = pixmap.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
    painter.drawPixmap(box, scaled, QRectF(scaled.rect()))


class Thumbnails(QObject):
    """A lesson's pictures are those of its prepared runs, or of any that are in memory."""

    changed = Signal()

    def __init__(self, parent: QObject, session: Session, width: int, pause: int = 0) -> None:
        """`pause` is in milliseconds, before each is drawn."""
        super().__init__(parent)
        self._session, self._width = session, width
        self._pixmaps: LRUCache[SlideName, QPixmap] = LRUCache(
            int(_KEPT_PIXELS * ASPECT / width**2)
        )
        self._current: dict[SlideName, object] = {}  # what each of those was drawn from
        self._wanted: dict[SlideName, ClassSlide] = {}
        self._rehearsals: LRUCache[Path, Rehearsal | None] = LRUCache(_KEPT_LESSONS)
        self._purpose = f"thumbnails {id(self)}"
        self._timer = QTimer(self, singleShot=True, interval=pause)
        self._timer.timeout.connect(self._draw_next)

    def of(self, slide: ClassSlide) -> QPixmap | None:
        """What there is so far. `changed` follows if that was outdated or missing."""
        name = name_of(slide)
        if name not in self._pixmaps or self._current.get(name) != theme.now():
            self._wanted[name] = slide
            if not self._timer.isActive():
                self._timer.start()
        return self._pixmaps.get(name)

    def renew(self) -> None:
        """Lessons have been trained or edited. Each picture stays until its new one is drawn."""
        self._current.clear()
        self._rehearsals.clear()
        self.changed.emit()

    def stop(self) -> None:
        """None of those that were asked for is on show any more."""
        self._wanted.clear()

    def _draw_next(self) -> None:
        if not self._wanted or self._session.background.wants(self._purpose):
            return
        name, slide = next(iter(self._wanted.items()))
        if isinstance(slide, LessonScreen) and slide.entry.path not in self._rehearsals:
            self._read(slide.entry)
            return
        del self._wanted[name]
        self._timer.start()
        self._pixmaps[name], self._current[name] = self._pixmap(self._screen(slide)), theme.now()
        self.changed.emit()

    def _read(self, entry: LibraryEntry) -> None:
        session = self._session
        if entry.path == path_of(session.document.state):
            self._rehearsals[entry.path] = Rehearsal(session.experiment, self._known())
            self._timer.start()
            return
        work, then = partial(read_lesson, entry.path), partial(self._take, entry.path)
        session.background.run(self._purpose, "", work, then, waiting=False)
        session.wake()

    def _take(self, path: Path, read: Future[ReadLesson]) -> None:
        if not isValid(self):  # the lecturer's screen has closed while the lesson was being read
            return
        self._rehearsals[path] = None
        self._timer.start()
        try:
            source, histories = read.result()
        except BadInputError:
            return
        store = self._known()
        for history in histories:
            store.adopt(history)
        self._rehearsals[path] = Rehearsal(source.experiment, store)

    def _known(self) -> Store:
        """What the window's engine has in memory, in a store that can be added to."""
        store, own = Store(), self._session.engine.store
        store.histories, store.answers = dict(own.histories), own.answers
        return store

    def _screen(self, slide: ClassSlide) -> Screen:
        if not isinstance(slide, LessonScreen):
            return screen_of(slide, thumbnail=True)
        rehearsal = self._rehearsals[slide.entry.path]
        return (rehearsal and rehearsal.screen(slide.index)) or Screen(title=slide.entry.title)

    def _pixmap(self, screen: Screen) -> QPixmap:
        pixmap = QPixmap(self._width, round(self._width / ASPECT))
        pixmap.fill(theme.colour("card"))
        marks = screen.drawing(ASPECT * HEIGHT, HEIGHT).marks
        with QPainter(pixmap) as painter:
            paint(painter, [Group(marks, scale=pixmap.height() / HEIGHT)])
        return pixmap
