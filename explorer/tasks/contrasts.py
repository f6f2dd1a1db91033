"""Second examples for patching: as like the first as can be, but with another answer."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice

import numpy as np

from explorer.spec.problems import BadInputError
from explorer.spec.task import TaskSpec
from explorer.tasks.data import held_out
from explorer.tasks.kinds.pretrained import Pretrained
from explorer.tasks.pictures.contrasts import second_pictures
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.task import CUE, SOURCE, Ints, Task

_MAX_CANDIDATES, _MAX_CANDIDATE_TOKENS = 120, 12_000
_MAX_CONTRASTS = 24


def contrasts(task: Task[TaskSpec], tokens: Ints, answer: int) -> list[Ints]:
    """Inputs of the same length, nearest first: with another right answer, if any has one."""
    if isinstance(task, PictureTask):
        return second_pictures(task, tokens, answer)
    if (own := task.contrasts(tokens, answer)) is not None:
        return own
    first, examples = task.batch(tokens[None]), held_out(task.spec)
    tried = min(_MAX_CANDIDATES, _MAX_CANDIDATE_TOKENS // len(tokens))
    near = islice(_similar_inputs(task, tokens, answer, int(first.at[0, answer])), tried)
    options = [
        *(_reparsed(task, x) for x in near),
        *map(examples.row, range(min(8, len(examples)))),
    ]
    valid = [
        x
        for x in options
        if x.shape == tokens.shape and (x != tokens).any() and not task.input_problem(x)
    ]
    if not valid:
        return []
    targets = task.batch(np.stack(valid)).targets[:, answer]
    differs = (targets >= 0) & (targets != first.targets[0, answer])
    return [valid[index] for index in np.flatnonzero(differs | ~differs.any())[:_MAX_CONTRASTS]]


def rivals(task: Task[TaskSpec], first: Ints, second: Ints, at: int) -> tuple[int, int] | None:
    """The two classes that a suggested pair is about, whatever a model answers at that position."""
    return task.rivals(first, second, at) if isinstance(task, Pretrained) else None


def _similar_inputs(task: Task[TaskSpec], tokens: Ints, answer: int, at: int) -> Iterator[Ints]:
    """Inputs that differ a little from this one, the most telling first.

    Moving a cue comes first, since that tests both finding the answer and copying it.
    """
    needs = task.needs(tokens)[answer]
    for cue in [cue for cue in np.flatnonzero(needs == CUE).tolist() if cue != at][:2]:
        for other in np.flatnonzero(needs[:at] == 0)[:8].tolist():
            yield _with_tokens_swapped(tokens, cue, other)
    yield from _with_one_token_changed(task, tokens, np.flatnonzero(needs == SOURCE)[:6])
    yield from (
        _with_tokens_swapped(tokens, *two)
        for two in combinations(np.flatnonzero(needs)[:4].tolist(), 2)
    )
    yield from _with_one_token_changed(task, tokens, np.argsort(needs != CUE, kind="stable"))


def _with_tokens_swapped(tokens: Ints, one: int, other: int) -> Ints:
    moved = tokens.copy()
    moved[[one, other]] = tokens[[other, one]]
    return moved


def _with_one_token_changed(task: Task[TaskSpec], tokens: Ints, positions: Ints) -> Iterator[Ints]:
    for position in positions.tolist():
        for token in task.alternative_tokens(tokens, position)[:12]:
            changed = tokens.copy()
            changed[position] = token
            yield changed


def _reparsed(task: Task[TaskSpec], tokens: Ints) -> Ints:
    """Write an input as text and read it again, which mends tokens that follow from others."""
    with suppress(BadInputError):
        return task.parse(task.text(tokens))
    return tokens
