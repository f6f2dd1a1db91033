"""A published vision transformer at a glance: its answer, what that rests on, and its heads."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy

from explorer.analysis.questions import MeasureHeads, RunExample
from explorer.drawing.patch_picture import token_name
from explorer.figures import maps, on_pictures
from explorer.figures.head_reach import Reaches, describe_reaches, draw_reaches
from explorer.figures.picture_answers import PictureAnswer, draw_picture_answer
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.model import HeadName
from explorer.tasks.pictures.covering import as_pictures, covers_for
from widgets.charts.drawn import Drawn
from widgets.charts.patch_view import PatchView
from widgets.kit import theme
from widgets.kit.controls import ElidedLabel
from widgets.kit.guard import guarded
from widgets.kit.layouts import column, row
from widgets.kit.plain_text import set_tooltip
from widgets.kit.titled import TitledCard
from widgets.views.example.card import ExampleCard
from widgets.views.inside.page import Page, Questions
from widgets.views.pointing import PointingView

_LOOK_MILLISECONDS = 150
_REACH = "How far from itself a patch looks, on average. Click a head."


class AnswerPage(Page):
    names = ("answer",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.example, self.labels = ExampleCard(session.examples.canvas), Drawn("Its answer")
        self.example.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.covering = PatchView("What matters when covered")
        self.head = PointingView(session, "The chosen head")
        self.reach = PatchView("The heads by their reach")
        self.reach.clicked.connect(self._choose_head)
        self._covering_card = TitledCard("", (self.covering, 1))
        self._head_card = TitledCard("", (self.head, 1))
        self._reach_card = TitledCard("", (self.reach, 1), controls=[ElidedLabel(_REACH, "small")])
        self._labels_card = TitledCard("", (self.labels, 1))
        left = column((self.example, 13), (self._labels_card, 7), spacing=8)
        pictures = row((self._covering_card, 1), (self._head_card, 1), spacing=8)
        right = column((pictures, 1), (self._reach_card, 1), spacing=8)
        self.setLayout(row((left, 3), (right, 5), spacing=8))
        self._shown: tuple[Frame, ModelRuns] | None = None
        self._timer = QTimer(self, interval=_LOOK_MILLISECONDS)
        self._timer.timeout.connect(self._say_if_outdated)

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _say_if_outdated(self) -> None:
        """After a stroke no frame comes until its answer does, which takes a while."""
        is_outdated = self._shown and self._shown[0].example != self.session.example
        self._labels_card.title.setText("Its answer (computing…)" if is_outdated else "Its answer")

    def questions(self, frame: Frame, runs: ModelRuns) -> Questions:
        yield frame.without_influence(runs), 0
        yield _reach_question(frame, runs), 1
        yield _covering_question(frame, runs), len(covers_for(as_pictures(frame.task)))

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        self._shown = frame, runs
        self.example.refresh()
        self._say_if_outdated()
        question = frame.without_influence(runs)
        if result := frame.answer(runs, question):
            answer = PictureAnswer.of(frame.shown, result, runs.model.colour)
            self.labels.show_drawing(partial(draw_picture_answer, answer, theme.px(14)))
        else:
            self.labels.show_message(frame.placeholder(runs, question))
        self._show_covering(frame, runs)
        self._show_head(frame, runs)
        self._show_reach(frame, runs)

    def _show_covering(self, frame: Frame, runs: ModelRuns) -> None:
        question = _covering_question(frame, runs)
        so_far = "" if frame.answer(runs, question) else " (measuring…)"
        self._covering_card.title.setText(f"What matters when covered{so_far}")
        set_tooltip(self._covering_card.title, on_pictures.about_influence(frame.shown))
        if result := frame.so_far(runs, question):
            self.covering.show_picture(on_pictures.influence_on_picture(frame.shown, result))
        else:
            self.covering.show_message(frame.placeholder(runs, question))

    def _show_head(self, frame: Frame, runs: ModelRuns) -> None:
        question, head = frame.without_influence(runs), _head_on_show(frame, runs)
        if not (head and (result := frame.answer(runs, question))):
            self.head.show_message(frame.placeholder(runs, question))
            return
        self.head.show_picture(
            on_pictures.attention_on_picture(frame.shown, runs.model, result, head)
        )
        grid = as_pictures(frame.task).grid
        looking = token_name(grid, frame.shown.place_in(grid))
        label = maps.head_label(runs.model, head)
        if head in frame.full_intervention(runs).silenced:
            label += " (silenced)"
        self._head_card.title.setText(f"{label}: where {looking} looks")

    def _show_reach(self, frame: Frame, runs: ModelRuns) -> None:
        question = _reach_question(frame, runs)
        self._reach_card.title.setText(f"All {len(runs.model.heads)} heads by their reach")
        if measured := frame.answer(runs, question):
            reaches = replace(Reaches.of(frame, runs, measured), chosen=_head_on_show(frame, runs))
            self.reach.show_drawing(partial(draw_reaches, reaches))
            self.reach.setAccessibleDescription(describe_reaches(reaches))
        else:
            self.reach.show_message(frame.placeholder(runs, question))

    def _choose_head(self, number: int) -> None:
        """Reach is that of patches. So the middle one is followed, unless a token was chosen."""
        if self._shown:
            frame, runs = self._shown
            (layer, head), grid = runs.model.heads[number], as_pictures(frame.task).grid
            token = self.session.selection.token
            token = grid.position_at(grid.height / 2, grid.width / 2) if token is None else token
            self.session.select(layer=layer, head=head, token=token)


def _head_on_show(frame: Frame, runs: ModelRuns) -> HeadName | None:
    """Until one is chosen it is the last, since at first the class token mostly looks at itself."""
    return frame.selection.head_of(runs.model) if frame.selection.layer else runs.model.heads[-1]


def _reach_question(frame: Frame, runs: ModelRuns) -> MeasureHeads:
    return MeasureHeads(frame.intervention(runs), frame.example)


def _covering_question(frame: Frame, runs: ModelRuns) -> RunExample:
    return RunExample(frame.example, intervention=frame.intervention(runs))
