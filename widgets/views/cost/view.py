"""Parameters, multiply-adds and memory by formula, with measured step times beside them."""

import math
from typing import Any

from PySide6.QtWidgets import QWidget

from explorer.analysis import costs
from explorer.analysis.frozen import locks_by_part
from explorer.analysis.questions import Stopwatch
from explorer.as_python.on_show import OnShow
from explorer.drawing.plot import Plot, Series, short
from explorer.engine.messages import Probe
from explorer.figures.costs import LENGTH, WIDTH, CostedRace, extent_of
from explorer.figures.plots import NO_MODELS, plain_curve
from explorer.layers.own.spec import has_mistake
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec import fit
from explorer.spec.layers import Cost
from explorer.spec.scene import Scene
from widgets.charts.grid import Grid
from widgets.charts.line_chart import LineChart
from widgets.kit.controls import Dropdown, Label
from widgets.kit.layouts import STRETCH, VerticalScrollArea, column, row
from widgets.kit.titled import TitledCard
from widgets.views.view import ModelTabs, View

_SPENT, _KEPT = ["", "parameters", "multiply-adds", "memory"], ["", "kept for each token", "in all"]
_SPENT_WITH_FROZEN = ["", "parameters", "train", "multiply-adds", "memory"]
_TRAINED = ["", "train", "optimiser's memory"]
_CUT = ["", "patch", "tokens", "at the end"]
_NO_CACHE = ["looks ahead", "no cache"]
_NOT_KNOWN = ["not known", "not known"]
_UNITS = "Multiply-adds: one example, forwards. Memory: a training step."
_KEPT_UNIT = "Kept: the numbers in the cache while it writes."
_TOKENS = "Twice the side gives four times the tokens, and twice the patch a quarter."


def _bytes(count: int) -> str:
    power = min(4, int(math.log10(max(1, count))) // 3)
    value, unit = count / 1000**power, ("B", "kB", "MB", "GB", "TB")[power]
    return f"{value:.1f} {unit}" if value < 10 else f"{value:,.0f} {unit}"


def _spent(cost: Cost, batch: int, trainable: int, *, any_frozen: bool = False) -> list[str]:
    """The cells under `_SPENT`, or under `_SPENT_WITH_FROZEN`."""
    cells = [short(cost.parameters)]
    if any_frozen:
        cells.append(short(trainable))
    memory = costs.amount(cost, "memory", batch, trainable)
    return [*cells, short(cost.multiply_adds), _bytes(memory)]


def _kept(cost: Cost, growth: int) -> list[str]:
    return [short(growth), short(cost.kept)]


def _whole_training(runs: ModelRuns) -> str:
    """What a model with a start costs, beside what the start did."""
    run, name = runs.entrant.runs[0], runs.model.name
    own = short(runs.entrant.steps * costs.cost_of_a_step(run))
    if not run.parent:
        return f"{name} trains with {own} multiply-adds. What its start cost is not counted."
    before = short(costs.cost_of_its_start(run))
    return f"{name} trains with {own} multiply-adds, after {before} for its start."


class CostView(View):
    uses_example = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.models = ModelTabs(session, compact=True)
        self.quantity = Dropdown("Quantity")
        self.length, self.breadth = (
            Dropdown("Length", prefix="N: "),
            Dropdown("Width", prefix="D: "),
        )
        self._extent = LENGTH
        self.enter(Scene(title=""))
        for choice in (self.quantity, self.length, self.breadth):
            choice.chosen.connect(self.refresh)
        self.tools.setLayout(row(self.quantity, self.length, self.breadth, self.models))
        self.formulas = {"length": LineChart(), "width": LineChart(legend=False)}
        self.timings = {"length": LineChart(legend=False), "width": LineChart(legend=False)}
        self.layers, self.totals = Grid("Cost of each layer"), Grid("Cost of each model")
        self.trained = Grid("What trains in each model")
        self.caches = Grid("What each model keeps while it writes")
        self.cuts = Grid("How each model cuts the picture")
        self.note = Label("", "small", wrap=True)
        self.layer_card = TitledCard("", (VerticalScrollArea(column(self.layers, STRETCH)), 1))
        tables = column(self.totals, self.trained, self.caches, self.cuts, self.note, STRETCH)
        self.total_card = TitledCard("", (VerticalScrollArea(tables), 1))
        top = row(
            *((chart, 5) for chart in self.formulas.values()), (self.total_card, 6), spacing=8
        )
        bottom = row(
            *((chart, 5) for chart in self.timings.values()), (self.layer_card, 6), spacing=8
        )
        self.setLayout(column((top, 3), (bottom, 2), spacing=8))
        self._drawn: object = None

    def enter(self, scene: Scene) -> None:
        self._page = scene.page
        quantities = dict(costs.QUANTITIES)
        if self._extent != LENGTH:  # a model of pictures writes nothing, and so has no cache
            del quantities["kept"]
        shows_cache = scene.page == "cache" and "kept" in quantities
        self.quantity.set(quantities, "kept" if shows_cache else "multiply_adds")
        choices = (self.length, self._extent, "the task's"), (self.breadth, WIDTH, "each model's")
        for choice, extent, own in choices:
            choice.prefix = f"{extent.letter}: "
            options = {0: own} | {n: f"{n:,}" for n in extent.offered}
            choice.set(options, 1000 if scene.page == "thousand" else 0)

    def capture(self) -> dict[str, Any]:
        if self.quantity.value == "kept":
            return {"page": "cache"}
        return {"page": "thousand" if self.length.value == self.breadth.value == 1000 else ""}

    def on_show(self, frame: Frame, card: QWidget | None) -> OnShow:
        sizes = {"length": self.length.value, "width": self.breadth.value}
        return OnShow("cost", measures=[self.quantity.value], **sizes)

    def _race(self, frame: Frame) -> CostedRace:
        entrants = [runs.entrant for runs in frame.models]
        return CostedRace(entrants, frame.task.shape, self.length.value, self.breadth.value)

    def _stopwatches(self, frame: Frame, runs: ModelRuns, axis: str) -> dict[int, Probe]:
        """Asked of the first seed at step 0, since the time does not depend on the weights."""
        key, unit = (
            runs.track.histories[0].spec.key,
            2 * math.lcm(*(x.head_count for x in runs.model.headed_layers.values())),
        )
        if axis == "length":
            unit = grid.side if (grid := runs.task.shape.grid) else 1
        values = [unit * math.ceil(n / unit) for n in self._race(frame).extent(axis).timed]
        length, width = (
            costs.own_size(frame.task.shape),
            runs.model.width,
        )  # the other stays as trained
        sizes = {n: (n, width) if axis == "length" else (length, n) for n in values}
        return {n: Probe(key, 0, Stopwatch(*size)) for n, size in sizes.items()}

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        models = [runs for runs in frame.models if 0 in runs.track.histories[0].snapshots]
        probes = [
            p
            for axis in self.timings
            for runs in models
            for p in self._stopwatches(frame, runs, axis).values()
        ]
        return ProbeRequests(later=probes)

    def show_frame(self, frame: Frame) -> None:
        self.models.show_frame(frame)
        if (extent := extent_of(frame.task.shape)) != self._extent:
            self._extent = extent
            self.enter(Scene(title="", page=self._page))
        for axis, chart in self.timings.items():
            series, waiting = [], False
            for runs in frame.models:
                times = {
                    n: frame.answers(p) for n, p in self._stopwatches(frame, runs, axis).items()
                }
                waiting |= None in times.values()
                curve = plain_curve({n: 1000 * t for n, t in times.items() if isinstance(t, float)})
                series.append(Series(runs.model.name, runs.model.colour, curve, "points"))
            note = "Timing…" if waiting else "Nothing of this size is small enough to time."
            note = note if frame.models else NO_MODELS
            extent = self._race(frame).extent(axis)
            title, span = (
                f"Measured: ms a step, by {extent.name}",
                (extent.timed[0], extent.timed[-1]),
            )
            chart.show_plot(
                Plot(title, series, extent.name, span, log_x=True, log_y=True, note=note)
            )
        race, quantity = self._race(frame), self.quantity.value
        chosen = frame.selected.entrant if frame.selected else None
        if (drawn := (race, quantity, chosen)) != self._drawn:
            self._drawn = drawn
            for axis, chart in self.formulas.items():
                chart.show_plot(race.plot(quantity, axis, chosen))
            self._show_tables(frame, race)
        for chart in self.formulas.values():
            chart.redraw()

    def _show_tables(self, frame: Frame, race: CostedRace) -> None:
        totals, trained, caches, cuts, layers = [], [], [], [], []
        has_pictures = self._extent != LENGTH
        caching = self.quantity.value == "kept"
        any_frozen = any(locks_by_part(runs.model, runs.task.shape) for runs in frame.models)
        for runs in frame.models:
            model, training = runs.model, runs.entrant.training
            sizes = model, runs.task.shape, *race.size(runs.entrant)
            parts, growth = costs.parts_at(*sizes), costs.kept_for_a_token(*sizes)
            total = sum((part.cost for part in parts), Cost())
            trainable = costs.trainable_at(*sizes)
            totals.append(
                (model.colour, [model.name, *_spent(total, training.batch, sum(trainable))])
            )
            optimiser = _bytes(costs.optimiser_bytes(training, sum(trainable)))
            trained.append((model.colour, [model.name, short(sum(trainable)), optimiser]))
            unknown = costs.parts_with_unknown_cache(model)
            if not fit.can_cache(model, runs.task.shape):
                kept = _NO_CACHE
            else:
                kept = _NOT_KNOWN if unknown else _kept(total, sum(growth))
            caches.append((model.colour, [model.name, *kept]))
            if grid := runs.task.shape.grid:
                counts = (f"{part.output[0]:,}" for part in (parts[0], parts[-2]))
                cuts.append((model.colour, [model.name, f"{grid.side} × {grid.side}", *counts]))
            if runs is not frame.selected:
                continue
            for part, more, own_trainable in zip(parts, growth, trainable, strict=True):
                if caching:
                    cells = _NOT_KNOWN if part.name in unknown else _kept(part.cost, more)
                else:
                    cells = _spent(part.cost, training.batch, own_trainable, any_frozen=any_frozen)
                layers.append(("", [model.label(part.name), *cells]))
        self.total_card.title.setText(f"Each model at {race.size_in_words}")
        self.layer_card.title.setText(
            f"Each layer of {frame.selected.model.name}" if frame.selected else "Each layer"
        )
        notes = [_UNITS, _TOKENS if has_pictures else _KEPT_UNIT]
        if any_frozen:
            notes.append("A frozen parameter takes no memory for a gradient or the optimiser.")
        if frame.selected and frame.selected.model.start:
            notes.append(_whole_training(frame.selected))
        if own := ", ".join(runs.model.name for runs in frame.models if runs.model.plugin_versions):
            notes.append(f"Your own layers ({own}) are measured, and extrapolated to other sizes.")
            if not has_pictures:
                notes.append("What they must keep cannot be measured.")
        if broken := [x.model.name for x in frame.models if has_mistake(x.model, frame.task.shape)]:
            notes.append(f"Code that does not run is not counted ({', '.join(broken)}).")
        self.note.setText(" ".join(notes))
        heading = _SPENT_WITH_FROZEN if any_frozen else _SPENT
        self.totals.show_rows(_SPENT, totals)
        self.trained.show_rows(_TRAINED, trained)
        self.trained.setVisible(any_frozen)
        self.caches.show_rows(_KEPT, caches)
        self.caches.setVisible(not has_pictures)
        self.cuts.show_rows(_CUT, cuts)
        self.cuts.setVisible(has_pictures)
        self.layers.show_rows(_KEPT if caching else heading, layers)
