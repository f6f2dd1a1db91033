"""The card that lists what is wrong with each model, with a button for each remedy."""

from functools import partial

from explorer.analysis.diagnoses import Diagnosis, diagnose
from explorer.analysis.questions import InputGradient
from explorer.session.compound_edits import remedy
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from widgets.kit.controls import Button, Label
from widgets.kit.layouts import STRETCH, Box, VerticalScrollArea, column, row
from widgets.kit.titled import TitledCard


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


class DiagnosesCard(TitledCard):
    def __init__(self, session: Session) -> None:
        self.session = session
        self.findings: list[_Finding] = []
        self.healthy = Label("", "muted", wrap=True)
        self._findings = column(spacing=6)
        super().__init__(
            "Diagnoses", (VerticalScrollArea(column(self._findings, self.healthy, STRETCH)), 1)
        )

    def show_frame(self, frame: Frame) -> int:
        """Lists the diagnoses, and returns how many there are."""
        found = []
        for runs in frame.models:
            if runs.step is not None or runs.endings:
                step = runs.target if runs.endings else runs.step or 0
                norms = frame.answer(runs, InputGradient())
                found += [
                    (runs, d) for d in diagnose(runs.track.histories, runs.model, step, norms)
                ]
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
        return len(found)
