"""Ways to compare queries (B, H, Q, d) with keys (B, H, K, d), giving scores (B, H, Q, K)."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def per_head(heads: int, inputs: int, outputs: int) -> nn.Parameter:
    """A matrix for each head, initialised as a linear layer's is."""
    bound = inputs**-0.5
    return nn.Parameter(torch.empty(heads, inputs, outputs).uniform_(-bound, bound))


class Dot(nn.Module):
    """q·k (Luong et al., 2015). Attention divides it by √d for the scaled form."""

    def forward(self, q: Tensor, k: Tensor) -> Tensor:
        return q @ k.mT


class General(nn.Module):
    """qᵀWk (Luong et al., 2015)."""

    def __init__(self, heads: int, size: int) -> None:
        super().__init__()
        self.w = per_head(heads, size, size)

    def forward(self, q: Tensor, k: Tensor) -> Tensor:
        return q @ self.w @ k.mT


class Additive(nn.Module):
    """vᵀ tanh(Wq + Uk) (Bahdanau et al., 2015)."""

    def __init__(self, heads: int, size: int) -> None:
        super().__init__()
        self.w = per_head(heads, size, size)
        self.u = per_head(heads, size, size)
        self.v = per_head(heads, size, 1)

    def forward(self, q: Tensor, k: Tensor) -> Tensor:
        pairs = torch.tanh((q @ self.w)[:, :, :, None] + (k @ self.u)[:, :, None])  # (B,H,Q,K,d)
        return (pairs.flatten(2, 3) @ self.v).view(pairs.shape[:-1])


class Cosine(nn.Module):
    """β·cos(q, k), with a learned sharpness β for each head (Graves et al., 2014)."""

    def __init__(self, heads: int, size: int) -> None:
        super().__init__()
        # With β = √d, the scores start as spread out as scaled dot products of unit entries.
        self.beta = nn.Parameter(torch.full((heads, 1, 1), size**0.5))

    def forward(self, q: Tensor, k: Tensor) -> Tensor:
        return self.beta * (functional.normalize(q, dim=-1) @ functional.normalize(k, dim=-1).mT)


class Location(nn.Module):
    """Wq: a score for each position, from the query alone (Luong et al., 2015)."""

    def __init__(self, heads: int, size: int, length: int) -> None:
        super().__init__()
        self.w = per_head(heads, size, length)

    def forward(self, q: Tensor, k: Tensor) -> Tensor:
        return q @ self.w[:, :, : k.shape[2]]
