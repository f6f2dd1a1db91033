"""The race: the cards above the charts."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QMenu, QWidget

from explorer.analysis.measures import ADDED_LOSS, MEASURES, TEST, TEST_NEW, measure
from explorer.analysis.old_task import OLD_MEASURES, forgetting_measure
from explorer.analysis.questions import RunExample
from explorer.analysis.reinforcing import SAMPLE_MEASURES
from explorer.as_python.on_show import OnShow
from explorer.drawing.legend import Entry
from explorer.drawing.picture import NEED_NAMES
from explorer.drawing.plot import Plot
from explorer.figures import plots
from explorer.figures.plots import NO_MODELS
from explorer.layers.own.spec import added_loss_names
from explorer.screens.answers import ANSWERS_KEY
from explorer.screens.writing import COPY_KEY
from explorer.session.diagnosing import request_evidence
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.run import entrants
from explorer.spec.scene import Scene
from explorer.spec.views import VIEWS
from explorer.tasks.language import Corpus
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.pictures.covering import squares_of
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.task import SWAPS
from widgets.charts.legend import Legend
from widgets.charts.line_chart import LineChart, link
from widgets.kit import theme
from widgets.kit.controls import Label, MenuButton, Tabs
from widgets.kit.guard import guarded
from widgets.kit.layouts import Box, column, row
from widgets.kit.menus import add_menu_item
from widgets.views.example.card import ExampleCard
from widgets.views.race.card import Card, map_question
from widgets.views.view import View

USUAL_CHARTS = ("loss", "accuracy", "gradient")


class RaceView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.measures, self.x_axis = list(USUAL_CHARTS), "step"
        self.pages = Tabs()
        self._on_text = session.task.writes
        self.pages.chosen.connect(self.refresh)
        self.options = MenuButton(
            "Charts  ▾", self._fill_options, "tab", tip="What the charts show"
        )
        self.options.setProperty("control", True)
        self.tools.setLayout(row(self.pages, self.options, spacing=2))
        self.cards: list[Card] = []
        self.grid = QGridLayout()
        self.grid.setSpacing(8)
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.key, self.empty = Legend(12), Label(NO_MODELS, "muted")
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.example = ExampleCard(session.examples.canvas)
        self.example.hide()
        cards = row(self.example, (self.grid, 1), (self.empty, 1), spacing=8)
        self.deck = Box(column(self.key, (cards, 1), spacing=4))
        self.comparison: LineChart | None = None
        self.charts: list[LineChart] = []
        self._chart_row = row(spacing=8)
        self._column = column((self.deck, 63), (self._chart_row, 37), spacing=8)
        self.setLayout(self._column)
        self._columns = 0

    def enter(self, scene: Scene) -> None:
        self.pages.value, self._on_text = scene.page, self.session.task.writes
        prefixes = TEST, TEST_NEW, ADDED_LOSS
        known = [name for name in scene.charts if name.startswith(prefixes) or name in MEASURES]
        self.measures, self.x_axis = known or list(USUAL_CHARTS), "step"

    def capture(self) -> dict[str, Any]:
        charts = () if tuple(self.measures) == USUAL_CHARTS else self.measures
        return {"page": self.pages.value, "charts": charts}

    def on_show(self, frame: Frame, card: QWidget | None) -> OnShow:
        page, measures = self._page(frame), self._charts(frame)
        for each, runs in zip(self.cards, frame.models, strict=False):
            if each is card:
                return OnShow("race", page, "card", runs.model.name)
        if page == "variants":
            is_usual = tuple(self.measures) == USUAL_CHARTS
            return OnShow("race", page, measures=[] if is_usual else self.measures[:1])
        for chart, name in zip(self.charts, measures, strict=False):
            if chart is card:
                return OnShow("race", page, "chart", measures=[name], x_axis=self.x_axis)
        return OnShow("race", page, measures=measures, x_axis=self.x_axis)

    def _pages_of(self, frame: Frame) -> dict[str, str]:
        absent = {"variants": not frame.experiment.variants, "writing": not frame.text}
        return {name: title for name, title in VIEWS["race"].pages.items() if not absent.get(name)}

    def _page(self, frame: Frame) -> str:
        """A task that becomes a text opens on its writing."""
        pages, same_kind = self._pages_of(frame), self._on_text == bool(frame.text)
        return self.pages.value if self.pages.value in pages and same_kind else next(iter(pages))

    def _charts(self, frame: Frame) -> list[str]:
        """Unless the user has chosen. What a model forgets takes the place of the least needed."""
        if tuple(self.measures) != USUAL_CHARTS:
            return self.measures
        measures = (forgetting_measure(runs.entrant.runs[0]) for runs in frame.models)
        forgotten = [name for name in measures if name][:1]
        if own := plots.objective_measure([*filter(None, [frame.selected]), *frame.models]):
            return [own, "drift", "variety", *forgotten]
        usual = self._charts_for_task(frame)
        return [*usual[:2], *forgotten] if forgotten else usual

    def _charts_for_task(self, frame: Frame) -> list[str]:
        """Where tokens are longer than characters, a text's losses need both units."""
        if isinstance(frame.task, Pairs):
            return ["whole", "character_loss" if frame.has_mixed_tokens else "loss"]
        if frame.has_mixed_tokens:  # then neither loss nor accuracy per token compares the models
            return ["character_loss", "gradient"]
        if isinstance(frame.task, Corpus) and not plots.has_character_tokens(frame.task):
            return ["loss", "character_loss", "accuracy"]
        return self.measures

    def _question(self, frame: Frame, runs: ModelRuns) -> RunExample:
        without_influence = frame.without_influence(runs)
        has_map = runs.model.attention_layers or map_question(frame, runs)
        if self._page(frame) == "attention" and has_map:
            return without_influence
        quick = frame.task.shape.grid or frame.is_quick(runs, _influence_passes(frame))
        return replace(
            without_influence, influence=True, answer=0 if quick else frame.shown.answer_index
        )

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        requests = ProbeRequests()
        for runs in frame.models if self._page(frame) != "variants" else ():
            self._request_for_card(requests, frame.for_model(runs), runs)
        return requests

    def _request_for_card(self, requests: ProbeRequests, frame: Frame, runs: ModelRuns) -> None:
        request_evidence(requests, frame, runs)
        if self._page(frame) == "writing":
            requests.add_samples(frame, runs, frame.unprompted(runs))
            return
        question = self._question(frame, runs)
        if self._page(frame) == "attention" and (inside := map_question(frame, runs)):
            requests.add(frame, runs, inside)
        passes = _influence_passes(frame) if question.influence else 0
        requests.add(frame, runs, question, passes)
        if not frame.is_quick(runs, passes):
            requests.add(frame, runs, frame.without_influence(runs))

    def show_frame(self, frame: Frame) -> None:
        page = self._page(frame)
        self.pages.set(self._pages_of(frame), page)
        self._on_text, self.uses_example = bool(frame.text), page != "writing"
        self.has_canvas = frame.task.shape.grid is not None and page != "variants"
        self.options.setVisible(not theme.now().presenting)
        self.deck.setVisible(page != "variants")
        if page == "variants":
            usual = plots.main_measure(frame, frame.all_models)
            name = usual if tuple(self.measures) == USUAL_CHARTS else self.measures[0]
            self._turn(beside=False)
            self._column.setStretchFactor(self._chart_row, 45)
            if not self.comparison:
                self.comparison = LineChart()
                self._column.insertWidget(0, self.comparison, 55)
            self.comparison.show_plot(plots.variants_plot(frame, name))
            self._show_plots(plots.variant_curves(frame, name)[:5])
        else:
            self._show_cards(frame, page)
            self._show_plots(
                [
                    plots.measure_plot(plots.with_models_that_have(frame, name), name, self.x_axis)
                    for name in self._charts(frame)
                ]
            )
        if self.comparison:
            self.comparison.setVisible(page == "variants")

    def _show_plots(self, shown: list[Plot]) -> None:
        while len(self.charts) < len(shown):
            chart = LineChart(legend=False)
            link(chart, self.charts)
            self.charts.append(chart)
            self._chart_row.addWidget(chart, 1)
        for index, chart in enumerate(self.charts):
            chart.setVisible(index < len(shown))
            if index < len(shown):
                chart.show_plot(shown[index])

    def _show_cards(self, frame: Frame, page: str) -> None:
        models, count = frame.models, len(frame.models)
        self.key.show_entries(_key_entries(frame, page))
        self.empty.setVisible(not models)
        self.key.setVisible(bool(models))
        self.example.setVisible(self.has_canvas)
        for_canvas = self._show_canvas(count) if self.has_canvas else 0
        two_rows = count > 1 and (self.width() - for_canvas) / count < theme.px(150)
        columns = max(1, math.ceil(count / 2) if two_rows else count)
        if (count, columns) != (len(self.cards), self._columns):
            self._arrange(count, columns)
        share = 70 if two_rows else 58 if theme.now().presenting or self.height() > 750 else 63
        has_one_point = self.in_scene and self.session.playback.until == 0  # on each chart
        if has_one_point or (self.has_canvas and share == 63):  # a picture cannot be flattened
            share = 70
        beside = 0 < count + self.has_canvas <= 2 and self.width() > 1.6 * self.height()
        self._turn(beside=beside)
        share = (50 if count + self.has_canvas == 1 else 66) if beside else share
        self._column.setStretchFactor(self.deck, share)
        self._column.setStretchFactor(self._chart_row, 100 - share)
        tall = (self.height() * (100 if beside else share) // 100 - theme.px(24)) // (
            2 if two_rows else 1
        )
        for card, runs in zip(self.cards, models, strict=True):
            card.words.charted = self.measures if self.in_scene else None
            card.heading.names = [each.model.name for each in models]
            own = frame.for_model(runs)
            card.show_runs(own, runs, self._question(own, runs), page, tall=tall)
        for start in range(0, count, columns):  # so that maps side by side are equally high
            beside_it = self.cards[start : start + columns]
            height = max(card.foot_height for card in beside_it)
            for card in beside_it:
                card.foot.setFixedHeight(height)

    def _show_canvas(self, count: int) -> int:
        """As wide as the cards are high, if that leaves them room. Returns its width."""
        most = 0.63 * self.height() - theme.px(85)
        width = max(
            self.width() // (3 if count == 1 else 4), min(most, 1.4 * self.width() / (count + 1.4))
        )
        self.example.setFixedWidth(round(max(theme.px(232), width)))
        self.example.refresh()
        return self.example.width()

    def _turn(self, *, beside: bool) -> None:
        """One or two cards get the whole height, with the charts stacked beside them."""
        across, down = QBoxLayout.Direction.LeftToRight, QBoxLayout.Direction.TopToBottom
        self._column.setDirection(across if beside else down)
        self._chart_row.setDirection(down if beside else across)

    def _arrange(self, count: int, columns: int) -> None:
        for card in self.cards:
            self.grid.removeWidget(card)
        for card in self.cards[count:]:
            card.hide()
            card.deleteLater()
        self.cards = self.cards[:count] + [
            Card(self.session) for _ in range(count - len(self.cards))
        ]
        self._columns = columns
        for index, card in enumerate(self.cards):
            self.grid.addWidget(card, index // columns, index % columns)
            card.show()
        for index in range(8):
            self.grid.setColumnStretch(index, int(index < columns))
            self.grid.setRowStretch(index, int(index * columns < count))

    def _fill_options(self, menu: QMenu) -> None:
        tests = [test.name for test in self.session.experiment.tests]
        absent = ["seconds"] if self.session.task.writes else ["seconds", "character_loss"]
        if all(x.training.objective == "examples" for x in entrants(self.session.experiment)):
            absent += SAMPLE_MEASURES
        if not any(model.start for model in self.session.experiment.models):
            absent += OLD_MEASURES
        names = [name for name in MEASURES if name not in absent]
        names += [prefix + name for name in tests for prefix in (TEST, TEST_NEW)]
        frame = self.session.make_frame()
        added = (x for runs in frame.models for x in added_loss_names(runs.model, runs.task.shape))
        names += [ADDED_LOSS + name for name in dict.fromkeys(added)]
        for axis, label in plots.X_AXES.items():
            add_menu_item(
                menu,
                f"Against {label.lower()}",
                partial(self._against, axis),
                checked=axis == self.x_axis,
            )
        menu.addSeparator()
        for name in names:
            about = measure(name)
            add_menu_item(
                menu,
                about.title,
                partial(self._toggle, name),
                tip=about.explanation,
                checked=name in self._charts(frame),
            )

    def _against(self, axis: str) -> None:
        self.x_axis = axis
        self.refresh()

    def _toggle(self, name: str) -> None:
        charts = self._charts(self.session.make_frame())
        others = [each for each in charts if each != name]
        self.measures = (others or [name]) if name in charts else [*others[:2], name]
        self.refresh()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()


def _influence_passes(frame: Frame) -> int:
    if isinstance(frame.task, PictureTask):
        return squares_of(frame.task).length
    return SWAPS * len(frame.example)


def _key_entries(frame: Frame, page: str) -> list[Entry]:
    """What the shades and the dots on the cards mean."""
    is_attention = page == "attention"
    if page == "writing" and isinstance(frame.task, Pairs):
        return [Entry(ANSWERS_KEY)]
    if page == "writing":
        return [Entry(f"Each model writes by itself. {COPY_KEY}.")]
    if frame.task.shape.grid and is_attention:
        return [Entry("Orange: the marked patch gives this one more weight. Point at another.")]
    if frame.task.shape.grid:
        whose = "the marked cell's" if frame.task.shape.cells else "the"
        return [Entry(f"Orange: covering this patch changes {whose} answer more")]
    strong = "Brighter" if theme.now().dark else "Darker"
    meaning = (
        "the query gives this key more weight"
        if is_attention
        else "swapping this token changes this answer more"
    )
    needs = [need for need in NEED_NAMES if (frame.shown.needs == need).any()]
    dots = [Entry(NEED_NAMES[need], need=need) for need in needs]
    return [Entry(f"{strong}: {meaning} (0 to 1)"), *dots]
