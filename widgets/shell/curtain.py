"""What hides things from the class: a blank screen, and controls that wait for the mouse."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from widgets.kit.controls import Label
from widgets.kit.guard import guarded
from widgets.kit.keys import modifier_name

_LINGER_MILLISECONDS = 3000
_KEYS = ("O overview", "P pen", "L spotlight", "F full view")


class BlankScreen(QWidget):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.setAccessibleName("Blank screen")
        self.hide()

    def toggle(self) -> None:
        self.set(not self.isVisible())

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
    """Over a slide there is only a strip in its top margin, and that only when the mouse moves.

    Pointing at the strip brings the toolbar, for which the slide makes room. So nothing is covered.
    """

    def __init__(self, toolbar: QWidget, screen: QWidget) -> None:
        super().__init__(toolbar)
        self.toolbar, self._screen = toolbar, screen
        self.is_hiding = False
        self.strip = Label("", "strip")
        self.strip.setParent(screen)
        self.strip.hide()
        self.timer = QTimer(self, interval=_LINGER_MILLISECONDS)
        self.timer.timeout.connect(self._withdraw)
        for widget in (toolbar, self.strip):
            widget.setAttribute(Qt.WidgetAttribute.WA_Hover)
            widget.installEventFilter(self)

    def hide_until_needed(self, on: bool) -> None:
        if on == self.is_hiding:
            return
        self.is_hiding = on
        self.timer.stop()
        self.toolbar.setVisible(not on)
        self.strip.hide()
        self._screen.setCursor(Qt.CursorShape.BlankCursor if on else Qt.CursorShape.ArrowCursor)

    def offer(self, way_back: str) -> None:
        """The mouse has moved over the slide."""
        if not self.is_hiding:
            return
        keys = [f"G {way_back.lower()}"] if way_back else []
        lessons = f"{modifier_name('Ctrl')}+L lessons"
        self.strip.setText("   ·   ".join(["Controls ▾", *keys, *_KEYS, lessons]))
        self.strip.adjustSize()
        self.strip.move((self._screen.width() - self.strip.width()) // 2, 0)
        self.strip.setVisible(not self.toolbar.isVisible())
        self.timer.start()

    def _withdraw(self) -> None:
        """Not while it is being used. A mouse that merely lies on it does not count."""
        field = QApplication.focusWidget()
        typing = isinstance(field, QLineEdit) and field.isModified()
        if not (typing or QApplication.activePopupWidget() or QApplication.mouseButtons().value):
            self.timer.stop()
            self.toolbar.hide()
            self.strip.hide()
            self._screen.setCursor(Qt.CursorShape.BlankCursor)

    @guarded
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self.timer.isActive() and event.type() == QEvent.Type.HoverMove:
            self.timer.start()
            self.toolbar.show()
            self.strip.hide()
        return False
