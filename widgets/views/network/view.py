"""The Network view: gives the diagram the selected model, and turns gestures into commands."""

from functools import partial

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from explorer.analysis.questions import FollowExample
from explorer.diagram.contents import Diagram
from explorer.diagram.target import Target
from explorer.diagram.tuning import moved_parts
from explorer.drawing import theme
from explorer.figures.plots import NO_MODELS
from explorer.session import model_commands, own_code
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec import reach
from explorer.spec.layers import LAYERS, Links
from explorer.spec.lineage import as_built
from explorer.spec.model import HeadName, Model, in_decoder, layer_where
from explorer.spec.scene import Scene
from widgets.kit.controls import Button, Label
from widgets.kit.guard import guarded
from widgets.kit.layouts import Box, column, row
from widgets.views.duplicate_menu import fill_duplicate_menu
from widgets.views.network.canvas import NetworkCanvas
from widgets.views.network.palette import Palette
from widgets.views.network.strip import ModelStrip
from widgets.views.view import View, step_remark, stopped_note

_PASSES = 4  # forwards, backwards, and the lens
_Key = Qt.Key


class NetworkView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.models, self.canvas, self.kinds = ModelStrip(), NetworkCanvas(), Palette()
        self.note, self.step_remark = Label("", "warn", wrap=True), Label("", "warn")
        self.origin = Label("", "muted", wrap=True)  # stands in for the palette
        self.origin.setProperty("control", True)
        self.models.chosen.connect(self._choose_model)
        self.canvas.clicked.connect(self._click)
        self.canvas.moved.connect(self._drop_layer)
        self.canvas.resized.connect(self.refresh)
        self.kinds.picked.connect(self._add)
        self.kinds.carried.connect(self._carry)
        self.kinds.dropped.connect(self._drop_kind)
        self.kinds.own_wanted.connect(self._add)
        zooms = (
            ("magnify-minus-outline", "Zoom out (−)", 1 / 1.5),
            ("magnify-plus-outline", "Zoom in (+, or the wheel)", 1.5),
        )
        buttons = [
            Button("", partial(self.canvas.zoom_by, by), icon=icon, tip=tip)
            for icon, tip, by in zooms
        ]
        for each in buttons:
            each.setProperty("control", True)
        self.tools.setLayout(row(self.step_remark, *buttons, spacing=0))
        card = Box(row(self.canvas, margin=2), "card")
        self.setLayout(
            column(self.models, self.note, (card, 1), self.kinds, self.origin, spacing=5)
        )
        self._links: tuple[object, dict[str, Links]] = (None, {})
        self._step: int | None = None
        self._asked: FollowExample | None = None

    def enter(self, scene: Scene) -> None:
        self.canvas.zoom_by(0)

    # Drawing

    def _question(self, frame: Frame, runs: ModelRuns) -> FollowExample:
        selected = _selected(frame, runs.model)
        tensors = self.canvas.layout_of(runs.model, frame.task.shape, selected).tensors
        return FollowExample(
            frame.example, frame.shown.answer_index, tensors, frame.intervention(runs)
        )

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        requests = ProbeRequests()
        if runs := frame.selected:
            self._asked = self._question(frame, runs)
            requests.add(frame, runs, self._asked, _PASSES)
        return requests

    def show_frame(self, frame: Frame) -> None:
        runs = frame.selected
        models = [(each.model, each.task.shape) for each in frame.models]
        self.models.show_models(models, runs.model.name if runs else "")
        self.kinds.refresh(can_decode=not frame.task.shape.grid)
        self.kinds.setVisible(self._index is not None)
        self.origin.show_text(self._origin_of_layers(runs.model) if runs else "")
        self.step_remark.show_text(step_remark(frame, runs) if runs else "")
        if not runs:
            self.note.show_text("")
            self.canvas.message = NO_MODELS
            self.canvas.show_diagram(None)
            return
        question, state = self._question(frame, runs), self.session.document.state
        model, flow = runs.model, frame.answer(runs, question)
        if question != self._asked:  # the canvas has got its size since
            self.refresh()
        note, faulty = stopped_note(runs), ""
        index = None if frame.task.spec.own_model else state.draft.index_of(model.name)
        problems = [p for p in self.session.document.problems if p.where[:2] == ("models", index)]
        if problems and index is not None:  # the draft is drawn, so that it can be mended here
            model = as_built(state.draft, state.draft.models[index])
            model = model.model_copy(update={"patch": runs.model.patch})  # as the example is cut
            faulty = ".".join(map(str, problems[0].where[2:4]))
            flow = flow if model == runs.model else None
            message = problems[0].message
            note = message[0].upper() + message[1:]
        self.note.show_text(note)
        length, grid = len(frame.example), frame.task.shape.grid
        if (key := (model.layers, model.residual, length, grid)) != self._links[0]:
            self._links = key, reach.links_by_layer(model, length, grid)
        diagram = Diagram(
            model,
            frame.shown,
            flow,
            _selected(frame, model),
            frame.full_intervention(runs).silenced,
            self._links[1],
            moved_parts(runs) if model == runs.model else {},
            has_controls=not theme.now().presenting,
            editable=self._index is not None,
            faulty=faulty,
            waiting="" if flow or problems else frame.placeholder(runs, question),
        )
        self.canvas.show_diagram(diagram, blend=frame.playing and runs.snapshot_step != self._step)
        self._step = runs.snapshot_step

    def _origin_of_layers(self, model: Model) -> str:
        """Why they are not edited here, if they come with its start."""
        draft = self.session.document.state.draft
        index = draft.index_of(model.name)
        if index is None or not model.start or theme.now().presenting:
            return ""
        if not draft.models[index].takes_layers_from_start:
            return ""
        return f"These layers come with its start, {model.start_name}, and are not edited here."

    # Editing

    @property
    def _index(self) -> int | None:
        """Of the selected model in the draft; None if its layers may not be edited."""
        frame, draft = self.session.frame, self.session.document.state.draft
        locked = theme.now().presenting or (draft.lesson and "models" in draft.lesson.hide)
        if locked or not (frame and frame.selected) or frame.task.spec.own_model:
            return None
        index = draft.index_of(frame.selected.model.name)
        return None if index is None or draft.models[index].takes_layers_from_start else index

    @property
    def _model(self) -> Model | None:
        """The newest, which the frame on screen may not have caught up with."""
        if (index := self._index) is not None:
            return self.session.document.state.draft.models[index]
        return self.canvas.diagram.model if self.canvas.diagram else None

    def _choose_model(self, name: str) -> None:
        self.session.select(model=name)

    def _select(self, layer: str, head: int = 0) -> None:
        if model := self._model:
            self.session.select(model=model.name, layer=layer, head=head)

    def _add(self, kind: str = "", to: str = "") -> None:
        """After the selected layer or at the end, if no place is given. No kind means a new one."""
        if (index := self._index) is None or not (model := self._model):
            return
        if not to and (selected := self.session.selection.layer) in model.named_layers:
            to = f"{layer_where(selected)[0]}.{layer_where(selected)[1] + 1}"
        if kind and LAYERS[kind].reads_encoder and not in_decoder(to):  # it can stand nowhere else
            to = f"decoder.{len(model.decoder)}"
        to = to or f"layers.{len(model.layers)}"
        if kind:
            model_commands.add_layer(self.session, index, kind, to)
        else:
            own_code.write_layer(self.session, index, to)

    def _carry(self, kind: str, point: QPointF) -> None:
        self.canvas.carry(LAYERS[kind].title, self.canvas.mapFromGlobal(point))

    def _drop_kind(self, kind: str, point: QPointF) -> None:
        self.canvas.carry("", None)
        if gap := self.canvas.gap_at(self.canvas.mapFromGlobal(point)):
            self._add(kind, gap)
            self.canvas.setFocus()

    def _drop_layer(self, name: str, gap: str) -> None:
        (source, was), (stack, place) = layer_where(name), layer_where(gap)
        if source == stack and place > was:  # taking it out moves the gap up
            place -= 1
        self._move(name, f"{stack}.{place}")

    def _has(self, layer: str) -> bool:
        return bool(self._model and layer in self._model.named_layers)

    def _move(self, name: str, to: str) -> None:
        if (index := self._index) is not None and self._has(name):
            model_commands.move_layer(self.session, index, name, to)

    def _remove(self, name: str) -> None:
        if (index := self._index) is not None and self._has(name):
            model_commands.remove_layer(self.session, index, name)

    def _duplicate(self, name: str, *, with_block: bool) -> None:
        if (index := self._index) is not None and self._has(name):
            model_commands.duplicate_layer(self.session, index, name, with_block=with_block)

    def _offer_to_duplicate(self, target: Target) -> None:
        if (index := self._index) is not None and self._has(target.part):
            menu = QMenu(self, toolTipsVisible=True)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            fill_duplicate_menu(self.session, index, target.part, menu, shows_keys=True)
            below = QPointF(target.box.left, target.box.bottom)
            menu.popup(self.canvas.mapToGlobal(below.toPoint()))

    def _click(self, target: Target, row_: int | None) -> None:
        if not (diagram := self.canvas.diagram):
            return
        if row_ is not None:
            self.session.select(token=diagram.token_at(target.part, row_, before=target.is_input))
        selects = target.action not in ("", "lens", "duplicate", "remove")
        if selects and target.part in diagram.model.named_layers:
            head = diagram.selected[1] if target.part == diagram.selected[0] else 0
            self._select(target.part, head if target.head is None else target.head)
        if target.action == "remove":
            self._remove(target.part)
        elif target.action == "duplicate":
            self._offer_to_duplicate(target)
        elif target.action == "settings" and (index := self._index) is not None:
            self.settings_wanted.emit(index, target.part)
        elif target.action == "gradients":
            self.page_wanted.emit("gradients", "back")
        elif target.action in ("maths", "mixing", "lens", "embeddings", "positions"):
            self.page_wanted.emit("inside", target.action)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, model, selected = event.key(), self._model, self.session.selection.layer
        names = list(model.named_layers) if model else []
        by = -1 if key in (_Key.Key_Left, _Key.Key_Up) else 1
        if theme.now().presenting and self.in_scene:  # the arrows are the clicker's
            event.ignore()
        elif key in (_Key.Key_Up, _Key.Key_Down):
            self._follow_next(by)
        elif key in (_Key.Key_Left, _Key.Key_Right) and model and names:
            if selected not in names:
                self._select(names[min(0, by)])
            elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._move(selected, _next_place(model, selected, by))
            else:
                self._select(names[min(max(0, names.index(selected) + by), len(names) - 1)])
        elif key in (_Key.Key_Delete, _Key.Key_Backspace) and not event.isAutoRepeat():
            self._remove(selected)
        elif key == _Key.Key_D and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            is_alone = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            if not event.isAutoRepeat():
                self._duplicate(selected, with_block=not is_alone)
        elif key in (_Key.Key_Return, _Key.Key_Enter):
            self.page_wanted.emit("inside", "maths")
        else:
            event.ignore()

    def _follow_next(self, by: int) -> None:
        if diagram := self.canvas.diagram:
            token = self.session.selection.token
            token = diagram.followed_row("embedding") if token is None else token
            self.session.select(token=(token + by) % len(diagram.shown.names))


def _selected(frame: Frame, model: Model) -> HeadName:
    """No layer, until the user has chosen one."""
    chosen = frame.selection.layer in model.named_layers
    return frame.selection.part_of(model) if chosen else ("", 0)


def _next_place(model: Model, name: str, by: int) -> str:
    """One place on, and across the border between an encoder and its decoder."""
    stack, index = layer_where(name)
    count = len(model.decoder if in_decoder(name) else model.layers)
    if 0 <= index + by < count:
        return f"{stack}.{index + by}"
    if in_decoder(name):
        return f"layers.{len(model.layers)}" if by < 0 else name
    return "decoder.0" if by > 0 and model.decoder else name
