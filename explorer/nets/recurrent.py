"""Layers that carry one state along the sequence."""

import torch
from torch import Tensor, nn

from explorer.nets.context import Context


class Recurrent(nn.Module):
    """hₜ = cell(xₜ, hₜ₋₁), with torch's RNN, GRU or LSTM as the cell.

    In a decoder, h₀ is the encoder's last output. A second cell may read from right to left;
    the two states are then added.
    """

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
        start: Tensor | tuple[Tensor, Tensor] | None = None
        if context.summary is not None:
            h = context.show("start", context.summary)[None].contiguous()
            start = (h, h) if isinstance(self.rightwards, nn.LSTM) else h
        states = context.show("states", self.rightwards(x, start)[0])
        if self.leftwards:
            states = states + self.mirror(self.leftwards(self.mirror(x, context))[0], context)
        return states

    def mirror(self, x: Tensor, context: Context) -> Tensor:
        """Each row backwards, with its padding left at the end."""
        if context.real is None:
            return x.flip(1)
        positions = torch.arange(x.shape[1], device=x.device)
        order = torch.where(context.real, context.real.sum(1, True) - 1 - positions, positions)
        return x.gather(1, order[:, :, None].expand_as(x))
