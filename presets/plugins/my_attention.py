"""Exercise 1: scaled dot-product attention.

Each token compares its query with every token's key, and takes a blend of their values.

Replace each `...`, and save. The card compares your layer with the built-in one on the same
weights, and shows the first stage that differs. To try out ideas of your own afterwards, take
`exercise=` out of the line above the class.
"""

import torch
from torch import nn

import explorer


@explorer.layer("my_attention", exercise="attention")
class MyAttention(nn.Module):
    """Scaled dot-product attention, with one head."""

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

        # (batch, length, length): [b, i, j] is query i times key j, over the root of their size.
        # k.mT swaps the last two axes; k.T would move the batch too.
        scores = explorer.show("scores", ...)

        # The same shape. Each query's weights are positive, and sum to 1.
        weights = explorer.show("weights", ...)

        # (batch, length, width): for each query, the values blended by its weights.
        mixed = explorer.show("mixed", ...)
        return self.output(mixed)
