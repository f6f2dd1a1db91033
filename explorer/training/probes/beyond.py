"""A trained model outside its training: other lengths, each position, and its worst examples."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np
import torch

from explorer.analysis.history import Floats
from explorer.analysis.plan import cannot_test, lengths_tested, task_at_other_sizes
from explorer.analysis.questions import Beyond, Generalisation, Mistake, example_of
from explorer.spec.run import RunSpec
from explorer.spec.task import TaskSpec
from explorer.tasks.data import held_out, tested_task_of
from explorer.tasks.registry import task_of
from explorer.tasks.task import Batch, Ints
from explorer.training.loaded_model import BatchResult, LoadedModel
from explorer.training.progress import InParts, counted

_ROWS = 48
_WORST = 6
_BUDGET = 10**9  # multiply-adds for each length


def beyond(loaded: LoadedModel, question: Beyond) -> InParts[Generalisation]:
    spec = loaded.spec
    own = longest = yield from _evaluate_with_pauses(loaded, held_out(spec.task))
    if loaded.task.shape.grid:  # pictures have no other lengths
        return Generalisation({}, None, _by_position(own), _worst_with_answers(loaded, own))
    by_length, cannot_run = {}, None
    for tested in counted(task_at_other_sizes(spec.task) or _longer_tests(spec), "length"):
        length = tested_task_of(spec.task, tested).shape.length
        if reason := cannot_test(spec.model, spec.task, tested):
            if length > loaded.task.shape.length:
                cannot_run = length, reason
                break
            continue
        yield None
        batch = held_out(spec.task, tested, _ROWS)
        passes = 1 + batch.at.shape[1] // 2 if spec.model.decoder else 1  # to write its answers
        affordable = _BUDGET // (passes * loaded.cost(batch).multiply_adds)
        evaluated = loaded.evaluate(batch[: max(2, affordable)])
        by_length[length] = evaluated.accuracy
        longest = evaluated if length > loaded.task.shape.length else longest
    return Generalisation(by_length, cannot_run, _by_position(longest), _worst(own))


def _evaluate_with_pauses(loaded: LoadedModel, batch: Batch) -> Generator[None, None, BatchResult]:
    """A large model takes seconds for the batch, and quicker probes should not wait for that."""
    parts = []
    for chunk in loaded.chunks(batch):
        result = loaded.evaluate(chunk)
        parts.append((result.losses, result.right, result.forced))
        yield None
    return BatchResult(batch, *map(np.vstack, zip(*parts, strict=True)))


def _longer_tests(spec: RunSpec) -> list[TaskSpec]:
    """They stand in for other sizes where the app cannot resize the task, as with a table."""
    tests = dict(spec.tests)
    by_length = {length: tests[name] for name, length in reversed(lengths_tested(spec).items())}
    trained = task_of(spec.task).shape.length
    return [by_length[length] for length in sorted(by_length) if length > trained]


def _by_position(evaluated: BatchResult) -> dict[int, float]:
    at, right = evaluated.batch.at[evaluated.batch.scored], evaluated.right[evaluated.batch.scored]
    return {int(position): float(right[at == position].mean()) for position in np.unique(at)}


def _mean_losses(evaluated: BatchResult) -> Floats:
    losses: Floats = evaluated.losses.sum(axis=1) / evaluated.batch.scored.sum(axis=1)
    return losses


def _worst_rows(evaluated: BatchResult) -> Ints:
    return np.argsort(-_mean_losses(evaluated))[:_WORST]


@torch.inference_mode()
def _worst_with_answers(loaded: LoadedModel, evaluated: BatchResult) -> tuple[Mistake, ...]:
    batch = evaluated.batch[_worst_rows(evaluated)]
    given = loaded.logits(batch)[:, 0].argmax(dim=-1).tolist()
    return tuple(
        replace(mistake, given=given[row], right=int(batch.targets[row, 0]))
        for row, mistake in enumerate(_worst(evaluated))
    )


def _worst(evaluated: BatchResult) -> tuple[Mistake, ...]:
    scored, right = evaluated.batch.scored.sum(axis=1), evaluated.right.sum(axis=1)
    losses = _mean_losses(evaluated)
    return tuple(
        Mistake(
            example_of(evaluated.batch.row(row)),
            float(losses[row]),
            int(scored[row] - right[row]),
            int(scored[row]),
        )
        for row in _worst_rows(evaluated)
    )
