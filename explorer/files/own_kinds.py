"""The users' own kinds in an experiment: finding them, and following their files' changes."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

from pydantic import ValidationError

from explorer.files.plugins import KINDS, PLUGINS
from explorer.plugins.own_spec import OwnSpec
from explorer.spec.experiment import Experiment, task_with
from explorer.spec.model import Model
from explorer.spec.problems import BadInputError

_STACKS = ("layers", "decoder")


def plugin_specs(experiment: Experiment) -> Iterator[OwnSpec]:
    """Of every race and test set."""
    tasks = [experiment.task]
    variants, tests = [x.task for x in experiment.variants], [x.task for x in experiment.tests]
    for overrides in (variants, tests):  # a variant has the test sets too
        for task, changes in product(tasks, overrides):
            if task.kind == experiment.task.kind and (task.version or "kind" in changes):
                with suppress(BadInputError):
                    tasks.append(task_with(task, changes))
    models = [*experiment.models, *filter(None, map(_model_of_start, experiment.models))]
    layers = (layer for model in models for layer in model.named_layers.values())
    return (
        spec for spec in (*tasks, *layers, *experiment.own_rewards) if isinstance(spec, OwnSpec)
    )


def with_current_plugins(
    experiment: Experiment, *, recorded_too: bool = True, renaming: bool = True
) -> Experiment:
    """With each own kind as its plug-in defines it now. The same object, if none has changed."""
    changed = False

    def present(spec: Any, *, follows_renaming: bool = renaming) -> Any:
        nonlocal changed
        if not isinstance(spec, OwnSpec) or (spec.definition.recorded and not recorded_too):
            return spec
        old, kinds = spec.definition, KINDS[spec.definition.family]
        new = kinds.own.get(old.kind)
        if follows_renaming and new and new.definition.absence:
            new = kinds.own.get(PLUGINS.renamed.get((old.family, old.kind), ""), new)
        if not new or (old.absence and new.definition.absence):
            return spec
        if (new.version, new.definition.file, old.absence) == (spec.version, old.file, ""):
            return spec
        changed = True
        return _with_settings_of(spec, new)

    def with_present_layers(model: Model) -> Model:
        update: dict[str, Any] = {x: tuple(map(present, getattr(model, x))) for x in _STACKS}
        if model.found_start and (recorded := _model_of_start(model)):
            update["found_start"] = model.found_start.with_model(with_present_layers(recorded))
        return model.model_copy(update=update)

    task, models = present(experiment.task), list(map(with_present_layers, experiment.models))
    rewards = [present(reward, follows_renaming=False) for reward in experiment.own_rewards]
    if not changed:
        return experiment
    return experiment.but(task=task, models=models).with_own_rewards(rewards)


def notes_on_changed_code(before: Experiment, now: Experiment) -> list[str]:
    """Why runs that were trained or recorded `before` are not used."""
    versions = {(x.definition.family, x.kind): x.version for x in plugin_specs(before)}
    kinds = (((x.definition.family, x.kind), x.version) for x in plugin_specs(now))
    changed = dict.fromkeys(kind for kind, version in kinds if versions.get(kind) != version)
    return [
        f'The {family} "{kind}" has changed since these runs were trained, so they train anew.'
        for family, kind in changed
    ]


def _model_of_start(model: Model) -> Model | None:
    """The one in the recording that it starts from."""
    return (
        model.found_start.model if model.found_start and model.start and model.start.file else None
    )


def _with_settings_of(old: OwnSpec, new: type[OwnSpec]) -> OwnSpec:
    """Those that were at their defaults follow the new defaults. Those that no longer fit go."""
    settings = old.model_dump(exclude_defaults=True)
    spec = new.class_for(settings).model_validate({})
    for name, value in settings.items():
        with suppress(ValidationError):
            spec = spec.but(**{name: value})
    return spec
