"""What every kind of layer can say about itself without being built."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, SerializeAsAny

from explorer.spec.explanation import LINKS, Arithmetic, Explanation, Panel, Sketch, Trace
from explorer.spec.fields import setting
from explorer.spec.kinds import Kinds, KindSpec
from explorer.spec.meanings import MatrixLabels, Meanings, Weights, Wiring
from explorer.spec.patches import PatchGrid
from explorer.spec.problems import Problem

Links = NDArray[np.bool_]  # [i, j] is true where output i can depend on input j
WeightShapes = dict[str, tuple[int, ...]]  # by name, in the order of a module's parameters
CHUNK = 64  # positions that a layer with a running state takes at once


@dataclass(frozen=True)
class Place:
    """What a layer needs to know about the model around it."""

    width: int
    length: int
    memory: int = 0  # the encoder's length, for a layer of the decoder
    position: str = "none"
    buckets: int = 0
    max_distance: int = 0
    shaw_clip: int = 0
    rotary_base: float = 0.0
    activation: str = "relu"
    biases: bool = True  # false only in some pretrained models, which have attention and MLPs alone
    grid: PatchGrid | None = None  # on pictures: where the tokens that it reads lie
    padded: bool = False  # some of the positions that it reads may be padding


@dataclass(frozen=True)
class Cost:
    """Parameters; and the multiply-adds and stored numbers of one example's forward pass."""

    parameters: int = 0
    multiply_adds: int = 0
    activations: int = 0
    kept: int = 0  # the numbers that must be kept of this example in order to go on writing it

    @property
    def work(self) -> int:
        """A rough measure of a forward pass's time, in which memory traffic counts too."""
        return self.multiply_adds + 20 * self.activations

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.parameters + other.parameters,
            self.multiply_adds + other.multiply_adds,
            self.activations + other.activations,
            self.kept + other.kept,
        )


def linear(inputs: int, outputs: int, uses: int, *, bias: bool = True) -> Cost:
    """The cost of a linear map, applied `uses` times."""
    return Cost((inputs + bias) * outputs, uses * inputs * outputs, uses * outputs)


def linear_shapes(name: str, inputs: int, outputs: int, *, bias: bool = True) -> WeightShapes:
    """The weights of a linear map of this name."""
    shapes: WeightShapes = {f"{name}.weight": (outputs, inputs)}
    if bias:
        shapes[f"{name}.bias"] = (outputs,)
    return shapes


def within(module: str, shapes: WeightShapes) -> WeightShapes:
    """The same weights, named as the owner of their module names them."""
    return {f"{module}.{name}" if name else module: sizes for name, sizes in shapes.items()}


def pairs_in_chunks(length: int) -> int:
    """The pairs of positions that meet directly, where a state joins one `CHUNK` to the next."""
    whole, rest = divmod(length, CHUNK)
    return whole * CHUNK**2 + rest**2


def offsets(length: int) -> NDArray[np.int16]:
    """[i, j] is j − i."""
    positions = np.arange(length, dtype=np.int16)
    return positions[None, :] - positions[:, None]


def steps_apart(grid: PatchGrid) -> NDArray[np.int64]:
    """[i, j] is how many rows or columns lie between two patches, whichever is more."""
    places = grid.places()
    apart: NDArray[np.int64] = np.abs(places[None] - places[:, None]).max(axis=2)
    return apart


def full_or_causal_links(length: int, *, causal: bool) -> Links:
    return offsets(length) <= (0 if causal else length)


class LayerSpec(KindSpec):
    """A layer's settings, and what follows from them. Its docstring is its help in the panel."""

    mixing: ClassVar[str]  # a sentence on how it moves information between positions
    short: ClassVar[str] = ""  # its name where there is no room for its title
    colour: ClassVar[str] = ""  # that of a model which is built on it
    stages: ClassVar[tuple[str, ...]] = ()  # the names of those in its arithmetic
    # In a decoder: whether it reads all of the encoder's outputs, or starts from the last one.
    reads_encoder: ClassVar[bool] = False
    starts_from_encoder: ClassVar[bool] = False
    uses_relative_positions: ClassVar[bool] = False

    def cost(self, place: Place) -> Cost:
        raise NotImplementedError

    def weight_shapes(self, place: Place) -> WeightShapes:
        """Its module's parameters. Unless a kind names them, they count as one nameless vector."""
        count = self.cost(place).parameters
        return {"": (count,)} if count else {}

    def uses_of(self, linear_map: str, place: Place) -> int:
        """How often one of its linear maps is applied to one example."""
        return place.length

    def kept(self, place: Place) -> int:
        """The numbers in its cache after so many tokens: all its inputs, unless it has less."""
        return place.length * place.width

    def links(self, length: int) -> Links:
        """Which inputs each output can depend on: all, unless a kind says otherwise."""
        return full_or_causal_links(length, causal=False)

    def links_on(self, grid: PatchGrid) -> Links:
        """The same on a picture. It has fewer outputs than inputs if it has a `coarsening`."""
        return self.links(grid.length)

    @property
    def coarsening(self) -> int:
        """On a picture, so many by so many of its input's tokens become one of its output's."""
        return 1

    def on_sequences(self) -> "LayerSpec":
        """Without the settings that only a picture allows."""
        return self

    def examine(self, place: Place) -> None:
        """A layer without formulas is measured here, once for each place. It may take seconds."""

    def cautions(self, place: Place) -> list[str]:
        """What is allowed, but probably not what was meant."""
        return []

    def look_ahead_note(self, place: Place) -> str:
        """For a user's layer that reads later positions: the line that does, and a remedy."""
        return ""

    def problem(self, place: Place) -> Problem | None:
        """Why it cannot stand in this place, and what would work."""
        return None

    def explanation(self) -> Explanation:
        return Explanation("", fixed_note=f"{self.mixing} {Explanation.fixed_note}")

    def sketch(self) -> Sketch:
        """Its picture in the Network view: what each position can read, and what it computes."""
        computed = (Panel(each, each.title.lower()) for each in self.explanation().computed)
        return Sketch((Panel(LINKS, "reads", "", "wires"), *computed), 1, self.mixing)

    def arithmetic(self, trace: Trace) -> Arithmetic:
        """What the Maths page shows of a layer that has `stages`."""
        raise NotImplementedError

    def matrix_labels(self, wiring: Wiring) -> dict[str, MatrixLabels]:
        """The rows and columns of its linear maps, by their modules. Others are only numbered."""
        return {}

    def meanings_written(self, weights: Weights, reads: Meanings) -> Meanings:
        """What each unit of its output stands for, given what those of its input do."""
        return [""] * len(reads)

    @property
    def head_count(self) -> int:
        """The size of the axis "head" in its named tensors; 0 if they have none."""
        return 0

    @property
    def attends(self) -> bool:
        """Whether it weighs other tokens by comparing a query with their keys."""
        return False

    @property
    def fixed_length(self) -> bool:
        """Whether it has weights for each position, and so cannot take longer inputs."""
        return False

    @property
    def sees_order(self) -> bool:
        """Whether shuffling its input does more than shuffle its output."""
        return True

    def made_causal(self) -> "LayerSpec":
        """With the settings under which no position reads a later one, if it has such."""
        return self.as_decoder()

    def as_decoder(self) -> "LayerSpec":
        """A decoder never sees the answers still to come, whatever `causal` says."""
        return self.but(causal=True) if "causal" in type(self).model_fields else self


class MultiHeadLayer(LayerSpec):
    """A layer that shares its width out among heads."""

    heads: int = setting(2, "Separate weightings, computed side by side.", 1, 64, slider=(1, 8))

    @property
    def head_count(self) -> int:
        return self.heads

    @property
    def head_count_text(self) -> str:
        return "1 head" if self.heads == 1 else f"{self.heads} heads"

    def problem(self, place: Place) -> Problem | None:
        if place.width % self.heads == 0:
            return None
        fits = [str(n) for n in range(1, max(self.heads, 8) + 1) if place.width % n == 0]
        options = f"{', '.join(fits[:-1])} or {fits[-1]} heads" if len(fits) > 1 else "1 head"
        width = max(1, round(place.width / self.heads)) * self.heads
        return Problem(
            ("heads",),
            f"width {place.width} cannot be split into {self.heads} heads. "
            f"Use {options}, or width {width}.",
        )


class SoftmaxAttentionLayer(MultiHeadLayer):
    """A layer whose heads weigh positions through a softmax.

    For each head it shows "values", "logits", "weights" and "mixed", and derives the
    "output matrix" (D, d) that takes "mixed" into the stream.
    """

    temperature: float = setting(
        1.0,
        "Divides the scores: low is sharp, high is even.",
        1e-3,
        1e3,
        slider=(0.1, 10),
        log=True,
        advanced=True,
    )

    @property
    def compares_keys(self) -> bool:
        """Whether its weights depend on the tokens that are weighed, and not only on the query."""
        return True

    @property
    def attends(self) -> bool:
        return True

    def without_saturation(self) -> Self:
        """With the settings that keep its softmax from saturating."""
        return self.but(temperature=max(1.0, self.temperature))


LAYERS = Kinds(LayerSpec, "explorer.layers", within="spec")
Layer = Annotated[SerializeAsAny[LayerSpec], BeforeValidator(LAYERS.read)]
