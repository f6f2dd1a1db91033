"""What a gradient is, on one example; and its size by layer and by distance."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QStackedWidget, QWidget

from explorer.as_python.on_show import OnShow
from explorer.figures.group import learns_from_reward
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.session import Session
from explorer.spec.scene import Scene
from explorer.spec.views import STEP_STAGES, VIEWS
from widgets.kit.controls import Label, Tabs
from widgets.kit.layouts import STRETCH, column, row
from widgets.views.gradients.norms import NormsPage
from widgets.views.gradients.step import StepPage
from widgets.views.view import ModelTabs, View, step_remark


class GradientsView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tabs = Tabs(VIEWS["gradients"].pages)
        self.tabs.chosen.connect(self.refresh)
        self.tools.setLayout(row(self.tabs))
        self.models, self.step_remark = ModelTabs(session), Label("", "warn")
        self.step, self.norms = StepPage(session), NormsPage(session)
        self.step.changed.connect(self.refresh)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.step)
        self._stack.addWidget(self.norms)
        top = row(self.models, self.step_remark, STRETCH)
        self.setLayout(column(top, (self._stack, 1), spacing=5))

    @property
    def page(self) -> StepPage | NormsPage:
        return self.step if self.tabs.value == "step" else self.norms

    def enter(self, scene: Scene) -> None:
        """A scene that names this view and no page means the norms. A link may name a stage."""
        if scene.page in STEP_STAGES:
            scene = scene.but(page="step", stage=scene.page)
        self.tabs.mark(scene.page or ("norms" if scene.view == "gradients" else "step"))
        self.step.open_at(scene.stage, scene.tensor)

    def capture(self) -> dict[str, Any]:
        if self.page is self.norms:
            return {"page": "norms"}
        tensor = self.step.tensor if self.step.tensor in self.step.tensors.options else ""
        return {"page": "step", "stage": self.step.stages.value, "tensor": tensor}

    def on_show(self, frame: Frame, card: QWidget | None) -> OnShow:
        if self.page is self.norms:
            return OnShow("gradients", "norms")
        question = self.step.question(frame)
        result = frame.answer(frame.selected, question) if frame.selected and question else None
        on_show = OnShow("gradients", "step", stage=self.step.stages.value)
        if result and (self.step.tensor or self.step.weight):  # a model may lack what was chosen
            return replace(on_show, tensor=result.tensor.name, weight=result.tensor.chosen)
        return on_show

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        return self.page.probe_requests(frame)

    def show_frame(self, frame: Frame) -> None:
        is_rewarded = bool(frame.selected and learns_from_reward(frame.selected))
        has_pictures = frame.task.shape.grid is not None
        self.uses_example = has_pictures or (self.page is self.step and not is_rewarded)
        self.models.show_frame(frame)
        runs = frame.selected if self.page is self.step else None
        self.step_remark.show_text(step_remark(frame, runs) if runs else "")
        self._stack.setCurrentWidget(self.page)
        self.page.show_frame(frame)
