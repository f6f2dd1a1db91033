"""Interfering with a network from outside, by replacing the tensors that its layers name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from explorer.layers.context import Context
from explorer.spec.model import Model
from explorer.spec.training import Intervention

Replacements = dict[str, Callable[[Tensor], Tensor]]
_CONTEXT_PLACE = 3  # among the arguments of `Network.forward`


@dataclass(frozen=True)
class Silence:
    """Zeroes what some heads pass on: (B, H, N, d)."""

    heads: tuple[int, ...]

    def __call__(self, mixed: Tensor) -> Tensor:
        return mixed.index_fill(1, torch.tensor(self.heads, device=mixed.device), 0)


@dataclass(frozen=True)
class Divide:
    """Divides a layer's logits, which multiplies its temperature."""

    by: float

    def __call__(self, logits: Tensor) -> Tensor:
        return logits / self.by


@dataclass(frozen=True)
class Patch:
    """Takes the chosen entries from another pass."""

    source: Tensor
    chosen: Tensor
    first: Callable[[Tensor], Tensor] | None = None  # another replacement of the same tensor

    def __call__(self, own: Tensor) -> Tensor:
        return torch.where(self.chosen, self.source, self.first(own) if self.first else own)


def replacements_for(model: Model, intervention: Intervention) -> Replacements:
    by_tensor: Replacements = {}
    for layer in dict(intervention.silenced):
        heads = tuple(head for name, head in intervention.silenced if name == layer)
        by_tensor[f"{layer}.mixed"] = Silence(heads)
    for layer, temperature in intervention.temperatures:
        if own := model.attention_layers.get(layer):
            by_tensor[f"{layer}.logits"] = Divide(temperature / own.temperature)
    return by_tensor


@dataclass(frozen=True)
class KeepReplacing:
    """A forward pre-hook for a network that has left the app. A context that is given wins."""

    replacements: Replacements

    def __call__(self, _: object, args: Any, named: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        if len(args) > _CONTEXT_PLACE:
            return args, named
        return args, {"context": Context(replacements=self.replacements)} | named
