"""Shuffling or shifting an example, and telling what that did to a model's answers."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from explorer.analysis.history import Floats
from explorer.spec.task import TaskSpec
from explorer.tasks.task import Ints, Task

_ATTEMPTS = 400
_CANDIDATES = 8
_SAME = 1e-4  # probabilities this close differ only by rounding


def rearranged(task: Task[TaskSpec], tokens: Ints, how: str, seed: int) -> Ints | None:
    """The example shuffled or shifted; None if no such order is one of the task's inputs.

    An order that changes the right answers is preferred: it gives a model something to follow.
    """
    if task.sequence:  # its answers have no positions to move along with
        return None
    candidates = list(islice(_valid_orders(task, tokens, how, seed), _CANDIDATES))
    truth = task.solve(tokens[None])
    return min(candidates, key=lambda x: np.array_equal(task.solve(x[None]), truth), default=None)


def _valid_orders(task: Task[TaskSpec], tokens: Ints, how: str, seed: int) -> Iterator[Ints]:
    random = np.random.default_rng(seed)
    for attempt in range(_ATTEMPTS):
        # Where the last token must stay last, such as a question, the second try leaves it there.
        moving = max(1, len(tokens) - (attempt % 2 and task.pooled))
        moved = np.vstack([task.rearrange(how, tokens[None, :moving], random)[0], tokens[moving:]])
        if (moved != tokens).any() and not task.fault(moved):
            yield moved


def effect(before: Floats, after: Floats, *, all_right: bool) -> str:
    """From the probabilities of every answer, and whether all are right both times."""
    if np.abs(before - after).max() < _SAME:
        return "stayed"
    if all_right:
        return "followed" if (before.argmax(axis=1) != after.argmax(axis=1)).any() else "stayed"
    same_set = np.abs(np.sort(before, axis=0) - np.sort(after, axis=0)).max() < _SAME
    return "moved along" if same_set else "changed"
