"""A challenge's hints, which the student uncovers one at a time."""

from functools import partial

from explorer.lessons import glossary
from explorer.lessons.claims import Findings
from explorer.session.lesson_player import LessonPlayer
from widgets.kit.controls import Button, Label
from widgets.kit.layouts import Box, row


class Hints(Box):
    """A strip with one hint. Its owner puts the button `next` beside the goals."""

    def __init__(self, player: LessonPlayer) -> None:
        super().__init__(role="inset")
        self.player = player
        self._hints: list[str] = []
        self._number = 0  # of the hint on show, counted from 1; 0 while there is none
        self._identity = ""  # of the experiment that the number belongs to
        self.next = Button("", partial(self._turn, 1), "small", icon="lightbulb-outline")
        self.title, self.text = Label("", "strong"), Label("", wrap=True)
        self.back = Button("", partial(self._turn, -1), icon="chevron-left", tip="The hint before")
        close = Button("", self._put_away, icon="close", tip="Put the hints away")
        for control in (self, self.next):
            control.setProperty("control", True)
        layout = row(self.title, (self.text, 1), self.back, close, spacing=8)
        layout.setContentsMargins(8, 1, 3, 1)
        self.setLayout(layout)

    def refresh(self, findings: Findings) -> None:
        identity = self.player.session.document.state.identity
        if identity != self._identity:
            self._identity, self._number = identity, 0
        hints = () if self.player.on_screen else self.player.lesson.hints
        self._hints = [glossary.plain(findings.fill(hint)) for hint in hints]
        self._show()

    def _turn(self, by: int) -> None:
        self._number += by
        self._show()

    def _put_away(self) -> None:
        self._number = 0
        self._show()

    def _show(self) -> None:
        count = len(self._hints)
        number = min(self._number, count)
        self.next.show_text(f"Hint {min(number + 1, count)} of {count}")
        self.next.setEnabled(number < count)
        self.next.setVisible(count > 0)
        self.setVisible(number > 0)
        if number:
            self._number = number
            self.title.setText(f"Hint {number}")
            self.text.setText(self._hints[number - 1])
            self.back.setVisible(number > 1)
