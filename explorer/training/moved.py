"""How far each part of a network has moved from its start."""

import math
from collections import defaultdict

import numpy as np

from explorer.analysis.history import Floats
from explorer.spec.adapters import is_adapter
from explorer.spec.model import NamedWeights
from explorer.spec.weights import part_of
from explorer.training.loaded_model import LoadedModel


def part_sizes(loaded: LoadedModel) -> dict[str, float]:
    """The norm of each part's weights, without its adapters."""
    squares: defaultdict[str, float] = defaultdict(float)
    for name, parameter in loaded.network.named_parameters():
        if not is_adapter(name):
            squares[part_of(name)] += float(parameter.detach().norm()) ** 2
    return {part: math.sqrt(square) for part, square in squares.items()}


def distances(start: NamedWeights, now: NamedWeights) -> dict[str, float]:
    """The norm of each part's change. An adapter counts by what it adds to its map's matrix."""
    squares: defaultdict[str, float] = defaultdict(float)
    for name in now:
        if name.endswith(".lora_b"):
            a = name.removesuffix("b") + "a"
            # B A − B₀ A₀ = (B − B₀) A + B₀ (A − A₀), which is exactly zero at the start.
            left = np.hstack([now[name] - start[name], start[name]])
            right = np.vstack([now[a], now[a] - start[a]])
            squares[part_of(name)] += _squared_norm_of_product(left, right)
        elif not is_adapter(name):
            squares[part_of(name)] += float(np.square(now[name] - start[name]).sum())
    return {part: math.sqrt(square) for part, square in squares.items()}


def _squared_norm_of_product(left: Floats, right: Floats) -> float:
    """Without forming it, since it is as large as the matrix that is adapted."""
    wide_left, wide_right = left.astype(np.float64), right.astype(np.float64)
    return max(0.0, float(((wide_left.T @ wide_left) * (wide_right @ wide_right.T)).sum()))
