"""Linear attention in torch."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from explorer.layers.attention.module import join_heads, split_heads
from explorer.layers.context import Context
from explorer.layers.linear_attention.spec import LinearAttentionSpec
from explorer.layers.recipe import Recipe
from explorer.spec.layers import CHUNK, Place


class LinearAttention(nn.Module):
    """Σⱼ φ(q)·φ(kⱼ) vⱼ / Σⱼ φ(q)·φ(kⱼ), with φ = elu + 1 (Katharopoulos et al., 2020).

    With no softmax in the way, φ(q) moves out of the sums. What is left, S = Σⱼ φ(kⱼ) vⱼᵀ, is a
    state whose size does not depend on the length.
    """

    has_cache = True  # while generating: the state

    def __init__(self, width: int, heads: int, *, causal: bool = False) -> None:
        super().__init__()
        self.heads, self.causal = heads, causal
        self.query, self.key = nn.Linear(width, width), nn.Linear(width, width)
        self.value, self.output = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, x: Tensor, context: Context) -> Tensor:
        q = context.show("queries", functional.elu(split_heads(self.query(x), self.heads)) + 1)
        k = context.show("keys", functional.elu(split_heads(self.key(x), self.heads)) + 1)
        v = context.show("values", split_heads(self.value(x), self.heads))  # (B, H, N, d)
        v = functional.pad(v, (0, 1), value=1)  # the weighted sum of ones is the divisor
        if self.causal:
            sums = self.running_sums(q, k, v, context)
        else:
            k = k if context.real is None else k * context.real[:, None, :, None]
            sums = q @ (k.mT @ v)
        mixed = context.show("mixed", sums[..., :-1] / sums[..., -1:].clamp(min=1e-12))
        y: Tensor = self.output(join_heads(mixed))
        return y

    def running_sums(self, q: Tensor, k: Tensor, v: Tensor, context: Context) -> Tensor:
        """The causal sums Σⱼ≤ᵢ φ(qᵢ)·φ(kⱼ) vⱼ, computed one chunk of positions at a time.

        Within a chunk, each query meets each key. Earlier chunks reach it through the state.
        """
        if (state := context.recall("state")) is None:
            state = q.new_zeros(*q.shape[:2], q.shape[3], v.shape[3])
        sums = []
        for qs, ks, vs in zip(
            *(torch.split(each, CHUNK, dim=2) for each in (q, k, v)), strict=True
        ):
            sums.append((qs @ ks.mT).tril() @ vs + qs @ state)
            state = state + ks.mT @ vs
        context.keep("state", state)
        return torch.cat(sums, dim=2)


def recipe(layer: LinearAttentionSpec, place: Place) -> Recipe:
    """How to build a linear attention layer from its settings."""
    return Recipe(LinearAttention, width=place.width, heads=layer.heads, causal=layer.causal)


def derived(layer: LinearAttention, shown: dict[str, Tensor]) -> dict[str, Tensor]:
    """The whole map (H, N, N), NaN at the future; and the state that each reads (H, N, d·d)."""
    q, k, v = shown["queries"], shown["keys"], shown["values"]
    scores, written = q @ k.mT, (k[..., None] * v[..., None, :]).flatten(2)
    if layer.causal:
        scores = scores.masked_fill(torch.ones_like(scores).triu(1) > 0, torch.nan)
    return {
        "scores": scores,
        "weights": scores / scores.nansum(dim=-1, keepdim=True).clamp(min=1e-12),
        "state": written.cumsum(1) if layer.causal else written.sum(1, True).expand_as(written),
        "query matrix": torch.unflatten(layer.query.weight, 0, (layer.heads, -1)),
        "key matrix": torch.unflatten(layer.key.weight, 0, (layer.heads, -1)),
        "value matrix": torch.unflatten(layer.value.weight, 0, (layer.heads, -1)),
    }
