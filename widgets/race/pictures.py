"""A model's answers, influence and attention as pictures. The inside view uses them too."""

import math

import numpy as np

from explorer.results.questions import Look, Sight
from explorer.session.frame import Frame
from explorer.session.lane import Lane
from explorer.spec.model import Model, part_label
from explorer.tasks.task import Ints
from widgets.charts.picture import Chip, Picture, written

HeadName = tuple[str, int]
_MOST_WRITTEN = 36  # cells; in a larger map the numbers would only be clutter


def glance(frame: Frame, lane: Lane) -> Look:
    """The answers and the attention, without the influence map."""
    return Look(frame.example, influence=False, intervention=frame.intervention(lane))


def heads_of(model: Model) -> list[HeadName]:
    return [(name, h) for name, layer in model.attention_layers.items() for h in range(layer.heads)]


def chosen_head(frame: Frame, model: Model) -> HeadName | None:
    heads, wanted = heads_of(model), (frame.selection.layer, frame.selection.head)
    return wanted if wanted in heads else next(iter(heads), None)


def head_label(model: Model, head: HeadName, *, brief: bool = False) -> str:
    layer, index = head
    if len(model.attention_layers) == 1:
        return f"Head {index + 1}"
    part = part_label(layer)
    return f"{part[0]}{part.split()[1]} H{index + 1}" if brief else f"{part}, head {index + 1}"


def answer_chips(frame: Frame, sight: Sight) -> list[Chip]:
    classes, chips = frame.task.classes, []
    rows = np.nan_to_num(sight.probabilities)
    for probabilities, target in zip(rows, frame.solved.targets[0].tolist(), strict=True):
        best = int(probabilities.argmax())
        truth = f"The right answer is {classes[target]}." if target >= 0 else "It is not scored."
        tip = f"Answers {classes[best]}, with probability {probabilities[best]:.2f}. {truth}"
        chips.append(Chip(classes[best], bool(best == target) if target >= 0 else None, tip))
    return chips


def influence_picture(frame: Frame, sight: Sight, *, titles: bool = False) -> Picture:
    unknown = np.full(frame.needs.shape, np.nan, dtype=np.float32)
    picture = Picture(
        unknown if sight.influence is None else sight.influence,
        rows=[frame.names[at] for at in frame.solved.at[0]],
        columns=frame.names,
        row_title="answer at" * titles,
        column_title="swapped token" * titles,
        quantity="influence",
        missing="not measured",
        colour="ink",
        marks=frame.needs,
        chips=answer_chips(frame, sight),
        row=None if frame.selection.token is None else frame.answer_index,
    )
    return _wrapped(picture, frame.needs) if frame.task.pooled else picture


def _wrapped(picture: Picture, needs: Ints) -> Picture:
    """A single answer's row, set in lines like text, with each token inside its cell."""
    names = list(picture.columns)
    wanted = math.sqrt(len(names) * (2.6 if max(map(len, names)) <= 2 else 0.9))
    lines = max(1, round(len(names) / wanted))
    across = math.ceil(len(names) / lines)
    spare = -len(names) % across
    values = np.pad(picture.values[0], (0, spare), constant_values=np.inf).reshape(-1, across)
    names += [""] * spare
    return Picture(
        values,
        quantity=picture.quantity,
        missing=picture.missing,
        colour=picture.colour,
        marks=np.pad(needs[0], (0, spare)).reshape(values.shape),
        chips=[*[None] * (len(values) - 1), *picture.chips],
        texts=[names[start : start + across] for start in range(0, len(names), across)],
        wrapped=True,
        stretch=True,
    )


def axes_of(frame: Frame, model: Model, sight: Sight, layer: str) -> tuple[list[str], list[str]]:
    """The labels of a layer's queries and keys. A decoder's positions go by what it wrote there."""
    if layer.startswith("layers"):
        return frame.names, frame.names
    answers = [chip.text for chip in answer_chips(frame, sight)]
    is_cross = model.named_layers[layer].kind == "cross_attention"
    return answers, frame.names if is_cross else ["start", *answers[:-1]]


def query_row(frame: Frame, layer: str) -> int:
    """The selected token, as a row of a layer's maps."""
    if layer.startswith("decoder"):
        return frame.answer_index
    token = frame.selection.token
    known = token is not None and token < len(frame.example)
    return token if known and token is not None else int(frame.solved.at[0, frame.answer_index])


def token_at(frame: Frame, layer: str, row: int) -> int | None:
    """The inverse of `query_row`; None outside the map."""
    tokens = frame.solved.at[0] if layer.startswith("decoder") else range(len(frame.example))
    return int(tokens[row]) if 0 <= row < len(tokens) else None


def attention_picture(frame: Frame, model: Model, sight: Sight, head: HeadName) -> Picture:
    layer, index = head
    weights = sight.weights[layer][index]
    queries, keys = axes_of(frame, model, sight, layer)
    chips: list[Chip | None] = []
    marks = None
    if layer.startswith("decoder") or not model.decoder:
        unanswered = len(weights) - len(frame.needs)
        chips = [*[None] * unanswered, *answer_chips(frame, sight)]
        if keys is frame.names:
            marks = np.pad(frame.needs, ((unanswered, 0), (0, 0)))
    return Picture(
        weights,
        rows=queries,
        columns=keys,
        row_title="query",
        column_title="key",
        quantity="weight",
        texts=written(weights) if weights.size <= _MOST_WRITTEN else None,
        marks=marks,
        chips=chips,
        row=None if frame.selection.token is None else query_row(frame, layer),
    )


def thumbnail(frame: Frame, model: Model, sight: Sight, head: HeadName, title: str) -> Picture:
    queries, keys = axes_of(frame, model, sight, head[0])
    weights = sight.weights[head[0]][head[1]]
    return Picture(weights, queries, keys, "query", "key", title, quantity="weight", labelled=False)
