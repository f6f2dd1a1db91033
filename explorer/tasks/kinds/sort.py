"""Sorting a sequence."""

from typing import Literal

import numpy as np

from explorer.spec.task import Sized, length_setting, symbols_setting
from explorer.tasks.symbols import SymbolTask
from explorer.tasks.task import CUE, SOURCE, Ints


class SortSpec(Sized):
    """Write the tokens in rising order."""

    title = "Sort"
    rank = 3
    kind: Literal["sort"] = "sort"
    length: int = length_setting(12)
    symbols: int = symbols_setting(10)


class Sort(SymbolTask[SortSpec]):
    """4 9 1 has the answers 1 4 9."""

    augmentations = ("shift", "mirror", "shuffle")  # the answer stays

    def solve(self, tokens: Ints) -> Ints:
        return np.sort(tokens[:, :, 0], axis=1)

    def needs(self, tokens: Ints) -> Ints:
        x = tokens[:, 0]
        return np.where(np.sort(x)[:, None] == x, SOURCE, CUE)
