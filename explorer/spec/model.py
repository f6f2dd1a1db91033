"""A model: an embedding, a list of layers, perhaps a decoder, and a read-out."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, InstanceOf, PlainValidator, TypeAdapter, model_validator

from explorer.spec import limits
from explorer.spec.adapters import is_adapter
from explorer.spec.fields import Frozen, Overrides, setting, with_canonical_keys
from explorer.spec.kinds import KindSpec
from explorer.spec.layers import Layer, LayerSpec, Place, SoftmaxAttentionLayer
from explorer.spec.lent import Lent
from explorer.spec.patches import PatchGrid
from explorer.spec.shape import Shape
from explorer.spec.start import Beginning, Start, begins_with
from explorer.spec.training import Change
from explorer.spec.votes import MOST_VOTES, Vote
from explorer.spec.written import WrittenWeights

Position = Literal["none", "sinusoidal", "learned", "rotary", "relative", "shaw", "alibi"]
Colour = Literal["orange", "green", "pink", "blue", "red", "sky", "olive", "grey"]
COLOURS: tuple[Colour, ...] = get_args(Colour)
HeadName = tuple[str, int]  # its layer's name, and its number there
AUGMENTATIONS = ("shift", "mirror", "shuffle")
TIED_NAMES = ("embedding.table", "readout.classify.weight")  # of the one table of a tied model
# Each has a row for every token or answer.
TOKEN_TABLES = ("embedding.table", "decoder_embedding.embedding.table", "readout.classify")
NamedWeights = dict[str, NDArray[np.float32]]
_RaceName = Annotated[str, Field(max_length=60)]
_RACE_NAMES: TypeAdapter[tuple[str, ...]] = TypeAdapter(
    Annotated[tuple[_RaceName, ...], Field(max_length=limits.VARIANTS + 1)]
)


def _one_or_several_races(given: object) -> str | tuple[str, ...]:
    """Unlike a union, this reports one error."""
    names = _RACE_NAMES.validate_python(given if isinstance(given, list | tuple) else [given])
    return names if len(names) > 1 else "".join(names)


OneOrSeveralRaces = Annotated[str | tuple[str, ...], PlainValidator(_one_or_several_races)]


class FoundStart:
    """What the file or the published model that a start names was found to hold."""

    def __init__(
        self,
        model: "Model | None" = None,
        weights: Mapping[int, NamedWeights] | None = None,
        tokens: Lent | None = None,
        absence: str = "",
        task: KindSpec | None = None,
    ) -> None:
        self.model = model  # whose layers come with it; a safetensors file has none
        self.weights = weights or {}  # by the seed of their run
        self.tokens = tokens  # those that the weights were trained on, if the file says
        self.absence = absence  # why it cannot be read
        self.task = task  # what they were trained on, if that is built into the app

    def with_model(self, model: "Model") -> "FoundStart":
        """The same weights, after a plug-in or a published model of theirs was looked up anew."""
        return FoundStart(model, self.weights, self.tokens, task=self.task)

    def seed_for(self, seed: int) -> int:
        """The run that a seed starts from: that of the same seed, or else each in turn."""
        seeds = sorted(self.weights)
        return seed if seed in seeds or not seeds else seeds[seed % len(seeds)]

    @cached_property
    def digest(self) -> str:
        """Equal for the same weights, whichever file they were read from."""
        digest = hashlib.sha256()
        for seed, tensors in sorted(self.weights.items()):
            for name, tensor in sorted(tensors.items()):
                digest.update(f"{seed} {name} {tensor.shape}".encode() + tensor.tobytes())
        return digest.hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FoundStart) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self.digest)

    @property
    def _identity(self) -> tuple[object, ...]:
        return self.model, self.digest, self.tokens and self.tokens.digest, self.absence, self.task


class Model(Frozen):
    """One competitor in the race."""

    reads_own_files: ClassVar[bool] = False  # which hold the weights that it starts with
    first_number: ClassVar[int] = 1  # of its heads, for people

    name: str = Field("Model", min_length=1, max_length=60)
    colour: Colour = "blue"
    visible: bool = True
    width: int = setting(
        32, "Numbers that stand for each token.", 1, limits.WIDTH, slider=(4, 256), log=True
    )
    patch: int = setting(
        0,
        "The side of a token, in pixels. Each task of pictures has a usual one.",
        0,
        limits.PATCH,
        slider=(0, 16),
        off="usual",
        only_on="pictures",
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
        only_on="sequences",
    )
    max_distance: int = setting(
        128,
        "All distances from here on share the last bucket.",
        3,
        4096,
        slider=(4, 256),
        log=True,
        when=("position", "relative"),
        only_on="sequences",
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
        False, "Train on inputs moved by a random amount.", label="Shift", advanced=True
    )
    augment_mirror: bool = setting(
        False, "Train on inputs that are mirrored half the time.", label="Mirror", advanced=True
    )
    augment_shuffle: bool = setting(
        False, "Train on inputs in a random order.", label="Shuffle", advanced=True
    )
    lora: int = setting(
        0,
        "Put an adapter of this rank on each linear map of its layers, and train only those.",
        0,
        limits.LORA_RANK,
        label="LoRA rank",
        slider=(0, 16),
        off="off",
    )
    only_in: OneOrSeveralRaces = ""  # those that it runs in; all, if absent
    layers: tuple[Layer, ...] = Field(max_length=limits.LAYERS)
    decoder: tuple[Layer, ...] = Field((), max_length=limits.LAYERS)
    training: Overrides = Field(default_factory=dict)
    changes: tuple[Change, ...] = Field((), max_length=64)
    start: Start | None = None
    frozen: tuple[Beginning, ...] = Field((), max_length=limits.FROZEN_NAMES)
    weights: WrittenWeights = Field(default_factory=dict)  # over the start
    # What it learns its preferences from, in place of a table. An empty list waits for the first.
    votes: tuple[Vote, ...] | None = Field(None, max_length=MOST_VOTES)
    # Opening an experiment sets it, and no experiment file holds it.
    found_start: InstanceOf[FoundStart] | None = Field(None, repr=False)
    # How many tokens its start lacks. Only an entrant's own model has it, and no file holds it.
    new_tokens: int = Field(0, repr=False, exclude=True)
    # Likewise: how many positions its start has learned, which it keeps on a shorter task.
    start_positions: int = Field(0, repr=False, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _start_may_bring_layers(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        given = with_canonical_keys(data)
        return {**data, "layers": ()} if given.get("start") and "layers" not in given else data

    @property
    def races(self) -> tuple[str, ...]:
        """The names in `only_in`."""
        return tuple(
            filter(None, [self.only_in] if isinstance(self.only_in, str) else self.only_in)
        )

    def runs_in(self, race: str) -> bool:
        return not self.races or race in self.races

    @property
    def takes_layers_from_start(self) -> bool:
        """Whether it is written without layers, and has a start that brings some."""
        return bool(self.start and self.start.brings_layers and not (self.layers or self.decoder))

    @property
    def start_name(self) -> str:
        """What it starts from, for people; empty if that is its seed."""
        if self.start and self.start.pretrained and self.found_start and self.found_start.model:
            return self.found_start.model.name
        return self.start.in_words if self.start else ""

    def is_frozen(self, weight: str) -> bool:
        """Whether training leaves the weight of this name as it is."""
        names = TIED_NAMES if self.tied and weight in TIED_NAMES else (weight,)
        # No adapter could make a model read or write a new token whose row stays as it was drawn.
        has_new_rows = self.new_tokens and weight.startswith(TOKEN_TABLES)
        if self.lora and not (is_adapter(weight) or has_new_rows):
            return True
        return any(begins_with(name, beginning) for name in names for beginning in self.frozen)

    @property
    def freezes_weights(self) -> bool:
        return bool(self.frozen or self.lora)

    @property
    def augmentations(self) -> tuple[str, ...]:
        return tuple(name for name in AUGMENTATIONS if getattr(self, f"augment_{name}"))

    @property
    def named_layers(self) -> dict[str, LayerSpec]:
        """Every layer as it is built, by its stable name: "layers.0", …, "decoder.0", …"""
        named: dict[str, LayerSpec] = {f"layers.{i}": x for i, x in enumerate(self.layers)}
        return named | {f"decoder.{i}": x.as_decoder() for i, x in enumerate(self.decoder)}

    @property
    def plugin_versions(self) -> list[str]:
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
    def probed_streams(self) -> list[str]:
        """The streams that the lens and patching look at."""
        return self.streams

    @property
    def has_biases(self) -> bool:
        return True

    @property
    def has_readout_bias(self) -> bool:
        return True

    def position_count(self, length: int) -> int:
        """How many positions get a learned vector, on a task of this length."""
        return max(length, self.start_positions)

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

    def recut(self, shape: Shape) -> Shape:
        """A task's shape with this model's patches, whichever model's it had."""
        if not shape.grid:
            return shape
        grid = replace(shape.grid, side=self.patch or shape.usual_patch)
        return replace(shape, grid=grid, length=grid.length)

    def grid_before(self, part: str, shape: Shape) -> PatchGrid | None:
        """Where the tokens lie that a layer or the read-out reads; None unless on a picture."""
        if not (grid := self.recut(shape).grid) or in_decoder(part):
            return None
        count = {"embedding": 0, "readout": len(self.layers)}.get(part)
        earlier = self.layers[: layer_where(part)[1] if count is None else count]
        return grid.coarser(math.prod(layer.coarsening for layer in earlier))

    def grid_after(self, part: str, shape: Shape) -> PatchGrid | None:
        """Where the tokens of a part's output lie."""
        grid = self.grid_before(part, shape)
        if grid and part.startswith("layers."):
            return grid.coarser(self.layers[layer_where(part)[1]].coarsening)
        return grid

    def place(self, layer_name: str, shape: Shape) -> Place:
        decodes, grid = in_decoder(layer_name), self.grid_before(layer_name, shape)
        return Place(
            width=self.width,
            length=shape.answers if decodes else grid.length if grid else shape.length,
            memory=shape.length if decodes else 0,
            position=self.position,
            buckets=self.buckets,
            max_distance=self.max_distance,
            shaw_clip=self.shaw_clip,
            rotary_base=self.rotary_base,
            activation=self.activation,
            biases=self.has_biases,
            grid=grid,
            padded=shape.padded and not decodes,
        )


def in_decoder(layer_name: str) -> bool:
    return layer_name.startswith("decoder")


def layer_where(layer_name: str) -> tuple[str, int]:
    """ "decoder.1" as a path within its model."""
    stack, _, index = layer_name.partition(".")
    return stack, int(index)
