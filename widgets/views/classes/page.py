"""A class's page in the gallery: its slides, its minutes and its problems, and composing it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMenu

from explorer.lessons.class_slides import Missing, Piece, minutes_text
from explorer.lessons.classes import OpenClass
from explorer.lessons.library import LibraryEntry
from explorer.screens.class_screens import class_problems
from explorer.session.class_editor import ClassEditor, pieces_in
from explorer.session.prepared import is_prepared, to_download
from explorer.session.session import Session
from explorer.spec.classes import UNTITLED_CLASS, OwnSlide
from explorer.spec.fields import parse_number
from explorer.spec.problems import BadInputError
from widgets.kit.controls import Button, ElidedLabel, Label, MenuButton
from widgets.kit.guard import guarded
from widgets.kit.layouts import Box, column, row
from widgets.kit.menus import add_menu_item
from widgets.kit.plain_text import set_tooltip
from widgets.kit.roles import set_role
from widgets.views.classes.dragging import ComposingGrid
from widgets.views.classes.lesson_list import WIDTH, LessonList
from widgets.views.classes.slide_form import PICTURE_PATTERNS, SlideForm

CLASS_EXPORTS = {
    ".pdf": "Slides (PDF)…",
    ".html": "Handout (HTML)…",
    ".attc": "One file to pass on, with your notes…",
}
_SHOWN_PROBLEMS = 4
_RELOAD_MILLISECONDS = 1000


class ClassPage(Box):
    shown = Signal()  # another class
    changed = Signal(object)  # the class as it was before
    started = Signal(int)  # at this position
    resumed = Signal()
    presented = Signal()
    exported = Signal(str)  # with this suffix

    def __init__(self, session: Session, editor: ClassEditor) -> None:
        super().__init__()
        self.editor = editor
        self._row: int | None = None  # of the piece in the form
        self._refusal = ""
        self.title = QLineEdit(placeholderText="The class's title", maxLength=200)
        self.title.setAccessibleName("The class's title")
        self.title.setProperty("role", "example")
        self.title.setFixedWidth(WIDTH)
        self.title.editingFinished.connect(self._retitle)
        self.summary, self.problems = ElidedLabel("", "muted"), Label("", "warn", wrap=True)
        self.resume = Button("", self.resumed.emit)
        self.export = MenuButton("Export  ▾", self._offer_exports)
        self.present = Button("Present", self.presented.emit, "primary")
        self.filter = QLineEdit(placeholderText="Find a lesson to add")
        self.filter.setAccessibleName("Find a lesson to add")
        self.lessons, self.grid, self.form = (
            LessonList(),
            ComposingGrid(session),
            SlideForm(session),
        )
        adding = row(
            Button("+ Lesson", self._add_lesson, tip="Add the selected lesson or screens"),
            Button("+ Slide", self._add_slide, tip="Add a slide of your own"),
            Button("+ File…", self._choose_files, tip="Add pictures, a PDF's pages, or a lesson"),
            spacing=4,
        )
        left = Box(column(adding, self.filter, (self.lessons, 1)))
        left.setFixedWidth(WIDTH)
        self._undo = Button("", self.undo, icon="undo", tip="Undo")
        self._redo = Button("", self.redo, icon="redo", tip="Redo")
        buttons = self._undo, self._redo, self.resume, self.export, self.present
        top = row(self.title, (self.summary, 1), *buttons, spacing=10)
        body = row(left, (self.grid, 1), self.form, spacing=10)
        self.setLayout(column(top, self.problems, (body, 1), spacing=8))
        self._connect()
        self._timer = QTimer(self, interval=_RELOAD_MILLISECONDS)
        self._timer.timeout.connect(self._reload)

    def _connect(self) -> None:
        self.filter.textChanged.connect(self.lessons.filter)
        self.filter.returnPressed.connect(self._add_found)
        self.lessons.chosen.connect(self._add)
        self.grid.pieces_dropped.connect(self._insert)
        self.grid.files_dropped.connect(self._insert_files)
        self.grid.moved.connect(self._move)
        self.grid.nudged.connect(self._nudge)
        self.grid.removed.connect(self._remove)
        self.grid.itemActivated.connect(self._open_slide)
        self.grid.itemSelectionChanged.connect(self._show_selection)
        self.grid.setStyleSheet("* { activate-on-singleclick: 0; }")
        self.form.edited.connect(self._change)
        self.form.opened.connect(self._open_slide)
        self.form.removed.connect(self._remove)

    @property
    def open_class(self) -> OpenClass:
        return self.editor.open_class

    def show_class(self, editor: ClassEditor, entries: Sequence[LibraryEntry]) -> None:
        self.form.flush()
        self.editor, self._refusal, self._row = editor, "", None
        self.lessons.show_entries(entries)
        self.filter.clear()
        self.renew_thumbnails()
        self._show([])
        self.grid.scrollToTop()
        self.shown.emit()
        (self.grid if editor.pieces else self.title).setFocus()

    def show_place(self, position: int | None, *, is_waiting: bool) -> None:
        """Where the class was left, if it was. While it `is_waiting` there, F5 goes on."""
        self.resume.setVisible(bool(position))
        self.resume.show_text(f"Go on at slide {(position or 0) + 1}")
        self.present.show_text("Present from the start" if position else "Present")
        usual = self.resume if position and is_waiting else self.present
        for button in (self.resume, self.present):
            set_role(button, "primary" if button is usual else "")
            set_tooltip(button, "F5" if button is usual else "")

    def renew_thumbnails(self) -> None:
        self.grid.thumbnails.renew()
        self.form.preview.thumbnails.renew()
        self._show_summary()

    def undo(self) -> None:
        self._edit(self.editor.undo)

    def redo(self) -> None:
        self._edit(self.editor.redo)

    def save_as(self, path: Path) -> None:
        self._edit(partial(self.editor.save_as, path))

    def add_files(self, paths: Sequence[Path]) -> None:
        self._insert_files(self._after_selection(), paths)

    # Edits

    def _edit(self, change: Callable[[], Sequence[Piece] | None], *, typed: bool = False) -> None:
        """`change` returns the pieces to select. An edit that was `typed` leaves the form alone."""
        if not typed:
            self.form.flush()
        before, self._refusal, chosen = self.open_class, "", None
        try:
            chosen = change()
        except BadInputError as error:
            self._refusal = str(error)
        if typed:
            self.grid.show_pieces(self.editor.pieces)
            self._show_form(keeps_text=True)
            self._show_summary()
        else:
            self._show(self.editor.rows_of(chosen or ()))
        if self.open_class is not before:
            self.changed.emit(before)

    def _after_selection(self) -> int:
        rows = self.editor.with_their_screens(self.grid.rows)
        return rows[-1] + 1 if rows else len(self.editor.pieces)

    def _add(self, pieces: Sequence[Piece]) -> None:
        self._insert(self._after_selection(), pieces)

    def _add_lesson(self) -> None:
        if not self.lessons.screens:
            self.filter.setFocus()
            self._refusal = "Select a lesson in the list, or some of its screens."
            self._show_summary()
        self.lessons.choose()

    def _add_found(self) -> None:
        self.lessons.choose()
        self.filter.clear()

    def _add_slide(self) -> None:
        self._add([OwnSlide(slide="")])
        self.form.title.setFocus()

    def _choose_files(self) -> None:
        kinds = (
            f"Pictures, PDFs and lessons (*.pdf {PICTURE_PATTERNS} *.toml *.attx);;All files (*)"
        )
        names = QFileDialog.getOpenFileNames(self, "Add to the class", "", kinds)[0]
        self.add_files(list(map(Path, names)))

    def _insert(self, at: int, pieces: Sequence[Piece]) -> None:
        def insert() -> Sequence[Piece]:
            self.editor.insert(at, pieces)
            return pieces[-1:]

        self._edit(insert)

    def _insert_files(self, at: int, paths: Sequence[Path]) -> None:
        def insert() -> Sequence[Piece]:
            pieces = [piece for path in paths for piece in pieces_in(path)]
            self.editor.insert(at, pieces)
            return pieces[-1:]

        self._edit(insert)

    def _move(self, rows: Sequence[int], before: int) -> None:
        self._edit(partial(self.editor.move, rows, before))

    def _nudge(self, by: int) -> None:
        self._edit(partial(self.editor.nudge, self.grid.rows, by))

    def _remove(self) -> None:
        if rows := self.grid.rows:
            self._edit(partial(self.editor.remove, rows))
            self.grid.select([min(rows[0], self.grid.count() - 1)] if self.grid.count() else [])

    def _change(self, key: str, typed: str) -> None:
        def change() -> None:
            value: str | float | None = typed
            if key == "minutes":
                value = _minutes_in(typed)
            elif key == "slide":
                value = " ".join(typed.split())
            if self._row is not None:
                self.editor.change(self._row, **{key: value})

        self._edit(change, typed=True)

    def _retitle(self) -> None:
        if self.title.isModified():
            self.title.setModified(False)
            self._edit(partial(self.editor.retitle, self.title.text()), typed=True)

    def _reload(self) -> None:
        before, fault = self.open_class, self.editor.fault
        if self.editor.reload():
            self._row = None
            self.renew_thumbnails()
            self._show([])
            self.changed.emit(before)
        elif self.editor.fault != fault:
            self._show_summary()

    # Showing

    def _show(self, rows: Sequence[int]) -> None:
        self._row = None
        self.grid.show_pieces(self.editor.pieces)
        self.grid.select(rows)
        self._show_selection()
        self._show_summary()

    def _show_selection(self) -> None:
        self.form.flush()
        rows = self.grid.rows
        self._row = rows[0] if len(rows) == 1 and rows[0] < len(self.editor.pieces) else None
        self._show_form()

    def _show_form(self, *, keeps_text: bool = False) -> None:
        piece = None if self._row is None else self.editor.pieces[self._row]
        self.form.show_piece(piece, len(self.grid.rows), keeps_text=keeps_text)

    def _show_summary(self) -> None:
        shown = self.open_class
        if not self.title.isModified():
            self.title.setText("" if shown.title == UNTITLED_CLASS else shown.title)
        count = len(shown.slides)
        facts = [f"{count} {'slide' if count == 1 else 'slides'}"]
        facts += [f"about {minutes_text(shown.minutes)}"] if count else []
        if shown.lessons:
            facts.append("prepared" if all(map(is_prepared, shown.to_prepare)) else "not prepared")
        if shown.is_shipped:
            facts.append("editing makes your own copy")
        elif shown.path and not self.editor.fault:
            facts.append(f"saved as {shown.path.name}")
        self.summary.setText("  ·  ".join(facts))
        set_tooltip(self.summary, str(shown.path or ""))
        self.export.setEnabled(bool(count and shown.path and not self.editor.fault))
        self.present.setEnabled(bool(count))
        self._undo.setEnabled(self.editor.can_undo)
        self._redo.setEnabled(self.editor.can_redo)
        problems = [*filter(None, [self._refusal, self.editor.fault]), *_problems_of(shown)]
        more = len(problems) - _SHOWN_PROBLEMS
        lines = problems[:_SHOWN_PROBLEMS] + ([f"And {more} more."] if more > 0 else [])
        self.problems.show_text("\n".join(lines))
        set_tooltip(self.problems, "\n".join(problems[:40]))

    def _open_slide(self) -> None:
        row_ = self.grid.currentRow()
        if row_ >= 0 and not isinstance(self.editor.pieces[row_], Missing):
            earlier = self.editor.pieces[:row_]
            self.started.emit(sum(not isinstance(piece, Missing) for piece in earlier))

    def _offer_exports(self, menu: QMenu) -> None:
        for suffix, label in CLASS_EXPORTS.items():
            add_menu_item(menu, label, partial(self.exported.emit, suffix))

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
        self.form.flush()


def _minutes_in(typed: str) -> float | None:
    try:
        return parse_number(typed, whole=False) if typed.strip() else None
    except ValueError:
        raise BadInputError(f'"{typed[:30]}" is not a number of minutes.') from None


def _problems_of(shown: OpenClass) -> list[str]:
    lacking = (x for x in shown.lessons if x.experiment and to_download(x.experiment))
    downloads = [f"“{x.title}” needs a model that is not here yet. Press Prepare." for x in lacking]
    return [*class_problems(shown), *downloads]
