"""How far a scene's knobs turn."""

from dataclasses import replace

from explorer.spec import edits
from explorer.spec.experiment import Experiment, task_with
from explorer.spec.fields import Setting
from explorer.spec.lineage import with_layers_of_start
from explorer.spec.problems import BadInputError, Where


def knob_setting(experiment: Experiment, where: Where) -> Setting:
    """The setting behind a knob. A task's slider ends before a size that would be refused."""
    setting = edits.setting_at(experiment, where)
    if where[:-1] != ("task",) or setting.type is not int or not setting.display.slider:
        return setting
    low, high = map(int, setting.display.slider)
    highest = next((n for n in range(high, low, -1) if _fits(experiment, setting.name, n)), high)
    return replace(setting, display=replace(setting.display, slider=(low, highest)))


def _fits(experiment: Experiment, name: str, value: int) -> bool:
    """As far as the settings alone tell, since making each task's examples would be too slow."""
    try:
        changed = experiment.model_copy(update={"task": task_with(experiment.task, {name: value})})
        for model in changed.models:
            with_layers_of_start(changed, model)
    except BadInputError:
        return False
    return not changed.task.problem()
