"""The weights that a run starts with, and whether they fit its model."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from explorer.analysis.history import Ending, Floats
from explorer.analysis.new_rows import matched_rows, with_matched_rows
from explorer.spec.adapters import is_adapter
from explorer.spec.constructions import constructed_weights
from explorer.spec.fields import did_you_mean
from explorer.spec.layers import WeightShapes
from explorer.spec.lineage import NETWORK_SETTINGS
from explorer.spec.model import TIED_NAMES, Model, NamedWeights
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import Problem
from explorer.spec.run import RunSpec
from explorer.spec.start import begins_with
from explorer.spec.weights import SnapshotLayout, listed_name, weight_shapes
from explorer.spec.written import Entry, entries, written_tensors
from explorer.tasks.registry import task_of

# What the rows of these tensors stand for.
_ROWS_COUNT = {
    "embedding.table": "different tokens",
    "embedding.position.table": "positions",
    "readout.classify.weight": "possible answers",
}
_CHANGE_THE_TASK = "Give the task the same sizes, or let the model start from random weights."


def shapes_of(spec: RunSpec) -> WeightShapes:
    """Every weight of a run's network."""
    return weight_shapes(spec.model, task_of(spec.task).shape)


def snapshot_layout(spec: RunSpec) -> SnapshotLayout:
    """A snapshot holds every weight, except frozen ones that a published model's files have."""
    model, every = spec.model, shapes_of(spec)
    trainable = {name: sizes for name, sizes in every.items() if not model.is_frozen(name)}
    frozen = {name: sizes for name, sizes in every.items() if name not in trainable}
    if model.reads_own_files:
        written = (listed_name(model, name) for name in written_tensors(model.weights))
        replaced = {*_from_file(spec), *written}
        if spec.parent:
            replaced |= snapshot_layout(spec.parent).shapes.keys()
        frozen = {name: sizes for name, sizes in frozen.items() if name in replaced}
    return SnapshotLayout(trainable, frozen)


def start_weights(spec: RunSpec, inherited: Floats | None) -> NamedWeights:
    """Those that replace a new network's. `inherited` is the snapshot of the run's parent."""
    if spec.parent:
        assert inherited is not None, "a run cannot begin before the one that it starts from"
        given = snapshot_layout(spec.parent).named(inherited)
        return with_matched_rows(spec, given, shapes_of(spec))
    if (start := spec.model.start) and start.constructed and not start.random:
        return constructed_weights(start.constructed, spec.task, task_of(spec.task).shape)
    return with_matched_rows(spec, _from_file(spec), shapes_of(spec))


def write_by_hand(model: Model, tensors: NamedWeights) -> None:
    """Put the model's written weights into these tensors."""
    for name, at, numbers in entries(model.weights):
        tensors[listed_name(model, name)][at] = numbers


def ending_without_start(parent: RunSpec, parents: Ending) -> Ending:
    """How a run ends whose parent has ended before its last step."""
    reason = f"It starts from {parent.model.name}, which {parents.status} at step {parents.step:,}."
    return Ending("failed", 0, f"{reason} {parents.reason}", parents.no_device)


def _from_file(spec: RunSpec) -> NamedWeights:
    start = spec.model.found_start
    tensors = start.weights.get(start.seed_for(spec.seed), {}) if start else {}
    return {listed_name(spec.model, name): tensor for name, tensor in tensors.items()}


def weight_problems(spec: RunSpec) -> list[Problem]:
    """What is wrong with a model's `start`, `frozen` and `weights`. Each names the tensor."""
    model = spec.model
    if not (model.start or model.frozen or model.weights):
        return []
    if isinstance(model, PretrainedModel) and model.absence:
        return []  # until it is there, nothing is known of its weights
    shapes = shapes_of(spec)
    misfit = next(_start_misfits(spec, shapes), None)
    return [
        *([Problem(("start",), misfit)] if misfit else []),
        *_frozen_problems(model, shapes),
        *_written_problems(model, shapes),
    ]


def _start_misfits(spec: RunSpec, shapes: WeightShapes) -> Iterator[str]:
    model = spec.model
    if not model.start or model.start.constructed:  # which is made to fit
        return
    start = f"its start, {model.start_name},"
    if fault := _picture_misfit(spec):
        yield f"{start} {fault}, or let the model start from random weights."
    if spec.parent:
        given = shapes_of(spec.parent)
    else:
        given = {name: tensor.shape for name, tensor in _from_file(spec).items()}
    if model.reads_own_files:
        given = shapes | given
    given = given | {name: shapes[name] for name in matched_rows(spec, given, shapes)}
    ranks = [sizes[0] for name, sizes in given.items() if name.endswith(".lora_a") and sizes]
    if ranks and model.lora not in ranks:  # only a model with layers of its own can differ so
        yield f"{start} has adapters of rank {ranks[0]}. Set lora = {ranks[0]}."
    remedy = _remedy_for_misfit(spec)
    for name, sizes in shapes.items():
        if name in given and given[name] != sizes:
            fault = f'"{name}" has the shape {given[name]} in {start} and {sizes} here.'
            yield f"{fault} {_task_misfit(name, given[name], sizes) or remedy}"
    for name, sizes in given.items():
        if name not in shapes:
            yield f'{start} has "{name[:80]}" of shape {sizes}, and this model has not. {remedy}'
    for name, sizes in shapes.items():
        if name not in given and not is_adapter(name):
            yield f'{start} lacks "{name}", which has the shape {sizes} here. {remedy}'
    if model.tied and model.found_start:
        for tensors in model.found_start.weights.values():
            if _tables_differ(tensors):
                yield f'in {start} "{TIED_NAMES[0]}" and "{TIED_NAMES[1]}" differ. Turn tied off.'


def _picture_misfit(spec: RunSpec) -> str:
    """How its start's inputs differ, if either are pictures, and a remedy. Empty if they fit."""
    if not (names := spec.start_names):
        return ""
    old, shape = names.grid, task_of(spec.task).shape
    if not (old and (new := shape.grid)):
        had, has = ("pictures" if each else "sequences" for each in (old, shape.grid))
        return "" if had == has else f"reads {had}, and this task has {has}. Choose one of {had}"
    if old.channels != new.channels:
        had, has = ("grey" if each.channels == 1 else "colour" for each in (old, new))
        return f"reads {had} pictures, and this task has {has} ones. Choose {had} ones"
    if old.side != new.side:
        return (
            f"has patches of {old.side}, and here they are {new.side}. Use patch = {old.side} on "
            "pictures whose sides that divides"
        )
    larger = replace(shape, grid=replace(new, height=2 * new.height, width=2 * new.width))
    knows_places = weight_shapes(spec.model, larger) != weight_shapes(spec.model, shape)
    if knows_places and old.length == new.length and old != new:  # which no tensor's shape shows
        return (
            f"has weights for the places in {old.width} × {old.height} pixels, and this task has "
            f"{new.width} × {new.height}. Give the task the same size"
        )
    return ""


def _task_misfit(name: str, given: tuple[int, ...], needed: tuple[int, ...]) -> str:
    """The cause and a remedy, if the task decides the one size in which the shapes differ."""
    counted = _ROWS_COUNT.get(name)
    if not (counted and given and given[1:] == needed[1:]):
        return ""
    return (
        f"The start was trained with {given[0]:,} {counted}, and this task has {needed[0]:,}. "
        + _CHANGE_THE_TASK
    )


def _remedy_for_misfit(spec: RunSpec) -> str:
    model, found = spec.model, spec.model.found_start
    source = spec.parent.model if spec.parent else found and found.model
    if not (source or model.layers):
        return "That file holds only weights, so give the model its layers."
    if source and all(getattr(source, name) == getattr(model, name) for name in NETWORK_SETTINGS):
        return f"The layers are the same, so the task is what differs. {_CHANGE_THE_TASK}"
    return "Give it the layers and the width of its start."


def _tables_differ(tensors: NamedWeights) -> bool:
    """Whether it gives the one table of a tied model twice, with different numbers."""
    tables = [tensors[name] for name in TIED_NAMES if name in tensors]
    return len(tables) == 2 and not np.array_equal(tables[0], tables[1])


def _frozen_problems(model: Model, shapes: WeightShapes) -> Iterator[Problem]:
    names = [*shapes, *TIED_NAMES]
    parts = [*model.streams, "readout"]  # a layer without weights can be locked too
    for beginning in model.frozen:
        if beginning not in parts and not any(begins_with(name, beginning) for name in names):
            hint = did_you_mean(beginning, dict.fromkeys([*parts, *names]))
            yield Problem(("frozen",), f'no weight\'s name begins with "{beginning}". {hint}')


def _written_problems(model: Model, shapes: WeightShapes) -> Iterator[Problem]:
    for entry in entries(model.weights):
        if misfit := _written_misfit(model, entry, shapes):
            yield Problem(("weights",), misfit)
    if model.tied and _tables_differ(model.weights):
        message = f'"{TIED_NAMES[0]}" and "{TIED_NAMES[1]}" are one tied table. Give only one.'
        yield Problem(("weights",), message)


def _written_misfit(model: Model, entry: Entry, shapes: WeightShapes) -> str:
    sizes, given = shapes.get(listed_name(model, entry.name)), np.shape(entry.numbers)
    if sizes is None:
        fitting = [each for each in shapes if shapes[each] == given]
        hint = did_you_mean(entry.name, fitting or shapes)
        return f'there is no weight "{entry.name[:80]}". {hint}'
    if len(entry.at) > len(sizes) or any(i >= n for i, n in zip(entry.at, sizes, strict=False)):
        return (
            f'"{entry.key[:120]}" lies outside its tensor, which has the shape {sizes} and is '
            "counted from 0. Remove it, or give the model its earlier sizes."
        )
    needed = sizes[len(entry.at) :]
    if given not in (needed, ()):
        return f'"{entry.key}" is written with the shape {given}, and the model needs {needed}.'
    return ""
