"""The labels of attention's four matrices. A head's own units are called slots.

A query meets a key in a slot, so each of the two matrices takes its slots' names from the other.
"""

import numpy as np
from numpy.typing import NDArray

from explorer.spec.meanings import (
    SPACE,
    UNUSED,
    Axis,
    MatrixLabels,
    Meanings,
    Weights,
    Wiring,
    numbered,
    sole_meaning,
)

_TOKEN = "a token with…"
_NOTES = {
    "query": "A large weight makes a token with the row's feature look for what the column names.",
    "key": "A large weight lets a token with the row's feature be found by what the column names.",
    "value": "A token with the row's feature hands over the column's to whoever attends to it.",
    "output": "It writes what the head has fetched into the stream.",
}


def matrix_labels(wiring: Wiring, heads: int, *, by_dot_product: bool) -> dict[str, MatrixLabels]:
    """Of the head on show. Only a dot product compares a query and a key slot by slot."""
    weights, size = wiring.weights, len(wiring.reads) // heads
    sharing = len(wiring.reads) // len(weights["value.weight"])
    own, shared = wiring.head * size, wiring.head // sharing * size

    def slots(name: str, first: int, meanings: Meanings) -> list[str]:
        """The head's slots, named by what this matrix joins each of them to."""
        if name not in weights or not (by_dot_product or name == "output.weight"):
            return numbered([""] * size, "slot")
        by_slot = weights[name].T if name == "output.weight" else weights[name]
        named = [
            UNUSED if name in wiring.given and not row.any() else sole_meaning(row, meanings)
            for row in by_slot[first : first + size]
        ]
        return numbered(named, "slot")

    reads = Axis(numbered(wiring.reads), _TOKEN)
    outputs = {
        "query": Axis(slots("key.weight", shared, wiring.reads), "…looks for a token with", own),
        "key": Axis(slots("query.weight", own, wiring.reads), "…is found by one with", shared),
        "value": Axis(slots("output.weight", own, wiring.writes), "…hands over", shared),
    }
    labels = {name: MatrixLabels(reads, axis, _NOTES[name], name) for name, axis in outputs.items()}
    fetched = _fetched(weights, wiring.reads, heads)[own : own + size]
    inputs = Axis(numbered(fetched, "slot"), "what the head has…", own)
    written = Axis(numbered(wiring.writes), "…goes to")
    return labels | {"output": MatrixLabels(inputs, written, _NOTES["output"])}


def meanings_written(weights: Weights, reads: Meanings, heads: int) -> list[str]:
    """A unit that gets one slot, which carries one unit, means "fetched" and that unit."""
    fetched = _fetched(weights, reads, heads)
    biases = weights.get("output.bias", np.zeros(len(reads)))
    return [
        sole_meaning(row, fetched) if row.any() or bias else UNUSED
        for row, bias in zip(weights["output.weight"], biases, strict=True)
    ]


def _fetched(weights: Weights, reads: Meanings, heads: int) -> list[str]:
    """The meaning of every head's slots after the weighted sum."""
    carried = (sole_meaning(row, reads) for row in _values_of_every_head(weights, heads))
    names = (each.removeprefix(f"letter{SPACE}") for each in carried)  # to fit above a column
    return [f"fetched{SPACE}{name}" if name not in ("", UNUSED) else "" for name in names]


def _values_of_every_head(weights: Weights, heads: int) -> NDArray[np.float32]:
    """The value matrix, with a set of values repeated for each head that shares it."""
    matrix = weights["value.weight"]
    rows, width = matrix.shape
    by_set = matrix.reshape(-1, width // heads, width)
    return by_set.repeat(width // rows, axis=0).reshape(width, width)
