"""The inside of one model, on several pages."""

from typing import Any

from PySide6.QtWidgets import QStackedWidget

from explorer.session.frame import Frame, Wishes
from explorer.session.lane import Lane
from explorer.session.session import Session
from explorer.spec.lesson import Scene
from explorer.spec.model import part_label
from widgets.charts.heat_map import HeatMap
from widgets.controls import STRETCH, Box, Choice, Label, Tabs, column, row
from widgets.inside.heads import HeadsPage
from widgets.inside.maths import MathsPage
from widgets.inside.messages import MessagesPage
from widgets.inside.mixing import MixingPage, chosen_layer
from widgets.inside.page import Page
from widgets.inside.positions import PositionsPage
from widgets.race import pictures
from widgets.view import NO_MODELS, ModelTabs, View, stopped_note

PAGES: dict[str, tuple[str, type[Page]]] = {
    "heads": ("Heads", HeadsPage),
    "messages": ("Messages", MessagesPage),
    "maths": ("Maths", MathsPage),
    "mixing": ("Mixing", MixingPage),
    "positions": ("Positions", PositionsPage),
}


class InsideView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tabs = Tabs({name: title for name, (title, _) in PAGES.items()})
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

    def page(self, lane: Lane) -> Page:
        """A model without attention has no heads to show, so its mixing stands in for them."""
        name = self.tabs.value
        if PAGES[name][1].needs_attention and not lane.model.attention_layers:
            name = "mixing"
        if name not in self.pages:
            self.pages[name] = PAGES[name][1](self.session)
            self._stack.addWidget(self.pages[name])
        return self.pages[name]

    def wishes(self, frame: Frame) -> Wishes:
        wishes = Wishes()
        if lane := frame.lane:
            for question, passes in self.page(lane).questions(frame, lane):
                wishes.add(frame, lane, question, passes)
        return wishes

    def show_frame(self, frame: Frame) -> None:
        self.models.show_frame(frame)
        if not (lane := frame.lane):
            self.part.hide()
            self.note.say("")
            self.message.show_message(NO_MODELS)
            self._stack.setCurrentIndex(0)
            return
        page, model = self.page(lane), lane.model
        stands_in = not isinstance(page, PAGES[self.tabs.value][1])
        instead = f"{model.name} has no attention, so this is how it mixes positions instead."
        self.note.say(stopped_note(lane) or instead * stands_in)
        heads = {head: pictures.head_label(model, head) for head in pictures.heads_of(model)}
        options: dict[Any, str] = dict(heads)
        chosen = pictures.chosen_head(frame, model)
        if page.chooses == "layer":
            options = {}
            for name, layer in model.named_layers.items():
                own = {h: f"{part_label(name)}: head {h[1] + 1}" for h in heads if h[0] == name}
                options |= own or {(name, 0): f"{part_label(name)}: {layer.title}"}
            name = chosen_layer(frame, model)
            chosen = (
                (name, frame.selection.head)
                if (name, frame.selection.head) in options
                else (name, 0)
            )
        self.part.setVisible(bool(page.chooses and options))
        self.part.set(options, chosen)
        self._stack.setCurrentWidget(page)
        page.show_lane(frame, lane)

    def _choose_part(self, part: Any) -> None:
        self.session.select(layer=part[0], head=part[1])
