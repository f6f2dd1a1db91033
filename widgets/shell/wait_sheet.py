"""The card that shows a long wait's progress, and what would be quicker."""

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QProgressBar, QWidget

from explorer.session.long_wait import LongWait
from widgets.kit import theme
from widgets.kit.controls import Label
from widgets.kit.layouts import column
from widgets.kit.overlays import Sheet

_FULL = 1000


class WaitSheet(Sheet):
    closes_on_escape = False

    def __init__(self, window: QWidget) -> None:
        self.doing, self.advice = Label("", wrap=True), Label("", "muted", wrap=True)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedHeight(theme.px(6))
        super().__init__(window, column(self.doing, self.bar, self.advice, margin=12), 420)
        self._shown: LongWait | None = None

    def top_left_in(self, room: QWidget) -> QPoint:
        """Above the place of notices."""
        return QPoint(room.width() - self.width() - 16, room.height() - self.height() - 76)

    def show_wait(self, wait: LongWait | None) -> None:
        if wait == self._shown and self.isVisible() == bool(wait):
            return
        self._shown = wait
        if not wait:
            self.hide()
            return
        self.doing.setText(wait.doing)
        self.advice.show_text(wait.advice)
        self.bar.setMaximum(0 if wait.share is None else _FULL)
        self.bar.setValue(round(_FULL * (wait.share or 0)))
        self.open()
