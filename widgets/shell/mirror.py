"""What the projector shows, on the lecturer's own screen. The pen and the canvas work on it."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from explorer.drawing.marks import Group
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.painting import paint
from widgets.shell.pointer import Pointer, PointerLayer
from widgets.views.example.on_screen import ScreenCanvas
from widgets.views.lessons.screen_view import ScreenView


class _Picture(QWidget):
    def __init__(self, parent: QWidget, screen: ScreenView) -> None:
        super().__init__(parent)
        self._screen = screen
        self.copy: QPixmap | None = None  # of the whole window, while that shows no slide
        self.setAccessibleName("What the class sees")
        self.setMouseTracking(True)

    @property
    def scale(self) -> float:
        return self._screen.scale * self.width() / max(1, self._screen.width())

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.copy:
            self._screen.point_at(event.position() * self._screen.scale / self.scale)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.copy and event.button() == Qt.MouseButton.LeftButton:
            self._screen.keep_at(event.position() * self._screen.scale / self.scale)
        event.ignore()

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self._screen.point_at(None)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        screen = self._screen
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("card"))
            if self.copy:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawPixmap(self.rect(), self.copy)
            else:
                paint(painter, [Group(screen.drawing.marks, scale=self.scale)])


class Mirror(QWidget):
    """It keeps the projector's shape within whatever room it is given."""

    def __init__(self, screen: ScreenView, blank: QWidget, pointer: Pointer) -> None:
        super().__init__()
        self._screen, self._blank = screen, blank
        self.picture = _Picture(self, screen)
        self.canvas = ScreenCanvas(self.picture, screen.player.session.examples.canvas)
        PointerLayer(self.picture, pointer)

    @property
    def is_blank(self) -> bool:
        return self._blank.isVisible()

    @property
    def shows_slide(self) -> bool:
        return self._screen.isVisible() and not self.is_blank

    def refresh(self) -> None:
        """A slide is painted from its marks, which is quicker than copying the window."""
        hall = self._screen.window()
        self.picture.resize(hall.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        self.picture.copy = None if self.shows_slide else hall.grab()
        self.canvas.lay_over(self._screen.drawing if self.shows_slide else None, self.picture.scale)
        self.picture.update()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()
