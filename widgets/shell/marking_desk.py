"""Marking in the window: its page, its dialogs, and the way to a hand-in and back."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from explorer.session.marking import Marking, MarksWouldBeLostError
from explorer.spec.problems import BadInputError
from widgets.kit import theme
from widgets.kit.controls import Button, ElidedLabel
from widgets.kit.layouts import Box, row
from widgets.shell.files import Files
from widgets.shell.save_dialog import ask_to_save
from widgets.views.marking.page import MarkingPage
from widgets.views.marking.table import one_line


class HandInBar(Box):
    """Above an open hand-in: whose it is, and the ways back to the table and on to the next."""

    def __init__(self, back: Callable[[], object], move: Callable[[int], object]) -> None:
        self.words = ElidedLabel("", "strong")
        layout = row(
            Button("Back to the marks", back, icon="arrow-left", tip="Esc"),
            (self.words, 1),
            Button("Previous hand-in", partial(move, -1), "small"),
            Button("Next hand-in", partial(move, 1), "small"),
            spacing=10,
        )
        layout.setContentsMargins(10, 4, 10, 4)
        super().__init__(layout, "bar")
        self.hide()


class MarkingDesk:
    """Call `refresh` on every tick."""

    def __init__(self, files: Files, show_page: Callable[[QWidget | None], object]) -> None:
        self.files, self.session, self._show_page = files, files.session, show_page
        self.marking = Marking(files.session.background)
        self.bar = HandInBar(self.show, self._move)
        self.page = page = MarkingPage(self.marking)
        page.folder_wanted.connect(self._choose_folder)
        page.zip_wanted.connect(self._choose_zip)
        page.original_wanted.connect(self._choose_original)
        page.save_wanted.connect(self._save_as)
        page.open_wanted.connect(self._open_selected)
        page.closed.connect(self.toggle)
        self._opened: dict[str, str] = {}  # the file of each hand-in that was opened, by identity
        self._goes_on_after_class = False

    @property
    def on_show(self) -> bool:
        return self.page.isVisibleTo(self.files.window) and self.page.parent() is not None

    def open(self, path: Path) -> None:
        self.show()
        self.marking.open(path, self.session.document.state, self.files.preferences.own_lessons)

    def show(self) -> None:
        self.session.race.pause()  # its cores are needed, and nobody sees it
        self._show_page(self.page)
        self.refresh()
        (self.page.table if self.marking.homework else self.page).setFocus()

    def toggle(self) -> None:
        if self.on_show:
            self._show_page(None)
        else:
            self.show()

    def refresh(self) -> None:
        marking, presenting = self.marking, theme.now().presenting
        marking.poll()
        if presenting and marking.waiting:  # the class needs the cores
            marking.stop()
            self._goes_on_after_class = True
        elif self._goes_on_after_class and not presenting:
            marking.mark_the_rest()
            self._goes_on_after_class = False
        if self.on_show:
            self.page.refresh()
        words = "" if presenting or self.on_show else self._about_open_hand_in()
        self.bar.words.setText(words)
        self.bar.setVisible(bool(words))

    def _place_of_open_hand_in(self) -> int | None:
        name = self._opened.get(self.session.document.state.identity)
        rows = self.marking.homework.rows if name and self.marking.homework else []
        return next((place for place, each in enumerate(rows) if each.name == name), None)

    def _about_open_hand_in(self) -> str:
        homework, place = self.marking.homework, self._place_of_open_hand_in()
        if not homework or place is None:
            return ""
        result = homework.rows[place]
        how = "shown as it is graded" if result.experiment else "shown as it was handed in"
        if self.session.document.state.problems:
            how = "the set-up cannot run, so the race shows another"
        parts = (result.lesson.student, homework.short_name(result), result.result, how)
        return "  ·  ".join(one_line(part) for part in parts if part)

    def _open_selected(self) -> None:
        if (place := self.page.table.place) is not None:
            self.files.attempt(partial(self._open_hand_in, place))

    def _open_hand_in(self, place: int) -> None:
        assert self.marking.homework
        state = self.marking.homework.state_to_open(place)
        self._opened[state.identity] = self.marking.homework.rows[place].name
        self.files.begin(state, from_the_start=False)
        if self.marking.homework.rows[place].experiment:  # any other may be far too large
            self.session.race.set_pace("full")
            self.session.race.play()

    def _move(self, by: int) -> None:
        """To the neighbour in the table that has an experiment, or past its end to the table."""
        homework, place = self.marking.homework, self._place_of_open_hand_in()
        if not homework or place is None:
            return
        self.page.refresh()
        places = self.page.table.places()[::by]
        later = [x for x in places[places.index(place) + 1 :] if homework.hand_ins[x].experiment]
        if later:
            self.page.table.select(later[0])
        if not later or not self.files.attempt(partial(self._open_hand_in, later[0])):
            self.show()

    @property
    def _near(self) -> str:
        """Where the dialogs begin."""
        homework = self.marking.homework
        return str((homework.path if homework else self.files.suggestion).parent)

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self.page, "The hand-ins' folder", self._near):
            self.open(Path(name))

    def _choose_zip(self) -> None:
        kinds = "Zip files (*.zip);;All files (*)"
        if name := QFileDialog.getOpenFileName(self.page, "The hand-ins", self._near, kinds)[0]:
            self.open(Path(name))

    def _choose_original(self) -> None:
        title, kinds = "Your own file of the challenge", "Challenges (*.toml *.attx)"
        if name := QFileDialog.getOpenFileName(self.page, title, self._near, kinds)[0]:
            self.marking.use_original(Path(name).absolute())

    def _save_as(self) -> None:
        assert self.marking.homework
        source = self.marking.homework.path
        stem = source.parent / f"{source.name.removesuffix('.zip')}-marks"
        if path := ask_to_save(self.page, "Save the marks", stem, {".csv": "Marks"}):
            self._save(path)

    def _save(self, path: Path, *, replacing: bool = False) -> None:
        notice = self.files.notice
        try:
            self.marking.save(path, replacing=replacing)
        except MarksWouldBeLostError as error:
            replace = partial(self._save, path, replacing=True)
            notice.tell(str(error), {"Save as…": self._save_as, "Replace it": replace})
        except BadInputError as error:
            notice.tell(str(error), stay=True)
        else:
            left = len(self.marking.left)
            ending = f", in which {left} of the hand-ins had yet to be graded." if left else "."
            notice.tell(f"Saved {path.name}{ending}", stay=bool(left))
