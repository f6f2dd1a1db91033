"""Opening and saving from the window. A failure is a notice, and nothing is lost."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from explorer.files.disk import write_atomically
from explorer.files.experiments import save_experiment, to_toml
from explorer.files.sources import open_source
from explorer.lessons.homework import student_copy
from explorer.session import drafts, gestures
from explorer.session.document import State
from explorer.session.preferences import Preferences
from explorer.session.prepared import prepared_histories
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.templates import template
from widgets.controls import add_item
from widgets.shell.overlays import Notice

TABLE_SUFFIXES = (".csv", ".tsv")
_DRAFT_MILLISECONDS = 1000


def ask_to_save(
    parent: QWidget, title: str, suggestion: Path, kinds: dict[str, str]
) -> Path | None:
    """`kinds` names each suffix. A name typed without a known one gets that of the chosen kind."""
    filters = {f"{label} (*{suffix})": suffix for suffix, label in kinds.items()}
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(suggestion), ";;".join(filters))
    if not name:
        return None
    known = Path(name).suffix.lower() in kinds
    return Path(name if known else name + filters.get(chosen, next(iter(kinds))))


class Files(QObject):
    opened = Signal(bool)  # whether it is to be begun from its start

    def __init__(
        self, window: QWidget, session: Session, preferences: Preferences, notice: Notice
    ) -> None:
        super().__init__(window)
        self.window, self.session = window, session
        self.preferences, self.notice = preferences, notice
        self._kept = session.document.state
        self._timer = QTimer(self, singleShot=True, interval=_DRAFT_MILLISECONDS)
        self._timer.timeout.connect(self.keep_draft)

    @property
    def suggestion(self) -> Path:
        """A path without a suffix, beside the open file."""
        state = self.session.document.state
        if state.path and not state.is_preset:
            return state.path.with_suffix("")
        return Path.cwd() / (state.path.stem if state.path else "experiment")

    def attempt(self, action: Callable[[], object], success: str = "") -> bool:
        try:
            action()
        except BadInputError as error:
            self.notice.tell(str(error), stay=True)
            return False
        if success:
            self.notice.tell(success)
        return True

    def new(self) -> None:
        experiment = Experiment.model_validate(
            {"task": {"kind": "reverse"}, "models": [template("Transformer")]}
        )
        self.session.open(State(experiment, experiment, experiment))
        self.opened.emit(True)

    def choose_and_open(self) -> None:
        kinds = "Experiments, recordings and tables (*.toml *.attx *.csv *.tsv);;All files (*)"
        if name := QFileDialog.getOpenFileName(
            self.window, "Open", str(self.suggestion.parent), kinds
        )[0]:
            self.open(Path(name))

    def open(self, path: Path) -> None:
        if path.suffix.lower() in TABLE_SUFFIXES:
            self.session.edit(partial(gestures.use_table, path=path), ("task",))
        else:
            self.attempt(partial(self._open, path))

    def _open(self, path: Path) -> None:
        source, unsaved = open_source(path), self.session.document.unsaved
        self.session.open(
            State.of(source), source.histories or prepared_histories(source.experiment)
        )
        if not source.is_preset:
            self.preferences.note_recent(source.path)
        self.opened.emit(not source.histories)
        if unsaved:
            self.notice.tell("Your unsaved edits are one Undo away.")

    def restore(self) -> None:
        """Go back to the experiment as it was opened."""
        state = self.session.document.state
        original = state.original
        self.session.document.push(replace(state, draft=original, experiment=original, problems=()))
        self.session.touch()

    def fill_recent(self, menu: QMenu) -> None:
        for name in self.preferences.recent:
            add_item(menu, Path(name).name, partial(self.open, Path(name)), tip=name)
        menu.setEnabled(bool(self.preferences.recent))

    def save(self) -> None:
        state = self.session.document.state
        if state.path and not state.is_preset:
            self.save_to(state.path)
        else:
            self.save_as()

    def save_as(self) -> None:
        kinds = {".toml": "Experiment", ".attx": "Recording, with its runs"}
        if path := ask_to_save(self.window, "Save", self.suggestion, kinds):
            self.save_to(path)

    def save_recording(self) -> None:
        if path := ask_to_save(
            self.window, "Save a recording", self.suggestion, {".attx": "Recording"}
        ):
            self.save_to(path)

    def save_to(self, path: Path) -> None:
        state = self.session.document.state
        if state.problems:
            self.notice.tell(
                "One setting is impossible, so the file would not open. Mend or undo it first."
            )
        elif self.attempt(partial(self._write, path, state), f"Saved {path.name}."):
            self.session.document.saved_as(path)
            self.preferences.note_recent(path)
            self.session.touch()

    def _write(self, path: Path, state: State) -> None:
        if path.suffix.lower() == ".attx":
            from explorer.files.recording import save_recording

            save_recording(path, state.experiment, self.session.histories)
        else:
            comments = state.path if state.path and state.path.suffix.lower() == ".toml" else None
            save_experiment(state.draft, path, comments)

    def save_as_lesson(self) -> None:
        folder = self.preferences.own_lessons
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError:
            folder = Path.cwd()
        if path := ask_to_save(
            self.window, "Save in your lessons", folder / self.suggestion.name, {".toml": "Lesson"}
        ):
            self.save_to(path)

    def save_student_copy(self) -> None:
        suggestion = self.suggestion.with_name(f"{self.suggestion.name}-students")
        if path := ask_to_save(
            self.window, "Save a copy for students", suggestion, {".toml": "Lesson"}
        ):
            # Written afresh: the comments of a file that it replaces may be the teacher's too.
            text = to_toml(student_copy(self.session.experiment), path.absolute().parent)
            write = partial(write_atomically, path, text.encode())
            self.attempt(write, f"Saved {path.name}, without the teacher's notes.")

    def watch(self) -> None:
        """Soon after each edit, put the unsaved work where a crash cannot take it."""
        if self.session.document.state is not self._kept and not self._timer.isActive():
            self._timer.start()

    def keep_draft(self) -> None:
        self._kept = self.session.document.state
        drafts.keep(self.session.document.last_unsaved or self._kept)

    def offer_leftover(self) -> None:
        if leftover := drafts.leftover():
            self.notice.tell(
                f"“{leftover.state.draft.title}” has unsaved edits from last time.",
                {"Restore": partial(self._recover, leftover), "Discard": leftover.discard},
            )

    def _recover(self, leftover: drafts.Leftover) -> None:
        self.session.open(leftover.state)
        self.keep_draft()
        leftover.discard()
        self.opened.emit(False)
        self.session.playback.play()
