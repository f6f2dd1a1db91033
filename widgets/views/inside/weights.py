"""A layer's parameters, which a small model lets the user write, beside what is computed anew."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from explorer.analysis.history import Floats
from explorer.analysis.questions import ExampleResult
from explorer.drawing.picture import Picture
from explorer.figures import maps
from explorer.figures.layers import tensor_picture, with_usual_shades
from explorer.figures.weight_tables import WeightTables, tensor_title
from explorer.session import hand_weights
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec import limits
from explorer.spec.explanation import Explanation, NamedTensor
from explorer.spec.lesson import Lesson
from explorer.spec.meanings import SPACE
from explorer.spec.model import Model
from explorer.spec.weight_edits import given_tensors, is_puzzle, readable_width
from explorer.spec.weights import part_of
from widgets.charts.heat_map import HeatMap
from widgets.kit.controls import Button, Dropdown, ElidedLabel, Label, Tabs
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.kit.titled import TitledCard
from widgets.views.inside.weight_editor import WeightEditor

_OVERVIEW = "overview"  # the layer's own pictures of its parameters, in place of a tensor's name
_MOST_TABS = 4
_MOST_TOKENS = 12  # that are spelt out or numbered


class Weights(QWidget):
    changed = Signal()  # to another tensor

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.chosen = ""  # the tensor that was asked for, which the model on show may lack
        self._runs: ModelRuns | None = None
        self.fixed, self.computed = HeatMap("Parameters"), HeatMap("Computed from the example")
        self.fixed_note, self.computed_note = (Label("", "muted", wrap=True) for _ in range(2))
        self.editor = WeightEditor(session)
        self.title = ElidedLabel("Fixed: the same for every input", "strong")
        self.tabs, self.others = Tabs(), Dropdown("Other weights", "tab", most_characters=18)
        self.tabs.chosen.connect(self._choose)
        self.others.chosen.connect(self._choose)
        self._stack = QStackedWidget()
        self._stack.addWidget(Box(column((self.fixed, 1), self.fixed_note, spacing=5)))
        self._stack.addWidget(self.editor)
        top = row((self.title, 1), self.tabs, self.others, spacing=2)
        inside = column(top, (self._stack, 1), spacing=3)
        inside.setContentsMargins(10, 5, 10, 6)
        self.left = Box(inside, "card")
        self.left.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.accuracy = Label("", "strong", wrap=True)
        self.train = Button("Train on from here", self._train_on)
        self.readable = Button(
            "Give the units meanings",
            self._make_readable,
            tip="Adds a copy in which each token and position has a unit of its own, and trains it",
        )
        offers = Box(row(self.train, self.readable, STRETCH))
        offers.setProperty("control", True)
        flip = Button("Next example", session.examples.show_next, tip="E")
        body = (self.computed, 1), self.computed_note, self.accuracy, offers
        right = TitledCard("Computed from this input", *body, controls=[flip])
        self.setLayout(row((self.left, 3), (right, 2), spacing=8))

    def show_layer(
        self, frame: Frame, runs: ModelRuns, tensors: dict[str, Floats], result: ExampleResult
    ) -> None:
        self._runs, model, shown = runs, runs.model, frame.shown
        part = frame.selection.part_of(model)
        explanation = model.named_layers[part[0]].explanation()
        tokens = shown.axes(model, result, part[0])[0]

        def picture(about: NamedTensor) -> Picture:
            if about.name == "weights" and part in model.heads:  # with its answers and marks
                own = maps.attention_picture(shown, model, result, part)
                own = replace(own, legend=True, ruled=True)
                return _with_positions(own) if model.position == "learned" else own
            return with_usual_shades(tensor_picture(about, tensors[about.name], tokens), model)

        computed = list(map(picture, explanation.computed))
        self.computed.show_pictures(computed, per_row=min(2, len(computed)))
        has_answers = any(each.chips for each in computed)
        self.computed_note.show_text(
            "" if is_puzzle(frame.experiment, model) else explanation.computed_note
        )
        answers = "" if has_answers else _answers_in_words(frame, result)
        self.accuracy.setText(answers + hand_weights.accuracy_in_words(self.session, runs))
        if self._show_tensor(frame, runs, explanation):
            return
        self._stack.setCurrentIndex(0)
        self.left.setVisible(bool(explanation.fixed))
        fixed = list(map(picture, explanation.fixed))
        self.fixed.show_pictures(fixed, per_row=len(fixed))
        self.fixed_note.setText(explanation.fixed_note + _note_on_cut(model, explanation, tensors))

    def show_waiting(self, runs: ModelRuns, message: str) -> None:
        """The table stays, so that a drag is not cut off and a fatal weight can be taken back."""
        if runs.endings:
            self.computed.show_message(message)
            self.accuracy.setText("Undo takes the last change back.")

    def _show_tensor(self, frame: Frame, runs: ModelRuns, explanation: Explanation) -> bool:
        """Offer the model's tensors, and show the chosen one. False if that is the overview."""
        model, is_small = runs.model, hand_weights.is_small(runs)
        lesson = frame.experiment.lesson or Lesson()
        can_grow = is_small and not lesson.challenge and "models" not in lesson.hide
        self.train.setVisible(can_grow and bool(model.weights) and not runs.entrant.steps)
        is_tiny = bool(readable_width(model, runs.task.shape))
        self.readable.setVisible(can_grow and is_tiny and not model.weights)
        self.tabs.setVisible(is_small)
        self.others.setVisible(is_small)
        if not is_small:
            return False
        given = given_tensors(frame.experiment, model)
        part = frame.selection.part_of(model)
        tables = WeightTables(model, runs.task, hand_weights.weights_on_show(runs), part, given)
        name = self._offer(tables, has_overview=_has_overview(explanation))
        if name == _OVERVIEW:
            return False
        self.left.show()
        self._stack.setCurrentIndex(1)
        self.editor.show_table(tables.table(name), is_given=name in given)
        return True

    def _offer(self, tables: WeightTables, *, has_overview: bool) -> str:
        """Fill the tabs and the menu. Returns the name to show."""

        def title(name: str) -> str:
            return tensor_title(name) + (" (given)" if name in tables.given else "")

        free = [name for name in tables.matrices if name not in tables.given]
        tabs = {_OVERVIEW: "Overview"} if has_overview else {}
        tabs |= {name: title(name) for name in free[: _MOST_TABS - has_overview]}
        others = {name: title(name) for name in tables.names if name not in tabs}
        name = self.chosen if self.chosen in tabs | others else next(iter(tabs | others))
        self.tabs.set(tabs, name)
        self.others.groups = {
            each: tables.model.label(part_of(each)) for each in others if "decoder_" in each
        }
        self.others.set(others, name)
        self.others.show_text(f"{others.get(name, 'Others')}  ▾")
        return name

    def _choose(self, name: str) -> None:
        self.chosen = name
        self.changed.emit()

    def _train_on(self) -> None:
        if self._runs:
            hand_weights.train_on(self.session, self._runs.model)

    def _make_readable(self) -> None:
        if self._runs:
            hand_weights.make_readable(self.session, self._runs)


def _has_overview(explanation: Explanation) -> bool:
    """Pictures that are only the layer's matrices say nothing that their tables do not."""
    return any(each.axes[-2:] != ("unit", "unit") for each in explanation.fixed)


def _with_positions(picture: Picture) -> Picture:
    """The tables speak of positions, so a short example's map numbers its tokens."""
    if len(picture.rows) > _MOST_TOKENS:
        return picture
    rows, columns = (
        [f"{position}:{SPACE}{name}" for position, name in enumerate(names)]
        for names in (picture.rows, picture.columns)
    )
    return replace(picture, rows=rows, columns=columns)


def _answers_in_words(frame: Frame, result: ExampleResult) -> str:
    if maps.has_huge_vocabulary(frame.task):
        return ""
    scored = [chip for chip in maps.answer_chips(frame.shown, result) if chip.right is not None]
    if not scored:
        return ""
    said = " ".join(chip.text for chip in scored[:_MOST_TOKENS])
    more = " …" if scored[_MOST_TOKENS:] else ""
    right = sum(bool(chip.right) for chip in scored)
    return f"It answers {said}{more}: {right} of {len(scored)} right.\n"


def _note_on_cut(model: Model, explanation: Explanation, tensors: dict[str, Floats]) -> str:
    matrices = [tensors[each.name] for each in explanation.fixed if each.axes == ("unit", "unit")]
    if any(max(each.shape) == limits.DRAWN_UNITS < model.width for each in matrices):
        return f" Only their first {limits.DRAWN_UNITS} rows and columns are drawn."
    return ""
