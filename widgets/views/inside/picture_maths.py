"""The Maths page on pictures. Its weights are a layer's mixing, and the receptive field."""

from functools import partial

from explorer.analysis.history import Floats
from explorer.analysis.questions import ExampleResult
from explorer.drawing.picture_wall import draw_wall
from explorer.figures.on_pictures import (
    grid_read_by,
    is_circular,
    mixing_on_picture,
    receptive_fields,
)
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.explanation import MIXING
from widgets.kit.controls import Label
from widgets.kit.layouts import Box, row
from widgets.kit.titled import TitledCard
from widgets.views.inside.maths import MathsPage
from widgets.views.pointing import PointingView

_FIELD = (
    "The pixels from which any path leads to the marked place. Layers that add none are left out. "
    "Point at a place to follow it, and click to keep it."
)
_CIRCULAR = "With circular padding, a kernel that passes an edge reads on at the opposite one."
_COMPUTED = "These weights are worked out anew for each picture."
_FIXED = "This is the same for every picture."
_PATHS = "The colour shows which places it can read."


class PictureMathsPage(MathsPage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.asking = PointingView(session, "The query's place")
        self.beside_numbers.addWidget(self.asking, 1)
        self.mixing = PointingView(session, "What the marked place reads")
        self.fields = PointingView(session, "The receptive field")
        self.about_mixing = Label("", "muted", wrap=True)
        left = TitledCard("What this layer reads", (self.mixing, 1), self.about_mixing)
        self.about_fields = Label(_FIELD, "muted", wrap=True)
        right = TitledCard(
            "The receptive field, layer by layer", (self.fields, 1), self.about_fields
        )
        self._on_pictures = Box(row((left, 2), (right, 3), spacing=8))
        self._stack.addWidget(self._on_pictures)

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        super().show_runs(frame, runs)
        question = self._question(frame, runs)
        if tensors := frame.answer(runs, question):
            picture = mixing_on_picture(frame.shown, runs.model, question.layer, tensors)
            (self.asking if self.query.isVisibleTo(self) else self.mixing).show_picture(picture)
        else:
            self.asking.show_message("")

    def _show_weights(
        self, frame: Frame, runs: ModelRuns, tensors: dict[str, Floats], result: ExampleResult
    ) -> None:
        self._stack.setCurrentWidget(self._on_pictures)
        layer = runs.model.named_layers[frame.selection.part_of(runs.model)[0]]
        about = _COMPUTED if "weights" in tensors else _FIXED
        if not (MIXING.name in tensors or "weights" in tensors):
            about = _PATHS
        self.about_mixing.setText(f"{layer.mixing} {about}")
        wraps = any(map(is_circular, runs.model.layers))
        self.about_fields.setText(f"{_FIELD} {_CIRCULAR}" if wraps else _FIELD)
        fields = receptive_fields(frame.shown, runs.model)
        self.fields.show_drawing(partial(draw_wall, fields, scale=fields[0].shading))

    def _pick(self, query: int) -> None:
        if self._shown:
            frame, runs = self._shown
            layers = self._question(frame, runs).layer, "embedding"
            read, own = (grid_read_by(frame.shown, runs.model, name) for name in layers)
            self.session.select(token=own.position_of(query, read))
