"""All slides of the class that is under way, to jump to one."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from explorer.lessons.class_slides import minutes_of, minutes_text
from explorer.lessons.glossary import plain
from explorer.session.class_player import ClassPlayer
from widgets.kit.controls import Button, ElidedLabel, Label
from widgets.kit.guard import guarded
from widgets.kit.layouts import Box, column, row
from widgets.views.classes.slide_grid import SlideGrid


class Overview(Box):
    """It covers its parent: the lecturer's own screen if there is one, and else the window."""

    def __init__(self, parent: QWidget, classes: ClassPlayer) -> None:
        super().__init__(role="page")
        self.setParent(parent)
        self.classes = classes
        self.title, self.minutes = ElidedLabel("", "title"), Label("", "muted")
        self.grid = SlideGrid(classes.session, fills=True)
        self.grid.itemClicked.connect(self._jump)
        close = Button("", self.leave, icon="close", tip="Close the overview (Esc)")
        top = row((self.title, 1), self.minutes, close, spacing=12)
        self.setLayout(column(top, (self.grid, 1), spacing=8, margin=12))
        self.hide()
        parent.installEventFilter(self)

    def open(self, *, is_seen_by_class: bool) -> None:
        walk = self.classes.walk
        slides, here = walk.slides, walk.position
        held_back = [i for i in range(len(slides)) if is_seen_by_class and walk.is_held_back(i)]
        self.title.setText(plain(walk.open_class.title))
        left = minutes_text(minutes_of(slides[here:]))
        self.minutes.setText(f"Slide {here + 1} of {len(slides)}  ·  about {left} to go")
        self.grid.thumbnails.renew()
        self.grid.show_pieces(slides, set(held_back))
        if parent := self.parentWidget():
            self.setGeometry(parent.rect())
        self.show()
        self.raise_()
        self.grid.setCurrentRow(here)
        self.activateWindow()
        self.grid.setFocus()

    def leave(self) -> None:
        self.hide()
        self.window().setFocus()

    def _jump(self) -> None:
        if self.isVisible() and 0 <= self.grid.currentRow() < len(self.classes.walk.slides):
            self.leave()
            self.classes.jump(self.grid.currentRow())

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """An arrow that the grid has no use for must not turn the page behind it."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._jump()

    @guarded
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.setGeometry(watched.rect())
        return False
