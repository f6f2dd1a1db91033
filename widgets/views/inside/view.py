"""The inside of one model, on several pages."""

from typing import Any

from PySide6.QtWidgets import QStackedWidget, QWidget

from explorer.as_python.on_show import OnShow
from explorer.figures import maps
from explorer.figures.plots import NO_MODELS
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.scene import Scene
from explorer.spec.views import VIEWS
from widgets.charts.heat_map import HeatMap
from widgets.kit.controls import Dropdown, Label, Tabs
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.views.inside.answer import AnswerPage
from widgets.views.inside.embeddings import EmbeddingsPage
from widgets.views.inside.heads import HeadsPage
from widgets.views.inside.lens import LensPage
from widgets.views.inside.maths import MathsPage
from widgets.views.inside.page import Page
from widgets.views.inside.patching import PatchingPage
from widgets.views.inside.picture_embeddings import PictureEmbeddingsPage
from widgets.views.inside.picture_heads import PictureHeadsPage
from widgets.views.inside.picture_lens import PictureLensPage
from widgets.views.inside.picture_maths import PictureMathsPage
from widgets.views.inside.picture_patching import PicturePatchingPage
from widgets.views.view import (
    FirstTokenSwitch,
    ModelTabs,
    View,
    by_block,
    step_remark,
    stopped_note,
)

PAGES: dict[str, type[Page]] = {
    page.names[0]: page for page in (HeadsPage, MathsPage, LensPage, PatchingPage, EmbeddingsPage)
}
PICTURE_PAGES: dict[str, type[Page]] = {
    page.names[0]: page
    for page in (
        PictureHeadsPage,
        PictureMathsPage,
        PictureLensPage,
        PicturePatchingPage,
        PictureEmbeddingsPage,
    )
}
# A published vision transformer has no race, whose cards would show its answer.
VIT_PAGES: dict[str, type[Page]] = {"answer": AnswerPage, **PICTURE_PAGES}


class InsideView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tabs = Tabs({name: VIEWS["inside"].pages[name] for name in PAGES})
        self.tabs.chosen.connect(self.refresh)
        self.tools.setLayout(row(self.tabs))
        self.models, self.part = ModelTabs(session), Dropdown("Layer and head")
        self.part.chosen.connect(self._choose_part)
        self.note, self.message = Label("", "warn", wrap=True), HeatMap("Message")
        self.pages: dict[str, Page] = {}
        self._kinds = PAGES
        self._made: dict[type[Page], Page] = {}
        self._stack = QStackedWidget()
        self._stack.addWidget(Box(row(self.message), "card"))
        self.step_remark = Label("", "warn")  # beside the models, so that the page holds still
        self.first = FirstTokenSwitch(session)
        self.first.setProperty("control", True)
        top = row(self.models, self.step_remark, STRETCH, self.first, self.part)
        self.setLayout(column(top, self.note, (self._stack, 1), spacing=5))

    def enter(self, scene: Scene) -> None:
        kinds = self._offer_pages()
        name = next((x for x in kinds if scene.page in kinds[x].names), next(iter(kinds)))
        self.tabs.mark(name)
        self._page(name).open_at(scene.page or name, scene.stage)

    def capture(self) -> dict[str, Any]:
        self._offer_pages()
        return self._page(self.tabs.value).capture()

    def on_show(self, frame: Frame, card: QWidget | None) -> OnShow:
        return self.page(frame.selected).on_show(card) if frame.selected else OnShow("inside")

    def page(self, runs: ModelRuns) -> Page:
        """A model without attention has no heads to show, so its weights stand in for them."""
        self._offer_pages()
        stands_in = self.tabs.value == "heads" and not runs.model.attention_layers
        return self._page("maths" if stands_in else self.tabs.value)

    def _offer_pages(self) -> dict[str, type[Page]]:
        """Pictures have pages of their own, which take the place of those for sequences."""
        task, kinds = self.session.task, PAGES
        if task.shape.grid:
            kinds = VIT_PAGES if task.spec.own_model else PICTURE_PAGES
        if kinds.keys() != self._kinds.keys():
            self.tabs.set({name: VIEWS["inside"].pages[name] for name in kinds}, next(iter(kinds)))
        self._kinds = kinds
        return kinds

    def _page(self, name: str) -> Page:
        kind = self._kinds[name]
        if kind not in self._made:
            self._made[kind] = kind(self.session)
            self._made[kind].changed.connect(self.refresh)
            self._stack.addWidget(self._made[kind])
        self.pages[name] = self._made[kind]
        return self.pages[name]

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        requests = ProbeRequests()
        if runs := frame.selected:
            for question, passes in self.page(runs).questions(frame, runs):
                requests.add(frame, runs, question, passes)
        return requests

    def show_frame(self, frame: Frame) -> None:
        self.models.show_frame(frame)
        self.step_remark.show_text(step_remark(frame, frame.selected) if frame.selected else "")
        if not (runs := frame.selected):
            self.part.hide()
            self.first.hide()
            self.note.show_text("")
            self.message.show_message(NO_MODELS)
            self._stack.setCurrentIndex(0)
            return
        page, model = self.page(runs), runs.model
        self.has_canvas = isinstance(page, AnswerPage)
        stands_in = self.tabs.value not in page.names
        softmax = "softmax " if any(layer.attends for layer in model.layers) else ""
        instead = (
            f"{model.name} has no {softmax}attention, so this is how it mixes positions instead."
        )
        self.note.show_text(stopped_note(runs) or (instead if stands_in else ""))
        heads = {head: maps.head_label(model, head) for head in model.heads}
        options: dict[Any, str] = dict(heads)
        chosen = frame.selection.head_of(model)
        if page.chooses == "layer":
            options, every = {}, model.every_head
            for name in model.named_layers:
                own = {h: maps.part_label(model, h) for h in every if h[0] == name}
                options |= own or {(name, 0): model.label(name)}
            chosen = frame.selection.part_of(model)
        self.part.setVisible(bool(page.chooses and options))
        self.part.set(options, chosen)
        self.part.groups = by_block(model, options)
        if isinstance(page, HeadsPage):
            self.first.show_frame(frame)
        else:
            self.first.hide()
        self._stack.setCurrentWidget(page)
        page.show_runs(frame, runs)

    def _choose_part(self, part: Any) -> None:
        self.session.select(layer=part[0], head=part[1])
