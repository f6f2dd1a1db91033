"""Finding the commonest token."""

from typing import Literal

import numpy as np

from explorer.spec.task import Sized, length_setting, symbols_setting
from explorer.tasks.symbols import SymbolTask
from explorer.tasks.task import CUE, SOURCE, UNSCORED, Ints, Random, count_per_row


class MajoritySpec(Sized):
    """Name the commonest token."""

    title = "Majority"
    rank = 7
    kind: Literal["majority"] = "majority"
    length: int = length_setting(15, least=3)
    symbols: int = symbols_setting(3)


class Majority(SymbolTask[MajoritySpec]):
    """2 0 2 1 2 has the one answer 2. No input has a tie."""

    pooled = True
    augmentations = ("shift", "mirror", "shuffle")  # the answer stays
    order_matters = False

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        tokens = random.integers(self.symbols, size=(rows, size, 1))
        # Break each tie by turning a token into one of the leaders, chosen at random.
        counts = count_per_row(tokens[:, :, 0], self.symbols)
        leads = counts == counts.max(axis=1, keepdims=True)
        tied = np.flatnonzero(leads.sum(axis=1) > 1)
        winner = (leads * random.random(leads.shape)).argmax(axis=1)
        spot = ((tokens[:, :, 0] != winner[:, None]) * random.random((rows, size))).argmax(axis=1)
        tokens[tied, spot[tied], 0] = winner[tied]
        return tokens

    def solve(self, tokens: Ints) -> Ints:
        counts = count_per_row(tokens[:, :, 0], self.symbols)
        tied = (counts == counts.max(axis=1, keepdims=True)).sum(axis=1) > 1
        return np.where(tied, UNSCORED, counts.argmax(axis=1))[:, None]

    def needs(self, tokens: Ints) -> Ints:
        return np.where(tokens[:, 0] == self.solve(tokens[None]), SOURCE, CUE)

    def trivial_guesses(self, tokens: Ints) -> dict[str, Ints]:
        return {}  # naming the commonest token is the task itself

    def input_problem(self, tokens: Ints) -> str:
        tied = self.solve(tokens[None]).item() == UNSCORED
        return "Two tokens tie for the majority. Add or change one." if tied else ""
