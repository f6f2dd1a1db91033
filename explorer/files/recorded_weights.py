"""A run's weights as the named tensors of a safetensors file.

steps              the step of each snapshot
snapshots/NAME     that weight at each of those steps, along a first axis
checkpoint/NAME    that weight at the run's furthest checkpoint
optimiser/NAME     its running averages there, along a first axis. A frozen weight has none.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.history import Floats
from explorer.analysis.starts import snapshot_layout
from explorer.spec.layers import WeightShapes
from explorer.spec.run import RunSpec
from explorer.spec.weights import count, split

Tensors = dict[str, NDArray[Any]]
_HEADER_BYTES = 200  # ample for a tensor's name and shape


class MisfitError(Exception):
    """A recorded tensor is not the model's. The message names it."""


def average_count(spec: RunSpec) -> int:
    """How many running averages the optimiser keeps of each weight."""
    return 2 if spec.training.optimiser == "adamw" else 1


def named_tensors(
    spec: RunSpec, snapshots: dict[int, Floats], checkpoint: tuple[Floats, Floats] | None
) -> Tensors:
    """`checkpoint` is its weights and the optimiser's averages."""
    layout, steps = snapshot_layout(spec), sorted(snapshots)
    groups = {}
    if steps:
        groups["snapshots"] = split(np.stack([snapshots[step] for step in steps]), layout.shapes)
    if checkpoint:
        groups["checkpoint"] = split(checkpoint[0], layout.shapes)
        groups["optimiser"] = split(checkpoint[1], layout.trainable)
    tensors: Tensors = {"steps": np.array(steps, np.int64)}
    for group, weights in groups.items():
        tensors |= {f"{group}/{name}": tensor.copy() for name, tensor in weights.items()}
    return tensors


def stored_bytes(spec: RunSpec, snapshots: int, *, has_checkpoint: bool) -> int:
    """At most, for the file with so many snapshots."""
    layout = snapshot_layout(spec)
    numbers = snapshots * count(layout.shapes)
    if has_checkpoint:
        numbers += count(layout.shapes) + average_count(spec) * count(layout.trainable)
    return 4 * numbers + 8 * snapshots + _HEADER_BYTES * (1 + 3 * len(layout.shapes))


def snapshots_in(tensors: Tensors, spec: RunSpec) -> dict[int, Floats]:
    """Raises `MisfitError`, or what the readers do if the file is damaged."""
    steps = tensors["steps"]
    if steps.ndim != 1 or steps.dtype != np.int64:
        raise ValueError("steps")
    if not len(steps):
        return {}
    vectors = _joined(tensors, "snapshots", snapshot_layout(spec).shapes, (len(steps),))
    return {int(step): vector.copy() for step, vector in zip(steps, vectors, strict=True)}


def checkpoint_in(tensors: Tensors, spec: RunSpec) -> tuple[Floats, Floats]:
    """Its weights and the optimiser's averages. Raises `MisfitError`."""
    layout = snapshot_layout(spec)
    weights = _joined(tensors, "checkpoint", layout.shapes, ())
    averages = _joined(tensors, "optimiser", layout.trainable, (average_count(spec),))
    return weights, averages


def _joined(tensors: Tensors, group: str, shapes: WeightShapes, rows: tuple[int, ...]) -> Floats:
    """One group's tensors as a vector for each row, in the order of `shapes`."""
    prefix = f"{group}/"
    stored = {
        name.removeprefix(prefix): x for name, x in tensors.items() if name.startswith(prefix)
    }
    pieces = [np.empty((*rows, 0), np.float32)]
    for name, sizes in _as_stored(shapes, stored).items():
        if name not in stored:
            raise MisfitError(f'"{name}", of shape {sizes}, is missing')
        tensor = stored.pop(name)
        if tensor.dtype != np.float32:
            raise MisfitError(f'"{name}" is of type {tensor.dtype}, and not float32')
        if tensor.shape[len(rows) :] != sizes:
            recorded = tensor.shape[len(rows) :]
            raise MisfitError(f'"{name}" has the shape {recorded}, and the model needs {sizes}')
        if tensor.shape[: len(rows)] != rows:
            raise MisfitError(f'"{prefix}{name}" has {len(tensor)} rows, and needs {rows[0]}')
        pieces.append(tensor.reshape(*rows, math.prod(sizes)))
    if stored:
        name = min(stored)
        sizes = stored[name].shape[len(rows) :]
        raise MisfitError(f'the model has no "{name[:80]}", of shape {sizes}')
    return np.concatenate(pieces, axis=-1)


def _as_stored(shapes: WeightShapes, stored: Tensors) -> WeightShapes:
    """A layer whose plug-in was missing when it was saved has its weights as one vector."""
    merged: WeightShapes = {}
    for name, sizes in shapes.items():
        layer = name.partition(".layer.")[0] + ".layer"
        if layer in stored:
            merged[layer] = (merged.get(layer, (0,))[0] + math.prod(sizes),)
        else:
            merged[name] = sizes
    return merged
