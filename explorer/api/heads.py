"""Heads and layers as a caller names them, and as a table names them back."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from explorer.api.arguments import expect, plain, whole_number
from explorer.spec.fields import did_you_mean
from explorer.spec.model import HeadName, Model
from explorer.spec.problems import BadInputError

_MOST_LISTED = 12


def heads_given(model: Model, heads: object, counts: Mapping[str, int]) -> list[HeadName]:
    """From {"layers.0": [1]}, or from names such as "A1 H2". `counts` has each layer's heads."""
    heads = plain(heads)
    if isinstance(heads, Mapping):
        return [
            (layer, whole_number(head, f'a head of "{layer}"', 0, counts[layer] - 1))
            for layer in (layer_among(model, name, counts) for name in heads)
            for head in (heads[layer] if isinstance(heads[layer], list) else _listed(heads[layer]))
        ]
    if not counts:
        raise no_heads_error(model)
    named = heads_by_name(model, counts)
    example = f'{{"{next(iter(counts))}": [0]}}'
    rule = f"heads are given by layer and number, such as {example}, or by a list of their names"
    expect(heads, str | Iterable, rule)
    names = [heads] if isinstance(heads, str) else list(heads)
    for name in names:
        expect(name, str, rule)
        if name not in named:
            known = f"Its heads are {_few(list(named))}. Or give {example}."
            raise BadInputError(f'{model.name} has no head "{name}" that this works on. {known}')
    return [named[name] for name in names]


def head_given(model: Model, layer: object, head: object, layers: Iterable[str]) -> HeadName:
    """From one of these layers and a number, or from a name such as "A1 H2"."""
    named = {model.head_tag(each): each for each in model.heads}
    if isinstance(layer, str) and layer in named:
        return named[layer]
    name = layer_among(model, layer, layers)
    last = max(0, model.named_layers[name].head_count - 1)
    return name, whole_number(head, f'a head of "{name}"', 0, last)


def is_head_given(layer: object, head: object) -> bool:
    """Whether the caller has changed either from its default, None and 0."""
    return not (layer is None and isinstance(head, Integral) and head == 0)


def heads_by_name(model: Model, counts: Mapping[str, int]) -> dict[str, HeadName]:
    heads = ((layer, index) for layer, count in counts.items() for index in range(count))
    return {head_name(model, head): head for head in heads}


def no_heads_error(model: Model) -> BadInputError:
    message = f"{model.name} has no attention heads that this works on."
    if model.headed_layers or model.plugin_versions:
        message += ' It needs the built-in layer "attention". Others\' heads can only be drawn.'
    if model.plugin_versions:
        message += " To do without a head of your own, give your layer a setting, and sweep that."
    return BadInputError(message)


def _listed(heads: Any) -> list[Any]:
    is_several = isinstance(heads, Iterable) and not isinstance(heads, Integral | str)
    return list(heads) if is_several else [heads]


def layer_among(model: Model, name: object, layers: Iterable[str]) -> str:
    """One of the layers that have heads of the kind that the caller needs."""
    layers = list(layers)
    if not layers:
        raise no_heads_error(model)
    expect(name, str, f'a layer is given by its name, such as "{layers[0]}"')
    if name in layers:
        return str(name)
    if name in model.named_layers:
        known = _few([f'"{each}" ({model.label(each)})' for each in layers])
        raise BadInputError(f'"{name}" is {model.label(str(name))}. This works on {known}.')
    raise BadInputError(f'{model.name} has no layer "{name}". {did_you_mean(str(name), layers)}')


def _few(names: list[str]) -> str:
    return ", ".join(names if len(names) <= _MOST_LISTED else [*names[:3], "…", names[-1]])


def head_name(model: Model, head: HeadName) -> str:
    """As the figures write it. A head without a softmax goes by its layer's name."""
    if head[0] in model.attention_layers:
        return model.head_tag(head)
    return f"{model.label(head[0], short=True)} H{head[1] + 1}"


def head_columns(model: Model, head: HeadName) -> dict[str, Any]:
    """The first cells of a table's row."""
    return {"name": head_name(model, head), "layer": head[0], "head": head[1]}
