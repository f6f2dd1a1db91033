"""What carries the difference between two examples: by layer and position, and by head."""

from dataclasses import replace

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.questions import Patched, PatchExample
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.session.shown_example import ShownExample
from explorer.spec.model import Model, in_decoder
from widgets.charts.heat_map import HeatMap
from widgets.charts.picture import Picture
from widgets.figures.maps import stream_label
from widgets.kit.controls import Button, Label, column, row
from widgets.kit.example_field import ExampleField
from widgets.kit.titled import Titled
from widgets.views.inside.page import Page, Questions

_HOW = (
    "Each cell runs the second example with that one piece taken from the first, and shows how "
    "much of the difference between their logits comes back."
)
_NO_SECOND = "No token of this example can be changed. Type a second example of the same length."
_NO_DIFFERENCE = (
    "The model gives both examples the same logits here, so there is no difference to trace. "
    "Change a token that this answer can see."
)


class PatchingPage(Page):
    names = ("patching",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        tip = "Type an example of the same length, and press Enter"
        self.field = ExampleField("Second example", tip, session.type_second_example)
        tip = "Change something else that the answer depends on"
        another = Button("Suggest another", session.another_second_example, tip=tip)
        another.setProperty("control", True)
        self.about = Label("", wrap=True)
        self.streams, self.heads = HeatMap("Patching by position"), HeatMap("Patching by head")
        self.streams.clicked.connect(self._pick)
        self.by_head = Titled("By head, at all positions", (self.heads, 1))
        maps = row(
            (Titled("By layer and position", (self.streams, 1)), 7), (self.by_head, 3), spacing=8
        )
        second = row(Label("Second example", "muted"), (self.field, 1), another)
        self.setLayout(column(second, self.field.error, (maps, 1), self.about, spacing=5))

    def _question(self, frame: Frame, runs: ModelRuns) -> PatchExample | None:
        if not frame.second:
            return None
        answer = frame.shown.answer_index
        return PatchExample(frame.example, frame.second.example, answer, frame.intervention(runs))

    def questions(self, frame: Frame, runs: ModelRuns) -> Questions:
        if question := self._question(frame, runs):
            yield question, len(runs.model.streams) * len(frame.example) + len(runs.model.heads)

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        model, second, question = runs.model, frame.second, self._question(frame, runs)
        self.field.show_text(frame.task.text(second.tokens) if second else "")
        found = frame.answer(runs, question) if question else None
        self.by_head.setVisible(bool(model.heads))
        self.about.setText(
            f"{_answers(frame.shown, second, found)} {_HOW}" if found and second else _HOW
        )
        if not (found and second and found.streams):
            waiting = frame.placeholder(runs, question) if question else _NO_SECOND
            self.streams.show_message(_NO_DIFFERENCE if found else waiting)
            self.heads.show_message("")
            return
        pictures = _by_position(model, frame.shown, second, found)
        self.streams.show_pictures(pictures, per_row=1)
        if found.heads:
            most = max(map(len, found.heads.values()))
            rows = [
                np.pad(x, (0, most - len(x)), constant_values=np.inf) for x in found.heads.values()
            ]
            names = [model.label(name, short=True) for name in found.heads]
            picture = _picture(rows, names, [str(head + 1) for head in range(most)])
            self.heads.show_pictures([replace(picture, column_title="head")])

    def _pick(self, index: int, row_: int, position: int) -> None:
        """A click on a position that has an answer traces that one."""
        if frame := self.session.frame:
            token = frame.shown.token_at(None if index else "embedding", position)
            if token in frame.shown.solved.at[0]:
                self.session.select(token=token)


def _answers(first: ShownExample, second: ShownExample, found: Patched) -> str:
    at, classes = first.answer_position, first.task.classes
    where = "The" if first.task.pooled else f"At {first.names[at]} (position {at}), the"
    if first.task.sequence:
        where = f"As its answer {first.answer_index + 1}, the"
    one, other = (classes[answer] for answer in found.answers)
    said = f"{where} model answers {one} to the first example and {other} to the second."
    return said + f" To save time, up to {found.together} positions are patched at once." * (
        found.together > 1
    )


def _picture(rows: list[Floats], names: list[str], columns: list[str]) -> Picture:
    values = np.array(rows)
    return Picture(
        values,
        names,
        columns,
        quantity="share that comes back",
        missing="no such head",
        scale="signed",
        most=1,
        share=True,
        colour="influence",
        texts=[[_percent(value) for value in line] for line in values.tolist()]
        if values.size < 800
        else None,
        legend=True,
        stretch=True,
        tallest=130,
    )


def _percent(share: float) -> str:
    return f"{share:.0%}".replace("-", "−") if 0.005 <= abs(share) < np.inf else ""


def _by_position(
    model: Model, first: ShownExample, second: ShownExample, found: Patched
) -> list[Picture]:
    """One picture; and a second for a decoder, whose positions are its answers."""
    tokens = [a if a == b else f"{a}/{b}" for a, b in zip(first.names, second.names, strict=True)]
    answers = [str(index + 1) for index in range(first.solved.at.size)]
    pictures = []
    for decodes, columns, title in (
        (False, tokens, "token, in the first/second example"),
        (True, answers, "answer being written"),
    ):
        if names := [name for name in found.streams if in_decoder(name) == decodes]:
            labels = [stream_label(model, name) for name in names]
            picture = _picture([found.streams[name] for name in names], labels, columns)
            answered = first.answer_index if decodes else first.answer_position
            is_read = decodes or not (model.decoder or first.task.pooled)
            pictures.append(
                replace(picture, column_title=title, column=answered if is_read else None)
            )
    return pictures
