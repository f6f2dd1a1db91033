"""The state-space layer in torch."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from explorer.layers.attention.module import join_heads, split_heads
from explorer.layers.context import Context
from explorer.layers.recipe import Recipe
from explorer.layers.ssm.spec import SsmSpec
from explorer.spec.layers import CHUNK, Place


class Constant(nn.Module):
    """A linear map without its matrix: the same learned vector for every token."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.randn(size))

    def forward(self, x: Tensor) -> Tensor:
        return self.bias.repeat(*x.shape[:2], 1)


class StateSpace(nn.Module):
    """hₜ = exp(−Δₜa) hₜ₋₁ + Δₜ Bₜ vₜᵀ and zₜ = Cₜ hₜ, then a SiLU gate.

    Each head has one decay a, as in Mamba-2 (Dao and Gu, 2024). If it is `selective`, Δ, B and C
    are linear maps of the token. Otherwise they are the same for every token.
    """

    has_cache = True  # while generating: the state

    def __init__(self, width: int, heads: int, state: int, *, selective: bool = True) -> None:
        super().__init__()
        self.heads = heads
        self.log_decay = nn.Parameter(torch.zeros(heads))
        self.step, self.write, self.read = (
            nn.Linear(width, size) if selective else Constant(size)
            for size in (heads, heads * state, heads * state)
        )
        self.step.bias.data = torch.linspace(-4, -2, heads)  # memories of 55 to 8 tokens, at first
        self.value, self.gate = nn.Linear(width, width), nn.Linear(width, width)
        self.output = nn.Linear(width, width)

    def forward(self, x: Tensor, context: Context) -> Tensor:
        step = functional.softplus(split_heads(self.step(x), self.heads))
        step = context.show("steps", step)  # Δ: (B, H, N, 1)
        b = context.show("write", split_heads(self.write(x), self.heads))  # (B, H, N, state)
        c = context.show("read", split_heads(self.read(x), self.heads))
        v = context.show("values", split_heads(self.value(x), self.heads))  # (B, H, N, d)
        mixed = context.show("mixed", self.scan(self.log_retention(step), b, c, step * v, context))
        y: Tensor = self.output(join_heads(mixed) * functional.silu(self.gate(x)))
        return y

    def log_retention(self, step: Tensor) -> Tensor:
        """−Δa, the logarithm of the share of the state that outlasts each token."""
        return -step * self.log_decay.exp()[:, None, None]

    def scan(self, fading: Tensor, b: Tensor, c: Tensor, v: Tensor, context: Context) -> Tensor:
        """Run the recurrence over the sequence, and return what each token reads from the state.

        Within a chunk of positions this is a map of weights. Earlier chunks reach it through the
        state.
        """
        if (state := context.recall("state")) is None:
            state = v.new_zeros(*v.shape[:2], b.shape[3], v.shape[3])
        mixed, chunks = [], (torch.split(each, CHUNK, dim=2) for each in (fading, b, c, v))
        for fades, bs, cs, vs in zip(*chunks, strict=True):
            left, left_of_state = share_left_between(fades), fades.cumsum(dim=2).exp()
            mixed.append((cs @ bs.mT * left) @ vs + left_of_state * (cs @ state))
            state = left_of_state[:, :, -1:] * state + (bs.mT * left[:, :, -1:]) @ vs
        context.keep("state", state)
        return torch.cat(mixed, dim=2)


def share_left_between(fading: Tensor) -> Tensor:
    """(…, N, 1) → (…, N, N): [i, j] is the share of what j wrote that is left at i."""
    return fading.expand(*fading.shape[:-1], fading.shape[-2]).tril(-1).cumsum(dim=-2).exp().tril()


def recipe(layer: SsmSpec, place: Place) -> Recipe:
    """How to build a state-space layer from its settings."""
    settings = {"heads": layer.heads, "state": layer.state, "selective": layer.selective}
    return Recipe(StateSpace, width=place.width, **settings)


def derived(layer: StateSpace, shown: dict[str, Tensor]) -> dict[str, Tensor]:
    """The whole map (H, N, N), NaN at the future; and the state after each token (H, N, ·)."""
    step, b, fading = shown["steps"], shown["write"], layer.log_retention(shown["steps"])
    left, written = (
        share_left_between(fading),
        (step * b)[..., None] * shown["values"][..., None, :],
    )
    future, matches = torch.ones_like(left).triu(1) > 0, shown["read"] @ b.mT
    return {
        "stays": fading.exp(),
        "left": left.masked_fill(future, torch.nan),
        "matches": matches.masked_fill(future, torch.nan),
        "weights": (matches * left * step.mT).masked_fill(future, torch.nan),
        "state": left @ written.flatten(2),
        "decay": layer.log_decay.exp()[:, None],
    } | {
        f"{name} matrix": torch.unflatten(part.weight, 0, (layer.heads, -1))
        for name, part in layer.named_children()
        if isinstance(part, nn.Linear)
    }
