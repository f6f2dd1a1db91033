"""What the units of a model's stream stand for, read from its weights.

A unit has a meaning if one token or one position alone feeds it, or if the read-out turns it into
one answer. Trained weights seldom allow that; those of a puzzle, or of a readable embedding, do.
"""

import numpy as np

from explorer.spec.meanings import SPACE, UNUSED, Meanings, Weights, sole_meaning
from explorer.spec.model import Model, NamedWeights, in_decoder
from explorer.spec.task import TaskSpec
from explorer.spec.weights import listed_name
from explorer.tasks.task import Task


def token_labels(task: Task[TaskSpec]) -> list[str]:
    """One for each row of the embedding: "letter c", "number 4"."""
    return [_token_label(name) for names in task.fields for name in names]


def _token_label(name: str) -> str:
    if len(name) == 1 and name.isalpha():
        return f"letter{SPACE}{name}"
    return f"number{SPACE}{name}" if name.isdecimal() else f"token{SPACE}{name}"


def position_labels(count: int) -> list[str]:
    return [f"position{SPACE}{position}" for position in range(count)]


def answer_labels(task: Task[TaskSpec]) -> list[str]:
    return [f"answer{SPACE}{name}" for name in task.classes]


def weights_of_layer(tensors: NamedWeights, layer: str) -> Weights:
    prefix = f"{layer}.layer."
    return {name.removeprefix(prefix): x for name, x in tensors.items() if name.startswith(prefix)}


def stream_meanings(
    model: Model, task: Task[TaskSpec], tensors: NamedWeights
) -> dict[str, Meanings]:
    """Of the stream that leaves each of the model's `streams`."""
    stream = _embedded(model, task, tensors)
    found: dict[str, Meanings] = dict.fromkeys(model.streams, [""] * model.width)
    found["embedding"] = stream
    for name, layer in model.named_layers.items():
        if in_decoder(name):
            break
        written = layer.meanings_written(weights_of_layer(tensors, name), stream)
        stream = list(map(_sum_of, stream, written)) if model.residual else list(written)
        found[name] = stream
    if model.norm != "none":  # a norm shifts every unit, so none stays at 0
        found = {name: ["" if x == UNUSED else x for x in each] for name, each in found.items()}
    return found


def with_answers(
    last: Meanings, model: Model, task: Task[TaskSpec], tensors: NamedWeights
) -> Meanings:
    """The meanings of the last stream, where the read-out gives a unit a plainer one."""
    matrix, answers = tensors[listed_name(model, "readout.classify.weight")], answer_labels(task)
    is_count = len(answers) > 2 and all(name.isdecimal() for name in task.classes)
    meanings = []
    for column, meaning in zip(matrix.T, last, strict=True):
        if is_count and np.array_equal(column, np.array(task.classes, dtype=float)):
            meanings.append(f"the{SPACE}count")
        else:
            meanings.append(sole_meaning(column, answers) or meaning)
    return meanings


def _embedded(model: Model, task: Task[TaskSpec], tensors: NamedWeights) -> Meanings:
    if model.position == "sinusoidal":  # which adds to every unit
        return [""] * model.width
    table, labels = tensors["embedding.table"], token_labels(task)
    if (positions := tensors.get("embedding.position.table")) is not None:
        table, labels = np.vstack([table, positions]), labels + position_labels(len(positions))
    return [sole_meaning(column, labels) if column.any() else UNUSED for column in table.T]


def _sum_of(one: str, other: str) -> str:
    """Two things that are added in one unit leave it without a meaning."""
    if UNUSED not in (one, other):
        return ""
    return other if one == UNUSED else one
