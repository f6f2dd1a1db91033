"""Choosing a model's start, locking its parts, and writing its weights by hand."""

import math
from collections.abc import Mapping

import numpy as np

from explorer.spec import edits, limits
from explorer.spec.experiment import Experiment
from explorer.spec.lineage import NETWORK_SETTINGS, OWN_SETTINGS, ancestors, as_built
from explorer.spec.model import TIED_NAMES, Model
from explorer.spec.problems import BadInputError
from explorer.spec.shape import Shape
from explorer.spec.start import Start, begins_with
from explorer.spec.training import Training
from explorer.spec.weights import is_wholly_frozen, weight_shapes
from explorer.spec.written import Entry, Index, without_tensor, written_tensors


def starts_in_experiment(experiment: Experiment, index: int) -> list[Start]:
    """The other models that this one could start from: in its own race, and in each named one."""
    own = experiment.models[index]
    variants = [variant.name for variant in experiment.variants]
    races = ["", experiment.race_name, *variants] if variants else [""]
    starts = []
    for model in experiment.models:
        try:
            line = [model, *ancestors(experiment, model)]
        except BadInputError:
            continue
        if own.name not in (each.name for each in line):
            starts += [Start(model=model.name, race=race) for race in races]
    return starts


def with_start(experiment: Experiment, index: int, start: Start | None) -> Experiment:
    """A start that brings layers replaces the model's. Otherwise it keeps those that it has."""
    model = experiment.models[index]
    if start == model.start:
        return experiment
    own: dict[str, object] = {name: x for name, x in model if name not in NETWORK_SETTINGS}
    own |= {"start": start, "found_start": None}
    built = as_built(experiment, model)
    if start and start.brings_layers:
        # A published model is usually there to be compared with, and is slow to train.
        changed = own | {"layers": (), "frozen": ("",) if start.pretrained else (), "weights": {}}
    elif built.reads_own_files:  # which is far too large to train from a seed
        layers = [{"kind": "attention", "causal": True}, {"kind": "mlp"}]
        changed = own | {"layers": layers, "position": "learned", "frozen": (), "weights": {}}
    else:
        changed = own | {name: getattr(built, name) for name in NETWORK_SETTINGS}
    return edits.put(experiment, ("models", index), changed)


def add_copy_at_step(
    experiment: Experiment, index: int, variant: str, step: int, seed: int
) -> Experiment:
    """Add a model to one race that has the weights of one run at one step, and does not train."""
    parent = experiment.models[index]
    own = {name: getattr(parent, name) for name in OWN_SETTINGS} | {
        "name": f"{parent.name[:50]} by hand",
        "start": Start(model=parent.name, step=step),
        "only_in": variant or experiment.race_name,
        "found_start": None,
        "weights": {},
        "changes": (),
        "training": parent.training | {"steps": 0, "seed": seed, "seeds": 1},
    }
    return edits.add_model(experiment, Model(**own, layers=()))


def let_train(experiment: Experiment, index: int) -> Experiment:
    """Give a model the race's steps. If all of it is frozen, it is also unlocked."""
    if is_wholly_frozen(as_built(experiment, experiment.models[index])):
        experiment = edits.put(experiment, ("models", index, "frozen"), [])
    steps = None if experiment.training.steps else Training().steps
    return edits.put(experiment, ("models", index, "training", "steps"), steps)


def write_cells(
    experiment: Experiment, index: int, name: str, cells: Mapping[Index, float]
) -> Experiment:
    """Set single weights of one tensor."""
    model = experiment.models[index]
    if name in given_tensors(experiment, model):
        raise BadInputError("These weights are given. The puzzle is to set the others.")
    written = {Entry(name, at, number).key: number for at, number in cells.items()}
    return _with_model(experiment, index, model.but(weights=model.weights | written))


def forget_written(experiment: Experiment, index: int, name: str) -> Experiment:
    """Give one tensor back to the model's start."""
    model = experiment.models[index]
    return _with_model(experiment, index, model.but(weights=without_tensor(model.weights, name)))


def is_puzzle(experiment: Experiment, model: Model) -> bool:
    """In a challenge that hides the models, written weights are all that the student can change."""
    lesson = experiment.lesson
    return bool(lesson and lesson.challenge and "models" in lesson.hide and model.weights)


def given_tensors(experiment: Experiment, model: Model) -> list[str]:
    """Those that a puzzle has both written and frozen."""
    if not is_puzzle(experiment, model):
        return []
    names = [name for name in written_tensors(model.weights) if model.is_frozen(name)]
    is_table_given = model.tied and not set(TIED_NAMES).isdisjoint(names)
    return list(dict.fromkeys([*names, *TIED_NAMES])) if is_table_given else names


def readable_width(model: Model, shape: Shape) -> int:
    """The width at which each token and position has a unit of its own; 0 if that is too wide."""
    units = sum(shape.vocabulary) + (shape.length if model.adds_positions else 0)
    if units > limits.READABLE_UNITS or model.decoder or model.tied or model.start:
        return 0
    return max(units, model.width) + -max(units, model.width) % _head_multiple(model)


def _head_multiple(model: Model) -> int:
    """What the width must be a multiple of. Rotary positions turn the units in pairs."""
    heads = math.lcm(*(layer.head_count for layer in model.headed_layers.values()))
    return 2 * heads if model.position == "rotary" else heads


def add_readable_copy(experiment: Experiment, index: int, variant: str, shape: Shape) -> Experiment:
    """Add the same network with a frozen one-hot embedding, so that its units have meanings."""
    model = experiment.models[index]
    width, tokens = readable_width(model, shape), sum(shape.vocabulary)
    units = np.eye(width, dtype=int)
    weights = {"embedding.table": units[:tokens].tolist()}
    if model.adds_positions:
        weights["embedding.position.table"] = units[tokens : tokens + shape.length].tolist()
    readable = model.but(
        name=f"{model.name[:50]} readable",
        only_in=variant or experiment.race_name,
        width=width,
        position="learned" if model.adds_positions else model.position,
        weights=weights,
        frozen=("embedding",),
    )
    return edits.add_model(experiment, readable)


def _with_model(experiment: Experiment, index: int, model: Model) -> Experiment:
    """Quicker than `edits.put`, which reads the whole experiment again, since a drag calls it."""
    models = list(experiment.models)
    models[index] = model
    return experiment.but(models=models)


def with_lock(
    experiment: Experiment, index: int, part: str, shape: Shape, *, locked: bool
) -> Experiment:
    """Freeze all the weights of a part, such as "layers.0", or let all of them train."""
    model = as_built(experiment, experiment.models[index])
    if locked:
        frozen = [each for each in model.frozen if not begins_with(each, part)] + [part]
    else:
        frozen = _frozen_without(model, shape, part)
    return edits.put(experiment, ("models", index, "frozen"), frozen)


def _frozen_without(model: Model, shape: Shape, part: str) -> list[str]:
    """A beginning that reaches into the part gives way to whatever else it has covered."""
    names = [*weight_shapes(model, shape)]
    if model.tied:
        names.append(TIED_NAMES[1])
    freed = {name for name in names if begins_with(name, f"{part}.")}
    if model.tied and not freed.isdisjoint(TIED_NAMES):
        freed.update(TIED_NAMES)
    frozen = []
    for beginning in model.frozen:
        covered = {name for name in names if begins_with(name, beginning)}
        if covered.isdisjoint(freed) and not begins_with(f"{part}.", beginning):
            frozen.append(beginning)
            continue
        for other in (*model.streams, "readout"):
            own = [name for name in names if begins_with(name, f"{other}.")]
            left = [name for name in own if name in covered - freed]
            frozen += [other] if own and left == own else left
    return list(dict.fromkeys(frozen))
