"""Copying a sequence. Each answer is the next token, so a model can generate."""

from typing import Literal

import numpy as np

from explorer.spec import limits
from explorer.spec.task import Sized, length_setting, symbols_setting
from explorer.tasks.symbols import SymbolTask
from explorer.tasks.task import SOURCE, Ints, Random, tokens_with_other_values


class CopySpec(Sized):
    """A sequence, a bar, and the sequence again. From the bar on, predict the next token."""

    title = "Copy"
    rank = 10
    kind: Literal["copy"] = "copy"
    length: int = length_setting(8, most=limits.LENGTH // 2)
    symbols: int = symbols_setting(10)


class Copy(SymbolTask[CopySpec]):
    """4 9 1 | 4 9 has the answers 4 9 1, from the bar on."""

    next_token = True

    def __init__(self, spec: CopySpec) -> None:
        super().__init__(spec)
        self.fields = ((*self.classes, "|"),)

    def answer_count(self, length: int) -> int:
        return length // 2

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        x = random.integers(self.symbols, size=(rows, size))
        return np.hstack([x, np.full((rows, 1), self.symbols), x[:, :-1]])[:, :, None]

    def solve(self, tokens: Ints) -> Ints:
        return tokens[:, : tokens.shape[1] // 2, 0]

    def needs(self, tokens: Ints) -> Ints:
        return SOURCE * np.eye(len(tokens) // 2, len(tokens), dtype=np.int64)

    def trivial_guesses(self, tokens: Ints) -> dict[str, Ints]:
        return super().trivial_guesses(tokens[:, : tokens.shape[1] // 2])

    def alternative_tokens(self, tokens: Ints, position: int) -> Ints:
        is_bar = tokens[position, 0] == self.symbols
        return tokens_with_other_values(tokens[position], 0, range(0 if is_bar else self.symbols))

    def split_typed_text(self, text: str) -> list[str]:
        words = super().split_typed_text(text.partition("|")[0])
        return [*words, "|", *words[:-1]] if words else []
