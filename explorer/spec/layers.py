"""The kinds of layer: their settings, their size, and which positions they connect."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field

from explorer.spec import limits
from explorer.spec.fields import Frozen, kinds_of, plain_kind, setting
from explorer.spec.problems import Problem

Score = Literal["scaled_dot", "dot", "general", "additive", "cosine", "location"]
Links = NDArray[np.bool_]  # [i, j] is true where output i can depend on input j


@dataclass(frozen=True)
class Place:
    """What a layer needs to know about the model around it."""

    width: int
    length: int
    memory: int = 0  # the encoder's length, for a layer of the decoder
    position: str = "none"
    buckets: int = 0
    shaw_clip: int = 0


@dataclass(frozen=True)
class Cost:
    """Parameters; and the multiply-adds and stored numbers of one example's forward pass."""

    parameters: int = 0
    multiply_adds: int = 0
    activations: int = 0

    @property
    def work(self) -> int:
        """A rough measure of a forward pass's time, in which memory traffic counts too."""
        return self.multiply_adds + 20 * self.activations

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.parameters + other.parameters,
            self.multiply_adds + other.multiply_adds,
            self.activations + other.activations,
        )


def linear(inputs: int, outputs: int, uses: int) -> Cost:
    """The cost of a linear map with a bias, applied `uses` times."""
    return Cost((inputs + 1) * outputs, uses * inputs * outputs, uses * outputs)


def _offsets(length: int) -> NDArray[np.int16]:
    """[i, j] is j − i."""
    positions = np.arange(length, dtype=np.int16)
    return positions[None, :] - positions[:, None]


def _all_or_past(length: int, *, causal: bool) -> Links:
    return _offsets(length) <= (0 if causal else length)


class LayerSpec(Frozen):
    """What every kind of layer can say about itself without being built."""

    title: ClassVar[str]
    mixing: ClassVar[str]  # how it moves information between positions
    kind: str

    def cost(self, place: Place) -> Cost:
        raise NotImplementedError

    def links(self, length: int) -> Links:
        return _all_or_past(length, causal=False)

    def problem(self, place: Place) -> Problem | None:
        return None

    @property
    def fixed_length(self) -> bool:
        """Whether it has weights for each position, and so cannot take longer inputs."""
        return False

    @property
    def sees_order(self) -> bool:
        return True

    @property
    def is_recurrent(self) -> bool:
        return False

    def as_decoder(self) -> "LayerSpec":
        """A decoder never sees the answers still to come, whatever `causal` says."""
        return self.but(causal=True) if "causal" in type(self).model_fields else self


class Mlp(LayerSpec):
    """Two linear maps with an activation between, applied to each token alone."""

    title = "Per-token MLP"
    mixing = "Moves nothing between positions."
    kind: Literal["mlp"] = "mlp"
    hidden: int = setting(
        64, "Units between the two linear maps.", 1, limits.HIDDEN, slider=(4, 512), log=True
    )

    def cost(self, place: Place) -> Cost:
        d, n = place.width, place.length
        return linear(d, self.hidden, n) + linear(self.hidden, d, n)

    def links(self, length: int) -> Links:
        return np.eye(length, dtype=np.bool_)

    @property
    def sees_order(self) -> bool:
        return False


class Dense(LayerSpec):
    """An MLP over the whole flattened sequence, with its own weights for every position."""

    title = "Dense"
    mixing = "Mixes with weights that are the same for every input."
    kind: Literal["dense"] = "dense"
    hidden: int = setting(
        64, "Units that all positions share.", 1, limits.HIDDEN, slider=(4, 1024), log=True
    )

    def cost(self, place: Place) -> Cost:
        flat = place.length * place.width
        return linear(flat, self.hidden, 1) + linear(self.hidden, flat, 1)

    def problem(self, place: Place) -> Problem | None:
        if not place.memory:
            return None
        message = "a dense layer would see the answers still to come. Use a gate or an MLP here."
        return Problem((), message)

    @property
    def fixed_length(self) -> bool:
        return True


class Conv(LayerSpec):
    """One small kernel slid along the sequence, followed by the activation."""

    title = "Convolution"
    mixing = "Mixes neighbours with the same kernels whatever is asked."
    kind: Literal["conv"] = "conv"
    kernel: int = setting(3, "How many positions the kernel reads.", 1, 129, slider=(1, 15))
    dilation: int = setting(1, "The distance between those positions.", 1, 512, slider=(1, 16))
    causal: bool = setting(False, "Read only the present and earlier positions.")
    padding: Literal["zero", "circular"] = setting(
        "zero", "Past the ends lie zeros, or the other end of the sequence.", advanced=True
    )

    def cost(self, place: Place) -> Cost:
        taps = self.kernel * place.width
        return linear(taps, place.width, place.length) + Cost(activations=taps * place.length)

    def links(self, length: int) -> Links:
        before = self.kernel - 1 if self.causal else (self.kernel - 1) // 2
        taps = (np.arange(self.kernel) - before) * self.dilation
        if self.padding == "circular":
            return np.isin(_offsets(length) % length, taps % length)
        return np.isin(_offsets(length), taps)

    def problem(self, place: Place) -> Problem | None:
        if not (self.causal and self.padding == "circular"):
            return None
        message = "circular padding wraps round to the future, so it cannot be causal. Use zero."
        return Problem(("padding",), message)

    @property
    def sees_order(self) -> bool:
        return self.kernel > 1


class Heads(LayerSpec):
    """What self-attention and cross-attention share."""

    heads: int = setting(2, "Separate weightings, computed side by side.", 1, 64, slider=(1, 8))
    score: Score = setting("scaled_dot", "How a query is compared with a key.")
    temperature: float = setting(
        1.0,
        "Divides the scores: low is sharp, high is even.",
        1e-3,
        1e3,
        slider=(0.1, 10),
        log=True,
        advanced=True,
    )

    def _cost(self, width: int, queries: int, keys: int) -> Cost:
        size, pairs = width // self.heads, queries * keys
        cost = linear(width, width, queries) + linear(width, width, queries)  # query, output
        cost += linear(width, width, keys)  # value
        cost += Cost(0, 2 * pairs * width, 3 * self.heads * pairs)  # scores, weighted sum
        if self.score == "location":
            return cost + Cost(parameters=keys * width)
        cost += linear(width, width, keys)  # key
        if self.score == "general":
            cost += Cost(width * size, queries * width * size, queries * width)
        elif self.score == "additive":
            projections = (queries + keys) * width * size
            cost += Cost(2 * width * size + width, projections, 2 * pairs * width)
        elif self.score == "cosine":
            cost += Cost(parameters=self.heads)
        return cost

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

    @property
    def fixed_length(self) -> bool:
        return self.score == "location"


class Attention(Heads):
    """Each token weighs all tokens by comparing its query with their keys."""

    title = "Attention"
    mixing = "Computes its mixing anew for each input."
    kind: Literal["attention"] = "attention"
    causal: bool = setting(False, "Mask the future: attend to the present and earlier only.")
    window: int | None = setting(
        None,
        "Attend only this many positions to each side.",
        0,
        limits.LENGTH,
        slider=(0, 16),
        off="off",
        advanced=True,
    )

    def cost(self, place: Place) -> Cost:
        n = place.length
        cost = self._cost(place.width, n, n)
        if place.position == "relative":
            cost += Cost(parameters=place.buckets * self.heads)
        elif place.position == "shaw":
            distances = 2 * place.shaw_clip + 1
            size = place.width // self.heads
            cost += Cost(distances * size, n * place.width * distances, self.heads * n * n)
        return cost

    def links(self, length: int) -> Links:
        radius = length if self.window is None else self.window
        return _all_or_past(length, causal=self.causal) & (abs(_offsets(length)) <= radius)

    def problem(self, place: Place) -> Problem | None:
        if problem := super().problem(place):
            return problem
        if place.position == "shaw" and self.score in ("general", "additive", "cosine"):
            message = f"Shaw's positions are defined for dot products, not {self.score} scores."
            return Problem(("score",), f"{message} Use scaled_dot or dot, or relative positions.")
        if place.position == "rotary" and self.score in ("general", "additive"):
            message = f"with {self.score} scores, rotary positions would not be relative."
            return Problem(
                ("score",), f"{message} Use scaled_dot, dot or cosine, or other positions."
            )
        if self.score == "location" and place.position in ("rotary", "shaw"):
            message = f"location scores have no keys for {place.position} positions to act on."
            return Problem(("score",), f"{message} Use another score or other positions.")
        if place.position == "rotary" and (size := place.width // self.heads) % 2:
            return Problem(
                ("heads",),
                f"rotary positions turn pairs of numbers, and each head has {size}. "
                f"Use width {(size + 1) * self.heads}, or other positions.",
            )
        return None

    @property
    def sees_order(self) -> bool:
        return self.causal or self.window is not None or self.score == "location"


class CrossAttention(Heads):
    """Each answer being written weighs the encoder's outputs. For decoders only."""

    title = "Cross-attention"
    mixing = "Looks back at the input anew for each answer."
    kind: Literal["cross_attention"] = "cross_attention"

    def cost(self, place: Place) -> Cost:
        return self._cost(place.width, place.length, place.memory)

    def links(self, length: int) -> Links:
        return np.eye(length, dtype=np.bool_)

    def problem(self, place: Place) -> Problem | None:
        if place.memory:
            return super().problem(place)
        return Problem((), "cross-attention reads the encoder, so it belongs in the decoder.")


class Recurrent(LayerSpec):
    """What the recurrent layers share. Two directions each have the full width, and are added."""

    gates: ClassVar[int]
    mixing = "Sees other positions only through one running state."
    bidirectional: bool = setting(False, "Also read from right to left, and add the two states.")

    def cost(self, place: Place) -> Cost:
        one_map = linear(place.width, self.gates * place.width, place.length)
        forwards = one_map + one_map  # of the input, and of the state
        return forwards + forwards if self.bidirectional else forwards

    def links(self, length: int) -> Links:
        return _all_or_past(length, causal=not self.bidirectional)

    def problem(self, place: Place) -> Problem | None:
        if not (place.memory and self.bidirectional):
            return None
        message = "a decoder cannot read answers that it has not written. Turn bidirectional off."
        return Problem(("bidirectional",), message)

    @property
    def is_recurrent(self) -> bool:
        return True


class Rnn(Recurrent):
    """A state rewritten at every token."""

    title = "RNN"
    gates = 1
    kind: Literal["rnn"] = "rnn"


class Gru(Recurrent):
    """A state with gates that decide how much of it to rewrite."""

    title = "GRU"
    gates = 3
    kind: Literal["gru"] = "gru"


class Lstm(Recurrent):
    """A memory cell guarded by input, forget and output gates."""

    title = "LSTM"
    gates = 4
    kind: Literal["lstm"] = "lstm"
    forget_bias: float = setting(
        0.0, "Added to the forget gate at the start: high remembers longer.", -20, 20, slider=(0, 8)
    )


class Gate(LayerSpec):
    """gMLP's spatial gating: half of the units, mixed over positions, multiply the other half."""

    title = "Spatial gate"
    mixing = "Mixes with fixed weights, then multiplies by the token."
    kind: Literal["gate"] = "gate"
    hidden: int = setting(
        64, "Units in each of the two halves.", 1, limits.HIDDEN, slider=(4, 512), log=True
    )
    causal: bool = setting(False, "Mix only the present and earlier positions.")

    def cost(self, place: Place) -> Cost:
        d, n, h = place.width, place.length, self.hidden
        spatial = Cost(2 * h + n * n + n, n * n * h, 3 * n * h)
        return linear(d, 2 * h, n) + spatial + linear(h, d, n)

    def links(self, length: int) -> Links:
        return _all_or_past(length, causal=self.causal)

    @property
    def fixed_length(self) -> bool:
        return True


Layer = Annotated[
    Mlp | Dense | Conv | Attention | CrossAttention | Rnn | Gru | Lstm | Gate,
    Field(discriminator="kind"),
    BeforeValidator(plain_kind),
]
LAYERS: dict[str, type[LayerSpec]] = kinds_of(Layer)
