"""Remembering the first token."""

from typing import Literal

import numpy as np

from explorer.spec.task import Sized, length_setting, symbols_setting
from explorer.tasks.symbols import SymbolTask
from explorer.tasks.task import SOURCE, Ints


class FirstSpec(Sized):
    """At the end of the sequence, name its first token."""

    title = "First token"
    rank = 5
    kind: Literal["first"] = "first"
    length: int = length_setting(16)
    symbols: int = symbols_setting(10)


class First(SymbolTask[FirstSpec]):
    """7 2 9 4 has the one answer 7."""

    pooled = True

    def solve(self, tokens: Ints) -> Ints:
        return tokens[:, :1, 0]

    def needs(self, tokens: Ints) -> Ints:
        return SOURCE * np.eye(1, len(tokens), dtype=np.int64)
