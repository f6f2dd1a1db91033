"""Shuffling or shifting an example, and telling what that did to a model's answers."""

import numpy as np

from explorer.results.history import Floats
from explorer.tasks.catalogue import AnyTask
from explorer.tasks.task import Ints

_ATTEMPTS = 400
_SAME = 1e-4  # probabilities this close differ only by rounding


def rearranged(task: AnyTask, tokens: Ints, how: str, seed: int) -> Ints | None:
    """The example shuffled or shifted; None if no such order is one of the task's inputs."""
    random = np.random.default_rng(seed)
    for attempt in range(_ATTEMPTS):
        # Where the last token must stay last, such as a question, the second try leaves it there.
        moving = len(tokens) - (attempt % 2 and task.pooled)
        moved = np.vstack([task.rearrange(how, tokens[None, :moving], random)[0], tokens[moving:]])
        if (moved != tokens).any() and not task.fault(moved):
            return moved
    return None


def effect(before: Floats, after: Floats) -> str:
    """From the probabilities of every answer."""
    if np.abs(before - after).max() < _SAME:
        return "stayed"
    # For each answer after the move, the nearest of those before it.
    gaps = [np.abs(before - row).max(axis=1).min() for row in after]
    return "moved along" if max(gaps) < _SAME else "changed"
