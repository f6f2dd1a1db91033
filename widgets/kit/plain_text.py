"""Keeping users' text plain where Qt would read it as HTML or as a keyboard shortcut."""

import html

from PySide6.QtWidgets import (
    QWidget,
)


def plain_tooltip(text: str) -> str:
    """Qt would read a tooltip that looks like HTML as HTML."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def escape_ampersands(text: str) -> str:
    return text.replace("&", "&&")


def set_tooltip(widget: QWidget, text: str) -> None:
    widget.setToolTip(plain_tooltip(text))
    widget.setAccessibleDescription(text)
