"""The convolution in torch."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from explorer.layers.context import Context
from explorer.layers.conv.on_pictures import GridConv
from explorer.layers.conv.spec import ConvSpec
from explorer.layers.recipe import Recipe, activation_recipe
from explorer.spec.layers import Place


class Conv(nn.Module):
    """yᵢ = act(b + Σₜ Wₜ x[i + tapₜ]), with the same matrices Wₜ at every position i.

    The taps lie `dilation` apart, around i or, if `causal`, up to it (LeCun et al., 1989).
    Set side by side, the Wₜ are one linear map of a position's neighbours.
    """

    def __init__(
        self,
        width: int,
        kernel: int,
        activation: nn.Module,
        *,
        dilation: int = 1,
        causal: bool = False,
        circular: bool = False,
    ) -> None:
        super().__init__()
        before = kernel - 1 if causal else (kernel - 1) // 2
        self.taps = [(tap - before) * dilation for tap in range(kernel)]
        self.mix = nn.Linear(kernel * width, width)
        self.activation, self.circular = activation, circular
        self.looks_back = -self.taps[0]  # generating keeps so many of its inputs

    def forward(self, x: Tensor, context: Context) -> Tensor:
        neighbours = self.neighbours(x, context)  # (B, N, kernel·D)
        y: Tensor = self.activation(self.mix(neighbours))
        return y

    def neighbours(self, x: Tensor, context: Context) -> Tensor:
        """For each position i, the vectors x[i + tap] side by side."""
        rows, n, width = x.shape
        read = torch.arange(n, device=x.device)[:, None] + torch.tensor(self.taps, device=x.device)
        if self.circular:  # each row wraps round at its own end
            lengths = n if context.real is None else context.real.sum(dim=1)[:, None, None]
            read = (read % lengths).expand(rows, n, -1).reshape(rows, -1, 1)
            return x.gather(1, read.expand(-1, -1, width)).view(rows, n, -1)
        read = torch.where((read >= 0) & (read < n), read, n).flatten()
        padded = functional.pad(context.blank_padding(x), (0, 0, 0, 1))  # position n holds zeros
        return padded.index_select(1, read).view(rows, n, -1)


def recipe(layer: ConvSpec, place: Place) -> Recipe:
    """How to build a convolution from its settings."""
    if place.grid:
        return Recipe(
            GridConv,
            width=place.width,
            columns=place.grid.columns,
            activation=activation_recipe(place),
            kernel=layer.kernel,
            dilation=layer.dilation,
            stride=layer.stride,
            pool=layer.pool,
            causal=layer.causal,
            circular=layer.padding == "circular",
        )
    return Recipe(
        Conv,
        width=place.width,
        activation=activation_recipe(place),
        kernel=layer.kernel,
        dilation=layer.dilation,
        causal=layer.causal,
        circular=layer.padding == "circular",
    )


def derived(conv: Conv | GridConv, shown: dict[str, Tensor]) -> dict[str, Tensor]:
    """The mixing map for the views: the norm of each Wₜ, at every pair of positions it joins."""
    length, width = shown["input"].shape
    if isinstance(conv, GridConv):
        return {"mixing": conv.mixing(length)}
    mixing = conv.mix.weight.new_zeros(length, length)
    norms = conv.mix.weight.view(width, -1, width).square().sum(dim=(0, 2)).sqrt()
    outputs = torch.arange(length)
    for tap, norm in zip(conv.taps, norms, strict=True):
        inputs = (outputs + tap) % length if conv.circular else outputs + tap
        within = (inputs >= 0) & (inputs < length)
        mixing[outputs[within], inputs[within]] += norm
    return {"mixing": mixing}
