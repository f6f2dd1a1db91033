"""The two ends of a network for pictures: patches go in, and answers for cells may come out."""

from typing import Any

import torch
from torch import Tensor, nn

from explorer.layers.context import Context
from explorer.nets.network import Readout
from explorer.spec.patches import BRIGHTEST


class PatchEmbedding(nn.Module):
    """A token is one linear map of its patch's pixels, plus its position's vector if there is one.

    A class token is a learned vector in front, which is no patch (Dosovitskiy et al., 2021).
    """

    def __init__(
        self,
        numbers: int,
        width: int,
        position: nn.Module | None = None,
        *,
        class_token: bool = False,
    ) -> None:
        super().__init__()
        self.class_token = nn.Parameter(torch.zeros(1, width)) if class_token else None
        self.project = nn.Linear(numbers, width)
        with torch.no_grad():  # at full size, the black background would drown what is drawn on it
            self.project.bias.mul_(0.1)
        self.position = position

    def forward(self, tokens: Tensor, context: Context) -> Tensor:
        pixels = tokens.to(self.project.weight.dtype) / BRIGHTEST  # (B, N, side·side·channels)
        x = self.project(pixels)
        if self.class_token is not None:
            x = torch.cat([self.class_token.expand(len(x), 1, -1), x[:, 1:]], dim=1)
        x = context.show("tokens", x)
        if self.position:
            places = torch.arange(x.shape[1], device=x.device)
            x = x + context.show("positions", self.position(places).expand_as(x))
        return context.show("output", x)  # (B, N, D)


class CellReadout(Readout):
    """An answer for each cell of the picture, read from the token in its middle."""

    def __init__(self, middles: dict[int, list[int]], **settings: Any) -> None:
        super().__init__(**settings)
        self.middles = middles  # by a stream's length, so that the lens can read any stream

    def forward(self, x: Tensor, at: Tensor | None, context: Context) -> Tensor:
        middles = torch.tensor(self.middles[x.shape[1]], device=x.device)
        return super().forward(x.index_select(1, middles), None, context)
