"""Go on from here with other data: which data, and what trains."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from explorer.files.unpacking import DATA_PATTERNS
from explorer.hub.catalogue import LANGUAGE_MODELS
from explorer.hub.catalogue import title_of as title_of_model
from explorer.session.other_data import built_in_texts, other_tasks
from explorer.session.session import Session
from explorer.session.tuner import Preview
from explorer.session.tuning import TRAINS, Tuning, title_of, ways_to_train
from explorer.session.tuning_commands import TITLE, begin_tuning, finish_tuning
from explorer.spec.experiment import Experiment
from explorer.spec.run import Entrant
from explorer.spec.task import FromFile, TaskSpec
from widgets.kit import theme
from widgets.kit.controls import Button, Dropdown, Label
from widgets.kit.guard import guarded
from widgets.kit.layouts import STRETCH, column, row
from widgets.kit.overlays import Sheet, with_title_bar

_FILE = "file"
_LABEL_WIDTH = 80


class TuningSheet(Sheet):
    def __init__(
        self,
        window: QWidget,
        session: Session,
        folder: Callable[[], Path],
        begin: Callable[[Experiment], None],
    ) -> None:
        """A file is looked for in the `folder` first. A new experiment is opened with `begin`."""
        self.session, self.tuner, self._folder = session, session.tuner, folder
        self.about = Label("", "muted", wrap=True)
        self.model = Dropdown("Model", most_characters=44)
        self.data = Dropdown("Data", most_characters=44)
        self.trains = Dropdown("What trains", most_characters=44)
        self.summary, self.notes = Label("", wrap=True), Label("", "warn", wrap=True)
        self.reread = Button("How it is read…", self.tuner.show_how_it_is_read, "link")
        self.go = Button("Go on", partial(finish_tuning, session, begin), "primary")
        lines = []
        for choice in (self.model, self.data, self.trains):
            label = Label(choice.name, "muted")
            label.setMinimumWidth(theme.px(_LABEL_WIDTH))
            lines.append(row(label, (choice, 1)))
        buttons = row(self.reread, STRETCH, self.go)
        body = column(*lines, self.about, self.summary, self.notes, buttons, spacing=8)
        super().__init__(window, with_title_bar(TITLE, body, self.tuner.close), 480)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.model.chosen.connect(self._choose_model)
        self.data.chosen.connect(self._choose_data)
        self.trains.chosen.connect(self.tuner.choose_what_trains)
        self._shown: tuple[Tuning | None, Preview | None] = None, None
        self._offered: tuple[Entrant | None, list[TaskSpec], list[TaskSpec]] = None, [], []

    def top_left_in(self, room: QWidget) -> QPoint:
        """Its top stays put as it grows, so that no menu moves from under the pointer."""
        return QPoint(super().top_left_in(room).x(), room.height() // 5)

    def refresh(self) -> None:
        tuning, preview = self.tuner.tuning, self.tuner.preview
        if tuning is self._shown[0] and preview is self._shown[1]:
            return
        self._shown = tuning, preview
        if not tuning:
            self.hide()
            return
        self._show_choices(tuning)
        self._show_preview(preview)
        was_open = self.isVisible()
        if not self.session.importer.data:  # whose sheet lies over this one
            self.open()
        if not was_open:
            self.setFocus()

    def _show_choices(self, tuning: Tuning) -> None:
        parent, data = tuning.parent, tuning.data
        if published := parent.task.own_model:
            self.model.set(
                {x: title_of_model(x) for x in (*LANGUAGE_MODELS, published.source)},
                published.source,
            )
        else:
            names = [model.name for model in self.session.experiment.models]
            self.model.set({name: name for name in names}, parent.model.name)
        if self._offered[0] is not parent:
            self._offered = parent, built_in_texts(parent), other_tasks(parent)
        _, texts, tasks = self._offered
        titles = {each: title_of(each) for each in (*filter(None, [data]), *texts, *tasks)}
        self.data.groups = dict.fromkeys(tasks, "Another task")
        if published:
            self.data.set({_FILE: "A file…", **titles}, data or _FILE)
        else:
            self.data.set({_FILE: "A file…", **titles, None: "The same as before"}, data)
        self.trains.set({way: TRAINS[way] for way in ways_to_train(parent)}, tuning.trains)
        step = parent.steps if tuning.step is None else tuning.step
        taken = f"at step {step:,}" if step else "as they are"
        self.about.setText(f"A new model begins with its weights {taken}. The old one stays.")
        self.reread.setVisible(isinstance(data, FromFile) and bool(data.contents))

    def _show_preview(self, preview: Preview | None) -> None:
        self.go.setEnabled(bool(preview and preview.added))
        self.summary.show_text(preview.summary if preview else "Reading…")
        if preview and (problem := preview.problem):
            self.notes.show_text(problem[:1].upper() + problem[1:600], "bad")
        else:
            self.notes.show_text("\n".join(preview.notes) if preview else "", "warn")

    def _choose_model(self, name: str) -> None:
        if self.tuner.tuning and self.tuner.tuning.begins_an_experiment:
            self.tuner.choose_published(name)
        else:
            begin_tuning(self.session, name)

    def _choose_data(self, chosen: TaskSpec | str | None) -> None:
        if not isinstance(chosen, str):
            self.tuner.choose_data(chosen)
            return
        if self.tuner.tuning:  # until a file has been read
            self._show_choices(self.tuner.tuning)
        kinds = f"Texts and tables ({DATA_PATTERNS});;All files (*)"
        if name := QFileDialog.getOpenFileName(self, "Other data", str(self._folder()), kinds)[0]:
            self.tuner.choose_file(Path(name))

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.go.click()

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        """Escape and Present only hide a sheet. Minimising the window does not close it."""
        if self.isHidden() and self.tuner.tuning:
            self.tuner.close()
