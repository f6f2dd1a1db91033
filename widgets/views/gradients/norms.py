"""Gradient norms by layer and by distance, and what they say is wrong."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from explorer.analysis.questions import InputGradient
from explorer.drawing.bars import BarColumn, BarRow
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.picture_wall import draw_wall
from explorer.drawing.plot import Plot
from explorer.figures import gradients
from explorer.figures.plots import NO_MODELS
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from widgets.charts.drawn import Drawn
from widgets.charts.line_chart import LineChart
from widgets.kit.controls import Label
from widgets.kit.layouts import column, row
from widgets.kit.titled import TitledCard
from widgets.views.gradients.diagnoses import DiagnosesCard

_PASSES = 96  # 32 examples, forwards and backwards


def _draw_layers(rows: Sequence[BarRow], bars: BarColumn, drawing: Drawing, box: Rect) -> None:
    """A click on one gives its place among them all."""
    places = gradients.draw_layer_bars(rows, bars, drawing, box)
    drawing.spots = [
        replace(spot, tip=f"{spot.tip}\nClick for its curve.", action="choose", number=place)
        for spot, place in zip(drawing.spots, places, strict=True)
    ]


class NormsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.bars, self.by_layer, self.by_distance = Drawn("Each layer"), LineChart(), LineChart()
        self.bars.clicked.connect(self._choose_part)
        self._parts: list[str] = []
        self.of_layers, self.of_distance = Label("", wrap=True), Label("", wrap=True)
        self.diagnoses = DiagnosesCard(session)
        words = row((self.of_layers, 2), (self.of_distance, 1), spacing=8)
        now = TitledCard(gradients.BARS_TITLE, (self.bars, 1))
        self.on_picture = Drawn("The gradient on the picture")
        self._picture_card = TitledCard(gradients.ARRIVAL_TITLE, (self.on_picture, 1))
        cards = (now, self.by_layer, self.by_distance, self._picture_card)
        charts = row(*((card, 1) for card in cards), spacing=8)
        self._column = column(words, (charts, 10), (self.diagnoses, 3), spacing=8)
        self.setLayout(self._column)

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        requests = ProbeRequests()
        for runs in frame.models:
            if frame.task.shape.grid:
                question = gradients.arrival_question(frame, runs)
                requests.add(frame.for_model(runs), runs, question, gradients.ARRIVAL_PASSES)
            else:
                requests.add(frame, runs, InputGradient(), _PASSES)
        return requests

    def show_frame(self, frame: Frame) -> None:
        has_pictures = bool(frame.task.shape.grid and frame.models)
        self.by_distance.setVisible(not has_pictures)
        self._picture_card.setVisible(has_pictures)
        if has_pictures:
            self._show_pictures(frame)
        else:
            self._show_distances(frame)
        if runs := frame.selected:
            self._show_layers(frame, runs)
        else:
            self._show_no_layers(NO_MODELS)
        self._column.setStretch(2, 5 if self.diagnoses.show_frame(frame) > 1 else 3)

    def _show_distances(self, frame: Frame) -> None:
        self.by_distance.show_plot(gradients.distance_plot(frame))
        words = ""
        if runs := frame.selected:
            words = gradients.distance_in_words(
                runs.model.name, frame.answer(runs, InputGradient())
            )
        self.of_distance.setText(words)

    def _show_pictures(self, frame: Frame) -> None:
        pictures = []
        for runs in frame.models:
            flow = frame.answer(runs, gradients.arrival_question(frame, runs))
            pictures.append(gradients.arrival_picture(frame, runs, flow))
        self.on_picture.show_drawing(partial(draw_wall, pictures))
        self.of_distance.setText(gradients.ARRIVAL_WORDS)

    def _show_no_layers(self, why: str) -> None:
        self.of_layers.setText("")
        self.bars.show_message(why)
        self.by_layer.show_plot(Plot("Over training", note=why))

    def _show_layers(self, frame: Frame, runs: ModelRuns) -> None:
        parts, frozen = gradients.trained_parts(frame, runs)
        if not parts:
            self._show_no_layers(
                f"All of {runs.model.name} is frozen, so no weight has a gradient."
            )
            return
        norms = gradients.norms_now(runs, parts)
        charted = gradients.charted_parts(parts, frame.selection.layer)
        self._parts = list(norms)
        self.of_layers.setText(gradients.layers_in_words(runs, norms))
        self.by_layer.show_plot(gradients.layers_plot(frame, runs, charted, frozen))
        if norms:
            bars = gradients.layer_bars(runs, norms, charted)
            self.bars.show_drawing(partial(_draw_layers, *bars))
        else:
            self.bars.show_message(
                runs.endings[0][1].reason if runs.stopped else "Not measured yet."
            )

    def _choose_part(self, place: int) -> None:
        self.session.select(layer=self._parts[place], head=0)
