"""Tasks on plain sequences of symbols."""

from typing import TypeVar

import numpy as np

from explorer.spec import task as specs
from explorer.tasks.task import (
    CUE,
    SOURCE,
    UNSCORED,
    Ints,
    Random,
    Task,
    commonest,
    numerals,
    others,
    tally,
)

Spec = TypeVar("Spec", bound=specs.TaskSpec, covariant=True)


class Symbols(Task[Spec]):
    """Inputs are uniformly random symbols, and so are the answers."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.symbols: int = getattr(spec, "symbols", 2)
        self.classes = numerals(self.symbols)
        self.fields = (self.classes,)

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        return random.integers(self.symbols, size=(rows, size, 1))

    def guesses(self, tokens: Ints) -> dict[str, Ints]:
        return {"the commonest token": commonest(tokens[:, :, 0], self.symbols)[:, None]}


class Reverse(Symbols[specs.Reverse]):
    augmentations = ("shift", "mirror", "shuffle")  # each answer goes with its token

    def solve(self, tokens: Ints) -> Ints:
        return tokens[:, ::-1, 0]

    def needs(self, tokens: Ints) -> Ints:
        return SOURCE * np.eye(len(tokens), dtype=np.int64)[::-1]


class Sort(Symbols[specs.Sort]):
    augmentations = ("shift", "mirror", "shuffle")  # the answer stays

    def solve(self, tokens: Ints) -> Ints:
        return np.sort(tokens[:, :, 0], axis=1)

    def needs(self, tokens: Ints) -> Ints:
        x = tokens[:, 0]
        return np.where(np.sort(x)[:, None] == x, SOURCE, CUE)


class Shift(Symbols[specs.Shift]):
    @property
    def explanation(self) -> str:
        return f"At each position, name the token that stands {self.spec.distance} earlier."

    def answer_count(self, length: int) -> int:
        return length - self.spec.distance

    def solve(self, tokens: Ints) -> Ints:
        return tokens[:, : tokens.shape[1] - self.spec.distance, 0]

    def needs(self, tokens: Ints) -> Ints:
        return SOURCE * np.eye(self.answer_count(len(tokens)), len(tokens), dtype=np.int64)

    def fault(self, tokens: Ints) -> str:
        distance = self.spec.distance
        return "" if len(tokens) > distance else f"Type at least {distance + 1} tokens."


class First(Symbols[specs.First]):
    pooled = True

    def solve(self, tokens: Ints) -> Ints:
        return tokens[:, :1, 0]

    def needs(self, tokens: Ints) -> Ints:
        return SOURCE * np.eye(1, len(tokens), dtype=np.int64)


class Parity(Symbols[specs.Parity]):
    def solve(self, tokens: Ints) -> Ints:
        return np.cumsum(tokens[:, :, 0], axis=1) % 2

    def needs(self, tokens: Ints) -> Ints:
        return SOURCE * np.tri(len(tokens), dtype=np.int64)


class Majority(Symbols[specs.Majority]):
    pooled = True
    augmentations = ("shift", "mirror", "shuffle")  # the answer stays
    order_matters = False

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        tokens = random.integers(self.symbols, size=(rows, size, 1))
        # Break each tie by turning a token into one of the leaders, chosen at random.
        counts = tally(tokens[:, :, 0], self.symbols)
        leads = counts == counts.max(axis=1, keepdims=True)
        tied = np.flatnonzero(leads.sum(axis=1) > 1)
        winner = (leads * random.random(leads.shape)).argmax(axis=1)
        spot = ((tokens[:, :, 0] != winner[:, None]) * random.random((rows, size))).argmax(axis=1)
        tokens[tied, spot[tied], 0] = winner[tied]
        return tokens

    def solve(self, tokens: Ints) -> Ints:
        counts = tally(tokens[:, :, 0], self.symbols)
        tied = (counts == counts.max(axis=1, keepdims=True)).sum(axis=1) > 1
        return np.where(tied, UNSCORED, counts.argmax(axis=1))[:, None]

    def needs(self, tokens: Ints) -> Ints:
        return np.where(tokens[:, 0] == self.solve(tokens[None]), SOURCE, CUE)

    def guesses(self, tokens: Ints) -> dict[str, Ints]:
        return {}  # naming the commonest token is the task itself

    def fault(self, tokens: Ints) -> str:
        tied = self.solve(tokens[None]).item() == UNSCORED
        return "Two tokens tie for the majority. Add or change one." if tied else ""


class Motif(Task[specs.Motif]):
    pooled = True
    augmentations = ("shift", "mirror")  # the answer stays; the answer is mirrored
    classes = ("abc", "cba", "bac", "cab")

    def __init__(self, spec: specs.Motif) -> None:
        super().__init__(spec)
        self.fields = (("a", "b", "c", *numerals(spec.symbols)),)
        self.motifs = np.array([["abc".index(letter) for letter in name] for name in self.classes])

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        tokens = 3 + random.integers(self.spec.symbols, size=(rows, size, 1))
        first = size // 2 if self.spec.region == "right" else 0
        end = size // 2 if self.spec.region == "left" else size
        spots = random.integers(first, end - 2, size=(rows, 1)) + np.arange(3)
        tokens[np.arange(rows)[:, None], spots, 0] = self.motifs[random.integers(4, size=rows)]
        return tokens

    def _matches(self, tokens: Ints) -> Ints:
        """(rows, starts, motifs): 1 where a motif starts."""
        windows = np.lib.stride_tricks.sliding_window_view(tokens[:, :, 0], 3, axis=1)
        found: Ints = (windows[:, :, None] == self.motifs).all(axis=3).astype(np.int64)
        return found

    def solve(self, tokens: Ints) -> Ints:
        counts = self._matches(tokens).sum(axis=1)
        return np.where(counts.sum(axis=1) == 1, counts.argmax(axis=1), UNSCORED)[:, None]

    def needs(self, tokens: Ints) -> Ints:
        starts = self._matches(tokens[None])[0].sum(axis=1)
        return SOURCE * np.minimum(np.convolve(starts, [1, 1, 1]), 1)[None]

    def alternatives(self, tokens: Ints, position: int) -> Ints:
        in_motif = tokens[position, 0] < 3
        return others(tokens[position], 0, range(3) if in_motif else range(3, len(self.fields[0])))

    def fault(self, tokens: Ints) -> str:
        if len(tokens) >= 3 and self.solve(tokens[None]).item() != UNSCORED:
            return ""
        return f"Include exactly one of the motifs {', '.join(self.classes)}."


class Add(Task[specs.Add]):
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

    def alternatives(self, tokens: Ints, position: int) -> Ints:
        return others(tokens[position], 0, range(10 if tokens[position, 0] < 10 else 0))

    def words(self, text: str) -> list[str]:
        a, plus, b = "".join(super().words(text)).rstrip("_=").partition("+")
        if not (a and plus and b):
            return list(a + plus + b)
        size = max(len(a), len(b), self.sizes[0])
        return list(f"{a.zfill(size)}+{b.zfill(size)}{'_' * (size + 1)}")

    def fault(self, tokens: Ints) -> str:
        size = len(tokens) // 3
        form = [9] * size + [10] + [9] * size + [11] * (size + 1)
        fits = size > 0 and np.maximum(tokens[:, 0], 9).tolist() == form
        return "" if fits else "Type two numbers with a plus between them, such as 347 + 285."
