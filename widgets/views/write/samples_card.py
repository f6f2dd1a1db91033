"""Whole samples from one prompt: a model's, and beside them those of the model that it was."""

from dataclasses import replace

from explorer.analysis.questions import Write
from explorer.screens.writing import COPY_KEY
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.session.writing import ShownWriting, samples_question
from explorer.tasks.language import Corpus
from widgets.kit.controls import Button, ElidedLabel
from widgets.kit.layouts import Box, column, row
from widgets.kit.titled import TitledCard
from widgets.views.samples import Samples


class SamplesCard(TitledCard):
    def __init__(self, session: Session) -> None:
        self.own, self.own_title = Samples(), ElidedLabel("", "muted")
        self.start, self.start_title = Samples(), ElidedLabel("", "muted")
        self.start.setAccessibleName("What the model wrote before it was tuned")
        self._before = Box(column(self.start_title, (self.start, 1), spacing=2))
        after = Box(column(self.own_title, (self.own, 1), spacing=2))
        again = Button(
            "Others", session.examples.show_other_samples, "link", tip="Draw other samples"
        )
        both = row((self._before, 1), (after, 1), spacing=16)
        super().__init__("", (both, 1), controls=[again])

    def ask(
        self, requests: ProbeRequests, frame: Frame, text: ShownWriting, runs: ModelRuns
    ) -> None:
        for each in filter(None, (runs, _at_its_start(runs))):
            requests.add_samples(frame, each, _question(frame, text, runs))

    def show_samples(self, frame: Frame, text: ShownWriting, runs: ModelRuns) -> None:
        question, start = _question(frame, text, runs), _at_its_start(runs)
        remark = self.own.show_samples(frame, runs, question)
        if not remark and isinstance(frame.task, Corpus):
            remark = f"{COPY_KEY}."
        self.title.setText(f"More from the same prompt. {remark}")
        self._before.setVisible(start is not None)
        self.own_title.setVisible(start is not None)
        if start:
            self.start.show_samples(frame, start, question)
            self.start_title.setText(f"Before: {runs.model.start_name}")
            self.own_title.setText(f"After: {runs.model.name}")


def _at_its_start(runs: ModelRuns) -> ModelRuns | None:
    """Of a model that goes on from other weights; None of any other."""
    start = runs.model.start
    is_tuned = start and not start.constructed and runs.entrant.steps
    return replace(runs, target=0) if is_tuned else None


def _question(frame: Frame, text: ShownWriting, runs: ModelRuns) -> Write:
    writing = replace(text.writing, prompt=text.prompt)
    return samples_question(text.task, writing, frame.intervention(runs))
