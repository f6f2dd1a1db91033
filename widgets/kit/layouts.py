"""Arranging widgets in rows, columns, boxes and scrolling areas."""

from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QVBoxLayout,
)

from widgets.kit.roles import set_role

STRETCH = None  # among the items of a row or column


def _fill(layout: QBoxLayout, items: Iterable[Any], spacing: int, margin: int) -> None:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for entry in items:
        item, stretch = entry if isinstance(entry, tuple) else (entry, 0)
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)


def row(*items: Any, spacing: int = 6, margin: int = 0) -> QHBoxLayout:
    """Widgets, layouts, `STRETCH`, or pairs of an item and its stretch."""
    layout = QHBoxLayout()
    _fill(layout, items, spacing, margin)
    return layout


def column(*items: Any, spacing: int = 6, margin: int = 0) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, items, spacing, margin)
    return layout


def clear_layout(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear_layout(inner)
            inner.deleteLater()


class Box(QFrame):
    """A layout on one of the theme's backgrounds."""

    def __init__(self, layout: QLayout | None = None, role: str = "clear") -> None:
        super().__init__()
        set_role(self, role)
        if layout is not None:
            self.setLayout(layout)


class VerticalScrollArea(QScrollArea):
    """Scrolls up and down only."""

    def __init__(self, layout: QLayout) -> None:
        super().__init__()
        self.setWidget(Box(layout))
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
