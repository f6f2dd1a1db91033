"""From a model's spec to its network, by way of a recipe that can also be printed as code."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from explorer.nets import feedforward, network, positions, scores
from explorer.nets.attention import Attention
from explorer.nets.recurrent import Recurrent
from explorer.spec import layers as specs
from explorer.spec.model import Model, Shape
from explorer.spec.size import pools

_ACTIVATIONS = {"relu": nn.ReLU, "gelu": nn.GELU, "tanh": nn.Tanh, "none": nn.Identity}
_CELLS = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}


class Recipe:
    """A call of a module's constructor that has not been made yet."""

    def __init__(self, module: Callable[..., nn.Module], **arguments: Any) -> None:
        self.module, self.arguments = module, arguments

    def make(self) -> Any:
        def made(value: Any) -> Any:
            if isinstance(value, list):
                return [made(item) for item in value]
            return value.make() if isinstance(value, Recipe) else value

        return self.module(**{name: made(value) for name, value in self.arguments.items()})


def build(model: Model, shape: Shape, seed: int) -> network.Network:
    """A new network. Its initial weights depend on the seed alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        built: network.Network = recipe(model, shape).make()
    return built


def recipe(model: Model, shape: Shape) -> Recipe:
    width, closing_norm = model.width, model.norm == "before"
    blocks = [
        Recipe(
            network.Block,
            layer=_layer(layer, model, model.place(name, shape)),
            width=width,
            norm=model.norm,
            residual=model.residual,
            dropout=model.dropout,
        )
        for name, layer in model.named_layers.items()
    ]
    encoder = {
        "embedding": _embedding(model, shape.vocabulary, shape.length),
        "layers": blocks[: len(model.layers)],
    }
    pool = model.readout if pools(model, shape) else ""
    readout = Recipe(
        network.Readout, width=width, classes=shape.classes, norm=closing_norm, pool=pool
    )
    if not model.decoder:
        return Recipe(network.Network, **encoder, readout=readout)
    answers = _embedding(model, (shape.classes + 1,), shape.answers)
    return Recipe(
        network.EncoderDecoder,
        **encoder,
        decoder_embedding=Recipe(
            network.Handover, embedding=answers, width=width, norm=closing_norm
        ),
        decoder=blocks[len(model.layers) :],
        readout=readout,
        answers=shape.answers,
    )


def _embedding(model: Model, vocabulary: tuple[int, ...], length: int) -> Recipe:
    position = {
        "sinusoidal": Recipe(positions.Sinusoidal, width=model.width),
        "learned": Recipe(positions.Learned, width=model.width, length=length),
    }.get(model.position)
    return Recipe(network.Embedding, vocabulary=vocabulary, width=model.width, position=position)


def _layer(layer: specs.LayerSpec, model: Model, place: specs.Place) -> Recipe:
    common = {"width": place.width, "activation": Recipe(_ACTIVATIONS[model.activation])}
    match layer:
        case specs.Mlp():
            return Recipe(feedforward.Mlp, **common, hidden=layer.hidden)
        case specs.Dense():
            return Recipe(feedforward.Dense, **common, length=place.length, hidden=layer.hidden)
        case specs.Conv():
            return Recipe(
                feedforward.Conv,
                **common,
                kernel=layer.kernel,
                dilation=layer.dilation,
                causal=layer.causal,
                circular=layer.padding == "circular",
            )
        case specs.Gate():
            sizes = {"length": place.length, "hidden": layer.hidden}
            return Recipe(feedforward.Gate, **common, **sizes, causal=layer.causal)
        case specs.Recurrent():
            return Recipe(
                Recurrent,
                cell=_CELLS[layer.kind],
                width=place.width,
                bidirectional=layer.bidirectional,
                forget_bias=getattr(layer, "forget_bias", 0.0),
            )
        case specs.Attention():
            return Recipe(
                Attention,
                **_heads(layer, place.width, place.length),
                relative=_relative(model, layer),
                causal=layer.causal,
                window=layer.window,
            )
        case specs.CrossAttention():
            return Recipe(Attention, **_heads(layer, place.width, place.memory), cross=True)
    raise TypeError(f"no network for layers of kind {layer.kind}")


def _heads(layer: specs.Heads, width: int, keys: int) -> dict[str, Any]:
    sizes = {"heads": layer.heads, "size": width // layer.heads}
    score = {
        "scaled_dot": Recipe(scores.Dot),
        "dot": Recipe(scores.Dot),
        "general": Recipe(scores.General, **sizes),
        "additive": Recipe(scores.Additive, **sizes),
        "cosine": Recipe(scores.Cosine, **sizes),
        "location": Recipe(scores.Location, **sizes, length=keys),
    }[layer.score]
    return {
        "width": width,
        "heads": layer.heads,
        "score": score,
        "scaled": layer.score == "scaled_dot",
        "keys": layer.score != "location",
        "temperature": layer.temperature,
    }


def _relative(model: Model, layer: specs.Attention) -> Recipe | None:
    return {
        "rotary": Recipe(positions.Rotary, base=model.rotary_base),
        "relative": Recipe(
            positions.BucketBias,
            heads=layer.heads,
            buckets=model.buckets,
            max_distance=model.max_distance,
            causal=layer.causal,
        ),
        "shaw": Recipe(positions.Shaw, size=model.width // layer.heads, clip=model.shaw_clip),
        "alibi": Recipe(positions.Alibi, heads=layer.heads),
    }.get(model.position)
