"""Opening and saving from the window. A failure is a notice, and nothing is lost."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QWidget

from explorer.analysis.history import History
from explorer.files.classes import is_class
from explorer.files.data_files import input_file_paths
from explorer.files.disk import refuse_to_overwrite_inputs, same_file
from explorer.files.importing import DataFile
from explorer.files.plugins import PLUGINS
from explorer.files.sources import Source, is_data, is_homework, is_recording
from explorer.files.unpacking import DATA_PATTERNS
from explorer.layers.own.spec import has_mistake
from explorer.session import read_ahead, saving
from explorer.session.authoring import slug, without_notes_of
from explorer.session.document import State
from explorer.session.importer import first_state
from explorer.session.preferences import Preferences
from explorer.session.prepared import prepared_histories
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.templates import template
from explorer.tasks.registry import task_of
from widgets.kit import theme
from widgets.kit.menus import add_menu_item
from widgets.kit.overlays import Notice
from widgets.kit.text_entry import finish_typing
from widgets.shell.file_watch import FileWatch
from widgets.shell.photos import PICTURE_PATTERNS, Photos, is_photo
from widgets.shell.save_dialog import ask_to_save
from widgets.shell.student_copy import StudentCopy

if TYPE_CHECKING:
    from widgets.shell.import_sheet import ImportSheet
    from widgets.shell.tuning_sheet import TuningSheet

_KINDS = {".toml": "Experiment", ".attx": "Recording, with its runs"}
_WITH_NOTES = ", with your notes. To pass it on, use File → Save a copy for students."


class Files(QObject):
    source_opened = Signal()  # after `opened`, and after any notice about what was left
    opened = Signal(bool)  # whether it is to be begun from its start
    class_given = Signal(object)  # its file
    homework_given = Signal(object)  # a folder or a zip

    def __init__(
        self, window: QWidget, session: Session, preferences: Preferences, notice: Notice
    ) -> None:
        super().__init__(window)
        self.window, self.session = window, session
        self.preferences, self.notice = preferences, notice
        self.watch = FileWatch(self)
        self.watch.changed.connect(self._read_disk)
        self._watched: State | None = None
        self._refusal = ""  # why a file did not open, shown until one does
        self._complaint = ""  # about the open file or its data, shown until that is mended
        self.sheet: ImportSheet | None = None
        self.tuning_sheet: TuningSheet | None = None
        self.photos = Photos(window, session, notice, self.begin_untitled)
        self.student_copy = StudentCopy(session, notice, self.ask_to_export)

    @property
    def suggestion(self) -> Path:
        """A path without a suffix, beside the open file."""
        state = self.session.document.state
        if state.file:
            return state.file.with_suffix("")
        return Path.cwd() / (state.path.stem if state.path else slug(state.draft) or "experiment")

    def ask_to_export(self, title: str, kinds: dict[str, str], label: str = "") -> Path | None:
        """Never a plug-in, nor a file that the experiment is read from."""
        stem = Path(f"{self.suggestion}-{label}") if label else self.suggestion
        path = ask_to_save(self.window, title, stem, kinds)
        state = self.session.document.state
        inputs = [*filter(None, [state.path]), *_files_of(state)]
        inputs += [*PLUGINS.files, *PLUGINS.dependencies]
        return (
            path
            if path and self.attempt(partial(refuse_to_overwrite_inputs, path, inputs))
            else None
        )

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
        self.begin_untitled(experiment)

    def begin_untitled(self, experiment: Experiment) -> None:
        self.begin(State(experiment, experiment, experiment))

    def choose_and_open(self) -> None:
        patterns = f"*.toml *.attx *.attc *.zip {DATA_PATTERNS} {PICTURE_PATTERNS}"
        kinds = f"Experiments, classes and data ({patterns});;All files (*)"
        if name := QFileDialog.getOpenFileName(
            self.window, "Open", str(self.suggestion.parent), kinds
        )[0]:
            self.open(Path(name))

    def open(self, path: Path) -> None:
        finish_typing()
        if is_class(path):
            self.class_given.emit(path)
        elif is_photo(path):
            self.photos.open(path)
        elif is_homework(path):
            self.homework_given.emit(path)
        elif not is_data(path):
            self.session.reload_plugins()  # one that has crashed or timed out gets another try
            work = partial(read_ahead.source, path)
            self.session.background.run("open", f"Opening {path.name}…", work, self._open_when_read)
            self.session.request_frame()
        elif not theme.now().presenting:
            self.session.importer.open(path)

    def paste(self, text: str | None = None) -> None:
        """A text, or cells copied from a spreadsheet. A copied file is opened."""
        if text is None:
            held = QApplication.clipboard().mimeData()
            files = [url for url in held.urls() if url.isLocalFile()] if held else []
            if files:
                self.open(Path(files[0].toLocalFile()))
                return
            if held and held.hasImage() and not held.hasText():
                self.photos.paste(QApplication.clipboard().image())
                return
            text = QApplication.clipboard().text()
        if not text.strip():
            self.notice.tell("There is no text to paste. Copy a text, or some cells of a table.")
        elif not theme.now().presenting:
            self.attempt(lambda: self.session.importer.begin(DataFile.pasted(text)))

    def _show_sheets(self) -> None:
        if self.session.tuner.tuning and not self.tuning_sheet:
            from widgets.shell.tuning_sheet import TuningSheet

            self.tuning_sheet = TuningSheet(
                self.window, self.session, lambda: self.suggestion.parent, self._start_on_data
            )
        if self.tuning_sheet:
            self.tuning_sheet.refresh()
        if self.session.importer.data and not self.sheet:
            from widgets.shell.import_sheet import ImportSheet

            self.sheet = ImportSheet(self.window, self.session, self._start_on_data)
        if self.sheet:
            self.sheet.refresh()

    def _start_on_data(self, race: Experiment) -> None:
        for path in input_file_paths(race):
            self.preferences.note_recent(path)
        self.begin(first_state(race))

    def _open_when_read(self, source: Future[Source]) -> None:
        finish_typing()
        self.notice.withdraw(self._refusal)
        if not self.attempt(lambda: self._open(source.result())):
            self._refusal = self.notice.text.text()

    def _open(self, source: Source) -> None:
        if not source.is_preset:
            self.preferences.note_recent(source.path)
        self.begin(State.of(source), source.histories)
        self.source_opened.emit()
        self.offer_retry()

    def begin(
        self, state: State, recorded: Sequence[History] = (), *, from_the_start: bool = True
    ) -> None:
        unsaved = self.session.document.unsaved
        self.session.importer.close()
        self.session.background.drop("open")  # an earlier file must not arrive after this one
        self.session.open(state, recorded or prepared_histories(state.experiment))
        self.opened.emit(from_the_start and not recorded)
        if unsaved and not theme.now().presenting:
            self.notice.tell("Your unsaved edits are one Undo away, and in File → Unsaved work.")

    def offer_retry(self) -> None:
        """A failure was one machine's at one time, so a recorded run may do better now."""
        failed = (
            h.spec for h in self.session.histories if h.ending and h.ending.status == "failed"
        )
        if any(not has_mistake(spec.model, task_of(spec.task).shape) for spec in failed):
            self.notice.tell(
                "A run of this experiment has failed.", {"Try again": self.session.race.retry}
            )

    def fill_recent(self, menu: QMenu) -> None:
        for name in self.preferences.recent:
            add_menu_item(menu, Path(name).name, partial(self.open, Path(name)), tip=name)
        menu.setEnabled(bool(self.preferences.recent))

    def save(self) -> None:
        state = self.session.document.state
        lesson = state.draft.lesson
        if state.file:
            self.save_to(state.file)
        elif lesson and (lesson.is_students or (lesson.challenge and state.is_preset)):
            self.save_answer()
        else:
            self.save_as()

    def save_as(self) -> None:
        """A recording is first offered as a recording, so that its runs come along."""
        file = self.session.document.state.file
        kinds = dict(reversed(_KINDS.items())) if file and is_recording(file) else _KINDS
        if path := ask_to_save(self.window, "Save", self.suggestion, kinds):
            self.save_to(path)

    def save_recording(self) -> None:
        if path := ask_to_save(
            self.window, "Save a recording", self.suggestion, {".attx": "Recording"}
        ):
            self.save_to(path)

    def save_to(self, path: Path, *, replacing: bool = False) -> None:
        try:
            if not replacing:
                self._ask_before_dropping_runs(path)
            saving.save(self.session, path, replacing=replacing)
        except saving.ConflictError as conflict:
            self._ask_about_conflict(conflict, "Not saved. ")
        except BadInputError as error:
            self.notice.tell(str(error), stay=True)
        else:
            self.preferences.note_recent(path)
            caveat = saving.caveat(self.session)
            lesson = self.session.experiment.lesson
            ending = _WITH_NOTES if lesson and lesson.has_notes else "."
            self.notice.tell(f"Saved {path.name}{caveat or ending}", stay=bool(caveat))

    def _ask_before_dropping_runs(self, path: Path) -> None:
        """No dialog asks before Save replaces the open recording, though edits may drop runs."""
        self.session.finish_checking()
        state = self.session.document.state
        is_own = state.file is not None and same_file(path, state.file)
        if is_own and is_recording(path) and state.unsaved and not state.problems:
            from explorer.files.recording import Recording
            from explorer.files.replacing import describe_lost_runs

            recording = Recording(state.original, saving.recorded_runs(state))
            if lost := describe_lost_runs(recording, state.experiment):
                message = f"{path.name} holds {lost} that it would lose by your edits."
                raise saving.ConflictError(message, opens=False)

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

    def save_answer(self) -> None:
        """A shipped challenge's notes give its solution, and are no part of a student's work."""
        stem = str(self.suggestion).removesuffix("-students").removesuffix("-answer") + "-answer"
        if path := ask_to_save(self.window, "Save my answer", Path(stem), _KINDS):
            state = self.session.document.state
            if state.is_preset and (shipped := state.original.lesson):
                self.session.edit(partial(without_notes_of, shipped=shipped))
            self.save_to(path)

    def refresh(self) -> None:
        """Watch the files of whichever experiment is open now."""
        if lesson := self.session.lesson_to_open:
            self.session.set_lesson_to_open(None)
            self.open(lesson)
        self._show_sheets()
        if not theme.now().presenting:  # or its notice would be on the projector
            self.student_copy.refresh()
        state, before = self.session.document.state, self._watched
        if state is not before:
            self._watched = state
            self.watch.set_paths(_files_of(state))
            if not before or before.identity != state.identity:
                self.watch.look_soon()  # Undo and Restore bring back states of long ago

    def _read_disk(self) -> None:
        work = partial(read_ahead.changed_tables, self.session.experiment)
        self.session.background.run("disk", "Reading the changed file…", work, self._follow_disk)

    def _follow_disk(self, read: Future[None]) -> None:
        read.result()
        if theme.now().presenting or QApplication.activeModalWidget():
            self.watch.look_soon()  # not in front of a class, nor behind a dialog
            return
        finish_typing()
        self.notice.withdraw(self._complaint)
        try:
            if saving.reload_changed_file(self.session):
                self.notice.tell("Reloaded, since the file has changed. Undo takes that back.")
            elif saving.reload_changed_inputs(self.session):
                self.notice.tell("Reloaded, since the data has changed.")
        except saving.ConflictError as conflict:
            self._ask_about_conflict(conflict)
            self._complaint = str(conflict)
        except BadInputError as error:
            self._complaint = f"The data has changed, and cannot be used: {error}"
            self.notice.tell(self._complaint, stay=True)

    def _ask_about_conflict(self, conflict: saving.ConflictError, lead: str = "") -> None:
        asked = self.session.document.state
        assert asked.file

        def answer(action: Callable[[], object]) -> None:
            """The question may have stayed on screen while another experiment was opened."""
            finish_typing()
            now = self.session.document.state
            if (now.identity, now.file) == (asked.identity, asked.file):
                action()

        actions = {"Load the file": partial(self.open, asked.file)} if conflict.opens else {}
        actions["Replace the file"] = partial(self.save_to, asked.file, replacing=True)
        actions["Save mine as…"] = partial(self.save_as)
        offers = {label: partial(answer, action) for label, action in actions.items()}
        self.notice.tell(f"{lead}{conflict}", offers)


def _files_of(state: State) -> list[Path]:
    own = [state.file] if state.file else []
    return [*own, *input_file_paths(state.draft), *input_file_paths(state.experiment)]
