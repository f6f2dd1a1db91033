"""What one model writes at the step on show."""

from functools import partial

from explorer.analysis.questions import Write
from explorer.screens.answers import answered, draw_answers
from explorer.screens.writing import draw_items, draw_passages
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.writing import has_short_lines
from explorer.tasks.language import as_language
from explorer.tasks.pairs.task import Pairs
from widgets.charts.drawn import Drawn
from widgets.kit import theme


class Samples(Drawn):
    def __init__(self) -> None:
        super().__init__("What the model writes")

    def show_samples(self, frame: Frame, runs: ModelRuns, question: Write) -> str:
        """Returns a remark if they are unfinished, or of an earlier step, as long ones may be."""
        if not (found := frame.latest(runs, question)):
            waiting = frame.placeholder(runs, question)
            self.show_message("Writing…" if frame.playing and not frame.loading else waiting)
            return ""
        step, samples = found
        large = self.width() > theme.px(420) and self.height() > theme.px(300)
        if isinstance(task := runs.task, Pairs):
            answers = answered(task, question, samples)
            self.show_drawing(partial(draw_answers, answers, theme.px(16 if large else 13)))
        elif has_short_lines(as_language(task)):
            self.show_drawing(partial(draw_items, samples, theme.px(22 if large else 16)))
        else:
            self.show_drawing(partial(draw_passages, samples, theme.px(16 if large else 13)))
        if step != runs.snapshot_step:
            return f"Written at step {step:,}."
        return "" if frame.is_answered_at(runs, step, question) else "Still writing…"
