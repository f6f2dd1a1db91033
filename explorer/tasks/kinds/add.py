"""Adding two numbers."""

from typing import Literal

import numpy as np

from explorer.spec.fields import setting
from explorer.spec.task import Sized
from explorer.tasks.task import CUE, SOURCE, Ints, Random, Task, numerals, tokens_with_other_values


class AddSpec(Sized):
    """Add two numbers, with carries, and write the sum's digits in the blanks."""

    title = "Add"
    rank = 13
    size_field = "digits"
    kind: Literal["add"] = "add"
    digits: int = setting(3, "Digits in each number.", 1, 300, slider=(1, 10))


class Add(Task[AddSpec]):
    """3 4 7 + 2 8 5 _ _ _ _ has the answers 0 6 3 2."""

    classes = numerals(10)
    fields = ((*classes, "+", "_"),)

    def answer_count(self, length: int) -> int:
        return length // 3 + 1

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        a, b = random.integers(10, size=(2, rows, size))
        return np.hstack([a, np.full((rows, 1), 10), b, np.full((rows, size + 1), 11)])[:, :, None]

    def solve(self, tokens: Ints) -> Ints:
        size = tokens.shape[1] // 3
        digits = np.zeros((len(tokens), size + 1), dtype=np.int64)
        digits[:, 1:] = tokens[:, :size, 0] + tokens[:, size + 1 : 2 * size + 1, 0]
        for column in range(size, 0, -1):
            digits[:, column - 1] += digits[:, column] // 10
        return digits % 10

    def needs(self, tokens: Ints) -> Ints:
        size = len(tokens) // 3
        own = np.eye(size + 1, size, -1, dtype=np.int64)
        carries = np.triu(np.ones((size + 1, size), dtype=np.int64))
        number = SOURCE * own + CUE * carries
        nothing = np.zeros((size + 1, size + 2), dtype=np.int64)
        return np.hstack([number, nothing[:, :1], number, nothing[:, 1:]])

    def alternative_tokens(self, tokens: Ints, position: int) -> Ints:
        return tokens_with_other_values(
            tokens[position], 0, range(10 if tokens[position, 0] < 10 else 0)
        )

    def split_typed_text(self, text: str) -> list[str]:
        a, plus, b = "".join(super().split_typed_text(text)).rstrip("_=").partition("+")
        if not (a and plus and b):
            return list(a + plus + b)
        size = max(len(a), len(b), self.sizes[0])
        return list(f"{a.zfill(size)}+{b.zfill(size)}{'_' * (size + 1)}")

    def input_problem(self, tokens: Ints) -> str:
        size = len(tokens) // 3
        form = [9] * size + [10] + [9] * size + [11] * (size + 1)
        fits = size > 0 and np.maximum(tokens[:, 0], 9).tolist() == form
        return "" if fits else "Type two numbers with a plus between them, such as 347 + 285."
