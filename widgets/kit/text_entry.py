"""When the text that is being typed into a field becomes an edit of the experiment."""

from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QPlainTextEdit,
)

TYPING_MILLISECONDS = 250  # the longest that typed text waits to become an edit


def finish_typing() -> None:
    """Make what is being typed part of the experiment. Every field does so on losing the focus."""
    if isinstance(field := QApplication.focusWidget(), QLineEdit | QPlainTextEdit):
        field.clearFocus()
        field.setFocus()
