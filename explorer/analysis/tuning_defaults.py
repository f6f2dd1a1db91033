"""Training settings that suit a published model. The usual ones are for a small, new network.

With those, DistilGPT-2 would spend most of an hour on learning two dozen lines by heart.
"""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant, entrants
from explorer.tasks.registry import task_of

TUNING_SETTINGS = ("learning_rate", "batch", "steps", "seeds", "clip")
_LORA_RATE, _WHOLE_RATE = 2e-3, 1e-4
_BATCH, _LARGER_BATCH = 4, 8  # the second is for much data, or for samples that are compared
_PASSES = 6  # over the examples
_LEAST_STEPS, _MOST_STEPS = 40, 100


def tuning_settings(entrant: Entrant) -> dict[str, Any]:
    """For a model that starts from a published one."""
    rate = _LORA_RATE if entrant.model.lora else _WHOLE_RATE
    settings = {"learning_rate": rate, "batch": _BATCH, "seeds": 1, "clip": 1.0}
    if entrant.training.objective != "examples":
        return settings | {"learning_rate": rate / 2, "batch": _LARGER_BATCH, "steps": _LEAST_STEPS}
    examples = entrant.task.examples or task_of(entrant.task).example_count
    steps = round(_PASSES * (examples or 0) // _BATCH, -1)
    if not examples or steps > _MOST_STEPS:
        return settings | {"batch": _LARGER_BATCH, "steps": _MOST_STEPS}
    return settings | {"steps": max(_LEAST_STEPS, steps)}


def tuned_entrants(experiment: Experiment) -> list[Entrant]:
    """The published models that train; none if the experiment cannot be read so far."""
    if any(model.start for model in experiment.models):
        with suppress(BadInputError):
            return [x for x in entrants(experiment) if x.model.reads_own_files and x.steps]
    return []


def with_tuning_defaults(experiment: Experiment, stated: Collection[str] = ()) -> Experiment:
    """Fill in what neither a tuned published model, its variant nor the race has `stated`.

    A setting goes to the race if all that train want the same, and otherwise to each model.
    """
    if not (tuned := tuned_entrants(experiment)):
        return experiment
    try:
        usual = {entrant.model.name: tuning_settings(entrant) for entrant in reversed(tuned)}
    except BadInputError:  # which `plan.problems` reports in its place
        return experiment
    of_variants = {variant.name: variant.training for variant in experiment.variants}
    for entrant in tuned:
        for name in (*stated, *entrant.model.training):
            usual[entrant.model.name].pop(name, None)
    wanted = [usual.get(x.model.name, {}) for x in entrants(experiment) if x.steps]
    shared = {k: x for k, x in wanted[0].items() if all(each.get(k) == x for each in wanted)}
    for entrant in tuned:  # a model's own setting would win over its variant's
        for name in of_variants.get(entrant.variant, ()):
            usual[entrant.model.name].pop(name, None)
    models = []
    for model in experiment.models:
        own = {k: x for k, x in usual.get(model.name, {}).items() if k not in shared}
        models.append(model.but(training=own | model.training))
    return experiment.but(training=experiment.training.but(**shared), models=models)


def with_adapters_ready(before: Experiment, after: Experiment, index: int) -> Experiment:
    """A published model that was only there to be compared with has been given adapters."""
    old, new = before.models[index], after.models[index]
    if not (new.lora and not old.lora and old.start and old.start.pretrained and "" in old.frozen):
        return after
    after = edits.put(after, ("models", index, "frozen"), ())
    for entrant in tuned_entrants(after):
        if entrant.model.name == new.name:
            usual = tuning_settings(entrant)
            return edits.put(after, ("models", index, "training"), usual | new.training)
    return after
