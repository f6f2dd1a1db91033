"""The inside of one model, on several pages."""

from typing import Any

from PySide6.QtWidgets import QStackedWidget

from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.lesson import Scene
from explorer.spec.model import part_label
from explorer.spec.views import VIEWS
from widgets.charts.heat_map import HeatMap
from widgets.figures import maps
from widgets.figures.plots import NO_MODELS
from widgets.kit.controls import STRETCH, Box, Choice, Label, Tabs, column, row
from widgets.views.inside.heads import HeadsPage
from widgets.views.inside.maths import MathsPage
from widgets.views.inside.messages import MessagesPage
from widgets.views.inside.mixing import MixingPage
from widgets.views.inside.page import Page
from widgets.views.inside.positions import PositionsPage
from widgets.views.view import ModelTabs, View, stopped_note

PAGES: dict[str, type[Page]] = {
    "heads": HeadsPage,
    "messages": MessagesPage,
    "maths": MathsPage,
    "mixing": MixingPage,
    "positions": PositionsPage,
}


class InsideView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tabs = Tabs(VIEWS["inside"].pages)
        self.tabs.chosen.connect(self.refresh)
        self.tools.setLayout(row(self.tabs))
        self.models, self.part = ModelTabs(session), Choice("Layer and head")
        self.part.chosen.connect(self._choose_part)
        self.note, self.message = Label("", "warn", wrap=True), HeatMap("Message")
        self.pages: dict[str, Page] = {}
        self._stack = QStackedWidget()
        self._stack.addWidget(Box(row(self.message), "card"))
        self.setLayout(
            column(row(self.models, STRETCH, self.part), self.note, (self._stack, 1), spacing=5)
        )

    def enter(self, scene: Scene) -> None:
        self.tabs.mark(scene.page if scene.page in PAGES else "heads")

    def capture(self) -> dict[str, Any]:
        return {"page": self.tabs.value}

    def page(self, runs: ModelRuns) -> Page:
        """A model without attention has no heads to show, so its mixing stands in for them."""
        name = self.tabs.value
        if PAGES[name].needs_attention and not runs.model.attention_layers:
            name = "mixing"
        if name not in self.pages:
            self.pages[name] = PAGES[name](self.session)
            self._stack.addWidget(self.pages[name])
        return self.pages[name]

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        requests = ProbeRequests()
        if runs := frame.selected:
            for question, passes in self.page(runs).questions(frame, runs):
                requests.add(frame, runs, question, passes)
        return requests

    def show_frame(self, frame: Frame) -> None:
        self.models.show_frame(frame)
        if not (runs := frame.selected):
            self.part.hide()
            self.note.say("")
            self.message.show_message(NO_MODELS)
            self._stack.setCurrentIndex(0)
            return
        page, model = self.page(runs), runs.model
        stands_in = not isinstance(page, PAGES[self.tabs.value])
        instead = f"{model.name} has no attention, so this is how it mixes positions instead."
        self.note.say(stopped_note(runs) or instead * stands_in)
        heads = {head: maps.head_label(model, head) for head in model.heads}
        options: dict[Any, str] = dict(heads)
        chosen = frame.selection.head_of(model)
        if page.chooses == "layer":
            options = {}
            for name, layer in model.named_layers.items():
                own = {h: f"{part_label(name)}: head {h[1] + 1}" for h in heads if h[0] == name}
                options |= own or {(name, 0): f"{part_label(name)}: {layer.title}"}
            chosen = frame.selection.part_of(model)
        self.part.setVisible(bool(page.chooses and options))
        self.part.set(options, chosen)
        self._stack.setCurrentWidget(page)
        page.show_runs(frame, runs)

    def _choose_part(self, part: Any) -> None:
        self.session.select(layer=part[0], head=part[1])
