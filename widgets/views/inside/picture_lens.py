"""The Lens page on pictures: what each patch would answer after each layer."""

from functools import partial

from explorer.analysis.picture_questions import LensByPatch
from explorer.analysis.questions import FollowExample
from explorer.drawing.picture_wall import draw_wall
from explorer.figures.on_pictures import lens_on_picture
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from widgets.views.inside.lens import LensAndTerms
from widgets.views.inside.page import Questions
from widgets.views.pointing import PointingView

_LENS = (
    "The model's own read-out, applied after each layer. Under each picture is its answer. The "
    "colour is what it makes of each patch alone, which it was not trained to read."
)
_CELL_LENS = (
    "The model's own read-out, applied to each patch after each layer. Under each picture is its "
    "answer for the marked cell. Click another to choose it."
)


class PictureLensPage(LensAndTerms):
    def __init__(self, session: Session) -> None:
        self.map = PointingView(session, "The lens")
        super().__init__(session, self.map)

    def _by_patch(self, frame: Frame, runs: ModelRuns) -> LensByPatch:
        return LensByPatch(frame.example, frame.shown.answer_index, frame.intervention(runs))

    def questions(self, frame: Frame, runs: ModelRuns) -> Questions:
        yield from super().questions(frame, runs)
        yield self._by_patch(frame, runs), 2

    def _show_lens(self, frame: Frame, runs: ModelRuns, follow: FollowExample) -> None:
        flow, found = frame.answer(runs, follow), frame.answer(runs, self._by_patch(frame, runs))
        self.about_map.setText(_CELL_LENS if frame.task.shape.cells else _LENS)
        if flow and found:
            pictures = lens_on_picture(frame.shown, runs.model, flow, found)
            self.map.show_drawing(partial(draw_wall, pictures, scale=pictures[0].shading))
        else:
            self.map.show_message(frame.placeholder(runs, follow))
