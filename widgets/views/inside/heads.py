"""Every head at a glance, one of them large, and what happens when it is interfered with."""

import math
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QResizeEvent

from explorer.analysis.questions import Head, MeasureHeads
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.model import HeadName
from explorer.spec.training import Intervention
from explorer.tasks.data import HELD_OUT_ROWS
from widgets.charts.heat_map import HeatMap
from widgets.charts.vectors import drawing_vectors
from widgets.figures import maps
from widgets.kit import theme
from widgets.kit.controls import STRETCH, Button, Label, Slider, Tabs, row
from widgets.kit.guard import guarded
from widgets.kit.text import percent
from widgets.kit.titled import Titled
from widgets.views.inside.lines import Lines
from widgets.views.inside.page import Page, Questions

_MESSAGES = "Each key sends its value to the queries that weigh it."
_NOTCHES = 10  # of the temperature's slider, for each factor of ten


def _role(head: Head) -> str:
    """Beside a map, "key" means the vector that a head makes."""
    return {"same key": "same symbol"}.get(head.role, head.role)


def _caption(head: Head | None, *, brief: bool) -> str:
    """Always as many lines, so that the pictures hold still."""
    lines = [" "] * 3
    if head:
        finds = head.overlap is not None and head.overlap > 0.5
        lines[0] = _role(head) or ("finds the answer" if finds else "no simple pattern")
        lines[1] = f"entropy {head.entropy:.0%}"
        lines[2] = " " if head.overlap is None else f"on the answer {head.overlap:.0%}"
    return lines[0] if brief else "\n".join(lines)


class HeadsPage(Page):
    names = ("heads", "messages")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.grid, self.large = HeatMap("All heads"), HeatMap("The chosen head")
        self.grid.previewed.connect(self._preview)
        self.grid.clicked.connect(self._lock)
        self.grid.switched.connect(self._switch)
        self.large.clicked.connect(self._pick_cell)
        self.lines, self.form = Lines(), Tabs({"heads": "Map", "messages": "Messages"})
        self.lines.clicked.connect(self._pick_token)
        self.form.chosen.connect(self.changed)
        self.silence = Button(
            "Silence", self._silence, tip="Zero this head's output. Training is untouched."
        )
        self.restore = Button("Restore", self._restore, tip="Undo all silencing and temperatures")
        self.temperature, self.degrees = Slider("Temperature of this layer"), Label()
        self.temperature.setRange(-15, 15)
        self.temperature.setMaximumWidth(160)
        self.temperature.valueChanged.connect(self._heat)
        self.about, self.effect = Label("", "muted", wrap=True), Label("", "strong", wrap=True)
        warmth = Label("Temperature", "muted")
        for control in (self.silence, self.restore, self.temperature):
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
        self.hint = Label("hover to preview, click to lock, switch to silence", "small")
        self.all = Titled("All heads", (self.grid, 1), self.effect, controls=[self.hint])
        self.one = Titled(
            "", (self.large, 1), (self.lines, 1), self.about, controls, controls=[self.form]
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

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_panes()

    def _fit_panes(self) -> None:
        """The thumbnails get only the width that they need, and the chosen head all the rest."""
        count = len(self._shown[1].model.heads) if self._shown else 1
        down = min(count, 2) if count <= 6 else math.ceil(math.sqrt(count))
        side = (self.height() - theme.px(70)) / max(2, down) - theme.px(64 if count <= 6 else 20)
        wanted = math.ceil(count / down) * (max(side, theme.px(130)) + 8) + 20
        share = round(100 * min(0.5, max(wanted, theme.px(190)) / max(1, self.width())))
        self._panes.setStretch(0, share)
        self._panes.setStretch(1, 100 - share)
        self.hint.setVisible(share * self.width() > 100 * theme.px(390) and not drawing_vectors())
        self._panes.activate()

    def questions(self, frame: Frame, runs: ModelRuns) -> Questions:
        yield frame.without_influence(runs), 0
        yield MeasureHeads(frame.intervention(runs)), HELD_OUT_ROWS // 4

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        self._shown = frame, runs
        model, own = runs.model, frame.intervention(runs)
        self.large.setVisible(self.form.value == "heads")
        self.lines.setVisible(self.form.value == "messages")
        self._fit_panes()
        result, scored = (
            frame.answer(runs, frame.without_influence(runs)),
            frame.answer(runs, MeasureHeads(own)),
        )
        heads, chosen = model.heads, frame.selection.head_of(model)
        silenced = frame.in_force(runs).silenced
        untouched = runs.history.measurements.get(runs.snapshot_step or 0, {}).get("accuracy")
        effect = f"Held-out accuracy of seed\u00a0{runs.history.spec.seed}: {percent(untouched)}"
        changed = f"→ {percent(scored.accuracy) if scored else '…'} with changes"
        self.effect.setText(f"{effect}\n{changed if own else ' '}")  # so that the maps hold still
        self.restore.setEnabled(bool(own))
        if not result or not chosen:
            for each in (self.grid, self.large, self.lines):
                each.show_message(frame.placeholder(runs, frame.without_influence(runs)))
            return
        crowded = len(heads) * theme.px(150) ** 2 > self.grid.width() * self.grid.height()
        small = len(heads) * theme.px(85) ** 2 > self.grid.width() * self.grid.height()
        self.grid.group = model.attention_layers[heads[0][0]].heads
        self.grid.show_pictures(
            [
                replace(
                    maps.thumbnail(
                        frame.shown,
                        model,
                        result,
                        head,
                        maps.head_label(model, head, brief=crowded),
                    ),
                    caption=""
                    if small
                    else _caption(scored.heads[head] if scored else None, brief=crowded),
                    chosen=head == chosen,
                    switch=None if small and head not in silenced else head not in silenced,
                )
                for head in heads
            ]
        )
        shown = heads[self._previewed] if 0 <= self._previewed < len(heads) else chosen
        picture = maps.attention_picture(frame.shown, model, result, shown)
        self.large.show_pictures([replace(picture, legend=True)])
        self.lines.show_picture(picture)
        self.one.title.setText(maps.head_label(model, shown) + " (silenced)" * (shown in silenced))
        about = self._describe(scored.heads[shown]) if scored else frame.placeholder(runs)
        self.about.setText(f"{_MESSAGES} {about}" if self.form.value == "messages" else about)
        self.silence.say("Let it speak" if chosen in own.silenced else "Silence")
        degrees = frame.temperature(runs, chosen[0])
        self.degrees.setText(f"{degrees:.2g}")
        if not self.temperature.isSliderDown():
            with QSignalBlocker(self.temperature):
                self.temperature.setValue(round(_NOTCHES * math.log10(degrees)))

    def _describe(self, head: Head) -> str:
        parts = [f"Entropy {head.entropy:.0%} of the most possible."]
        if head.overlap is not None:
            parts.append(f"{head.overlap:.0%} of its weight is where the answer is.")
        if head.role in head.patterns:
            parts.append(f"Pattern: {_role(head)} ({head.patterns[head.role]:.0%}).")
        elif head.role:
            parts.append(f"Pattern: {head.role}.")
        return " ".join(parts)

    def _head(self, index: int | None = None) -> HeadName | None:
        if not self._shown:
            return None
        frame, runs = self._shown
        return frame.selection.head_of(runs.model) if index is None else runs.model.heads[index]

    def _preview(self, index: int) -> None:
        self._previewed = index
        if self._shown:
            self.show_runs(*self._shown)

    def _lock(self, index: int, row_: int, column: int) -> None:
        if head := self._head(index):
            self.session.select(layer=head[0], head=head[1])

    def _pick_cell(self, index: int, row_: int, column: int) -> None:
        self._pick_token(row_)

    def _pick_token(self, query: int) -> None:
        """A second click lets go of it."""
        if (head := self._head()) and self._shown:
            token = self._shown[0].shown.token_at(head[0], query)
            self.session.select(token=None if token == self.session.selection.token else token)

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

    def _heat(self, notch: int) -> None:
        if (head := self._head()) and self._shown:
            warmer = Intervention(temperatures=((head[0], 10 ** (notch / _NOTCHES)),))
            self._intervene(self._own(self._shown[1]) + warmer)

    def _restore(self) -> None:
        self._intervene(Intervention())
