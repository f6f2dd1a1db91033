"""What a card shows where the example is a picture: the answer, and the maps over the picture."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QSizePolicy

from explorer.analysis.questions import ExampleResult, Inside, RunExample
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.patch_picture import PatchPicture
from explorer.drawing.picture_wall import draw_wall
from explorer.figures import maps
from explorer.figures.layers import own_map
from explorer.figures.on_pictures import (
    attention_on_picture,
    influence_on_picture,
    mixing_on_picture,
)
from explorer.figures.picture_answers import PITCH, PictureAnswer, draw_picture_answer
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.model import HeadName
from widgets.charts.drawn import Drawn
from widgets.charts.patch_view import PatchView
from widgets.kit import theme
from widgets.views.pointing import PointingView


class CardPicture:
    """Three widgets, which the card lays out."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.answer, self.map = Drawn("Answer"), PointingView(session, "Map")
        self.heads = PatchView("Attention weights of each head")
        for part in (self.answer, self.heads):
            part.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.map.clicked.connect(self._pick_model)
        self.heads.clicked.connect(self._pick_head)
        self._runs: ModelRuns | None = None

    def hide(self) -> None:
        for part in (self.answer, self.map, self.heads):
            part.hide()

    def show_runs(
        self, frame: Frame, runs: ModelRuns, question: RunExample, page: str, *, tall: int
    ) -> ExampleResult | None:
        """Returns what its map rests on. The answer is there before any influence is."""
        self._runs, size = runs, theme.px(13 if tall >= theme.px(400) else 12)
        quick = frame.answer(runs, frame.without_influence(runs))
        mapped = frame.answer(runs, question) or quick
        bars = 3 if tall >= theme.px(250) or frame.task.shape.cells else 1
        self.answer.setFixedHeight(round(bars * PITCH * size) + 8)
        self.heads.setFixedHeight(min(theme.px(120), round(0.19 * tall)))
        self.answer.show()
        self.map.setVisible(tall >= theme.px(130))
        self.heads.setVisible(bool(runs.model.heads) and tall >= theme.px(250))
        if not (mapped and (result := quick or mapped)):
            self.map.show_message(frame.placeholder(runs, question))
            for part in (self.answer, self.heads):
                part.show_message("")
            return None
        answer = PictureAnswer.of(frame.shown, result, runs.model.colour)
        self.answer.show_drawing(partial(draw_picture_answer, answer, size))
        self.answer.setAccessibleDescription(f"{runs.model.name} {answer.in_words}")
        head = frame.selection.head_of(runs.model) if page == "attention" else None
        if picture := _map(frame, runs, result if head else mapped, page, head):
            self.map.show_picture(replace(picture, legend=tall >= theme.px(200)))
        else:
            self.map.show_message(frame.placeholder(runs))
        if not self.heads.isHidden():
            self._show_heads(frame, runs, result, head)
        return mapped

    def _show_heads(
        self, frame: Frame, runs: ModelRuns, result: ExampleResult, chosen: HeadName | None
    ) -> None:
        model, silenced = runs.model, frame.full_intervention(runs).silenced
        pictures = [
            replace(
                attention_on_picture(frame.shown, model, result, head),
                chosen=head == chosen,
                faint=head in silenced,
            )
            for head in model.heads
        ]
        tips = [f"{maps.head_label(model, x)}: where the marked patch looks" for x in model.heads]
        self.heads.show_drawing(partial(_draw_heads, pictures, tips))

    def _pick_model(self) -> None:
        if self._runs:
            self.session.select(model=self._runs.model.name)

    def _pick_head(self, index: int) -> None:
        if self._runs:
            layer, head = self._runs.model.heads[index]
            self.session.select(model=self._runs.model.name, layer=layer, head=head)


def _draw_heads(pictures: list[PatchPicture], tips: list[str], drawing: Drawing, box: Rect) -> None:
    size = theme.px(11)
    drawing.text(
        (box.centre_x, box.bottom - 0.3 * size),
        "attention of each head",
        size,
        "muted",
        "centre",
        most=box.width,
    )
    draw_wall(pictures, drawing, box.adjusted(0, 0, 0, -1.1 * size), tips=tips, action="choose")


def _map(
    frame: Frame, runs: ModelRuns, result: ExampleResult, page: str, head: HeadName | None
) -> PatchPicture | None:
    """None while it is being worked out."""
    if head:
        return attention_on_picture(frame.shown, runs.model, result, head)
    if page == "attention" and (other := own_map(runs.model, frame.selection)):
        part = other[0]
        tensors = frame.answer(runs, Inside(frame.example, *part, frame.intervention(runs)))
        return mixing_on_picture(frame.shown, runs.model, part[0], tensors) if tensors else None
    return influence_on_picture(frame.shown, result)
