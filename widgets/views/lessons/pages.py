"""A lesson's first and last pages: the prediction, and what was found."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from explorer.lessons.claims import Findings
from explorer.session.lesson_player import LessonPlayer
from explorer.spec import size
from explorer.spec.lesson import Try
from widgets.figures.examples import Examples
from widgets.kit import theme
from widgets.kit.controls import STRETCH, Box, Button, Label, Scroll, clear, column, row
from widgets.views.lessons.claims import ClaimList


class PredictionPage(Box):
    revealed = Signal()

    def __init__(self, player: LessonPlayer) -> None:
        super().__init__(role="card")
        self.player = player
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
        session, prediction = self.player.session, self.player.lesson.prediction
        experiment, task = session.experiment, session.task
        shown = experiment, task, session.example, self.player.guess, theme.now()
        if not prediction or self._shown == shown:
            return
        self._shown = shown
        self.question.setText(findings.fill(prediction.question))
        self.task.setText(task.explanation)
        self.example.show_examples(task, [np.array(session.example)])
        clear(self._options)
        self.options = []
        for index, option in enumerate(prediction.options):
            button = Button(
                f"{'ABCDEF'[index]}    {findings.fill(option)}",
                partial(self._guess, index),
                "option",
            )
            button.setCheckable(True)
            button.setChecked(index == self.player.guess)
            button.setMinimumWidth(100)
            self.options.append(button)
            self._options.addWidget(button)
        clear(self._models)
        for model in experiment.models:
            name = Button(f" {model.name}", None, "quiet")
            name.show_icon(marker=model.colour)
            count = Label(f"{size.total(model, task.shape).parameters:,} parameters", "muted")
            self._models.addLayout(row(name, STRETCH, count))

    def _guess(self, option: int) -> None:
        self._shown = None
        self.player.make_guess(option)


class Tries(QWidget):
    """Edits that apply on a click."""

    tried = Signal()

    def __init__(self, player: LessonPlayer) -> None:
        super().__init__()
        self.player = player
        self.buttons: list[Button] = []
        self._column = column(spacing=4)
        self.setLayout(self._column)
        self._shown: object = None

    def refresh(self, findings: Findings) -> None:
        tries = self.player.lesson.tries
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
        self.player.apply(chosen)
        self.tried.emit()


class FindingsPage(Box):
    def __init__(self, player: LessonPlayer) -> None:
        super().__init__(role="card")
        self.player = player
        self.guess, self.claims = Label("", "muted", wrap=True), ClaimList("wide")
        self.caveat, self.paper = Label("", wrap=True), Label("", "small", wrap=True)
        self.caveat_title, self.tries = Label("CAVEAT", "section"), Tries(player)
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
        player, lesson = self.player, self.player.lesson
        guess = player.guessed
        self.guess.say(f"You predicted: {findings.fill(guess)}" if guess else "")
        self.claims.show_verdicts(
            findings, range(len(lesson.claims)), changed=player.changed, secret=False
        )
        self.caveat_title.setVisible(bool(lesson.caveat))
        self.caveat.say(findings.fill(lesson.caveat))
        self.paper.say(lesson.paper)
        self.tries.refresh(findings)
