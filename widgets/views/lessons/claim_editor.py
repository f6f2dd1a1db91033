"""Writing a lesson's claims: their words, their bounds, and the step at which they are read."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from explorer.lessons.claims import Verdict, unit_of_claim
from explorer.lessons.formulas import FORMULAS
from explorer.screens.screen import STATUS
from explorer.session import authoring
from explorer.session.authoring import CLAIMABLE
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Figure, Lesson
from explorer.spec.problems import BadInputError, Where
from widgets.kit import theme
from widgets.kit.controls import Button, Dropdown, Label
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.views.lessons.text_field import TextField
from widgets.views.panel.form import ProblemLabel

_BOUNDS = {"at_least": "at least", "at_most": "at most"}
_NEW: Where = ("lesson", "claims")


class _Number(QWidget):
    """A field with its label. What is typed is handed over when the typing ends."""

    def __init__(self, label: QWidget, name: str, typed: Callable[[str], object]) -> None:
        super().__init__()
        self.field, self._typed = QLineEdit(), typed
        self.field.setAccessibleName(name)
        self.field.setFixedWidth(theme.px(84))
        self.field.editingFinished.connect(self._finish)
        self.setLayout(row(label, STRETCH, self.field))

    def show_text(self, text: str | None) -> None:
        """None hides it."""
        self.setVisible(text is not None)
        if not self.field.isModified() and text != self.field.text():
            self.field.setText(text)

    def _finish(self) -> None:
        if self.field.isModified():
            self.field.setModified(False)
            self._typed(self.field.text())


class VerdictLine(QWidget):
    """Whether a claim holds, with what was measured."""

    def __init__(self, train: Callable[[], None]) -> None:
        super().__init__()
        self.status, self.measured = Label(), Label("", "small", wrap=True)
        self.status.setProperty("thin", True)
        self._train = Button("Train to see", train, "link", tip="Train to the end, at full speed")
        self.setLayout(column(row(self.status, self._train, STRETCH), self.measured, spacing=2))

    def show_verdict(self, verdict: Verdict | None) -> None:
        self.setVisible(verdict is not None)
        if verdict:
            self.status.show_text(*STATUS[verdict.status])
            self.measured.show_text(verdict.measured and f"Measured: {verdict.measured}")
            self._train.setVisible(verdict.status == "pending")


class ClaimCard(Box):
    def __init__(self, session: Session, index: int, train: Callable[[], None]) -> None:
        super().__init__(role="inset")
        self.session, self.index, self.where = session, index, ("lesson", "claims", index)
        turn = partial(self._edit, partial(authoring.flip_bound, index=index))
        self.bounds = {
            bound: _Number(
                Button(words, turn, "link", tip="Turn the bound round"),
                f"Claim {index + 1}: {words}",
                partial(self._set_bound, bound),
            )
            for bound, words in _BOUNDS.items()
        }
        self._when = Label("", "small")
        self._when.setIndent(theme.px(5))  # in line with the buttons above
        self.step = _Number(self._when, f"Claim {index + 1}: step", self._set_step)
        self.step.field.setPlaceholderText("the last")
        remove = partial(self._edit, partial(authoring.remove_claim, index=index))
        words = row(
            TextField(session, (*self.where, "text"), "Claim", 2),
            Button("", remove, icon="close", tip="Remove this claim"),
            spacing=0,
        )
        self.verdict = VerdictLine(train)
        self.setLayout(
            column(
                words,
                *self.bounds.values(),
                self.step,
                self.verdict,
                ProblemLabel(self.where),
                spacing=3,
                margin=5,
            )
        )
        self._figure = ""

    def show_lesson(self, lesson: Lesson) -> None:
        claim = lesson.claims[self.index]
        unit, figure = unit_of_claim(lesson, claim), lesson.figures.get(claim.figure)
        for bound, number in self.bounds.items():
            value = getattr(claim, bound)
            number.show_text(None if value is None else authoring.bound_text(value, unit))
        self._figure = claim.figure
        self._when.setText("by step" if lesson.challenge else "at step")
        if not figure or figure.measure in FORMULAS:
            self.step.show_text(None)
        else:
            self.step.show_text("" if figure.step is None else f"{figure.step:,}")

    def _edit(self, change: Callable[[Experiment], Experiment]) -> None:
        self.session.edit(change, self.where)

    def _set_bound(self, bound: str, typed: str) -> None:
        self._edit(partial(authoring.set_bound, index=self.index, bound=bound, typed=typed))

    def _set_step(self, typed: str) -> None:
        self._edit(partial(authoring.set_step, figure=self._figure, typed=typed))


class NewClaim(Box):
    changed = Signal()

    def __init__(self, session: Session, train: Callable[[], None]) -> None:
        super().__init__(role="inset")
        self.session = session
        self.model, self.measure, self.bound = (
            Dropdown("Model"),
            Dropdown("Measure"),
            Dropdown("Bound"),
        )
        self.value = QLineEdit()
        self.value.setAccessibleName("The new claim's bound")
        self.measure.set({name: each.title for name, each in CLAIMABLE.items()}, "accuracy")
        self.measure.chosen.connect(self._suggest)
        self._suggest()
        add = Button("+ Add this claim", self._add)
        self.verdict = VerdictLine(train)
        parts = self.model, self.measure, row(self.bound, self.value), self.verdict, add
        self.setLayout(column(*parts, ProblemLabel(_NEW), spacing=4, margin=6))
        for signal in (self.model.chosen, self.measure.chosen, self.bound.chosen):
            signal.connect(self.changed)
        self.value.textEdited.connect(self.changed)
        self._made_from: object = None
        self._proposed: Experiment | None = None

    def show_models(self, names: list[str]) -> None:
        chosen = self.model.value if self.model.value in names else names[0]
        self.model.set({name: name for name in names}, chosen)

    def _suggest(self) -> None:
        usual = CLAIMABLE[self.measure.value]
        self.bound.set(_BOUNDS, usual.bound)
        self.value.setText(usual.example)

    def proposed(self) -> Experiment | None:
        """The experiment with this claim added; None while it cannot be."""
        running, fields = self.session.experiment, self._fields()
        if self._made_from != (running, fields):
            self._made_from, self._proposed = (running, fields), None
            with suppress(BadInputError):
                self._proposed = authoring.add_claim(running, *fields)
        return None if self.isHidden() else self._proposed

    def _fields(self) -> tuple[Figure, str, str]:
        model, variant = self.model.value or "", self.session.selection.variant
        figure = Figure(model=model, measure=self.measure.value, variant=variant)
        return figure, self.bound.value, self.value.text()

    def _add(self) -> None:
        fields = self._fields()
        self.session.edit(lambda experiment: authoring.add_claim(experiment, *fields), _NEW)
