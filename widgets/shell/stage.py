"""The main area: the heading, the example, and whichever view or page is on show."""

from importlib import import_module
from typing import Any

from PySide6.QtWidgets import QStackedWidget, QWidget

from explorer.lessons.claims import Findings
from explorer.results import cadence
from explorer.session.frame import Frame, Wishes
from explorer.session.walk import Walk
from explorer.spec.lesson import Scene
from widgets.controls import Box, column
from widgets.lessons.pages import FindingsPage, PredictionPage
from widgets.shell.example_bar import ExampleBar
from widgets.shell.heading import Heading
from widgets.view import View

# Each is the class NameView in widgets.name.view, imported when it is first shown.
VIEWS = {
    "race": "Race",
    "inside": "Inside",
    "gradients": "Gradients",
    "beyond": "Beyond training",
    "cost": "Cost",
    "code": "Code",
    "sweep": "Sweep",
}
SCENE_VIEWS = ("race", "inside", "gradients", "beyond", "cost")


class Stage(Box):
    def __init__(self, walk: Walk) -> None:
        super().__init__(role="page")
        self.walk, self.session = walk, walk.session
        self.views: dict[str, View] = {}
        self.heading, self.example = Heading(walk, VIEWS), ExampleBar(self.session)
        self.heading.views.chosen.connect(self.show_view)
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
        self.session.wishes = self.wishes

    @property
    def name(self) -> str:
        return self.heading.views.value

    @property
    def view(self) -> View:
        if self.name not in self.views:
            module = import_module(f"widgets.{self.name}.view")
            self.views[self.name] = getattr(module, f"{self.name.title()}View")(self.session)
            self.views[self.name].race_wanted.connect(self.show_race)
            self._stack.addWidget(self.views[self.name])
        return self.views[self.name]

    def show_view(self, name: str) -> None:
        if isinstance(self.walk.stage, str):
            self.walk.leave()
        self.heading.views.mark(name)
        self.session.touch()

    def begin(self) -> None:
        """Put every view back to how it opens."""
        self.heading.views.mark("race")
        for view in self.views.values():
            view.enter(Scene(title=""))

    def capture(self) -> dict[str, Any]:
        """The fields of a scene that shows what is shown now."""
        session, frame = self.session, self.session.frame
        fields: dict[str, Any] = {
            "model": frame.lane.model.name if frame and frame.lane else "",
            "variant": session.selection.variant,
            "example": " ".join(frame.names) if frame and self.view.uses_example else "",
            "pace": session.playback.pace,
            "step": None,
        }
        if session.playback.position < session.playback.total:
            fields["step"] = cadence.STOPS[cadence.stops_before(session.playback.position + 1) - 1]
        return fields | (
            {"view": self.name} | self.view.capture() if self.name in SCENE_VIEWS else {}
        )

    def wishes(self, frame: Frame) -> Wishes:
        if self._entered != self.walk.entries:
            self._entered = self.walk.entries
            if scene := self.walk.scene:
                self.heading.views.mark(scene.view)
                self.view.enter(scene)
        on_show = not isinstance(self.walk.stage, str) and not self.isHidden()
        wishes = self.view.wishes(frame) if on_show else Wishes()
        self._claim_probes = self.findings.probes
        wishes.later += self.findings.probes
        return wishes

    def show_frame(self, frame: Frame) -> None:
        self.findings = self.walk.findings()
        if self.findings.probes and self.findings.probes != self._claim_probes:
            self.session.touch()
        self.heading.refresh(self.findings, panel_hidden=self.panel_hidden)
        stage = self.walk.stage
        self.example.setVisible(not isinstance(stage, str))
        if isinstance(stage, str):
            self._stack.setCurrentWidget(page := self._page(stage))
            page.refresh(self.findings)
        elif not self.isHidden():
            self._stack.setCurrentWidget(self.view)
            self.example.show_view(self.view)
            self.example.show_frame(frame)
            self.view.in_scene = stage is not None
            self.view.show_frame(frame)

    def _page(self, stage: str) -> PredictionPage | FindingsPage:
        if stage not in self.pages:
            page = PredictionPage(self.walk) if stage == "prediction" else FindingsPage(self.walk)
            if isinstance(page, PredictionPage):
                page.revealed.connect(self.heading.on.act)
            else:
                page.tries.tried.connect(self.show_race)
            self.pages[stage] = page
            self._stack.addWidget(page)
        return self.pages[stage]

    def show_race(self) -> None:
        self.show_view("race")
