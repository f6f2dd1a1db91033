"""Reversing a sequence."""

from typing import Literal

import numpy as np

from explorer.spec.task import Sized, length_setting, letters_setting, symbols_setting
from explorer.tasks.symbols import SymbolTask
from explorer.tasks.task import SOURCE, Ints


class ReverseSpec(Sized):
    """Write the sequence backwards."""

    title = "Reverse"
    rank = 2
    kind: Literal["reverse"] = "reverse"
    length: int = length_setting(16)
    symbols: int = symbols_setting(10)
    letters: bool = letters_setting()


class Reverse(SymbolTask[ReverseSpec]):
    """4 9 1 has the answers 1 9 4."""

    augmentations = ("shift", "mirror", "shuffle")  # each answer goes with its token

    def solve(self, tokens: Ints) -> Ints:
        return tokens[:, ::-1, 0]

    def needs(self, tokens: Ints) -> Ints:
        return SOURCE * np.eye(len(tokens), dtype=np.int64)[::-1]
