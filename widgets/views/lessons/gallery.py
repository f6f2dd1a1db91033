"""Lessons and classes: the course with its search, and a tab for each class."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMenu, QStackedWidget

from explorer.files.class_archive import unpacked_classes
from explorer.files.classes import class_title
from explorer.files.presets import COURSE, shipped_classes
from explorer.lessons.classes import OpenClass, open_class
from explorer.lessons.library import LibraryEntry, catalogue, own_classes
from explorer.session.class_editor import ClassEditor
from explorer.session.preferences import Preferences
from explorer.session.progress import Progress
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from explorer.spec.shortening import shortened
from widgets.kit import theme
from widgets.kit.controls import Button, MenuButton, Tabs
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.kit.menus import add_menu_item
from widgets.views.classes.page import ClassPage
from widgets.views.lessons.prepare import PrepareControl
from widgets.views.lessons.progress_line import ProgressLine
from widgets.views.lessons.tile_list import TileList

_ALL, _OWN = "", "own"  # tabs, beside those of the shipped classes' files


class Gallery(Box):
    class_wanted = Signal(object)  # its file
    closed = Signal()

    def __init__(self, session: Session, preferences: Preferences) -> None:
        super().__init__(role="page")
        self.preferences = preferences
        self.entries: list[LibraryEntry] = []
        self._shipped = {str(x): class_title(x) for x in shipped_classes().values() if x != COURSE}
        self._own: ClassEditor | None = None  # the last class on show that is not shipped
        self.search = QLineEdit(placeholderText="Search all lessons")
        self.search.setAccessibleName("Search the lessons")
        self.search.setMinimumWidth(190)
        self.search.textChanged.connect(self._arrange)
        self.search.returnPressed.connect(self._open_first)
        self.tabs = Tabs()
        self.tabs.chosen.connect(self._choose_tab)
        self.lessons, self.progress = TileList(), ProgressLine()
        self.page = ClassPage(session, ClassEditor(None, preferences.own_lessons))
        self.page.changed.connect(self._follow_class)
        self.prepare = PrepareControl(self, session, self._to_prepare)
        self.prepare.advanced.connect(self._mark_prepared)
        self.prepare.downloaded.connect(self._read_again)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.lessons)
        self._stack.addWidget(self.page)
        classes = row(
            self.tabs,
            MenuButton("My classes  ▾", self._offer_own, "tab"),
            Button("+ New class", self.new_class, tip="Compose a class of lessons and your slides"),
            STRETCH,
            self.prepare.button,
        )
        self._desk_only = Box(classes)
        back = Button("", self.closed.emit, icon="close", tip="Back to the experiment (Esc)")
        top = row((self.search, 1), (self._desk_only, 1000), STRETCH, back, spacing=10)
        above = top, self.prepare.progress, self.progress
        self.setLayout(column(*above, (self._stack, 1), spacing=8, margin=12))
        self._stack.currentChanged.connect(self._place_progress)
        self._show_tabs(_ALL)

    @property
    def open_class(self) -> OpenClass | None:
        """The one on show, if any is."""
        shows_it = self.tabs.value != _ALL and self._stack.currentWidget() is self.page
        return self.page.open_class if shows_it and self.isVisible() else None

    def reload(self) -> None:
        """In Present there are only the lessons, since a class's page has notes and results."""
        self.entries = catalogue(self.preferences.own_lessons)
        self._desk_only.setVisible(not theme.now().presenting)
        if self.tabs.value != _ALL:
            self.page.editor.read_again()
            self.page.show_class(self.page.editor, self.entries)
        self.show_progress()
        if self._stack.currentWidget() is self.lessons:
            self.search.setFocus()
            self.search.selectAll()

    def show_progress(self) -> None:
        """It is the student's own, so a class never sees it."""
        progress = Progress()
        self.lessons.progress = None if theme.now().presenting else progress
        self.progress.show_progress(progress, self.entries)
        self._arrange()

    def _place_progress(self) -> None:
        shows_all = self._stack.currentWidget() is self.lessons and not self.search.text()
        self.progress.setVisible(shows_all and not theme.now().presenting)

    def show_class(self, shown: OpenClass | None) -> None:
        """None begins a new one."""
        editor = ClassEditor(shown, self.preferences.own_lessons)
        self.search.clear()
        self._show_editor(editor)

    def new_class(self) -> None:
        self.show_class(None)

    def _show_editor(self, editor: ClassEditor) -> None:
        self._stack.setCurrentWidget(self.page)
        self.page.show_class(editor, self.entries)
        self._follow_class()
        self._mark_prepared()

    def _follow_class(self) -> None:
        tab = str(self.page.open_class.path)
        if tab not in self._shipped:
            tab, self._own = _OWN, self.page.editor
        self._show_tabs(tab)
        self.prepare.refresh()

    def _show_tabs(self, chosen: str) -> None:
        own = {_OWN: shortened(self._own.open_class.title, 22)} if self._own else {}
        self.tabs.set({_ALL: "All lessons"} | self._shipped | own, chosen)

    def _choose_tab(self, tab: str) -> None:
        self.search.clear()
        if tab == _ALL:
            self._arrange()
        elif tab == _OWN and self._own:
            self._show_editor(self._own)
        else:
            self.show_class(open_class(Path(tab)))

    def _arrange(self) -> None:
        """A search looks through all lessons, whichever class was on show."""
        search = self.search.text()
        if search or self.tabs.value == _ALL or theme.now().presenting:
            self._stack.setCurrentWidget(self.lessons)
            self.lessons.show_entries(self.entries, search)
        else:
            self._stack.setCurrentWidget(self.page)
        self._place_progress()
        self.prepare.refresh()

    def _open_first(self) -> None:
        if self._stack.currentWidget() is self.lessons:
            for entry in self.lessons.listed[:1]:
                self.lessons.chosen.emit(entry)

    def _to_prepare(self) -> list[Experiment]:
        if self._stack.currentWidget() is self.page:
            return self.page.open_class.to_prepare
        return [
            x.experiment for x in self.lessons.listed if x.experiment and not x.lesson.challenge
        ]

    def _mark_prepared(self) -> None:
        self.lessons.mark_prepared()
        self.page.renew_thumbnails()

    def _read_again(self) -> None:
        self.entries = catalogue(self.preferences.own_lessons)
        self.page.editor.read_again()
        self._arrange()

    def _offer_own(self, menu: QMenu) -> None:
        for path in [*own_classes(self.preferences.own_lessons), *unpacked_classes()]:
            wanted = partial(self.class_wanted.emit, path)
            add_menu_item(menu, shortened(class_title(path), 60), wanted, tip=path.name)
        menu.addSeparator()
        tip = f"Your lessons and classes are in {self.preferences.own_lessons}"
        add_menu_item(menu, "Choose my folder…", self._choose_folder, tip=tip)

    def _choose_folder(self) -> None:
        start, title = str(self.preferences.own_lessons), "The folder of your lessons and classes"
        if folder := QFileDialog.getExistingDirectory(self, title, start):
            self.preferences.change(lessons_folder=folder)
            self.reload()
