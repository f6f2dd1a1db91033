"""The walk through one head's arithmetic."""

from collections.abc import Iterator
from typing import Any

from explorer.results.questions import Inside, Question
from explorer.session.frame import Frame
from explorer.session.lane import Lane
from explorer.session.session import Session
from widgets.charts.heat_map import HeatMap
from widgets.controls import STRETCH, Box, Choice, Label, Tabs, column, row
from widgets.inside.formula import Formula
from widgets.inside.page import Page
from widgets.inside.walkthrough import STAGES, Walkthrough
from widgets.race import pictures


class MathsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.stages = Tabs({name: f"{number}  {name}" for number, name in enumerate(STAGES, 1)})
        self.stages.mark("Score")
        self.stages.chosen.connect(self._turn)
        self.query = Choice("Query", prefix="Query: ")
        self.query.chosen.connect(self._pick)
        self.own, self.whole = Formula(), Formula()
        self.text, self.pictures = Label("", wrap=True), HeatMap("The numbers of this stage")
        body = column(
            row(self.stages, STRETCH, self.query),
            row((self.own, 1), (self.whole, 1), spacing=24),
            self.text,
            (self.pictures, 1),
            spacing=4,
            margin=10,
        )
        self.setLayout(row(Box(body, "card")))
        self.walkthrough: Walkthrough | None = None
        self._shown: tuple[Frame, str] | None = None

    def _question(self, frame: Frame, lane: Lane) -> Inside:
        layer, head = pictures.chosen_head(frame, lane.model) or ("", 0)
        return Inside(frame.example, layer, head, frame.intervention(lane))

    def questions(self, frame: Frame, lane: Lane) -> Iterator[tuple[Question[Any], int]]:
        yield self._question(frame, lane), 0
        yield pictures.glance(frame, lane), 0

    def show_lane(self, frame: Frame, lane: Lane) -> None:
        question, model = self._question(frame, lane), lane.model
        tensors, sight = (
            frame.answer(lane, question),
            frame.answer(lane, pictures.glance(frame, lane)),
        )
        if not tensors or not sight:
            self.walkthrough = None
            self.text.setText("")
            self.pictures.show_message(frame.excuse(lane, question))
            return
        name, layer = question.layer, model.attention_layers[question.layer]
        self._shown = frame, name
        queries, keys = pictures.axes_of(frame, model, sight, name)
        query = pictures.query_row(frame, name)
        reads = pictures.token_at(frame, name, query) in frame.solved.at[0] and (
            name.startswith("decoder") or not model.decoder
        )
        in_force = (
            lane.history.spec.intervention_at(lane.snapshot_step or 0) + question.intervention
        )
        self.walkthrough = Walkthrough(
            model=model,
            layer=layer,
            tensors=tensors,
            queries=queries,
            keys=keys,
            query=query,
            temperature=dict(in_force.temperatures).get(name, layer.temperature),
            classes=frame.task.classes,
            answer=frame.answer_index if reads or frame.task.pooled else None,
            target=int(frame.solved.targets[0, frame.answer_index]),
        )
        self.query.set({i: f"{token}  (position {i})" for i, token in enumerate(queries)}, query)
        self.whole.show_latex(self.walkthrough.formula)
        self._turn()

    def _turn(self) -> None:
        if self.walkthrough:
            stage = self.walkthrough.stage(self.stages.value)
            self.own.show_latex(stage.latex)
            self.text.setText(stage.text)
            shares = [min(picture.values.shape[1], 12) + 3 for picture in stage.pictures]
            self.pictures.show_pictures(stage.pictures, shares=shares)

    def _pick(self, query: int) -> None:
        if self._shown:
            self.session.select(token=pictures.token_at(*self._shown, query))
