"""A model: an embedding, a list of layers, perhaps a decoder, and a read-out."""

from dataclasses import dataclass
from typing import ClassVar, Literal, get_args

from pydantic import Field

from explorer.spec import limits
from explorer.spec.fields import Frozen, Overrides, setting
from explorer.spec.layers import Layer, LayerSpec, Place, SoftmaxAttentionLayer
from explorer.spec.training import Change

Position = Literal["none", "sinusoidal", "learned", "rotary", "relative", "shaw", "alibi"]
Colour = Literal["orange", "green", "pink", "blue", "red", "sky", "olive", "grey"]
COLOURS: tuple[Colour, ...] = get_args(Colour)
HeadName = tuple[str, int]  # its layer's name, and its number there
AUGMENTATIONS = ("shift", "mirror", "shuffle")


@dataclass(frozen=True)
class Shape:
    """What a model needs to know about a task."""

    length: int  # of the longest input, in tokens
    answers: int  # for that input
    vocabulary: tuple[int, ...]  # for each field of a token
    classes: int
    pooled: bool  # one answer for the whole sequence
    next_token: bool = False
    augmentations: tuple[str, ...] = ()
    sequence: bool = False  # the answers have their own length, so only a decoder can give them
    writes: bool = False  # it is a text, which a model can go on writing
    answers_are_tokens: bool = False  # with the same names and numbers


class Model(Frozen):
    """One competitor in the race."""

    pretrained: ClassVar[bool] = False
    first_number: ClassVar[int] = 1  # of its heads, for people

    name: str = Field("Model", min_length=1, max_length=60)
    colour: Colour = "blue"
    visible: bool = True
    width: int = setting(
        32, "Numbers that stand for each token.", 1, limits.WIDTH, slider=(4, 256), log=True
    )
    position: Position = setting("none", "How the model is told where each token stands.")
    rotary_base: float = setting(
        10_000.0,
        "The slowest pair turns once in about 2π times this many positions.",
        2,
        1e9,
        slider=(10, 100_000),
        log=True,
        when=("position", "rotary"),
    )
    buckets: int = setting(
        32,
        "Groups of distances, each with its own bias.",
        4,
        256,
        slider=(4, 64),
        when=("position", "relative"),
    )
    max_distance: int = setting(
        128,
        "All distances from here on share the last bucket.",
        3,
        4096,
        slider=(4, 256),
        log=True,
        when=("position", "relative"),
    )
    shaw_clip: int = setting(
        8,
        "All distances from here on share one vector.",
        1,
        256,
        slider=(1, 32),
        when=("position", "shaw"),
    )
    readout: Literal["last", "mean", "max", "attention"] = setting(
        "last", "How all positions become one answer, on tasks that have one.", label="Read-out"
    )
    residual: bool = setting(True, "Add each layer's output to its input.", advanced=True)
    norm: Literal["before", "after", "none"] = setting(
        "before", "Where each layer's normalisation stands.", advanced=True
    )
    normaliser: Literal["layer", "rms"] = setting(
        "layer",
        "LayerNorm centres, scales and shifts. RMSNorm only scales.",
        label="Kind of norm",
        advanced=True,
    )
    activation: Literal["relu", "gelu", "silu", "tanh", "none"] = setting(
        "relu", "The non-linearity of MLP, dense, convolution and gate layers.", advanced=True
    )
    tied: bool = setting(
        False,
        "Score each answer with its token's embedding, instead of a vector of its own.",
        label="Tied embeddings",
        advanced=True,
    )
    dropout: float = setting(
        0.0,
        "The share of each layer's output that is zeroed in training.",
        0,
        0.95,
        slider=(0, 0.5),
        off="off",
        advanced=True,
    )
    augment_shift: bool = setting(
        False, "Train on inputs rolled round by a random amount.", label="Shift", advanced=True
    )
    augment_mirror: bool = setting(
        False, "Train on inputs that are mirrored half the time.", label="Mirror", advanced=True
    )
    augment_shuffle: bool = setting(
        False, "Train on inputs in a random order.", label="Shuffle", advanced=True
    )
    layers: tuple[Layer, ...] = Field(max_length=limits.LAYERS)
    decoder: tuple[Layer, ...] = Field((), max_length=limits.LAYERS)
    training: Overrides = Field(default_factory=dict)
    changes: tuple[Change, ...] = Field((), max_length=64)

    @property
    def augmentations(self) -> tuple[str, ...]:
        return tuple(name for name in AUGMENTATIONS if getattr(self, f"augment_{name}"))

    @property
    def named_layers(self) -> dict[str, LayerSpec]:
        """Every layer as it is built, by its stable name: "layers.0", …, "decoder.0", …"""
        named: dict[str, LayerSpec] = {f"layers.{i}": x for i, x in enumerate(self.layers)}
        return named | {f"decoder.{i}": x.as_decoder() for i, x in enumerate(self.decoder)}

    @property
    def own_versions(self) -> list[str]:
        """Of the users' code among its layers; empty if all are built in."""
        return [layer.version for layer in (*self.layers, *self.decoder) if layer.version]

    @property
    def attention_layers(self) -> dict[str, SoftmaxAttentionLayer]:
        return {
            name: x for name, x in self.named_layers.items() if isinstance(x, SoftmaxAttentionLayer)
        }

    @property
    def headed_layers(self) -> dict[str, LayerSpec]:
        """Also those whose heads have no softmax, and so cannot be silenced or given a role."""
        return {name: x for name, x in self.named_layers.items() if x.head_count}

    @property
    def every_head(self) -> list[HeadName]:
        layers = self.headed_layers
        return [(name, head) for name, x in layers.items() for head in range(x.head_count)]

    @property
    def heads(self) -> list[HeadName]:
        """Those of the `attention_layers`."""
        layers = self.attention_layers
        return [(name, head) for name, layer in layers.items() for head in range(layer.heads)]

    @property
    def usual_colour(self) -> str:
        """Its architecture's, which it has in every lesson unless another model there has it."""
        layers = [
            *self.attention_layers.values(),
            *self.headed_layers.values(),
            *self.named_layers.values(),
        ]
        return next((layer.colour for layer in layers if layer.colour), "grey")

    @property
    def streams(self) -> list[str]:
        """The parts whose "output" is the stream, in the order in which they compute."""
        names = ["embedding", *self.named_layers]
        if self.decoder:
            names.insert(len(self.layers) + 1, "decoder_embedding")
        return names

    @property
    def answering_streams(self) -> list[str]:
        """Those at whose positions the answers are read: only a decoder's, where there is one."""
        return [name for name in self.streams if in_decoder(name) or not self.decoder]

    @property
    def milestones(self) -> list[str]:
        """The streams that the lens and patching look at."""
        return self.streams

    @property
    def has_biases(self) -> bool:
        return True

    def position_count(self, length: int) -> int:
        """How many positions get a learned vector, on a task of this length."""
        return length

    def head_tag(self, head: HeadName) -> str:
        """A head's shortest name, such as "A2 H1"."""
        layer, index = head
        beside = [name for name in self.attention_layers if in_decoder(name) == in_decoder(layer)]
        return f"{'D' if in_decoder(layer) else 'A'}{beside.index(layer) + 1} H{index + 1}"

    @property
    def adds_positions(self) -> bool:
        """Whether the embedding adds a vector for each position."""
        return self.position in ("sinusoidal", "learned")

    def keys_are_tokens(self, layer: str) -> bool:
        """False where they are a decoder's earlier answers."""
        return not in_decoder(layer) or self.named_layers[layer].reads_encoder

    def label(self, name: str, *, short: bool = False) -> str:
        """A part's name for people. Layers are counted among their own kind: "Attention 2"."""
        layers = self.named_layers
        if (layer := layers.get(name)) is None:
            return {"readout": "Read-out"}.get(name, name.replace("_", " ").capitalize())
        alike = [other for other in layers if layers[other].kind == layer.kind]
        beside = [other for other in alike if in_decoder(other) == in_decoder(name)]
        title = layer.short if short and layer.short else layer.title
        if len(beside) > 1:
            title += f" {beside.index(name) + 1}"
        return f"{title} (decoder)" if in_decoder(name) and beside != alike and not short else title

    def place(self, layer_name: str, shape: Shape) -> Place:
        decodes = in_decoder(layer_name)
        return Place(
            width=self.width,
            length=shape.answers if decodes else shape.length,
            memory=shape.length if decodes else 0,
            position=self.position,
            buckets=self.buckets,
            max_distance=self.max_distance,
            shaw_clip=self.shaw_clip,
            rotary_base=self.rotary_base,
            activation=self.activation,
            biases=self.has_biases,
        )


def in_decoder(layer_name: str) -> bool:
    return layer_name.startswith("decoder")


def layer_where(layer_name: str) -> tuple[str, int]:
    """ "decoder.1" as a path within its model."""
    stack, _, index = layer_name.partition(".")
    return stack, int(index)
