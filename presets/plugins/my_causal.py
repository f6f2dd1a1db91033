"""Exercise 2: the causal mask.

A model that predicts the next token must not be able to look at it.

Replace the `...`, and save. The card compares your layer with the built-in one on the same
weights, and shows the first stage that differs. To try out ideas of your own afterwards, take
`exercise=` out of the line above the class.
"""

import torch
from torch import nn

import explorer


@explorer.layer("my_causal", exercise="causal")
class MyCausal(nn.Module):
    """Attention in which no token sees a later one."""

    def __init__(self, width: int):
        super().__init__()
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)

    def forward(self, x):  # x is (batch, length, width)
        q = explorer.show("queries", self.query(x))
        k = explorer.show("keys", self.key(x))
        v = explorer.show("values", self.value(x))
        scores = explorer.show("scores", q @ k.mT / q.shape[-1] ** 0.5)  # (batch, length, length)

        # Query i may give weight only to the keys j ≤ i, and its weights must still sum to 1.
        # torch.ones, triu and masked_fill will help.
        weights = explorer.show("weights", ...)

        mixed = explorer.show("mixed", weights @ v)
        return self.output(mixed)
