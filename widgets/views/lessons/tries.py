"""A lesson's things to try: edits that apply on a click."""

from functools import partial

from PySide6.QtWidgets import QWidget

from explorer.lessons.claims import Findings
from explorer.lessons.glossary import plain
from explorer.session.lesson_player import LessonPlayer
from widgets.kit.controls import Button, Label
from widgets.kit.layouts import clear_layout, column, row


class Tries(QWidget):
    def __init__(self, player: LessonPlayer) -> None:
        super().__init__()
        self.player = player
        self.buttons: list[Button] = []
        self._column = column(spacing=4)
        self.setLayout(self._column)
        self._shown: object = None

    def refresh(self, findings: Findings) -> None:
        tries = self.player.lesson.tries
        if (texts := [plain(findings.fill(each.text)) for each in tries], tries) != self._shown:
            self._shown, self.buttons = (texts, tries), []
            clear_layout(self._column)
            if tries:
                self._column.addWidget(Label("NOW TRY", "section"))
            for each, text in zip(tries, texts, strict=True):
                self.buttons.append(Button("Try", partial(self.player.apply, each), tip=text))
                self._column.addLayout(
                    row(self.buttons[-1], (Label(text, wrap=True), 1), spacing=8)
                )
