"""The card that lists what stands in each model's way."""

from explorer.session.diagnosing import diagnoses_of, why_withheld
from explorer.session.frame import Frame
from explorer.session.session import Session
from widgets.kit.controls import Label
from widgets.kit.layouts import STRETCH, VerticalScrollArea, column
from widgets.kit.titled import TitledCard
from widgets.views.diagnosis_note import DiagnosisNote


def _why_there_are_none(frame: Frame) -> str:
    if frame.step < frame.total:
        return "No fault so far. Whether a design suits the task is judged at the last step."
    return "No fault found. A model that has solved its task has a small gradient too."


class DiagnosesCard(TitledCard):
    def __init__(self, session: Session) -> None:
        self.session = session
        self.notes: list[DiagnosisNote] = []
        self.healthy = Label("", "muted", wrap=True)
        self._notes = column(spacing=6)
        super().__init__(
            "Diagnoses", (VerticalScrollArea(column(self._notes, self.healthy, STRETCH)), 1)
        )

    def show_frame(self, frame: Frame) -> int:
        """Lists the diagnoses, and returns how many there are."""
        state = self.session.document.state
        found = [(runs, x) for runs in frame.models for x in diagnoses_of(state, frame, runs)]
        while len(self.notes) < len(found):
            self.notes.append(DiagnosisNote(self.session, in_one_row=True))
            self._notes.addWidget(self.notes[-1])
        for index, note in enumerate(self.notes):
            note.setVisible(index < len(found))
        for note, (runs, diagnosis) in zip(self.notes, found, strict=False):
            title = f"{runs.model.name}: {diagnosis.title[0].lower()}{diagnosis.title[1:]}"
            note.show_diagnosis(runs, diagnosis, title, "evidence", self.width() // 2)
        self.healthy.show_text("" if found else why_withheld(frame) or _why_there_are_none(frame))
        return len(found)
