"""Shuffling or shifting an example, and telling what that did to a model's answers."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from explorer.analysis.history import Floats
from explorer.spec.task import TaskSpec
from explorer.tasks.task import UNSCORED, Ints, Task

_ATTEMPTS = 400
_CANDIDATES = 8
_SAME = 1e-4  # probabilities this close differ only by rounding


def rearranged(task: Task[TaskSpec], tokens: Ints, how: str, seed: int) -> Ints | None:
    """The example shuffled or shifted; None if no such order is one of the task's inputs.

    An order whose right answers are known is preferred, and among those one that changes them:
    it gives a model something to follow.
    """
    if task.sequence:  # its answers have no positions to move along with
        return None
    candidates = list(islice(_valid_orders(task, tokens, how, seed), _CANDIDATES))
    truth = task.solve(tokens[None])

    def drawbacks(candidate: Ints) -> tuple[bool, bool]:
        answers = task.solve(candidate[None])
        return bool((answers == UNSCORED).all()), np.array_equal(answers, truth)

    return min(candidates, key=drawbacks, default=None)


def _valid_orders(task: Task[TaskSpec], tokens: Ints, how: str, seed: int) -> Iterator[Ints]:
    random = np.random.default_rng(seed)
    for attempt in range(_ATTEMPTS):
        # Where the last token must stay last, such as a question, the second try leaves it there.
        moving = max(1, len(tokens) - (attempt % 2 and task.pooled))
        moved = np.vstack([task.rearrange(how, tokens[None, :moving], random)[0], tokens[moving:]])
        if (moved != tokens).any() and not task.input_problem(moved):
            yield moved


def describe_before_and_after(
    probabilities: Sequence[Floats], truths: Sequence[Ints]
) -> tuple[str, str]:
    """How many answers are right before and after, as "9/12 → 12/12", and what the answers did.

    A table or a plug-in's task knows the answers of its own examples only. Others have no score.
    """
    scores, all_right = [], True
    for answers, truth in zip(probabilities, truths, strict=True):
        right, asked = (answers.argmax(axis=1) == truth).sum(), (truth != UNSCORED).sum()
        scores.append(f"{right}/{asked}" if asked else "?")
        all_right = all_right and right == asked
    before, after = probabilities
    same_choices = np.array_equal(before.argmax(axis=1), after.argmax(axis=1))
    if np.abs(before - after).max() < _SAME or (same_choices and (all_right or "?" in scores)):
        effect = "stayed"
    elif all_right and "?" not in scores:
        effect = "followed"
    elif np.abs(np.sort(before, axis=0) - np.sort(after, axis=0)).max() < _SAME:
        effect = "moved along"
    else:
        effect = "changed"
    return " → ".join(scores), effect
