"""How a model is told where its tokens stand."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from explorer.analysis.curves import curve_of
from explorer.analysis.questions import Positions, Question
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec import reach
from explorer.spec.model import COLOURS
from widgets.charts.heat_map import HeatMap
from widgets.charts.line_chart import LineChart
from widgets.charts.picture import Picture
from widgets.charts.plot import Plot, Series
from widgets.kit.controls import row
from widgets.kit.titled import Titled
from widgets.views.inside.page import Page

_TITLES = {
    "sinusoidal": "Sinusoidal: waves of many lengths, added to each token",
    "learned": "Learned: a free vector for each position, added to its token",
    "rotary": "Rotary: one and the same query or key, turned by each position",
    "shaw": "Shaw: a learned vector for each distance, added to the key",
}


class PositionsPage(Page):
    needs_attention = False
    chooses = ""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.map, self.chart = HeatMap("Positional encoding"), LineChart()
        self.card = Titled("", (self.map, 1))
        self.setLayout(row(self.card, self.chart))

    def questions(self, frame: Frame, runs: ModelRuns) -> Iterator[tuple[Question[Any], int]]:
        yield Positions(), 0

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        found, model = frame.answer(runs, Positions()), runs.model
        by_distance = bool(found and "bias" in found)
        self.chart.setVisible(by_distance)
        self.card.setVisible(not by_distance)
        self.card.title.setText(_TITLES.get(model.position, "Positions"))
        if found is None:
            self.map.show_message(frame.placeholder(runs, Positions()))
        elif by_distance:
            bias = found["bias"]
            distances = np.arange(bias.shape[1], dtype=np.float64) - bias.shape[1] // 2
            series = [
                Series(
                    f"Head {head + 1}",
                    COLOURS[(head + 3) % len(COLOURS)],
                    curve_of(distances, values[None].tolist()),
                    "points" if len(distances) < 70 else "solid",
                )
                for head, values in enumerate(bias[: len(COLOURS)])
            ]
            title = "Bias added to the scores of the first attention layer"
            self.chart.show_plot(Plot(title, series, "distance from query to key"))
        elif "vectors" in found:
            clip = len(found["vectors"]) // 2
            rows = [f"{distance:+}" for distance in range(-clip, clip + 1)]
            self.map.show_pictures(
                [
                    Picture(
                        found["vectors"],
                        rows,
                        row_title="distance",
                        scale="signed",
                        legend=True,
                        stretch=True,
                    )
                ]
            )
        elif found:
            places = [str(position) for position in range(len(found["encoding"]))]
            self.map.show_pictures(
                [
                    Picture(
                        found["encoding"],
                        places,
                        (),
                        "position",
                        "dimension",
                        "Encoding",
                        scale="signed",
                        legend=True,
                        stretch=True,
                    ),
                    Picture(
                        found["similarity"],
                        places,
                        places,
                        "position",
                        "position",
                        "Similarity between positions",
                        quantity="cosine",
                        scale="signed",
                        legend=True,
                    ),
                ],
                per_row=2,
            )
        elif reach.sees_order(model):
            self.map.show_message(
                f"{model.name} has no positional encoding. It knows the order from how its "
                "layers are wired."
            )
        else:
            self.map.show_message(
                f"{model.name} is told nothing about positions, so shuffling its input "
                "only shuffles its output. Choose a position scheme in its embedding."
            )
