"""Change from here: a copy of a model that trains on differently from the present step."""

from typing import Any

from pydantic import ValidationError
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QLineEdit, QWidget

from explorer.figures.maps import head_label
from explorer.session import model_commands
from explorer.session.session import Session
from explorer.session.tuning_commands import ABOUT, begin_tuning
from explorer.spec.fields import settings_of
from explorer.spec.problems import problems_in
from explorer.spec.training import Change, Training
from widgets.kit.controls import Button, Dropdown, Label
from widgets.kit.layouts import STRETCH, column, row
from widgets.kit.overlays import Sheet, with_title_bar
from widgets.views.panel.form import read_number

_NUMBER = next(setting for setting in settings_of(Training) if setting.name == "learning_rate")


class BranchSheet(Sheet):
    def __init__(self, window: QWidget, session: Session) -> None:
        self.session = session
        self.about = Label("", "muted", wrap=True)
        self.model, self.what = Dropdown("Model"), Dropdown("What to change")
        self.value, self.error = QLineEdit(), Label("", "bad", wrap=True)
        self.value.setAccessibleName("New value")
        self.go = Button("Branch", self._branch, "primary")
        body = column(
            self.about,
            self.model,
            row((self.what, 2), (self.value, 1)),
            self.error,
            row(Button("With other data…", self._tune, "link", tip=ABOUT), STRETCH, self.go),
        )
        super().__init__(window, with_title_bar("Change from here", body, self._close), 380)
        self.model.chosen.connect(self._offer_changes)
        self.what.chosen.connect(self._suggest)
        self.value.returnPressed.connect(self._branch)
        self._options: list[tuple[dict[str, Any], str, float | None]] = []

    def _close(self) -> None:
        self.hide()

    def _tune(self) -> None:
        self.hide()
        begin_tuning(self.session, self.model.value)

    def top_left_in(self, room: QWidget) -> QPoint:
        return QPoint(room.width() - self.width() - 200, 50)

    def begin(self) -> None:
        session = self.session
        session.race.pause()
        runs = session.frame.selected if session.frame else None
        names = [model.name for model in session.experiment.models]
        self.about.setText(
            f"A copy trains as the original did up to step {session.playback.position:,}, "
            "and then with this change."
        )
        self.model.set(
            {name: name for name in names},
            runs.model.name if runs and runs.model.name in names else names[0],
        )
        self._offer_changes()
        self.open()
        self.value.setFocus()

    def _offer_changes(self) -> None:
        tracks = [
            t for t in self.session.playback.tracks if t.entrant.model.name == self.model.value
        ]
        if not tracks:
            return
        spec, step = tracks[0].entrant.runs[0], self.session.playback.position + 1
        labels = ["Learning rate", "Output temperature"]
        self._options = [
            ({}, name, spec.setting_at(step, name))
            for name in ("learning_rate", "output_temperature")
        ]
        for name, layer in spec.model.attention_layers.items():
            labels.append(f"Temperature of {spec.model.label(name)}")
            self._options.append(({"layer": name}, "temperature", layer.temperature))
        for head in spec.model.heads:
            labels.append(f"Silence {head_label(spec.model, head).lower()}")
            self._options.append(({"layer": head[0], "silence": head[1]}, "", None))
        self.what.set(dict(enumerate(labels)), 0)
        self._suggest()

    def _suggest(self) -> None:
        value = self._options[self.what.value][2]
        self.value.setVisible(value is not None)
        self.value.setText("" if value is None else f"{value:g}")
        self.value.selectAll()
        self.error.show_text("")

    def _branch(self) -> None:
        session = self.session
        fixed, field, _ = self._options[self.what.value]
        data = fixed | {"step": session.playback.position}
        data |= {field: read_number(_NUMBER, self.value.text())} if field else {}
        index = session.document.state.draft.index_of(self.model.value)
        message = "That model is no longer there."
        try:
            change = Change.model_validate(data)
        except ValidationError as error:
            message = problems_in(error)[0].message
        else:
            if index is not None:
                model_commands.branch_model(session, index, change)
                message = session.document.refusal.message if session.document.refusal else ""
        self.error.show_text(message)
        if message:
            self.open()
        else:
            self.hide()
