"""Holding on to one token through any amount of noise."""

from typing import Any, Literal

import numpy as np

from explorer.spec.fields import setting
from explorer.spec.task import Sized, length_setting
from explorer.tasks.task import (
    CUE,
    SOURCE,
    Ints,
    Random,
    Task,
    letters,
    numerals,
    tokens_with_other_values,
)


class LatestSpec(Sized):
    """Letters among digits, which are only noise. At each position, name the latest letter."""

    title = "Latest letter"
    rank = 21
    kind: Literal["latest"] = "latest"
    length: int = length_setting(32)
    symbols: int = setting(8, "How many different letters there are.", 2, 26, slider=(2, 26))
    gap: int = setting(
        10, "One token in this many is a letter, on average.", 1, 1000, slider=(1, 64)
    )

    def likely_tests(self) -> list[tuple[str, dict[str, Any]]]:
        return [("Longer gaps", {"gap": min(1000, 4 * self.gap)})]


class Latest(Task[LatestSpec]):
    """c 4 9 a 1 has the answers c c c a a. Letters come first in the vocabulary, then digits."""

    def __init__(self, spec: LatestSpec) -> None:
        super().__init__(spec)
        self.classes = letters(spec.symbols)
        self.fields = ((*self.classes, *numerals(10)),)

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        is_letter = random.integers(self.spec.gap, size=(rows, size)) == 0
        is_letter[:, 0] = True
        letter = random.integers(self.spec.symbols, size=(rows, size))
        digit = self.spec.symbols + random.integers(10, size=(rows, size))
        return np.where(is_letter, letter, digit)[:, :, None]

    def _latest_letter_positions(self, tokens: Ints) -> Ints:
        """Where each position's latest letter stands."""
        places = np.arange(tokens.shape[-2]) * (tokens[..., 0] < self.spec.symbols)
        return np.maximum.accumulate(places, axis=-1)

    def solve(self, tokens: Ints) -> Ints:
        return np.take_along_axis(tokens[:, :, 0], self._latest_letter_positions(tokens), axis=1)

    def needs(self, tokens: Ints) -> Ints:
        places, latest = np.arange(len(tokens)), self._latest_letter_positions(tokens)[:, None]
        since = (latest < places) & (places <= places[:, None])
        return np.where(places == latest, SOURCE, CUE * since)

    def trivial_guesses(self, tokens: Ints) -> dict[str, Ints]:
        return {"the first letter": tokens[:, :1, 0]}

    def alternative_tokens(self, tokens: Ints, position: int) -> Ints:
        symbols = self.spec.symbols
        is_letter = tokens[position, 0] < symbols
        return tokens_with_other_values(
            tokens[position], 0, range(symbols) if is_letter else range(symbols, symbols + 10)
        )

    def input_problem(self, tokens: Ints) -> str:
        return "" if tokens[0, 0] < self.spec.symbols else "Begin with a letter, as in b 4 9 a 1."
