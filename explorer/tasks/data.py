"""Training batches and held-out sets, which never share an input.

An input's side is decided by a hash of its tokens, so the split holds however small the task is
and however long training runs.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from explorer.spec.problems import BadInputError
from explorer.spec.task import TaskSpec
from explorer.tasks.catalogue import AnyTask, task_of
from explorer.tasks.task import PAD, UNSCORED, Batch, Ints, Random, by_length

HELD_OUT_SHARE = 0.2
HELD_OUT_ROWS = 256
_ATTEMPTS = 200
# Each use of randomness has its own stream, so that none can disturb another.
_SPLIT, _HELD_OUT, _STREAM, _NOISE, _ORDER, _AUGMENT = range(6)


def fingerprints(tokens: Ints) -> NDArray[np.uint64]:
    """A hash of each row, the same on every machine and with any amount of padding."""
    flat = (tokens.reshape(len(tokens), -1) - PAD).astype(np.uint64)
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
    """Hashes up to this are held out. It comes from a sample, so both sides have an input."""
    task = task_of(spec)
    sample = task.batch(_draw(task, np.random.default_rng(_SPLIT), _block_rows(task)))
    hashes = np.unique(fingerprints(sample.tokens[sample.scored.any(axis=1)]))
    if len(hashes) < 2:
        raise BadInputError("too few inputs have an answer to hold some out. Make the task larger.")
    return np.uint64(hashes[max(0, round(HELD_OUT_SHARE * len(hashes)) - 1)])


def is_held_out(spec: TaskSpec, tokens: Ints) -> NDArray[np.bool_]:
    """Whether each input is kept from training on this task."""
    return fingerprints(tokens) <= _threshold(spec)


def _join(batches: list[Batch]) -> Batch:
    parts = zip(*((b.tokens, b.targets, b.at) for b in batches), strict=True)
    return Batch(*(np.concatenate(arrays) for arrays in parts))


def _unique(batch: Batch) -> Batch:
    return batch[np.sort(np.unique(fingerprints(batch.tokens), return_index=True)[1])]


def _sample(
    trained: TaskSpec, task: AnyTask, random: Random, rows: int, *, held_out: bool, unique: bool
) -> Batch:
    """`rows` examples from one side of the split; fewer if `unique` and there are no more."""
    kept: list[Batch] = []
    found = stalled = 0
    for _ in range(_ATTEMPTS + rows):
        tokens = _draw(task, random, min(_block_rows(task), 6 * rows))
        wanted = is_held_out(trained, tokens) == held_out
        if held_out:
            wanted |= (tokens[:, :, 0] != PAD).sum(axis=1) > task_of(trained).shape.length
        batch = task.batch(tokens[wanted])
        kept.append(batch[batch.scored.any(axis=1)])
        kept = [_unique(_join(kept))] if unique and sum(map(len, kept)) else kept
        before, found = found, sum(map(len, kept))
        stalled = stalled + 1 if found == before else 0
        if found >= rows or (unique and stalled >= 3):
            break
    return _join(kept)[:rows]


@lru_cache(maxsize=64)
def held_out(spec: TaskSpec, tested: TaskSpec | None = None, rows: int = HELD_OUT_ROWS) -> Batch:
    """Different examples that training on `spec` never sees: its own, or those of `tested`.

    They are the same for every seed. Long inputs come in fewer rows.
    """
    trained, task = task_of(spec), task_of(tested or spec)
    if any(ours[: len(theirs)] != theirs for ours, theirs in _vocabularies(trained, task)):
        raise BadInputError("it has tokens that training does not")
    rows = max(min(rows, 32), min(rows, 32 * rows // task.shape.length))
    random = np.random.default_rng(_HELD_OUT)
    batch = _sample(spec, task, random, rows, held_out=True, unique=True)
    if not len(batch):
        raise BadInputError("all its inputs also occur in training")
    known = {name: number for number, name in enumerate(trained.classes)}
    renumbered = np.array([known.get(name, UNSCORED) for name in task.classes] + [UNSCORED])
    if (renumbered[batch.targets[batch.scored]] == UNSCORED).any():
        raise BadInputError("it has answers that training does not")
    return Batch(batch.tokens, renumbered[batch.targets], batch.at)


def _vocabularies(
    trained: AnyTask, tested: AnyTask
) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    if len(trained.fields) != len(tested.fields) or trained.pooled != tested.pooled:
        raise BadInputError("its inputs or answers have another form than in training")
    return list(zip(trained.fields, tested.fields, strict=True))


@lru_cache(maxsize=96)
def _block(spec: TaskSpec, seed: int, index: int) -> tuple[Batch, Ints]:
    """Training examples, and by how much label noise moves each answer."""
    task = task_of(spec)
    random = np.random.default_rng([_STREAM, seed, index])
    rows = spec.examples or _block_rows(task)
    batch = _sample(spec, task, random, rows, held_out=False, unique=bool(spec.examples))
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
        noises.append(noise[chosen])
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
