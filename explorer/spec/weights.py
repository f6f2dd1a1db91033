"""The names and shapes of a model's weights, by formula, and their places in a snapshot."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explorer.spec.adapters import adapted_shapes
from explorer.spec.layers import WeightShapes, linear_shapes, within
from explorer.spec.model import TIED_NAMES, Model, NamedWeights, in_decoder
from explorer.spec.patches import PatchGrid
from explorer.spec.shape import Shape
from explorer.spec.size import pools

# Which weights a model has, as opposed to how large they are, hardly depends on its task.
_ANY_TASK = Shape(length=1, answers=1, vocabulary=(1,), classes=1, pooled=True)


def weight_shapes(model: Model, shape: Shape) -> WeightShapes:
    """Every weight, named and ordered as in the network. A tied table is listed once."""
    shape = model.recut(shape)
    norm: WeightShapes = {"weight": (model.width,)}
    if model.normaliser == "layer":
        norm["bias"] = (model.width,)
    closing_norm = within("norm", norm) if model.norm == "before" else {}

    def embedding(rows: int, length: int, grid: PatchGrid | None = None) -> WeightShapes:
        tables: WeightShapes = {"table": (rows, model.width)}
        if grid:
            tables = {"class_token": (1, model.width)} if grid.class_token else {}
            tables |= linear_shapes("project", grid.numbers, model.width)
        if model.position == "learned":
            tables["position.table"] = (model.position_count(length), model.width)
        return within("embedding", tables)

    encoder, decoder = embedding(sum(shape.vocabulary), shape.length, shape.grid), {}
    if model.decoder:
        handover = closing_norm | embedding(shape.classes + 1, shape.answers)
        decoder = within("decoder_embedding", handover)
    for name, layer in model.named_layers.items():
        block = within("layer", adapted_shapes(layer, model.place(name, shape), model.lora))
        if model.norm == "before":
            block = within("before", norm) | block
        elif model.norm == "after":
            block |= within("after", norm)
        stack = decoder if in_decoder(name) else encoder
        stack.update(within(name, block))

    readout = dict(closing_norm)
    if pools(model, shape) and model.readout == "attention":
        readout |= linear_shapes("w", model.width, 1, bias=False)
    readout |= linear_shapes("classify", model.width, shape.classes, bias=model.has_readout_bias)
    if model.tied:
        del readout["classify.weight"]
    return encoder | within("readout", readout) | decoder


def listed_name(model: Model, name: str) -> str:
    """The name under which `weight_shapes` lists a weight. A tied table has a second one."""
    return TIED_NAMES[0] if model.tied and name in TIED_NAMES else name


def part_of(name: str) -> str:
    """The part of the model that has a weight: "layers.0" has "layers.0.layer.query.weight"."""
    first, second = name.split(".")[:2]
    return f"{first}.{second}" if second.isdecimal() else first


def count(shapes: WeightShapes) -> int:
    return sum(map(math.prod, shapes.values()))


def trainable_shapes(model: Model, shape: Shape) -> WeightShapes:
    every = weight_shapes(model, shape)
    return {name: sizes for name, sizes in every.items() if not model.is_frozen(name)}


def trainable_count(model: Model, shape: Shape) -> int:
    """How many parameters train."""
    return count(trainable_shapes(model, shape))


def is_wholly_frozen(model: Model) -> bool:
    if model.reads_own_files and not model.layers:  # which are not known until it is downloaded
        return "" in model.frozen
    return bool(model.frozen) and not trainable_shapes(model, _ANY_TASK)


@dataclass(frozen=True)
class SnapshotLayout:
    """A snapshot is one vector: the weights that train, and after them the frozen ones."""

    trainable: WeightShapes
    frozen: WeightShapes

    @property
    def shapes(self) -> WeightShapes:
        return self.trainable | self.frozen

    def named(self, snapshot: NDArray[np.float32]) -> NamedWeights:
        """Each tensor as a view of the snapshot."""
        return split(snapshot, self.shapes)


def split(vectors: NDArray[np.float32], shapes: WeightShapes) -> NamedWeights:
    """Cut the last axis into named tensors of these shapes, which are views of it."""
    tensors, first = {}, 0
    for name, sizes in shapes.items():
        end = first + math.prod(sizes)
        tensors[name] = vectors[..., first:end].reshape(vectors.shape[:-1] + sizes)
        first = end
    return tensors
