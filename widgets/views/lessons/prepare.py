"""The button that prepares lessons before class, with its line of progress."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from explorer.hub.catalogue import megabytes
from explorer.lessons.class_slides import minutes_text
from explorer.screens.preparation import Preparation
from explorer.session.downloads import Download
from explorer.session.prepared import to_download
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from widgets.kit.controls import Button, Label
from widgets.kit.plain_text import set_tooltip

_TIP = "Train these lessons now, so that they replay at once in class"


class PrepareControl(QObject):
    advanced = Signal()  # one more lesson is prepared
    downloaded = Signal()  # a model has arrived, so the lessons must be read anew

    def __init__(
        self, parent: QObject, session: Session, lessons: Callable[[], list[Experiment]]
    ) -> None:
        super().__init__(parent)
        self._session, self._lessons = session, lessons
        self.button, self.progress = Button("Prepare", self._toggle), Label("", "muted", wrap=True)
        self.progress.hide()
        self._work: Preparation | None = None
        self._downloads: list[Download] = []  # that preparing has begun
        self._told: object = None  # how far it had got when `advanced` was last emitted
        self._timer = QTimer(self, interval=300)
        self._timer.timeout.connect(self._show_progress)

    def refresh(self) -> None:
        """What a click would download is said before it."""
        sizes = [self._session.downloads.size_of(name) for name in self._missing()]
        label = "Prepare"
        if sizes:
            label += f", and download {megabytes(sum(sizes)) if all(sizes) else 'models'}"
        self.button.show_text("Stop preparing" if self._is_preparing else label)
        seconds = sum(each.lesson.seconds for each in self._lessons() if each.lesson)
        wait = f". That takes about {minutes_text(seconds / 60)} on 2 cores." if seconds else ""
        set_tooltip(self.button, _TIP + wait)

    def _missing(self) -> list[str]:
        return list(dict.fromkeys(name for each in self._lessons() for name in to_download(each)))

    @property
    def _is_preparing(self) -> bool:
        training = self._work and self._work.waiting
        return bool(training) or any(download.running for download in self._downloads)

    def _toggle(self) -> None:
        if self._work and self._is_preparing:
            self._work.stop()
            for download in self._downloads:
                self._session.downloads.cancel(download.name)
        else:
            self._downloads = [self._session.downloads.begin(name) for name in self._missing()]
            self._begin()
            self._timer.start()
        self._show_progress()

    def _begin(self) -> None:
        """Anew after each download, since a lesson can be prepared only with its model."""
        self._session.race.stop_job(self._work)
        self._work = Preparation(self._lessons())
        self._session.race.start_job(self._work)

    def _show_progress(self) -> None:
        if any(download.succeeded for download in self._downloads):
            self._downloads = [download for download in self._downloads if not download.succeeded]
            self.downloaded.emit()
            self._begin()
        if not (work := self._work):
            return
        is_preparing, lines = self._is_preparing, [download.words for download in self._downloads]
        self.refresh()
        if work.waiting:
            number, title = work.total - len(work.waiting) + 1, work.waiting[0].title
            lines.insert(0, f"Preparing {number} of {work.total}, {work.share:.0%}: {title}")
        elif not is_preparing:
            self._timer.stop()
            lines += work.errors
        if self._told != (left := (work, len(work.waiting))):
            self._told = left
            self.advanced.emit()
        done = "What is marked “prepared” replays at once."
        self.progress.show_text("\n".join(filter(None, lines)) or done)
