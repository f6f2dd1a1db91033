"""The card with a thumbnail of every head, ordered by layer, by role or by a picked cell."""

import math
from dataclasses import replace

from PySide6.QtCore import Signal

from explorer.analysis.questions import ExampleResult, HeadMeasures, MeasureHeads
from explorer.drawing.picture import Picture
from explorer.drawing.short_forms import percent
from explorer.figures import maps
from explorer.figures.heads import coarse, head_caption, role_name
from explorer.session.focus import role_fit_of
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.picked_cell import PickedCell
from explorer.spec.model import HeadName, Model
from explorer.spec.training import Intervention
from widgets.charts.drawn import Drawn
from widgets.charts.heat_map import HeatMap
from widgets.kit import theme
from widgets.kit.controls import Button, Dropdown, Label
from widgets.kit.layouts import row
from widgets.kit.titled import TitledCard

WORTH_SORTING = 8  # heads; fewer are not sorted by role
BY_CELL, _BY_REACH = "cell", "reach"
_MASKED, _ABSENT = "masked", "–"  # in place of a weight


class HeadsCard(TitledCard):
    """Their order, and what interfering with them does. A subclass draws them."""

    reordered = Signal()
    silenced = Signal(object)  # some heads
    cell_name = "a cell"  # what the user picks

    def __init__(self, grid: HeatMap | Drawn, hint: str) -> None:
        self._grid, self.effect = grid, Label("", "strong", wrap=True)
        self.hint = Label(hint, "small")
        self.order = Dropdown("Order of the heads", "choice", prefix="By ")
        self.silence = Button("", self._silence_role, tip="Zero their outputs, to test their role")
        self.silence.setProperty("control", True)
        foot = row((self.effect, 1), self.silence)
        super().__init__("All heads", (grid, 1), foot, controls=[self.hint, self.order])
        self.order.set({"": "layer"}, "")
        self.order.chosen.connect(self.reordered)
        self.heads: list[HeadName] = []  # as they stand in the grid
        self._with_role: list[HeadName] = []
        self._cell: PickedCell | None = None  # the last that was shown
        self._weights: dict[HeadName, str] = {}  # on that cell, in words

    def share_of(self, count: int, width: int, height: int) -> int:
        """In percent of the page: only the width that the thumbnails need."""
        down = min(count, 2) if count <= 6 else math.ceil(math.sqrt(count))
        side = (height - theme.px(70)) / max(2, down) - theme.px(64 if count <= 6 else 20)
        wanted = math.ceil(count / down) * (max(side, theme.px(130)) + 8) + 20
        share = round(100 * min(0.5, max(wanted, theme.px(190)) / max(1, width)))
        roomy = share * width > 100 * theme.px(600) and count <= WORTH_SORTING
        self.hint.setVisible(roomy)
        return share

    def measuring(self, frame: Frame, intervention: Intervention) -> MeasureHeads:
        return MeasureHeads(intervention)

    def show_heads(self, frame: Frame, runs: ModelRuns, result: ExampleResult | None) -> None:
        model, own = runs.model, frame.intervention(runs)
        scored, untouched = (
            frame.answer(runs, self.measuring(frame, x)) for x in (own, Intervention())
        )
        count = len(model.heads)
        self._offer_orders(frame, runs, result, untouched)
        self._sort_by_measure(model.heads, untouched)
        self._weigh(frame, runs, result)
        self.title.setText(f"All {count} heads" if count > WORTH_SORTING else "All heads")
        self.effect.setText(self._effect(frame, runs, result))
        if result:
            self._show_grid(frame, runs, result, scored)
        else:
            self._grid.show_message(frame.placeholder(runs, frame.without_influence(runs)))

    def _show_grid(
        self, frame: Frame, runs: ModelRuns, result: ExampleResult, scored: HeadMeasures | None
    ) -> None:
        raise NotImplementedError

    def _effect(self, frame: Frame, runs: ModelRuns, result: ExampleResult | None) -> str:
        own = frame.intervention(runs)
        scored, untouched = (frame.answer(runs, x) for x in (MeasureHeads(own), MeasureHeads()))
        before = runs.history.measurements.get(runs.snapshot_step or 0, {}).get("accuracy")
        effect = f"Held-out accuracy of seed\u00a0{runs.history.spec.seed}: {percent(before)}"
        if maps.lacks_own_text(frame.task):
            so = f"{percent(untouched.accuracy)} right" if untouched else "measuring…"
            effect = f"On repeated random tokens: {so}"
        changed = f"→ {percent(scored.accuracy) if scored else '…'} with changes"
        return f"{effect}\n{changed if own else ' '}"  # so that the maps hold still

    def _offer_orders(
        self,
        frame: Frame,
        runs: ModelRuns,
        result: ExampleResult | None,
        measured: HeadMeasures | None,
    ) -> None:
        """A cell that has just been picked takes over the order."""
        count, cell, order = len(runs.model.heads), frame.selection.cell, self.order.value
        if cell != self._cell and (cell or order == BY_CELL):
            order = BY_CELL if cell else ""
        self._cell = cell
        options = {"": "layer", BY_CELL: f"weight on {self.cell_name}"}
        if cell and result and cell.layers(frame.shown, runs.model, result):
            query, key = cell.names(frame.shown, runs.model, result)
            named = f"weight: {query} → {key}"
            needed = self.fontMetrics().horizontalAdvance(f"All 99 heads By {named}") + theme.px(50)
            options[BY_CELL] = named if needed <= self.width() else "weight"
        if count > WORTH_SORTING and not measured:  # a choice outlasts the wait for a measurement
            options = dict(self.order.options) | options
        elif count > WORTH_SORTING and measured:
            for head in measured.heads.values():
                options |= {role: f"role: {role_name(role)}" for role in head.patterns}
            if any(head.reach is not None for head in measured.heads.values()):
                options[_BY_REACH] = "reach"
        self.order.set(options, order if order in options else "")
        self.order.setVisible(count > 1)

    @property
    def _role(self) -> str:
        """The measure that they are sorted by, if any."""
        return "" if self.order.value == BY_CELL else str(self.order.value)

    def _weigh(self, frame: Frame, runs: ModelRuns, result: ExampleResult | None) -> None:
        """Heads in which the cell is masked, or which have no such cell, come last."""
        cell, self._weights = frame.selection.cell, {}
        if self._role or not (cell and result):
            return
        layers = cell.layers(frame.shown, runs.model, result)
        ranked = cell.ranked(frame.shown, runs.model, result)
        for head in self.heads if layers else ():
            absence = _MASKED if head[0] in layers else _ABSENT
            self._weights[head] = f"{ranked[head]:.0%}" if head in ranked else absence
        if self.order.value == BY_CELL:
            self.heads = [*ranked, *(head for head in self.heads if head not in ranked)]

    def _group(self, model: Model) -> int:
        """So many thumbnails belong together. A few keep their places in any order."""
        is_mixed = self.order.value and len(model.heads) > WORTH_SORTING
        return 1 if is_mixed else model.attention_layers[model.heads[0][0]].heads

    def _with_weight(self, head: HeadName, caption: str) -> str:
        """The weight on the picked cell takes the first line, and the last line gives way."""
        if not self._weights:
            return caption
        weight = self._weights[head]
        words = {_MASKED: _MASKED, _ABSENT: "no such cell"}.get(weight, f"weight {weight}")
        return "\n".join([words, *caption.splitlines()[:-1]])

    def _sort_by_measure(self, heads: list[HeadName], measured: HeadMeasures | None) -> None:
        found = measured.heads if measured else {}
        role = self._role if found else ""
        self.heads = heads
        if role == _BY_REACH:
            self.heads = sorted(heads, key=lambda name: found[name].reach or 0.0)
        elif role:
            self.heads = sorted(heads, key=lambda name: -role_fit_of(found[name], role))
        self._with_role = [name for name in heads if role and found[name].role == role]
        self.silence.setVisible(bool(self._with_role))
        self.silence.show_text(f"Silence the {len(self._with_role)} with this role")

    def _silence_role(self) -> None:
        self.silenced.emit(self._with_role)


class AllHeads(HeadsCard):
    def __init__(self) -> None:
        self.grid = HeatMap("All heads")
        super().__init__(self.grid, "hover to preview, click to lock, switch to silence")

    def _show_grid(
        self, frame: Frame, runs: ModelRuns, result: ExampleResult, scored: HeadMeasures | None
    ) -> None:
        model, untouched = runs.model, frame.answer(runs, MeasureHeads())
        self.grid.group = self._group(model)
        if maps.has_many_heads(model):
            self.grid.show_pictures(self._wall(frame, runs, result, untouched))
        else:
            self.grid.show_pictures(self._titled(frame, runs, result, scored))

    def _titled(
        self, frame: Frame, runs: ModelRuns, result: ExampleResult, scored: HeadMeasures | None
    ) -> list[Picture]:
        model, room = runs.model, self.grid.width() * self.grid.height() / len(self.heads)
        crowded, small = (theme.px(side) ** 2 > room for side in (150, 85))
        chosen, silenced = frame.selection.head_of(model), frame.full_intervention(runs).silenced
        pictures = []
        for head in self.heads:
            title = maps.head_label(
                model, head, brief=crowded or bool(model.decoder and self._weights)
            )
            caption = head_caption(scored.heads[head] if scored else None, brief=crowded)
            caption = self._weights.get(head, "") if small else self._with_weight(head, caption)
            pictures.append(
                replace(
                    maps.thumbnail(frame.shown, model, result, head, title),
                    caption=caption,
                    chosen=head == chosen,
                    switch=None if small and head not in silenced else head not in silenced,
                )
            )
        return pictures

    def _wall(
        self, frame: Frame, runs: ModelRuns, result: ExampleResult, measured: HeadMeasures | None
    ) -> list[Picture]:
        """Hundreds have no room for titles or hatching. Those with the role have another colour."""
        model, role, selection = runs.model, self._role, frame.selection
        chosen, silenced = selection.head_of(model), frame.full_intervention(runs).silenced
        pictures = []
        for head in self.heads:
            weights = result.weights[head[0]][head[1]]
            queries, keys = frame.shown.axes(model, result, head[0])
            picture = Picture(weights, queries, keys, "query", "key", quantity="weight")
            picture = maps.without_first(picture) if frame.hides_start_token else picture
            fit = self._weights.get(head, "")
            if role and measured:
                fit = f"{role_fit_of(measured.heads[head], role):.0%}"
            pictures.append(
                replace(
                    coarse(picture),
                    tag=f"{model.head_tag(head)}\n{fit}".strip(),
                    labelled=False,
                    colour="query" if head in self._with_role else "weight",
                    chosen=head == chosen,
                    switch=head not in silenced,
                )
            )
        return pictures
