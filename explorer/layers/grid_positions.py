"""The position schemes on a picture, whose tokens have a row and a column.

The tokens follow one another row by row, so token i lies in row i // columns.
"""

import torch
from torch import Tensor, nn

from explorer.layers.positions import (
    Alibi,
    BucketBias,
    Learned,
    Relative,
    Rotary,
    Sinusoidal,
    angles,
)


def offsets(distances: Tensor, columns: int) -> tuple[Tensor, Tensor]:
    """[i, j] is how many rows key j lies below query i; and how many columns to its right."""
    positions = torch.arange(len(distances), device=distances.device)
    row, column = positions // columns, positions % columns
    return row - row[:, None], column - column[:, None]


def steps_apart(distances: Tensor, columns: int) -> Tensor:
    """[i, j] is how many rows or columns lie between two patches, whichever is more."""
    down, right = offsets(distances, columns)
    return torch.maximum(down.abs(), right.abs())


def offset_numbers(distances: Tensor, columns: int, most_down: int, most_right: int) -> Tensor:
    """[i, j] is the place of their offset in a table of all offsets, where longer ones are cut."""
    down, right = offsets(distances, columns)
    down, right = down.clamp(-most_down, most_down), right.clamp(-most_right, most_right)
    return (down + most_down) * (2 * most_right + 1) + right + most_right


class GridSinusoidal(nn.Module):
    """Half of the numbers are the row's sines and cosines, and half are the column's."""

    def __init__(self, width: int, columns: int) -> None:
        super().__init__()
        self.columns = columns
        self.row, self.column = Sinusoidal(width - width // 2), Sinusoidal(width // 2)

    def forward(self, positions: Tensor) -> Tensor:
        halves = [self.row(positions // self.columns), self.column(positions % self.columns)]
        return torch.cat(halves, dim=1)


class GridLearned(Learned):
    """A free vector for each patch, which knows nothing of rows (Dosovitskiy et al., 2021).

    The vectors start small, so that whatever order they show later has been learned.
    """

    def __init__(self, width: int, length: int) -> None:
        super().__init__(width, length)
        with torch.no_grad():
            self.table.mul_(0.02)


class GridRotary(Rotary):
    """Half of the pairs turn with the row, and half with the column (Heo et al., 2024)."""

    def __init__(self, base: float, columns: int) -> None:
        super().__init__(base)
        self.columns = columns

    def turn(self, x: Tensor, positions: Tensor) -> Tensor:
        places, half = (positions // self.columns, positions % self.columns), x.shape[-1] // 2
        return self.by_angles(x, torch.cat([angles(each, half, self.base) for each in places], 1))


class GridBias(Relative):
    """A learned number for each head and each offset in rows and columns (Liu et al., 2021)."""

    gain = BucketBias.gain

    def __init__(self, heads: int, rows: int, columns: int) -> None:
        super().__init__()
        self.rows, self.columns = rows, columns
        self.table = nn.Parameter(torch.zeros(heads, (2 * rows - 1) * (2 * columns - 1)))

    def bias(self, q: Tensor, distances: Tensor) -> Tensor:
        numbers = offset_numbers(distances, self.columns, self.rows - 1, self.columns - 1)
        return self.gain * self.table[:, numbers]


class GridShaw(Relative):
    """q·(k + a), with a learned vector a for each clipped offset in rows and columns."""

    def __init__(self, size: int, clip: int, rows: int, columns: int) -> None:
        super().__init__()
        self.columns = columns
        self.most = down, right = min(clip, rows - 1), min(clip, columns - 1)
        self.table = nn.Parameter(torch.randn((2 * down + 1) * (2 * right + 1), size))

    def bias(self, q: Tensor, distances: Tensor) -> Tensor:
        numbers = offset_numbers(distances, self.columns, *self.most)
        return (q @ self.table.T).gather(3, numbers.expand(*q.shape[:2], -1, -1))


class GridAlibi(Alibi):
    """−slope × the straight distance between two patches."""

    def __init__(self, heads: int, columns: int) -> None:
        super().__init__(heads)
        self.columns = columns

    def bias(self, q: Tensor, distances: Tensor) -> Tensor:
        down, right = offsets(distances, self.columns)
        return super().bias(q, (down**2 + right**2).to(q).sqrt())
