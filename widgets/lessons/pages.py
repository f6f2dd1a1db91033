"""A lesson's first and last pages: the prediction, and what was found."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from explorer.lessons.claims import Findings
from explorer.session.walk import Walk
from explorer.spec import edits, size
from explorer.spec.lesson import Try
from widgets import theme
from widgets.controls import STRETCH, Box, Button, Label, Scroll, clear, column, row
from widgets.lessons.claims import ClaimList
from widgets.panel.examples import Examples


class PredictionPage(Box):
    revealed = Signal()

    def __init__(self, walk: Walk) -> None:
        super().__init__(role="card")
        self.walk = walk
        self.question = Label("", "question", wrap=True)
        self.task, self.example = Label("", "lead", wrap=True), Examples("large")
        self.options: list[Button] = []
        self._options, self._models = column(spacing=8), column(spacing=0)
        self.reveal = Button("Find out  ›", self.revealed.emit, "primary", tip="Page Down")
        asking = column(
            Label("PREDICT", "section"),
            self.question,
            self._options,
            row(self.reveal, STRETCH),
            STRETCH,
            spacing=12,
        )
        given = column(
            Label("THE TASK", "section"), self.task, self.example, Label("THE MODELS", "section"),
            self._models, STRETCH, spacing=8, margin=14,
        )  # fmt: skip
        both = row((asking, 3), (Box(given, "inset"), 2), spacing=28)
        self.setLayout(column((Box(), 2), both, (Box(), 3), margin=22))
        self._shown: object = None

    def refresh(self, findings: Findings) -> None:
        session, prediction = self.walk.session, self.walk.lesson.prediction
        experiment, task = session.experiment, session.task
        shown = experiment, task, session.example, self.walk.guess, theme.now()
        if not prediction or self._shown == shown:
            return
        self._shown = shown
        self.question.setText(findings.fill(prediction.question))
        self.task.setText(task.explanation)
        self.example.show_examples(task, [np.array(session.example)])
        clear(self._options)
        self.options = []
        for letter, option in zip("ABCDEF", prediction.options, strict=False):
            button = Button(
                f"{letter}    {findings.fill(option)}", partial(self._guess, option), "option"
            )
            button.setCheckable(True)
            button.setChecked(option == self.walk.guess)
            button.setMinimumWidth(100)
            self.options.append(button)
            self._options.addWidget(button)
        clear(self._models)
        for model in experiment.models:
            name = Button(f" {model.name}", None, "quiet")
            name.show_icon(marker=model.colour)
            count = Label(f"{size.total(model, task.shape).parameters:,} parameters", "muted")
            self._models.addLayout(row(name, STRETCH, count))

    def _guess(self, option: str) -> None:
        self.walk.guess, self._shown = option, None
        self.walk.session.touch()


class Tries(QWidget):
    """Edits that apply on a click."""

    tried = Signal()

    def __init__(self, walk: Walk) -> None:
        super().__init__()
        self.walk = walk
        self.buttons: list[Button] = []
        self._column = column(spacing=4)
        self.setLayout(self._column)
        self._shown: object = None

    def refresh(self, findings: Findings) -> None:
        tries = self.walk.lesson.tries
        if (texts := [findings.fill(each.text) for each in tries]) != self._shown:
            self._shown, self.buttons = texts, []
            clear(self._column)
            if tries:
                self._column.addWidget(Label("NOW TRY", "section"))
            for each, text in zip(tries, texts, strict=True):
                self.buttons.append(Button("Try", partial(self._apply, each), tip=text))
                self._column.addLayout(
                    row(self.buttons[-1], (Label(text, wrap=True), 1), spacing=8)
                )

    def _apply(self, chosen: Try) -> None:
        session = self.walk.session
        self.walk.leave()
        session.playback.resting = not session.playback.playing
        session.edit(partial(edits.apply, values=chosen.set))
        self.tried.emit()


class FindingsPage(Box):
    def __init__(self, walk: Walk) -> None:
        super().__init__(role="card")
        self.walk = walk
        self.guess, self.claims = Label("", "muted", wrap=True), ClaimList("wide")
        self.caveat, self.paper = Label("", wrap=True), Label("", "small", wrap=True)
        self.caveat_title, self.tries = Label("CAVEAT", "section"), Tries(walk)
        found = column(self.guess, self.claims, STRETCH, spacing=10)
        aside = column(
            self.caveat_title, self.caveat, self.tries, STRETCH, self.paper, spacing=8, margin=12
        )
        self.setLayout(
            column(
                Scroll(row((found, 5), (Box(aside, "inset"), 3), spacing=18, margin=12)), margin=2
            )
        )

    def refresh(self, findings: Findings) -> None:
        walk, lesson = self.walk, self.walk.lesson
        self.guess.say(f"You predicted: {findings.fill(walk.guess)}" if walk.guess else "")
        self.claims.show_verdicts(
            findings, range(len(lesson.claims)), changed=walk.changed, secret=False
        )
        self.caveat_title.setVisible(bool(lesson.caveat))
        self.caveat.say(findings.fill(lesson.caveat))
        self.paper.say(lesson.paper)
        self.tries.refresh(findings)
