"""Writing a lesson's claims: their words, their bounds, and the step at which they are read."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from explorer.lessons.claims import unit_of_claim
from explorer.lessons.figures import FORMULAS
from explorer.session import authoring
from explorer.session.authoring import CLAIMABLE
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Figure, Lesson
from explorer.spec.problems import Where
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


class ClaimCard(Box):
    def __init__(self, session: Session, index: int) -> None:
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
        self.setLayout(
            column(
                words,
                *self.bounds.values(),
                self.step,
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
    def __init__(self, session: Session) -> None:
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
        parts = self.model, self.measure, row(self.bound, self.value), add, ProblemLabel(_NEW)
        self.setLayout(column(*parts, spacing=4, margin=6))

    def show_models(self, names: list[str]) -> None:
        chosen = self.model.value if self.model.value in names else names[0]
        self.model.set({name: name for name in names}, chosen)

    def _suggest(self) -> None:
        usual = CLAIMABLE[self.measure.value]
        self.bound.set(_BOUNDS, usual.bound)
        self.value.setText(usual.example)

    def _add(self) -> None:
        variant = self.session.selection.variant
        figure = Figure(model=self.model.value, measure=self.measure.value, variant=variant)
        typed = self.value.text()
        self.session.edit(
            partial(authoring.add_claim, figure=figure, bound=self.bound.value, typed=typed), _NEW
        )
