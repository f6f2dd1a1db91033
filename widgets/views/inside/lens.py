"""What the model would answer after each layer, and what each part adds to the answer."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from explorer.analysis.questions import Flow, FollowExample, SplitLogit
from explorer.as_python.on_show import OnShow
from explorer.figures import maps
from explorer.figures.lens import LENS_TITLE, draw_terms, lens_picture, terms_title
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.session.shown_example import ShownExample
from explorer.spec.model import HeadName, Model
from widgets.charts.heat_map import HeatMap
from widgets.charts.patch_view import PatchView
from widgets.kit.controls import Label
from widgets.kit.layouts import row
from widgets.kit.titled import TitledCard
from widgets.views.inside.page import Page, Questions

_LENS = (
    "The model's own read-out, applied to the stream after each layer. A cell gives its answer, "
    "and is shaded by the probability of the right one. Click a column to choose it."
)
_TEXT_LENS = (
    "The model's own read-out, applied after each {stage}. A cell gives its guess, shaded by the "
    "probability of the text's next token{last}."
)
_LAST_COLUMN = "; in the last column, of its own final guess"
_DECODER = " The encoder reaches the answer only through the decoder: see Patching."
_DIRECT = (
    "These are direct effects only. A layer can also matter by preparing a later one, which "
    "Patching tests."
)
_OUTPUT_BIAS = " A layer's bar is its heads plus its output bias. Click a head to select it."
_NO_RESIDUAL = (
    "Without a residual path, only the last layer writes to the answer. Patching tests the others."
)


class LensAndTerms(Page):
    """What the Lens page has on any task. A subclass draws the lens."""

    names = ("lens",)

    def __init__(self, session: Session, lens: QWidget) -> None:
        super().__init__(session)
        self.bars = PatchView("What each part adds")
        self.bars.clicked.connect(self._select_head)
        self._heads: list[HeadName] = []
        self.about_map = Label("", "muted", wrap=True)
        self.about_bars = Label("", "muted", wrap=True)
        left = TitledCard(LENS_TITLE, (lens, 1), self.about_map)
        self.right = TitledCard("", (self.bars, 1), self.about_bars)
        self.setLayout(row((left, 6), (self.right, 5), spacing=8))

    def on_show(self, card: QWidget | None) -> OnShow:
        part = "contributions" if card is self.right else "lens"
        return OnShow("inside", self.name, part if card else "")

    def _asked(self, frame: Frame, runs: ModelRuns) -> tuple[FollowExample, SplitLogit]:
        example, answer, own = frame.example, frame.shown.answer_index, frame.intervention(runs)
        return FollowExample(example, answer, (), own), SplitLogit(example, answer, own)

    def questions(self, frame: Frame, runs: ModelRuns) -> Questions:
        return ((question, 4) for question in self._asked(frame, runs))

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        (follow, split), model, shown = self._asked(frame, runs), runs.model, frame.shown
        self._show_lens(frame, runs, follow)
        terms = frame.answer(runs, split)
        about = _DIRECT if model.residual else _NO_RESIDUAL
        self.about_bars.setText(about + (_OUTPUT_BIAS if model.heads else ""))
        if terms:
            self._heads, chosen = model.every_head, frame.selection.part_of(model)
            marked = chosen if chosen in self._heads else None
            self.bars.show_drawing(partial(draw_terms, model, terms, chosen=marked))
        else:
            self.bars.show_message("")
        self.right.title.setText(terms_title(shown, terms) if terms else "What each part adds")

    def _select_head(self, index: int) -> None:
        layer, head = self._heads[index]
        self.session.select(layer=layer, head=head)

    def _show_lens(self, frame: Frame, runs: ModelRuns, follow: FollowExample) -> None:
        raise NotImplementedError


class LensPage(LensAndTerms):
    def __init__(self, session: Session) -> None:
        self.map = HeatMap("The lens")
        super().__init__(session, self.map)
        self.map.clicked.connect(self._pick)
        self._shown: ShownExample | None = None

    def _show_lens(self, frame: Frame, runs: ModelRuns, follow: FollowExample) -> None:
        flow, model, shown = frame.answer(runs, follow), runs.model, frame.shown
        self._shown = shown
        about = _about_text(shown, model, flow) if shown.task.writes else _LENS
        self.about_map.setText(about + (_DECODER if model.decoder else ""))
        if flow:
            self.map.show_pictures([lens_picture(shown, model, flow.lens)])
        else:
            self.map.show_message(frame.placeholder(runs, follow))

    def _pick(self, index: int, row_: int, column: int) -> None:
        if self._shown and (token := self._shown.token_at(None, column)) is not None:
            self.session.select(token=token)


def _about_text(shown: ShownExample, model: Model, flow: Flow | None) -> str:
    lenses = flow.lens.values() if flow else ()
    guesses_last = not shown.solved.scored[0, -1] and any(np.isfinite(x.right[-1]) for x in lenses)
    stage = "block" if maps.has_blocks(model) else "layer"
    about = _TEXT_LENS.format(stage=stage, last=_LAST_COLUMN if guesses_last else "")
    at, length = shown.solved.at[0], len(shown.example)
    if len(at) < length and at[-1] == length - 1:
        about += f" These are the last {len(at)} of {length} tokens."
    return about
