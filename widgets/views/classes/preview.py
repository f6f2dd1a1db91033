"""One slide's picture, as large as there is room for."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QSizePolicy, QWidget

from explorer.lessons.class_slides import ClassSlide, title_of
from explorer.session.session import Session
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.views.classes.thumbnails import ASPECT, Thumbnails, paint_scaled

_PIXELS = 800


class Preview(QWidget):
    def __init__(self, session: Session, pause: int = 0) -> None:
        super().__init__()
        self.slide: ClassSlide | None = None
        self.thumbnails = Thumbnails(self, session, _PIXELS, pause)
        self.thumbnails.changed.connect(self.update)
        self._shown: QPixmap | None = None  # it stays until the next slide's has been drawn
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def heightForWidth(self, width: int) -> int:
        return round(width / ASPECT)

    def sizeHint(self) -> QSize:
        return QSize(240, 135)

    def show_slide(self, slide: ClassSlide | None) -> None:
        self.slide = slide
        self.setAccessibleName(title_of(slide) if slide else "")
        self.thumbnails.stop()
        self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        self._shown = (self.thumbnails.of(self.slide) or self._shown) if self.slide else None
        width = min(self.width(), self.height() * ASPECT)
        box = QRectF(0, 0, width - 1, width / ASPECT - 1)
        with QPainter(self) as painter:
            painter.fillRect(box, theme.colour("inset"))
            if self._shown:
                paint_scaled(painter, self._shown, box)
            painter.setPen(theme.colour("border"))
            painter.drawRect(box)
