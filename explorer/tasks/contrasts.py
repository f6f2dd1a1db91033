"""Second examples for patching: as like the first as can be, but with another answer."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from explorer.spec.task import TaskSpec
from explorer.tasks.task import CUE, SOURCE, Ints, Task

_MOST_TRIED = 200
_MOST_KEPT = 24


def contrasts(task: Task[TaskSpec], tokens: Ints, answer: int) -> list[Ints]:
    """Inputs of the same length. Those whose right answer differs, if there are any such."""
    first = task.batch(tokens[None])
    near = islice(_neighbours(task, tokens, answer, int(first.at[0, answer])), _MOST_TRIED)
    valid = [each for each in near if (each != tokens).any() and not task.fault(each)]
    if not valid:
        return []
    targets = task.batch(np.stack(valid)).targets[:, answer]
    differs = (targets >= 0) & (targets != first.targets[0, answer])
    return [valid[index] for index in np.flatnonzero(differs | ~differs.any())[:_MOST_KEPT]]


def _neighbours(task: Task[TaskSpec], tokens: Ints, answer: int, at: int) -> Iterator[Ints]:
    """First a cue elsewhere is moved, since that tests both finding the answer and copying it."""
    needs = task.needs(tokens)[answer]
    for cue in [cue for cue in np.flatnonzero(needs == CUE) if cue != at][:2]:
        for other in np.flatnonzero(needs[:at] == 0)[:8]:
            moved = tokens.copy()
            moved[[cue, other]] = tokens[[other, cue]]
            yield moved
    for need in (SOURCE, CUE, 0):
        for position in np.flatnonzero(needs == need):
            for token in task.alternatives(tokens, int(position))[:12]:
                changed = tokens.copy()
                changed[position] = token
                yield changed
