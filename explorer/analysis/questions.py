"""What can be asked of a run's weights at one step, and the answers. Asking changes nothing."""

from dataclasses import dataclass, field
from typing import ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.history import Floats
from explorer.analysis.large_example import LARGE_FROM, LargeExample
from explorer.analysis.reinforcing import Attempt
from explorer.spec.sampling import Sampling
from explorer.spec.training import Intervention

Answer = TypeVar("Answer", covariant=True)
Example = tuple[tuple[int, ...], ...]  # an input, (length, fields), in a form that can be hashed


def example_of(tokens: NDArray[np.int64]) -> Example:
    return LargeExample(tokens) if tokens.size >= LARGE_FROM else tuple(map(tuple, tokens.tolist()))


@dataclass(frozen=True)
class Question(Generic[Answer]):
    """Each kind is answered by one function in `explorer.training.probes`."""

    leads_on: ClassVar[bool] = False  # its answer holds a further question, which a view then asks


@dataclass(frozen=True)
class Load(Question[bool]):
    """Only have the network ready, so that the next question need not wait for its files."""


@dataclass(frozen=True)
class ExampleResult:
    probabilities: Floats  # (answers, classes)
    weights: dict[str, Floats]  # by attention layer: (heads, queries, keys), NaN where masked
    # (answers, length), NaN where it was too costly to measure. On pictures, by the task's squares.
    influence: Floats | None
    generated: tuple[int, ...]  # on next-token tasks: the free continuation of the prompt


@dataclass(frozen=True)
class RunExample(Question[ExampleResult]):
    """The model's answers to one example, its attention, and each token's influence.

    On pictures, influence comes in parts, and a large model then leaves out its attention.
    """

    example: Example
    influence: bool = True
    answer: int = 0  # whose true dependencies are measured first, where not all can be
    intervention: Intervention = field(default_factory=Intervention)
    quick: bool = True  # whether a long example gets fewer swaps, for want of time


@dataclass(frozen=True)
class Inside(Question[dict[str, Floats]]):
    """One layer's named tensors for one example, and pictures of its parameters."""

    example: Example
    layer: str
    head: int = 0
    intervention: Intervention = field(default_factory=Intervention)


TensorName = tuple[str, int | None]  # such as "layers.0.weights"; with a head, if it has heads


@dataclass(frozen=True)
class Lens:
    """What the read-out makes of one stream, for each answer."""

    best: NDArray[np.int64]
    confidence: Floats  # the probability of the best
    right: Floats  # the probability of the right answer; NaN where none is scored


@dataclass(frozen=True)
class Flow:
    tensors: dict[TensorName, Floats]  # weights are NaN where they are masked
    lens: dict[str, Lens]  # for each of the model's `answering_streams`
    probabilities: Floats  # (classes,), of the answer that was asked about
    gradients: dict[str, NDArray[np.float64]]  # by stream: the norm at each position


@dataclass(frozen=True)
class FollowExample(Question[Flow]):
    """One example's way through the whole network, and the way back of one answer's gradient."""

    example: Example
    answer: int
    tensors: tuple[TensorName, ...] = ()
    intervention: Intervention = field(default_factory=Intervention)


@dataclass(frozen=True)
class Contributions:
    """Terms that add up to one class's logit, less the mean logit of all classes."""

    of_class: int
    total: float
    parts: dict[str, float]  # for each of the model's `answering_streams`
    heads: dict[tuple[str, int], float]  # their shares of their layers' parts
    biases: float  # of the norms and the read-out


@dataclass(frozen=True)
class SplitLogit(Question[Contributions]):
    """What each layer and head adds to the right answer; to the model's own, if none is scored."""

    example: Example
    answer: int
    intervention: Intervention = field(default_factory=Intervention)


@dataclass(frozen=True)
class PatchingResult:
    """Shares of the difference between two examples' logits that a patch brings back.

    While they are being worked out, those still to come are infinite.
    """

    answers: tuple[int, int]  # the model's, to the first example and to the second
    streams: dict[str, Floats]  # by position. Both are empty if the logits do not differ.
    heads: dict[str, Floats]  # by head
    together: int  # the most positions that were patched at once, for want of time
    leads: tuple[float, float] | None = None  # in each example, if only one answer's lead counts
    between: tuple[int, int] | None = None  # the classes whose lead counts, if it was asked for


@dataclass(frozen=True)
class PatchExample(Question[PatchingResult]):
    """Run the second example with one piece taken from the first, for each piece in turn."""

    example: Example
    second: Example
    answer: int
    intervention: Intervention = field(default_factory=Intervention)
    quick: bool = True  # whether a long text's positions are patched several at once
    between: tuple[int, int] | None = None  # two classes, in place of the model's two answers


@dataclass(frozen=True)
class Vectors:
    table: Floats  # (rows, width)
    similarity: Floats  # cosines
    points: Floats  # (rows, 2)
    kept: float  # the share of the variance that the points keep


@dataclass(frozen=True)
class Embeddings(Question[Vectors]):
    """The vectors of the vocabulary, or of the positions in a model that has such."""

    of_positions: bool = False
    tokens: tuple[int, ...] = ()  # only these, of a large vocabulary


@dataclass(frozen=True)
class HeadHabits:
    """What one head does with each entry of the vocabulary. NaN where it was never seen."""

    queries: list[str]
    keys: list[str]
    looks_for: Floats  # (queries, keys): the mean weight
    copies: Floats | None  # (keys, classes): what reading it adds to the logits
    examples: int


@dataclass(frozen=True)
class MeasureHabits(Question[HeadHabits]):
    """Over held-out examples: which tokens a head looks for, and what it copies."""

    layer: str
    head: int
    intervention: Intervention = field(default_factory=Intervention)


@dataclass(frozen=True)
class UnitTables:
    """By a position's own token, and the other token that its answer needs."""

    units: NDArray[np.int64]  # their numbers; first those that these two tokens move most
    means: Floats  # (units, own, other): the mean activity; NaN where it was never seen
    answers: NDArray[np.int64]  # (own, other): the right one; −1 where the two do not settle it


@dataclass(frozen=True)
class MeasureUnits(Question[UnitTables]):
    """Over held-out examples: for which two tokens each hidden unit of an MLP fires."""

    layer: str
    intervention: Intervention = field(default_factory=Intervention)


@dataclass(frozen=True)
class Positions(Question[dict[str, Floats]]):
    """A relative scheme's "bias" by head and distance, or its "vectors" by distance."""


@dataclass(frozen=True)
class Head:
    entropy: float  # as a share of the most possible
    overlap: float | None  # the weight on the inputs that hold the answers
    role: str  # empty where no description fits
    patterns: dict[str, float]  # the weight that fits each description
    finds: float | None = None  # the share of the queries that give those inputs most of theirs
    reach: float | None = None  # on pictures: how far from itself a patch looks, in pixels


@dataclass(frozen=True)
class HeadMeasures:
    accuracy: float
    heads: dict[tuple[str, int], Head]


@dataclass(frozen=True)
class MeasureHeads(Question[HeadMeasures]):
    """Held-out accuracy under an intervention, and what each head does."""

    intervention: Intervention = field(default_factory=Intervention)
    example: Example | None = None  # to measure on this one alone


@dataclass(frozen=True)
class InputGradient(Question[Floats]):
    """The norm of the last answer's loss gradient at the embedding, by distance from it."""


NUDGE = 0.01  # up and down, to check a weight's gradient
TILE = 64  # the most rows and columns of a tensor that an answer holds


@dataclass(frozen=True)
class SteppedTensor:
    """One tensor of weights as a matrix, or the tile of a large one that has the chosen weight."""

    name: str
    corner: tuple[int, int]  # the tile's first row and column in the whole matrix
    chosen: tuple[int, int]  # a row and a column of the whole matrix
    weights: Floats
    gradient: Floats
    update: Floats
    nudged: dict[float, float]  # the loss, by what was added to the chosen weight alone

    @property
    def cell(self) -> tuple[int, int]:
        """The chosen weight's row and column within the tile."""
        return self.chosen[0] - self.corner[0], self.chosen[1] - self.corner[1]

    @property
    def nudged_slope(self) -> float:
        """The chosen weight's gradient by finite differences."""
        return (self.nudged[NUDGE] - self.nudged[-NUDGE]) / (2 * NUDGE)


@dataclass(frozen=True)
class StepResult:
    probabilities: tuple[Floats, Floats]  # (classes,), before the step and after it
    losses: tuple[float, float]  # likewise
    arriving: dict[str, NDArray[np.float64]]  # by stream: the gradient's norm at each position
    shapes: dict[str, tuple[int, ...]]  # of the tensors that train
    tensor: SteppedTensor
    rate: float
    temperature: float  # by which training divides the logits
    clipped_to: float  # the share of the gradient that clipping leaves
    moved: int  # how many weights the step changes
    added_loss: float = 0.0  # by users' layers. The gradient and the nudges include it.


@dataclass(frozen=True)
class TakeStep(Question[StepResult]):
    """One step of the run's optimiser on one scored answer, which is then taken back.

    A snapshot has none of the optimiser's averages, so this is the optimiser's first step.
    """

    example: Example
    answer: int
    tensor: str = ""  # if it names none that trains: the matrix with the largest gradient
    weight: tuple[int, int] | None = None  # its row and column; the largest gradient's, if absent
    intervention: Intervention = field(default_factory=Intervention)


@dataclass(frozen=True)
class Answers:
    """A batch of a model's own answers, in a form that can be hashed."""

    tokens: tuple[Example, ...]
    targets: tuple[tuple[int, ...], ...]
    at: tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class ScoreAnswers(Question[Floats]):
    """The log-probability of each of some answers."""

    answers: Answers
    temperature: float


@dataclass(frozen=True)
class SampledStep:
    attempts: list[Attempt]  # group by group
    rewards: NDArray[np.float64]  # (groups, samples)
    log_probabilities: Floats  # one for each attempt
    scoring: ScoreAnswers  # asks another step for its log-probabilities of the same


@dataclass(frozen=True)
class SampleStep(Question[SampledStep]):
    """The very samples from which a run with a reward makes its next update."""

    leads_on = True


@dataclass(frozen=True)
class Mistake:
    example: Example
    loss: float
    wrong: int
    scored: int
    given: int = -1  # on pictures: the class of its first answer,
    right: int = -1  # and the right one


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
class Sample:
    prompt: str
    continuation: str
    copied: tuple[tuple[int, int], ...]  # the stretches of `text` that training has word for word

    @property
    def text(self) -> str:
        return self.prompt + self.continuation


@dataclass(frozen=True)
class Write(Question[list[Sample]]):
    """Continuations of a prompt. Each has its own random numbers, whatever their count."""

    prompt: str = ""
    samples: int = 1
    sampling: Sampling = field(default_factory=Sampling)
    seed: int = 0
    tokens: int = 0  # the most in each; a line or a paragraph, if 0
    intervention: Intervention = field(default_factory=Intervention)


@dataclass(frozen=True)
class NextTokenResult:
    """What a model makes of the last of some tokens."""

    logits: Floats  # of the next token
    first: int  # the earliest token that it could see
    weights: dict[str, Floats]  # by attention layer: (heads, tokens from that one on)


@dataclass(frozen=True)
class NextToken(Question[NextTokenResult]):
    tokens: tuple[int, ...]
    intervention: Intervention = field(default_factory=Intervention)


@dataclass(frozen=True)
class CacheDifference(Question[float]):
    """The most that a logit differs with a cache and without, along one example."""

    example: Example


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
