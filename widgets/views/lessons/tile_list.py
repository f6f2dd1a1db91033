"""The gallery's tiles, in the parts of the course."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout

from explorer.files.starters import exercises
from explorer.lessons.library import LibraryEntry, best_matches, course_numbers
from explorer.session.prepared import is_prepared
from explorer.session.progress import Progress
from widgets.kit import theme
from widgets.kit.controls import Label
from widgets.kit.guard import guarded
from widgets.kit.layouts import Box, VerticalScrollArea, column
from widgets.views.lessons.tile import Tile

OWN, CODING = "Your own lessons", "Coding exercises"


class TileList(Box):
    chosen = Signal(object)  # an entry
    exercise_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.tiles: list[Tile] = []  # of the lessons
        self.progress: Progress | None = None  # to mark on them
        self._entries: list[LibraryEntry] = []
        self._exercises = exercises()
        self._search, self._columns = "", 0
        self._body = column(spacing=8)
        self._scrolling = VerticalScrollArea(self._body)
        self.setLayout(column(self._scrolling))

    @property
    def listed(self) -> list[LibraryEntry]:
        return best_matches(self._entries, self._search)

    def show_entries(self, entries: Sequence[LibraryEntry], search: str) -> None:
        self._entries, self._search = list(entries), search
        self._arrange()

    def mark_prepared(self) -> None:
        for tile in self.tiles:
            tile.prepared = bool(tile.entry.experiment and is_prepared(tile.entry.experiment))
            tile.update()

    def _arrange(self) -> None:
        """In a new box: filling the one on show would squeeze its tiles for a frame."""
        self._body = column(spacing=8)
        content, scrolled = Box(self._body), self._scrolling.verticalScrollBar().value()
        self.tiles, self._columns = [], self._fitting_columns()
        groups: dict[str, list[LibraryEntry]] = {}
        numbers = course_numbers(self._entries)
        for entry in self.listed:
            title = OWN if entry.own else entry.part
            if entry.path in numbers:
                title = f"Part {numbers[entry.path][0]} · {title}"
            groups.setdefault("Found" if self._search.strip() else title, []).append(entry)
        for title, entries in groups.items():
            tiles = [Tile(x, ".".join(map(str, numbers.get(x.path, ())))) for x in entries]
            for tile in tiles:
                tile.show_progress(self.progress)
            self.tiles += tiles
            self._add_group(title, tiles)
        coding = [LibraryEntry(x.kind, x.race, x.preview, "", own=False) for x in self._exercises]
        search = "" if self._search.casefold() in CODING.casefold() else self._search
        if tiles := [Tile(x, "in Python") for x in coding if x.matches(search)]:
            self._add_group(CODING, tiles)
        elif not groups:
            self._body.addWidget(Label("No lesson matches. Try fewer words.", "muted"))
        self._body.addStretch(1)
        if old := self._scrolling.takeWidget():
            old.deleteLater()
        self._scrolling.setWidget(content)
        self._scrolling.verticalScrollBar().setValue(scrolled)
        QTimer.singleShot(0, self, self.mark_prepared)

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

    def _fitting_columns(self) -> int:
        return max(1, self.width() // theme.px(296))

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
            self.chosen.emit(tile.entry)
