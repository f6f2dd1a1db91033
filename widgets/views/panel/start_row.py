"""Choosing where a model's weights start."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from explorer.hub.catalogue import LANGUAGE_MODELS, OFFERED, megabytes, title_of
from explorer.session.compound_edits import choose_start
from explorer.session.preferences import Preferences
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from explorer.spec.model import Model
from explorer.spec.shape import Shape
from explorer.spec.start import Start
from explorer.spec.weight_edits import starts_in_experiment
from widgets.kit.controls import Dropdown, Label
from widgets.kit.layouts import column, row
from widgets.views.panel.form import ProblemLabel

_FILE = "file"
_CONSTRUCTED = [
    Start(constructed="dense"),
    Start(constructed="dense", random=True),
    Start(constructed="attention"),
    Start(constructed="attention", random=True),
]
_ABOUT = (
    "Its first weights: random ones, or the last weights of another model, whose layers come too."
)


class StartRow(QWidget):
    def __init__(self, session: Session, index: int) -> None:
        super().__init__()
        self.session, self.index = session, index
        self.choice = Dropdown("Starts from", "choice", most_characters=20)
        self.choice.chosen.connect(self._choose)
        self.note = Label("", "small", wrap=True)
        self.setStatusTip(_ABOUT)
        line = row((Label("Starts from", "muted"), 1), self.choice, spacing=2)
        problem = ProblemLabel(("models", index, "start"))
        self.setLayout(column(line, problem, self.note, spacing=2))

    def show_draft(self, draft: Experiment, shape: Shape | None) -> None:
        model = draft.models[self.index]
        others = starts_in_experiment(draft, self.index)
        published = [Start(pretrained=x) for x in LANGUAGE_MODELS] if shape and shape.writes else []
        constructed = _CONSTRUCTED if draft.task.kind == "lookup" else []
        starts = [*others, *constructed, *published, *filter(None, [model.start])]
        options = {None: "random weights"} | {start: _title(start) for start in starts}
        self.choice.groups = {start: "In another race" for start in others if start.race}
        self.choice.groups |= dict.fromkeys(published, "A published model")
        self.choice.groups |= dict.fromkeys(constructed, "Constructed for look-up")
        self.choice.tips = {start: _tip(start) for start in (*others, *constructed, *published)}
        self.choice.set(options | {_FILE: "A file…"}, model.start)
        self.choice.setEnabled(not (draft.lesson and draft.lesson.challenge))
        self.note.show_text(_note(model))

    def _choose(self, chosen: Start | str | None) -> None:
        shown = self.session.document.state.draft.models[self.index].start
        self.choice.set(self.choice.options, shown)  # until the edit is made
        if isinstance(chosen, str) and not (chosen := self._ask_for_file()):
            return
        change = partial(choose_start, index=self.index, start=chosen)
        self.session.edit(change, ("models", self.index, "start"))

    def _ask_for_file(self) -> Start | None:
        from explorer.files.start_files import starts_in_file  # recordings are slow to import

        kinds = "Recordings and weights (*.attx *.safetensors)"
        folder = os.path.dirname(next(iter(Preferences.load().recent), ""))
        if not (name := QFileDialog.getOpenFileName(self, "Start from a file", folder, kinds)[0]):
            return None
        starts = {start.in_words: start for start in starts_in_file(Path(name))}
        if len(starts) == 1:
            return next(iter(starts.values()))
        question = "The recording has several models. Start from the last weights of:"
        title, is_chosen = QInputDialog.getItem(
            self, "Start from a file", question, list(starts), editable=False
        )
        return starts[title] if is_chosen else None


def _title(start: Start) -> str:
    if start.constructed:
        return f"{start.constructed}, {'its layers only' if start.random else 'constructed'}"
    return title_of(start.pretrained) if start.pretrained else start.in_words


def _tip(start: Start) -> str:
    if start.constructed:
        weights = "random weights" if start.random else "weights that solve the task untrained"
        return f"A network whose size follows from the task's, with {weights}."
    if start.pretrained:
        offer = OFFERED[start.pretrained]
        return f"{offer.about} {megabytes(offer.bytes)}."
    race = f" in the race {start.race}" if start.race else ""
    end = "its last step" if start.step is None else f"step {start.step:,}"
    return f"{start.model} trains to {end}{race}, and this model goes on from there."


def _note(model: Model) -> str:
    if not (model.start and model.takes_layers_from_start):
        return ""
    advice = "Only unlocked ones train." if model.frozen else "Lock any that should not train."
    if model.lora:
        advice = "Only their adapters train."
    if model.start.constructed:
        return f"Its layers are worked out from the task's sizes. {advice}"
    return f"Its layers are those of {model.start_name}. {advice}"
