"""A model's answers, influence and attention as pictures. The inside view uses them too."""

import numpy as np

from explorer.results.questions import Look, Sight
from explorer.session.frame import Frame
from explorer.session.lane import Lane
from explorer.spec.model import Model, part_label
from widgets.charts.picture import Chip, Picture

HeadName = tuple[str, int]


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
    for probabilities, target in zip(sight.probabilities, frame.solved.targets[0], strict=True):
        best = int(np.nan_to_num(probabilities).argmax())
        truth = f"The right answer is {classes[target]}." if target >= 0 else "It is not scored."
        tip = f"Answers {classes[best]}, with probability {probabilities[best]:.2f}. {truth}"
        chips.append(Chip(classes[best], bool(best == target) if target >= 0 else None, tip))
    return chips


def answer_labels(frame: Frame) -> list[str]:
    """Each answer goes by the token at which it is read."""
    return ["all"] if frame.task.pooled else [frame.names[at] for at in frame.solved.at[0]]


def influence_picture(frame: Frame, sight: Sight, *, titles: bool = False) -> Picture:
    unknown = np.full(frame.needs.shape, np.nan, dtype=np.float32)
    return Picture(
        unknown if sight.influence is None else sight.influence,
        rows=() if frame.task.pooled else answer_labels(frame),
        columns=frame.names,
        row_title="answer at" if titles and not frame.task.pooled else "",
        column_title="swapped token" if titles else "",
        quantity="influence",
        missing="not measured",
        colour="ink",
        marks=frame.needs,
        chips=answer_chips(frame, sight),
        row=None if frame.selection.token is None or frame.task.pooled else frame.answer_index,
    )


def axes_of(frame: Frame, model: Model, sight: Sight, layer: str) -> tuple[list[str], list[str]]:
    """The labels of a layer's queries and keys. A decoder's positions go by what it wrote there."""
    if layer.startswith("layers"):
        return frame.names, frame.names
    written = [chip.text for chip in answer_chips(frame, sight)]
    is_cross = model.named_layers[layer].kind == "cross_attention"
    return written, frame.names if is_cross else ["start", *written[:-1]]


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
        marks=marks,
        chips=chips,
        row=None if frame.selection.token is None else query_row(frame, layer),
    )


def thumbnail(frame: Frame, model: Model, sight: Sight, head: HeadName, title: str) -> Picture:
    queries, keys = axes_of(frame, model, sight, head[0])
    weights = sight.weights[head[0]][head[1]]
    return Picture(weights, queries, keys, "query", "key", title, quantity="weight", labelled=False)
