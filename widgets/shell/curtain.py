"""What hides things from the class: a blank screen, and controls that wait for the mouse."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QLineEdit, QWidget

from widgets.kit.guard import guarded

_LINGER_MILLISECONDS = 3000


class BlankScreen(QWidget):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.setAccessibleName("Blank screen")
        self.hide()

    def set(self, on: bool) -> None:
        self.setGeometry(0, 0, 2**14, 2**14)  # whatever size the window takes
        self.setVisible(on)
        self.raise_()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), Qt.GlobalColor.black)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.hide()


class AutoHidingToolbar(QObject):
    """Over a lesson's screen the toolbar floats, so that the picture holds still when it comes."""

    def __init__(self, toolbar: QWidget, layout: QBoxLayout, screen: QWidget) -> None:
        super().__init__(toolbar)
        self.toolbar, self._layout, self._screen = toolbar, layout, screen
        self.floating = False
        self.timer = QTimer(self, interval=_LINGER_MILLISECONDS)
        self.timer.timeout.connect(self._withdraw)
        toolbar.setAttribute(Qt.WidgetAttribute.WA_Hover)
        toolbar.installEventFilter(self)

    def float(self, on: bool) -> None:
        if on == self.floating:
            return
        self.floating = on
        self.timer.stop()
        if on:
            self._layout.removeWidget(self.toolbar)
        else:
            self._layout.insertWidget(0, self.toolbar)
        self.toolbar.setVisible(not on)
        self._screen.setCursor(Qt.CursorShape.BlankCursor if on else Qt.CursorShape.ArrowCursor)

    def reveal(self) -> None:
        if self.floating:
            self.toolbar.show()
            self.toolbar.raise_()
            self._place()
            self.timer.start()

    def _place(self) -> None:
        if room := self.toolbar.parentWidget():
            height = self.toolbar.sizeHint().height()  # at the foot, clear of the scene's words
            self.toolbar.setGeometry(0, room.height() - height, room.width(), height)

    def _withdraw(self) -> None:
        """Not while it is being used. A mouse that merely lies on it does not count."""
        field = QApplication.focusWidget()
        typing = isinstance(field, QLineEdit) and field.isModified()
        if not (typing or QApplication.activePopupWidget() or QApplication.mouseButtons().value):
            self.timer.stop()
            self.toolbar.hide()
            self._screen.setCursor(Qt.CursorShape.BlankCursor)

    @guarded
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self.floating and event.type() == QEvent.Type.LayoutRequest:
            self._place()
        elif self.timer.isActive() and event.type() == QEvent.Type.HoverMove:
            self.timer.start()
        return False
