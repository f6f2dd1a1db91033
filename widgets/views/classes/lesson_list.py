"""The lessons that a class can be given, each with its screens."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from explorer.lessons.class_slides import (
    LessonScreen,
    minutes_of,
    minutes_text,
    questions_of,
    screens_of,
    title_of,
    with_titles,
)
from explorer.lessons.glossary import plain
from explorer.lessons.library import LibraryEntry, best_matches
from widgets.kit.guard import guarded
from widgets.kit.plain_text import plain_tooltip
from widgets.views.classes.dragging import DraggedSlides, drag

WIDTH = 250


class _Line(QTreeWidgetItem):
    def __init__(self, text: str, entry: LibraryEntry) -> None:
        super().__init__([text])
        self.entry = entry
        self.screens: list[QTreeWidgetItem] = []


class LessonList(QTreeWidget):
    chosen = Signal(object)  # screens

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[_Line] = []
        self.setAccessibleName("The lessons to add")
        self.setHeaderHidden(True)
        self.setIndentation(14)
        self.setWordWrap(True)
        self.setDragEnabled(True)
        self.setExpandsOnDoubleClick(False)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setStyleSheet("* { activate-on-singleclick: 0; }")
        self.itemActivated.connect(self.choose)

    def show_entries(self, entries: Sequence[LibraryEntry]) -> None:
        """The teacher's own come first."""
        self.clear()
        self._lines = []
        for entry in sorted((x for x in entries if x.experiment), key=lambda x: not x.own):
            screens = screens_of(entry)
            question = plain(entry.title)
            line = _Line(f"{question} (yours)" if entry.own else question, entry)
            about = f"{question}\n{entry.name}, {minutes_text(minutes_of(with_titles(screens)))}"
            line.setToolTip(0, plain_tooltip(about))
            for number, screen in enumerate(screens if entry.lesson.screens[1:] else (), 1):
                title = plain(title_of(screen))
                line.screens.append(QTreeWidgetItem(line, [f"{number}  {title}"]))
                line.screens[-1].setToolTip(0, plain_tooltip(title))
            for screen in questions_of(entry):
                title = f"Question: {title_of(screen)}"
                line.screens.append(QTreeWidgetItem(line, [title]))
                line.screens[-1].setToolTip(0, plain_tooltip(f"{title}\nOnly if you add it."))
            for each, indent in [(line, 1), *((child, 2) for child in line.screens)]:
                each.setSizeHint(0, self._size_of(each.text(0), indent))
            self._lines.append(line)
            self.addTopLevelItem(line)

    def _size_of(self, text: str, indent: int) -> QSize:
        """A tree wraps its lines, but does not make room for that."""
        room = QRect(0, 0, WIDTH - 36 - indent * self.indentation(), 0)
        needed = self.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, text)
        return QSize(room.width(), needed.height() + 10)

    def filter(self, search: str) -> None:
        """The best match is selected, so that Enter adds it."""
        matches = [entry.path for entry in best_matches((x.entry for x in self._lines), search)]
        self.clearSelection()
        for line in self._lines:
            line.setHidden(line.entry.path not in matches)
            if search.strip() and [line.entry.path] == matches[:1]:
                self.setCurrentItem(line)

    @property
    def screens(self) -> list[LessonScreen]:
        """Of the selected lines, in the list's order."""
        found: list[LessonScreen] = []
        for line in self._lines:
            taught = screens_of(line.entry)
            every = [*taught, *questions_of(line.entry)]
            chosen = [i for i, child in enumerate(line.screens) if child.isSelected()]
            found += taught if line.isSelected() else [every[i] for i in chosen]
        return found

    def choose(self) -> None:
        if screens := self.screens:
            self.chosen.emit(screens)

    @guarded
    def startDrag(self, actions: Qt.DropAction) -> None:
        look = self.visualRect(self.currentIndex())
        drag(self.viewport(), DraggedSlides(self.screens), look)
