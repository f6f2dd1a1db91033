"""The vectors of the tokens and of the positions, and what a head makes of the vocabulary."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from explorer.analysis.curves import curve_of
from explorer.analysis.history import Floats
from explorer.analysis.questions import Embeddings, Example, HeadHabits, Positions, Vectors
from explorer.drawing.picture import WIDE_MODEL, Picture, usual_size
from explorer.drawing.plot import Plot, Series
from explorer.drawing.theme import Shade
from explorer.figures.maps import has_huge_vocabulary, head_label
from explorer.spec import limits, reach
from explorer.spec.model import HeadName, Model
from explorer.spec.task import TaskSpec
from explorer.tasks.task import Task

TOKENS_TITLE = "Each token's vector"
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
    if part == "habits" and model.headed_layers:
        return f"The heads of {model.name} have no softmax, and so no weights to average."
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


def own_tokens(task: Task[TaskSpec], example: Example) -> tuple[int, ...]:
    """Of a huge vocabulary, those in the example; without its start, if it has others."""
    if not has_huge_vocabulary(task):
        return ()
    return tuple(dict.fromkeys(x[0] for x in example[1:] or example))


def row_names(task: Task[TaskSpec], question: Embeddings, found: Vectors) -> list[str]:
    """The token or the position that each vector stands for."""
    if question.of_positions:
        return [str(position) for position in range(len(found.table))]
    if question.tokens:
        return [task.classes[token] for token in question.tokens]
    return [name for field in task.fields for name in field][: len(found.table)]


def vector_pictures(found: Vectors, names: Sequence[str], noun: str) -> list[Picture]:
    alike = Picture(
        found.similarity, names, names, noun, title="How alike they are", quantity="cosine",
        scale="signed", colour="stream", legend=True,
    )  # fmt: skip
    return [replace(_table(found.table, names, noun), title="As a table"), alike]


def about_tokens(task: Task[TaskSpec], habits: HeadHabits | None = None) -> str:
    """What to say under the tokens' vectors, or under a head's habits."""
    said = []
    if habits:
        said.append(f"Means over {habits.examples} held-out examples.")
        if habits.copies is None:
            said.append("An encoder's head reaches the answers only through the decoder.")
        else:
            said.append("What it copies is its direct effect: later layers may change it.")
    if len(task.fields) > 1:
        how = "counts under each" if habits else "its vector is the sum of theirs"
        said.append(f"A token here has several parts, and {how}.")
    if has_huge_vocabulary(task):
        said.append(f"These are the text's tokens, of {len(task.classes):,} in all.")
    elif sum(task.shape.vocabulary) > limits.DRAWN_VOCABULARY:
        said.append(f"Only the first {limits.DRAWN_VOCABULARY} tokens are drawn.")
    return " ".join(said)


def distances_of(count: int) -> range:
    """From a query to its keys, in a table that reaches equally far both ways."""
    return range(-(count // 2), count // 2 + 1)


def distance_table(vectors: Floats) -> Picture:
    return _table(vectors, [f"{distance:+}" for distance in distances_of(len(vectors))], "distance")


def _table(values: Floats, rows: Sequence[str], noun: str) -> Picture:
    return Picture(
        values, rows, (), noun, "dimension", scale="signed", colour="stream", legend=True,
        stretch=True, most=usual_size(values) if values.shape[1] > WIDE_MODEL else 0,
    )  # fmt: skip


def bias_plot(bias: Floats) -> Plot:
    distances = np.array(distances_of(bias.shape[1]), dtype=np.float64)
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


def habits_title(model: Model, head: HeadName) -> str:
    return f"{head_label(model, head)}: which tokens look for which, and what it copies"


def habit_pictures(found: HeadHabits, classes: Sequence[str]) -> list[Picture]:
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


def habit_shares(pictures: Sequence[Picture]) -> list[int]:
    """Of the width, so that their cells come out about equally large."""
    return [picture.values.shape[1] + 8 for picture in pictures]
