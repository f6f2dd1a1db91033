"""The LSTM in torch."""

import torch
from torch import Tensor, nn

from explorer.layers.lstm.spec import LstmSpec
from explorer.layers.recipe import Recipe
from explorer.layers.rnn.module import Recurrent, unrolled_tensors
from explorer.spec.layers import Place


def equations(wx: Tensor, uh: Tensor, before: dict[str, Tensor]) -> dict[str, Tensor]:
    """One position of an LSTM (Hochreiter and Schmidhuber, 1997), from Wxₜ and Uhₜ₋₁.

    Each has its bias. Torch's cell computes the same in one kernel, and that is what trains.
    """
    i, f, g, o = (wx + uh).chunk(4)
    let_in = torch.sigmoid(i)  # how much of the candidate is written
    keep = torch.sigmoid(f)  # how much of the old memory stays
    let_out = torch.sigmoid(o)  # how much of the memory is passed on
    memory = keep * before["memory"] + let_in * torch.tanh(g)
    state = let_out * torch.tanh(memory)
    gates = {"input gate": let_in, "forget gate": keep, "output gate": let_out}
    return {"states": state, "memory": memory, **gates}


def recipe(layer: LstmSpec, place: Place) -> Recipe:
    """How to build an LSTM layer from its settings."""
    settings = {"bidirectional": layer.bidirectional, "forget_bias": layer.forget_bias}
    return Recipe(Recurrent, cell=nn.LSTM, width=place.width, **settings)


def derived(layer: Recurrent, shown: dict[str, Tensor]) -> dict[str, Tensor]:
    """The state, the memory and the gates at each position, for the views."""
    return unrolled_tensors(layer, shown, equations)
