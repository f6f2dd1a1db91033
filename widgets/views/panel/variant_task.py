"""A variant's kind of task, and that task's own settings if the main race has another kind."""

from contextlib import suppress

from PySide6.QtWidgets import QWidget

from explorer.analysis.other_races import has_other_kind, other_shape
from explorer.session import own_code
from explorer.session.session import Session
from explorer.session.variant_edits import kind_of
from explorer.spec.experiment import Experiment, Variant, task_with
from explorer.spec.fields import settings_of
from explorer.spec.problems import BadInputError
from explorer.spec.task import TASKS, TaskSpec
from explorer.tasks.data import held_out
from explorer.tasks.kinds.pretrained import PretrainedSpec
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.registry import task_of
from widgets.charts.examples import Examples
from widgets.kit.controls import Dropdown, Label
from widgets.kit.layouts import clear_layout, column, row
from widgets.views.panel.form import Form


class VariantTask(QWidget):
    def __init__(self, session: Session, index: int) -> None:
        super().__init__()
        self.session, self.index = session, index
        self.kind = Dropdown("Task of this variant", "choice", most_characters=24)
        self.kind.setStatusTip("Choose another task, and compare the two under Race → All races.")
        self.kind.chosen.connect(self._choose)
        self.about, self.racing = Label("", "small", wrap=True), Label("", "small", wrap=True)
        self.preview = Examples("small")
        self.form: Form | None = None
        self._form = column()
        self._shown: type[TaskSpec] | None = None
        choice = row((Label("Task", "muted"), 1), self.kind)
        self.setLayout(column(choice, self.about, self._form, self.preview, self.racing, spacing=2))

    def show_draft(self, draft: Experiment) -> None:
        variant, kind = draft.variants[self.index], kind_of(draft, self.index)
        self._show_kinds(draft)
        spec = TASKS.get(kind) if has_other_kind(draft, variant) else None
        if spec is not self._shown:
            self._shown, self.form = spec, None
            clear_layout(self._form)
            if spec:
                self.form = Form(self.session, ("variants", self.index, "task"), settings_of(spec))
                self._form.addWidget(self.form)
        if self.form:
            with suppress(BadInputError):  # the card shows why
                self.form.show_spec(task_with(draft.task, variant.task))
        self.about.show_text((spec.__doc__ or "") if spec else "")
        self.racing.show_text(_who_races(draft, variant) if spec else "")
        self._show_example(variant if spec else None)

    def _show_example(self, variant: Variant | None) -> None:
        """Once it runs. Pictures and prompts need more room than a card has."""
        running = self.session.document.state.experiment
        task = None
        if variant and variant in running.variants and other_shape(running, variant):
            task = task_of(task_with(running.task, variant.task))
        fits = task is not None and not (task.shape.grid or isinstance(task, Pairs))
        self.preview.setVisible(fits)
        if task and fits:
            self.preview.show_examples(task, [held_out(task.spec).row(0)])

    def _show_kinds(self, draft: Experiment) -> None:
        """Looking at a published model is no race, so only a file can ask for that."""
        kind = kind_of(draft, self.index)
        kinds = {**TASKS, draft.task.kind: type(draft.task)}
        offered = {
            x: spec
            for x, spec in kinds.items()
            if spec is not PretrainedSpec or x in (kind, draft.task.kind)
        }
        self.kind.tips = {name: spec.__doc__ or "" for name, spec in offered.items()}
        self.kind.set({name: spec.title for name, spec in offered.items()}, kind)

    def _choose(self, kind: str) -> None:
        self._show_kinds(self.session.document.state.draft)  # until the edit is made
        own_code.choose_task(self.session, kind, self.index)


def _who_races(draft: Experiment, variant: Variant) -> str:
    """Empty if that is every model."""
    absent = [model.name for model in draft.models if not model.runs_in(variant.name)]
    own = [model.name for model in draft.models if model.races == (variant.name,)]
    sentences = []
    if own:
        sentences.append(f"Only in this race: {'; '.join(own)}.")
    if absent:
        why = "A model stays out if it cannot do the task as it is, or would peek."
        sentences.append(f"Not in this race: {'; '.join(absent)}. {why}")
    return "\n".join(sentences)
