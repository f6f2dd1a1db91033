"""The main area: the heading, the example, and whichever view or page is on show."""

from importlib import import_module
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from explorer.analysis import cadence
from explorer.lessons.claims import Findings
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.lesson_player import LessonPlayer
from explorer.spec.lesson import Scene
from explorer.spec.views import SCENE_VIEWS
from widgets.kit.controls import Box, column
from widgets.views.lessons.pages import FindingsPage, PredictionPage
from widgets.views.main_area.example_bar import ExampleBar
from widgets.views.main_area.heading import Heading
from widgets.views.view import View


class MainArea(Box):
    settings_wanted = Signal(int, str)  # a model, and a layer of it

    def __init__(self, player: LessonPlayer) -> None:
        super().__init__(role="page")
        self.player, self.session = player, player.session
        self.views: dict[str, View] = {}
        self.heading, self.example = Heading(player), ExampleBar(self.session)
        self.pages: dict[str, PredictionPage | FindingsPage] = {}
        self.findings = Findings([], [], {})
        self.panel_hidden = False
        self._stack = QStackedWidget()
        self._stack.addWidget(QWidget())
        layout = column(self.heading, self.example, (self._stack, 1), spacing=5)
        layout.setContentsMargins(14, 7, 14, 10)
        self.setLayout(layout)
        self._entered: object = None
        self._claim_probes: object = None
        self.session.take_requests_from(self.probe_requests)

    @property
    def name(self) -> str:
        return self.session.selection.view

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
        session, frame = self.session, self.session.frame
        fields: dict[str, Any] = {
            "model": frame.selected.model.name if frame and frame.selected else "",
            "variant": session.selection.variant,
            "example": " ".join(frame.shown.names) if frame and self.view.uses_example else "",
            "pace": session.playback.pace,
            "step": None,
        }
        if session.playback.position < session.playback.total:
            fields["step"] = cadence.STOPS[cadence.stops_before(session.playback.position + 1) - 1]
        return fields | (
            {"view": self.name} | self.view.capture() if self.name in SCENE_VIEWS else {}
        )

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        if self._entered != self.player.entries:
            self._entered = self.player.entries
            if scene := self.player.scene:
                self.view.enter(scene)
        on_show = not isinstance(self.player.slide, str) and not self.isHidden()
        requests = self.view.probe_requests(frame) if on_show else ProbeRequests()
        self._claim_probes = self.findings.probes
        requests.later += self.findings.probes
        return requests

    def show_frame(self, frame: Frame) -> None:
        self.findings = self.player.findings()
        if self.findings.probes and self.findings.probes != self._claim_probes:
            self.session.request_frame()
        self.heading.refresh(self.findings, panel_hidden=self.panel_hidden)
        slide = self.player.slide
        self.example.setVisible(not isinstance(slide, str))
        if isinstance(slide, str):
            self._stack.setCurrentWidget(page := self._page(slide))
            page.refresh(self.findings)
        elif not self.isHidden():
            self._stack.setCurrentWidget(self.view)
            self.example.show_view(self.view)
            self.example.show_frame(frame)
            self.view.in_scene = slide is not None
            self.view.show_frame(frame)

    def _page(self, slide: str) -> PredictionPage | FindingsPage:
        if slide not in self.pages:
            page = (
                PredictionPage(self.player) if slide == "prediction" else FindingsPage(self.player)
            )
            if isinstance(page, PredictionPage):
                page.revealed.connect(self.heading.on.act)
            else:
                page.tries.tried.connect(self.show_race)
            self.pages[slide] = page
            self._stack.addWidget(page)
        return self.pages[slide]

    def _draw_again(self) -> None:
        self.session.request_frame()

    def show_page(self, view: str, page: str) -> None:
        self.player.show_view(view)
        if page:
            self.view.enter(Scene(title="", page=page))

    def show_race(self) -> None:
        self.player.show_view("race")
