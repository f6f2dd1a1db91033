"""Adding on a clock face. There are so few sums that a model can learn its share by heart."""

from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from explorer.spec.fields import setting
from explorer.spec.task import TaskSpec
from explorer.tasks.hashing import fingerprints
from explorer.tasks.task import SOURCE, Ints, Random, Task, numerals, tokens_with_other_values


class ModularSpec(TaskSpec):
    """Two numbers, then =. Add them as on a clock, which starts again from 0 at the modulus."""

    title = "Clock sums"
    rank = 20
    kind: Literal["modular"] = "modular"
    modulus: int = setting(23, "How many numbers the clock has.", 3, 128, slider=(5, 61))
    trained: float = setting(
        0.8,
        "The share of the pairs that is trained on. The rest is held out.",
        0.05,
        0.95,
        slider=(0.2, 0.95),
        label="Trained share",
    )


class Modular(Task[ModularSpec]):
    """With the modulus 23, 20 15 = has the answer 12."""

    pooled = True
    order_matters = False

    def __init__(self, spec: ModularSpec) -> None:
        super().__init__(spec)
        self.classes = numerals(spec.modulus)
        self.fields = ((*self.classes, "="),)

    def _inputs_for_pairs(self, pairs: Ints) -> Ints:
        return np.hstack([pairs, np.full((len(pairs), 1), self.spec.modulus)])[:, :, None]

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        return self._inputs_for_pairs(random.integers(self.spec.modulus, size=(rows, 2)))

    def every_input(self) -> Ints:
        return self._inputs_for_pairs(np.indices((self.spec.modulus,) * 2).reshape(2, -1).T)

    def is_held_out(self, tokens: Ints) -> NDArray[np.bool_]:
        """Both orders of a pair go together, or knowing a + b by heart would answer b + a."""
        return _pair_hashes(tokens) > self._largest_trained_hash

    @cached_property
    def _largest_trained_hash(self) -> np.uint64:
        hashes = np.unique(_pair_hashes(self.every_input()))
        count = min(max(1, round(self.spec.trained * len(hashes))), len(hashes) - 1)
        return np.uint64(hashes[count - 1])

    def solve(self, tokens: Ints) -> Ints:
        return (tokens[:, 0] + tokens[:, 1]) % self.spec.modulus

    def needs(self, tokens: Ints) -> Ints:
        return np.array([[SOURCE, SOURCE, 0]])

    def alternative_tokens(self, tokens: Ints, position: int) -> Ints:
        return tokens_with_other_values(
            tokens[position], 0, range(self.spec.modulus if position < 2 else 0)
        )

    def split_typed_text(self, text: str) -> list[str]:
        numbers = text.partition("=")[0].replace("+", " ").replace(",", " ").split()
        return [*numbers, "="] if numbers else []

    def input_problem(self, tokens: Ints) -> str:
        return "" if len(tokens) == 3 else "Type two numbers, such as 2 + 1."


def _pair_hashes(tokens: Ints) -> NDArray[np.uint64]:
    return fingerprints(np.sort(tokens[:, :2], axis=1))
