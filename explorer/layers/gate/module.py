"""The spatial gate in torch."""

import torch
from torch import Tensor, nn

from explorer.layers.context import Context
from explorer.layers.gate.spec import GateSpec
from explorer.layers.recipe import Recipe, activation_recipe
from explorer.spec.layers import Place


class Gate(nn.Module):
    """V (Z₁ ⊙ (W norm(Z₂) + b)), with Z = act(U x) split in two (gMLP: Liu et al., 2021).

    W mixes positions. It starts near 0 and b at 1, so the layer begins as a per-token MLP.
    """

    def __init__(
        self, width: int, length: int, hidden: int, activation: nn.Module, *, causal: bool = False
    ) -> None:
        super().__init__()
        self.up, self.down = nn.Linear(width, 2 * hidden), nn.Linear(hidden, width)
        self.norm = nn.LayerNorm(hidden)
        self.w = nn.Parameter(torch.empty(length, length).uniform_(-1e-3, 1e-3) / length)
        self.b = nn.Parameter(torch.ones(length, 1))
        self.activation, self.causal = activation, causal

    def forward(self, x: Tensor, context: Context) -> Tensor:
        n = x.shape[1]
        z1, z2 = self.activation(self.up(x)).chunk(2, dim=-1)  # (B, N, hidden) each
        gate = context.show(
            "gate", self.spatial_weights(n) @ context.blank_padding(self.norm(z2)) + self.b[:n]
        )
        y: Tensor = self.down(context.show("gated", z1) * gate)
        return y

    def spatial_weights(self, n: int) -> Tensor:
        """W for the first n positions: (N, N)."""
        return self.w[:n, :n].tril() if self.causal else self.w[:n, :n]


def recipe(layer: GateSpec, place: Place) -> Recipe:
    """How to build a spatial gate from its settings."""
    sizes = {"length": place.length, "hidden": layer.hidden}
    activation = activation_recipe(place)
    return Recipe(Gate, width=place.width, activation=activation, **sizes, causal=layer.causal)


def derived(gate: Gate, shown: dict[str, Tensor]) -> dict[str, Tensor]:
    """The mixing map for the views: the size of the weight from each position to each."""
    return {"mixing": gate.spatial_weights(len(shown["input"])).abs()}
