"""The per-token MLP in torch."""

from torch import Tensor, nn

from explorer.layers.context import Context
from explorer.layers.mlp.spec import MlpSpec
from explorer.layers.recipe import Recipe, activation_recipe
from explorer.spec.layers import Place


class Mlp(nn.Module):
    """W₂ act(W₁ x), on each token alone; if `gated`, W₂ (act(W_g x) ⊙ W₁ x) (Shazeer, 2020)."""

    has_cache = True  # while generating: nothing

    def __init__(
        self, width: int, hidden: int, activation: nn.Module, *, gated: bool = False
    ) -> None:
        super().__init__()
        self.up, self.down = nn.Linear(width, hidden), nn.Linear(hidden, width)
        self.gate = nn.Linear(width, hidden) if gated else None
        self.activation = activation

    def forward(self, x: Tensor, context: Context) -> Tensor:
        if self.gate:
            gate = context.show("gate", self.activation(self.gate(x)))
            hidden = gate * context.show("offered", self.up(x))
        else:
            hidden = self.activation(self.up(x))
        y: Tensor = self.down(context.show("hidden", hidden))  # (B, N, hidden) → (B, N, D)
        return y


def recipe(layer: MlpSpec, place: Place) -> Recipe:
    """How to build a per-token MLP from its settings."""
    settings = {"hidden": layer.hidden, "gated": layer.gated}
    return Recipe(Mlp, width=place.width, activation=activation_recipe(place), **settings)


def derived(mlp: Mlp, shown: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weight matrices, for the views."""
    maps = {"first": mlp.up, "second": mlp.down, "gate": mlp.gate}
    return {f"{name} matrix": linear.weight for name, linear in maps.items() if linear}
