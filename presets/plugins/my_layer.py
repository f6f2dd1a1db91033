"""Your own layer. Save this file, and every model that uses it trains again."""

import torch
from torch import nn

import explorer


@explorer.layer("my_layer")
class MyLayer(nn.Module):
    """Each token takes a mean of the tokens so far, in which the recent ones count more."""

    # After the width, each typed argument with a default becomes a control in the panel.
    def __init__(self, width: int, fade: float = 0.8):
        super().__init__()
        self.fade = fade
        self.mix = nn.Linear(width, width)

    # x is (batch, length, width), and so is the result. The app adds the norm and the residual.
    def forward(self, x):
        positions = torch.arange(x.shape[1], device=x.device)
        back = (positions[:, None] - positions).clamp(min=0)  # how far each token lies behind each
        weights = (self.fade**back).tril()
        weights = weights / weights.sum(dim=-1, keepdim=True)
        explorer.show("weights", weights)  # drawn in Network, and under Inside → Maths
        return self.mix(weights @ x)
