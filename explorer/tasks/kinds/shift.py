"""Naming the token a fixed distance back."""

from typing import Literal

import numpy as np

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.problems import Problem
from explorer.spec.task import Sized, length_setting, letters_setting, symbols_setting
from explorer.tasks.symbols import SymbolTask
from explorer.tasks.task import SOURCE, Ints


class ShiftSpec(Sized):
    """At each position, name the token that stands a fixed distance earlier."""

    title = "Shift"
    rank = 4
    kind: Literal["shift"] = "shift"
    length: int = length_setting(16)
    distance: int = setting(2, "How far back the answer lies.", 0, limits.LENGTH, slider=(0, 32))
    symbols: int = symbols_setting(10)
    letters: bool = letters_setting()

    @property
    def least_size(self) -> int:
        return max(2, self.distance + 1)

    def problem(self) -> Problem | None:
        if self.distance < self.length:
            return super().problem()
        return Problem(
            ("distance",),
            f"nothing lies {self.distance} back in {self.length} tokens. "
            f"Use a distance up to {self.length - 1}, or length {self.distance + 1} or more.",
        )


class Shift(SymbolTask[ShiftSpec]):
    """With the distance 2, 4 9 1 7 has the answers 4 9, at its last two positions."""

    @property
    def explanation(self) -> str:
        return f"At each position, name the token that stands {self.spec.distance} earlier."

    def answer_count(self, length: int) -> int:
        return length - self.spec.distance

    def solve(self, tokens: Ints) -> Ints:
        return tokens[:, : tokens.shape[1] - self.spec.distance, 0]

    def needs(self, tokens: Ints) -> Ints:
        return SOURCE * np.eye(self.answer_count(len(tokens)), len(tokens), dtype=np.int64)

    def input_problem(self, tokens: Ints) -> str:
        distance = self.spec.distance
        return "" if len(tokens) > distance else f"Type at least {distance + 1} tokens."
