"""One line above the gallery's tiles: the next lesson, a question to try again, and the record."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu

from explorer.lessons.glossary import plain
from explorer.lessons.library import LibraryEntry
from explorer.session.progress import Progress
from explorer.session.progress_report import totals_of
from explorer.spec.shortening import shortened
from widgets.kit.controls import Button, Label, MenuButton
from widgets.kit.layouts import STRETCH, Box, row
from widgets.kit.menus import add_menu_item


class ProgressLine(Box):
    lesson_wanted = Signal(object)  # an entry
    question_wanted = Signal(object, int)  # an entry, and the question's number in it
    save_wanted = Signal()
    clear_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.next = Button("", self._open_next)
        self.again = Button("", self._ask_again)
        self.later = Label("", "muted")
        self.record = MenuButton("My progress  ▾", self._offer, "tab")
        self.setLayout(row(self.next, self.again, self.later, STRETCH, self.record, spacing=8))
        self._next: LibraryEntry | None = None
        self._due: list[tuple[LibraryEntry, int]] = []
        self._totals: list[str] = []

    def show_progress(self, progress: Progress, entries: Sequence[LibraryEntry]) -> None:
        self._next, self._due = progress.next_lesson(entries), progress.due_questions(entries)
        self._totals = list(totals_of(progress, entries))
        self.next.setVisible(bool(self._next))
        if self._next:
            lead = "Next" if any(map(progress.is_finished, entries)) else "Begin with"
            self.next.show_text(f"{lead}: {shortened(plain(self._next.title), 60)}  ›")
        count = len(self._due)
        self.again.setVisible(count > 0)
        questions = "a missed question" if count == 1 else f"{count} missed questions"
        self.again.show_text(f"Try {questions} again  ›")
        waiting = 0 if count else progress.missed_count
        will = "A missed question comes" if waiting == 1 else f"{waiting} missed questions come"
        self.later.show_text(f"{will} back after your next lesson." if waiting else "")
        self.record.setVisible(bool(progress.records))

    def _open_next(self) -> None:
        self.lesson_wanted.emit(self._next)

    def _ask_again(self) -> None:
        self.question_wanted.emit(*self._due[0])

    def _offer(self, menu: QMenu) -> None:
        for total in self._totals:
            menu.addAction(total).setEnabled(False)
        menu.addSeparator()
        add_menu_item(menu, "Save it to hand in…", self.save_wanted.emit)
        add_menu_item(menu, "Clear it…", self.clear_wanted.emit)
