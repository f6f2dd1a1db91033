"""What can be predicted by counting alone: single tokens, pairs and triples."""

import numpy as np
from numpy.typing import NDArray

from explorer.tasks.task import Batch, Ints
from explorer.tasks.texts.vocabulary import Tokens

ORDERS = ("singles", "pairs", "triples")


def counted_losses(training: Tokens, size: int, batch: Batch) -> dict[str, float]:
    """The loss of each on a batch, in nats per token.

    Each order is mixed with the one below, by how many different tokens have followed its
    context (Witten and Bell, 1991). So nothing has probability 0, and nothing needs tuning.
    """
    tokens, targets = batch.tokens[:, :, 0], batch.targets[batch.scored]
    earlier = np.pad(tokens, ((0, 0), (1, 0)), constant_values=-1)[:, :-1]
    contexts = (0 * tokens, tokens, np.where(earlier >= 0, earlier * size + tokens, -1))
    probabilities = np.full(len(targets), 1 / size)
    losses = {}
    for order, (name, context) in enumerate(zip(ORDERS, contexts, strict=True), 1):
        grams, counts = np.unique(_ngrams(training, size, order), return_counts=True)
        own = context[batch.scored] * size
        total, kinds = _between(grams, counts, own, own + size)
        exact, _ = _between(grams, counts, own + targets, own + targets + 1)
        mixed = (exact + kinds * probabilities) / np.maximum(total + kinds, 1)
        probabilities = np.where(total > 0, mixed, probabilities)
        losses[name] = float(-np.log(probabilities).mean())
    return losses


def _ngrams(tokens: Tokens, size: int, order: int) -> Ints:
    """Each run of `order` tokens as one number, with the earliest as its first digit."""
    count = max(0, len(tokens) - order + 1)
    grams = tokens[:count].astype(np.int64)
    for later in range(1, order):
        grams *= size
        grams += tokens[later : later + count]
    return grams


def _between(grams: Ints, counts: NDArray[np.intp], low: Ints, high: Ints) -> tuple[Ints, Ints]:
    """How often the runs from `low` up to `high` occur, and how many different ones there are."""
    sums = np.r_[0, np.cumsum(counts)]
    first, end = np.searchsorted(grams, low), np.searchsorted(grams, high)
    return sums[end] - sums[first], end - first
