"""A trained model outside its training: other lengths, each position, and its worst examples."""

import numpy as np

from explorer.plan import cannot_test, other_sizes
from explorer.results.questions import Beyond, Generalisation, Mistake, example_of
from explorer.tasks.catalogue import task_of
from explorer.tasks.data import held_out
from explorer.training.subject import Marks, Subject

_ROWS = 48
_WORST = 6
_BUDGET = 10**9  # multiply-adds for each length


def beyond(subject: Subject, question: Beyond) -> Generalisation:
    spec = subject.spec
    own = longest = subject.mark(held_out(spec.task))
    by_length, cannot_run = {}, None
    for tested in other_sizes(spec.task):
        length = task_of(tested).shape.length
        if reason := cannot_test(spec.model, spec.task, tested):
            if length > subject.task.shape.length:
                cannot_run = length, reason
                break
            continue
        batch = held_out(spec.task, tested, _ROWS)
        passes = 1 + batch.at.shape[1] // 2 if spec.model.decoder else 1  # to write its answers
        affordable = _BUDGET // (passes * subject.cost(batch).multiply_adds)
        marks = subject.mark(batch[: max(2, affordable)])
        by_length[length] = marks.accuracy
        longest = marks if length > subject.task.shape.length else longest
    return Generalisation(by_length, cannot_run, _by_position(longest), _worst(own))


def _by_position(marks: Marks) -> dict[int, float]:
    at, right = marks.batch.at[marks.batch.scored], marks.right[marks.batch.scored]
    return {int(position): float(right[at == position].mean()) for position in np.unique(at)}


def _worst(marks: Marks) -> tuple[Mistake, ...]:
    scored, right = marks.batch.scored.sum(axis=1), marks.right.sum(axis=1)
    losses = marks.losses.sum(axis=1) / scored
    return tuple(
        Mistake(
            example_of(marks.batch.row(row)),
            float(losses[row]),
            int(scored[row] - right[row]),
            int(scored[row]),
        )
        for row in np.argsort(-losses)[:_WORST]
    )
