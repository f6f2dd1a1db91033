"""Patching's map of the heads, in which a click selects one."""

from dataclasses import replace

from explorer.analysis.questions import PatchingResult
from explorer.figures import patching
from explorer.session.frame import Frame
from explorer.session.session import Session
from explorer.spec.model import Model
from widgets.charts.heat_map import HeatMap
from widgets.kit.controls import Label
from widgets.kit.titled import TitledCard


class PatchedHeads(HeatMap):
    def __init__(self, session: Session) -> None:
        super().__init__("Patching by head")
        self._session = session
        self._found: PatchingResult | None = None
        self.clicked.connect(self._select)

    def on_card(self, title: str) -> TitledCard:
        hint = Label("Click a head to select it in every view.", "small", wrap=True)
        hint.setProperty("control", True)
        return TitledCard(title, (self, 1), hint)

    def show_result(self, frame: Frame, model: Model, found: PatchingResult) -> None:
        self._found = found
        if chosen := frame.selection.head_of(model):
            row = list(found.heads).index(chosen[0])
            self.show_pictures([replace(patching.by_head(model, found), row=row, column=chosen[1])])

    def _select(self, index: int, row: int, column: int) -> None:
        if self._found and (head := patching.head_at(self._found, row, column)):
            self._session.select(layer=head[0], head=head[1])
