"""The side panel: the set-up, or the lesson. Each page is made when it is first shown."""

from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QStackedWidget

from widgets.kit.controls import Tabs
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.views.lessons.panel import LessonPanel
from widgets.views.main_area.area import MainArea
from widgets.views.panel.setup import SetupPanel


class SidePanel(Box):
    def __init__(self, main_area: MainArea, actions: Mapping[str, QAction]) -> None:
        super().__init__(role="side")
        self.main_area, self._actions = main_area, actions
        self.tabs = Tabs({"setup": "Set-up", "lesson": "Lesson"})
        self.tabs.chosen.connect(self.refresh)
        self.setup = SetupPanel(main_area.session)
        self.setup.models.votes_wanted.connect(main_area.begin_votes)
        self.lesson: LessonPanel | None = None
        self._stack = QStackedWidget()
        self._stack.addWidget(self.setup)
        self.setLayout(column(row(self.tabs, STRETCH, margin=7), (self._stack, 1), spacing=0))
        self.setMinimumWidth(256)
        self._shown: object = None

    @property
    def outdated(self) -> bool:
        """An edit cannot wait for the next frame: controls of what it removed must go at once."""
        return self._shown is not self.main_area.session.document.state

    def show_layer(self, model: int, layer: str) -> None:
        self.tabs.mark("setup")
        self._stack.setCurrentWidget(self.setup)
        self.setup.show_layer(model, layer)

    def refresh(self) -> None:
        if self.isHidden():
            return
        self._shown = self.main_area.session.document.state
        if self.tabs.value == "setup":
            self._stack.setCurrentWidget(self.setup)
            self.setup.refresh()
            return
        if not self.lesson:
            self.lesson = LessonPanel(self.main_area.player, self.main_area.capture, self._actions)
            self.lesson.changed.connect(self.refresh)
            self._stack.addWidget(self.lesson)
        self._stack.setCurrentWidget(self.lesson)
        self.lesson.refresh(self.main_area.findings)
