"""The GRU in torch."""

import torch
from torch import Tensor, nn

from explorer.layers.gru.spec import GruSpec
from explorer.layers.recipe import Recipe
from explorer.layers.rnn.module import Recurrent, unrolled_tensors
from explorer.spec.layers import Place


def equations(wx: Tensor, uh: Tensor, before: dict[str, Tensor]) -> dict[str, Tensor]:
    """One position of a GRU (Cho et al., 2014), from Wxₜ and Uhₜ₋₁, each with its bias.

    Torch's cell computes the same in one kernel, and that is what trains.
    """
    (x_reset, x_update, x_new), (h_reset, h_update, h_new) = wx.chunk(3), uh.chunk(3)
    reset = torch.sigmoid(x_reset + h_reset)  # how much of the old state the candidate reads
    update = torch.sigmoid(x_update + h_update)  # how much of the old state stays
    candidate = torch.tanh(x_new + reset * h_new)
    state = (1 - update) * candidate + update * before["states"]
    return {"states": state, "reset gate": reset, "update gate": update}


def recipe(layer: GruSpec, place: Place) -> Recipe:
    """How to build a GRU layer from its settings."""
    return Recipe(Recurrent, cell=nn.GRU, width=place.width, bidirectional=layer.bidirectional)


def derived(layer: Recurrent, shown: dict[str, Tensor]) -> dict[str, Tensor]:
    """The state and the gates at each position, for the views."""
    return unrolled_tensors(layer, shown, equations)
