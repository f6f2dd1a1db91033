"""Choosing the task, with its explanation, examples, test sets and variants."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from explorer.analysis.measures import format_value
from explorer.analysis.task_report import data_notes
from explorer.plugins.own_spec import OwnSpec
from explorer.session import compound_edits, own_code
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from explorer.spec.fields import settings_of
from explorer.spec.problems import Problem
from explorer.spec.run import entrants
from explorer.spec.shortening import shortened
from explorer.spec.task import TASKS, FromFile, TaskSpec
from explorer.tasks.baselines import baselines
from explorer.tasks.data import held_out
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.registry import task_of
from widgets.charts.examples import Examples
from widgets.charts.picture_examples import PictureExamples
from widgets.kit.controls import Button, Dropdown, Label
from widgets.kit.layouts import STRETCH, clear_layout, column, row
from widgets.kit.plain_text import set_tooltip
from widgets.views.edit_button import EditButton
from widgets.views.panel.form import Form, ProblemLabel
from widgets.views.panel.overrides import OverrideCard

_MOST_NOTES = 3
_LONGEST_CELL = 90  # characters of the prompt and of the answer that are shown
_ABOUT_TOKENS = "tokens", "vocabulary"


def _first_pair(spec: TaskSpec) -> str:
    """A prompt and its answer as plain text; empty if the task has none."""
    if not isinstance(task := task_of(spec), Pairs):
        return ""
    pair = task.scored[0].pair
    return f"{shortened(pair.prompt, _LONGEST_CELL)}\n→ {shortened(pair.answer, _LONGEST_CELL)}"


class TaskSection(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.kind = Dropdown("Task")
        self.kind.setStatusTip("What the models must learn.")
        self.kind.chosen.connect(self._choose)
        self.about, self.preview = Label("", "small", wrap=True), Examples("small")
        self.understood, self.pair = Label("", "small", wrap=True), Label("", "", wrap=True)
        self.pictures = PictureExamples()
        self.notes = Label("", "warn", wrap=True)
        self.reread = Button(
            "How it is read…", self._reread, "link", tip="Columns, encoding, tokens"
        )
        self.edit_code = EditButton(session)
        self.form: Form | None = None
        self.cards: list[OverrideCard] = []
        self._form, self._cards = column(), column()
        problem = ProblemLabel(("task",))
        # What an edit changes lies below the controls, so that they hold still under the hand.
        self.setLayout(
            column(
                Label("TASK", "section"), self.kind, self.about, self._form, problem,
                self.understood, self.preview, self.pictures, self.pair, self.notes,
                row(self.reread, self.edit_code, STRETCH), self._cards,
                ProblemLabel(("tests",)),
                ProblemLabel(("variants",)), spacing=4,
            )
        )  # fmt: skip
        self._shown: TaskSpec | None = None

    def show_draft(self, draft: Experiment, running: Experiment) -> None:
        task = draft.task
        self._show_kinds(task)
        self.edit_code.show_spec(task if isinstance(task, OwnSpec) else None)
        if not self.form or type(task) is not type(self._shown):
            clear_layout(self._form)
            self.form = Form(self.session, ("task",), settings_of(type(task)))
            tests = partial(self.session.edit, compound_edits.add_test_set, ("tests",))
            variants = partial(self.session.edit, compound_edits.add_variant, ("variants",))
            adders = row(
                Button(
                    "+ Test set",
                    tests,
                    "link",
                    tip="Also test on examples that differ from training",
                ),
                Button("+ Variant", variants, "link", tip="Repeat the race with other settings"),
                STRETCH,
                spacing=0,
            )
            self.form.footer.insertLayout(0, adders)
            self._form.addWidget(self.form)
        self._shown = task
        # A published model brings its own tokens.
        is_cut = not all(entrant.task.published_model for entrant in entrants(running))
        has_answers = task.kind == running.task.kind and isinstance(task_of(running.task), Pairs)
        self.form.unused = _ABOUT_TOKENS if has_answers and not is_cut else ()
        self.form.show_spec(task)
        self.form.setVisible(not task.own_model)  # which has a section of its own
        if self.session.document.state.checked or task.kind != running.task.kind:
            self._describe(task, runs=task == running.task and not task.own_model, is_cut=is_cut)
            notes = data_notes(running) if task == running.task else []
            more = " …" if len(notes) > _MOST_NOTES else ""
            self.notes.show_text("\n".join(notes[:_MOST_NOTES]) + more)
            set_tooltip(self.notes, "\n".join(notes))
        self.reread.setVisible(isinstance(task, FromFile) and bool(task.contents))
        places = [
            (table, i) for table in ("tests", "variants") for i in range(len(getattr(draft, table)))
        ]
        if places != [card.where for card in self.cards]:
            clear_layout(self._cards)
            self.cards = [OverrideCard(self.session, where) for where in places]
            for card in self.cards:
                if card.where[1] == 0:
                    self._cards.addWidget(
                        Label("TEST SETS" if card.where[0] == "tests" else "VARIANTS", "section")
                    )
                self._cards.addWidget(card)
        for card in self.cards:
            card.show_draft(draft)

    def _show_kinds(self, task: TaskSpec) -> None:
        kinds = {**TASKS, task.kind: type(task)}
        self.kind.tips = {kind: spec.__doc__ or "" for kind, spec in kinds.items()}
        self.kind.tips |= {"": own_code.ABOUT_A_TASK}
        titles = {kind: spec.title for kind, spec in kinds.items()}
        self.kind.set(titles | {"": own_code.YOUR_OWN}, task.kind)

    def _describe(self, spec: TaskSpec, *, runs: bool, is_cut: bool) -> None:
        """`is_cut` is whether any model reads the task's own tokens."""
        assert self.form
        # A task that is typed or read from a file shows what was understood.
        is_free_text = (s.type is str and not s.choices for s in settings_of(type(spec)))
        has_free_text = any(is_free_text) and not spec.version
        explanation = task_of(spec).explanation if runs else ""
        if has_free_text:
            self.about.setText(type(spec).__doc__ or "")
            self.understood.show_text(explanation)
        else:
            self.about.setText(explanation or type(spec).__doc__ or "")
            self.understood.show_text("")
        self.pair.show_text(pair := _first_pair(spec) if runs else "")
        task = task_of(spec) if runs and is_cut and not pair else None
        self.pictures.setVisible(isinstance(task, PictureTask))
        self.preview.setVisible(task is not None and not isinstance(task, PictureTask))
        if isinstance(task, PictureTask):
            self.pictures.show_examples(task, held_out(spec))
        elif task:
            count = 3 if has_free_text and task.shape.length <= 20 and not task.shape.writes else 1
            batch = held_out(spec)[:count]
            self.preview.show_examples(task, [batch.row(i) for i in range(len(batch))])
        if task:
            found = baselines(spec)
            chance, best = (format_value(v, share=True) for v in (found.chance, found.best_guess))
            said = f"Chance is {chance}. Guessing {found.strategy} gets {best}."
            for preview in (self.preview, self.pictures):
                set_tooltip(preview, said)

    def point_at_mistake(self, problems: Sequence[Problem]) -> None:
        """Show the place of a mistake in a typed setting, without moving the cursor."""
        columns = {problem.where: problem.column for problem in problems}
        for row_ in self.form.rows.values() if self.form else ():
            if isinstance(field := row_.control, QLineEdit) and (place := columns.get(row_.where)):
                text, at = field.text(), place - 1
                marked = f"{text[max(0, at - 14) : at]}▸{text[at : at + 14]}"
                row_.problem.show_text(f"{marked}\n{row_.problem.text()}")

    def _reread(self) -> None:
        if isinstance(task := self.session.document.state.draft.task, FromFile):
            self.session.importer.reopen(task)

    def _choose(self, kind: str) -> None:
        self._show_kinds(self.session.document.state.draft.task)  # until the edit is made
        if kind:
            own_code.choose_task(self.session, kind)
        else:
            own_code.write_task(self.session)
