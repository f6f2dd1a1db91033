"""One step of training on one answer, stage by stage; or with a reward, on a group of samples."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QWidget

from explorer.analysis.questions import TakeStep
from explorer.drawing.marks import Cells, Spot
from explorer.figures.group import learns_from_reward, shown_group
from explorer.figures.plots import NO_MODELS
from explorer.figures.step import ShownStep, amount, step_passes, step_question, why_no_step
from explorer.figures.weight_tables import full_title
from explorer.screens.group import describe_group, draw_group
from explorer.screens.step import draw_step
from explorer.screens.step_pane import describe_step
from explorer.session.focus import NotShownError
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.views import STEP_STAGES
from explorer.spec.weights import part_of
from widgets.charts.drawn import Drawn
from widgets.charts.heat_map import ARROWS
from widgets.kit import theme
from widgets.kit.controls import Button, Dropdown, Label, Tabs
from widgets.kit.guard import guarded
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.kit.painting import point_of
from widgets.views.view import stopped_note

_WITH_MAPS = ("gradient", "update")
_MOST_UNGROUPED = 24  # tensors in one menu
_MEANING = (
    "Training repeats one step: find the error, send it back as a gradient, and move each weight "
    "against its gradient."
)
_MEANING_OF_A_GROUP = (
    "With a reward, a step makes the better samples of a group likelier, and the worse ones less "
    "likely. The leash marks down a sample that has become likelier than it was at step 0."
)
_CLICK = "Click a weight to follow it."
_KEYS = "Arrow keys go on, and with Shift jump a whole map."


class StepCanvas(Drawn):
    """A stage's drawing, in whose maps a weight can be chosen."""

    weight_chosen = Signal(int, int)  # a row and a column of the whole tensor

    def __init__(self) -> None:
        super().__init__("One step of training")
        self.step: ShownStep | None = None  # while its tensor is drawn
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @property
    def maps(self) -> list[Cells]:
        return [mark for mark in self.drawing.marks if isinstance(mark, Cells) and self.step]

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        """Within the tile on show."""
        for cells in self.maps:
            rows, columns = cells.picture.values.shape
            down, across = cells.index_at(point_of(point))
            if 0 <= down < rows and 0 <= across < columns:
                return down, across
        return None

    def spot_at(self, point: QPointF) -> Spot:
        spot, cell = super().spot_at(point), self._cell_at(point)
        if not (self.step and cell):
            return spot
        tensor = self.step.result.tensor
        name = self.step.weight_name(tensor.corner[0] + cell[0], tensor.corner[1] + cell[1])
        numbers = {"weight": tensor.weights, "gradient": tensor.gradient, "update": tensor.update}
        lines = (f"{title} {amount(values[cell])}" for title, values in numbers.items())
        return Spot(spot.box, "\n".join([name, *lines]), "choose")

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        cell = self._cell_at(event.position())
        if self.step and cell and event.button() == Qt.MouseButton.LeftButton:
            top, left = self.step.result.tensor.corner
            self.weight_chosen.emit(top + cell[0], left + cell[1])
        else:
            event.ignore()

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """In front of a class, the arrows are the clicker's."""
        move = ARROWS.get(Qt.Key(event.key()))
        if not (self.step and move) or theme.now().presenting:
            event.ignore()
            return
        jumps = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        self.weight_chosen.emit(*self.step.neighbour(*move, jumps=bool(jumps)))


class StepPage(QWidget):
    changed = Signal()  # one of its own switches

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        titles = {name: f"{n}  {title}" for n, (name, title) in enumerate(STEP_STAGES.items(), 1)}
        self.stages = Tabs(titles)
        self.stages.chosen.connect(self.changed)
        self.answers = Dropdown("Answer", prefix="Answer: ", most_characters=20)
        self.answers.chosen.connect(self._choose_answer)
        self.tensors = Dropdown("Tensor", most_characters=40)
        self.tensors.chosen.connect(self._choose_tensor)
        self.tensor = ""  # the one that was asked for, which a model may lack
        self.weight: tuple[int, int] | None = None
        self.canvas = StepCanvas()
        self.canvas.weight_chosen.connect(self._choose_weight)
        self.note, self.hint = Label("", "warn", wrap=True), Label("", "small", wrap=True)
        self.onward = Button("", self._go_on)
        for control in (self.hint, self.onward):
            control.setProperty("control", True)
        foot = row((self.hint, 1), self.tensors, self.onward)
        self.setLayout(
            column(
                row(self.stages, STRETCH, self.answers),
                self.note,
                (Box(column((self.canvas, 1), foot, spacing=4, margin=10), "card"), 1),
                spacing=5,
            )
        )

    def open_at(self, stage: str, tensor: str) -> None:
        self.stages.mark(stage if stage in STEP_STAGES else "error")
        self.tensor, self.weight = tensor, None

    def question(self, frame: Frame) -> TakeStep | None:
        if not frame.selected or why_no_step(frame, frame.selected):
            return None
        return step_question(frame, frame.selected, self.tensor, self.weight)

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        requests = ProbeRequests()
        if (runs := frame.selected) and learns_from_reward(runs):
            with suppress(NotShownError):
                shown_group(frame, runs, requests)
        elif runs and (question := self.question(frame)):
            requests.add(frame, runs, question, step_passes(frame, runs))
        return requests

    def show_frame(self, frame: Frame) -> None:
        runs, question, stage = frame.selected, self.question(frame), self.stages.value
        result = frame.answer(runs, question) if runs and question else None
        self.note.show_text(stopped_note(runs) if runs else "")
        self.onward.show_text(f"Next: {STEP_STAGES[self._next_stage].lower()}")
        shows_group = bool(runs and learns_from_reward(runs))
        self.stages.setVisible(not shows_group)
        self.onward.setVisible(stage != "after" and not shows_group)
        self.tensors.setVisible(bool(result) and stage in _WITH_MAPS)
        how_to_choose = _CLICK if theme.now().presenting else f"{_CLICK} {_KEYS}"
        self.hint.setText(how_to_choose if stage in _WITH_MAPS else _MEANING)
        self._show_answers(frame, question)
        self.canvas.step = None
        if not runs:
            self.canvas.show_message(NO_MODELS)
        elif shows_group:
            self._show_group(frame, runs)
        elif not result:
            self.canvas.show_message(why_no_step(frame, runs) or frame.placeholder(runs, question))
        else:
            step = ShownStep.of(frame, runs, result)
            self.canvas.step = step if stage in _WITH_MAPS else None
            self.canvas.show_drawing(partial(draw_step, step, stage))
            self.canvas.setAccessibleDescription(describe_step(step, stage))
            names = list(result.shapes)
            titles = {x: full_title(runs.model, x) for x in names}
            self.tensors.set(titles, result.tensor.name)
            grouped = names if len(names) > _MOST_UNGROUPED else []
            self.tensors.groups = {x: runs.model.label(part_of(x)) for x in grouped}

    def _show_group(self, frame: Frame, runs: ModelRuns) -> None:
        self.hint.setText(_MEANING_OF_A_GROUP)
        try:
            group = shown_group(frame, runs, ProbeRequests())
        except NotShownError as error:
            self.canvas.show_message(str(error))
        else:
            self.canvas.show_drawing(partial(draw_group, group))
            self.canvas.setAccessibleDescription(describe_group(group))

    def _show_answers(self, frame: Frame, question: TakeStep | None) -> None:
        """The scored ones, by the position at which each is read."""
        shown = frame.shown
        at, scored = shown.solved.at[0].tolist(), shown.solved.scored[0].tolist()
        is_named_enough = shown.task.sequence or shown.task.shape.grid
        options = {
            position: name if is_named_enough else f"{name}  (position {position})"
            for position, name, is_scored in zip(at, shown.answer_names, scored, strict=True)
            if is_scored
        }
        self.answers.setVisible(bool(question) and len(options) > 1)
        self.answers.set(options, at[question.answer] if question else None)

    @property
    def _next_stage(self) -> str:
        names = list(STEP_STAGES)
        return names[(names.index(self.stages.value) + 1) % len(names)]

    def _go_on(self) -> None:
        self.stages.choose(self._next_stage)

    def _choose_answer(self, position: int) -> None:
        self.session.select(token=position)

    def _choose_tensor(self, name: str) -> None:
        self.tensor, self.weight = name, None
        self.changed.emit()

    def _choose_weight(self, row: int, column: int) -> None:
        self.tensor, self.weight = self.tensors.value, (row, column)
        self.changed.emit()
