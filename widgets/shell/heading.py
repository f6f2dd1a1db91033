"""Above the view: the title, the choice of view, and the scene's words and claims."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from explorer.lessons.claims import Findings
from explorer.session.walk import Walk
from widgets import theme
from widgets.controls import Button, Elided, Label, Tabs, column, row, set_role
from widgets.lessons.claims import ClaimList
from widgets.lessons.present import stage_title


class Heading(QWidget):
    moved = Signal(int)  # through the lesson: -1 or 1

    def __init__(self, walk: Walk, views: Mapping[str, str]) -> None:
        super().__init__()
        self.walk = walk
        self.title, self.views = Elided("", "title"), Tabs(views)
        self.text, self.claims = Label("", "muted", wrap=True), ClaimList("line")
        self.problem = Label("", "bad", wrap=True)
        self.start = Button("Start the lesson  ›", self._forward, "link", tip="Page Down")
        self.back = Button("", self._backward, icon="chevron-left", tip="Previous scene (Page Up)")
        self.on = Button("", self._forward, icon="chevron-right", tip="Next scene (Page Down)")
        self.leave = Button(
            "", walk.leave, icon="close", tip="Leave the scenes, and explore freely"
        )
        self.count = Label("", "muted")
        self._walking = [self.back, self.count, self.on]
        for control in (self.views, self.start, self.leave, *self._walking):
            control.setProperty("control", True)
        self.step = Label("", "muted")  # only in exports, which have no toolbar to say it
        self.step.setProperty("exported", True)
        self.step.hide()
        top = row((self.title, 1), self.step, *self._walking, self.leave, self.views, spacing=2)
        self.setLayout(
            column(top, row((self.text, 1), self.start), self.claims, self.problem, spacing=3)
        )

    def _forward(self) -> None:
        self.moved.emit(1)

    def _backward(self) -> None:
        self.moved.emit(-1)

    def refresh(self, findings: Findings, *, panel_hidden: bool) -> None:
        walk, session = self.walk, self.walk.session
        state, lesson, stage, scene = session.document.state, walk.lesson, walk.stage, walk.scene
        experiment, presenting = state.experiment, theme.now().presenting
        as_written = experiment.task == state.original.task or not state.original.description
        about = (
            experiment.description
            if as_written and experiment.description
            else session.task.explanation
        )
        title = experiment.title if stage in (None, "prediction") else stage_title(stage)
        self.title.setText(findings.fill(title))
        self.text.say(
            findings.fill(
                scene.text if scene else experiment.title if stage == "findings" else about
            )
        )
        set_role(self.text, "lead" if scene else "muted")
        self.start.setVisible(stage is None and bool(walk.stages))
        for widget in self._walking:
            widget.setVisible(stage is not None)
        self.leave.setVisible(stage is not None and not presenting)
        self.views.setVisible(not isinstance(stage, str) and not (presenting and stage))
        if frame := session.frame:
            lane = frame.lane
            ended = (
                f"; {lane.model.name} ended at {lane.target:,}"
                if lane and lane.target < frame.step
                else ""
            )
            self.step.setText(f"step {frame.step:,} of {frame.total:,}{ended}")
        self.count.setText(f"{(walk.index or 0) + 1}/{len(walk.stages)}")
        indices = range(len(lesson.claims)) if lesson.challenge else scene.claims if scene else ()
        self.claims.show_verdicts(findings, indices, changed=walk.changed, secret=walk.has_secret)
        names = [model.name for model in state.draft.models]
        faults = session.document.problems if panel_hidden else ()
        self.problem.say(faults[0].describe(names).partition(" (at ")[0] if faults else "")
