"""Counting ones, modulo two."""

from typing import Literal

import numpy as np

from explorer.spec.task import Sized, length_setting
from explorer.tasks.symbols import SymbolTask
from explorer.tasks.task import SOURCE, Ints


class ParitySpec(Sized):
    """At each position, say whether the number of ones so far is odd (1) or even (0)."""

    title = "Parity"
    rank = 6
    kind: Literal["parity"] = "parity"
    length: int = length_setting(16)


class Parity(SymbolTask[ParitySpec]):
    """1 0 1 1 has the answers 1 1 0 1."""

    def solve(self, tokens: Ints) -> Ints:
        return np.cumsum(tokens[:, :, 0], axis=1) % 2

    def needs(self, tokens: Ints) -> Ints:
        return SOURCE * np.tri(len(tokens), dtype=np.int64)
