"""What floats over the window without ever blocking it: notices and sheets."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, QTimer
from PySide6.QtWidgets import QApplication, QLayout, QWidget

from widgets.kit import theme
from widgets.kit.controls import Button, Label
from widgets.kit.guard import guarded
from widgets.kit.layouts import STRETCH, Box, clear_layout, column, row

_NOTICE_MILLISECONDS = 5000


class Sheet(Box):
    """A card that keeps its place as the window changes size. Escape closes it."""

    closes_on_escape = True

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
            self.move(x, max(8, min(corner.y(), room.height() - self.height() - 8)))

    @guarded
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self.isVisible():
            self._place()
        return False


class Notice(Sheet):
    """A line at the foot of the window. Good news goes away by itself."""

    def __init__(self, window: QWidget) -> None:
        self.text, self._buttons = Label("", wrap=True), row()
        close = Button("", None, icon="close", tip="Dismiss")
        super().__init__(window, row((self.text, 1), self._buttons, close, margin=10), 640)
        close.clicked.connect(self.hide)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)

    def top_left_in(self, room: QWidget) -> QPoint:
        return QPoint((room.width() - self.width()) // 2, room.height() - self.height() - 16)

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
        self.open()
        self._timer.stop()
        if not (stay or offers):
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
