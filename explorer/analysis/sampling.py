"""From logits to the chance of being drawn, and to the draw itself."""

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.curves import Reals
from explorer.analysis.history import Floats
from explorer.spec.sampling import Sampling


def chances(logits: Floats, sampling: Sampling) -> Reals:
    """Along the last axis: softmax(logits / temperature), cut to the top k, then to the top p."""
    exact = np.nan_to_num(logits).astype(np.float64)
    exact -= exact.max(axis=-1, keepdims=True)
    weights: Reals = np.exp(exact / max(sampling.temperature, 1e-9))
    if kept := 1 if sampling.temperature == 0 else sampling.top_k:
        weights *= _likeliest(exact, np.array(min(kept, exact.shape[-1])))
    if sampling.top_p < 1:
        sums = np.cumsum(-np.sort(-weights, axis=-1), axis=-1)
        short = sums[..., :-1] / sums[..., -1:] < sampling.top_p
        weights *= _likeliest(exact, 1 + short.sum(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def _likeliest(logits: Reals, count: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Mark the likeliest tokens; in a tie, the first. This avoids ranking 50,000 of them."""
    places = np.broadcast_to(logits.shape[-1] - count, (*logits.shape[:-1], 1))
    least = np.take_along_axis(np.sort(logits, axis=-1), places, axis=-1)
    above, level = logits > least, logits == least
    room = count - above.sum(axis=-1, keepdims=True)
    is_kept: NDArray[np.bool_] = above | (level & (np.cumsum(level, axis=-1) <= room))
    return is_kept


def draw(probabilities: Reals, random: np.random.Generator) -> int:
    """Draw a token by random waiting times, whose winner seldom changes with the odds.

    So a sample with a fixed seed turns gradually from noise into a name as the model learns.
    """
    waits: NDArray[np.float64] = random.exponential(size=len(probabilities))
    return int(np.argmax(probabilities / waits))
