"""Exercise 3: several heads.

Each head takes its own d = width / heads neighbouring numbers of every query, key and value.

Replace the `raise` and the `...`, and save. The card compares your layer with the built-in one on
the same weights, and shows the first stage that differs. To try out ideas of your own
afterwards, take `exercise=` out of the line above the class.
"""

import torch
from torch import nn

import explorer


@explorer.layer("my_heads", exercise="heads")
class MyHeads(nn.Module):
    """Attention with several heads side by side."""

    def __init__(self, width: int, heads: int = 4):
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)

    def forward(self, x):  # x is (batch, length, width)
        q = explorer.show("queries", self.split(self.query(x)))
        k = explorer.show("keys", self.split(self.key(x)))
        v = explorer.show("values", self.split(self.value(x)))
        scores = explorer.show("scores", q @ k.mT / q.shape[-1] ** 0.5)
        weights = explorer.show("weights", scores.softmax(dim=-1))  # (batch, heads, length, length)
        mixed = explorer.show("mixed", weights @ v)  # (batch, heads, length, d)

        # (batch, length, width) again: for each token, its heads' results side by side.
        joined = explorer.show("joined", ...)
        return self.output(joined)

    def split(self, x):
        """From (batch, length, width) to (batch, heads, length, d)."""
        raise NotImplementedError("split is yours to write")
