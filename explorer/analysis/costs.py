"""How a model's cost grows with length and width, from its formulas alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from explorer.analysis.frozen import locks_by_part
from explorer.analysis.preferences import comparisons_of, pairs_in_a_step
from explorer.spec import size
from explorer.spec.layers import Cost
from explorer.spec.model import Model, in_decoder
from explorer.spec.run import RunSpec
from explorer.spec.shape import Shape
from explorer.spec.training import Training
from explorer.tasks.registry import task_of

QUANTITIES = {
    "multiply_adds": "Multiply-adds",
    "parameters": "Parameters",
    "memory": "Memory",
    "kept": "Numbers kept",
}
SIZES = sorted({round(10 ** (step / 8)) for step in range(5, 33)})  # 4 to 10,000
LARGE_PARAMETERS = 12_500_000  # 50 MB


def is_large(model: Model, shape: Shape) -> bool:
    """Whether its weights are so many that each copy counts, and a pass over one token is slow."""
    return size.total(model, shape).parameters >= LARGE_PARAMETERS


def amount(cost: Cost, quantity: str, batch: int, trainable: int) -> int:
    """Multiply-adds are for one example, forwards; memory is in bytes, for a training step."""
    if quantity == "memory":
        return size.training_bytes(cost, batch, trainable)
    return int(getattr(cost, quantity))


def optimiser_bytes(training: Training, trainable: int) -> int:
    """AdamW keeps two averages of each weight that trains, and SGD one."""
    return size.BYTES * trainable * (2 if training.optimiser == "adamw" else 1)


def multiply_adds_per_step(model: Model, shape: Shape, batch: int) -> int:
    """Of one training step on examples.

    Going back through a part costs as much as going forwards, and so do its weights' gradients.
    Frozen weights need none, and the way back ends at the first part that trains.
    """
    locks, total, goes_back = locks_by_part(model, shape), 0, False
    for part in size.parts(model, shape):
        lock, forwards = locks.get(part.name), part.cost.multiply_adds
        goes_back = goes_back or not (lock and lock.is_whole)
        total += forwards
        if goes_back:
            total += 2 * forwards - (forwards * lock.frozen // lock.total if lock else 0)
    return batch * total


def cost_of_a_step(run: RunSpec) -> int:
    """In multiply-adds."""
    shape, rows = task_of(run.task).shape, run.training.batch
    further_passes = 0  # forwards, beside the one that the gradient goes back through
    if run.training.objective == "reward":  # to write, and for the leash to ask the start
        further_passes = 2 if run.training.leash else 1
    elif run.training.objective == "preferences":
        rows = 2 * min(pairs_in_a_step(rows), len(comparisons_of(run, held_out=False)))
        further_passes = 1
    further = further_passes * rows * size.total(run.model, shape).multiply_adds
    return further + multiply_adds_per_step(run.model, shape, rows)


def cost_of_its_start(run: RunSpec) -> int:
    """The multiply-adds that trained the runs it starts from. Those of a file are not known."""
    return sum(step * cost_of_a_step(ancestor) for ancestor, step in run.ancestors)


def own_size(shape: Shape) -> int:
    """A sequence's length, or a picture's width in pixels."""
    return shape.grid.width if shape.grid else shape.length


def shape_at(shape: Shape, length: int) -> Shape:
    """For inputs of another `own_size`. A picture keeps its proportions, in whole patches."""
    if not (grid := shape.grid):
        return size.shape_at_length(shape, length)
    columns = -(-length // grid.side)
    rows = max(1, round(columns * grid.rows / grid.columns))
    resized = replace(grid, height=rows * grid.side, width=columns * grid.side)
    return replace(shape, length=resized.length, grid=resized)


def parts_at(model: Model, shape: Shape, length: int, width: int) -> list[size.Part]:
    """The model's parts at any size, even one too large to train. Hidden units stay as many."""
    return size.parts(model.model_copy(update={"width": width}), shape_at(shape, length))


def trainable_at(model: Model, shape: Shape, length: int, width: int) -> list[int]:
    """How many of the parameters of each of `parts_at` train."""
    locks = locks_by_part(model.model_copy(update={"width": width}), shape_at(shape, length))
    counts = []
    for part in parts_at(model, shape, length, width):
        # By share, since a user's layer's weights are known only at the widths it was tried at.
        lock = locks.get(part.name)
        frozen = part.cost.parameters * lock.frozen // lock.total if lock else 0
        counts.append(part.cost.parameters - frozen)
    return counts


def kept_for_a_token(model: Model, shape: Shape, length: int, width: int) -> list[int]:
    """By how many numbers the next token makes each part's cache grow."""
    resized, now = model.model_copy(update={"width": width}), shape_at(shape, length)
    then = size.shape_at_length(now, length if model.decoder else length + 1, now.answers + 1)
    parts = zip(size.parts(resized, now), size.parts(resized, then), strict=True)
    return [after.cost.kept - before.cost.kept for before, after in parts]


def parts_with_unknown_cache(model: Model) -> list[str]:
    """Users' own layers: the app hands them all their inputs again, whatever they would need."""
    own = (name for name, layer in model.named_layers.items() if layer.version)
    return [name for name in own if in_decoder(name) or not model.decoder]


def is_kept_known(model: Model) -> bool:
    return not parts_with_unknown_cache(model)


def amount_at(
    model: Model, shape: Shape, length: int, width: int, quantity: str, batch: int
) -> int:
    total = sum((part.cost for part in parts_at(model, shape, length, width)), Cost())
    trainable = total.parameters
    if model.freezes_weights and quantity == "memory":
        trainable = sum(trainable_at(model, shape, length, width))
    return amount(total, quantity, batch, trainable)


def crossings(
    formulas: Sequence[Callable[[int], int]], a: int = 0, sizes: Sequence[int] = SIZES
) -> list[tuple[int, int]]:
    """Each size from which formula `a` and another have changed places, with its amount there."""
    points = []
    tables = [np.array([float(formula(n)) for n in sizes]) for formula in formulas]
    for b in range(len(formulas)):
        signs = np.sign(tables[a] - tables[b])
        for i, j in pairwise(np.flatnonzero(signs).tolist()):
            low, high = sizes[i], sizes[j]
            while signs[i] != signs[j] and high - low > 1:
                middle = (low + high) // 2
                before = np.sign(float(formulas[a](middle) - formulas[b](middle))) == signs[i]
                low, high = (middle, high) if before else (low, middle)
            if signs[i] != signs[j]:
                points.append((high, formulas[a](high)))
    return sorted(points)
