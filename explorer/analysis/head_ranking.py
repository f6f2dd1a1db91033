"""Ranks heads by how much one query attends to one key."""

from collections.abc import Mapping

import numpy as np

Head = tuple[str, int]  # its layer, and its number there


def heads_by_weight(
    weights: Mapping[str, np.ndarray], query: int, key: int
) -> list[tuple[Head, float]]:
    """Each head with its attention weight on one cell, from the greatest weight to the least.

    `weights` has an array of (heads, queries, keys) for each layer. A head is left out if its
    map has no such cell, or if the cell is masked, which is NaN. Equal heads keep their order.
    """
    weighed = []
    for layer, maps in weights.items():
        _, queries, keys = maps.shape
        if not (0 <= query < queries and 0 <= key < keys):
            continue
        for head, weight in enumerate(maps[:, query, key].tolist()):
            if not np.isnan(weight):
                weighed.append(((layer, head), weight))
    return sorted(weighed, key=lambda pair: -pair[1])
