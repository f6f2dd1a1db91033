"""From logits to the chance of being drawn, and to the draw itself."""

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.curves import Reals
from explorer.analysis.history import Floats
from explorer.spec.sampling import Sampling


def chances(logits: Floats, sampling: Sampling) -> Reals:
    """Along the last axis: softmax(logits / temperature), cut to the top k, then to the top p."""
    exact = np.nan_to_num(logits).astype(np.float64)
    order = np.argsort(-exact, axis=-1, kind="stable")
    ranked = np.take_along_axis(exact, order, axis=-1)
    weights = np.exp((ranked - ranked[..., :1]) / max(sampling.temperature, 1e-9))
    if kept := 1 if sampling.temperature == 0 else sampling.top_k:
        weights[..., kept:] = 0
    weights /= weights.sum(axis=-1, keepdims=True)
    if sampling.top_p < 1:
        weights[..., 1:][np.cumsum(weights, axis=-1)[..., :-1] >= sampling.top_p] = 0
    found = np.empty_like(weights)
    np.put_along_axis(found, order, weights / weights.sum(axis=-1, keepdims=True), axis=-1)
    return found


def draw(probabilities: Reals, random: np.random.Generator) -> int:
    """By a race of random waiting times, whose winner seldom changes with a small change of odds.

    So a sample with a fixed seed turns gradually from noise into a name as the model learns.
    """
    waits: NDArray[np.float64] = random.exponential(size=len(probabilities))
    return int(np.argmax(probabilities / waits))
