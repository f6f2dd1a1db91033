"""The race: the cards above the charts."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QMenu, QSizePolicy, QWidget

from explorer.results.measures import MEASURES, TEST, TEST_NEW, measure
from explorer.results.questions import Look
from explorer.session.frame import Frame, Wishes
from explorer.session.lane import Lane
from explorer.session.session import Session
from explorer.spec.lesson import Scene
from explorer.tasks.task import CUE, SOURCE, SWAPS
from widgets import theme
from widgets.charts.line_chart import LineChart, link
from widgets.charts.picture_paint import draw_need
from widgets.charts.plot import Plot
from widgets.controls import Box, Label, MenuButton, Tabs, add_item, column, row
from widgets.guard import guarded
from widgets.race import pictures, plots
from widgets.race.card import Card
from widgets.view import NO_MODELS, View

USUAL_CHARTS = ("loss", "accuracy", "gradient")


class _Key(QWidget):
    """What the maps' shades and dots mean."""

    def __init__(self) -> None:
        super().__init__()
        self.content = ("", False)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_content(self, text: str, has_cues: bool) -> None:
        self.setFixedHeight(theme.px(16))
        if self.content != (text, has_cues):
            self.content = text, has_cues
            self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        text, has_cues = self.content
        entries = [(0, text), (SOURCE, "where the answer is"), (CUE, "also needed")][: 2 + has_cues]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(12))
            wanted = sum(painter.fontMetrics().horizontalAdvance(words) for _, words in entries)
            painter.setFont(theme.font(12 if wanted + theme.px(58) <= self.width() else 10.5))
            x = 2.0
            for need, words in entries:
                if need:
                    draw_need(painter, QPointF(x + 5, self.height() / 2), need, theme.px(4))
                    x += theme.px(14)
                painter.setPen(theme.colour("muted"))
                painter.drawText(
                    QRectF(x, 0, 2000, self.height()), Qt.AlignmentFlag.AlignVCenter, words
                )
                x += painter.fontMetrics().horizontalAdvance(words) + theme.px(14)


class RaceView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.measures, self.x_axis = list(USUAL_CHARTS), "step"
        self.pages = Tabs({"influence": "Influence", "attention": "Attention weights"})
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
        self.key, self.empty = _Key(), Label(NO_MODELS, "muted")
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.deck = Box(column(self.key, (self.grid, 1), (self.empty, 1), spacing=4))
        self.comparison: LineChart | None = None
        self.charts: list[LineChart] = []
        self._chart_row = row(spacing=8)
        self._column = column((self.deck, 63), (self._chart_row, 37), spacing=8)
        self.setLayout(self._column)
        self._columns = 0

    def enter(self, scene: Scene) -> None:
        self.pages.value = scene.page or "influence"
        known = [
            name for name in scene.charts if name.startswith((TEST, TEST_NEW)) or name in MEASURES
        ]
        self.measures, self.x_axis = known or list(USUAL_CHARTS), "step"

    def capture(self) -> dict[str, Any]:
        charts = () if tuple(self.measures) == USUAL_CHARTS else self.measures
        return {"page": self.pages.value, "charts": charts}

    def _page(self, frame: Frame) -> str:
        known = ("attention", "variants") if frame.experiment.variants else ("attention",)
        return self.pages.value if self.pages.value in known else "influence"

    def _look(self, frame: Frame, lane: Lane) -> Look:
        glance = pictures.glance(frame, lane)
        if self._page(frame) == "attention" and lane.model.attention_layers:
            return glance
        quick = frame.is_quick(lane, SWAPS * len(frame.example))
        return replace(glance, influence=True, answer=0 if quick else frame.answer_index)

    def wishes(self, frame: Frame) -> Wishes:
        wishes = Wishes()
        for lane in frame.lanes if self._page(frame) != "variants" else ():
            look = self._look(frame, lane)
            passes = SWAPS * len(frame.example) * look.influence
            wishes.add(frame, lane, look, passes)
            if not frame.is_quick(lane, passes):
                wishes.add(frame, lane, pictures.glance(frame, lane))
        return wishes

    def show_frame(self, frame: Frame) -> None:
        page = self._page(frame)
        pages = {"influence": "Influence", "attention": "Attention weights"}
        self.pages.set(
            pages | ({"variants": "All races"} if frame.experiment.variants else {}), page
        )
        self.options.setVisible(not theme.now().presenting)
        self.deck.setVisible(page != "variants")
        if page == "variants":
            name = "accuracy" if tuple(self.measures) == USUAL_CHARTS else self.measures[0]
            self._turn(beside=False)
            self._column.setStretchFactor(self._chart_row, 45)
            if not self.comparison:
                self.comparison = LineChart()
                self._column.insertWidget(0, self.comparison, 55)
            self.comparison.show_plot(plots.variants_plot(frame, name))
            self._show_plots(plots.variant_curves(frame, name)[:5])
        else:
            self._show_cards(frame, page)
            self._show_plots([plots.measure_plot(frame, m, self.x_axis) for m in self.measures])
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
        lanes, count = frame.lanes, len(frame.lanes)
        strong = "Brighter" if theme.now().dark else "Darker"
        meaning = (
            "the query gives this key more weight"
            if page == "attention"
            else "swapping this token changes this answer more"
        )
        self.key.show_content(f"{strong}: {meaning} (0 to 1)", bool((frame.needs == CUE).any()))
        self.empty.setVisible(not lanes)
        self.key.setVisible(bool(lanes))
        two_rows = count > 1 and self.width() / count < theme.px(150)
        columns = max(1, math.ceil(count / 2) if two_rows else count)
        if (count, columns) != (len(self.cards), self._columns):
            self._arrange(count, columns)
        share = 70 if two_rows else 58 if theme.now().presenting or self.height() > 750 else 63
        if self.in_scene and self.session.playback.until == 0:  # the charts have a single point
            share = 70
        beside = 0 < count <= 2 and self.width() > 1.6 * self.height()
        self._turn(beside=beside)
        share = (50 if count == 1 else 66) if beside else share
        self._column.setStretchFactor(self.deck, share)
        self._column.setStretchFactor(self._chart_row, 100 - share)
        tall = (self.height() * (100 if beside else share) // 100 - theme.px(24)) // (
            2 if two_rows else 1
        )
        for card, lane in zip(self.cards, lanes, strict=True):
            card.charted = self.measures if self.in_scene else None
            card.heading.names = [each.model.name for each in lanes]
            card.show_lane(frame, lane, self._look(frame, lane), page, tall=tall)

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
        names = [name for name in MEASURES if name != "seconds"]
        names += [prefix + name for name in tests for prefix in (TEST, TEST_NEW)]
        for axis, label in plots.X_AXES.items():
            add_item(
                menu,
                f"Against {label.lower()}",
                partial(self._against, axis),
                checked=axis == self.x_axis,
            )
        menu.addSeparator()
        for name in names:
            about = measure(name)
            add_item(
                menu,
                about.title,
                partial(self._toggle, name),
                tip=about.explanation,
                checked=name in self.measures,
            )

    def _against(self, axis: str) -> None:
        self.x_axis = axis
        self.refresh()

    def _toggle(self, name: str) -> None:
        others = [each for each in self.measures if each != name]
        self.measures = (others or [name]) if name in self.measures else [*others[:2], name]
        self.refresh()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()
