"""Layers whose mixing of positions, if any, is fixed in their weights."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from explorer.nets.context import Context


class Mlp(nn.Module):
    """W₂ act(W₁ x), on each token alone."""

    def __init__(self, width: int, hidden: int, activation: nn.Module) -> None:
        super().__init__()
        self.up, self.down = nn.Linear(width, hidden), nn.Linear(hidden, width)
        self.activation = activation

    def forward(self, x: Tensor, context: Context) -> Tensor:
        y: Tensor = self.down(self.activation(self.up(x)))
        return y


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
        y: Tensor = self.down(self.activation(self.up(flat)))
        return y.view(len(x), -1, x.shape[2])[:, : x.shape[1]]


class Conv(nn.Module):
    """act(Σₜ Wₜ x[i + t·dilation]): one linear map of each position's neighbours."""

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

    def forward(self, x: Tensor, context: Context) -> Tensor:
        rows, n, width = x.shape
        read = torch.arange(n, device=x.device)[:, None] + torch.tensor(self.taps, device=x.device)
        if self.circular:  # each row wraps round at its own end
            lengths = n if context.real is None else context.real.sum(dim=1)[:, None, None]
            read = (read % lengths).expand(rows, n, -1).reshape(rows, -1, 1)
            neighbours = x.gather(1, read.expand(-1, -1, width))
        else:  # whatever lies outside is read from one extra position of zeros
            read = torch.where((read >= 0) & (read < n), read, n).flatten()
            neighbours = functional.pad(context.blank_padding(x), (0, 0, 0, 1)).index_select(
                1, read
            )
        y: Tensor = self.activation(self.mix(neighbours.view(rows, n, -1)))  # (B, N, kernel·D) in
        return y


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
        w = self.w[:n, :n].tril() if self.causal else self.w[:n, :n]
        gate = context.show("gate", w @ context.blank_padding(self.norm(z2)) + self.b[:n])
        y: Tensor = self.down(z1 * gate)
        return y
