"""What the weights of a constructed network of look-up mean, read from the weights themselves."""

import math
from dataclasses import dataclass

import numpy as np

from explorer.analysis.history import Floats
from explorer.spec.constructions import LookupSizes
from explorer.spec.model import NamedWeights
from explorer.tasks.task import Ints

_LAYER = "layers.0.layer."


@dataclass(frozen=True)
class Condition:
    """One weight of a dense unit, and what it adds for one input."""

    place: int  # of the token that it reads
    entry: int  # of that token's one-hot vector
    adds: float


def _flat_input(weights: NamedWeights, sizes: LookupSizes, tokens: Ints) -> Floats:
    table = weights["embedding.table"]
    vectors: Floats = table[tokens[:, 0]] + table[sizes.letters + tokens[:, 1]]
    return vectors.ravel()


def unit_activity(weights: NamedWeights, sizes: LookupSizes, tokens: Ints) -> Floats:
    """The dense layer's hidden units for one input, by question, pair, letter and number."""
    sums = weights[_LAYER + "up.weight"] @ _flat_input(weights, sizes, tokens)
    activity: Floats = np.maximum(sums + weights[_LAYER + "up.bias"], 0)
    return activity.reshape(sizes.cases)


def unit_conditions(
    weights: NamedWeights, sizes: LookupSizes, unit: int, tokens: Ints
) -> tuple[list[Condition], float]:
    """Each weight into a dense unit that is not 0, and the unit's bias."""
    row, x = weights[_LAYER + "up.weight"][unit], _flat_input(weights, sizes, tokens)
    conditions = [
        Condition(index // sizes.width, index % sizes.width, float(row[index] * x[index]))
        for index in np.flatnonzero(row).tolist()
    ]
    return conditions, float(weights[_LAYER + "up.bias"][unit])


def unit_vote(weights: NamedWeights, sizes: LookupSizes, unit: int) -> tuple[int, int] | None:
    """The place and the answer whose logit a dense unit raises most, if it raises any."""
    written = weights[_LAYER + "down.weight"][:, unit].reshape(-1, sizes.width)
    logits = written @ weights["readout.classify.weight"].T
    return divmod(int(logits.argmax()), sizes.numbers) if logits.max() > 0 else None


def _through(weights: NamedWeights, name: str, x: Floats) -> Floats:
    y: Floats = x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]
    return y


def _softmax(table: Floats) -> Floats:
    raised = np.exp(table - table.max(axis=1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=1, keepdims=True)
    return shares


def match_table(weights: NamedWeights, sizes: LookupSizes) -> Floats:
    """For each letter that is asked, its attention among pairs of all letters and a mean number."""
    letters, numbers, mark = np.split(weights["embedding.table"], [sizes.letters, -1])
    queries = _through(weights, _LAYER + "query", letters + mark)
    keys = _through(weights, _LAYER + "key", letters + numbers.mean(axis=0))
    return _softmax(queries @ keys.T / math.sqrt(sizes.width))


def copy_table(weights: NamedWeights, sizes: LookupSizes) -> Floats:
    """For each number, the answers' probabilities from reading only that, with a mean letter."""
    letters, numbers, _ = np.split(weights["embedding.table"], [sizes.letters, -1])
    values = _through(weights, _LAYER + "value", numbers + letters.mean(axis=0))
    written = _through(weights, _LAYER + "output", values)
    return _softmax(_through(weights, "readout.classify", written))
