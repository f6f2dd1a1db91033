"""A prepared table, numbered anew as the table was that a model's start was trained on."""

from typing import Any, Self

import numpy as np
from pydantic import Field

from explorer.spec import limits
from explorer.spec.prepared import Prepared
from explorer.tasks.cutting import UNKNOWN
from explorer.tasks.notes import counted, quoted_list
from explorer.tasks.rows import Names, PreparedRows
from explorer.tasks.task import PAD, Ints


class LentNames(Prepared):
    """What a model that starts from another needs of that one's table. It holds no row."""

    tokens: Names
    classes: Names
    length: int = Field(ge=1, le=limits.LENGTH)  # of the longest input

    @classmethod
    def of(cls, rows: PreparedRows) -> Self:
        return cls(tokens=rows.tokens, classes=rows.classes, length=rows.inputs.shape[1])


def renumbered(rows: PreparedRows, lent: LentNames) -> PreparedRows:
    """The same rows and split. Its notes are only those on what the new numbers have changed.

    The classes stay the table's own unless the start has them all.
    """
    notes, tokens = [], lent.tokens
    if strangers := sorted(set(rows.tokens) - set(tokens)):
        if UNKNOWN not in tokens:  # its start's embedding will then be found not to fit
            tokens = (*tokens, UNKNOWN)
        notes.append(
            f"Its start lacks {counted(len(strangers), 'token')} ({quoted_list(strangers)}), "
            f"which it reads as {UNKNOWN}."
        )
    inputs = _new_numbers(rows.tokens, tokens)[rows.inputs]
    classes, targets = rows.classes, rows.targets.astype(np.int64)
    if new_classes := sorted(set(rows.classes) - set(lent.classes)):
        notes.append(
            f"Its start lacks some targets ({quoted_list(new_classes)}), "
            "so its read-out means nothing "
            "here until it has been trained."
        )
    else:
        classes, targets = lent.classes, _new_numbers(rows.classes, lent.classes)[targets]
    # Some weights belong to a position, so the inputs are as long as the start's were.
    padding = (0, 0), (0, max(0, lent.length - inputs.shape[1]))
    inputs = np.pad(inputs, padding, constant_values=PAD)
    if rows.form == "per_position":
        targets = np.pad(targets, padding, constant_values=PAD)
    kept = _first_of_equal_inputs(inputs, rows)
    if merged := len(inputs) - len(kept):
        notes.append(f"Left out {counted(merged, 'row')} that {UNKNOWN} made equal to another.")
    changes: dict[str, Any] = {
        "tokens": tokens,
        "classes": classes,
        "inputs": inputs[kept],
        "targets": targets[kept],
        "held_out": rows.held_out[kept],
        "scored": np.flatnonzero(np.isin(kept, rows.scored)),
        "groups": rows.groups[kept],
        "notes": tuple(notes),
    }
    return PreparedRows.model_construct(**dict(rows) | changes)


def _new_numbers(names: tuple[str, ...], known: tuple[str, ...]) -> Ints:
    """For each name. A last entry leaves the padding as it is."""
    numbers = {name: number for number, name in enumerate(known)}
    return np.array([*(numbers[name if name in numbers else UNKNOWN] for name in names), PAD])


def _first_of_equal_inputs(inputs: Ints, rows: PreparedRows) -> Ints:
    """The rows to keep. A scored row stays in place of a training row, so that none is seen."""
    is_scored = np.isin(np.arange(len(inputs)), rows.scored)
    scored_first = np.lexsort((rows.held_out, ~is_scored))
    _, firsts = np.unique(inputs[scored_first], axis=0, return_index=True)
    kept: Ints = np.sort(scored_first[firsts])
    return kept
