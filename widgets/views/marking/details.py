"""Beside the table of marks: the selected hand-in's verdicts, and the student's written answer."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit

from explorer.lessons.grading import NOT_REACHED
from explorer.lessons.results import CheckResult
from explorer.spec.shortening import shortened
from widgets.kit.controls import Button, ElidedLabel, Label
from widgets.kit.layouts import Box, column, row
from widgets.views.marking.table import one_line

_CHARACTERS = 20_000  # that are shown of a text, since laying out a megabyte takes seconds


class HandInDetails(Box):
    def __init__(self, open_hand_in: Callable[[], object]) -> None:
        super().__init__(role="card")
        self.student, self.file = ElidedLabel("", "title"), ElidedLabel("", "muted")
        self.open = Button("Open", open_hand_in, tip="Open this hand-in in the window (Enter)")
        self.details, self.answer = _text_box("Details"), _text_box("Written answer")
        self.setLayout(
            column(
                row((self.student, 1), self.open),
                self.file,
                Label("DETAILS", "section"),
                (self.details, 3),
                Label("WRITTEN ANSWER", "section"),
                (self.answer, 2),
                margin=12,
            )
        )

    def show_row(self, result: CheckResult, file: str, *, waiting: bool, opens: bool) -> None:
        self.student.setText(one_line(result.lesson.student) or "No name")
        self.file.setText(one_line(" · ".join(filter(None, [file, result.lesson.challenge]))))
        self.open.setEnabled(opens)
        lines = ["It has yet to be graded.", *result.notes] if waiting else result.details
        lines = ["Marking was stopped before this one." if x == NOT_REACHED else x for x in lines]
        _show(self.details, "\n\n".join(line[:1].upper() + line[1:] for line in lines))
        _show(self.answer, result.lesson.answer)
        self.answer.setPlaceholderText("The student has written no answer." if opens else "")


def _text_box(name: str) -> QPlainTextEdit:
    box = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    box.setAccessibleName(name)
    box.setTextInteractionFlags(
        Qt.TextInteractionFlag.TextSelectableByMouse
        | Qt.TextInteractionFlag.TextSelectableByKeyboard
    )
    return box


def _show(box: QPlainTextEdit, text: str) -> None:
    """The same text is left alone, so that a reader keeps their place while other rows fill in."""
    text = shortened(text, _CHARACTERS)
    if box.property("shown") != text:
        box.setProperty("shown", text)
        box.setPlainText(text)
