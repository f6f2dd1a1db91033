"""The dense layer in torch."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from explorer.layers.context import Context
from explorer.layers.dense.spec import DenseSpec
from explorer.layers.recipe import Recipe, activation_recipe
from explorer.spec.layers import Place


class Dense(nn.Module):
    """W₂ act(W₁ x), with x the whole sequence laid out as one vector of N·D numbers."""

    def __init__(self, width: int, length: int, hidden: int, activation: nn.Module) -> None:
        super().__init__()
        self.up, self.down = nn.Linear(length * width, hidden), nn.Linear(hidden, length * width)
        self.activation = activation

    def forward(self, x: Tensor, context: Context) -> Tensor:
        flat = context.blank_padding(x).flatten(1)  # (B, N·D)
        if missing := self.up.in_features - flat.shape[1]:
            flat = functional.pad(flat, (0, missing))
        hidden = context.show("hidden", self.activation(self.up(flat)))
        y: Tensor = self.down(hidden)
        return y.view(len(x), -1, x.shape[2])[:, : x.shape[1]]


def recipe(layer: DenseSpec, place: Place) -> Recipe:
    """How to build a dense layer from its settings."""
    sizes = {"length": place.length, "hidden": layer.hidden}
    return Recipe(Dense, width=place.width, activation=activation_recipe(place), **sizes)


def derived(dense: Dense, shown: dict[str, Tensor]) -> dict[str, Tensor]:
    """The mixing map for the views: the norm of each block of W₂W₁, which is never formed whole."""
    length, width = shown["input"].shape
    up = dense.up.weight.T.reshape(-1, width, dense.up.out_features)[:length]
    down = dense.down.weight.view(-1, width, dense.up.out_features)[:length]
    norms = [(up @ block.T).square().sum(dim=(1, 2)).sqrt() for block in down]
    return {"mixing": torch.stack(norms)}
