"""What carries the difference between two examples: by layer and position, and by head."""

from explorer.figures import patching
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from widgets.charts.heat_map import HeatMap
from widgets.kit.controls import Button, Label
from widgets.kit.example_field import ExampleField
from widgets.kit.layouts import column, row
from widgets.kit.titled import TitledCard
from widgets.views.inside.page import Page, Questions
from widgets.views.inside.patched_heads import PatchedHeads

_HOW = "Each cell runs the second example with that one piece taken from the first."
_BY_POSITION = "By layer and position"
_NO_SECOND = "No token of this example can be changed. Type a second example of the same length."
_NO_DIFFERENCE = (
    "The model gives both examples the same logits here, so there is no difference to trace. "
    "Change a token that this answer can see."
)


def patching_questions(frame: Frame, runs: ModelRuns) -> Questions:
    if question := frame.patching(runs):
        yield question, len(runs.model.streams) * len(frame.example) + len(runs.model.heads)


class PatchingPage(Page):
    names = ("patching",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        tip = "Type an example of the same length, and press Enter"
        self.field = ExampleField("Second example", tip, session.examples.show_typed_second)
        tip = "Change something else that the answer depends on"
        another = Button("Suggest another", session.examples.show_next_second, tip=tip)
        another.setProperty("control", True)
        self.about = Label("", wrap=True)
        self.streams, self.heads = HeatMap("Patching by position"), PatchedHeads(session)
        self.streams.clicked.connect(self._pick)
        self.by_head = self.heads.on_card("By head, at all positions")
        self.by_position = TitledCard(_BY_POSITION, (self.streams, 1))
        maps = row((self.by_position, 7), (self.by_head, 3), spacing=8)
        second = row(Label("Second example", "muted"), (self.field, 1), another)
        self.setLayout(column(second, self.field.error, (maps, 1), self.about, spacing=5))

    def questions(self, frame: Frame, runs: ModelRuns) -> Questions:
        return patching_questions(frame, runs)

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        model, second, question = runs.model, frame.second, frame.patching(runs)
        self.field.show_text(frame.task.text(second.tokens) if second else "")
        found = frame.so_far(runs, question) if question else None
        self.by_head.setVisible(bool(model.heads))
        about = f"{_HOW} {patching.about_answers(frame.shown, found)}" if found else _HOW
        self.about.setText(about)
        filling = bool(found and question and not frame.answer(runs, question))
        self.by_position.title.setText(_BY_POSITION + (" (still filling in…)" if filling else ""))
        if not (found and second and found.streams):
            waiting = frame.placeholder(runs, question) if question else _NO_SECOND
            self.streams.show_message(_NO_DIFFERENCE if found else waiting)
            self.heads.show_message("")
            return
        pictures = patching.by_position(model, frame.shown, second, found)
        self.streams.show_pictures(pictures, per_row=1)
        self.heads.show_result(frame, model, found)

    def _pick(self, index: int, row_: int, position: int) -> None:
        """A click on a position that has an answer traces that one."""
        if frame := self.session.frame:
            token = frame.shown.token_at(None if index else "embedding", position)
            if token in frame.shown.solved.at[0]:
                self.session.select(token=token)
