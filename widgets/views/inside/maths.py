"""One head's arithmetic for one query, stage by stage."""

from explorer.analysis.history import Floats
from explorer.analysis.questions import ExampleResult
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.explanation import Arithmetic, Trace
from explorer.spec.model import HeadName
from widgets.charts.heat_map import HeatMap
from widgets.figures.formula import Formula
from widgets.figures.layers import numbers_picture
from widgets.kit.controls import STRETCH, Box, Choice, Label, Tabs, column, row
from widgets.views.inside.page import LayerPage


class MathsPage(LayerPage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.stages = Tabs()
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
        self.arithmetic: Arithmetic | None = None
        self._shown: tuple[Frame, str] | None = None

    def part(self, frame: Frame, runs: ModelRuns) -> HeadName:
        return frame.selection.head_of(runs.model) or ("", 0)

    def show_message(self, text: str) -> None:
        self.arithmetic = None
        self.text.setText("")
        self.pictures.show_message(text)

    def show_layer(
        self, frame: Frame, runs: ModelRuns, tensors: dict[str, Floats], result: ExampleResult
    ) -> None:
        model, shown, name = runs.model, frame.shown, self.part(frame, runs)[0]
        self._shown = frame, name
        (queries, keys), query = shown.axes(model, result, name), shown.query_row(name)
        trace = Trace(
            tensors=tensors,
            queries=queries,
            keys=keys,
            query=query,
            temperature=frame.temperature(runs, name),
            normalised=model.norm == "before",
            residual=model.residual,
            position=model.position,
            classes=shown.task.classes,
            answer=shown.answer_at(model, name, query),
            target=int(shown.solved.targets[0, shown.answer_index]),
        )
        self.arithmetic = model.attention_layers[name].arithmetic(trace)
        stages = self.arithmetic.stages
        titles = {name: f"{n}  {stage.title}" for n, (name, stage) in enumerate(stages.items(), 1)}
        chosen = self.stages.value if self.stages.value in stages else self.arithmetic.opening
        self.stages.set(titles, chosen)
        self.query.set({i: f"{token}  (position {i})" for i, token in enumerate(queries)}, query)
        self.whole.show_latex(self.arithmetic.formula)
        self._turn()

    def _turn(self) -> None:
        if self.arithmetic:
            stage = self.arithmetic.stages[self.stages.value]
            self.own.show_latex(stage.latex)
            self.text.setText(stage.text)
            shares = [min(numbers.values.shape[1], 12) + 3 for numbers in stage.numbers]
            self.pictures.show_pictures(list(map(numbers_picture, stage.numbers)), shares=shares)

    def _pick(self, query: int) -> None:
        if self._shown:
            self.session.select(token=self._shown[0].shown.token_at(self._shown[1], query))
