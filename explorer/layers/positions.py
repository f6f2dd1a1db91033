"""Ways to tell a model where each token stands.

Absolute schemes add a vector to each token. Relative ones act inside attention, and know only
the distance j − i from query i to key j.
"""

import math

import torch
from torch import Tensor, nn


def angles(positions: Tensor, width: int, base: float) -> Tensor:
    """(N, ⌈width / 2⌉): position / base^(2i / width), for each pair i."""
    exponents = torch.arange(0, width, 2, device=positions.device) / width
    return positions[:, None] * torch.pow(base, -exponents)


class Sinusoidal(nn.Module):
    """Sines and cosines of the position, interleaved, base 10,000 (Vaswani et al., 2017)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, positions: Tensor) -> Tensor:
        angle = angles(positions, self.width, 10_000.0)
        return torch.stack([angle.sin(), angle.cos()], dim=-1).flatten(1)[:, : self.width]


class Learned(nn.Module):
    """A free vector for each position. Past the trained ones lie vectors that never learned."""

    def __init__(self, width: int, length: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(length, width))

    def forward(self, positions: Tensor) -> Tensor:
        table: Tensor = self.table
        if (missing := int(positions[-1]) + 1 - len(table)) > 0:
            random = torch.Generator().manual_seed(0)
            untrained = [torch.randn(table.shape[1], generator=random) for _ in range(missing)]
            table = torch.cat([table, torch.stack(untrained).to(table)])
        return table.index_select(0, positions)


class Relative(nn.Module):
    """The base class of the position schemes that act inside attention. It changes nothing."""

    def turn(self, x: Tensor, positions: Tensor) -> Tensor:
        """Rotate queries or keys (B, H, N, d) by their positions, before they are compared."""
        return x

    def bias(self, q: Tensor, distances: Tensor) -> Tensor | None:
        """What to add to the scores. `q` is scaled as they are; `distances` is (N, N)."""
        return None


class Rotary(Relative):
    """Turn each pair of numbers by an angle that grows with the position (Su et al., 2021).

    Neighbours are paired, as in GPT-J. Llama pairs the two halves instead.
    """

    def __init__(self, base: float) -> None:
        super().__init__()
        self.base = base

    def turn(self, x: Tensor, positions: Tensor) -> Tensor:
        return self.by_angles(x, angles(positions, x.shape[-1], self.base))

    @staticmethod
    def by_angles(x: Tensor, angle: Tensor) -> Tensor:
        cos, sin, a, b = angle.cos(), angle.sin(), x[..., 0::2], x[..., 1::2]
        return torch.stack([a * cos - b * sin, a * sin + b * cos], dim=-1).flatten(-2)


class BucketBias(Relative):
    """A learned number for each head and bucket of distances (T5: Raffel et al., 2020).

    Near distances have a bucket each; far ones share buckets that widen up to `max_distance`.
    """

    gain = 4.0  # so that the bias moves within the few hundred steps of a lesson

    def __init__(self, heads: int, buckets: int, max_distance: int, causal: bool) -> None:
        super().__init__()
        self.max_distance, self.causal = max_distance, causal
        self.table = nn.Parameter(torch.zeros(heads, buckets))

    def bucket(self, distances: Tensor) -> Tensor:
        """The index of the bucket that each distance falls into."""
        count = self.table.shape[1] if self.causal else self.table.shape[1] // 2
        far = (-distances).clamp(min=0) if self.causal else distances.abs()
        exact = count // 2
        share = torch.log(far.clamp(min=exact) / exact) / math.log(self.max_distance / exact)
        shared = (exact + (share * (count - exact)).long()).clamp(max=count - 1)
        ahead = 0 if self.causal else torch.where(distances > 0, count, 0)
        return torch.where(far < exact, far, shared) + ahead

    def bias(self, q: Tensor, distances: Tensor) -> Tensor:
        return self.gain * self.table[:, self.bucket(distances)]


class Shaw(Relative):
    """q·(k + a), with a learned vector a for each clipped distance (Shaw et al., 2018)."""

    def __init__(self, size: int, clip: int) -> None:
        super().__init__()
        self.clip = clip
        self.table = nn.Parameter(torch.randn(2 * clip + 1, size))

    def bias(self, q: Tensor, distances: Tensor) -> Tensor:
        rows = distances.clamp(-self.clip, self.clip) + self.clip
        return (q @ self.table.T).gather(3, rows.expand(*q.shape[:2], -1, -1))


class Alibi(Relative):
    """−slope × |distance|, with a fixed slope for each head (Press et al., 2022)."""

    def __init__(self, heads: int) -> None:
        super().__init__()
        power = 2 ** int(math.log2(heads))
        self.slopes = [2 ** (-8 * h / power) for h in range(1, power + 1)]
        self.slopes += [2 ** (-4 * h / power) for h in range(1, 2 * (heads - power), 2)]

    def bias(self, q: Tensor, distances: Tensor) -> Tensor:
        return -q.new_tensor(self.slopes)[:, None, None] * distances.abs()
