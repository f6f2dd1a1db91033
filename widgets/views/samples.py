"""What one model writes at the step on show."""

from functools import partial

from explorer.analysis.questions import Write
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Group
from explorer.screens.answers import answered, draw_answers
from explorer.screens.writing import draw_items, draw_passages
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.writing import has_short_lines
from explorer.tasks.language import as_language
from explorer.tasks.pairs.task import Pairs
from widgets.charts.drawn import Draw, Drawn
from widgets.kit import theme

_FADED = 0.5


def _draw_as_earlier(step: int, draw: Draw, drawing: Drawing, box: Rect) -> None:
    """Faded and dated, so that they are not taken for those that the score is about."""
    size = theme.px(14)
    at = box.left + 2, box.top + 0.6 * size
    drawing.text(at, f"From step {step:,}. Updating…", size, bold=True, most=box.width)
    first = len(drawing.marks)
    draw(drawing, box.adjusted(0, 1.6 * size, 0, 0))
    drawing.marks[first:] = [Group(drawing.marks[first:], opacity=_FADED)]


class Samples(Drawn):
    def __init__(self) -> None:
        super().__init__("What the model writes")

    def show_samples(self, frame: Frame, runs: ModelRuns, question: Write) -> str:
        """Returns a remark if they are unfinished. Long ones may be of an earlier step."""
        if not (found := frame.latest(runs, question)):
            waiting = frame.placeholder(runs, question)
            self.show_message("Writing…" if frame.playing and not frame.loading else waiting)
            return ""
        step, samples = found
        large = self.width() > theme.px(420) and self.height() > theme.px(300)
        if isinstance(task := runs.task, Pairs):
            answers = answered(task, question, samples)
            draw = partial(draw_answers, answers, theme.px(16 if large else 13))
        elif has_short_lines(as_language(task)):
            draw = partial(draw_items, samples, theme.px(22 if large else 16))
        else:
            draw = partial(draw_passages, samples, theme.px(16 if large else 13))
        if step != runs.snapshot_step:
            self.show_drawing(partial(_draw_as_earlier, step, draw))
            return ""
        self.show_drawing(draw)
        return "" if frame.is_answered_at(runs, step, question) else "Still writing…"
