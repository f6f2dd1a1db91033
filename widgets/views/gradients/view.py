"""Gradient norms by layer and by distance, and what they say is wrong."""

from explorer.analysis.frozen import locks_by_part
from explorer.analysis.measures import PART_GRADIENT
from explorer.analysis.questions import InputGradient
from explorer.drawing.plot import Plot, Series
from explorer.figures.plots import over_steps, plain_curve
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.session import Session
from explorer.spec import size
from explorer.spec.weights import is_wholly_frozen
from explorer.tasks.task import letters
from widgets.charts.line_chart import LineChart
from widgets.kit.layouts import column, row
from widgets.kit.theme import Shade
from widgets.views.gradients.diagnoses import DiagnosesCard
from widgets.views.view import ModelTabs, View

_PASSES = 96  # 32 examples, forwards and backwards


class GradientsView(View):
    uses_example = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.models = ModelTabs(session)
        self.tools.setLayout(row(self.models))
        self.by_layer, self.by_distance = LineChart(), LineChart()
        self.diagnoses = DiagnosesCard(session)
        charts = row((self.by_layer, 1), (self.by_distance, 1), spacing=8)
        self._column = column((charts, 10), (self.diagnoses, 3), spacing=8)
        self.setLayout(self._column)

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        requests = ProbeRequests()
        for runs in frame.models:
            requests.add(frame, runs, InputGradient(), _PASSES)
        return requests

    def show_frame(self, frame: Frame) -> None:
        self.models.show_frame(frame)
        self.by_layer.show_plot(self._layers(frame))
        series = []
        for runs in frame.models:
            norms = frame.answer(runs, InputGradient())
            if norms is not None:
                curve = plain_curve(dict(enumerate(norms.tolist())))
                series.append(
                    Series(
                        runs.model.name,
                        runs.model.colour,
                        curve,
                        "points" if len(norms) <= 32 else "solid",
                    )
                )
        note = frame.placeholder(frame.selected, InputGradient()) if frame.selected else ""
        title = "Gradient that reaches each input, from the last answer"
        key = (
            "a line that leaves the chart is exactly zero"
            if any((s.curve.mean == 0).any() for s in series)
            else ""
        )
        self.by_distance.show_plot(
            Plot(title, series, "distance from the answer", log_y=True, note=note, key=key)
        )
        self._column.setStretch(1, 5 if self.diagnoses.show_frame(frame) > 1 else 3)

    def _layers(self, frame: Frame) -> Plot:
        if not (runs := frame.selected):
            return over_steps(frame, "Gradient norm of each layer", [])
        model, shape = runs.model, frame.task.shape
        parts, locks = size.parts(model, shape), locks_by_part(model, shape)
        frozen = [name for name, lock in locks.items() if lock.is_whole]
        series = []
        for index, part in enumerate(parts):
            if part.name not in frozen:
                shade = Shade("gradient", index, len(parts), letters(len(parts))[index].upper())
                curve = runs.curve(PART_GRADIENT + part.name)
                series.append(Series(model.label(part.name), shade, curve))
        title = f"Gradient norm of each layer: {model.name}"
        if is_wholly_frozen(model):
            return Plot(title, note=f"All of {model.name} is frozen, so no weight has a gradient.")
        key = ""
        if frozen:
            named = ", ".join(map(model.label, frozen))
            key = f"frozen, so no gradient: {f'{len(frozen)} parts' if frozen[3:] else named}"
        return over_steps(frame, title, series, log_y=True, kind="layers' gradients", key=key)
