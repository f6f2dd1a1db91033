"""The convolution on a picture's grid of tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from explorer.layers.context import Context


def as_planes(x: Tensor, columns: int) -> Tensor:
    """(B, N, D) → (B, D, rows, columns): a picture for each unit."""
    return x.reshape(len(x), -1, columns, x.shape[2]).permute(0, 3, 1, 2)


def as_tokens(planes: Tensor) -> Tensor:
    """(B, D, rows, columns) → (B, N, D)"""
    return planes.permute(0, 2, 3, 1).flatten(1, 2)


class Filters(nn.Linear):
    """One linear map of the kernel × kernel vectors around a place, row by row, at every place."""

    def __init__(self, width: int, kernel: int, dilation: int, stride: int, padding: int) -> None:
        super().__init__(kernel * kernel * width, width)
        self.kernel, self.dilation, self.stride, self.padding = kernel, dilation, stride, padding

    def forward(self, input: Tensor) -> Tensor:
        return self.slide(input, self.weight, self.bias)

    def slide(self, planes: Tensor, matrix: Tensor, bias: Tensor | None = None) -> Tensor:
        """(B, D, rows, columns) → (B, rows, columns, outputs)"""
        kernels = matrix.view(len(matrix), self.kernel, self.kernel, -1).permute(0, 3, 1, 2)
        y = functional.conv2d(planes, kernels, bias, self.stride, self.padding, self.dilation)
        return y.permute(0, 2, 3, 1)


class GridConv(nn.Module):
    """y[r, c] = act(b + Σₛ Σₜ Wₛₜ x[r + tapₛ, c + tapₜ]), with the same Wₛₜ at every place.

    A `stride` computes only every so many rows and columns. Pooling then keeps each unit's
    largest output in every square of `pool` × `pool` (LeCun et al., 1998).
    """

    def __init__(
        self,
        width: int,
        columns: int,
        kernel: int,
        activation: nn.Module,
        *,
        dilation: int = 1,
        stride: int = 1,
        pool: int = 1,
        causal: bool = False,
        circular: bool = False,
    ) -> None:
        super().__init__()
        before = kernel - 1 if causal else (kernel - 1) // 2
        self.taps = [(tap - before) * dilation for tap in range(kernel)]
        # Torch's convolution pads by itself, and sooner, if all sides need the same zeros.
        self.pads_itself = not circular and self.taps[-1] == -self.taps[0]
        padding = self.taps[-1] if self.pads_itself else 0
        self.mix = Filters(width, kernel, dilation, stride, padding)
        self.activation, self.pool = activation, pool
        self.columns, self.circular = columns, circular

    def forward(self, x: Tensor, context: Context) -> Tensor:
        planes = self.padded(as_planes(x, self.columns))
        y = self.activation(self.mix(planes)).permute(0, 3, 1, 2)  # (B, D, rows, columns)
        if self.pool > 1:
            y = functional.max_pool2d(y, self.pool, ceil_mode=True)
        return as_tokens(y)

    def padded(self, planes: Tensor) -> Tensor:
        """With what the kernel finds beyond the edges: zeros, or the picture's other side."""
        if self.pads_itself:
            return planes
        before, after = -self.taps[0], self.taps[-1]
        if not self.circular:
            return functional.pad(planes, (before, after, before, after))
        rows, columns = (
            torch.arange(-before, count + after, device=planes.device) % count
            for count in planes.shape[2:]
        )
        read = (rows[:, None] * self.columns + columns).flatten()
        return as_planes(as_tokens(planes).index_select(1, read), len(columns))

    def mixing(self, length: int) -> Tensor:
        """(outputs, inputs): the norms of the Wₛₜ that join them, averaged over a pooled square."""
        kernel, width = len(self.taps), self.mix.out_features
        norms = self.mix.weight.view(width, kernel * kernel, width).square().sum(dim=(0, 2)).sqrt()
        # Each input is a picture of its own, with one bright token.
        bright = as_planes(torch.eye(length).to(norms)[:, :, None], self.columns)
        joined = self.mix.slide(self.padded(bright), norms[None]).permute(0, 3, 1, 2)
        return functional.avg_pool2d(joined, self.pool, ceil_mode=True).flatten(1).T


class Averaging(nn.Module):
    """The mean of every square of `step` × `step` tokens: the residual path round a stride."""

    def __init__(self, columns: int, step: int) -> None:
        super().__init__()
        self.columns, self.step = columns, step

    def forward(self, x: Tensor) -> Tensor:
        return as_tokens(
            functional.avg_pool2d(as_planes(x, self.columns), self.step, ceil_mode=True)
        )
