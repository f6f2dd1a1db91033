"""Naming a run on disk, where the name must outlast the process and follow a plug-in's data."""

from typing import Any

from explorer.layers.own.spec import OwnLayerSpec
from explorer.plugins.findings import Findings
from explorer.plugins.own_spec import OwnSpec
from explorer.spec.run import RunSpec
from explorer.spec.task import TaskSpec
from explorer.tasks.kinds.own import OwnTaskSpec
from explorer.tasks.registry import task_of


def persistent_run_key(run: RunSpec) -> str:
    """It prepares no data, and lacks the revisions that each process counts for itself."""
    recorded = map(run.task.data_as_recorded, [None, *(task for _, task in run.tests)])
    parts = [_settings_key(run), *(each.digest for each in recorded if each)]
    if run.parent:
        parts += [persistent_run_key(run.parent), str(run.parent_step)]
    return " ".join(parts)


def _settings_key(run: RunSpec) -> str:
    """Of the run alone, without its parent."""
    has_plugins = run.model.plugin_versions or run.own_reward or any(x.version for x in _tasks(run))
    if not (run.parent or has_plugins):
        return run.settings_key

    def first(spec: Any) -> Any:
        return spec.as_first_revision() if isinstance(spec, OwnSpec) else spec

    stacks = {name: tuple(map(first, getattr(run.model, name))) for name in ("layers", "decoder")}
    tests = tuple((name, first(task)) for name, task in run.tests)
    model = run.model.model_copy(update=stacks)
    reward = first(run.own_reward)
    alone = RunSpec(first(run.task), model, run.training, run.seed, tests, own_reward=reward)
    return alone.settings_key


def plugin_findings(run: RunSpec) -> list[Findings] | None:
    """Of each plug-in that it uses. None if one is yet to be tried out, which this never does."""
    found = [task.known.get((0, 0)) for task in _tasks(run) if isinstance(task, OwnTaskSpec)]
    if not all(each and not each.fault for each in found):
        return None
    for name, layer in run.model.named_layers.items():
        if isinstance(layer, OwnLayerSpec):
            place = run.model.place(name, task_of(run.task).shape)
            found.append(layer.known.get((place.width, place.length)))
    if isinstance(run.own_reward, OwnSpec):
        found.append(run.own_reward.known.get((0, 0)))
    known = [each for each in found if each]
    inherited = plugin_findings(run.parent) if run.parent else []
    return known + inherited if len(known) == len(found) and inherited is not None else None


def _tasks(run: RunSpec) -> list[TaskSpec]:
    return [run.task, *(task for _, task in run.tests)]
