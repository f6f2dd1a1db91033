"""The course of lessons, with a search, the suggested classes, and preparing them before class."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFileDialog, QGridLayout, QLineEdit

from explorer.files.starters import exercises
from explorer.hub.catalogue import megabytes
from explorer.lessons.library import (
    LibraryEntry,
    catalogue,
    course_numbers,
)
from explorer.session.downloads import Download
from explorer.session.preferences import Preferences
from explorer.session.prepared import Preparation, is_prepared, to_download
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from widgets.kit import theme
from widgets.kit.controls import Button, Label, Tabs
from widgets.kit.guard import guarded
from widgets.kit.layouts import STRETCH, Box, VerticalScrollArea, clear_layout, column, row
from widgets.views.lessons.tile import Tile

OWN, CODING = "Your own lessons", "Coding exercises"


class Gallery(Box):
    chosen = Signal(object, object)  # an entry, and the entries that a clicker walks through
    exercise_chosen = Signal(object)
    closed = Signal()

    def __init__(self, session: Session, preferences: Preferences) -> None:
        super().__init__(role="page")
        self.session, self.preferences = session, preferences
        self.entries: list[LibraryEntry] = []
        self.tiles: list[Tile] = []  # of the lessons
        self._exercises = exercises()
        self.preparation: Preparation | None = None
        self._downloads: list[Download] = []  # that preparing has begun
        self.search = QLineEdit()
        self.search.setPlaceholderText("Search the lessons")
        self.search.setAccessibleName("Search the lessons")
        self.search.setFixedWidth(220)
        self.search.textChanged.connect(self._arrange)
        self.search.returnPressed.connect(self._start)
        self.classes = Tabs({"": "All"})
        self.classes.chosen.connect(self._arrange)
        self.start = Button("Start", self._start, "primary", tip="Open the first of these lessons")
        self.prepare = Button(
            "Prepare",
            self._prepare,
            tip="Train these lessons now, so that they replay at once in class",
        )
        self.progress = Label("", "muted", wrap=True)
        folder = Button(
            "My folder…", self._choose_folder, tip="Choose the folder of your own lessons"
        )
        back = Button("", self.closed.emit, icon="close", tip="Back to the experiment (Esc)")
        self._body = column(spacing=8)
        top = row(
            Label("Lessons", "title"),
            self.search,
            STRETCH,
            self.start,
            self.prepare,
            folder,
            back,
            spacing=10,
        )
        self.setLayout(
            column(
                top,
                row(self.classes, STRETCH),
                self.progress,
                (VerticalScrollArea(self._body), 1),
                spacing=8,
                margin=16,
            )
        )
        self.progress.hide()
        self._columns = 0
        self._marked: object = None  # how far preparing had got when the tiles were last marked
        self._timer = QTimer(self, interval=300)
        self._timer.timeout.connect(self._show_progress)

    def reload(self) -> None:
        self.entries = catalogue(self.preferences.own_lessons)
        self._arrange()
        self.search.setFocus()

    def listed(self) -> list[LibraryEntry]:
        entries = self.entries
        return [entry for entry in entries if entry.matches(self.search.text())]

    def _arrange(self) -> None:
        clear_layout(self._body)
        self.tiles, self._columns = [], self._fitting_columns()
        groups: dict[str, list[LibraryEntry]] = {}
        numbers = course_numbers(self.entries)
        for entry in self.listed():
            title = OWN if entry.own else entry.part
            if entry.path in numbers:
                title = f"Part {numbers[entry.path][0]} · {title}"
            groups.setdefault("In this order" if self.classes.value else title, []).append(entry)
        for title, entries in groups.items():
            tiles = [Tile(x, ".".join(map(str, numbers.get(x.path, ())))) for x in entries]
            self.tiles += tiles
            self._add_group(title, tiles)
        coding = [LibraryEntry(x.kind, x.race, x.preview, "", own=False) for x in self._exercises]
        search = "" if self.search.text().casefold() in CODING.casefold() else self.search.text()
        tiles = [
            Tile(x, "in Python") for x in coding if x.matches(search) and not self.classes.value
        ]
        if tiles:
            self._add_group(CODING, tiles)
        elif not groups:
            self._body.addWidget(Label("No lesson matches. Try fewer words.", "muted"))
        self._body.addStretch(1)
        self.start.setEnabled(bool(groups))
        self._label_prepare()
        QTimer.singleShot(0, self, self._mark_prepared)

    def _add_group(self, title: str, tiles: list[Tile]) -> None:
        grid = QGridLayout()
        grid.setSpacing(8)
        for index, tile in enumerate(tiles):
            tile.clicked.connect(self._open_tile)
            grid.addWidget(tile, index // self._columns, index % self._columns)
        for index in range(self._columns):
            grid.setColumnStretch(index, 1)
        self._body.addWidget(Label(title.upper(), "section"))
        self._body.addLayout(grid)

    def _mark_prepared(self) -> None:
        for tile in self.tiles:
            tile.prepared = bool(tile.entry.experiment and is_prepared(tile.entry.experiment))
            tile.update()

    def _fitting_columns(self) -> int:
        return max(1, self.width() // theme.px(300))

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._columns != self._fitting_columns():
            self._arrange()

    def _open_tile(self) -> None:
        tile = self.sender()
        assert isinstance(tile, Tile)
        if exercise := next((x for x in self._exercises if x.race == tile.entry.path), None):
            self.exercise_chosen.emit(exercise)
        else:
            self._open(tile.entry)

    def _open(self, entry: LibraryEntry) -> None:
        self.chosen.emit(entry, self.listed() if self.classes.value else self.entries)

    def _start(self) -> None:
        for entry in self.listed()[:1]:
            self._open(entry)

    def _lessons(self) -> list[Experiment]:
        return [x.experiment for x in self.listed() if x.experiment and not x.lesson.challenge]

    def _missing(self) -> list[str]:
        return list(dict.fromkeys(name for each in self._lessons() for name in to_download(each)))

    @property
    def _is_preparing(self) -> bool:
        training = self.preparation and self.preparation.waiting
        return bool(training) or any(download.running for download in self._downloads)

    def _label_prepare(self) -> None:
        """What a click would download is said before it."""
        sizes = [self.session.downloads.size_of(name) for name in self._missing()]
        label = "Prepare"
        if sizes:
            label += f", and download {megabytes(sum(sizes)) if all(sizes) else 'models'}"
        self.prepare.show_text("Stop preparing" if self._is_preparing else label)

    def _prepare(self) -> None:
        if self.preparation and self._is_preparing:
            self.preparation.stop()
            for download in self._downloads:
                self.session.downloads.cancel(download.name)
        else:
            self._downloads = [self.session.downloads.begin(name) for name in self._missing()]
            self._begin_preparing()
            self._timer.start()
        self._show_progress()

    def _begin_preparing(self) -> None:
        """Anew after each download, since a lesson can be prepared only with its model."""
        self.session.race.stop_job(self.preparation)
        self.preparation = Preparation(self._lessons())
        self.session.race.start_job(self.preparation)

    def _show_progress(self) -> None:
        if any(download.succeeded for download in self._downloads):
            self._downloads = [download for download in self._downloads if not download.succeeded]
            self.entries, self._marked = catalogue(self.preferences.own_lessons), None
            self._arrange()
            self._begin_preparing()
        if not (work := self.preparation):
            return
        is_preparing, lines = self._is_preparing, [download.words for download in self._downloads]
        self._label_prepare()
        if work.waiting:
            number, title = work.total - len(work.waiting) + 1, work.waiting[0].title
            lines.insert(0, f"Preparing {number} of {work.total}, {work.share:.0%}: {title}")
        elif not is_preparing:
            self._timer.stop()
            lines += work.errors
        text = "\n".join(filter(None, lines)) or "Lessons marked “prepared” replay at once."
        if self._marked != (left := (work, len(work.waiting))):
            self._marked = left
            self._mark_prepared()
        self.progress.show_text(text)

    def _choose_folder(self) -> None:
        start = str(self.preferences.own_lessons)
        if folder := QFileDialog.getExistingDirectory(
            self, "The folder of your own lessons", start
        ):
            self.preferences.change(lessons_folder=folder)
            self.reload()
