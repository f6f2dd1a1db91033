"""A task made of the user's own examples."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.problems import BadInputError
from explorer.spec.task import TaskSpec
from explorer.tasks.kinds.table_reader import SPACE, read_table
from explorer.tasks.task import UNSCORED, Ints, Random, Task, padded


def _vocabulary(sequences: Iterable[tuple[str, ...]], what: str) -> dict[str, int]:
    names = sorted({name for sequence in sequences for name in sequence})
    if len(names) > limits.VOCABULARY:
        raise BadInputError(
            f"the table has {len(names):,} different {what}; the limit is {limits.VOCABULARY:,}."
        )
    return {name: number for number, name in enumerate(names)}


class _Numbered(NamedTuple):
    tokens: tuple[str, ...]
    classes: tuple[str, ...]
    answers: dict[tuple[int, ...], list[int]]
    inputs: list[tuple[int, ...]]
    padded: Ints
    per_row: bool
    by_spaces: bool


@lru_cache(maxsize=8)  # shared by the tasks that differ only in their other settings
def _numbered(contents: str, cut: str, targets: str) -> _Numbered:
    table = read_table(contents, cut, targets)
    tokens = _vocabulary((row.input for row in table.rows), "tokens")
    classes = _vocabulary((row.target for row in table.rows), "targets")
    answers = {
        tuple(map(tokens.__getitem__, row.input)): list(map(classes.__getitem__, row.target))
        for row in table.rows
    }
    inputs = sorted(answers)  # so that the order of the rows does not matter
    longest = max(map(len, inputs))
    if len(inputs) * longest > limits.TABLE_TOKENS:
        raise BadInputError(
            f"{len(inputs):,} rows, padded to the longest ({longest:,} tokens), are "
            f"past the limit of {limits.TABLE_TOKENS:,} tokens. Remove the longest rows."
        )
    rows = padded(inputs, longest)
    return _Numbered((*tokens,), (*classes,), answers, inputs, rows, table.per_row, table.by_spaces)


class TableSpec(TaskSpec):
    """Your own examples, from a CSV or TSV file with the columns input and target."""

    title = "Your own table"
    rank = 16
    kind: Literal["table"] = "table"
    file: str = setting("", "The CSV or TSV file, relative to the experiment's.", file=True)
    tokens: Literal["auto", "spaces", "characters"] = setting(
        "auto", "How an input is cut into tokens. Automatic: at spaces if there are any."
    )
    targets: Literal["auto", "per_position", "per_row"] = setting(
        "auto", "Whether a target has a token for each position, or is one answer."
    )
    # The file's text. It travels with the spec, so a run's key and a recording include it.
    contents: str = Field("", max_length=limits.TABLE_BYTES, repr=False)


class Table(Task[TableSpec]):
    """Only the table's own inputs have answers, and what those depend on is unknown."""

    def __init__(self, spec: TableSpec) -> None:
        super().__init__(spec)
        if not spec.file and not spec.contents:
            raise BadInputError("choose a CSV or TSV file with the columns input and target.")
        table = _numbered(spec.contents, spec.tokens, spec.targets)
        self.fields, self.classes = (table.tokens,), table.classes
        self.pooled, self.by_spaces = table.per_row, table.by_spaces
        self.answers, self.inputs, self._padded = table.answers, table.inputs, table.padded
        self.shortest, self.longest = min(map(len, self.inputs)), table.padded.shape[1]

    @property
    def explanation(self) -> str:
        shortest, longest = self.shortest, self.longest
        lengths = f"{shortest} to {longest}" if shortest < longest else longest
        return (
            f"{len(self.inputs):,} examples of {lengths} "
            f"{'words' if self.by_spaces else 'characters'} ({len(self.fields[0]):,} different), "
            f"with one of {len(self.classes):,} targets for each "
            f"{'row' if self.pooled else 'position'}."
        )

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        return self._padded[random.integers(len(self.inputs), size=rows)]

    def every_input(self) -> Ints:
        return self._padded

    def solve(self, tokens: Ints) -> Ints:
        unknown = [UNSCORED] * (1 if self.pooled else tokens.shape[1])
        return np.array([self.answers.get(tuple(row), unknown) for row in tokens[:, :, 0].tolist()])

    def needs(self, tokens: Ints) -> Ints:
        return np.zeros((self.answer_count(len(tokens)), len(tokens)), dtype=np.int64)

    def words(self, text: str) -> list[str]:
        words = unicodedata.normalize("NFC", text).split()
        if self.by_spaces or all(len(word) == 1 for word in words):  # as examples are shown
            return words
        return list((SPACE if SPACE in self.fields[0] else "").join(words))
