"""Attention: a learned weighting, conditioned on one input, applied to an embedding of another."""

import torch
from torch import Tensor, nn

from explorer.nets.context import Context
from explorer.nets.positions import Relative


class Attention(nn.Module):
    """softmax(score(q, k) / (√d · temperature) + bias) v, for each head (Vaswani et al., 2017).

    Queries come from the layer's input. So do keys and values, unless `cross` takes them from
    the encoder. Only `scaled` scores are divided by √d; the temperature also divides the bias.
    """

    def __init__(
        self,
        width: int,
        heads: int,
        score: nn.Module,
        *,
        scaled: bool = False,
        keys: bool = True,
        relative: Relative | None = None,
        temperature: float = 1.0,
        causal: bool = False,
        window: int | None = None,
        cross: bool = False,
    ) -> None:
        super().__init__()
        self.heads, self.temperature = heads, temperature
        self.causal, self.window, self.cross = causal, window, cross
        self.scale = (width // heads) ** -0.5 if scaled else 1.0
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width) if keys else None
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)
        self.score, self.relative = score, relative

    def forward(self, x: Tensor, context: Context) -> Tensor:
        source = context.memory if self.cross and context.memory is not None else x
        q, v = self.split(self.query(x)), self.split(self.value(source))  # (B, H, N, d)
        k = self.split(self.key(source)) if self.key else v  # without keys, only its length counts
        bias = None
        if self.relative:
            positions = torch.arange(x.shape[1], device=x.device) + context.offset
            q, k = self.relative.turn(q, positions), self.relative.turn(k, positions)
            bias = self.relative.bias(q * self.scale, positions - positions[:, None])

        scores = self.score(context.show("queries", q), context.show("keys", k))  # (B, H, Q, K)
        scores = context.show("scaled", context.show("scores", scores) * self.scale)
        if bias is not None:
            scores = scores + context.show("bias", bias)
        if (temperature := context.temperatures.get(context.layer, self.temperature)) != 1:
            scores = scores / temperature
        if (blocked := self.blocked(x, context)) is not None:
            scores = scores.masked_fill(context.show("blocked", blocked), -torch.inf)

        weights = context.show("weights", context.show("logits", scores).softmax(dim=-1))
        mixed = weights @ context.show("values", v)  # (B, H, Q, d)
        if silent := [head for layer, head in context.silenced if layer == context.layer]:
            mixed = mixed.index_fill(1, torch.tensor(silent, device=x.device), 0)
        joined: Tensor = self.output(context.show("mixed", mixed).transpose(1, 2).flatten(2))
        return joined

    def split(self, x: Tensor) -> Tensor:
        """(B, N, D) → (B, H, N, d)"""
        return x.view(*x.shape[:2], self.heads, -1).transpose(1, 2).contiguous()

    def blocked(self, x: Tensor, context: Context) -> Tensor | None:
        """True where a query may not see a key."""
        if self.cross:
            return None if context.memory_real is None else ~context.memory_real[:, None, None]
        if not self.causal and self.window is None and context.real is None:
            return None
        positions = torch.arange(x.shape[1], device=x.device)
        distances = positions - positions[:, None]
        blocked = (distances > 0) & self.causal
        if self.window is not None:
            blocked = blocked | (distances.abs() > self.window)
        if context.real is not None:  # padding still sees itself, so that no row is empty
            blocked = blocked | (~context.real[:, None, None] & (distances != 0))
        return blocked
