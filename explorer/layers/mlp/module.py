"""The per-token MLP in torch."""

from torch import Tensor, nn

from explorer.layers.context import Context
from explorer.layers.mlp.spec import MlpSpec
from explorer.layers.recipe import Recipe, activation_at
from explorer.spec.layers import Place


class Mlp(nn.Module):
    """W₂ act(W₁ x), on each token alone."""

    def __init__(self, width: int, hidden: int, activation: nn.Module) -> None:
        super().__init__()
        self.up, self.down = nn.Linear(width, hidden), nn.Linear(hidden, width)
        self.activation = activation

    def forward(self, x: Tensor, context: Context) -> Tensor:
        hidden = context.show("hidden", self.activation(self.up(x)))  # (B, N, hidden)
        y: Tensor = self.down(hidden)
        return y


def recipe(layer: MlpSpec, place: Place) -> Recipe:
    return Recipe(Mlp, width=place.width, activation=activation_at(place), hidden=layer.hidden)


def derived(mlp: Mlp, shown: dict[str, Tensor]) -> dict[str, Tensor]:
    return {"first matrix": mlp.up.weight, "second matrix": mlp.down.weight}
