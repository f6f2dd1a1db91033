"""What the tasks share that are a list of examples."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.spec.lent import LentNames
from explorer.tasks.hashing import fingerprints
from explorer.tasks.rows import PreparedRows
from explorer.tasks.task import PAD, UNSCORED, Batch, Ints, Random, Spec, Task


class ExampleListTask(Task[Spec]):
    """A task that is a fixed list of examples, such as a user's table.

    Only the listed inputs have answers, and what those answers depend on is unknown.
    """

    def _use_prepared(self, prepared: PreparedRows, start: LentNames | None = None) -> None:
        """With the names of a `start`, the rows are for a model that keeps those too."""
        if start:
            prepared = _with_names_of_start(prepared, start)
        self._prepared, self.next_token = prepared, prepared.next_token
        self.fields, self.classes = (prepared.tokens,), prepared.classes
        self.pooled, self.sequence = prepared.form == "per_row", prepared.form == "sequence"
        self._padded = prepared.inputs[:, :, None].astype(np.int64)
        self.training_rows, self.scored_rows = np.flatnonzero(~prepared.held_out), prepared.scored
        # How many answers each input has, unless it has one for each position.
        self.fixed_answer_count = (
            0 if prepared.form == "per_position" else prepared.targets.shape[1]
        )

    @property
    def prepared(self) -> PreparedRows:
        return self._prepared

    @cached_property
    def lengths(self) -> Ints:
        """The number of tokens in each input."""
        return np.asarray((self.prepared.inputs != PAD).sum(axis=1))

    @property
    def has_short_rows(self) -> bool:
        return bool(self.lengths.min() < self.prepared.inputs.shape[1])

    @cached_property
    def answers(self) -> dict[tuple[int, ...], list[int]]:
        """The answers of each input, by its tokens."""
        inputs, targets = self.prepared.inputs, self.prepared.targets
        counts = (targets != UNSCORED).sum(axis=1) if self.fixed_answer_count else self.lengths
        rows = zip(inputs, targets, self.lengths, counts, strict=True)
        return {tuple(x[:length].tolist()): y[:count].tolist() for x, y, length, count in rows}

    @property
    def generates(self) -> bool:
        return False

    def answer_count(self, length: int) -> int:
        return self.fixed_answer_count or length

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        return self._padded[random.integers(len(self._padded), size=rows)]

    def draw_from_split(self, random: Random, rows: int, held_out: bool) -> Ints:
        """Random training rows, or else the held-out rows, which are always the same ones."""
        chosen = self.scored_rows if held_out else random.choice(self.training_rows, rows)
        tokens: Ints = self._padded[chosen]
        return tokens

    def every_input(self) -> Ints:
        return self._padded

    @cached_property
    def fixed_held_out(self) -> Batch:
        return self.batch(self._padded[self.scored_rows])

    def is_held_out(self, tokens: Ints) -> NDArray[np.bool_]:
        return np.isin(fingerprints(tokens), self._held_out_hashes)

    @cached_property
    def _held_out_hashes(self) -> NDArray[np.uint64]:
        return self.prepared.hashes.compress(self.prepared.held_out)

    def independent_rows(self, batch: Batch) -> int:
        return len(np.unique(self.prepared.groups[self.scored_rows]))

    def solve(self, tokens: Ints) -> Ints:
        targets = np.full((len(tokens), self.fixed_answer_count or tokens.shape[1]), UNSCORED)
        for target, row in zip(targets, tokens[:, :, 0].tolist(), strict=True):
            known = self.answers.get(tuple(row), [])
            target[: len(known)] = known
        return targets

    def needs(self, tokens: Ints) -> Ints:
        return np.zeros((self.one(tokens).at.size, len(tokens)), dtype=np.int64)


def _with_names_of_start(rows: PreparedRows, start: LentNames) -> PreparedRows:
    """The same rows and split, with the start's other tokens and answers after their own."""
    names = LentNames(
        fields=(rows.tokens,),
        classes=rows.classes,
        length=rows.inputs.shape[1],
        pooled=rows.form == "per_row",
        sequence=rows.form == "sequence",
    ).with_those_of(start)
    targets = rows.targets.astype(np.int64)
    if names.sequence:  # the end is still the last class
        targets[targets == len(rows.classes) - 1] = len(names.classes) - 1
    # Some weights belong to a position, so the inputs are as long as the start's were.
    padding = (0, 0), (0, max(0, start.length - names.length))
    if rows.form == "per_position":
        targets = np.pad(targets, padding, constant_values=PAD)
    changes: dict[str, Any] = {
        "tokens": names.fields[0],
        "classes": names.classes,
        "inputs": np.pad(rows.inputs, padding, constant_values=PAD),
        "targets": targets,
    }
    return PreparedRows.model_construct(**dict(rows) | changes)
