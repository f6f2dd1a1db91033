"""Present: full screen for the class, and the lecturer's own screen beside it."""

from collections.abc import Mapping

from PySide6.QtGui import QAction, QGuiApplication, QScreen
from PySide6.QtWidgets import QWidget

from explorer.session.class_player import ClassPlayer
from widgets.shell.awake import KeepAwake
from widgets.shell.curtain import BlankScreen
from widgets.shell.lecturer_screen import LecturerScreen
from widgets.shell.mirror import Mirror
from widgets.shell.overview import Overview
from widgets.shell.pointer import Pointer, PointerLayer
from widgets.views.main_area.area import MainArea


class Presenter:
    def __init__(
        self,
        window: QWidget,
        main_area: MainArea,
        classes: ClassPlayer,
        actions: Mapping[str, QAction],
    ) -> None:
        self.window, self.classes, self.actions = window, classes, actions
        self.on = False
        self.awake = KeepAwake()
        self.pointer = Pointer(window, lambda: classes.ink)
        self.layer = PointerLayer(main_area, self.pointer)
        self.blank = BlankScreen(window)
        self.notes: LecturerScreen | None = None
        self.overview: Overview | None = None
        self._main_area = main_area
        self._before = window.saveGeometry()

    def screens(self) -> tuple[QScreen, QScreen | None]:
        """The class's screen, and the lecturer's own if that is another."""
        own = QGuiApplication.primaryScreen()
        others = [screen for screen in QGuiApplication.screens() if screen is not own]
        if not others:
            return own, None
        return (self.window.screen() if self.window.screen() in others else others[0]), own

    def set(self, on: bool) -> None:
        self.on = on
        self.awake.hold(on)
        self.pointer.switch(on)
        self.blank.set(False)
        for widget in filter(None, [self.overview, self.notes]):
            widget.close()
            widget.deleteLater()
        self.overview = self.notes = None
        if not on:
            self.window.showNormal()
            self.window.restoreGeometry(self._before)
            return
        self._before = self.window.saveGeometry()
        hall, own = self.screens()
        if own:
            self.window.setScreen(hall)
            self.window.move(hall.geometry().topLeft())
            mirror = Mirror(self._main_area.lesson_screen, self.blank, self.pointer)
            self.notes = LecturerScreen(
                self.window, mirror, self.classes, self.pointer, self.actions, self.hides_slide
            )
            self.notes.setScreen(own)
            self.notes.move(own.availableGeometry().topLeft())
            self.notes.showMaximized()
        self.window.showFullScreen()

    def hides_slide(self) -> bool:
        return self.blank.isVisible() or bool(self.overview and self.overview.isVisible())

    def toggle_overview(self) -> None:
        if not self.close_overview():
            self.classes.follow()
            self.overview = self.overview or Overview(self.notes or self.window, self.classes)
            self.overview.open(is_seen_by_class=self.on and not self.notes)

    def close_overview(self) -> bool:
        """False if it was not open."""
        if is_open := bool(self.overview and self.overview.isVisible()):
            assert self.overview
            self.overview.leave()
        return is_open
