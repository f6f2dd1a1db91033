"""A tooltip that keeps up with what is drawn under it."""

from collections.abc import Callable

from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QToolTip, QWidget

from widgets.kit.plain_text import plain_tooltip


class LiveTip:
    def __init__(self, widget: QWidget, words_at: Callable[[QPointF], str]) -> None:
        self._widget, self._words_at = widget, words_at
        self._point: QPointF | None = None
        self._text = ""

    def show_at(self, point: QPointF) -> None:
        self._point, self._text = point, plain_tooltip(self._words_at(point))
        QToolTip.showText(self._widget.mapToGlobal(point.toPoint()), self._text, self._widget)

    def refresh(self) -> None:
        """For a new drawing. A tooltip that has gone, or that is another widget's, is left so."""
        if self._point is not None and QToolTip.isVisible() and QToolTip.text() == self._text:
            self.show_at(self._point)

    def forget(self) -> None:
        self._point = None
