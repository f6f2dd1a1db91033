"""What floats over the window without ever blocking it: notices and sheets."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, QTimer
from PySide6.QtWidgets import QApplication, QLayout, QMenuBar, QWidget

from widgets.kit import theme
from widgets.kit.controls import Button, Label
from widgets.kit.guard import guarded
from widgets.kit.layouts import STRETCH, Box, clear_layout, column, row

_NOTICE_MILLISECONDS = 5000


class Sheet(Box):
    """A card that keeps its place as the window changes size. Escape closes it."""

    closes_on_escape = True
    _least_top = 8

    def __init__(self, window: QWidget, layout: QLayout, width: int) -> None:
        super().__init__(layout, "sheet")
        self.setParent(window)
        self._width = width
        self.hide()
        window.installEventFilter(self)

    def top_left_in(self, room: QWidget) -> QPoint:
        return QPoint((room.width() - self.width()) // 2, (room.height() - self.height()) // 2)

    def open(self) -> None:
        self.show()
        self.raise_()
        self._place()

    def _place(self) -> None:
        room, layout = self.parentWidget(), self.layout()
        if room and layout:
            layout.activate()
            width = min(theme.px(self._width), room.width() - 20)
            height = (
                self.heightForWidth(width)
                if layout.hasHeightForWidth()
                else self.sizeHint().height()
            )
            self.resize(width, min(height, room.height() - 20))
            corner = self.top_left_in(room)
            x = max(8, min(corner.x(), room.width() - width - 8))
            self.move(x, max(self._least_top, min(corner.y(), room.height() - self.height() - 8)))

    @guarded
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self.isVisible():
            self._place()
        return False


class Notice(Sheet):
    """A line at the foot of the window. Good news goes away by itself.

    If that is short, it stands in the free end of the menu bar, where it covers nothing.
    """

    _least_top = 0

    def __init__(self, window: QWidget) -> None:
        self.text, self._buttons = Label("", wrap=True), row()
        self._close = Button("", None, icon="close", tip="Dismiss")
        self._row = row((self.text, 1), self._buttons, self._close)
        super().__init__(window, self._row, 640)
        self._close.clicked.connect(self.hide)
        self._is_in_bar = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)

    def top_left_in(self, room: QWidget) -> QPoint:
        if self._is_in_bar:
            return QPoint(room.width() - self.width(), 0)
        return QPoint((room.width() - self.width()) // 2, room.height() - self.height() - 16)

    def _room_in_bar(self) -> int:
        bar = self.window().findChild(QMenuBar)
        if not bar or not bar.isVisible() or bar.isNativeMenuBar():
            return 0
        return bar.width() - bar.sizeHint().width()

    def tell(
        self,
        text: str,
        offers: Mapping[str, Callable[[], object]] | None = None,
        *,
        stay: bool = False,
    ) -> None:
        self.text.setText(text[:900])
        clear_layout(self._buttons)
        for label, action in (offers or {}).items():
            button = Button(label, partial(self._accept, action))
            self._buttons.addWidget(button)
            button.show()
        needed = self.text.fontMetrics().horizontalAdvance(text[:200]) + 70
        self._width = min(640, round(needed / theme.now().scale)) + 110 * len(offers or ())
        passes = not (stay or offers)
        self._is_in_bar = passes and needed < min(theme.px(640), self._room_in_bar())
        margin = 2 if self._is_in_bar else 10
        self._row.setContentsMargins(10, margin, 10, margin)
        self._close.setVisible(not self._is_in_bar)
        if self._is_in_bar:
            self._width -= 30
        self.open()
        self._timer.stop()
        if passes:
            self._timer.start(_NOTICE_MILLISECONDS)

    def withdraw(self, text: str) -> None:
        """For what no longer holds. Another notice that has taken its place stays."""
        if text and self.text.text() == text[:900]:
            self.hide()

    def _accept(self, action: Callable[[], object]) -> None:
        self.hide()  # first, since the action may have something to tell
        action()

    def fault(self, details: str) -> None:
        text = "Something went wrong, but your work is safe and you can go on."
        self.tell(text, {"Copy details": lambda: QApplication.clipboard().setText(details)})


def with_title_bar(title: str, body: QLayout, close: Callable[[], object]) -> QLayout:
    heading = row(Label(title, "strong"), STRETCH, Button("", close, icon="close", tip="Close"))
    return column(heading, body, spacing=8, margin=14)
