"""The vectors of the tokens and of the positions, and what a head makes of the vocabulary."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from explorer.analysis.curves import curve_of
from explorer.analysis.history import Floats
from explorer.analysis.projection import aligned
from explorer.analysis.questions import (
    Embeddings,
    HeadHabits,
    MeasureHabits,
    Positions,
    Question,
    Vectors,
)
from explorer.drawing.picture import Picture
from explorer.drawing.plot import Plot, Series
from explorer.drawing.points import draw_points
from explorer.figures.maps import has_huge_vocabulary, head_label
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec import limits, reach
from explorer.spec.model import Model
from explorer.tasks.scoring import HELD_OUT_ROWS
from widgets.charts.drawn import Drawn
from widgets.charts.heat_map import HeatMap
from widgets.charts.line_chart import LineChart
from widgets.kit.controls import Label, Tabs
from widgets.kit.layouts import STRETCH, column, row
from widgets.kit.theme import Shade
from widgets.kit.titled import TitledCard
from widgets.views.inside.page import Page, Questions

POSITION_TITLES = {
    "sinusoidal": "Sinusoidal: waves of many lengths, added to each token",
    "learned": "Learned: a free vector for each position, added to its token",
    "rotary": "Rotary: one and the same query or key, turned by each position",
    "shaw": "Shaw: a learned vector for each distance, added to the key",
}
_MOST_HEADS = 8  # in the chart of biases


def positions_question(model: Model) -> Embeddings | Positions | None:
    """None if the model is told nothing of them."""
    relates = any(layer.uses_relative_positions for layer in model.named_layers.values())
    if model.adds_positions or (relates and model.position == "rotary"):
        return Embeddings(of_positions=True)
    return Positions() if relates and model.position != "none" else None


def why_absent(part: str, model: Model) -> str:
    if part == "habits":
        return f"{model.name} has no attention, and so no heads."
    if reach.sees_order(model):
        return (
            f"{model.name} has no positional encoding. It knows the order from how its "
            "layers are wired."
        )
    return (
        f"{model.name} is told nothing about positions, so shuffling its input "
        "only shuffles its output. Choose a position scheme in its embedding."
    )


class EmbeddingParts(Page):
    """The page's three parts, which it has on sequences and on pictures."""

    names = ("embeddings", "positions", "habits")

    def __init__(self, session: Session, first_title: str) -> None:
        super().__init__(session)
        titles = first_title, "Positions", "Seen by a head"
        self.parts = Tabs(dict(zip(self.names, titles, strict=True)))
        self.parts.chosen.connect(self.changed)

    @property
    def name(self) -> str:
        return self.parts.value

    def open_at(self, name: str, stage: str) -> None:
        self.parts.mark(name)

    @property
    def chooses(self) -> Literal["", "head"]:
        return "head" if self.name == "habits" else ""


class EmbeddingsPage(EmbeddingParts):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Tokens")
        self.map, self.points = HeatMap("Embeddings"), Drawn("Embeddings in a plane")
        self.chart = LineChart()
        self.about, self.kept = Label("", "muted", wrap=True), Label("", "muted", wrap=True)
        self.card = TitledCard("", (self.map, 1), self.about)
        self.plane = TitledCard("In two dimensions", (self.points, 1), self.kept)
        panes = row((self.card, 8), (self.plane, 5), (self.chart, 1), spacing=8)
        self.setLayout(column(row(self.parts, STRETCH), (panes, 1), spacing=5))
        self._drawn: tuple[object, Floats] = None, np.zeros((0, 2), dtype=np.float32)

    def _question(
        self, frame: Frame, runs: ModelRuns
    ) -> Question[Vectors | HeadHabits | dict[str, Floats]] | None:
        """None where the model has nothing of the kind."""
        model = runs.model
        if has_huge_vocabulary(frame.task) and self.name == "habits":  # they cover all its tokens
            self.parts.mark("embeddings")
        if self.name == "embeddings":
            return Embeddings(tokens=_own_tokens(frame))
        if self.name == "habits":
            head = frame.selection.head_of(model)
            return MeasureHabits(*head, frame.intervention(runs)) if head else None
        return positions_question(model)

    def questions(self, frame: Frame, runs: ModelRuns) -> Questions:
        if question := self._question(frame, runs):
            yield question, HELD_OUT_ROWS if isinstance(question, MeasureHabits) else 0

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        self.parts.buttons["habits"].setVisible(not has_huge_vocabulary(frame.task))
        model, question = runs.model, self._question(frame, runs)
        found = frame.answer(runs, question) if question else None
        by_distance = isinstance(found, dict) and "bias" in found
        self.chart.setVisible(by_distance)
        self.card.setVisible(not by_distance)
        self.plane.setVisible(isinstance(question, Embeddings))
        self.card.title.setText(self._title(frame, model))
        self.about.show_text(self._about(frame, found))
        if isinstance(found, Vectors):
            self._show_vectors(frame, runs, found)
        elif isinstance(found, HeadHabits):
            pictures = _habit_pictures(found, frame.task.classes)
            self.map.show_pictures(pictures, shares=[p.values.shape[1] + 8 for p in pictures])
        elif found and by_distance:
            self.chart.show_plot(_bias_plot(found["bias"]))
        elif found:
            clip = len(found["vectors"]) // 2
            rows = [f"{distance:+}" for distance in range(-clip, clip + 1)]
            self.map.show_pictures([_table(found["vectors"], rows, "distance")])
        else:
            self.points.show_message("")
            self.map.show_message(
                frame.placeholder(runs, question) if question else why_absent(self.name, model)
            )

    def _title(self, frame: Frame, model: Model) -> str:
        if self.name == "positions":
            return POSITION_TITLES.get(model.position, "Positions")
        if self.name == "habits":
            if not (head := frame.selection.head_of(model)):
                return "Heads"
            return f"{head_label(model, head)}: which tokens look for which, and what it copies"
        return "Each token's vector"

    def _about(self, frame: Frame, found: object) -> str:
        said = []
        if isinstance(found, HeadHabits):
            said.append(f"Means over {found.examples} held-out examples.")
            if found.copies is None:
                said.append("An encoder's head reaches the answers only through the decoder.")
            else:
                said.append("What it copies is its direct effect: later layers may change it.")
        if self.name != "positions" and len(frame.task.fields) > 1:
            how = (
                "counts under each" if self.name == "habits" else "its vector is the sum of theirs"
            )
            said.append(f"A token here has several parts, and {how}.")
        if self.name != "positions" and has_huge_vocabulary(frame.task):
            said.append(f"These are the text's tokens, of {len(frame.task.classes):,} in all.")
        elif (
            self.name != "positions" and sum(frame.task.shape.vocabulary) > limits.DRAWN_VOCABULARY
        ):
            said.append(f"Only the first {limits.DRAWN_VOCABULARY} tokens are drawn.")
        return " ".join(said)

    def _show_vectors(self, frame: Frame, runs: ModelRuns, found: Vectors) -> None:
        count, by_position = len(found.table), self.name == "positions"
        noun = "position" if by_position else "token"
        tokens = [frame.task.classes[token] for token in _own_tokens(frame)]
        tokens = tokens or [name for field in frame.task.fields for name in field][:count]
        names = [str(position) for position in range(count)] if by_position else tokens
        table = replace(_table(found.table, names, noun), title="As a table")
        alike = Picture(
            found.similarity, names, names, noun, title="How alike they are", quantity="cosine",
            scale="signed", colour="stream", legend=True,
        )  # fmt: skip
        self.map.show_pictures([table, alike], shares=(2, 3))
        key, (last, earlier) = (runs.history.spec.key, self.name, names), self._drawn
        self._drawn = key, aligned(found.points, earlier) if key == last else found.points
        self.points.show_drawing(
            partial(draw_points, self._drawn[1], names, "stream", joined=by_position)
        )
        self.kept.setText(f"This plane keeps {found.kept:.0%} of the variance.")


def _own_tokens(frame: Frame) -> tuple[int, ...]:
    """Of a huge vocabulary, those in the example; without its start, if it has others."""
    if not has_huge_vocabulary(frame.task):
        return ()
    return tuple(dict.fromkeys(x[0] for x in frame.example[1:] or frame.example))


def _table(values: Floats, rows: Sequence[str], noun: str) -> Picture:
    return Picture(
        values,
        rows,
        (),
        noun,
        "dimension",
        scale="signed",
        colour="stream",
        legend=True,
        stretch=True,
    )


def _habit_pictures(found: HeadHabits, classes: Sequence[str]) -> list[Picture]:
    looks = Picture(
        found.looks_for, found.queries, found.keys, "query", "key", "Looks for",
        quantity="mean weight", missing="never met", scale="size", legend=True,
    )  # fmt: skip
    if found.copies is None:
        return [looks]
    copies = Picture(
        found.copies, found.keys, classes[: found.copies.shape[1]], "token read", "answer",
        "Copies", quantity="adds to the logit", missing="never met", scale="signed",
        colour="value", legend=True,
    )  # fmt: skip
    return [looks, copies]


def _bias_plot(bias: Floats) -> Plot:
    distances = np.arange(bias.shape[1], dtype=np.float64) - bias.shape[1] // 2
    shown = bias[:_MOST_HEADS]
    series = [
        Series(
            f"Head {head + 1}",
            Shade("weight", head, len(shown), str(head + 1)),
            curve_of(distances, values[None].tolist()),
        )
        for head, values in enumerate(shown)
    ]
    title = "Bias added to the scores of the first attention layer"
    return Plot(title, series, "distance from query to key")
