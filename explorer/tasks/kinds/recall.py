"""Look-up with keys and values as separate tokens, which takes two layers."""

from typing import Literal

import numpy as np

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.task import symbols_setting
from explorer.tasks.keyed import KeyValueSpec, key_positions, key_problem, shuffled_rows
from explorer.tasks.task import (
    CUE,
    SOURCE,
    Ints,
    Random,
    Task,
    commonest,
    distinct_numbers,
    letters,
    numerals,
    tokens_with_other_values,
)


class RecallSpec(KeyValueSpec):
    """Keys and values as separate tokens, then keys. Answer with what followed each key."""

    title = "Recall"
    rank = 11
    size_field = "pairs"
    kind: Literal["recall"] = "recall"
    pairs: int = setting(4, "Pairs, and so questions.", 1, limits.LENGTH // 3, slider=(1, 16))
    symbols: int = symbols_setting(10, "How many different values there are.")


class Recall(Task[RecallSpec]):
    """c 4 h 9 h c has the answers 9 4. Values come first in the vocabulary, then keys."""

    def __init__(self, spec: RecallSpec) -> None:
        super().__init__(spec)
        self.classes = numerals(spec.symbols)
        self.fields = ((*self.classes, *letters(spec.key_count)),)

    def answer_count(self, length: int) -> int:
        return length // 3

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        keys = self.spec.symbols + distinct_numbers(random, rows, size, self.spec.key_count)
        values = random.integers(self.spec.symbols, size=(rows, size))
        pairs = np.stack([keys, values], axis=2).reshape(rows, 2 * size)
        return np.hstack([pairs, shuffled_rows(random, keys)])[:, :, None]

    def _keys_values_questions(self, tokens: Ints) -> tuple[Ints, Ints, Ints]:
        x, end = tokens[..., 0], 2 * (tokens.shape[-2] // 3)
        return x[..., 0:end:2], x[..., 1:end:2], x[..., end:]

    def solve(self, tokens: Ints) -> Ints:
        keys, values, asked = self._keys_values_questions(tokens)
        return np.take_along_axis(values, key_positions(keys, asked), axis=1)

    def needs(self, tokens: Ints) -> Ints:
        keys, _, asked = self._keys_values_questions(tokens)
        pairs = np.kron(asked[:, None] == keys, [CUE, SOURCE])
        return np.hstack([pairs, CUE * np.eye(len(keys), dtype=int)])

    def trivial_guesses(self, tokens: Ints) -> dict[str, Ints]:
        _, values, _ = self._keys_values_questions(tokens)
        return {"the input's commonest value": commonest(values, self.spec.symbols)[:, None]}

    def alternative_tokens(self, tokens: Ints, position: int) -> Ints:
        keys, symbols = self._keys_values_questions(tokens)[0], self.spec.symbols
        if position >= 2 * len(keys):
            return tokens_with_other_values(tokens[position], 0, keys)
        unused = np.setdiff1d(np.arange(symbols, len(self.fields[0])), keys)
        return tokens_with_other_values(
            tokens[position], 0, range(symbols) if position % 2 else unused
        )

    def input_problem(self, tokens: Ints) -> str:
        pairs = len(tokens) // 3
        if (tokens[:, 0] >= self.spec.symbols).tolist() != [True, False] * pairs + [True] * pairs:
            return "Type keys with their values, then as many keys to ask for: c 4 h 9 h c."
        keys, _, asked = self._keys_values_questions(tokens)
        return key_problem(keys, asked, self.fields[0])
