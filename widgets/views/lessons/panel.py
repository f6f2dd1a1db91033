"""The side panel's lesson page: claims, caveat, things to try, and a student's answer."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from explorer.lessons import glossary
from explorer.lessons.claims import Findings
from explorer.lessons.homework import for_students
from explorer.session.lesson_player import LessonPlayer
from widgets.kit.controls import Button, Label
from widgets.kit.layouts import STRETCH, Box, VerticalScrollArea, column, row
from widgets.views.lessons.claims import ClaimList
from widgets.views.lessons.editor import LessonEditor
from widgets.views.lessons.text_field import TextField
from widgets.views.lessons.tries import Tries


class LessonPanel(QWidget):
    changed = Signal()  # between reading and writing

    def __init__(
        self,
        player: LessonPlayer,
        capture: Callable[[], dict[str, Any]],
        actions: Mapping[str, QAction],
    ) -> None:
        super().__init__()
        self.player = player
        self.writing = Button(
            "Write this lesson", self.changed.emit, tip="Edit its text, scenes and claims"
        )
        self.writing.setCheckable(True)
        self.notice = Label("", "muted", wrap=True)
        self.claims, self.tries = ClaimList("narrow"), Tries(player)
        self.prose = {
            name: (Label(title, "section"), Label("", wrap=True))
            for name, title in (
                ("takeaway", "TAKE THIS HOME"),
                ("caveat", "CAVEAT"),
                ("notes", "FOR THE TEACHER"),
                ("paper", "PAPER"),
            )
        }
        self.fields = [
            TextField(player.session, ("lesson", "student"), "Your name", 1),
            TextField(
                player.session,
                ("lesson", "answer"),
                "What did you change, and why does it work?",
                6,
            ),
        ]
        hand_in = Button("Save my answer…", actions["save_answer"].trigger, "primary")
        self.homework = Box(column(Label("YOUR ANSWER", "section"), *self.fields, hand_in))
        prose = [label for pair in self.prose.values() for label in pair]
        self.reader = Box(
            column(self.notice, self.claims, self.homework, self.tries, *prose, spacing=8)
        )
        self.editor = LessonEditor(player, capture, actions)
        body = column(row(self.writing), self.reader, self.editor, STRETCH, spacing=8)
        body.setContentsMargins(12, 4, 8, 8)
        self.setLayout(column(VerticalScrollArea(body)))

    def refresh(self, findings: Findings) -> None:
        player, lesson = self.player, self.player.lesson
        state = player.session.document.state
        given = state.original.lesson
        locked = bool(given and (given.hide or given.challenge) and given.for_students)
        self.writing.setChecked(writing := self.writing.isChecked() and not locked)
        self.writing.setVisible(not locked)
        invitation = "Write this lesson (teachers)" if lesson.challenge else "Write this lesson"
        self.writing.show_text("Done writing" if writing else invitation)
        self.editor.setVisible(writing)
        self.reader.setVisible(not writing)
        if writing:
            self.editor.refresh()
            return
        if lesson.challenge:  # the student answers on this page
            lesson = for_students(lesson)
        waiting = player.before_prediction
        notice = "Make your prediction first." if waiting else ""
        self.notice.show_text(
            notice if state.experiment.lesson else "This experiment has no lesson yet."
        )
        indices = range(0 if waiting else len(lesson.claims))
        self.claims.show_verdicts(
            findings, indices, changed=player.changed, secret=player.would_give_prediction_away
        )
        self.tries.setVisible(bool(lesson.tries) and not waiting)
        self.tries.refresh(findings)
        if player.scene and player.scene.notes and not lesson.challenge:
            lesson = lesson.but(notes=f"{player.scene.notes}\n\n{lesson.notes}".strip())
        for name, (title, label) in self.prose.items():
            hidden = waiting or (name == "takeaway" and player.slide != "findings")
            label.show_text("" if hidden else glossary.plain(findings.fill(getattr(lesson, name))))
            title.setVisible(bool(label.text()))
        self.homework.setVisible(bool(lesson.challenge))
        for field in self.fields:
            field.refresh()
