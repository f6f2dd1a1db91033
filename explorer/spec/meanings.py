"""What a layer's units stand for, as far as its weights show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Weights = Mapping[str, NDArray[np.float32]]  # a layer's own, by their names within it
Meanings = Sequence[str]  # one for each unit; empty where it is not known
UNUSED = "unused"  # a unit that is 0 for every input, or that nothing reads
SPACE = "\N{NO-BREAK SPACE}"  # before the last word of a label, which may go on a second line


@dataclass(frozen=True)
class Wiring:
    """A layer's weights, and the meanings of the stream on either side of it."""

    weights: Weights
    reads: Meanings
    writes: Meanings
    head: int = 0  # the one on show
    given: frozenset[str] = frozenset()  # the weights that a puzzle does not let the student change


@dataclass(frozen=True)
class Axis:
    """The inputs or the outputs of a matrix."""

    labels: Sequence[str]
    title: str = ""
    first: int = 0  # the index of the first label, where they are only one head's


@dataclass(frozen=True)
class MatrixLabels:
    inputs: Axis
    outputs: Axis
    note: str = ""  # what a large weight does
    colour: str = "stream"  # one of the theme's


def numbered(meanings: Meanings, word: str = "unit") -> list[str]:
    """As labels: those without a meaning go by their numbers."""
    return [meaning or f"{word}{SPACE}{number}" for number, meaning in enumerate(meanings)]


def sole_meaning(weights: NDArray[np.float32], meanings: Meanings) -> str:
    """That of the one unit which these weights pick out; "" unless there is exactly one."""
    used = np.flatnonzero(weights)
    return meanings[used[0]] if len(used) == 1 and weights[used[0]] > 0 else ""


def hidden_axis(count: int) -> Axis:
    return Axis(numbered([""] * count, "hidden"), "hidden unit")
