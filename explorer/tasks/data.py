"""Training batches and held-out sets, which never share an input. The task says which is which."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from explorer.spec.problems import BadInputError, CannotTestError
from explorer.spec.task import TaskSpec
from explorer.tasks.hashing import fingerprints
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.registry import task_of
from explorer.tasks.scoring import (
    HELD_OUT_ROWS,
    RecordedSampleSize,
    rows_at_length,
    rows_for_enough_answers,
    rows_within_time_budget,
)
from explorer.tasks.task import (
    DIFFERENT_FORM_REASON,
    PAD,
    UNSCORED,
    Batch,
    Ints,
    Random,
    Task,
    rows_by_length,
)

_MAX_DRAWS = 200
# Each use of randomness has its own stream, so that none can disturb another.
_HELD_OUT, _STREAM, _NOISE, _ORDER, _AUGMENT = range(1, 6)  # 0 is the task's, for its split


def _concatenated(batches: list[Batch]) -> Batch:
    parts = zip(*((b.tokens, b.targets, b.at) for b in batches), strict=True)
    return Batch(*(np.concatenate(arrays) for arrays in parts))


def _without_duplicates(batch: Batch) -> Batch:
    return batch[np.sort(np.unique(fingerprints(batch.tokens), return_index=True)[1])]


def _sample_examples(
    task: Task[TaskSpec],
    random: Random,
    rows: int,
    wanted: Callable[[Ints], NDArray[np.bool_]],
    *,
    unique: bool,
) -> Batch:
    """`rows` examples whose inputs are `wanted`; fewer if `unique` and there are no more."""
    if unique and (inputs := task.every_input()) is not None:
        return task.batch(inputs[random.permutation(np.flatnonzero(wanted(inputs)))[:rows]])
    kept: list[Batch] = []
    found = stalled = 0
    for _ in range(_MAX_DRAWS + rows):
        tokens = task.draw_any_size(random, min(task.rows_per_block, 6 * rows))
        batch = task.batch(tokens[wanted(tokens)])
        kept.append(batch[batch.scored.any(axis=1)])
        kept = [_without_duplicates(_concatenated(kept))] if unique else kept
        before, found = found, sum(len(part) for part in kept)
        stalled = stalled + 1 if found == before else 0
        if found >= rows or (unique and found and stalled >= 3) or stalled >= _MAX_DRAWS:
            break
    return _concatenated(kept)[:rows]


@lru_cache(maxsize=128)
def held_out(spec: TaskSpec, tested: TaskSpec | None = None, rows: int = HELD_OUT_ROWS) -> Batch:
    """Different examples that training on `spec` never sees: its own, or those of `tested`.

    They are the same for every seed, and numbered as in training. Long inputs come in fewer rows,
    as far as those still hold enough answers.
    """
    trained = task_of(spec)
    task = tested_task_of(spec, tested) if tested else trained
    if tested and (tested.own_model or _input_output_form(trained) != _input_output_form(task)):
        raise CannotTestError(DIFFERENT_FORM_REASON)
    if (not tested or task.is_test) and task.fixed_held_out is not None:
        return task.fixed_held_out
    if task.has_own_split:
        return task.batch(task.draw_from_split(*draw_of_text(task, rows), held_out=True))
    numbers = [_renumbering(*names) for names in zip(task.fields, trained.fields, strict=True)]
    if any((field[:-1] == PAD).any() for field in numbers):
        raise CannotTestError("it has tokens that training does not")

    def renumbered(tokens: Ints) -> Ints:
        return np.stack([field[tokens[:, :, i]] for i, field in enumerate(numbers)], axis=2)

    def unseen(tokens: Ints) -> NDArray[np.bool_]:
        return trained.is_unseen(renumbered(tokens))

    batch = _sample_held_out(task, rows, unseen, spec.data_as_recorded(tested))
    targets = _renumbering(task.classes, trained.classes)[batch.targets]
    if (targets[batch.scored] == UNSCORED).any():
        raise CannotTestError("it has answers that training does not")
    return Batch(renumbered(batch.tokens), targets, batch.at)


def _sample_held_out(
    task: Task[TaskSpec], rows: int, unseen: Callable[[Ints], NDArray[np.bool_]], recorded: object
) -> Batch:
    def sample(count: int) -> Batch:
        return _sample_examples(task, np.random.default_rng(_HELD_OUT), count, unseen, unique=True)

    quick = rows_within_time_budget(rows, task.shape.length, task.shape.answers)
    batch = sample(rows_at_length(rows, task.shape.length))[:quick]
    if not len(batch):
        raise CannotTestError("all its inputs also occur in training")
    if isinstance(recorded, RecordedSampleSize):
        least = recorded.rows
    else:  # of a task that concludes, the last answer is a score of its own
        least = rows_for_enough_answers(
            1 if task.last_answer_is_result else batch.scored.sum() / len(batch)
        )
    return sample(least) if len(batch) == quick < least else batch


def _input_output_form(task: Task[TaskSpec]) -> tuple[int, bool, bool, bool]:
    return len(task.fields), task.pooled, task.sequence, task.has_own_split


@lru_cache(maxsize=32)
def tested_task_of(spec: TaskSpec, tested: TaskSpec) -> Task[TaskSpec]:
    """The task of a test set, with its tokens numbered as for a model trained on `spec`."""
    return task_of(spec).task_for_test_set(tested) or task_of(tested)


def draw_of_text(task: Task[TaskSpec], rows: int) -> tuple[Random, int]:
    """The random numbers that choose a text's scored rows, and how many rows they choose.

    Those hold 32 answers for each row asked for, since losses on text differ only a little.
    """
    sample = task.draw_from_split(np.random.default_rng(0), 64, held_out=True)
    count = max(8, round(32 * rows * len(sample) / np.count_nonzero(sample != PAD)))
    return np.random.default_rng(_HELD_OUT), count


def _renumbering(names: tuple[str, ...], known: tuple[str, ...]) -> Ints:
    """Each name's number among the `known`, or −1. A last entry turns −1 into −1."""
    places = {name: number for number, name in enumerate(known)}
    return np.array([*(places.get(name, -1) for name in names), -1])


@lru_cache(maxsize=96)
def _training_block(spec: TaskSpec, seed: int, index: int) -> tuple[Batch, Ints]:
    """Training examples, and by how much label noise moves each answer."""
    task = task_of(spec)
    random = np.random.default_rng([_STREAM, seed, index])
    rows = spec.examples or task.rows_per_block
    if task.has_own_split:
        batch = task.examples_from_split(random, rows, held_out=False)
    else:
        unique = bool(spec.examples)
        batch = _sample_examples(task, random, rows, lambda x: ~task.is_held_out(x), unique=unique)
    if not len(batch):
        raise BadInputError("too few inputs have an answer to train on. Make the task larger.")
    if not spec.label_noise:
        return batch, np.broadcast_to(np.int64(0), batch.targets.shape)
    random = np.random.default_rng([_NOISE, seed, index])
    wrong = random.random(batch.targets.shape) < spec.label_noise
    return batch, wrong * random.integers(1, max(2, len(task.classes)), size=wrong.shape)


@lru_cache(maxsize=96)
def _epoch_order(seed: int, index: int, rows: int) -> Ints:
    return np.random.default_rng([_ORDER, seed, index]).permutation(rows)


def training_batch(
    spec: TaskSpec, seed: int, step: int, rows: int, augmentations: tuple[str, ...] = ()
) -> Batch:
    """The examples of the update that follows `step`, the same for every model."""
    task = task_of(spec)
    period = len(_training_block(spec, seed, 0)[0]) if spec.examples else task.rows_per_block
    batches, noises = [], []
    first, end = step * rows, (step + 1) * rows
    for index in range(first // period, (end - 1) // period + 1):
        block, noise = _training_block(spec, seed, 0 if spec.examples else index)
        chosen = np.arange(max(0, first - index * period), min(period, end - index * period))
        chosen = _epoch_order(seed, index, period)[chosen] if spec.examples else chosen % len(block)
        batches.append(block[chosen])
        noises += [noise[chosen]] if spec.label_noise else []
    batch = batches[0] if len(batches) == 1 else _concatenated(batches)
    if augmentations:
        batch = _augment(spec, batch, augmentations, np.random.default_rng([_AUGMENT, seed, step]))
    if spec.label_noise:
        noisy = (batch.targets + np.concatenate(noises)) % len(task.classes)
        batch = Batch(batch.tokens, np.where(batch.scored, noisy, UNSCORED), batch.at)
    # A small model is quicker with batches of one shape, and a published one without padding.
    return batch.trimmed() if spec.published_model else batch


def _augment(spec: TaskSpec, batch: Batch, augmentations: tuple[str, ...], random: Random) -> Batch:
    """A row stays as it was where the change would break it, or make it a held-out input."""
    task = task_of(spec)
    if isinstance(task, PictureTask):
        return task.augmented(batch, augmentations, random)
    tokens = batch.tokens.copy()
    for rows, length in rows_by_length(tokens):
        for how in augmentations:
            tokens[rows, :length] = task.rearrange(how, tokens[rows, :length], random)
    changed = task.batch(tokens)
    keep = task.is_held_out(tokens) | (changed.scored != batch.scored).any(axis=1)
    changed.tokens[keep], changed.targets[keep] = batch.tokens[keep], batch.targets[keep]
    return changed
