"""The Heads page on pictures: where the marked patch looks, in every head and in one large."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QKeyEvent

from explorer.analysis.questions import ExampleResult, HeadMeasures, MeasureHeads
from explorer.drawing.patch_messages import draw_patch_messages
from explorer.drawing.picture_wall import draw_wall
from explorer.drawing.short_forms import percent
from explorer.figures import maps
from explorer.figures.on_pictures import attention_on_picture, scale_of_heads
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.picked_cell import PickedCell
from explorer.session.session import Session
from explorer.spec.model import HeadName
from explorer.spec.training import Intervention
from widgets.charts.patch_view import PatchView
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.views.inside.all_heads import HeadsCard
from widgets.views.inside.head_controls import HeadControls, describe_head
from widgets.views.pointing import PointingView

_POINT = "Point at a patch to see where it looks. Click to keep it, and then point to read weights."
_MESSAGES = "Each patch sends its value to the marked one. The heaviest messages are drawn."
_CHOOSE = "To rank the heads by a pair of patches, order them by weight on a patch."
_PICK = "Click another patch to rank them by it, or the purple one to let both go."
_PAIR = "Each head says how much weight the purple patch gives to the one framed in black."


class _QueryAndKeyView(PointingView):
    """While a cell is picked, its query stays, and a click on another patch picks the key."""

    key_picked = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__(session, "The chosen head")
        self.cell: PickedCell | None = None

    def tip_at(self, point: QPointF) -> str:
        return self.spot_at(point).tip if self.cell else super().tip_at(point)

    def _keep(self, position: int) -> None:
        if self.cell and position != self.cell.query:
            self.key_picked.emit(position)
        else:
            super()._keep(position)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.cell:
            PatchView.keyPressEvent(self, event)
        else:
            super().keyPressEvent(event)


class HeadPictures(HeadsCard):
    cell_name = "a patch"

    def __init__(self) -> None:
        self.grid = PatchView("All heads")
        super().__init__(self.grid, "hover to preview, click to lock")

    def measuring(self, frame: Frame, intervention: Intervention) -> MeasureHeads:
        """A model with no pictures of its own is measured on the one on show."""
        return MeasureHeads(intervention, frame.example if frame.task.has_open_end else None)

    def _effect(self, frame: Frame, runs: ModelRuns, result: ExampleResult | None) -> str:
        if not frame.task.has_open_end:
            return super()._effect(frame, runs, result)
        if not result:
            return " "
        answer, changed = (
            result.probabilities[0],
            "With changes, it" if frame.intervention(runs) else "It",
        )
        name, chance = frame.task.classes[answer.argmax()], percent(float(answer.max()))
        return f"{changed} answers “{name}” ({chance})."

    def _show_grid(
        self, frame: Frame, runs: ModelRuns, result: ExampleResult, scored: HeadMeasures | None
    ) -> None:
        model, room = runs.model, self.grid.width() * self.grid.height() / len(self.heads)
        crowded, small = (theme.px(side) ** 2 > room for side in (150, 85))
        chosen, silenced = frame.selection.head_of(model), frame.full_intervention(runs).silenced
        pictures, tips = [], []
        for head in self.heads:
            is_off = head in silenced
            own = scored.heads[head] if scored else None
            title = maps.head_label(model, head, brief=crowded) + (" (off)" if is_off else "")
            lines = [f"reach {own.reach:.1f} px", own.role or " "] if own else [" ", " "]
            picture = attention_on_picture(frame.shown, model, result, head)
            picture = replace(picture, chosen=head == chosen, faint=is_off)
            if small:
                pictures.append(replace(picture, caption=self._weights.get(head, "")))
            else:
                caption = self._with_weight(head, "\n".join(lines[: 1 if crowded else 2]))
                pictures.append(replace(picture, title=title, caption=caption))
            tips.append("\n".join([maps.head_label(model, head), *lines]).strip())
        group, scale = self._group(model), scale_of_heads(pictures)
        self.grid.show_drawing(
            partial(draw_wall, pictures, group=group, tips=tips, action="choose", scale=scale)
        )


class PictureHeadsPage(HeadControls):
    def __init__(self, session: Session) -> None:
        every, self.large = HeadPictures(), _QueryAndKeyView(session)
        super().__init__(session, every, self.large)
        self.grid = every.grid
        self.grid.pointed.connect(self._point_at_head)
        self.grid.clicked.connect(self._lock)
        self.large.key_picked.connect(self._pick_key)

    def _pick(self, cell: PickedCell, layer: str) -> None:
        if (own := self.session.task.shape.grid) and (grid := cell.axes.grid):
            token = own.position_of(cell.query, grid)
            self.session.select(token=token, kept=(grid, cell.query), cell=cell)

    def _pick_key(self, key: int) -> None:
        if self.large.cell:
            self.session.select(cell=replace(self.large.cell, key=key))

    def _point_at_head(self, index: int | None) -> None:
        self._preview(-1 if index is None else index)

    def _show_waiting(self, message: str) -> None:
        self.large.show_message(message)

    def _show_head(
        self, frame: Frame, runs: ModelRuns, result: ExampleResult, head: HeadName
    ) -> None:
        picture = attention_on_picture(frame.shown, runs.model, result, head)
        self.large.cell = cell = self._cell_in(frame, runs, result, head[0])
        if cell:
            picture = replace(picture, picked=cell.key)
        has_messages = self.form.value == "messages"
        self.large.show_picture(picture, draw_patch_messages if has_messages else None)
        scored = frame.answer(runs, self.all.measuring(frame, frame.intervention(runs)))
        about = describe_head(scored.heads[head]) if scored else frame.placeholder(runs)
        how = _PAIR if cell else _POINT
        self.about.setText(f"{_MESSAGES if has_messages else how}\n{about}")
        self.advice.setText(_PICK if cell else _CHOOSE)
        self.advice.setVisible(len(runs.model.heads) > 1)
