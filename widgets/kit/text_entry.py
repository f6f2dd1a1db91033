"""When the text that is being typed into a field becomes an edit of the experiment."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QPlainTextEdit,
)

from widgets.kit.guard import guarded

TYPING_MILLISECONDS = 250  # the longest that typed text waits to become an edit


class ProseField(QPlainTextEdit):
    """What is typed is committed soon, and at once when the focus leaves."""

    def __init__(self, name: str, hint: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText(hint or name)
        self.setTabChangesFocus(True)
        self._timer = QTimer(self, singleShot=True, interval=TYPING_MILLISECONDS)
        self._timer.timeout.connect(self.commit)
        self.textChanged.connect(self._commit_soon)

    @property
    def has_uncommitted_text(self) -> bool:
        return self._timer.isActive()

    def commit(self) -> None:
        raise NotImplementedError

    def show_text(self, text: str) -> None:
        if text != self.toPlainText():
            self.setPlainText(text)
        self._timer.stop()

    def flush(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self.commit()

    def _commit_soon(self) -> None:
        if not self._timer.isActive():  # or steady typing would put it off for ever
            self._timer.start()

    @guarded
    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.flush()
        super().focusOutEvent(event)


def finish_typing() -> None:
    """Make what is being typed part of the experiment. Every field does so on losing the focus."""
    if isinstance(field := QApplication.focusWidget(), QLineEdit | QPlainTextEdit):
        field.clearFocus()
        field.setFocus()
