"""One layer's formula and weights; and for a head, one query's arithmetic, stage by stage."""

from typing import Literal

from PySide6.QtWidgets import QStackedWidget, QWidget

from explorer.analysis.history import Floats
from explorer.analysis.questions import ExampleResult, Inside
from explorer.as_python.on_show import OnShow
from explorer.figures.layers import numbers_picture, trace_of, with_usual_shades
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.explanation import Arithmetic, Stage
from explorer.spec.model import Model
from explorer.spec.views import VIEWS
from widgets.charts.formula import Formula
from widgets.charts.heat_map import HeatMap
from widgets.kit.controls import Dropdown, Label, Tabs
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.views.inside.page import Page, Questions
from widgets.views.inside.weights import Weights


class MathsPage(Page):
    names = ("maths", "mixing")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.stages, self.stage = Tabs(), ""  # the one that was asked for, which a layer may lack
        self.stages.chosen.connect(self._turn)
        self.query = Dropdown("Query", prefix="Query: ")
        self.query.chosen.connect(self._pick)
        self.own, self.whole, self.beside = Formula(), Formula(), Formula(height=30)
        self.text, self.pictures = Label("", wrap=True), HeatMap("The numbers of this stage")
        self.weights = Weights(session)
        self.weights.changed.connect(self.changed)
        formulas = row((self.own, 3), (self.whole, 2), spacing=24)
        self.beside_numbers = row((self.pictures, 3), spacing=12)
        self._stack = QStackedWidget()
        self._stack.addWidget(
            Box(column(formulas, self.text, (self.beside_numbers, 1), spacing=4, margin=10), "card")
        )
        self._stack.addWidget(self.weights)
        top = row(self.stages, (self.beside, 100), STRETCH, self.query, spacing=12)
        self.setLayout(column(top, (self._stack, 1), spacing=5))
        self.arithmetic: Arithmetic | None = None
        self._shown: tuple[Frame, ModelRuns] | None = None

    @property
    def name(self) -> str:
        return "mixing" if self.stage == "mixing" else "maths"

    def open_at(self, name: str, stage: str) -> None:
        self.stage, self.weights.chosen = name if name == "mixing" else stage, ""

    def capture(self) -> dict[str, str]:
        shows_stage = self.arithmetic and self.stages.value in self.arithmetic.stages
        return {"page": self.name, "stage": self.stages.value if shows_stage else ""}

    def on_show(self, card: QWidget | None) -> OnShow:
        is_wanted = card in (None, self.weights.left) and self.weights.editor.isVisibleTo(self)
        tensor = self.weights.tabs.value if is_wanted else ""
        return OnShow("inside", self.name, stage=self.capture()["stage"], tensor=tensor)

    @property
    def chooses(self) -> Literal["layer"]:
        return "layer"

    def _question(self, frame: Frame, runs: ModelRuns) -> Inside:
        return Inside(frame.example, *frame.selection.part_of(runs.model), frame.intervention(runs))

    def questions(self, frame: Frame, runs: ModelRuns) -> Questions:
        if runs.model.named_layers:
            yield self._question(frame, runs), 0
            yield frame.without_influence(runs), 0

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        self._shown, model, question = (frame, runs), runs.model, self._question(frame, runs)
        tensors = frame.answer(runs, question)
        result = frame.answer(runs, frame.without_influence(runs))
        is_editing = self.weights.editor.isVisibleTo(self) and model.weights
        if is_editing and not (tensors and result):
            self.weights.show_waiting(runs, frame.placeholder(runs, question))
            return
        self.arithmetic, stage = None, None
        has_stages = bool(question.layer and model.named_layers[question.layer].stages)
        if tensors and result and has_stages:
            trace = trace_of(frame, runs, question.layer, tensors, result)
            self.arithmetic = model.named_layers[question.layer].arithmetic(trace)
            stage = self._choose_stage(self.arithmetic)
            self.query.set(
                {i: f"{name}  (position {i})" for i, name in enumerate(trace.queries)}, trace.query
            )
        shows_weights = bool(tensors and result and not stage)
        self.stages.setVisible(has_stages)
        self.query.setVisible(stage is not None)
        self.beside.setVisible(shows_weights)
        if not shows_weights:
            self._stack.setCurrentIndex(0)
        self.own.show_latex(stage.latex if stage else "")
        self.whole.show_latex(self.arithmetic.formula if self.arithmetic else "")
        self.text.setText(stage.text if stage else "")
        if stage:
            self._show_numbers(stage, model)
        elif tensors and result:
            self.beside.show_latex(model.named_layers[question.layer].explanation().formula)
            self._show_weights(frame, runs, tensors, result)
        else:
            waiting = frame.placeholder(runs, question)
            self.pictures.show_message(waiting if question.layer else "This model has no layers.")

    def _show_weights(
        self, frame: Frame, runs: ModelRuns, tensors: dict[str, Floats], result: ExampleResult
    ) -> None:
        self._stack.setCurrentWidget(self.weights)
        self.weights.show_layer(frame, runs, tensors, result)

    def _choose_stage(self, arithmetic: Arithmetic) -> Stage | None:
        """None for the weights, which follow the stages."""
        stages = arithmetic.stages
        titles = {name: f"{n}  {stage.title}" for n, (name, stage) in enumerate(stages.items(), 1)}
        titles["mixing"] = VIEWS["inside"].pages["mixing"]
        self.stages.set(titles, self.stage if self.stage in titles else arithmetic.opening)
        return stages.get(self.stages.value)

    def _show_numbers(self, stage: Stage, model: Model) -> None:
        pictures = [with_usual_shades(numbers_picture(each), model) for each in stage.numbers]
        if stage.per_row:
            self.pictures.show_pictures(pictures, per_row=stage.per_row)
        else:
            names = max((len(name) for each in pictures for name in each.rows), default=0)
            shares = [min(x.values.shape[1], 12) + min(max(3, names), 8) for x in pictures]
            self.pictures.show_pictures(pictures, shares=shares)

    def _turn(self, stage: str) -> None:
        self.stage = stage
        if self._shown:
            self.show_runs(*self._shown)

    def _pick(self, query: int) -> None:
        if self._shown:
            frame, runs = self._shown
            self.session.select(
                token=frame.shown.token_at(self._question(frame, runs).layer, query)
            )
