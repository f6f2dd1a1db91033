"""The characters on which a race is scored, and scoring them in another model's tokens."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from explorer.spec.problems import BadInputError
from explorer.tasks.cutting import characters
from explorer.tasks.task import Batch, Ints, padded_rows
from explorer.tasks.texts.prepared import PreparedText

# From a text to its tokens, and the place in the text at which each of them ends.
Cutter = Callable[[str], tuple[Sequence[int], Sequence[int]]]


@dataclass(frozen=True)
class Passage:
    """What one held-out row is scored on: `text[start:end]`."""

    text: str  # a whole line with its closing newline, or a whole block of running text
    start: int
    end: int


def passages_of_rows(prepared: PreparedText, starts: Ints, ends: Ints) -> list[Passage]:
    """Each row is given by its first and its end position among the held-out tokens."""
    if prepared.by == "lines":
        return _lines(prepared, starts, ends)
    cut = cache(prepared.vocabulary.tokens_and_ends)
    blocks = np.searchsorted(prepared.blocks[:, 0], starts, side="right") - 1
    passages = []
    for block, start, end in zip(blocks, starts, ends, strict=True):
        text, first = prepared.held_out_parts[block], prepared.blocks[block, 0]
        _, places = cut(text)
        # A window's first token is only read, since nothing before it could predict it.
        passages.append(Passage(text, places[start - first], places[end - first - 1]))
    return passages


def _lines(prepared: PreparedText, starts: Ints, ends: Ints) -> list[Passage]:
    newlines = np.flatnonzero(prepared.held_out == prepared.vocabulary.newline)
    lines = prepared.held_out_parts[0].split("\n")[1:]
    passages = []
    for number, size in zip(np.searchsorted(newlines, starts), ends - starts, strict=True):
        text = lines[number] + "\n"
        end = len(text)
        if size >= prepared.length:  # the line is cut, and its row begins with a newline
            end = prepared.vocabulary.tokens_and_ends(text)[1][prepared.length - 2]
        passages.append(Passage(text, 0, end))
    return passages


@dataclass(frozen=True)
class ScoredRows:
    """Passages as rows of another model's tokens, and the text that those tokens stand for."""

    inputs: list[list[int]]
    targets: list[list[int]]  # for the last positions of each input
    pieces: list[str]  # the text of each target, in order; empty for the rest of a character
    character_count: int

    @property
    def longest(self) -> int:
        return max(map(len, self.inputs))

    @property
    def characters_per_token(self) -> float:
        return self.character_count / len(self.pieces)

    def batch(self, length: int) -> Batch:
        """With every row padded to this length."""
        tokens = padded_rows(self.inputs, length)
        targets = np.full(tokens.shape[:2], -1)
        for row, (given, wanted) in enumerate(zip(self.inputs, self.targets, strict=True)):
            targets[row, len(given) - len(wanted) : len(given)] = wanted
        lengths = np.array([len(given) for given in self.inputs])
        return Batch(tokens, targets, np.minimum(np.arange(length), lengths[:, None] - 1))


def scored_rows(
    passages: Sequence[Passage], cut: Cutter, longest: int, opening: Sequence[int] = ()
) -> ScoredRows:
    """A row for each passage, or several where it has more than `longest` tokens.

    A token is scored if it ends within the passage. Whole lines and blocks are cut, and not the
    passage alone, since half a word would get tokens that the model has never met in that place.
    A row is the `opening`, the token before the first scored one, and the scored ones but the last.
    """
    cut, room = cache(cut), max(1, longest - len(opening))
    inputs, targets, pieces, count = [], [], [], 0
    for passage in passages:
        tokens, ends = cut(passage.text)
        first, last = bisect_right(ends, passage.start), bisect_right(ends, passage.end)
        if not opening:
            first = max(first, 1)
        for start in range(first, last, room):
            end = min(start + room, last)
            inputs.append([*opening, *tokens[max(0, start - 1) : end - 1]])
            targets.append(list(tokens[start:end]))
        own = [passage.text[ends[i - 1] if i else 0 : ends[i]] for i in range(first, last)]
        pieces += own
        count += len(characters("".join(own)))
    if not count:
        raise BadInputError(
            "no whole token of its start lies within a held-out row. Raise the task's length."
        )
    return ScoredRows(inputs, targets, pieces, count)
