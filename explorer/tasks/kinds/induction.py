"""Continuing a block that repeats. Each answer is the next token, so a model can generate."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from explorer.spec.task import Sized, length_setting, letters_setting, symbols_setting
from explorer.tasks.symbols import SymbolTask
from explorer.tasks.task import CUE, SOURCE, UNSCORED, Ints, Random, distinct_numbers


class InductionSpec(Sized):
    """A block of tokens repeats with a random period. Predict the next token."""

    title = "Induction"
    rank = 9
    kind: Literal["induction"] = "induction"
    length: int = length_setting(20, least=4)
    symbols: int = symbols_setting(32)
    letters: bool = letters_setting()


class Induction(SymbolTask[InductionSpec]):
    """In 5 8 3 5 8, the second 5 has the answer 8, and the second 8 has the answer 3."""

    next_token = True

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        # A fixed period would make this a shift, which needs no second layer.
        longest = min(size // 2, self.symbols)
        period = random.integers(max(2, longest // 3), longest + 1, size=(rows, 1))
        block = distinct_numbers(random, rows, longest, self.symbols)
        return np.take_along_axis(block, np.arange(size) % period, axis=1)[:, :, None]

    def _previous_occurrences(self, tokens: Ints) -> Ints:
        """Where each token last occurred; -1 if it has not."""
        rows = np.arange(len(tokens))
        latest = np.full((len(tokens), self.symbols), -1)
        previous = np.empty(tokens.shape[:2], dtype=np.int64)
        for position, column in enumerate(tokens[:, :, 0].T):
            previous[:, position] = latest[rows, column]
            latest[rows, column] = position
        return previous

    def solve(self, tokens: Ints) -> Ints:
        previous = self._previous_occurrences(tokens)
        following = np.take_along_axis(tokens[:, :, 0], previous + 1, axis=1)
        return np.where(previous >= 0, following, UNSCORED)

    def needs(self, tokens: Ints) -> Ints:
        needs = np.zeros((len(tokens), len(tokens)), dtype=np.int64)
        for position, previous in enumerate(self._previous_occurrences(tokens[None])[0]):
            if previous >= 0:
                needs[position, [previous, position]] = CUE
                needs[position, previous + 1] = SOURCE
        return needs

    def holds_answer(self, tokens: Ints) -> NDArray[np.bool_]:
        """Every repeat has the answer, and so has the next token for a model that can see it."""
        held: NDArray[np.bool_] = self.solve(tokens[None])[0][:, None] == tokens[:, 0]
        return held

    def trivial_guesses(self, tokens: Ints) -> dict[str, Ints]:
        x = tokens[:, :, 0]
        lags = range(1, min(x.shape[1] // 2, 32))
        return {f"the token {lag} back": np.roll(x, lag, axis=1) for lag in lags}
