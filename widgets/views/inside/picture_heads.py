"""The Heads page on pictures: where the marked patch looks, in every head and in one large."""

from dataclasses import replace
from functools import partial

from explorer.analysis.questions import ExampleResult, HeadMeasures, MeasureHeads
from explorer.drawing.patch_messages import draw_patch_messages
from explorer.drawing.picture_wall import draw_wall
from explorer.drawing.short_forms import percent
from explorer.figures import maps
from explorer.figures.on_pictures import attention_on_picture, scale_of_heads
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.model import HeadName
from explorer.spec.training import Intervention
from widgets.charts.patch_view import PatchView
from widgets.kit import theme
from widgets.views.inside.all_heads import HeadsCard
from widgets.views.inside.head_controls import HeadControls, describe_head
from widgets.views.pointing import PointingView

_POINT = "Point at a patch to see where it looks. Click to keep it, and then point to read weights."
_MESSAGES = "Each patch sends its value to the marked one. The heaviest messages are drawn."


class HeadPictures(HeadsCard):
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
            caption = "\n".join(lines[: 1 if crowded else 2])
            pictures.append(picture if small else replace(picture, title=title, caption=caption))
            tips.append("\n".join([maps.head_label(model, head), *lines]).strip())
        group, scale = model.attention_layers[model.heads[0][0]].heads, scale_of_heads(pictures)
        self.grid.show_drawing(
            partial(draw_wall, pictures, group=group, tips=tips, action="choose", scale=scale)
        )


class PictureHeadsPage(HeadControls):
    def __init__(self, session: Session) -> None:
        every, self.large = HeadPictures(), PointingView(session, "The chosen head")
        super().__init__(session, every, self.large)
        self.grid = every.grid
        self.grid.pointed.connect(self._point_at_head)
        self.grid.clicked.connect(self._lock)

    def _point_at_head(self, index: int | None) -> None:
        self._preview(-1 if index is None else index)

    def _show_waiting(self, message: str) -> None:
        self.large.show_message(message)

    def _show_head(
        self, frame: Frame, runs: ModelRuns, result: ExampleResult, head: HeadName
    ) -> None:
        picture = attention_on_picture(frame.shown, runs.model, result, head)
        has_messages = self.form.value == "messages"
        self.large.show_picture(picture, draw_patch_messages if has_messages else None)
        scored = frame.answer(runs, self.all.measuring(frame, frame.intervention(runs)))
        about = describe_head(scored.heads[head]) if scored else frame.placeholder(runs)
        self.about.setText(f"{_MESSAGES if has_messages else _POINT}\n{about}")
