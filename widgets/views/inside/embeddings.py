"""The vectors of the tokens and of the positions, and what a head makes of the vocabulary."""

from functools import partial
from typing import Literal

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.projection import aligned
from explorer.analysis.questions import (
    Embeddings,
    HeadHabits,
    MeasureHabits,
    Question,
    Vectors,
)
from explorer.drawing.points import draw_points
from explorer.figures import vectors
from explorer.figures.maps import has_huge_vocabulary
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.model import Model
from explorer.tasks.scoring import HELD_OUT_ROWS
from widgets.charts.drawn import Drawn
from widgets.charts.heat_map import HeatMap
from widgets.charts.line_chart import LineChart
from widgets.kit.controls import Label, Tabs
from widgets.kit.layouts import STRETCH, column, row
from widgets.kit.titled import TitledCard
from widgets.views.inside.page import Page, Questions


class EmbeddingParts(Page):
    """The page's three parts, which it has on sequences and on pictures."""

    names = ("embeddings", "positions", "habits")

    def __init__(self, session: Session, first_title: str) -> None:
        super().__init__(session)
        titles = first_title, "Positions", "Seen by a head"
        self.parts = Tabs(dict(zip(self.names, titles, strict=True)))
        self.parts.chosen.connect(self.changed)

    @property
    def name(self) -> str:
        return self.parts.value

    def open_at(self, name: str, stage: str) -> None:
        self.parts.mark(name)

    @property
    def chooses(self) -> Literal["", "head"]:
        return "head" if self.name == "habits" else ""


class EmbeddingsPage(EmbeddingParts):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Tokens")
        self.map, self.points = HeatMap("Embeddings"), Drawn("Embeddings in a plane")
        self.chart = LineChart()
        self.about, self.kept = Label("", "muted", wrap=True), Label("", "muted", wrap=True)
        self.card = TitledCard("", (self.map, 1), self.about)
        self.plane = TitledCard("In two dimensions", (self.points, 1), self.kept)
        panes = row((self.card, 8), (self.plane, 5), (self.chart, 1), spacing=8)
        self.setLayout(column(row(self.parts, STRETCH), (panes, 1), spacing=5))
        self._drawn: tuple[object, Floats] = None, np.zeros((0, 2), dtype=np.float32)

    def _question(
        self, frame: Frame, runs: ModelRuns
    ) -> Question[Vectors | HeadHabits | dict[str, Floats]] | None:
        """None where the model has nothing of the kind."""
        model = runs.model
        if has_huge_vocabulary(frame.task) and self.name == "habits":  # they cover all its tokens
            self.parts.mark("embeddings")
        if self.name == "embeddings":
            return Embeddings(tokens=vectors.own_tokens(frame.task, frame.example))
        if self.name == "habits":
            head = frame.selection.head_of(model)
            return MeasureHabits(*head, frame.intervention(runs)) if head else None
        return vectors.positions_question(model)

    def questions(self, frame: Frame, runs: ModelRuns) -> Questions:
        if question := self._question(frame, runs):
            yield question, HELD_OUT_ROWS if isinstance(question, MeasureHabits) else 0

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        self.parts.buttons["habits"].setVisible(not has_huge_vocabulary(frame.task))
        model, question = runs.model, self._question(frame, runs)
        found = frame.answer(runs, question) if question else None
        by_distance = isinstance(found, dict) and "bias" in found
        self.chart.setVisible(by_distance)
        self.card.setVisible(not by_distance)
        self.plane.setVisible(isinstance(question, Embeddings))
        self.card.title.setText(self._title(frame, model))
        habits = found if isinstance(found, HeadHabits) else None
        is_of_tokens = habits or self.name == "embeddings"
        self.about.show_text(vectors.about_tokens(frame.task, habits) if is_of_tokens else "")
        if isinstance(found, Vectors) and isinstance(question, Embeddings):
            self._show_vectors(runs, found, vectors.row_names(frame.task, question, found))
        elif isinstance(found, HeadHabits):
            pictures = vectors.habit_pictures(found, frame.task.classes)
            self.map.show_pictures(pictures, shares=vectors.habit_shares(pictures))
        elif isinstance(found, dict) and by_distance:
            self.chart.show_plot(vectors.bias_plot(found["bias"]))
        elif isinstance(found, dict) and found:
            self.map.show_pictures([vectors.distance_table(found["vectors"])])
        else:
            self.points.show_message("")
            absent = "" if question else vectors.why_absent(self.name, model)
            self.map.show_message(absent or frame.placeholder(runs, question))

    def _title(self, frame: Frame, model: Model) -> str:
        if self.name == "positions":
            return vectors.POSITION_TITLES.get(model.position, "Positions")
        if self.name == "habits":
            head = frame.selection.head_of(model)
            return vectors.habits_title(model, head) if head else "Heads"
        return vectors.TOKENS_TITLE

    def _show_vectors(self, runs: ModelRuns, found: Vectors, names: list[str]) -> None:
        by_position = self.name == "positions"
        pictures = vectors.vector_pictures(found, names, "position" if by_position else "token")
        self.map.show_pictures(pictures, shares=(2, 3))
        key, (last, earlier) = (runs.history.spec.key, self.name, names), self._drawn
        self._drawn = key, aligned(found.points, earlier) if key == last else found.points
        self.points.show_drawing(
            partial(draw_points, self._drawn[1], names, "stream", joined=by_position)
        )
        self.kept.setText(f"This plane keeps {found.kept:.0%} of the variance.")
