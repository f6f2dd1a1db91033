"""Finding a short pattern, wherever it is."""

from typing import Any, Literal

import numpy as np

from explorer.spec.fields import setting
from explorer.spec.task import Sized, length_setting, symbols_setting
from explorer.tasks.task import (
    SOURCE,
    UNSCORED,
    Ints,
    Random,
    Task,
    numerals,
    tokens_with_other_values,
)


class MotifSpec(Sized):
    """Three letters are hidden among digits, in one of four orders. Name the order."""

    title = "Motif"
    rank = 8
    kind: Literal["motif"] = "motif"
    length: int = length_setting(24, least=6)
    symbols: int = symbols_setting(7, "How many different tokens the noise has.")
    region: Literal["anywhere", "left", "right"] = setting(
        "anywhere", "The half of the sequence in which the motif is planted."
    )

    def likely_tests(self) -> list[tuple[str, dict[str, Any]]]:
        elsewhere = {"region": "left" if self.region == "right" else "right"}
        return [] if self.region == "anywhere" else [("Moved", elsewhere)]


class Motif(Task[MotifSpec]):
    """4 0 b a c 6 has the one answer bac."""

    pooled = True
    augmentations = ("shift", "mirror")  # the answer stays; the answer is mirrored
    classes = ("abc", "cba", "bac", "cab")

    def __init__(self, spec: MotifSpec) -> None:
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

    def _motif_starts(self, tokens: Ints) -> Ints:
        """(rows, starts, motifs): 1 where a motif starts."""
        windows = np.lib.stride_tricks.sliding_window_view(tokens[:, :, 0], 3, axis=1)
        found: Ints = (windows[:, :, None] == self.motifs).all(axis=3).astype(np.int64)
        return found

    def solve(self, tokens: Ints) -> Ints:
        counts = self._motif_starts(tokens).sum(axis=1)
        return np.where(counts.sum(axis=1) == 1, counts.argmax(axis=1), UNSCORED)[:, None]

    def needs(self, tokens: Ints) -> Ints:
        starts = self._motif_starts(tokens[None])[0].sum(axis=1)
        return SOURCE * np.minimum(np.convolve(starts, [1, 1, 1]), 1)[None]

    def alternative_tokens(self, tokens: Ints, position: int) -> Ints:
        in_motif = tokens[position, 0] < 3
        return tokens_with_other_values(
            tokens[position], 0, range(3) if in_motif else range(3, len(self.fields[0]))
        )

    def input_problem(self, tokens: Ints) -> str:
        if len(tokens) >= 3 and self.solve(tokens[None]).item() != UNSCORED:
            return ""
        return f"Include exactly one of the motifs {', '.join(self.classes)}."
