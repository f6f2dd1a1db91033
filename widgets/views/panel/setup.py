"""The set-up of an experiment: task, models and training."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QStatusTipEvent
from PySide6.QtWidgets import QApplication, QWidget

from explorer.lessons.homework import fixed_settings
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from explorer.spec.fields import settings_of
from explorer.spec.lesson import Lesson
from explorer.spec.model import in_decoder, layer_where
from explorer.spec.rewards import REWARDS
from explorer.spec.task import TASKS, TaskSpec
from explorer.spec.training import Training
from explorer.spec.weight_edits import is_puzzle
from explorer.tasks.kinds.pretrained import PretrainedSpec
from widgets.kit.controls import Label
from widgets.kit.guard import guarded
from widgets.kit.layouts import STRETCH, Box, VerticalScrollArea, column
from widgets.views.panel.form import Form, ProblemLabel, show_problems
from widgets.views.panel.model_section import ModelSection
from widgets.views.panel.objective_rows import setting_row
from widgets.views.panel.pretrained_section import PretrainedSection
from widgets.views.panel.task_section import TaskSection

_HINT = "Point at a setting to read what it does. Edits take effect at once."
_PUZZLE = (
    "This is a puzzle. The network is fixed, and you set its weights by hand, under Inside → "
    "Maths → Weights. Undo takes a change back. To hand in your solution, use the Lesson page."
)


def _restrictions(draft: Experiment) -> str:
    lesson = draft.lesson or Lesson()
    fixed = sorted({*lesson.hide, *(("task", "seeds") if lesson.challenge else ())}, reverse=True)
    if any(is_puzzle(draft, model) for model in draft.models):
        return _PUZZLE
    named = " and ".join(filter(None, [", ".join(fixed[:-1]), *fixed[-1:]]))
    sentences = [f"This lesson has fixed its {named}."] if fixed else []
    if lesson.challenge:
        sentences.append("It is homework: the goal and your answer are on the Lesson page.")
        if draft.models[1:] and not any(figure.model for figure in lesson.figures.values()):
            sentences.append("Only the first model counts.")
    return " ".join(sentences)


class SetupPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.task, self.models = TaskSection(session), ModelSection(session)
        self.training = Form(session, ("training",), settings_of(Training), setting_row)
        training = column(
            Label("TRAINING", "section"), self.training, ProblemLabel(("training",)), spacing=4
        )
        self.sections = {"task": self.task, "models": self.models, "training": Box(training)}
        self.locked = Label("", "small", wrap=True)
        self.pretrained: PretrainedSection | None = None
        self._place = column()  # for that
        sections = *self.sections.values(), self._place
        body = column(ProblemLabel(()), self.locked, *sections, STRETCH, spacing=10)
        body.setContentsMargins(12, 4, 8, 8)
        self.scroller = VerticalScrollArea(body)
        self.hint = Label(_HINT, "small", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.hint.setContentsMargins(12, 4, 8, 2)
        self.hint.setFixedHeight(52)
        self.setLayout(column((self.scroller, 1), Box(column(self.hint), "foot"), spacing=0))
        self._shown: object = None
        self._opened: str | None = None
        self._identity = ""  # of the experiment that it is scrolled for
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._explain_focus)

    def refresh(self) -> None:
        document = self.session.document
        state = document.state
        self.models.follow_selection()
        shown = state, document.refusal, self.models.open_colour, TASKS.own, REWARDS.own
        if shown == self._shown:
            return
        self._shown = shown
        if self._identity != state.identity:
            self._identity = state.identity
            self.scroller.verticalScrollBar().setValue(0)
        if self._opened != self.models.open_colour:
            self._opened = self.models.open_colour
            QTimer.singleShot(30, self, self._reveal)
        draft = state.draft
        self.task.show_draft(draft, state.experiment)
        self.models.show_draft(draft)
        self.training.fixed = fixed_settings(draft)
        self.training.show_spec(draft.training)
        lesson = draft.lesson
        hidden = set(lesson.hide) if lesson else set()
        self._show_pretrained(draft.task, hidden="task" in hidden)
        hidden |= {"models", "training"} if not self.session.trains else set()
        for name, section in self.sections.items():
            section.setVisible(name not in hidden)
        self.task.setEnabled(not (lesson and lesson.challenge))
        self.locked.show_text(_restrictions(draft))
        show_problems(self, [each for each in document.problems if each.where[:1] != ("lesson",)])
        self.task.point_at_mistake(document.problems)

    def _show_pretrained(self, task: TaskSpec, *, hidden: bool) -> None:
        if isinstance(task, PretrainedSpec):
            if not self.pretrained:
                self.pretrained = PretrainedSection(self.session)
                self._place.addWidget(self.pretrained)
            self.pretrained.show_spec(task)
        if self.pretrained:
            self.pretrained.setVisible(isinstance(task, PretrainedSpec) and not hidden)

    def show_layer(self, model: int, name: str) -> None:
        """Open a model, and give one of its layers' cards the focus."""
        colour = self.session.document.state.draft.models[model].colour
        self._opened = self.models.open_colour = colour
        self.refresh()
        if editor := self.models.rows[model].editor:
            cards = (editor.decoder if in_decoder(name) else editor.layers).cards
            for card in cards[layer_where(name)[1] :][:1]:
                (card.grip if card.grip.isVisibleTo(card) else card.lock).setFocus()
                QTimer.singleShot(
                    30, card, partial(self.scroller.ensureWidgetVisible, card, 0, 120)
                )

    def _reveal(self) -> None:
        """Scroll just far enough to show the open model, but never past its name."""
        for row in (row for row in self.models.rows if row.editor):
            bar, top = self.scroller.verticalScrollBar(), self.models.y() + row.y()
            bottom = top + row.height() - self.scroller.height()
            bar.setValue(min(top, max(bar.value(), bottom)))

    @guarded
    def event(self, event: QEvent) -> bool:
        if isinstance(event, QStatusTipEvent):
            self.hint.setText(event.tip() or _HINT)
            return True
        return super().event(event)

    def _explain_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        while new and self.isAncestorOf(new) and not new.statusTip():
            new = new.parentWidget()
        if new and self.isAncestorOf(new):
            self.hint.setText(new.statusTip())
