"""What the Heads page has on any task: choosing a head, and interfering with it."""

import math

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from explorer.analysis.questions import ExampleResult, Head
from explorer.as_python.on_show import OnShow
from explorer.figures import maps
from explorer.figures.heads import role_name
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.picked_cell import PickedCell
from explorer.session.session import Session
from explorer.spec.model import HeadName
from explorer.spec.training import Intervention
from explorer.tasks.scoring import HELD_OUT_ROWS
from widgets.kit.controls import Button, ElidedLabel, Label, Slider, Tabs
from widgets.kit.guard import guarded
from widgets.kit.layouts import STRETCH, row
from widgets.kit.titled import TitledCard
from widgets.views.inside.all_heads import BY_CELL, WORTH_SORTING, HeadsCard
from widgets.views.inside.page import Page, Questions

_NOTCHES = 10  # of the temperature's slider, for each factor of ten


class HeadControls(Page):
    """A subclass draws the heads."""

    names = ("heads", "messages")

    def __init__(self, session: Session, every: HeadsCard, *large: QWidget) -> None:
        super().__init__(session)
        self.all, self.effect = every, every.effect
        self.all.reordered.connect(self._reorder)
        self.all.silenced.connect(self._silence_all)
        self.form = Tabs({"heads": "Map", "messages": "Messages"})
        self.form.chosen.connect(self.changed)
        self.silence = Button(
            "Silence", self._silence, tip="Zero this head's output. Training is untouched."
        )
        self.restore = Button("Restore", self._restore, tip="Undo all silencing and temperatures")
        self.temperature, self.degrees = Slider("Temperature of this layer"), Label()
        self.temperature.setRange(-15, 15)
        self.temperature.setMaximumWidth(160)
        self.temperature.valueChanged.connect(self._heat)
        self.about = Label("", "muted", wrap=True)
        self.advice = ElidedLabel("", "small")  # one line, so that the map holds still
        warmth = Label("Temperature", "muted")
        for control in (self.silence, self.restore, self.temperature, self.advice):
            control.setProperty("control", True)
        controls = row(
            self.silence,
            warmth,
            (self.temperature, 1),
            self.degrees,
            STRETCH,
            self.restore,
            spacing=8,
        )
        self.one = TitledCard(
            "",
            *((each, 1) for each in large),
            self.advice,
            self.about,
            controls,
            controls=[self.form],
        )
        self._panes = row((self.all, 1), (self.one, 1), spacing=8)
        self.setLayout(self._panes)
        self._shown: tuple[Frame, ModelRuns] | None = None
        self._previewed = -1

    @property
    def name(self) -> str:
        return self.form.value

    def open_at(self, name: str, stage: str) -> None:
        self.form.mark(name)

    def on_show(self, card: QWidget | None) -> OnShow:
        return OnShow("inside", self.name, "all" if card is self.all else "")

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_panes()

    def _fit_panes(self) -> None:
        count = len(self._shown[1].model.heads) if self._shown else 1
        share = self.all.share_of(count, self.width(), self.height())
        self._panes.setStretch(0, share)
        self._panes.setStretch(1, 100 - share)
        self._panes.activate()

    def questions(self, frame: Frame, runs: ModelRuns) -> Questions:
        yield frame.without_influence(runs), 0
        yield self.all.measuring(frame, frame.intervention(runs)), HELD_OUT_ROWS // 4
        if len(runs.model.heads) > WORTH_SORTING:  # their order does not change with silencing
            yield self.all.measuring(frame, Intervention()), HELD_OUT_ROWS // 4

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        self._shown = frame, runs
        self._fit_panes()
        self.all.show_heads(frame, runs, frame.answer(runs, frame.without_influence(runs)))
        self._show_one(frame, runs)

    def _show_one(self, frame: Frame, runs: ModelRuns) -> None:
        model, own, question = runs.model, frame.intervention(runs), frame.without_influence(runs)
        heads, chosen = self.all.heads, frame.selection.head_of(model)
        self.restore.setEnabled(bool(own))
        if not (result := frame.answer(runs, question)) or not chosen:
            self._show_waiting(frame.placeholder(runs, question))
            self.about.setText("")
            return
        shown = heads[self._previewed] if 0 <= self._previewed < len(heads) else chosen
        self._show_head(frame, runs, result, shown)
        silenced = " (silenced)" if shown in frame.full_intervention(runs).silenced else ""
        self.one.title.setText(maps.head_label(model, shown) + silenced)
        self.silence.show_text("Let it speak" if chosen in own.silenced else "Silence")
        degrees = frame.temperature(runs, chosen[0])
        self.degrees.setText(f"{degrees:.2g}")
        if not self.temperature.isSliderDown():
            with QSignalBlocker(self.temperature):
                self.temperature.setValue(round(_NOTCHES * math.log10(degrees)))

    def _show_head(
        self, frame: Frame, runs: ModelRuns, result: ExampleResult, head: HeadName
    ) -> None:
        raise NotImplementedError

    def _show_waiting(self, message: str) -> None:
        raise NotImplementedError

    def _reorder(self) -> None:
        """Without a cell to rank by, begin with the one that the chosen head weighs most."""
        if self.all.order.value == BY_CELL and self._shown and (head := self._head()):
            frame, runs = self._shown
            result, cell = frame.answer(runs, frame.without_influence(runs)), frame.selection.cell
            if result and not (cell and cell.layers(frame.shown, runs.model, result)):
                self._pick(PickedCell.strongest(frame.shown, runs.model, result, head), head[0])
        self.changed.emit()

    def _pick(self, cell: PickedCell, layer: str) -> None:
        """Its query becomes the token that all views follow."""
        raise NotImplementedError

    def _cell_in(
        self, frame: Frame, runs: ModelRuns, result: ExampleResult, layer: str
    ) -> PickedCell | None:
        cell = frame.selection.cell
        return cell if cell and layer in cell.layers(frame.shown, runs.model, result) else None

    def _head(self, index: int | None = None) -> HeadName | None:
        if not self._shown:
            return None
        frame, runs = self._shown
        return frame.selection.head_of(runs.model) if index is None else self.all.heads[index]

    def _preview(self, index: int) -> None:
        self._previewed = index
        if self._shown:
            self._show_one(*self._shown)

    def _lock(self, index: int) -> None:
        if head := self._head(index):
            self.session.select(layer=head[0], head=head[1])

    def _own(self, runs: ModelRuns) -> Intervention:
        """The newest, which the frame on screen may not have caught up with."""
        return self.session.selection.intervention_on(runs.model)

    def _intervene(self, intervention: Intervention) -> None:
        if self._shown:
            self.session.select(model=self._shown[1].model.name, intervention=intervention)

    def _switch(self, index: int | None) -> None:
        if (head := self._head(index)) and self._shown:
            own = self._own(self._shown[1])
            self._intervene(own.but(silenced=sorted({*own.silenced} ^ {head})))

    def _silence(self) -> None:
        self._switch(None)

    def _silence_all(self, heads: list[HeadName]) -> None:
        if self._shown:
            self._intervene(self._own(self._shown[1]) + Intervention(silenced=tuple(heads)))

    def _heat(self, notch: int) -> None:
        if (head := self._head()) and self._shown:
            warmer = Intervention(temperatures=((head[0], 10 ** (notch / _NOTCHES)),))
            self._intervene(self._own(self._shown[1]) + warmer)

    def _restore(self) -> None:
        self._intervene(Intervention())


def describe_head(head: Head) -> str:
    parts = [f"Entropy {head.entropy:.0%} of the most possible."]
    if head.reach is not None:
        parts.append(f"It reaches {head.reach:.1f} pixels on average.")
    if head.overlap is not None:
        parts.append(f"{head.overlap:.0%} of its weight is where the answer is.")
    if head.role in head.patterns:
        parts.append(f"Pattern: {role_name(head.role)} ({head.patterns[head.role]:.0%}).")
    elif head.role:
        parts.append(f"Pattern: {head.role}.")
    return " ".join(parts)
