"""Gradient norms by layer and by distance, and what they say is wrong."""

from functools import partial

from explorer.diagnoses import Diagnosis, diagnose
from explorer.results.measures import PART_GRADIENT
from explorer.results.questions import InputGradient
from explorer.session.frame import Frame, Wishes
from explorer.session.gestures import remedy
from explorer.session.lane import Lane
from explorer.session.session import Session
from explorer.spec import size
from explorer.spec.model import COLOURS, part_label
from widgets.charts.line_chart import LineChart
from widgets.charts.plot import Plot, Series
from widgets.controls import STRETCH, Box, Button, Label, Scroll, column, row
from widgets.view import ModelTabs, Titled, View, over_steps, plain_curve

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

    def show_diagnosis(self, lane: Lane, diagnosis: Diagnosis) -> None:
        self.found = lane.model.name, diagnosis
        self.who.say(f" {lane.model.name}: {diagnosis.title.lower()}")
        self.who.show_icon(marker=lane.model.colour)
        self.evidence.setText(diagnosis.evidence)
        self.cure.say(diagnosis.remedy)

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
        diagnoses = Titled("Diagnoses", (Scroll(column(self._findings, self.healthy, STRETCH)), 1))
        charts = row((self.by_layer, 1), (self.by_distance, 1), spacing=8)
        self._column = column((charts, 10), (diagnoses, 3), spacing=8)
        self.setLayout(self._column)

    def wishes(self, frame: Frame) -> Wishes:
        wishes = Wishes()
        for lane in frame.lanes:
            wishes.add(frame, lane, InputGradient(), _PASSES)
        return wishes

    def show_frame(self, frame: Frame) -> None:
        self.models.show_frame(frame)
        self.by_layer.show_plot(self._layers(frame))
        series, found = [], []
        for lane in frame.lanes:
            norms = frame.answer(lane, InputGradient())
            if norms is not None:
                curve = plain_curve(dict(enumerate(norms.tolist())))
                series.append(
                    Series(
                        lane.model.name,
                        lane.model.colour,
                        curve,
                        "points" if len(norms) <= 32 else "solid",
                    )
                )
            if lane.step is not None or lane.endings:
                step = lane.target if lane.endings else lane.step or 0
                found += [
                    (lane, d) for d in diagnose(lane.track.histories, lane.model, step, norms)
                ]
        note = frame.excuse(frame.lane, InputGradient()) if frame.lane else ""
        title = "Gradient that reaches each input, from the last answer"
        key = "a line that leaves the chart is exactly zero" * any(
            (s.curve.mean == 0).any() for s in series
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
        self.healthy.say(
            "" if found else
            "No fault found. A model can be healthy and still be wrong for the task. A small "
            "gradient alone is no fault: a model that has solved its task has one too."
        )  # fmt: skip

    def _layers(self, frame: Frame) -> Plot:
        if not (lane := frame.lane):
            return over_steps(frame, "Gradient norm of each layer", [])
        parts, series = size.parts(lane.model, frame.task.shape), []
        for index, part in enumerate(parts):
            name = (
                f"{part_label(part.name).removeprefix('Layer ')} {part.title}"
                if "." in part.name
                else part.title
            )
            colour = COLOURS[(index - 1) % len(COLOURS)]
            curve = lane.curve(PART_GRADIENT + part.name)
            series.append(
                Series(name, colour, curve, "solid" if index < len(COLOURS) else "dashed")
            )
        return over_steps(
            frame, f"Gradient norm of each layer: {lane.model.name}", series, log_y=True
        )
