"""A card with a title."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QSizePolicy, QWidget

from widgets.kit.controls import ElidedLabel
from widgets.kit.layouts import Box, column, row


class TitledCard(Box):
    """A card with a title, and perhaps some controls beside it."""

    def __init__(self, title: str, *body: Any, controls: Sequence[QWidget] = ()) -> None:
        self.title = ElidedLabel(title, "strong")
        for control in controls:
            control.setProperty("control", True)
        layout = column(row((self.title, 1), *controls, spacing=2), *body, spacing=5)
        layout.setContentsMargins(10, 7, 10, 8)
        super().__init__(layout, "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
