"""The Network view's diagram of one example."""

from collections.abc import Sequence

from explorer.analysis.questions import Flow, FollowExample, TensorName
from explorer.api.answers.array import Numbers
from explorer.api.answers.viewed import Viewed
from explorer.api.figure import Figure
from explorer.diagram.contents import Diagram
from explorer.diagram.layout import fit
from explorer.diagram.network import draw_diagram
from explorer.diagram.tuning import moved_parts
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.spec import reach
from explorer.spec.model import HeadName
from explorer.spec.shortening import shortened

_LONGEST_EXAMPLE = 300  # characters
_TITLE = "The example's way through the network"
_KEY = (
    "The stream runs from left to right. In its maps, blue is above zero and grey below, and the "
    "followed token's row is outlined."
)
_GRADIENT_KEY = "A brown strip shows how much of the answer's gradient reaches each token."


class NetworkDiagram(Numbers):
    """As an array, it is the followed answer's `probabilities`.

    `gradients` has, for each stream, the norm of that answer's gradient at each position.
    """

    _axes = "(classes,)"

    def __init__(self, viewed: Viewed, opened: HeadName, silenced: Sequence[HeadName]) -> None:
        self._viewed, self._opened, self._silenced = viewed, opened, silenced
        flow = self._flow(())
        self.probabilities, self.gradients = flow.probabilities, flow.gradients
        super().__init__(self.probabilities, viewed)

    def figure(self) -> Figure:
        shown, note = self._viewed.shown, f"{_KEY} {_GRADIENT_KEY}" if self.gradients else _KEY
        if not shown.task.shape.grid:  # the diagram has room only for short names of few tokens
            note += f" Its tokens: {shortened(' '.join(shown.names), _LONGEST_EXAMPLE)}"
        return self._viewed.figure(self._draw, _TITLE, 1000, 440, note)

    def _draw(self, drawing: Drawing, box: Rect) -> None:
        """The room decides which tensors are drawn, so only now can they be asked for."""
        model, shown = self._viewed.model, self._viewed.shown
        shape = shown.task.shape
        layout = fit(model, shape, box.width, box.height, self._opened)
        links = reach.links_by_layer(model, len(shown.example), shape.grid)
        flow, moved = self._flow(layout.tensors), moved_parts(self._viewed.runs)
        contents = Diagram(model, shown, flow, self._opened, self._silenced, links, moved)
        draw_diagram(contents, drawing, box, layout)

    def _flow(self, tensors: tuple[TensorName, ...]) -> Flow:
        viewed = self._viewed
        return viewed.ask(FollowExample(viewed.shown.example, viewed.shown.answer_index, tensors))
