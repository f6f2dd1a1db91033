"""The recurrent layer in torch."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from explorer.layers.context import Context
from explorer.layers.recipe import Recipe
from explorer.layers.rnn.spec import RnnSpec
from explorer.spec.layers import Place

Equations = Callable[[Tensor, Tensor, dict[str, Tensor]], dict[str, Tensor]]


class Recurrent(nn.Module):
    """hₜ = cell(xₜ, hₜ₋₁), with torch's RNN, GRU or LSTM as the cell.

    In a decoder, h₀ is the encoder's last output. A second cell may read from right to left;
    the two states are then added.
    """

    has_cache = True  # while generating: the state

    def __init__(
        self,
        cell: type[nn.RNN | nn.GRU | nn.LSTM],
        width: int,
        *,
        bidirectional: bool = False,
        forget_bias: float = 0.0,
    ) -> None:
        super().__init__()
        self.rightwards = cell(width, width, batch_first=True)
        self.leftwards = cell(width, width, batch_first=True) if bidirectional else None
        for name, bias in self.named_parameters():
            if forget_bias and "bias_ih" in name:  # torch's order: input, forget, cell, output
                bias.data[width : 2 * width] += forget_bias

    def forward(self, x: Tensor, context: Context) -> Tensor:
        states, last = self.rightwards(x, self.initial_state(context))
        if context.cache is not None:
            context.keep(
                "state", torch.cat(last if isinstance(last, tuple) else [last]).movedim(0, 1)
            )
        states = context.show("states", states)
        if self.leftwards:
            states = states + self.reverse_rows(
                self.leftwards(self.reverse_rows(x, context))[0], context
            )
        y: Tensor = states
        return y

    def initial_state(self, context: Context) -> Tensor | tuple[Tensor, Tensor] | None:
        """The state before the first token, with an LSTM's memory. None stands for zeros."""
        if (kept := context.recall("state")) is not None:  # (B, 1 or 2, D)
            h, memory = kept[None, :, 0].contiguous(), kept[None, :, -1].contiguous()
        elif context.summary is not None:
            h = memory = context.show("start", context.summary)[None].contiguous()
        else:
            return None
        return (h, memory) if isinstance(self.rightwards, nn.LSTM) else h

    def reverse_rows(self, x: Tensor, context: Context) -> Tensor:
        """Reverse the tokens of each row, and leave its padding at the end."""
        if context.real is None:
            return x.flip(1)
        positions = torch.arange(x.shape[1], device=x.device)
        order = torch.where(context.real, context.real.sum(1, True) - 1 - positions, positions)
        return x.gather(1, order[:, :, None].expand_as(x))


def equations(wx: Tensor, uh: Tensor, before: dict[str, Tensor]) -> dict[str, Tensor]:
    """One position of Elman's (1990) cell, from Wxₜ and Uhₜ₋₁, each with its bias.

    Torch's cell computes the same in one kernel, and that is what trains.
    """
    return {"states": torch.tanh(wx + uh)}


def unrolled_tensors(
    layer: Recurrent, shown: dict[str, Tensor], cell: Equations
) -> dict[str, Tensor]:
    """Run a cell's equations from left to right, and stack each named tensor over the positions."""
    w, u, b, c = layer.rightwards.parameters()
    start = shown.get("start", torch.zeros_like(shown["input"][0]))
    steps = [{"states": start, "memory": start}]
    for x in shown["input"]:
        steps.append(cell(w @ x + b, u @ steps[-1]["states"] + c, steps[-1]))
    return {name: torch.stack([each[name] for each in steps[1:]]) for name in steps[-1]}


def recipe(layer: RnnSpec, place: Place) -> Recipe:
    """How to build a plain recurrent layer from its settings."""
    return Recipe(Recurrent, cell=nn.RNN, width=place.width, bidirectional=layer.bidirectional)


def derived(layer: Recurrent, shown: dict[str, Tensor]) -> dict[str, Tensor]:
    """The state at each position, for the views."""
    return unrolled_tensors(layer, shown, equations)
