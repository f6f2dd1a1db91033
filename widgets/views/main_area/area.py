"""The main area: the heading, the example, and whichever view or page is on show."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from explorer.engine.messages import Probe
from explorer.lessons.claims import Findings
from explorer.session.capture import captured
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.lesson_player import LessonPlayer
from explorer.session.voting import go_on_with_votes
from explorer.spec.scene import Scene
from explorer.spec.views import SCENE_VIEWS
from widgets.kit.layouts import Box, column
from widgets.views.lessons.screen_view import ScreenView
from widgets.views.main_area.example_bar import ExampleBar
from widgets.views.main_area.heading import Heading
from widgets.views.view import View

if TYPE_CHECKING:
    from widgets.views.main_area.model_card import ModelCard

_MARGINS = 14, 7, 14, 10


class MainArea(Box):
    settings_wanted = Signal(int, str)  # a model, and a layer of it

    def __init__(self, player: LessonPlayer) -> None:
        super().__init__(role="page")
        self.player, self.session = player, player.session
        self.views: dict[str, View] = {}
        self.heading, self.example = Heading(player), ExampleBar(self.session)
        self.lesson_screen = ScreenView(player)
        self.findings = Findings([], [], {})
        self.presenting = False
        self._stack = QStackedWidget()
        self._stack.addWidget(QWidget())
        self.model_card: ModelCard | None = None
        self.lesson_screen.hide()
        self._column = column(
            self.heading, self.example, (self._stack, 1), (self.lesson_screen, 1), spacing=5
        )
        self._column.setContentsMargins(*_MARGINS)
        self.setLayout(self._column)
        self._entered: object = None
        self._later: list[Probe] = []  # that the claims and the scene's acts were last waiting for
        self.session.take_requests_from(self.probe_requests)

    @property
    def name(self) -> str:
        return self.session.view

    @property
    def view(self) -> View:
        """The class NameView in widgets.views.name.view, imported when it is first shown."""
        if self.name not in self.views:
            module = import_module(f"widgets.views.{self.name}.view")
            self.views[self.name] = getattr(module, f"{self.name.title()}View")(self.session)
            self.views[self.name].page_wanted.connect(self.show_page)
            self.views[self.name].settings_wanted.connect(self.settings_wanted)
            self.views[self.name].changed.connect(self._draw_again)
            self._stack.addWidget(self.views[self.name])
        return self.views[self.name]

    def begin(self) -> None:
        """Put every view back to how it opens."""
        for view in self.views.values():
            view.enter(Scene(title=""))

    def capture(self) -> dict[str, Any]:
        """The fields of a scene that shows what is shown now."""
        own = {"view": self.name} | self.view.capture() if self.name in SCENE_VIEWS else {}
        scene = self.player.scene if self.player.on_screen else None
        return captured(self.session, own, scene, has_example=self.view.uses_example)

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        player, requests = self.player, ProbeRequests()
        if self.session.why_published_models_cannot_run or (player.cover and player.on_screen):
            return requests
        if not self.isHidden() and player.on_screen:
            requests = self.lesson_screen.probe_requests(frame, self.findings)
        elif not self.isHidden():
            requests = self.entered_view().probe_requests(frame)
            requests.add_final_samples(frame)
        self._later = [*self.findings.consulted, *player.setter.roles_probes(frame)]
        requests.later += self._later
        return requests

    def entered_view(self) -> View:
        """With its switches as the scene asks, if it is the first to be seen of that scene."""
        if self._entered != self.player.entries:
            self._entered = self.player.entries
            if scene := self.player.scene:
                self.view.enter(
                    scene.with_view() if self.name == scene.with_view().view else Scene(title="")
                )
        return self.view

    def show_frame(self, frame: Frame) -> None:
        player = self.player
        self.findings = player.findings()
        player.questions.follow(self.findings)
        is_covered = bool(player.cover and player.on_screen)
        if not is_covered and (absences := self.session.why_published_models_cannot_run):
            self._show_absence(*next(iter(absences.items())))
            return
        unasked = {*self.findings.consulted, *player.setter.roles_probes(frame)} - {*self._later}
        if not is_covered and any(frame.answers(probe) is None for probe in unasked):
            self.session.request_frame()
        alone = self.presenting and player.on_screen
        self._column.setContentsMargins(*((0, 0, 0, 0) if alone else _MARGINS))
        self.heading.setVisible(not alone)
        self.heading.refresh(self.findings, panel_hidden=self.presenting)
        self.example.setVisible(not player.on_screen)
        self._stack.setVisible(not player.on_screen)
        self.lesson_screen.setVisible(player.on_screen)
        if player.on_screen:
            self.lesson_screen.show_frame(frame, self.findings)
        elif not self.isHidden():
            self._stack.setCurrentWidget(self.view)
            self.view.in_scene = player.scene is not None
            self.view.show_frame(frame)
            self.example.show_view(self.view)
            self.example.show_frame(frame)
        player.setter.intervene_when_roles_are_known(frame)

    def _show_absence(self, name: str, why: str) -> None:
        from widgets.views.main_area.model_card import ModelCard

        if not self.model_card:
            self.model_card = ModelCard(self.session)
            self._stack.addWidget(self.model_card)
        self._column.setContentsMargins(*_MARGINS)
        self.heading.refresh(self.findings, panel_hidden=self.presenting)
        for widget in (self.heading, self.example, self._stack, self.lesson_screen):
            widget.setVisible(widget in (self.heading, self._stack))
        self._stack.setCurrentWidget(self.model_card)
        self.model_card.show_absence(name, why)

    def _draw_again(self) -> None:
        self.session.request_frame()

    def begin_votes(self, name: str = "") -> None:
        """On the samples of the model of this name, or else of the selected one."""
        session, selected = self.session, self.session.make_frame().selected
        if session.posed or not (name := name or (selected.model.name if selected else "")):
            return
        go_on_with_votes(session, name)
        if not session.document.refusal:
            self.show_page("write", "votes")

    def show_page(self, view: str, page: str) -> None:
        self.player.show_view(view)
        if page:
            self.entered_view().enter(Scene(title="", page=page))
