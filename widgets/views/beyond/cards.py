"""The lower half of the view: test sets, the worst examples, and a rearranged example."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy

from explorer.analysis.measures import TEST, TEST_NEW
from explorer.analysis.plan import cannot_test
from explorer.analysis.questions import Beyond, Example, Mistake, RunExample, example_of
from explorer.analysis.rearranging import describe_before_and_after, rearranged
from explorer.drawing.short_forms import percent
from explorer.session.frame import Frame
from explorer.session.session import Session
from explorer.tasks.task import UNSCORED, Ints
from widgets.charts.grid import Grid
from widgets.kit import theme
from widgets.kit.controls import Button, ElidedLabel, Label, Tabs
from widgets.kit.layouts import STRETCH, VerticalScrollArea, column
from widgets.kit.plain_text import set_tooltip
from widgets.kit.titled import TitledCard

_WORST = 6


class AccuracyTable(TitledCard):
    def __init__(self) -> None:
        self.grid, self.note = Grid("Accuracy on each set"), Label("", "small", wrap=True)
        super().__init__(
            "Training, held-out and test sets",
            (VerticalScrollArea(column(self.grid, self.note, STRETCH)), 1),
        )

    def show_frame(self, frame: Frame) -> None:
        tests = frame.models[0].entrant.runs[0].tests if frame.models else ()
        rows, notes = [], []
        for runs in frame.models:
            trained, unseen = runs.value("train_accuracy"), runs.value("accuracy")
            cells = [runs.model.name, percent(trained), runs.score("accuracy")]
            if not tests:
                cells.append(
                    "–"
                    if trained is None or unseen is None
                    else f"{round(100 * (trained - unseen)):+}"
                )
            for name, tested in tests:
                reason = cannot_test(runs.model, runs.entrant.task, tested)
                new = runs.value(TEST_NEW + name)
                score = runs.score(TEST + name) + ("" if new is None else f" ({percent(new)})")
                cells.append("cannot run" if reason else score)
                notes += [f"{runs.model.name} cannot run: {reason}."] if reason else []
                notes += [] if new is None else ["In brackets: only the positions never trained."]
            rows.append((runs.model.colour, cells))
        self.grid.show_rows(
            ["", "training", "held-out", *([name for name, _ in tests] or ["gap"])], rows
        )
        hint = "Add a test set in the panel to try longer inputs, or a moved motif."
        if frame.task.shape.grid:
            hint = "Add a test set in the panel to try other pictures than those of training."
        if frame.task.spec.kind != frame.experiment.task.kind:
            hint = "Test sets apply only to the main race's kind of task."
        text = " ".join(dict.fromkeys(notes)) if tests else hint
        if frame.has_mixed_tokens:
            text = f"Each model predicts its own tokens, so these do not compare them. {text}"
        self.note.show_text("" if theme.now().presenting and len(rows) > 4 else text)


class WorstExamples(TitledCard):
    opened = Signal()

    def __init__(self, session: Session) -> None:
        self.session = session
        self.buttons = [Button("", partial(self._open, i), "quiet") for i in range(_WORST)]
        for button in self.buttons:
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.note = Label("", "small", wrap=True)
        super().__init__(
            "", (VerticalScrollArea(column(*self.buttons, self.note, STRETCH, spacing=0)), 1)
        )
        self.mistakes: tuple[Mistake, ...] = ()

    def show_frame(self, frame: Frame) -> None:
        runs = frame.selected
        found = frame.answer(runs, Beyond()) if runs else None
        self.mistakes = found.worst if found else ()
        self.title.setText(f"Worst examples of {runs.model.name}" if runs else "Worst examples")
        for index, button in enumerate(self.buttons):
            button.setVisible(index < len(self.mistakes))
        for button, mistake in zip(self.buttons, self.mistakes, strict=False):
            text = (
                f"{mistake.wrong}/{mistake.scored} wrong   "
                f"{frame.task.text(np.array(mistake.example))}"
            )
            room = self.width() - 36
            button.show_text(
                button.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room)
            )
            set_tooltip(button, f"{text}\nLoss {mistake.loss:.3g}. Click to open it in the race.")
        self.note.show_text(frame.placeholder(runs, Beyond()) if runs and not found else "")

    def _open(self, index: int) -> None:
        self.session.examples.show(self.mistakes[index].example)
        self.opened.emit()


class Rearranged(TitledCard):
    changed = Signal()

    def __init__(self) -> None:
        self.how = Tabs({"shuffle": "Shuffle", "shift": "Shift"}, "link")
        self.how.chosen.connect(self._again)
        self.moved, self.grid = ElidedLabel("", "muted"), Grid("What the answers did")
        self.note = Label("", "small", wrap=True)
        body = VerticalScrollArea(column(self.moved, self.grid, self.note, STRETCH, spacing=3))
        super().__init__("Whose answer follows?", (body, 1), controls=[self.how])
        self._draws = 0
        self._made: tuple[object, Example | None] = (None, None)

    def _again(self) -> None:
        self._draws += 1
        self.changed.emit()

    def questions(self, frame: Frame) -> list[RunExample]:
        """At the example, and at its rearrangement if it has one."""
        if self._made[0] != (key := (frame.task, frame.example, self._draws)):
            moved = rearranged(frame.task, frame.shown.tokens, self.how.value, self._draws)
            self._made = key, None if moved is None else example_of(moved)
        return [
            RunExample(example, influence=False)
            for example in (frame.example, self._made[1])
            if example
        ]

    def show_frame(self, frame: Frame) -> None:
        questions = self.questions(frame)
        self.grid.setVisible(len(questions) == 2)
        self.moved.show_text(
            frame.task.text(np.array(questions[1].example)) if len(questions) == 2 else ""
        )
        truths = [frame.task.one(np.array(question.example)).targets[0] for question in questions]
        self.note.show_text(self._remark(frame, truths))
        rows = []
        for runs in frame.models if len(questions) == 2 else ():
            results = [result for question in questions if (result := frame.answer(runs, question))]
            cells = ["", "cannot run" if frame.why_cannot_run(runs) else "…"]
            if frame.for_model(runs) is not frame:
                cells = ["", "reads other tokens"]
            elif len(results) == 2:
                cells = list(
                    describe_before_and_after([result.probabilities for result in results], truths)
                )
            rows.append((runs.model.colour, [runs.model.name, *cells]))
        self.grid.show_rows(["", "right", "its answers"], rows)

    def _remark(self, frame: Frame, truths: list[Ints]) -> str:
        if frame.task.sequence:
            return "This task's answers have no positions, so they cannot move with the input."
        if len(truths) < 2:
            return f"No {self.how.value} of this example is an input of this task."
        if any((truth == UNSCORED).all() for truth in truths):
            return "?: no known answers for that input, so whether a model follows cannot be told."
        return ""
