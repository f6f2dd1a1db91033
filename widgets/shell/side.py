"""The side panel: the set-up, or the lesson. Each page is made when it is first shown."""

from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QStackedWidget

from widgets.controls import STRETCH, Box, Tabs, column, row
from widgets.lessons.panel import LessonPanel
from widgets.panel.setup import SetupPanel
from widgets.shell.stage import Stage


class Side(Box):
    def __init__(self, stage: Stage, actions: Mapping[str, QAction]) -> None:
        super().__init__(role="side")
        self.stage, self._actions = stage, actions
        self.tabs = Tabs({"setup": "Set-up", "lesson": "Lesson"})
        self.tabs.chosen.connect(self.refresh)
        self.setup = SetupPanel(stage.session)
        self.lesson: LessonPanel | None = None
        self._stack = QStackedWidget()
        self._stack.addWidget(self.setup)
        self.setLayout(column(row(self.tabs, STRETCH, margin=7), (self._stack, 1), spacing=0))
        self.setMinimumWidth(256)
        self._shown: object = None

    @property
    def outdated(self) -> bool:
        """An edit cannot wait for the next frame: controls of what it removed must go at once."""
        return self._shown is not self.stage.session.document.state

    def refresh(self) -> None:
        if self.isHidden():
            return
        self._shown = self.stage.session.document.state
        if self.tabs.value == "setup":
            self._stack.setCurrentWidget(self.setup)
            self.setup.refresh()
            return
        if not self.lesson:
            self.lesson = LessonPanel(self.stage.walk, self.stage.capture, self._actions)
            self._stack.addWidget(self.lesson)
        self._stack.setCurrentWidget(self.lesson)
        self.lesson.refresh(self.stage.findings)
