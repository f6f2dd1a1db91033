"""What the tasks share that are a list of examples."""

import numpy as np

from explorer.tasks.task import UNSCORED, Ints, Random, Spec, Task, padded


class Listed(Task[Spec]):
    """Only the listed inputs have answers, and what those depend on is unknown."""

    def _take(self, answers: dict[tuple[int, ...], list[int]], form: str) -> None:
        self.answers = answers
        self.inputs = sorted(answers)  # so that the order of the rows does not matter
        self._padded = padded(self.inputs, max(map(len, self.inputs)))
        self.pooled, self.sequence = form == "per_row", form == "sequence"
        # How many answers each input has, unless it has one for each position.
        self.fixed_count = 0 if form == "per_position" else max(map(len, answers.values()))

    @property
    def generates(self) -> bool:
        return False

    def answer_count(self, length: int) -> int:
        return self.fixed_count or length

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        return self._padded[random.integers(len(self.inputs), size=rows)]

    def every_input(self) -> Ints:
        return self._padded

    def solve(self, tokens: Ints) -> Ints:
        targets = np.full((len(tokens), self.fixed_count or tokens.shape[1]), UNSCORED)
        for target, row in zip(targets, tokens[:, :, 0].tolist(), strict=True):
            known = self.answers.get(tuple(row), [])
            target[: len(known)] = known
        return targets

    def needs(self, tokens: Ints) -> Ints:
        return np.zeros((self.one(tokens).at.size, len(tokens)), dtype=np.int64)
