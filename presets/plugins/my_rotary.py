"""Exercise 4: rotary positions.

Queries and keys are turned by angles that grow with the position. Their product then depends
only on the distance between them.

Replace the `raise`, and save. The card compares your layer with the built-in one on the same
weights, and shows the first stage that differs. To try out ideas of your own afterwards, take
`exercise=` out of the line above the class.
"""

import torch
from torch import nn

import explorer


@explorer.layer("my_rotary", exercise="rotary")
class MyRotary(nn.Module):
    """Attention that knows distances, by turning its queries and keys."""

    def __init__(self, width: int):
        super().__init__()
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)

    def forward(self, x):  # x is (batch, length, width)
        q = explorer.show("queries", self.turn(self.query(x)))
        k = explorer.show("keys", self.turn(self.key(x)))
        v = explorer.show("values", self.value(x))
        scores = explorer.show("scores", q @ k.mT / q.shape[-1] ** 0.5)
        weights = explorer.show("weights", scores.softmax(dim=-1))
        mixed = explorer.show("mixed", weights @ v)
        return self.output(mixed)

    def turn(self, x):
        """Numbers 2i and 2i + 1 are a pair (a, b). At position p, its angle is p / 10000^(2i / d).

        It becomes (a cos − b sin, a sin + b cos), and stays in its place. Here d is the width.
        """
        length, d = x.shape[1:]
        speeds = 10_000 ** (-torch.arange(0, d, 2, device=x.device) / d)  # (d / 2,)
        a, b = x[..., 0::2], x[..., 1::2]  # (batch, length, d / 2) each
        raise NotImplementedError("turn is yours to finish")
