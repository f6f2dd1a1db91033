"""Setting a model to learn from a reward, with settings that work."""

from typing import Any

from explorer.analysis.costs import is_large
from explorer.analysis.objectives import built_in_rewards_for
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.memory import USUAL_RANK
from explorer.spec.model import Model
from explorer.spec.problems import BadInputError, Where
from explorer.spec.rewards import BUILT_IN, RIGHT
from explorer.spec.run import Entrant, entrants
from explorer.spec.start import Start
from explorer.spec.task import TaskSpec
from explorer.tasks.registry import task_of

GO_ON = "Go on with a reward"
ABOUT_GOING_ON = "Add a model that starts from this one, and learns from a score for what it writes"
# The gradient of a few samples is noisy, so its steps must be smaller than those on examples.
_TRAINING = {"optimiser": "adamw", "learning_rate": 1e-3, "schedule": "constant", "warmup": 0}
_SMALL, _LARGE = {"steps": 150, "batch": 32}, {"steps": 40, "batch": 8, "seeds": 1}


def usual_reward(task: TaskSpec) -> str:
    """The task's own right answer, if it has one."""
    suited = built_in_rewards_for(task_of(task))
    return RIGHT if RIGHT in suited else suited[0]


def go_on_with_reward(experiment: Experiment, index: int) -> Experiment:
    """Add a model that starts where this one ends, and learns from a reward."""
    parent = experiment.models[index]
    entrant = _entrant_of(experiment, parent)
    built = entrant.model
    wanted: dict[str, Any] = {"objective": "reward", "reward": usual_reward(entrant.task)}
    wanted |= _TRAINING | (_LARGE if is_large(built, task_of(entrant.task).shape) else _SMALL)
    shared = experiment.training
    model = Model(
        name=f"{parent.name[:50]} rewarded",
        layers=(),
        start=Start(model=parent.name),
        only_in=parent.only_in,
        lora=USUAL_RANK if built.reads_own_files and not built.lora else 0,
        training={key: value for key, value in wanted.items() if value != getattr(shared, key)},
    )
    return edits.add_model(experiment, model)


def with_suited_reward(experiment: Experiment, where: Where) -> Experiment:
    """`where` is a table of training settings. A built-in reward that does not suit is replaced."""
    task, where = experiment.task, (*where, "reward")
    name = edits.value_at(experiment, where)
    if task.problem() or name not in BUILT_IN or name in built_in_rewards_for(task_of(task)):
        return experiment
    return edits.put(experiment, where, usual_reward(task))


def _entrant_of(experiment: Experiment, model: Model) -> Entrant:
    for entrant in entrants(experiment):
        if entrant.model.name == model.name:
            return entrant
    raise BadInputError(f"{model.name} runs in no race, so there is nothing to go on from.")
