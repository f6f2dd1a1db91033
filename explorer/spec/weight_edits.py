"""Choosing a model's start, and locking its parts."""

from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.lineage import NETWORK_SETTINGS, ancestors, as_built
from explorer.spec.model import TIED_NAMES, Model, Shape
from explorer.spec.problems import BadInputError
from explorer.spec.start import Start, begins_with
from explorer.spec.weights import weight_shapes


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


def add_successor(experiment: Experiment, index: int) -> Experiment:
    """Add a model that starts where this one ends."""
    parent = experiment.models[index]
    model = Model(name=f"{parent.name[:50]} tuned", layers=(), start=Start(model=parent.name))
    return edits.add_model(experiment, model)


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
