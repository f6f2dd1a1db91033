"""Adding and removing a variant, and giving it a task of another kind."""

import re
from collections.abc import Callable

from explorer.analysis.other_races import (
    in_races,
    other_shape,
    race_names,
    with_stand_ins,
    without_stand_ins,
)
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.shape import Shape
from explorer.spec.task import TASKS

_ADDED_NAMES = ("Larger", "Variant")


def kind_of(experiment: Experiment, index: int) -> str:
    """That of the variant's task."""
    return str(experiment.variants[index].task.get("kind", experiment.task.kind))


def with_variant(experiment: Experiment, larger: dict[str, int]) -> Experiment:
    """Add a race with these settings of the task, for the models that the main race trains."""
    name = edits.free_name(_ADDED_NAMES[not larger], race_names(experiment))
    added = edits.append(experiment, ("variants",), {"name": name, "task": larger})
    models = [
        in_races(added, model, {*model.races, name})
        if experiment.race_name in model.races and not (model.start or model.weights)
        else model
        for model in added.models
    ]
    return added.but(models=models)


def without_variant(experiment: Experiment, index: int) -> Experiment:
    """Its stand-ins go with it."""
    restored = without_stand_ins(experiment, experiment.variants[index].name)
    return edits.remove(restored, ("variants", index))


def with_kind(experiment: Experiment, index: int, kind: str) -> Experiment:
    """The task starts from that kind's defaults. A name that the user did not choose follows it."""
    if kind == (old := kind_of(experiment, index)):
        return experiment
    variant, is_other = experiment.variants[index], kind != experiment.task.kind
    changed = without_stand_ins(experiment, variant.name)
    changed = edits.put(changed, ("variants", index, "task"), {"kind": kind} if is_other else {})
    given_names = (*_ADDED_NAMES, TASKS[old].title if old in TASKS else "")
    if re.sub(r" \d+$", "", variant.name) in given_names:
        taken = set(race_names(experiment)) - {variant.name}
        name = edits.free_name(TASKS[kind].title if is_other else "Variant", taken)
        changed = edits.rename(changed, ("variants", index), name)
    return with_stand_ins(changed, changed.variants[index].name)


def with_models_following(
    experiment: Experiment, index: int, edit: Callable[[Experiment], Experiment]
) -> Experiment:
    """Edit a variant's task, which may then ask for other models, as when it gets its file."""
    changed, name = edit(experiment), experiment.variants[index].name
    before, after = (other_shape(x, x.variants[index]) for x in (experiment, changed))
    if not after or (before and _demands(before) == _demands(after)):
        return changed
    return with_stand_ins(edit(without_stand_ins(experiment, name)), name)


def _demands(shape: Shape) -> tuple[bool, ...]:
    return shape.sequence, shape.writes, shape.next_token
