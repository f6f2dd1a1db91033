"""Gradient norms by layer and by distance, and what they say is wrong."""

from functools import partial

from explorer.analysis.diagnoses import Diagnosis, diagnose
from explorer.analysis.frozen import locks_by_part
from explorer.analysis.measures import PART_GRADIENT
from explorer.analysis.questions import InputGradient
from explorer.drawing.plot import Plot, Series
from explorer.figures.plots import over_steps, plain_curve
from explorer.session.compound_edits import remedy
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec import size
from explorer.spec.weights import is_wholly_frozen
from explorer.tasks.task import letters
from widgets.charts.line_chart import LineChart
from widgets.kit.controls import Button, Label
from widgets.kit.layouts import STRETCH, Box, VerticalScrollArea, column, row
from widgets.kit.theme import Shade
from widgets.kit.titled import TitledCard
from widgets.views.view import ModelTabs, View

_PASSES = 96  # 32 examples, forwards and backwards


class _Finding(Box):
    def __init__(self, session: Session) -> None:
        self.session = session
        self.who, self.evidence = Button("", None, "quiet"), Label("", "muted", wrap=True)
        self.who.setProperty("heading", True)
        self.cure = Button("", self._apply)
        self.cure.setProperty("control", True)
        super().__init__(
            row((column(row(self.who, STRETCH), self.evidence, spacing=0), 1), self.cure)
        )
        self.found: tuple[str, Diagnosis] | None = None

    def show_diagnosis(self, runs: ModelRuns, diagnosis: Diagnosis) -> None:
        self.found = runs.model.name, diagnosis
        self.who.show_text(f" {runs.model.name}: {diagnosis.title.lower()}")
        self.who.show_icon(marker=runs.model.colour)
        self.evidence.setText(diagnosis.evidence)
        self.cure.show_text(diagnosis.remedy)

    def _apply(self) -> None:
        if self.found:
            self.session.edit(partial(remedy, name=self.found[0], diagnosis=self.found[1]))


class GradientsView(View):
    uses_example = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.models = ModelTabs(session)
        self.tools.setLayout(row(self.models))
        self.by_layer, self.by_distance = LineChart(), LineChart()
        self.findings: list[_Finding] = []
        self.healthy = Label("", "muted", wrap=True)
        self._findings = column(spacing=6)
        diagnoses = TitledCard(
            "Diagnoses", (VerticalScrollArea(column(self._findings, self.healthy, STRETCH)), 1)
        )
        charts = row((self.by_layer, 1), (self.by_distance, 1), spacing=8)
        self._column = column((charts, 10), (diagnoses, 3), spacing=8)
        self.setLayout(self._column)

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        requests = ProbeRequests()
        for runs in frame.models:
            requests.add(frame, runs, InputGradient(), _PASSES)
        return requests

    def show_frame(self, frame: Frame) -> None:
        self.models.show_frame(frame)
        self.by_layer.show_plot(self._layers(frame))
        series, found = [], []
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
            if runs.step is not None or runs.endings:
                step = runs.target if runs.endings else runs.step or 0
                found += [
                    (runs, d) for d in diagnose(runs.track.histories, runs.model, step, norms)
                ]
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
        self._column.setStretch(1, 5 if len(found) > 1 else 3)
        while len(self.findings) < len(found):
            self.findings.append(_Finding(self.session))
            self._findings.addWidget(self.findings[-1])
        for index, finding in enumerate(self.findings):
            finding.setVisible(index < len(found))
            if index < len(found):
                finding.show_diagnosis(*found[index])
        self.healthy.show_text(
            "" if found else
            "No fault found. A model can be healthy and still be wrong for the task. A small "
            "gradient alone is no fault: a model that has solved its task has one too."
        )  # fmt: skip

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
