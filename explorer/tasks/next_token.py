"""Tasks in which each answer is the following token, so that a model can also generate."""

import numpy as np

from explorer.spec import task as specs
from explorer.tasks.sequences import Symbols
from explorer.tasks.task import CUE, SOURCE, UNSCORED, Ints, Random, distinct, others


class Induction(Symbols[specs.Induction]):
    next_token = True

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        # A fixed period would make this a shift, which needs no second layer.
        longest = min(size // 2, self.symbols)
        period = random.integers(max(2, longest // 3), longest + 1, size=(rows, 1))
        block = distinct(random, rows, longest, self.symbols)
        return np.take_along_axis(block, np.arange(size) % period, axis=1)[:, :, None]

    def _previous(self, tokens: Ints) -> Ints:
        """Where each token last occurred; -1 if it has not."""
        rows = np.arange(len(tokens))
        latest = np.full((len(tokens), self.symbols), -1)
        previous = np.empty(tokens.shape[:2], dtype=np.int64)
        for position, column in enumerate(tokens[:, :, 0].T):
            previous[:, position] = latest[rows, column]
            latest[rows, column] = position
        return previous

    def solve(self, tokens: Ints) -> Ints:
        previous = self._previous(tokens)
        following = np.take_along_axis(tokens[:, :, 0], previous + 1, axis=1)
        return np.where(previous >= 0, following, UNSCORED)

    def needs(self, tokens: Ints) -> Ints:
        needs = np.zeros((len(tokens), len(tokens)), dtype=np.int64)
        for position, previous in enumerate(self._previous(tokens[None])[0]):
            if previous >= 0:
                needs[position, [previous, position]] = CUE
                needs[position, previous + 1] = SOURCE
        return needs

    def guesses(self, tokens: Ints) -> dict[str, Ints]:
        x = tokens[:, :, 0]
        lags = range(1, min(x.shape[1] // 2, 32))
        return {f"the token {lag} back": np.roll(x, lag, axis=1) for lag in lags}


class Copy(Symbols[specs.Copy]):
    """4 9 1 | 4 9 has the answers 4 9 1, from the bar on."""

    next_token = True

    def __init__(self, spec: specs.Copy) -> None:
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

    def guesses(self, tokens: Ints) -> dict[str, Ints]:
        return super().guesses(tokens[:, : tokens.shape[1] // 2])

    def alternatives(self, tokens: Ints, position: int) -> Ints:
        is_bar = tokens[position, 0] == self.symbols
        return others(tokens[position], 0, range(0 if is_bar else self.symbols))

    def words(self, text: str) -> list[str]:
        words = super().words(text.partition("|")[0])
        return [*words, "|", *words[:-1]] if words else []
