"""What can be asked of a run's weights at one step, and the answers. Asking changes nothing."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.history import Floats
from explorer.spec.training import Intervention

Answer = TypeVar("Answer", covariant=True)
Example = tuple[tuple[int, ...], ...]  # an input, (length, fields), in a form that can be hashed


def example_of(tokens: NDArray[np.int64]) -> Example:
    return tuple(map(tuple, tokens.tolist()))


@dataclass(frozen=True)
class Question(Generic[Answer]):
    """Each kind is answered by one function in `explorer.training.probes`."""


@dataclass(frozen=True)
class ExampleResult:
    probabilities: Floats  # (answers, classes)
    weights: dict[str, Floats]  # by attention layer: (heads, queries, keys), NaN where masked
    influence: Floats | None  # (answers, length), NaN where it was too costly to measure
    generated: tuple[int, ...]  # on next-token tasks: the free continuation of the prompt


@dataclass(frozen=True)
class RunExample(Question[ExampleResult]):
    """The model's answers to one example, its attention, and each token's influence."""

    example: Example
    influence: bool = True
    answer: int = 0  # whose true dependencies are measured first, where not all can be
    intervention: Intervention = field(default_factory=Intervention)


@dataclass(frozen=True)
class Inside(Question[dict[str, Floats]]):
    """One layer's named tensors for one example, and pictures of its parameters."""

    example: Example
    layer: str
    head: int = 0
    intervention: Intervention = field(default_factory=Intervention)


@dataclass(frozen=True)
class Positions(Question[dict[str, Floats]]):
    """The position scheme: "encoding" and "similarity", or "bias" by head and distance."""


@dataclass(frozen=True)
class Head:
    entropy: float  # as a share of the most possible
    overlap: float | None  # the weight on the inputs that hold the answers
    role: str  # empty where no description fits
    patterns: dict[str, float]  # the weight that fits each description


@dataclass(frozen=True)
class HeadMeasures:
    accuracy: float
    heads: dict[tuple[str, int], Head]


@dataclass(frozen=True)
class MeasureHeads(Question[HeadMeasures]):
    """Held-out accuracy under an intervention, and what each head does."""

    intervention: Intervention = field(default_factory=Intervention)


@dataclass(frozen=True)
class InputGradient(Question[Floats]):
    """The norm of the last answer's loss gradient at the embedding, by distance from it."""


@dataclass(frozen=True)
class Mistake:
    example: Example
    loss: float
    wrong: int
    scored: int


@dataclass(frozen=True)
class Generalisation:
    by_length: dict[int, float]
    cannot_run: tuple[int, str] | None  # the first length that it cannot take, and why
    by_position: dict[int, float]  # on the longest input that it can take
    worst: tuple[Mistake, ...]


@dataclass(frozen=True)
class Beyond(Question[Generalisation]):
    """Accuracy at other lengths and by position, and the worst held-out examples."""


@dataclass(frozen=True)
class Stopwatch(Question[float]):
    """Seconds for one training step at another size; NaN if that would take too long."""

    length: int
    width: int


@dataclass(frozen=True)
class Script(Question[str]):
    """The run as a stand-alone PyTorch script that trains for so many steps.

    Runs that differ only in their model's name share their answers, so the name is given here.
    """

    steps: int
    name: str = ""
