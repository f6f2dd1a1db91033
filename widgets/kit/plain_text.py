"""Keeping users' text plain where Qt would read it as HTML or as a keyboard shortcut."""

import html

from PySide6.QtWidgets import (
    QWidget,
)


def plain_tip(text: str) -> str:
    """Qt would read a tooltip that looks like HTML as HTML."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def no_mnemonic(text: str) -> str:
    return text.replace("&", "&&")


def explain(widget: QWidget, text: str) -> None:
    widget.setToolTip(plain_tip(text))
    widget.setAccessibleDescription(text)
