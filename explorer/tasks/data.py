"""Training batches and held-out sets, which never share an input.

An input's side is decided by a hash of its tokens, so the split holds however small the task is
and however long training runs.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from explorer.spec.problems import BadInputError
from explorer.spec.task import TaskSpec
from explorer.tasks.catalogue import AnyTask, task_of
from explorer.tasks.task import PAD, UNSCORED, Batch, Ints, Random, by_length

HELD_OUT_SHARE = 0.2
HELD_OUT_ROWS = 256
_SEVERAL_ANSWERS = 4  # with this many in each example, half of those rows measure as well
_ATTEMPTS = 200
# Each use of randomness has its own stream, so that none can disturb another.
_SPLIT, _HELD_OUT, _STREAM, _NOISE, _ORDER, _AUGMENT = range(6)


def fingerprints(tokens: Ints) -> NDArray[np.uint64]:
    """A hash of each row, the same on every machine and with any amount of padding."""
    flat = (tokens.reshape(len(tokens), tokens.shape[1] * tokens.shape[2]) - PAD).astype(np.uint64)
    weights = _scramble(np.arange(1, flat.shape[1] + 1, dtype=np.uint64))
    return _scramble((flat * weights).sum(axis=1, dtype=np.uint64))


def _scramble(x: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 mixing function."""
    x = x * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


def _draw(task: AnyTask, random: Random, rows: int) -> Ints:
    """Inputs of all the trained sizes, from either side of the split."""
    sizes = random.integers(task.sizes[0], task.sizes[-1] + 1, size=rows)
    tokens = np.full((rows, task.shape.length, len(task.fields)), PAD, dtype=np.int64)
    for size in np.unique(sizes):
        drawn = task.draw(random, int((sizes == size).sum()), int(size))
        tokens[sizes == size, : drawn.shape[1]] = drawn
    return tokens


def _block_rows(task: AnyTask) -> int:
    """Examples are made many at a time, which costs far less than a batch at a time."""
    return max(64, min(1024, 32_768 // task.shape.length))


@lru_cache(maxsize=64)
def _threshold(spec: TaskSpec) -> np.uint64:
    """Hashes up to this are held out. It comes from real inputs, so both sides have one."""
    task = task_of(spec)
    if (hashes := _listed(spec)) is None:
        sample = task.batch(_draw(task, np.random.default_rng(_SPLIT), _block_rows(task)))
        hashes = fingerprints(sample.tokens[sample.scored.any(axis=1)])
    hashes = np.unique(hashes)
    if len(hashes) < 2:
        raise BadInputError("too few inputs have an answer to hold some out. Make the task larger.")
    return np.uint64(hashes[max(0, round(HELD_OUT_SHARE * len(hashes)) - 1)])


@lru_cache(maxsize=8)
def _listed(spec: TaskSpec) -> NDArray[np.uint64] | None:
    """The hashes of all inputs, where the task is a list of them."""
    inputs = task_of(spec).every_input()
    return None if inputs is None else fingerprints(inputs)


def is_held_out(spec: TaskSpec, tokens: Ints) -> NDArray[np.bool_]:
    """Whether each input is kept from training on this task."""
    return fingerprints(tokens) <= _threshold(spec)


def _join(batches: list[Batch]) -> Batch:
    parts = zip(*((b.tokens, b.targets, b.at) for b in batches), strict=True)
    return Batch(*(np.concatenate(arrays) for arrays in parts))


def _unique(batch: Batch) -> Batch:
    return batch[np.sort(np.unique(fingerprints(batch.tokens), return_index=True)[1])]


def _sample(
    task: AnyTask,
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
    for _ in range(_ATTEMPTS + rows):
        tokens = _draw(task, random, min(_block_rows(task), 6 * rows))
        batch = task.batch(tokens[wanted(tokens)])
        kept.append(batch[batch.scored.any(axis=1)])
        kept = [_unique(_join(kept))] if unique else kept
        before, found = found, sum(len(part) for part in kept)
        stalled = stalled + 1 if found == before else 0
        if found >= rows or (unique and found and stalled >= 3) or stalled >= _ATTEMPTS:
            break
    return _join(kept)[:rows]


@lru_cache(maxsize=64)
def held_out(spec: TaskSpec, tested: TaskSpec | None = None, rows: int = HELD_OUT_ROWS) -> Batch:
    """Different examples that training on `spec` never sees: its own, or those of `tested`.

    They are the same for every seed, and numbered as in training. Long inputs come in fewer rows.
    """
    trained, task = task_of(spec), task_of(tested or spec)
    if len(trained.fields) != len(task.fields) or trained.pooled != task.pooled:
        raise BadInputError("its inputs or answers have another form than in training")
    numbers = [_numbers(*names) for names in zip(task.fields, trained.fields, strict=True)]
    if any((field[:-1] == PAD).any() for field in numbers):
        raise BadInputError("it has tokens that training does not")

    def renumbered(tokens: Ints) -> Ints:
        return np.stack([field[tokens[:, :, i]] for i, field in enumerate(numbers)], axis=2)

    def unseen(tokens: Ints) -> NDArray[np.bool_]:
        return _is_unseen(spec, renumbered(tokens))

    rows = max(min(rows, 32), min(rows, 32 * rows // task.shape.length))
    batch = _sample(task, np.random.default_rng(_HELD_OUT), rows, unseen, unique=True)
    if not len(batch):
        raise BadInputError("all its inputs also occur in training")
    batch = batch[: HELD_OUT_ROWS // 2] if task.shape.answers >= _SEVERAL_ANSWERS else batch
    targets = _numbers(task.classes, trained.classes)[batch.targets]
    if (targets[batch.scored] == UNSCORED).any():
        raise BadInputError("it has answers that training does not")
    return Batch(renumbered(batch.tokens), targets, batch.at)


def _numbers(names: tuple[str, ...], known: tuple[str, ...]) -> Ints:
    """Each name's number among the `known`, or −1. A last entry turns −1 into −1."""
    places = {name: number for number, name in enumerate(known)}
    return np.array([*(places.get(name, -1) for name in names), -1])


def _is_unseen(spec: TaskSpec, tokens: Ints) -> NDArray[np.bool_]:
    """Whether each input, which may be another task's, is sure not to occur in training."""
    if (hashes := _listed(spec)) is not None:
        return is_held_out(spec, tokens) | ~np.isin(fingerprints(tokens), hashes)
    longer: NDArray[np.bool_] = (tokens[:, :, 0] != PAD).sum(axis=1) > task_of(spec).shape.length
    return is_held_out(spec, tokens) | longer


@lru_cache(maxsize=96)
def _block(spec: TaskSpec, seed: int, index: int) -> tuple[Batch, Ints]:
    """Training examples, and by how much label noise moves each answer."""
    task = task_of(spec)
    random = np.random.default_rng([_STREAM, seed, index])
    rows = spec.examples or _block_rows(task)
    batch = _sample(task, random, rows, lambda x: ~is_held_out(spec, x), unique=bool(spec.examples))
    if not len(batch):
        raise BadInputError("too few inputs have an answer to train on. Make the task larger.")
    if not spec.label_noise:
        return batch, np.broadcast_to(np.int64(0), batch.targets.shape)
    random = np.random.default_rng([_NOISE, seed, index])
    wrong = random.random(batch.targets.shape) < spec.label_noise
    return batch, wrong * random.integers(1, max(2, len(task.classes)), size=wrong.shape)


@lru_cache(maxsize=96)
def _epoch(seed: int, index: int, rows: int) -> Ints:
    return np.random.default_rng([_ORDER, seed, index]).permutation(rows)


def training_batch(
    spec: TaskSpec, seed: int, step: int, rows: int, augmentations: tuple[str, ...] = ()
) -> Batch:
    """The examples of the update that follows `step`, the same for every model."""
    task = task_of(spec)
    period = len(_block(spec, seed, 0)[0]) if spec.examples else _block_rows(task)
    batches, noises = [], []
    first, end = step * rows, (step + 1) * rows
    for index in range(first // period, (end - 1) // period + 1):
        block, noise = _block(spec, seed, 0 if spec.examples else index)
        chosen = np.arange(max(0, first - index * period), min(period, end - index * period))
        chosen = _epoch(seed, index, period)[chosen] if spec.examples else chosen % len(block)
        batches.append(block[chosen])
        noises += [noise[chosen]] if spec.label_noise else []
    batch = batches[0] if len(batches) == 1 else _join(batches)
    if augmentations:
        batch = _augment(spec, batch, augmentations, np.random.default_rng([_AUGMENT, seed, step]))
    if not spec.label_noise:
        return batch
    noisy = (batch.targets + np.concatenate(noises)) % len(task.classes)
    return Batch(batch.tokens, np.where(batch.scored, noisy, UNSCORED), batch.at)


def _augment(spec: TaskSpec, batch: Batch, augmentations: tuple[str, ...], random: Random) -> Batch:
    """A row stays as it was where the change would break it, or make it a held-out input."""
    task = task_of(spec)
    tokens = batch.tokens.copy()
    for rows, length in by_length(tokens):
        for how in augmentations:
            tokens[rows, :length] = task.rearrange(how, tokens[rows, :length], random)
    changed = task.batch(tokens)
    keep = is_held_out(spec, tokens) | (changed.scored != batch.scored).any(axis=1)
    changed.tokens[keep], changed.targets[keep] = batch.tokens[keep], batch.targets[keep]
    return changed
